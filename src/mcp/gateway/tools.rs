//! The gateway's own four tools, and the routing of every tool call.

use std::sync::{Arc, mpsc};
use std::thread;

use serde_json::{Value, json};

use super::loaded::SEPARATOR;
use super::{Gateway, Namespace, Offer, Source};
use crate::mcp::lock;
use crate::mcp::message::{INVALID_PARAMS, Id, Message, Object};
use crate::model::GATEWAY;

const LIST: &str = "list_namespaces";
const LOAD: &str = "load_namespace";
const UNLOAD: &str = "unload_namespace";
const CALL: &str = "call";

pub fn built_in() -> [Value; 4] {
    let (text, object) = (json!({"type": "string"}), json!({"type": "object", "additionalProperties": true}));
    let one_namespace = json!({"type": "object", "properties": {"namespace": text}, "required": ["namespace"]});
    // Loading starts only what the user has approved. `call` can do whatever the tool behind it does.
    let harmless = json!({"readOnlyHint": true});
    [
        json!({
            "name": LIST,
            "description": "List the namespaces: sets of tools that can be loaded.",
            "inputSchema": {"type": "object", "properties": {}},
            "annotations": harmless,
        }),
        json!({
            "name": LOAD,
            "description": "Start a namespace and return its tools, which are then offered as NAMESPACE__TOOL.",
            "inputSchema": one_namespace,
            "annotations": harmless,
        }),
        json!({
            "name": UNLOAD,
            "description": "Stop a namespace and remove its tools.",
            "inputSchema": one_namespace,
            "annotations": harmless,
        }),
        json!({
            "name": CALL,
            "description": "Call a tool of a loaded namespace. Use it when NAMESPACE__TOOL is not among your tools.",
            "inputSchema": {
                "type": "object",
                "properties": {"namespace": text, "tool": text, "arguments": object},
                "required": ["namespace", "tool"],
            },
        }),
    ]
}

/// Codex shows the model only the first line of this until it looks closer, so that line names the namespaces.
pub fn instructions(offer: &Offer) -> String {
    let names = offer.enabled().map(|Namespace { definition, .. }| match definition.description() {
        Some(description) => format!("{} ({})", definition.name(), description.replace('\n', " ")),
        None => definition.name().to_owned(),
    });
    match names.collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => format!("Tools on demand. {LIST} shows what there is."),
        names => format!("Tools on demand. {LOAD} starts one of: {names}"),
    }
}

impl Gateway {
    pub(super) fn call_tool(self: &Arc<Self>, request: Message) {
        let params = request.params();
        let name: String = params.get("name").unwrap_or_default();
        let arguments = || params.get::<Object>("arguments").unwrap_or_default();
        let id = request.id.clone();
        let started = match name.as_str() {
            LIST => return self.answer(id, Ok(self.list_namespaces())),
            LOAD => text(&arguments(), "namespace").and_then(|namespace| self.load(request.id, namespace)),
            UNLOAD => text(&arguments(), "namespace").and_then(|namespace| self.unload(request.id, namespace)),
            CALL => self.call(request, arguments(), params),
            _ => self.call_by_name(request, &name, params),
        };
        if let Err(cause) = started {
            self.answer(id, Err(cause));
        }
    }

    fn answer(&self, id: Option<Id>, outcome: Result<String, String>) {
        self.client.send(Message::tool_result(id, outcome));
    }

    /// Answers from a thread, for work that has to wait.
    fn answer_later(
        self: &Arc<Self>,
        id: Option<Id>,
        work: impl FnOnce(&Arc<Self>) -> Result<String, String> + Send + 'static,
    ) {
        let gateway = self.clone();
        thread::spawn(move || gateway.answer(id, work(&gateway)));
    }

    fn list_namespaces(&self) -> String {
        let state = lock(&self.state);
        let namespaces = state.watched.offer.enabled().map(|Namespace { definition, is_approved, .. }| {
            let loaded = state.loaded.get(definition.name());
            let failure = loaded.and_then(|loaded| loaded.source.backend()?.failure());
            let status = match (loaded, &failure) {
                (Some(_), Some(_)) => "failed",
                (Some(_), None) => "loaded",
                (None, _) if *is_approved => "available",
                (None, _) => "awaiting the user's approval",
            };
            let description = definition.description();
            present(
                json!({"name": definition.name(), "description": description, "status": status, "problem": failure}),
            )
        });
        present(json!({"namespaces": namespaces.collect::<Vec<_>>(), "problem": state.watched.problem})).to_string()
    }

    fn load(self: &Arc<Self>, id: Option<Id>, name: String) -> Result<(), String> {
        let mut state = lock(&self.state);
        let offer = state.watched.offer.clone();
        let namespace = offer.startable(&name).map_err(|cause| state.watched.problem.clone().unwrap_or(cause))?;
        let running = state.loaded.get(&name).map(|loaded| loaded.source.clone());
        let working = running.filter(|source| source.backend().is_none_or(|backend| backend.failure().is_none()));
        let source = working.unwrap_or_else(|| self.launch(&mut state, namespace));
        self.answer_later(id, move |gateway| gateway.finish_loading(&name, &source));
        Ok(())
    }

