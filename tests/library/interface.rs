//! The terminal interface, on a screen in memory.

use std::str::Chars;

use ctx::engine::{Request, Snapshot};
use ctx::model::{Result, Scope};
use ctx::tui::{self, Reviewed, Screen};
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::{Frame, Terminal};

use crate::support::Sandbox;
use crate::support::plugins::install_claude_plugin;

const PROFILE: &str = "version 1\nclients claude\nserver db {\n    command db \"--read-only\"\n    description \"The database\"\n}\n\
                       memory \"docs/*.md\"\ndisable server browser\nprofile quiet {\n    disable server db\n}\nbudget tokens=2000\n";

/// Types one key for each character, and then Ctrl-C.
struct Script<'a> {
    terminal: Terminal<TestBackend>,
    keys: Chars<'a>,
}

impl Screen for Script<'_> {
    fn interact(&mut self, draw: &mut dyn FnMut(&mut Frame)) -> Result<Option<KeyEvent>> {
        self.terminal.draw(draw).unwrap();
        Ok(Some(match self.keys.next() {
            Some('\n') => KeyCode::Enter.into(),
            Some('\t') => KeyCode::Tab.into(),
            Some('⎋') => KeyCode::Esc.into(),
            Some('↓') => KeyCode::Down.into(),
            Some('↑') => KeyCode::Up.into(),
            Some(key) => KeyCode::Char(key).into(),
            None => KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL),
        }))
    }
}

/// The last screen, and what the user accepted.
fn drive_at(sandbox: &Sandbox, (width, height): (u16, u16), keys: &str) -> (String, Option<Reviewed>) {
    let mut script = Script { terminal: Terminal::new(TestBackend::new(width, height)).unwrap(), keys: keys.chars() };
    let snapshot = Snapshot::take(sandbox.open(), Scope::Personal).unwrap();
    let reviewed = tui::run(&mut script, snapshot, Request::default()).unwrap();
    let screen = script.terminal.backend().to_string();
    let lines = screen
        .lines()
        .filter_map(|line| Some(line.split(" Hidden by").next()?.strip_prefix('"')?.strip_suffix('"')?.trim_end()));
    (lines.collect::<Vec<_>>().join("\n"), reviewed)
}

fn screen(sandbox: &Sandbox, keys: &str) -> String {
    drive_at(sandbox, (80, 24), keys).0
}

/// The files that accepting the plan after `keys` would write, with their texts.
fn drafts(sandbox: &Sandbox, keys: &str) -> Vec<(&'static str, String)> {
    let reviewed = drive_at(sandbox, (80, 24), &format!("{keys}\n\n")).1;
    reviewed.into_iter().flat_map(|it| it.choices.drafts).map(|draft| (draft.file, draft.text)).collect()
}

#[track_caller]
fn shows(screen: &str, text: &str) {
    assert!(screen.contains(text), "expected {text:?} in:\n{screen}");
}

