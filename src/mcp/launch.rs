//! From a definition to something that can start: its variables, its environment and its program.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

use indexmap::IndexMap;

use crate::files::Project;
use crate::model::variables::{self, Part};
use crate::model::{Server, secrets};

/// What programs need to find their files, language and network. The client's credentials are not among them.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    "HOME", "PATH", "SHELL", "USER", "LOGNAME", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE",
    "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "CLAUDE_PROJECT_DIR",
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_DIR", "SSL_CERT_FILE",
    "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA",
    "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR",
];

/// Shorter values, such as `1` or `debug`, also occur by chance.
const SHORTEST_SECRET: usize = 6;

/// Where servers and tools run.
#[derive(Clone)]
pub struct Host {
    /// The one in which the client has started.
    pub project: Project,
    pub working_folder: PathBuf,
    /// Takes what servers print besides their messages.
    pub log: fn(&[u8]),
}

impl Host {
    /// `text` with its references resolved.
    pub(super) fn expand(&self, text: &str) -> Result<String, String> {
        variables::parts(text).into_iter().map(|part| self.resolve(part)).collect()
    }

    pub(super) fn resolve(&self, part: Part) -> Result<String, String> {
        let value = match part {
            Part::Text(text) => OsStr::new(text),
            Part::Variable { name, default: Some(default) } => {
                self.project.machine.variable(name).map_or(OsStr::new(default), OsString::as_os_str)
            }
            Part::Variable { name, default: None } => {
                self.project.machine.variables().get(OsStr::new(name)).ok_or_else(|| {
                    format!(
                        "the variable {name} is not set; export it before starting the client, or give it a default"
                    )
                })?
            }
        };
        Ok(value.to_string_lossy().into_owned())
    }

    /// The variables without which `templates` cannot be resolved, and that are not set.
    pub(super) fn unset<'a>(&self, templates: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
        let unresolved = templates.flat_map(variables::parts).filter_map(|part| match part {
            Part::Variable { name, .. } if self.resolve(part).is_err() => Some(name.to_owned()),
            _ => None,
        });
        unresolved.collect()
    }

    /// `program`, ready to start with the curated environment and `env`.
    pub(super) fn command(&self, program: &str, env: &IndexMap<String, String>) -> Result<Command, String> {
        let inherited = |name: &OsStr| INHERITED.iter().any(|known| name.eq_ignore_ascii_case(known));
        let mut variables: Vec<(OsString, OsString)> = (self.project.machine.variables().iter())
            .filter(|(name, _)| inherited(name))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        for (name, value) in env {
            variables.push((name.into(), self.expand(value)?.into()));
        }
        let path = variables.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path);
        let found = which::which_in(self.expand(program)?, path, &self.working_folder)
            .map_err(|_| format!("the program `{program}` was not found, or is not executable"))?;
        let mut command = Command::new(found);
        command.env_clear().envs(variables).current_dir(&self.working_folder);
        Ok(command)
    }

    /// `text`, which `server` may have written, without credentials or the values of its variables.
    pub(super) fn mask(&self, server: &Server, text: &str) -> String {
        let mut text = text.to_owned();
        for name in server.templates().flat_map(variables::names) {
            let value = self.project.machine.variable(name).and_then(|value| value.to_str());
            if let Some(value) = value.filter(|value| value.len() >= SHORTEST_SECRET) {
                text = text.replace(value, &variables::spelled(name));
            }
        }
        for (name, value) in server.env.iter().chain(&server.headers) {
            if secrets::is_secret_name(name) && value.len() >= SHORTEST_SECRET && !value.contains("${") {
                text = text.replace(value, secrets::MASK);
            }
        }
        secrets::mask_text(&text).into_owned()
    }
}
