//! `as=` and `except=`.

use crate::support::Sandbox;
use crate::support::upstream::described;

fn outputs(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.tree().keys().filter_map(|path| path.strip_prefix(folder)).collect::<Vec<_>>().join(" ")
}

#[test]
fn as_renames_an_item_in_every_client() {
    let sandbox = Sandbox::with_nodes(
        "skills \"a/pdf\"\nskills \"b/pdf\" as=their-pdf\nagents \"critic.md\" as=no\ncommands \"ship.md\" as=release\n\
         agents \"native.toml\" client=codex as=scout\n",
    );
    let theirs = "\u{feff}---\r\nname: >-\r\n  pdf\r\ndescription: Theirs\r\n---\r\nname: pdf\r\n";
    sandbox.write("a/pdf/SKILL.md", described("pdf")).write("b/pdf/SKILL.md", theirs);
    sandbox.write("critic.md", described("critic")).write("ship.md", "Ship it.\n");
    sandbox.write("native.toml", "name = 'native' # ours\ndescription = 'Looks'\ndeveloper_instructions = 'Look.'\n");
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.read(".claude/skills/their-pdf/SKILL.md"), theirs.replace(">-\r\n  pdf", "their-pdf"));
    assert!(sandbox.read(".agents/skills/their-pdf/SKILL.md").starts_with("---\r\nname: their-pdf\r\n"));
    assert!(sandbox.read(".claude/agents/no.md").contains("\nname: \"no\"\n"));
    assert!(sandbox.read(".codex/agents/no.toml").contains("name = \"no\""));
    assert!(!sandbox.read(".codex/agents/scout.toml").contains("'native'"));
    assert!(sandbox.exists(".claude/commands/release.md") && sandbox.exists(".claude/skills/pdf/SKILL.md"));
    sandbox.ctx("check --strict --personal").exits(0);

    sandbox.ctx("disable skill their-pdf --yes").exits(0);
    assert_eq!(outputs(&sandbox, ".agents/skills/"), "pdf/SKILL.md");
}

#[test]
fn an_import_leaves_the_source_its_own_name() {
    let sandbox = Sandbox::with_nodes("skills \"ai/pdf\" as=forms\n");
    sandbox.write("ai/pdf/SKILL.md", described("pdf")).ctx("apply --yes").exits(0);
    let copy = ".claude/skills/forms/SKILL.md";
    sandbox.write(copy, sandbox.read(copy) + "More.\n").ctx("import --yes").exits(0);
    assert_eq!(sandbox.read("ai/pdf/SKILL.md"), described("pdf") + "More.\n");
}

#[test]
fn a_rename_that_cannot_work_changes_nothing() {
    let sandbox = Sandbox::new();
    for folder in ["ai/a", "ai/b", ".claude/skills/c"] {
        sandbox.write(&format!("{folder}/SKILL.md"), described("any"));
    }
    let cases = [
        ("skills \"ai/*\" as=one", "this line has a, b"),
        ("skills \"ai/a\" as=\"../../up\"", "not a plain name"),
        ("skills \".claude/skills/c\" as=d", "where it lies"),
        ("memory \"ai/a/SKILL.md\" as=d", "goes by its path"),
        ("skills \"ai/a\" as=b\nskills \"ai/b\"", "duplicate_name"),
    ];
    for (nodes, cause) in cases {
        let before = sandbox.write_nodes("ctx.kdl", nodes).tree();
        sandbox.ctx("apply --yes").exits(2).says(cause);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn except_leaves_out_items_and_files_wherever_they_come_from() {
    let sandbox = Sandbox::new();
    let (a, b, critic) = (described("a"), described("b"), described("harsh"));
    let files = [
        ("ai/a/SKILL.md", a.as_str()),
        ("ai/a/tests/t.py", ""),
        ("ai/a/x.md", ""),
        ("ai/b/SKILL.md", &b),
        ("ai/b/x.md", ""),
    ];
    let files = [&files[..], &[("team/one.md", critic.as_str()), ("team/two.md", &b)]].concat();
    let upstream = sandbox.upstream("kit", &files);
    for (path, text) in files {
        sandbox.write(path, text);
    }
    let cases = [
        ("b", "a/SKILL.md a/tests/t.py a/x.md"),
        ("ai/a", "b/SKILL.md b/x.md"),
        ("*.md", "a/SKILL.md a/tests/t.py b/SKILL.md"),
        ("tests/**", "a/SKILL.md a/x.md b/SKILL.md b/x.md"),
        ("**/tests/**", "a/SKILL.md a/x.md b/SKILL.md b/x.md"),
        ("ai/b/x.md", "a/SKILL.md a/tests/t.py a/x.md b/SKILL.md"),
        ("{b,tests}", "a/SKILL.md a/x.md"),
    ];
    for from in [String::new(), format!("from={:?}", upstream.url)] {
        for (except, left) in cases {
            sandbox
                .write_nodes("ctx.kdl", format!("skills \"ai/*\" except={except:?} {from}\n"))
                .ctx("apply --yes")
                .exits(0);
            assert_eq!(outputs(&sandbox, ".claude/skills/"), left, "{except} {from}");
        }
        for except in ["harsh", "one.md", "team/o*"] {
            sandbox
                .write_nodes("ctx.kdl", format!("agents \"team/*\" except={except:?} {from}\n"))
                .ctx("apply --yes")
                .exits(0);
            assert_eq!(outputs(&sandbox, ".claude/agents/"), "b.md");
        }
    }
}
