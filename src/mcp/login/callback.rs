//! The way back from the browser: to a port on this machine or, from another machine, as a pasted address.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use reqwest::Url;

use super::Terminal;
use crate::mcp::oauth::Client;
use crate::mcp::{lock, web};

/// The system chooses a free port in place of 0.
const ANY_PORT: &str = "http://127.0.0.1:0/callback";
const PATIENCE: Duration = Duration::from_secs(10 * 60);
const REQUEST_BYTES: u64 = 64 * 1024;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// One thread reads the input for one login after another, since a read cannot be called off.
static PASTE_FOR: Mutex<Option<Wanted>> = Mutex::new(None);

pub struct Callback {
    pub uri: String,
    url: Url,
    listener: TcpListener,
}

impl Callback {
    /// At `uri`, or else where `client` was last sent back to.
    pub fn listen(uri: Option<&str>, client: Option<&Client>) -> Result<Self, String> {
        let uri = uri.or(client.map(|client| client.redirect_uri.as_str())).unwrap_or(ANY_PORT);
        let url = Url::parse(uri).ok().filter(|url| url.scheme() == "http" && web::is_local(url));
        let mut url = url.ok_or("`--redirect-uri` must be an http URL at localhost, 127.0.0.1 or [::1]")?;
        let host = if url.host_str() == Some("[::1]") { "::1" } else { "127.0.0.1" };
        let listener = TcpListener::bind((host, url.port_or_known_default().unwrap_or_default()));
        let listener =
            listener.map_err(|cause| format!("cannot listen at {uri}, so give another `--redirect-uri`: {cause}"))?;
        if url.port() != Some(0) {
            // A provider compares it letter by letter.
            return Ok(Self { uri: uri.to_owned(), url, listener });
        }
        let _ = url.set_port(listener.local_addr().ok().map(|address| address.port()));
        Ok(Self { uri: url.to_string(), url, listener })
    }

    /// Waits for the address that answers `page`.
    pub fn answer(self, page: &str, terminal: &Terminal) -> Result<Url, String> {
        let (sender, answers) = mpsc::channel();
        let wanted = Wanted { base: self.url, state: Url::parse(page).ok().as_ref().and_then(state), sender };
        if lock(&PASTE_FOR).replace(wanted.clone()).is_none() {
            let Terminal { input, tell, .. } = *terminal;
            thread::spawn(move || read_pasted(input(), tell));
        }
        thread::spawn(move || {
            // A browser may open a connection that it never uses.
            for connection in self.listener.incoming().flatten() {
                let wanted = wanted.clone();
                thread::spawn(move || wanted.serve(&connection));
            }
        });
        answers.recv_timeout(PATIENCE).map_err(|_| "the browser did not come back within ten minutes".to_owned())
    }
}

fn read_pasted(input: impl BufRead, tell: fn(&str)) {
    for line in input.lines().map_while(Result::ok).filter(|line| !line.trim().is_empty()) {
        let taken = lock(&PASTE_FOR).as_ref().and_then(|wanted| wanted.sender.send(wanted.check(line.trim())?).ok());
        if taken.is_none() {
            tell("That is not the address that this login ends at. Paste all of it.");
        }
    }
}

#[derive(Clone)]
struct Wanted {
    base: Url,
    state: Option<String>,
    sender: Sender<Url>,
}

impl Wanted {
    /// Only the login page knows the state, so no other page can end this login.
    fn check(&self, address: &str) -> Option<Url> {
        self.base.join(address).ok().filter(|url| self.state.is_some() && state(url) == self.state)
    }

    fn serve(&self, mut connection: &TcpStream) {
        let _ = connection.set_read_timeout(Some(REQUEST_TIMEOUT));
        let lines = BufReader::new(connection.take(REQUEST_BYTES)).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let answer = head.first().and_then(|line| self.check(line.strip_prefix("GET ")?.split(' ').next()?));
        let (status, text) = match answer {
            Some(_) => {
                ("200 OK", "ctx has the answer, and shows the outcome in the terminal. You can close this page.")
            }
            None => ("404 Not Found", "This is not the login that ctx waits for."),
        };
        let headers = format!("content-type: text/plain\r\ncontent-length: {}\r\nconnection: close", text.len());
        let _ = connection.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}").as_bytes());
        answer.map(|answer| self.sender.send(answer));
    }
}

fn state(url: &Url) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == "state").map(|(_, state)| state.into_owned())
}
