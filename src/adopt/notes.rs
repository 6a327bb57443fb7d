//! What the user is told beside the profile.

use indexmap::{IndexMap, IndexSet};

#[derive(Debug, Default)]
pub struct Notes {
    /// What stays outside the profile, each with the latest reason for it.
    pub left: IndexMap<String, String>,
    /// What several clients have under one name, each in its own way.
    pub rivals: IndexSet<String>,
    /// The servers that are commented out, each with the variables that are to hold its credentials.
    pub credentials: Vec<(String, Vec<String>)>,
    /// Sentences on what was taken.
    pub remarks: IndexSet<String>,
}

impl Notes {
    pub fn leave(&mut self, what: impl Into<String>, why: impl Into<String>) {
        self.left.insert(what.into(), why.into());
    }

    /// Notes that `what` stays with the clients that have it.
    pub fn withhold(&mut self, what: impl Into<String>, why: &str) {
        self.leave(what, format!("not shared, as {why}"));
    }
}
