//! A server's fields, as the model gives them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::{Code, Diagnostic, Result, Transport};
use crate::profile::edit::Field;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    pub name: String,
    /// The program, then its arguments.
    command: Option<Vec<String>>,
    url: Option<String>,
    /// Whether the URL speaks the older SSE transport.
    #[serde(default)]
    sse: bool,
    /// Write a secret as ${VARIABLE}.
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    deny_tools: Vec<String>,
    description: Option<String>,
    /// Serve it as a namespace, which needs no restart of the client.
    on_demand: Option<bool>,
    wrap: Option<bool>,
}

impl Fields {
    pub fn lines(&self) -> Result<Vec<Field>> {
        let mut lines = Vec::from_iter(self.description.clone().map(Field::Description));
        lines.extend(self.transport()?.map(Field::Transport));
        lines.extend(self.env.clone().into_iter().map(|(name, value)| Field::Env(name, value)));
        lines.extend(self.headers.clone().into_iter().map(|(name, value)| Field::Header(name, value)));
        lines.extend((!self.deny_tools.is_empty()).then(|| Field::DenyTools(self.deny_tools.clone())));
        lines.extend(self.wrap.map(Field::Wrap).into_iter().chain(self.on_demand.map(Field::OnDemand)));
        Ok(lines)
    }

    fn transport(&self) -> Result<Option<Transport>> {
        Ok(Some(match (self.command.as_deref(), self.url.clone(), self.sse) {
            (None, None, false) => return Ok(None),
            (None, Some(url), false) => Transport::Http { url },
            (None, Some(url), true) => Transport::Sse { url },
            (Some([program, args @ ..]), None, false) => {
                Transport::Stdio { program: program.clone(), args: args.into() }
            }
            (_, None, true) => return Err(invalid("`sse` needs the `url` too")),
            _ => return Err(invalid("give either a `command` with a program, or a `url`")),
        }))
    }
}

fn invalid(message: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidArguments, message)
}
