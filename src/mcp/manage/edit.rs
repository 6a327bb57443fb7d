//! What the model asks for, as an edit of the personal profile.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::{Draft, Resolution, Toggle};
use crate::model::{Diagnostic, Diagnostics, GATEWAY, Kind, Result, Transport};
use crate::profile::edit::{self, Field, ServerBlock, ServerText};

pub enum Edit {
    Toggle(Toggle),
    Add(Fields),
    Configure(Fields),
    Remove(String),
    Wrap(String, bool),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    name: String,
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

impl Edit {
    /// The server that gets a personal definition.
    pub fn defines(&self) -> Option<&str> {
        match self {
            Self::Add(Fields { name, .. }) | Self::Configure(Fields { name, .. }) | Self::Wrap(name, _) => Some(name),
            Self::Toggle(_) | Self::Remove(_) => None,
        }
    }

    /// `now` has read `draft` as it is.
    pub fn apply(&self, now: &Resolution, draft: Draft) -> Result<Draft, Diagnostics> {
        let servers = || now.context().listed().filter(|item| item.kind == Kind::Server && item.name != GATEWAY);
        let file = draft.file;
        match self {
            Self::Toggle(Toggle { kind: Kind::Server, name, on: false, .. }) if name == GATEWAY => {
                Err(invalid("`ctx` serves these tools, so nothing here could turn it back on").into())
            }
            Self::Toggle(toggle) => {
                now.toggle(draft, &Toggle { name: now.whole_name(toggle.kind, &toggle.name)?, ..toggle.clone() })
            }
            Self::Add(Fields { name, .. }) if servers().any(|item| item.name == *name) => {
                let problem = Diagnostic::error("duplicate", format!("there is a server `{name}` already"));
                Err(problem.with_help("configure_server changes it").into())
            }
            Self::Add(fields) => {
                let node = ServerText { name: fields.name.clone(), fields: fields.lines()?, ..ServerText::default() };
                draft.edit(|editor| editor.append(&node.to_string()))
            }
            Self::Configure(fields) => match fields.lines()? {
                lines if lines.is_empty() => Err(invalid("give at least one field to change").into()),
                lines => draft.edit(|editor| configure(editor, &fields.name, lines)),
            },
            Self::Remove(name) => draft.edit(|editor| match editor.remove_server(name, None)? {
                true => Ok(()),
                false => Err(Diagnostic::error("not_defined", format!("{file} does not define server `{name}`"))
                    .with_help("`disable` turns it off wherever it is defined")
                    .into()),
            }),
            Self::Wrap(name, _) if servers().any(|item| item.name == *name && item.is_behind_gateway()) => {
                Err(invalid(&format!("`{name}` is a namespace, which ctx always runs itself")).into())
            }
            Self::Wrap(name, on) => {
                let mut namesakes = servers().filter(|item| item.name == *name).peekable();
                let is_known = namesakes.peek().is_some();
                let is_wrapped = namesakes.any(|item| item.server().is_some_and(|it| it.server.wrap));
                if is_known && is_wrapped == *on { Ok(draft) } else { draft.edit(|editor| wrap(editor, name, *on)) }
            }
        }
    }
}

/// Switching back takes out the node that the switch has added, so that no copy of the server stays behind.
fn wrap(editor: &mut edit::Draft, name: &str, on: bool) -> Result<(), Diagnostics> {
    if editor.source().text.contains(&extension(name, vec![Field::Wrap(!on)])) {
        return editor.remove_server(name, None).map(drop);
    }
    configure(editor, name, vec![Field::Wrap(on)])
}

fn configure(editor: &mut edit::Draft, name: &str, fields: Vec<Field>) -> Result<(), Diagnostics> {
    let block = ServerBlock { name, client: None, within: None };
    if editor.has_server(block) {
        return fields.iter().try_for_each(|field| editor.set_field(block, field));
    }
    editor.append(&extension(name, fields))
}

fn extension(name: &str, fields: Vec<Field>) -> String {
    ServerText { name: name.to_owned(), extend: true, fields, ..ServerText::default() }.to_string()
}

impl Fields {
    fn lines(&self) -> Result<Vec<Field>> {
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
    Diagnostic::error("invalid_arguments", message)
}
