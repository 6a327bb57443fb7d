//! `ctx init` names whatever it leaves, and why.

use insta::assert_snapshot;

use crate::init::{AGENT, SKILL, adopts_and_leaves, project};

const SWITCHES: &str = r#"{
    "permissions": { "deny": ["Agent(Explore)", "Agent(re*)"] },
    "enabledPlugins": { "on@market": true, "off@market": false, "mine@market": false }
}"#;

#[test]
fn credentials_reach_neither_the_profile_nor_the_screen() {
    let sandbox = project(&[(
        ".mcp.json",
        r#"{ "mcpServers": {
            "env": { "command": "a", "env": { "API_KEY": "hush", "DB_URL": "pg://me:hush@db", "MODE": "fast" } },
            "args": { "command": "a", "args": ["--token", "hush", "--api-key=hush", "${PASSWORD:-x}"] },
            "web": { "type": "http", "url": "https://a.test/?api_key=hush", "oauth": { "clientSecret": "hush" },
                     "headers": { "Authorization": "Bearer hush", "X-Api-Key": "${KEY:-hush}" } },
            "path": { "type": "http", "url": "https://a.test/s/hush4Fq9Zk2Lm7Xv1Bn5Rt8Yw3/mcp" },
            "clean": { "command": "a", "env": { "TOKEN": "${TOKEN}", "MAX_TOKENS": "100" } }
        } }"#,
    )]);
    let profile = adopts_and_leaves(&sandbox);
    assert!(!profile.contains("hush"));
    assert_snapshot!(profile, @r##"
    // What coding agents load in this project. After an edit, run `ctx apply`.
    version 1
    clients claude

    // MCP servers
    server clean {
        command a
        env TOKEN "${TOKEN}"
        env MAX_TOKENS "100"
    }

    // It holds a credential. Uncomment it and run `ctx apply --force` once you export API_KEY, DB_URL.
    // server env {
    //     command a
    //     env API_KEY "${API_KEY}"
    //     env DB_URL "${DB_URL}"
    //     env MODE "fast"
    // }

    // It holds a credential. Uncomment it and run `ctx apply --force` once you export ARGS_TOKEN, ARGS_API_KEY.
    // server args {
    //     command a "--token" "${ARGS_TOKEN}" "--api-key=${ARGS_API_KEY}" "${PASSWORD:-x}"
    // }

    // It holds a credential. Uncomment it and run `ctx apply --force` once you export WEB_TOKEN, WEB_API_KEY, WEB_API_KEY_2, WEB_CLIENTSECRET.
    // server web {
    //     url "https://a.test/?api_key=${WEB_API_KEY_2}"
    //     header Authorization "Bearer ${WEB_TOKEN}"
    //     header X-Api-Key "${WEB_API_KEY}"
    //     extra oauth json=#"{"clientSecret":"${WEB_CLIENTSECRET}"}"#
    // }

    // It holds a credential. Uncomment it and run `ctx apply --force` once you export PATH_TOKEN.
    // server path {
    //     url "https://a.test/s/${PATH_TOKEN}/mcp"
    // }
    "##);
    sandbox.ctx("init --share").exits(0).never_says("hush").says("server env: export API_KEY, DB_URL");
    sandbox.write("ctx.kdl", profile.replace("// server", "server").replace("//     ", "").replace("// }", "}"));
    sandbox.ctx("plan --diff").exits(0).never_says("hush");
}

#[test]
fn different_credentials_get_different_variables() {
    let sandbox = project(&[(
        ".mcp.json",
        r#"{ "mcpServers": {
            "a": { "command": "a", "env": { "API_KEY": "hush" } },
            "b": { "command": "b", "env": { "API_KEY": "other" }, "args": ["pg://me:hush@db"] },
            "c": { "command": "c", "env": { "API_KEY": "hush" } }
        } }"#,
    )]);
    let exports = "server a: export API_KEY\n  server b: export B_API_KEY, B_PASSWORD\n  server c: export API_KEY\n";
    sandbox.ctx("init").exits(0).says(exports);
}

