//! A diagnostic for people and for programs, masked and free of control sequences.

use anstyle::{AnsiColor, Style};

use super::excerpt;
use super::quotes::Quoted;
use super::terminal::plain;
use crate::model::secrets::mask_text;
use crate::model::{Diagnostic, Severity, Span};

/// The most bytes of a message that are shown. One can quote a name of any length.
const MESSAGE_BYTES: usize = 4000;
/// More problems than this would scroll the first ones away.
const MOST_SHOWN: usize = 100;

/// Each of `problems` in colour, the gravest first.
pub fn render_all(problems: &[Diagnostic]) -> String {
    let mut sorted: Vec<_> = problems.iter().collect();
    sorted.sort_by_key(|problem| problem.severity);
    let mut text: String = sorted.iter().take(MOST_SHOWN).map(|problem| render(problem, true) + "\n").collect();
    if problems.len() > MOST_SHOWN {
        text += &format!("{} more are not shown.\n", problems.len() - MOST_SHOWN);
    }
    text
}

/// The whole report, ending in a line feed.
pub fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let styled = |style: Style| if colour { style.bold() } else { Style::new() };
    let accent = styled(match diagnostic.severity {
        Severity::Error => AnsiColor::Red.on_default(),
        Severity::Warning => AnsiColor::Yellow.on_default(),
        Severity::Note => AnsiColor::Cyan.on_default(),
    });
    let bold = styled(Style::new());
    let quoted = Quoted::by(diagnostic);
    let indented = |text: &str, by: &str| shown(&quoted.hide(text)).replace('\n', &format!("\n{by}"));
    let (severity, code, message) = (diagnostic.severity, diagnostic.code, indented(&diagnostic.message, "  "));
    let mut report = format!("{accent}{severity}[{code}]{accent:#}{bold}: {message}{bold:#}\n");
    report += &excerpt::render(&diagnostic.labels, &quoted, colour);
    if let Some(file) = diagnostic.file.as_ref().filter(|&it| diagnostic.labels.is_empty() && !message.contains(it)) {
        report += &format!("  in {}\n", shown(file));
    }
    if let Some(help) = &diagnostic.help {
        report += &format!("  {bold}help{bold:#}: {}\n", indented(help, "        "));
    }
    report
}

pub(super) fn shown(text: &str) -> String {
    let masked = mask_text(text);
    let (kept, cut) = masked.split_at(masked.floor_char_boundary(MESSAGE_BYTES));
    format!("{}{}", plain(kept), if cut.is_empty() { "" } else { "…" })
}

/// A problem, with its position where it has one.
#[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "Diagnostic")]
pub struct Json {
    /// Stable and in snake case, such as `unknown_node`.
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<usize>,
    /// Counted in characters, from 1.
    pub column: Option<usize>,
    /// What to do about it.
    pub help: Option<String>,
}

impl From<&Diagnostic> for Json {
    fn from(diagnostic: &Diagnostic) -> Self {
        let quoted = Quoted::by(diagnostic);
        Self {
            code: diagnostic.code.as_str(),
            severity: diagnostic.severity,
            message: shown(&quoted.hide(&diagnostic.message)),
            file: diagnostic.file_name().map(shown),
            line: diagnostic.span().map(Span::line),
            column: diagnostic.span().map(Span::column),
            help: diagnostic.help.as_deref().map(|help| shown(&quoted.hide(help))),
        }
    }
}
