#![no_main]

use ctx::model::Source;
use ctx::state::Ledger;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = |text: &str| Ledger::from_lock(&Source::new("ctx.lock", None, text));
    if let Ok(ledger) = read(text) {
        assert!(read(&ledger.to_lock()).unwrap().agrees_with(&ledger));
    }
});
