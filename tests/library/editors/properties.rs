use std::sync::LazyLock;

use ctx::document::Format::{Json, Jsonc, Toml};
use ctx::document::to_toml;
use ctx::model::{Address, Digest, Edit, KeyPath, Placement};
use jsonc_parser::common::Ranged;
use regex::Regex;
use serde_json::{Value, json};

use super::generate::Generator;
use super::{File, push, remove, set, undo};

const SEEDS: u64 = 200;

fn for_each_file(check: impl Fn(&mut Generator, File)) {
    for (seed, format) in (0..SEEDS).flat_map(|seed| [(seed, Json), (seed, Jsonc), (seed, Toml)]) {
        let mut generator = Generator::new(seed);
        let file = File::new(format, &generator.file(format));
        check(&mut generator, file);
    }
}

/// Every value that keys lead to, the root first.
fn places(value: &Value) -> Vec<(KeyPath, &Value)> {
    let mut all = vec![(Vec::new(), value)];
    for (key, field) in value.as_object().into_iter().flatten() {
        all.extend(places(field).into_iter().map(|(path, it)| ([vec![key.clone()], path].concat(), it)));
    }
    all
}

fn addition(generator: &mut Generator, root: &Value, number: usize) -> Edit {
    let containers: Vec<_> = places(root).into_iter().filter(|(_, it)| it.is_object() || it.is_array()).collect();
    let (mut path, container) = generator.rng.choice(containers).unwrap();
    let member = json!({"new": number, "value": generator.value(2)});
    let (address, value) = if container.is_array() {
        (Address::member(path, &member), member)
    } else {
        path.extend(std::iter::repeat_n("parent".to_owned(), generator.rng.usize(..3)));
        path.push(format!("new{number}{}", generator.key()));
        if generator.rng.u8(..4) == 0 {
            (Address::member(path, &member), member)
        } else {
            (Address::Key(path), generator.value(3))
        }
    };
    let placement = if generator.rng.bool() { Placement::First } else { Placement::Last };
    Edit { placement, ..Edit::new(address, None, Some(value)) }
}

fn in_batches(generator: &mut Generator, file: &File, edits: &[Edit]) -> File {
    edits.chunks(generator.rng.usize(1..4)).fold(file.clone(), |file, batch| file.edit(batch))
}

/// The file's meaning according to another reader.
fn meaning(file: &File) -> Value {
    let text = file.text().trim_start_matches('\u{feff}');
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|//.*|/\*(?s:.*?)\*/"#).unwrap());
    static COMMA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|,\s*([}\]])"#).unwrap());
    match file.format {
        Toml => toml::from_str(text).unwrap(),
        Jsonc => serde_json::from_str(&COMMA.replace_all(&COMMENT.replace_all(text, "$1"), "$1$2")).unwrap(),
        _ => serde_json::from_str(text).unwrap(),
    }
}

fn at<'a>(root: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(root, |value, key| value.get(key))
}

fn digest_at(file: &File, path: &[String]) -> Option<Digest> {
    at(&meaning(file), path).map(Digest::of_value)
}

#[test]
fn additions_removed_in_any_order_restore_every_byte() {
    for_each_file(|generator, file| {
        let document = file.document();
        let additions: Vec<_> = (0..4).map(|number| addition(generator, document.value(), number)).collect();
        let edited = in_batches(generator, &file, &additions);
        for edit in &additions {
            let found = edited.document().at(&edit.address).map(Digest::of_value);
            assert_eq!(found, edit.after.as_ref().map(Digest::of_value));
        }
        let mut removals: Vec<_> = additions.iter().map(undo).collect();
        generator.rng.shuffle(&mut removals);
        assert_eq!(in_batches(generator, &edited, &removals), file, "by way of {edited:?}\n{removals:?}");
    });
}

#[test]
fn any_value_can_be_replaced_or_removed_without_losing_a_comment_apart_from_it() {
    for_each_file(|generator, file| {
        let document = file.document();
        for (path, old) in places(document.value()).into_iter().skip(1).take(6) {
            let after = (generator.rng.u8(..3) > 0).then(|| variation(generator, old));
            let edited = file.edit(&[Edit::new(Address::Key(path.clone()), None, after.clone())]);
            assert_eq!(digest_at(&edited, &path), after.as_ref().map(Digest::of_value));
            let can_hold_comment = old.to_string().contains('[') || (file.format == Jsonc && old.is_object());
            if !can_hold_comment {
                assert_eq!(edited.text().matches(" apart").count(), file.text().matches(" apart").count());
            }
        }
    });
}

