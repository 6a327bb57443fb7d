//! Why a client passes over a file. Each client's judges serve both what it finds and what ctx is about to write.

use crate::model::{Client, Code, Diagnostic};

pub struct Flaw {
    /// A clause about the file, such as "it has no description".
    pub cause: String,
    pub help: String,
}

impl Flaw {
    pub fn new(cause: impl Into<String>, help: impl Into<String>) -> Self {
        Self { cause: cause.into(), help: help.into() }
    }

    pub fn warning(&self, code: Code, client: Client, file: String) -> Diagnostic {
        let message = format!("{} skips {file}: {}", client.title(), self.cause);
        Diagnostic::warning(code, message).in_file(file).with_help(&self.help)
    }
}