/// An applied project in the home, so that its name on the screen is the same in each run.
fn shop() -> Sandbox {
    let mut sandbox = Sandbox::without_git();
    sandbox.project = sandbox.home.join("shop");
    sandbox
        .write("ctx.kdl", PROFILE)
        .write("docs/api.md", "word ".repeat(200))
        .write("docs/sql.md", "word ".repeat(800));
    sandbox.write("~/.claude.json", r#"{"mcpServers": {"browser": {"command": "b"}, "日本語": {"command": "j"}}}"#);
    let plugin = install_claude_plugin(&sandbox, "kit@market");
    sandbox.write(&format!("{plugin}/agents/helper.md"), "---\nname: helper\ndescription: Helps \u{1b}[31m out\n---\n");
    sandbox.git(&["init", "-q"]);
    sandbox.ctx("apply --yes --approve").exits(0);
    sandbox
}

#[test]
fn it_starts_on_the_servers() {
    insta::assert_snapshot!(screen(&shop(), ""), @r#"
    ╭ ctx ~/shop ──────────────────────────────────────────────────────────────────╮
    │  Servers        Memory         Agents          Skills         Plugins        │
    │  2 on 1 off     2 on 0 off     6 on 1 off      13 on 0 off    1 on 0 off     │
    │  ███████████████▒▒▒▒▒▒┃▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒ 1.4k of 2.0k budget + 2.1k yours      │
    ╰─────────────────────────────────────────────────────────── Claude Code ~3.5k ╯
    ╭ Servers ──────────────────────────────────────────── saves to ctx.kdl (team) ╮
    │         Name                         Source     Clients      Enforced Tokens │
    │ ›● on   db                           project    claude       full        ~78 │
    │  ○ off  browser                      user       claude       full        ~93 │
    │  ● on   日本語                       user       claude       full        ~99 │
    │                                                                              │
    │                                                                              │
    │                                                                              │
    │                                                                              │
    │                                                                              │
    ╰────────────────────────────────────────────────────────────────────── 1 of 3 ╯
    ╭ db ──────────────────────────────────────────────────────────────────────────╮
    │ The database                                                                 │
    │ decides   ctx.kdl:3  server db                                               │
    │ source    project, ctx.kdl                                                   │
    │ runs      db --read-only                                                     │
    │                                                                              │
    ╰──────────────────────────────────────────────────────────────────────────────╯
     space toggle  enter plan  tab panel  / filter  s sort  ? help  q quit  t file
    "#);
}

#[test]
fn a_toggle_changes_the_summary_and_writes_nothing() {
    let sandbox = shop();
    let before = sandbox.tree();
    insta::assert_snapshot!(screen(&sandbox, "\ts "), @r#"
    ╭ ctx ~/shop ───────────────────────────────────────────────────────── unsaved ╮
    │  Servers        Memory         Agents          Skills         Plugins        │
    │  2 on 1 off     1 on 1 off     6 on 1 off      13 on 0 off    1 on 0 off     │
    │  ████▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒┃▒▒▒▒▒·········· 357 of 2.0k budget + 2.1k yours       │
    ╰─────────────────────────────────────────────────── Claude Code ~3.5k → ~2.5k ╯
    ╭ Memory by cost ───────────────────────────────────── saves to ctx.kdl (team) ╮
    │         Name                         Source     Clients      Enforced Tokens │
    │ ›○ off* docs/sql.md                  project    claude       full       1.0k │
    │  ● on   docs/api.md                  project    claude       full        279 │
    │                                                                              │
    │                                                                              │
    │                                                                              │
    │                                                                              │
    │                                                                              │
    │                                                                              │
    ╰────────────────────────────────────────────────────────────────────── 1 of 2 ╯
    ╭ docs/sql.md ─────────────────────────────────────────────────────────────────╮
    │ word word word word word word word word word word word word word word word … │
    │ decides   ctx.kdl:14  disable memory "docs/sql.md"                           │
    │ source    project, docs/sql.md                                               │
    │ overruled ctx.kdl:7  memory "docs/*.md"                                      │
    │                                                                              │
    ╰────────────────────────────────────────────────────────────────────── i more ╯
     space toggle  enter plan  tab panel  / filter  s sort  ? help  q quit  t file
    "#);
    for keys in [" q", " ⎋", " \n⎋q", " \nq"] {
        assert!(drive_at(&sandbox, (80, 24), &format!("{keys}\n\n")).1.is_none(), "{keys:?}");
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn enter_shows_the_plan_and_enter_again_accepts_it() {
    let sandbox = shop();
    let plan = screen(&sandbox, " \n");
    shows(&plan, "+disable server db");
    shows(&plan, "- server db");
    assert_eq!(drafts(&sandbox, " "), [("ctx.kdl", format!("{PROFILE}\ndisable server db\n"))]);
    assert_eq!(drafts(&sandbox, "tj↓k↑G "), [("ctx.local.kdl", "version 1\n\ndisable server \"日本語\"\n".to_owned())]);
}

#[test]
fn toggling_back_or_undoing_leaves_nothing_to_save() {
    let sandbox = shop();
    for keys in ["  ", "t  ", " j uu"] {
        assert!(!screen(&sandbox, keys).contains("unsaved"), "{keys:?}");
        shows(&screen(&sandbox, &format!("{keys}\n")), "No changes");
    }
}

#[test]
fn a_filter_narrows_every_panel() {
    let sandbox = shop();
    shows(&screen(&sandbox, "/DATABASE"), "1 of 1");
    shows(&screen(&sandbox, "/quux\n"), "Nothing here passes the filter.");
    shows(&screen(&sandbox, "/quux\n⎋"), "1 of 3");
    assert!(drafts(&sandbox, "/kit\n3 ")[0].1.ends_with("disable agent \"kit:helper\"\n"));
}

#[test]
fn a_profile_is_chosen_from_a_list() {
    let sandbox = shop();
    shows(&screen(&sandbox, "pj\n"), "profile quiet");
    let reviewed = drive_at(&sandbox, (80, 24), "pj\n\n\n").1.unwrap();
    assert_eq!(reviewed.choices.profile.as_deref(), Some("quiet"));
}

#[test]
fn a_toggle_that_would_do_nothing_says_why() {
    let sandbox = shop();
    shows(&screen(&sandbox, "pj\n "), "ctx.kdl:10 overrules ctx.kdl: press t");
    shows(&screen(&sandbox, "/kit\n5 3 "), "It comes with kit@market, which is off.");
}

#[test]
fn a_project_without_a_profile_gets_one() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#);
    shows(&screen(&sandbox, ""), "no ctx.kdl yet");
    assert_eq!(drafts(&sandbox, " "), [("ctx.kdl", "version 1\n\ndisable server a\n".to_owned())]);
    assert_eq!(drafts(&sandbox, "  "), []);
}

#[test]
fn a_broken_profile_shows_its_diagnostics() {
    let screen = screen(&Sandbox::with_profile("version 1\nservr a\n"), " \n\n");
    shows(&screen, "error[unknown_node]");
    shows(&screen, "ctx.kdl:2");
}

#[test]
fn an_items_text_cannot_steer_the_terminal() {
    let sandbox = shop();
    sandbox.write("~/.claude/rules/odd.md", "# Red \u{1b}[31m text\n");
    for keys in ["2/odd\n", "2/odd\ni"] {
        shows(&screen(&sandbox, keys), r"Red \u{1b}[31m text");
    }
}

#[test]
fn any_keys_on_any_size_of_screen_are_survived() {
    let (sandbox, mut random) = (shop(), fastrand::Rng::with_seed(8));
    let (before, alphabet): (_, Vec<_>) = (sandbox.tree(), "  \t\t\njjkGg/sptiu?r1345日".chars().collect());
    for size in [(1, 0), (1, 1), (3, 7), (12, 9), (40, 6), (60, 15), (80, 24), (130, 2), (250, 70)] {
        for _ in 0..6 {
            let keys: String = (0..20).filter_map(|_| random.choice(&alphabet)).collect();
            drive_at(&sandbox, size, &keys);
        }
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_details_say_when_an_item_was_last_used() {
    let sandbox = shop();
    sandbox.write_session("a", 3, &[("mcp__db__query", serde_json::json!({}))]);
    for keys in ["i", "i⎋"] {
        assert!(screen(&sandbox, keys).contains("used      1 use, the last 3 days ago"), "{}", screen(&sandbox, keys));
    }
    sandbox.write_session("a", 3, &[]);
    assert!(screen(&sandbox, "i").contains("used      not in the last 1 session"));
}

#[test]
fn a_toggle_of_the_users_own_item_goes_to_their_own_file() {
    let sandbox = shop();
    shows(&screen(&sandbox, "↓↓"), "saves to ctx.local.kdl");
    assert_eq!(drafts(&sandbox, "↓↓ "), [("ctx.local.kdl", "version 1\n\ndisable server \"日本語\"\n".to_owned())]);
    assert_eq!(drafts(&sandbox, " ")[0].0, "ctx.kdl");
}
