//! A client that starts in a nested project sees the outer project's items and the nested one's, each once.

use crate::harness::{Claude, Codex, Seen, tiny_mcp};
use crate::support::Sandbox;

/// The outer project and `api` each define one item of each kind. `api` starts with `first` and ends with `last`.
fn monorepo(first: &str, last: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, name, first, last) in [(".", "outer", "", ""), ("api", "inner", first, last)] {
        let described = format!("---\nname: {name}\ndescription: Helps\n---\nBody\n");
        sandbox.write(&format!("{folder}/ai/agents/{name}.md"), &described);
        sandbox.write(&format!("{folder}/ai/skills/{name}/SKILL.md"), &described);
        sandbox.write(&format!("{folder}/ai/style.md"), format!("Follow the {name} style.\n"));
        let sources = "memory \"ai/style.md\"\nagents \"ai/agents/*\"\nskills \"ai/skills/*\"";
        let server = format!("server {name} {{ command {:?}; }}", tiny_mcp());
        sandbox.write(&format!("{folder}/ctx.kdl"), format!("version 1\n{first}\n{server}\n{sources}\n{last}\n"));
    }
    sandbox.ctx("apply --all --yes --trust-codex").exits(0);
    sandbox.ctx("check --all --personal").exits(0);
    sandbox
}

/// How often the model is shown the server, agent, skill and memory called `name`.
fn counts(seen: &Seen, name: &str) -> [usize; 4] {
    let count = |names: &[String]| names.iter().filter(|it| *it == name).count();
    let memory = seen.text.matches(&format!("Follow the {name} style.")).count();
    [count(&seen.servers), count(&seen.agents), count(&seen.skills), memory]
}

fn both(sandbox: &Sandbox, folder: &str) -> [Seen; 2] {
    [Claude::new(sandbox).cwd(folder).run(), Codex::new(sandbox).cwd(folder).through("ctx run codex --").run()]
}

#[test]
#[ignore = "needs the real clients"]
fn outer_and_inner_items_load_once_whether_or_not_the_outer_profile_is_used() {
    for first in ["", "use \"../ctx.kdl\""] {
        let sandbox = monorepo(first, "");
        for seen in [Claude::new(&sandbox).cwd("api").run(), Codex::new(&sandbox).cwd("api").run()] {
            assert_eq!([counts(&seen, "outer"), counts(&seen, "inner")], [[1; 4]; 2], "with `{first}`");
        }
    }
}

#[test]
#[ignore = "needs the real clients"]
fn a_nested_profile_turns_outer_items_off_for_itself_alone() {
    for first in ["", "use \"../ctx.kdl\""] {
        let rules = "disable server outer\ndisable agent outer\ndisable skill outer\ndisable memory \"../ai/style.md\"";
        let sandbox = monorepo(first, rules);
        let [claude, codex] = both(&sandbox, "api");
        assert_eq!([counts(&claude, "outer"), counts(&claude, "inner")], [[0; 4], [1; 4]], "with `{first}`");
        // Codex has no switch for an agent.
        assert_eq!([counts(&codex, "outer"), counts(&codex, "inner")], [[0, 1, 0, 0], [1; 4]], "with `{first}`");
        for seen in both(&sandbox, ".") {
            assert_eq!([counts(&seen, "outer"), counts(&seen, "inner")], [[1; 4], [0; 4]], "with `{first}`");
        }
    }
}
