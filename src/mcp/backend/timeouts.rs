//! Giving up on calls that a server is silent on, and on a server that no longer reads.

use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::{Backend, Pending, Role, State};
use crate::mcp::message::Message;
use crate::mcp::{duration, lock, protocol};
use crate::model::limits;

/// For which a server may leave its input unread once its calls have been given up.
const STALL: Duration = Duration::from_secs(2);

/// Stands still while the server waits for the user.
pub struct Clock {
    last_tick: Instant,
    at_last_tick: Duration,
    /// The latest progress, by its token.
    progress: HashMap<String, Duration>,
}

impl Default for Clock {
    fn default() -> Self {
        Self { last_tick: Instant::now(), at_last_tick: Duration::ZERO, progress: HashMap::default() }
    }
}

impl Clock {
    pub fn now(&self) -> Duration {
        self.at_last_tick + self.last_tick.elapsed()
    }

    pub fn note_progress(&mut self, progress: &Message) {
        let now = self.now();
        self.progress.extend(protocol::progress_token(&progress.params()).map(|token| (token, now)));
    }

    fn tick(&mut self, is_paused: bool, patience: Duration) {
        let now = if is_paused { self.at_last_tick } else { self.now() };
        (self.last_tick, self.at_last_tick) = (Instant::now(), now);
        self.progress.retain(|_, latest| now <= *latest + patience);
    }

    fn is_overdue(&self, call: &Pending, patience: Duration) -> bool {
        let progresses =
            || protocol::progress_token(&call.request.meta()).is_some_and(|it| self.progress.contains_key(&it));
        call.sent.is_some_and(|sent| self.at_last_tick > sent + patience) && !progresses()
    }
}

impl Backend {
    pub(super) fn expire_calls(&self) {
        let seconds = match &self.role {
            Role::Namespace(_) => self.server.tool_timeout.unwrap_or(limits::TOOL_SECONDS),
            Role::Probe => self.server.startup_timeout.unwrap_or(limits::STARTUP_SECONDS),
            Role::Wrapped(_) => return,
        };
        let is_paused = self.client().is_some_and(|client| client.is_asked_by(self.name()));
        let mut state = lock(&self.state);
        let State { clock, calls, unsent, .. } = &mut *state;
        clock.tick(is_paused, duration(seconds));
        let expired =
            calls.take_all(|it| !unsent.contains(&it.number) && clock.is_overdue(&it.data, duration(seconds)));
        expired.iter().for_each(|call| self.cancel(&mut state, protocol::cancellation(call.number, "timed out")));
        drop(state);
        for call in expired {
            let cause = self.blame(&format!("did not answer `{}` within {seconds} s", call.data.request.method()));
            call.fail(&cause);
        }
    }

    /// A server may read nothing while it works on a call. So it is stuck only once more calls have been given up in
    /// the meantime than are still awaited.
    pub(super) fn is_stuck(&self) -> bool {
        let state = lock(&self.state);
        let stall = state.run.link.as_ref().and_then(|link| link.stall());
        stall.is_some_and(|stall| stall.since.elapsed() > STALL && stall.cancellations > state.calls.len())
    }
}
