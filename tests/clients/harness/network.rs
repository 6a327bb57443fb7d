//! The clients call home when they start, so they get a network that has only loopback.

use std::process::Command;
use std::{fs, io};

/// Moves this thread, and all that it starts from now on, off the network, unless it has no way out already.
pub fn seal() {
    if !has_way_out() {
        return;
    }
    // SAFETY: the call takes no pointers, and changes only this thread's network.
    let moved = unsafe { libc::unshare(libc::CLONE_NEWNET) } == 0;
    assert!(moved, "cannot leave the network ({}): run the tests through .ci/run", io::Error::last_os_error());
    let up = Command::new("ip").args(["link", "set", "lo", "up"]).status().expect("iproute2 is installed");
    assert!(up.success() && !has_way_out());
}

fn has_way_out() -> bool {
    let table = |name| fs::read_to_string(format!("/proc/thread-self/net/{name}"));
    let has_ipv6 = table("ipv6_route").is_ok_and(|routes| routes.lines().any(|route| !route.ends_with(" lo")));
    has_ipv6 || table("route").unwrap().lines().any(|route| !route.starts_with("Iface"))
}
