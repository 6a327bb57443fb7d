//! What the user is told beside the profile.

use indexmap::{IndexMap, IndexSet};

use crate::model::Client;

#[derive(Debug, Default)]
pub struct Notes {
    /// What stays outside the profile, by the reason for it.
    pub left: IndexMap<String, Vec<String>>,
    /// What both clients have under one name, each in its own way.
    pub rivals: IndexSet<String>,
    /// The servers that are commented out, each with the variables that are to hold its credentials.
    pub credentials: Vec<(String, Vec<String>)>,
}

impl Notes {
    /// Notes that `client` does not get `what`, or else that the profile does not.
    pub fn withhold(&mut self, what: impl Into<String>, client: Option<Client>, why: &str) {
        self.leave(what, &client.map_or(why.to_owned(), |client| format!("not for {}, as {why}", client.title())));
    }

    pub fn leave(&mut self, what: impl Into<String>, why: &str) {
        let (what, all) = (what.into(), self.left.entry(why.to_owned()).or_default());
        if all.last() != Some(&what) {
            all.push(what);
        }
    }
}
