//! Servers in Gemini CLI's format.

use serde_json::{Value, json};

use super::settings;
use crate::clients::table::{Fields, drop_empty};
use crate::clients::{Holds, Render, TableShape, Why, common};
use crate::context::{DefinedServer, Item};
use crate::model::{Result, Server, Verb, key_path};

pub const SHAPE: TableShape = TableShape {
    at: &["mcpServers", "*"],
    fields: &["type", "command", "args", "env", "url", "httpUrl", "headers", "timeout", "excludeTools"],
    normalise: |table| {
        drop_empty(table, SHAPE.fields);
        if let Some(url) = table.shift_remove("httpUrl") {
            table.insert("url".to_owned(), url);
        }
        // Without a type it tries HTTP first.
        table.retain(|key, value| key != "type" || *value == "sse");
    },
    yields: false,
};

pub fn define(render: &mut Render, defined: &DefinedServer, item: Option<&Item>) {
    let server = &defined.server;
    common::servers::refuse_expansions(render, defined);
    let mut table = common::servers::write(server);
    table.extend((!server.deny_tools.is_empty()).then(|| ("excludeTools".to_owned(), json!(server.deny_tools))));
    let (path, why) = (key_path(&[SHAPE.key(), &server.name]), Why::server(Verb::Define, defined, item));
    settings::set(render, render.key(&render.usual_target(Holds::Servers, ""), path, table.into(), why), item);
}

pub fn is_server(table: &Value) -> bool {
    ["command", "url", "httpUrl"].iter().any(|key| table[key].is_string())
}

pub fn read(name: &str, table: &Value) -> Result<Server> {
    let mut fields = Fields::of(name, table);
    (SHAPE.normalise)(&mut fields.rest);
    let server = common::servers::with_templates(
        common::servers::read(&mut fields, Some("http"))?,
        common::servers::with_braces,
    );
    Ok(Server { deny_tools: fields.take("excludeTools")?.unwrap_or_default(), extra: fields.rest, ..server })
}
