//! `ctx add server` and `ctx remove server`

use std::path::Path;

use indexmap::IndexMap;

use super::converge::{Consent, Convergence};
use super::toggle::WhichFile;
use super::{App, Outcome};
use crate::engine::{self, Request};
use crate::model::{Client, Clients, Code, Diagnostic, Result, Scope, Server, Transport, secrets, variables};
use crate::profile::edit::ServerText;

#[derive(clap::Subcommand)]
pub enum Add {
    /// Define a server by its URL, or by its command after `--`
    #[command(after_help = "Examples:\n  ctx add server docs https://example.com/mcp\n  \
                            ctx add server db --env 'DB_URL=${DB_URL}' -- uvx mcp-server-postgres")]
    #[command(override_usage = "ctx add server [OPTIONS] <NAME> <URL | -- COMMAND...>")]
    Server(AddArgs),
}

#[derive(clap::Subcommand)]
pub enum Remove {
    /// Take a server's definition out of the profile
    Server(RemoveArgs),
}

#[derive(clap::Args)]
pub struct AddArgs {
    /// What rules and the clients call it
    name: String,
    /// A URL, or the program and its arguments
    // `Set` refuses words on both sides of a flag, so that the `-y` of `npx -y NAME` is never taken for consent.
    #[arg(required_unless_present = "url", value_name = "URL|COMMAND", num_args = 1.., action = clap::ArgAction::Set)]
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
    /// Only for these clients, with commas between them
    #[arg(long, value_delimiter = ',')]
    client: Vec<Client>,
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
    /// The server's name in the profile
    name: String,
    #[command(flatten)]
    file: WhichFile,
    #[command(flatten)]
    consent: Consent,
}

pub fn add(app: &App, Add::Server(args): &Add) -> Outcome {
    let server = args.server(&app.directory)?;
    secrets::refuse_literals(&server).map_err(|problem| {
        problem.with_help("export it as a variable, and write '${NAME}' in single quotes in its place")
    })?;
    let (session, snapshot) = app.begin(Scope::Personal)?;
    let draft = args.file.draft(&snapshot.project)?;
    let draft =
        engine::add_server(draft, &ServerText { client: Clients::named(&args.client), ..ServerText::from(&server) })?;
    let request = Request { drafts: vec![draft], ..app.request() };
    Convergence { approve: args.approve, ..Convergence::new((session, snapshot), request, args.consent) }.run(app)
}

impl AddArgs {
    fn server(&self, directory: &Path) -> Result<Server> {
        let server = Server::new(&self.name, self.transport(directory)?);
        let env = pairs(&self.env, &['='], "`--env NAME=VALUE`")?;
        let headers = pairs(&self.header, &[':', '='], "`--header 'NAME: VALUE'`")?;
        Ok(Server { env, headers, wrap: self.wrap, on_demand: self.on_demand, ..server })
    }

    fn transport(&self, directory: &Path) -> Result<Transport> {
        let positional = self.command.first().filter(|first| self.command.len() == 1 && first.contains("://"));
        let is_sse = self.transport == "sse";
        if let Some(url) = self.url.as_ref().or(positional).cloned() {
            return Ok(if is_sse { Transport::Sse { url } } else { Transport::Http { url } });
        }
        let (program, args) = (self.command[0].clone(), self.command[1..].to_vec());
        if is_sse {
            let problem = Diagnostic::error(Code::WrongTransport, "a server with a command is not reached over SSE");
            return Err(problem.with_help("give its URL, or leave out `--transport`"));
        }
        if program.contains(' ') && !program.contains("${") && !directory.join(&program).exists() {
            let problem = Diagnostic::error(Code::InvalidCommand, "the program's name holds a space, and is no file");
            return Err(problem.with_help("write the command after `--`, without quotes around the whole"));
        }
        Ok(Transport::Stdio { program, args })
    }
}

/// A variable's name alone stands for that variable. An error does not quote the argument, which may be a secret.
fn pairs(arguments: &[String], separators: &[char], usage: &str) -> Result<IndexMap<String, String>> {
    let pair = |argument: &String| match argument.split_once(separators) {
        Some((name, value)) => Ok((name.to_owned(), value.trim_start().to_owned())),
        None if variables::is_name(argument) => Ok((argument.clone(), variables::spelled(argument))),
        None => {
            Err(Diagnostic::error(Code::MissingValue, "a name lacks its value").with_help(format!("write {usage}")))
        }
    };
    arguments.iter().map(pair).collect()
}

pub fn remove(app: &App, Remove::Server(args): &Remove) -> Outcome {
    let (session, snapshot) = app.begin(Scope::Personal)?;
    let draft = args.file.draft(&snapshot.project)?;
    let draft = engine::remove_server(draft, &args.name, || snapshot.resolve(&app.request()).ok())?;
    Convergence::new((session, snapshot), Request { drafts: vec![draft], ..app.request() }, args.consent).run(app)
}
