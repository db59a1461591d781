//! `trestle trace`: audit, replay and redact `PULUMI_DEBUG_GRPC` traces.

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use itertools::Itertools;

use super::files;
use super::providers::Progress;
use crate::package::Layout;
use crate::pulumi::PropertyPath;
use crate::settings;
use crate::trace::{self, Answers, METHODS, Options, Output, Redactor, Source, Verdict};

const EXIT_CODES: &str = "Exit codes: 0 clean, 1 findings, 2 could not run";

/// Audit, replay or redact a PULUMI_DEBUG_GRPC trace
#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Look for lost values, noisy diffs, bare secrets and failed calls in any provider's trace
    #[command(after_help = EXIT_CODES)]
    Audit(Input),
    /// Send the recorded calls to Trestle, and report where its replies differ
    #[command(after_help = EXIT_CODES)]
    Replay(Box<Replay>),
    /// Replace secrets and credentials by stand-ins, in traces and recordings
    Redact(Redact),
}

#[derive(clap::Args)]
struct Input {
    /// The trace, or - for standard input
    file: PathBuf,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("answers").args(["provider", "recording"]).required(true))]
struct Replay {
    #[command(flatten)]
    input: Input,
    /// The real provider: an address such as hashicorp/random, or a path starting with . or /
    #[arg(long, value_name = "SOURCE")]
    provider: Option<String>,
    /// Its version or a range [default: the one in the trace, or else the newest]
    #[arg(long, value_name = "VERSION", conflicts_with = "recording")]
    provider_version: Option<String>,
    /// The package's name in the trace [default: the provider's]
    #[arg(long, value_name = "NAME", conflicts_with = "recording")]
    provider_name: Option<String>,
    /// The package's layout, which the trace of a wrapped plugin does not give [default: the trace's]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "recording")]
    layout: Option<Layout>,
    /// Answer from this file, which TRESTLE_RECORD made, and start no provider
    #[arg(long, value_name = "FILE")]
    recording: Option<PathBuf>,
    /// Let the provider make the trace's creates, updates and deletes
    #[arg(long)]
    apply: bool,
    /// Override a recorded provider setting; a list or an object is given as JSON
    #[arg(long, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// Use other text for an ID or another value of the trace
    #[arg(long, value_name = "OLD=NEW")]
    substitute: Vec<String>,
    /// Do not compare this property, such as tags.Owner or rules[*].id
    #[arg(long, value_name = "PATH")]
    ignore: Vec<PropertyPath>,
    /// Replay only the calls with this URN, resource name or token
    #[arg(long)]
    urn: Vec<String>,
    /// Replay only these methods
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(METHODS))]
    method: Vec<String>,
    /// The provider instance to use where the trace leaves it open
    #[arg(long, value_name = "NAME")]
    instance: Option<String>,
    /// A static provider's GetMapping payload or bridge-metadata.json
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// A table of what that provider does in code [default: the built-in one for its release]
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Write the new replies into the trace
    #[arg(long)]
    update: bool,
}

#[derive(clap::Args)]
struct Redact {
    /// A trace, a recording or both, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, or the folder for several [default: standard output]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Print a summary as JSON
    #[arg(long, requires = "out")]
    json: bool,
}

pub fn run(args: Args) -> ExitCode {
    let out = &mut io::stdout();
    let verdict = match args.command {
        Command::Audit(Input { file, json }) => Source::open(&file)
            .and_then(|trace| trace::audit(&trace, Output { to: out, as_json: json })),
        Command::Replay(args) => replay(*args, out),
        Command::Redact(args) => redact(&args, out).map(|()| Verdict::Clean),
    };
    match verdict {
        Ok(Verdict::Clean) => ExitCode::SUCCESS,
        Ok(Verdict::Findings) => ExitCode::from(1),
        Err(error) => {
            super::complain(&error);
            ExitCode::from(2)
        }
    }
}

fn replay(args: Replay, out: &mut dyn io::Write) -> Result<Verdict> {
    let Input { file, json } = args.input;
    ensure!(
        !args.update || file != Path::new("-"),
        "--update needs a file, and not standard input"
    );
    let trace = Source::open(&file)?;
    let progress = Progress::default();
    let events = &|event| progress.show(event);
    let answers = match args.recording {
        Some(recording) => Answers::Recording(Source::open(&recording)?),
        None => {
            let (version, name) = (args.provider_version, args.provider_name);
            Answers::Provider {
                source: args.provider.unwrap_or_default(),
                version,
                name,
                layout: args.layout,
                events,
            }
        }
    };
    let mut config = pairs("--config", "KEY=VALUE", &args.config)?;
    // Accept keys as `pulumi config` spells them, such as `aws:region`.
    config.iter_mut().for_each(|(key, _)| drop(key.drain(..key.rfind(':').map_or(0, |at| at + 1))));
    let options = Options {
        answers,
        apply: args.apply,
        config,
        substitutions: pairs("--substitute", "OLD=NEW", &args.substitute)?,
        ignored: args.ignore,
        subjects: args.urn,
        methods: args.method,
        instance: args.instance,
        mapping: args.mapping,
        table: args.table,
        update: args.update.then_some(file),
    };
    let runtime = super::runtime()?;
    runtime.block_on(trace::replay(&trace, &options, Output { to: out, as_json: json }))
}

/// Splits each word at its first `=`. The error does not quote the word, which may be a credential.
fn pairs(flag: &str, form: &str, words: &[String]) -> Result<Vec<(String, String)>> {
    let pair = |word: &String| match word.split_once('=') {
        Some((left, right)) if !left.is_empty() => Ok((left.to_owned(), right.to_owned())),
        _ => bail!("{flag} takes {form}"),
    };
    words.iter().map(pair).collect()
}

fn redact(args: &Redact, out: &mut dyn io::Write) -> Result<()> {
    let targets = targets(args)?;
    let sources: Vec<_> = args.files.iter().map(|file| Source::open(file)).try_collect()?;
    let redactor = Redactor::new(&sources, settings::cache_dir().as_deref())?;
    if targets.is_empty() {
        redactor.write(&sources[0], &mut BufWriter::new(&mut *out))?;
    }
    for (source, target) in sources.iter().zip(&targets) {
        files::replace(target, files::PRIVATE, |file| {
            redactor.write(source, &mut BufWriter::new(file))
        })?;
    }
    if args.json {
        let files = targets.iter().map(|target| target.to_string_lossy()).collect_vec();
        let (secrets, warnings) = (redactor.count(), redactor.warnings());
        writeln!(
            out,
            "{}",
            serde_json::json!({"files": files, "secrets": secrets, "warnings": warnings})
        )?;
    } else {
        redactor.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
        eprintln!(
            "Secrets replaced: {}. Names, IDs and unmarked values are kept",
            redactor.count()
        );
    }
    Ok(())
}

/// Where each file goes. Empty for standard output.
fn targets(args: &Redact) -> Result<Vec<PathBuf>> {
    let Some(out) = &args.out else {
        ensure!(args.files.len() == 1, "several files need --out with a folder to put them in");
        return Ok(Vec::new());
    };
    let is_folder = out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator);
    if args.files.len() == 1 && !is_folder {
        return Ok(vec![out.clone()]);
    }
    let names = args.files.iter().map(|file| file.file_name().filter(|name| *name != "-"));
    let names: Option<Vec<_>> = names.collect();
    let names = names.filter(|names| names.iter().all_unique());
    let names = names.context("files that go into a folder need names, and different ones")?;
    Ok(names.into_iter().map(|name| out.join(name)).collect())
}
