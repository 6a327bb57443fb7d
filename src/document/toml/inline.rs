//! Changes what stands to the right of `=`.

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::node::{Form, Node};
use super::render::joined;
use super::rewrite::Rewriter;
use super::string::dotted_key;
use crate::document::compare::{Fate, align, is_empty, same};
use crate::document::list::{Spacing, Step};
use crate::document::text::indent_at;

/// What happens to the pairs of an inline table.
#[derive(Default)]
struct Pairs {
    /// Where the value of each pair that goes starts.
    dropped: HashSet<usize>,
    added: Vec<String>,
}

impl Rewriter<'_> {
    /// `has_room` says that the value has a line to itself, so that it may spread over more.
    pub fn change_inline(&mut self, node: &Node, path: &[String], old: &Value, new: &Value, has_room: bool) {
        let steps = match (old, new) {
            _ if same(old, new) => return,
            (Value::Object(old), Value::Object(new)) => self.inline_fields(node, path, old, new),
            (Value::Array(old), Value::Array(new)) => self.inline_members(node, path, old, new),
            _ => return self.replace(node, new, has_room),
        };
        let spacing = if self.text[node.range.clone()].contains('\n') && is_empty(old) {
            Spacing::one_per_line(self.style.line_end, indent_at(self.text, node.range.start), "  ")
        } else {
            self.style.spacing(new)
        };
        node.list(self.text).edit(&steps, &spacing, path, self.notes, &mut self.page.splices);
    }

    /// A string keeps its kind of quotes.
    fn replace(&mut self, node: &Node, new: &Value, has_room: bool) {
        let mut style = self.style;
        if let Some(quote @ (b'"' | b'\'')) = self.text.as_bytes().get(node.range.start) {
            style.single_quotes = *quote == b'\'';
        }
        self.page.splices.replace(node.range.clone(), if has_room { style.spread(new) } else { style.inline(new) });
    }

    fn inline_members(&mut self, node: &Node, path: &[String], old: &[Value], new: &[Value]) -> Vec<Step> {
        let path = joined(path, "");
        let step = |fate| match fate {
            Fate::Becomes(index, new) => {
                self.change_inline(&node.members[index], &path, &old[index], new, false);
                Step::Keep(index)
            }
            Fate::Goes(index) => Step::Drop(index),
            Fate::Comes(new) => Step::Add(self.style.inline(new)),
        };
        align(old, new).into_iter().map(step).collect()
    }

    fn inline_fields(&mut self, node: &Node, path: &[String], old: &Table, new: &Table) -> Vec<Step> {
        let mut pairs = Pairs::default();
        self.sort_pairs(node, path, path.len(), old, new, &mut pairs);
        let is_dropped = |pair: &Node| pairs.dropped.contains(&pair.range.start);
        let present = node.pairs().into_iter().zip(0..);
        let present = present.map(|(pair, index)| if is_dropped(pair) { Step::Drop(index) } else { Step::Keep(index) });
        present.chain(pairs.added.into_iter().map(Step::Add)).collect()
    }

    /// Works out which pairs go and come, also below dotted keys. The first `outer` keys of `path` lead to the braces.
    fn sort_pairs(&mut self, node: &Node, path: &[String], outer: usize, old: &Table, new: &Table, pairs: &mut Pairs) {
        for (key, field) in &node.fields {
            let path = joined(path, key);
            match (field.form, &old[key], new.get(key)) {
                (Form::Inline, old, Some(new)) => self.change_inline(field, &path, old, new, false),
                (Form::Inline, _, None) => _ = pairs.dropped.insert(field.range.start),
                (_, Value::Object(old), Some(Value::Object(new))) if !new.is_empty() => {
                    self.sort_pairs(field, &path, outer, old, new, pairs);
                }
                (_, _, new) => {
                    pairs.dropped.extend(field.pairs().iter().map(|pair| pair.range.start));
                    pairs.added.extend(new.map(|new| self.style.inline_pair(&dotted_key(&path[outer..]), new)));
                }
            }
        }
        for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
            pairs.added.push(self.style.inline_pair(&dotted_key(&joined(&path[outer..], key)), value));
        }
    }
}

pub type Table = Map<String, Value>;
