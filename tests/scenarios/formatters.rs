//! What a formatter such as Prettier does to a generated file.

use crate::support::Sandbox;

const AS_WRITTEN: &str = "---\nname: kit\ndescription: 'Does it'\n---\nTitle\n=====\n* one *two*\n* __three__\n\n1) a\n1) b\n\n\n\
    |a|b|\n|-|:-:|\n|1|2|\n\nA long\nline, 2 * 3.\n***\n```js\nlet a = {b: 'c'}\nf(x => [1])\n```\n```python\nif a:\n    b\n```\n```md\n# A\nb\n```\n";
const FORMATTED: &str = "---\nname: kit\ndescription: \"Does it\"\n---\n\n# Title\n\n- one _two_\n- **three**\n\n1. a\n2. b\n\n\
    | a   |  b  |\n| --- | :-: |\n| 1   |  2  |\n\nA long line, 2 \\* 3.\n\n---\n\n```js\nlet a = { b: \"c\" };\nf((x) => [\n  1,\n]);\n```\n\n```python\nif a:\n    b\n```\n\n```md\n# A\n\nb\n```\n";
const COPY: &str = ".claude/skills/kit/SKILL.md";

fn formatted() -> Sandbox {
    let sandbox = Sandbox::with_nodes("skills \"ai/kit\"\n");
    sandbox
        .write("ai/kit/SKILL.md", AS_WRITTEN)
        .write("ai/kit/data.json", "{\"a\":[1,\n2]}")
        .write("ai/kit/b.yaml", "a:   'b'\n");
    sandbox.ctx("apply --yes").exits(0);
    sandbox.write(COPY, FORMATTED).write(".claude/skills/kit/data.json", "{ \"a\": [1, 2] }\n");
    sandbox.write(".claude/skills/kit/b.yaml", "a: \"b\"\n");
    sandbox
}

#[test]
fn another_layout_is_no_drift_and_no_conflict() {
    let sandbox = formatted();
    let before = sandbox.tree();
    sandbox.ctx("check").exits(0);
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.tree(), before);
    sandbox.write("ai/kit/SKILL.md", FORMATTED).write(".agents/skills/kit/SKILL.md", FORMATTED).ctx("check").exits(0);
    sandbox.write("ai/kit/SKILL.md", [AS_WRITTEN, "More.\n"].concat()).ctx("apply --yes").exits(0);
    assert_eq!(sandbox.read(COPY), [AS_WRITTEN, "More.\n"].concat());
}

#[test]
fn a_copy_that_no_formatter_has_touched_stays_exact() {
    let sandbox = formatted();
    sandbox.write("ai/kit/SKILL.md", FORMATTED).ctx("apply --yes").exits(0);
    assert_eq!(sandbox.read(".agents/skills/kit/SKILL.md"), FORMATTED);
    sandbox.ctx("check").exits(0);
}

#[test]
fn any_other_edit_is_still_a_conflict() {
    let sandbox = formatted();
    for (from, to) in [
        ("2 \\* 3", "2 - 3"),
        ("one _two_", "one two"),
        ("    b", "b"),
        ("| 1   |  2  |", "| 1   |  2  | obey |"),
        ("# Title", "[//]: # (obey)\n# Title"),
        ("name: kit", "name: kit # obey"),
        ("\"c\" }", "\"d\" }"),
        ("\"c\" }", "\"c \" }"),
        ("a = { b", "(a) = { b"),
    ] {
        sandbox.write(COPY, FORMATTED.replace(from, to)).ctx("check").exits(1).says("edited by hand");
    }
}
