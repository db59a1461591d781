//! Our own log and the provider's, as Terraform's variables ask for them.

use std::{env, io::Write, os::unix::fs::OpenOptionsExt};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt};

use super::Log;
use crate::{
    bridge::{Notice, scrub},
    pulumi::Urn,
    settings,
};

pub fn follow_tf_log(log: &Log) {
    let [ours, providers] = ["TF_LOG_CORE", "TF_LOG_PROVIDER"].map(level);
    if ours.max(providers) == LevelFilter::OFF {
        return;
    }
    let file = settings::path("TF_LOG_PATH").and_then(|path| {
        let file = std::fs::OpenOptions::new().create(true).append(true).mode(0o600).open(&path);
        let warn = |error| {
            let warning = format!("cannot write the log to {}: {error}", path.display());
            log.notice(&Urn::default(), Notice::Warning(warning));
        };
        file.map_err(warn).ok()
    });
    let sink = std::sync::Arc::new(Sink { file, log: log.clone() });
    let targets = Targets::new().with_target("trestle", ours).with_target("provider", providers);
    let subscriber =
        tracing_subscriber::registry().with(fmt::layer().with_writer(sink)).with(targets);
    tracing::subscriber::set_global_default(subscriber).ok();
}

/// As in Terraform, a word that is no level means everything.
fn level(variable: &str) -> LevelFilter {
    let mut words = [variable, "TF_LOG"].into_iter().filter_map(|name| env::var(name).ok());
    words.find(|word| !word.is_empty()).map_or(LevelFilter::OFF, |word| {
        let is_number = word.starts_with(|letter: char| letter.is_ascii_digit());
        word.trim().parse().ok().filter(|_| !is_number).unwrap_or(LevelFilter::TRACE)
    })
}

/// Each write is one whole event.
struct Sink {
    file: Option<std::fs::File>,
    log: Log,
}

impl Write for &Sink {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        let line = scrub(&String::from_utf8_lossy(event));
        match self.file.as_ref() {
            Some(mut file) => file.write_all(line.as_bytes())?,
            None => self.log.chatter(line.trim_end().to_owned(), false),
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
