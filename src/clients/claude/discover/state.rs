//! The parts of `~/.claude.json` that decide what loads. The rest can run to many megabytes.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::clients::claude::{Home, project_key};
use crate::clients::finder::{Config, Finder};
use crate::model::Origin;

#[derive(Default)]
pub struct State {
    pub user: Option<Config>,
    /// The table at `projects` and `key`, under those same keys.
    pub local: Option<Config>,
    pub key: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Outline<'a> {
    mcp_servers: Value,
    #[serde(borrow)]
    projects: HashMap<String, &'a RawValue>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct ProjectState {
    mcp_servers: Value,
    disabled_mcp_servers: Value,
    disabled_mcpjson_servers: Value,
    has_trust_dialog_accepted: Value,
    has_claude_md_external_includes_approved: Value,
}

impl State {
    pub fn read(finder: &Finder, home: Option<&Home>) -> Self {
        let Some(file) = home.and_then(|home| finder.read(&home.state_file)) else { return Self::default() };
        let Ok(outline) = serde_json::from_str::<Outline>(file.text.trim_start_matches('\u{feff}')) else {
            // For its diagnostic.
            finder.parse_config(file, Origin::User);
            return Self::default();
        };
        let key = project_key(finder.project);
        let own = outline.projects.get(&key).filter(|_| !finder.project.global);
        let own = own.and_then(|raw| serde_json::from_str::<ProjectState>(raw.get()).ok());
        let local = own.and_then(|own| finder.excerpt(&file, Origin::Local, &json!({ "projects": { &key: own } })));
        Self { user: finder.excerpt(&file, Origin::User, &json!({ "mcpServers": outline.mcp_servers })), local, key }
    }

    /// The keys that lead to `name` in this project's table.
    pub fn keys<'a>(&'a self, name: &'a str) -> [&'a str; 3] {
        ["projects", &self.key, name]
    }

    pub fn has(&self, flag: &str) -> bool {
        self.local.as_ref().is_some_and(|local| *local.get(&self.keys(flag)) == true)
    }
}
