//! A login in a real keyring, on a bus of the test's own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::support::mcp_client::{Session, eventually};
use crate::support::oauth_server::{Provider, TOKEN, log_in_with, visit};
use crate::support::{CTX, Sandbox};

/// It starts no service by itself.
const BUS: &str = r#"<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"#;

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_login_is_kept_refreshed_and_removed_in_the_keyring() {
    crate::harness::seal();
    let provider = Provider::start();
    let sandbox = Sandbox::with_nodes(&format!("server web {{ url {:?}; wrap }}", provider.url()));
    sandbox.write("~/bus.xml", BUS).write("~/password", "open").ctx("apply --yes --approve").exits(0);
    let address = format!("unix:path={}/bus", sandbox.base.display());
    let on_bus = |program: &str, arguments: &str| -> Command {
        let mut command = sandbox.command(program);
        command.args(arguments.split(' ')).env("DBUS_SESSION_BUS_ADDRESS", &address);
        command
    };
    let mut bus = on_bus("dbus-daemon", &format!("--config-file=../home/bus.xml --address={address} --print-address"));
    let mut bus = Daemon(bus.stdout(Stdio::piped()).spawn().unwrap());
    BufReader::new(bus.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let mut keyring = on_bus("gnome-keyring-daemon", "--foreground --unlock --components=secrets");
    keyring.stdin(std::fs::File::open(sandbox.path("~/password")).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
    let keyring = Daemon(keyring.spawn().unwrap());
    let stored = || sandbox.run(&mut on_bus("secret-tool", "search --all service ctx"));
    eventually("the keyring is up", || stored().code == Some(0));

    log_in_with(&mut on_bus(CTX, "login web --no-browser"), visit).exits(0).says("the system's keyring");
    stored().says("access-1");
    provider.expire_access();
    let wrap = || Session::open(&mut on_bus(CTX, &format!("wrap --name web --url {}", provider.url())));
    assert_eq!(wrap().text("echo", json!({})), "served");
    stored().says("access-2").never_says("access-1");
    sandbox.run(sandbox.command("grep").args(["-r", TOKEN]).arg(&sandbox.home)).exits(1);
    sandbox.run(&mut on_bus(CTX, "logout web")).exits(0).says("revoked");
    stored().never_says(TOKEN);

    log_in_with(&mut on_bus(CTX, "login web --no-browser"), visit).exits(0);
    drop(keyring);
    wrap().fails("echo", json!({}), "the keyring cannot be used");
}
