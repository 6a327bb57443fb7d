//! The older HTTP transport: all of the server's messages come on one stream, which first names where to POST.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use ureq::http::Uri;

use super::events::{self, Resume};
use super::web::{self, Exchange, Site};
use super::{Event, Link, Sink, deliver};
use crate::mcp::message::Message;

pub struct EventSource {
    site: Arc<Site>,
    outbox: Sender<Message>,
}

impl EventSource {
    pub fn open(site: Site, sink: Sink) -> Self {
        let (outbox, messages) = mpsc::channel();
        let link = Self { site: Arc::new(site), outbox };
        let site = link.site.clone();
        thread::spawn(move || {
            let cause = listen(&site, messages, &sink).err().unwrap_or_else(|| "closed its stream".to_owned());
            sink(Event::Closed(cause));
        });
        link
    }
}

impl Link for EventSource {
    fn send(&mut self, message: Message) -> Option<Message> {
        self.outbox.send(message).err().map(|unsent| unsent.0)
    }

    fn close(self: Box<Self>) -> Option<String> {
        self.site.hang_up();
        None
    }
}

fn listen(site: &Arc<Site>, messages: Receiver<Message>, sink: &Sink) -> Result<(), String> {
    let response = site.run(&Exchange::stream(&site.url)).map_err(|cause| web::unreachable(&cause))?;
    if !web::is_stream(&response) {
        return Err(web::refusal(response));
    }
    let mut messages = Some(messages);
    let mut outcome = Ok(());
    events::read(response.into_body().into_reader(), &mut Resume::default(), |kind, data| {
        if kind == "message" {
            deliver(data, &**sink);
        } else if let Some(messages) = messages.take_if(|_| kind == "endpoint") {
            let (site, sink) = (site.clone(), sink.clone());
            match site.resolve(String::from_utf8_lossy(&data).trim()) {
                Some(url) => drop(thread::spawn(move || post_all(&site, &url, messages, &sink))),
                None => outcome = Err("asks for its messages at another origin, or not at a URL".to_owned()),
            }
        }
        outcome.is_ok()
    })?;
    outcome
}

fn post_all(site: &Site, url: &Uri, messages: Receiver<Message>, sink: &Sink) {
    for message in messages {
        let cause = match site.run(&Exchange::post(url, &message.to_line())) {
            Ok(response) if response.status().is_success() => continue,
            Ok(response) => web::refusal(response),
            Err(cause) => web::unreachable(&cause),
        };
        if message.is_request() {
            sink(Event::Failed(message, cause));
        }
    }
}
