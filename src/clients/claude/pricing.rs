//! Claude Code names each tool and defers its schema, unless it is told otherwise.

use super::{Probe, discover};
use crate::clients::Search;
use crate::clients::finder::Finder;
use crate::clients::probe::{Driver, Price, Pricing};
use crate::files::Project;
use crate::model::{Client, Offer, Server};

const TOOL_SEARCH: &str = "ENABLE_TOOL_SEARCH";
/// Claude cuts instructions and descriptions here.
const TEXT_BYTES: usize = 4096;
/// With the heading, which all servers share.
const INSTRUCTIONS_FRAME: usize = 145;

impl Pricing for Probe {
    fn is_eager(&self, project: &Project) -> bool {
        let search = Search::for_settings(project);
        let settings = discover::settings_files(&Finder::new(&search, Client::Claude));
        let set = settings.iter().rev().find_map(|it| it.get(&["env", TOOL_SEARCH]).as_str());
        set.or_else(|| project.machine.variable(TOOL_SEARCH)?.to_str()).is_some_and(|it| ["false", "0"].contains(&it))
    }

    fn price(&self, server: &Server, offer: &Offer, is_eager: bool) -> Price {
        let (prefix, frame) = (self.tool_prefix(&server.name).len(), INSTRUCTIONS_FRAME + server.name.len());
        let is_whole = is_eager || server.extra.get("alwaysLoad").is_some_and(|it| *it == true);
        let tools = offer.tools.iter().map(|tool| match is_whole {
            true => {
                let frame = r#"{"name":"","description":"","input_schema":},"#.len();
                frame + prefix + tool.name.len() + tool.description_bytes.min(TEXT_BYTES) + tool.schema_bytes
            }
            false => prefix + tool.name.len() + r"\n".len(),
        });
        Price { base: offer.instruction_bytes(frame).min(frame + TEXT_BYTES), tools: tools.collect() }
    }

    fn plugin_root_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PLUGIN_ROOT")
    }
}