#[test]
fn a_new_key_goes_to_the_end_that_it_asks_for_and_the_others_keep_their_order() {
    for_each_file(|generator, file| {
        let root = meaning(&file);
        let keys = |value: &Value| Vec::from_iter(value.as_object().unwrap().keys().cloned());
        for (path, object) in places(&root).into_iter().filter(|it| file.format != Toml && it.1.is_object()) {
            let add = |key: &str, placement, value| {
                let address = Address::Key([&path[..], &[key.to_owned()]].concat());
                Edit { placement, ..Edit::new(address, None, Some(value)) }
            };
            let last = add("last", Placement::Last, generator.value(1));
            let edited = in_batches(generator, &file, &[last, add("first", Placement::First, json!(1))]);
            let wanted = [vec!["first".to_owned()], keys(object), vec!["last".to_owned()]].concat();
            assert_eq!(keys(at(&meaning(&edited), &path).unwrap()), wanted, "{edited:?}");
        }
    });
}

#[test]
fn a_removal_in_jsonc_loses_no_comment_beyond_the_lines_of_its_entry() {
    let mut compared = 0;
    for seed in 0..SEEDS {
        // Each comment gets a number, to tell it from the others.
        let text = Generator::new(seed).file(Jsonc).replace("apart", "own");
        let text: String =
            text.split_inclusive("own").zip(0..).map(|(it, n)| it.replace("own", &format!("<{n}>"))).collect();
        let file = File::new(Jsonc, &text);
        let tree =
            jsonc_parser::parse_to_ast(text.trim_start_matches('\u{feff}'), &Default::default(), &Default::default());
        for field in &tree.unwrap().value.unwrap().as_object().unwrap().properties {
            let body = text.trim_start_matches('\u{feff}');
            let (before, after) = (&body[..field.name.start()], &body[field.value.end()..]);
            let (own_line, later) = after.split_once('\n').unwrap_or((after, ""));
            let is_shared = own_line.trim_start_matches([',', ' ']).starts_with(['"', '}']);
            let edited = file.edit(&[remove(&[field.name.as_str()])]);
            for rest in
                [before, later, if is_shared { own_line } else { "" }].iter().flat_map(|it| it.split('<').skip(1))
            {
                let number = format!("<{}>", rest.split_once('>').unwrap().0);
                assert!(edited.text().contains(&number), "{number} is lost from\n{text}\nin\n{}", edited.text());
                compared += 1;
            }
        }
    }
    assert!(compared > 500, "only {compared} comments were looked for");
}

fn variation(generator: &mut Generator, value: &Value) -> Value {
    let mut value = value.clone();
    match &mut value {
        Value::Array(members) if generator.rng.u8(..4) > 0 => {
            members.retain(|_| generator.rng.bool());
            members.insert(generator.rng.usize(..=members.len()), generator.table(1).into());
        }
        Value::Object(fields) if generator.rng.u8(..4) > 0 => {
            fields.retain(|_, _| generator.rng.u8(..4) > 0);
            fields.values_mut().for_each(|field| *field = variation(generator, field));
            fields.extend(generator.table(1));
        }
        other => *other = generator.value(2),
    }
    value
}

#[test]
fn any_text_is_exact_in_toml_and_means_the_same_after_a_crlf_checkout() {
    let mut generator = Generator::new(0);
    for _ in 0..10 * SEEDS {
        let table = json!({"text": generator.string() + &generator.string()});
        let text = to_toml(table.as_object().unwrap());
        assert_eq!(toml::from_str::<Value>(&text).unwrap(), table, "{text:?}");
        assert_eq!(digest_at(&File::new(Toml, &text.replace('\n', "\r\n")), &[]), Some(Digest::of_value(&table)));
    }
}

#[test]
fn thousands_of_edits_come_and_go_in_one_batch() {
    let pair = |number: usize| [set(&["s", &format!("n{number}")], json!({"x": 1})), push(&["deny"], json!(number))];
    let additions: Vec<_> = (0..1000).flat_map(pair).collect();
    for format in [Json, Jsonc, Toml] {
        let edited = File::missing(format).edit(&additions);
        let document = edited.document();
        assert!(additions.iter().all(|edit| document.at(&edit.address) == edit.after.as_ref()));
        assert_eq!(edited.edit(&additions.iter().map(undo).collect::<Vec<_>>()), File::missing(format));
    }
}
