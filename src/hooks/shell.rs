//! The commands and redirections of a shell line, however deeply it nests them.

use tree_sitter::{Node, Parser};

use crate::model::limits;

/// Stands in a word for what only the running shell knows, such as a variable's value.
pub const UNKNOWN: char = '\0';

/// In the order of the text.
pub enum Part {
    Command(Vec<String>),
    ReadsFrom(String),
    WritesTo(String),
}

pub struct Script {
    pub parts: Vec<Part>,
    /// Whether it is only literal words in commands that `&&`, `||`, `;` and `|` join.
    pub is_plain: bool,
}

/// Nothing for a line that is no valid shell, or too long.
pub fn parse(line: &str) -> Option<Script> {
    const PLAIN: [&str; 10] = [
        "program",
        "list",
        "pipeline",
        "command",
        "command_name",
        "word",
        "number",
        "raw_string",
        "string",
        "string_content",
    ];
    // The grammar would part a word at a continued line, which the shell joins.
    let line = &Some(line).filter(|it| it.len() <= limits::SHELL_LINE_BYTES)?.replace("\\\n", "");
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let tree = parser.parse(line, None).filter(|tree| !tree.root_node().has_error())?;
    let mut script = Script { parts: Vec::new(), is_plain: !line.contains(['*', '?', '~', '\\', '[', '{']) };
    // Each with the words that the grammar takes for part of a redirection behind it.
    let mut pending = vec![(tree.root_node(), Vec::new())];
    while let Some((node, mut trailing)) = pending.pop() {
        script.is_plain &= PLAIN.contains(&node.kind());
        let field = |node, name| words(node, name, line);
        let children: Vec<_> = node.named_children(&mut node.walk()).collect();
        let redirections = children.iter().filter(|it| it.kind().ends_with("_redirect"));
        trailing.extend(
            redirections.flat_map(|&it| field(it, "destination").into_iter().skip(1).chain(field(it, "argument"))),
        );
        match node.kind() {
            "command" => {
                let all = [field(node, "name"), field(node, "argument"), std::mem::take(&mut trailing)];
                script.parts.push(Part::Command(all.concat()));
            }
            "declaration_command" | "unset_command" => {
                script
                    .parts
                    .push(Part::Command(line[node.byte_range()].split_whitespace().map(str::to_owned).collect()));
            }
            "file_redirect" => {
                let operator = node.children(&mut node.walk()).find(|it| !it.is_named()).map_or("", |it| it.kind());
                let file = field(node, "destination").into_iter().next();
                let is_descriptor =
                    |it: &String| operator.ends_with('&') && it.chars().all(|c| c.is_ascii_digit() || c == '-');
                let part = if operator.contains('>') { Part::WritesTo } else { Part::ReadsFrom };
                script.parts.extend(file.filter(|it| !is_descriptor(it)).map(part));
            }
            _ => {}
        }
        for child in children.into_iter().rev() {
            let is_last_command = !child.kind().ends_with("_redirect");
            pending.push((child, if is_last_command { std::mem::take(&mut trailing) } else { Vec::new() }));
        }
    }
    Some(script)
}

fn words(node: Node, field: &str, line: &str) -> Vec<String> {
    node.children_by_field_name(field, &mut node.walk()).map(|word| text(word, line)).collect()
}

/// What the shell makes of a word, without its quotes.
fn text(word: Node, line: &str) -> String {
    let written = &line[word.byte_range()];
    let unquoted = |quoted: &str| shlex::split(quoted).map_or(UNKNOWN.into(), |words| words.concat());
    match word.kind() {
        "command_name" | "concatenation" => word.children(&mut word.walk()).map(|part| text(part, line)).collect(),
        "string" if word.named_children(&mut word.walk()).all(|it| it.kind() == "string_content") => unquoted(written),
        "string" => {
            let (mut text_so_far, mut done) = (String::new(), word.start_byte() + 1);
            for part in word.named_children(&mut word.walk()).filter(|it| it.kind() != "string_content") {
                // The grammar counts white space before an expansion to it.
                let start = part.end_byte() - line[part.byte_range()].trim_start().len();
                text_so_far += &(unquoted(&format!("\"{}\"", &line[done..start])) + &text(part, line));
                done = part.end_byte();
            }
            text_so_far + &unquoted(&format!("\"{}", &line[done..word.end_byte()]))
        }
        "ansi_c_string" if !written.contains('\\') => unquoted(&written[1..]),
        "word" if !written.contains('\\') => written.to_owned(),
        "word" | "number" | "raw_string" => unquoted(written),
        _ if ["$HOME", "${HOME}"].contains(&written.trim()) => "~".to_owned(),
        _ if ["$PWD", "${PWD}", "$(pwd)"].contains(&written.trim()) => ".".to_owned(),
        _ if !word.is_named() => written.to_owned(),
        _ => UNKNOWN.into(),
    }
}
