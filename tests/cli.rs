//! The commands that need no other tool, run on a scratch Pulumi home.
#![allow(clippy::unwrap_used)]

use std::env::{self, consts::EXE_SUFFIX as EXE};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const TRESTLE: &str = env!("CARGO_BIN_EXE_trestle");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The working folder, the user's home and Pulumi's home in one.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let folder =
            tempfile::Builder::new().prefix("a hôme").tempdir_in(env!("CARGO_TARGET_TMPDIR"));
        Self(folder.unwrap())
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn write(&self, relative: &str, contents: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    fn list(&self, relative: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(relative)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new(self.0.path().join(program));
        command
            .args(words.split_whitespace())
            .current_dir(&self.0)
            .env_clear()
            .envs([("HOME", self.0.path()), ("PULUMI_HOME", self.0.path())])
            // Windows needs it for sockets.
            .envs(env::var_os("SystemRoot").map(|root| ("SystemRoot", root)))
            .env("PATH", self.path("bin"));
        command
    }

    fn output(&self, program: impl AsRef<Path>, words: &str) -> Output {
        self.command(program, words).output().unwrap()
    }

    fn run(&self, program: impl AsRef<Path>, words: &str) -> String {
        let output = self.output(program, words);
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    fn refused(&self, words: &str, cause: &str) {
        let output = self.output(TRESTLE, words);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(cause), "{words}: {message}");
    }
}

fn go_bridge(version: &str) -> String {
    format!(
        "plugins/resource-terraform-provider-v{version}/pulumi-resource-terraform-provider{EXE}"
    )
}

#[test]
fn help_and_version_describe_the_binary() {
    let home = Home::new();
    assert_eq!(home.run(TRESTLE, "--version"), format!("trestle {VERSION}"));
    assert_eq!(home.run(TRESTLE, "-version"), VERSION);
    assert!(home.run(TRESTLE, "--help").contains("pulumi package add trestle"));
    assert!(home.run(TRESTLE, "wrap --help").starts_with("Make a Pulumi plugin"));
    home.refused("", "Usage: trestle");
    home.refused("instal", "'install'");
}

#[test]
fn install_makes_a_plugin_and_drops_its_cached_schemas() {
    let home = Home::new();
    let folder = format!("resource-trestle-v{VERSION}");
    home.write(&format!("plugins/{folder}.partial"), "");
    home.write(&format!("schemas/trestle-{VERSION}-0123456789ab.json"), "");
    home.write("schemas/aws-6.0.0.json", "");
    home.run(TRESTLE, "install");

    let plugin = format!("plugins/{folder}/pulumi-resource-trestle{EXE}");
    home.run(&plugin, "install");
    assert_eq!(home.run(&plugin, "-version"), VERSION);
    assert_eq!(home.list("plugins"), [folder.as_str()]);
    assert_eq!(home.list(&format!("plugins/{folder}")), [format!("pulumi-resource-trestle{EXE}")]);
    assert_eq!(home.list("schemas"), ["aws-6.0.0.json"]);
}

#[test]
fn install_replaces_a_plugin_that_is_running() {
    let home = Home::new();
    let folder = format!("plugins/resource-trestle-v{VERSION}");
    let plugin = format!("{folder}/pulumi-resource-trestle{EXE}");
    home.run(TRESTLE, "install");
    let mut running = home.command(&plugin, "serve").stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(running.stdout.as_mut().unwrap(), &mut [0]).unwrap();

    let replacing = home.output(TRESTLE, "install");
    let has_survived = running.try_wait().unwrap().is_none();
    running.kill().unwrap();
    running.wait().unwrap();
    assert!(replacing.status.success() && has_survived, "{replacing:?}");
    assert_eq!(home.run(&plugin, "-version"), VERSION);
    home.run(TRESTLE, "install");
    assert_eq!(home.list(&folder).len(), 1);
}

#[test]
fn install_serves_an_earlier_version_and_no_later_one() {
    let home = Home::new();
    let warning = || String::from_utf8(home.output(TRESTLE, "install").stderr).unwrap();
    home.write("Pulumi.yaml", "packages: {x: {source: trestle, version: 0.1.0, parameters: [x]}}");
    assert!(warning().ends_with("trestle install --as-version 0.1.0\n"));

    home.run(TRESTLE, "install --as-version v0.1.0");
    let plugin = "plugins/resource-trestle-v0.1.0/pulumi-resource-trestle";
    assert_eq!(home.run(plugin, "-version"), "0.1.0");
    assert_eq!(warning(), "");
    home.refused("install --as-version 999.0.0", "Upgrade Trestle");
    home.refused("install --as-version 0.1.0 --as-go-bridge", "cannot be used with");
    assert_eq!(home.list("plugins").len(), 2);
}

#[test]
fn each_shell_gets_completions() {
    let home = Home::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(home.run(TRESTLE, &format!("completions {shell}")).contains("as-go-bridge"));
    }
    home.refused("completions cmd", "possible values");
}

#[cfg(unix)]
#[test]
fn bash_completes_an_option() {
    let home = Home::new();
    home.write("script", &home.run(TRESTLE, "completions bash"));
    let typed = "source ./script; COMP_WORDS=(trestle install --as-g); COMP_CWORD=2
        _trestle trestle --as-g install; echo ${COMPREPLY[@]}";
    let bash = Command::new("bash").args(["-c", typed]).current_dir(&home.0).output().unwrap();
    assert_eq!(String::from_utf8(bash.stdout).unwrap(), "--as-go-bridge\n");
}

