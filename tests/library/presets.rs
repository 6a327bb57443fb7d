//! The order in which profiles and presets count.

use ctx::model::{Client, Diagnostics, Scope};
use ctx::presets::{self, Base, Layer, Options, Program, builtin};

use crate::support::Sandbox;

pub fn load(sandbox: &Sandbox, options: &Options) -> (Program, Diagnostics) {
    let mut diagnostics = Diagnostics::default();
    (presets::load(&sandbox.open(), options, &mut diagnostics), diagnostics)
}

#[track_caller]
pub fn load_cleanly(sandbox: &Sandbox, options: &Options) -> Program {
    let (program, diagnostics) = load(sandbox, options);
    assert!(diagnostics.is_empty(), "{diagnostics:#?}");
    program
}

/// The only problem, as `code at file:line: message`.
#[track_caller]
pub fn problem(sandbox: &Sandbox, options: &Options) -> String {
    let (_, diagnostics) = load(sandbox, options);
    let [it] = &diagnostics[..] else { panic!("{diagnostics:#?}") };
    format!("{} at {}: {}", it.code.as_str(), it.span().unwrap(), it.message)
}

/// The last word of each step, after the name of its layer.
pub fn order(program: &Program) -> String {
    let steps = program.steps.iter().map(|step| {
        let word = step.statement.span.text().split_whitespace().last().unwrap();
        match &step.layer {
            Layer::Shared => word.to_owned(),
            Layer::Block { name, .. } => format!("{name}:{word}"),
            Layer::Local => format!("local:{word}"),
        }
    });
    steps.collect::<Vec<_>>().join(" ")
}

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, format!("version 1\n{}\n", text.replace("; ", "\n").replace("off ", "disable server ")));
    }
    sandbox
}

fn order_of(files: &[(&str, &str)]) -> String {
    order(&load_cleanly(&project(files), &Options::default()))
}

#[test]
fn no_profile_is_an_empty_program_for_the_default_clients() {
    let program = load_cleanly(&Sandbox::new(), &Options::default());
    assert!(program.sources.is_empty() && program.steps.is_empty());
    assert_eq!(program.clients, Client::DEFAULT);
}

#[test]
fn a_preset_is_read_once_in_the_place_of_its_first_use() {
    let files = [
        ("ctx.kdl", r#"off one; use "./p/a.kdl"; off two; use "./p/../p/b.kdl"; off three"#),
        ("p/a.kdl", r#"use "./b.kdl"; off a"#),
        ("p/b.kdl", "off b"),
    ];
    assert_eq!(order_of(&files), "one b a two three");
}

#[test]
fn blocks_concatenate_in_reading_order_and_each_follows_its_own_file() {
    let files = [
        ("ctx.kdl", r#"profile x { off one }; use "./a.kdl"; profile x { off two }; off three"#),
        ("a.kdl", "profile x { off a }"),
        ("ctx.local.kdl", "off mine; profile x { off too }"),
    ];
    assert_eq!(order_of(&files), "three x:one x:a x:two local:mine x:too");
}

#[test]
fn each_block_gets_a_preset_unless_everyone_has_it() {
    let files = [
        ("ctx.kdl", r#"profile x { use "./a.kdl"; use "./b.kdl" }; profile y { use "./a.kdl" }; use "./b.kdl""#),
        ("ctx.local.kdl", r#"use "./a.kdl"; use "./b.kdl""#),
        ("a.kdl", "off a"),
        ("b.kdl", "off b"),
    ];
    assert_eq!(order_of(&files), "b x:a y:a local:a");
}

#[test]
fn the_shared_scope_never_reads_the_local_file() {
    let sandbox = project(&[("ctx.kdl", "off one"), ("ctx.local.kdl", "}")]);
    assert_eq!(order(&load_cleanly(&sandbox, &Options { scope: Scope::Shared, ..Options::default() })), "one");
}

#[test]
fn paths_start_at_the_presets_own_folder() {
    let sandbox = project(&[("ctx.kdl", r#"use "./p/a.kdl""#), ("p/a.kdl", r#"memory "a.md""#)]);
    let program = load_cleanly(&sandbox, &Options::default());
    assert!(matches!(&*program.steps[0].base, Base::Project { folder } if folder == "p"));
}

#[test]
fn drafts_stand_in_for_files_that_exist_or_not() {
    let sandbox = project(&[("ctx.kdl", "off old")]);
    let drafts = [("ctx.kdl", "version 1\nuse \"./new.kdl\""), ("new.kdl", "version 1\ndisable server new")];
    let drafts = drafts.into_iter().map(|(path, text)| (sandbox.path(path), text.to_owned())).collect();
    assert_eq!(order(&load_cleanly(&sandbox, &Options { drafts, ..Options::default() })), "new");
}

#[test]
fn a_bad_use_is_reported_at_its_line() {
    let cases = [
        (r#"use "./a.kdl""#, "preset_cycle at a.kdl:2: presets use each other in a cycle: ctx.kdl → a.kdl → ctx.kdl"),
        (r#"profile x { use "./ctx.kdl" }"#, "preset_cycle at ctx.kdl:2"),
        (r#"use "./gone.kdl""#, "missing_preset at ctx.kdl:2: the preset gone.kdl does not exist"),
        (r#"use "../outside.kdl""#, "outside_repository at ctx.kdl:2"),
        (r#"use "./ctx.local.kdl""#, "local_preset at ctx.kdl:2"),
        (r#"use "builtin:laen""#, "unknown_preset at ctx.kdl:2"),
        (r#"use "./b.kdl" { with x one }; use "./b.kdl" { with x two }"#, "ignored_inputs at ctx.kdl:3"),
    ];
    for (line, expected) in cases {
        let others = [("a.kdl", r#"use "./ctx.kdl""#), ("b.kdl", r#"input x; off "{{x}}""#), ("../outside.kdl", "")];
        let found = problem(&project(&[&[("ctx.kdl", line)], &others[..]].concat()), &Options::default());
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn an_endless_chain_of_presets_is_refused() {
    let sandbox = project(&[("ctx.kdl", r#"use "./0.kdl""#)]);
    for n in 0..100 {
        sandbox.write(&format!("{n}.kdl"), format!("version 1\nuse \"./{}.kdl\"\n", n + 1));
    }
    assert!(problem(&sandbox, &Options::default()).starts_with("too_deep"));
}

#[test]
fn every_file_in_profiles_is_embedded_and_every_preset_loads() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("profiles");
    let files = ignore::Walk::new(root).map(Result::unwrap).filter(|entry| entry.path().is_file());
    assert_eq!(files.count(), builtin::FILES.len());
    for preset in builtin::all() {
        let sandbox = project(&[("ctx.kdl", &format!("use \"builtin:{}\"", preset.name))]);
        assert!(!load_cleanly(&sandbox, &Options::default()).steps.is_empty());
    }
}
