//! The test cases of KDL's specification.

use ctx::document::kdl::read;
use ctx::model::{Diagnostics, Source};

use super::generate::{meaning_to_ctx, meaning_to_kdl};

/// Valid documents that the `kdl` crate refuses as they stand, and what they mean.
const BEYOND_THE_CRATE: [(&str, &str); 3] = [
    ("zero_space_before_slashdash_arg", "node string"),
    ("zero_space_before_slashdash_children", "node string; node string {}"),
    ("zero_space_before_slashdash_prop", "node string"),
];

#[test]
#[ignore = "needs $CTX_KDL_CORPUS"]
fn the_reader_agrees_with_every_case_but_refuses_type_annotations() {
    let corpus = std::env::var_os("CTX_KDL_CORPUS").expect("CTX_KDL_CORPUS names the folder of the cases");
    let (mut invalid, mut annotated, mut read_alike, mut wrong) = (0, 0, 0, Vec::new());
    let paths = std::fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "kdl")) {
        let (name, text) = (path.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let mut problems = Diagnostics::default();
        read(&Source::new("ctx.kdl", None, &text), &mut problems);
        let (count, agrees) = if name.ends_with("_fail") {
            (&mut invalid, problems.has_errors() && problems.iter().all(|it| it.message != "this is not valid KDL"))
        } else if name.contains("type") && text.contains('(') {
            (&mut annotated, problems.has_errors() && problems.iter().all(|it| it.code.as_str() == "type_annotation"))
        } else {
            let plain = BEYOND_THE_CRATE.iter().find(|it| it.0 == name).map_or(&*text, |it| it.1);
            (&mut read_alike, problems.is_empty() && meaning_to_ctx(&text) == meaning_to_kdl(plain))
        };
        *count += 1;
        wrong.extend(
            (!agrees).then(|| format!("{name}: {:?}", Vec::from_iter(problems.iter().map(|it| it.code.as_str())))),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!((invalid, annotated, read_alike), (95, 43, 198));
}
