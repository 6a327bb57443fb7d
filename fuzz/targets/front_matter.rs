#![no_main]

use ctx::document::markdown::{self, Markdown};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parsed = Markdown::parse(text);
    assert!(parsed.front.is_none_or(|front| text[front].starts_with("---")));
    let body = &text[parsed.body..];
    assert!(markdown::visible(body).len() <= body.len());
    assert!(markdown::imports(body).into_iter().all(|(range, _)| body.get(range).is_some()));
});
