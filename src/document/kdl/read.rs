//! Text to tree.

use std::ops::Range;
use std::sync::Arc;

use kdl::{KdlIdentifier, KdlNode, KdlValue};

use super::quote::is_forbidden;
use super::scan::{Piece, scan};
use super::{Block, Literal, Node, Property, Value};
use crate::document::text::body_start;
use crate::files::map_in_parallel;
use crate::model::{Diagnostic, Diagnostics, Result, Source, limits};

/// The nodes of `source`, as far as it is clear what was meant. Every syntax error goes to `diagnostics`.
pub fn read(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Vec<Node> {
    if diagnostics.keep(check_text(source)).is_none() {
        return Vec::new();
    }
    let (pieces, problems) = scan(source);
    diagnostics.extend(problems);
    map_in_parallel(&pieces, |piece| parse(piece, source)).into_iter().filter_map(|it| diagnostics.keep(it)).collect()
}

fn check_text(source: &Arc<Source>) -> Result<()> {
    if source.text.len() as u64 > limits::PROFILE_BYTES {
        let message = format!("{} is larger than {} bytes", source.name, limits::PROFILE_BYTES);
        return Err(Diagnostic::error("too_large", message).in_file(&source.name).with_help("split it into presets"));
    }
    let start = body_start(&source.text);
    let Some((at, found)) = source.text[start..].char_indices().find(|&(_, c)| is_forbidden(c)) else { return Ok(()) };
    let span = source.span(start + at..start + at + found.len_utf8());
    Err(Diagnostic::error(
        "invalid_character",
        format!("the invisible character U+{:04X} is not allowed", found as u32),
    )
    .at(&span, "it is here")
    .with_help(format!("remove it; in a string it can be written `{}`", found.escape_unicode()))
    .with_fix(&span, ""))
}

fn parse(piece: &Piece, source: &Arc<Source>) -> Result<Node> {
    let parsed = KdlNode::parse(&piece.kdl).map_err(|error| {
        let cause = error.diagnostics.into_iter().find_map(|it| it.message).unwrap_or_default();
        Diagnostic::error("invalid_syntax", "this node is not valid KDL")
            .at(&source.span(piece.origins[0].clone()), cause.to_lowercase())
            .with_help("put each of its values in double quotes")
    })?;
    Ok(Origins { ranges: piece.origins.iter(), text: &source.text }.node(&parsed))
}

/// Gives the parts of a parsed node their places in the source.
struct Origins<'a> {
    ranges: std::slice::Iter<'a, Range<usize>>,
    text: &'a str,
}

impl Origins<'_> {
    fn next(&mut self) -> Range<usize> {
        self.ranges.next().cloned().unwrap_or_default()
    }

    fn node(&mut self, parsed: &KdlNode) -> Node {
        let name = self.name(parsed.name());
        let (mut head, mut arguments, mut properties) = (name.range.clone(), Vec::new(), Vec::new());
        for entry in parsed.entries() {
            let key = entry.name().map(|key| self.name(key));
            let value = self.value(entry.value());
            head.end = value.range.end;
            match key {
                Some(key) => properties.push(Property { key, value }),
                None => arguments.push(value),
            }
        }
        let block = parsed.children().map(|children| {
            let start = self.next().start;
            let nodes = children.nodes().iter().map(|child| self.node(child)).collect();
            Block { nodes, range: start..self.next().end.max(start) }
        });
        Node { name, arguments, properties, block, head }
    }

    fn name(&mut self, name: &KdlIdentifier) -> Value {
        Value { text: name.value().to_owned(), literal: Literal::Text, range: self.next() }
    }

    fn value(&mut self, parsed: &KdlValue) -> Value {
        let range = self.next();
        let literal = match *parsed {
            KdlValue::String(_) => Literal::Text,
            KdlValue::Integer(number) => Literal::Integer(number),
            KdlValue::Float(number) => Literal::Float(number),
            KdlValue::Bool(flag) => Literal::Boolean(flag),
            KdlValue::Null => Literal::Null,
        };
        Value { text: parsed.as_string().unwrap_or(&self.text[range.clone()]).to_owned(), literal, range }
    }
}
