//! From the snippet in a server's README to what a profile can hold.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::{Captures, Regex};

use super::credentials::{Redactor, as_variable};
use crate::clients::read_snippet;
use crate::model::{Code, Diagnostic, Result, Server, Transport, nearest, some_of, variables};

/// How other clients spell a variable: `${env:A}`, `${input:a}`, `{env:A}`, and `$A` alone or after a scheme.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$?\{(?:env|input):([A-Za-z0-9_.-]+)\}|(^| )\$([A-Z_][A-Z0-9_]+)$").expect("the pattern is valid")
});

/// Whether an argument is a snippet, or the `-` that stands for one on stdin.
pub fn is_snippet(text: &str) -> bool {
    text == "-" || text.trim_start().starts_with(['{', '"', '['])
}

/// The servers in `text`, or the one called `name`, and what the user must know of them. Credentials and their
/// placeholders become variables.
pub fn pasted(name: Option<&str>, text: &str) -> Result<(Vec<Server>, Vec<String>)> {
    let mut servers = read_snippet(text)?;
    let names: Vec<_> = servers.iter().map(|server| server.name.clone()).collect();
    match (name, &mut servers[..]) {
        (Some(name), [only]) => only.name = name.to_owned(),
        (Some(name), _) => servers.retain(|server| server.name == name),
        (None, [only]) if only.name.is_empty() => {
            return Err(Diagnostic::error(Code::InvalidName, "the snippet does not say what the server is called")
                .with_help("give a name before it: `ctx add server NAME '{…}'`"));
        }
        (None, _) => {}
    }
    if let Some(name) = name.filter(|_| servers.is_empty()) {
        let close = nearest(name, names.iter().map(String::as_str)).map(|it| format!("did you mean `{it}`?"));
        return Err(Diagnostic::error(Code::UnknownName, format!("the snippet has no server `{name}`"))
            .with_help(close.unwrap_or_else(|| format!("it has {}; without a name, all are added", some_of(&names)))));
    }
    let (mut remarks, mut redactor) = (Vec::new(), Redactor::default());
    for server in &mut servers {
        let dropped: Vec<_> = std::mem::take(&mut server.extra).keys().map(|key| format!("`{key}`")).collect();
        respell(server);
        redactor.redact(server);
        let name = &server.name;
        if !dropped.is_empty() {
            let keys = dropped.join(", ");
            remarks.push(format!("Left out of server {name}: {keys}. An `extra` line passes such a key to a client."));
        }
        let needed = Vec::from_iter(server.templates().flat_map(variables::names).collect::<IndexSet<_>>());
        if !needed.is_empty() {
            remarks.push(format!("Server {name} reads {} from your environment.", needed.join(", ")));
        }
    }
    Ok((servers, remarks))
}

fn respell(server: &mut Server) {
    for (key, value) in &mut server.env {
        // It may be called anything there, and every client can forward a variable under its own name.
        let is_asked_for = value.starts_with("${input:") && value.find('}') == Some(value.len() - 1);
        if variables::is_name(key) && (is_asked_for || (value.starts_with('<') && value.ends_with('>'))) {
            *value = variables::spelled(key);
        }
    }
    let words: Vec<_> = match &mut server.transport {
        Transport::Stdio { program, args } => args.iter_mut().chain([program]).collect(),
        Transport::Http { url } | Transport::Sse { url } => vec![url],
    };
    for text in words.into_iter().chain(server.env.values_mut()).chain(server.headers.values_mut()) {
        let own = |found: &Captures| match found.get(1) {
            Some(name) if found[0].contains("env:") => variables::spelled(name.as_str()),
            Some(name) => variables::spelled(&as_variable(name.as_str())),
            None => found[2].to_owned() + &variables::spelled(&found[3]),
        };
        *text = REFERENCE.replace_all(text, own).replace("${workspaceFolder}", ".");
    }
}
