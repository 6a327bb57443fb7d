//! `ctx list`

use super::{App, Exit, Outcome, console};
use crate::engine::Request;
use crate::model::{Client, Kind, Scope};
use crate::report::{items, json};

#[derive(clap::Args)]
pub struct Args {
    /// Only this kind
    kind: Option<Kind>,
    /// Only for this client
    #[arg(long)]
    client: Option<Client>,
    /// Put the costliest first, with a total for each plugin
    #[arg(long, value_parser = ["tokens"], value_name = "BY")]
    sort: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &App, args: &Args) -> Outcome {
    list(app, args).inspect_err(|errors| {
        if args.json {
            console::print(json::to_text(&json::List::new(Vec::new(), errors)));
        }
    })
}

fn list(app: &App, args: &Args) -> Outcome {
    let snapshot = app.snapshot(Scope::Personal)?;
    let resolution = snapshot.resolve(&Request { only_looks: true, ..app.request() })?;
    let kinds = args.kind.as_ref().map_or(Kind::ALL, std::slice::from_ref);
    let clients = args.client.as_ref().map_or(&resolution.program.clients[..], std::slice::from_ref);
    if args.json && args.sort.is_some() {
        let items = items::by_cost(resolution.context(), clients, kinds).into_iter().map(|(item, total)| {
            let total_tokens = (item.kind == Kind::Plugin).then_some(total);
            json::ListedItem { total_tokens, ..json::ListedItem::of(&snapshot.project, item) }
        });
        console::print(json::to_text(&json::List::new(items.collect(), &resolution.diagnostics)));
    } else if args.json {
        let items = resolution.context().listed().filter(|it| kinds.contains(&it.kind) && clients.contains(&it.client));
        let items = items.map(|item| json::ListedItem::of(&snapshot.project, item)).collect();
        console::print(json::to_text(&json::List::new(items, &resolution.diagnostics)));
    } else {
        console::report(&resolution.diagnostics);
        let table = if args.sort.is_some() { items::list_by_cost } else { items::list };
        console::print(table(resolution.context(), clients, kinds, console::columns()));
    }
    Ok(Exit::Done)
}
