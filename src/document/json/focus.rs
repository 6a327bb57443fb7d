//! The parts of a file that a batch of edits concerns, so that the rest is never decoded.

use std::hash::{DefaultHasher, Hasher};

use foldhash::HashMap;
use serde_json::Value;

use super::Node;
use crate::document::Scaffolding;
use crate::model::{Edit, limits};

#[derive(Default)]
pub struct Focus {
    is_edited: bool,
    below: HashMap<String, Focus>,
}

impl Focus {
    pub fn new(edits: &[Edit], scaffolding: &Scaffolding) -> Self {
        let mut root = Self::default();
        for edit in edits {
            root.reach(edit.address.path()).is_edited = true;
        }
        for path in scaffolding.keys() {
            root.reach(path);
        }
        root
    }

    fn reach(&mut self, path: &[String]) -> &mut Self {
        path.iter().take(limits::DEPTH).fold(self, |focus, key| focus.below.entry(key.clone()).or_default())
    }

    /// The value of `node`, with a fingerprint in place of each field that is out of focus.
    /// Two views are therefore equal only if those fields kept every byte.
    pub fn view(&self, node: &Node, text: &str) -> Value {
        if self.is_edited || !node.is_object(text) {
            return node.value(text).clone();
        }
        let field = |node: &Node| match self.below.get(&node.name) {
            Some(focus) => (node.name.clone(), focus.view(node, text)),
            None => (node.name.clone(), fingerprint(&text[node.range.clone()])),
        };
        node.items(text).iter().map(field).collect()
    }
}

fn fingerprint(spelling: &str) -> Value {
    let mut hasher = DefaultHasher::new();
    hasher.write(spelling.as_bytes());
    hasher.finish().into()
}
