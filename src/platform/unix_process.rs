//! Child processes that cannot outlive ctx.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Waits for its input to close, which happens however ctx ends, and then ends its own group.
const GUARD: &str = "trap '' TERM; read _; kill -TERM 0; sleep 0.3; kill -KILL 0";

/// A process and all that it starts. Dropping it kills them.
pub struct Family {
    /// Leads the process group. Until it is reaped, the group's id cannot pass to an unrelated process.
    guard: Child,
}

impl Family {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", GUARD]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let family = Self { guard: guard.process_group(0).spawn()? };
        Ok((command.process_group(family.group().as_raw_pid()).spawn()?, family))
    }

    /// Asks every member to end.
    pub fn terminate(&self) {
        let _ = kill_process_group(self.group(), Signal::TERM);
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.guard)
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let _ = kill_process_group(self.group(), Signal::KILL);
        let _ = self.guard.wait();
    }
}

/// Writes as much of `bytes` as `pipe` takes without waiting, and returns how much that is.
pub fn write_without_waiting(mut pipe: &ChildStdin, bytes: &[u8]) -> io::Result<usize> {
    rustix::io::ioctl_fionbio(pipe, true)?;
    let written = pipe.write(bytes);
    rustix::io::ioctl_fionbio(pipe, false)?;
    written.or_else(|error| if error.kind() == io::ErrorKind::WouldBlock { Ok(0) } else { Err(error) })
}

/// Calls `end`, on a thread of its own, when ctx is asked to end.
pub fn on_termination(end: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || signals.forever().next().map(|_| end()));
    Ok(())
}

/// Each call in flight over HTTP takes a connection, and macOS starts a process with room for 256.
pub fn allow_many_connections() {
    const WANTED: u64 = 10_240;
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.map(|current| current.max(WANTED.min(limit.maximum.unwrap_or(WANTED))));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}
