//! `policy`, and the words in its block.

use super::{Field, Last, Type, Word};

pub(super) static POLICY: Word = Word {
    children: &[&SERVERS, &SOURCES, &PINNED, &REQUIRE],
    synonyms: &["policies"],
    ..Word::new(
        "policy",
        "What the project [may use, and has to](policy.md). `check`, `plan` and `apply` fail on a breach. Where there are \
         several, each has to be kept.",
        "policy {\n    servers \"https://mcp.example.com/**\"\n    pinned\n}",
    )
};

static SERVERS: Word = Word {
    arguments: &[Field::new("pattern", Type::Text, "A URL or a whole command line, with `*` and `**`.")],
    last: Last::AnyNumber,
    synonyms: &["server", "mcp", "allow"],
    ..Word::new(
        "servers",
        "The only servers and toolbox commands allowed. Without a pattern, none is.",
        r#"servers "https://mcp.example.com/**" "npx -y @playwright/mcp@*""#,
    )
};

static SOURCES: Word = Word {
    arguments: &[Field::new("pattern", Type::Text, "The URL of a git repository, with `*` and `**`.")],
    last: Last::AnyNumber,
    synonyms: &["source", "presets", "repositories"],
    ..Word::new(
        "sources",
        "The only repositories that `use` and `from=` may name. Without a pattern, none is.",
        r#"sources "https://example.com/team/*""#,
    )
};

static PINNED: Word = Word {
    repeats: false,
    synonyms: &["pin", "exact"],
    ..Word::new("pinned", "What `npx`, `uvx`, `docker` and the like start has to have an exact version.", "pinned")
};

static REQUIRE: Word = Word {
    arguments: &[Field::new("preset", Type::Text, "The URL of a git repository.")],
    properties: &[
        Field::new("path", Type::Path, "The preset's file in the repository.").mistaken_as(&["file"]),
        Field::new("ref", Type::Text, "The branch, tag or commit to use. By default, any will do.")
            .mistaken_as(&["branch", "tag", "rev"]),
    ],
    synonyms: &["requires", "required", "use"],
    ..Word::new(
        "require",
        "A preset that the profile has to use, without undoing any of its denials, hooks or off switches.",
        r#"require "https://example.com/team/base.git""#,
    )
};
