//! What `install --as` and `status` say about one stand-in.

use std::io::{self, Write};

use itertools::Itertools;

use crate::loader::stand_in::{Manifest, Routes, TableSource};
use crate::loader::{Mode, StandIn};
use crate::package::{Package, Source};

pub fn describe(stand_in: &StandIn, out: &mut impl Write) -> io::Result<()> {
    let Manifest { name, version, provider, resources, functions, .. } = &stand_in.manifest;
    let (role, serves, forwards) = match (stand_in.mode(), stand_in.original()) {
        (Mode::Verify, _) => (
            "the original serves it, and Trestle compares its own answers",
            "Would serve",
            "Would forward to the original",
        ),
        (Mode::OriginalChecks, _) => (
            "Trestle serves it, and the original checks the inputs",
            "Serves",
            "Forwards to the original",
        ),
        (Mode::Serve, Some(_)) => ("Trestle serves it", "Serves", "Forwards to the original"),
        (Mode::Serve, None) => {
            ("Trestle serves it, with no original", "Serves", "Refuses, for want of the original")
        }
    };
    let table = match stand_in.manifest.table {
        TableSource::BuiltIn => "built in",
        TableSource::File => "yours, as it was at the install",
        TableSource::None => "none, so this release was not reviewed",
    };
    writeln!(out, "{name} {version}: {role}")?;
    writeln!(out, "  Terraform provider: {}", provider_label(provider))?;
    writeln!(out, "  Table: {table}")?;
    let served = [share(resources, "resource types"), share(functions, "functions")];
    writeln!(out, "  {serves}: {}", served.iter().flatten().join(" and "))?;
    let forwarded = Vec::from_iter(resources.forwarded.iter().chain(&functions.forwarded));
    if !forwarded.is_empty() {
        writeln!(out, "  {forwards}:")?;
    }
    for (token, reason) in forwarded {
        writeln!(out, "    {token}: {reason}")?;
    }
    for difference in &stand_in.manifest.setting_differences {
        writeln!(out, "  In the provider's settings, {difference}")?;
    }
    Ok(())
}

/// The address and version, or the path.
pub fn provider_label(provider: &Package) -> String {
    match &provider.source {
        Source::Remote { address, .. } => format!("{address} {}", provider.version),
        Source::Local { path, .. } => path.clone(),
    }
}

fn share(routes: &Routes, noun: &str) -> Option<String> {
    let all = routes.served.saturating_add(routes.forwarded.len());
    (all > 0).then(|| format!("{} of {all} {noun}", routes.served))
}
