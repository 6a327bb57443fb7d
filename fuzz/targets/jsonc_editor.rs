#![no_main]

use std::sync::LazyLock;

use regex::Regex;

/// Each also matches strings, so as to step over them.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*(?s:.*?)\*/"#).unwrap());
static TRAILING_COMMA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|,\s*([}\]])"#).unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctx_fuzz::check(ctx::document::Format::Jsonc, input, |text| {
        serde_json::from_str(&TRAILING_COMMA.replace_all(&COMMENT.replace_all(text, "$1 "), "$1$2")).ok()
    });
});
