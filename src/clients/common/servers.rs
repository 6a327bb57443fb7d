//! Servers in the JSON that most clients have taken over from Claude Code.

use serde_json::{Map, Value, json};

use crate::clients::table::{Fields, drop_empty, number, strings};
use crate::clients::{Render, spec};
use crate::context::DefinedServer;
use crate::model::variables::{self, Part};
use crate::model::{Code, Diagnostic, Result, Server, Transport};

/// The fields that say how `server` is reached, and its `timeout`.
pub fn write(server: &Server) -> Map<String, Value> {
    let remote =
        |kind: &str, url: &str| [("type", json!(kind)), ("url", json!(url)), ("headers", strings(&server.headers))];
    let fields = match &server.transport {
        Transport::Stdio { program, args } => {
            [("command", json!(program)), ("args", json!(args)), ("env", strings(&server.env))]
        }
        Transport::Http { url } => remote("http", url),
        Transport::Sse { url } => remote("sse", url),
    };
    let timeout = server.tool_timeout.map(|seconds| ("timeout", milliseconds(seconds)));
    let mut table = fields.into_iter().chain(timeout).map(|(key, value)| (key.to_owned(), value)).collect();
    drop_empty(&mut table, &["args", "env", "headers"]);
    table.extend(server.extra.clone());
    table
}

/// What a start may take unless the profile says otherwise.
const START_SECONDS: f64 = 30.0;

/// For a client whose one `timeout` limits the start and each call: neither is cut short for the other's sake.
/// `call_seconds` is what it gives a call by itself.
pub fn one_timeout(server: &Server, call_seconds: f64) -> Option<Value> {
    let longest = server.startup_timeout.unwrap_or(START_SECONDS).max(server.tool_timeout.unwrap_or(call_seconds));
    server.startup_timeout.or(server.tool_timeout).map(|_| milliseconds(longest))
}

/// `server`, whose `tool_timeout` was read from such a `timeout`, as [`one_timeout`] would write it again.
pub fn with_one_timeout(server: Server) -> Server {
    Server { startup_timeout: server.tool_timeout.filter(|&it| it < START_SECONDS), ..server }
}

/// Whether a `url` is likely to speak SSE, for a client that tries both transports.
pub fn looks_like_sse(url: &str) -> bool {
    url.split(['?', '#']).next().is_some_and(|path| path.trim_end_matches('/').ends_with("/sse"))
}

pub fn milliseconds(seconds: f64) -> Value {
    number((seconds * 1000.0).round())
}

/// Takes what [`write`] writes out of `fields`. `untyped` is the `type` that a URL without one has, if it may lack one.
pub fn read(fields: &mut Fields, untyped: Option<&str>) -> Result<Server> {
    let transport = match (fields.take::<String>("type")?.as_deref(), fields.take("command")?, fields.take("url")?) {
        (None | Some("stdio" | "local"), Some(program), None) => {
            Transport::Stdio { program, args: fields.take("args")?.unwrap_or_default() }
        }
        (kind, None, Some(url)) if matches!(kind.or(untyped), Some("http" | "streamable-http")) => {
            Transport::Http { url }
        }
        (Some("sse"), None, Some(url)) => Transport::Sse { url },
        _ => return Err(fields.invalid("it needs a `command`, or a `url` with a `type` of http or sse")),
    };
    Ok(Server {
        env: fields.take("env")?.unwrap_or_default(),
        headers: fields.take("headers")?.unwrap_or_default(),
        tool_timeout: fields.take::<f64>("timeout")?.map(|milliseconds| milliseconds / 1000.0),
        ..Server::new(fields.server, transport)
    })
}

/// `server` with each string that may hold references as `change` leaves it.
pub fn with_templates(mut server: Server, mut change: impl FnMut(&str) -> String) -> Server {
    let (first, rest): (_, &mut [String]) = match &mut server.transport {
        Transport::Stdio { program, args } => (program, args),
        Transport::Http { url } | Transport::Sse { url } => (url, &mut []),
    };
    for text in [first].into_iter().chain(rest).chain(server.env.values_mut()).chain(server.headers.values_mut()) {
        *text = change(text);
    }
    server
}

/// The server with each reference as `spell` writes it, for a client that knows no defaults.
pub fn respelled(render: &mut Render, defined: &DefinedServer, spell: fn(&str) -> String) -> Server {
    with_templates(defined.server.clone(), |text| {
        let respell = |part| match part {
            Part::Text(text) => text.to_owned(),
            Part::Variable { name, default } => {
                default.into_iter().for_each(|_| refuse(render, defined, "a variable's default"));
                spell(name)
            }
        };
        variables::parts(text).into_iter().map(respell).collect()
    })
}

/// Text stays text, so it is an error if the client would take some of it for a reference.
pub fn refuse_expansions(render: &mut Render, defined: &DefinedServer) {
    let Some(expands) = spec(render.client).expands else { return };
    let mut parts = defined.server.templates().flat_map(variables::parts);
    if parts.any(
        |part| matches!(part, Part::Text(text) | Part::Variable { default: Some(text), .. } if expands(text).is_some()),
    ) {
        refuse(render, defined, "text that looks like one of its own references");
    }
}

pub fn refuse(render: &mut Render, defined: &DefinedServer, what: &str) {
    let client = render.client;
    let message = format!("{} cannot express {what}, which server `{}` needs", client.title(), defined.server.name);
    let help = format!("add `wrap` to the server, or leave {} out with `client=`", client.title());
    let problem =
        Diagnostic::error(Code::Inexpressible, message).at(&defined.span, format!("not for {}", client.title()));
    render.out.diagnostics.push(problem.with_help(help));
}

/// Where a `$NAME` starts, which some clients expand as they do `${NAME}`.
pub fn bare_reference(text: &str) -> Option<usize> {
    let starts_name = |at: &usize| text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    text.match_indices('$').map(|(at, _)| at).find(starts_name)
}

/// `text` with each `$NAME` as `${NAME}`.
pub fn with_braces(text: &str) -> String {
    let Some(at) = bare_reference(text) else { return text.to_owned() };
    let rest = &text[at + 1..];
    let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len()));
    [&text[..at], &variables::spelled(name), &with_braces(rest)].concat()
}
