//! Projects with so many items that the work is spread over threads.

use crate::support::Sandbox;

const COUNT: usize = 120;

fn large_project() -> Sandbox {
    let servers: String = (0..COUNT).map(|n| format!("server s{n} {{ command tool{n}; }}\n")).collect();
    let sources = "memory \"ai/memory/*.md\"\nagents \"ai/agents/*.md\"\nskills \"ai/skills/*\"\n";
    let sandbox = Sandbox::with_nodes(&format!("{servers}{sources}disable skill \"*0\"\n"));
    for n in 0..COUNT {
        let described = format!("---\nname: item{n}\ndescription: Number {n}\n---\n\nDo \"{n}\".\n");
        sandbox.write(&format!("ai/memory/{n}.md"), format!("Rule {n}.\n"));
        sandbox.write(&format!("ai/agents/item{n}.md"), &described);
        sandbox.write(&format!("ai/skills/item{n}/SKILL.md"), &described);
    }
    sandbox
}

#[test]
fn every_clone_gets_the_same_plan_and_the_same_bytes() {
    let [first, second] = [large_project(), large_project()];
    let [plan, other] = [&first, &second].map(|sandbox| sandbox.ctx("apply --shared --yes").exits(0).to_string());
    assert_eq!(plan, other);
    assert_eq!(first.tree(), second.tree());
    assert!(first.exists(".codex/agents/item119.toml") && first.exists(".agents/skills/item119/SKILL.md"));
    assert!(!first.exists(".claude/skills/item110"));
}

#[test]
fn one_edit_among_many_files_is_found_and_undo_restores_all() {
    let sandbox = large_project();
    let before = sandbox.tree();
    sandbox.ctx("apply --yes").exits(0);
    sandbox.ctx("check --personal").exits(0);

    let copy = sandbox.read(".claude/agents/item77.md");
    sandbox.write(".claude/agents/item77.md", copy.replace("Do", "Do not"));
    let changes = sandbox.ctx("check --json").exits(1).json()["changes"].clone();
    assert_eq!((changes.as_array().unwrap().len(), changes[0]["name"].as_str()), (1, Some("item77")));

    sandbox.write(".claude/agents/item77.md", copy);
    sandbox.ctx("undo --yes").exits(0);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_damaged_line_of_a_long_lock_is_named() {
    let sandbox = large_project();
    sandbox.ctx("apply --yes").exits(0);
    let mut lines: Vec<_> = sandbox.read("ctx.lock").lines().map(str::to_owned).collect();
    lines[399] = "nonsense".to_owned();
    sandbox.write("ctx.lock", lines.join("\n"));
    sandbox.ctx("check").exits(2).says("ctx.lock:400");
}