    /// The answer holds the schemas, because Codex never fetches the tools again.
    fn finish_loading(&self, name: &str, source: &Source) -> Result<String, String> {
        let instructions = source.instructions();
        let state = self.fetch_tools(name, source)?;
        let tools: Vec<_> = state.loaded.get(name).into_iter().flat_map(|loaded| loaded.offered()).collect();
        self.await_list(state);
        let answer = Object::default().with("namespace", name).with("tools", tools);
        let answer = instructions.into_iter().fold(answer, |answer, text| answer.with("instructions", text));
        serde_json::to_string(&answer).map_err(|cause| cause.to_string())
    }

    fn unload(self: &Arc<Self>, id: Option<Id>, name: String) -> Result<(), String> {
        let mut state = lock(&self.state);
        let Some(loaded) = state.loaded.shift_remove(&name) else {
            state.watched.offer.startable(&name)?;
            self.answer(id, Ok(format!("`{name}` was not loaded")));
            return Ok(());
        };
        loaded.source.stop();
        self.announce(&mut state);
        self.answer_later(id, move |_| {
            loaded.source.join();
            Ok(format!("`{name}` is unloaded"))
        });
        Ok(())
    }

    fn call(&self, request: Message, mut arguments: Object, mut params: Object) -> Result<(), String> {
        let (namespace, tool) = (text(&arguments, "namespace")?, text(&arguments, "tool")?);
        let inner = arguments.take("arguments").filter(|inner| inner.get() != "null");
        params = match inner {
            Some(inner) if inner.get().starts_with('{') => params.with("arguments", inner),
            Some(_) => return Err("`arguments` must be an object".to_owned()),
            None => params.with("arguments", Object::default()),
        };
        // Loading shows the long names, so the model may use either.
        let prefix = format!("{namespace}{SEPARATOR}");
        let is_short = || lock(&self.state).loaded.get(&namespace).is_some_and(|loaded| loaded.lists(&tool));
        let tool = tool.strip_prefix(&prefix).filter(|_| !is_short()).unwrap_or(&tool);
        self.forward(request, &namespace, tool, params)
    }

    fn call_by_name(self: &Arc<Self>, request: Message, name: &str, params: Object) -> Result<(), String> {
        let offer = lock(&self.state).watched.offer.clone();
        let namespaces = offer.namespaces.iter().map(|namespace| namespace.definition.name());
        let routes = namespaces.filter_map(|it| Some((it, name.strip_prefix(it)?.strip_prefix(SEPARATOR)?)));
        if let Some((namespace, tool)) = routes.max_by_key(|(namespace, _)| namespace.len()) {
            return self.forward(request, namespace, tool, params);
        }
        if offer.own_tools.iter().any(|tool| tool["name"] == name) {
            let (name, arguments) = (name.to_owned(), params.get("arguments").unwrap_or_else(|| json!({})));
            self.answer_later(request.id, move |gateway| {
                let outcome = gateway.catalogue.run(&name, arguments, &|question| gateway.ask_user(question));
                gateway.follow_files();
                outcome
            });
        } else {
            self.client.send(Message::error(request.id, INVALID_PARAMS, &format!("unknown tool `{name}`")));
        }
        Ok(())
    }

    fn forward(&self, mut request: Message, namespace: &str, tool: &str, params: Object) -> Result<(), String> {
        let state = lock(&self.state);
        let Some(loaded) = state.loaded.get(namespace) else {
            state.watched.offer.startable(namespace)?;
            return Err(format!("`{namespace}` is not loaded; call {LOAD} first"));
        };
        if loaded.definition.denies(tool) {
            return Err(format!("the profile denies the tool `{tool}` of `{namespace}`"));
        }
        let source = loaded.source.clone();
        drop(state);
        request.body = request.body.with("params", params.with("name", tool));
        source.call(request, self.client.reply());
        Ok(())
    }

    /// The client shows an elicitation to the user and not to the model, so the model cannot answer it.
    fn ask_user(&self, question: &str) -> Option<bool> {
        let capabilities = lock(&self.state).client("capabilities");
        let modes = capabilities["elicitation"].as_object()?;
        (modes.is_empty() || modes.contains_key("form")).then_some(())?;
        // A client that runs unattended may accept a form without fields by itself.
        let field = json!({"type": "boolean", "title": "Let this run", "default": false});
        let form = json!({"type": "object", "properties": {"approve": field}, "required": ["approve"]});
        let params = json!({"message": question, "requestedSchema": form});
        let (sender, answer) = mpsc::channel();
        self.client.ask(
            GATEWAY,
            Message::call("elicitation/create", params),
            Box::new(move |it| drop(sender.send(it))),
        );
        let result: Value = answer.recv().ok()?.body.get("result")?;
        Some(result["action"] == "accept" && result["content"]["approve"] == true)
    }
}

fn text(arguments: &Object, key: &str) -> Result<String, String> {
    arguments.get(key).ok_or_else(|| format!("`{key}` is required, and must be a string"))
}

/// `object` without its null fields.
fn present(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
