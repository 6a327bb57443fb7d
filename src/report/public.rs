//! The values that committed files and presets spell out, so that showing them gives nothing away.

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashSet;
use serde_json::Value;

use crate::context::{Defined, Item};
use crate::files::Project;
use crate::model::secrets::{Purpose, is_secret_name};
use crate::model::{Scope, Span, Transport};

pub struct PublicValues<'a> {
    project: &'a Project,
    values: HashSet<Cow<'a, str>>,
    /// Names and programs, which may be shown as arguments but not in `env`.
    names: HashSet<&'a str>,
}

impl<'a> PublicValues<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, values: HashSet::default(), names: HashSet::default() }
    }

    pub fn of(project: &'a Project, item: &'a Item) -> Self {
        let mut public = Self::new(project);
        public.add_item(item);
        public
    }

    pub fn holds(&self, purpose: Purpose, text: &str) -> bool {
        let is_word = matches!(purpose, Purpose::Program | Purpose::Argument);
        self.values.contains(text) || (is_word && (self.names.contains(text) || self.is_path(text)))
    }

    /// A secret can look like a path, but no file has its name. A network share is not asked.
    fn is_path(&self, text: &str) -> bool {
        let path = Path::new(text);
        let home = text.strip_prefix("~/").map(|rest| self.project.machine.home.join(rest));
        !text.starts_with(r"\\") && !text.starts_with("//") && home.unwrap_or(self.project.root.join(path)).exists()
    }

    pub fn add_names(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.names.extend(names);
    }

    pub fn add_texts(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        self.values.extend(texts.into_iter().map(Cow::Borrowed));
    }

    pub fn add_value(&mut self, value: &'a Value) {
        match value {
            Value::String(text) => self.add_texts([text.as_str()]),
            Value::Number(number) => drop(self.values.insert(number.to_string().into())),
            Value::Array(members) => members.iter().for_each(|member| self.add_value(member)),
            Value::Object(fields) => {
                let open = fields.iter().filter(|(key, field)| field.is_object() || !is_secret_name(key));
                open.for_each(|(_, field)| self.add_value(field));
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Field by field, since a personal line can extend a committed server.
    pub fn add_item(&mut self, item: &'a Item) {
        self.add_names([item.name.as_str(), item.key.as_str()]);
        let definitions = || item.decisions.iter().filter(|decision| decision.rule.is_none());
        let is_personal = self.project.global || definitions().any(|it| it.layer.scope() == Scope::Personal);
        // What a personal `use` fills into a preset is as private as that line.
        let is_public = |span: &Span, text: &str| !(span.source.is_private() || (is_personal && text.contains("{{")));
        let is_spelled = |span: &Span| is_public(span, span.text());
        match &item.defined {
            Some(Defined::Server(defined)) => {
                let fields = &defined.fields;
                match fields.transport.as_ref().filter(|it| is_spelled(&it.span)).map(|it| &it.value) {
                    Some(Transport::Stdio { program, args }) => {
                        self.add_texts(args.iter().chain([program]).map(String::as_str));
                    }
                    Some(Transport::Http { url } | Transport::Sse { url }) => self.add_texts([url.as_str()]),
                    None => {}
                }
                if let Transport::Stdio { program, .. } = &defined.server.transport {
                    self.add_names(Some(program.as_str()).filter(|it| !it.contains([' ', '='])));
                }
                self.add_names(fields.env.keys().map(String::as_str));
                let pairs = fields.env.iter().chain(&fields.headers);
                let open = pairs.filter(|(name, value)| !is_secret_name(name) && is_spelled(&value.span));
                self.add_texts(open.map(|(_, value)| value.as_str()));
                fields.extra.values().filter(|it| is_spelled(&it.span)).for_each(|it| self.add_value(it));
            }
            Some(Defined::Hook(defined)) if is_public(&defined.span, &defined.span.source.text) => {
                self.add_texts(defined.hook.words.iter().map(String::as_str));
            }
            Some(Defined::Toolbox(toolbox)) if definitions().all(|it| is_public(&it.span, &it.span.source.text)) => {
                self.add_texts(toolbox.templates());
                let params = toolbox.tools.iter().flat_map(|tool| &tool.params);
                params.filter_map(|param| param.default.as_ref()).for_each(|default| self.add_value(default));
            }
            _ => {}
        }
    }
}
