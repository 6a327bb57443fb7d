//! The tools of `integrate manage`, for clients that have no screen for their servers.

mod change;
mod fields;
mod inspect;

use std::sync::LazyLock;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::object::Object;
use super::{Profiles, profiles, protocol, restart};
use crate::engine::{Toggle, Wish};
use crate::model::{Diagnostics, Kind};
use change::AskUser;
use fields::Fields;

/// Each variant is a tool, and its comments are what the model reads.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
enum Tool {
    /// List every MCP server with its state, and the profiles.
    ListServers {},
    /// Show a server's definition, with its secrets masked.
    ServerDetails { name: String },
    /// Start each approved server, or the one named, and report whether it works.
    ServerHealth { name: Option<String> },
    /// Restart a wrapped or loaded server.
    RestartServer { name: String },
    /// Turn a server, or an item of another kind, on for this user.
    Enable(Target),
    /// Turn a server, or an item of another kind, off for this user.
    Disable(Target),
    /// Choose one of the profiles, or none.
    SwitchProfile { name: Option<String> },
    /// Add a server for this user. It runs only once the user has approved it.
    AddServer(Fields),
    /// Change the given fields of a server for this user. A changed command runs only once the user has approved it.
    ConfigureServer(Fields),
    /// Remove what this user's own profile says of a server.
    RemoveServer { name: String },
    /// Run a server under ctx, which restarts it after a crash or on request.
    WrapServer { name: String },
    /// Let the client start a server directly again.
    UnwrapServer { name: String },
}

const READ_ONLY: [&str; 3] = ["list_servers", "server_details", "server_health"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Target {
    /// A name, or a glob.
    name: String,
    #[serde(default = "server")]
    kind: Kind,
}

fn server() -> Kind {
    Kind::Server
}

pub static TOOLS: LazyLock<Vec<Object>> = LazyLock::new(|| {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Tool>().to_value();
    schema["oneOf"].as_array().into_iter().flatten().filter_map(definition).collect()
});

/// The tool that one `variant` of the schema describes.
fn definition(variant: &Value) -> Option<Object> {
    let (name, mut input) =
        (variant["properties"]["name"]["const"].as_str()?, variant["properties"]["arguments"].clone());
    input.as_object_mut()?.entry("properties").or_insert(json!({}));
    Some(protocol::tool(name, variant["description"].as_str()?, &input, READ_ONLY.contains(&name)))
}

pub fn has_tool(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.get::<String>("name").as_deref() == Some(name))
}

pub fn run(profiles: &Profiles, name: &str, arguments: Value, ask_user: AskUser) -> Result<String, String> {
    let call = json!({"name": name, "arguments": arguments});
    let tool = Tool::deserialize(&call).map_err(|cause| cause.to_string())?;
    dispatch(profiles, tool, &call, ask_user).map_err(profiles::explain)
}

fn dispatch(profiles: &Profiles, tool: Tool, call: &Value, ask_user: AskUser) -> Result<String, Diagnostics> {
    let toggle = |Target { name, kind }, on| Wish::Toggle(Toggle { kind, name, on, client: None });
    let change = match tool {
        Tool::ListServers {} => return inspect::list(profiles),
        Tool::ServerDetails { name } => return inspect::details(profiles, &name),
        Tool::ServerHealth { name } => return inspect::health(profiles, name.as_deref()),
        Tool::RestartServer { name } => return Ok(restart::restart(&profiles.host.project, &name)?),
        Tool::Enable(target) => toggle(target, true),
        Tool::Disable(target) => toggle(target, false),
        Tool::SwitchProfile { name } => Wish::Switch(name),
        Tool::AddServer(fields) => Wish::Add(fields.name.clone(), fields.lines()?),
        Tool::ConfigureServer(fields) => Wish::Configure(fields.name.clone(), fields.lines()?),
        Tool::RemoveServer { name } => Wish::Remove(name),
        Tool::WrapServer { name } => Wish::Wrap(name, true),
        Tool::UnwrapServer { name } => Wish::Wrap(name, false),
    };
    change::make(&profiles.own(), &change, call, ask_user)
}
