#![no_main]

use ctx::model::secrets;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lines = |text: &str| text.matches('\n').count();
    assert_eq!(lines(&secrets::mask_text(text)), lines(text));
    assert_eq!(lines(&secrets::mask_document(text, &|_| false)), lines(text));
    for name in ["a.json", "a.toml", "a.kdl"] {
        let hidden = ctx::report::quotes::secrets_in_private_file(name, text, &|_, _| false);
        assert_eq!(lines(&secrets::mask(text, &hidden)), lines(text));
    }
    assert!(secrets::secrets_in_file("ctx.kdl", text).into_iter().all(|range| text.get(range).is_some()));
});
