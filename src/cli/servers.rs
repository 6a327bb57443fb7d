//! `ctx add server` and `ctx remove server`

use indexmap::IndexMap;

use super::converge::{Consent, Convergence};
use super::toggle::WhichFile;
use super::{App, Outcome};
use crate::engine::Request;
use crate::model::{Client, Diagnostic, Kind, Result, Scope, Server, Transport, secrets};
use crate::profile::edit::ServerText;

#[derive(clap::Subcommand)]
pub enum Add {
    /// Define a server by its URL, or by its command after `--`
    #[command(after_help = "Examples:\n  ctx add server docs https://example.com/mcp\n  \
                            ctx add server db --env 'DB_URL=${DB_URL}' -- uvx mcp-server-postgres")]
    Server(AddArgs),
}

#[derive(clap::Subcommand)]
pub enum Remove {
    /// Take a server's definition out of the profile
    Server(RemoveArgs),
}

#[derive(clap::Args)]
pub struct AddArgs {
    name: String,
    /// A URL, or the program and its arguments
    #[arg(required_unless_present = "url", value_name = "URL|COMMAND")]
    command: Vec<String>,
    /// The address of a remote server
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// How a URL is reached
    #[arg(long, value_parser = ["http", "sse"], default_value = "http")]
    transport: String,
    /// A variable for the command; NAME alone passes yours on
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// A header for the URL
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Start it through `ctx wrap`, which restarts it when it dies
    #[arg(long)]
    wrap: bool,
    /// Load it through the gateway when the model asks for it
    #[arg(long)]
    on_demand: bool,
    /// Only for this client
    #[arg(long)]
    client: Option<Client>,
    /// Approve what awaits approval, this server included
    #[arg(long)]
    approve: bool,
    #[command(flatten)]
    file: WhichFile,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    name: String,
    #[command(flatten)]
    file: WhichFile,
    #[command(flatten)]
    consent: Consent,
}

pub fn add(app: &App, Add::Server(args): &Add) -> Outcome {
    let server = args.server();
    secrets::refuse_literals(&server).map_err(|problem| {
        problem.with_help("export it as a variable, and write '${NAME}' in single quotes in its place")
    })?;
    let (session, snapshot) = app.begin(Scope::Personal)?;
    let draft = args.file.draft(&snapshot.project)?;
    let file = draft.file;
    let draft = draft.edit(|editor| {
        if editor.clone().remove_server(&args.name, args.client)? {
            let problem = Diagnostic::error("duplicate", format!("{file} defines server `{}` already", args.name));
            return Err(problem.with_help("edit it there, or run `ctx remove server` first").into());
        }
        editor.append(&ServerText { client: args.client, ..ServerText::from(&server) }.to_string())
    })?;
    let request = Request { drafts: vec![draft], ..app.request() };
    Convergence { approve: args.approve, ..Convergence::new((session, snapshot), request, args.consent) }.run()
}

impl AddArgs {
    fn server(&self) -> Server {
        let positional = self.command.first().filter(|first| self.command.len() == 1 && first.contains("://"));
        let transport = match self.url.as_ref().or(positional).cloned() {
            Some(url) if self.transport == "sse" => Transport::Sse { url },
            Some(url) => Transport::Http { url },
            None => Transport::Stdio { program: self.command[0].clone(), args: self.command[1..].to_vec() },
        };
        let (env, headers) = (pairs(&self.env, &['=']), pairs(&self.header, &[':', '=']));
        Server { env, headers, wrap: self.wrap, on_demand: self.on_demand, ..Server::new(&self.name, transport) }
    }
}

fn pairs(arguments: &[String], separators: &[char]) -> IndexMap<String, String> {
    let pair = |argument: &String| match argument.split_once(separators) {
        Some((name, value)) => (name.to_owned(), value.trim_start().to_owned()),
        None => (argument.clone(), format!("${{{argument}}}")),
    };
    arguments.iter().map(pair).collect()
}

pub fn remove(app: &App, Remove::Server(args): &Remove) -> Outcome {
    let (session, snapshot) = app.begin(Scope::Personal)?;
    let draft = args.file.draft(&snapshot.project)?;
    let file = draft.file;
    let draft = draft.edit(|editor| match editor.remove_server(&args.name, None)? {
        true => Ok(()),
        false => Err(not_defined(app, &snapshot, file, &args.name).unwrap_or_else(|problem| problem).into()),
    })?;
    Convergence::new((session, snapshot), Request { drafts: vec![draft], ..app.request() }, args.consent).run()
}

fn not_defined(app: &App, snapshot: &crate::engine::Snapshot, file: &str, name: &str) -> Result<Diagnostic> {
    let problem = Diagnostic::error("not_defined", format!("{file} does not define server `{name}`"));
    let Ok(resolution) = snapshot.resolve(&app.request()) else { return Ok(problem) };
    let items = resolution.items_called(Kind::Server, name)?;
    let place = items.iter().find_map(|item| item.path()).map(|path| snapshot.project.display(path));
    let from = place.map(|place| format!("it comes from {place}; ")).unwrap_or_default();
    Ok(problem.with_help(format!("{from}`ctx disable server {name}` turns it off wherever it is defined")))
}
