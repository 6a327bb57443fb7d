use ctx::document::Before;
use ctx::model::{Address, Diagnostics, Digest, Kind, Slot, Source, Subject, Target, Verb, key_path};
use ctx::state::{Ledger, Pin, PinKey, Record};

fn read(text: &str) -> Result<Ledger, Diagnostics> {
    Ledger::from_lock(&Source::new("ctx.lock", None, text))
}

fn problem(text: &str) -> (&'static str, usize) {
    let problems = read(text).unwrap_err();
    (problems[0].code, problems[0].span().unwrap().line())
}

/// One of everything, with `name` wherever a name can stand.
fn ledger(name: &str) -> Ledger {
    let digest = Digest::of(b"a");
    let record = |subject| Record { route: ctx::model::Route::Direct, ..Record::new(subject, digest) };
    let target = |file: &str| Target::Project(file.to_owned());
    let slot = |file, address| Slot { target: target(file), address };
    let file = format!("{}.sh", name.replace(['/', '\\', '\0', ':'], "_"));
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
    ];
    let notes = [(vec![], Before::Absent), (key_path(&[name]), Before::Blank(name.into()))];
    let pin =
        (PinKey { url: name.into(), reference: Some(name.into()) }, Pin { commit: "c0".into(), digest: "d1".into() });
    Ledger { pins: [pin].into(), records: records.into(), scaffolding: [(target("s.json"), notes.into())].into() }
}

#[test]
fn has_one_short_line_for_each_thing() {
    insta::assert_snapshot!(ledger("pdf").to_lock(), @r#"
    # What ctx owns in this project. Commit this file; `ctx apply` writes it, and heals a merge conflict.
    version 2
    pin pdf c0 d1 ref=pdf
    .mcp.json /mcpServers/pdf server pdf ca978112ca1bbdca adopted extra=pdf
    pdf.sh - skill pdf ca978112ca1bbdca executable
    s.json - created
    s.json /pdf blank=pdf
    s.json /pdf[] disable agent pdf ca978112ca1bbdca
    s.json /pdf[] setting pdf ca978112ca1bbdca member=3e23e8160039594a
    "#);
}

#[test]
fn any_name_comes_back_as_it_was() {
    let pieces = [
        "a", " ", "\n", "\r", "\"", "\\", "/", "~1", "[]", "=", "=======", "<<<<<<<", "#", "-", "é", "\0", "\u{feff}",
        "pin", "created", "disable",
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
         ||||||| base\nc.md - agent c 0000000000000003\n=======\nb.md - agent b 0000000000000004\n>>>>>>> theirs\n",
    );
    let lock = merged.unwrap().to_lock();
    let lines: Vec<_> = lock.lines().skip(2).collect();
    assert_eq!(
        lines,
        [
            "a.md - agent a 0000000000000001",
            "b.md - agent b 0000000000000002 adopted",
            "b.md - agent b 0000000000000004 adopted"
        ]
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
    for file in ["../a", "a/../../b", "/etc/a", "C:/a", "\"a\\\\b\"", "a//b", "./a"] {
        assert_eq!(problem(&format!("version 1\n{file} - agent a 0000000000000001\n")), ("outside_repository", 2));
    }
}
