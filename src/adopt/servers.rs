//! `server` nodes for the servers that were made by hand.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::credentials::Redactor;
use super::node::{Node, Role, Section};
use super::{Adopter, Notes};
use crate::clients::adapter;
use crate::model::{Client, Found, Kind, Origin, Scope, Server};
use crate::profile::edit::{Field, ServerText};

/// One client's server.
struct Own<'a> {
    found: &'a Found,
    /// Personal if it comes from a private file.
    scope: Scope,
    /// Only `ctx.local.kdl` gets it with its credentials.
    server: Server,
    /// Those that can stand for its credentials.
    variables: Vec<String>,
}

pub fn nodes(adopter: &Adopter, notes: &mut Notes) -> Vec<Node> {
    let all = adopter.clients.iter().flat_map(|&client| adopter.survey.of_kind(client, Kind::Server));
    let mut by_name: IndexMap<_, Vec<&Found>> = IndexMap::new();
    all.for_each(|found| by_name.entry(found.name.as_str()).or_default().push(found));
    let (mut nodes, mut redactor) = (Vec::new(), Redactor::default());
    for (name, namesakes) in by_name {
        let new = namesakes.iter().filter(|found| (adopter.is_new)(found));
        let all: Vec<_> = new.filter_map(|found| read(adopter, found, &mut redactor, notes)).collect();
        for owns in all.chunk_by(|a, b| a.scope == b.scope) {
            let node = match owns {
                [own] if namesakes.len() == 1 => single(adopter, own, notes),
                [own] => alone(adopter, own),
                [first, second] => pair(adopter, first, second, notes),
                _ => continue,
            };
            let variables = Vec::from_iter(owns.iter().flat_map(|own| own.variables.clone()).collect::<IndexSet<_>>());
            if variables.is_empty() || owns[0].scope == Scope::Personal {
                nodes.push(Node { scope: owns[0].scope, ..node });
            } else {
                nodes.push(commented_out(&node.text, &variables));
                notes.credentials.push((name.to_owned(), variables));
            }
        }
    }
    nodes
}

fn read<'a>(adopter: &Adopter, found: &'a Found, redactor: &mut Redactor, notes: &mut Notes) -> Option<Own<'a>> {
    let server = adapter(found.client).read_server(&found.name, found.table.as_ref()?);
    let mut server = server.map_err(|problem| notes.leave(found.label(), &problem.message)).ok()?;
    let survey = adopter.survey;
    let is_private = found.origin == Origin::Local
        || found.place.as_ref().is_some_and(|place| survey.scope_of(&place.file) == Scope::Personal);
    let scope = if is_private { Scope::Personal } else { Scope::Shared };
    match found.client {
        Client::Claude => {
            server.deny_tools = denied_tools(adopter, &found.name).map(str::to_owned).collect();
            let may_take = adopter.may_repeat && survey.scope_of(&survey.settings(found.client).path) <= scope;
            server.deny_tools.retain(|_| may_take);
        }
        // Codex writes a person's approvals to `tools`, and passes over `type`. Both stay in its file.
        Client::Codex => server.extra.retain(|key, _| key != "tools" && key != "type"),
    }
    let variables =
        if is_private { Redactor::default().redact(&mut server.clone()) } else { redactor.redact(&mut server) };
    Some(Own { found, scope, server, variables })
}

/// The tools of `server` that Claude Code's settings deny by name.
fn denied_tools<'a>(adopter: &'a Adopter, server: &'a str) -> impl Iterator<Item = &'a str> {
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let tools = denials_for(adopter, server).filter_map(|rest| rest.strip_prefix("__"));
    tools.filter(move |tool| is_plain(server) && is_plain(tool))
}

/// What follows the name of `server` in the rules that deny some or all of its tools.
fn denials_for<'a>(adopter: &'a Adopter, server: &'a str) -> impl Iterator<Item = &'a str> {
    let rules = adopter.survey.settings(Client::Claude).denials();
    let rests = rules.filter_map(move |rule| rule.as_str()?.strip_prefix("mcp__")?.strip_prefix(server));
    rests.filter(|rest| rest.is_empty() || rest.starts_with("__"))
}

fn node(text: &ServerText) -> Node {
    Node::new(Section::Servers, text.to_string())
}

