//! What the two HTTP transports share. The user's headers go to the server's own origin and nowhere else.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use iri_string::types::{UriAbsoluteStr, UriReferenceStr};
use rustls::CertificateError;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::mcp::Host;
use crate::model::Server;

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

const REDIRECTS: usize = 5;
const EXCERPT_BYTES: u64 = 500;

pub type Response = ureq::http::Response<Body>;

pub struct Site {
    pub url: Uri,
    agent: Agent,
    headers: HeaderMap,
}

/// One request to a site.
pub struct Exchange<'a> {
    pub method: Method,
    pub url: &'a Uri,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<&'a [u8]>,
    pub timeout: Option<Duration>,
}

impl<'a> Exchange<'a> {
    pub fn new(method: Method, url: &'a Uri) -> Self {
        Self { method, url, headers: Vec::new(), body: None, timeout: None }
    }

    pub fn stream(url: &'a Uri) -> Self {
        Self { headers: vec![("accept", EVENT_STREAM.to_owned())], ..Self::new(Method::GET, url) }
    }

    pub fn post(url: &'a Uri, body: &'a [u8]) -> Self {
        let headers = vec![("accept", format!("{JSON}, {EVENT_STREAM}")), ("content-type", JSON.to_owned())];
        Self { headers, body: Some(body), ..Self::new(Method::POST, url) }
    }
}

impl Site {
    pub fn new(template: &str, server: &Server, host: &Host) -> Result<Self, String> {
        let url = host.expand(template)?.parse::<Uri>().ok();
        let url = url
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
            .ok_or_else(|| format!("`{template}` is not an http or https URL"))?;
        let mut headers = HeaderMap::new();
        for (name, value) in &server.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(host.expand(value)?.trim()).ok());
            let (name, value) = header.ok_or_else(|| format!("the header {name} has a character that HTTP forbids"))?;
            headers.insert(name, value);
        }
        Ok(Self { agent: agent_for(&url), url, headers })
    }

    pub fn run(&self, exchange: &Exchange) -> Result<Response, ureq::Error> {
        let mut response = self.run_at(exchange.url, exchange)?;
        for _ in 0..REDIRECTS {
            let keeps_method = matches!(response.status().as_u16(), 307 | 308);
            let location = header(&response, "location").filter(|_| keeps_method);
            let Some(url) = location.and_then(|location| self.resolve(&location)) else { break };
            response = self.run_at(&url, exchange)?;
        }
        Ok(response)
    }

    fn run_at(&self, url: &Uri, exchange: &Exchange) -> Result<Response, ureq::Error> {
        let mut request = Request::builder().method(&exchange.method).uri(url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        for (name, value) in exchange.headers.iter().filter(|(name, _)| !self.headers.contains_key(*name)) {
            request = request.header(*name, value);
        }
        match exchange.body {
            Some(body) => self.run_within(request.body(body)?, exchange.timeout),
            None => self.run_within(request.body(())?, exchange.timeout),
        }
    }

    fn run_within(
        &self,
        request: Request<impl ureq::AsSendBody>,
        timeout: Option<Duration>,
    ) -> Result<Response, ureq::Error> {
        match timeout {
            Some(_) => self.agent.run(self.agent.configure_request(request).timeout_global(timeout).build()),
            // Only a request without settings of its own makes the agent keep the trust store that it has read.
            None => self.agent.run(request),
        }
    }

    /// The URL that `reference` names, if it has the site's origin.
    pub fn resolve(&self, reference: &str) -> Option<Uri> {
        let base = format!("{}://{}{}", self.url.scheme_str()?, self.url.authority()?, self.url.path());
        let absolute = UriReferenceStr::new(reference).ok()?.resolve_against(UriAbsoluteStr::new(&base).ok()?);
        absolute.to_string().parse().ok().filter(|url| origin(url) == origin(&self.url))
    }

    /// Ends every exchange that is under way.
    pub fn hang_up(&self) {
        self.agent.clone().shutdown();
    }
}

fn agent_for(url: &Uri) -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let mut config = Agent::config_builder().tls_config(tls.build()).http_status_as_error(false).max_redirects(0);
    if matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        config = config.proxy(None);
    }
    config.user_agent(concat!("ctx/", env!("CARGO_PKG_VERSION"))).build().new_agent()
}

fn origin(url: &Uri) -> (Option<&str>, Option<String>, u16) {
    let usual_port = if url.scheme_str() == Some("https") { 443 } else { 80 };
    (url.scheme_str(), url.host().map(str::to_lowercase), url.port_u16().unwrap_or(usual_port))
}

pub fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

pub fn is_stream(response: &Response) -> bool {
    response.status().is_success() && response.body().mime_type() == Some(EVENT_STREAM)
}

pub fn unreachable(cause: &ureq::Error) -> String {
    const REMEDY: &str = "(ctx trusts the system's certificates, or on Linux those in SSL_CERT_FILE)";
    let tls_failure = match cause {
        ureq::Error::Rustls(cause) => Some(cause),
        ureq::Error::Io(cause) => cause.get_ref().and_then(|cause| cause.downcast_ref()),
        _ => None,
    };
    match tls_failure {
        Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
            format!("has a certificate from an unknown issuer {REMEDY}")
        }
        Some(cause) => format!("cannot be reached over TLS: {cause}"),
        None => format!("cannot be reached: {cause}"),
    }
}

/// Words a response that is not the expected one.
pub fn refusal(response: Response) -> String {
    let status = response.status();
    let mut body = Vec::new();
    let _ = response.into_body().into_reader().take(EXCERPT_BYTES).read_to_end(&mut body);
    let hint = match status {
        StatusCode::UNAUTHORIZED => " (ctx sends the profile's headers, and does not sign in with OAuth)",
        _ if status.is_redirection() => " (ctx follows only 307 and 308 within one origin; use the final URL)",
        _ => "",
    };
    format!("answered HTTP {status}{hint} {}", String::from_utf8_lossy(&body)).trim_end().to_owned()
}
