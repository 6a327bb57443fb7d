//! Reading and writing the fields of a server's table.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::finder::strings as texts;
use crate::files::Machine;
use crate::model::variables::{self, Part};
use crate::model::{Code, Diagnostic, Result, Transport};

/// A table from which the known fields are taken one by one, so that the rest remains.
pub struct Fields<'a> {
    pub server: &'a str,
    pub rest: Map<String, Value>,
}

impl<'a> Fields<'a> {
    pub fn of(server: &'a str, table: &Value) -> Self {
        Self { server, rest: table.as_object().cloned().unwrap_or_default() }
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        // Serde's message would quote the value, which may be a secret.
        let parse =
            |value| serde_json::from_value(value).map_err(|_| self.invalid(&format!("its `{key}` has the wrong type")));
        let value = self.rest.get(key).cloned().map(parse).transpose()?;
        self.rest.shift_remove(key);
        Ok(value)
    }

    pub fn invalid(&self, why: &str) -> Diagnostic {
        Diagnostic::error(Code::InvalidServer, format!("server `{}` cannot be read: {why}", self.server))
    }
}

/// Drops the empty arrays and tables among `fields`, which mean the same as none.
pub fn drop_empty(table: &mut Map<String, Value>, fields: &[&str]) {
    table.retain(|key, value| {
        let is_empty = value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty);
        !is_empty || !fields.contains(&key.as_str())
    });
}

pub fn strings<'a>(pairs: impl IntoIterator<Item = (&'a String, &'a String)>) -> Value {
    pairs.into_iter().map(|(key, value)| (key.clone(), Value::from(value.as_str()))).collect::<Map<_, _>>().into()
}

/// A whole number is written without a fraction.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

/// How the server in a client's `table` is reached.
pub fn transport(table: &Value, is_stdio: bool) -> Transport {
    let text = |key: &str| table[key].as_str().unwrap_or_default().to_owned();
    if is_stdio {
        Transport::Stdio { program: text("command"), args: texts(&table["args"]).map(str::to_owned).collect() }
    } else {
        Transport::Http { url: text("url") }
    }
}

/// `transport` as it is started on this machine, which is what a list of servers is held against.
pub fn as_started(transport: &Transport, machine: &Machine) -> Transport {
    match transport {
        Transport::Stdio { program, args } => Transport::Stdio {
            program: expanded(program, machine),
            args: args.iter().map(|word| expanded(word, machine)).collect(),
        },
        Transport::Http { url } | Transport::Sse { url } => Transport::Http { url: expanded(url, machine) },
    }
}

/// `text` with the variables that have a value filled in.
pub fn expanded(text: &str, machine: &Machine) -> String {
    let fill = |part| match part {
        Part::Text(text) => text.to_owned(),
        Part::Variable { name, default } => (machine.variable(name).and_then(|it| it.to_str()).or(default))
            .map_or_else(|| variables::spelled(name), str::to_owned),
    };
    variables::parts(text).into_iter().map(fill).collect()
}
