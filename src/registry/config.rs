//! The user's Terraform or OpenTofu CLI config: which files it is in, and its settings for providers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use url::Url;

use super::address::{Pattern, canonical_host};
use super::archive::names_in;
use super::credentials::{Credentials, Helper};
use super::environment::Environment;
use super::error::{Error, Result, error};
use super::hcl::{self, Value};
use super::source::FilesystemMirror;
use super::{Address, Event, Events, text_file};
use crate::platform;

#[derive(Default)]
pub(super) struct Config {
    /// The `provider_installation` block, and the file that holds it.
    pub installation: Option<Installation>,
    pub plugin_cache: Option<PathBuf>,
    /// Whether the plugin cache may supply a provider that has no pinned checksums.
    pub trusts_plugin_cache: bool,
    pub credentials: Credentials,
    /// The `providers.v1` of each `host` block. It is checked only when that host is used.
    pub registry_urls: BTreeMap<String, String>,
    /// Why the main file cannot be used. No source is then queried, since the file may forbid it.
    pub failure: Option<Error>,
}

pub(super) struct Installation {
    pub file: PathBuf,
    methods: Vec<Method>,
    dev_overrides: Vec<(Pattern, PathBuf)>,
}

struct Method {
    source: SourceSpec,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

/// A source of providers, as the config names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum SourceSpec {
    Registry,
    FilesystemMirror(PathBuf),
    NetworkMirror(Url),
    OciMirror,
}

impl Config {
    pub fn load(environment: &Environment, events: Events) -> Self {
        let mut config = Self {
            plugin_cache: environment.path("TF_PLUGIN_CACHE_DIR"),
            trusts_plugin_cache: environment
                .is_true("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"),
            ..Self::default()
        };
        let (main, extras) = files(environment, events);
        config.failure = main.and_then(|file| config.add_file(&file, environment).err());
        for file in extras {
            if let Err(cause) = config.add_file(&file, environment) {
                events(Event::Warning(format!("{cause}. The rest of that file is ignored")));
            }
        }
        config.credentials.add_from(environment);
        config
    }

    /// The folder that `dev_overrides` gives for `address`.
    pub fn dev_override(&self, address: &Address) -> Option<&Path> {
        let overrides = &self.installation.as_ref()?.dev_overrides;
        let (_, folder) = overrides.iter().find(|(key, _)| key.matches(address))?;
        Some(folder)
    }

    /// Where `address` may come from, in order.
    pub fn sources(&self, address: &Address, environment: &Environment) -> Vec<SourceSpec> {
        let Some(installation) = &self.installation else {
            let local: Vec<_> = implied_mirrors(environment)
                .into_iter()
                .filter(|root| FilesystemMirror { root: root.clone(), address }.has_provider())
                .map(SourceSpec::FilesystemMirror)
                .collect();
            return if local.is_empty() { vec![SourceSpec::Registry] } else { local };
        };
        let any_match = |patterns: &[Pattern]| patterns.iter().any(|it| it.matches(address));
        (installation.methods.iter())
            .filter(|method| method.include.is_empty() || any_match(&method.include))
            .filter(|method| !any_match(&method.exclude))
            .map(|method| method.source.clone())
            .collect()
    }

    /// Adds one file's settings. Those that do not concern providers are ignored.
    fn add_file(&mut self, file: &Path, environment: &Environment) -> Result<()> {
        let text = text_file::read_if_present(file)?.unwrap_or_default();
        self.merge(file, &text, environment)
            .map_err(|cause| error!("in the CLI config {}: {cause}", file.display()))
    }

