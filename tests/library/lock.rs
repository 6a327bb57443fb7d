use ctx::document::Before;
use ctx::model::{Address, Diagnostics, Digest, Kind, Slot, Source, Subject, Target, Verb, key_path};
use ctx::state::{Ledger, Pin, PinKey, Record};

fn read(text: &str) -> Result<Ledger, Diagnostics> {
    Ledger::from_lock(&Source::new("ctx.lock", None, text))
}

fn problem(text: &str) -> (&'static str, usize) {
    let problems = read(text).unwrap_err();
    (problems[0].code.as_str(), problems[0].span().unwrap().line())
}

/// One of everything, with `name` wherever a name can stand.
fn ledger(name: &str) -> Ledger {
    let digest = Digest::of(b"a");
    let record = |subject| Record { route: ctx::model::Route::Direct, ..Record::new(subject, digest) };
    let target = |file: &str| Target::Project(file.to_owned());
    let slot = |file, address| Slot { target: target(file), address };
    let file = format!("{}.sh", name.replace(['/', '\\', '\0', ':'], "_"));
    let [a, b, c] = ["a", "b", "c"].map(|client| {
        format!("{client}/{}/{file}", file.strip_suffix(".sh").filter(|it| !it.is_empty()).unwrap_or("_"))
    });
    let skill = record(Subject::item(Verb::Define, Kind::Skill, name));
    let server = record(Subject::item(Verb::Define, Kind::Server, name));
    let records = [
        (
            slot(&file, Address::File),
            Record { executable: true, ..record(Subject::item(Verb::Define, Kind::Skill, name)) },
        ),
        (
            slot(".mcp.json", Address::Key(key_path(&["mcpServers", name]))),
            Record { adopted: true, extra_keys: vec![name.into()], ..server },
        ),
        (
            slot("s.json", Address::Member(key_path(&[name]), digest)),
            record(Subject::item(Verb::Disable, Kind::Agent, name)),
        ),
        (slot("s.json", Address::Member(key_path(&[name]), Digest::of(b"b"))), record(Subject::setting(name))),
        (slot(&a, Address::File), skill.clone()),
        (slot(&b, Address::File), skill.clone()),
        (slot(&c, Address::File), Record { adopted: true, ..skill }),
    ];
    let notes = [(vec![], Before::Absent), (key_path(&[name]), Before::Blank(name.into()))];
    let pin = (PinKey { url: name.into(), reference: Some(name.into()) }, Pin { commit: "c0".into(), digest: None });
    Ledger { pins: [pin].into(), records: records.into(), scaffolding: [(target("s.json"), notes.into())].into() }
}

#[test]
fn has_one_line_for_each_item() {
    insta::assert_snapshot!(ledger("pdf").to_lock(), @r"
    # What ctx owns in this project. Commit this file; `ctx apply` writes it, and heals a merge conflict.
    version 2
    pin pdf c0 ref=pdf
    disable agent pdf ca978112ca1bbdca s.json /pdf[]
    s.json - created
    s.json /pdf blank=pdf
    server pdf ca978112ca1bbdca .mcp.json /mcpServers/pdf adopted extra=pdf
    setting pdf ca978112ca1bbdca s.json /pdf[] member=3e23e8160039594a
    skill pdf ca978112ca1bbdca pdf.sh executable in=a/pdf in=b/pdf ca978112ca1bbdca pdf.sh in=c/pdf ca978112ca1bbdca pdf.sh adopted
    ");
}

#[test]
fn any_name_comes_back_as_it_was() {
    let pieces = [
        "a",
        " ",
        "\n",
        "\r",
        "\"",
        "\\",
        "/",
        "~1",
        "[]",
        "=",
        "=======",
        "<<<<<<<",
        "#",
        "-",
        "é",
        "\0",
        "\u{feff}",
        "pin",
        "created",
        "disable",
        "in=",
        "adopted",
        "0123456789abcdef",
        "ref=",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let name: String = (0..random.usize(..4)).map(|_| random.choice(pieces).unwrap()).collect();
        let (ledger, text) = (ledger(&name), ledger(&name).to_lock());
        assert_eq!(text.lines().count(), 9, "{text}");
        assert_eq!(read(&text).unwrap(), ledger, "{text}");
        assert_eq!(read(&format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end())).unwrap(), ledger);
    }
}

#[test]
fn a_conflict_reads_as_both_sides() {
    let merged = read(
        "version 1\n<<<<<<< HEAD\na.md - agent a 0000000000000001\nb.md - agent b 0000000000000002 adopted\n\
         ||||||| base\nc.md - agent c 0000000000000003\n=======\nagent b 0000000000000004 b.md\n>>>>>>> theirs\n",
    );
    let lock = merged.unwrap().to_lock();
    let lines: Vec<_> = lock.lines().skip(2).collect();
    assert_eq!(
        lines,
        ["agent a 0000000000000001 a.md", "agent b 0000000000000002 b.md adopted 0000000000000004 b.md adopted"]
    );
}

#[test]
fn refuses_what_ctx_did_not_write() {
    assert_eq!(
        problem("version 1\n<<<<<<< a\npin u aa 11\n=======\npin u bb 22\n>>>>>>> b\n"),
        ("conflicting_pins", 5)
    );
    assert_eq!(problem("version 3\nanything at all\n"), ("newer_lock", 1));
    assert_eq!(problem("{\"servers\": []}\n"), ("malformed_lock", 1));
    assert_eq!(problem("version 1\na.md - agent a 00000\n"), ("malformed_lock", 2));
    assert_eq!(problem("version 1\npin u --upload-pack=x 11\n"), ("malformed_lock", 2));
    let folders = "in=a ".repeat(9);
    for rest in ["", "in=a", "0000000000000001", "0000000000000001 a b", &format!("{folders}0000000000000001 a")] {
        assert_eq!(problem(&format!("version 2\nskill a {rest}\n")), ("malformed_lock", 2));
    }
    for rest in ["in=.. 0000000000000001 a", "in= 0000000000000001 a", "in=a 0000000000000001 ../../b"] {
        assert_eq!(problem(&format!("version 2\nskill a {rest}\n")), ("outside_repository", 2));
    }
    for file in ["../a", "a/../../b", "/etc/a", "C:/a", "\"a\\\\b\"", "a//b", "./a"] {
        assert_eq!(problem(&format!("version 1\n{file} - agent a 0000000000000001\n")), ("outside_repository", 2));
    }
}

#[test]
fn one_commit_with_and_without_a_digest_is_one_pin() {
    for sides in ["pin u aa 11\npin u aa", "pin u aa\npin u aa 11"] {
        assert!(read(&format!("version 2\n{sides}\n")).unwrap().to_lock().ends_with("version 2\npin u aa 11\n"));
    }
}

#[test]
fn long_names_and_many_folders_come_back_too() {
    for name in ["pdf".to_owned(), "n".repeat(510), "n".repeat(600)] {
        let record = Record::new(Subject::item(Verb::Define, Kind::Skill, &name), Digest::of(b"a"));
        let slot = |at| Slot { target: Target::Project(format!("client{at}/{name}/SKILL.md")), address: Address::File };
        let ledger = Ledger { records: (0..20).map(|at| (slot(at), record.clone())).collect(), ..Ledger::default() };
        assert!(read(&ledger.to_lock()).unwrap().agrees_with(&ledger));
    }
}
