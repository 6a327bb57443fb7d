//! When each item was last used. The logs can be large, so they are read beside the interface.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::context::Item;
use crate::engine::Resolution;
use crate::measure::{DEFAULT_DAYS, History, days_ago};
use crate::model::Kind;
use crate::report::style::count;
use crate::report::trim::uses;

/// Most logs are read by then, and nobody notices the wait.
const GLANCE: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct Uses {
    reading: Option<Receiver<Vec<History>>>,
    histories: Vec<History>,
}

impl Uses {
    /// Does nothing after the first call.
    pub fn start(&mut self, resolution: &Resolution) {
        if self.reading.is_some() || resolution.snapshot.project.global {
            return;
        }
        let (project, clients) = (resolution.snapshot.project.clone(), resolution.program.clients.clone());
        let (sender, receiver) = mpsc::channel();
        let read = move |client| History::read(&project, client, days_ago(DEFAULT_DAYS));
        std::thread::spawn(move || drop(sender.send(clients.into_iter().filter_map(read).collect())));
        self.reading = Some(receiver);
        self.wait(GLANCE);
    }

    /// Takes in what has been read by the end of `patience`.
    pub fn wait(&mut self, patience: Duration) {
        self.histories.extend(self.reading.iter().filter_map(|it| it.recv_timeout(patience).ok()).flatten());
    }

    pub fn of(&self, item: &Item) -> Option<String> {
        let history = self.histories.iter().find(|it| it.client == item.client && it.sessions > 0)?;
        let is_told = matches!(item.kind, Kind::Server | Kind::Agent | Kind::Skill) && !item.is_behind_gateway();
        match history.of(item) {
            _ if !is_told => None,
            tally if tally.count > 0 => Some(uses(tally)),
            _ => history.skipped.is_empty().then(|| format!("not in the last {}", count(history.sessions, "session"))),
        }
    }
}
