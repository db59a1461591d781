//! Runs the Pulumi CLI. Secrets go to it and come from it through pipes, never through arguments
//! or files.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context, Result, ensure};

use super::{
    config::Config,
    stack::{Plugin, Stack},
};
use crate::platform;

pub struct PulumiCli {
    /// The stack to use in place of the selected one.
    pub stack: Option<String>,
}

impl PulumiCli {
    pub fn stack_name(&self) -> Result<String> {
        let name = self.on_stack(&["stack", "--show-name"], &[])?;
        // It may start with the organization and the project.
        Ok(String::from_utf8_lossy(&name).trim().rsplit('/').next().unwrap_or_default().into())
    }

    pub fn export(&self, project: &str, name: &str) -> Result<Stack> {
        Stack::parse(project, name, &self.on_stack(&["stack", "export", "--show-secrets"], &[])?)
    }

    pub fn import(&self, deployment: &[u8]) -> Result<()> {
        self.on_stack(&["stack", "import"], deployment).map(drop)
    }

    pub fn refresh(&self) -> Result<()> {
        self.on_stack(&["refresh", "--yes", "--skip-preview"], &[]).map(drop)
    }

    pub fn config(&self, project: &str) -> Result<Config> {
        Config::parse(project, &self.on_stack(&["config", "--json", "--show-secrets"], &[])?)
    }

    pub fn set_secret(&self, key: &str, value: &str) -> Result<()> {
        // The CLI takes one line ending off its input, and with it any carriage return.
        let mut words = vec!["config", "set", "--secret", key];
        words.extend(value.ends_with(['\n', '\r']).then_some("--raw"));
        self.on_stack(&words, value.as_bytes()).map(drop)
    }

    pub fn add_package(&self, plugin: &Plugin, arguments: &[String]) -> Result<()> {
        let Plugin { name, version, download_url } = plugin;
        let mut command = command(&["package", "add", &format!("{name}@{version}")]);
        command.args(download_url.as_ref().map(|url| format!("--server={url}"))).arg("--");
        run(command.args(arguments), "package add", &[]).map(drop)
    }

    /// Generates a project in `language` from the PCL in `source`, into `target`.
    pub fn convert(
        &self,
        source: &Path,
        language: &str,
        target: &Path,
        is_strict: bool,
    ) -> Result<()> {
        let mut command = command(&["convert", "--from=pcl", "--generate-only", "--name=adopted"]);
        command.args(["--language", language, "--out"]).arg(target).current_dir(source);
        run(command.args(is_strict.then_some("--strict")), "convert", &[]).map(drop)
    }

    fn on_stack(&self, words: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = command(words);
        command.args(self.stack.iter().map(|stack| format!("--stack={stack}")));
        run(&mut command, &words.join(" "), input)
    }
}

fn command(words: &[&str]) -> Command {
    let mut command = Command::new("pulumi");
    command.args(["--non-interactive", "--color=never"]).args(words);
    // Ctrl-C could make it leave a file half written.
    platform::shield_from_interrupts(&mut command);
    command
}

fn run(command: &mut Command, label: &str, input: &[u8]) -> Result<Vec<u8>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("cannot run `pulumi`. Put the Pulumi CLI on PATH")?;
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // A CLI that stops reading has failed, and says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })?;
    let cause = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "`pulumi {label}` failed: {}",
        cause.trim().trim_start_matches("error: ")
    );
    Ok(output.stdout)
}
