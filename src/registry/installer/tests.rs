//! Installs from folders. Those over the network are in `tests/e2e/registry.rs`.

use std::cell::RefCell;
use std::collections::BTreeMap;

use fs_err as fs;
use tempfile::TempDir;

use super::*;
use crate::platform::{CLI_CONFIG_FILES, CLI_CONFIG_FOLDERS, portable_path};
use crate::registry::environment::NO_DOWNLOADS;
use crate::registry::export;

const HOME: &str = CLI_CONFIG_FILES[0].0;
const CONFIG: &str = CLI_CONFIG_FILES[0].1;
const EXECUTABLE: &str = "terraform-provider-widget_v1";

/// A home folder whose CLI config names the mirror `mirror` and nothing else.
struct Home {
    folder: TempDir,
    variables: BTreeMap<&'static str, String>,
    warnings: RefCell<Vec<String>>,
}

fn widget() -> Address {
    "example.com/acme/widget".parse().unwrap()
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = portable_path(folder.path().to_str().unwrap());
        let variables = BTreeMap::from([("PULUMI_HOME", format!("{root}/.pulumi")), (HOME, root)]);
        let home = Self { folder, variables, warnings: RefCell::default() };
        home.configure(r#"filesystem_mirror { path = "~/mirror" }"#);
        home
    }

    fn path(&self, below: &str) -> PathBuf {
        self.folder.path().join(below)
    }

    fn configure(&self, methods: &str) {
        let methods = methods.replace('~', &self.variables[HOME]);
        fs::write(self.path(CONFIG), format!("provider_installation {{ {methods} }}")).unwrap();
    }

    /// Writes an unpacked package below `root`, and returns its folder.
    fn unpacked(&self, root: &str, version: &str, content: &str) -> PathBuf {
        let folder = unpacked_folder(&self.path(root), &widget(), &version.parse().unwrap());
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(EXECUTABLE), content).unwrap();
        folder
    }

    fn packed(&self, version: &str, platform: &str, content: &str) {
        let folder = widget().folder_in(&self.path("mirror"));
        fs::create_dir_all(&folder).unwrap();
        let name = format!("terraform-provider-widget_{version}_{platform}.zip");
        archive::pack(&self.unpacked("scratch", version, content), &folder.join(name)).unwrap();
    }

    fn with<T>(&self, work: impl FnOnce(&Installer) -> Result<T>) -> Result<T> {
        let events = |event| {
            if let Event::Warning(warning) = event {
                self.warnings.borrow_mut().push(warning);
            }
        };
        work(&Installer::new(self.variables.clone().into_iter().collect(), &events))
    }

    fn resolve(&self, constraint: &str) -> Result<Installed> {
        self.with(|installer| installer.resolve(&widget(), &constraint.parse()?))
    }

    /// The content of the executable that installing `release` gives.
    fn install(&self, release: &Release) -> Result<String> {
        self.with(|installer| Ok(fs::read_to_string(installer.install(release)?.executable)?))
    }

    fn remove(&self, below: &str) {
        fs::remove_dir_all(self.path(below)).unwrap();
    }

    #[track_caller]
    fn warned(&self, text: &str) {
        let warnings = self.warnings.take();
        assert!(warnings.iter().any(|it| it.contains(text)), "{warnings:?}");
    }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

fn this_platform() -> String {
    Platform::current().to_string()
}

#[test]
fn the_newest_match_is_taken_from_either_layout() {
    let home = Home::new();
    home.packed("1.2.0", &this_platform(), "packed");
    home.unpacked("mirror", "1.10.0", "unpacked");
    home.unpacked("mirror", "2.0.0-rc1", "prerelease");
    for (constraint, content) in
        [("", "unpacked"), ("~> 1.2.0", "packed"), ("2.0.0-rc1", "prerelease")]
    {
        let executable = home.resolve(constraint).unwrap().executable;
        assert!(executable.starts_with(home.path(".pulumi/dynamic_tf_plugins")));
        #[cfg(unix)]
        assert_eq!(crate::platform::mode(&executable).unwrap() & 0o777, 0o755);
        assert_eq!(fs::read_to_string(executable).unwrap(), content);
    }
    assert_fails(home.resolve("> 2"), "The newest there: 2.0.0-rc1, 1.10.0, 1.2.0");
    assert_eq!(home.warnings.take(), [""; 0]);
}

