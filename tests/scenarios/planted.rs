//! Random values with no mark of a secret, planted in every private file, reach no committed file and no output.

use ctx::engine::{Request, Snapshot};
use ctx::model::{Result, Scope};
use ctx::tui::{self, Screen};
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::{Frame, Terminal};
use serde_json::{Value, json};

use crate::init::{AGENT, SKILL};
use crate::support::editor::Editor;
use crate::support::mcp_client::Session;
use crate::support::plugins::install_claude_plugin;
use crate::support::{CTX, Sandbox};

// In these texts, `§` stands for a planted value of any shape, and `¤` for one of letters and digits.

const JSON_SERVERS: &str = r#"{
  "NAME": {
    "command": "shown-program",
    "args": ["§", "--seed", "§", "--mode=§", "--config", "{\"a\":\"¤\"}", "pg://¤:¤/¤@db/¤", "-p¤"],
    "env": { "MODE": "§", "name": "§" },
    "note": "§"
  },
  "NAME-web": {
    "type": "http",
    "url": "https://¤:¤@shown.invalid/¤?x=¤",
    "headers": { "X-Team": "§", "X-Or": "${UNSET:-¤}" },
    "oauth": { "clientId": "§" }
  }
}"#;

const TOML: &str = r#"model = "§" # ¤
[shell_environment_policy.set]
region = "§"
[mcp_servers.NAME]
command = "shown-program"
args = [
  "§",
  "--seed", "§",
]
env = { MODE = "§" }
[mcp_servers.NAME-web]
url = "https://shown.invalid/¤"
[mcp_servers.NAME-web.http_headers]
X-Team = "§"
"#;

const SETTINGS: &str = r#"{
  "env": { "NAME": "§" },
  "permissions": { "allow": ["Bash(curl -u me:¤ §)"], "deny": ["Agent(NAME)"] },
  "apiKeyHelper": "echo §",
  "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "notify §" }] }] },
  "NAME": "§"
}
"#;

