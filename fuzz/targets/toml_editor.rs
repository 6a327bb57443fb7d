#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctx_fuzz::check(ctx::document::Format::Toml, input, |text| toml::from_str(text).ok());
});
