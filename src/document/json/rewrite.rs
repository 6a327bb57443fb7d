//! Splices the differences between two values into JSON text.

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::Node;
use super::style::Style;
use crate::document::compare::{Fate, align, is_empty, same};
use crate::document::list::Step;
use crate::document::text::{Splices, body_start, indent_at, line_end_of, with_whole_lines};
use crate::document::{Before, Scaffolding, trivia};
use crate::model::{Address, Edit, KeyPath, Placement};

/// `text` with the value `new` in place of `old`, where `edits` lead from one to the other.
pub fn rewrite(text: &str, root: &Node, old: &Value, new: &Value, edits: &[Edit], notes: &mut Scaffolding) -> String {
    if same(old, new) {
        return text.to_owned();
    }
    // Arrays that grow member by member get a line for each, unless the file has another habit.
    let adds_members = edits.iter().any(|edit| matches!(edit.address, Address::Member(..)));
    let style = Style::of(text, root.range.start, !adds_members);
    if root.range.is_empty() {
        return fill_blank(text, &(style.value(new, Some("")) + style.line_end), notes);
    }
    let blank = notes.get(&Vec::new()).filter(|_| is_empty(new)).cloned();
    let firsts = edits.iter().filter(|it| it.placement == Placement::First).map(|it| it.address.path()).collect();
    let mut rewriter = Rewriter { text, style, firsts, notes, path: Vec::new(), splices: Splices::default() };
    rewriter.change(root, old, new, true);
    let text = rewriter.splices.apply(text);
    match blank {
        Some(Before::Blank(blank)) if blank.trim_ascii().is_empty() => restore_blank(&text, root.range.start, &blank),
        _ => text,
    }
}

/// A file without a value gets `object` in place of its white space, or after its comments.
fn fill_blank(text: &str, object: &str, notes: &mut Scaffolding) -> String {
    let (mark, body) = text.split_at(body_start(text));
    let is_commented = !trivia::comments(body).is_empty();
    let blank = if is_commented { String::new() } else { body.replace("\r\n", "\n") };
    notes.entry(Vec::new()).or_insert(Before::Blank(blank));
    if is_commented { with_whole_lines(text, |text| [text, object].concat()) } else { [mark, object].concat() }
}

/// Takes back [`fill_blank`], unless a comment has since been put in or after the emptied object at `start`.
fn restore_blank(text: &str, start: usize, blank: &str) -> String {
    if text[start..].contains('/') {
        text.to_owned()
    } else if text[..start].contains('/') {
        with_whole_lines(text, |text| text[..start].to_owned())
    } else {
        format!("{}{}", &text[..body_start(text)], blank.replace('\n', line_end_of(text)))
    }
}

struct Rewriter<'a> {
    text: &'a str,
    style: Style<'a>,
    /// The paths of the keys that go first in their object, if they are new.
    firsts: HashSet<&'a [String]>,
    notes: &'a mut Scaffolding,
    /// The path of the value being changed, with an empty key for a member of an array.
    path: KeyPath,
    splices: Splices,
}

/// A container that is being changed.
struct Container<'a> {
    items: &'a [Node],
    /// The indentation of its items, if they stand on lines of their own.
    indent: Option<String>,
}

impl Rewriter<'_> {
    /// `has_room` says that the value has a line to itself, so that it may spread over more.
    fn change(&mut self, node: &Node, old: &Value, new: &Value, has_room: bool) {
        let is_open = is_empty(old) && self.text[node.range.clone()].contains('\n');
        let spreads = is_open || has_room && !self.style.is_short(new);
        let outer = spreads.then(|| indent_at(self.text, node.range.start));
        if !(old.is_object() && new.is_object() || old.is_array() && new.is_array()) {
            return self.splices.replace(node.range.clone(), self.style.value(new, outer));
        }
        let (items, list) = (node.items(self.text), node.list(self.text));
        let outer = outer.filter(|_| items.is_empty() && (is_open || !list.has_own_comment()));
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
        let keys = || object.items.iter().map(|item| &item.name).zip(0..);
        let last_of_each: indexmap::IndexMap<_, _> = keys().collect();
        for (key, index) in last_of_each {
            if let (Some(old), Some(new)) = (old.get(key), new.get(key)) {
                self.descend(object, index, key, old, new);
            }
        }
        let present = keys().map(|(key, at)| if new.contains_key(key) { Step::Keep(at) } else { Step::Drop(at) });
        let is_first = |key: &String| self.firsts.contains(&[&self.path, std::slice::from_ref(key)].concat()[..]);
        let (first, last): (Vec<_>, _) = new.iter().filter(|it| !old.contains_key(it.0)).partition(|it| is_first(it.0));
        let indent = self.indent_for_new(object);
        let add = |(key, value): (&String, _)| Step::Add(self.style.field(key, value, indent));
        first.into_iter().map(add).chain(present).chain(last.into_iter().map(add)).collect()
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
            self.change(&parent.items[index], old, new, parent.indent.is_some());
            self.path.pop();
        }
    }

    /// Among objects that each take one line, a new item takes one line too.
    fn indent_for_new<'c>(&self, container: &'c Container) -> Option<&'c str> {
        let mut spellings = container.items.iter().map(|item| &self.text[item.range.clone()]);
        let is_one_line_object = |it: &str| it.starts_with('{') && it.contains(':') && !it.contains('\n');
        let follows = !self.path.is_empty() && !container.items.is_empty() && spellings.all(is_one_line_object);
        container.indent.as_deref().filter(|_| !follows)
    }
}
