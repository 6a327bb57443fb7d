//! The shell lines that start a hook. They go into committed files, so they hold no machine path.

use crate::clients::runtime::PROGRAM;
use crate::clients::{Dialect, adapter};
use crate::files::{Project, slashed};
use crate::model::{Client, Event, Hook};

pub struct Line<'a> {
    pub project: &'a Project,
    pub client: Client,
    pub name: &'a str,
    pub hook: &'a Hook,
}

impl Line<'_> {
    /// The arguments of the `ctx` that runs a hook with `wrap`.
    pub fn wrapper(&self) -> Vec<String> {
        let Self { project, client, name, hook } = self;
        let mut words = vec!["run-hook".to_owned(), format!("--client={client}"), format!("--on={}", hook.event)];
        words.extend(hook.when.iter().map(|when| format!("--when={when}")));
        words.extend(Some(project.folder()).filter(|it| !it.is_empty()).map(|folder| format!("--folder={folder}")));
        words.extend([(*name).to_owned(), "--".to_owned()]);
        [words, hook.words.clone()].concat()
    }

    pub fn text(&self) -> String {
        let dialect = adapter(self.client).dialect();
        let joined = |words: &[String]| Vec::from_iter(words.iter().map(|it| quoted(dialect, it))).join(" ");
        if self.hook.wrap {
            // The flags' names read better outside the quotes.
            let spell = |word: &String| match word.split_once('=').filter(|(flag, _)| FLAGS.contains(flag)) {
                Some((flag, value)) => format!("{flag}={}", quoted(dialect, value)),
                None => quoted(dialect, word),
            };
            return through_ctx(dialect, &Vec::from_iter(self.wrapper().iter().map(spell)).join(" "));
        }
        let (git, here) = match dialect.start_variable {
            Some(name) => (format!("git -C \"${name}\""), format!("echo \"${name}\"")),
            None => ("git".to_owned(), "pwd".to_owned()),
        };
        let folder = self.project.folder();
        let below = if folder.is_empty() { folder } else { quoted(dialect, &format!("/{folder}")) };
        // A failing `cd` has status 2 in some shells.
        let failure = u8::from(!dialect.fails_closed);
        let enter = format!("cd \"$({git} rev-parse --show-toplevel 2>/dev/null || {here})\"{below} || exit {failure}");
        let command = joined(&self.hook.words);
        if !dialect.fails_closed && !dialect.needs_reason {
            return format!("{enter}; exec {command}");
        }
        let reason = format!("echo Blocked by the hook {}. >&2; ", self.name);
        let block = format!("{}exit 2", if dialect.needs_reason { &reason } else { "" });
        let rest = if dialect.fails_closed { "" } else { " *) exit 1;;" };
        format!("{enter}; {command}; case $? in 0) ;; 2) {block};;{rest} esac")
    }
}

/// What `line` runs, without what [`Line::text`] puts around it.
pub(super) fn command_in(line: &str) -> &str {
    let after_entering = line.split_once("--show-toplevel").and_then(|(_, rest)| Some(rest.split_once("; ")?.1));
    after_entering.map_or(line, |it| it.rsplit_once("; case $? in").map_or(it, |it| it.0).trim_start_matches("exec "))
}

const FLAGS: [&str; 4] = ["--client", "--on", "--when", "--folder"];

pub fn guard_line(client: Client) -> String {
    through_ctx(adapter(client).dialect(), &format!("guard --client {client}"))
}

/// Where ctx is missing, nothing is blocked.
fn through_ctx(dialect: &Dialect, arguments: &str) -> String {
    format!("{PROGRAM} {arguments}{}", if dialect.fails_closed { "; exit 0" } else { "" })
}

/// `line` for the user's own settings, where it must do nothing in other projects.
pub fn only_in_project(project: &Project, dialect: &Dialect, line: &str) -> String {
    let start = dialect.start_variable.map_or("$(pwd -P)".to_owned(), |name| format!("${name}"));
    let root = quoted(dialect, &format!("{}/", slashed(&project.root)));
    format!("case \"{start}/\" in {root}*) ;; *) exit 0;; esac; {line}")
}

/// The decoder refuses the one character that cannot be quoted.
fn quoted(dialect: &Dialect, word: &str) -> String {
    let quote = |text| shlex::try_quote(text).unwrap_or_default();
    if dialect.expands_variables && word.contains('$') {
        // A quote behind each `$` parts it from the name.
        word.split_inclusive('$').map(quote).collect()
    } else {
        quote(word).into_owned()
    }
}

impl Dialect {
    /// The event that the client's settings spell this way. The order and the anchors of a matcher's names say nothing.
    pub fn event_of(&self, name: &str, matcher: &str) -> Option<Event> {
        // Few list the tools that few models use.
        let is_rare = |tool: &&str| ["", "*", ".*", "MultiEdit", "NotebookEdit"].contains(tool);
        let tools = |matcher| {
            str::split(matcher, ['|', '^', '(', ')', '$'])
                .filter(|it| !is_rare(it))
                .collect::<std::collections::BTreeSet<_>>()
        };
        let takes_all = ["", "*", ".*"].contains(&matcher);
        Event::ALL.iter().copied().find(|&event| {
            let (own_name, own_matcher) = (self.trigger)(event);
            own_name == name && tools(own_matcher) == tools(matcher) && own_matcher.is_empty() == takes_all
        })
    }
}
