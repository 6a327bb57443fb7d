//! Replacing a server's literal credentials with references.

use foldhash::HashMap;
use indexmap::IndexSet;
use serde_json::Value;

use crate::model::secrets::{self, MASK};
use crate::model::{Server, Transport, variables};

#[derive(Default)]
pub struct Redactor {
    /// What each variable stands for, in any server so far.
    values: HashMap<String, String>,
    /// The name of the present server, as a part of a variable's.
    server: String,
    /// Those of the present server.
    variables: IndexSet<String>,
}

impl Redactor {
    /// Takes the credentials out of `server`, and returns the variables that now stand for them.
    pub fn redact(&mut self, server: &mut Server) -> Vec<String> {
        self.server = as_variable(&server.name);
        server.env.iter_mut().for_each(|(key, value)| self.replace_variable(key, value));
        server.headers.iter_mut().for_each(|(key, value)| self.replace_header(key, value));
        match &mut server.transport {
            Transport::Http { url } | Transport::Sse { url } => self.replace(url, ""),
            Transport::Stdio { program, args } => {
                let mut flag = String::new();
                for argument in [program].into_iter().chain(args) {
                    let is_announced = secrets::is_secret_flag(&flag) && !argument.starts_with('-');
                    if let Some(password) = secrets::login_password(&flag, argument) {
                        let mut password = argument.split_off(password.start);
                        self.replace(&mut password, "password");
                        *argument += &password;
                    }
                    if let Some((key, value)) = argument.split_once(':').filter(|it| has_scheme(it.1.trim_start())) {
                        let start = argument.len() - value.trim_start().len();
                        let (key, mut value) = (key.to_owned(), argument.split_off(start));
                        self.replace_header(&key, &mut value);
                        *argument += &value;
                    }
                    self.replace(argument, if is_announced { &flag } else { "" });
                    flag.clone_from(argument);
                }
            }
        }
        server.extra.iter_mut().for_each(|(key, value)| self.replace_within(key, value));
        self.variables.drain(..).collect()
    }

    /// The whole value becomes the variable of its own name, which every client can forward, unless that stands
    /// for another credential.
    fn replace_variable(&mut self, key: &str, value: &mut String) {
        if masked(key, value, true) != *value {
            let name = as_variable(key);
            let is_free = self.values.entry(name.clone()).or_insert_with(|| value.clone()) == value;
            *value = if is_free { self.reference(&name) } else { self.fresh(key) };
        }
    }

    fn replace_header(&mut self, key: &str, value: &mut String) {
        let (scheme, rest) = value.split_at(value.find(' ').filter(|_| has_scheme(value)).map_or(0, |at| at + 1));
        if masked(key, rest, true) != rest || masked(key, value, true) != *value {
            let own = key.strip_prefix("X-").or(key.strip_prefix("x-")).unwrap_or(key);
            *value = format!("{scheme}{}", self.fresh(if scheme.is_empty() { own } else { "token" }));
        }
    }

    fn reference(&mut self, variable: &str) -> String {
        self.variables.insert(variable.to_owned());
        variables::spelled(variable)
    }

    /// A reference to a variable that no other credential of the server has.
    fn fresh(&mut self, purpose: &str) -> String {
        let first = format!("{}_{}", self.server, as_variable(purpose));
        let mut names = [first.clone()].into_iter().chain((2..).map(|number| format!("{first}_{number}")));
        let name = names.find(|name| !self.variables.contains(name)).unwrap_or_default();
        self.reference(&name)
    }

    /// `text` is the value of `key`, which may be empty.
    fn replace(&mut self, text: &mut String, key: &str) {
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
        for piece in pieces {
            let reference = self.fresh(purpose(key, text, piece));
            text.extend([&reference, piece]);
        }
    }

    fn replace_within(&mut self, key: &str, value: &mut Value) {
        match value {
            Value::String(text) => self.replace(text, key),
            Value::Array(members) => members.iter_mut().for_each(|member| self.replace_within(key, member)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| self.replace_within(key, field)),
            _ => {}
        }
    }
}

/// What to call a credential in the value of `key` that stands between `before` and `after`.
fn purpose<'a>(key: &'a str, before: &'a str, after: &str) -> &'a str {
    let assigned = before.strip_suffix('=').and_then(|it| it.rsplit(|c| !is_word_character(c)).next());
    match assigned.filter(|name| !name.is_empty()) {
        Some(name) => name,
        None if before.ends_with(':') && after.starts_with('@') => "password",
        None if key.is_empty() => "token",
        None => key,
    }
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-".contains(c)
}

/// `text`, the value of `key`, with its credentials masked. `by_looks` also takes long random words for such.
fn masked(key: &str, text: &str, by_looks: bool) -> String {
    let is_bare_reference = text.strip_prefix('$').is_some_and(|name| name == as_variable(name));
    let path = Vec::from_iter((secrets::is_secret_name(key) && !is_bare_reference).then(|| key.to_owned()));
    let hidden = secrets::mask_value(&path, &text.into(), &|_| false);
    let hidden = hidden.as_str().unwrap_or_default();
    let words = hidden.split(|c| !is_word_character(c));
    words
        .filter(|word| by_looks && secrets::looks_random(word))
        .fold(hidden.to_owned(), |text, word| text.replace(word, MASK))
}

fn has_scheme(header: &str) -> bool {
    header.split_once(' ').is_some_and(|(word, _)| ["bearer", "basic", "token"].contains(&word.to_lowercase().as_str()))
}

pub fn as_variable(name: &str) -> String {
    if variables::is_name(name) && !name.contains(char::is_lowercase) {
        return name.to_owned();
    }
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_uppercase();
    if variables::is_name(&name) { name } else { format!("MCP_{name}") }
}
