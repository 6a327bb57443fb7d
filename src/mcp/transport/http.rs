//! Streamable HTTP: each message is a POST, and each request is answered in that POST's response.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use ureq::http::{Method, StatusCode};

use super::events::{self, Resume};
use super::web::{self, Exchange, Response, Site};
use super::{Event, Link, Sink, deliver};
use crate::mcp::lines::oversized;
use crate::mcp::message::Message;
use crate::mcp::protocol::{INITIALIZE, INITIALIZED};
use crate::model::limits::MESSAGE_BYTES;

const SESSION: &str = "mcp-session-id";
/// For a notification, which holds up the messages behind it.
const ACCEPT_TIMEOUT: Duration = Duration::from_secs(10);
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(300);
/// Before a stream is opened again, whatever the server asks for.
const SHORTEST_DELAY: Duration = Duration::from_millis(100);
/// Some servers never end a response after its answer.
const MOST_DRAINING: usize = 4;

pub struct Streamable {
    session: Arc<Session>,
    outbox: Sender<Message>,
}

struct Session {
    site: Site,
    sink: Sink,
    id: OnceLock<String>,
    revision: OnceLock<String>,
    closed: AtomicBool,
    draining: AtomicUsize,
}

enum Failure {
    /// The server is down or has forgotten the session, and did not act on the request.
    Lost(String),
    Failed(String),
}

impl Streamable {
    pub fn open(site: Site, sink: Sink) -> Self {
        let (id, revision, closed, draining) = Default::default();
        let session = Session { site, sink, id, revision, closed, draining };
        let (outbox, messages) = mpsc::channel();
        let link = Self { session: Arc::new(session), outbox };
        let session = link.session.clone();
        thread::spawn(move || messages.into_iter().for_each(|message| session.dispatch(message)));
        link
    }
}

impl Link for Streamable {
    fn send(&mut self, message: Message) -> Option<Message> {
        self.outbox.send(message).err().map(|unsent| unsent.0)
    }

    fn close(self: Box<Self>) -> Option<String> {
        let session = &self.session;
        session.closed.store(true, Ordering::Relaxed);
        if session.id.get().is_some() {
            let goodbye = Exchange::new(Method::DELETE, &session.site.url);
            let _ = session.run(Exchange { timeout: Some(GOODBYE_TIMEOUT), ..goodbye });
        }
        session.site.hang_up();
        None
    }
}

impl Session {
    /// Requests run side by side. Everything else keeps its order, so that no request overtakes the handshake.
    fn dispatch(self: &Arc<Self>, message: Message) {
        let session = self.clone();
        if message.is_request() {
            thread::spawn(move || session.request(message));
            return;
        }
        let body = message.to_line();
        let _ = self.run(Exchange { timeout: Some(ACCEPT_TIMEOUT), ..Exchange::post(&self.site.url, &body) });
        if message.is(INITIALIZED) {
            thread::spawn(move || session.listen());
        }
    }

    fn request(&self, request: Message) {
        let response = self.run(Exchange::post(&self.site.url, &request.to_line()));
        match response.and_then(|response| self.read_answer(&request, response).map_err(Failure::Failed)) {
            Ok(()) => {}
            Err(Failure::Failed(cause)) => (self.sink)(Event::Failed(request, cause)),
            Err(Failure::Lost(cause)) => {
                (self.sink)(Event::Undelivered(request));
                (self.sink)(Event::Closed(cause));
            }
        }
    }

    fn run(&self, mut exchange: Exchange) -> Result<Response, Failure> {
        exchange.headers.extend(self.id.get().map(|id| (SESSION, id.clone())));
        exchange.headers.extend(self.revision.get().map(|revision| ("mcp-protocol-version", revision.clone())));
        let response = self.site.run(&exchange).map_err(|cause| match &cause {
            ureq::Error::Io(io) if io.kind() == ErrorKind::ConnectionRefused => Failure::Lost(web::unreachable(&cause)),
            _ => Failure::Failed(web::unreachable(&cause)),
        })?;
        let status = response.status();
        if status.is_success() {
            web::header(&response, SESSION).map(|id| self.id.set(id));
            return Ok(response);
        }
        // The protocol asks for 404, but servers that follow the reference examples answer 400.
        let cause = web::refusal(response);
        let names_session = status == StatusCode::BAD_REQUEST && cause.to_lowercase().contains("session");
        let is_lost = self.id.get().is_some() && (status == StatusCode::NOT_FOUND || names_session);
        Err(if is_lost { Failure::Lost(cause) } else { Failure::Failed(cause) })
    }

