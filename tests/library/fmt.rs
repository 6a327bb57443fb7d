//! `profile::format`

use ctx::model::Source;
use fastrand::Rng;

use crate::language::generate::{document, meaning_to_ctx};

fn format(text: &str) -> String {
    ctx::profile::format(&Source::new("ctx.kdl", None, text)).unwrap_or_else(|problems| panic!("{text}\n{problems:?}"))
}

#[test]
fn it_tidies_space_and_leaves_the_words() {
    let untidy = "\n\nversion   1  \n\n\n// servers\nserver \"a\"  client = codex{\n\n\tcommand x \\\n 3.10     // why\n\
                  for codex {name b;wrap}\n\n  }\n/- disable agent x";
    let tidy = "version 1\n\n// servers\nserver \"a\" client=codex {\n    command x \\\n        3.10     // why\n    \
                for codex { name b; wrap }\n}\n/-disable agent x\n";
    assert_eq!(format(untidy), tidy);
}

#[test]
fn line_ends_and_a_byte_order_mark_stay() {
    assert_eq!(format("\u{feff}a {\r\nb\r\n}"), "\u{feff}a {\r\n    b\r\n}\r\n");
}

#[test]
fn a_syntax_error_is_refused() {
    let problems = ctx::profile::format(&Source::new("ctx.kdl", None, "memory docs/**/*.md")).unwrap_err();
    assert_eq!(problems[0].code.as_str(), "needs_quotes");
}

#[test]
fn it_keeps_every_comment_and_the_meaning_and_is_idempotent() {
    let ink = |text: &str| text.split_whitespace().collect::<String>();
    for seed in 0..100 {
        let text = document(&mut Rng::with_seed(seed));
        let formatted = format(&text);
        assert_eq!(ink(&formatted), ink(&text), "seed {seed}");
        assert_eq!(meaning_to_ctx(&formatted), meaning_to_ctx(&text), "seed {seed}");
        assert_eq!(format(&formatted), formatted, "seed {seed}");
    }
}
