//! Servers for Copilot, which reads Claude Code's format and its file.

use serde_json::{Value, json};

use crate::clients::claude::SERVER_SHAPE;
use crate::clients::table::Fields;
use crate::clients::{Holds, Render, Why, common};
use crate::context::{DefinedServer, Item};
use crate::model::{Content, Enforcement, Result, Server, Verb, key_path, secrets};

pub fn define(render: &mut Render, defined: &DefinedServer, item: Option<&Item>) {
    let server = &defined.server;
    common::servers::refuse_expansions(render, defined);
    let mut table = common::servers::write(server);
    table.extend((!server.deny_tools.is_empty()).then(|| ("excludeTools".to_owned(), json!(server.deny_tools))));
    let (path, why) = (key_path(&[SERVER_SHAPE.key(), &server.name]), Why::server(Verb::Define, defined, item));
    let left = render.offer(render.key(&render.usual_target(Holds::Servers, ""), path, table.into(), why));
    let Some(Content::Value(table)) = left.map(|entry| entry.content) else {
        return item.into_iter().for_each(|item| render.require_trust(item));
    };
    if let Some(item) = item.filter(|_| secrets::refuse_literals(server).is_err()) {
        let reason = "its literal credential would show in the arguments of `ctx run copilot`";
        return render.fall_short(item, Enforcement::None, reason, "write `${NAME}` and export that variable");
    }
    render.out.overrides.entry(render.client).or_default().entry(SERVER_SHAPE.key()).or_insert(json!({}))
        [&server.name] = table;
    if let Some(item) = item {
        let reason = "Copilot has no file for one person's servers in one project";
        render.fall_short(item, Enforcement::Launcher, reason, "start it with `ctx run copilot`");
    }
}

pub fn is_server(table: &Value) -> bool {
    table["command"].is_string() || table["url"].is_string()
}

pub fn read(name: &str, table: &Value) -> Result<Server> {
    let mut fields = Fields::of(name, table);
    let server =
        common::servers::with_templates(common::servers::read(&mut fields, None)?, common::servers::with_braces);
    Ok(Server { deny_tools: fields.take("excludeTools")?.unwrap_or_default(), extra: fields.rest, ..server })
}
