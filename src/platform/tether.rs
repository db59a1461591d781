//! Starts a child that dies with this process, even if this process gets SIGKILL. A provider does
//! not notice by itself that its pipes and its connection have closed.

use std::io;

use tokio::process::{Child, Command};

/// Must be kept for as long as the child runs.
pub struct Tether {
    #[cfg(unix)]
    _watchdog: Option<Child>,
    #[cfg(windows)]
    _job: win32job::Job,
}

/// The kernel kills the child when the calling *thread* ends.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn spawn_tethered(command: &mut Command) -> io::Result<(Child, Tether)> {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let tie = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // A parent that died before that call sends no signal.
        if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: between fork and exec, `tie` makes two system calls and neither locks nor allocates.
    unsafe { command.pre_exec(tie) };
    Ok((command.spawn()?, Tether { _watchdog: None }))
}

/// Windows kills a job's processes when its last handle closes. As on the other systems, what the
/// child itself starts is not tied.
#[cfg(windows)]
pub fn spawn_tethered(command: &mut Command) -> io::Result<(Child, Tether)> {
    let mut limits = win32job::ExtendedLimitInfo::new();
    limits.limit_kill_on_job_close().limit_silent_breakaway_ok();
    let job = win32job::Job::create_with_limit_info(&limits)?;
    let mut child = command.spawn()?;
    // A child that has exited already cannot be assigned.
    if let Some(handle) = child.raw_handle()
        && let Err(error) = job.assign_process(handle as isize)
        && child.try_wait()?.is_none()
    {
        child.start_kill()?;
        return Err(error.into());
    }
    Ok((child, Tether { _job: job }))
}

#[cfg(all(unix, not(target_os = "linux")))]
pub fn spawn_tethered(command: &mut Command) -> io::Result<(Child, Tether)> {
    let child = command.spawn()?;
    let watchdog = child.id().map(watchdog).transpose()?;
    Ok((child, Tether { _watchdog: watchdog }))
}

/// A shell that kills `pid` when its input closes, as it does when this process ends. Dropping it
/// kills the shell first, so a reused `pid` is safe.
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
fn watchdog(pid: u32) -> io::Result<Child> {
    use std::process::Stdio;

    Command::new("/bin/sh")
        .args(["-c", r#"trap '' INT TERM HUP; read -r _; kill -KILL "$0""#, &pid.to_string()])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[tokio::test]
    async fn the_watchdog_kills_the_child_when_its_pipe_closes() {
        let mut child = Command::new("sleep").arg("30").kill_on_drop(true).spawn().unwrap();
        let mut watchdog = watchdog(child.id().unwrap()).unwrap();
        drop(watchdog.stdin.take());
        assert_eq!(child.wait().await.unwrap().signal(), Some(9));
    }
}
