//! Text to tree.

use std::sync::Arc;

use super::Node;
use super::quote::is_forbidden;
use super::scan::scan;
use crate::document::text::body_start;
use crate::model::{Diagnostic, Diagnostics, Result, Source, limits};

/// The nodes of `source`, as far as it is clear what was meant. Every syntax error goes to `diagnostics`.
pub fn read(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Vec<Node> {
    if diagnostics.keep(check_text(source)).is_none() {
        return Vec::new();
    }
    let (nodes, problems) = scan(source);
    diagnostics.extend(problems);
    nodes
}

fn check_text(source: &Arc<Source>) -> Result<()> {
    if source.text.len() as u64 > limits::PROFILE_BYTES {
        let message = format!("{} is larger than {} bytes", source.name, limits::PROFILE_BYTES);
        return Err(Diagnostic::error("too_large", message).in_file(&source.name).with_help("split it into presets"));
    }
    let start = body_start(&source.text);
    let Some((at, found)) = source.text[start..].char_indices().find(|&(_, c)| is_forbidden(c)) else { return Ok(()) };
    let span = source.span(start + at..start + at + found.len_utf8());
    Err(Diagnostic::error(
        "invalid_character",
        format!("the invisible character U+{:04X} is not allowed", found as u32),
    )
    .at(&span, "it is here")
    .with_help(format!("remove it; in a string it can be written `{}`", found.escape_unicode()))
    .with_fix(&span, ""))
}
