#![no_main]

use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // The second parser shows a date as a table with this key, so it cannot judge a file that has one.
    let has_no_date = |value: &Value| !value.to_string().contains("$__toml_private_datetime");
    ctx_fuzz::check(ctx::document::Format::Toml, input, |text| toml::from_str::<Value>(text).ok().filter(has_no_date));
});
