//! A client's configuration file, and what it holds that no node takes.

use std::path::PathBuf;

use serde_json::Value;

use super::Notes;
use super::survey::Survey;
use crate::clients::{adapter, claude, codex};
use crate::document::{Document, Format};
use crate::files::{Project, to_source};
use crate::model::{Client, Kind, Result, Target};

const KEYS_SHOWN: usize = 3;
/// Where one tool or another looks for servers.
const SERVER_KEYS: [&str; 5] = ["mcpServers", "mcp_servers", "mcp-servers", "servers", "mcp"];
/// What has nodes or notes of its own, and what is no setting.
const SPOKEN_FOR: [&str; 9] = [
    "$schema",
    "agents",
    "deniedMcpServers",
    "developer_instructions",
    "disabledMcpjsonServers",
    "enabledPlugins",
    "plugins",
    "projects",
    "skillOverrides",
];

pub struct Settings {
    pub name: String,
    pub path: PathBuf,
    document: Option<Document>,
}

impl Settings {
    /// The file that holds the switches of `client`: the team's, or the user's for the global profile.
    pub fn of(project: &Project, client: Client) -> Self {
        let target = match (client, project.global) {
            (Client::Claude, false) => Target::Project(claude::settings::SHARED.into()),
            (Client::Claude, true) => claude::settings::personal_file(project),
            (Client::Codex, false) => Target::Project(codex::PROJECT_FILE.into()),
            (Client::Codex, true) => codex::user_file(project),
        };
        Self::at(project, &target)
    }

    /// A file that cannot be read holds nothing. Discovery reports it.
    pub fn at(project: &Project, target: &Target) -> Self {
        Self::read(project, target).unwrap_or_else(|_| Self::empty(project, target))
    }

    pub fn read(project: &Project, target: &Target) -> Result<Self> {
        let (empty, (tree, relative)) = (Self::empty(project, target), project.tree_of(target));
        let (real, blob) = project.reads.read(&tree, &relative)?;
        let parse = |blob| Document::parse(Format::of(target), to_source(blob, &real, &empty.name)?);
        Ok(Self { document: blob.map(parse).transpose()?, ..empty })
    }

    fn empty(project: &Project, target: &Target) -> Self {
        Self { name: project.name(target), path: project.locate(target), document: None }
    }

    pub fn value(&self) -> &Value {
        self.document.as_ref().map_or(&Value::Null, Document::value)
    }

    /// The members of Claude Code's `permissions.deny`.
    pub fn denials(&self) -> impl Iterator<Item = &Value> {
        self.value()["permissions"]["deny"].as_array().into_iter().flatten()
    }

    /// The same file as the client sees it, if it discards it.
    pub fn discard(&mut self) {
        self.document = None;
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        entries(self.value())
    }
}

/// Notes what stays in the files of `client`.
pub fn note_rest(survey: &Survey, client: Client, notes: &mut Notes) {
    let settings = survey.settings(client);
    let keys = settings.entries().map(|(key, _)| key);
    let mut rest: Vec<_> = keys.filter(|key| !SPOKEN_FOR.contains(key) && !SERVER_KEYS.contains(key)).collect();
    if rest.len() > KEYS_SHOWN {
        rest.splice(KEYS_SHOWN.., ["…"]);
    }
    if !rest.is_empty() {
        notes.leave(format!("{} ({})", settings.name, rest.join(", ")), "such settings work where they are");
    }
    note_stray_servers(settings, client, notes);
    if client == Client::Claude && !survey.project.global && survey.of_kind(client, Kind::Server).next().is_none() {
        let servers = Settings::at(survey.project, &Target::Project(adapter(client).servers_file().into()));
        note_stray_servers(&servers, client, notes);
    }
}

/// People bring servers over in the layout of another tool.
fn note_stray_servers(file: &Settings, client: Client, notes: &mut Notes) {
    let (key, holder) = (adapter(client).table_shape().key, adapter(client).servers_file());
    let is_holder = client == Client::Codex || file.name == holder;
    let is_stray = |(name, _): &(&str, &Value)| SERVER_KEYS.contains(name) && !(is_holder && *name == key);
    let nested = file.entries().filter(is_stray).flat_map(|(_, servers)| entries(servers));
    let reaches_server = |table: &Value| table["command"].is_string() || table["url"].is_string();
    let tables = nested.chain(file.entries().filter(|_| is_holder));
    for (name, _) in tables.filter(|(_, table)| reaches_server(table)) {
        let why = format!("{} looks for servers only under `{key}` in {holder}", client.title());
        notes.leave(format!("server {name} in {}", file.name), why);
    }
    let own = entries(&file.value()[key]).filter(|_| client == Client::Codex);
    for (name, _) in own.filter(|(_, table)| !reaches_server(table) && table["enabled"] != false) {
        notes.leave(format!("server {name} in {}", file.name), "it has no `command` or `url`");
    }
}

fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}
