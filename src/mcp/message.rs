//! JSON-RPC messages whose values keep their bytes.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const NO_SUCH_METHOD: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
/// The server behind ctx could not answer.
pub const SERVER_FAILED: i32 = -32000;

pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";
pub const CANCELLED: &str = "notifications/cancelled";
pub const PROGRESS: &str = "notifications/progress";
pub const LIST_TOOLS: &str = "tools/list";
pub const CALL_TOOL: &str = "tools/call";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub const SET_LOG_LEVEL: &str = "logging/setLevel";

/// The protocol revisions that open with `initialize`, the newest first.
pub const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub type Id = Box<RawValue>;

/// A JSON object that is parsed one level deep.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object(IndexMap<String, Box<RawValue>>);

impl Object {
    pub fn raw(&self, key: &str) -> Option<&RawValue> {
        self.0.get(key).map(AsRef::as_ref)
    }

    /// The value of `key`, if it has the type `T`.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.insert(key.to_owned(), to_raw_value(&value).unwrap_or_default());
        self
    }

    pub fn take(&mut self, key: &str) -> Option<Box<RawValue>> {
        self.0.shift_remove(key)
    }
}

/// A request has an id and a method, a notification only a method, and an answer only an id.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(flatten)]
    pub body: Object,
}

impl Message {
    fn new(id: Option<Id>, method: Option<&str>, body: Object) -> Self {
        Self { jsonrpc: "2.0", id, method: method.map(str::to_owned), body }
    }

    /// A notification, or a request that has yet to get its id.
    pub fn call(method: &str, params: impl Serialize) -> Self {
        Self::new(None, Some(method), Object::default().with("params", params))
    }

    pub fn notification(method: &str) -> Self {
        Self::new(None, Some(method), Object::default())
    }

    pub fn result(id: Option<Id>, result: impl Serialize) -> Self {
        Self::new(id, None, Object::default().with("result", result))
    }

    pub fn error(id: Option<Id>, code: i32, message: &str) -> Self {
        let error = json!({"code": code, "message": message});
        Self::new(Some(id.unwrap_or_default()), None, Object::default().with("error", error))
    }

    /// The answer to a tool call, as text for the model.
    pub fn tool_result(id: Option<Id>, outcome: Result<String, String>) -> Self {
        let failed = outcome.is_err();
        let text = outcome.unwrap_or_else(|cause| cause);
        Self::result(id, json!({"content": [{"type": "text", "text": text}], "isError": failed}))
    }

    /// The messages in `text`, which holds one or a batch. Nothing if it is not JSON-RPC.
    pub fn parse(text: &[u8]) -> Option<Vec<Self>> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        if text.trim_ascii_start().starts_with(b"[") {
            let batch: Vec<Object> = serde_json::from_slice(text).ok()?;
            return batch.into_iter().map(Self::from_object).collect();
        }
        Some(vec![Self::from_object(serde_json::from_slice(text).ok()?)?])
    }

    fn from_object(mut body: Object) -> Option<Self> {
        body.take("jsonrpc")?;
        let method: Option<String> = body.get("method");
        body.take("method");
        let id = body.take("id");
        let is_answer = id.is_some() && (body.raw("result").is_some() || body.raw("error").is_some());
        (method.is_some() || is_answer).then_some(Self { jsonrpc: "2.0", id, method, body })
    }

    pub fn to_line(&self) -> Vec<u8> {
        let mut line = Vec::with_capacity(128 + self.body.0.values().map(|it| it.get().len()).sum::<usize>());
        let _ = serde_json::to_writer(&mut line, self);
        line.push(b'\n');
        line
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub fn is_request(&self) -> bool {
        self.id.is_some() && self.method.is_some()
    }

    pub fn is_answer(&self) -> bool {
        self.method.is_none()
    }

    pub fn params(&self) -> Object {
        self.body.get("params").unwrap_or_default()
    }

    /// An answer's result, or its error's text.
    pub fn outcome(&self) -> Result<Object, String> {
        self.body.get("result").ok_or_else(|| {
            let error: Value = self.body.get("error").unwrap_or_default();
            error["message"].as_str().unwrap_or("its answer is malformed").to_owned()
        })
    }
}

/// How ctx introduces itself, as a client and as a server.
pub fn identity() -> Value {
    json!({"name": "ctx", "version": env!("CARGO_PKG_VERSION")})
}

/// The parameters of `initialize` where no client has given any.
pub fn default_hello() -> Object {
    let hello = Object::default().with("protocolVersion", REVISIONS[0]).with("capabilities", json!({}));
    hello.with("clientInfo", identity())
}
