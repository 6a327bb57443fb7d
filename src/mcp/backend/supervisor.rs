//! The thread that starts a server, watches it, and starts it again.

use std::convert::Infallible;
use std::mem;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::{Backend, Failure, Launch, Role, Run, State};
use crate::mcp::message::Message;
use crate::mcp::object::Object;
use crate::mcp::protocol::{self, INITIALIZED};
use crate::mcp::restart::Beacon;
use crate::mcp::transport::{self, Fault};
use crate::mcp::{lock, stateless, vault};

/// How often it looks for `ctx restart` and for calls that have timed out.
const TICK: Duration = Duration::from_millis(200);
/// The waits between starts that crash in a row. One crash more is a loop.
const BACKOFF_MS: [u64; 4] = [0, 100, 200, 400];
/// A server that has lived this long, or has answered a tool call, is not in a loop.
const SETTLED: Duration = Duration::from_secs(10);
/// After giving up on a process, calls fail at once for this long.
const REST: Duration = Duration::from_secs(30);

pub enum Order {
    /// What came of the handshake's request with this number.
    Greeted(u64, Result<Message, Fault>),
    /// The run with this number needs a new session.
    Expired(usize),
    Closed(usize, String),
    Retry,
    Stop,
}

/// Why a run, or a wait, has ended.
pub enum End {
    Crashed(String),
    /// Starting it again would end the same way.
    Hopeless(String),
    Restart,
    Stop,
}

pub struct Supervisor {
    pub(super) backend: Arc<Backend>,
    /// Whether the next handshake begins with `server/discover`.
    pub(super) discovers_first: bool,
    inbox: Receiver<Order>,
    beacon: Option<Beacon>,
    /// Whether `ctx restart` waits to hear how the next start goes.
    is_awaited: bool,
    run: usize,
    crashes: usize,
}

impl Supervisor {
    pub fn new(backend: Arc<Backend>, inbox: Receiver<Order>) -> Self {
        // A state folder that cannot be written costs only `ctx restart`.
        let beacon = backend.client().and_then(|_| Beacon::light(&backend.host.project, &backend.server.name).ok());
        let discovers_first = stateless::is_spoken_by(&backend.hello);
        Self { backend, discovers_first, inbox, beacon, is_awaited: false, run: 0, crashes: 0 }
    }

    pub fn run(mut self) {
        loop {
            let started = Instant::now();
            let Err(end) = self.serve();
            if lock(&self.backend.state).run.has_worked || started.elapsed() > SETTLED {
                self.crashes = 0;
            }
            match self.recover(end) {
                Err(End::Stop) => return self.give_up(self.sentence("was stopped"), None),
                Err(_) => (self.crashes, lock(&self.backend.state).failure) = (0, None),
                Ok(()) => {}
            }
        }
    }

    /// One run, from its start to its end.
    fn serve(&mut self) -> Result<Infallible, End> {
        self.connect()?;
        let mut sessions: Vec<Instant> = Vec::new();
        loop {
            let greeting = self.shake_hands();
            self.discovers_first = match (&greeting, &lock(&self.backend.state).greeting) {
                (Ok(greeting), _) | (_, Some(greeting)) => stateless::is_spoken_by(greeting),
                // Some servers end at a first message that they do not know.
                (Err(end), None) => {
                    self.discovers_first ^ (matches!(end, End::Crashed(_)) && !self.backend.server.is_remote())
                }
            };
            self.open(greeting?);
            while !matches!(self.wait(None)?, Some(Order::Expired(_))) {}
            let has_worked = mem::take(&mut lock(&self.backend.state).run.has_worked);
            sessions.retain(|lost| !has_worked && lost.elapsed() < SETTLED);
            sessions.push(Instant::now());
            if sessions.len() > BACKOFF_MS.len() {
                return Err(End::Hopeless("forgets each session at once".to_owned()));
            }
        }
    }

    fn connect(&mut self) -> Result<(), End> {
        self.run += 1;
        let (run, backend) = (self.run, self.backend.clone());
        lock(&backend.state).run = Run { number: run, ..Run::default() };
        let sink = Arc::new(move |event| backend.receive(run, event));
        let unstarted = |cause| End::Hopeless(format!("cannot start: {cause}"));
        let launch = Launch::new(vault::open(&self.backend.server, &self.backend.host).map_err(unstarted)?);
        *lock(&self.backend.launch) = launch.clone();
        let link = transport::connect(&self.backend.server, &launch.host, sink).map_err(unstarted)?;
        lock(&self.backend.state).run.link = Some(link);
        Ok(())
    }

    /// Ends the handshake, and sends what has waited for it.
    fn open(&mut self, greeting: Object) {
        let mut state = lock(&self.backend.state);
        let is_restart = state.greeting.replace(greeting.clone()).is_some();
        let replies = mem::take(&mut state.wants_greeting);
        drop(state);
        replies.into_iter().for_each(|reply| reply(Message::result(None, &greeting)));

        let mut state = lock(&self.backend.state);
        (state.run.is_ready, state.run.handshake, state.tools_changed) = (true, None, is_restart);
        state.run.is_stateless = stateless::is_spoken_by(&greeting);
        if state.run.is_stateless {
            self.backend.listen(&mut state);
        } else {
            self.backend.send(&mut state, Message::notification(INITIALIZED));
            state.session.requests().into_iter().for_each(|request| self.backend.tell(&mut state, request));
        }
        self.backend.flush(state);
        // A restart may bring new code.
        if let Role::Wrapped(client) = &self.backend.role {
            for list in protocol::changing_lists(&greeting).filter(|_| is_restart) {
                client.send(Message::notification(&protocol::list_changed(list)));
            }
        }
        self.report(Ok(()));
    }

