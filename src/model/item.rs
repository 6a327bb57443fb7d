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
    /// What `enable` and `disable` switch. Slash commands are skills.
    Kind { Server, Memory, Agent, Skill, Plugin }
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
