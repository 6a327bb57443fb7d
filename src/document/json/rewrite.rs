//! Splices the differences between two values into JSON text.

use std::ops::Range;

use serde_json::{Map, Value};

use super::Node;
use super::node::decode_string;
use super::scan::{Item, items};
use super::style::Style;
use crate::document::compare::{Fate, align, is_empty, same};
use crate::document::list::{List, Step};
use crate::document::text::{Splices, body_start, indent_at, line_end_of};
use crate::document::{Before, Scaffolding};
use crate::model::KeyPath;

/// `text` with the value `new` in place of `old`. Arrays that grow member by member (`adds_members`) get a line for
/// each, unless the file has another habit.
pub fn rewrite(
    text: &str,
    root: &Node,
    old: &Value,
    new: &Value,
    adds_members: bool,
    notes: &mut Scaffolding,
) -> String {
    if same(old, new) {
        return text.to_owned();
    }
    let style = Style::of(text, root.range.clone(), !adds_members);
    let (mark, body) = text.split_at(body_start(text));
    if root.range.is_empty() {
        notes.entry(Vec::new()).or_insert_with(|| Before::Blank(body.replace("\r\n", "\n")));
        return format!("{mark}{}{}", style.value(new, Some("")), style.line_end);
    }
    match notes.get(&Vec::new()) {
        Some(Before::Blank(blank)) if is_empty(new) && blank.trim_ascii().is_empty() => {
            format!("{mark}{}", blank.replace('\n', line_end_of(text)))
        }
        _ => {
            let mut rewriter = Rewriter { text, style, notes, path: Vec::new(), splices: Splices::default() };
            rewriter.change(root.range.clone(), old, new, true);
            rewriter.splices.apply(text)
        }
    }
}

struct Rewriter<'a> {
    text: &'a str,
    style: Style<'a>,
    notes: &'a mut Scaffolding,
    /// The path of the value being changed, with an empty key for a member of an array.
    path: KeyPath,
    splices: Splices,
}

/// A container that is being changed.
struct Container {
    items: Vec<Item>,
    /// The indentation of its items, if they stand on lines of their own.
    indent: Option<String>,
}

impl Rewriter<'_> {
    /// `has_room` says that the value has a line to itself, so that it may spread over more.
    fn change(&mut self, range: Range<usize>, old: &Value, new: &Value, has_room: bool) {
        let is_open = is_empty(old) && self.text[range.clone()].contains('\n');
        let spreads = is_open || has_room && !self.style.is_short(new);
        let outer = spreads.then(|| indent_at(self.text, range.start));
        if !(old.is_object() && new.is_object() || old.is_array() && new.is_array()) {
            return self.splices.replace(range, self.style.value(new, outer));
        }
        let items = items(self.text, range.clone());
        let list = List::new(self.text, range, items.iter().map(|it| it.key.start..it.value.end).collect());
        let outer = outer.filter(|_| items.is_empty());
        let indent = outer.map(|outer| self.style.deeper(outer)).or(list.indent().map(str::to_owned));
        let container = Container { items, indent };
        let steps = match (old, new) {
            (Value::Object(old), Value::Object(new)) => self.fields(&container, old, new),
            (Value::Array(old), Value::Array(new)) => self.members(&container, old, new),
            _ => Vec::new(),
        };
        list.edit(&steps, &self.style.spacing(new, outer), &self.path, self.notes, &mut self.splices);
    }

    fn fields(&mut self, object: &Container, old: &Map<String, Value>, new: &Map<String, Value>) -> Vec<Step> {
        let keys: Vec<_> = object.items.iter().map(|item| decode_string(&self.text[item.key.clone()])).collect();
        let last_of_each: indexmap::IndexMap<_, _> = keys.iter().zip(0..).collect();
        for (key, index) in last_of_each {
            if let (Some(old), Some(new)) = (old.get(key), new.get(key)) {
                self.descend(object, index, key, old, new);
            }
        }
        let present =
            keys.iter().zip(0..).map(|(key, at)| if new.contains_key(key) { Step::Keep(at) } else { Step::Drop(at) });
        let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
        let indent = self.indent_for_new(object);
        present.chain(added.map(|(key, value)| Step::Add(self.style.field(key, value, indent)))).collect()
    }

    fn members(&mut self, array: &Container, old: &[Value], new: &[Value]) -> Vec<Step> {
        let indent = self.indent_for_new(array);
        let step = |fate| match fate {
            Fate::Becomes(index, new) => {
                self.descend(array, index, "", &old[index], new);
                Step::Keep(index)
            }
            Fate::Goes(index) => Step::Drop(index),
            Fate::Comes(new) => Step::Add(self.style.value(new, indent)),
        };
        align(old, new).into_iter().map(step).collect()
    }

    fn descend(&mut self, parent: &Container, index: usize, key: &str, old: &Value, new: &Value) {
        if !same(old, new) {
            self.path.push(key.to_owned());
            self.change(parent.items[index].value.clone(), old, new, parent.indent.is_some());
            self.path.pop();
        }
    }

    /// Among objects that each take one line, a new item takes one line too.
    fn indent_for_new<'c>(&self, container: &'c Container) -> Option<&'c str> {
        let mut spellings = container.items.iter().map(|item| &self.text[item.value.clone()]);
        let is_one_line_object = |it: &str| it.starts_with('{') && it.contains(':') && !it.contains('\n');
        let follows = !self.path.is_empty() && !container.items.is_empty() && spellings.all(is_one_line_object);
        container.indent.as_deref().filter(|_| !follows)
    }
}
