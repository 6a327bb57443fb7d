//! An editor that talks to `ctx lsp` over stdio. In a text, `¦` marks the cursor.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use super::{CTX, Sandbox};

pub struct Editor {
    process: Child,
    output: BufReader<ChildStdout>,
    base: String,
    /// The buffer in front, and its text and cursor.
    uri: String,
    pub text: String,
    cursor: Value,
    published: HashMap<String, Value>,
}

impl Editor {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut process = sandbox.command(CTX).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let base = format!("file:///{}/", ctx::files::slashed(&sandbox.base).trim_start_matches('/'));
        let (uri, text) = Default::default();
        let mut editor = Self { process, output, base, uri, text, cursor: Value::Null, published: HashMap::new() };
        editor.request("initialize", json!({"capabilities": {}})).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    /// `path` starts at the sandbox, and goes into the URI as it is.
    pub fn open(&mut self, path: &str, text: &str) -> &mut Self {
        self.open_uri(&format!("{}{path}", self.base), text)
    }

    pub fn open_uri(&mut self, uri: &str, text: &str) -> &mut Self {
        uri.clone_into(&mut self.uri);
        self.place(text);
        let document = json!({"uri": uri, "languageId": "kdl", "version": 1, "text": self.text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}))
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.place(text);
        let change = json!({"textDocument": {"uri": self.uri, "version": 2}, "contentChanges": [{"text": self.text}]});
        self.notify("textDocument/didChange", change)
    }

    fn place(&mut self, text: &str) {
        let before = text.split('¦').next().unwrap();
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        self.cursor = json!({"line": before.matches('\n').count(), "character": column});
        self.text = text.replace('¦', "");
    }

    /// Sends `textDocument/METHOD` about the buffer in front.
    pub fn tell(&mut self, method: &str) -> &mut Self {
        self.notify(&format!("textDocument/{method}"), json!({"textDocument": {"uri": self.uri}}))
    }

    /// Asks `textDocument/METHOD` at the cursor.
    pub fn ask(&mut self, method: &str) -> Value {
        let params = json!({
            "textDocument": {"uri": self.uri}, "position": self.cursor, "range": {"start": self.cursor, "end": self.cursor},
            "context": if method == "codeAction" { json!({"diagnostics": []}) } else { Value::Null },
            "options": {"tabSize": 4, "insertSpaces": true},
        });
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    /// The latest diagnostics for the URI that ends in `path`, one on each line, counted from 0.
    pub fn problems(&mut self, path: &str) -> String {
        self.ask("hover");
        let (_, problems) = self.published.iter().find(|(uri, _)| uri.ends_with(path)).expect("nothing was published");
        let line = |it: &Value| {
            let (start, end) = (&it["range"]["start"], &it["range"]["end"]);
            let (code, message) = (it["code"].as_str().unwrap(), it["message"].as_str().unwrap().replace('\n', " | "));
            format!("{}:{}-{} {code}: {message}\n", start["line"], start["character"], end["character"])
        };
        problems.as_array().unwrap().iter().map(line).collect()
    }

    pub fn offers(&mut self, text: &str) -> Vec<String> {
        let items = self.write(text).ask("completion");
        items.as_array().into_iter().flatten().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
    }

    /// `text` once the completion with this label is taken.
    #[track_caller]
    pub fn completed(&mut self, text: &str, label: &str) -> String {
        let items = self.write(text).ask("completion");
        let item = items.as_array().unwrap().iter().find(|item| item["label"] == label);
        self.edited(&item.unwrap_or_else(|| panic!("no {label} in {items}"))["textEdit"])
    }

    pub fn hover(&mut self, text: &str) -> String {
        self.write(text).ask("hover")["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// Each as its path from the sandbox and its line.
    pub fn definitions(&mut self, text: &str) -> Vec<String> {
        let found = self.write(text).ask("definition");
        let place = |it: &Value| format!("{}:{}", it["uri"].as_str().unwrap(), it["range"]["start"]["line"]);
        found.as_array().unwrap().iter().map(|it| place(it).replace(&self.base, "")).collect()
    }

    /// The text once the first quick fix at the cursor is taken.
    pub fn fixed(&mut self) -> String {
        let actions = self.ask("codeAction");
        self.edited(&actions[0]["edit"]["changes"][&self.uri][0])
    }

    pub fn edited(&self, edit: &Value) -> String {
        let offset = |end: &str| {
            let number = |name: &str| edit["range"][end][name].as_u64().unwrap() as usize;
            let lines = self.text.split_inclusive('\n').take(number("line"));
            lines.flat_map(str::encode_utf16).count() + number("character")
        };
        let mut units: Vec<_> = self.text.encode_utf16().collect();
        units.splice(offset("start")..offset("end"), edit["newText"].as_str().unwrap().encode_utf16());
        String::from_utf16(&units).unwrap()
    }

    pub fn notify(&mut self, method: &str, params: Value) -> &mut Self {
        self.send(Notification::new(method.to_owned(), params).into());
        self
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(Request::new(1.into(), method.to_owned(), params).into());
        loop {
            match Message::read(&mut self.output).unwrap().expect("the server ended") {
                Message::Response(response) => return response.response_result,
                Message::Notification(Notification { params, .. }) => {
                    self.published.insert(params["uri"].as_str().unwrap().to_owned(), params["diagnostics"].clone());
                }
                Message::Request(request) => panic!("unexpected {request:?}"),
            }
        }
    }

    fn send(&mut self, message: Message) {
        message.write(self.process.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null).process.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Waiting closes the server's input, which ends it.
        let _ = self.process.wait();
    }
}