    /// Clears up after a run, and waits until the next one is due.
    fn recover(&mut self, end: End) -> Result<(), End> {
        let status = self.close_link().map(|status| format!(" ({status})")).unwrap_or_default();
        let is_probe = matches!(self.backend.role, Role::Probe);
        let cause = match (&end, BACKOFF_MS.get(self.crashes)) {
            (End::Stop, _) => return Err(end),
            (End::Restart, _) => {
                self.fail_calls_in_flight(&self.sentence("was restarted during this call"));
                return Err(end);
            }
            (End::Hopeless(cause), _) => cause.clone(),
            (End::Crashed(cause), _) if is_probe => format!("{cause}{status}"),
            (End::Crashed(cause), None) => format!("{cause}{status}. {}", self.resignation()),
            (End::Crashed(cause), Some(&backoff)) => {
                self.crashes += 1;
                let cause = format!("{cause}{status} during this call, which may have had effects. ctx restarts it");
                self.fail_calls_in_flight(&self.backend.blame(&cause));
                return self.wait(Some(Instant::now() + Duration::from_millis(backoff))).map(drop);
            }
        };
        // Trying a URL again costs nothing, and networks come back.
        let rest = if self.backend.server.is_remote() { Duration::ZERO } else { REST };
        self.give_up(self.backend.blame(&cause), (!is_probe).then(|| Instant::now() + rest));
        self.wait(None).map(drop)
    }

    /// Nobody keeps a server that has never answered, so `ctx restart` would not find that one.
    fn resignation(&self) -> String {
        let has_answered = lock(&self.backend.state).greeting.is_some();
        let remedy = has_answered.then(|| format!("; `ctx restart {}` tries again", self.backend.server.name));
        format!("ctx gave up after {} failures in a row{}", self.crashes + 1, remedy.unwrap_or_default())
    }

    fn close_link(&mut self) -> Option<String> {
        let mut state = lock(&self.backend.state);
        state.run.is_ready = false;
        let link = state.run.link.take();
        drop(state);
        let status = link.and_then(|link| link.close());
        let last_line = lock(&self.backend.state).run.symptoms.take_unfinished_line();
        self.backend.log(&last_line);
        // Whatever this run still reports is stale.
        self.run += 1;
        self.backend.client().inspect(|client| client.withdraw(&self.backend.server.name));
        status
    }

    fn fail_calls_in_flight(&self, cause: &str) {
        let mut state = lock(&self.backend.state);
        let State { calls, unsent, .. } = &mut *state;
        let lost = calls.take_all(|call| !unsent.contains(&call.number));
        drop(state);
        lost.into_iter().for_each(|call| call.fail(cause));
    }

    fn give_up(&mut self, cause: String, retry: Option<Instant>) {
        let mut state = lock(&self.backend.state);
        state.failure = Some(Failure { cause: cause.clone(), retry });
        state.unsent.clear();
        let (calls, replies) = (state.calls.take_all(|_| true), mem::take(&mut state.wants_greeting));
        drop(state);
        calls.into_iter().for_each(|call| call.fail(&cause));
        replies.into_iter().for_each(|reply| reply(Message::failure(None, &cause)));
        self.report(Err(cause));
    }

    fn report(&mut self, outcome: Result<(), String>) {
        if let Some(beacon) = self.beacon.as_ref().filter(|_| mem::take(&mut self.is_awaited)) {
            beacon.answer(&outcome);
        }
    }

    /// The next order that concerns this run, or nothing once `deadline` has passed.
    pub(super) fn wait(&mut self, deadline: Option<Instant>) -> Result<Option<Order>, End> {
        loop {
            let left = deadline.map_or(TICK, |deadline| deadline.saturating_duration_since(Instant::now()));
            match self.inbox.recv_timeout(left.min(TICK)) {
                Ok(Order::Stop) => return Err(End::Stop),
                Ok(Order::Expired(run) | Order::Closed(run, _)) if run != self.run => {}
                Ok(Order::Closed(_, cause)) => return Err(End::Crashed(cause)),
                Ok(Order::Retry) if lock(&self.backend.state).run.link.is_some() => {}
                Ok(Order::Greeted(..)) if lock(&self.backend.state).run.link.is_none() => {}
                Ok(order) => return Ok(Some(order)),
                Err(_) if left.is_zero() => return Ok(None),
                Err(_) if self.beacon.as_ref().is_some_and(Beacon::take_request) => {
                    self.is_awaited = true;
                    return Err(End::Restart);
                }
                Err(_) if self.backend.is_stuck() => return Err(End::Crashed("stopped reading its input".to_owned())),
                Err(_) => self.tick(),
            }
        }
    }

    fn tick(&self) {
        self.backend.expire_calls();
        let mut state = lock(&self.backend.state);
        if state.run.is_ready && state.run.subscription_due.is_some_and(|due| due <= Instant::now()) {
            self.backend.listen(&mut state);
        }
        self.backend.flush(state);
    }

    fn sentence(&self, predicate: &str) -> String {
        format!("server `{}` {predicate}", self.backend.server.name)
    }
}
