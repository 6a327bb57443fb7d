//! A `policy` block.

use super::Remote;
use crate::model::{Span, Spanned};

#[derive(Clone, Debug)]
pub struct Policy {
    /// The patterns of all its `servers` lines. Without such a line, any server is allowed.
    pub servers: Option<Spanned<Vec<String>>>,
    pub sources: Option<Spanned<Vec<String>>>,
    pub pinned: Option<Span>,
    pub required: Vec<Requirement>,
}

/// `require URL path= ref=`
#[derive(Clone, Debug)]
pub struct Requirement {
    pub remote: Remote,
    pub path: Option<String>,
    pub span: Span,
}

impl Policy {
    pub fn limits_servers(&self) -> bool {
        self.servers.is_some() || self.pinned.is_some()
    }
}