/// This only reads, since the home of the passwd entry is the real one.
#[cfg(unix)]
#[test]
fn pulumis_home_does_not_move_with_home() {
    let home = Home::new();
    let shell = Command::new("sh").args(["-c", "eval echo ~$(id -un)"]).output().unwrap();
    let expected = format!("{}/.pulumi/", String::from_utf8(shell.stdout).unwrap().trim());
    let mut list = Command::new(TRESTLE);
    list.env_clear().env("HOME", home.path("")).args(["providers", "list"]);
    // An empty cache is named on standard error, and a full one in the JSON.
    let said =
        [list.output().unwrap().stderr, list.arg("--json").output().unwrap().stdout].concat();
    let said = String::from_utf8(said).unwrap();
    assert!(said.contains(&expected), "{said}");
}

#[test]
fn standing_in_for_the_go_bridge_can_be_repeated_and_undone() {
    let home = Home::new();
    home.refused("install --as-go-bridge", "Name the one that Pulumi.yaml pins");
    home.refused("install --as-go-bridge 1.1", "a full version");
    home.write(&go_bridge("1.1.4"), "new original");
    home.write(&go_bridge("0.9.0"), "old original");
    home.write("schemas/terraform-provider-1.1.4-0123456789ab.json", "");

    home.run(TRESTLE, "install --as-go-bridge v1.1.4");
    assert_eq!(home.read(&go_bridge("0.9.0")), "old original");
    assert!(home.list("schemas").is_empty());
    home.run(TRESTLE, "install --as-go-bridge 2.0.0");
    // A stand-in runs every command too, even one that replaces its own file.
    home.run(go_bridge("1.1.4"), "install --as-go-bridge");
    for version in ["0.9.0", "1.1.4", "2.0.0"] {
        assert_eq!(home.run(go_bridge(version), "-version"), version);
    }

    home.write("schemas/terraform-provider-1.1.4-0123456789ab.json", "");
    home.run(TRESTLE, "install --restore-go-bridge");
    assert!(home.run(TRESTLE, "install --restore-go-bridge").contains("Nothing to restore"));
    assert_eq!(home.read(&go_bridge("1.1.4")), "new original");
    assert_eq!(home.read(&go_bridge("0.9.0")), "old original");
    assert_eq!(home.list("plugins/resource-terraform-provider-v1.1.4").len(), 1);
    assert_eq!(home.list("plugins").len(), 2);
    assert!(home.list("schemas").is_empty());
}

#[test]
fn install_warns_of_a_plugin_on_path_that_pulumi_would_prefer() {
    let home = Home::new();
    let warning = |words| String::from_utf8(home.output(TRESTLE, words).stderr).unwrap();
    home.write(&format!("bin/pulumi-resource-terraform-provider{EXE}"), "");
    assert_eq!(warning("install"), "");
    let shadowed = warning("install --as-go-bridge 1.1.4");
    assert!(
        shadowed.contains(&format!("pulumi-resource-terraform-provider{EXE} instead")),
        "{shadowed}"
    );
}

#[test]
fn wrap_makes_a_plugin_and_may_remake_it() {
    let home = Home::new();
    home.write(&format!("terraform-provider-x_v1.2.3{EXE}"), "provider");
    let manifest = || serde_json::from_str::<Value>(&home.read("out/trestle.json")).unwrap();

    home.run(TRESTLE, "wrap ./terraform-provider-x_v1.2.3 --out out --bundle --include x_a,x_b");
    assert_eq!(home.read(&format!("out/terraform-provider-x.bundled{EXE}")), "provider");
    assert_eq!(manifest()["package"]["includes"], json!(["x_a", "x_b"]));
    assert_eq!(home.run("out/pulumi-resource-x", "-version"), "1.2.3");

    home.run(TRESTLE, "wrap ./terraform-provider-x_v1.2.3 2.0.0 --out out --delete-before-replace");
    assert_eq!(manifest()["package"]["trestle"]["deleteBeforeReplace"], true);
    assert_eq!(home.list("out"), [&format!("pulumi-resource-x{EXE}"), "trestle.json"]);
    let stored = PathBuf::from(manifest()["package"]["local"]["path"].as_str().unwrap());
    let provider = home.path(&format!("terraform-provider-x_v1.2.3{EXE}"));
    assert!(stored.is_absolute());
    assert_eq!(stored.canonicalize().unwrap(), provider.canonicalize().unwrap());
    #[cfg(unix)]
    {
        let link = home.path("pulumi-resource-x");
        std::os::unix::fs::symlink("out/pulumi-resource-x", &link).unwrap();
        assert_eq!(home.run(link, "-version"), "2.0.0");
    }
}

#[test]
fn wrap_overwrites_nothing_that_it_did_not_make() {
    let home = Home::new();
    let official = format!("official/pulumi-resource-x{EXE}");
    home.write(&format!("terraform-provider-x{EXE}"), "provider");
    home.write(&official, "official");
    home.write("other/trestle.json", "notes");
    home.run(TRESTLE, "wrap ./terraform-provider-x --name y --out taken");
    for (options, cause) in [
        ("--out official", "did not make"),
        ("--out other", "not JSON"),
        ("--out taken", "already holds the wrapped plugin y"),
        ("--out new --name trestle", "Choose another with --name"),
        ("--out new --name ../x", "cannot be a package's name"),
        ("latest --out new", "not a full version"),
    ] {
        home.refused(&format!("wrap ./terraform-provider-x {options}"), cause);
    }
    assert_eq!(home.list("official").len(), 1);
    assert_eq!(home.read(&official), "official");
    assert_eq!(home.read("other/trestle.json"), "notes");
    assert!(!home.path("new").exists());
}
