//! Mistakes that people make in a profile, and exactly what they are told.

use ctx::model::Diagnostics;
use ctx::profile::{Inputs, Role};
use ctx::report::diagnostics::render;

use crate::language::parse_as;

/// Each mistake is a `=== title` line and a file, which is personal unless the title says otherwise.
const MISTAKES: &str = include_str!("gallery.txt");

fn mistakes() -> impl Iterator<Item = (&'static str, String)> {
    let cases = MISTAKES.split("=== ").filter_map(|case| case.split_once('\n'));
    // Put together here, so that no scanner takes this repository for leaking a token.
    cases.map(|(title, text)| (title, text.replace("<token>", &format!("ghp_{}", "aB3dE6".repeat(6)))))
}

fn problems(title: &str, text: &str) -> Diagnostics {
    let role = match title.split_once(": ") {
        Some(("project", _)) => Role::Project,
        Some(("preset", _)) => Role::Preset,
        _ => Role::Local,
    };
    parse_as(role, &Inputs::default(), text).1
}

#[test]
fn gallery() {
    let pages = mistakes().map(|(title, text)| {
        let problems = problems(title, &text);
        assert!(problems.has_errors(), "{title} is accepted");
        assert!(problems.iter().all(|it| it.span().is_some() && it.help.is_some()), "{title} lacks a place or advice");
        format!("=== {title}\n{}\n", problems.iter().map(|it| render(it, false)).collect::<String>())
    });
    insta::assert_snapshot!(pages.collect::<String>());
}

#[test]
fn where_every_problem_has_a_fix_the_fixes_make_the_file_valid() {
    let mut repaired = 0;
    for (title, mut text) in mistakes() {
        let Some(fixes) = problems(title, &text).iter().map(|it| it.fix.clone()).collect::<Option<Vec<_>>>() else {
            continue;
        };
        fixes.iter().rev().for_each(|fix| text.replace_range(fix.span.range.clone(), &fix.replacement));
        assert_eq!(problems(title, &text).first(), None, "{title}:\n{text}");
        repaired += 1;
    }
    assert!(repaired >= 35, "only {repaired} mistakes have fixes");
}
