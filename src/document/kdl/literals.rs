//! Judges one word or string, and reads its value.

use kdl::{KdlEntry, KdlValue};

use super::Literal;
use super::quote::{RESERVED, quote, quote_raw};
use super::tokens::{KEYWORDS, Kind};

/// What is wrong with a token.
pub struct Mistake {
    pub code: &'static str,
    pub message: &'static str,
    pub label: &'static str,
    /// Valid KDL to go on with.
    pub meant: String,
    /// Nothing if `meant` is certain, and so is the advice.
    pub help: Option<&'static str>,
}

impl Mistake {
    fn new(code: &'static str, message: &'static str, label: &'static str, meant: String) -> Self {
        Self { code, message, label, meant, help: None }
    }

    fn unsure(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

pub fn mistake(kind: Kind, written: &str) -> Option<Mistake> {
    match kind {
        Kind::Bare => bare(written),
        Kind::Misquoted => Some(misquoted(written)),
        Kind::UnclosedString => Some(unclosed(written)),
        _ if written.trim_start_matches('#').starts_with(r#"""""#) => multi_line(written),
        _ => escapes(written.strip_prefix('"')?.strip_suffix('"')?),
    }
}

/// The value of a word or string that has no mistake, with its content if it is text.
pub fn decode(kdl: &str) -> Option<(Literal, Option<String>)> {
    // Most values are their own spelling, and the parser takes as long for one as the scan does for twenty lines.
    let plain = match kdl.strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"').filter(|inside| !inside.contains(['"', '\\'])),
        None => Some(kdl).filter(|word| !is_not_text(word)),
    };
    let value = match (plain, kdl.parse::<u64>()) {
        (Some(text), _) => text.into(),
        (None, Ok(number)) => i128::from(number).into(),
        (None, Err(_)) => KdlEntry::parse(kdl).ok()?.value().clone(),
    };
    Some(match value {
        KdlValue::String(text) => (Literal::Text, Some(text)),
        KdlValue::Integer(number) => (Literal::Integer(number), None),
        KdlValue::Float(number) => (Literal::Float(number), None),
        KdlValue::Bool(flag) => (Literal::Boolean(flag), None),
        KdlValue::Null => (Literal::Null, None),
    })
}

/// Whether a bare word is a number or a keyword, or at least starts like one.
pub fn is_not_text(written: &str) -> bool {
    let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
    written.starts_with('#') || unsigned.strip_prefix('.').unwrap_or(unsigned).starts_with(|c: char| c.is_ascii_digit())
}

fn bare(written: &str) -> Option<Mistake> {
    let label = match written.find(['/', '\\', '#', '=', '(', ')', '[', ']', '{', '}']) {
        Some(_) if KEYWORDS.contains(&written) => return None,
        Some(_) if KEYWORDS.contains(&written.to_lowercase().as_str()) => {
            let message = "keywords are written in lower case";
            return Some(Mistake::new("invalid_keyword", message, "not a keyword", written.to_lowercase()));
        }
        Some(_) if written.contains("//") => "`//` would start a comment",
        Some(_) if written.contains("/*") => "`/*` would start a comment",
        Some(_) if written.contains(['/', '\\']) => "a bare word cannot hold a slash",
        Some(_) => "a bare word cannot hold brackets, `#` or `=`",
        None if RESERVED.contains(&written) => "a reserved word",
        None if is_not_text(written) && !is_number(written) => "starts like a number, but is none",
        None => return None,
    };
    Some(Mistake::new("needs_quotes", "this value needs quotes", label, quote(written)))
}

fn is_number(written: &str) -> bool {
    written.parse::<u64>().is_ok() || KdlEntry::parse(written).is_ok()
}

fn misquoted(written: &str) -> Mistake {
    let mut inside = written.chars();
    let label =
        if matches!(inside.next(), Some('\'' | '`')) { "these are not quotes in KDL" } else { "typographic quotes" };
    inside.next_back();
    Mistake::new("wrong_quotes", "strings take plain double quotes", label, quote(inside.as_str()))
}

fn unclosed(written: &str) -> Mistake {
    let help = match written.trim_start_matches('#') {
        quoted if quoted.starts_with(r#"""""#) => r#"close it with `"""` on a line of its own"#,
        _ if written.starts_with('#') => "close it with `\"` and as many `#` as it starts with",
        _ if written.ends_with("\\\"") => {
            r##"`\"` is an escape; write text with backslashes as a raw string: #"C:\dir\"#"##
        }
        _ => r#"close it with `"`; text of several lines goes between `"""` lines"#,
    };
    let meant = quote(written.trim_start_matches(['#', '"']).trim_end());
    Mistake::new("unclosed_string", "this string is never closed", "no closing quote", meant).unsure(help)
}

fn multi_line(written: &str) -> Option<Mistake> {
    KdlEntry::parse(written).err()?;
    let mistake = Mistake::new("invalid_string", "this multi-line string is malformed", "in this string", quote("…"));
    Some(mistake.unsure(match !written.starts_with('#') && has_bad_escape(written) {
        true => r##"write `\\` for a backslash, or put `#` around the quotes: #"""…"""#"##,
        false => r#"start the text on the line after `"""`, end with `"""` alone, and indent the text at least as far"#,
    }))
}

fn escapes(inside: &str) -> Option<Mistake> {
    let (start, after) = inside.split_once('\\')?;
    let is_drive = matches!(start.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':'] | [.., b' ' | b'=', b'A'..=b'Z', b':']);
    let is_path = (is_drive || matches!(start, "." | ".." | "~")) && after.starts_with(['n', 'r', 't', 'b', 'f', 's']);
    let label = match has_bad_escape(inside) {
        true => "holds an escape that does not exist",
        false if is_path => r"in this path, `\n`, `\t` and the like would be control characters",
        false => return None,
    };
    Some(Mistake::new(
        "invalid_escape",
        "a backslash starts an escape",
        label,
        quote_raw(&inside.replace("\\\\", "\\")),
    ))
}

fn has_bad_escape(mut text: &str) -> bool {
    while let Some((_, escape)) = text.split_once('\\') {
        let simple = escape.strip_prefix(|c: char| "\"\\nrtbfs".contains(c) || c.is_whitespace());
        let Some(rest) = simple.or_else(|| after_code_point(escape)) else { return true };
        text = rest;
    }
    false
}

fn after_code_point(escape: &str) -> Option<&str> {
    let (digits, rest) = escape.strip_prefix("u{")?.split_once('}')?;
    let code = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= 6 && !digits.starts_with('+'))?;
    char::from_u32(code).map(|_| rest)
}