/// For `ctx.local.kdl` and the global profile. Nothing in it can be started, so nothing is reached.
const PROFILE: &str = r##"// ¤
integrate manage
server NAME {
    command shown-program "§" "--seed" "§" \
        "--mode=§" #"¤"#
    env MODE "§" // ¤
    extra note "§"
    for claude { extra oauth json=#"{"clientId": "¤"}"#; }
}
server NAME-web client=claude {
    url "https://${UNSET}/¤?x=¤"
    header X-Team "§"
}
server NAME-wrapped { command shown-program "§"; env MODE "§"; wrap; }
server NAME-lazy { command shown-program "§"; env MODE "§"; on-demand; }
toolbox NAME-tools {
    env MODE "§"
    tool run { command shown-program "a¤"; }
}
use "mine/preset.kdl" { with seed "§"; }
settings claude "mine/claude.json"
settings codex "mine/codex.toml"
memory "mine/notes.md"
agents "mine/agent.md"
"##;

const READERS: [&str; 24] = [
    "validate",
    "fmt --check",
    "plan",
    "plan --diff",
    "plan --json",
    "plan --all",
    "plan --out ../plan.json",
    "check --personal --strict",
    "check --personal --format json",
    "check --personal --strict --format github",
    "list",
    "list --json",
    "status",
    "status --json",
    "why server mine",
    "why server mine-web",
    "why server mine-wrapped",
    "why server mine-tools",
    "why server filled",
    "why server user",
    "doctor --json",
    "update --check",
    "statusline",
    "hook",
];

const WRITERS: [&str; 14] = [
    "apply --yes",
    "import --yes",
    "import --yes --share",
    "apply --yes --force",
    "disable server user --yes",
    "enable server user --yes",
    "add server added --yes -- program",
    "remove server mine --local --yes",
    "undo --yes",
    "prune --yes",
    "switch --none --yes",
    "restart mine",
    "fmt",
    "destroy --yes",
];

struct Garden {
    sandbox: Sandbox,
    random: fastrand::Rng,
    /// What is random in each planted value.
    seeds: Vec<String>,
    /// The private files.
    beds: Vec<String>,
    /// All that was shown.
    seen: String,
}

impl Garden {
    /// A project whose clients' files git ignores, and a home.
    fn new(seed: u64) -> Self {
        let (sandbox, random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        sandbox.write(".gitignore", ".mcp.json\n.codex/\n.claude/\nmine/\n");
        let plugin = install_claude_plugin(&sandbox, "tools@market");
        let mut garden = Self { sandbox, random, seeds: Vec::new(), beds: Vec::new(), seen: String::new() };
        let servers = |name: &str| format!("\"mcpServers\": {}", JSON_SERVERS.replace("NAME", name));
        let project = json!(ctx::files::slashed(&garden.sandbox.project));
        let state = format!("{{{},\n\"projects\": {{{project}: {{{}}}}}}}", servers("user"), servers("here"));
        garden.plant("~/.claude.json", &state);
        garden.plant(".mcp.json", &format!("{{{}}}\n", servers("ignored")));
        garden.plant(&format!("{plugin}/.mcp.json"), &format!("{{{}}}\n", servers("plugged")));
        garden.plant(".codex/config.toml", &TOML.replace("NAME", "ignored"));
        garden.plant("~/.codex/config.toml", &TOML.replace("NAME", "user"));
        garden.plant(".claude/settings.json", &SETTINGS.replace("NAME", "one"));
        garden.plant(".claude/settings.local.json", &SETTINGS.replace("NAME", "two"));
        let enabled = "{\n  \"enabledPlugins\": { \"tools@market\": true },";
        garden.plant("~/.claude/settings.json", &SETTINGS.replace("NAME", "three").replacen('{', enabled, 1));
        garden
    }

    fn plant(&mut self, path: &str, text: &str) {
        let text = self.sown(text);
        self.sandbox.write(path, text);
        self.beds.push(path.to_owned());
    }

    /// The values suit a string in JSON, TOML and KDL alike.
    fn sown(&mut self, text: &str) -> String {
        let sow = |mark: char| {
            if !"§¤".contains(mark) {
                return mark.to_string();
            }
            let alphabets = ["abcdefghijklmnopqrstuvwxyz", "0123456789", "abcdefghABCDEFGH0123456789"];
            let alphabet = self.random.choice(alphabets).unwrap();
            let seed: String =
                (0..16).map(|_| self.random.choice(alphabet.as_bytes()).map(|&it| it as char).unwrap()).collect();
            let shapes = ["@", "@", "/srv/@", "two words @", "-@", r#"a\"b\\@"#, "@==", "@.example.com", "é=@"];
            let value = self.random.choice(shapes).filter(|_| mark == '§').unwrap_or("@").replace('@', &seed);
            self.seeds.push(seed);
            value
        };
        text.chars().map(sow).collect()
    }

    /// Adds a profile with all that one can hold, and the files that it names.
    fn plant_profile(&mut self, path: &str, name: &str) {
        let folder = path.rsplit_once('/').map(|(folder, _)| format!("{folder}/")).unwrap_or_default();
        self.plant(path, &(self.sandbox.read(path) + &PROFILE.replace("NAME", name)));
        let preset = "version 1\ninput seed\nserver filled { command shown-program \"{{seed}}\" \"§\"; }\n";
        let settings = SETTINGS.replace("Agent(NAME)", "Read(§)").replace("NAME", name);
        for (file, text) in [
            ("preset.kdl", preset),
            ("claude.json", &settings),
            ("codex.toml", "shell_environment_policy.set.zone = \"§\"\n"),
            ("notes.md", "Log in with ¤.\n"),
            ("agent.md", &format!("{}Use ¤.\n", AGENT.replace("critic", name))),
        ] {
            self.plant(&format!("{folder}mine/{file}"), text);
        }
    }

    /// Gives some of the values in the files at `paths` a new ending, as an edit by hand would.
    fn replant(&mut self, paths: &[&str]) {
        for path in paths {
            let mut text = self.sandbox.read(path);
            for seed in self.seeds.clone() {
                if text.contains(&seed) && self.random.bool() {
                    text = text.replace(&seed, &self.sown("¤"));
                }
            }
            self.sandbox.write(path, text);
        }
    }

    #[track_caller]
    fn inspect(&mut self, what: &str, output: &str) {
        let leak = self.seeds.iter().find(|&seed| output.contains(&seed[4..14]));
        assert!(leak.is_none(), "{leak:?} in {what}:\n{output}");
        self.seen += output;
    }

    #[track_caller]
    fn run(&mut self, commands: &[&str], flag: &str) {
        for command in commands {
            let run = self.sandbox.ctx(&format!("{flag} {command}"));
            assert!(matches!(run.code, Some(0..=2)) && !run.stderr.contains("Usage:"), "{command}\n{run}");
            self.inspect(command, &run.to_string());
            if !READERS.contains(command) {
                self.inspect_files(command);
            }
        }
    }

    /// Whatever `git add -A` would commit, and the saved plan.
    #[track_caller]
    fn inspect_files(&mut self, command: &str) {
        let listed = self.sandbox.git(&["ls-files", "--cached", "--others", "--exclude-standard"]);
        for file in listed.lines().chain(["../plan.json"]) {
            let text = std::fs::read_to_string(self.sandbox.path(file)).unwrap_or_default();
            self.inspect(&format!("{file} after {command}"), &text);
        }
    }
}

#[test]
fn no_command_gives_a_planted_value_away() {
    for (seed, init) in [(1, "init"), (2, "init --share")] {
        let mut garden = Garden::new(seed);
        garden.run(&["list", "why server ignored", init], "");
        assert!(garden.sandbox.read("ctx.local.kdl").contains("server ignored-web"));
        garden.plant_profile("ctx.local.kdl", "mine");
        let team = "server team { command team-program; }\nskills \"ai/*\"\nsettings claude \"ai/team.json\"\n";
        garden.sandbox.write("ai/pdf/SKILL.md", SKILL).write("ai/team.json", r#"{ "model": "opus" }"#);
        garden.sandbox.write("ctx.kdl", garden.sandbox.read("ctx.kdl") + team);
        garden.run(&READERS, "");
        garden.run(&["apply ../plan.json", "apply --yes --force"], "");
        garden.sandbox.ctx("check --personal").exits(0);

        garden.replant(&["~/.claude.json", ".mcp.json", ".codex/config.toml"]);
        garden.plant(
            ".mcp.json",
            &garden.sandbox.read(".mcp.json").replace("\"team-program\"", "\"a\", \"args\": [\"§\"]"),
        );
        garden.run(&["plan --diff", "import --yes"], "");
        garden.plant(".claude/settings.json", &garden.sandbox.read(".claude/settings.json").replace("opus", "§"));
        garden.plant(".claude/skills/pdf/SKILL.md", &format!("{SKILL}¤\n"));
        garden.plant(".claude/skills/pdf/added.txt", "¤\n");
        garden.replant(&["ctx.local.kdl", "mine/claude.json", "mine/notes.md", ".claude/settings.local.json"]);
        garden.run(&READERS, "");
        garden.run(&WRITERS, "");
        for readable in ["shown-program", "shown.invalid", "--seed", "env.MODE", "X-Team", "team-program"] {
            assert!(garden.seen.contains(readable), "{readable} was never shown");
        }
    }
}

#[test]
fn nor_does_any_with_the_global_profile() {
    let mut garden = Garden::new(3);
    garden.run(&["init --share"], "--global");
    garden.plant_profile("~/.config/ctx/ctx.kdl", "mine");
    garden.run(&READERS, "--global");
    garden.run(&["apply --yes --force"], "--global");
    garden.sandbox.ctx("check --global").exits(0);
    garden.replant(&["~/.claude.json", "~/.codex/config.toml", "~/.claude/settings.json", "~/.config/ctx/ctx.kdl"]);
    garden.run(&READERS, "--global");
    garden.run(&WRITERS, "--global");
}

#[test]
fn nor_does_an_error_in_a_private_file() {
    let mut garden = Garden::new(4);
    garden.run(&["init"], "");
    garden.plant_profile("ctx.local.kdl", "mine");
    let beds: Vec<_> = garden.beds.iter().filter(|bed| !bed.ends_with(".md")).cloned().collect();
    for round in 0..150 {
        let bed = if round % 2 == 0 { "ctx.local.kdl" } else { &beds[round / 2 % beds.len()] };
        let whole = garden.sandbox.read(bed);
        let marks: Vec<_> = whole.match_indices(['"', '{', '}', '[', ']', ',', ':', '=', '\\', '\n']).collect();
        let &(at, _) = garden.random.choice(&marks).unwrap();
        let slip = garden.random.choice(["", "", "'", "\"\"", ",", " x "]).unwrap();
        garden.sandbox.write(bed, [&whole[..at], slip, &whole[at + 1..]].concat());
        let command = ["plan", "validate", "check --personal --format github", "plan --json", "hook"][round % 5];
        garden.run(&[command], "");
        garden.sandbox.write(bed, whole);
    }
    for code in ["invalid_json", "invalid_toml", "unclosed_string", "missing_space"] {
        assert!(garden.seen.contains(code), "no slip caused {code}");
    }
}

/// Presses keys, and keeps every screen.
struct Recorder {
    terminal: Terminal<TestBackend>,
    keys: std::vec::IntoIter<KeyCode>,
    screens: String,
}

impl Screen for Recorder {
    fn interact(&mut self, draw: &mut dyn FnMut(&mut Frame)) -> Result<Option<KeyEvent>> {
        self.terminal.draw(draw).unwrap();
        self.screens += &self.terminal.backend().to_string();
        Ok(Some(self.keys.next().map_or(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL), Into::into)))
    }
}

#[test]
fn nor_do_the_interface_the_editor_and_the_management_tools() {
    let mut garden = Garden::new(5);
    garden.run(&["init"], "");
    garden.plant_profile("ctx.local.kdl", "mine");

    let details = [KeyCode::Char('i'), KeyCode::Esc, KeyCode::Down].repeat(20);
    let keys = [details, vec![KeyCode::Enter], [KeyCode::PageDown].repeat(9)].concat().into_iter();
    let terminal = Terminal::new(TestBackend::new(160, 40)).unwrap();
    let mut recorder = Recorder { terminal, keys, screens: String::new() };
    let snapshot = Snapshot::take(garden.sandbox.open(), Scope::Personal).unwrap();
    tui::run(&mut recorder, snapshot, Request::default()).unwrap();
    assert!(recorder.screens.contains("shown-program *** --seed ***"), "{}", recorder.screens);
    garden.inspect("the interface", &recorder.screens);

    let (local, mut editor) = (garden.sandbox.read("ctx.local.kdl"), Editor::start(&garden.sandbox));
    editor.open("project/ctx.local.kdl", &local);
    let hover = editor.hover(&format!("{local}disable server mi¦ne\n"));
    assert!(hover.contains("shown-program"), "{hover}");
    editor.write(&garden.sown(&format!("{local}server x {{ command \"x --a ¤\"; env A ¤/b¦; }}\n")));
    let (problems, fixes) = (editor.problems("ctx.local.kdl"), editor.ask("codeAction"));
    let titles: Vec<_> = fixes.as_array().unwrap().iter().map(|fix| fix["title"].to_string()).collect();
    assert_eq!(titles.len(), 2, "{problems}");
    garden.inspect("the editor", &[hover, problems, titles.concat()].concat());

    garden.run(&["apply --yes --force"], "");
    let mut session = Session::open(garden.sandbox.command(CTX).args(["serve", "--client", "claude"]));
    let listed = session.json("list_servers")["servers"].clone();
    let details = listed.as_array().unwrap().iter().map(|it| ("server_details", json!({"name": it["name"]})));
    let mine = json!({"name": "mine"});
    let calls: Vec<(&str, Value)> = details
        .chain(["list_servers", "server_health", "switch_profile"].map(|tool| (tool, json!({}))))
        .chain([("configure_server", json!({"name": "mine", "description": "Mine"}))])
        .chain([("add_server", json!({"name": "new", "command": ["new"]}))])
        .chain([("wrap_server", json!({"name": "here"})), ("load_namespace", json!({"namespace": "mine-lazy"}))])
        .chain(["disable", "enable", "wrap_server", "unwrap_server"].map(|tool| (tool, mine.clone())))
        .chain(["restart_server", "remove_server"].map(|tool| (tool, mine.clone())))
        .collect();
    for (tool, arguments) in calls {
        let answer = session.call(tool, arguments).unwrap_or_else(|refusal| refusal);
        garden.inspect(tool, &answer);
    }
    garden.inspect("the list of tools", &session.request("tools/list", json!({})).to_string());
    garden.inspect_files("the management tools");
    assert!(!garden.sandbox.read("ctx.local.kdl").contains("server mine {"));
}
