//! Fingerprints of content.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;
use sha2::{Digest as _, Sha256};

/// The first 64 bits of a SHA-256: enough to notice an edit, and short enough for a lock line.
/// Where somebody could gain from a collision (pins, approvals), use [`Digest::full`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Digest(u64);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).iter().take(8).fold(0, |digest, &byte| digest << 8 | u64::from(byte)))
    }

    /// The same for values that mean the same, whatever their key order, number spelling or line ends.
    pub fn of_value(value: &Value) -> Self {
        Self::of(canonical(value).to_string().as_bytes())
    }

    /// Like [`Digest::of_value`], as a whole SHA-256.
    pub fn full_of_value(value: &Value) -> String {
        Self::full(canonical(value).to_string().as_bytes())
    }

    /// A whole SHA-256, as `sha256sum` prints it.
    pub fn full(bytes: &[u8]) -> String {
        Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

fn canonical(value: &Value) -> Value {
    match value {
        Value::String(text) => text.replace("\r\n", "\n").into(),
        Value::Number(number) => number.as_f64().filter(|it| it.abs() < 9e15).map_or(value.clone(), Value::from),
        Value::Array(members) => members.iter().map(canonical).collect(),
        Value::Object(fields) => {
            let mut fields: serde_json::Map<_, _> =
                fields.iter().map(|(key, it)| (key.clone(), canonical(it))).collect();
            fields.sort_keys();
            fields.into()
        }
        Value::Null | Value::Bool(_) => value.clone(),
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Digest {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}
