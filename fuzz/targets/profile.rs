#![no_main]

use ctx::model::{Diagnostics, Source};
use ctx::profile::{self, Inputs, Role};
use ctx::report::{diagnostics, terminal};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("ctx.kdl", None, text);
    for role in [Role::Project, Role::Preset] {
        let mut problems = Diagnostics::default();
        profile::parse(&source, role, &Inputs::default(), &mut problems);
        assert!(problems.iter().all(|it| it.message != "this is not valid KDL"), "a mistake got past the scan");
        for problem in problems.iter().take(3) {
            let report = diagnostics::render(problem, false);
            assert_eq!(terminal::plain(&report), report);
        }
    }
});
