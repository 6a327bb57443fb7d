//! The reader agrees with KDL, and survives anything.

use ctx::document::kdl::{quote, quote_raw, word};
use ctx::model::limits;
use ctx::profile::{Inputs, Role};
use fastrand::Rng;

use super::generate::{awkward_text, document, meaning_to_ctx, meaning_to_kdl, pick};
use super::{codes, parse_as, valid};

#[test]
fn valid_kdl_means_what_the_kdl_crate_says() {
    let mut compared = 0;
    for seed in 0..100 {
        let text = document(&mut Rng::with_seed(seed));
        let ours = meaning_to_ctx(&text).unwrap_or_else(|| panic!("seed {seed} is refused:\n{text}"));
        // The crate refuses a few valid documents, such as some with spaces after a `}`.
        if let Some(theirs) = meaning_to_kdl(&text) {
            assert_eq!(ours, theirs, "seed {seed}:\n{text}");
            compared += 1;
        }
    }
    assert!(compared > 60, "only {compared} documents were compared");
}

#[test]
fn any_text_reads_back_from_its_quotes() {
    for seed in 0..400 {
        let text = awkward_text(&mut Rng::with_seed(seed));
        let wanted = format!("\"node\" [(None, String({text:?}))] None;");
        for quoted in [quote(&text), quote_raw(&text), word(&text)] {
            assert_eq!(meaning_to_kdl(&format!("node {quoted}")).as_ref(), Some(&wanted), "{quoted}");
            assert_eq!(meaning_to_ctx(&format!("node {quoted}")).as_ref(), Some(&wanted), "{quoted}");
        }
    }
}

#[test]
fn damaged_text_is_explained_and_never_misread() {
    #[rustfmt::skip]
    const SCRAPS: &[&str] = &[
        "server ", "toolbox ", "tool ", "param ", "command ", "env ", "for codex ", "extra ", "disable ", "use ", "input ",
        "timeout ", "a", "1", "1e999", "0.12345678901234567890123", "99999999999999999999999999999999999999999", "0x", ".",
        "-", " ", " ", "\n", "\n", "\r", "{", "}", "{{a}}", ";", "=", "\"", "\"a\"", "\"\"\"", "#", "#true", "\\", "/", "/-",
        "/*", "*/", "//", "[", "]", ",", ":", "'", "“", "(", ")", "$", "é", "\u{a0}", "<<<<<<<",
    ];
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let text: String = (0..rng.usize(..14)).map(|_| pick(&mut rng, SCRAPS)).collect();
        for problem in parse_as(Role::Preset, &Inputs::default(), &text).1 {
            assert!(problem.span().is_some() && problem.help.is_some(), "{text:?}: {problem:?}");
            assert_ne!(problem.message, "this is not valid KDL", "{text:?} got past the scan");
        }
        if let Some((ours, theirs)) = meaning_to_ctx(&text).zip(meaning_to_kdl(&text)) {
            assert_eq!(ours, theirs, "{text:?}");
        }
    }
}

#[test]
fn files_as_people_save_them_mean_the_same() {
    let clean = "server a {\n    command x \"y z\" // why\n}\ndisable agent \"\"\"\nb\nc\n\"\"\"\n";
    let variants =
        [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), clean.replace("    ", "\t"), clean.trim_end().into()];
    for variant in variants {
        assert_eq!(meaning_to_ctx(&variant), meaning_to_kdl(clean));
        assert_eq!(valid(&variant).statements[1].span.line(), 4);
    }
}

#[test]
fn what_would_overflow_or_stall_the_parser_never_reaches_it() {
    assert_eq!(codes(&"profile a {".repeat(20_000)).last(), Some(&"too_deep"));
    assert!(codes(&format!("wrap {}{}", "/-{ a ".repeat(40), "}".repeat(40))).contains(&"too_deep"));
    assert!(codes(&format!("/* {} */", "* / ".repeat(50_000))).is_empty());
    assert!(codes(&format!("{}{}", "b; /-a /-{".repeat(16), "}".repeat(16))).contains(&"unknown_node"));
    assert!(codes(&format!("a \"\"\"b /* {} */\"\"\"", "* / ".repeat(50_000))).contains(&"invalid_string"));
    assert!(codes(&format!("/-a {}", "b=\"c\"=".repeat(50_000))).contains(&"invalid_syntax"));
    assert!(codes(&";".repeat(50_000)).is_empty());
    assert!(codes(&format!("{}a", "/- ".repeat(50_000))).contains(&"invalid_syntax"));
    assert_eq!(codes(&" ".repeat(limits::PROFILE_BYTES as usize + 1)), ["too_large"]);
    let deepest = format!("{}{}", "profile a {".repeat(limits::PROFILE_DEPTH), "}".repeat(limits::PROFILE_DEPTH));
    assert_eq!(codes(&deepest), ["misplaced_node"]);
}

#[test]
fn valid_kdl_that_the_crate_refuses_is_read() {
    for (text, plain) in [("/-a; b", "b"), ("a { /-b; c }", "a { c }"), ("a \"b\"/-c", "a b")] {
        assert_eq!(meaning_to_ctx(text).unwrap(), meaning_to_kdl(plain).unwrap());
    }
}

#[test]
fn values_that_touch_are_refused_whatever_the_first_is() {
    for text in ["a b:\"c\"", "a /-\"b\"c"] {
        assert_eq!(codes(text), ["missing_space"]);
    }
}

#[test]
fn a_mistake_hides_nothing_in_other_nodes_and_causes_no_more_messages() {
    let text = "server a {\n    command (path)x\n}\nsever b {\n    command x, y\n}\nmemory a when=\nmodel opus\n";
    assert_eq!(codes(text), ["type_annotation", "unknown_node", "unexpected_comma", "missing_value", "unknown_node"]);
}

#[test]
fn a_row_of_stray_braces_is_one_mistake() {
    assert_eq!(codes("version 1\n}}}"), ["unmatched_brace"]);
}

#[test]
fn a_flood_of_problems_is_cut_short() {
    for flood in ["a }\n".repeat(30_000), "nonsense\n".repeat(300)] {
        let codes = codes(&flood);
        assert_eq!((codes.len(), codes.last()), (limits::PROBLEMS + 1, Some(&"too_many_problems")));
    }
}

#[test]
fn a_long_profile_keeps_its_order_and_lines() {
    let text: String = (0..300).map(|index| format!("disable agent a{index}\n")).collect();
    let lines: Vec<_> = valid(&text).statements.iter().map(|statement| statement.span.line()).collect();
    assert_eq!(lines, Vec::from_iter(1..=300));
}
