//! `server` nodes for the servers that were made by hand.

use indexmap::{IndexMap, IndexSet};

use super::credentials::redact;
use super::proposal::{Node, Section};
use super::{Adopter, Notes};
use crate::clients::adapter;
use crate::model::{Client, Found, Kind, Server};
use crate::profile::edit::{Field, ServerText};

/// One client's server, without its credentials.
struct Own {
    client: Client,
    server: Server,
    variables: Vec<String>,
    is_on: bool,
}

pub fn nodes(adopter: &Adopter, notes: &mut Notes) -> Vec<Node> {
    let all = adopter.clients.iter().flat_map(|&client| adopter.survey.of_kind(client, Kind::Server));
    let mut by_name: IndexMap<_, Vec<&Found>> = IndexMap::new();
    all.for_each(|found| by_name.entry(found.name.as_str()).or_default().push(found));
    let mut nodes = Vec::new();
    for (name, namesakes) in by_name {
        let new = namesakes.iter().filter(|found| (adopter.is_new)(found));
        let owns: Vec<_> = new.filter_map(|found| read(found, notes)).collect();
        let variables: IndexSet<_> = owns.iter().flat_map(|own| own.variables.clone()).collect();
        let node = match &owns[..] {
            [own] => single(adopter, own, namesakes.len() == 1),
            [first, second] => {
                let is_rival = adopter.share && first.server.transport != second.server.transport;
                notes.rivals.extend(is_rival.then(|| format!("server {name}")));
                Node { fallback: owns.iter().map(|own| alone(adopter, own)).collect(), ..node(&merged(first, second)) }
            }
            _ => continue,
        };
        if variables.is_empty() {
            nodes.push(node);
        } else {
            nodes.push(commented_out(&node.text, &Vec::from_iter(variables.clone())));
            notes.credentials.push((name.to_owned(), variables.into_iter().collect()));
        }
    }
    nodes
}

fn read(found: &Found, notes: &mut Notes) -> Option<Own> {
    let server = adapter(found.client).read_server(&found.name, found.table.as_ref()?);
    let mut server = server.map_err(|problem| notes.leave(format!("server {}", found.name), &problem.message)).ok()?;
    if found.client == Client::Codex {
        // Codex writes a person's approvals to `tools`, and passes over `type`. Both stay in its file.
        server.extra.retain(|key, _| key != "tools" && key != "type");
    }
    let variables = redact(&mut server);
    Some(Own { client: found.client, server, variables, is_on: found.switches.last().is_none_or(|it| it.on) })
}

fn node(text: &ServerText) -> Node {
    Node::new(Section::Servers, text.to_string())
}

fn alone(adopter: &Adopter, own: &Own) -> Node {
    let client = adopter.other_than(own.client).map(|_| own.client);
    Node { loss: Some(format!("server {}", own.server.name)), ..node(&ServerText { client, ..(&own.server).into() }) }
}

fn single(adopter: &Adopter, own: &Own, is_unique: bool) -> Node {
    let other = adopter.other_than(own.client).filter(|_| adopter.share && own.is_on && is_unique);
    let Some(client) = other.filter(|_| own.variables.is_empty()) else { return alone(adopter, own) };
    // The rest has no meaning for another client.
    let server = Server { extra: Default::default(), startup_timeout: None, ..own.server.clone() };
    Node {
        gives: Some(client),
        loss: Some(format!("server {}", own.server.name)),
        fallback: vec![alone(adopter, own)],
        ..node(&merged(own, &Own { client, server, variables: Vec::new(), is_on: true }))
    }
}

/// What both have goes first, and the rest into `for` blocks.
fn merged(first: &Own, second: &Own) -> ServerText {
    let (ours, theirs) = (ServerText::from(&first.server), ServerText::from(&second.server).fields);
    let is_comparable = first.server.is_remote() == second.server.is_remote();
    let is_common = |field: &&Field| theirs.contains(field) && is_comparable;
    let fields: Vec<_> = ours.fields.iter().filter(is_common).cloned().collect();
    let rest = |all: &[Field]| all.iter().filter(|field| !fields.contains(field)).cloned().collect();
    let overrides = vec![(first.client, rest(&ours.fields)), (second.client, rest(&theirs))];
    ServerText { fields, overrides, ..ours }
}

fn commented_out(server: &str, variables: &[String]) -> Node {
    let advice = format!(
        "// It holds a credential. Export {}, uncomment it, then run `ctx apply --force`.",
        variables.join(", ")
    );
    Node::new(Section::Servers, server.lines().fold(advice, |text, line| format!("{text}\n// {line}")))
}