#[test]
fn pins_cover_every_platform_and_refuse_a_changed_release() {
    let home = Home::new();
    home.packed("1.0.0", "plan9_mips", "other");
    assert_fails(home.resolve("1.0.0"), &format!("has no build for {}", this_platform()));
    home.packed("1.0.0", &this_platform(), "first");
    let release = home.resolve("").unwrap().release;
    let kinds = Vec::from_iter(release.checksums.iter().map(|it| &it[..3]));
    assert_eq!(kinds, ["h1:", "zh:", "zh:"]);

    home.packed("1.0.0", &this_platform(), "second");
    assert_eq!(home.install(&release).unwrap(), "first");
    home.remove(".pulumi");
    assert_fails(home.install(&release), "not among those pinned");
    assert_eq!(home.install(&Release { checksums: vec![], ..release.clone() }).unwrap(), "second");
    assert_fails(home.install(&release), "not among those pinned");
}

#[test]
fn a_cached_release_needs_no_source() {
    let home = Home::new();
    home.packed("1.0.0", &this_platform(), "content");
    let release = home.resolve("").unwrap().release;
    home.remove("mirror");
    assert_eq!(home.install(&release).unwrap(), "content");
    assert_eq!(home.resolve("~> 1").unwrap().release, release);
    assert_eq!(home.warnings.take(), [""; 0]);
}

#[test]
fn a_cached_release_needs_no_config_and_any_other_names_its_fault() {
    let home = Home::new();
    home.packed("1.0.0", &this_platform(), "content");
    let release = home.resolve("").unwrap().release;
    for (text, cause) in
        [(&b"direct {"[..], "line 1"), (b"\xff\xfe#\0", "is in UTF-16. Save it as UTF-8")]
    {
        fs::write(home.path(CONFIG), text).unwrap();
        assert_eq!(home.install(&release).unwrap(), "content");
        home.warned(cause);
        assert_eq!(home.resolve("~> 1").unwrap().release, release);
        assert_fails(home.resolve("2.0.0"), cause);
    }
}

#[test]
fn a_damaged_cache_entry_is_fetched_again_and_a_touched_one_is_not() {
    let home = Home::new();
    home.packed("1.0.0", &this_platform(), "content");
    let Installed { release, executable } = home.resolve("").unwrap();
    fs::write(&executable, "damaged").unwrap();
    assert_eq!(home.install(&release).unwrap(), "content");
    home.warned("is being fetched again");

    home.remove("mirror");
    fs::write(&executable, "content").unwrap();
    assert_eq!(home.install(&release).unwrap(), "content");
}

#[test]
fn the_go_bridges_copy_is_used_but_nothing_is_pinned_from_it() {
    let home = Home::new();
    home.unpacked(".pulumi/dynamic_tf_plugins", "1.0.0", "theirs");
    let release = home.resolve("").unwrap().release;
    assert_eq!(release.checksums, [""; 0]);
    home.warned("pinning no checksums");
    assert_eq!(home.install(&release).unwrap(), "theirs");

    home.packed("1.0.0", &this_platform(), "published");
    let release = home.resolve("").unwrap().release;
    assert_eq!(release.checksums.len(), 2);
    assert_eq!(home.install(&release).unwrap(), "published");
}

