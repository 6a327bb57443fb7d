//! Commands as tools. No shell is involved.

mod arguments;

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use foldhash::HashMap;

use super::calls::Reply;

use super::message::Message;
use super::object::Object;
use super::run::{self, Channel, Event};
use super::{Host, lock, protocol, vault};
use crate::model::{Toolbox, limits};

pub struct Runner {
    toolbox: Toolbox,
    /// It gains the toolbox's variables with the first call.
    host: Mutex<Host>,
    /// The way to interrupt each command, by the id of its request.
    running: Mutex<HashMap<String, SyncSender<Event>>>,
    idle: Condvar,
}

impl Runner {
    pub fn new(toolbox: Toolbox, host: Host) -> Arc<Self> {
        Arc::new(Self { toolbox, host: Mutex::new(host), running: Mutex::default(), idle: Condvar::new() })
    }

    pub fn tools(&self) -> Vec<Object> {
        let tools = self.toolbox.tools.iter().map(|tool| {
            let description = tool.description.as_ref().unwrap_or(&tool.name);
            protocol::tool(&tool.name, description, &arguments::schema(tool), false)
        });
        tools.collect()
    }

    pub fn call(self: &Arc<Self>, request: Message, reply: Reply) {
        let key = request.id.as_ref().map(|id| id.get().to_owned()).unwrap_or_default();
        let channel = run::channel();
        lock(&self.running).insert(key.clone(), channel.0.clone());
        let runner = self.clone();
        thread::spawn(move || {
            let outcome = runner.run(&request.params(), channel);
            lock(&runner.running).remove(&key);
            reply(protocol::tool_result(request.id, outcome));
            runner.idle.notify_all();
        });
    }

    fn run(&self, params: &Object, channel: Channel) -> Result<String, String> {
        let name: String = params.get("name").unwrap_or_default();
        let tool = self.toolbox.tools.iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| format!("toolbox `{}` has no tool `{name}`", self.toolbox.name))?;
        let host = self.filled_host()?;
        let arguments = arguments::arguments(tool, &protocol::arguments(params)?.to()?, &host)?;
        let mut command = host.command(tool.command.first().map_or("", String::as_str), &self.toolbox.env)?;
        command.args(arguments);
        run::run(command, tool.timeout.unwrap_or(limits::TOOL_SECONDS), channel)
            .map_err(|output| host.supplied_masker().text(&output))
    }

    fn filled_host(&self) -> Result<Host, String> {
        let mut host = lock(&self.host);
        *host = vault::fill(host.clone(), limits::VARIABLE_SECONDS)?;
        Ok(host.clone())
    }

    pub fn notify(&self, notification: &Message) {
        let running = lock(&self.running);
        if let Some(events) = protocol::cancelled_id(notification).and_then(|id| running.get(id.get())) {
            let _ = events.send(Event::Interrupted);
        }
    }

    pub fn stop(&self) {
        lock(&self.running).values().for_each(|events| drop(events.send(Event::Interrupted)));
    }

    /// Waits for the stopped commands to be gone.
    pub fn join(&self) {
        drop(self.idle.wait_timeout_while(lock(&self.running), Duration::from_secs(1), |running| !running.is_empty()));
    }
}
