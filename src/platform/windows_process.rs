//! Child processes that end with ctx.

use std::io;
use std::os::windows::io::{AsHandle, OwnedHandle};
use std::process::{Child, ChildStdin, Command, Stdio};

pub struct Family {
    id: u32,
    /// While a handle is open, the id cannot pass to an unrelated process.
    _handle: OwnedHandle,
}

impl Family {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.spawn()?;
        let family = Self { id: child.id(), _handle: child.as_handle().try_clone_to_owned()? };
        Ok((child, family))
    }

    /// Windows has no polite request for a console program, and a tree is only found while its root lives.
    pub fn terminate(&self) {
        let mut taskkill = Command::new("taskkill");
        taskkill.args(["/T", "/F", "/PID", &self.id.to_string()]);
        let _ = taskkill.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    }
}

pub fn write_without_waiting(_: &ChildStdin, _: &[u8]) -> io::Result<usize> {
    Ok(0)
}

/// Clients end a server by closing its input, or by force.
pub fn on_termination(_: impl FnOnce() + Send + 'static) -> io::Result<()> {
    Ok(())
}

pub fn allow_many_connections() {}
