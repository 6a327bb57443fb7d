//! Markdown as people write it.

use ctx::document::markdown::{Markdown, imports, visible};
use proptest::prelude::*;
use serde_json::{Value, json};

fn parse(block: &str) -> Markdown {
    Markdown::parse(&format!("---\n{block}\n---\nBody"))
}

#[test]
fn loose_values_keep_their_text() {
    let rows = [
        ("name: no", json!({ "name": "no" })),
        ("name: \"no\"\nhidden: true", json!({ "name": "no", "hidden": true })),
        ("description: Use when: tests fail", json!({ "description": "Use when: tests fail" })),
        ("description: Use: #12\ntools:\n\t- Read", json!({ "description": "Use: #12", "tools": ["Read"] })),
        ("paths: **/*.rs", json!({ "paths": "**/*.rs" })),
        ("a: b: c\ntools: [Read, Grep]", json!({ "a": "b: c", "tools": ["Read", "Grep"] })),
        ("description: >\n  One\n  two", json!({ "description": "One two\n" })),
        ("name: a\nname: b", json!({ "name": "b" })),
        ("# only a comment", json!({})),
    ];
    for (block, fields) in rows {
        let markdown = parse(block);
        assert_eq!((Value::from(markdown.fields), markdown.malformed), (fields, false), "{block}");
    }
}

#[test]
fn a_broken_entry_is_flagged_and_spoils_no_other() {
    let markdown = parse("name: a\ndescription: One\ntwo\ntools:\n  - Read");
    assert!(markdown.malformed);
    assert_eq!(Value::from(markdown.fields), json!({ "name": "a", "description": "One\ntwo", "tools": ["Read"] }));
}

#[test]
fn a_bom_and_crlf_change_only_the_offsets() {
    let text = "\u{feff}---\r\nname: a\r\ndescription: |\r\n  One\r\n  two\r\n---\r\nBody";
    let markdown = Markdown::parse(text);
    assert_eq!(markdown.text("description").as_deref(), Some("One\ntwo"));
    assert_eq!((markdown.front, &text[markdown.body..]), (Some(3..text.len() - 4), "Body"));
}

#[test]
fn without_both_fences_it_is_all_body() {
    for text in ["", "Body", "---\nname: a\n", "\n---\nname: a\n---\n", "----\nname: a\n---\n"] {
        assert_eq!(Markdown::parse(text), Markdown::default(), "{text:?}");
    }
}

#[test]
fn aliases_and_nesting_cannot_balloon() {
    let level = |at: usize| format!("l{}:\n  - &a{} [{}]\n", at + 1, at + 1, vec![format!("*a{at}"); 9].join(", "));
    let aliases = format!("l0:\n  - &a0 [x]\n{}", (0..30).map(level).collect::<String>());
    for bomb in [aliases, format!("deep:\n  {}", "[".repeat(100_000)), format!("deep:\n  {}x", "- ".repeat(100_000))] {
        let markdown = parse(&format!("{bomb}\nname: kept"));
        assert_eq!(markdown.text("name").as_deref(), Some("kept"));
        assert!(Value::from(markdown.fields).to_string().len() < 2 * bomb.len());
    }
}

#[test]
fn imports_are_found_in_prose_alone() {
    let text = "---\nsee: @front.md\n---\n@a.md, @~/b\\ c.md#top `@span.md` me@mail.md\n\n```\n@fence.md\n```\n\n<!-- @gone.md --> @d";
    let found: Vec<_> = imports(text).into_iter().map(|(range, path)| (&text[range], path)).collect();
    assert_eq!(found, [("@a.md", "a.md".into()), ("@~/b\\ c.md#top", "~/b c.md".into()), ("@d", "d".to_owned())]);
}

#[test]
fn only_block_comments_are_hidden() {
    assert_eq!(visible("---\na: b\n---\n<!-- x -->One\n\n`<!-- y -->`"), "One\n\n`<!-- y -->`");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_yields_offsets_inside_it(text in r"(---\n|a: |@|\\|é| |\r?\n|`|<!--|-->|\.md|#|\[|&x|\*x|\t){0,40}") {
        prop_assert!(text.is_char_boundary(Markdown::parse(&text).body));
        prop_assert!(imports(&text).into_iter().all(|(range, _)| text[range].starts_with('@')));
        prop_assert!(visible(&text).len() <= text.len());
    }

    #[test]
    fn the_quick_reading_agrees_with_yaml(value in r"[a-zé\x22][a-z0-9 ,.:'\x22\[\]{}*&!|>%@`-]{0,12}\x22?") {
        let (quick, parsed) = (parse(&format!("key: {value}")), parse(&format!("# a comment\nkey: {value}")));
        prop_assert_eq!((quick.fields, quick.malformed), (parsed.fields, parsed.malformed));
    }
}