    fn merge(&mut self, file: &Path, text: &str, environment: &Environment) -> Result<()> {
        for (key, value) in hcl::parse(text)? {
            match key.as_str() {
                "provider_installation" => {
                    if let Some(first) = &self.installation {
                        return Err(error!(
                            "only one provider_installation block is allowed, and {} has one already",
                            first.file.display()
                        ));
                    }
                    self.installation = Some(Installation::read(file, &value)?);
                }
                "plugin_cache_dir" if self.plugin_cache.is_none() => {
                    self.plugin_cache = value.text().map(|it| environment.expand(it).into());
                }
                "plugin_cache_may_break_dependency_lock_file" => {
                    self.trusts_plugin_cache |= value.text() == Some("true");
                }
                "credentials" => {
                    for (host, block) in value.entries() {
                        if let Some(token) = block.get("token").and_then(Value::text) {
                            self.credentials.add(host, token);
                        }
                    }
                }
                "credentials_helper" => {
                    for (name, block) in value.entries() {
                        self.credentials.helper = Some(Helper {
                            name: name.to_owned(),
                            arguments: block
                                .strings("args")?
                                .into_iter()
                                .map(str::to_owned)
                                .collect(),
                            folders: existing(environment, platform::CREDENTIALS_HELPER_FOLDERS)
                                .collect(),
                        });
                    }
                }
                "host" => {
                    for (host, block) in value.entries() {
                        let url = block.get("services").and_then(|it| it.get("providers.v1"));
                        if let Some((host, url)) =
                            canonical_host(host).zip(url.and_then(Value::text))
                        {
                            self.registry_urls.insert(host, url.to_owned());
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Installation {
    fn read(file: &Path, block: &Value) -> Result<Self> {
        let mut installation =
            Self { file: file.to_owned(), methods: Vec::new(), dev_overrides: Vec::new() };
        for (kind, blocks) in block.entries() {
            if kind != "dev_overrides" {
                for block in blocks.items() {
                    installation.methods.push(Method::read(kind, block)?);
                }
                continue;
            }
            for (address, folder) in blocks.entries() {
                let folder = (folder.text())
                    .ok_or_else(|| error!("dev_overrides needs a folder for {address:?}"))?;
                (installation.dev_overrides).push((address.parse()?, folder.into()));
            }
        }
        Ok(installation)
    }
}

impl Method {
    fn read(kind: &str, block: &Value) -> Result<Self> {
        let required = |key: &str| {
            (block.get(key).and_then(Value::text)).ok_or_else(|| error!("{kind} needs a `{key}`"))
        };
        let source = match kind {
            "direct" => SourceSpec::Registry,
            "filesystem_mirror" => SourceSpec::FilesystemMirror(required("path")?.into()),
            "network_mirror" => SourceSpec::NetworkMirror(https_url(required("url")?, kind)?),
            "oci_mirror" => SourceSpec::OciMirror,
            _ => {
                return Err(error!(
                    "{kind:?} is not an installation method. \
                     Use direct, filesystem_mirror, network_mirror or dev_overrides"
                ));
            }
        };
        let patterns = |key| block.strings(key)?.into_iter().map(str::parse).collect::<Result<_>>();
        Ok(Self { source, include: patterns("include")?, exclude: patterns("exclude")? })
    }
}

fn https_url(text: &str, setting: &str) -> Result<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| url.scheme() == "https")
        .ok_or_else(|| error!("{setting} needs a URL that starts with https://"))
}

/// The main config file, and the extra ones that are merged after it.
fn files(environment: &Environment, events: Events) -> (Option<PathBuf>, Vec<PathBuf>) {
    let named = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"]
        .into_iter()
        .find_map(|variable| Some((variable, environment.path(variable)?)));
    if let Some((variable, file)) = named {
        if !file.exists() {
            events(Event::Warning(format!(
                "{variable} names {}, which does not exist, so no CLI config is in effect",
                file.display()
            )));
        }
        return (Some(file), Vec::new());
    }
    let mut extras = Vec::new();
    if let Some(folder) = existing(environment, platform::CLI_CONFIG_FOLDERS).next() {
        let names = names_in(&folder).unwrap_or_else(|cause| {
            events(Event::Warning(format!("{cause}. The CLI config files there are ignored")));
            Vec::new()
        });
        let names = names.iter().filter(|it| it.ends_with(".tfrc") || it.ends_with(".tfrc.json"));
        extras.extend(names.map(|name| folder.join(name)));
    }
    (existing(environment, platform::CLI_CONFIG_FILES).next(), extras)
}

/// Those of the paths, each given as a variable and a path below it, that exist.
fn existing(environment: &Environment, paths: &[(&str, &str)]) -> impl Iterator<Item = PathBuf> {
    paths
        .iter()
        .filter_map(|(variable, below)| Some(environment.path(variable)?.join(below)))
        .filter(|path| path.exists())
}

/// The folders that act as mirrors when there is no `provider_installation` block.
fn implied_mirrors(environment: &Environment) -> Vec<PathBuf> {
    let mut mirrors = vec![PathBuf::from("terraform.d/plugins")];
    mirrors.extend(platform::provider_folders(|variable| environment.path(variable)));
    mirrors
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOME: &str = if cfg!(windows) { "APPDATA" } else { "HOME" };
    const TOFU: &str = if cfg!(windows) { "tofu.rc" } else { ".tofurc" };
    const TERRAFORM: &str = if cfg!(windows) { "terraform.rc" } else { ".terraformrc" };
    const FOLDER: &str = if cfg!(windows) { "terraform.d" } else { ".terraform.d" };

    /// Loads a config from a home folder that holds `files`.
    fn load(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Result<Config> {
        let home = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = home.path().join(name);
            fs_err::create_dir_all(path.parent().unwrap()).unwrap();
            fs_err::write(path, text).unwrap();
        }
        let home = home.path().to_str().unwrap();
        let variables = [&[(HOME, "~")], variables].concat().into_iter();
        let environment = variables.map(|(name, value)| (name, value.replace('~', home)));
        let mut config = Config::load(&environment.collect(), &|_| {});
        config.failure.take().map_or(Ok(config), Err)
    }

    fn sources(config: &Config, address: &str) -> Vec<SourceSpec> {
        config.sources(&address.parse().unwrap(), &Environment::default())
    }

    #[test]
    fn methods_are_ordered_and_filtered_in_both_syntaxes() {
        let hcl = r#"
            disable_checkpoint = true
            provider_installation {
              dev_overrides { "acme/widget" = "/src/widget" }
              filesystem_mirror { path = "/a", include = ["example.com/*/*"], exclude = ["example.com/x/*"] }
              filesystem_mirror { path = "/b" }
              network_mirror { url = "https://mirror.example/p/" include = ["hashicorp/*"] }
              direct { exclude = ["hashicorp/*"] }
            }"#;
        let json = r#"{"provider_installation": [{
            "dev_overrides": {"acme/widget": "/src/widget"},
            "filesystem_mirror": [
              {"path": "/a", "include": ["example.com/*/*"], "exclude": ["example.com/x/*"]},
              {"path": "/b", "include": null}],
            "network_mirror": {"url": "https://mirror.example/p/", "include": ["hashicorp/*"]},
            "direct": [{"exclude": ["hashicorp/*"]}]}]}"#;
        let folder = |path: &str| SourceSpec::FilesystemMirror(path.into());
        let network = SourceSpec::NetworkMirror("https://mirror.example/p/".parse().unwrap());
        for text in [hcl, &hcl.replace('\n', "\r\n"), json] {
            let config = load(&[(TERRAFORM, text)], &[]).unwrap();
            assert_eq!(sources(&config, "random"), [folder("/b"), network.clone()]);
            assert_eq!(
                sources(&config, "example.com/a/b"),
                [folder("/a"), folder("/b"), SourceSpec::Registry]
            );
            assert_eq!(sources(&config, "example.com/x/b"), [folder("/b"), SourceSpec::Registry]);
            assert_eq!(
                config.dev_override(&"acme/widget".parse().unwrap()),
                Some(Path::new("/src/widget"))
            );
        }
    }

    #[test]
    fn files_and_variables_take_precedence_as_in_opentofu() {
        let files = [
            (TOFU, r#"plugin_cache_dir = "/$A/${A}x""#),
            (TERRAFORM, r#"plugin_cache_dir = "/terraform""#),
            ("named", r#"plugin_cache_dir = "/named""#),
            (
                &format!("{FOLDER}/credentials.tfrc.json"),
                r#"{"credentials": {"My-Host.example": {"token": "file"}}}"#,
            ),
        ];
        let settings = |variables: &[(&str, &str)]| {
            let config = load(&files, variables).unwrap();
            let token = config.credentials.token("my-host.example", &|_| {}).unwrap();
            format!("{} {token:?}", config.plugin_cache.unwrap().display())
        };
        assert_eq!(settings(&[("A", "a")]), r#"/a/ax Some("file")"#);
        assert_eq!(settings(&[("TF_CLI_CONFIG_FILE", "~/named")]), "/named None");
        assert_eq!(
            settings(&[
                ("TF_PLUGIN_CACHE_DIR", "/variable"),
                ("TF_TOKEN_my__host_example", "variable\r\n")
            ]),
            r#"/variable Some("variable")"#
        );
    }

    #[test]
    fn mistakes_name_the_file_and_the_cause() {
        for (body, cause) in [
            ("mirror {}", "\"mirror\" is not an installation method"),
            ("filesystem_mirror {}", "needs a `path`"),
            (r#"network_mirror { url = "http://a/" }"#, "https://"),
            (r#"direct { include = ["a*/b"] }"#, "a lone `*`"),
            ("} provider_installation {", "only one"),
            ("direct {", "line 1: expected a closing `}`"),
        ] {
            let text = format!("provider_installation {{ {body} }}");
            let message = load(&[(TOFU, &text)], &[]).err().unwrap().to_string();
            assert!(message.contains(&format!("{TOFU}: ")), "{message}");
            assert!(message.contains(cause), "{message}");
        }
    }
}
