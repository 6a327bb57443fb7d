//! A preset's `input`s, and the `{{NAME}}` that stand for them. They are replaced in decoded strings, so no value can
//! change the structure of the file.

use indexmap::IndexMap;

use super::suggest::did_you_mean;
use super::{Decoder, is_plain_name};
use crate::document::kdl::{self, Literal, Node, Value};
use crate::model::{Code, Diagnostic, Span, Spanned, limits};

/// What a `use` hands to its preset.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// From `with NAME VALUE`.
    pub values: IndexMap<String, Spanned<String>>,
    /// The `use` line. Without one the preset is read on its own, as in an editor, and no input counts as missing.
    pub used_at: Option<Span>,
}

/// The declared inputs, and how many more bytes they may add to the file.
struct Filling {
    values: IndexMap<String, Option<String>>,
    room: usize,
}

impl Decoder<'_> {
    pub(super) fn fill_inputs(&mut self, nodes: &mut [Node], inputs: &Inputs) {
        let declarations = nodes.iter().filter(|node| node.is("input") && !node.arguments.is_empty());
        let values: IndexMap<_, _> =
            declarations.map(|node| (node.arguments[0].text.clone(), self.input_value(node, inputs))).collect();
        for (name, given) in inputs.values.iter().filter(|(name, _)| !values.contains_key(*name)) {
            let help = did_you_mean(name, values.keys().map(String::as_str), "inputs");
            let problem = Diagnostic::error(Code::UnknownInput, format!("{} has no input `{name}`", self.source.name));
            let problem = problem.at(inputs.used_at.as_ref(), "the preset is used here");
            self.report(problem.at(&given.span, "nothing takes this value").with_help(help));
        }
        let mut filling = Filling { values, room: limits::PROFILE_BYTES as usize };
        nodes.iter_mut().filter(|node| !node.is("input")).for_each(|node| self.fill_node(node, &mut filling));
    }

    fn input_value(&mut self, declaration: &Node, inputs: &Inputs) -> Option<String> {
        let name = &declaration.arguments[0].text;
        let given = inputs.values.get(name).map(|given| &given.value);
        let value = given.or(declaration.property("default").map(|default| &default.text));
        if let (None, Some(used_at)) = (value, &inputs.used_at) {
            let problem =
                Diagnostic::error(Code::MissingInput, format!("{} needs the input `{name}`", self.source.name))
                    .at(used_at, format!("no value for `{name}`"))
                    .at(&self.span(&declaration.head), "declared here")
                    .with_help(format!("give it in a block after `use`: {{ with {} \"…\" }}", kdl::word(name)));
            self.report(problem);
        }
        value.cloned()
    }

    fn fill_node(&mut self, node: &mut Node, filling: &mut Filling) {
        let values = node.arguments.iter_mut().chain(node.properties.iter_mut().map(|it| &mut it.value));
        values.filter(|value| value.text.contains("{{")).for_each(|value| self.fill_value(value, filling));
        node.block.iter_mut().flat_map(|block| &mut block.nodes).for_each(|child| self.fill_node(child, filling));
    }

    fn fill_value(&mut self, value: &mut Value, filling: &mut Filling) {
        let mut filled = String::new();
        let mut rest = value.text.as_str();
        while let Some((before, name, after)) = next_placeholder(rest) {
            match filling.values.get(name) {
                Some(Some(text)) if text.len() <= filling.room => {
                    filling.room -= text.len();
                    filled.extend([before, text]);
                }
                Some(Some(_)) => return self.report(self.too_much_input(value)),
                declared => {
                    if declared.is_none() {
                        self.report(self.undeclared_input(name, value, filling));
                    }
                    value.literal = Literal::Unknown;
                    return;
                }
            }
            rest = after;
        }
        value.text = filled + rest;
    }

    fn undeclared_input(&self, name: &str, value: &Value, filling: &Filling) -> Diagnostic {
        let help = match crate::model::nearest(name, filling.values.keys().map(String::as_str)) {
            Some(near) => format!("did you mean `{{{{{near}}}}}`?"),
            None => format!("declare it with `input {name}`"),
        };
        self.error(Code::UndeclaredInput, format!("the input `{name}` is not declared"), &value.range, "used here")
            .with_help(help)
    }

    fn too_much_input(&self, value: &Value) -> Diagnostic {
        let message = format!("the inputs add more than {} bytes to this preset", limits::PROFILE_BYTES);
        self.error(Code::TooLarge, message, &value.range, "the limit is reached here").with_help("give shorter values")
    }
}

/// The name in each `{{NAME}}` of `text`.
pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(next_placeholder(text), |(.., rest)| next_placeholder(rest)).map(|(_, name, _)| name)
}

/// Splits `text` around its first `{{NAME}}`. Other braces, such as a Go template's `{{.Name}}`, are only text.
fn next_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('{').find_map(|(start, _)| {
        let inner = text[start..].strip_prefix("{{")?;
        let (name, after) = inner.split_at(inner.find(['{', '}'])?);
        Some((&text[..start], name.trim(), after.strip_prefix("}}")?)).filter(|_| is_plain_name(name.trim()))
    })
}
