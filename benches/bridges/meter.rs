//! Wall time, CPU time and memory of a process tree, from Linux's `/proc`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::figures::{Figures, Metric};

/// The time between samples. What a process uses after its last sample is not counted.
const INTERVAL: Duration = Duration::from_millis(20);

/// Runs `work`, and measures the processes that it starts and the trees of those in `running`.
/// Return the processes that `work` starts, so that they are still there for the last reading.
pub fn measure<T>(running: &[u32], work: impl FnOnce() -> T) -> (Figures, T) {
    let mut tree = Tree::new(running);
    let (stop, stopped) = mpsc::channel::<()>();
    let (wall, result) = thread::scope(|scope| {
        let tree = &mut tree;
        scope.spawn(move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                tree.sample();
            }
        });
        let _stop_on_return = stop;
        let start = Instant::now();
        let result = work();
        (start.elapsed(), result)
    });
    tree.sample();
    (tree.figures(wall), result)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    Plugin,
    Provider,
    /// The Pulumi CLI and its language host.
    #[default]
    Other,
}

#[derive(Default)]
struct Member {
    parent: u32,
    role: Role,
    cpu_at_start: Duration,
    cpu: Duration,
    peak_bytes: f64,
}

#[derive(Default)]
struct Tree {
    members: BTreeMap<u32, Member>,
    /// Every process that has been looked at, whether or not it is a member.
    seen: BTreeSet<u32>,
    peak_bytes: f64,
}

impl Tree {
    fn new(running: &[u32]) -> Self {
        let mut tree = Self::default();
        tree.admit(|pid, _| running.contains(&pid));
        for (pid, member) in &mut tree.members {
            member.cpu_at_start = cpu_time(*pid).unwrap_or_default();
        }
        tree
    }

    /// Adds the new processes that are roots, by their ID and their parent's, or descend from one.
    fn admit(&mut self, is_root: impl Fn(u32, u32) -> bool) {
        let names = fs::read_dir("/proc").expect("the benchmark needs Linux").flatten();
        let pids = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let mut new: Vec<(u32, u32)> = (pids.filter(|pid| self.seen.insert(*pid)))
            .filter_map(|pid| Some((pid, field(&status(pid)?, "PPid:")? as u32)))
            .collect();
        while let Some(index) = (new.iter())
            .position(|&(pid, parent)| is_root(pid, parent) || self.members.contains_key(&parent))
        {
            let (pid, parent) = new.swap_remove(index);
            self.members.insert(pid, Member { parent, ..Member::default() });
        }
    }

    fn sample(&mut self) {
        self.admit(|_, parent| parent == std::process::id());
        let mut private = 0.0;
        // Processes of one executable share its pages, which therefore count once.
        let mut shared = BTreeMap::<PathBuf, f64>::new();
        for (&pid, member) in &mut self.members {
            member.cpu = cpu_time(pid).unwrap_or(member.cpu);
            let (Some(program), Some(status)) = (executable(pid), status(pid)) else { continue };
            // Until it runs its own program, a child shows its parent's memory.
            if executable(member.parent).as_ref() == Some(&program) {
                continue;
            }
            let bytes = |name| field(&status, name).unwrap_or_default() * 1024.0;
            member.peak_bytes = member.peak_bytes.max(bytes("VmHWM:"));
            member.role = match program.file_name().and_then(|name| name.to_str()) {
                Some(name) if name.starts_with("pulumi-resource-") => Role::Plugin,
                Some(name) if name.starts_with("terraform-provider-") => Role::Provider,
                _ => Role::Other,
            };
            private += bytes("RssAnon:") + bytes("RssShmem:");
            let mapped = shared.entry(program).or_default();
            *mapped = mapped.max(bytes("RssFile:"));
        }
        self.peak_bytes = self.peak_bytes.max(private + shared.values().sum::<f64>());
    }

    fn figures(&self, wall: Duration) -> Figures {
        let of = |role| self.members.values().filter(move |member| member.role == role);
        let cpu = |role| {
            let spent = of(role).map(|member| member.cpu.saturating_sub(member.cpu_at_start));
            spent.sum::<Duration>().as_secs_f64()
        };
        let plugin_peak = of(Role::Plugin).map(|member| member.peak_bytes).fold(0.0, f64::max);
        Figures::from([
            (Metric::Wall, wall.as_secs_f64()),
            (Metric::PluginCpu, cpu(Role::Plugin)),
            (Metric::ProviderCpu, cpu(Role::Provider)),
            (Metric::TreeCpu, cpu(Role::Plugin) + cpu(Role::Provider) + cpu(Role::Other)),
            (Metric::PluginMemory, plugin_peak),
            (Metric::TreeMemory, self.peak_bytes),
        ])
    }
}

fn executable(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

fn status(pid: u32) -> Option<String> {
    fs::read_to_string(format!("/proc/{pid}/status")).ok()
}

fn field(status: &str, name: &str) -> Option<f64> {
    let value = status.lines().find_map(|line| line.strip_prefix(name))?;
    value.split_whitespace().next()?.parse().ok()
}

/// User and system time of all of a process's threads. `/proc` has this only in steps of 10 ms.
#[allow(unsafe_code, reason = "the standard library cannot read another process's clock")]
fn cpu_time(pid: u32) -> Option<Duration> {
    // How Linux numbers the CPU clock of a process.
    let clock = (!pid << 3 | 2) as libc::clockid_t;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes through the pointer, which is to a live `timespec`.
    let is_read = unsafe { libc::clock_gettime(clock, &raw mut time) } == 0;
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
