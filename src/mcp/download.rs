//! One small file from the web, by way of the same proxies and certificates as a server.

use reqwest::Url;

use super::web;
use crate::files::Machine;

/// The body at `url`. An error follows the file's name in a sentence.
pub fn download(url: &str, machine: &Machine, limit: usize) -> Result<Vec<u8>, String> {
    let url = Url::parse(url).map_err(|cause| format!("is no URL: {cause}"))?;
    if !web::is_confidential(&url) {
        return Err("could be changed on its way: use https".to_owned());
    }
    let request = web::client(&url, machine)?.get(url).timeout(std::time::Duration::from_secs(30));
    web::runtime()?.block_on(async {
        let response = request.send().await.map_err(web::unreachable)?;
        if response.status() != reqwest::StatusCode::OK {
            return Err(format!("was answered with {}", response.status()));
        }
        match web::body(response, limit).await.map_err(|cause| format!("broke off: {cause}"))? {
            (_, true) => Err(format!("is larger than {limit} bytes")),
            (body, false) => Ok(body),
        }
    })
}
