//! Revision 2026-07-28, which has no sessions, and how its messages map to those of a session.
//!
//! | With a session | Without |
//! |---|---|
//! | `initialize`, `logging/setLevel` | an [`Envelope`] in every request, and `server/discover` |
//! | the server's own requests | an answer that asks for input, after which the client sends its request again |
//! | notifications of changes, `resources/subscribe` | `subscriptions/listen` |

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::message::{Code, Id, Message};
use super::object::Object;
use super::protocol::{self, CALL_TOOL, LIST_TOOLS, SESSION_REVISIONS};

pub const REVISION: &str = "2026-07-28";

pub const DISCOVER: &str = "server/discover";
pub const LISTEN: &str = "subscriptions/listen";
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub const READ_RESOURCE: &str = "resources/read";
pub const GET_PROMPT: &str = "prompts/get";

pub const HEADER_MISMATCH: i64 = -32020;
const UNSUPPORTED_REVISION: i64 = -32022;
const RESOURCE_NOT_FOUND: i64 = -32002;

const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

const RESULT_TYPE: &str = "resultType";
const INPUT_REQUIRED: &str = "input_required";
pub const INPUT_REQUESTS: &str = "inputRequests";
pub const INPUT_RESPONSES: &str = "inputResponses";
pub const REQUEST_STATE: &str = "requestState";
/// The member of a subscription's filter that lists resources.
pub const RESOURCES: &str = "resourceSubscriptions";

/// The `_meta` of a request that needs no session.
pub struct Envelope(Object);

impl Envelope {
    pub fn of(request: &Message) -> Option<Self> {
        let meta = request.meta();
        let revision: Value = meta.get(VERSION)?;
        (!SESSION_REVISIONS.iter().any(|known| revision == *known)).then_some(Self(meta))
    }

    /// The error that the request must get, if any.
    pub fn refusal(&self) -> Option<Message> {
        let requested: Value = self.0.get(VERSION)?;
        if requested != REVISION {
            let refusal = Message::error(None, UNSUPPORTED_REVISION, "unsupported protocol version");
            let error = refusal.part("error")?.with("data", json!({"supported": revisions(), "requested": requested}));
            return Some(refusal.with_part("error", error));
        }
        let lack = || Message::error(None, Code::INVALID_PARAMS, &format!("`_meta` lacks the object {CAPABILITIES}"));
        self.0.object(CAPABILITIES).is_none().then(lack)
    }

    /// What it says of the client, as the parameters of `initialize`.
    pub fn hello(&self) -> Object {
        let info = self.0.object(CLIENT_INFO).or_else(|| protocol::default_hello().object("clientInfo"));
        let hello = Object::default().with("protocolVersion", REVISION);
        hello.with_some("capabilities", self.0.object(CAPABILITIES)).with_some("clientInfo", info)
    }

    pub fn log_level(&self) -> Option<String> {
        self.0.get(LOG_LEVEL)
    }

    pub fn progress_token(&self) -> Option<String> {
        protocol::progress_token(&self.0)
    }

    /// `request`, which came in this envelope, as part of a session.
    pub fn remove_from(self, request: Message) -> Message {
        with_meta(request, self.0.without(&[VERSION, CAPABILITIES, CLIENT_INFO, LOG_LEVEL]))
    }
}

/// `request` in an envelope that tells what the session's `hello` and `log_level` would have.
pub fn enveloped(request: Message, hello: &Object, log_level: Option<&str>) -> Message {
    let meta = (request.meta().with(VERSION, REVISION))
        .with(CAPABILITIES, hello.object("capabilities").unwrap_or_default())
        .with_some(CLIENT_INFO, hello.object("clientInfo"))
        .with_some(LOG_LEVEL, log_level);
    with_meta(request, meta)
}

fn with_meta(message: Message, meta: Object) -> Message {
    let params = message.params();
    let is_empty = meta.keys().next().is_none();
    message.with_params(if is_empty { params.without(&["_meta"]) } else { params.with_object("_meta", meta) })
}

/// Whether this is the revision of the peer that has sent `introduction`, a hello or a greeting.
pub fn is_spoken_by(introduction: &Object) -> bool {
    introduction.get::<String>("protocolVersion").is_some_and(|revision| revision == REVISION)
}

