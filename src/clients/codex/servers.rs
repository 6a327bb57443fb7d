//! Servers in Codex's format, which has no variable references.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{config, flaws, protections, validity};
use crate::clients::table::{Fields, drop_empty, number, strings};
use crate::clients::{Render, TableShape, Why};
use crate::context::{DefinedServer, Item};
use crate::model::variables::{self, Part};
use crate::model::{
    Code, Content, Diagnostic, Enforcement, Found, Kind, Origin, Result, Scope, Server, Span, Spanned, Transport, Verb,
    key_path, secrets,
};

pub static SHAPE: TableShape = TableShape {
    at: &["mcp_servers", "*"],
    yields: false,
    fields: &[
        "command",
        "args",
        "env",
        "env_vars",
        "url",
        "bearer_token_env_var",
        "http_headers",
        "env_http_headers",
        "enabled",
        "disabled_tools",
        "startup_timeout_sec",
        "startup_timeout_ms",
        "tool_timeout_sec",
    ],
    normalise: |table| {
        drop_empty(table, SHAPE.fields);
        table.retain(|key, value| key != "enabled" || *value != true);
        if let Some(milliseconds) = table.shift_remove("startup_timeout_ms").as_ref().and_then(Value::as_f64) {
            table.entry("startup_timeout_sec").or_insert(number(milliseconds / 1000.0));
        }
        for variable in table.get_mut("env_vars").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(name) = forwarded_name(variable) {
                *variable = name.into();
            }
        }
        for (_, list) in table.iter_mut().filter(|(key, _)| ["env_vars", "disabled_tools"].contains(&key.as_str())) {
            list.as_array_mut().into_iter().for_each(|list| list.sort_by(|a, b| a.as_str().cmp(&b.as_str())));
        }
    },
};

/// The variable that a member of `env_vars` takes from Codex's own environment.
fn forwarded_name(member: &Value) -> Option<&str> {
    member.as_str().or(member["name"].as_str().filter(|_| member.get("source").is_none_or(|it| it == "local")))
}

pub fn is_valid_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_:@/.-".contains(c))
}

pub fn define(render: &mut Render, defined: &DefinedServer, item: Option<&Item>) {
    let mut writer = Writer { defined, table: Map::new(), problems: Vec::new() };
    writer.write();
    let Writer { mut table, problems, .. } = writer;
    render.out.diagnostics.extend(problems);
    let name = &defined.server.name;
    if let Some(item) = item.filter(|_| name == flaws::RESERVED_SERVER) {
        let problem =
            Diagnostic::warning(Code::InvalidServer, format!("Codex skips the server `{name}`: its name is reserved"));
        render.out.diagnostics.push(problem.at(&defined.span, "defined here").with_help("rename it"));
        render.rule_out(item, "Codex skips it, because its name is reserved", "rename it");
    }
    let extended = defined.fields.transport.is_none() && item.is_some();
    let is_teams = item.is_none_or(|item| item.origin == Origin::Project);
    for rival in render.namesakes(Kind::Server, name) {
        if matches!(rival.origin, Origin::User | Origin::Managed) && !render.is_global() {
            // A personal table can keep the user's denials, but the team's stays as it is committed.
            let mut strict = table.clone();
            let loosened = protections::tighten(
                &[SHAPE.key(), name],
                &mut strict,
                rival.table.as_ref().unwrap_or(&Value::Null),
                true,
            );
            let clash = clash(render, defined, &table, rival, loosened.first().filter(|_| is_teams));
            render.out.diagnostics.extend(clash.filter(|_| !extended));
            let is_unasked = item.and_then(Item::decision).is_some_and(|it| it.layer.scope() == Scope::Shared);
            render.out.diagnostics.extend(overridden_switch(render, defined, rival).filter(|_| is_unasked));
            table = if is_teams { table } else { strict };
        }
    }
    let is_stdio = table.contains_key("command");
    let why = Why::server(Verb::Define, defined, item);
    let entry = render.key(&config::file(render), key_path(&[SHAPE.key(), name]), table.into(), why);
    // Flags can add keys to a table and replace them, but remove none.
    let committed = render.view.committed.entries.get(&entry.slot).and_then(|it| match &it.content {
        Content::Value(table) => Some(table),
        Content::File(_) => None,
    });
    let below =
        render.namesakes(Kind::Server, name).into_iter().filter_map(|it| it.table.as_ref()).filter(|_| extended);
    match item
        .filter(|_| below.chain(committed).any(|table| table.get(if is_stdio { "url" } else { "command" }).is_some()))
    {
        Some(item) => {
            let reason = "Codex cannot change the transport of a server that another file defines";
            render.fall_short(item, Enforcement::None, reason, "give yours another name with `for codex { name … }`");
        }
        None if item.is_some_and(has_personal_secret) => config::set_secret(render, entry, item),
        None => config::set(render, entry, item),
    }
}

