//! Runs a hook in the same way for every client.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::json;

use super::deeds::{self, Deeds, Fit};
use super::{Occasion, guard};
use crate::clients::Answer;
use crate::files::{Project, real_path, slashed};
use crate::model::hook::FILES;
use crate::model::permission::PathGlob;
use crate::model::{Activity, Event, Hook, Permission, Verdict};

pub struct Wrapper {
    pub name: String,
    pub hook: Hook,
    /// The project's own path in its checkout.
    pub folder: String,
}

impl Wrapper {
    pub fn run(&self, occasion: &Occasion) -> Answer {
        let (name, event, root) = (&self.name, self.hook.event, self.root(occasion));
        let files = self.files(occasion, &root);
        if !self.is_due(occasion, &files) {
            return Answer::Proceed;
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        match self.start(occasion, &root, &files) {
            Err(cause) => Answer::Failure(format!("ctx: the hook {name} cannot start {}: {cause}", self.hook.words[0])),
            Ok(Output { status, stdout, stderr }) => match (status.code(), text(&stdout), text(&stderr)) {
                (Some(0), context, _) if event.adds_context() && !context.is_empty() => Answer::Context(context),
                (Some(0), ..) => Answer::Proceed,
                (Some(2), _, reason) if reason.is_empty() => Answer::Block(format!("Blocked by the hook {name}.")),
                (Some(2), _, reason) => Answer::Block(reason),
                (.., cause) => Answer::Failure(format!("ctx: the hook {name} failed with {status}\n{cause}")),
            },
        }
    }

    fn root(&self, Occasion { machine, start, .. }: &Occasion) -> PathBuf {
        let project = Project::find(start, (*machine).clone());
        let root = project.map_or(start.clone(), |it| it.checkout().join(&self.folder));
        Some(root.components().collect()).filter(|it: &PathBuf| it.is_dir()).unwrap_or(start.clone())
    }

    /// Those of the call that `when=` matches, from `root` if they lie in it.
    fn files(&self, Occasion { machine, call, folder, .. }: &Occasion, root: &Path) -> Vec<String> {
        let is_edit = self.hook.event.is_about_edits();
        let (root, home) = (slashed(root), slashed(&machine.home));
        let when = self.hook.when.as_deref().filter(|_| is_edit).map(PathGlob::new);
        let named = call.edits.iter().chain(call.reads.iter().filter(|_| !is_edit)).map(|path| folder.join(path));
        let present = named.filter(|path| self.hook.event != Event::AfterEdit || path.exists());
        let mut files: Vec<_> = present.map(|path| slashed(&real_path(&path).unwrap_or(path))).collect();
        files.retain(|file| when.as_ref().is_none_or(|when| guard::covers(when, file, (&root, &home))));
        files.iter().map(|file| file.strip_prefix(&format!("{root}/")).unwrap_or(file).to_owned()).collect()
    }

    /// Not every client narrows its events as far as ctx does.
    fn is_due(&self, occasion: &Occasion, files: &[String]) -> bool {
        let when = |activity| self.hook.when.as_ref().map(|it| Permission::new(Verdict::Deny, activity, it));
        match self.hook.event {
            Event::BeforeEdit | Event::AfterEdit => !files.is_empty(),
            Event::BeforeShell => {
                let has_words = |when: Permission| {
                    let deeds = Deeds::of(occasion);
                    deeds.is_obscure || deeds.commands.iter().any(|it| deeds::fit(&when.words(), &it.what) != Fit::No)
                };
                occasion.call.command.is_some() && when(Activity::Shell).is_none_or(has_words)
            }
            Event::BeforeTool | Event::AfterTool => when(Activity::Tool)
                .is_none_or(|when| occasion.call.served.iter().any(|it| deeds::calls(it, when.server_and_tool()))),
            Event::SessionStart | Event::Prompt | Event::Stop => true,
        }
    }

    fn start(
        &self,
        Occasion { client, call, input, .. }: &Occasion,
        root: &Path,
        files: &[String],
    ) -> std::io::Result<Output> {
        let input = json!({
            "event": self.hook.event,
            "client": client,
            "tool": call.tool,
            "command": call.command,
            "files": files,
            "prompt": call.prompt,
            "raw": input,
        });
        let (program, arguments) = (&self.hook.words[0], &self.hook.words[1..]);
        let mut command = Command::new(match program.contains(['/', '\\']) {
            true => root.join(program),
            false => which::which(program).unwrap_or(program.into()),
        });
        for argument in arguments {
            match argument.as_str() {
                // No file's name is to pass for an option.
                FILES => command
                    .args(files.iter().map(|it| if it.starts_with('-') { format!("./{it}") } else { it.clone() })),
                _ => command.arg(argument),
            };
        }
        command.current_dir(root).env("PWD", root).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let stdin = child.stdin.take();
        // A hook need not read its input, and may fill its output first.
        std::thread::spawn(move || stdin.map(|mut pipe| pipe.write_all(format!("{input}\n").as_bytes())));
        child.wait_with_output()
    }
}
