//! Streamable HTTP: each message is a POST, and each request is answered in that POST's response.

mod exchange;
mod mirrors;
mod session;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::{Semaphore, oneshot};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;

use super::{Link, Sink, Site};
use crate::mcp::lock;
use crate::mcp::message::Message;
use crate::mcp::protocol::{self, INITIALIZE, INITIALIZED};
use crate::mcp::stateless::{DISCOVER, LISTEN};
use mirrors::Mirrors;
use session::Session;

/// For a notification or a subscription, which holds up the messages behind it.
const ACCEPT_TIMEOUT: Duration = Duration::from_secs(3);
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(300);
const CANCELLATIONS_AT_ONCE: usize = 4;

pub struct Streamable {
    endpoint: Arc<Endpoint>,
    outbox: UnboundedSender<Message>,
    dispatcher: AbortHandle,
}

struct Endpoint {
    site: Site,
    sink: Sink,
    /// Each handshake begins a new one. Requests of an older one run to their end.
    session: Mutex<Arc<Session>>,
    mirrors: Mirrors,
    cancellations: Semaphore,
}

impl Streamable {
    pub fn open(site: Site, sink: Sink) -> Self {
        let (session, mirrors) = Default::default();
        let cancellations = Semaphore::new(CANCELLATIONS_AT_ONCE);
        let endpoint = Arc::new(Endpoint { site, sink, session, mirrors, cancellations });
        let (outbox, messages) = mpsc::unbounded_channel();
        let dispatcher = endpoint.site.runtime.spawn(dispatch(endpoint.clone(), messages)).abort_handle();
        Self { endpoint, outbox, dispatcher }
    }
}

impl Link for Streamable {
    fn send(&mut self, message: Message) -> bool {
        self.outbox.send(message).is_ok()
    }

    fn close(self: Box<Self>) -> Option<String> {
        self.dispatcher.abort();
        let _ =
            self.endpoint.site.runtime.block_on(async { timeout(GOODBYE_TIMEOUT, self.endpoint.end_session()).await });
        None
    }
}

/// Requests run side by side, and none overtakes what prepares the server for it. All of them end with this task.
async fn dispatch(endpoint: Arc<Endpoint>, mut messages: UnboundedReceiver<Message>) {
    let mut tasks: JoinSet<Option<u64>> = JoinSet::new();
    let mut requests: HashMap<u64, AbortHandle> = HashMap::default();
    let mut listener: Option<AbortHandle> = None;
    while let Some(message) = messages.recv().await {
        while let Some(ended) = tasks.try_join_next() {
            ended.ok().flatten().and_then(|number| requests.remove(&number));
        }
        if message.is(INITIALIZE) || message.is(DISCOVER) {
            *lock(&endpoint.session) = Arc::new(Session::new(message.is(DISCOVER)));
            listener.take().inspect(AbortHandle::abort);
        }
        let (endpoint, session) = (endpoint.clone(), lock(&endpoint.session).clone());
        let (accepted, acceptance) = oneshot::channel::<()>();
        let mut holds_up = message.is(LISTEN);
        if let Some(number) = message.number().filter(|_| message.is_request()) {
            let task = tasks.spawn(async move {
                endpoint.request(&session, number, message, accepted).await;
                Some(number)
            });
            requests.insert(number, task);
        } else if let Some(number) = protocol::cancelled_number(&message) {
            // Without a session, hanging up is all that it takes.
            requests.remove(&number).inspect(AbortHandle::abort);
            if !session.is_stateless {
                tasks.spawn(async move {
                    let _turn = endpoint.cancellations.acquire().await;
                    let _ = timeout(ACCEPT_TIMEOUT, endpoint.post(&session, &message)).await;
                    None
                });
            }
        } else {
            holds_up = true;
            let starts_listening = message.is(INITIALIZED);
            let task = tasks.spawn(async move {
                let _ = endpoint.post(&session, &message).await;
                drop(accepted);
                if starts_listening {
                    endpoint.listen(&session).await;
                }
                None
            });
            listener = starts_listening.then_some(task).or(listener);
        }
        if holds_up {
            let _ = timeout(ACCEPT_TIMEOUT, acceptance).await;
        }
    }
}
