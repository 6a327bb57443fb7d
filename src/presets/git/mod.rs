//! Git repositories as folders of plain files, cached by commit.

mod cache;
mod command;
mod fetch;
mod snapshot;
mod url;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

pub use cache::Checkout;
pub use url::{Url, short_name};

use self::cache::Cache;
use self::command::Git;
use super::{Fetch, Options};
use crate::files::{LOCK, Machine};
use crate::model::{Diagnostic, Result};
use crate::state::{Pin, PinKey};

/// What each repository has come to so far, at the commit and digest that were asked for, if any.
type Outcomes = BTreeMap<(PinKey, Option<(String, String)>), Result<Arc<Checkout>>>;

/// The repositories that one command has opened.
#[derive(Clone, Debug, Default)]
pub struct Checkouts(Arc<Mutex<Outcomes>>);

impl Checkouts {
    /// The repository at `pin`, or without one at wherever its ref is now.
    pub(super) fn open(
        &self,
        machine: &Machine,
        url: &Url,
        key: &PinKey,
        pin: Option<&Pin>,
        options: &Options,
    ) -> Result<Arc<Checkout>> {
        let cache = Cache::new(machine, &key.url);
        let request = Request { git: Git::new(machine, url, options.attended), cache, url, key, options };
        let asked = (key.clone(), pin.map(|pin| (pin.commit.clone(), pin.digest.clone())));
        let mut outcomes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let open = || pin.map_or_else(|| request.latest(), |pin| request.pinned(pin)).map(Arc::new);
        let outcome = outcomes.entry(asked).or_insert_with(open).clone();
        if let Ok(checkout) = &outcome {
            let found = (checkout.pin.commit.clone(), checkout.pin.digest.clone());
            outcomes.insert((key.clone(), Some(found)), outcome.clone());
        }
        outcome
    }
}

struct Request<'a> {
    git: Git<'a>,
    cache: Cache<'a>,
    url: &'a Url,
    key: &'a PinKey,
    options: &'a Options,
}

impl Request<'_> {
    fn latest(&self) -> Result<Checkout> {
        self.announce("Looking up", "has no pin yet")?;
        self.at(&fetch::resolve(&self.git, self.key.reference.as_deref())?)
    }

    fn pinned(&self, pin: &Pin) -> Result<Checkout> {
        let help = format!("restore {LOCK} from git, or run `ctx update {}` to pin it anew", self.url.short_name());
        if !fetch::is_commit(&pin.commit) {
            return Err(
                Diagnostic::error("bad_pin", format!("the pin of {} names no commit", self.url)).with_help(help)
            );
        }
        let checkout = self.at(&pin.commit)?;
        if checkout.pin != *pin {
            let message = format!("the content of {} at {} does not match its pinned digest", self.url, pin.short());
            return Err(Diagnostic::error("pin_mismatch", message).with_help(help));
        }
        Ok(checkout)
    }

    fn at(&self, commit: &str) -> Result<Checkout> {
        if let Some(checkout) = self.cache.open(commit)? {
            return Ok(checkout);
        }
        self.announce("Fetching", "is not in the cache")?;
        let scratch = self.cache.scratch()?;
        let git = self.git.within(scratch.path());
        let commit = fetch::download(&git, commit)?;
        self.cache.store(&commit, &snapshot::take(&git, &commit)?)
    }

    /// Says that ctx is about to use the network, or why it would have to and may not.
    fn announce(&self, doing: &str, need: &str) -> Result<()> {
        let (why, help) = match self.options.fetch {
            Fetch::Allowed => {
                (self.options.progress)(&format!("{doing} {}", self.key));
                return Ok(());
            }
            Fetch::Offline => (", and ctx is offline", "run `ctx apply` once without `--offline`"),
            Fetch::Never => ("", "run `ctx apply` to fetch it"),
        };
        Err(Diagnostic::error("not_cached", format!("{} {need}{why}", self.key)).with_help(help))
    }
}
