//! Drains what a provider prints: into the log, and into a short tail for the error if it exits.

use std::collections::VecDeque;

use itertools::Itertools;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tracing::Level;

use crate::secrecy::scrub;

/// The `tracing` target of what providers print.
const TARGET: &str = "provider";
/// A longer line is left out.
const MAX_LINE_LENGTH: u64 = 64 * 1024;
const CRASH_PREFIXES: [&str; 2] = ["panic: ", "fatal error: "];
const KEPT_LINES: usize = 40;
const KEPT_LINE_LENGTH: usize = 2000;

/// The last lines that were meant for people. Log lines are left out, as they may hold secrets.
#[derive(Default)]
pub struct Tail {
    lines: VecDeque<String>,
    /// A Go crash begins with its cause, so from there on the first lines are kept.
    crashed: bool,
}

pub fn is_logged() -> bool {
    tracing::enabled!(target: TARGET, Level::INFO)
}

/// Reads the start of the next line into `line`, or returns false at the end of the stream.
pub async fn read_line(pipe: &mut (impl AsyncBufRead + Unpin), line: &mut Vec<u8>) -> bool {
    line.clear();
    let read = pipe.take(MAX_LINE_LENGTH).read_until(b'\n', line).await;
    read.is_ok_and(|length| length > 0)
}

/// Hands each line to `each` until the pipe closes.
pub async fn drain(mut pipe: impl AsyncBufRead + Unpin, mut each: impl FnMut(&str)) {
    let mut line = Vec::new();
    let mut starts_a_line = true;
    while read_line(&mut pipe, &mut line).await {
        let text = String::from_utf8_lossy(&line);
        let is_cut = !line.ends_with(b"\n") && line.len() as u64 == MAX_LINE_LENGTH;
        match (starts_a_line, is_cut) {
            (true, false) => each(text.trim_end()),
            (true, true) => each(&placeholder(&text)),
            (false, _) => {}
        }
        starts_a_line = !is_cut;
    }
}

/// Stands for a line that is too long, and keeps its level. The start of the line cannot be shown,
/// because a secret that crosses the cut would not be recognized.
fn placeholder(start: &str) -> String {
    let prefix = match CRASH_PREFIXES.iter().find(|prefix| start.starts_with(**prefix)) {
        Some(prefix) => prefix.to_string(),
        None => level(start).map(|level| format!("[{level}] ")).unwrap_or_default(),
    };
    format!("{prefix}(a line of over {} KiB is left out)", MAX_LINE_LENGTH >> 10)
}

/// Logs a line at the level that it claims. A provider's logged errors are often handled ones,
/// and those that matter arrive as diagnostics, so none is logged above `INFO`.
pub fn log(line: &str) {
    if !is_logged() {
        return;
    }
    match level(line) {
        Some(Level::TRACE) => tracing::trace!(target: TARGET, "{line}"),
        Some(Level::DEBUG) | None => tracing::debug!(target: TARGET, "{line}"),
        Some(_) => tracing::info!(target: TARGET, "{line}"),
    }
}

/// The level of a line from hclog, or from Go's `log` with Terraform's `[LEVEL]` convention.
fn level(line: &str) -> Option<Level> {
    let word = if line.starts_with('{') {
        line.split_once(r#""@level":""#)?.1.split_once('"')?.0
    } else {
        let after_time = line.trim_start_matches(|c: char| !c.is_alphabetic() && c != '[');
        after_time.strip_prefix('[')?.split_once(']')?.0
    };
    if word.starts_with(char::is_alphabetic) { word.parse().ok() } else { None }
}

impl Tail {
    pub fn push(&mut self, line: &str) {
        if CRASH_PREFIXES.iter().any(|prefix| line.starts_with(prefix)) {
            *self = Self { lines: VecDeque::new(), crashed: true };
        }
        match level(line) {
            None => self.keep(line),
            Some(Level::ERROR) => self.keep(&error_text(line).unwrap_or_else(|| line.to_owned())),
            Some(_) => {}
        }
    }

    fn keep(&mut self, line: &str) {
        if self.lines.len() == KEPT_LINES {
            if self.crashed {
                return;
            }
            self.lines.pop_front();
        }
        let line = scrub(line);
        self.lines.push_back(line[..line.floor_char_boundary(KEPT_LINE_LENGTH)].to_owned());
    }

    pub fn text(&self) -> String {
        self.lines.iter().join("\n").trim().to_owned()
    }
}

/// The message and the cause in a line from hclog, without its other fields.
fn error_text(line: &str) -> Option<String> {
    let fields: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
    let parts = ["@message", "error"].iter().filter_map(|name| fields[name].as_str());
    line.starts_with('{').then(|| parts.into_iter().join(": "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pulumi::testing::{properties, secret};

    async fn tail_of(output: &str) -> String {
        let mut tail = Tail::default();
        drain(output.as_bytes(), |line| tail.push(line)).await;
        tail.text()
    }

    #[tokio::test]
    async fn log_lines_stay_out_of_the_tail_however_long() {
        let long = format!(r#"{{"@level":"debug","body":"{}secret"}}"#, "x".repeat(200_000));
        let output = [
            &long,
            "2024/01/02 03:04:05 [DEBUG] secret",
            r#"{"@level":"error","@message":"plugin init error","error":"no room","key":"secret"}"#,
            "[1] licence expired",
        ];
        let expected = "plugin init error: no room\n[1] licence expired";
        assert_eq!(tail_of(&output.join("\r\n")).await, expected);
    }

    #[tokio::test]
    async fn no_part_of_a_secret_is_left_where_a_line_is_cut() {
        let key = secret(serde_json::json!("QWERTY-crosses-the-cut"));
        crate::secrecy::learn(&properties(serde_json::json!({"key": key})));
        for limit in [KEPT_LINE_LENGTH, MAX_LINE_LENGTH as usize] {
            let output = format!("panic: {}QWERTY-crosses-the-cut\n", " ".repeat(limit - 17));
            let mut lines = Vec::new();
            drain(output.as_bytes(), |line| lines.push(scrub(line))).await;
            let shown = lines.concat() + &tail_of(&output).await;
            assert!(shown.starts_with("panic: ") && !shown.contains("QWERTY"), "{limit}");
        }
    }

    #[tokio::test]
    async fn a_panic_outlasts_the_flood_before_it_and_the_stacks_after_it() {
        let output = ["noise\n".repeat(9999), "panic: boom\n".into(), "frame\n".repeat(9999)];
        let expected = format!("panic: boom{}", "\nframe".repeat(KEPT_LINES - 1));
        assert_eq!(tail_of(&output.concat()).await, expected);
    }
}
