use ctx::document::Format;
use serde_json::json;

use super::{File, parse, push, set, undo};

#[test]
#[ignore = "needs $CTX_CORPUS"]
fn every_real_file_survives_an_addition_an_update_and_a_removal() {
    let corpus = std::env::var_os("CTX_CORPUS").expect("CTX_CORPUS names the unpacked corpus");
    let mut edited = 0;
    for entry in ignore::WalkBuilder::new(corpus).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        let (format, servers) = match path.extension().and_then(|it| it.to_str()) {
            Some("json") => (Format::Json, "mcpServers"),
            Some("toml") => (Format::Toml, "mcp_servers"),
            _ => continue,
        };
        let text = std::fs::read_to_string(&path).unwrap();
        if let Err(error) = parse(format, &text) {
            let is_broken = format == Format::Json && serde_json::from_str::<serde_json::Value>(&text).is_err();
            assert!(is_broken, "{}: {}", path.display(), error.message);
            continue;
        }
        round_trip(&File::new(format, &text), servers);
        edited += 1;
    }
    assert!(edited > 0, "the corpus has no JSON or TOML file");
    println!("{edited} files");
}

fn round_trip(file: &File, servers: &str) {
    let additions = [
        set(&[servers, "probe"], json!({"command": "npx", "args": ["-y", "probe"], "env": {"A": "1"}})),
        set(&["probe_text"], json!("one\ntwo\n")),
        push(&["permissions", "deny"], json!("Agent(probe)")),
        push(&["hooks", "SessionStart"], json!({"hooks": [{"type": "command", "command": "probe"}]})),
    ];
    for addition in &additions {
        let added = file.edit(std::slice::from_ref(addition));
        assert!(is_one_insertion(file.text(), added.text()), "{}", added.text());
    }
    let added = file.edit(&additions);
    let updated = added.edit(&[set(&[servers, "probe", "args"], json!(["-y", "probe@2"]))]);
    assert_eq!(updated.text().replace("probe@2", "probe"), added.text());
    assert_ne!(updated, added);
    assert_eq!(&additions.iter().fold(updated, |file, addition| file.edit(&[undo(addition)])), file);
}

fn is_one_insertion(before: &str, after: &str) -> bool {
    let head = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
    after.as_bytes()[head..].ends_with(&before.as_bytes()[head..])
}
