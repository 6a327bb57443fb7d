//! What all commands have in common, and what becomes of a wrong command line.

use clap::CommandFactory;
use serde_json::json;

use crate::support::{CTX, Sandbox};

#[test]
fn every_argument_has_help() {
    let mut root = ctx::cli::Cli::command();
    root.build();
    let mut commands = vec![&root];
    while let Some(command) = commands.pop() {
        commands.extend(command.get_subcommands());
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "{argument} of {command}");
        }
    }
}

#[test]
fn json_is_printed_after_an_error_too() {
    let sandbox = Sandbox::with_nodes("agnets a\n");
    for command in ["plan", "check", "list", "status", "doctor"] {
        let json = sandbox.ctx(&format!("{command} --json")).exits(2).json();
        assert_eq!(json!([json["version"], json["diagnostics"][0]["code"]]), json!([1, "unknown_node"]), "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let sandbox = Sandbox::with_nodes("server a { command a; }\n");
    for line in [["plan", "--json"], ["apply", "--yes"]] {
        let full = std::fs::File::create("/dev/full").unwrap();
        sandbox.run(sandbox.command(CTX).args(line).stdout(full)).exits(2).says("cannot write the output");
    }
    assert!(!sandbox.exists(".mcp.json"));
}

#[test]
fn hints_name_the_command_that_helps() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.ctx("status --global").exits(0).says("`ctx init --global`");
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "server a { command a; }\n");
    sandbox.ctx("status --global").says("`ctx plan --global`").says("`ctx apply --approve --global`");
    sandbox.ctx("check --global").exits(1).says("run `ctx apply --global`.");
    sandbox.ctx("plan --global --out p").exits(0).says("`ctx apply --global p`");
    sandbox.write("~/.claude.json", r#"{"mcpServers": {"a": {"command": "b"}}}"#);
    sandbox.ctx("apply --global --yes").exits(1).says("`ctx import --global`");

    sandbox.write_nodes("ctx.local.kdl", "server b { command b; }\n");
    sandbox.ctx("check --personal").exits(1).never_says("commit");
    sandbox.ctx("remove server b").exits(2).says("add `--local`");
    sandbox.write_nodes("ctx.kdl", "server c { command c; }\n");
    sandbox.ctx("check --all").exits(1).says("run `ctx apply --all`, and commit");
    sandbox.ctx("apply --shared --yes").exits(0);
    for profile in ["ctx.kdl", "ctx.local.kdl"] {
        std::fs::remove_file(sandbox.path(profile)).unwrap();
    }
    sandbox.ctx("status").exits(0).says("`ctx destroy`");
}

#[test]
fn a_search_that_finds_no_project_counts_none() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ctx("check --all").exits(2).says("no_profile").stdout, "");
    assert_eq!(sandbox.ctx("check --all --json").exits(2).json()["projects"], 0);
}

#[test]
fn why_fails_for_a_client_that_lacks_the_item() {
    Sandbox::new().ctx("why agent Explore --client codex").exits(2).says("Codex has no agent `Explore`");
}

#[test]
fn no_line_ends_in_a_space() {
    let sandbox = Sandbox::with_nodes("server a { command a; }\n");
    for command in ["list", "status", "plan"] {
        sandbox.ctx(command).exits(0).never_says(" \n");
    }
}

#[test]
fn add_refuses_a_line_that_would_define_another_server_than_meant() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.ctx("add server a --yes npx -- tool").exits(2).says("stands before `--`");
    sandbox.ctx("add server a --yes --transport sse -- tool").exits(2).says("wrong_transport");
    sandbox.ctx("add server a https://a.example --yes -H X-Key").exits(2).says("'NAME: VALUE'");
    sandbox.ctx("add server a --yes --env hunter-2 -- tool").exits(2).says("NAME=VALUE").never_says("hunter");
    let whole = ["add", "server", "a", "--yes", "npx -y tool"];
    sandbox.run(sandbox.command(CTX).args(whole)).exits(2).says("without quotes");
    assert_eq!(sandbox.read("ctx.kdl"), "version 1\n");

    for (name, words) in [("a", "uvx tool --yes"), ("b", "--yes -- uvx tool")] {
        sandbox.ctx(&format!("add server {name} {words}")).exits(0);
        assert_eq!(sandbox.json(".mcp.json")["mcpServers"][name], json!({ "command": "uvx", "args": ["tool"] }));
    }
}

#[test]
fn global_excludes_the_flags_for_projects_wherever_it_stands() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.write_nodes("~/.config/ctx/ctx.kdl", "");
    for line in ["disable agent Plan --local --yes", "plan --all", "apply --all", "check --all"] {
        for line in [format!("--global {line}"), format!("{line} --global")] {
            sandbox.ctx(&line).exits(2).says("conflicting_flags");
        }
    }
    assert!(!sandbox.exists("~/.config/ctx/ctx.local.kdl"));
}

#[test]
fn a_rule_for_something_absent_is_saved_and_promises_nothing() {
    let sandbox = Sandbox::with_nodes("");
    sandbox.ctx("enable server elsewhere --yes").exits(0).says("Applied: no client's file changed.");
    sandbox.ctx("why server elsewhere").exits(0).says("not on this machine\n").never_says("after apply");
}

#[test]
fn destroy_does_not_warn_about_what_it_removes() {
    let sandbox = Sandbox::with_nodes("server a { command a; }\nbudget tokens=1\n");
    sandbox.ctx("apply --yes").exits(0).says("over_budget");
    assert_eq!(sandbox.ctx("destroy --yes").exits(0).stderr, "");
}
