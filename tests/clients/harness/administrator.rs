//! An administrator's files, which only the commands of one test see in `/etc`.

use crate::support::{Run, Sandbox};

const SCRIPT: &str = r#"set -eu
exec unshare --mount --propagation private sh -c \
    'mount -t overlay overlay -o "lowerdir=$0/etc:/etc" /etc && exec "$@"' "$(dirname "$0")" "$@"
"#;

pub struct Administrator<'a>(&'a Sandbox);

impl<'a> Administrator<'a> {
    pub fn of(sandbox: &'a Sandbox) -> Self {
        sandbox.write("../administered", SCRIPT);
        Self(sandbox)
    }

    /// `path` starts in `/etc`.
    pub fn write(&self, path: &str, text: impl ToString) -> &Self {
        self.0.write(&format!("../etc/{path}"), text.to_string());
        self
    }

    /// `line`, as a command line that sees the files.
    pub fn over(&self, line: &str) -> String {
        format!("sh {} {line}", self.0.base.join("administered").display())
    }

    pub fn ctx(&self, line: &str) -> Run {
        self.0.run(self.0.command("env").args(self.over(&format!("ctx {line}")).split(' ')))
    }
}
