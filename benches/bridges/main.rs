//! Trestle against Pulumi's Go bridge, in turns, on the same provider binaries. `scripts/bench`
//! runs it, and docs/performance.md has the method.

#![allow(clippy::unwrap_used, reason = "a panic is how a run fails")]

mod adoption;
mod bare;
mod bridge;
mod cases;
mod compact;
mod figures;
mod machine;
mod meter;
mod report;
mod stand_in;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;
mod workloads;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use clap::builder::PossibleValuesParser;
use serde_json::Value;

use self::bridge::Bridge;
use self::cases::{Bridges, CASES, Case};
use self::report::{Record, Report};

/// Measures Trestle and the Go bridge in turns, and prints the figures of docs/performance.md
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Options {
    /// The cases to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(CASES.iter().map(|case| case.name)))]
    cases: Vec<String>,
    /// How often each contestant runs each case
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// A contestant that has spent this long on a case skips its remaining rounds
    #[arg(long, default_value = "45s", value_parser = humantime::parse_duration)]
    patience: Duration,
    /// Leave out the Go bridge, as when tuning
    #[arg(long)]
    alone: bool,
    /// Measure this build of Trestle
    #[arg(long, value_name = "PATH", default_value = support::TRESTLE, hide_default_value = true)]
    trestle: String,
    /// Also measure this other build of Trestle, such as the last release, and compare the two
    #[arg(long, value_name = "PATH")]
    baseline: Option<String>,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    /// The command that repeats this run, without the paths of this machine.
    fn command(&self) -> String {
        let (rounds, patience) = (self.rounds, self.patience.as_secs());
        let mut words = vec!["scripts/bench".to_owned()];
        words.extend(self.cases.clone());
        words.push(format!("--rounds {rounds} --patience {patience}s"));
        words.extend(self.alone.then(|| "--alone".into()));
        words.extend(self.baseline.is_some().then(|| "--baseline PATH".into()));
        words.join(" ")
    }
}

fn main() -> io::Result<ExitCode> {
    let options = Options::parse();
    let bridges = Bridges {
        trestle: Bridge::trestle(&options.trestle)?,
        baseline: options.baseline.as_deref().map(Bridge::trestle).transpose()?,
        go: (!options.alone).then(Bridge::go),
    };
    let is_wanted =
        |case: &&Case| options.cases.is_empty() || options.cases.iter().any(|it| it == case.name);
    let (mut records, mut failed) = (Vec::new(), Vec::new());
    for case in CASES.iter().filter(is_wanted) {
        // A case that fails must not lose the figures of the others.
        match std::panic::catch_unwind(|| run(case, &bridges, &options)) {
            Ok(results) => records.extend(results),
            Err(_) => failed.push(case.name),
        }
    }
    io::stdout().write_all(Report(records).render(&options.command()).as_bytes())?;
    if !failed.is_empty() {
        eprintln!("These cases failed: {}", failed.join(", "));
        return Ok(ExitCode::FAILURE);
    }
    eprintln!("Within each case, every answer was the same.");
    Ok(ExitCode::SUCCESS)
}

fn run(case: &Case, bridges: &Bridges, options: &Options) -> Vec<Record> {
    eprintln!("{}: setting up", case.name);
    let mut turns = Vec::from_iter((case.set_up)(bridges).into_iter().map(|(contestant, run)| {
        (Record { case: case.name, contestant, runs: Vec::new() }, run, Duration::ZERO)
    }));
    let mut first_answer = None;
    for round in 1..=options.rounds {
        for (record, run, spent) in turns.iter_mut().filter(|(.., it)| *it <= options.patience) {
            let start = Instant::now();
            let (figures, answer) = run();
            *spent += start.elapsed();
            eprintln!(
                "{}: round {round}, {}: {:.1?}",
                case.name,
                record.contestant,
                start.elapsed()
            );
            record.runs.push(figures);
            if let Some(answer) = answer {
                let (who, first) =
                    first_answer.get_or_insert_with(|| (record.contestant, answer.clone()));
                let differences = differences("", first, &answer).join("\n");
                assert!(
                    differences.is_empty(),
                    "{who} and {} disagree:\n{differences}",
                    record.contestant
                );
            }
        }
    }
    turns.into_iter().map(|(record, ..)| record).collect()
}

fn differences(path: &str, left: &Value, right: &Value) -> Vec<String> {
    match (left, right) {
        _ if left == right => Vec::new(),
        (Value::Object(ours), Value::Object(theirs)) => {
            let keys = std::collections::BTreeSet::from_iter(ours.keys().chain(theirs.keys()));
            let below = |key| differences(&format!("{path}/{key}"), &left[key], &right[key]);
            keys.into_iter().flat_map(below).collect()
        }
        _ => vec![format!("{path}: {:.500} against {:.500}", left.to_string(), right.to_string())],
    }
}
