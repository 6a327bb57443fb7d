//! A plan: what would change, entry by entry and file by file.

use std::collections::BTreeSet;

use super::Spared;
use crate::document::Scaffolding;
use crate::model::{Address, Client, Content, Digest, Scope, Slot, Span, Subject, Target, Write};
use crate::state::{Ledger, Record};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    /// It is already as wanted, and ctx takes it into its books.
    Adopt,
    /// It leaves ctx's books, and the file stays as it is.
    Forget,
    /// It was made or edited by hand, and differs from what the profile wants.
    Conflict,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub action: Action,
    pub scope: Scope,
    pub slot: Slot,
    /// As users see it.
    pub file: String,
    pub subject: Subject,
    pub client: Option<Client>,
    pub asked_by: Option<Span>,
    pub copy_of: Option<String>,
    /// Where it stands in a document now.
    pub position: Option<Span>,
    /// Whether ctx owned it, which tells an edit by hand from something made by hand.
    pub owned: bool,
    /// Why it is forgotten and not removed, or in conflict and not written.
    pub spared: Option<Spared>,
    /// The keys that somebody else has added to a table, if they go with it.
    pub foreign_keys: Vec<String>,
    /// For a server's table, these two hold only the fields that ctx owns.
    pub before: Option<Content>,
    pub after: Option<Content>,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The shared ones first, and grouped by file.
    pub changes: Vec<Change>,
    /// In the order of writing. Conflicts are left as they are.
    pub writes: Vec<Write>,
    /// The ledgers once it is applied.
    pub shared: Ledger,
    pub personal: Ledger,
    /// The `disable` rules that count as applied then.
    pub rules: BTreeSet<Digest>,
    /// The notes that count as known then.
    pub told: BTreeSet<Digest>,
}

/// One file's share of a plan.
#[derive(Default)]
pub struct Part {
    pub(super) changes: Vec<Change>,
    pub(super) write: Option<Box<Write>>,
    pub(super) records: Vec<(Scope, Slot, Record)>,
    pub(super) scaffolding: Option<(Scope, Target, Scaffolding)>,
}

impl FromIterator<Part> for Plan {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let parts = Vec::from_iter(parts);
        let (mut plan, mut shared, mut personal) = (Self::default(), Vec::new(), Vec::new());
        plan.changes.reserve_exact(parts.iter().map(|part| part.changes.len()).sum());
        for part in parts {
            plan.changes.extend(part.changes);
            plan.writes.extend(part.write.map(|write| *write));
            for (scope, slot, record) in part.records {
                if scope == Scope::Shared { &mut shared } else { &mut personal }.push((slot, record));
            }
            if let Some((scope, target, scaffolding)) = part.scaffolding {
                let ledger = if scope == Scope::Shared { &mut plan.shared } else { &mut plan.personal };
                ledger.scaffolding.insert(target, scaffolding);
            }
        }
        (plan.shared.records, plan.personal.records) = (shared.into_iter().collect(), personal.into_iter().collect());
        // Documents before copies, since servers and switches matter most to a reviewer.
        plan.changes
            .sort_by_cached_key(|it| (it.scope, it.client.is_none(), it.slot.address == Address::File, it.client));
        plan
    }
}

impl Plan {
    pub fn count(&self, action: Action) -> usize {
        self.changes.iter().filter(|change| change.action == action).count()
    }

    pub fn has_conflicts(&self) -> bool {
        self.count(Action::Conflict) > 0
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.writes.is_empty()
    }
}
