//! Text to tree.

use std::ops::Range;
use std::sync::Arc;

use kdl::{KdlDocument, KdlIdentifier, KdlNode, KdlValue};

use super::{Block, Literal, Node, Property, Value};
use crate::model::{Diagnostic, Diagnostics, Source};

/// The nodes that can be read. Every syntax error goes to `diagnostics`.
pub fn read(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Vec<Node> {
    match KdlDocument::parse_v2(&source.text) {
        Ok(document) => document.nodes().iter().map(|it| node(it, &source.text)).collect(),
        Err(error) => {
            diagnostics.extend(error.diagnostics.into_iter().map(|it| {
                Diagnostic::error("invalid_syntax", it.message.unwrap_or_default()).at(&source.span(range(it.span)), "")
            }));
            Vec::new()
        }
    }
}

fn range(span: miette::SourceSpan) -> Range<usize> {
    span.offset()..span.offset() + span.len()
}

fn name(name: &KdlIdentifier) -> Value {
    Value { text: name.value().to_owned(), literal: Literal::Text, range: range(name.span()) }
}

fn node(parsed: &KdlNode, text: &str) -> Node {
    let own = name(parsed.name());
    let mut it = Node { head: own.range.clone(), name: own, arguments: vec![], properties: vec![], block: None };
    for entry in parsed.entries() {
        let written = entry.format().map_or("", |format| &format.value_repr);
        it.head.end = range(entry.span()).end;
        let literal = match *entry.value() {
            KdlValue::String(_) => Literal::Text,
            KdlValue::Integer(number) => Literal::Integer(number),
            KdlValue::Float(number) => Literal::Float(number),
            KdlValue::Bool(flag) => Literal::Boolean(flag),
            KdlValue::Null => Literal::Null,
        };
        let text = entry.value().as_string().unwrap_or(written).to_owned();
        let value = Value { text, literal, range: it.head.end - written.len()..it.head.end };
        match entry.name() {
            Some(key) => it.properties.push(Property { key: name(key), value }),
            None => it.arguments.push(value),
        }
    }
    let range = it.head.end..text[..range(parsed.span()).end].trim_end().len();
    it.block =
        parsed.children().map(|block| Block { nodes: block.nodes().iter().map(|it| node(it, text)).collect(), range });
    it
}
