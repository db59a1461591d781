//! The commands, and the choice between running one and serving the engine.

mod adopt;
mod catalog;
mod completions;
mod earlier_versions;
mod explain;
mod files;
mod install;
mod lock;
mod plugin_folder;
mod providers;
mod stand_in;
mod status;
mod trace;
mod wrap;

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::{env, thread};

use anyhow::Result;
use clap::Parser;

use crate::loader::Installation;

/// Values and schemas are walked by recursion, and providers nest them deeply.
const STACK_SIZE: usize = 64 << 20;

const EXAMPLE: &str = "\
To use a provider in a Pulumi project:
  trestle install
  pulumi package add trestle hashicorp/random 3.9.0";

#[derive(Parser)]
#[command(name = "trestle", version, about, after_help = EXAMPLE)]
enum Command {
    Install(install::Args),
    Status(status::Args),
    Wrap(wrap::Args),
    Adopt(adopt::Args),
    Explain(explain::Args),
    Providers(providers::Args),
    Trace(trace::Args),
    Completions(completions::Args),
    /// Start the plugin by hand, as under a debugger, and print its port
    ///
    /// Pulumi attaches to it when run with PULUMI_DEBUG_PROVIDERS=trestle:PORT. For a wrapped
    /// plugin, run `pulumi-resource-NAME serve` and use its name.
    Serve,
}

/// Runs the command in the process's arguments, or serves the engine if it was launched as a plugin.
pub fn run() -> ExitCode {
    // On Linux a provider dies with the thread that started it, so the worker must live as long as
    // the process.
    let worker = thread::Builder::new().name("trestle".into()).stack_size(STACK_SIZE);
    let outcome = worker.spawn(dispatch).map_err(Into::into).and_then(|worker| {
        // A panic has printed its own message.
        worker.join().unwrap_or(Ok(ExitCode::FAILURE))
    });
    outcome.unwrap_or_else(|error| {
        complain(&error);
        ExitCode::FAILURE
    })
}

fn complain(error: &anyhow::Error) {
    let is_closed_pipe = |it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe;
    if !error.downcast_ref().is_some_and(is_closed_pipe) {
        eprintln!("error: {error:#}");
    }
}

fn dispatch() -> Result<ExitCode> {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    if let Some(address) = engine_address(&words) {
        return Ok(crate::server::serve(Some(address.to_owned())));
    }
    // Pulumi's plugins answer this flag with the bare version.
    if words == ["-version"] {
        writeln!(io::stdout(), "{}", Installation::current()?.version)?;
        return Ok(ExitCode::SUCCESS);
    }
    match Command::parse() {
        Command::Install(args) => install::run(args)?,
        Command::Status(args) => return status::run(args),
        Command::Wrap(args) => wrap::run(args)?,
        Command::Adopt(args) => adopt::run(args)?,
        Command::Explain(args) => explain::run(args)?,
        Command::Providers(args) => providers::run(args)?,
        Command::Trace(args) => return Ok(trace::run(args)),
        Command::Completions(args) => completions::run(args)?,
        Command::Serve => return Ok(crate::server::serve(None)),
    }
    Ok(ExitCode::SUCCESS)
}

/// The engine launches a plugin with flags of its own, which we ignore, and then its address.
fn engine_address(words: &[OsString]) -> Option<&str> {
    let (last, flags) = words.split_last()?;
    let is_command = flags.first().is_some_and(|word| !word.as_encoded_bytes().starts_with(b"-"));
    last.to_str().filter(|address| !is_command && address.parse::<SocketAddr>().is_ok())
}

/// The runtime on which a command calls providers.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_launch_is_distinguished_from_a_command() {
        for (line, address) in [
            ("127.0.0.1:5000", Some("127.0.0.1:5000")),
            ("--logtostderr -v=9 --tracing file:t --new [::1]:5000", Some("[::1]:5000")),
            ("wrap random --out 127.0.0.1:5000", None),
            ("--help", None),
            ("", None),
        ] {
            let words: Vec<_> = line.split_whitespace().map(OsString::from).collect();
            assert_eq!(engine_address(&words), address, "{line}");
        }
    }
}
