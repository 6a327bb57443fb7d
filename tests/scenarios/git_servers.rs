//! Whatever a server hands out, and however the user's git gets to it, a skill arrives.

use std::sync::Arc;

use crate::support::upstream::{Upstream, described};
use crate::support::{CTX, Sandbox};

const NOISE: usize = 1 << 20;

/// A small skill beside much else, at a commit that is no longer the branch's last.
fn pinned_behind(sandbox: &Sandbox) -> (Upstream<'_>, String) {
    let upstream = sandbox.upstream("kit", &[("skills/pdf/SKILL.md", &described("pdf")), ("skills/pdf/a.txt", "a")]);
    upstream.add_noise("skills/video/demo.mp4", NOISE);
    let commit = upstream.push(&[]);
    upstream.push(&[("skills/pdf/a.txt", "later")]);
    (upstream, commit)
}

/// Tells whether the rest of the repository came too.
#[track_caller]
fn fetches_everything(sandbox: &Sandbox, url: &str, reference: &str) -> bool {
    sandbox.write_nodes("ctx.kdl", format!("skills \"skills/pdf\" from={url:?} ref={reference:?}\n"));
    sandbox.ctx("apply --yes").exits(0);
    assert_eq!(sandbox.read(".claude/skills/pdf/a.txt"), "a");
    sandbox.ctx("check --offline").exits(0);
    let bytes: usize = sandbox.cached().iter().map(|(_, bytes)| bytes.len()).sum();
    sandbox.empty_cache();
    bytes > NOISE
}

#[test]
fn only_what_is_read_is_fetched_where_the_server_allows_it() {
    let sandbox = Sandbox::new();
    let ((upstream, commit), url) = (pinned_behind(&sandbox), format!("{}/kit", sandbox.git_daemon()));
    assert!(!fetches_everything(&sandbox, &upstream.url, &commit));
    assert!(fetches_everything(&sandbox, &url, &commit));
    upstream.git(&["config", "uploadpack.allowFilter", "true"]);
    assert!(!fetches_everything(&sandbox, &url, &commit));
    assert!(!fetches_everything(&sandbox, &url, &commit[..9]));

    // The older protocol hands out only what a ref names.
    sandbox.git(&["config", "--global", "protocol.version", "0"]);
    assert!(fetches_everything(&sandbox, &url, &commit));
    upstream.git(&["tag", "v1", &commit]);
    assert!(fetches_everything(&sandbox, &url, "v1"));
}

#[test]
fn a_plain_web_server_will_do_and_gets_each_header_once() {
    let sandbox = Sandbox::new();
    let (upstream, commit) = pinned_behind(&sandbox);
    upstream.git(&["update-server-info"]);
    let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let (listener, folder) = (server.clone(), sandbox.path(&upstream.path(".git")));
    std::thread::spawn(move || {
        for request in listener.incoming_requests() {
            let is_let_in = request.headers().iter().filter(|it| it.field.equiv("X-Team")).count() == 1;
            let file =
                std::fs::read(folder.join(request.url()[1..].split('?').next().unwrap())).ok().filter(|_| is_let_in);
            let status = if file.is_some() { 200 } else { 404 };
            request.respond(tiny_http::Response::from_data(file.unwrap_or_default()).with_status_code(status)).ok();
        }
    });
    sandbox.git(&["config", "--global", "http.extraHeader", "X-Team: shop"]);
    assert!(fetches_everything(&sandbox, &format!("http://{}/", server.server_addr()), &commit));
    server.unblock();
}

#[test]
fn settings_that_git_has_only_in_the_project_count() {
    for condition in ["gitdir:**/project/.git", "onbranch:main", "local"] {
        let sandbox = Sandbox::new();
        let (upstream, commit) = pinned_behind(&sandbox);
        upstream.git(&["tag", "v1", &commit]);
        let settings = format!("[url {:?}]\ninsteadOf = file:///no/such/kit\n", upstream.url);
        match condition {
            "local" => sandbox.write(".git/config", sandbox.read(".git/config") + &settings),
            _ => sandbox
                .write("~/work", settings)
                .write("~/.gitconfig", format!("[includeIf {condition:?}]\npath = work\n")),
        };
        assert!(!fetches_everything(&sandbox, "file:///no/such/kit", "v1"));
        let mut elsewhere = sandbox.command(CTX);
        sandbox.run(elsewhere.current_dir(&sandbox.home).args(["-C", "../project", "update", "--check"])).exits(0);
    }
}

#[test]
fn a_submodule_on_the_network_is_found_beside_its_parent_and_never_on_this_machine() {
    let sandbox = Sandbox::new();
    let (upstream, far) = (sandbox.upstream("kit", &[]), sandbox.upstream("far", &[("SKILL.md", &described("far"))]));
    upstream.add_submodule("skills/far", &far, "../far");
    sandbox.write_nodes("ctx.kdl", format!("skills \"skills/*\" from=\"{}/kit\"\n", sandbox.git_daemon()));
    sandbox.ctx("apply --yes").exits(0);
    assert!(sandbox.exists(".claude/skills/far/SKILL.md"));

    let path = sandbox.base.join("far");
    for address in [&far.url, path.to_str().unwrap(), "--upload-pack=touch ran", "ext::touch ran"] {
        upstream.git(&["config", "-f", ".gitmodules", "--", "submodule.skills/far.url", address]);
        upstream.push(&[]);
        sandbox.ctx("update --yes").exits(2).says("git:kit/skills/far is a submodule").never_says("Fetching file");
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn a_file_in_lfs_arrives_whole() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("kit", &[("skills/pdf/SKILL.md", &described("pdf"))]);
    upstream.git(&["lfs", "install", "--local"]);
    upstream.git(&["lfs", "track", "*.bin"]);
    upstream.push(&[("skills/pdf/model.bin", "the weights")]);
    assert!(upstream.git(&["show", "HEAD:skills/pdf/model.bin"]).contains("oid sha256:"));
    sandbox
        .write_nodes("ctx.kdl", format!("skills \"skills/*\" from={:?}\n", upstream.url))
        .ctx("apply --yes")
        .exits(0);
    assert_eq!(sandbox.read(".agents/skills/pdf/model.bin"), "the weights");
    upstream.delete();
    sandbox.ctx("check --offline").exits(0);
    sandbox.tamper_with("the weights").ctx("check").exits(2).says("cache_tampered");
}
