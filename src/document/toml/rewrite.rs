//! Splices the differences between two values into the tables of a TOML file.

use serde_json::Value;

use super::inline::Table;
use super::node::{Form, Node};
use super::page::Page;
use super::render::{Style, joined, wants_header};
use crate::document::compare::{Fate, align, same};
use crate::document::text::with_whole_lines;
use crate::document::{Before, Scaffolding};

/// `text` with the value `new` in place of `old`.
pub fn rewrite(text: &str, root: &Node, old: &Value, new: &Value, notes: &mut Scaffolding) -> String {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return text.to_owned() };
    with_whole_lines(text, |text| {
        let mut rewriter = Rewriter { text, style: Style::of(text, root), page: Page::new(text), notes };
        rewriter.table(Place { node: root, path: &[], section: 0 }, old, new);
        rewriter.page.finish()
    })
}

pub struct Rewriter<'a> {
    pub text: &'a str,
    pub style: Style<'a>,
    pub page: Page<'a>,
    pub notes: &'a mut Scaffolding,
}

/// A table in the file.
#[derive(Clone, Copy)]
struct Place<'a> {
    node: &'a Node,
    path: &'a [String],
    /// How many keys of `path` the header above it covers. Its lines spell out the rest.
    section: usize,
}

impl Rewriter<'_> {
    /// Returns whether any `key = value` line of the table is left.
    fn table(&mut self, place: Place, old: &Table, new: &Table) -> bool {
        let mut has_lines = false;
        let mut added = Vec::new();
        for (_, field) in place.node.fields.iter().filter(|(key, _)| !new.contains_key(*key)) {
            self.remove(field);
        }
        for (key, value) in new {
            match place.node.fields.get(key) {
                Some(field) if can_become(field, value) => has_lines |= self.field(place, key, &old[key], value),
                field => {
                    field.inspect(|field| self.remove(field));
                    added.push((key, value));
                }
            }
        }
        has_lines |= self.add(place, &added);
        if !has_lines {
            self.close(place, new);
        }
        has_lines
    }

    /// Returns whether the field has any line in its parent's section.
    fn field(&mut self, parent: Place, key: &str, old: &Value, new: &Value) -> bool {
        let (node, path) = (&parent.node.fields[key], &joined(parent.path, key));
        let section = if node.form == Form::Dotted { parent.section } else { path.len() };
        match (node.form, old, new) {
            (Form::Inline, ..) => self.change_inline(node, path, old, new, true),
            _ if same(old, new) => {}
            (_, Value::Object(old), Value::Object(new)) => {
                return self.table(Place { node, path, section }, old, new) && node.form == Form::Dotted;
            }
            (_, Value::Array(old), Value::Array(new)) => self.members(node, path, old, new),
            _ => {}
        }
        matches!(node.form, Form::Inline | Form::Dotted)
    }

    /// Changes an array of `[[path]]` sections.
    fn members(&mut self, array: &Node, path: &[String], old: &[Value], new: &[Value]) {
        let style = self.style.beside(self.text, &array.members[0]);
        let mut at = self.page.before(&array.members[0]);
        for fate in align(old, new) {
            match fate {
                Fate::Becomes(index, new) => {
                    let node = &array.members[index];
                    if let (Value::Object(old), Value::Object(new)) = (&old[index], new) {
                        self.table(Place { node, path, section: path.len() }, old, new);
                    }
                    at = last_section(node).map_or(at, |last| self.page.after(last));
                }
                Fate::Goes(index) => self.remove(&array.members[index]),
                Fate::Comes(Value::Object(table)) => self.page.insert_blocks(at, style.sections(path, table, true)),
                Fate::Comes(_) => {}
            }
        }
    }

    /// Writes new fields the way their siblings are written. Returns whether any became a line of the table.
    fn add(&mut self, place: Place, added: &[(&String, &Value)]) -> bool {
        if added.is_empty() {
            return false;
        }
        let Place { node, path, section } = place;
        let (depth, habit) = (path.len() + 1, habit(place));
        let last = last_section(node);
        let line_style = self.style.beside(self.text, node);
        let block_style = last.map_or(self.style, |last| self.style.beside(self.text, last));
        let (mut lines, mut blocks) = (String::new(), Vec::new());
        for &(key, value) in added {
            let (keys, path) = (joined(&path[section..], key), joined(path, key));
            match habit {
                Some(Form::Inline) => lines += &line_style.line(&keys, value),
                Some(Form::Dotted) => lines += &line_style.dotted_lines(&keys, value, depth),
                _ if wants_header(value, depth) || node.form == Form::Implied && value.is_object() => {
                    blocks.extend(block_style.blocks(&path, value));
                }
                _ => lines += &line_style.line(&keys, value),
            }
        }
        let after_siblings = last.filter(|_| !path.is_empty()).map(|last| self.page.after(last));
        self.page.insert_blocks(after_siblings.unwrap_or(self.text.len()), blocks);
        let has_lines = !lines.is_empty();
        if has_lines {
            self.insert_lines(place, lines);
        }
        has_lines
    }

    fn insert_lines(&mut self, Place { node, path, .. }: Place, lines: String) {
        let first = node.sections().into_iter().min_by_key(|section| section.range.start);
        let before_sections = first.map_or(self.text.len(), |first| self.page.before(first));
        if node.form == Form::Implied {
            self.notes.insert(path.to_vec(), Before::Absent);
            self.page.insert_blocks(before_sections, vec![self.style.header(path, false) + &lines]);
        } else if path.is_empty() && node.pairs().is_empty() {
            self.page.insert_first_block(before_sections, lines);
        } else {
            self.page.splices.insert(self.page.after_pairs(node), lines);
        }
    }

    /// Takes back what opened a table that has no lines left: the root's blank line, or a header that ctx wrote.
    fn close(&mut self, Place { node, path, .. }: Place, new: &Table) {
        let pairs = node.pairs();
        let Some(first) = pairs.first() else { return };
        let is_own_header = node.form == Form::Section
            && self.notes.get(path) == Some(&Before::Absent)
            && !self.text[node.range.clone()].starts_with("[[")
            && !node.is_commented(self.text);
        if path.is_empty() {
            self.page.remove_separator(first);
        } else if is_own_header && !new.is_empty() {
            self.page.remove_separator(node);
            self.page.remove_lines(&[node]);
        }
    }

    /// Comments on lines of their own stay, since nothing says whom they are about.
    fn remove(&mut self, node: &Node) {
        match node.form {
            Form::Inline => self.page.remove_lines(&[node]),
            Form::Dotted => self.page.remove_lines(&node.pairs()),
            _ => {}
        }
        for section in node.sections() {
            self.page.remove_separator(section);
            self.page.remove_lines(&[vec![section], section.pairs()].concat());
        }
    }
}

/// Whether `node` can take the value `new` and keep its form.
fn can_become(node: &Node, new: &Value) -> bool {
    match node.form {
        Form::Inline => true,
        Form::Section => new.is_object(),
        Form::Dotted | Form::Implied => new.as_object().is_some_and(|fields| !fields.is_empty()),
        Form::Sections => new.is_array() && wants_header(new, 0),
    }
}

/// How the last table in this table is written. The root's tables are too unlike each other to set an example.
fn habit(Place { node, path, .. }: Place) -> Option<Form> {
    let last = node.fields.values().filter(|field| !field.fields.is_empty()).max_by_key(|field| field.key.start);
    let habit = last.filter(|_| !path.is_empty()).map(|table| table.form);
    habit.or((node.form == Form::Dotted).then_some(Form::Dotted))
}

fn last_section(node: &Node) -> Option<&Node> {
    node.sections().into_iter().max_by_key(|section| section.range.start)
}
