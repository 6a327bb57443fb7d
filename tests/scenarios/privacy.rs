//! What comes from the home or from a file that git ignores stays private, and what only names it stays readable.

use insta::assert_snapshot;

use crate::init::{AGENT, SKILL, project};
use crate::support::Sandbox;

const MCP_JSON: &str = r#"{ "mcpServers": {
    "cache": { "command": "a", "env": { "REDIS_CACHE_PASSWORD": "hush" } },
    "json": { "command": "b", "args": ["--config", "{\"apiKey\":\"hush\"}"] },
    "db": { "command": "c", "args": ["postgres://u:hush/hush@host"] },
    "curl": { "command": "curl", "args": ["-u", "me:hush"] }
} }"#;

fn committable(sandbox: &Sandbox) -> String {
    let files = sandbox.git(&["ls-files", "--cached", "--others", "--exclude-standard"]);
    files.lines().map(|file| sandbox.read(file)).collect()
}

fn replace(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    assert!(sandbox.read(path).contains(old));
    sandbox.write(path, sandbox.read(path).replacen(old, new, 1));
}

#[test]
fn init_puts_an_ignored_file_into_the_local_profile_and_out_of_git() {
    let sandbox = project(&[
        (".gitignore", ".mcp.json\n"),
        (".mcp.json", MCP_JSON),
        (".codex/config.toml", "[mcp_servers.db]\ncommand = \"team\"\n"),
    ]);
    let before = (sandbox.tree(), sandbox.read(".git/info/exclude"));
    sandbox.ctx("init").exits(0).says("ctx.local.kdl").never_says("hush");
    assert!(!committable(&sandbox).contains("hush"));
    assert_snapshot!(sandbox.read("ctx.kdl").split_once("// MCP servers\n").unwrap().1, @r#"
    server db client=codex {
        command team
    }

    // Git ignores these outputs, so each person's `ctx apply` writes them.
    untracked ".mcp.json"
    "#);
    assert_eq!(sandbox.read("ctx.local.kdl").matches("hush").count(), 5);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&sandbox.path("ctx.local.kdl").metadata().unwrap()) & 0o077, 0);
    sandbox.ctx("undo --yes").exits(0);
    assert!((sandbox.tree(), sandbox.read(".git/info/exclude")) == before);

    for command in ["init", "apply --yes", "check --personal", "import --yes", "destroy --yes"] {
        sandbox.ctx(command).exits(0).never_says("hush");
        assert_eq!(sandbox.read(".mcp.json"), MCP_JSON, "{command}");
        assert!(!committable(&sandbox).contains("hush"), "{command}");
    }
}

#[test]
fn what_import_took_from_the_home_stays_out_of_git_after_destroy() {
    let sandbox = Sandbox::with_nodes("");
    let own: serde_json::Value = serde_json::from_str(MCP_JSON).unwrap();
    let state = serde_json::json!({ "projects": { ctx::files::slashed(&sandbox.project): own } });
    sandbox.write("~/.claude.json", state.to_string());
    for command in ["import --yes", "destroy --yes"] {
        sandbox.ctx(command).exits(0).never_says("hush");
        assert!(sandbox.read("ctx.local.kdl").contains("hush") && !committable(&sandbox).contains("hush"), "{command}");
    }
}

#[test]
fn a_fault_in_ones_own_files_does_not_hold_up_init() {
    let sandbox = project(&[(".gitignore", ".mcp.json\n"), (".mcp.json", MCP_JSON), ("ctx.local.kdl", "server {")]);
    sandbox.ctx("init").exits(0).says("your own files have an error");
    assert!(sandbox.read("ctx.local.kdl") == "server {" && !sandbox.read("ctx.kdl").contains("hush"));
}

#[test]
fn in_a_committed_file_the_same_credentials_are_told_by_their_marks() {
    let sandbox = project(&[(".mcp.json", MCP_JSON)]);
    sandbox.ctx("init").exits(0).never_says("hush").says("server curl: export CURL_PASSWORD");
    assert!(!sandbox.read("ctx.kdl").contains("hush"));
    sandbox.write_nodes(
        "ctx.kdl",
        ["cache", "json", "db", "curl"].map(|it| format!("server {it} {{ command x; }}\n")).concat(),
    );
    for command in ["plan", "plan --diff", "plan --json"] {
        sandbox.ctx(command).exits(0).says("apiKey").never_says("hush");
    }
}

