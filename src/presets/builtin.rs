//! The presets in `profiles/`, embedded in the binary.

use crate::model::{Code, Diagnostic, Result, nearest};

macro_rules! embed {
    ($($path:literal),+ $(,)?) => { &[$(($path, include_str!(concat!("../../profiles/", $path)))),+] };
}

/// Paths from `profiles/`, with their content.
pub const FILES: &[(&str, &str)] = embed![
    "lean.kdl",
    "strict.kdl",
    "safe.kdl",
    "safe-codex.kdl",
    "safe-codex/config.toml",
    "context7.kdl",
    "github.kdl",
    "playwright.kdl",
    "sentry.kdl",
];

#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub text: &'static str,
}

impl Builtin {
    /// The comment on its first line.
    pub fn summary(self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("// ")
    }

    /// The files in its folder, which it refers to.
    pub fn files(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        FILES.iter().copied().filter(move |(path, _)| path.split_once('/').is_some_and(|it| it.0 == self.name))
    }
}

pub fn all() -> impl Iterator<Item = Builtin> {
    FILES.iter().filter_map(|&(path, text)| Some(Builtin { name: path.strip_suffix(".kdl")?, text }))
}

/// The preset called `name`, with or without `builtin:`.
pub fn find(name: &str) -> Result<Builtin> {
    let name = name.trim_start_matches("builtin:");
    all().find(|preset| preset.name == name).ok_or_else(|| {
        let names: Vec<_> = all().map(|preset| preset.name).collect();
        let help = match nearest(name, names.iter().copied()) {
            Some(close) => format!("did you mean `builtin:{close}`?"),
            None => format!("the built-in presets are {}", names.join(", ")),
        };
        Diagnostic::error(Code::UnknownPreset, format!("there is no built-in preset `{name}`")).with_help(help)
    })
}
