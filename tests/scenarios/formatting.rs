//! `ctx fmt`

use crate::support::Sandbox;

const UNTIDY: &str = "version   1\n\n\nserver a { // ours\n\tcommand  a\n}";
const TIDY: &str = "version 1\n\nserver a { // ours\n    command a\n}\n";

#[test]
fn both_profiles_are_tidied_unasked_and_that_can_be_undone() {
    let sandbox = Sandbox::with_profile(UNTIDY);
    sandbox.write("ctx.local.kdl", UNTIDY.replace('\n', "\r\n"));
    let before = sandbox.tree();
    sandbox.ctx("fmt --check").exits(1).says("-version   1").says("+version 1").says("b/ctx.local.kdl");
    assert_eq!(sandbox.tree(), before);
    sandbox.ctx("fmt").exits(0).says("Formatted ctx.kdl.");
    assert_eq!(sandbox.read("ctx.kdl"), TIDY);
    assert_eq!(sandbox.read("ctx.local.kdl"), TIDY.replace('\n', "\r\n"));
    sandbox.ctx("fmt --check").exits(0);
    sandbox.ctx("fmt").exits(0).never_says("Formatted");
    sandbox.ctx("undo --yes").exits(0);
    assert_eq!(sandbox.read("ctx.kdl"), UNTIDY);
}

#[test]
fn named_files_and_the_global_profile_are_tidied_alone() {
    let sandbox = Sandbox::with_profile(UNTIDY);
    sandbox.write("presets/a.kdl", UNTIDY).write("~/.config/ctx/ctx.kdl", UNTIDY);
    sandbox.ctx("-C presets fmt a.kdl ./a.kdl").exits(0).says("Formatted presets/a.kdl.");
    sandbox.ctx("fmt --global").exits(0);
    assert_eq!(sandbox.read("presets/a.kdl"), TIDY);
    assert_eq!(sandbox.read("~/.config/ctx/ctx.kdl"), TIDY);
    assert_eq!(sandbox.read("ctx.kdl"), UNTIDY);
}

#[test]
fn a_broken_or_missing_file_changes_nothing() {
    let sandbox = Sandbox::with_profile(UNTIDY);
    sandbox.write("ctx.local.kdl", "server b {\n");
    sandbox.ctx("fmt").exits(2).says("ctx.local.kdl:1");
    sandbox.ctx("fmt ctx.kdl gone.kdl").exits(2).says("gone.kdl");
    assert_eq!(sandbox.read("ctx.kdl"), UNTIDY);
    Sandbox::new().ctx("fmt").exits(2).says("no_profile");
}
