use ctx::model::secrets::{find_token, is_secret_name, mask_document, mask_text, mask_value};
use ctx::model::{Code, Diagnostic, Source, key_path};
use ctx::report::diagnostics::{Json, render};
use ctx::report::terminal::{one_line, plain};
use serde_json::json;

const BODY: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

#[test]
fn finds_tokens_of_known_shapes() {
    let tokens =
        ["ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk-", "xoxb-12-", "npm_"].map(|it| format!("{it}{BODY}"));
    for token in tokens.iter().map(String::as_str).chain(["eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln"]) {
        for (before, after) in [("", ""), ("é \"", "\""), ("${T:-", "}"), ("line\\n", "\\n")] {
            let text = format!("{before}{token}{after}");
            assert_eq!(find_token(&text).map(|range| &text[range]), Some(token), "{text}");
        }
    }
}

#[test]
fn leaves_ordinary_text_alone() {
    for text in [
        "task-runner-with-a-rather-long-name-and-more",
        "sk-learn-tutorial-for-beginners-part-one-of-two",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "sk-ant-your-api-key-goes-right-here",
        "Bearer ${TOKEN}",
        "Authorization: Bearer ${TOKEN}",
        "postgres://app:${PASSWORD}@db/shop",
        "postgres://${USER:-}:${PASSWORD}@db/shop",
        "ssh://git@example.com/team/presets.git",
        "https://example.com:8080/@scope/package?page=2",
        "--token=${TOKEN} --max-tokens=100 --token-file=/run/token --api-key --verbose",
        "use a Bearer token",
        "Authorization: Bearer ${env:API_KEY}",
        "--token=${input:api-key} --password=$DB_PASSWORD --api-key=${API_KEY",
        "cannot read token: it is gone",
        "docker run -u 1000:1000 --user node:node -u $(id -u):$(id -g) image",
        "fetch -u https://example.com http://localhost:3000/a@b",
        r#"{"apiKey": "${KEY}", "auth": {"name": "x"}}"#,
    ] {
        assert_eq!(mask_text(text), text);
    }
}

