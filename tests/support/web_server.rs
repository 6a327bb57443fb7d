//! An HTTP server on loopback whose handler writes the response itself, so that it can stream, stall or break off.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use reqwest::Url;
use serde_json::{Value, json};

pub struct WebServer {
    pub address: SocketAddr,
    /// Its origin, and `/mcp`.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub url: Url,
    headers: BTreeMap<String, String>,
    pub body: String,
    /// The body, or null.
    pub message: Value,
}

pub struct Exchange {
    pub request: Request,
    pub connection: TcpStream,
}

impl WebServer {
    pub fn start(handle: impl Fn(Exchange) + Send + Sync + 'static) -> Self {
        Self::start_at("127.0.0.1", handle)
    }

    /// Each connection gets a thread, and carries one request.
    pub fn start_at(host: &str, handle: impl Fn(Exchange) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let (address, requests) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let (handle, log) = (Arc::new(handle), requests.clone());
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let (handle, log) = (handle.clone(), log.clone());
                thread::spawn(move || {
                    let request = Request::read(&connection, address)?;
                    log.lock().unwrap().push(request.clone());
                    handle(Exchange { request, connection });
                    Some(())
                });
            }
        });
        Self { address, url: format!("http://{address}/mcp"), requests }
    }

    pub fn requests(&self, wanted: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|request| wanted(request)).cloned().collect()
    }

    /// The messages with this method so far.
    pub fn received(&self, method: &str) -> Vec<Request> {
        self.requests(|request| request.is(method))
    }
}

impl Request {
    fn read(connection: &TcpStream, address: SocketAddr) -> Option<Self> {
        let mut input = BufReader::new(connection);
        let head: Vec<_> = (&mut input).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let (method, target) = head.first()?.rsplit_once(' ')?.0.split_once(' ')?;
        let fields = head[1..].iter().filter_map(|line| line.split_once(':'));
        let headers: BTreeMap<_, _> =
            fields.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let body = std::io::read_to_string(input.take(length)).ok()?;
        let url = Url::parse(&format!("http://{address}"))
            .unwrap()
            .join(if method == "CONNECT" { "/" } else { target })
            .unwrap();
        Some(Self {
            method: method.to_owned(),
            url,
            headers,
            message: serde_json::from_str(&body).unwrap_or_default(),
            body,
        })
    }

    pub fn is(&self, method: &str) -> bool {
        self.message["method"] == method
    }

    /// Empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// Of the query, or of a form in the body.
    pub fn field(&self, name: &str) -> String {
        let form = oauth2::url::form_urlencoded::parse(self.body.as_bytes());
        self.url
            .query_pairs()
            .chain(form)
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into())
            .unwrap_or_default()
    }
}

impl Exchange {
    pub fn write(&self, text: &str) {
        let _ = (&self.connection).write_all(text.as_bytes());
    }

    /// The body goes on until the exchange is dropped.
    pub fn respond(&self, status: u16, headers: &[(&str, &str)], body: &str) {
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        self.write(&format!("HTTP/1.1 {status} -\r\nconnection: close\r\n{headers}\r\n{body}"));
    }

    pub fn json(&self, status: u16, body: &Value) {
        self.respond(status, &[("content-type", "application/json")], &body.to_string());
    }

    pub fn events(&self, body: &str) {
        self.respond(200, &[("content-type", "text/event-stream")], body);
    }

    /// As a plain server in `session` does. Every tool returns its `text` argument, or else the session's name.
    pub fn answer(&self, session: &str) {
        match self.request.message["id"] {
            _ if self.request.method != "POST" => self.respond(405, &[], ""),
            Value::Null => self.respond(202, &[], ""),
            _ => {
                let headers = [("content-type", "application/json"), ("mcp-session-id", session)];
                self.respond(200, &headers, &answer(&self.request.message, session).to_string());
            }
        }
    }

    /// Returns once the client has hung up.
    pub fn await_end(&self) {
        let _ = (&self.connection).read(&mut [0]);
    }
}

pub fn answer(request: &Value, default_text: &str) -> Value {
    let params = &request["params"];
    let result = match request["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "web", "version": "1"},
        }),
        Some("tools/list") => {
            json!({"tools": [{"name": "echo", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}}]})
        }
        Some("tools/call") => super::mcp_server::text(params["arguments"]["text"].as_str().unwrap_or(default_text)),
        _ => json!({}),
    };
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}

/// The whole response to a GET.
pub fn get(url: &str) -> String {
    let url = Url::parse(url).unwrap();
    let mut connection = TcpStream::connect(("127.0.0.1", url.port().unwrap())).unwrap();
    let request = format!("GET {}?{} HTTP/1.1\r\nhost: here\r\n\r\n", url.path(), url.query().unwrap_or_default());
    connection.write_all(request.as_bytes()).unwrap();
    std::io::read_to_string(connection).unwrap()
}
