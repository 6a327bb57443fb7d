//! What changes inside one entry, field by field and with secrets masked.

use std::collections::HashSet;

use serde_json::Value;
use similar::{Algorithm, DiffTag, TextDiff};

use super::style::{safe, shortened};
use crate::context::Context;
use crate::model::secrets::{is_secret_name, mask_document, mask_value};
use crate::model::{Address, Content, Kind, Verb};
use crate::plan::{Action, Change};

const VALUE_COLUMNS: usize = 100;

/// The `env` and header values that the profile spells out, so that showing them gives nothing away.
#[derive(Default)]
pub struct Masker<'a>(HashSet<&'a str>);

impl<'a> Masker<'a> {
    pub fn of(context: &'a Context) -> Self {
        let fields = context.items.iter().filter_map(|item| item.server()).map(|defined| &defined.fields);
        let open = fields.flat_map(|it| it.env.iter().chain(&it.headers)).filter(|(name, _)| !is_secret_name(name));
        Self(open.map(|(_, value)| value.as_str()).collect())
    }

    pub fn value(&self, path: &[String], value: &Value) -> Value {
        mask_value(path, value, &|text| self.0.contains(text))
    }

    pub fn document(&self, text: &str) -> String {
        mask_document(text, &|text| self.0.contains(text))
    }

    /// One short text for each thing that `change` does.
    pub fn details(&self, change: &Change) -> Vec<String> {
        let (mut details, path) = (Vec::new(), change.slot.address.path().to_vec());
        match (&change.before, &change.after) {
            _ if matches!(change.action, Action::Adopt | Action::Forget) => {}
            (Some(Content::Value(before)), Some(Content::Value(after))) => {
                self.compare(&mut path.clone(), path.len(), (Some(before), Some(after)), &mut details);
            }
            (Some(Content::File(before)), Some(Content::File(after))) => {
                if before.normalised() != after.normalised() {
                    details.push(
                        before.text().zip(after.text()).map_or("new content".into(), |(old, new)| lines(old, new)),
                    );
                }
                if before.executable != after.executable {
                    details.push(if after.executable { "executable" } else { "not executable" }.to_owned());
                }
            }
            (None, Some(Content::Value(value))) | (Some(Content::Value(value)), None) => {
                details.extend(self.summary(change, &self.value(&path, value)));
            }
            _ => {}
        }
        details
    }

    fn summary(&self, change: &Change, value: &Value) -> Option<String> {
        let words = |value: &Value| value.as_array().into_iter().flatten().map(word).collect::<Vec<_>>();
        let text = match (change.subject.verb, change.subject.kind) {
            (Verb::Define, Some(Kind::Server)) => match value.get("command") {
                Some(program) => [vec![word(program)], words(&value["args"])].concat().join(" "),
                None => word(value.get("url")?),
            },
            (Verb::Define, None) if matches!(change.slot.address, Address::Member(..)) => value.to_string(),
            (Verb::Define, None) => format!("= {value}"),
            (Verb::Define, Some(_)) => crate::report::style::count(value.as_str()?.lines().count(), "line"),
            _ => return None,
        };
        Some(shortened(&safe(text), VALUE_COLUMNS))
    }

    fn compare(
        &self,
        path: &mut Vec<String>,
        root: usize,
        pair: (Option<&Value>, Option<&Value>),
        out: &mut Vec<String>,
    ) {
        let name = if path.len() > root { format!("{}: ", safe(path[root..].join("."))) } else { String::new() };
        let shown = |value: &Value| shortened(&safe(value), VALUE_COLUMNS);
        let masked = |value| self.value(path, value);
        let is_table = |value: Option<&Value>| value.is_none_or(Value::is_object);
        let text = match pair {
            (before, after) if before == after => return,
            (before, after) if is_table(before) && is_table(after) => {
                let keys = [after, before].into_iter().flatten().filter_map(Value::as_object).flat_map(|it| it.keys());
                for key in keys.collect::<indexmap::IndexSet<_>>() {
                    path.push(key.clone());
                    self.compare(
                        path,
                        root,
                        (before.and_then(|it| it.get(key)), after.and_then(|it| it.get(key))),
                        out,
                    );
                    path.pop();
                }
                return;
            }
            (Some(Value::String(old)), Some(Value::String(new))) if old.contains('\n') || new.contains('\n') => {
                lines(old, new)
            }
            (before, after) if before.is_none_or(Value::is_array) && after.is_none_or(Value::is_array) => {
                let members = |value: Option<Value>| {
                    value.iter().filter_map(Value::as_array).flatten().map(shown).collect::<Vec<_>>()
                };
                members_changed(&members(before.map(masked)), &members(after.map(masked)))
            }
            (Some(before), Some(after)) => format!("{} → {}", shown(&masked(before)), shown(&masked(after))),
            (None, Some(after)) => format!("+ {}", shown(&masked(after))),
            (before, None) => format!("- {}", before.map(masked).as_ref().map(shown).unwrap_or_default()),
        };
        out.push(format!("{name}{text}"));
    }
}

/// A command's word, quoted where it would not read as one.
pub fn word(value: &Value) -> String {
    let plain = |text: &&str| !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c == '"');
    value.as_str().filter(plain).map_or_else(|| value.to_string(), str::to_owned)
}

fn members_changed(old: &[String], new: &[String]) -> String {
    let mut parts = Vec::new();
    for (tag, gone, come) in similar::capture_diff_slices(Algorithm::Myers, old, new).iter().map(|op| op.as_tag_tuple())
    {
        if tag != DiffTag::Equal {
            parts.extend(old[gone].iter().map(|member| format!("- {member}")));
            parts.extend(new[come].iter().map(|member| format!("+ {member}")));
        }
    }
    if parts.is_empty() { "a masked value changes".to_owned() } else { parts.join(" ") }
}

fn lines(old: &str, new: &str) -> String {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let diff = TextDiff::configure().timeout(super::DIFF_TIME).diff_lines(&old, &new);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let (added, removed) = changed.fold((0, 0), |sum, op| (sum.0 + op.new_range().len(), sum.1 + op.old_range().len()));
    format!("lines: +{added} -{removed}")
}
