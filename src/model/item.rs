//! How items are told apart, and how well a choice about one holds.

/// Declares an enum whose variants are lower-case words in profiles, flags and JSON.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[strum(serialize_all = "lowercase")]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($(#[$variant_doc])* $variant),+ }

        impl $name {
            pub const ALL: &'static [Self] = <Self as strum::VariantArray>::VARIANTS;
            pub const WORDS: &'static [&'static str] = <Self as strum::VariantNames>::VARIANTS;
        }
    };
}
pub(super) use words;

words! {
    /// What an item is. Slash commands are skills.
    Kind { Server, Memory, Agent, Skill, Plugin, Hook, Permission }
}

impl Kind {
    /// What `enable` and `disable` switch. No later line lifts a permission.
    pub const SWITCHED: &[Self] = Self::ALL.split_at(Self::Permission as usize).0;
    pub const SWITCHED_WORDS: &[&str] = Self::WORDS.split_at(Self::Permission as usize).0;
    /// What adds to a model's context.
    pub const CONTEXT: &[Self] = Self::ALL.split_at(Self::Hook as usize).0;

    pub fn is_guardrail(self) -> bool {
        !Self::CONTEXT.contains(&self)
    }
}

words! {
    /// Where a client gets an item from.
    Origin { Project, Parent, User, Local, Plugin, Builtin, Managed }
}

words! {
    /// How far the client honours what the profile says of an item.
    Enforcement {
        Full,
        /// Only under `ctx run`.
        Launcher,
        Partial,
        None,
    }
}

/// Why an item's enforcement is short of full, and what would help.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortfall {
    pub enforcement: Enforcement,
    pub reason: String,
    pub remedy: String,
}

impl Shortfall {
    pub fn new(enforcement: Enforcement, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { enforcement, reason: reason.into(), remedy: remedy.into() }
    }
}
