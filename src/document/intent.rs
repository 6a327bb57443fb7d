//! What a batch of edits means: the value that the file must have afterwards.

use foldhash::HashSet;
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::compare::is_empty;
use super::{Before, Document, Scaffolding};
use crate::model::{Address, Code, Diagnostic, Digest, Edit, KeyPath, Placement, Result};

pub struct Intent<'a> {
    pub document: &'a Document,
    pub notes: &'a mut Scaffolding,
    /// The path of the value being worked on.
    pub path: KeyPath,
}

impl Intent<'_> {
    /// `value` after `edits`, which all lie at or below it. Each container is passed over once.
    pub fn apply(&mut self, mut value: Option<Value>, mut edits: &[&Edit]) -> Result<Option<Value>> {
        let depth = self.path.len();
        let is_here = |edit: &Edit| edit.address.path().len() == depth;
        let replaces = |edit: &&Edit| is_here(edit) && !matches!(edit.address, Address::Member(..));
        if let Some(last) = edits.iter().rposition(replaces) {
            value.clone_from(&edits[last].after);
            edits = &edits[last + 1..];
            self.forget_created();
        }
        let (members, fields): (Vec<&Edit>, Vec<&Edit>) = edits.iter().partition(|edit| is_here(edit));
        if let Some(Value::Array(array)) = self.container(&mut value, &members, Value::Array(Vec::new()))? {
            edit_members(array, &members);
        }
        if let Some(Value::Object(object)) = self.container(&mut value, &fields, Map::new().into())? {
            self.edit_fields(object, &fields)?;
        }
        Ok(value)
    }

    /// A value that is set as a whole is wanted as it is, even with empty containers.
    fn forget_created(&mut self) {
        let below = self.notes.range(self.path.clone()..).take_while(|(path, _)| path.starts_with(&self.path));
        let created: Vec<_> = below.filter(|(_, it)| **it == Before::Absent).map(|(path, _)| path.clone()).collect();
        for path in created {
            self.notes.remove(&path);
        }
    }

    /// `value`, if there are `edits` for it. Where one puts something in, it must be a container like `empty`.
    fn container<'v>(
        &mut self,
        value: &'v mut Option<Value>,
        edits: &[&Edit],
        empty: Value,
    ) -> Result<Option<&'v mut Value>> {
        if edits.iter().any(|edit| edit.after.is_some()) {
            match value {
                Some(found) if kind(found) != kind(&empty) => return Err(self.wrong_type(found, &empty)),
                Some(_) => {}
                None => {
                    self.notes.insert(self.path.clone(), Before::Absent);
                    *value = Some(empty);
                }
            }
        }
        Ok(value.as_mut().filter(|_| !edits.is_empty()))
    }

    fn edit_fields(&mut self, object: &mut Map<String, Value>, edits: &[&Edit]) -> Result<()> {
        let mut by_key: IndexMap<&String, Vec<&Edit>> = IndexMap::new();
        for edit in edits {
            by_key.entry(&edit.address.path()[self.path.len()]).or_default().push(edit);
        }
        let (mut removed, mut first) = (HashSet::default(), Map::new());
        for (key, edits) in by_key {
            self.path.push(key.clone());
            let goes_first = |edit: &&Edit| edit.placement == Placement::First && edit.address.path() == self.path;
            let is_first = !object.contains_key(key) && edits.iter().any(goes_first);
            match self.apply(object.get_mut(key).map(Value::take), &edits)? {
                Some(value) if is_first => _ = first.insert(key.clone(), value),
                Some(value) => _ = object.insert(key.clone(), value),
                None => _ = removed.insert(key),
            }
            self.path.pop();
        }
        let rest = std::mem::replace(object, first);
        object.extend(rest.into_iter().filter(|(key, _)| !removed.contains(key)));
        Ok(())
    }

    fn wrong_type(&self, found: &Value, wanted: &Value) -> Diagnostic {
        let (file, found, wanted) = (&self.document.source().name, kind(found), kind(wanted));
        let what = if self.path.is_empty() { file.clone() } else { format!("`{}` in {file}", self.path.join(".")) };
        Diagnostic::error(Code::WrongType, format!("{what} is {found}, where {wanted} is needed"))
            .in_file(file)
            .at(self.document.span(&self.path).as_ref(), format!("this is {found}"))
            .with_help(format!("make it {wanted}, or remove it"))
    }

    /// Removes the containers in `value` that ctx created and that are empty, unless somebody commented in them.
    pub fn prune(&mut self, value: &mut Value) {
        let Value::Object(object) = value else { return };
        object.retain(|key, child| {
            self.path.push(key.clone());
            self.prune(child);
            let commented = || self.document.is_commented(&self.path);
            let goes = is_empty(child) && self.notes.get(&self.path) == Some(&Before::Absent) && !commented();
            self.path.pop();
            !goes
        });
    }
}

/// A member that is already there is not added again, so that an edit can be replayed.
fn edit_members(array: &mut Vec<Value>, edits: &[&Edit]) {
    let mut outcomes = IndexMap::new();
    for edit in edits {
        if let Address::Member(_, digest) = edit.address {
            outcomes.insert(digest, edit.after.as_ref());
        }
    }
    let mut present = HashSet::default();
    array.retain(|member| {
        let digest = Digest::of_value(member);
        let is_first_set = |after: &Value| Digest::of_value(after) == digest && !present.contains(&digest);
        let stays = outcomes.get(&digest).is_none_or(|after| after.is_some_and(is_first_set));
        present.extend(stays.then_some(digest));
        stays
    });
    array.extend(outcomes.into_values().flatten().filter(|member| present.insert(Digest::of_value(member))).cloned());
}

pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}
