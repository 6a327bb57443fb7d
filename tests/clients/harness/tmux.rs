//! A shell in a real terminal of 80×24, with no network.

use std::time::{Duration, Instant};

use crate::support::Sandbox;

pub struct Tmux<'a>(&'a Sandbox);

impl<'a> Tmux<'a> {
    /// Types `line` into a new shell in the project.
    pub fn start(sandbox: &'a Sandbox, line: &str) -> Self {
        super::network::seal();
        let tmux = Self(sandbox);
        tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", "sh", "-i"]);
        tmux.press(&[line, "Enter"]);
        tmux
    }

    /// A command for the sandbox's own server.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        self.0.run(self.command().args(args)).exits(0).stdout
    }

    pub fn press(&self, keys: &[&str]) -> &Self {
        self.run(&[&["send-keys"], keys].concat());
        self
    }

    /// The screen, once it shows `text`.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let screen = self.run(&["capture-pane", "-p"]);
            if screen.contains(text) {
                return screen;
            }
            assert!(Instant::now() < deadline, "expected {text:?} on:\n{screen}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn command(&self) -> std::process::Command {
        let mut command = self.0.command("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.base.join("tmux"));
        command
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}
