//! Servers behind TLS, played by a local one with a certificate authority of its own.
#![cfg(target_os = "linux")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::support::mcp_client::Session;
use crate::support::{CTX, Sandbox};
use crate::wrap::as_codex_starts;

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str) -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    Authority::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// Serves on a free port, with a certificate for `name`. Returns the URL.
fn host(name: &str, authority: &Authority) -> String {
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, authority).unwrap();
    let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![certificate.into()], key.into());
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}/mcp", listener.local_addr().unwrap());
    thread::spawn(move || {
        for socket in listener.incoming() {
            let _ = respond(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket.unwrap()));
        }
    });
    url
}

/// Answers one request, with a result that suits any method.
fn respond(mut stream: impl Read + Write) -> io::Result<()> {
    let mut request = BufReader::new(&mut stream);
    let head: Vec<_> = (&mut request).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let message: Value = serde_json::from_reader(request.take(length.unwrap_or(0))).unwrap_or_default();
    let result = json!({"tools": [], "content": [{"type": "text", "text": "in private"}]});
    let body = json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string();
    write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    stream.flush()
}

/// A project with the servers `kept` and `lazy` at `url`, and the certificate of `trusted` in `ca.pem`.
fn project(url: &str, trusted: &Authority) -> Sandbox {
    let sandbox = Sandbox::with_nodes(&format!(
        "server kept {{ url {url:?}; wrap }}\nserver lazy {{ url {url:?}; on-demand }}\n"
    ));
    sandbox.write("ca.pem", trusted.pem()).ctx("apply --yes --approve").exits(0);
    sandbox
}

fn start(sandbox: &Sandbox, name: &str) -> Session {
    Session::open(&mut as_codex_starts(sandbox, name, &[("SSL_CERT_FILE", "ca.pem")]))
}

#[test]
fn a_companys_own_authority_is_trusted_through_ssl_cert_file() {
    let company = authority("company");
    let sandbox = project(&host("127.0.0.1", &company), &company);
    let mut gateway = start(&sandbox, "ctx");
    gateway.load("lazy");
    assert_eq!(gateway.text("lazy__any", json!({})), "in private");

    let mut wrapped = start(&sandbox, "kept");
    // Each call takes a new connection, and none of them reads the certificates again.
    std::fs::remove_file(sandbox.path("ca.pem")).unwrap();
    assert_eq!(wrapped.text("any", json!({})), "in private");
}

#[test]
fn a_certificate_that_does_not_hold_fails_with_the_cause() {
    let company = authority("company");
    for (url, cause) in [
        (host("127.0.0.1", &authority("stranger")), "has a certificate from an unknown issuer"),
        (host("other.example", &company), r#"certificate not valid for name "127.0.0.1""#),
    ] {
        let sandbox = project(&url, &company);
        let refusal = start(&sandbox, "kept").greeting["error"]["message"].clone();
        assert!(refusal.as_str().unwrap().contains(cause), "{refusal}");
        start(&sandbox, "ctx").fails("load_namespace", json!({"namespace": "lazy"}), cause);
        let mut doctor = sandbox.command(CTX);
        sandbox.run(doctor.arg("doctor").env("PATH", "").env("SSL_CERT_FILE", "ca.pem")).exits(1).says(cause);
    }
}
