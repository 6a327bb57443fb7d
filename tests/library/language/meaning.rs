//! What valid profiles decode to.

use ctx::model::{Client, ParamType, Source, Spanned, Transport};
use ctx::profile::{Inputs, Integration, Preset, Role, What};
use serde_json::json;

use super::{codes, first_server, parse_as, valid};

fn stdio(words: &[&str]) -> Transport {
    Transport::Stdio { program: words[0].into(), args: words[1..].iter().map(|&it| it.into()).collect() }
}

fn with(values: &[(&str, &str)]) -> Inputs {
    let line = Source::new("ctx.kdl", None, "use \"./preset.kdl\"").span(0..18);
    let given = |value: &str| Spanned { value: value.to_owned(), span: line.clone() };
    Inputs { values: values.iter().map(|&(name, value)| (name.into(), given(value))).collect(), used_at: Some(line) }
}

#[test]
fn the_words_for_a_whole_project() {
    let text = "version 1\nrequires ctx=\">=0.1\"\nclients codex\nbudget tokens=20_000\nuntracked a b\nintegrate hook\n\
                profile review { disable server \"*\"; enable server github; }";
    let (profile, problems) = parse_as(Role::Project, &Inputs::default(), text);
    assert!(problems.is_empty(), "{problems:?}");
    assert_eq!(profile.clients.unwrap().value, [Client::Codex]);
    assert_eq!(profile.budget.unwrap().value, 20_000);
    assert_eq!((profile.untracked.len(), profile.integrations[0].value), (2, Integration::Hook));
    assert_eq!((profile.blocks[0].name.as_str(), profile.blocks[0].statements.len()), ("review", 2));
}

#[test]
fn every_field_of_a_server() {
    let profile = valid(
        r##"server db client=codex {
            command python 3.10 007 0x1F -y
            env PORT 8080
            deny-tools a b; deny-tools c
            timeout startup=20 tool=0.5
            wrap; on-demand #false
            description "Data"
            for codex { name shop-db; extra one #true; extra many a 2; extra deep json=#"{"a": [1]}"# }
        }"##,
    );
    let (server, statement) = (first_server(&profile), &profile.statements[0]);
    let (fields, (client, own)) = (&server.fields, &server.overrides[0]);
    assert_eq!((statement.client, statement.span.text()), (Some(Client::Codex.into()), "server db client=codex"));
    assert_eq!(fields.transport.as_deref(), Some(&stdio(&["python", "3.10", "007", "0x1F", "-y"])));
    assert_eq!((fields.env["PORT"].as_str(), fields.deny_tools.join(" ").as_str()), ("8080", "a b c"));
    assert_eq!((fields.startup_timeout.as_deref(), fields.tool_timeout.as_deref()), (Some(&20.0), Some(&0.5)));
    assert_eq!((fields.wrap, fields.on_demand, fields.description.as_deref()), (Some(true), Some(false), Some("Data")));
    assert_eq!((*client, own.name.as_ref().unwrap().as_str()), (Client::Codex, "shop-db"));
    let extra: Vec<_> = own.extra.values().map(|it| it.value.clone()).collect();
    assert_eq!(extra, [json!(true), json!(["a", 2]), json!({"a": [1]})]);
}

#[test]
fn a_toolbox() {
    let profile = valid(
        r#"toolbox git { tool log { command git log -n "{count}" "@{upstream}"; param count type=integer default=20; timeout 5 } }"#,
    );
    let What::Toolbox(toolbox) = &profile.statements[0].what else { panic!("not a toolbox") };
    let tool = &toolbox.tools[0];
    assert_eq!((tool.command.join(" ").as_str(), tool.timeout), ("git log -n {count} @{upstream}", Some(5.0)));
    assert_eq!((tool.params[0].kind, &tool.params[0].default), (ParamType::Integer, &Some(json!(20))));
}

