//! What a file says, apart from the layout that a formatter such as Prettier gives it.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

use super::markdown::{Markdown, yaml};
use super::{Document, Format};
use crate::model::{Blob, Digest, Source};

/// The languages whose examples Prettier lays out anew, with other quotes, commas and brackets.
const FORMATTED: [&str; 14] = [
    "js",
    "javascript",
    "jsx",
    "mjs",
    "ts",
    "typescript",
    "tsx",
    "json",
    "jsonc",
    "json5",
    "css",
    "scss",
    "less",
    "graphql",
];

/// The same for two files called `name` that differ only in layout. Nothing for a script, where only a parser of its
/// language could tell.
pub fn meaning(name: &str, blob: &Blob) -> Option<Digest> {
    let text = blob.text()?;
    let parsed = |format| Some(Document::parse(format, Source::new(name, None, text)).ok()?.value().clone());
    let value = match name.rsplit('.').next()? {
        "md" => markdown(text, true),
        "json" => parsed(Format::Json)?,
        "toml" => parsed(Format::Toml)?,
        "yaml" | "yml" => yaml(text)?.into(),
        _ => return None,
    };
    // A parser passes over comments and unused definitions, but a model reads them.
    let letters: String = text.chars().filter(|&c| c.is_alphabetic() || !(c.is_ascii() || c == '\u{feff}')).collect();
    Some(Digest::of_value(&json!([value, letters])))
}

/// Markdown in its examples is read as such only if it `is_outermost`, which bounds the work.
fn markdown(text: &str, is_outermost: bool) -> Value {
    let Markdown { fields, body, .. } = Markdown::parse(text);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (mut parts, mut words, mut language) = (Vec::new(), String::new(), None);
    for event in Parser::new_ext(&text[body..], options) {
        let mark = match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                words += &text;
                continue;
            }
            Event::SoftBreak => {
                words.push(' ');
                continue;
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let info = if let CodeBlockKind::Fenced(info) = kind { info.into_string() } else { String::new() };
                language = Some(info.split(' ').next().unwrap_or_default().to_owned());
                info
            }
            Event::End(TagEnd::CodeBlock) => {
                let (language, text) = (language.take().unwrap_or_default(), std::mem::take(&mut words));
                let is_markdown = is_outermost && matches!(language.as_str(), "md" | "markdown");
                parts.push(if is_markdown { markdown(&text, false) } else { code(&language, &text) });
                continue;
            }
            Event::Start(Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) => {
                format!("{dest_url} {title}")
            }
            Event::Code(code) => format!("`{code}"),
            // The items of a list are paragraphs or not by the empty lines between them.
            Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => String::new(),
            Event::Start(Tag::Heading { level, .. }) => level.to_string(),
            Event::Start(Tag::List(first)) => format!("list {}", first.is_some()),
            Event::Start(Tag::Item | Tag::TableCell) => "item".to_owned(),
            Event::Start(Tag::Emphasis | Tag::Strong) => "stress".to_owned(),
            Event::Start(Tag::Strikethrough) => "struck".to_owned(),
            Event::TaskListMarker(done) => done.to_string(),
            Event::Start(_) => "start".to_owned(),
            _ => "end".to_owned(),
        };
        let run = std::mem::take(&mut words).split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        parts.extend([run, mark].into_iter().filter(|it| !it.is_empty()).map(Value::from));
    }
    json!([fields, parts])
}

fn code(language: &str, text: &str) -> Value {
    match language {
        "yaml" | "yml" if let Some(fields) = yaml(text) => fields.into(),
        _ if FORMATTED.contains(&language) => without_layout(text).into(),
        _ => text.trim_end().lines().map(str::trim_end).collect(),
    }
}

/// Brackets and the white space in a string bear meaning. Quotes, semicolons and a list's last comma do not.
fn without_layout(code: &str) -> String {
    static LAYOUT: LazyLock<Regex> = LazyLock::new(|| {
        let strings = r#""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'"#;
        let (lone_parameter, last_comma) = (r"\(([[:word:]$]+)\)[[:space:]]*(=>)", r",[[:space:]]*([)\]}])");
        Regex::new(&[strings, lone_parameter, last_comma, r"[[:space:];]"].join("|")).expect("the pattern is valid")
    });
    LAYOUT.replace_all(code, "$1$2$3$4$5").replace("\\\"", "\"").replace("\\'", "'")
}
