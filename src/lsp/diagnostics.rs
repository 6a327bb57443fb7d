//! Problems as an editor's diagnostics, and their fixes as its code actions.

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, DiagnosticRelatedInformation, DiagnosticSeverity, Location,
    NumberOrString, Range, WorkspaceEdit,
};

use super::buffer::{Buffer, range_of};
use super::uri;
use crate::model::{Diagnostic, Label, Severity};
use crate::report::diagnostics::Json;
use crate::report::quotes::Quoted;
use crate::report::style::safe;

/// A problem of another file stands on the first line, and names that file.
pub fn show(buffer: &Buffer, problem: &Diagnostic) -> lsp_types::Diagnostic {
    let Json { code, severity, message, file, line, help, .. } = Json::from(problem);
    let own = problem.labels.iter().find(|label| buffer.holds(&label.span));
    let place = match (file, line) {
        _ if problem.span().is_some_and(|span| buffer.holds(span)) => String::new(),
        (Some(file), Some(line)) => format!("{file}:{line}: "),
        (Some(file), None) if !message.contains(&file) => format!("{file}: "),
        _ => String::new(),
    };
    let help = help.map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let first_line = || buffer.range(0..buffer.source.text.lines().next().map_or(0, str::len));
    let others = problem.labels.iter().filter(|&label| Some(label) != own);
    lsp_types::Diagnostic {
        range: own.map_or_else(first_line, |label| range_of(&label.span)),
        severity: Some(match severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(code.to_owned())),
        source: Some("ctx".to_owned()),
        message: format!("{place}{message}{help}"),
        related_information: Some(others.filter_map(|label| related(buffer, problem, label)).collect()),
        ..Default::default()
    }
}

fn related(
    buffer: &Buffer,
    problem: &Diagnostic,
    Label { span, text }: &Label,
) -> Option<DiagnosticRelatedInformation> {
    let uri = if buffer.holds(span) { buffer.uri.clone() } else { uri::of(span.source.path.as_ref()?)? };
    let message = safe(Quoted::by(problem).hide(text));
    Some(DiagnosticRelatedInformation { location: Location::new(uri, range_of(span)), message })
}

/// The fixes for the problems on the lines of `range`.
pub fn fixes(buffer: &Buffer, problems: &[Diagnostic], range: Range) -> Vec<CodeActionOrCommand> {
    let action = |problem: &Diagnostic| {
        let fix = problem.fix.as_ref().filter(|fix| buffer.holds(&fix.span))?;
        let shown = show(buffer, problem);
        (shown.range.start.line <= range.end.line && range.start.line <= shown.range.end.line).then_some(())?;
        let title = match fix.replacement.trim() {
            "" => format!("Remove `{}`", safe(fix.span.text().trim())),
            text => format!("Write `{}`", safe(text)),
        };
        let edit = buffer.edit(fix.span.range.clone(), fix.replacement.clone());
        Some(CodeActionOrCommand::CodeAction(CodeAction {
            title: Quoted::by(problem).hide(&title),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![shown]),
            edit: Some(WorkspaceEdit::new([(buffer.uri.clone(), vec![edit])].into())),
            is_preferred: Some(true),
            ..CodeAction::default()
        }))
    };
    problems.iter().filter_map(action).collect()
}
