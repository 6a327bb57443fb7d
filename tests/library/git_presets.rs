//! Fetching, pinning and caching, against real git repositories.

use std::fs;
use std::path::PathBuf;

use ctx::presets::{Base, Fetch, Options, Program};

use crate::presets::{load, load_cleanly, order, problem};
use crate::support::Sandbox;
use crate::support::upstream::Upstream;

const ONE: [(&str, &str); 1] = [("ctx.kdl", "version 1\ndisable server one\n")];
const TWO: [(&str, &str); 1] = [("ctx.kdl", "version 1\ndisable server two\n")];

fn using(sandbox: &Sandbox, url: &str, rest: &str) {
    sandbox.write("ctx.kdl", format!("version 1\nuse {url:?} {rest}\n"));
}

/// Options that hold the pins of a first load.
fn pinned(sandbox: &Sandbox, upstream: &Upstream) -> Options {
    using(sandbox, &upstream.url, "");
    Options { pins: load_cleanly(sandbox, &Options::default()).shared_pins, ..Options::default() }
}

fn checkout(program: &Program) -> PathBuf {
    let Base::Checkout { tree, .. } = &*program.steps[0].base else { panic!("{program:?}") };
    tree.root.clone()
}

#[test]
fn a_ref_is_a_branch_a_tag_or_a_commit() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &ONE);
    let first = upstream.head();
    upstream.git(&["tag", "light"]);
    upstream.git(&["tag", "-a", "-m", "v1", "v1"]);
    upstream.git(&["branch", "release/1"]);
    upstream.push(&TWO);
    for reference in ["light", "v1", "release/1", "refs/tags/v1", &first, &first[..8]] {
        using(&sandbox, &upstream.url, &format!("ref={reference:?}"));
        let program = load_cleanly(&sandbox, &Options::default());
        assert_eq!(order(&program), "one");
        assert_eq!(program.shared_pins.values().next().unwrap().commit, first);
        fs::remove_dir_all(sandbox.path("~/.cache")).unwrap();
    }
}

#[test]
fn a_pin_holds_on_a_cold_cache_after_the_branch_has_moved() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &ONE);
    let options = pinned(&sandbox, &upstream);
    upstream.push(&TWO);
    fs::remove_dir_all(sandbox.path("~/.cache")).unwrap();
    let offline = Options { fetch: Fetch::Offline, pins: options.pins.clone(), ..Options::default() };
    assert!(problem(&sandbox, &offline).starts_with("not_cached at ctx.kdl:2"));
    assert_eq!(order(&load_cleanly(&sandbox, &options)), "one");
}

#[test]
fn a_repository_with_sha256_ids_works() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--object-format=sha256", "../presets"]);
    let options = pinned(&sandbox, &sandbox.upstream("presets", &ONE));
    assert_eq!(options.pins.values().next().unwrap().commit.len(), 64);
}

#[test]
fn the_digest_of_given_content_never_changes() {
    let sandbox = Sandbox::new();
    let options = pinned(&sandbox, &sandbox.upstream("presets", &ONE));
    assert_eq!(
        options.pins.values().next().unwrap().digest,
        "0d0e66c4a2584b78ae4f41ad9537c8a0ef0210562ca0e4fe443d2d865da69eef"
    );
}

#[test]
fn a_personal_pin_never_decides_what_is_committed() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &ONE);
    let options = Options { personal_pins: pinned(&sandbox, &upstream).pins, ..Options::default() };
    upstream.push(&TWO);
    assert_eq!(order(&load_cleanly(&sandbox, &options)), "two");

    fs::rename(sandbox.path("ctx.kdl"), sandbox.path("ctx.local.kdl")).unwrap();
    let program = load_cleanly(&sandbox, &options);
    assert_eq!(order(&program), "local:one");
    assert_eq!((program.shared_pins.len(), &program.personal_pins), (0, &options.personal_pins));
}

#[test]
fn any_change_to_the_cache_is_noticed() {
    type Change = fn(PathBuf);
    let changes: [(&str, Change); 4] = [
        ("ctx.kdl", |root| fs::write(root.join("ctx.kdl"), TWO[0].1).unwrap()),
        ("ctx.kdl", |root| fs::remove_file(root.join("ctx.kdl")).unwrap()),
        ("extra.md", |root| fs::write(root.join("extra.md"), "").unwrap()),
        ("manifest.json", |root| fs::write(root.join("../manifest.json"), "").unwrap()),
    ];
    for (name, change) in changes {
        let sandbox = Sandbox::new();
        let options = pinned(&sandbox, &sandbox.upstream("presets", &ONE));
        change(checkout(&load_cleanly(&sandbox, &Options::default())));
        let found = problem(&sandbox, &options);
        assert!(found.starts_with("cache_tampered at ctx.kdl:2") && found.ends_with(name), "{found}");
    }
}

