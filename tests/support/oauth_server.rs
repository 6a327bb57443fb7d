//! An MCP server that needs a login, its authorization server, and a user who logs in.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::web_server::{self, Exchange, Request, WebServer};
use super::{CTX, Run, Sandbox};

/// Every token starts with this.
pub const TOKEN: &str = "s3cr3t";
/// The id and secret of the client that needs no registration.
pub const CLIENT: (&str, &str) = ("known-client", "s3cr3t-of-the-client");

pub struct Provider {
    pub web: WebServer,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub refuses_users: bool,
    pub registers_nobody: bool,
    pub is_down: bool,
    /// Of the tokens to come, in seconds.
    pub lifetime: Option<u64>,
    /// The request for the login page.
    authorized: Option<Request>,
    issued: usize,
    access_token: Option<String>,
    /// Good for one use. A second use revokes the login.
    refresh_token: Option<String>,
}

impl Provider {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        Self { web: WebServer::start(move |exchange| shared.lock().unwrap().handle(&exchange)), state }
    }

    pub fn url(&self) -> String {
        self.web.url.clone()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn expire_access(&self) {
        self.state().access_token = None;
    }

    pub fn revoke(&self) {
        self.state().revoke();
    }

    pub fn asked(&self, path: &str) -> Vec<Request> {
        self.web.requests(|request| request.url.path() == path)
    }

    pub fn refreshes(&self) -> usize {
        self.web.requests(|request| request.field("grant_type") == "refresh_token").len()
    }
}

impl State {
    fn revoke(&mut self) {
        (self.access_token, self.refresh_token) = (None, None);
    }

    fn handle(&mut self, exchange: &Exchange) {
        let request = &exchange.request;
        let origin = request.url.origin().ascii_serialization();
        match request.url.path() {
            // As at many real servers, the resource has no path, and so no final slash.
            "/about" => exchange.json(200, &json!({"resource": origin, "authorization_servers": [origin]})),
            "/.well-known/oauth-authorization-server" => exchange.json(
                200,
                &json!({
                    "issuer": origin,
                    "authorization_endpoint": format!("{origin}/authorize"),
                    "token_endpoint": format!("{origin}/token"),
                    "revocation_endpoint": format!("{origin}/revoke"),
                    "registration_endpoint": (!self.registers_nobody).then(|| format!("{origin}/register")),
                    "code_challenge_methods_supported": ["S256"],
                }),
            ),
            "/register" => {
                exchange.json(201, &json!({"client_id": "new", "redirect_uris": request.message["redirect_uris"]}))
            }
            "/authorize" => {
                self.authorized = Some(request.clone());
                let answer =
                    if self.refuses_users { "error=access_denied&error_description=Not+you" } else { "code=c0de" };
                let location = format!("{}?{answer}&state={}", request.field("redirect_uri"), request.field("state"));
                exchange.respond(302, &[("location", &location)], "");
            }
            "/token" if self.is_down => exchange.respond(503, &[], ""),
            "/token" if request.field("resource") == origin => self.issue(exchange),
            "/revoke" if self.refresh_token == Some(request.field("token")) => {
                self.revoke();
                exchange.respond(200, &[], "");
            }
            "/mcp" | "/other" => self.serve(exchange, &origin),
            _ => exchange.respond(404, &[], ""),
        }
    }

    fn issue(&mut self, exchange: &Exchange) {
        let (request, authorized) = (&exchange.request, self.authorized.clone().unwrap());
        let credentials = format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", CLIENT.0, CLIENT.1)));
        if authorized.field("client_id") == CLIENT.0 && request.header("authorization") != credentials {
            return exchange.json(401, &json!({"error": "invalid_client"}));
        }
        let is_valid = match request.field("grant_type").as_str() {
            "refresh_token" => self.refresh_token == Some(request.field("refresh_token")),
            _ => {
                BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(request.field("code_verifier")))
                    == authorized.field("code_challenge")
            }
        };
        self.revoke();
        if !is_valid {
            let description = format!("{} is void", request.field("refresh_token"));
            return exchange.json(400, &json!({"error": "invalid_grant", "error_description": description}));
        }
        self.issued += 1;
        self.access_token = Some(format!("{TOKEN}-access-{}", self.issued));
        self.refresh_token = Some(format!("{TOKEN}-refresh-{}", self.issued));
        exchange.json(
            200,
            &json!({
                "token_type": "Bearer", "expires_in": self.lifetime,
                "access_token": self.access_token, "refresh_token": self.refresh_token,
            }),
        );
    }

    /// The tool `write` needs the scope `write`, and `blab` tells the token.
    fn serve(&self, exchange: &Exchange, origin: &str) {
        let (given, tool) = (exchange.request.header("authorization"), &exchange.request.message["params"]["name"]);
        if self.access_token.as_ref().is_none_or(|token| given != format!("Bearer {token}")) {
            let challenge = format!(r#"Bearer resource_metadata="{origin}/about", scope="read""#);
            exchange.respond(401, &[("www-authenticate", &challenge)], given);
        } else if tool == "write" && !self.authorized.as_ref().unwrap().field("scope").contains("write") {
            exchange.respond(403, &[("www-authenticate", r#"Bearer error="insufficient_scope", scope="write""#)], "");
        } else {
            exchange.answer(if tool == "blab" { given } else { "served" });
        }
    }
}

/// Where the login page at `page` sends the browser.
pub fn consent(page: &str) -> String {
    web_server::get(page).lines().find_map(|line| line.strip_prefix("location: ")).unwrap().to_owned()
}

pub fn log_in(sandbox: &Sandbox, arguments: &str) -> Run {
    log_in_with(sandbox.command(CTX).args(["login", "--no-browser"]).args(arguments.split(' ')), visit)
}

/// A browser on the same machine.
pub fn visit(page: &str, _: &mut dyn Write) {
    assert!(web_server::get(&consent(page)).starts_with("HTTP/1.1 200"));
}

/// Runs `command`, and hands `user` the page that it shows, and its input.
pub fn log_in_with(command: &mut Command, user: impl FnOnce(&str, &mut dyn Write)) -> Run {
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut messages, mut stderr) = (BufReader::new(process.stderr.take().unwrap()), String::new());
    while messages.read_line(&mut stderr).unwrap() > 0 {
        if let Some(page) = stderr.lines().last().unwrap().strip_prefix("  ").filter(|it| it.starts_with("http")) {
            user(page, process.stdin.as_mut().unwrap());
            break;
        }
    }
    messages.read_to_string(&mut stderr).unwrap();
    let output = process.wait_with_output().unwrap();
    Run { code: output.status.code(), stdout: String::from_utf8(output.stdout).unwrap(), stderr }.never_says(TOKEN)
}
