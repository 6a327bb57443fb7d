//! `profile::edit`

use ctx::model::{Client, Diagnostics, Kind, Server, Source, Transport};
use ctx::profile::What;
use ctx::profile::edit::{Draft, Field, ServerBlock, ServerText};
use fastrand::Rng;
use serde_json::json;

use crate::language::generate::awkward_text;
use crate::language::{first_server, valid};

const A: ServerBlock = ServerBlock { name: "a", client: None, within: None };
const A_FOR_CODEX: ServerBlock = ServerBlock { within: Some(Client::Codex), ..A };

fn edited<T>(text: &str, edit: impl FnOnce(&mut Draft) -> Result<T, Diagnostics>) -> String {
    let mut draft = Draft::open(&Source::new("ctx.kdl", None, text)).unwrap();
    edit(&mut draft).unwrap();
    draft.source().text.clone()
}

fn switched(text: &str, enable: bool, name: &str, client: Option<Client>) -> String {
    edited(text, |draft| draft.switch(enable, Kind::Server, name, client.map(Into::into)))
}

fn env(name: &str, value: &str) -> Field {
    Field::Env(name.into(), value.into())
}

#[test]
fn switching_back_and_forth_piles_up_nothing() {
    let off = switched("version 1\n", false, "a:*", None);
    assert_eq!(off, "version 1\n\ndisable server \"a:*\"\n");
    let on = switched(&off, true, "a:*", None);
    assert_eq!(on, "version 1\n\nenable server \"a:*\"\n");
    assert_eq!(switched(&on, false, "a:*", None), off);
}

#[test]
fn a_switch_takes_its_name_out_of_the_rules_that_it_overrides() {
    let text = "disable server a b // slow\ndisable agent a\ndisable server a client=codex // why\n";
    assert_eq!(switched(text, true, "a", None), "disable server b // slow\ndisable agent a\n// why\nenable server a\n");
    assert_eq!(
        switched(text, true, "a", Some(Client::Codex)),
        "disable server a b // slow\ndisable agent a\n// why\nenable server a client=codex\n"
    );
    assert_eq!(switched("disable server b \\\n    a\n", true, "a", None), "disable server b\nenable server a\n");
}

#[test]
fn a_switch_comes_after_whatever_could_reverse_it() {
    assert_eq!(switched("disable server a\nuse x\n", false, "a", None), "use x\n\ndisable server a\n");
    assert_eq!(switched("disable server a optional=#true\n", false, "a", None), "disable server a\n");
}

#[test]
fn pruning_removes_a_pattern_and_a_rule_that_is_left_empty() {
    let text = "disable server a b\nprofile p {\n    enable skill c\n    memory x\n}\n";
    let profile = valid(text);
    let first_patterns = [&profile.statements[0], &profile.blocks[0].statements[0]].map(|it| match &it.what {
        What::Rule(rule) => rule.patterns[0].span.clone(),
        other => panic!("not a rule: {other:?}"),
    });
    assert_eq!(
        edited(text, |draft| draft.remove_patterns(&first_patterns)),
        "disable server b\nprofile p {\n    memory x\n}\n"
    );
}

#[test]
fn a_server_comes_in_the_files_style_and_goes_without_a_trace() {
    let node = ServerText::from(&Server::new("new", Transport::Sse { url: "https://example.com".into() })).to_string();
    let text = "\u{feff}server a {\r\n\tcommand x\r\n} // last";
    let added = edited(text, |draft| draft.append(&node));
    assert_eq!(added, format!("{text}\r\n\r\nserver new {{\r\n\turl \"https://example.com\" transport=sse\r\n}}"));
    for text in [text, "", "version 1", "version 1\n", "// only a comment\n"] {
        assert_eq!(edited(&edited(text, |draft| draft.append(&node)), |draft| draft.remove_server("new", None)), text);
    }
}

#[test]
fn a_field_changes_in_place() {
    let text = "server a {\n  command x // why\n  for codex {\n    wrap\n  }\n}\n";
    let url = Field::Transport(Transport::Http { url: "http://h".into() });
    assert_eq!(edited(text, |draft| draft.set_field(A, &url)), text.replace("command x", "url \"http://h\""));
    assert_eq!(edited(text, |draft| draft.set_field(A, &env("K", "v"))), text.replace("  for", "  env K \"v\"\n  for"));
    let without_block = "server a {\n  command x // why\n}\n";
    assert_eq!(edited(text, |draft| draft.remove_field(A_FOR_CODEX, &Field::Wrap(true).key())), without_block);
    assert_eq!(edited(without_block, |draft| draft.set_field(A_FOR_CODEX, &Field::Wrap(true))), text);
}

#[test]
fn a_field_goes_into_a_block_on_one_line_or_a_new_one() {
    let set = |text| edited(text, |draft| draft.set_field(A, &env("K", "v")));
    assert_eq!(set("server a { command x }"), "server a { command x; env K \"v\" }");
    assert_eq!(set("server a extend=#true // why\n"), "server a extend=#true {\n    env K \"v\"\n} // why\n");
    let removed = edited("server a { env K v; command x }", |draft| draft.remove_field(A, &env("K", "").key()));
    assert_eq!(removed, "server a { command x }");
}

#[test]
fn broken_text_and_unknown_servers_are_refused() {
    assert_eq!(
        Draft::open(&Source::new("ctx.kdl", None, "server a {")).unwrap_err()[0].code.as_str(),
        "unclosed_block"
    );
    let mut draft = Draft::open(&Source::new("ctx.kdl", None, "version 1\n")).unwrap();
    assert_eq!(draft.set_field(A, &Field::Wrap(true)).unwrap_err()[0].code.as_str(), "unknown_server");
    assert!(draft.append("server a {").is_err());
    assert_eq!(draft.source().text, "version 1\n");
}

#[test]
fn a_printed_server_reads_back_the_same() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut text = || awkward_text(&mut rng);
        let mut server =
            Server::new("a", Transport::Stdio { program: "my program".into(), args: vec![text(), "$HOME".into()] });
        server.env.insert("K".into(), text());
        server.deny_tools = vec![text()];
        server.tool_timeout = Some(0.25);
        let extra = [json!(text()), json!([text()]), json!([text(), -1, null]), json!({text(): [1.5e300]}), json!([])];
        server.extra.extend(extra.into_iter().enumerate().map(|(index, value)| (format!("{index}{}", text()), value)));

        let profile = valid(&ServerText::from(&server).to_string());
        let fields = &first_server(&profile).fields;
        assert_eq!(fields.transport.as_deref(), Some(&server.transport));
        assert_eq!((&fields.env["K"].value, &fields.deny_tools), (&server.env["K"], &server.deny_tools));
        assert_eq!(fields.tool_timeout.as_deref(), Some(&0.25));
        assert!(fields.extra.iter().map(|(key, it)| (key, &it.value)).eq(&server.extra), "seed {seed}");
    }
}