/// The project's table says `enabled = true`, since another server of its name must not keep it from a teammate.
fn overridden_switch(render: &Render, defined: &DefinedServer, user: &Found) -> Option<Diagnostic> {
    let place = user.place.as_ref().filter(|_| user.table.as_ref().is_some_and(|it| it["enabled"] == false))?;
    let (name, file) = (&defined.server.name, render.view.project.display(&place.file));
    let message = format!("Codex starts the project's server `{name}`, though {file} turns off one of that name");
    let help = "say which you mean in ctx.local.kdl: `enable server NAME` or `disable server NAME`";
    let problem = Diagnostic::warning(Code::OverriddenSwitch, message).at(&defined.span, "defined here");
    Some(problem.with_help(help.replace("NAME", name)))
}

/// What a committed profile spells out is no secret.
fn has_personal_secret(item: &Item) -> bool {
    item.decisions.iter().any(|decision| decision.rule.is_none() && decision.layer.scope() == Scope::Personal)
        && item.server().is_some_and(|defined| secrets::refuse_literals(&defined.server).is_err())
}

/// Codex merges the user's table into the project's, key by key. `loosened` is a key that protects the user.
fn clash(
    render: &Render,
    defined: &DefinedServer,
    table: &Map<String, Value>,
    user: &Found,
    loosened: Option<&String>,
) -> Option<Diagnostic> {
    let (theirs, file) = (user.table.as_ref()?, render.view.project.display(&user.place.as_ref()?.file));
    let is_lent = |key: &&str| match theirs.get(*key) {
        Some(Value::Object(fields)) => {
            fields.keys().any(|field| table.get(*key).and_then(|it| it.get(field)).is_none())
        }
        lent => lent.is_some() && !table.contains_key(*key),
    };
    let harm = if theirs.get(if table.contains_key("command") { "url" } else { "command" }).is_some() {
        "has the other transport, so Codex would refuse to start".to_owned()
    } else if let Some(key) = loosened {
        format!("has a stricter `{key}` that the project's would replace")
    } else {
        let key = ["env", "http_headers", "env_http_headers", "bearer_token_env_var"].into_iter().find(is_lent)?;
        format!("would lend its `{key}` to the project's")
    };
    let (name, project_file) = (&defined.server.name, super::surfaces::CONFIG.path);
    let message = format!("Codex merges server `{name}` in {project_file} with yours in {file}, which {harm}");
    Some(Diagnostic::error(Code::CodexClash, message).at(&defined.span, "defined here").with_help(format!(
        "give the project's server its own name with `for codex {{ name \"project-{name}\" }}`, or rename yours"
    )))
}

