#![no_main]

use ctx::model::secrets;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lines = |text: &str| text.matches('\n').count();
    assert_eq!(lines(&secrets::mask_text(text)), lines(text));
    assert_eq!(lines(&secrets::mask_document(text, &|_| false)), lines(text));
    assert!(secrets::secrets_in_file("ctx.kdl", text).into_iter().all(|range| text.get(range).is_some()));
});
