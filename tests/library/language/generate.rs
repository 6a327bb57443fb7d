//! Random KDL, and what the `kdl` crate and ctx each make of it.

use ctx::document::kdl::{self as ours, Literal};
use ctx::model::{Diagnostics, Source};
use fastrand::Rng;
use kdl::{KdlDocument, KdlValue};

#[rustfmt::skip]
const VALUES: &[&str] = &[
    "word", "a-b_c", "-y", "--flag", "@scope", "*.md", "a:b", "é日本", "3.10", "007", "0x1F", "-1e3", "1_000", "#true",
    "#null", r#""""#, r#""two words""#, r#""// no /* comment""#, r#""a\"b\\c\n\u{e9}""#, r#""{ ; }""#, r##"#"C:\x"y"#"##,
    "\"\"\"\n    one\n      two\n\n    \"\"\"", "#\"\"\"\n\ta\\b\n\t\"\"\"#", "\"a \\\n   b\"",
];
const GAPS: &[&str] = &[" ", " ", " ", "   ", "\t", " /* a /* b */ c */ ", " \\\n  ", " \\ // on\n", " /-gone "];
const ENDS: &[&str] = &["\n", "\n", "\n\n\n", ";", " ;\n", "  // why\n", "\n\t// alone  \n", "\n/* a\n  b */\n"];

pub fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// A valid document in an untidy style.
pub fn document(rng: &mut Rng) -> String {
    let text = nodes(rng, 0);
    let text = if rng.bool() { text.replace('\n', "\r\n") } else { text };
    format!("{}{text}{}", pick(rng, &["", "", "\u{feff}"]), pick(rng, &["", "last"]))
}

fn nodes(rng: &mut Rng, depth: usize) -> String {
    (0..rng.usize(..5)).map(|_| node(rng, depth)).collect()
}

fn node(rng: &mut Rng, depth: usize) -> String {
    let mut text = [pick(rng, &["", "", "  ", "\t", "/-", "/- "]), pick(rng, &["node", "\"a name\""])].concat();
    for _ in 0..rng.usize(..4) {
        text.extend([pick(rng, GAPS), pick(rng, &["", "", "key=", "key = "]), pick(rng, VALUES)]);
    }
    if depth < 3 && rng.usize(..3) == 0 {
        text.extend([pick(rng, &[" {", " {\n", "  { // in\n\n", " /-{"]), &nodes(rng, depth + 1), "}"]);
    }
    text + pick(rng, ENDS)
}

/// Text that is hard to quote.
pub fn awkward_text(rng: &mut Rng) -> String {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "a", "true", "1", "-", ".", " ", "\"", "\"\"", "#", "\\", "\n", "\r", "\t", "\0", "\u{202e}", "\u{2028}", "//",
        "/*", "{", "}", "=", ",", ";", "'", "é", "${A}", "C:",
    ];
    (0..rng.usize(..6)).map(|_| pick(rng, PIECES)).collect()
}

/// The structure and values of `text` by the `kdl` crate alone, if it accepts it.
pub fn meaning_to_kdl(text: &str) -> Option<String> {
    fn outline(document: &KdlDocument) -> String {
        let nodes = document.nodes().iter().map(|node| {
            let mut entries: Vec<_> =
                node.entries().iter().map(|it| (it.name().map(|key| key.value()), it.value())).collect();
            entries.sort_by_key(|(key, _)| key.is_some());
            format!("{:?} {entries:?} {:?};", node.name().value(), node.children().map(outline))
        });
        nodes.collect()
    }
    KdlDocument::parse_v2(text).ok().as_ref().map(outline)
}

/// The same by ctx's reader.
pub fn meaning_to_ctx(text: &str) -> Option<String> {
    fn value(value: &ours::Value) -> KdlValue {
        match value.literal {
            Literal::Text | Literal::Unknown => value.text.as_str().into(),
            Literal::Integer(number) => number.into(),
            Literal::Float(number) => number.into(),
            Literal::Boolean(flag) => flag.into(),
            Literal::Null => KdlValue::Null,
        }
    }
    fn outline(nodes: &[ours::Node]) -> String {
        let nodes = nodes.iter().map(|node| {
            let arguments = node.arguments.iter().map(|it| (None, value(it)));
            let entries: Vec<_> =
                arguments.chain(node.properties.iter().map(|it| (Some(&it.key.text), value(&it.value)))).collect();
            format!("{:?} {entries:?} {:?};", node.name.text, node.block.as_ref().map(|block| outline(&block.nodes)))
        });
        nodes.collect()
    }
    let mut diagnostics = Diagnostics::default();
    let nodes = ours::read(&Source::new("ctx.kdl", None, text), &mut diagnostics);
    diagnostics.is_empty().then(|| outline(&nodes))
}
