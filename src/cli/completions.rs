//! `trestle completions`: a script with which a shell completes commands and options.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

const EXAMPLES: &str = "\
To load it, add a line to the shell's startup file:
  bash        source <(trestle completions bash)
  zsh         source <(trestle completions zsh)
  fish        trestle completions fish | source
  PowerShell  trestle completions powershell | Out-String | Invoke-Expression";

/// Print the script that completes Trestle's commands in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result<()> {
    // The generator panics if a write fails, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Command::command(), "trestle", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
