//! Servers in Claude Code's format.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{flaws, project_key, settings};
use crate::clients::flaw::Flaw;
use crate::clients::table::{Fields, drop_empty};
use crate::clients::{Render, TableShape, Why, common};
use crate::context::{DefinedServer, Item};
use crate::model::restrictions::tool_name;
use crate::model::{
    Address, Code, Diagnostic, Enforcement, Entry, Kind, Origin, Result, Server, Slot, Subject, Target, Verb, key_path,
};

pub const PROJECT_FILE: &str = ".mcp.json";

pub const SHAPE: TableShape = TableShape {
    at: &["mcpServers", "*"],
    yields: false,
    fields: &["type", "command", "args", "env", "url", "headers", "timeout"],
    normalise: |table| {
        drop_empty(table, SHAPE.fields);
        match table.get("type").and_then(Value::as_str) {
            Some("stdio") => drop(table.shift_remove("type")),
            Some("streamable-http") => table["type"] = "http".into(),
            _ => {}
        }
    },
};

pub fn define(render: &mut Render, defined: &DefinedServer, item: Option<&Item>) {
    let server = &defined.server;
    let (project, why) = (render.view.project, Why::server(Verb::Define, defined, item));
    let path = key_path(&[SHAPE.key(), &server.name]);
    let table = Value::from(common::servers::write(server));
    if let Some(item) = item {
        judge(render, item, defined, &table);
    }
    let shared = render.key(&Target::Project(PROJECT_FILE.into()), path, table, why);
    if let Some(entry) = if render.is_global() { Some(shared) } else { render.offer(shared) } {
        let within = if render.is_global() { Vec::new() } else { key_path(&["projects", &project_key(project)]) };
        let address = Address::Key([&within, entry.slot.address.path()].concat());
        let target = super::surfaces::STATE.target(project, "");
        render.put(Entry { slot: Slot { target, address }, ..entry });
    } else if render.is_personal() && item.is_none_or(|item| render.view.approved.contains(&item.name)) {
        // The gateway's entry is ctx's own, and it starts nothing unapproved.
        let why = Why::server(Verb::Approve, defined, item);
        settings::add_member(render, &["enabledMcpjsonServers"], json!(server.name), why);
    }
    for tool in &server.deny_tools {
        let rule = tool_name(&server.name, tool);
        let subject = Subject { verb: Verb::Disable, kind: None, name: rule.clone() };
        settings::add_member(
            render,
            settings::DENY,
            json!(rule),
            Why { subject, asked_by: Some(defined.span.clone()) },
        );
    }
    let Some(item) = item else { return };
    foresee_withdrawal(render, item, &server.name);
    let rivals = render.namesakes(Kind::Server, &server.name);
    if let Some(rival) =
        rivals.iter().find(|it| matches!(it.origin, Origin::Local | Origin::Managed) && it.origin != item.origin)
    {
        render.shadowed(item, rival.origin);
    }
    if let Some(timeout) =
        defined.fields.startup_timeout.as_ref().filter(|_| !item.server().is_some_and(|it| it.server.wrap))
    {
        let note = Diagnostic::note(Code::NoLever, "Claude Code has no start-up timeout for a single server");
        let help = "move it into `for codex { … }`; Claude Code reads MCP_TIMEOUT for all servers";
        render.out.diagnostics.push(note.at(&timeout.span, "for Codex only").with_help(help));
    }
}

/// The user's `disabledMcpjsonServers` will hold for a server that `.mcp.json` does not have yet.
fn foresee_withdrawal(render: &mut Render, item: &Item, name: &str) {
    let is_new = item.found.is_none() && render.is_committed(Verb::Define, item);
    let own = render.inventory().filter(|_| is_new).map(|it| &it.restrictions).into_iter();
    let mut bans = own.flat_map(|restrictions| restrictions.bans_on(name, None, Origin::Project));
    if let Some(ban) = bans.find(|ban| ban.switch.reversible) {
        let reason = format!("{} turns it off", render.view.project.display(&ban.switch.place.file));

        render.fall_short(item, Enforcement::None, reason, "remove it from that file");
    }
}

fn judge(render: &mut Render, item: &Item, DefinedServer { server, fields, span }: &DefinedServer, table: &Value) {
    if let Some(Flaw { cause, help }) = flaws::server(&server.name, table) {
        let message = format!("Claude Code skips the server `{}` in {PROJECT_FILE}: {cause}", server.name);
        render
            .out
            .diagnostics
            .push(Diagnostic::warning(Code::InvalidServer, message).at(span, "defined here").with_help(&help));
        render.rule_out(item, format!("Claude Code skips it, because {cause}"), help);
    }
    let hides_url = item.server().is_some_and(|it| it.server.is_remote() && it.server.wrap);
    for key in flaws::REMOTE_KEYS.iter().filter(|&&key| hides_url && server.extra.contains_key(key)) {
        let message =
            format!("Claude Code ignores `{key}` of server `{}`, since `wrap` makes it a command", server.name);
        let problem = Diagnostic::warning(Code::WrongTransport, message).with_help("remove this line, or `wrap`");
        render.out.diagnostics.push(problem.at(fields.extra.get(*key).map_or(span, |it| &it.span), "does nothing"));
    }
}

/// Tools go by their server's name with `_` for its punctuation, and of two with one name the model gets one.
pub fn report_like_names(render: &mut Render) {
    let mut seen = HashMap::default();
    for defined in render.items().filter(|item| item.wanted && !item.is_behind_gateway()).filter_map(Item::server) {
        let name = &defined.server.name;
        let Some(first) = seen.insert(tool_name(name, ""), name).filter(|first| *first != name) else { continue };
        let message = format!("Claude Code cannot tell the tools of servers `{first}` and `{name}` apart");
        let problem = Diagnostic::warning(Code::DuplicateItem, message).at(&defined.span, "defined here");
        render.out.diagnostics.push(problem.with_help("give one of them another `name`"));
    }
}

pub fn read(name: &str, table: &Value) -> Result<Server> {
    let mut fields = Fields::of(name, table);
    let server = common::servers::read(&mut fields, None)?;
    Ok(Server { extra: fields.rest, ..server })
}
