//! What the editor targets share: an edit chosen by the input, and a second parser's verdict on the result.

use ctx::document::{self, Document, Format, Scaffolding};
use ctx::model::{Address, Digest, Edit, Placement, Source};
use serde_json::{Value, json};

/// The bytes at the start of an input that choose the edit. The document follows.
const CHOICES: usize = 6;

pub fn check(format: Format, input: &[u8], parse: impl Fn(&str) -> Option<Value>) {
    let Some((choices, Ok(text))) = input.split_at_checked(CHOICES).map(|(a, b)| (a, str::from_utf8(b))) else {
        return;
    };
    let read = |text: &str| Document::parse(format, Source::new("file", None, text));
    let parse = |text: &str| parse(text.trim_start_matches('\u{feff}'));
    let (Ok(document), Some(mut expected @ Value::Object(_))) = (read(text), parse(text)) else { return };
    let Some(edit) = choose(&mut expected, choices) else { return };
    let edit = Edit { placement: if choices[1] < 128 { Placement::Last } else { Placement::First }, ..edit };
    let mut notes = Scaffolding::new();
    let edited = match document::edit(format, "file", Some(&document), std::slice::from_ref(&edit), &mut notes) {
        Err(problem) if problem.code.as_str() == "too_deep" => return,
        result => result.unwrap().expect("a file that ctx did not create stays"),
    };
    let actual = parse(&edited).unwrap_or_else(|| panic!("{edit:?} gives the malformed {edited:?}"));
    assert_eq!(meaning(actual), meaning(expected), "{edit:?} gives {edited:?}");
    // `[[sections]]` can hold only tables, so any other member turns them into an inline array for good.
    let is_other_member = matches!((&edit.address, &edit.after), (Address::Member(..), Some(it)) if !it.is_object());
    let is_restyled = is_other_member && edited.matches("[[").count() < text.matches("[[").count();
    if edit.before.is_none() && !is_restyled {
        let inverse = Edit::new(edit.address, edit.after, None);
        let restored = document::edit(format, "file", Some(&read(&edited).unwrap()), &[inverse], &mut notes);
        // The lock is the same under CRLF, so it cannot note mixed line ends inside an empty container.
        let is_mixed = text.contains('\r') && (text.contains("\r\r") || text.replace("\r\n", "").contains('\n'));
        let comparable = |text: &str| if is_mixed { text.replace('\r', "") } else { text.to_owned() };
        assert_eq!(restored.unwrap().as_deref().map(comparable), Some(comparable(text)), "by way of {edited:?}");
    }
}

/// Makes an edit to `value`, and returns it.
fn choose(mut value: &mut Value, choices: &[u8]) -> Option<Edit> {
    let values = [json!("\"é\\\n'''"), json!(true), json!([1, "a"]), json!({"a b": {"c": []}, "d": 1.5})];
    let new = values[usize::from(choices[0]) % values.len()].clone();
    let removes = choices[1].is_multiple_of(2);
    let mut path = Vec::new();
    for &choice in &choices[2..] {
        let choice = usize::from(choice);
        if let Value::Array(members) = value {
            let member = if removes { members.get(choice % members.len().max(1))?.clone() } else { new };
            let is_member = |it: &Value| Digest::of_value(it) == Digest::of_value(&member);
            let (address, before) = (Address::member(path, &member), members.iter().find(|it| is_member(it)).cloned());
            members.retain(|it| !is_member(it));
            members.extend((!removes).then(|| member.clone()));
            return (removes || before.is_none()).then(|| Edit::new(address, before, (!removes).then_some(member)));
        }
        let fields = value.as_object_mut()?;
        let key = fields.keys().nth(choice % 128 % (fields.len() + 1)).cloned().unwrap_or("new.key".to_owned());
        path.push(key.clone());
        if choice >= 128 || !fields.get(&key).is_some_and(|it| it.is_object() || it.is_array()) {
            let before = if removes { Some(fields.remove(&key)?) } else { fields.insert(key, new.clone()) };
            return Some(Edit::new(Address::Key(path), before, (!removes).then_some(new)));
        }
        value = &mut fields[&key];
    }
    None
}

/// Leaves out empty tables and arrays, since TOML has some that exist only through their entries.
fn meaning(value: Value) -> Digest {
    fn prune(value: Value) -> Value {
        let Value::Object(fields) = value else { return value };
        let fields = fields.into_iter().map(|(key, it)| (key, prune(it)));
        fields.filter(|(_, it)| *it != json!({}) && *it != json!([])).collect()
    }
    Digest::of_value(&prune(value))
}
