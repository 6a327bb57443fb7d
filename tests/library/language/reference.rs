//! The schema and the reference part of the manual, made from the vocabulary. `UPDATE=1` rewrites them.

use ctx::model::Source;
use ctx::profile::edit::quote;
use ctx::profile::vocabulary::{Field, Last, TOP, Type, Word};
use ctx::profile::{self, Inputs, Role};

use super::parse_as;
use crate::support::repository::{assert_current, read};

const MARKER: &str =
    "<!-- The rest is generated from src/profile/vocabulary: UPDATE=1 cargo test --test library reference -->\n";

#[test]
fn the_manual_is_current() {
    let manual = read("docs/language.md");
    let (by_hand, _) = manual.split_once(MARKER).unwrap();
    assert_current("docs/language.md", &format!("{by_hand}{MARKER}{}", sections(TOP, &[], &[])));
}

#[test]
fn the_schema_is_current() {
    let text = format!(
        "// Generated from src/profile/vocabulary, in the KDL Schema language.\n\
         document {{\ninfo {{\ntitle \"ctx.kdl\"\ndescription \"A profile of a coding agent's context\"\n}}\n{}}}",
        TOP.iter().map(|word| schema(word)).collect::<String>()
    );
    assert_current("schema/ctx.schema.kdl", &profile::format(&Source::new("schema", None, text)).unwrap());
}

#[test]
fn every_example_is_valid_where_its_word_is() {
    fn check(words: &[&Word], around: &str) {
        for word in words {
            let text = around.replace('…', word.example);
            let role = match word.name {
                "input" => Role::Preset,
                _ if text.starts_with("variable") => Role::Local,
                _ => Role::Project,
            };
            let mut problems = parse_as(role, &Inputs::default(), &text).1.into_iter();
            // An example inside a block shows one word, not all that the block needs.
            let is_excused = |code| {
                code == "missing_version" || (around != "…" && ["missing_transport", "missing_node"].contains(&code))
            };
            assert_eq!(problems.find(|it| !is_excused(it.code.as_str())), None, "{text}");
            let name = match word.name {
                "for" => "codex",
                "policy" => "",
                "hook" => "a on=stop",
                _ => "a",
            };
            check(word.children, &around.replace('…', &format!("{} {name} {{\n…\n}}", word.name)));
        }
    }
    check(TOP, "…");
}

#[test]
fn the_manuals_own_examples_are_valid() {
    let manual = read("docs/language.md");
    let examples: Vec<_> = manual.split(MARKER).next().unwrap().split("```kdl\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples.iter().filter_map(|rest| rest.split("```").next()) {
        let role = if example.starts_with("version") { Role::Project } else { Role::Preset };
        assert_eq!(parse_as(role, &Inputs::default(), example).1.first(), None, "{example}");
    }
}

/// A section for each of `words`, except those that the enclosing level has `shown`.
fn sections(words: &[&'static Word], path: &[&str], shown: &[&Word]) -> String {
    let is_new = |word: &&&Word| !shown.iter().any(|other| std::ptr::eq(*other, **word));
    let sections = words.iter().filter(is_new).map(|word| {
        let path = [path, &[word.name]].concat();
        let heading = format!("{} `{}`", if path.len() == 1 { "###" } else { "####" }, path.join("` › `"));
        let arguments = word.arguments.iter().map(|field| item(&field.name.to_uppercase(), field));
        let properties = word.properties.iter().map(|field| item(&format!("{}=", field.name), field));
        let children: Vec<_> = word.children.iter().map(|child| format!("`{}`", child.name)).collect();
        let block = (!children.is_empty()).then(|| format!("- In its block: {}.\n", children.join(", ")));
        let items: String = arguments.chain(properties).chain(block).collect();
        let inner = sections(word.children, &path, words);
        format!("\n{heading}\n\n`{}`\n\n{}\n\n{items}\n```kdl\n{}\n```\n{inner}", word.usage(), word.doc, word.example)
    });
    sections.collect()
}

fn item(name: &str, field: &Field) -> String {
    match field.kind {
        Type::Text | Type::Path | Type::Any => format!("- `{name}`: {}\n", field.doc),
        kind => format!("- `{name}` ({}): {}\n", kind.describe(), field.doc),
    }
}

fn schema(word: &Word) -> String {
    let mut body = String::from(if word.repeats { "" } else { "max 1\n" });
    if let Some(first) = word.arguments.first() {
        let is_uniform = word.arguments.iter().all(|field| field.kind == first.kind);
        let max = matches!(word.last, Last::Once | Last::Optional).then(|| format!("max {}\n", word.arguments.len()));
        let docs: Vec<_> =
            word.arguments.iter().map(|field| format!("{}: {}", field.name.to_uppercase(), field.doc)).collect();
        let rules = if is_uniform { validation(first.kind) } else { String::new() };
        let (docs, min, max) = (quote(&docs.join(" ")), word.required_arguments(), max.unwrap_or_default());
        body += &format!("value description={docs} {{\nmin {min}\n{max}{rules}}}\n");
    }
    for field in word.properties {
        let rules = Some(validation(field.kind)).filter(|it| !it.is_empty()).map(|it| format!(" {{\n{it}}}"));
        body += &format!("prop {} description={}{}\n", field.name, quote(field.doc), rules.unwrap_or_default());
    }
    if !word.children.is_empty() {
        body += &format!("children {{\n{}}}\n", word.children.iter().map(|child| schema(child)).collect::<String>());
    }
    format!("node {} description={} {{\n{body}}}\n", word.name, quote(word.doc))
}

fn validation(kind: Type) -> String {
    match kind {
        Type::Text | Type::Path => "type string number\n".into(),
        Type::Boolean => "type boolean\n".into(),
        Type::Count => "type number\n\">\" 0\n\"%\" 1\n".into(),
        Type::Seconds => "type number\n\">\" 0\n".into(),
        Type::Choice(words) => format!("enum {}\n", words.join(" ")),
        Type::Choices(words) => format!("pattern #\"^({0})(,({0}))*$\"#\n", words.join("|")),
        Type::Any => String::new(),
    }
}
