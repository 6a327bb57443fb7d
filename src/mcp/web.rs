//! The HTTP client, and the one thread on which all its requests run. Nothing here starts until a URL is reached.

use std::error::Error;
use std::io;
use std::sync::LazyLock;
use std::thread;

use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, NoProxy, Proxy, Response, Url};
use rustls::CertificateError;
use tokio::runtime::{Builder, Handle};

use crate::files::Machine;
use crate::platform::process::allow_many_connections;

pub const EVENT_STREAM: &str = "text/event-stream";

const PROXY_SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];
const REDIRECTS: usize = 5;
/// They look up names. Without a limit, each of a thousand new connections would get one.
const HELPER_THREADS: usize = 4;

pub fn runtime() -> Result<&'static Handle, String> {
    static RUNTIME: LazyLock<io::Result<Handle>> = LazyLock::new(|| {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        allow_many_connections();
        let runtime = Builder::new_current_thread().enable_all().max_blocking_threads(HELPER_THREADS).build()?;
        let handle = runtime.handle().clone();
        thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(handle)
    });
    RUNTIME.as_ref().map_err(|cause| format!("the network is out of reach: {cause}"))
}

/// A client for the origin of `url`, which no redirect leaves.
pub fn client(url: &Url, machine: &Machine) -> Result<Client, String> {
    runtime()?;
    let mut client = Client::builder().user_agent(concat!("ctx/", env!("CARGO_PKG_VERSION"))).referer(false).no_proxy();
    match proxy(url, machine)? {
        Some(proxy) => client = client.proxy(proxy),
        // The system's certificates take long to read, and a container may have none.
        None if url.scheme() == "http" => client = client.tls_certs_only([]),
        None => {}
    }
    client.redirect(Policy::custom(follow)).build().map_err(|cause| root_cause(&cause).to_string())
}

fn follow(attempt: Attempt) -> reqwest::redirect::Action {
    let keeps_method = matches!(attempt.status().as_u16(), 307 | 308);
    let stays = attempt.previous().iter().all(|previous| previous.origin() == attempt.url().origin());
    if keeps_method && stays && attempt.previous().len() <= REDIRECTS { attempt.follow() } else { attempt.stop() }
}

/// In curl's order: the scheme's own variable before `all_proxy`, and lower case before upper.
fn proxy(url: &Url, machine: &Machine) -> Result<Option<Proxy>, String> {
    let setting = |prefix: &str| {
        let names = [format!("{prefix}_proxy"), format!("{}_PROXY", prefix.to_uppercase())];
        names.into_iter().find_map(|name| Some((machine.variable(&name)?.to_str()?, name)))
    };
    let Some((address, name)) = setting(url.scheme()).or_else(|| setting("all")).filter(|_| !is_local(url)) else {
        return Ok(None);
    };
    let scheme = address.split_once("://").map_or("http", |(scheme, _)| scheme);
    let proxy = Proxy::all(address).ok().filter(|_| PROXY_SCHEMES.iter().any(|it| scheme.eq_ignore_ascii_case(it)));
    let proxy = proxy.ok_or_else(|| format!("{name} is not the address of an HTTP or SOCKS proxy"))?;
    Ok(Some(proxy.no_proxy(setting("no").and_then(|(hosts, _)| NoProxy::from_string(hosts)))))
}

pub fn is_local(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// Whether nobody on the way to `url` can read a token.
pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_local(url))
}

pub fn is_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    response.status().is_success() && kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case(EVENT_STREAM))
}

/// The body of `response`, and whether `limit` has cut it.
pub async fn body(mut response: Response, limit: usize) -> Result<(Vec<u8>, bool), String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|cause| root_cause(&cause).to_string())? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Ok((body, true));
        }
    }
    Ok((body, false))
}

/// The outer errors name the URL, which may hold a key.
fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    wrapped.map(|inner| inner as &dyn Error).or(error.source()).map_or(error, root_cause)
}

/// Whether nothing listens at the address.
pub fn is_down(error: &reqwest::Error) -> bool {
    root_cause(error).downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::ConnectionRefused)
}

/// Follows the name of whoever was to be reached, in a sentence.
pub fn unreachable(error: reqwest::Error) -> String {
    const REMEDY: &str = "(ctx trusts the system's certificates, or on Linux those in SSL_CERT_FILE)";
    let error = error.without_url();
    let cause = root_cause(&error);
    match cause.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
            format!("has a certificate from an unknown issuer {REMEDY}")
        }
        Some(cause) => format!("cannot be reached over TLS: {cause}"),
        None => format!("cannot be reached: {cause}"),
    }
}
