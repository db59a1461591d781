//! `trestle providers`: manage the provider cache and the lock file, and write mirrors.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::lock::ProjectLock;
use crate::registry::{self, Address, Constraint, Entry, Event, Platform};

/// List, fetch and prune cached providers, update the lock file, or write a mirror
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the cached providers
    List {
        /// Print a JSON array, with the folder of each
        #[arg(long)]
        json: bool,
    },
    /// Download a provider into the cache and print the path of its binary
    Fetch {
        /// The provider's address, such as hashicorp/random [default: all in the project's lock file]
        provider: Option<Address>,
        /// A version or a range, such as 3.9.0 or "~> 3.6" [default: the newest]
        version: Option<Constraint>,
    },
    /// Move the project's lock file to the newest versions that its packages allow
    Upgrade {
        /// Move only this provider
        provider: Option<Address>,
    },
    /// Lock the project's providers, and add the checksums of other platforms
    Lock {
        /// Lock only this provider
        provider: Option<Address>,
        #[command(flatten)]
        builds: Builds,
    },
    /// Remove all but the newest cached version of each provider
    Prune(Prune),
    /// Add a provider to a mirror folder, to carry into a closed network
    Mirror {
        #[command(flatten)]
        wanted: Wanted,
        /// The mirror's folder; what is there already is kept
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        builds: Builds,
    },
}

#[derive(clap::Args)]
struct Builds {
    /// The builds to include, such as linux_amd64,darwin_arm64
    #[arg(long = "platform", value_name = "OS_ARCH", value_delimiter = ',')]
    #[arg(default_values_t = [Platform::current()])]
    platforms: Vec<Platform>,
}

#[derive(clap::Args)]
struct Wanted {
    /// The provider's address, such as hashicorp/random
    provider: Address,
    /// A version or a range, such as 3.9.0 or "~> 3.6" [default: the newest]
    version: Option<Constraint>,
}

#[derive(clap::Args)]
struct Prune {
    /// Prune only this provider
    provider: Option<Address>,
    /// Remove exactly the versions in this range, such as "< 6"
    version: Option<Constraint>,
    /// Remove the newest version too
    #[arg(long)]
    all: bool,
    /// Print what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> Result<()> {
    let out = &mut io::stdout();
    let progress = Progress::default();
    let events = &|event| progress.show(event);
    match args.command {
        Command::List { json } => list(json, out)?,
        Command::Prune(options) => prune(&options, out)?,
        Command::Upgrade { provider } => {
            ProjectLock::open(provider.as_ref())?.upgrade(events, out)?
        }
        Command::Lock { provider, builds } => {
            ProjectLock::open(provider.as_ref())?.lock(&builds.platforms, events, out)?;
        }
        Command::Fetch { provider: None, .. } => ProjectLock::open(None)?.fetch(events, out)?,
        Command::Fetch { provider: Some(provider), version } => {
            let installed = registry::prefetch(&provider, &version.unwrap_or_default(), events)?;
            writeln!(out, "{}", installed.executable.display())?;
        }
        Command::Mirror { wanted: Wanted { provider, version }, out: folder, builds } => {
            let (version, platforms) = (version.unwrap_or_default(), builds.platforms);
            for archive in registry::mirror(&provider, &version, &platforms, &folder, events)? {
                writeln!(out, "{}", archive.display())?;
            }
        }
    }
    Ok(())
}

fn list(json: bool, out: &mut impl Write) -> Result<()> {
    let cache = registry::cache()?;
    let mut entries = cache.entries()?;
    entries.retain(Entry::has_package);
    if json {
        let rows = entries.iter().map(|entry| {
            Ok(serde_json::json!({
                "address": entry.address.to_string(),
                "version": entry.version,
                "bytes": entry.size()?,
                "folder": entry.folder.to_string_lossy(),
            }))
        });
        let rows = serde_json::Value::Array(rows.collect::<Result<_>>()?);
        return Ok(writeln!(out, "{rows:#}")?);
    }
    let names: Vec<_> = entries.iter().map(name).collect();
    let Some(width) = names.iter().map(String::len).max() else {
        eprintln!("No providers are cached in {}", cache.root().display());
        return Ok(());
    };
    for (name, entry) in names.iter().zip(&entries) {
        let size = HumanBytes(entry.size()?).to_string();
        writeln!(out, "{name:width$}  {size:>11}")?;
    }
    Ok(())
}

fn prune(options: &Prune, out: &mut impl Write) -> Result<()> {
    let mut entries = registry::cache()?.entries()?;
    entries.retain(|entry| (options.provider.as_ref()).is_none_or(|only| *only == entry.address));
    let mut pruned_any = false;
    for entry in &entries {
        if !options.dry_run && entry.remove_abandoned_download()? {
            writeln!(out, "Removed an unfinished download of {}", name(entry))?;
            pruned_any = true;
        }
    }
    entries.retain(Entry::has_package);
    for entry in &entries {
        let is_newer = |it: &Entry| it.address == entry.address && it.version > entry.version;
        let is_unwanted = match &options.version {
            Some(range) => range.covers(&entry.version),
            None => options.all || entries.iter().any(is_newer),
        };
        if !is_unwanted {
            continue;
        }
        let size = HumanBytes(entry.size()?);
        if options.dry_run {
            writeln!(out, "Would remove {} ({size})", name(entry))?;
        } else {
            entry.remove()?;
            writeln!(out, "Removed {} ({size})", name(entry))?;
        }
        pruned_any = true;
    }
    if !pruned_any {
        eprintln!("Nothing to prune");
    }
    Ok(())
}

fn name(entry: &Entry) -> String {
    format!("{} {}", entry.address, entry.version)
}

/// Shows an install's events on standard error: a download is a bar in a terminal, and one line elsewhere.
#[derive(Default)]
pub struct Progress {
    bar: RefCell<Option<ProgressBar>>,
}

impl Progress {
    pub fn show(&self, event: Event) {
        let mut current = self.bar.borrow_mut();
        match event {
            Event::Warning(warning) => eprintln!("warning: {warning}"),
            Event::Downloading { what, done, total } => {
                let bar = current.get_or_insert_with(|| start_bar(&what, total));
                bar.set_position(done);
                if Some(done) == total {
                    // A bar that is dropped clears its line.
                    *current = None;
                }
            }
        }
    }
}

fn start_bar(what: &str, total: Option<u64>) -> ProgressBar {
    eprintln!("Downloading {what}");
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes}"),
    };
    bar.with_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar()))
}
