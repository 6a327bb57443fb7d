//! A plan in a file. It holds names and digests only: an apply plans again, and goes on if it comes to the same.
//! So the file gives no secret away, and no edit of it can make ctx write what the profile does not ask for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::engine::{Resolution, Snapshot};
use crate::files::{self, LOCK};
use crate::model::secrets::mask_text;
use crate::model::{Blob, Code, Content, Diagnostic, Digest, Result, Scope, limits};
use crate::plan::{Change, Plan};
use crate::state::{Pin, PinKey};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedPlan {
    version: u32,
    pub scope: Scope,
    /// The digest of each profile and preset, and of the lock.
    inputs: BTreeMap<String, String>,
    /// A `use` that the lock does not pin yet gets the commit that was reviewed.
    pins: Vec<(Scope, PinKey, Pin)>,
    changes: BTreeSet<SavedChange>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct SavedChange {
    file: String,
    subject: String,
    action: String,
    /// Of the address, and of the content before and after.
    digest: String,
}

impl SavedPlan {
    pub fn of(resolution: &Resolution, plan: &Plan) -> Self {
        let (snapshot, program) = (resolution.snapshot, &resolution.program);
        let profiles = program.sources.iter().map(|source| (source.name.clone(), Blob::new(source.text.as_str())));
        let inputs = profiles.chain(snapshot.lock_file.1.clone().map(|lock| (LOCK.to_owned(), lock)));
        let pins = [(Scope::Shared, &program.shared_pins), (Scope::Personal, &program.personal_pins)];
        let pins =
            pins.into_iter().flat_map(|(scope, pins)| pins.clone().into_iter().map(move |it| (scope, it.0, it.1)));
        Self {
            version: VERSION,
            scope: snapshot.scope,
            inputs: inputs.map(|(name, blob)| (name, Digest::full(&blob.normalised()))).collect(),
            pins: pins.collect(),
            changes: plan.changes.iter().map(SavedChange::of).collect(),
        }
    }

    /// Errors call the file `name`.
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        let refuse = |why: &str| {
            Diagnostic::error(Code::InvalidPlan, format!("{name} {why}"))
                .in_file(name)
                .with_help("save a plan with `ctx plan --out FILE`")
        };
        let blob = files::read(path, name, limits::FILE_BYTES)?.ok_or_else(|| refuse("does not exist"))?;
        let saved = serde_json::from_slice::<Self>(&blob.bytes).ok().filter(|saved| saved.version == VERSION);
        saved.ok_or_else(|| refuse("is not a plan that this version of ctx saved"))
    }

    /// It replaces an earlier plan or an empty file, and nothing else.
    pub fn write(&self, path: &Path, name: &str) -> Result<()> {
        let old = files::read(path, name, limits::FILE_BYTES)?;
        if old.is_some_and(|old| !old.bytes.is_empty()) && Self::read(path, name).is_err() {
            return Err(Diagnostic::error(Code::NotAPlan, format!("{name} exists, and is not a saved plan"))
                .in_file(name)
                .with_help("give `--out` another name, or remove that file"));
        }
        let write = || files::replace(path, (serde_json::to_string_pretty(self)? + "\n").as_bytes());
        write().map_err(|cause: std::io::Error| Diagnostic::io("write", name, &cause))
    }

    /// Gives `snapshot` the pins that it lacks.
    pub fn lend_pins(&self, snapshot: &mut Snapshot) {
        for (scope, key, pin) in &self.pins {
            let ledger = if *scope == Scope::Shared { &mut snapshot.lock } else { &mut snapshot.saved.ledger };
            ledger.pins.entry(key.clone()).or_insert_with(|| pin.clone());
        }
    }

    /// Fails unless `plan`, which was made just now, is the one that was saved.
    pub fn require_same(&self, resolution: &Resolution, plan: &Plan) -> Result<()> {
        let now = Self::of(resolution, plan);
        let mut names = self.inputs.keys().chain(now.inputs.keys());
        let input = names.find(|&name| self.inputs.get(name) != now.inputs.get(name));
        let change = self.changes.symmetric_difference(&now.changes).next();
        let cause = match (input, change) {
            (Some(name), _) => format!("{name} has changed"),
            (None, Some(change)) => format!("what it would do to {} in {} has changed", change.subject, change.file),
            (None, None) => return Ok(()),
        };
        Err(Diagnostic::error(Code::StalePlan, format!("the saved plan is stale: {cause}"))
            .with_help("nothing was changed: run `ctx plan --out` again, and review that"))
    }
}

impl SavedChange {
    fn of(change: &Change) -> Self {
        let digest = |content: &Option<Content>| match content {
            Some(Content::File(blob)) => format!("{} {}", Digest::full(&blob.normalised()), blob.executable),
            Some(Content::Value(value)) => Digest::full_of_value(value),
            None => String::new(),
        };
        let parts = serde_json::json!([change.slot.address, digest(&change.before), digest(&change.after)]);
        Self {
            file: change.file.clone(),
            subject: mask_text(&change.subject.to_string()).into_owned(),
            action: change.action.to_string(),
            digest: Digest::full_of_value(&parts),
        }
    }
}
