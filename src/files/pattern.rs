//! Globs over names and paths. `*` crosses `:`, never `/`.

use globset::{GlobBuilder, GlobMatcher};

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

#[derive(Clone, Debug)]
pub struct Pattern {
    /// The folders before the first wildcard, taken literally, with a final `/`.
    folder: String,
    rest: String,
    shape: Shape,
}

/// Compiling a glob takes longer than the rest of a small `check`, so the usual shapes do without.
#[derive(Clone, Debug)]
enum Shape {
    Literal,
    Anything,
    OneStar(usize),
    Glob(GlobMatcher),
}

impl Pattern {
    /// A pattern for names, in which `/` is a character like any other.
    pub fn for_names(pattern: &str) -> Self {
        let shape = if pattern == "*" { Shape::Anything } else { Shape::compile(pattern, false) };
        Self { folder: String::new(), rest: pattern.to_owned(), shape }
    }

    /// A pattern for paths, written in `folder`.
    pub fn for_paths(folder: &str, pattern: &str) -> Self {
        let fixed = pattern[..pattern.find(SPECIAL).unwrap_or(pattern.len())].rfind('/').map_or(0, |slash| slash + 1);
        let (folder, rest) = if pattern.contains(SPECIAL) {
            (super::join(folder, &pattern[..fixed]), pattern[fixed..].trim_end_matches('/').to_owned())
        } else {
            (String::new(), super::join(folder, pattern))
        };
        let shape = if pattern.contains(SPECIAL) { Shape::compile(&rest, true) } else { Shape::Literal };
        let slash = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
        Self { folder: format!("{folder}{slash}"), rest, shape }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.shape, Shape::Literal)
    }

    /// The pattern with no character taken as special. It always matches that too: `app/[id]` is a real folder.
    pub fn text(&self) -> String {
        format!("{}{}", self.folder, self.rest)
    }

    /// What every match starts with, and what it ends with.
    pub fn literal_ends(&self) -> (String, String) {
        let start = self.rest.split(SPECIAL).next().unwrap_or_default();
        // The `/` after `**` may match nothing.
        let end = self.rest.rsplit(['*', '?', ']', '}', '\\', '/']).next().unwrap_or_default();
        (format!("{}{start}", self.folder), end.to_owned())
    }

    /// The folder below which all matches of a glob lie, with a final `/` unless it is the root.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// How many levels below [`Self::folder`] a match can lie.
    pub fn depth(&self) -> usize {
        if self.rest.contains("**") { usize::MAX } else { self.rest.split('/').count() }
    }

    /// Whether a wildcard part spells out a leading dot.
    pub fn names_hidden_files(&self) -> bool {
        self.rest.split(['/', '{', ',']).any(|part| part.starts_with('.'))
    }

    pub fn matches(&self, text: &str) -> bool {
        let Some(text) = text.strip_prefix(&self.folder) else { return false };
        text == self.rest
            || match &self.shape {
                Shape::Literal => false,
                Shape::Anything => true,
                Shape::OneStar(star) => (text.strip_prefix(&self.rest[..*star]))
                    .and_then(|text| text.strip_suffix(&self.rest[star + 1..]))
                    .is_some_and(|middle| !middle.contains('/')),
                Shape::Glob(glob) => glob.is_match(text),
            }
    }
}

impl Shape {
    fn compile(pattern: &str, is_path: bool) -> Self {
        match (pattern.matches(SPECIAL).count(), pattern.find('*')) {
            (0, _) => Self::Literal,
            (1, Some(star)) if is_path || !pattern.contains('/') => Self::OneStar(star),
            _ if pattern == "**" => Self::Anything,
            // The profile's reader has reported an invalid glob already.
            _ => (GlobBuilder::new(pattern).literal_separator(is_path).backslash_escape(true).build())
                .map_or(Self::Literal, |glob| Self::Glob(glob.compile_matcher())),
        }
    }
}
