//! Seeded values, and files in the many styles that people write.

use ctx::document::{Format, inline_toml};
use fastrand::Rng;
use serde_json::{Map, Value, json};

const PIECES: [&str; 24] = [
    "a", "b", " ", "\t", "\n", "\n", "\r\n", "\r", "\"", "\"\"\"", "'", "'''", "\\", "#", ",", ".", "]", "{", "=",
    "é😀", "\u{1b}", "\0", "//", "/*",
];

pub struct Generator {
    pub rng: Rng,
    comments: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), comments: 0 }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn string(&mut self) -> String {
        (0..self.rng.usize(..7)).map(|_| self.pick(&PIECES)).collect()
    }

    pub fn key(&mut self) -> String {
        if self.rng.u8(..5) == 0 { self.string() } else { self.pick(&["a", "b", "c", "d"]).into() }
    }

    pub fn value(&mut self, depth: usize) -> Value {
        match self.rng.u8(..if depth == 0 { 3 } else { 8 }) {
            0 => json!(self.rng.u8(..4)),
            1 | 2 => self.string().into(),
            3 => (0..self.rng.usize(..4)).map(|_| self.value(depth - 1)).collect(),
            4 => (0..self.rng.usize(..3)).map(|_| Value::from(self.table(depth - 1))).collect(),
            _ => self.table(depth - 1).into(),
        }
    }

    pub fn table(&mut self, depth: usize) -> Map<String, Value> {
        (0..self.rng.usize(..4)).map(|_| (self.key(), self.value(depth))).collect()
    }

    pub fn file(&mut self, format: Format) -> String {
        let table = self.table(3);
        let text = match format {
            Format::Toml => self.toml(&table),
            Format::Jsonc => self.comment_in_json() + &self.jsonc(&table.into(), "") + &self.comment_in_json() + "\n",
            _ => self.json(&table.into(), "") + "\n",
        };
        let text = if self.rng.u8(..4) == 0 { text.trim_end_matches('\n') } else { &text };
        format!("{}{}", self.pick(&["", "", "\u{feff}"]), text.replace('\n', self.pick(&["\n", "\r\n"])))
    }

    fn json(&mut self, value: &Value, indent: &str) -> String {
        let inner = format!("{indent}{}", self.pick(&["  ", "\t"]));
        let colon = self.pick(&[":", ": ", " : "]);
        let (open, close, items): (_, _, Vec<_>) = match value {
            Value::Array(members) => ('[', ']', members.iter().map(|it| self.json(it, &inner)).collect()),
            Value::Object(fields) => {
                let field = |(key, it)| format!("{}{colon}{}", json!(key), self.json(it, &inner));
                ('{', '}', fields.iter().map(field).collect())
            }
            scalar => return scalar.to_string(),
        };
        match self.rng.u8(..5) {
            0 => format!("{open}{}{close}", items.join(",")),
            1 => format!("{open} {} {close}", items.join(", ")),
            2 => format!("{open} {}\n{indent}{close}", items.join(&format!("\n{indent}, "))),
            _ => format!("{open}\n{inner}{}\n{indent}{close}", items.join(&format!(",\n{inner}"))),
        }
    }

    /// Comments in every place that can hold one, in a list of one line or many.
    fn jsonc(&mut self, value: &Value, indent: &str) -> String {
        let inner = format!("{indent}  ");
        let (open, close, items): (_, _, Vec<_>) = match value {
            Value::Array(members) => ('[', ']', members.iter().map(|it| self.jsonc(it, &inner)).collect()),
            Value::Object(fields) => {
                let colons = [":", ": ", ": ", " /* own */ : ", ": // own\n"];
                let field = |(key, it)| format!("{}{}{}", json!(key), self.pick(&colons), self.jsonc(it, &inner));
                ('{', '}', fields.iter().map(field).collect())
            }
            scalar => return scalar.to_string(),
        };
        let (lead, end) = match self.rng.u8(..4) {
            0 => (String::new(), String::new()),
            1 => (" ".to_owned(), " ".to_owned()),
            _ => (format!("\n{inner}"), format!("\n{indent}")),
        };
        let mut text = format!("{open}{}", self.comment_in_json());
        for (index, item) in items.iter().enumerate() {
            let commas = if index + 1 < items.len() { &[",", ",", ",", " /* apart */,"][..] } else { &["", ","] };
            text += &[&lead, self.pick(&["", "", "", "/* apart */ "]), item, self.pick(commas)].concat();
            text += &self.comment_in_json();
        }
        format!("{text}{end}{close}")
    }

    /// Often nothing. `own` ends a line, and so may go with the item on it. `apart` must outlast its neighbours.
    fn comment_in_json(&mut self) -> String {
        let comments = [" // own, ] \"\n", " /* own // */\n", "\n// apart /*\n", "\n\n  /* apart,\n   * } */\n"];
        if self.rng.u8(..3) == 0 { self.pick(&comments).into() } else { String::new() }
    }

    /// A line end, often with blank lines and numbered comments: `# own` after a value, `# apart` on a line of its own.
    fn line_end(&mut self) -> String {
        self.comments += 1;
        let ends = ["\n", "\n", "\n", "\n\n", " # own N, ]\n", "\n# apart N;\n", "\n\n  # apart N;\n\n"];
        self.pick(&ends).replace('N', &self.comments.to_string())
    }

    fn toml(&mut self, table: &Map<String, Value>) -> String {
        let mut sections = Vec::new();
        let top = self.pick(&["", "", "\n", "# top\n", "# top\n\n"]).to_owned();
        let body = self.body("", "", table, &mut sections);
        if !sections.iter().any(|section| section.starts_with("[[")) {
            self.rng.shuffle(&mut sections);
        }
        top + &body + &sections.concat()
    }

    /// The lines of a table whose keys start with `dotted`, under the header that `header` starts.
    fn body(&mut self, header: &str, dotted: &str, table: &Map<String, Value>, sections: &mut Vec<String>) -> String {
        let mut lines = String::new();
        for (key, value) in table {
            let key = format!("{dotted}{}", toml_key(key));
            let path = format!("{header}{key}");
            match (value, self.rng.u8(..4)) {
                (Value::Object(table), 0) => lines += &self.body(header, &format!("{key}."), table, sections),
                (Value::Object(table), 1 | 2) => self.section(&path, format!("[{path}]"), table, sections),
                (Value::Array(members), 0..3) if members.iter().all(Value::is_object) => {
                    for table in members.iter().filter_map(Value::as_object) {
                        self.section(&path, format!("[[{path}]]"), table, sections);
                    }
                }
                _ => {
                    lines += &format!("{}{key} = {}{}", self.pick(&["", "", "\t"]), self.inline(value), self.line_end())
                }
            }
        }
        lines
    }

    fn section(&mut self, path: &str, header: String, table: &Map<String, Value>, sections: &mut Vec<String>) {
        let mut below = Vec::new();
        let body = self.body(&format!("{path}."), "", table, &mut below);
        if header.starts_with("[[") || !body.is_empty() || self.rng.bool() {
            sections.push(header + &self.line_end() + &body);
        }
        sections.extend(below);
    }

    fn inline(&mut self, value: &Value) -> String {
        match value {
            Value::Array(members) if self.rng.bool() => {
                let mut text = format!("[{}", self.line_end());
                for (index, member) in members.iter().enumerate() {
                    let comma = if index + 1 < members.len() { "," } else { self.pick(&["", ","]) };
                    let end = if self.rng.u8(..4) == 0 { String::new() } else { self.line_end() };
                    text += &format!("  {}{comma}{end}", self.inline(member));
                }
                text + "]"
            }
            Value::Object(fields) if self.rng.bool() => {
                let pair = |(key, it): (&String, _)| format!("{}.x={}", toml_key(key), inline_toml(it));
                format!("{{{} }}", fields.iter().map(pair).collect::<Vec<_>>().join(","))
            }
            _ => inline_toml(value),
        }
    }
}

fn toml_key(key: &str) -> String {
    if key.len() == 1 && key.starts_with(char::is_alphabetic) { key.into() } else { inline_toml(&key.into()) }
}
