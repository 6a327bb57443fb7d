//! ctx's own piece in Codex: the hook. Codex runs no command for its status line, and has no slash commands in files.

use super::{Home, copies};
use crate::clients::finder::Finder;
use crate::clients::{Render, Search, hook};
use crate::files::Git;
use crate::model::{Client, Diagnostic, Origin};
use crate::profile::Integration;

pub const PROJECT_HOOKS: &str = ".codex/hooks.json";

pub fn add(render: &mut Render) {
    let Some(why) = render.integration(Integration::Hook) else { return };
    let project = render.setting.project;
    let user_file = Home::of(&project.machine).dir.join("hooks.json");
    let target = copies::target(project, "hooks.json");
    let search = Search::for_settings(project);
    let finder = Finder::new(&search, Client::Codex);
    let files = [user_file, project.locate(&target)];
    let files: Vec<_> = files.iter().filter_map(|path| finder.config(path, Origin::User)).collect();
    if hook::runs_anyway(render, &target, &files) {
        return;
    }
    if Git::of(project).tracks(&project.root.join(PROJECT_HOOKS)) == Ok(true) {
        let message = format!("git tracks {PROJECT_HOOKS}, so it cannot take your personal hook");
        let note = Diagnostic::note("tracked_hooks", message)
            .with_help("put `integrate hook` into your global profile, and run `ctx apply --global`");
        return render.out.diagnostics.push(note.at(why.asked_by.as_ref(), "not for Codex"));
    }
    hook::add(render, &target, why);
}
