//! Paths as `file:` URIs, and back.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::files::slashed;

/// What no path of a URI may hold. Some editors send a few of them all the same.
const ILLEGAL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const SPECIAL: &AsciiSet = &ILLEGAL.add(b'%').add(b'#').add(b'?');

/// An editor's URI in a spelling that a strict parser takes.
pub fn repaired(uri: &str) -> String {
    utf8_percent_encode(uri, ILLEGAL).to_string()
}

/// Nothing for a buffer that is not a file.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    uri.scheme().filter(|scheme| scheme.eq_lowercase("file"))?;
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    let path = match uri.authority().map_or("", |authority| authority.as_str()) {
        "" | "localhost" if cfg!(windows) => PathBuf::from(path.trim_start_matches('/')),
        "" | "localhost" => PathBuf::from(&*path),
        share if cfg!(windows) => PathBuf::from(format!("//{share}{path}")),
        _ => return None,
    };
    path.is_absolute().then_some(path)
}

pub fn of(path: &Path) -> Option<Uri> {
    let path = slashed(path);
    let whole = path.strip_prefix("//").map_or_else(|| format!("/{}", path.trim_start_matches('/')), str::to_owned);
    format!("file://{}", utf8_percent_encode(&whole, SPECIAL)).parse().ok()
}
