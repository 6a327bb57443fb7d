//! Finding things in a request.

use regex::Regex;
use serde_json::Value;

/// Every object in `value`, in document order.
pub fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => [value].into_iter().chain(fields.values().flat_map(objects)).collect(),
        Value::Array(members) => members.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

/// The text in a message or in a tool's result.
pub fn texts(value: &Value) -> Vec<&str> {
    let of =
        |object| ["text", "content", "output"].into_iter().filter_map(move |key| Value::get(object, key)?.as_str());
    objects(value).into_iter().flat_map(of).collect()
}

/// The first group of each match. The crate is built without Unicode's tables, so `pattern` has no `\w`, `\s` or `\b`.
pub fn captures(pattern: &str, text: &str) -> Vec<String> {
    debug_assert!(![r"\w", r"\s", r"\S", r"\b", r"\d"].iter().any(|class| pattern.contains(class)));
    let pattern = Regex::new(pattern).expect("the pattern is a constant");
    pattern.captures_iter(text).map(|groups| groups[1].to_owned()).collect()
}

/// `name` with `filler` for all but ASCII letters, digits and what is `kept`.
pub fn plain_name(name: &str, kept: &str, filler: char) -> String {
    name.chars().map(|it| if it.is_ascii_alphanumeric() || kept.contains(it) { it } else { filler }).collect()
}
