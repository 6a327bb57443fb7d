//! Servers in OpenCode's format.

use serde_json::{Map, Value, json};

use super::config;
use crate::clients::table::{Fields, drop_empty, strings};
use crate::clients::{Render, TableShape, Why, common};
use crate::context::{DefinedServer, Item};
use crate::model::{Result, Server, Subject, Transport, Verb, key_path, variables};

pub const SHAPE: TableShape = TableShape {
    at: &["mcp", "*"],
    fields: &["type", "command", "environment", "url", "headers", "enabled", "timeout"],
    normalise: |table| {
        drop_empty(table, SHAPE.fields);
        table.retain(|key, value| key != "enabled" || *value != true);
    },
    yields: false,
};

pub fn define(render: &mut Render, defined: &DefinedServer, item: Option<&Item>) {
    common::servers::refuse_expansions(render, defined);
    let server = common::servers::respelled(render, defined, |name| format!("{{env:{name}}}"));
    let fields = match &server.transport {
        Transport::Stdio { program, args } => {
            let words = Vec::from_iter([program].into_iter().chain(args));
            [("type", json!("local")), ("command", json!(words)), ("environment", strings(&server.env))]
        }
        // It tries HTTP, and then SSE.
        Transport::Http { url } | Transport::Sse { url } => {
            [("type", json!("remote")), ("url", json!(url)), ("headers", strings(&server.headers))]
        }
    };
    // One timeout limits the start and each call. `enabled` shuts out the switch of a user's server of the same name.
    let longest = server.startup_timeout.into_iter().chain(server.tool_timeout).reduce(f64::max);
    let rest =
        longest.map(|it| ("timeout", common::servers::milliseconds(it))).into_iter().chain([("enabled", json!(true))]);
    let mut table: Map<_, _> = fields.into_iter().chain(rest).map(|(key, value)| (key.to_owned(), value)).collect();
    drop_empty(&mut table, SHAPE.fields);
    table.extend(server.extra.clone());
    config::set(render, &[SHAPE.key(), &server.name], table.into(), Why::server(Verb::Define, defined, item));
    for tool in &server.deny_tools {
        let name = tool_name(&server.name, tool);
        let why = Why {
            subject: Subject { verb: Verb::Disable, kind: None, name: name.clone() },
            asked_by: Some(defined.span.clone()),
        };
        config::put(render, render.key(&config::file(render), key_path(&["permission", &name]), json!("deny"), why));
    }
}

pub fn tool_name(server: &str, tool: &str) -> String {
    format!("{server}_{tool}").replace(|c: char| !c.is_ascii_alphanumeric() && !"_-*".contains(c), "_")
}

pub fn is_server(table: &Value) -> bool {
    table["command"].is_array() || table["url"].is_string()
}

/// `enabled` is a switch and no part of the definition, so it is left out.
pub fn read(name: &str, table: &Value) -> Result<Server> {
    let mut fields = Fields::of(name, table);
    let kind = fields.take::<String>("type")?;
    let transport = match (kind.as_deref(), fields.take::<Vec<String>>("command")?.as_deref(), fields.take("url")?) {
        (Some("local"), Some([program, args @ ..]), None) => {
            Transport::Stdio { program: program.clone(), args: args.into() }
        }
        (Some("remote"), None, Some(url)) => Transport::Http { url },
        _ => return Err(fields.invalid("it needs a `type` of local with a `command`, or of remote with a `url`")),
    };
    fields.take::<bool>("enabled")?;
    let server = Server {
        env: fields.take("environment")?.unwrap_or_default(),
        headers: fields.take("headers")?.unwrap_or_default(),
        tool_timeout: fields.take::<f64>("timeout")?.map(|milliseconds| milliseconds / 1000.0),
        ..Server::new(name, transport)
    };
    if server.templates().any(|text| text.contains("{file:") || variables::names(text).next().is_some()) {
        return Err(fields.invalid("it holds a `{file:…}`, or a `${…}` that OpenCode takes as text"));
    }
    Ok(Server { extra: fields.rest, ..common::servers::with_templates(server, |text| text.replace("{env:", "${")) })
}
