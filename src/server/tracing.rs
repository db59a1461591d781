//! Our own log and the provider's, as Terraform's variables ask for them.

use std::{
    env,
    io::{self, Write},
    sync::{Arc, Once},
};

use fs_err::File;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt};

use super::Log;
use crate::{bridge::Notice, platform, pulumi::Urn, secrecy::scrub, settings};

pub fn follow_tf_log(log: &Log) {
    let [ours, providers] = ["TF_LOG_CORE", "TF_LOG_PROVIDER"].map(level);
    if ours.max(providers) == LevelFilter::OFF {
        return;
    }
    let file = settings::path("TF_LOG_PATH").and_then(|path| {
        let file = platform::open_options(platform::PRIVATE).create(true).append(true).open(path);
        file.inspect_err(|error| warn_unwritable(log, error)).ok()
    });
    let sink = Arc::new(Sink { file, log: log.clone(), warned: Once::new() });
    let targets = Targets::new().with_target("trestle", ours).with_target("provider", providers);
    let subscriber =
        tracing_subscriber::registry().with(fmt::layer().with_writer(sink)).with(targets);
    tracing::subscriber::set_global_default(subscriber).ok();
}

fn warn_unwritable(log: &Log, error: &io::Error) {
    let warning = format!("cannot write the log: {error}. Check TF_LOG_PATH");
    log.notice(&Urn::default(), Notice::Warning(warning));
}

/// As in Terraform, a value that names no level means `TRACE`.
fn level(variable: &str) -> LevelFilter {
    let mut words = [variable, "TF_LOG"].into_iter().filter_map(|name| env::var(name).ok());
    words.find(|word| !word.is_empty()).map_or(LevelFilter::OFF, |word| {
        let is_number = word.starts_with(|letter: char| letter.is_ascii_digit());
        if is_number {
            LevelFilter::TRACE
        } else {
            word.trim().parse().unwrap_or(LevelFilter::TRACE)
        }
    })
}

/// Each write is one whole event.
struct Sink {
    file: Option<File>,
    log: Log,
    warned: Once,
}

impl Write for &Sink {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(event);
        match self.file.as_ref() {
            Some(mut file) => {
                if let Err(error) = file.write_all(scrub(&line).as_bytes()) {
                    self.warned.call_once(|| warn_unwritable(&self.log, &error));
                }
            }
            None => self.log.optional_line(line.trim_end().to_owned(), false),
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
