//! The token for a running server: read when the login changes, and refreshed when it is due or refused.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};
use std::thread;

use reqwest::{StatusCode, Url};
use rmcp::transport::auth::WWWAuthenticateParams;
use tokio::sync::oneshot;

use super::authority::{Authority, Lapse};
use super::login_command;
use super::store::{Login, Store};
use crate::mcp::masking::Masker;
use crate::mcp::{Host, approval, lock, web};
use crate::model::Server;
use crate::model::secrets::MASK;

/// Older ones are void, and no call is likely to be still running with one.
const MASKED_TOKENS: usize = 3;

pub struct Bearer {
    source: Arc<Source>,
    /// Held during a refresh, which all requests wait for.
    known: tokio::sync::Mutex<Option<Known>>,
    /// The latest last.
    handed_out: Mutex<Vec<Masker>>,
}

/// What may block, and so runs on a thread of its own.
struct Source {
    url: Url,
    server: Server,
    host: Host,
    store: Store,
    /// Why the login is withheld, if it is. Nothing until that was asked.
    verdict: Mutex<Option<Result<(), String>>>,
}

struct Known {
    stamp: Option<Vec<u8>>,
    login: Login,
}

impl Bearer {
    pub fn new(url: &Url, server: &Server, host: &Host) -> Self {
        let (store, verdict) = (Store::new(url, &host.project.machine), Mutex::default());
        let source = Arc::new(Source { url: url.clone(), server: server.clone(), host: host.clone(), store, verdict });
        Self { source, known: Default::default(), handed_out: Mutex::default() }
    }

    /// The token to send, if there is a login. `refused` is one that the server has just turned down.
    pub async fn token(&self, refused: Option<&str>) -> Result<Option<String>, String> {
        let mut known = self.known.lock().await;
        let Some(stamp) = self.source.store.stamp() else { return Ok(None) };
        let is_current = |it: &Known| it.stamp.as_ref() == Some(&stamp) && !needs_refresh(&it.login, refused);
        if !known.as_ref().is_some_and(is_current) {
            let refused = refused.map(str::to_owned);
            *known = self.aside(move |source| source.current(refused.as_deref())).await?;
            let mut handed_out = lock(&self.handed_out);
            handed_out.extend(token_of(&known).map(|token| Masker::new([(token, MASK.to_owned())])));
            let excess = handed_out.len().saturating_sub(MASKED_TOKENS);
            handed_out.drain(..excess);
        }
        Ok(token_of(&known))
    }

    /// What the user must do, if a response with `status` and `challenge` asks for a login.
    pub async fn complaint(&self, status: StatusCode, challenge: Option<String>) -> Option<String> {
        let Source { url, server, store, verdict, .. } = &*self.source;
        let asked = WWWAuthenticateParams::parse(&challenge.unwrap_or_default(), url);
        let run = format!("Run {}", login_command(&server.name));
        let lacks_scopes = status == StatusCode::FORBIDDEN && asked.is_insufficient_scope();
        if status != StatusCode::UNAUTHORIZED && !lacks_scopes {
            return None;
        }
        let objection = lock(verdict).clone().and_then(Result::err);
        let need = if store.stamp().is_none() {
            format!("needs a login (HTTP {})", status.as_u16())
        } else if let Some(objection) = objection {
            return Some(format!("needs a login (HTTP {}), and {objection}", status.as_u16()));
        } else if lacks_scopes {
            let scopes = asked.scope.unwrap_or_default();
            let need = format!("needs a login with more scopes: {scopes}");
            // The next login asks for them, so the command holds no text of the server's.
            let _ = self.aside(move |source| source.want(&scopes)).await;
            need
        } else {
            "does not accept your login, which has expired or was revoked (HTTP 401)".to_owned()
        };
        Some(format!("{}. {run}", String::from_utf8_lossy(&self.masked(need.into()))))
    }

    pub fn masked(&self, text: Vec<u8>) -> Vec<u8> {
        lock(&self.handed_out).iter().fold(text, |text, masker| match masker.bytes(&text) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => text,
        })
    }

    /// The work goes on if the call is cancelled, since a refresh that is cut short can lose the login.
    async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Source) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let (source, (sender, outcome)) = (self.source.clone(), oneshot::channel());
        thread::spawn(move || sender.send(work(&source)));
        let outcome = outcome.await.unwrap_or_else(|cause| Err(cause.to_string()));
        outcome
            .map_err(|cause| format!("cannot use your login: {cause}. Run {}", login_command(&self.source.server.name)))
    }
}

impl Source {
    fn current(&self, refused: Option<&str>) -> Result<Option<Known>, String> {
        if !self.is_approved() {
            return Ok(None);
        }
        let _lock = self.store.lock()?;
        let Some(mut login) = self.store.load()? else { return Ok(None) };
        if needs_refresh(&login, refused) {
            match web::runtime()?.block_on(Authority::refresh(&self.url, &mut login, &self.host.project.machine)) {
                Ok(()) => drop(self.store.save(&mut login)?),
                Err(Lapse { cause, is_final: true }) => {
                    (login.secrets.access_token, login.secrets.refresh_token) = (None, None);
                    self.store.save(&mut login)?;
                    return Err(cause);
                }
                Err(Lapse { cause, .. }) if refused.is_some() || login.has_expired() => return Err(cause),
                // The token lasts a little longer, and is refreshed when the server refuses it.
                Err(_) => login.lifetime = None,
            }
        }
        Ok(Some(Known { stamp: self.store.stamp(), login }))
    }

    /// A refusal is looked at again, since the user may have approved meanwhile.
    fn is_approved(&self) -> bool {
        let known = lock(&self.verdict).clone().filter(Result::is_ok);
        let verdict = known.unwrap_or_else(|| {
            approval::require(approval::definition(&self.server, &self.host).as_deref(), &self.host).map(drop)
        });
        lock(&self.verdict).insert(verdict).is_ok()
    }

    fn want(&self, scopes: &str) -> Result<(), String> {
        let _lock = self.store.lock()?;
        let Some(mut login) = self.store.load()? else { return Ok(()) };
        let known = login.scopes.len();
        login.scopes.extend(scopes.split_whitespace().map(str::to_owned));
        (login.scopes.len() > known).then(|| self.store.save(&mut login)).transpose().map(drop)
    }
}

fn needs_refresh(login: &Login, refused: Option<&str>) -> bool {
    let is_refused = refused.is_some() && login.secrets.access_token.as_deref() == refused;
    login.secrets.refresh_token.is_some() && (is_refused || login.is_due())
}

fn token_of(known: &Option<Known>) -> Option<String> {
    known.as_ref()?.login.secrets.access_token.clone()
}
