//! The files of this repository that tests read or generate.

use std::fs;
use std::path::{Path, PathBuf};

use super::Sandbox;

pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn read(relative: &str) -> String {
    fs::read_to_string(path(relative)).unwrap_or_default()
}

/// With `UPDATE=1`, the file is rewritten.
#[track_caller]
pub fn assert_current(relative: &str, wanted: &str) {
    if std::env::var_os("UPDATE").is_some() && read(relative) != wanted {
        fs::write(path(relative), wanted).unwrap();
    }
    let actual = read(relative);
    let diff = similar::TextDiff::from_lines(actual.as_str(), wanted);
    assert!(actual == wanted, "{relative} is out of date; run this test with UPDATE=1\n{}", diff.unified_diff());
}

impl Sandbox {
    /// A copy of the README's example, without what applying it in place has written.
    pub fn example() -> Self {
        let (sandbox, root) = (Self::new(), path("examples/shop"));
        for file in
            ignore::Walk::new(&root).flatten().filter(|it| it.path().is_file() && !it.path().ends_with("ctx.lock"))
        {
            sandbox.write(file.path().strip_prefix(&root).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
        sandbox.with_clients();
        sandbox
    }
}
