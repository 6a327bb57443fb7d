//! Front matter is YAML in name only: the clients also take `description: Use when: tests fail`.

use serde_json::{Map, Value};

use crate::model::limits;

type Fields = Map<String, Value>;

pub fn fields(block: &str) -> Fields {
    if block.len() > limits::FRONT_MATTER_BYTES {
        return entries(block).filter_map(verbatim).collect();
    }
    block.lines().map(plain).collect::<Option<_>>().or_else(|| yaml(block)).unwrap_or_else(|| loose(block))
}

/// A line that YAML would read as a key and its very text. Most are, and this is far quicker than a parser.
fn plain(line: &str) -> Option<(String, Value)> {
    let (key, value) = line.split_once(": ")?;
    let value = value.trim_matches([' ', '\t']);
    let is_keyword = ["true", "false", "null"].iter().any(|word| value.eq_ignore_ascii_case(word));
    let is_text = value.starts_with(char::is_alphabetic) && !is_keyword && !value.contains('#');
    (is_key(key) && is_text).then(|| (key.to_owned(), value.into()))
}

fn is_key(key: &str) -> bool {
    key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

fn yaml(text: &str) -> Option<Fields> {
    // The budget grows with the text, so aliases cannot multiply it.
    let budget = serde_saphyr::budget! { max_nodes: 64 + 2 * text.len(), max_total_scalar_bytes: 64 + 16 * text.len() };
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        budget: budget,
    };
    serde_saphyr::from_str_with_options(text, options).ok()
}

/// Reads each entry alone, so that one that is not YAML spoils no other.
fn loose(block: &str) -> Fields {
    entries(block).flat_map(|entry| yaml(entry).unwrap_or_else(|| verbatim(entry).into_iter().collect())).collect()
}

/// Each line that starts with a key, together with the lines up to the next.
fn entries(block: &str) -> impl Iterator<Item = &str> {
    let mut rest = block;
    std::iter::from_fn(move || {
        let mut lines = rest.split_inclusive('\n');
        let first = lines.next()?.len();
        let continues = |line: &&str| !line.split_once(':').is_some_and(|(key, _)| is_key(key));
        let entry;
        (entry, rest) = rest.split_at(first + lines.take_while(continues).map(str::len).sum::<usize>());
        Some(entry)
    })
}

fn verbatim(entry: &str) -> Option<(String, Value)> {
    let (key, value) = entry.split_once(':').filter(|(key, _)| is_key(key))?;
    let lines: Vec<_> = value.lines().map(str::trim).collect();
    Some((key.to_owned(), lines.join("\n").trim().into()))
}