#[test]
fn the_plugin_cache_is_used_only_with_a_matching_pin_or_the_waiver() {
    let mut home = Home::new();
    home.packed("1.0.0", &this_platform(), "content");
    let pinned = home.resolve("").unwrap().release;
    let unpinned = Release { checksums: vec![], ..pinned.clone() };
    home.remove("mirror");
    home.remove(".pulumi");
    home.variables.insert("TF_PLUGIN_CACHE_DIR", home.path("plugins").display().to_string());

    home.unpacked("plugins", "1.0.0", "cont");
    assert_fails(home.install(&pinned), "was not found");
    home.unpacked("plugins", "1.0.0", "content");
    assert_fails(home.install(&unpinned), "was not found");
    assert_eq!(home.install(&pinned).unwrap(), "content");

    home.remove(".pulumi");
    home.variables.insert("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "1".into());
    assert_eq!(home.install(&unpinned).unwrap(), "content");
}

#[test]
fn a_development_override_wins_over_pins_and_says_so() {
    let home = Home::new();
    home.packed("1.0.0", &this_platform(), "released");
    let release = home.resolve("").unwrap().release;
    home.configure(r#"dev_overrides { "example.com/acme/widget" = "~/build" }"#);
    assert_fails(home.install(&release), "holds no terraform-provider-widget");
    fs::create_dir(home.path("build")).unwrap();
    fs::write(home.path("build/terraform-provider-widget"), "built").unwrap();
    assert_eq!(home.install(&release).unwrap(), "built");
    home.warned("dev_overrides");
}

#[test]
fn filesystem_mirrors_work_when_downloads_are_disabled() {
    let mut home = Home::new();
    home.variables.insert(NO_DOWNLOADS, "true".into());
    home.configure(r#"oci_mirror {} filesystem_mirror { path = "~/mirror" }"#);
    home.unpacked("mirror", "1.0.0", "content");
    assert_eq!(home.resolve("").unwrap().release.version, Version::new(1, 0, 0));
    assert_fails(home.resolve("2.0.0"), "ACQUISITION forbids a download");
}

#[test]
fn a_config_that_leaves_no_source_is_named() {
    let home = Home::new();
    home.configure(r#"filesystem_mirror { path = "~/mirror", exclude = ["*/acme/*"] }"#);
    assert_fails(home.resolve(""), &format!("{CONFIG} covers it"));
    home.configure(r#"filesystem_mirror { path = "~/typo" }"#);
    assert_fails(home.resolve(""), "typo (there is no such folder)");
}

#[test]
fn a_mirror_made_by_terraform_is_pointed_out() {
    let home = Home::new();
    fs::create_dir_all(home.path("mirror/registry.terraform.io/hashicorp/random/1.0.0/a_b"))
        .unwrap();
    let result = home.with(|it| it.resolve(&"random".parse()?, &Constraint::default()));
    assert_fails(result, "Ask for registry.terraform.io/hashicorp/random");
}

#[test]
fn an_implied_mirror_is_searched_without_a_config() {
    let mut home = Home::new();
    home.variables.insert(NO_DOWNLOADS, "true".into());
    fs::remove_file(home.path(CONFIG)).unwrap();
    home.unpacked(&format!("{}/plugins", CLI_CONFIG_FOLDERS[0].1), "1.0.0", "content");
    assert_eq!(home.install(&home.resolve("").unwrap().release).unwrap(), "content");
}

#[test]
fn a_written_mirror_satisfies_the_pins_of_its_source() {
    let home = Home::new();
    home.packed("1.0.0", &this_platform(), "packed");
    home.unpacked("mirror", "2.0.0", "unpacked");
    let releases = ["1.0.0", "2.0.0"].map(|version| {
        let (platforms, out) = ([Platform::current()], home.path("out"));
        home.with(|it| export::write(it, &widget(), &version.parse()?, &platforms, &out)).unwrap();
        home.resolve(version).unwrap().release
    });
    home.remove(".pulumi");
    home.configure(r#"filesystem_mirror { path = "~/out" }"#);
    assert_eq!(releases.map(|it| home.install(&it).unwrap()), ["packed", "unpacked"]);
    let index = fs::read(widget().folder_in(&home.path("out")).join("index.json")).unwrap();
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&index).unwrap(),
        serde_json::json!({"versions": {"1.0.0": {}, "2.0.0": {}}})
    );
}