#[test]
fn off_switches_wait_for_an_import_where_personal_settings_exist() {
    let local = r#"{ "enabledPlugins": { "mine@market": true } }"#;
    let sandbox = project(&[(".claude/settings.json", SWITCHES), (".claude/settings.local.json", local)]);
    let init = sandbox.ctx("init").exits(0).says("`disable agent Explore`, ").says("`ctx import` does so");
    init.says("`disable plugin \"mine@market\"`: .claude/settings.local.json says otherwise");
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.read(".claude/settings.local.json"), local);

    sandbox.ctx("import --yes").exits(0);
    assert!(sandbox.read("ctx.kdl").ends_with("disable agent Explore\ndisable plugin \"off@market\"\n"));
    assert_eq!(sandbox.json(".claude/settings.local.json")["enabledPlugins"]["mine@market"], true);
    sandbox.ctx("destroy --yes").exits(0);
    assert_eq!(sandbox.read(".claude/settings.local.json"), local);
}

#[test]
fn off_switches_are_taken_and_enabled_plugins_only_named() {
    let sandbox = project(&[(".claude/settings.json", SWITCHES)]);
    sandbox.ctx("init").exits(0).says("plugin on@market: on in .claude/settings.json; an `enable` rule would");
    assert!(sandbox.read("ctx.kdl").contains("decides.\ndisable agent Explore\n"));
}

#[test]
fn servers_where_no_client_looks_are_named() {
    let sandbox = project(&[
        (".mcp.json", r#"{ "servers": { "a": { "command": "a" } }, "b": { "url": "https://b.test" } }"#),
        (".claude/settings.json", r#"{ "mcpServers": { "c": { "command": "c" } }, "model": "opus" }"#),
        (".codex/config.toml", "mcpServers.d.command = 'd'\nmcp_servers.e.args = []\n"),
    ]);
    assert_snapshot!(sandbox.ctx("init").stdout.split("Next:").next().unwrap(), @r"
    Wrote ctx.kdl for Claude Code and Codex: nothing to take yet.

    Not taken:
      .claude/settings.json (model): such settings work where they are
      server c in .claude/settings.json, server a in .mcp.json, server b in .mcp.json: Claude Code looks for servers only under `mcpServers` in .mcp.json
      server d in .codex/config.toml: Codex looks for servers only under `mcp_servers` in .codex/config.toml
      server e in .codex/config.toml: it has no `command` or `url`
    ");
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn front_matter_that_does_not_count_is_reported_with_its_cause() {
    for (path, text) in [(".claude/agents/a.md", AGENT), (".agents/skills/pdf/SKILL.md", SKILL)] {
        let ways = [
            (text.replace('\n', "\r").into_bytes(), "lone carriage returns"),
            (format!("\n{text}").into_bytes(), "very start"),
            (text.replace("name: ", "name:\u{a0}").into_bytes(), "no-break space"),
            (utf16(text), "UTF-16"),
        ];
        for (bytes, cause) in ways {
            project(&[]).write(path, bytes).ctx("init").exits(0).says(path).says(cause);
        }
    }
}

#[test]
fn a_configuration_that_does_not_parse_is_reported_with_its_cause() {
    let (toml, json) = ("a = 1\nb = \"c\"\n", "{\n\"b\": \"c\"\n}\n");
    for (path, text) in [(".codex/config.toml", toml), (".mcp.json", json)] {
        let ways = [
            (text.replace(' ', "\u{a0}").into_bytes(), "no-break"),
            (text.replace(" \"c", "\u{a0}\"c").into_bytes(), "no-break"),
            (format!("```\n{text}```\n").into_bytes(), "code fence"),
            (utf16(text), "UTF-16"),
        ];
        for (bytes, cause) in ways {
            project(&[]).write(path, bytes).ctx("init").exits(2).says(path).says(cause);
        }
    }
    project(&[(".codex/config.toml", &toml.replace('\n', "\r"))]).ctx("init").exits(2).says("lone carriage return");
}
