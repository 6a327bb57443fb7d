//! Servers on loopback that end with the test.

use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Request, Response, Server};

pub struct Web {
    server: Arc<Server>,
    /// Such as `http://127.0.0.1:4000`.
    pub url: String,
}

impl Web {
    /// Hands each request to `handle`, with its body.
    pub fn serve(mut handle: impl FnMut(Request, String) + Send + 'static) -> Self {
        super::network::seal();
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let web = Self { url: format!("http://{}", server.server_addr()), server: Arc::clone(&server) };
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
                handle(request, body);
            }
        });
        web
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

pub fn respond(request: Request, status: u16, kind: &str, body: &str) {
    let response = Response::from_string(body).with_status_code(status);
    // A client may have left already.
    let _ = request.respond(response.with_header(Header::from_bytes("content-type", kind).unwrap()));
}
