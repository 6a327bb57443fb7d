//! `ctx ui` in a real terminal.

use crate::harness::Tmux;
use crate::support::Sandbox;

const PROFILE: &str = "version 1\nclients claude\n";

/// Around `command`, notes the terminal's modes and then the exit status.
fn watched(command: &str) -> String {
    format!("stty -g > ~/before; {command}; code=$?; stty -g > ~/after; echo exit=$code.")
}

fn project() -> Sandbox {
    let sandbox = Sandbox::with_profile(PROFILE);
    sandbox.write("~/.claude.json", r#"{"mcpServers": {"a": {"command": "a"}, "日本語": {"command": "j"}}}"#);
    sandbox
}

#[track_caller]
fn assert_restored(tmux: &Tmux, sandbox: &Sandbox, code: u8) {
    tmux.shows(&format!("exit={code}."));
    assert_eq!(tmux.run(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"]), "0 1\n");
    assert_eq!(sandbox.read("~/before"), sandbox.read("~/after"));
}

#[test]
#[ignore = "needs tmux"]
fn bare_ctx_toggles_plans_and_applies() {
    let sandbox = project();
    let tmux = Tmux::start(&sandbox, &watched("ctx"));
    tmux.shows("2 on 0 off");
    tmux.press(&["Space"]).shows("1 on 1 off");
    tmux.press(&["Enter"]).shows("+ disable server a");
    assert_eq!(sandbox.read("ctx.kdl"), PROFILE);
    tmux.press(&["Enter"]).shows("Applied");
    assert_restored(&tmux, &sandbox, 0);
    assert!(sandbox.read("ctx.local.kdl").ends_with("disable server a\n"));
    sandbox.ctx("check --personal").exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn a_profile_that_changes_meanwhile_is_not_overwritten() {
    let (sandbox, edited) = (project(), format!("{PROFILE}// A note.\n"));
    let tmux = Tmux::start(&sandbox, &watched("ctx ui"));
    tmux.shows("2 on");
    tmux.press(&["Space", "Enter"]).shows("Plan:");
    sandbox.write("ctx.kdl", &edited);
    assert_restored(tmux.press(&["Enter"]), &sandbox, 2);
    assert_eq!(sandbox.tree().into_iter().collect::<Vec<_>>(), [("ctx.kdl".to_owned(), edited.into_bytes())]);
}

#[test]
#[ignore = "needs tmux"]
fn every_way_out_restores_the_terminal_and_saves_nothing() {
    for (key, code) in [(Some("q"), 0), (Some("Escape"), 0), (Some("C-c"), 0), (None, 1)] {
        let sandbox = project();
        let tmux = Tmux::start(&sandbox, &watched("sh -c 'echo $$ > ~/pid; exec ctx ui'"));
        tmux.shows("2 on");
        tmux.press(&["Space"]).shows("unsaved");
        match key {
            Some(key) => drop(tmux.press(&[key])),
            None => drop(sandbox.run(sandbox.command("kill").arg(sandbox.read("~/pid").trim())).exits(0)),
        }
        assert_restored(&tmux, &sandbox, code);
        assert_eq!(sandbox.read("ctx.kdl"), PROFILE);
    }
}

#[test]
#[ignore = "needs tmux"]
fn it_follows_the_size_and_keeps_wide_characters_in_line() {
    let sandbox = project();
    let tmux = Tmux::start(&sandbox, "ctx");
    tmux.shows("日本語");
    tmux.run(&["resize-window", "-x", "140", "-y", "40"]);
    let screen = tmux.shows("╮╭");
    let widths: Vec<_> = screen.lines().map(ctx::report::style::width).collect();
    assert_eq!(widths[1..39], [140; 38], "{screen}");
}

#[test]
#[ignore = "needs tmux"]
fn no_color_leaves_only_bold_dim_and_reverse() {
    let colour = regex::Regex::new(r"\x1b\[(\d+;)*[349][0-8]\b").unwrap();
    for (line, has_colour) in [("ctx", true), ("NO_COLOR=1 ctx", false)] {
        let sandbox = project();
        let tmux = Tmux::start(&sandbox, line);
        tmux.shows("quit");
        let screen = tmux.run(&["capture-pane", "-p", "-e"]);
        assert_eq!(colour.is_match(&screen), has_colour, "{screen:?}");
        assert!(screen.contains("7m›"), "{screen:?}");
    }
}

#[test]
#[ignore = "needs tmux"]
fn an_attended_apply_asks_for_approval_and_then_for_a_side() {
    let sandbox = Sandbox::with_profile(&format!("{PROFILE}server a {{ command wanted; }}\n"));
    sandbox.write(".mcp.json", r#"{"mcpServers": {"a": {"command": "mine"}}}"#);
    let tmux = Tmux::start(&sandbox, &watched("ctx apply"));
    tmux.shows("without asking again? [y/N]");
    tmux.press(&["y", "Enter"]).shows("Overwrite what was edited by hand? [y/N]");
    tmux.press(&["y", "Enter"]).shows("exit=0.");
    assert_eq!(sandbox.json(".mcp.json")["mcpServers"]["a"]["command"], "wanted");
    assert_eq!(sandbox.json(".claude/settings.local.json")["enabledMcpjsonServers"], serde_json::json!(["a"]));
}
