//! Finding out which revision a server speaks. ctx tries the client's kind first, since that needs no translation.

use std::time::{Duration, Instant};

use super::supervisor::{End, Order, Supervisor};
use crate::mcp::message::Message;
use crate::mcp::object::Object;
use crate::mcp::protocol::{INITIALIZE, SESSION_REVISIONS};
use crate::mcp::stateless::{self, DISCOVER};
use crate::mcp::transport::Fault;
use crate::mcp::{duration, lock};
use crate::model::{Transport, limits};

/// Some older programs ignore a method that they do not know. One that merely starts slowly loses nothing by this.
const DISCOVERY_PATIENCE: Duration = Duration::from_secs(1);

enum Outcome {
    Greeted(Object),
    /// The cause, and the revisions that the server names instead.
    Refused(String, Option<Vec<String>>),
    Silent,
}

impl Supervisor {
    /// The server's greeting, as the result of `initialize`.
    pub(super) fn shake_hands(&mut self) -> Result<Object, End> {
        let server = &self.backend.server;
        let seconds = server.startup_timeout.unwrap_or(limits::STARTUP_SECONDS);
        let (now, half) = (Instant::now(), duration(seconds / 2.0));
        let (deadline, soon) =
            (now + duration(seconds), now + if server.is_remote() { half } else { half.min(DISCOVERY_PATIENCE) });
        let can_discover = !matches!(server.transport, Transport::Sse { .. });
        if self.discovers_first && can_discover {
            match self.discover(soon)? {
                Outcome::Greeted(greeting) => return Ok(greeting),
                Outcome::Refused(cause, Some(named))
                    if !named.iter().any(|it| SESSION_REVISIONS.contains(&it.as_str())) =>
                {
                    return Err(End::Hopeless(cause));
                }
                Outcome::Refused(..) | Outcome::Silent => {}
            }
        }
        let cause = match self.initialize(deadline)? {
            Outcome::Greeted(greeting) => return Ok(greeting),
            Outcome::Silent => format!("did not answer `initialize` within {seconds} s"),
            Outcome::Refused(cause, _) if !can_discover => cause,
            Outcome::Refused(cause, _) => match self.discover(deadline)? {
                Outcome::Greeted(greeting) => return Ok(greeting),
                Outcome::Refused(cause, Some(_)) => cause,
                Outcome::Refused(_, None) | Outcome::Silent => cause,
            },
        };
        Err(End::Hopeless(cause))
    }

    fn initialize(&mut self, deadline: Instant) -> Result<Outcome, End> {
        let mut hello = self.backend.hello.clone();
        if stateless::is_spoken_by(&hello) {
            hello = hello.with("protocolVersion", SESSION_REVISIONS[0]);
        }
        self.ask(Message::call(INITIALIZE, hello), deadline, |answer| match answer.outcome() {
            // Only `server/discover` can open the revision without sessions.
            Ok(greeting) if stateless::is_spoken_by(&greeting) => {
                Outcome::Greeted(greeting.with("protocolVersion", SESSION_REVISIONS[0]))
            }
            Ok(greeting) => Outcome::Greeted(greeting),
            Err(cause) => Outcome::Refused(format!("refused `initialize`: {cause}"), None),
        })
    }

    /// A server that refuses a revision and names it too is asked once more.
    fn discover(&mut self, deadline: Instant) -> Result<Outcome, End> {
        let request = stateless::enveloped(Message::call(DISCOVER, Object::default()), &self.backend.hello, None);
        let is_named = |named: &[String]| named.iter().any(|revision| revision == stateless::REVISION);
        let judge = |answer: Message| match (answer.outcome(), stateless::supported(&answer)) {
            (Ok(discovery), Some(named)) if is_named(&named) => Outcome::Greeted(stateless::greeting(discovery)),
            (_, Some(named)) => {
                Outcome::Refused(format!("speaks no revision that ctx knows, only {}", named.join(", ")), Some(named))
            }
            (_, None) => Outcome::Refused(String::new(), None),
        };
        match self.ask(request.clone(), deadline, judge)? {
            Outcome::Refused(_, Some(named)) if is_named(&named) => self.ask(request, deadline, judge),
            outcome => Ok(outcome),
        }
    }

    fn ask(&mut self, request: Message, deadline: Instant, judge: impl Fn(Message) -> Outcome) -> Result<Outcome, End> {
        let mut state = lock(&self.backend.state);
        let number = state.calls.reserve();
        state.run.handshake = Some(number);
        self.backend.send(&mut state, request.with_number(number));
        drop(state);
        loop {
            return match self.wait(Some(deadline))? {
                Some(Order::Greeted(asked, outcome)) if asked == number => match outcome {
                    Ok(answer) => Ok(judge(answer)),
                    Err(Fault::Rejected(cause)) => Ok(Outcome::Refused(cause, None)),
                    Err(Fault::Unseen(cause)) => Err(End::Crashed(cause)),
                    Err(Fault::Failed(cause)) => Err(End::Hopeless(cause)),
                },
                Some(_) => continue,
                None => Ok(Outcome::Silent),
            };
        }
    }
}
