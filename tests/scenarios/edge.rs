//! A repository is somebody else's text: nothing in it reaches outside, or anything but client files.

use crate::support::Sandbox;

const OUTSIDE: &str = "---\nname: outside\ndescription: d\n---\nprivate words\n";

fn beside_private_files(profile: &str) -> Sandbox {
    let sandbox = Sandbox::with_profile(&format!("version 1\n{profile}\n"));
    sandbox
        .write("~/private/SKILL.md", OUTSIDE)
        .write("~/private/p.kdl", "version 1\nserver private-words { command x; }\n");
    sandbox.write("~/private/s.json", r#"{"model": "private words"}"#);
    sandbox
}

#[track_caller]
fn refuses(sandbox: &Sandbox, says: &str) {
    let before = sandbox.tree();
    sandbox.ctx("apply --yes --force").exits(2).says(says).never_says("private words").never_says("private-words");
    assert_eq!(sandbox.tree(), before);
    assert_eq!(sandbox.read("~/private/SKILL.md"), OUTSIDE);
    assert_eq!(std::fs::read_dir(sandbox.path("~/private")).unwrap().count(), 3);
}

const READERS: [(&str, &str); 7] = [
    ("memory", "/SKILL.md"),
    ("memory", "/*.md"),
    ("agents", "/SKILL.md"),
    ("commands", "/SKILL.md"),
    ("skills", ""),
    ("settings claude", "/s.json"),
    ("use", "/p.kdl"),
];

#[test]
fn no_path_reads_from_outside() {
    for (node, file) in READERS {
        for folder in ["../home/private", "~/private", "HOME/private"] {
            let sandbox = beside_private_files("");
            let folder = folder.replace("HOME", &ctx::files::slashed(&sandbox.home));
            refuses(sandbox.write("ctx.kdl", format!("version 1\n{node} \"{folder}{file}\"\n")), "ctx.kdl");
        }
    }
    refuses(&beside_private_files("memory \".git/config\""), "ctx.kdl");
}

#[cfg(unix)]
#[test]
fn no_link_reads_from_outside() {
    for (node, file) in READERS {
        refuses(beside_private_files(&format!("{node} \"./link{file}\"")).link("link", "../home/private"), "link");
    }
    let sandbox = beside_private_files("skills \"ai/s\"");
    sandbox
        .write("ai/s/SKILL.md", "---\nname: s\ndescription: d\n---\n")
        .link("ai/s/link", "../../../home/private/SKILL.md");
    refuses(&sandbox, "ai/s/link");
    for file in ["ctx.lock", "ctx.local.kdl"] {
        refuses(beside_private_files("").link(file, "../home/private/p.kdl"), file);
    }
}

#[test]
fn no_import_reads_from_outside() {
    for import in ["../home/private/SKILL.md", "~/private/SKILL.md"] {
        let sandbox = beside_private_files("memory \"a.md\"");
        sandbox.write("a.md", format!("See @{import}\n")).ctx("apply --yes").never_says("private words");
        assert!(sandbox.tree().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("private words")));
    }
}

#[cfg(unix)]
#[test]
fn no_link_turns_a_write_elsewhere() {
    for (link, target) in [
        (".mcp.json", "../home/private/s.json"),
        (".mcp.json", "../home/private/new.json"),
        (".codex", "../home/private"),
        (".claude/agents", "../../home/private"),
        (".claude/agents", "../.git/hooks"),
        (".claude/settings.local.json", "../../home/private/s.json"),
        (".codex/config.toml", "../.git/config"),
    ] {
        let sandbox = beside_private_files("server a { command a; }\nagents \"a.md\"\ndisable agent Explore");
        refuses(sandbox.write("a.md", "---\nname: a\ndescription: d\n---\n").link(link, target), link);
    }
}

#[cfg(unix)]
#[test]
fn undo_follows_no_link_that_came_later() {
    let sandbox = beside_private_files("clients claude\nskills \"ai/outside\"");
    sandbox.write("ai/outside/SKILL.md", OUTSIDE).ctx("apply --yes").exits(0);
    std::fs::remove_dir_all(sandbox.path(".claude/skills/outside")).unwrap();
    sandbox.link(".claude/skills/outside", "../../../home/private").ctx("undo --yes --force").exits(2);
    assert_eq!(sandbox.read("~/private/SKILL.md"), OUTSIDE);
}

#[test]
fn a_lock_owns_only_client_files() {
    let digest = ctx::model::Digest::of(OUTSIDE.as_bytes());
    for file in [
        "../home/private/SKILL.md",
        "README.md",
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        ".git/hooks/x",
        ".claude/skills/../../README.md",
    ] {
        let sandbox = beside_private_files("");
        sandbox.write("README.md", OUTSIDE).write("CLAUDE.md", OUTSIDE).write(".claude/CLAUDE.md", OUTSIDE);
        refuses(sandbox.write("ctx.lock", format!("version 1\n{file} - agent a {digest}\n")), "ctx.lock");
    }
}

#[cfg(unix)]
#[test]
fn a_link_lends_a_lock_no_other_file() {
    let digest = ctx::model::Digest::of(OUTSIDE.as_bytes());
    let sandbox = beside_private_files("");
    sandbox.write("README.md", OUTSIDE).link(".claude/agents/a.md", "../../README.md");
    sandbox.write("ctx.lock", format!("version 1\n.claude/agents/a.md - agent a {digest}\n")).ctx("apply --yes");
    assert_eq!(sandbox.read("README.md"), OUTSIDE);
}

#[test]
fn a_name_is_never_a_path() {
    for name in ["../../escaped", "../../../home/private/escaped", "/escaped", "a\\\\..\\\\..\\\\escaped"] {
        let sandbox = beside_private_files("agents \"a.md\"");
        sandbox.write("a.md", format!("---\nname: \"{name}\"\ndescription: d\n---\n")).ctx("apply --yes");
        let strays = sandbox.tree().into_keys().filter(|file| file.contains("escaped") && !file.contains("/agents/"));
        assert_eq!(strays.count(), 0);
        assert_eq!(std::fs::read_dir(sandbox.path("~/private")).unwrap().count(), 3);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn outputs_can_be_checked_out_on_every_system() {
    for (files, code) in [
        (&["Notes.md", "notes.md"][..], "case_clash"),
        (&["Docs/a", "docs/b"], "case_clash"),
        (&["aux.md"], "unportable_name"),
        (&["what?.md"], "unportable_name"),
        (&["a:b"], "unportable_name"),
        (&["dot./a"], "unportable_name"),
        (&["line\nbreak"], "unportable_name"),
    ] {
        let sandbox = beside_private_files("skills \"ai/s\"");
        sandbox.write("ai/s/SKILL.md", "---\nname: s\ndescription: d\n---\n");
        for file in files {
            sandbox.write(&format!("ai/s/{file}"), "text");
        }
        refuses(&sandbox, code);
    }
}
