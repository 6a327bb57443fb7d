//! `allow`, `ask` and `deny`, in no client's format.

use std::fmt;

use gix_ignore::glob::wildmatch;
use serde::{Deserialize, Serialize};

use super::item::words;

words! {
    /// From the weakest to the strongest.
    Verdict { Allow, Ask, Deny }
}

words! {
    /// What a permission is about.
    Activity { Shell, Read, Edit, Fetch, Tool }
}

/// One pattern of an `allow`, `ask` or `deny`. It prints as `deny shell git push`, which is its name as an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Permission {
    pub verdict: Verdict,
    pub activity: Activity,
    pub pattern: String,
}

impl Permission {
    /// Spells `pattern` in the one way that the clients get it.
    pub fn new(verdict: Verdict, activity: Activity, pattern: &str) -> Self {
        let pattern = match activity {
            Activity::Shell => Vec::from_iter(pattern.split_whitespace()).join(" "),
            Activity::Fetch => pattern.to_lowercase(),
            Activity::Read | Activity::Edit | Activity::Tool => pattern.to_owned(),
        };
        Self { verdict, activity, pattern }
    }

    pub fn words(&self) -> Vec<&str> {
        self.pattern.split(' ').collect()
    }

    pub fn path(&self) -> PathGlob {
        PathGlob::new(&self.pattern)
    }

    /// A plugin's server has a colon in its own name.
    pub fn server_and_tool(&self) -> (&str, &str) {
        self.pattern.rsplit_once(':').unwrap_or((&self.pattern, "*"))
    }

    /// Whether it denies one tool of the server called `name`, as that server's `deny-tools` would.
    pub fn denies_one_tool_of(&self, name: &str) -> bool {
        (self.verdict, self.activity) == (Verdict::Deny, Activity::Tool)
            && !self.pattern.contains('*')
            && self.server_and_tool().0 == name
    }

    pub fn is_about_files(&self) -> bool {
        matches!(self.activity, Activity::Read | Activity::Edit)
    }

    pub fn means_the_same(&self, other: &Self) -> bool {
        (self.verdict, self.activity) == (other.verdict, other.activity)
            && (self.pattern == other.pattern || (self.is_about_files() && self.path() == other.path()))
    }

    /// Whether some call could fall under both. In doubt it could.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.pattern, &other.pattern);
        let share_a_start = |a: &str, b: &str| {
            let [a, b] = [a, b].map(|it| it.split(['*', '?', '[']).next().unwrap_or_default());
            a.starts_with(b) || b.starts_with(a)
        };
        self.activity == other.activity
            && match self.activity {
                Activity::Shell => self.words().iter().zip(other.words()).all(|(a, b)| *a == b),
                Activity::Fetch => ours.ends_with(theirs) || theirs.ends_with(ours),
                Activity::Tool => share_a_start(ours, theirs),
                Activity::Read | Activity::Edit => {
                    let (a, b) = (self.path(), other.path());
                    a.anchor != b.anchor || share_a_start(&a.glob, &b.glob)
                }
            }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.verdict, self.activity, self.pattern)
    }
}

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    Project,
    /// `~/`
    Home,
    /// `//`, the root of the file system.
    Root,
}

/// A line of a `.gitignore`, with the depth that it reaches spelled out. It covers all that lies in a folder it matches.
#[derive(Clone, Debug, PartialEq)]
pub struct PathGlob {
    pub anchor: Anchor,
    pub glob: String,
}

impl PathGlob {
    pub fn new(written: &str) -> Self {
        let starts = [("//", Anchor::Root), ("~/", Anchor::Home), ("/", Anchor::Project), ("./", Anchor::Project)];
        let anchored = starts.iter().find_map(|&(start, anchor)| Some((anchor, written.strip_prefix(start)?)));
        let (anchor, rest) = anchored.unwrap_or((Anchor::Project, written));
        let floats = anchored.is_none() && rest != "**" && !rest.trim_end_matches('/').contains('/');
        let inside = if rest.is_empty() || rest.ends_with('/') { "**" } else { "" };
        Self { anchor, glob: [if floats { "**/" } else { "" }, rest, inside].concat() }
    }

    /// The glob for the file or folder itself.
    pub fn stem(&self) -> &str {
        self.glob.strip_suffix("/**").unwrap_or(&self.glob)
    }

    /// Whether it names one file or folder.
    pub fn is_literal(&self) -> bool {
        !self.stem().contains(['*', '?', '['])
    }

    /// Whether it matches a name wherever on the machine that lies.
    pub fn is_everywhere(&self) -> bool {
        self.anchor == Anchor::Root && self.glob.starts_with("**/")
    }

    /// `path` starts at the anchor, and uses `/`.
    pub fn covers(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        folders.any(|it| fits_glob(self.stem(), it))
    }
}

/// As git matches. The usual file systems of macOS and Windows take no notice of case.
pub fn fits_glob(glob: &str, path: &str) -> bool {
    let mut mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
    mode.set(wildmatch::Mode::IGNORE_CASE, cfg!(any(windows, target_os = "macos")));
    wildmatch(glob.into(), path.into(), mode)
}
