//! Servers and rules as profile text.

use std::fmt;

use serde_json::Value;

use crate::document::kdl::{INDENT, Node, quote, quote_raw, word};
use crate::model::{Client, Clients, Kind, Server, Transport};
use crate::profile::decode::needs_raw_string;

/// New lines are kept to this many columns, as far as their words allow.
pub const WIDTH: usize = 100;

/// A `server` node. It prints without a final newline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerText {
    pub name: String,
    pub client: Option<Clients>,
    pub extend: bool,
    pub fields: Vec<Field>,
    /// `for CLIENT { … }`. An empty one is left out.
    pub overrides: Vec<(Client, Vec<Field>)>,
}

/// One line of a server's block.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Transport(Transport),
    Env(String, String),
    Header(String, String),
    DenyTools(Vec<String>),
    Timeout { startup: Option<f64>, tool: Option<f64> },
    Name(String),
    Extra(String, Value),
    Wrap(bool),
    OnDemand(bool),
    Description(String),
}

/// What tells a field from the others in its block.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldKey {
    words: &'static [&'static str],
    name: Option<String>,
}

impl From<&Server> for ServerText {
    fn from(server: &Server) -> Self {
        let (startup, tool) = (server.startup_timeout, server.tool_timeout);
        let mut fields = Vec::from_iter(server.description.clone().map(Field::Description));
        fields.push(Field::Transport(server.transport.clone()));
        fields.extend(server.env.iter().map(|(name, value)| Field::Env(name.clone(), value.clone())));
        fields.extend(server.headers.iter().map(|(name, value)| Field::Header(name.clone(), value.clone())));
        fields.extend((!server.deny_tools.is_empty()).then(|| Field::DenyTools(server.deny_tools.clone())));
        fields.extend(startup.or(tool).map(|_| Field::Timeout { startup, tool }));
        fields.extend(server.extra.iter().map(|(key, value)| Field::Extra(key.clone(), value.clone())));
        fields.extend(server.wrap.then_some(Field::Wrap(true)));
        fields.extend(server.on_demand.then_some(Field::OnDemand(true)));
        Self { name: server.name.clone(), fields, ..Self::default() }
    }
}

impl fmt::Display for ServerText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extend = if self.extend { " extend=#true" } else { "" };
        let head = format!("server {}{extend}{}", word(&self.name), client_property(self.client));
        let overrides = self.overrides.iter().filter(|(_, fields)| !fields.is_empty());
        let overrides = overrides.map(|(client, fields)| for_block(*client, fields));
        f.write_str(&block(&head, self.fields.iter().map(Field::to_string).chain(overrides)))
    }
}

impl Field {
    pub fn key(&self) -> FieldKey {
        let (words, name): (&[&str], _) = match self {
            Self::Transport(_) => (&["command", "url"], None),
            Self::Env(name, _) => (&["env"], Some(name)),
            Self::Header(name, _) => (&["header"], Some(name)),
            Self::DenyTools(_) => (&["deny-tools"], None),
            Self::Timeout { .. } => (&["timeout"], None),
            Self::Name(_) => (&["name"], None),
            Self::Extra(key, _) => (&["extra"], Some(key)),
            Self::Wrap(_) => (&["wrap"], None),
            Self::OnDemand(_) => (&["on-demand"], None),
            Self::Description(_) => (&["description"], None),
        };
        FieldKey { words, name: name.cloned() }
    }
}

impl FieldKey {
    pub(super) fn matches(&self, node: &Node) -> bool {
        let is_named = |name: &String| {
            node.argument(0).is_some_and(|it| it == name || (node.is("header") && it.eq_ignore_ascii_case(name)))
        };
        self.words.iter().any(|word| node.is(word)) && self.name.as_ref().is_none_or(is_named)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let off = |on: &bool| if *on { "" } else { " #false" };
        match self {
            Self::Transport(Transport::Stdio { program, args }) => {
                let program = if program.contains(' ') { quote_raw(program) } else { verbatim(program, word) };
                f.write_str(&wrapped(format!("command {program}"), args.iter().map(|it| verbatim(it, word))))
            }
            Self::Transport(Transport::Http { url }) => write!(f, "url {}", verbatim(url, quote)),
            Self::Transport(Transport::Sse { url }) => write!(f, "url {} transport=sse", verbatim(url, quote)),
            Self::Env(name, value) => write!(f, "env {} {}", word(name), verbatim(value, quote)),
            Self::Header(name, value) => write!(f, "header {} {}", word(name), verbatim(value, quote)),
            Self::DenyTools(tools) => f.write_str(&wrapped("deny-tools".to_owned(), tools.iter().map(|it| word(it)))),
            Self::Timeout { startup, tool } => {
                let given = [startup.map(|it| format!("startup={it}")), tool.map(|it| format!("tool={it}"))];
                write!(f, "timeout{}", spaced(given.into_iter().flatten()))
            }
            Self::Name(name) => write!(f, "name {}", word(name)),
            Self::Extra(key, value) => write!(f, "extra {}{}", word(key), extra_values(value)),
            Self::Wrap(on) => write!(f, "wrap{}", off(on)),
            Self::OnDemand(on) => write!(f, "on-demand{}", off(on)),
            Self::Description(text) => write!(f, "description {}", quote(text)),
        }
    }
}

/// Such as `disable agent "brewcode:*" client=claude`.
pub fn rule_line(enable: bool, kind: Kind, patterns: &[&str], client: Option<Clients>) -> String {
    let verb = if enable { "enable" } else { "disable" };
    format!("{verb} {kind}{}{}", spaced(patterns.iter().map(|it| word(it))), client_property(client))
}

pub(super) fn for_block(client: Client, fields: &[Field]) -> String {
    block(&format!("for {client}"), fields.iter().map(Field::to_string))
}

fn block(head: &str, children: impl Iterator<Item = String>) -> String {
    let body: String = children.map(|child| format!("\n{child}")).collect();
    format!("{head} {{{}\n}}", body.replace('\n', &format!("\n{INDENT}")))
}

pub fn client_property(client: Option<Clients>) -> String {
    client.map(|client| format!(" client={client}")).unwrap_or_default()
}

fn spaced(words: impl Iterator<Item = String>) -> String {
    words.map(|word| format!(" {word}")).collect()
}

/// A field that goes on over further lines where `words` do not fit behind `head`.
fn wrapped(head: String, words: impl Iterator<Item = String>) -> String {
    let mut lines = vec![head];
    for word in words {
        match lines.last_mut().filter(|line| 2 * INDENT.len() + line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", &word]),
            None => lines.push(word),
        }
    }
    lines.join(&format!(" \\\n{INDENT}"))
}

/// Text that the decoder would take for a mistake goes in a raw string, which says that it is meant.
fn verbatim(text: &str, otherwise: fn(&str) -> String) -> String {
    if needs_raw_string(text) { quote_raw(text) } else { otherwise(text) }
}

fn extra_values(value: &Value) -> String {
    let scalar = |value: &Value| match value {
        Value::Null | Value::Bool(_) => Some(format!("#{value}")),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        Value::String(text) => Some(quote(text)),
        _ => None,
    };
    let values = match value {
        Value::Array(members) if members.len() > 1 => members.iter().map(scalar).collect(),
        _ => scalar(value).map(|it| vec![it]),
    };
    values.map_or_else(|| format!(" json={}", quote(&value.to_string())), |values| spaced(values.into_iter()))
}
