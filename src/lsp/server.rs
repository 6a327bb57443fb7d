//! The protocol: the handshake, and each message to the code that answers it.

use lsp_server::{Connection, ErrorCode, Message, Notification, ProtocolError, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Exit,
    Notification as Notice, PublishDiagnostics,
};
use lsp_types::request::{
    CodeActionRequest, Completion, Formatting, GotoDefinition, HoverRequest, Request as Question,
};
use lsp_types::{PublishDiagnosticsParams, TextDocumentPositionParams, TextDocumentSyncKind};
use serde_json::{Value, json};

use super::analysis::Known;
use super::buffer::Buffer;
use super::cursor::Cursor;
use super::workspace::Workspace;
use super::{completion, definition, diagnostics, hover, uri};
use crate::files::Machine;

struct Server {
    connection: Connection,
    workspace: Workspace,
    /// Whether a buffer has changed since the diagnostics were sent.
    stale: bool,
}

/// Answers until the editor leaves. Returns whether it asked for a shutdown first.
pub fn serve(connection: Connection, machine: Machine) -> Result<bool, ProtocolError> {
    let (id, _) = connection.initialize_start()?;
    let about = json!({ "name": "ctx", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": about }))?;
    let mut server = Server { connection, workspace: Workspace::new(machine), stale: false };
    while let Some(message) = server.next_message() {
        match message {
            Message::Request(request) if server.connection.handle_shutdown(&request)? => return Ok(true),
            Message::Request(request) => server.answer(request),
            Message::Notification(notice) if notice.method == Exit::METHOD => break,
            Message::Notification(notice) => server.stale |= server.heed(notice).is_some(),
            Message::Response(_) => {}
        }
    }
    Ok(false)
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::FULL, "save": true },
        "completionProvider": { "triggerCharacters": ["\"", "=", "/", ":"] },
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "documentFormattingProvider": true,
        "hoverProvider": true,
        "definitionProvider": true,
    })
}

impl Server {
    /// Diagnostics wait until no message does, so that a burst of keystrokes is resolved once.
    fn next_message(&mut self) -> Option<Message> {
        self.connection.receiver.try_recv().ok().or_else(|| {
            self.catch_up();
            self.connection.receiver.recv().ok()
        })
    }

    fn catch_up(&mut self) {
        if !std::mem::take(&mut self.stale) {
            return;
        }
        self.workspace.analyse();
        for buffer in self.workspace.buffers.values() {
            let shown = self.workspace.problems(buffer).iter().map(|it| diagnostics::show(buffer, it)).collect();
            self.publish(PublishDiagnosticsParams::new(buffer.uri.clone(), shown, Some(buffer.version)));
        }
    }

    /// Nothing for a notification that changes nothing.
    fn heed(&mut self, Notification { method, params }: Notification) -> Option<()> {
        match method.as_str() {
            DidOpenTextDocument::METHOD => {
                self.workspace.open(notice::<DidOpenTextDocument>(params)?.text_document);
                self.workspace.reload();
            }
            DidChangeTextDocument::METHOD => {
                let mut change = notice::<DidChangeTextDocument>(params)?;
                let buffer = self.workspace.buffers.get_mut(&change.text_document.uri)?;
                buffer.replace(change.text_document.version, change.content_changes.pop()?.text);
            }
            DidSaveTextDocument::METHOD => self.workspace.reload(),
            DidCloseTextDocument::METHOD => {
                let buffer =
                    self.workspace.buffers.remove(&notice::<DidCloseTextDocument>(params)?.text_document.uri)?;
                self.publish(PublishDiagnosticsParams::new(buffer.uri, Vec::new(), None));
            }
            _ => return None,
        }
        Some(())
    }

    fn answer(&mut self, request: Request) {
        self.catch_up();
        let workspace = &self.workspace;
        let response = match request.method.as_str() {
            Completion::METHOD => respond::<Completion>(request, |asked| {
                self.at(&asked.text_document_position, completion::complete).map(Into::into)
            }),
            HoverRequest::METHOD => {
                respond::<HoverRequest>(request, |asked| self.at(&asked.text_document_position_params, hover::hover)?)
            }
            GotoDefinition::METHOD => respond::<GotoDefinition>(request, |asked| {
                self.at(&asked.text_document_position_params, definition::definitions).map(Into::into)
            }),
            CodeActionRequest::METHOD => respond::<CodeActionRequest>(request, |asked| {
                let buffer = workspace.buffers.get(&asked.text_document.uri)?;
                Some(diagnostics::fixes(buffer, &workspace.problems(buffer), asked.range))
            }),
            Formatting::METHOD => {
                respond::<Formatting>(request, |asked| workspace.buffers.get(&asked.text_document.uri)?.formatting())
            }
            method => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("ctx has no {method}")),
        };
        self.send(response);
    }

    fn at<T>(&self, place: &TextDocumentPositionParams, answer: fn(&Buffer, &Known, &Cursor) -> T) -> Option<T> {
        let buffer = self.workspace.buffers.get(&place.text_document.uri).filter(|it| !it.is_too_large())?;
        let cursor = Cursor::at(&buffer.source.text, buffer.offset(place.position))?;
        Some(answer(buffer, self.workspace.known(buffer), &cursor))
    }

    fn publish(&self, diagnostics: PublishDiagnosticsParams) {
        self.send(Notification::new(PublishDiagnostics::METHOD.to_owned(), diagnostics));
    }

    /// An editor that has gone away closes the input too, which ends the loop.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }
}

fn respond<Q: Question>(request: Request, answer: impl FnOnce(Q::Params) -> Q::Result) -> Response {
    match decode(request.params) {
        Ok(params) => Response::new_ok(request.id, answer(params)),
        Err(cause) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, cause.to_string()),
    }
}

fn notice<N: Notice>(params: Value) -> Option<N::Params> {
    decode(params).ok()
}

fn decode<T: serde::de::DeserializeOwned>(mut params: Value) -> serde_json::Result<T> {
    if let Some(Value::String(uri)) = params.pointer_mut("/textDocument/uri") {
        *uri = uri::repaired(uri);
    }
    serde_json::from_value(params)
}
