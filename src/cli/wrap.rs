//! `trestle wrap`: make a Pulumi plugin of one provider.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, path};

use anyhow::{Context, Result, bail, ensure};
use flate2::{Compression, write::GzEncoder};
use semver::Version;

use super::files;
use super::plugin_folder::delete_cached_schemas;
use super::providers::Progress;
use crate::loader::{self, GO_BRIDGE, TRESTLE, executable_name};
use crate::package::{Arguments, Manifest, Package, Source};
use crate::registry::{self, Platform};

const EXAMPLES: &str = "\
Examples:
  trestle wrap hashicorp/aws 6.46.0 --out ~/.pulumi/plugins/resource-aws-v6.46.0
  trestle wrap ./terraform-provider-acme 1.0.0 --archive --out dist";

/// Make a Pulumi plugin of its own from one provider
///
/// The plugin, pulumi-resource-NAME, is a copy of Trestle with a manifest. It needs no
/// parameters, so it also runs under Pulumi versions that have no `package add`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    provider: Arguments,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Put the provider's binary into the plugin, so that it needs no download or other file
    #[arg(long)]
    bundle: bool,
    /// Write a release archive for `pulumi plugin install`; a local binary is always bundled
    #[arg(long)]
    archive: bool,
}

pub fn run(args: Args) -> Result<()> {
    let is_local = args.provider.is_local();
    let bundled = args.bundle || (args.archive && is_local);
    let (manifest, provider) = describe(args.provider, bundled)?;
    if manifest.package.has_filters() {
        check_filters(&manifest.package, &provider)?;
    }
    let written = if args.archive {
        write_archive(&manifest, &provider, &args.out)?
    } else {
        write_folder(&manifest, &provider, &args.out)?
    };
    Ok(writeln!(io::stdout(), "{}", written.display())?)
}

/// The plugin's manifest, and the provider's binary.
fn describe(mut arguments: Arguments, bundled: bool) -> Result<(Manifest, PathBuf)> {
    // A plugin is published by version, so here a local binary may be given one.
    let local_version = if arguments.is_local() { arguments.version.take() } else { None };
    let progress = Progress::default();
    let (mut package, provider) = loader::pin(&arguments, |wanted| {
        Ok(registry::prefetch(&wanted.address, &wanted.constraint, &|event| progress.show(event))?)
    })?;
    ensure!(
        ![TRESTLE, GO_BRIDGE].contains(&package.name.as_str()),
        "the name {} belongs to a plugin that takes parameters. Choose another with --name",
        package.name
    );
    if let Some(version) = local_version {
        Version::parse(&version)
            .with_context(|| format!("{version:?} is not a full version, such as 1.0.0"))?;
        package.version = version;
    }
    if let Source::Local { path, .. } = &mut package.source {
        // The path as typed is relative to this folder, and the plugin runs in others. Store the
        // absolute path, or for a bundle only the file name, since it moves to other machines.
        let stored = match provider.file_name() {
            Some(name) if bundled => Path::new(".").join(name),
            _ => provider.clone(),
        };
        *path = stored.to_str().context("the provider's path is not UTF-8")?.to_owned();
    }
    Ok((Manifest { package, bundled }, provider))
}

/// Starts the provider to compare `--include` and `--exclude` with its names.
fn check_filters(package: &Package, provider: &Path) -> Result<()> {
    let warnings = match super::catalog::of(&package.name, provider) {
        Ok(catalog) => package.check_filters(&*catalog)?,
        // The binary may be for another platform.
        Err(cause) => vec![format!("--include and --exclude were not checked: {cause}")],
    };
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
    Ok(())
}

fn write_folder(manifest: &Manifest, provider: &Path, folder: &Path) -> Result<PathBuf> {
    let (name, version) = (&manifest.package.name, &manifest.package.version);
    let plugin = folder.join(executable_name(name));
    match loader::read_manifest(folder)? {
        Some(old) if old.package.name != *name => bail!(
            "{} already holds the wrapped plugin {}. Give each plugin a folder of its own",
            folder.display(),
            old.package.name
        ),
        None if files::is_taken(&plugin) => bail!(
            "{} is a plugin that `trestle wrap` did not make. Choose another --out or --name",
            plugin.display()
        ),
        _ => {}
    }
    // Write the executable last, so that it never runs without its manifest and bundle.
    let bundle = folder.join(manifest.bundle_name());
    if manifest.bundled {
        files::copy_executable(provider, &bundle)?;
    }
    files::write_text(&folder.join(Manifest::FILE_NAME), &manifest.to_text())?;
    files::copy_self(&plugin)?;
    if !manifest.bundled && path::absolute(&bundle)? != provider {
        files::remove_if_present(&bundle)?;
    }
    delete_cached_schemas(name, version)?;
    Ok(plugin)
}

/// Writes a reproducible archive: the same inputs give the same bytes.
fn write_archive(manifest: &Manifest, provider: &Path, folder: &Path) -> Result<PathBuf> {
    let plugin = executable_name(&manifest.package.name);
    let platform = Platform::current().to_string().replace('_', "-");
    let stem = crate::platform::without_exe(&plugin);
    let path = folder.join(format!("{stem}-v{}-{platform}.tar.gz", manifest.package.version));
    files::replace(&path, files::PLAIN, |file| {
        let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
        archive.mode(tar::HeaderMode::Deterministic);
        // Pulumi cannot unpack a sparse entry, and linkers leave holes in binaries.
        archive.sparse(false);
        archive.append_path_with_name(env::current_exe()?, &plugin)?;
        if manifest.bundled {
            archive.append_path_with_name(provider, manifest.bundle_name())?;
        }
        let text = manifest.to_text();
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(files::PLAIN);
        archive.append_data(&mut header, Manifest::FILE_NAME, text.as_bytes())?;
        archive.into_inner()?.finish().map(drop)
    })?;
    Ok(path)
}
