//! `ctx login` and `ctx logout`, and what running servers make of a login.

use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::mcp_client::{Session, outcome};
use crate::support::oauth_server::{CLIENT, Provider, TOKEN, consent, log_in, log_in_with, visit};
use crate::support::{CTX, Run, Sandbox, mcp_server, web_server};
use crate::wrap::as_codex_starts;

const LOGINS: &str = "~/.local/state/ctx/logins";

fn project() -> (Provider, Sandbox) {
    let provider = Provider::start();
    let url = provider.url();
    let web =
        format!("server web {{ url {url:?}; header X-Team shop; wrap }}\nserver lazy {{ url {url:?}; on-demand }}\n");
    let sandbox = Sandbox::with_nodes(&(web + &mcp_server::node("db", "plain", "on-demand")));
    sandbox.ctx("apply --yes --approve").exits(0);
    (provider, sandbox)
}

fn logged_in() -> (Provider, Sandbox) {
    let (provider, sandbox) = project();
    log_in(&sandbox, "web --no-keyring").exits(0);
    (provider, sandbox)
}

fn start(sandbox: &Sandbox, name: &str) -> Session {
    Session::open(&mut as_codex_starts(sandbox, name, &[]))
}

fn login_command(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(CTX);
    command.args(["login", "web", "--no-keyring"]);
    command
}

fn doctor(sandbox: &Sandbox) -> Run {
    sandbox.run(sandbox.command(CTX).arg("doctor").env("PATH", "")).never_says(TOKEN)
}

fn login_file(sandbox: &Sandbox) -> std::path::PathBuf {
    let files = sandbox.path(LOGINS).read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.into_iter().find(|path| path.extension().unwrap() == "json").unwrap()
}

#[test]
fn calls_fail_with_the_command_until_a_login_and_again_after_a_logout() {
    let (provider, sandbox) = project();
    let (mut wrapped, mut gateway) = (start(&sandbox, "web"), start(&sandbox, "ctx"));
    wrapped.fails("echo", json!({}), "needs a login (HTTP 401). Run `ctx login web`");
    gateway.fails("load_namespace", json!({"namespace": "lazy"}), "Run `ctx login lazy`");
    doctor(&sandbox).exits(1).says("Run `ctx login web`");

    log_in(&sandbox, "web --no-keyring").exits(0).says("Logged in to web").says("only you can read");
    assert_eq!(provider.asked("/authorize")[0].field("scope"), "read");
    assert!(provider.asked("/token").iter().all(|request| request.header("x-team").is_empty()));
    assert_eq!(wrapped.text("echo", json!({})), "served");
    gateway.load("lazy");
    assert_eq!(gateway.text("lazy__echo", json!({})), "served");
    doctor(&sandbox).exits(0).says("web   ok  1 tool");
    assert!(sandbox.tree().values().all(|file| !String::from_utf8_lossy(file).contains(TOKEN)));

    sandbox.ctx("logout lazy").exits(0).says("has revoked the token");
    wrapped.fails("echo", json!({}), "needs a login");
    assert_eq!(provider.asked("/mcp").last().unwrap().header("authorization"), "");
    sandbox.ctx(&format!("logout {}", provider.url())).exits(0).says("not logged in");
}

