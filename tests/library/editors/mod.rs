//! The editors of JSON, JSONC, TOML and line files.

mod corpus;
mod generate;
mod json;
mod jsonc;
mod properties;
mod toml;

use ctx::document::{self, Document, Format, Scaffolding};
use ctx::model::{Address, Edit, Result, Source, key_path};
use serde_json::Value;

fn parse(format: Format, text: &str) -> Result<Document> {
    Document::parse(format, Source::new("file", None, text))
}

/// A file, and the notes that the lock would keep about it.
#[derive(Clone, Debug, PartialEq)]
struct File {
    format: Format,
    text: Option<String>,
    notes: Scaffolding,
}

impl File {
    fn new(format: Format, text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..Self::missing(format) }
    }

    fn missing(format: Format) -> Self {
        Self { format, text: None, notes: Scaffolding::new() }
    }

    fn try_edit(&self, edits: &[Edit]) -> Result<Self> {
        let current = self.text.as_ref().map(|text| parse(self.format, text)).transpose()?;
        let mut notes = self.notes.clone();
        let text = document::edit(self.format, "file", current.as_ref(), edits, &mut notes)?;
        Ok(Self { format: self.format, text, notes })
    }

    fn edit(&self, edits: &[Edit]) -> Self {
        self.try_edit(edits).unwrap_or_else(|error| panic!("{}\n{self:?}\n{edits:?}", error.message))
    }

    fn text(&self) -> &str {
        self.text.as_deref().unwrap()
    }

    fn document(&self) -> Document {
        parse(self.format, self.text()).unwrap()
    }

    /// Checks the text after `edit`, and that taking it back restores the file and leaves no note.
    #[track_caller]
    fn gains(&self, edit: Edit, expected: &str) {
        let edited = self.edit(std::slice::from_ref(&edit));
        assert_eq!(edited.text(), expected);
        assert_eq!(&edited.edit(&[undo(&edit)]), self);
    }
}

fn set(path: &[&str], value: Value) -> Edit {
    Edit::new(Address::Key(key_path(path)), None, Some(value))
}

fn push(path: &[&str], value: Value) -> Edit {
    Edit::new(Address::member(key_path(path), &value), None, Some(value))
}

fn remove(path: &[&str]) -> Edit {
    undo(&set(path, Value::Null))
}

fn undo(addition: &Edit) -> Edit {
    Edit::new(addition.address.clone(), None, None)
}

#[test]
fn a_line_comes_and_goes() {
    let line = || push(&[], "/ctx.local.kdl".into());
    File::missing(Format::Lines).gains(line(), "/ctx.local.kdl\n");
    File::new(Format::Lines, "").gains(line(), "/ctx.local.kdl\n");
    File::new(Format::Lines, "# mine\r\n\r\n*.log").gains(line(), "# mine\r\n\r\n*.log\r\n/ctx.local.kdl");
    let error = File::new(Format::Lines, "").try_edit(&[push(&[], "a\n!b".into())]).unwrap_err();
    assert_eq!(error.code.as_str(), "unwritable_value");
}
