//! The daily work of three people, from start to end.

use crate::support::upstream::{Upstream, described};
use crate::support::{CTX, Sandbox};

fn published(sandbox: &Sandbox) -> Upstream<'_> {
    let upstream = sandbox.upstream("base", &[("agents/reviewer.md", &described("reviewer"))]);
    release(sandbox, &upstream, "1");
    upstream
}

fn release(sandbox: &Sandbox, upstream: &Upstream, version: &str) {
    let server = format!("server errors {{ command npx \"errors@{version}\" \"{{{{service}}}}\"; }}");
    sandbox.write("../base/ctx.kdl", format!("input service\n{server}\nagents \"agents/*.md\"\n"));
    sandbox.ctx("-C ../base check --strict").exits(0).says("The preset ctx.kdl is valid.");
    upstream.push(&[]);
    upstream.git(&["tag", &format!("v{version}")]);
}

#[test]
fn a_platform_engineer_rolls_a_preset_out_and_upgrades_it() {
    let sandbox = Sandbox::without_git();
    let upstream = published(&sandbox);
    for service in ["blog", "shop"] {
        sandbox.git(&["init", "-q", service]);
        sandbox
            .ctx(&format!("-C {service} add preset {} --ref v1 --with service={service} --yes", upstream.url))
            .exits(0);
    }
    sandbox.write("shop/ai/reviewer.md", described("reviewer") + "Mind the money.\n");
    sandbox.ctx("-C shop add agent ai/reviewer.md --yes").exits(0);

    release(&sandbox, &upstream, "2");
    sandbox.ctx("-C shop update").exits(0).says("`ctx update base --ref v2`");
    sandbox.ctx("-C shop update base --ref v2 --yes").exits(0).says("~ server errors\n      npx errors@2 shop");
    assert!(sandbox.read("shop/.claude/agents/reviewer.md").contains("Mind the money."));
    sandbox.ctx("list server --all").exits(0).says("blog  on   npx errors@1 blog").says("shop  on   npx errors@2 shop");
    sandbox.ctx("check --all --strict").exits(0).says("2 projects");
}

#[test]
fn a_power_user_collects_skills_and_works_in_two_modes() {
    let sandbox = Sandbox::with_nodes("");
    let files = [("skills/aws/SKILL.md", described("aws")), ("deep/down/pdf/SKILL.md", described("pdf"))];
    let kit = sandbox.upstream("kit", &files.each_ref().map(|(path, text)| (*path, text.as_str())));
    sandbox.commit();
    sandbox.ctx(&format!("add skill {} * --global --yes", kit.url)).exits(0).says("Estimated tokens");
    let snippet = r#"{"mcpServers": {"cloud": {"command": "cloud-mcp", "env": {"CLOUD_KEY": "<your key>"}}}}"#;
    sandbox.run(sandbox.command(CTX).args(["add", "server", "--global", "--yes", snippet])).exits(0);
    let modes = "disable server cloud\ndisable skill aws\nprofile ops {\nenable server cloud\nenable skill aws\n}\n";
    sandbox
        .write("~/.config/ctx/ctx.kdl", sandbox.read("~/.config/ctx/ctx.kdl") + modes)
        .ctx("apply --global --yes")
        .exits(0);

    let on = |place: &str| {
        let list = sandbox.ctx(&format!("-C {place} list --client claude --json")).exits(0).json();
        let items =
            list["items"].as_array().unwrap().iter().filter(|it| it["enabled"] == true && it["source"] != "builtin");
        let mut names: Vec<_> = items.map(|it| it["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names.join(" ")
    };
    sandbox.git(&["clone", "-q", ".", "../other"]);
    sandbox.ctx("switch ops --yes").exits(0);
    assert_eq!([on("."), on("../other")], ["aws cloud pdf", "pdf"]);
    sandbox.ctx("switch --none --yes").exits(0);
    sandbox.ctx("remove skill pdf --global --yes").exits(0);
    assert_eq!(on("."), "");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn a_new_teammate_clones_turns_ci_red_and_merges() {
    let sandbox = Sandbox::with_nodes("server docs { url \"https://docs.example/mcp\"; }\nagents \"ai/*.md\"\n");
    sandbox.write("ai/reviewer.md", described("reviewer")).ctx("apply --yes").exits(0);
    sandbox.commit();
    sandbox.git(&["clone", "-q", ".", "../new"]);
    let (ctx, git) = (
        |line: &str| sandbox.ctx(&format!("-C ../new {line}")),
        |words: &[&str]| sandbox.git(&[&["-C", "../new"], words].concat()),
    );
    ctx("check").exits(0).says("Up to date.");

    // They have never heard of ctx, and edit the file that their client reads.
    sandbox
        .write("../new/.claude/agents/reviewer.md", sandbox.read("../new/.claude/agents/reviewer.md") + "Be kind.\n");
    ctx("check --format github")
        .exits(1)
        .says("generates the coding agents' configuration")
        .says("make the edit in ai/reviewer.md");
    sandbox.write("../new/ai/reviewer.md", described("reviewer") + "Be kind.\n");
    ctx("apply --force --yes").exits(0);
    ctx("add server db uvx db-mcp --yes").exits(0);
    git(&["commit", "-qam", "Add db"]);

    sandbox.ctx("add server web https://web.example/mcp --yes").exits(0);
    sandbox.commit();
    let identity = ["-C", "../new", "-c", "user.name=t", "-c", "user.email=t@example.com"];
    sandbox.run(sandbox.command("git").args(identity).args(["pull", "--no-rebase", "-q"])).exits(1);
    ctx("apply --yes").exits(2).says("ctx.kdl").says("merge conflict");
    sandbox.write("../new/ctx.kdl", sandbox.read("ctx.kdl") + "server db { command uvx db-mcp; }\n");
    ctx("apply --yes").exits(0).says("heal the merge conflict");
    git(&["commit", "-qam", "Merge"]);
    ctx("check --strict").exits(0);
    assert_eq!(sandbox.json("../new/.mcp.json")["mcpServers"].as_object().unwrap().len(), 3);
}
