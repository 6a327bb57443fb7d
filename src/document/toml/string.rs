//! Any text as a TOML string or key.

use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

pub fn key(key: &str) -> String {
    let builder = TomlKeyBuilder::new(key);
    builder.as_unquoted().unwrap_or_else(|| builder.as_basic()).to_toml_key()
}

pub fn dotted_key(path: &[String]) -> String {
    path.iter().map(|part| key(part)).collect::<Vec<_>>().join(".")
}

/// In single quotes if those are preferred and can hold the text.
pub fn one_line(text: &str, single_quotes: bool) -> String {
    let builder = TomlStringBuilder::new(text);
    builder.as_literal().filter(|_| single_quotes).unwrap_or_else(|| builder.as_basic()).to_toml_value()
}

/// With the text's own line breaks, and with as few escapes as can be.
pub fn multi_line(text: &str, line_end: &str) -> String {
    let spelling = multi_line_with_lf(text);
    if !text.contains("\r\n") {
        return if line_end == "\n" { spelling } else { spelling.replace('\n', line_end) };
    }
    // A CRLF of the text is escaped whole, or it would gain a second CR when git converts the file.
    let mut lines = spelling.split('\n');
    let mut result = lines.next().unwrap_or_default().to_owned() + line_end;
    let mut lines = lines.peekable();
    for original in text.split('\n') {
        result.extend(lines.next());
        match lines.peek() {
            // A backslash at the end of a line would swallow the white space that follows.
            Some(next) if original.ends_with('\r') && next.trim_ascii_start().len() < next.len().max(1) => {
                result.push_str("\\n");
            }
            Some(_) if original.ends_with('\r') => result.extend(["\\n\\", line_end]),
            Some(_) => result.push_str(line_end),
            None => {}
        }
    }
    result
}

fn multi_line_with_lf(text: &str) -> String {
    const FENCE: &str = r#"""""#;
    // Most prose needs no escape, and a look at all bytes at once tells so ten times faster than the builder.
    let is_special = |byte: u8| (byte < b' ' && byte != b'\n') | (byte == b'\\') | (byte == 0x7f);
    if !text.bytes().fold(false, |any, byte| any | is_special(byte)) && !text.contains(FENCE) {
        return [FENCE, "\n", text, FENCE].concat();
    }
    let builder = TomlStringBuilder::new(text);
    let readable = builder.as_ml_basic_pretty().or_else(|| builder.as_ml_literal());
    readable.unwrap_or_else(|| builder.as_ml_basic()).to_toml_value()
}
