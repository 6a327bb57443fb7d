//! A stdio MCP server for tests. It appends how it was launched to `$HOME/tiny-mcp.jsonl`, whatever its arguments.

mod answer;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::{env, fs};

fn main() -> io::Result<()> {
    let launch = serde_json::json!({
        "args": env::args().skip(1).collect::<Vec<_>>(),
        "cwd": env::current_dir()?,
        "env": env::vars().collect::<BTreeMap<_, _>>(),
    });
    let record = env::home_dir().ok_or(io::ErrorKind::NotFound)?.join("tiny-mcp.jsonl");
    fs::File::options().create(true).append(true).open(record)?.write_all(format!("{launch}\n").as_bytes())?;
    for line in io::stdin().lines() {
        if let Some(response) = answer::answer(&serde_json::from_str(&line?)?) {
            writeln!(io::stdout(), "{response}")?;
        }
    }
    Ok(())
}
