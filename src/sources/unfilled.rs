//! An input is filled into a preset's own text, and not into the files that it names.

use super::Sources;
use crate::model::{Code, Diagnostic};
use crate::presets::{Program, Step};
use crate::profile::placeholders;

/// A warning for each file of `sources` that holds a `{{NAME}}` which its preset declares.
pub fn unfilled_inputs(program: &Program, steps: &[&Step], sources: &Sources) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let line = &step.statement.span;
        let Some(inputs) = program.inputs.get(&line.source.name) else { continue };
        let files = sources.definitions[at].iter().filter_map(|it| Some((&it.file.name, it.file.blob.text()?)));
        let fragments = sources.fragments[at].iter().map(|it| it.document.source());
        for (file, text) in files.chain(fragments.map(|source| (&source.name, source.text.as_str()))) {
            let Some(name) = placeholders(text).find(|name| inputs.iter().any(|it| it == name)) else { continue };
            let message =
                format!("`{{{{{name}}}}}` stays as it is in {file}, since inputs reach only the preset itself");
            let help = "write the value itself there, or keep a file for each value and put the input into its path";
            warnings
                .push(Diagnostic::warning(Code::UnfilledInput, message).at(line, "brings that file").with_help(help));
        }
    }
    warnings
}
