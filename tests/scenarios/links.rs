//! A relative link in a source either works from its copies, or gets a warning.

use crate::support::Sandbox;
use crate::support::upstream::described;

#[test]
fn a_link_that_a_copy_breaks_gets_a_warning() {
    let skills = "skills \"ai/skills/*\"";
    let cases = [
        (skills, "ai/skills/a/SKILL.md", "[x](../../guide.md#top)", true),
        (skills, "ai/skills/a/deep/more.md", "![x][y]\n\n[y]: ../../../guide.md", true),
        (skills, "ai/skills/a/deep/more.md", "[x](../SKILL.md)", false),
        (skills, "ai/skills/a/SKILL.md", "[x](../b/SKILL.md) [y](../b)", false),
        ("skills \"ai/skills/a\"", "ai/skills/a/SKILL.md", "[x](../b/SKILL.md)", true),
        (skills, "ai/skills/a/SKILL.md", "[x](../missing.md) `[y](../../guide.md)` [z](https://x.dev/../a)", false),
        ("agents \"ai/agents/a.md\"", "ai/agents/a.md", "[x](../guide.md)", true),
        ("commands \"ai/commands/a.md\"", "ai/commands/a.md", "[x](../two%20words.md)", true),
        ("memory \"ai/notes/a.md\"", "ai/notes/a.md", "[x](../guide.md)", true),
        ("clients codex\nmemory \"ai/notes/a.md\"", "ai/notes/a.md", "[x](../guide.md)", true),
        ("memory \"ai/notes/a.md\"", "ai/notes/a.md", "[x](/ai/guide.md)", false),
    ];
    for (number, (nodes, file, text, is_dead)) in cases.into_iter().enumerate() {
        let sandbox = Sandbox::new();
        let (a, b, text) = (described("a"), described("b"), described("a") + text);
        let files = [
            ("ai/guide.md", ""),
            ("ai/two words.md", ""),
            ("ai/skills/a/SKILL.md", &a),
            ("ai/skills/b/SKILL.md", &b),
            (file, &text),
        ];
        for (path, text) in files {
            sandbox.write(path, text);
        }
        for from in [String::new(), format!("from={:?}", sandbox.upstream("kit", &files).url)] {
            let run = sandbox.write_nodes("ctx.kdl", format!("{nodes} {from}\n")).ctx("apply --yes").exits(0);
            assert_eq!(run.to_string().contains("dead_link"), is_dead, "case {number} {from}: {run}");
        }
    }
}

#[test]
fn a_link_that_still_leads_to_the_projects_file_is_fine() {
    let sandbox = Sandbox::with_nodes("skills \"ai/skills/*\"\nmemory \"STYLE.md\" \"CLAUDE.md\"\n");
    sandbox
        .write("docs/guide.md", "")
        .write("STYLE.md", "[x](docs/guide.md)")
        .write("CLAUDE.md", "[x](./docs/guide.md)");
    sandbox.write("ai/skills/a/SKILL.md", described("a") + "[x](../../../docs/guide.md)");
    sandbox.ctx("apply --yes").exits(0).never_says("dead_link");
}
