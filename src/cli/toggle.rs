//! `ctx enable` and `ctx disable`

use super::converge::{Consent, Convergence};
use super::{App, Outcome, console};
use crate::engine::{Draft, Request, Toggle};
use crate::files::{LOCAL_PROFILE, PROFILE, Project};
use crate::model::{Client, Kind, Result, Scope};

#[derive(clap::Args)]
pub struct Args {
    kind: Kind,
    /// Names or globs; a unique short name is enough
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    /// Only for this client
    #[arg(long)]
    client: Option<Client>,
    #[command(flatten)]
    file: WhichFile,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct WhichFile {
    /// Edit ctx.local.kdl, which is yours alone, and not the team's ctx.kdl
    #[arg(long, conflicts_with = "global")]
    local: bool,
}

impl WhichFile {
    pub fn draft(&self, project: &Project) -> Result<Draft> {
        Draft::of(project, if self.local { LOCAL_PROFILE } else { PROFILE })
    }
}

pub fn run(app: &App, args: &Args, on: bool) -> Outcome {
    let (session, snapshot) = app.begin(Scope::Personal)?;
    let resolution = snapshot.resolve(&app.request())?;
    let mut draft = args.file.draft(&snapshot.project)?;
    for typed in &args.names {
        let typed =
            if args.kind == Kind::Memory { as_memory_name(app, &snapshot.project, typed) } else { typed.clone() };
        let toggle =
            Toggle { kind: args.kind, name: resolution.whole_name(args.kind, &typed)?, on, client: args.client };
        if resolution.items_called(args.kind, &toggle.name).is_err() {
            console::tell(&format!("No {} here matches `{}`: the rule waits for one.", args.kind, toggle.name));
        }
        let items = resolution.items_called(args.kind, &toggle.name).unwrap_or_default();
        let last = items.iter().filter_map(|item| item.decision()).find(|it| it.on != on && draft.is_overruled_by(it));
        if let Some(decision) = last {
            console::tell(&format!("For you, {} comes later and still decides {}.", decision.span, toggle.name));
        }
        draft = resolution.toggle(draft, &toggle)?;
    }
    drop(resolution);
    Convergence::new((session, snapshot), Request { drafts: vec![draft], ..app.request() }, args.consent).run()
}

/// A shell expands `~` and completes paths from the current folder, but a rule starts at the project or at `~/`.
fn as_memory_name(app: &App, project: &Project, typed: &str) -> String {
    let path =
        dunce::canonicalize(&app.directory).map(|folder| crate::files::join(&crate::files::slashed(&folder), typed));
    let path = path.ok().map(std::path::PathBuf::from).filter(|path| path.is_file() || typed.starts_with('/'));
    path.map_or_else(|| typed.to_owned(), |path| project.display(&path))
}
