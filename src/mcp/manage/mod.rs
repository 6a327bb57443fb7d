//! The tools of `integrate manage`, for clients that have no screen for their servers.

mod inspect;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::gateway::AskUser;
use super::{Profiles, restart};
use crate::model::{Diagnostic, Diagnostics};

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
}

const READ_ONLY: [&str; 3] = ["list_servers", "server_details", "server_health"];

pub fn tools() -> Vec<Value> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Tool>().to_value();
    let tools = schema["oneOf"].as_array().into_iter().flatten().map(|variant| {
        let (name, mut input) = (&variant["properties"]["name"]["const"], variant["properties"]["arguments"].clone());
        if input["properties"].is_null() {
            input["properties"] = json!({});
        }
        let annotations = json!({"readOnlyHint": READ_ONLY.iter().any(|it| name == it)});
        json!({"name": name, "description": variant["description"], "inputSchema": input, "annotations": annotations})
    });
    tools.collect()
}

pub fn run(profiles: &Profiles, name: &str, arguments: Value, _: AskUser) -> Result<String, Diagnostics> {
    let call = json!({"name": name, "arguments": arguments});
    let tool = Tool::deserialize(&call).map_err(|cause| Diagnostic::error("invalid_arguments", cause.to_string()))?;
    match tool {
        Tool::ListServers {} => inspect::list(profiles),
        Tool::ServerDetails { name } => inspect::details(profiles, &name),
        Tool::ServerHealth { name } => inspect::health(profiles, name.as_deref()),
        Tool::RestartServer { name } => Ok(restart::restart(&profiles.host.project, &name)?),
    }
}
