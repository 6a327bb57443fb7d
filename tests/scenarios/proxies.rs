//! Which way a request takes. The server is at 127.0.0.2, which ctx does not take for this machine.
#![cfg(target_os = "linux")]

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::mcp_client::Session;
use crate::support::web_server::WebServer;
use crate::wrap::as_codex_starts;

/// A SOCKS 5 proxy that leads every connection to `target`.
fn socks(target: SocketAddr) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5://{}", listener.local_addr().unwrap());
    let relay = move |mut client: TcpStream| {
        client.read_exact(&mut [0; 3])?;
        client.write_all(&[5, 0])?;
        client.read_exact(&mut [0; 10])?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        let mut server = TcpStream::connect(target)?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client)?;
        client.shutdown(std::net::Shutdown::Both)
    };
    thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(thread::spawn(move || relay(client)))));
    url
}

fn start(url: &str, variables: &[(&str, &str)]) -> (Sandbox, Session) {
    let sandbox = Sandbox::with_nodes(&format!("server web {{ url {url:?}; wrap }}"));
    sandbox.ctx("apply --yes").exits(0);
    let session = Session::open(&mut as_codex_starts(&sandbox, "web", variables));
    (sandbox, session)
}

#[test]
fn the_variables_choose_the_way_as_they_do_for_curl() {
    let direct = WebServer::start_at("127.0.0.2", |exchange| exchange.answer("direct"));
    let (proxy, beyond) = (WebServer::start(|it| it.answer("http")), WebServer::start(|it| it.answer("socks")));
    let (http, socks) = (&proxy.address.to_string()[..], &socks(beyond.address)[..]);
    let cases: [(&[_], _); 8] = [
        (&[("HTTPS_PROXY", http)], "direct"),
        (&[("HTTPS_PROXY", http), ("ALL_PROXY", socks)], "socks"),
        (&[("http_proxy", http), ("ALL_PROXY", socks)], "http"),
        (&[("http_proxy", ""), ("all_proxy", http), ("ALL_PROXY", socks)], "http"),
        (&[("ALL_PROXY", socks), ("NO_PROXY", "example.com, 127.0.0.0/8")], "direct"),
        (&[("ALL_PROXY", socks), ("NO_PROXY", "127.0.1.0/24")], "socks"),
        (&[("http_proxy", http), ("no_proxy", "127.0.0.2")], "direct"),
        (&[("http_proxy", http), ("NO_PROXY", "*")], "direct"),
    ];
    for (variables, way) in cases {
        assert_eq!(start(&direct.url, variables).1.text("any", json!({})), way, "{variables:?}");
    }
    assert_eq!(start(&beyond.url, &[("ALL_PROXY", http)]).1.text("any", json!({})), "socks", "localhost is direct");

    let https = direct.url.replace("http:", "https:");
    start(&https, &[("HTTPS_PROXY", http), ("ALL_PROXY", socks)]);
    assert_eq!(proxy.requests(|request| request.method == "CONNECT").len(), 1);
}

#[test]
fn a_proxy_that_cannot_be_used_is_not_bypassed() {
    let direct = WebServer::start_at("127.0.0.2", |exchange| exchange.answer("direct"));
    let (_sandbox, mut session) = start(&direct.url, &[("ALL_PROXY", "gopher://me:hunter22@127.0.0.1:1")]);
    let cause = session.fails("any", json!({}), "ALL_PROXY is not the address of");
    assert!(!cause.contains("hunter22") && direct.requests(|_| true).is_empty());
}
