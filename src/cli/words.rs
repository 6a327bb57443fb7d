//! The model's words as command-line values.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::model::{Client, Kind};

impl ValueEnum for Kind {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let others: &[_] = match self {
            Self::Server => &["servers", "mcp"],
            Self::Memory => &["memories"],
            Self::Agent => &["agents"],
            Self::Skill => &["skills", "command", "commands"],
            Self::Plugin => &["plugins"],
            Self::Hook => &["hooks"],
            Self::Permission => &["permissions", "rule", "rules"],
        };
        Some(PossibleValue::new(<&str>::from(self)).aliases(others))
    }
}

impl ValueEnum for Client {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(<&str>::from(self)))
    }
}
