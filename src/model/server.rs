//! MCP servers and toolboxes, in no client's format.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value};

use super::item::words;

/// The gateway's reserved server name, which globs do not match.
pub const GATEWAY: &str = "ctx";

/// How a server is reached. Its strings may hold `${VAR}` references.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio { program: String, args: Vec<String> },
    Http { url: String },
    Sse { url: String },
}

/// A server as one client gets it, with `extend` and `for` blocks merged in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Server {
    /// Its name in the client, which a `for` block can change.
    pub name: String,
    pub transport: Transport,
    pub env: IndexMap<String, String>,
    pub headers: IndexMap<String, String>,
    pub deny_tools: Vec<String>,
    /// In seconds.
    pub startup_timeout: Option<f64>,
    /// In seconds.
    pub tool_timeout: Option<f64>,
    /// Keys that ctx passes through to the client.
    pub extra: Map<String, Value>,
    pub wrap: bool,
    pub on_demand: bool,
    pub description: Option<String>,
}

impl Server {
    pub fn new(name: impl Into<String>, transport: Transport) -> Self {
        Self {
            name: name.into(),
            transport,
            env: IndexMap::new(),
            headers: IndexMap::new(),
            deny_tools: Vec::new(),
            startup_timeout: None,
            tool_timeout: None,
            extra: Map::new(),
            wrap: false,
            on_demand: false,
            description: None,
        }
    }

    /// Its strings that may hold references.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        let (first, rest): (_, &[String]) = match &self.transport {
            Transport::Stdio { program, args } => (program, args),
            Transport::Http { url } | Transport::Sse { url } => (url, &[]),
        };
        [first].into_iter().chain(rest).chain(self.env.values()).chain(self.headers.values()).map(String::as_str)
    }

    pub fn is_remote(&self) -> bool {
        !matches!(self.transport, Transport::Stdio { .. })
    }
}

/// Commands that the gateway serves as tools.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Toolbox {
    pub name: String,
    pub description: Option<String>,
    pub env: IndexMap<String, String>,
    pub tools: Vec<Tool>,
}

impl Toolbox {
    /// Its strings that may hold references.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        self.env.values().chain(self.tools.iter().flat_map(|tool| &tool.command)).map(String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    /// The program, then its arguments, in which `{param}` stands for a value.
    pub command: Vec<String>,
    pub params: Vec<Param>,
    /// In seconds.
    pub timeout: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Param {
    pub name: String,
    pub kind: ParamType,
    pub description: Option<String>,
    /// A parameter without one is required.
    pub default: Option<Value>,
}

words! {
    /// The JSON type of a tool's parameter.
    ParamType { String, Integer, Number, Boolean }
}