#[test]
fn the_three_kinds_of_preset() {
    let kind = |target: &str| match &valid(&format!("use {target}")).statements[0].what {
        What::Use(it) if let Preset::Builtin(name) = &it.preset => format!("builtin {}", name.value),
        What::Use(it) if let Preset::File(path) = &it.preset => format!("file {}", path.value),
        _ => "git".to_owned(),
    };
    assert_eq!(kind("builtin:lean"), "builtin lean");
    assert_eq!(kind(r#""presets/a@b:c.kdl""#), "file presets/a@b:c.kdl");
    for git in [r#""https://example.com/x" ref=v2"#, r#""git@example.com:x/y""#, r#""../x.git" path=a.kdl"#] {
        assert_eq!(kind(git), "git");
    }
}

#[test]
fn what_only_looks_like_a_mistake() {
    for text in [
        r#"server a { command sh -c "echo $HOME ${X%.*}" }"#,
        r#"server a { command docker run image "/bin/bash" -lc "exec $CMD" }"#,
        r##"server a { command x #"$HOME"#; env PRICE "$5 or US$DOLLARS"; env P "${A:-$B}" }"##,
        r##"server a { command #"C:\Program Files\x.exe"# }"##,
        r#"server a { command "/Applications/My App/run" "{{.Names}}" }"#,
        r#"server a { url "${BASE}/mcp" }"#,
        r#"server a { env A b; for claude { url "http://localhost:1" }; for codex { command x } }"#,
        "server a { command x }\nserver a extend=#true { wrap }\nprofile p { server a { command y } }",
        "server a client=claude { command x }\nserver a client=codex { command y }",
        r#"memory "a\\[1\\].md" "*.{md,txt}""#,
        "disable server a// why",
    ] {
        valid(text);
    }
}

#[test]
fn an_input_is_text_whatever_it_holds() {
    let preset = "input v\ninput t default=7\nserver a { command x \"<{{v}}|{{ v }}>\"; timeout tool=\"{{t}}\" }";
    let value = "\" }\nserver b { {{t}}";
    let (profile, problems) = parse_as(Role::Preset, &with(&[("v", value)]), preset);
    assert!(problems.is_empty(), "{problems:?}");
    let fields = &first_server(&profile).fields;
    assert_eq!(fields.transport.as_deref(), Some(&stdio(&["x", &format!("<{value}|{value}>")])));
    assert_eq!((profile.statements.len(), fields.tool_timeout.as_deref()), (1, Some(&7.0)));
}

#[test]
fn missing_and_unknown_inputs_point_to_the_use() {
    let preset = "input project\nserver a { url \"{{project}}\" }";
    let (_, problems) = parse_as(Role::Preset, &with(&[("projct", "x")]), preset);
    let found: Vec<_> = problems.iter().map(|it| (it.code.as_str(), it.file_name().unwrap())).collect();
    assert_eq!(found, [("missing_input", "ctx.kdl"), ("unknown_input", "ctx.kdl")]);
    assert!(parse_as(Role::Preset, &Inputs::default(), preset).1.is_empty(), "a preset can be read on its own");
}

#[test]
fn inputs_cannot_blow_a_preset_up() {
    let preset = format!("input a\nmemory \"{}\"", "{{a}}".repeat(2000));
    assert_eq!(parse_as(Role::Preset, &with(&[("a", &"x".repeat(2000))]), &preset).1[0].code.as_str(), "too_large");
}

#[test]
fn the_rest_is_decoded_around_mistakes() {
    let text = "memory docs/**/*.md\nsever a {\n    comand 'x'\n\ndisable agnet b\nskills ok";
    assert_eq!(
        codes(text),
        ["needs_quotes", "unknown_node", "unclosed_block", "unknown_node", "wrong_quotes", "unknown_value"]
    );
    assert_eq!(parse_as(Role::Local, &Inputs::default(), text).0.statements.len(), 3);
}
