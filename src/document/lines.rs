//! A file of plain lines, such as git's `info/exclude`, as an array of strings.

use serde_json::Value;

use super::compare::{Fate, align};
use super::text::{body_start, line_end_of, with_whole_lines, without_line_end};

fn whole_lines(text: &str) -> impl Iterator<Item = &str> {
    text[body_start(text)..].split_inclusive('\n')
}

pub fn read(text: &str) -> Value {
    whole_lines(text).map(without_line_end).collect()
}

pub fn can_hold(value: &Value) -> bool {
    value.as_str().is_some_and(|line| !line.contains(['\r', '\n']))
}

pub fn rewrite(text: &str, old: &Value, new: &Value) -> String {
    let (Value::Array(old), Value::Array(new)) = (old, new) else { return text.to_owned() };
    with_whole_lines(text, |text| {
        let lines: Vec<&str> = whole_lines(text).collect();
        let line_end = line_end_of(text);
        let mut result = text[..body_start(text)].to_owned();
        for fate in align(old, new) {
            match fate {
                Fate::Becomes(index, line) if old[index] == *line => result.push_str(lines[index]),
                Fate::Becomes(_, line) | Fate::Comes(line) => result.extend([line.as_str().unwrap_or(""), line_end]),
                Fate::Goes(_) => {}
            }
        }
        result
    })
}