fn revisions() -> Vec<&'static str> {
    [REVISION].into_iter().chain(SESSION_REVISIONS).collect()
}

/// The revisions that a server names in its answer to `server/discover`, or in refusing one.
pub fn supported(answer: &Message) -> Option<Vec<String>> {
    match answer.is_error(UNSUPPORTED_REVISION) {
        true => answer.part("error")?.object("data")?.get("supported"),
        false => answer.part("result")?.get("supportedVersions"),
    }
}

/// The result of `server/discover`, as that of `initialize`.
pub fn greeting(discovery: Object) -> Object {
    let info = discovery.object("_meta").and_then(|meta| meta.object(SERVER_INFO));
    (discovery.without(&["supportedVersions", RESULT_TYPE, "ttlMs", "cacheScope"]))
        .with("protocolVersion", REVISION)
        .with_some("serverInfo", info)
        .with_default("serverInfo", json!({"name": "unnamed", "version": "0"}))
}

/// The result of `initialize`, as that of `server/discover`.
pub fn discovery(greeting: Object) -> Object {
    let meta = greeting.object("_meta").unwrap_or_default().with_some(SERVER_INFO, greeting.object("serverInfo"));
    let discovery = greeting.without(&["protocolVersion", "serverInfo"]);
    discovery.with("supportedVersions", revisions()).with_object("_meta", meta)
}

/// `answer` to a request for `method`, with what this revision requires and an older server leaves out.
pub fn completed(answer: Message, method: &str) -> Message {
    const CACHEABLE: [&str; 6] =
        [DISCOVER, LIST_TOOLS, "prompts/list", "resources/list", "resources/templates/list", READ_RESOURCE];
    match (answer.part("result"), answer.part("error")) {
        (Some(result), _) if !result.contains(RESULT_TYPE) => {
            let mut result = result.with(RESULT_TYPE, "complete");
            if CACHEABLE.contains(&method) {
                result = result.with_default("ttlMs", 0).with_default("cacheScope", "private");
            }
            answer.with_part("result", result)
        }
        (_, Some(error)) if answer.is_error(RESOURCE_NOT_FOUND) => {
            answer.with_part("error", error.with("code", i64::from(Code::INVALID_PARAMS)))
        }
        _ => answer,
    }
}

/// Whether the answer to a request for `method` may ask for input.
pub fn can_ask(method: &str) -> bool {
    [CALL_TOOL, GET_PROMPT, READ_RESOURCE].contains(&method)
}

pub fn asking(questions: Object, state: &str) -> Object {
    Object::default()
        .with(RESULT_TYPE, INPUT_REQUIRED)
        .with_object(INPUT_REQUESTS, questions)
        .with(REQUEST_STATE, state)
}

pub fn asks(result: &Object) -> bool {
    result.get::<String>(RESULT_TYPE).is_some_and(|kind| kind == INPUT_REQUIRED)
}

/// The member of a subscription's filter that stands for changes of `list`.
pub fn list_filter(list: &str) -> String {
    format!("{list}ListChanged")
}

/// The parameters that ask for a subscription, or acknowledge it.
pub fn filter<'a>(lists: impl Iterator<Item = &'a str>, resources: &BTreeSet<String>) -> Object {
    let filter = lists.fold(Object::default(), |filter, list| filter.with(&list_filter(list), true));
    Object::default().with("notifications", filter.with_some(RESOURCES, Some(resources).filter(|it| !it.is_empty())))
}

/// The `_meta` that ties a message to a subscription, on top of `meta`.
pub fn subscription_meta(meta: Object, subscription: Option<&Id>) -> Object {
    meta.with_some(SUBSCRIPTION, subscription)
}

/// `notification` as part of `subscription`, or else of none.
pub fn in_subscription(notification: Message, subscription: Option<&Id>) -> Message {
    match notification.meta() {
        meta if subscription.is_none() && !meta.contains(SUBSCRIPTION) => notification,
        meta => with_meta(notification, subscription_meta(meta.without(&[SUBSCRIPTION]), subscription)),
    }
}
