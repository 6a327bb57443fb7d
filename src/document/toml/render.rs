//! New TOML text, in a file's own style.

use serde_json::{Map, Value};

use super::Node;
use super::string::{dotted_key, key, multi_line, one_line};
use crate::document::list::Spacing;
use crate::document::text::{indent_at, line_end_of};

/// The longest array that is written on one line.
const SHORT: usize = 100;

/// A whole new file. Nulls, which TOML lacks, are left out.
pub fn to_toml(table: &Map<String, Value>) -> String {
    Style::default().sections(&[], table, false).join("\n")
}

/// A value on one line. Nulls, which TOML lacks, are left out of containers.
pub fn inline_toml(value: &Value) -> String {
    Style::default().inline(value)
}

pub fn can_hold(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Number(number) => number.is_i64() || number.is_f64(),
        Value::Array(members) => members.iter().all(can_hold),
        Value::Object(fields) => fields.values().all(can_hold),
        Value::Bool(_) | Value::String(_) => true,
    }
}

/// Whether a value whose path has `depth` keys reads best under a header: `[mcp_servers.a]` does, its `env` does not.
pub fn wants_header(value: &Value, depth: usize) -> bool {
    match value {
        Value::Object(fields) => depth <= 2 || fields.values().any(|it| it.is_object() || wants_header(it, depth + 1)),
        Value::Array(members) => !members.is_empty() && members.iter().all(Value::is_object),
        _ => false,
    }
}

#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub line_end: &'static str,
    pub single_quotes: bool,
    equals: &'static str,
    header_indent: &'a str,
    pair_indent: &'a str,
}

impl Default for Style<'_> {
    fn default() -> Self {
        Self { line_end: "\n", single_quotes: false, equals: " = ", header_indent: "", pair_indent: "" }
    }
}

impl<'a> Style<'a> {
    pub fn of(text: &str, root: &Node) -> Self {
        let pairs: Vec<_> = root.sections().into_iter().chain([root]).flat_map(Node::pairs).collect();
        let is_tight = !pairs.is_empty() && pairs.iter().all(|pair| &text[pair.key.end..pair.range.start] == "=");
        let opens_with = |quote| pairs.iter().any(|pair| text[pair.range.clone()].starts_with(quote));
        Self {
            line_end: line_end_of(text),
            single_quotes: opens_with('\'') && !opens_with('"'),
            equals: if is_tight { "=" } else { " = " },
            ..Self::default()
        }
    }

    /// This style with the indentation that `table` has.
    pub fn beside(self, text: &'a str, table: &Node) -> Self {
        let header_indent = indent_at(text, table.range.start);
        let pair_indent = table.pairs().last().map_or(header_indent, |pair| indent_at(text, pair.key.start));
        Self { header_indent, pair_indent, ..self }
    }

    pub fn inline(&self, value: &Value) -> String {
        match value {
            Value::String(text) => one_line(text, self.single_quotes),
            Value::Array(members) => self.spacing(value).enclose(['[', ']'], &self.members(members)),
            Value::Object(fields) => {
                let pairs: Vec<_> = present(fields).map(|(name, it)| self.inline_pair(&key(name), it)).collect();
                self.spacing(value).enclose(['{', '}'], &pairs)
            }
            Value::Null => one_line("", false),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
        }
    }

    fn members(&self, members: &[Value]) -> Vec<String> {
        members.iter().filter(|it| !it.is_null()).map(|it| self.inline(it)).collect()
    }

    pub fn inline_pair(&self, key: &str, value: &Value) -> String {
        format!("{key}{}{}", self.equals, self.inline(value))
    }

    pub fn spacing(&self, container: &Value) -> Spacing {
        Spacing::one_line(if container.is_object() { " " } else { "" }, " ")
    }

    /// The value of a pair that has a line to itself, so that it may spread over more.
    pub fn spread(&self, value: &Value) -> String {
        match value {
            Value::String(text) if text.contains('\n') => multi_line(text, self.line_end),
            Value::Array(members) if members.len() > 1 && self.inline(value).len() > SHORT => {
                let mut spacing = Spacing::one_per_line(self.line_end, self.pair_indent, "  ");
                spacing.before_close.insert(0, ',');
                spacing.enclose(['[', ']'], &self.members(members))
            }
            _ => self.inline(value),
        }
    }

    pub fn line(&self, keys: &[String], value: &Value) -> String {
        [self.pair_indent, &dotted_key(keys), self.equals, &self.spread(value), self.line_end].concat()
    }

    /// A line for each field of `value`, whose key is `keys`.
    pub fn dotted_lines(&self, keys: &[String], value: &Value, depth: usize) -> String {
        match value {
            Value::Object(fields) if !fields.is_empty() && wants_header(value, depth) => {
                present(fields).map(|(name, it)| self.dotted_lines(&joined(keys, name), it, depth + 1)).collect()
            }
            _ => self.line(keys, value),
        }
    }

    pub fn header(&self, path: &[String], is_member: bool) -> String {
        let (open, close) = if is_member { ("[[", "]]") } else { ("[", "]") };
        format!("{}{open}{}{close}{}", self.header_indent, dotted_key(path), self.line_end)
    }

    /// The sections for a table, or an array of tables, at `path`.
    pub fn blocks(&self, path: &[String], value: &Value) -> Vec<String> {
        match value {
            Value::Object(table) => self.sections(path, table, false),
            _ => {
                let tables = value.as_array().into_iter().flatten().filter_map(Value::as_object);
                tables.flat_map(|table| self.sections(path, table, true)).collect()
            }
        }
    }

    pub fn sections(&self, path: &[String], table: &Map<String, Value>, is_member: bool) -> Vec<String> {
        let (below, pairs): (Vec<_>, Vec<_>) = present(table).partition(|(_, it)| wants_header(it, path.len() + 1));
        let mut sections = Vec::new();
        if is_member || !pairs.is_empty() || below.is_empty() {
            let header = if path.is_empty() { String::new() } else { self.header(path, is_member) };
            let lines = pairs.into_iter().map(|(name, it)| self.line(std::slice::from_ref(name), it));
            sections.push(std::iter::once(header).chain(lines).collect());
        }
        sections.extend(below.into_iter().flat_map(|(name, it)| self.blocks(&joined(path, name), it)));
        sections
    }
}

fn present(fields: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    fields.iter().filter(|(_, value)| !value.is_null())
}

pub fn joined(path: &[String], key: &str) -> Vec<String> {
    [path, &[key.to_owned()]].concat()
}
