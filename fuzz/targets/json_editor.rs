#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctx_fuzz::check(ctx::document::Format::Json, input, |text| serde_json::from_str(text).ok());
});
