//! Replacing a server's literal credentials with references.

use indexmap::IndexSet;
use serde_json::Value;

use crate::model::secrets::{self, MASK};
use crate::model::variables;
use crate::model::{Server, Transport};

/// Takes the credentials out of `server`, and returns the variables that now stand for them.
pub fn redact(server: &mut Server) -> Vec<String> {
    let mut redactor = Redactor { server: as_variable(&server.name), variables: IndexSet::new() };
    for (key, value) in &mut server.env {
        // The whole value becomes the variable, which every client can forward.
        if masked(key, value, true) != *value {
            *value = redactor.reference(&as_variable(key));
        }
    }
    for (key, value) in &mut server.headers {
        let (scheme, rest) = value.split_at(value.find(' ').filter(|_| has_scheme(value)).map_or(0, |at| at + 1));
        if masked(key, rest, true) != rest || masked(key, value, true) != *value {
            let purpose = if scheme.is_empty() { key.trim_start_matches(['X', 'x', '-']) } else { "token" };
            *value = format!("{scheme}{}", redactor.fresh(purpose));
        }
    }
    match &mut server.transport {
        Transport::Http { url } | Transport::Sse { url } => redactor.replace(url, "", "token"),
        Transport::Stdio { program, args } => {
            let mut flag = String::new();
            for argument in [program].into_iter().chain(args) {
                let key = if secrets::is_secret_flag(&flag) && !argument.starts_with('-') { &flag } else { "" };
                redactor.replace(argument, key, if key.is_empty() { "token" } else { key });
                flag.clone_from(argument);
            }
        }
    }
    server.extra.iter_mut().for_each(|(key, value)| redactor.replace_within(key, value));
    redactor.variables.into_iter().collect()
}

struct Redactor {
    server: String,
    variables: IndexSet<String>,
}

impl Redactor {
    fn reference(&mut self, variable: &str) -> String {
        self.variables.insert(variable.to_owned());
        format!("${{{variable}}}")
    }

    /// A reference to a variable that no other credential of the server has.
    fn fresh(&mut self, purpose: &str) -> String {
        let first = format!("{}_{}", self.server, as_variable(purpose));
        let mut names = [first.clone()].into_iter().chain((2..).map(|number| format!("{first}_{number}")));
        let name = names.find(|name| !self.variables.contains(name)).unwrap_or_default();
        self.reference(&name)
    }

    fn replace(&mut self, text: &mut String, key: &str, purpose: &str) {
        let hidden = masked(key, text, text.starts_with("http"));
        if hidden == *text {
            return;
        }
        for part in variables::parts(&hidden) {
            if let variables::Part::Variable { name, default: Some(MASK) } = part {
                self.variables.insert(name.to_owned());
            }
        }
        let hidden = hidden.replace(&format!(":-{MASK}}}"), "}");
        let mut pieces = hidden.split(MASK);
        *text = pieces.next().unwrap_or_default().to_owned();
        text.extend(pieces.map(|piece| self.fresh(purpose) + piece));
    }

    fn replace_within(&mut self, key: &str, value: &mut Value) {
        match value {
            Value::String(text) => self.replace(text, key, key),
            Value::Array(members) => members.iter_mut().for_each(|member| self.replace_within(key, member)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| self.replace_within(key, field)),
            _ => {}
        }
    }
}

/// `text`, the value of `key`, with its credentials masked. `by_looks` also takes long random words for such.
fn masked(key: &str, text: &str, by_looks: bool) -> String {
    let is_bare_reference = text.strip_prefix('$').is_some_and(|name| name == as_variable(name));
    let path = Vec::from_iter((secrets::is_secret_name(key) && !is_bare_reference).then(|| key.to_owned()));
    let hidden = secrets::mask_value(&path, &text.into(), &|_| false);
    let hidden = hidden.as_str().unwrap_or_default();
    let words = hidden.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    words
        .filter(|word| by_looks && secrets::looks_random(word))
        .fold(hidden.to_owned(), |text, word| text.replace(word, MASK))
}

fn has_scheme(header: &str) -> bool {
    header.split_once(' ').is_some_and(|(word, _)| ["bearer", "basic", "token"].contains(&word.to_lowercase().as_str()))
}

fn as_variable(name: &str) -> String {
    if variables::is_name(name) && !name.contains(char::is_lowercase) {
        return name.to_owned();
    }
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_uppercase();
    if variables::is_name(&name) { name } else { format!("MCP_{name}") }
}
