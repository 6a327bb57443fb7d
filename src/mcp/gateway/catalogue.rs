//! What the gateway may serve, kept in step with the files that decide it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::model::{Server, Toolbox};

/// A file's time can lag behind the clock by this much.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// Puts a question to the user. Nothing if the client cannot ask.
pub type AskUser<'a> = &'a dyn Fn(&str) -> Option<bool>;

pub trait Catalogue: Send + Sync {
    /// The offer, and the files whose change may alter it.
    fn read(&self) -> (Result<Offer, String>, Vec<PathBuf>);

    /// Runs one of the offer's own tools.
    fn run(&self, tool: &str, arguments: Value, ask_user: AskUser) -> Result<String, String>;
}

#[derive(Default)]
pub struct Offer {
    pub namespaces: Vec<Namespace>,
    /// Listed beside the gateway's.
    pub own_tools: Vec<Value>,
}

#[derive(Clone)]
pub struct Namespace {
    pub definition: Definition,
    pub working_folder: PathBuf,
    pub is_enabled: bool,
    pub is_approved: bool,
}

#[derive(Clone, PartialEq)]
pub enum Definition {
    Server(Box<Server>),
    Toolbox(Toolbox),
}

impl Definition {
    pub fn name(&self) -> &str {
        match self {
            Self::Server(server) => &server.name,
            Self::Toolbox(toolbox) => &toolbox.name,
        }
    }

    pub fn description(&self) -> Option<&str> {
        match self {
            Self::Server(server) => server.description.as_deref(),
            Self::Toolbox(toolbox) => toolbox.description.as_deref(),
        }
    }

    pub fn denies(&self, tool: &str) -> bool {
        matches!(self, Self::Server(server) if server.deny_tools.iter().any(|denied| denied == tool))
    }

    /// Whether what runs for `self` also serves for `other`.
    pub fn runs_like(&self, other: &Self) -> bool {
        let (Self::Server(own), Self::Server(other)) = (self, other) else { return self == other };
        **own
            == Server { deny_tools: own.deny_tools.clone(), description: own.description.clone(), ..(**other).clone() }
    }
}

impl Offer {
    pub fn enabled(&self) -> impl Iterator<Item = &Namespace> {
        self.namespaces.iter().filter(|namespace| namespace.is_enabled)
    }

    /// The namespace `name` if it may start, or else why not.
    pub fn startable(&self, name: &str) -> Result<&Namespace, String> {
        match self.namespaces.iter().find(|namespace| namespace.definition.name() == name) {
            Some(Namespace { is_enabled: false, .. }) => Err(format!("the profile disables `{name}`")),
            Some(Namespace { is_approved: false, .. }) => {
                Err(format!("`{name}` is not approved. Only the user can approve it, with `ctx apply` in a terminal"))
            }
            Some(namespace) => Ok(namespace),
            None => {
                let names: Vec<_> = self.enabled().map(|namespace| namespace.definition.name()).collect();
                Err(format!("there is no namespace `{name}`; there are [{}]", names.join(", ")))
            }
        }
    }
}

type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct Watched {
    /// The last one that could be read.
    pub offer: Arc<Offer>,
    /// Why the files give no offer at present.
    pub problem: Option<String>,
    files: Vec<PathBuf>,
    stamps: Option<Vec<Stamp>>,
}

impl Watched {
    /// Reads `catalogue` again if a file has changed, and tells whether it did.
    pub fn refresh(&mut self, catalogue: &dyn Catalogue) -> bool {
        if self.stamps.as_ref().is_some_and(|stamps| *stamps == self.stamp()) {
            return false;
        }
        let started = SystemTime::now() - CLOCK_SLACK;
        let (offer, files) = catalogue.read();
        self.files.retain(|file| offer.is_err() && !files.contains(file));
        self.files.extend(files);
        self.problem = offer.map(|offer| self.offer = Arc::new(offer)).err();
        // A file that was written during the reading may have been read in its old state.
        let (stamps, reading) = (self.stamp(), started..=SystemTime::now());
        self.stamps = (!stamps.iter().flatten().any(|(time, _)| reading.contains(time))).then_some(stamps);
        true
    }

    fn stamp(&self) -> Vec<Stamp> {
        let stamp = |file: &PathBuf| file.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
        self.files.iter().map(stamp).collect()
    }
}