    fn read_answer(&self, request: &Message, response: Response) -> Result<(), String> {
        let answered = Cell::new(false);
        let sink = |mut event: Event| {
            if let Event::Message(message) = &mut event {
                answered.set(self.claim(request, message) || answered.get());
            }
            (self.sink)(event);
        };
        if web::is_stream(&response) {
            let mut resume = Resume::default();
            let mut stream = Some(response);
            while let Some(response) = stream {
                let mut body = response.into_body().into_reader();
                read_messages(&mut body, &mut resume, &sink, || !answered.get())?;
                self.drain(body);
                stream = (!answered.get() && resume.last_id.is_some()).then(|| self.reopen(&resume)).flatten();
            }
        } else {
            deliver(read_body(response)?, &sink);
        }
        answered.get().then_some(()).ok_or_else(|| "ended its response without an answer".to_owned())
    }

    /// Whether `message`, from the response to `request`, is its answer.
    fn claim(&self, request: &Message, message: &mut Message) -> bool {
        if !message.is_answer() {
            return false;
        }
        // A server that cannot read a request has no id for its error.
        if message.id.as_ref().is_some_and(|id| id.get() == "null") {
            message.id.clone_from(&request.id);
        }
        if request.is(INITIALIZE) {
            message.outcome().ok().and_then(|it| it.get("protocolVersion")).map(|it| self.revision.set(it));
        }
        message.number() == request.number()
    }

    /// A connection is used again only once its response has ended, which saves the next call a TLS handshake.
    fn drain(&self, body: impl Read) {
        if self.draining.fetch_add(1, Ordering::Relaxed) < MOST_DRAINING {
            let _ = io::copy(&mut body.take(MESSAGE_BYTES as u64), &mut io::sink());
        }
        self.draining.fetch_sub(1, Ordering::Relaxed);
    }

    /// Follows the stream of messages that belong to no request, if the server offers one.
    fn listen(&self) {
        let mut resume = Resume::default();
        let mut stream = self.open_stream(&resume);
        while let Some(response) = stream {
            if let Err(cause) = read_messages(response.into_body().into_reader(), &mut resume, &*self.sink, || true) {
                return (self.sink)(Event::Closed(cause));
            }
            stream = self.reopen(&resume);
        }
    }

    fn reopen(&self, resume: &Resume) -> Option<Response> {
        thread::sleep(resume.delay.max(SHORTEST_DELAY));
        self.open_stream(resume)
    }

    fn open_stream(&self, resume: &Resume) -> Option<Response> {
        let mut exchange = Exchange::stream(&self.site.url);
        exchange.headers.extend(resume.last_id.clone().map(|id| ("last-event-id", id)));
        (!self.closed.load(Ordering::Relaxed)).then(|| self.run(exchange).ok()).flatten().filter(web::is_stream)
    }
}

fn read_messages(
    body: impl Read,
    resume: &mut Resume,
    sink: &dyn Fn(Event),
    wants_more: impl Fn() -> bool,
) -> Result<(), String> {
    events::read(body, resume, |kind, data| {
        if kind == "message" {
            deliver(data, sink);
        }
        wants_more()
    })
}

/// The body as one line.
fn read_body(response: Response) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    let mut reader = response.into_body().into_reader().take(MESSAGE_BYTES as u64 + 1);
    reader.read_to_end(&mut body).map_err(|cause| format!("broke off its answer: {cause}"))?;
    if body.len() > MESSAGE_BYTES {
        return Err(format!("sent {}", oversized()));
    }
    body.retain(|byte| !b"\r\n".contains(byte));
    Ok(body)
}
