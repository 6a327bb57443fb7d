//! `ctx presets`

use super::{Exit, Outcome, console};
use crate::presets::builtin::{self, Builtin};
use crate::report::style::{BOLD, padded, paint};

#[derive(clap::Args)]
pub struct Args {
    /// Show this preset's text
    name: Option<String>,
}

pub fn run(args: &Args) -> Outcome {
    console::print(match &args.name {
        Some(name) => text(builtin::find(name)?),
        None => list(),
    });
    Ok(Exit::Done)
}

fn list() -> String {
    let name = |preset: Builtin| paint(BOLD, format_args!("builtin:{}", preset.name));
    let rows: String = builtin::all().map(|it| format!("{} {}\n", padded(&name(it), 19), it.summary())).collect();
    rows + "\nAdd one to ctx.kdl as `use \"builtin:NAME\"`. `ctx presets NAME` shows it.\n"
}

/// The files that it refers to follow as comments, so that the whole is still a profile.
fn text(preset: Builtin) -> String {
    let mut text = preset.text.to_owned();
    for (path, content) in preset.files() {
        text += &format!("\n// {path}:\n");
        text.extend(content.lines().map(|line| format!("//   {line}").trim_end().to_owned() + "\n"));
    }
    text
}
