//! Hides the values of client files that the profile does not spell out itself.

use foldhash::HashSet;
use serde_json::Value;

use crate::context::Context;
use crate::model::secrets::{is_secret_name, mask_document, mask_value};

/// The `env` and header values that the profile spells out, so that showing them gives nothing away.
#[derive(Default)]
pub struct Masker<'a>(HashSet<&'a str>);

impl<'a> Masker<'a> {
    pub fn of(context: &'a Context) -> Self {
        let fields = context.items.iter().filter_map(|item| item.server()).map(|defined| &defined.fields);
        let open = fields.flat_map(|it| it.env.iter().chain(&it.headers)).filter(|(name, _)| !is_secret_name(name));
        Self(open.map(|(_, value)| value.as_str()).collect())
    }

    pub fn value(&self, path: &[String], value: &Value) -> Value {
        mask_value(path, value, &|text| self.0.contains(text))
    }

    pub fn document(&self, text: &str) -> String {
        mask_document(text, &|text| self.0.contains(text))
    }
}