#[test]
fn masks_credentials_in_urls_and_arguments() {
    for (text, masked) in [
        ("postgres://app:p@ss@db/shop", "postgres://app:***@db/shop"),
        ("https://example.com/mcp?apiKey=hunter2&page=2", "https://example.com/mcp?apiKey=***&page=2"),
        ("serve --token=hunter2 --port=1", "serve --token=*** --port=1"),
        ("serve --api-key hunter2 now", "serve --api-key *** now"),
        (r#"command serve "--password" "hunter2""#, r#"command serve "--password" "***""#),
        ("X-Api-Key: hunter2", "X-Api-Key: ***"),
        ("sent Bearer hunter2, twice", "sent Bearer ***, twice"),
        ("Authorization=Bearer hunter2", "Authorization=Bearer ***"),
        ("--token=$hunter2 --token=$HUNTER2 --token=${T:hunter2}", "--token=*** --token=*** --token=***"),
        ("Host=db;Password=hunter2;Port=1", "Host=db;Password=***;Port=1"),
        ("--token=${TOKEN:-hunter2}", "--token=${TOKEN:-***}"),
        ("postgres://u:a/b@host/db postgres://u:12/b@host", "postgres://u:***@host/db postgres://u:***@host"),
        (r#"--config {"apiKey":"a \"b","page":"2"}"#, r#"--config {"apiKey":"***","page":"2"}"#),
        (r#""{\"db\": {\"password\": \"hunter2\"}}""#, r#""{\"db\": {\"password\": \"***\"}}""#),
        ("curl -u me:hunter2 -ume:hunter2 --user=me:hunter2", "curl -u me:*** -ume:*** --user=me:***"),
        (r#"["-u", "me:hunter2"]"#, r#"["-u", "me:***"]"#),
    ] {
        assert_eq!(mask_text(text), masked);
    }
}

#[test]
fn tells_secret_names() {
    for name in ["GITHUB_TOKEN", "apiKey", "X-API-Key", "Authorization", "--password", "SECRET_KEY_BASE", "PGPASSWORD"]
    {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["REDIS_CACHE_PASSWORD", "PROJECT_TOKEN", "PROJECT_API_KEY", "NO_REPLY_PASS", "DB_PWD"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["CACHE_KEY", "JIRA_PROJECT_KEY", "--no-password", "MAX_TOKEN"] {
        assert!(!is_secret_name(name), "{name}");
    }
    for name in
        ["PATH", "PWD", "MAX_TOKENS", "bearer_token_env_var", "TOKEN_FILE", "PUBLIC_KEY", "author", "--no-auth", ""]
    {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn masks_values_that_the_profile_does_not_show() {
    let server =
        json!({"args": ["--token", "hunter2", "run"], "env": {"A": "hunter2", "B": "${B}", "C": "debug", "D": 1234}});
    assert_eq!(
        mask_value(&key_path(&["mcpServers", "auth"]), &server, &|value| value == "debug"),
        json!({"args": ["--token", "***", "run"], "env": {"A": "***", "B": "${B}", "C": "debug", "D": "***"}})
    );
    assert_eq!(mask_value(&key_path(&["mcp_servers", "a", "http_headers", "x"]), &json!("y"), &|_| false), "***");
}

#[test]
fn masks_documents_whole_or_broken() {
    for text in [
        r#"{"mcpServers": {"a": {"env": {"x": "hunter2"}, "command": "shown"}}}"#,
        r#"{"a": {"headers": {"x": "say \"hunter2\""}, "args": ["--token", "hunter2", "shown"]}}"#,
        "{\"a\": {\"env\": {\"x\": \"hunter2\n}, \"command\": \"shown\"}}",
        r#"{"a": {"env": {"x": hunter2}, "command": "shown"}}"#,
        r#"{"a": {"env": {x: 'hunter2'}, "command": "shown"}}"#,
        r#"{"a": {"env": {"x" "hunter2"}, "command": "shown"}}"#,
        r#"{"a": {"env" {"x": "hunter2"}, "command": "shown"}}"#,
        r#"{"a": {"env": {"x": "1" "y": "hunter2",}, "command": "shown"}}"#,
        r#"{"a": {"env": {}, "DATABASE": "hunter2"}, "command": "shown"}}"#,
        "[mcp_servers.a.env]\r\nx = 'hunter2' # it's [fine\r\n# y = \"hunter2\"\r\n[mcp_servers.b]\r\ncommand = \"shown\"\r\n",
        "[mcp_servers.a]\nenv.x = \"hunter2\"\n\"env\".\"y\" = '''\nhunter2\n'''\ncommand = \"shown\"\n",
        "[mcp_servers.a]\nhttp_headers = { x = \"hunter2\" }\nbearer_token_env_var = \"shown\"\n",
        "[mcp_servers.a]\nargs = [\n  \"--token\", # why\n  \"hunter2\",\n]\nurl = \"https://shown:hunter2@host\"\n",
        "# [mcp_servers.a.env]\n# x = \"hunter2\"\n[mcp_servers.b]\ncommand = \"shown\"\n",
        "[mcp_servers.a.env\nx = hunter2\n[mcp_servers.b]\ncommand = \"shown\"\n",
    ] {
        let masked = mask_document(text, &|_| false);
        assert!(!masked.contains("hunter2") && masked.contains("shown"), "{text}\n{masked}");
        assert_eq!(masked.lines().count(), text.lines().count());
    }
    let known = r#"{"env": {"MODE": "a\\b", "TOKEN": "Bearer ${T}"}}"#;
    assert_eq!(mask_document(known, &|value| value == "a\\b"), known);
}

#[test]
fn makes_control_characters_visible() {
    assert_eq!(plain("a\u{1b}[2J\u{9b}\u{202e}\r\n\té"), "a\\u{1b}[2J\\u{9b}\\u{202e}\\r\n\té");
    assert_eq!(one_line("a\nb"), "a\\nb");
}

#[test]
fn renders_labels_across_files() {
    let profile =
        Source::new("ctx.kdl", None, "\u{feff}server a {\r\n\tenv API_KEY \"hunter2\" oops\r\n}\r\nserver a\r\n");
    let client = Source::new(".mcp.json", None, "{\"env\": {\n  \"x\": \"hunter2\" \u{1b}[0m}}");
    let at = |source: &std::sync::Arc<Source>, text: &str| {
        let start = source.text.rfind(text).unwrap();
        source.span(start..start + text.len())
    };
    let diagnostic = Diagnostic::error(Code::Duplicate, "two of https://a:hunter2@host")
        .at(&at(&profile, "oops"), "here")
        .at(&at(&profile, "server a"), "and here")
        .at(&at(&client, "\"x\""), "")
        .with_help("drop one");
    insta::assert_snapshot!(render(&diagnostic, false), @r#"
    error[duplicate]: two of https://a:***@host
       ╭─[ctx.kdl:2:24]
     2 │     env API_KEY "***" oops
       ·                       ──┬─
       ·                         ╰── here
     3 │ }
     4 │ server a
       · ────┬───
       ·     ╰── and here
       ╰────
       ╭─[.mcp.json:2:3]
     2 │   "x": "***" ***}}
       ·   ───
       ╰────
      help: drop one
    "#);
    let json = Json::from(&diagnostic);
    assert_eq!((json.message.as_str(), json.line, json.column), ("two of https://a:***@host", Some(2), Some(24)));
}

#[test]
fn shows_a_window_of_a_huge_line() {
    let source = Source::new(
        "a.json",
        None,
        format!("{{\"env\":{{\"x\":\"{}\"}},oops{}}}", "hunter2".repeat(20_000), "é".repeat(70_000)),
    );
    let start = source.text.find("oops").unwrap();
    let report =
        render(&Diagnostic::error(Code::Conflict, "bad").at(&source.span(start..source.text.len()), "here"), false);
    assert!(report.contains("a.json:1:140017") && report.contains("…***\"},oops") && report.len() < 1000, "{report}");
}

#[test]
fn renders_any_span_of_any_text() {
    let pieces = [
        "\n", "\r\n", "\r", "\t", "é", "漢", "\u{feff}", "\u{1b}", "\"", "\\", "{", "}", "[", "env ", "#", ":", "=",
        "--token", " ", "${A:-b}", "/", "-u", "a://", "@", ".", "command ", "'",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10_000 {
        let text: String = (0..random.usize(..30)).map(|_| random.choice(pieces).unwrap()).collect();
        let (name, is_private) = (random.choice(["a.json", "a.toml", "a.kdl"]).unwrap(), random.bool());
        let source = Source::new(name, None, text).private_if(move || is_private);
        let mut span = || source.span(random.usize(..=source.text.len())..random.usize(..=source.text.len()));
        let report = render(&Diagnostic::error(Code::Conflict, "bad").at(&span(), "one").at(&span(), "two"), false);
        assert!(report.contains(&source.name) && plain(&report) == report, "{:?}\n{report}", source.text);
    }
}

#[test]
fn a_connection_string_has_its_password_masked() {
    let masked = |text| ctx::model::secrets::mask_text(text).into_owned();
    assert_eq!(masked("Server=db; Uid=me; Pwd=plum4711;Port=1"), "Server=db; Uid=me; Pwd=***;Port=1");
    assert_eq!(masked("PWD=/srv/shop"), "PWD=/srv/shop");
}
