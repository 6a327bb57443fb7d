//! What a server adds to a client's first request, once its tools are known.

use crate::files::Project;
use crate::model::{Offer, OfferedTool, Server};

/// In bytes.
pub struct Price {
    /// What the server costs while it has any tool, its instructions included.
    pub base: usize,
    /// One for each of the offer's tools.
    pub tools: Vec<usize>,
}

impl Price {
    /// For a client that sends each tool whole, with `frame` bytes around its name, description and schema.
    pub fn of_whole_tools(offer: &Offer, frame: usize, base: usize) -> Self {
        let whole = |tool: &OfferedTool| frame + tool.name.len() + tool.description_bytes + tool.schema_bytes;
        Self { base, tools: offer.tools.iter().map(whole).collect() }
    }
}

pub trait Pricing {
    /// Whether the user's settings have the client send tools whole that it would otherwise only name.
    fn is_eager(&self, _project: &Project) -> bool {
        false
    }

    /// `server` has the name by which the client knows it.
    fn price(&self, server: &Server, offer: &Offer, is_eager: bool) -> Price;

    /// The variable that stands for a plugin's folder in the definitions of its servers.
    fn plugin_root_variable(&self) -> Option<&'static str> {
        None
    }
}