pub fn switch(render: &mut Render, item: &Item, on: bool) {
    let (target, why) = (config::file(render), Why::switch(item, on));
    if render.switch_kept_table(item, &target, on) {
        return;
    }
    if !on && render.is_committed(Verb::Define, item) && render.is_committed(Verb::Disable, item) {
        return;
    }
    let table = match (item.foreign(), item.server()) {
        (Some(found), _) => found.table.as_ref(),
        (None, Some(_)) => None,
        // No stub is safe for a server that only some teammates have.
        (None, None) => return,
    };
    let in_this_file =
        item.foreign().is_some_and(|it| matches!(it.origin, Origin::Project | Origin::Parent) || render.is_global());
    let enabled = |path: &[&str]| render.key(&target, key_path(&[path, &["enabled"]].concat()), json!(on), why.clone());
    if let Some(plugin) = item.found().and_then(|found| found.parent.as_ref()) {
        let server = item.name.split_once(':').map_or(item.name.as_str(), |(_, server)| server);
        return config::set(render, enabled(&["plugins", plugin, SHAPE.key(), server]), Some(item));
    }
    let entry = enabled(&[SHAPE.key(), &item.key]);
    if on
        || (in_this_file
            && (render.writes(&target) || !render.is_personal() || render.is_committed(Verb::Disable, item)))
    {
        return config::set(render, entry, Some(item));
    }
    // A table without a transport stops Codex wherever the real one is not read.
    let is_stdio = table.map_or_else(
        || item.server().is_some_and(|it| it.server.wrap || matches!(it.server.transport, Transport::Stdio { .. })),
        |table| table.get("command").is_some(),
    );
    config::set(render, render.key(&target, key_path(&[SHAPE.key(), &item.key]), stub(is_stdio), why), Some(item));
}

/// A table that turns a namesake off, and starts nothing even if it is turned on.
pub fn stub(is_stdio: bool) -> Value {
    if is_stdio {
        json!({ "enabled": false, "command": "false" })
    } else {
        json!({ "enabled": false, "url": "http://127.0.0.1:1/" })
    }
}

struct Writer<'a> {
    defined: &'a DefinedServer,
    table: Map<String, Value>,
    problems: Vec<Diagnostic>,
}

impl Writer<'_> {
    fn write(&mut self) {
        let DefinedServer { server, fields, span } = self.defined;
        if !is_valid_name(&server.name) {
            let message = format!("Codex cannot start a server called `{}`", server.name);
            let problem = Diagnostic::error(Code::Inexpressible, message).at(
                fields.name.as_ref().map_or(span, |name| &name.span),
                "Codex allows letters, digits and _ : @ / . -",
            );
            self.problems.push(problem.with_help("rename it, or add `for codex { name … }` or `client=claude`"));
        }
        let at_transport = self.defined.transport_span();
        let has_variable = |text: &String| variables::names(text).next().is_some();
        match &server.transport {
            Transport::Stdio { program, args } => {
                if args.iter().chain([program]).any(has_variable) {
                    self.refuse(at_transport, "a variable in a command's arguments");
                }
                self.set("command", json!(program));
                self.set("args", json!(args));
                self.environment();
            }
            Transport::Http { url } if has_variable(url) => self.refuse(at_transport, "a variable in a URL"),
            Transport::Http { url } => {
                self.set("url", json!(url));
                self.headers();
            }
            Transport::Sse { .. } => self.refuse(at_transport, "the SSE transport"),
        }
        self.set("disabled_tools", json!(server.deny_tools));
        self.table.extend(server.startup_timeout.map(|it| ("startup_timeout_sec".into(), number(it))));
        self.table.extend(server.tool_timeout.map(|it| ("tool_timeout_sec".into(), number(it))));
        // `enabled`, `args` and `env_vars` are always there, to shut out those of a user's server of the same name.
        drop_empty(&mut self.table, &["env", "http_headers", "env_http_headers", "disabled_tools"]);
        self.set("enabled", json!(true));
        self.table.extend(server.extra.clone());
        if !server.extra.is_empty() && self.problems.is_empty() {
            self.check_extra();
        }
    }

    fn check_extra(&mut self) {
        let DefinedServer { server, fields, span } = self.defined;
        for (path, help) in validity::server_faults(&self.table.clone().into()) {
            let message =
                format!("Codex would refuse to start, because of `{}` in server `{}`", path.join("."), server.name);
            let written = fields.extra.get(&path[0]).map_or(span, |it| &it.span);
            self.problems
                .push(Diagnostic::error(Code::RefusedKey, message).at(written, "not for Codex").with_help(help));
        }
    }

    fn environment(&mut self) {
        let (mut literal, mut forwarded) = (Vec::new(), Vec::new());
        for (key, value) in &self.defined.server.env {
            match variables::parts(value)[..] {
                [] | [Part::Text(_)] => literal.push((key, value)),
                [Part::Variable { name, default: None }] if name == key => forwarded.push(key),
                [Part::Variable { default: None, .. }] => self.refuse_field(key, true, "a variable under another name"),
                [Part::Variable { .. }] => self.refuse_field(key, true, "a variable's default"),
                _ => self.refuse_field(key, true, "a variable inside a longer value"),
            }
        }
        self.set("env", strings(literal));
        self.set("env_vars", json!(forwarded));
    }

    fn headers(&mut self) {
        let (mut literal, mut forwarded) = (Vec::new(), Map::new());
        for (key, value) in &self.defined.server.headers {
            match variables::parts(value)[..] {
                [] | [Part::Text(_)] => literal.push((key, value)),
                [Part::Variable { name, default: None }] => drop(forwarded.insert(key.clone(), json!(name))),
                [Part::Text("Bearer "), Part::Variable { name, default: None }]
                    if key.eq_ignore_ascii_case(AUTHORIZATION) =>
                {
                    self.set("bearer_token_env_var", json!(name));
                }
                _ if value.contains(":-") => self.refuse_field(key, false, "a variable's default"),
                _ => self.refuse_field(key, false, "a variable inside a longer header"),
            }
        }
        self.set("http_headers", strings(literal));
        self.set("env_http_headers", forwarded.into());
    }

    fn set(&mut self, key: &str, value: Value) {
        self.table.insert(key.to_owned(), value);
    }

    fn refuse_field(&mut self, key: &str, is_env: bool, what: &str) {
        let DefinedServer { fields, span, .. } = self.defined;
        let written: Option<&Spanned<String>> = if is_env { fields.env.get(key) } else { fields.headers.get(key) };
        self.refuse(written.map_or(span, |written| &written.span), what);
    }

    fn refuse(&mut self, span: &Span, what: &str) {
        let help = "add `wrap` to the server, give Codex another value in `for codex { … }`, \
                    or leave Codex out with `client=claude`";
        let message = format!("Codex cannot express {what}, which server `{}` needs", self.defined.server.name);
        self.problems.push(Diagnostic::error(Code::Inexpressible, message).at(span, "not for Codex").with_help(help));
    }
}