#[test]
fn names_programs_paths_and_hosts_stay_readable() {
    let sandbox =
        Sandbox::with_nodes("clients claude\nserver team { command team \"--level\" high; env MODE fast; }\n");
    sandbox.write("server.js", "").write(".claude/settings.local.json", "{\n  \"model\": \"hush\"\n}\n");
    sandbox.write_nodes(
        "ctx.local.kdl",
        r#"server own { command node server.js "--port=1234" hush "pg://me:hush@db.test:5432/hush"; env A hush; }
        server web { url "https://web.test/hush?hush"; header X-Team "Bearer ${TOKEN:-hush}"; }
        server team extend=#true { env REGION hush; }
        disable agent Plan"#,
    );
    let runs = |name: &str| {
        let why = sandbox.ctx(&format!("why server {name}")).stdout;
        why.lines().filter_map(|line| Some(line.strip_prefix("  runs      ")?.to_owned() + "\n")).collect::<String>()
    };
    assert_snapshot!(["own", "web", "team"].map(runs).concat(), @r"
    node server.js --port=*** *** pg://***@db.test:5432/***
    env A=***
    https://web.test/***
    header X-Team=Bearer ${TOKEN:-***}
    team --level high
    env MODE=fast
    env REGION=***
    ");
    sandbox.ctx("plan --diff").says("\"Agent(Plan)\"").says("\"model\": \"***\"").never_says("hush");
    let approval = sandbox.ctx("apply --yes --approve").exits(0);
    approval.says("node server.js --port=1234 hush pg://me:hush@db.test:5432/hush\n      env A=***");
}

#[test]
fn an_error_shows_its_line_with_private_values_masked() {
    let server = "server a {\n    command a hush/hush\n}\n";
    assert_snapshot!(Sandbox::with_nodes("").write_nodes("ctx.local.kdl", server).ctx("validate"), @r#"
    error[needs_quotes]: this value needs quotes
       ╭─[ctx.local.kdl:3:15]
     3 │     command a ***
       ·               ─┬─
       ·                ╰── a bare word cannot hold a slash
       ╰────
      help: write `"***"`

    [exit 2]
    "#);
    Sandbox::with_nodes(server).ctx("validate").says("command a hush/hush").says("write `\"hush/hush\"`");
}

#[cfg(unix)]
#[test]
fn the_doctor_does_not_repeat_what_a_personal_server_was_handed() {
    let sandbox = Sandbox::with_nodes("clients claude\n");
    sandbox.write("echo.sh", "echo \"no luck with $1 and $MODE\" >&2; exit 1\n");
    sandbox.write_nodes("ctx.local.kdl", "server a { command sh echo.sh hush-one; env MODE hush-two; }\n");
    sandbox.ctx("apply --yes --approve").exits(0);
    sandbox.ctx("doctor").exits(1).says("no luck with *** and ***");
}

fn untracked() -> Sandbox {
    let sandbox = Sandbox::with_nodes(
        r#"untracked ".mcp.json" ".claude/**"
        server db { command db; }
        agents "ai/critic.md"
        skills "ai/pdf"
        settings claude "ai/claude.json""#,
    );
    sandbox
        .write("ai/critic.md", AGENT)
        .write("ai/pdf/SKILL.md", SKILL)
        .write("ai/claude.json", r#"{"model": "opus"}"#);
    sandbox.ctx("plan --diff").says("+# Generated by ctx from ai/critic.md").never_says("***");
    sandbox.ctx("apply --yes").exits(0);
    sandbox.commit();
    sandbox
}

#[test]
fn an_edit_of_a_server_in_a_private_file_extends_it_for_one_person() {
    let sandbox = untracked();
    replace(&sandbox, ".mcp.json", r#""command": "db""#, r#""command": "db", "env": { "API_KEY": "hush" }"#);
    sandbox.ctx("import --yes").exits(0).never_says("hush");
    assert_snapshot!(sandbox.read("ctx.local.kdl"), @r#"
    version 1

    server db extend=#true {
        for claude {
            env API_KEY "hush"
        }
    }
    "#);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    replace(&sandbox, ".mcp.json", "hush", "shush");
    sandbox.ctx("import --yes").exits(0).never_says("hush");
    assert!(sandbox.read("ctx.local.kdl").contains("shush"));
    sandbox.ctx("import --yes").exits(0).says("Nothing to import");
}

#[test]
fn no_edit_of_a_private_file_goes_into_a_committed_source() {
    let sandbox = untracked();
    for (path, word) in [
        (".claude/agents/critic.md", "wrong"),
        (".claude/skills/pdf/SKILL.md", "Open"),
        (".claude/settings.json", "opus"),
    ] {
        replace(&sandbox, path, word, "hush");
        sandbox.ctx("import --yes").exits(2).says("that file is private, and ai/").never_says("hush");
        replace(&sandbox, path, "hush", word);
    }
    sandbox.write(".claude/skills/pdf/notes.txt", "hush");
    sandbox.ctx("import --yes").exits(0).says(".claude/skills/pdf/notes.txt: it is private");
    assert_eq!(sandbox.git(&["status", "--porcelain", "ai", "ctx.kdl", "ctx.lock"]), "");
}

#[test]
fn the_edit_of_a_personal_copy_goes_into_its_private_source() {
    let sandbox = Sandbox::with_nodes("clients claude\n");
    sandbox
        .write(".gitignore", "mine.md\n")
        .write("mine.md", AGENT)
        .write_nodes("ctx.local.kdl", "agents \"mine.md\"\n");
    sandbox.ctx("apply --yes").exits(0);
    replace(&sandbox, ".claude/agents/critic.md", "wrong", "hush");
    sandbox.ctx("import --yes").exits(0).says("Private file mine.md differs, lines: +1 -1").never_says("hush");
    assert!(sandbox.read("mine.md").contains("hush"));
}

#[test]
fn a_committed_profile_cannot_use_an_ignored_preset() {
    let sandbox = Sandbox::with_nodes("use \"mine.kdl\"\n");
    sandbox.write(".gitignore", "mine.kdl\n").write_nodes("mine.kdl", "server a { command a hush; }\n");
    sandbox.ctx("apply --yes").exits(2).says("git ignores mine.kdl");
    assert!(!committable(&sandbox).contains("hush"));
}

#[test]
fn a_second_import_changes_nothing() {
    let memory = project(&[("../CLAUDE.md", "Outer.\n"), ("AGENTS.md", "A.\n"), ("AGENTS.override.md", "B.\n")]);
    memory.write_nodes("ctx.kdl", "memory \"AGENTS.md\" client=claude\nmemory \"AGENTS.override.md\"\n");
    // Its servers go into the home, and the client goes on finding those in the file.
    let servers = project(&[(".gitignore", ".mcp.json\n"), (".mcp.json", MCP_JSON), ("ctx.kdl", "version 1\n")]);
    for sandbox in [memory, servers] {
        let profile = sandbox.read("ctx.kdl");
        sandbox.ctx("apply --yes").exits(0);
        sandbox.ctx("import --yes").exits(0);
        let imported = sandbox.tree();
        sandbox.ctx("import --yes").exits(0).says("Nothing to import");
        assert!(sandbox.tree() == imported);
        assert_eq!(sandbox.read("ctx.kdl"), profile);
    }
}

#[test]
fn a_problem_in_a_preset_does_not_quote_a_personal_input() {
    let lines = [
        r#"server a { url "{{value}}"; }"#,
        r#"server a { command "run {{value}}"; }"#,
        r#"server a { command run; env "A={{value}}" b; }"#,
        r#"server a { command run; env A "${{{value}} }"; }"#,
        r#"server a { command run; timeout tool="{{value}}"; }"#,
        r#"server a { command run; extra b json="{{value}}"; }"#,
        r#"server a { command "./{{value}}"; }"#,
        r#"disable "{{value}}" a"#,
        r#"use "./inner.kdl" { with other "{{value}}"; }"#,
    ];
    let sandbox = Sandbox::with_nodes("");
    sandbox.write("ctx.local.kdl", r#"use "./outer.kdl" { with value "plum4711"; }"#);
    sandbox.write("inner.kdl", "input other\nserver a { url \"x-{{other}}\"; }\n");
    for line in lines {
        sandbox.write("outer.kdl", format!("input value\n{line}\n"));
        sandbox.ctx("validate").says(".kdl:2").never_says("plum4711");
        assert!(!sandbox.ctx("plan --json").json()["diagnostics"].to_string().contains("plum4711"), "{line}");
    }
}