fn alone(adopter: &Adopter, own: &Own) -> Node {
    let client = adopter.other_than(own.found.client).map(|_| own.found.client);
    Node { loss: Some(own.found.label()), ..node(&ServerText { client, ..(&own.server).into() }) }
}

/// A server that only one client has.
fn single(adopter: &Adopter, own: &Own, notes: &mut Notes) -> Node {
    let other = adopter.other_than(own.found.client).filter(|_| adopter.share && own.variables.is_empty());
    let Some(other) = other else { return alone(adopter, own) };
    if let Some(why) = reason_to_withhold(adopter, own, other) {
        notes.withhold(own.found.label(), &why);
        return alone(adopter, own);
    }
    // The rest has no meaning for another client.
    let plain = Server { extra: Default::default(), startup_timeout: None, ..own.server.clone() };
    let dropped: Vec<_> = own.server.extra.keys().map(|key| format!("`{key}`")).collect();
    let remark = format!("{} gets {} without {}.", other.title(), own.found.label(), dropped.join(", "));
    Node {
        role: Role::Shares,
        remark: (!dropped.is_empty()).then_some(remark),
        loss: Some(own.found.label()),
        fallback: vec![alone(adopter, own)],
        ..node(&merged((own.found.client, &own.server), (other, &plain)))
    }
}

fn reason_to_withhold(adopter: &Adopter, Own { found, server, .. }: &Own, other: Client) -> Option<String> {
    // Claude Code ignores `disabled`, but whoever wrote it does not want the server elsewhere.
    if found.switches.last().is_some_and(|it| !it.on) || server.extra.get("disabled").is_some_and(|it| *it == true) {
        return Some("it is marked as off".to_owned());
    }
    if found.client == Client::Claude && denials_for(adopter, &found.name).count() > server.deny_tools.len() {
        return Some("Codex would get tools that Claude Code's settings deny".to_owned());
    }
    // One program can serve several purposes, so the names must be alike too.
    let is_like = |a: &Found, b: &Found| a.name.to_lowercase().contains(&b.name.to_lowercase());
    let is_twin = |it: &&Found| endpoint(it).eq(endpoint(found)) && (is_like(it, found) || is_like(found, it));
    let twin = adopter.survey.of_kind(other, Kind::Server).find(is_twin)?;
    Some(format!("{} has it under the name {}", other.title(), twin.name))
}

/// A server's address, or its command line.
fn endpoint(found: &Found) -> impl Iterator<Item = &Value> {
    let table = found.table.as_ref().unwrap_or(&Value::Null);
    [&table["url"], &table["command"]].into_iter().chain(table["args"].as_array().into_iter().flatten())
}

/// A name that both clients have.
fn pair(adopter: &Adopter, first: &Own, second: &Own, notes: &mut Notes) -> Node {
    let (a, b) = (&first.server, &second.server);
    if adopter.share && (&a.transport, &a.env, &a.headers) != (&b.transport, &b.env, &b.headers) {
        notes.rivals.insert(first.found.label());
    }
    let fallback = vec![alone(adopter, first), alone(adopter, second)];
    Node { fallback, ..node(&merged((first.found.client, a), (second.found.client, b))) }
}

/// What both have goes first, and the rest into `for` blocks.
fn merged((first, a): (Client, &Server), (second, b): (Client, &Server)) -> ServerText {
    let (ours, theirs) = (ServerText::from(a), ServerText::from(b).fields);
    let is_common = |field: &&Field| theirs.contains(field) && a.is_remote() == b.is_remote();
    let fields: Vec<_> = ours.fields.iter().filter(is_common).cloned().collect();
    let rest = |all: &[Field]| all.iter().filter(|field| !fields.contains(field)).cloned().collect();
    let overrides = vec![(first, rest(&ours.fields)), (second, rest(&theirs))];
    ServerText { fields, overrides, ..ours }
}

fn commented_out(server: &str, variables: &[String]) -> Node {
    let variables = variables.join(", ");
    let advice =
        format!("// It holds a credential. Uncomment it and run `ctx apply --force` once you export {variables}.");
    Node::new(Section::CommentedOut, server.lines().fold(advice, |text, line| format!("{text}\n// {line}")))
}