const AUTHORIZATION: &str = "Authorization";

/// `enabled` is a switch and no part of the definition, so it is left out.
pub fn read(name: &str, table: &Value) -> Result<Server> {
    let mut fields = Fields::of(name, table);
    let transport = match (fields.take("command")?, fields.take("url")?) {
        (Some(program), None) => Transport::Stdio { program, args: fields.take("args")?.unwrap_or_default() },
        (None, Some(url)) => Transport::Http { url },
        _ => return Err(fields.invalid("it needs either a `command` or a `url`")),
    };
    let mut server = Server::new(name, transport);
    server.env = fields.take("env")?.unwrap_or_default();
    for member in fields.take::<Vec<Value>>("env_vars")?.unwrap_or_default() {
        let name = forwarded_name(&member).ok_or_else(|| fields.invalid("its `env_vars` are not all local"))?;
        server.env.entry(name.to_owned()).or_insert_with(|| variables::spelled(name));
    }
    server.headers = fields.take("http_headers")?.unwrap_or_default();
    let forwarded: IndexMap<String, String> = fields.take("env_http_headers")?.unwrap_or_default();
    server.headers.extend(forwarded.into_iter().map(|(header, variable)| (header, variables::spelled(&variable))));
    let bearer = fields.take::<String>("bearer_token_env_var")?;
    server
        .headers
        .extend(bearer.map(|variable| (AUTHORIZATION.to_owned(), format!("Bearer {}", variables::spelled(&variable)))));
    server.deny_tools = fields.take("disabled_tools")?.unwrap_or_default();
    let milliseconds = fields.take::<f64>("startup_timeout_ms")?;
    server.startup_timeout = fields.take("startup_timeout_sec")?.or(milliseconds.map(|it| it / 1000.0));
    server.tool_timeout = fields.take("tool_timeout_sec")?;
    fields.take::<bool>("enabled")?;
    Ok(Server { extra: fields.rest, ..server })
}
