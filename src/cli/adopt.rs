//! `trestle adopt`: bring a Terraform deployment into a Pulumi stack.

use std::{
    cell::RefCell,
    io::{self, BufRead, BufReader, Read, Write},
    path::{self, Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{files, plugin_folder::PluginFolder, providers::Progress, runtime};
use crate::{
    adopt::{self, Address, Event, Override, Request, StateFile},
    loader::TRESTLE,
    platform,
};

const LARGEST_STATE: u64 = 1 << 30;
/// How often a step that goes on is reported.
const REPORT_INTERVAL: Duration = Duration::from_secs(3);

/// Bring the objects of a Terraform state into this project's stack, and write their code
///
/// It shows what it will do, and asks. It changes nothing in the cloud or on Terraform's side.
#[derive(clap::Args)]
pub struct Args {
    /// A state file, or - for the output of `terraform state pull`
    state: PathBuf,
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
    /// Take only this resource, instance or module. May be repeated
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<Address>,
    /// Write the code to this new file. Needed for every language but YAML
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The lock file with the providers' versions [default: .terraform.lock.hcl beside the state]
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Use this version of a provider, or the binary at a path. May be repeated
    #[arg(long = "provider", value_name = "ADDRESS=VERSION")]
    overrides: Vec<Override>,
    /// An aliased provider that needs no settings, such as aws.west. May be repeated
    #[arg(long, value_name = "PROVIDER.ALIAS")]
    unconfigured: Vec<String>,
    /// Start every name with this, to keep several states apart in one stack
    #[arg(long, value_name = "WORD", value_parser = word)]
    prefix: Option<String>,
    /// Also write the inputs that the provider would fill in
    #[arg(long)]
    keep_defaults: bool,
    /// The stack [default: the selected one]
    #[arg(long, short, value_name = "NAME")]
    stack: Option<String>,
}

fn word(text: &str) -> Result<String, &'static str> {
    let is_word =
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_word { Ok(text.into()) } else { Err("use letters, digits, `-` and `_`") }
}

pub fn run(args: Args) -> Result<()> {
    let is_piped = args.state == Path::new("-");
    let absolute = |path: Option<PathBuf>| path.map(path::absolute).transpose();
    let state_path = absolute((!is_piped).then_some(args.state))?;
    let request = Request {
        state: read_state(state_path.as_deref())?,
        terraform_folder: state_path.as_deref().and_then(terraform_folder),
        lock_file: absolute(args.lock)?,
        overrides: args.overrides,
        targets: args.targets,
        prefix: args.prefix,
        unconfigured: args.unconfigured,
        keeps_defaults: args.keep_defaults,
        out: absolute(args.out)?,
        stack: args.stack,
    };
    let (downloads, steps) = (Progress::default(), Steps::default());
    let events = &|event: Event| match event {
        Event::Registry(event) => downloads.show(event),
        Event::Step { what, done, total } => steps.show(what, done, total),
    };
    let plan = runtime()?.block_on(adopt::survey(&request, events))?;
    let out = &mut io::stdout();
    write!(out, "{plan}")?;
    if !plan.is_empty() {
        // Otherwise the CLI would look for the plugin in Pulumi's registry.
        let plugin = PluginFolder::new(TRESTLE, env!("CARGO_PKG_VERSION").parse()?)?;
        ensure!(
            plugin.executable().exists() || !plan.adds_packages(),
            "this version of the plugin is not installed. Run `trestle install` first"
        );
        ensure!(
            args.yes || is_confirmed(is_piped)?,
            "nothing was changed. Answer yes, or pass --yes"
        );
        let is_interrupted = catch_interrupts()?;
        adopt::commit(
            &plan,
            &write_keeping_mode,
            &|| is_interrupted.load(Ordering::Relaxed),
            events,
        )?;
        writeln!(out, "The stack now has the resources.")?;
    }
    Ok(write!(out, "{}", plan.next_steps())?)
}

/// Reads standard input if there is no path.
fn read_state(path: Option<&Path>) -> Result<StateFile> {
    let read = || {
        let source: Box<dyn Read> = match path {
            Some(path) => Box::new(std::fs::File::open(path)?),
            None => Box::new(io::stdin()),
        };
        let mut bytes = Vec::new();
        source.take(LARGEST_STATE + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= LARGEST_STATE, "it is larger than the limit of 1 GiB");
        StateFile::parse(&bytes)
    };
    let name = path.map_or("the input".into(), |path| path.display().to_string());
    read().with_context(|| format!("cannot read {name} as a Terraform state"))
}

/// A workspace's state lies two folders below the configuration.
fn terraform_folder(state: &Path) -> Option<PathBuf> {
    let folder = state.parent()?;
    let workspaces = folder.parent().filter(|it| it.ends_with("terraform.tfstate.d"));
    Some(workspaces.and_then(Path::parent).unwrap_or(folder).to_owned())
}

/// If the state came through standard input, the answer can only come from the terminal.
fn is_confirmed(is_piped: bool) -> Result<bool> {
    let source: Box<dyn Read> = match is_piped {
        false => Box::new(io::stdin()),
        true => match std::fs::File::open(platform::TERMINAL) {
            Ok(terminal) => Box::new(terminal),
            Err(_) => return Ok(false),
        },
    };
    eprint!("Go ahead? [yes/no] ");
    let mut answer = String::new();
    BufReader::new(source).read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// From now on a signal sets the flag, and does not end the process.
fn catch_interrupts() -> Result<Arc<AtomicBool>> {
    let runtime = runtime()?;
    let (interruption, hang_up) = {
        let _context = runtime.enter();
        (platform::interruption()?, platform::hang_up()?)
    };
    let flag = Arc::new(AtomicBool::new(false));
    let shared = flag.clone();
    thread::spawn(move || {
        runtime.block_on(async {
            tokio::select! { () = interruption => {} () = hang_up => {} }
        });
        shared.store(true, Ordering::Relaxed);
        eprintln!("Stopping after this step");
    });
    Ok(flag)
}

/// Writes through a link, and keeps the permissions of a file that exists.
fn write_keeping_mode(path: &Path, text: &str) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mode = platform::mode(&path).unwrap_or(files::PLAIN);
    files::replace(&path, mode, |file| file.write_all(text.as_bytes()))
}

/// Shows on standard error each step as it starts, and then every few seconds.
#[derive(Default)]
struct Steps {
    last: RefCell<Option<(String, Instant)>>,
}

impl Steps {
    fn show(&self, what: &str, done: usize, total: usize) {
        let mut last = self.last.borrow_mut();
        match &*last {
            Some((step, shown)) if step == what && shown.elapsed() < REPORT_INTERVAL => return,
            Some((step, _)) if step == what => eprintln!("{what}: {done} of {total}"),
            _ => eprintln!("{what}"),
        }
        *last = Some((what.into(), Instant::now()));
    }
}
