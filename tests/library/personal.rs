use std::fs;
use std::path::Path;

use ctx::apply::{Batch, Session};
use ctx::files::Project;
use ctx::model::{Address, Slot, Subject, Target};
use ctx::state::{Personal, Record, Saved};

use crate::support::Sandbox;

fn at(sandbox: &Sandbox, folder: &Path) -> Project {
    Project::find(folder, sandbox.open().machine).unwrap()
}

fn saved(name: &str) -> Saved {
    let record = Record {
        meanings: Vec::new(),
        borrowed: false,
        route: Default::default(),
        subject: Subject::setting("x"),
        digests: vec![],
        adopted: false,
        executable: false,
        extra_keys: vec![],
    };
    let mut saved =
        Saved { active_profile: Some(name.into()), approvals: [(name.into(), "d".into())].into(), ..Saved::default() };
    for target in [Target::Project(name.into()), Target::Repository(name.into())] {
        saved.ledger.records.insert(Slot { target, address: Address::File }, record.clone());
    }
    saved
}

fn save(project: &Project, saved: Saved) {
    Session::begin(project).unwrap().commit(Batch { saved: Some(saved), ..Batch::default() }).unwrap();
}

fn open(project: &Project) -> Personal {
    Personal::open(project).unwrap()
}

#[test]
fn looking_leaves_no_file() {
    let sandbox = Sandbox::new();
    assert_eq!(open(&sandbox.open()).saved, Saved::default());
    assert!(!ctx::apply::interrupted(&sandbox.open()));
    save(&sandbox.open(), Saved::default());
    assert!(cfg!(windows) || !sandbox.exists("~/.local"));
}

#[test]
fn follows_a_move_but_not_a_newcomer() {
    for sandbox in [Sandbox::new(), Sandbox::without_git()] {
        save(&sandbox.open(), saved("a"));
        let moved = sandbox.base.join("moved");
        fs::rename(&sandbox.project, &moved).unwrap();
        fs::create_dir(&sandbox.project).unwrap();
        assert!(open(&sandbox.open()).saved.approvals.is_empty());
        save(&sandbox.open(), saved("newcomer"));
        assert_eq!(open(&at(&sandbox, &moved)).saved, saved("a"));
        save(&at(&sandbox, &moved), saved("b"));
        assert_eq!(open(&at(&sandbox, &moved)).saved, saved("b"));
        assert_eq!(open(&sandbox.open()).saved, saved("newcomer"));
    }
}

#[cfg(unix)]
#[test]
fn a_copy_and_the_global_profile_have_their_own() {
    let sandbox = Sandbox::with_profile("version 1\n");
    save(&sandbox.open(), saved("a"));
    sandbox.git(&["clean", "-qfdx"]);
    sandbox.run(sandbox.command("cp").args(["-a", ".", "../copy"])).exits(0);
    for other in [at(&sandbox, &sandbox.base.join("copy")), Project::global(sandbox.open().machine)] {
        assert_eq!(open(&other).saved, Saved::default());
        save(&other, saved("b"));
    }
    assert_eq!(open(&sandbox.open()).saved, saved("a"));
    let open_to_others =
        sandbox.run(sandbox.command("find").arg(sandbox.path("~/.local/state/ctx")).args(["-perm", "-004"]));
    assert_eq!(open_to_others.exits(0).stdout, "");
}

#[test]
fn takes_over_the_shared_records_of_a_checkout_that_is_gone() {
    let sandbox = Sandbox::with_profile("version 1\n");
    sandbox.write("web/ctx.kdl", "version 1\n").commit();
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    save(&at(&sandbox, &sandbox.base.join("linked")), saved("linked"));
    save(&at(&sandbox, &sandbox.path("web")), saved("web"));
    sandbox.git(&["worktree", "move", "../linked", "../moved"]);
    assert_eq!(open(&sandbox.open()).others.len(), 2);

    sandbox.git(&["worktree", "remove", "../moved"]);
    let personal = open(&sandbox.open());
    assert_eq!(personal.others, [saved("web").ledger]);
    assert_eq!(
        Vec::from_iter(personal.saved.ledger.records.keys().map(|it| &it.target)),
        [&Target::Repository("linked".into())]
    );
    save(&sandbox.open(), Saved::default());
    assert_eq!(open(&sandbox.open()).saved, Saved::default());
}

#[test]
fn a_git_file_cannot_claim_another_repository() {
    let sandbox = Sandbox::with_profile("version 1\n");
    save(&sandbox.open(), saved("a"));
    sandbox.write("../direct/.git", "gitdir: ../project/.git\n");
    sandbox.write("../common/.git", "gitdir: inner\n").write("../common/inner/commondir", "../../project/.git\n");
    sandbox.write("../common/inner/gitdir", "../.git\n").write("../common/inner/HEAD", "ref: refs/heads/main\n");
    for name in ["direct", "common"] {
        let stranger = at(&sandbox, &sandbox.base.join(name));
        assert_eq!(stranger.main_checkout(), sandbox.base.join(name));
        assert!(!stranger.locate(&Target::Git("info/exclude".into())).starts_with(&sandbox.project));
        assert!(open(&stranger).others.is_empty() && open(&stranger).saved == Saved::default());
    }
}
