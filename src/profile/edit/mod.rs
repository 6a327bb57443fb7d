//! Changes to a profile's text that keep its comments and style. They touch only the top level, never a `profile` block,
//! except where a span says so.

mod print;
mod rules;
mod servers;
mod sources;

use std::sync::Arc;

pub use print::{Field, FieldKey, ServerText, WIDTH, client_property, rule_line};
pub use servers::ServerBlock;
pub use sources::{Line, Removal};

use crate::document::kdl::{self, Node, Splicer};
pub use crate::document::kdl::{quote, word};
use crate::model::{Diagnostics, Source};
use crate::profile::vocabulary::VERSION;

/// A profile under edit. Its text is read again after each change, so it is always valid KDL.
#[derive(Clone, Debug)]
pub struct Draft {
    source: Arc<Source>,
    nodes: Vec<Node>,
}

/// What a new profile starts as.
pub fn starting_text() -> String {
    format!("version {VERSION}\n")
}

impl Draft {
    /// Fails on syntax errors, since an edit could then land in the wrong place.
    pub fn open(source: &Arc<Source>) -> Result<Self, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        let nodes = kdl::read(source, &mut diagnostics);
        diagnostics.check()?;
        Ok(Self { source: Arc::clone(source), nodes })
    }

    /// The text as edited so far.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// Adds `nodes`, which is one node or many, written with LF and four-space indents.
    pub fn append(&mut self, nodes: &str) -> Result<(), Diagnostics> {
        let is_rule = |name: &str| matches!(name, "enable" | "disable");
        let continues_run = self.nodes.last().zip(nodes.split(' ').next()).is_some_and(|(last, name)| {
            last.block.is_none() && (last.is(name) || (is_rule(&last.name.text) && is_rule(name)))
        });
        self.change(|_, splicer| splicer.append(nodes, !continues_run))
    }

    fn change(&mut self, change: impl FnOnce(&[Node], &mut Splicer)) -> Result<(), Diagnostics> {
        let text = kdl::splice(&self.source.text, &self.nodes, |splicer| change(&self.nodes, splicer));
        if text != self.source.text {
            *self = Self::open(&self.source.revised(&self.source.name, text))?;
        }
        Ok(())
    }
}
