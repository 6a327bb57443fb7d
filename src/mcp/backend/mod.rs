//! One server, kept alive across crashes. Every request gets exactly one answer: the server's, or the cause.

mod incoming;
mod session;
mod supervisor;
mod symptoms;

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::calls::{Calls, Reply, await_answer};
use super::message::{Code, Message};
use super::object::Object;
use super::protocol::LIST_TOOLS;
use super::transport::Link;
use super::{Host, Upstream, lock};
use crate::model::{Server, limits};
use session::Session;
use supervisor::{Order, Supervisor};
use symptoms::Symptoms;

/// The only asker in a backend's table of calls.
const CLIENT: &str = "";

pub enum Role {
    /// The client's only server, which the client times itself.
    Wrapped(Arc<Upstream>),
    /// One of the gateway's servers.
    Namespace(Arc<Upstream>),
    /// Started once, to see whether it works.
    Probe,
}

pub struct Backend {
    server: Server,
    host: Host,
    /// The parameters of the client's `initialize`, which every start replays.
    hello: Object,
    role: Role,
    state: Mutex<State>,
    orders: Sender<Order>,
    /// Disconnects when the supervisor has ended.
    ended: Mutex<Receiver<()>>,
}

#[derive(Default)]
struct State {
    run: Run,
    calls: Calls,
    /// Requests that no server has seen yet.
    waiting: Vec<Message>,
    /// The server's last answer to `initialize`.
    greeting: Option<Message>,
    wants_greeting: Vec<Reply>,
    session: Session,
    tools_changed: bool,
    /// Why nothing is being started.
    failure: Option<Failure>,
}

/// What belongs to one start of the server.
#[derive(Default)]
struct Run {
    /// Counts from one, and tells this run's events from the late ones of an earlier run.
    number: usize,
    link: Option<Box<dyn Link>>,
    /// Whether the handshake is done.
    is_ready: bool,
    /// Whether it has answered a tool call.
    has_worked: bool,
    last_progress: Option<Instant>,
    symptoms: Symptoms,
}

struct Failure {
    cause: String,
    /// From when a request is worth another start.
    retry: Option<Instant>,
}

impl Backend {
    pub fn start(server: Server, host: Host, hello: Object, role: Role) -> Arc<Self> {
        let (orders, inbox) = mpsc::channel();
        let (running, ended) = mpsc::channel();
        let (state, ended) = (Mutex::default(), Mutex::new(ended));
        let backend = Arc::new(Self { server, host, hello, role, state, orders, ended });
        let supervised = backend.clone();
        thread::spawn(move || {
            Supervisor::new(supervised, inbox).run();
            drop(running);
        });
        backend
    }

    /// Calls `reply` with the server's answer to `initialize`, or with the reason why there is none.
    pub fn greeting(&self, reply: Reply) {
        let mut state = lock(&self.state);
        let failure = || state.failure.as_ref().map(|failure| Message::failure(None, &failure.cause));
        let Some(known) = state.greeting.clone().or_else(failure) else { return state.wants_greeting.push(reply) };
        drop(state);
        reply(known);
    }

    pub fn request(&self, mut request: Message, reply: Reply) {
        let mut state = lock(&self.state);
        if state.failure.take_if(|failure| failure.retry.is_some_and(|retry| retry <= Instant::now())).is_some() {
            self.order(Order::Retry);
        }
        if let Some(cause) = state.failure.as_ref().map(|failure| failure.cause.clone()) {
            drop(state);
            return reply(Message::failure(request.id, &cause));
        }
        state.session.remember(&request);
        state.calls.open(&mut request, CLIENT, reply);
        if state.run.is_ready { self.send(&mut state, request) } else { state.waiting.push(request) }
    }

    pub fn notify(&self, notification: Message) {
        let mut state = lock(&self.state);
        if let Some(notification) = state.calls.translate(CLIENT, notification).filter(|_| state.run.is_ready) {
            self.send(&mut state, notification);
        }
    }

    /// Only requests wait for the next run: the rest would mean nothing to it.
    fn send(&self, state: &mut State, message: Message) {
        if let Some(unsent) = state.run.link.as_mut().and_then(|link| link.send(message)) {
            state.waiting.extend(Some(unsent).filter(Message::is_request));
            self.order(Order::Closed(state.run.number, "stopped".to_owned()));
        }
    }

    /// Waits for the result of the handshake.
    pub fn handshake(&self) -> Result<Object, String> {
        await_answer(|reply| self.greeting(reply))?.outcome()
    }

    /// Waits for every page of the server's tools.
    pub fn tools(&self) -> Result<Vec<Object>, String> {
        let (mut tools, mut cursors) = (Vec::new(), HashSet::default());
        let mut params = Object::default();
        while cursors.len() < limits::TOOL_PAGES {
            let answer = await_answer(|reply| self.request(Message::call(LIST_TOOLS, &params), reply))?;
            if answer.is_error(Code::METHOD_NOT_FOUND) {
                return Ok(tools);
            }
            let page = answer.outcome().map_err(|cause| self.host.mask(&self.server, &cause))?;
            tools.extend(page.objects("tools").ok_or_else(|| self.blame("sent a malformed tool list"))?);
            let Some(cursor) = page.get::<String>("nextCursor").filter(|it| !it.is_empty()) else { return Ok(tools) };
            params = params.with("cursor", &cursor);
            if !cursors.insert(cursor) {
                break;
            }
        }
        Err(self.blame("has a tool list that never ends"))
    }

    /// Whether the server has restarted or announced new tools since this was last asked.
    pub fn take_tools_changed(&self) -> bool {
        std::mem::take(&mut lock(&self.state).tools_changed)
    }

    /// Why ctx has given up on the server.
    pub fn failure(&self) -> Option<String> {
        lock(&self.state).failure.as_ref().map(|failure| failure.cause.clone())
    }

    /// Begins to end the server, so that several can end side by side.
    pub fn stop(&self) {
        self.order(Order::Stop);
    }

    /// Waits for a stopped server to be gone, unless a client that no longer reads holds its supervisor up.
    pub fn join(&self) {
        let _ = lock(&self.ended).recv_timeout(Duration::from_secs(1));
    }

    fn order(&self, order: Order) {
        let _ = self.orders.send(order);
    }

    fn client(&self) -> Option<&Arc<Upstream>> {
        match &self.role {
            Role::Wrapped(client) | Role::Namespace(client) => Some(client),
            Role::Probe => None,
        }
    }

    /// A sentence about the server, with what it printed last.
    fn blame(&self, cause: &str) -> String {
        let output = lock(&self.state).run.symptoms.last_output();
        let output = output.map(|output| format!(". Its last output:\n{output}")).unwrap_or_default();
        self.host.mask(&self.server, &format!("server `{}` {cause}{output}", self.server.name))
    }
}
