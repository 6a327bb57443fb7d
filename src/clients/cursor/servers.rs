//! Servers in Cursor's format.

use serde_json::Value;

use crate::clients::table::{Fields, drop_empty};
use crate::clients::{Holds, Render, TableShape, Why, common};
use crate::context::{DefinedServer, Item};
use crate::model::{Enforcement, Result, Server, Verb, key_path};

pub const NO_PERSONAL_LAYER: &str = "Cursor has no settings for one person in one project";

pub const SHAPE: TableShape = TableShape {
    at: &["mcpServers", "*"],
    fields: &["type", "command", "args", "env", "url", "headers"],
    normalise: |table| {
        drop_empty(table, SHAPE.fields);
        table.retain(|key, value| key != "type" || *value == "sse");
    },
    yields: false,
};

pub fn define(render: &mut Render, defined: &DefinedServer, item: Option<&Item>) {
    // The editor and the CLI agree only on this spelling.
    let server = common::servers::respelled(render, defined, |name| format!("${{env:{name}}}"));
    let table = common::servers::write(&Server { tool_timeout: None, ..server });
    let (path, why) = (key_path(&[SHAPE.key(), &defined.server.name]), Why::server(Verb::Define, defined, item));
    let is_left = render.offer(render.key(&render.usual_target(Holds::Servers, ""), path, table.into(), why)).is_some();
    match item {
        Some(item) if is_left => {
            render.fall_short(item, Enforcement::None, NO_PERSONAL_LAYER, "put it into your global profile")
        }
        Some(item) if !defined.server.deny_tools.is_empty() => {
            let remedy = "add `on-demand`, so that the gateway withholds them";
            render.fall_short(item, Enforcement::Partial, "Cursor cannot hide a server's tools", remedy);
        }
        _ => {}
    }
}

pub fn is_server(table: &Value) -> bool {
    table["command"].is_string() || table["url"].is_string()
}

pub fn read(name: &str, table: &Value) -> Result<Server> {
    let mut fields = Fields::of(name, table);
    let server = common::servers::read(&mut fields, Some("http"))?;
    if server.templates().any(|text| ["${workspaceFolder", "${userHome}"].iter().any(|own| text.contains(own))) {
        return Err(fields.invalid("it holds a variable that only Cursor's editor knows"));
    }
    Ok(Server { extra: fields.rest, ..common::servers::with_templates(server, |text| text.replace("${env:", "${")) })
}
