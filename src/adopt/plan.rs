//! What an adoption will do, and how that is shown.

use std::{collections::BTreeSet, fmt, path::PathBuf};

use itertools::Itertools;

use super::{
    packages::Supply,
    program::Program,
    project::Project,
    pulumi_cli::PulumiCli,
    stack::{Entry, Stack},
};
use crate::registry;

pub struct Plan {
    pub(super) cli: PulumiCli,
    pub(super) project: Project,
    /// As it was when the plan was made.
    pub(super) stack: Stack,
    pub(super) supplies: Vec<Supply>,
    pub(super) destination: Destination,
    pub(super) additions: Additions,
    pub(super) summary: Summary,
}

/// Where the code goes.
pub enum Destination {
    /// Into the YAML program in this file.
    Program(PathBuf),
    /// Into a file of its own, which the user makes part of the program.
    File(PathBuf),
}

pub struct Additions {
    pub entries: Vec<Entry>,
    pub program: Program,
    /// Keys of the stack's config, with their values.
    pub secrets: Vec<(String, String)>,
}

/// Text for the user, free of secrets.
pub struct Summary {
    /// The address of each instance to adopt, without its keys.
    pub adopted: Vec<String>,
    /// Their Terraform types, each after the address of its provider.
    pub types: BTreeSet<(String, String)>,
    pub providers: Vec<String>,
    pub keeps_defaults: bool,
    pub left_out: Vec<String>,
    pub warnings: Vec<String>,
    /// How Terraform lets go of all that the stack has afterwards.
    pub release: String,
}

/// What the user should see while work goes on.
pub enum Event<'a> {
    Registry(registry::Event),
    Step { what: &'a str, done: usize, total: usize },
}

pub type Events<'a> = &'a dyn Fn(Event);

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.additions.entries.is_empty()
    }

    pub fn adds_packages(&self) -> bool {
        self.supplies.iter().any(|supply| !supply.is_declared)
    }

    /// What is left for the user to do once the plan has been carried out.
    pub fn next_steps(&self) -> String {
        let mut steps = Vec::new();
        if let Destination::File(path) = &self.destination
            && !self.is_empty()
        {
            steps.push(format!(
                "Make {} part of the program. Until then, `pulumi up` would DELETE the adopted \
                 resources.",
                path.display()
            ));
            let earlier = self.additions.program.free_variables();
            if !earlier.is_empty() {
                steps.push(format!(
                    "It uses these variables of the earlier code: {}.",
                    earlier.join(", ")
                ));
            }
        }
        if !self.summary.release.is_empty() {
            steps.push(format!(
                "Check with `pulumi preview`. Then have Terraform let go of the objects: put these \
                 blocks in place of the resources, and run `terraform apply`.\n\n{}",
                self.summary.release
            ));
        }
        steps.join("\n")
    }

    fn describe_additions(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { adopted, providers, .. } = &self.summary;
        let title = format!(
            "Adopt {} into the stack {}:",
            count(adopted.len(), "resource"),
            self.stack.name
        );
        let resources = adopted.iter().sorted().dedup_with_count();
        let resources = resources.map(|(instances, resource)| match instances {
            1 => resource.clone(),
            _ => format!("{resource} ({instances} instances)"),
        });
        section(f, &title, resources)?;
        let added = self.supplies.iter().filter(|supply| !supply.is_declared);
        let added = added.map(|it| format!("{}: {}", it.package.name, it.arguments.join(" ")));
        section(f, "Add these packages:", added)?;
        section(f, "Configure the providers from the stack's config:", providers)?;
        let keys = self.additions.secrets.iter().map(|(key, _)| key);
        section(f, "Store these secrets in the stack's config:", keys)?;
        let (Destination::Program(path) | Destination::File(path)) = &self.destination;
        writeln!(f, "Write the code to {}.", path.display())?;
        if !self.summary.keeps_defaults {
            writeln!(
                f,
                "It has only the inputs that are needed; --keep-defaults writes the others too."
            )?;
        }
        writeln!(f)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            writeln!(f, "There is nothing to adopt into the stack {}.\n", self.stack.name)?;
        } else {
            self.describe_additions(f)?;
        }
        section(f, "Left out:", &self.summary.left_out)?;
        section(f, "Warnings:", &self.summary.warnings)
    }
}

fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    lines: impl IntoIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    let lines = lines.into_iter().map(|line| format!("  {line}\n")).join("");
    if lines.is_empty() { Ok(()) } else { writeln!(f, "{title}\n{lines}") }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
