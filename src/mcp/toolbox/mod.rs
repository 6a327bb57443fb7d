//! Commands as tools. No shell is involved.

mod arguments;
pub mod run;

use std::collections::HashMap;
use std::process::Command;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Map, Value};

use super::calls::Reply;
use super::message::{Message, Object};
use super::{Host, lock};
use crate::model::{Toolbox, limits};
use run::Event;

pub struct Runner {
    toolbox: Toolbox,
    host: Host,
    /// By the id of the request.
    running: Mutex<HashMap<String, Running>>,
    idle: Condvar,
}

struct Running {
    events: SyncSender<Event>,
    is_cancelled: bool,
}

impl Runner {
    pub fn new(toolbox: Toolbox, host: Host) -> Arc<Self> {
        Arc::new(Self { toolbox, host, running: Mutex::default(), idle: Condvar::new() })
    }

    pub fn tools(&self) -> Vec<Object> {
        let tools = self.toolbox.tools.iter().map(|tool| {
            let description = tool.description.as_ref().unwrap_or(&tool.name);
            let object = Object::default().with("name", &tool.name).with("description", description);
            object.with("inputSchema", arguments::schema(tool))
        });
        tools.collect()
    }

    pub fn call(self: &Arc<Self>, request: Message, reply: Reply) {
        let (command, seconds) = match self.prepare(&request.params()) {
            Ok(prepared) => prepared,
            Err(cause) => return reply(Message::tool_result(request.id, Err(cause))),
        };
        let key = request.id.as_ref().map(|id| id.get().to_owned()).unwrap_or_default();
        let channel = run::channel();
        lock(&self.running).insert(key.clone(), Running { events: channel.0.clone(), is_cancelled: false });
        let runner = self.clone();
        thread::spawn(move || {
            let outcome = run::run(command, seconds, channel);
            let is_cancelled = lock(&runner.running).remove(&key).is_some_and(|running| running.is_cancelled);
            runner.idle.notify_all();
            if !is_cancelled {
                reply(Message::tool_result(request.id, outcome));
            }
        });
    }

    fn prepare(&self, params: &Object) -> Result<(Command, f64), String> {
        let name: String = params.get("name").unwrap_or_default();
        let tool = self.toolbox.tools.iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| format!("toolbox `{}` has no tool `{name}`", self.toolbox.name))?;
        let given: Option<Map<String, Value>> = match params.raw("arguments") {
            Some(_) => params.get("arguments").ok_or("the arguments must be an object")?,
            None => None,
        };
        let arguments = arguments::arguments(tool, &given.unwrap_or_default(), &self.host)?;
        let mut command = self.host.command(tool.command.first().map_or("", String::as_str), &self.toolbox.env)?;
        command.args(arguments);
        Ok((command, tool.timeout.unwrap_or(limits::TOOL_SECONDS)))
    }

    pub fn cancel(&self, cancellation: &Message) {
        let mut all = lock(&self.running);
        if let Some(running) = cancellation.params().raw("requestId").and_then(|id| all.get_mut(id.get())) {
            running.is_cancelled = true;
            let _ = running.events.send(Event::Interrupted);
        }
    }

    pub fn stop(&self) {
        lock(&self.running).values().for_each(|running| drop(running.events.send(Event::Interrupted)));
    }

    /// Waits for the stopped commands to be gone.
    pub fn join(&self) {
        drop(self.idle.wait_timeout_while(lock(&self.running), Duration::from_secs(1), |running| !running.is_empty()));
    }
}