#[test]
fn a_pin_that_does_not_fit_is_an_error() {
    let sandbox = Sandbox::new();
    let good = pinned(&sandbox, &sandbox.upstream("presets", &ONE)).pins;
    let (key, pin) = good.first_key_value().unwrap();
    let cases = [
        (pin.commit.clone(), "0".repeat(64), "pin_mismatch"),
        ("1".repeat(40), pin.digest.clone(), "unknown_ref"),
        ("../elsewhere".to_owned(), pin.digest.clone(), "bad_pin"),
    ];
    for (commit, digest, code) in cases {
        let pins = [(key.clone(), ctx::state::Pin { commit, digest })].into();
        let found = problem(&sandbox, &Options { pins, ..Options::default() });
        assert!(found.starts_with(&format!("{code} at ctx.kdl:2")), "{found}");
    }
}

#[test]
fn concurrent_runs_share_one_cold_cache() {
    let sandbox = Sandbox::new();
    using(&sandbox, &sandbox.upstream("presets", &ONE).url, "");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(order(&load_cleanly(&sandbox, &Options::default())), "one"));
        }
    });
    let root = checkout(&load_cleanly(&sandbox, &Options::default()));
    assert_eq!(fs::read_dir(root.join("../..")).unwrap().count(), 1);
}

#[test]
fn one_repository_cannot_name_the_cached_commit_of_another() {
    let sandbox = Sandbox::new();
    let private = sandbox.upstream("private", &ONE);
    pinned(&sandbox, &private);
    using(&sandbox, &sandbox.upstream("other", &TWO).url, &format!("ref={:?}", private.head()));
    assert!(problem(&sandbox, &Options::default()).starts_with("unknown_ref"));
}

#[test]
fn neither_a_url_nor_a_ref_becomes_an_option_or_a_command() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &ONE);
    let touch = format!("touch {}", sandbox.path("ran").display());
    let option = format!("--upload-pack={touch}");
    let urls = [&option, &format!("ext::{touch} ://"), "fd::0", "helper://x", &format!("ssh://-oProxyCommand={touch}")];
    let lines = urls.map(|url| format!("from={url:?}")).into_iter();
    for line in
        lines.chain([option.as_str(), "main:refs/heads/x", "*"].map(|it| format!("from={:?} ref={it:?}", upstream.url)))
    {
        sandbox.write("ctx.kdl", format!("version 1\nmemory \"a.md\" {line}\n"));
        let (program, diagnostics) = load(&sandbox, &Options::default());
        assert!(diagnostics.has_errors() && program.steps.is_empty(), "{line}");
        assert!(diagnostics.iter().all(|it| it.code != "fetch_failed") && !sandbox.exists("ran"), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn links_become_copies_and_those_that_leave_are_errors_where_they_are_reached() {
    let sandbox = Sandbox::new();
    let upstream = sandbox.upstream("presets", &[("real/a.md", "inside")]);
    sandbox.write("secret.md", "outside");
    let outside = sandbox.path("secret.md");
    let links =
        [("folder", "real"), ("docs/b.md", "../folder/a.md"), ("loop", "loop"), ("self", "."), ("up/up", "../..")];
    for (link, target) in links.into_iter().chain([("skills/s/leak.md", outside.to_str().unwrap())]) {
        sandbox.link(&upstream.path(link), target);
    }
    upstream.push(&[]);
    let define = |line: &str| sandbox.write("ctx.kdl", format!("version 1\n{line} from={:?}\n", upstream.url));

    let root = checkout(&load_cleanly(define("memory \"docs/*.md\""), &Options::default()));
    assert_eq!(fs::read_to_string(root.join("docs/b.md")).unwrap(), "inside");
    assert!(!root.join("docs/b.md").is_symlink());
    for line in ["skills \"skills/*\"", "memory \"skills/s/leak.md\"", "memory \"up/up/a.md\"", "memory \"loop\""] {
        assert!(problem(define(line), &Options::default()).starts_with("outside_repository at ctx.kdl:2"), "{line}");
    }
}
