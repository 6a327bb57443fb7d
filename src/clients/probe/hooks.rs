//! What a client runs by itself, without the model's asking.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::clients::finder::members;

/// When a hook can add to the first request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Moment {
    Start,
    Prompt,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Hook {
    /// In the client's own word.
    pub event: String,
    /// Nothing for a hook that does not run before a new session's first request.
    pub moment: Option<Moment>,
    /// The program and its arguments. Empty for what is no command.
    pub words: Vec<String>,
    pub variables: Vec<(&'static str, PathBuf)>,
    pub file: PathBuf,
    /// The name of the plugin that it comes with.
    pub plugin: Option<String>,
    /// The server whose tool it calls.
    #[serde(skip)]
    pub server: Option<String>,
    /// The client runs it in any turn, and nothing that ctx can set stops that.
    #[serde(skip)]
    pub is_unstoppable: bool,
    /// The numbers of its group, and of itself in that.
    #[serde(skip)]
    pub position: (usize, usize),
}

impl Hook {
    /// The hooks in a table from events to groups. `events` are the client's words for the two moments.
    pub fn all_in(table: &Value, file: &Path, events: [&[&str]; 2]) -> Vec<Self> {
        let mut hooks = Vec::new();
        for (event, groups) in table.as_object().into_iter().flatten() {
            for (number, group) in members(groups).iter().enumerate() {
                let moment = match events.map(|words| words.contains(&event.as_str())) {
                    [true, _] => matches_startup(&group["matcher"]).then_some(Moment::Start),
                    [_, is_prompt] => is_prompt.then_some(Moment::Prompt),
                };
                // Some clients take a hook without a group.
                let handlers = group.get("hooks").map_or(std::slice::from_ref(group), members);
                hooks.extend(handlers.iter().enumerate().map(|(at, handler)| Self {
                    event: event.clone(),
                    moment: moment.filter(|_| handler["async"] != true),
                    words: words(handler),
                    server: handler["server"].as_str().map(str::to_owned),
                    file: file.to_owned(),
                    position: (number, at),
                    ..Self::default()
                }));
            }
        }
        hooks
    }

    /// What the model gets of a hook's output, in a client that takes plain text too.
    pub fn context_in(stdout: &str) -> String {
        match serde_json::from_str::<Value>(stdout) {
            Ok(answer @ Value::Object(_)) => {
                answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
            }
            _ => stdout.trim().to_owned(),
        }
    }
}

fn matches_startup(matcher: &Value) -> bool {
    let pattern = matcher.as_str().filter(|it| *it != "*").unwrap_or_default();
    regex::bytes::RegexBuilder::new(pattern).unicode(false).build().is_ok_and(|it| it.is_match(b"startup"))
}

fn words(handler: &Value) -> Vec<String> {
    let words = match (handler["command"].as_str(), handler["bash"].as_str(), handler["args"].as_array()) {
        (Some(program), _, Some(args)) => [program].into_iter().chain(args.iter().filter_map(Value::as_str)).collect(),
        (_, Some(line), _) => vec!["bash", "-c", line],
        (Some(line), ..) => vec!["sh", "-c", line],
        (None, None, _) => Vec::new(),
    };
    words.into_iter().map(str::to_owned).collect()
}