#[test]
fn a_server_that_the_client_reaches_itself_is_measured_after_a_login() {
    let provider = Provider::start();
    let sandbox = Sandbox::with_nodes(&format!("server own {{ url {:?} }}", provider.url()));
    sandbox.ctx("apply --yes --approve").exits(0);
    doctor(&sandbox).exits(0).says("needs sign-in").says("`ctx login own`");
    log_in(&sandbox, "own --no-keyring").exits(0);
    doctor(&sandbox).exits(0).says("own  ok  1 tool");
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_is_opened_and_without_a_keyring_the_login_is_in_a_private_file() {
    use std::os::unix::fs::PermissionsExt;
    let (_provider, sandbox) = project();
    sandbox.write("browser", "echo \"$1\" > opening; mv opening opened");
    let mut login = sandbox.command(CTX);
    login.args(["login", "web"]).env("BROWSER", "no-such-browser:sh browser");
    login.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", sandbox.base.display()));
    let run = log_in_with(&mut login, |_, input| {
        crate::support::mcp_client::eventually("the browser opens", || sandbox.exists("opened"));
        visit(sandbox.read("opened").trim(), input);
    });
    run.exits(0).says("the keyring cannot be used").says(LOGINS);
    assert_eq!(login_file(&sandbox).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(start(&sandbox, "web").text("echo", json!({})), "served");
}

#[test]
fn over_ssh_the_address_is_pasted_and_no_other_address_counts() {
    let (_provider, sandbox) = project();
    let run = log_in_with(login_command(&sandbox).env("SSH_CONNECTION", "yes"), |page, input| {
        let address = consent(page);
        let other = address.replace("state=", "state=other");
        assert!(web_server::get(&other).starts_with("HTTP/1.1 404"));
        write!(input, "{other}\n\n  {address} \r\n").unwrap();
    });
    run.exits(0).says("That is not the address");
    assert_eq!(start(&sandbox, "web").text("echo", json!({})), "served");
}

#[test]
fn a_refused_login_says_why_and_keeps_the_one_before() {
    let (provider, sandbox) = logged_in();
    provider.state().refuses_users = true;
    log_in(&sandbox, "web --no-keyring").exits(2).says("the login was refused: access_denied Not you");
    assert_eq!(start(&sandbox, "web").text("echo", json!({})), "served");
}

#[test]
fn processes_side_by_side_refresh_once() {
    let (provider, sandbox) = logged_in();
    let mut sessions = [(); 4].map(|()| start(&sandbox, "web"));
    for round in 1..=3 {
        sessions.iter_mut().for_each(|session| drop(session.text("echo", json!({}))));
        provider.expire_access();
        let calls = sessions.each_mut().map(|session| [(); 5].map(|()| session.begin_call("echo", json!({}))));
        for (session, calls) in sessions.iter_mut().zip(calls) {
            calls.iter().for_each(|call| assert_eq!(outcome(&session.answer(call)).unwrap(), "served"));
        }
        assert_eq!(provider.refreshes(), round);
    }
}

#[test]
fn a_token_is_refreshed_before_it_expires() {
    let (provider, sandbox) = project();
    provider.state().lifetime = Some(1);
    log_in(&sandbox, "web --no-keyring").exits(0);
    provider.state().lifetime = Some(3600);
    thread::sleep(Duration::from_millis(500));
    assert_eq!(start(&sandbox, "web").text("echo", json!({})), "served");
    assert_eq!(provider.refreshes(), 1);
    assert!(provider.asked("/mcp").iter().all(|request| !request.header("authorization").ends_with("access-1")));
}

#[test]
fn a_revoked_login_fails_only_its_server_and_a_provider_that_is_down_loses_none() {
    let (provider, sandbox) = logged_in();
    let mut gateway = start(&sandbox, "ctx");
    gateway.load("lazy");
    gateway.load("db");
    provider.state().is_down = true;
    provider.expire_access();
    gateway.fails("lazy__echo", json!({}), "refresh failed");
    provider.state().is_down = false;
    assert_eq!(gateway.text("lazy__echo", json!({})), "served");

    provider.revoke();
    for _ in 0..2 {
        let cause = gateway.fails("lazy__echo", json!({}), "Run `ctx login lazy`");
        assert!(!cause.contains(TOKEN), "{cause}");
    }
    gateway.fails("lazy__echo", json!({}), "has expired or was revoked");
    assert_eq!(gateway.text("db__echo", json!({"text": "fine"})), "fine");
    log_in(&sandbox, "lazy --no-keyring").exits(0);
    assert_eq!(gateway.text("lazy__echo", json!({})), "served");
}

#[test]
fn the_next_login_adds_the_scopes_that_a_call_has_lacked() {
    let (provider, sandbox) = logged_in();
    let mut wrapped = start(&sandbox, "web");
    wrapped.fails("write", json!({}), "needs a login with more scopes: write. Run `ctx login web`");
    log_in(&sandbox, "web --no-keyring").exits(0);
    assert_eq!(provider.asked("/authorize")[1].field("scope"), "read write");
    assert_eq!(wrapped.text("write", json!({})), "served");
}

#[test]
fn a_registered_client_is_remembered_with_its_secret() {
    let (provider, sandbox) = project();
    provider.state().registers_nobody = true;
    log_in(&sandbox, "web --no-keyring").exits(2).says("give `--client-id`");
    let mut login = login_command(&sandbox);
    login.args(["--no-browser", "--client-id", CLIENT.0, "--scope", "admin"]).env("CTX_CLIENT_SECRET", CLIENT.1);
    log_in_with(&mut login, visit).exits(0);
    provider.expire_access();
    assert_eq!(start(&sandbox, "web").text("echo", json!({})), "served");
    log_in(&sandbox, "web --no-keyring --redirect-uri http://localhost:0/back").exits(0);
    let pages = provider.asked("/authorize");
    assert_eq!([pages[0].field("scope"), pages[1].field("client_id")], ["admin", CLIENT.0]);
    assert!(pages[1].field("redirect_uri").ends_with("/back"));
}

#[test]
fn a_token_goes_only_to_an_approved_definition_of_its_url() {
    let (provider, sandbox) = logged_in();
    let (url, other_url) = (provider.url(), provider.url().replace("/mcp", "/other"));
    let wrap = |folder: &str, name: &str, url: &str, header: &str| {
        let arguments = ["wrap", "--name", name, "--url", url, "--header", header];
        Session::open(sandbox.command(CTX).current_dir(sandbox.base.join(folder)).args(arguments))
            .call("echo", json!({}))
    };
    let profile = sandbox.read("ctx.kdl");
    sandbox.write("../clone/ctx.kdl", &profile).write("../bare/.mcp.json", "{}");
    let before = provider.asked("/mcp").len();
    for (folder, name, header) in [
        ("clone", "web", "X-Team: shop"),
        ("bare", "web", "X-Team: shop"),
        ("project", "own", "X-Team: shop"),
        ("project", "web", "X-Team: other"),
    ] {
        assert!(wrap(folder, name, &url, header).unwrap_err().contains("only to a definition that you have approved"));
    }
    assert!(wrap("project", "web", &other_url, "X-Team: shop").unwrap_err().contains("needs a login"));
    let sent = [&provider.asked("/mcp")[before..], &provider.asked("/other")].concat();
    assert!(sent.iter().all(|request| request.header("authorization").is_empty()));
    sandbox.ctx("-C ../clone login web").exits(2).says("not approved");

    sandbox.ctx("-C ../clone apply --yes --approve").exits(0);
    assert_eq!(wrap("clone", "web", &url, "X-Team: shop").unwrap(), "served");
    sandbox.write("~/.config/ctx/ctx.kdl", &profile).ctx("apply --global --yes --approve").exits(0);
    assert_eq!(wrap("bare", "web", &url, "X-Team: shop").unwrap(), "served");
}

#[test]
fn a_token_that_the_server_repeats_does_not_reach_the_client() {
    let (_provider, sandbox) = logged_in();
    assert_eq!(start(&sandbox, "web").text("blab", json!({})), "Bearer ***");
}

#[test]
fn a_damaged_login_is_named_and_can_be_replaced() {
    let (_provider, sandbox) = logged_in();
    let file = login_file(&sandbox);
    for (text, cause) in
        [(format!("{{\"version\": \"{TOKEN}"), "it is damaged"), (r#"{"version":2,"login":1}"#.into(), "newer ctx")]
    {
        std::fs::write(&file, text).unwrap();
        let message = start(&sandbox, "web").fails("echo", json!({}), cause);
        assert!(message.contains(LOGINS) && !message.contains(TOKEN), "{message}");
    }
    log_in(&sandbox, "web --no-keyring").exits(0);
    assert_eq!(start(&sandbox, "web").text("echo", json!({})), "served");
}

#[test]
fn what_cannot_have_a_login_is_told_why() {
    let open = web_server::WebServer::start(|exchange| match exchange.request.url.path() {
        "/mcp" => exchange.answer("s"),
        _ => exchange.respond(404, &[], ""),
    });
    let (url, clear) = (&open.url, open.url.replace("127.0.0.1", "127.0.0.2"));
    let sandbox = Sandbox::with_nodes(&format!(
        "server open {{ url {url:?} }}\nserver clear {{ url {clear:?} }}\nserver db {{ command db }}\n\
         server keyed {{ url {url:?}; header Authorization \"${{HOME}}\" }}\n"
    ));
    sandbox.ctx("apply --yes --approve").exits(0);
    for (name, cause) in [
        ("open", "it asks for no login"),
        ("clear", "not https"),
        ("db", "is a program"),
        ("keyed", "sends an Authorization header"),
        ("nothing", "no profile defines"),
    ] {
        log_in(&sandbox, &format!("{name} --no-keyring")).exits(2).says(cause);
    }
}
