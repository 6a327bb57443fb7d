use ctx::document::Format::{Json, Jsonc};
use ctx::model::{Edit, Placement, key_path};
use serde_json::{Value, json};

use super::{File, parse, push, remove, set};

fn set_first(path: &[&str], value: Value) -> Edit {
    Edit { placement: Placement::First, ..set(path, value) }
}

#[test]
fn comments_and_trailing_commas_are_read() {
    let file = File::new(Jsonc, "\u{feff}// top\r\n{/* \"b\": 2, */ \"a\": [\"// \\ud83d\", /* , */], // }\r\n}// end");
    assert_eq!(file.document().value(), &json!({"a": ["// \u{fffd}"]}));
    assert_eq!(file.document().span(&key_path(&["a"])).unwrap().text(), "\"a\"");
    assert_eq!(File::new(Jsonc, "/* nothing yet */").document().value(), &json!({}));
}

#[test]
fn nothing_else_is_looser_than_json() {
    for (text, code, fault) in [
        ("/* a\nb */ {a: 1}", "invalid_json", "a"),
        ("// why\n{\"a\": 'b'}", "invalid_json", "'"),
        ("{\"a\": 1 /* , */ \"b\": 2}", "invalid_json", "\""),
        ("{\"a\": 0x1}", "invalid_json", "x"),
        ("{\"a\": [,]}", "invalid_json", ","),
        ("{\"a\": 1,,}", "invalid_json", ","),
        ("{\"a\": 1 # why\n}", "invalid_json", "#"),
        ("{\u{a0}}", "invalid_json", "\u{a0}"),
        ("{} /* open", "invalid_json", "/"),
        ("// why\n[1]", "json_not_object", "["),
        (&format!("{{\"a\":{}{}}}", "[/**/".repeat(100_000), "]".repeat(100_000)), "too_deep", "["),
    ] {
        let error = parse(Jsonc, text).unwrap_err();
        assert_eq!((error.code.as_str(), error.span().unwrap().text()), (code, fault));
    }
}

#[test]
fn an_addition_leaves_each_comment_with_its_entry() {
    for (before, last, first) in [
        (
            "{ // all\n\t// above\n\t\"a\": 1 // beside\n\t// below\n}",
            "{ // all\n\t// above\n\t\"a\": 1, // beside\n\t\"b\": 2\n\t// below\n}",
            "{ // all\n\t\"b\": 2,\n\t// above\n\t\"a\": 1 // beside\n\t// below\n}",
        ),
        (
            "{\r\n  \"a\": 1, /* x */\r\n}\r\n",
            "{\r\n  \"a\": 1, /* x */\r\n  \"b\": 2,\r\n}\r\n",
            "{\r\n  \"b\": 2,\r\n  \"a\": 1, /* x */\r\n}\r\n",
        ),
        (r#"{ /* x */ "a": 1 }"#, r#"{ /* x */ "a": 1, "b": 2 }"#, r#"{ "b": 2, /* x */ "a": 1 }"#),
        (r#"{ "a": 1 /* x */ }"#, r#"{ "a": 1, /* x */ "b": 2 }"#, r#"{ "b": 2, "a": 1 /* x */ }"#),
        ("{ /* x */ }", r#"{ /* x */ "b": 2 }"#, r#"{ /* x */ "b": 2 }"#),
        ("// x\n", "// x\n{\n  \"b\": 2\n}\n", "// x\n{\n  \"b\": 2\n}\n"),
        ("// x", "// x\n{\n  \"b\": 2\n}", "// x\n{\n  \"b\": 2\n}"),
    ] {
        File::new(Jsonc, before).gains(set(&["b"], json!(2)), last);
        File::new(Jsonc, before).gains(set_first(&["b"], json!(2)), first);
    }
}

#[test]
fn a_removal_takes_only_the_comment_that_ends_a_line_of_its_own() {
    for (before, after) in [
        ("{\n \"a\": 1, // a\n // above\n \"b\": 2 // b\n}", "{\n \"a\": 1 // a\n // above\n}"),
        ("{\n \"a\": 1, \"b\": 2 // both\n}", "{\n \"a\": 1 // both\n}"),
        ("{\n \"b\": 2, /* a */ \"a\": 1\n}", "{\n /* a */ \"a\": 1\n}"),
        ("{\n \"b\": 2, /* about\n a */\n \"a\": 1\n}", "{ /* about\n a */\n \"a\": 1\n}"),
        ("{ // all\n \"b\": 2,\n}", "{ // all\n}"),
    ] {
        assert_eq!(File::new(Jsonc, before).edit(&[remove(&["b"])]).text(), after);
    }
}

#[test]
fn what_ctx_created_stays_once_somebody_has_commented_on_it() {
    for (commented, left) in [
        ("// mine\n{\"s\": {\"a\": 1}}", "// mine\n{}"),
        ("{\"s\": { // mine\n\"a\": 1\n}}", "{\"s\": { // mine\n}}"),
        ("{\n\"s\": {\"a\": 1} // mine\n}", "{\n\"s\": {} // mine\n}"),
        ("{\"s\": /* mine */ {\"a\": 1}}", "{\"s\": /* mine */ {}}"),
    ] {
        let file = File { text: Some(commented.into()), ..File::missing(Jsonc).edit(&[set(&["s", "a"], json!(1))]) };
        assert_eq!(file.edit(&[remove(&["s", "a"])]).text(), left);
    }
    File::missing(Jsonc).gains(push(&["deny"], json!("x")), "{\n  \"deny\": [\n    \"x\"\n  ]\n}\n");
}

#[test]
fn keys_for_one_end_keep_the_order_of_their_edits_and_old_keys_their_place() {
    let (first, last) = (|key| set_first(&["p", key], json!(1)), |key| set(&["p", key], json!(1)));
    let edits = [last("y"), first("a"), first("n"), last("z"), first("b")];
    for format in [Json, Jsonc] {
        let edited = File::new(format, r#"{"p":{"m":0,"n":0}}"#).edit(&edits);
        assert_eq!(edited.text(), r#"{"p":{"a":1,"b":1,"m":0,"n":1,"y":1,"z":1}}"#);
        let created = File::new(format, r#"{"o":0}"#).edit(&edits);
        assert_eq!(created.text(), r#"{"o":0,"p":{"a":1,"n":1,"b":1,"y":1,"z":1}}"#);
    }
}

#[test]
fn first_keys_share_the_line_that_the_old_first_key_shares_with_the_brace() {
    let file = File::new(Jsonc, "{ \"m\": 0,\n  \"n\": 0 }");
    let edited = file.edit(&[set_first(&["a"], json!(1)), set_first(&["b"], json!(1))]);
    assert_eq!(edited.text(), "{ \"a\": 1, \"b\": 1, \"m\": 0,\n  \"n\": 0 }");
    assert_eq!(edited.edit(&[remove(&["a"])]).edit(&[remove(&["b"])]), file);
}

#[test]
fn an_edit_in_an_older_journal_goes_last() {
    let mut saved = serde_json::to_value(set_first(&["a"], json!(1))).unwrap();
    saved.as_object_mut().unwrap().remove("placement").unwrap();
    assert_eq!(serde_json::from_value::<Edit>(saved).unwrap(), set(&["a"], json!(1)));
}
