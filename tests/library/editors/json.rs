use ctx::document::Format::Json;
use ctx::model::key_path;
use serde_json::json;

use super::{File, parse, push, remove, set};

#[test]
fn a_new_file_is_pleasant_and_goes_with_its_last_entry() {
    File::missing(Json).gains(
        set(&["mcpServers", "a"], json!({"command": "npx", "args": ["-y", "a"]})),
        r#"{
  "mcpServers": {
    "a": {
      "command": "npx",
      "args": ["-y", "a"]
    }
  }
}
"#,
    );
    File::missing(Json).gains(push(&["deny"], json!("x")), "{\n  \"deny\": [\n    \"x\"\n  ]\n}\n");
}

#[test]
fn an_addition_follows_the_style_of_the_file() {
    for (before, after) in [
        (r#"{"a":1}"#, r#"{"a":1,"b":{"c":[1,2]}}"#),
        (r#"{ "a": 1.0e3 }"#, r#"{ "a": 1.0e3, "b": { "c": [1, 2] } }"#),
        ("\u{feff}{\r\n\t\"a\" : 1\r\n}", "\u{feff}{\r\n\t\"a\" : 1,\r\n\t\"b\" : {\r\n\t\t\"c\" : [1, 2]\r\n\t}\r\n}"),
        ("{\n \"a\": [\n  0\n ]\n}\n", "{\n \"a\": [\n  0\n ],\n \"b\": {\n  \"c\": [\n   1,\n   2\n  ]\n }\n}\n"),
        ("{\n}\n", "{\n  \"b\": {\n    \"c\": [1, 2]\n  }\n}\n"),
        (" \n", "{\n  \"b\": {\n    \"c\": [1, 2]\n  }\n}\n"),
    ] {
        File::new(Json, before).gains(set(&["b", "c"], json!([1, 2])), after);
    }
}

#[test]
fn mixed_line_ends_inside_an_empty_object_come_back_as_the_first() {
    let edited = File::new(Json, "{\n\r\n}\n").edit(&[set(&["a"], json!(1))]);
    assert_eq!(edited.edit(&[remove(&["a"])]).text(), "{\n\n}\n");
}

#[test]
fn a_replacement_changes_only_what_differs() {
    let file = File::new(Json, r#"{"s": {"n": 1.0e1, "args": ["\u00e9",  "old",  "z"]}}"#);
    let edited = file.edit(&[set(&["s"], json!({"args": ["é", "new", "z"], "n": 10}))]);
    assert_eq!(edited.text(), r#"{"s": {"n": 1.0e1, "args": ["\u00e9",  "new",  "z"]}}"#);
}

#[test]
fn the_last_duplicate_counts_and_a_removal_takes_all() {
    let file = File::new(Json, r#"{"a": 1, "b": 2, "a": 3}"#);
    assert_eq!(file.document().get(&key_path(&["a"])), Some(&json!(3)));
    assert_eq!(file.document().span(&key_path(&["a"])).unwrap().range, 17..20);
    assert_eq!(file.edit(&[set(&["a"], json!(4))]).text(), r#"{"a": 1, "b": 2, "a": 4}"#);
    assert_eq!(file.edit(&[remove(&["a"])]).text(), r#"{"b": 2}"#);
}

#[test]
fn what_only_javascript_reads_is_read_and_kept() {
    let file = File::new(Json, r#"{"\udc00":["x\ud83d",1e999]}"#);
    assert_eq!(file.document().value(), &json!({"\u{fffd}": ["x\u{fffd}", null]}));
    file.gains(set(&["a"], json!(1)), r#"{"\udc00":["x\ud83d",1e999],"a":1}"#);
}

#[test]
fn a_broken_file_is_refused_at_its_fault() {
    for (text, code, fault) in [
        ("\u{feff}{\r\n  // why\r\n}", "json_comment", "// why"),
        ("{\"a\": 1 /* why */}", "json_comment", "/* why */"),
        ("{\"a\": [1,\n]}", "json_trailing_comma", ","),
        ("{\"a\": 1,}", "json_trailing_comma", ","),
        ("{'a': 1}", "invalid_json", "'"),
        ("{\"a\": 1}}", "invalid_json", "}"),
        ("{\"a\": 1\n", "invalid_json", "1"),
        ("{\u{a0}}", "invalid_json", "\u{a0}"),
        ("[1]", "json_not_object", "["),
        (&format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000)), "too_deep", "["),
    ] {
        let error = parse(Json, text).unwrap_err();
        assert_eq!((error.code.as_str(), error.span().unwrap().text()), (code, fault));
        assert!(error.help.is_some());
    }
}

#[test]
fn a_parent_of_the_wrong_type_is_named() {
    let error = File::new(Json, "{\n\"servers\": []}").try_edit(&[set(&["servers", "a"], json!(1))]).unwrap_err();
    assert_eq!(error.message, "`servers` in file is an array, where an object is needed");
    assert_eq!(error.span().unwrap().line(), 2);
}

#[test]
fn a_created_container_stays_while_it_holds_something_hand_made() {
    let mut file = File::missing(Json).edit(&[set(&["servers", "a"], json!(1))]);
    file.text = Some(r#"{"servers": {"a": 1, "mine": 2}}"#.into());
    assert_eq!(file.edit(&[remove(&["servers", "a"])]).text(), r#"{"servers": {"mine": 2}}"#);
}
