//! The three ways to reach a server, behind one interface.

mod events;
mod http;
mod sse;
mod stdio;
mod web;

use std::sync::Arc;

use bytes::Bytes;

use super::Host;
use super::message::Message;
use crate::model::{Server, Transport};

pub enum Event {
    Message(Message),
    /// Output that is not JSON-RPC.
    Garbage(Bytes),
    /// What a process wrote to its standard error.
    Log(Vec<u8>),
    /// The server never saw this request, so the next connection may carry it.
    Undelivered(Message),
    /// This request will get no answer, for the reason given.
    Failed(Message, String),
    /// The connection is of no more use. The cause follows the server's name in a sentence.
    Closed(String),
}

/// Called on the transport's threads, so that an answer reaches the client without a hand-over.
pub type Sink = Arc<dyn Fn(Event) + Send + Sync>;

/// One connection to a server.
pub trait Link: Send {
    /// Never waits for the server, and never calls the sink. Hands the message back if the server is known to be gone.
    fn send(&mut self, message: Message) -> Option<Message>;

    /// Ends the connection, and for a process tells how it exited.
    fn close(self: Box<Self>) -> Option<String>;
}

/// Starts or contacts `server`, without waiting for it.
pub fn connect(server: &Server, host: &Host, sink: Sink) -> Result<Box<dyn Link>, String> {
    Ok(match &server.transport {
        Transport::Stdio { program, args } => {
            let mut command = host.command(program, &server.env)?;
            for argument in args {
                command.arg(host.expand(argument)?);
            }
            Box::new(stdio::Process::start(command, sink).map_err(|cause| format!("`{program}`: {cause}"))?)
        }
        Transport::Http { url } => Box::new(http::Streamable::open(web::Site::new(url, server, host)?, sink)),
        Transport::Sse { url } => Box::new(sse::EventSource::open(web::Site::new(url, server, host)?, sink)),
    })
}

/// Hands the messages in `text`, which is one line, to `sink`.
fn deliver(text: Vec<u8>, sink: &dyn Fn(Event)) {
    let text = Bytes::from(text);
    let Some(messages) = Message::parse(&text) else { return sink(Event::Garbage(text)) };
    messages.into_iter().for_each(|message| sink(Event::Message(message)));
}
