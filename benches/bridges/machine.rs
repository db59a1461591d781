//! The machine that the figures come from.

use fs_err as fs;

/// Such as `2 cores of Intel Xeon Processor with 23 GiB, under Linux`.
pub fn description() -> String {
    let cores = std::thread::available_parallelism().unwrap();
    let model = field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into());
    let memory = field("/proc/meminfo", "MemTotal").unwrap();
    let kibibytes: f64 = memory.trim_end_matches(" kB").parse().unwrap();
    format!("{cores} cores of {model} with {:.0} GiB, under Linux", kibibytes / 1024.0 / 1024.0)
}

fn field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).unwrap();
    let line = text.lines().find(|line| line.starts_with(name))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}
