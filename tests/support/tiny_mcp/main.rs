//! A stdio MCP server for tests. It appends how it was launched to `$HOME/tiny-mcp.jsonl`, whatever its arguments.
//! `--tools=N` gives it that many tools in all, and `--instructions=N` that many lines of instructions.

mod answer;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::{env, fs};

use serde_json::{Value, json};

const SENTENCE: &str = "Look a record up by its \"id\" before you change it.\n";

fn number(flag: &str) -> usize {
    env::args().find_map(|arg| arg.strip_prefix(flag)?.parse().ok()).unwrap_or(0)
}

fn tool(number: usize) -> Value {
    let property = |at| (format!("field_{at}"), json!({ "type": "string", "description": "The value to look for" }));
    json!({
        "name": format!("{}_{number}", ["get_issue", "list_pull_request_reviews", "search"][number % 3]),
        "description": SENTENCE.repeat(1 + number % 4),
        "inputSchema": { "type": "object", "properties": (0..number % 5).map(property).collect::<serde_json::Map<_, _>>() },
        "annotations": { "readOnlyHint": true },
    })
}

fn main() -> io::Result<()> {
    let launch = serde_json::json!({
        "args": env::args().skip(1).collect::<Vec<_>>(),
        "cwd": env::current_dir()?,
        "env": env::vars().collect::<BTreeMap<_, _>>(),
    });
    let record = env::home_dir().ok_or(io::ErrorKind::NotFound)?.join("tiny-mcp.jsonl");
    fs::File::options().create(true).append(true).open(record)?.write_all(format!("{launch}\n").as_bytes())?;
    for line in io::stdin().lines() {
        if let Some(mut response) = answer::answer(&serde_json::from_str(&line?)?) {
            if let Some(tools) = response.pointer_mut("/result/tools").and_then(Value::as_array_mut) {
                tools.extend((tools.len()..number("--tools=")).map(tool));
            } else if response["result"]["serverInfo"].is_object() && number("--instructions=") > 0 {
                response["result"]["instructions"] = SENTENCE.repeat(number("--instructions=")).into();
            }
            writeln!(io::stdout(), "{response}")?;
        }
    }
    Ok(())
}
