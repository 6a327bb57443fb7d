//! A tool's parameters: their schema, and the arguments that their values become.

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use crate::mcp::Host;
use crate::model::variables::{self, Part};
use crate::model::{Param, ParamType, Tool};

/// Whole numbers up to here are exact as floats, which is how some clients send them.
const EXACT: f64 = 9e15;

pub fn schema(tool: &Tool) -> Value {
    let property = |param: &Param| {
        let mut property = Map::from_iter([("type".to_owned(), json!(param.kind))]);
        property.extend(param.description.as_ref().map(|text| ("description".to_owned(), json!(text))));
        property.extend(param.default.clone().map(|default| ("default".to_owned(), default)));
        (param.name.clone(), Value::Object(property))
    };
    let properties: Map<_, _> = tool.params.iter().map(property).collect();
    let required: Vec<_> = tool.params.iter().filter(|it| it.default.is_none()).map(|it| &it.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// What follows the program. Each value stays inside the argument that names it.
pub fn arguments(tool: &Tool, given: &Map<String, Value>, host: &Host) -> Result<Vec<String>, String> {
    if let Some(unknown) = given.keys().find(|name| !tool.params.iter().any(|param| param.name == **name)) {
        let known: Vec<_> = tool.params.iter().map(|param| param.name.as_str()).collect();
        return Err(format!("there is no parameter `{unknown}`; the tool takes [{}]", known.join(", ")));
    }
    let values = tool.params.iter().map(|param| Ok((param.name.as_str(), value(param, given)?)));
    let values: HashMap<_, _> = values.collect::<Result<_, String>>()?;
    let options_end = tool.command.iter().position(|word| word == "--").unwrap_or(usize::MAX);
    let templates = tool.command.iter().enumerate().skip(1);
    templates.map(|(index, template)| fill(template, &values, index < options_end, host)).collect()
}

fn value(param: &Param, given: &Map<String, Value>) -> Result<String, String> {
    let value = given.get(&param.name).filter(|value| !value.is_null()).or(param.default.as_ref());
    let value = value.ok_or_else(|| format!("the parameter `{}` is required", param.name))?;
    let text = match (param.kind, value) {
        (ParamType::String, Value::String(text)) => Some(text.clone()),
        (ParamType::Integer, Value::Number(number)) if number.is_f64() => {
            number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < EXACT).map(|it| it.to_string())
        }
        (ParamType::Integer | ParamType::Number, Value::Number(_)) | (ParamType::Boolean, Value::Bool(_)) => {
            Some(value.to_string())
        }
        _ => None,
    };
    text.ok_or_else(|| format!("the parameter `{}` must be of type {}", param.name, param.kind))
}

/// One pass over the template, so that nothing in a value is ever expanded.
fn fill(template: &str, values: &HashMap<&str, String>, takes_options: bool, host: &Host) -> Result<String, String> {
    let mut argument = String::new();
    for part in variables::parts(template) {
        let Part::Text(text) = part else {
            argument += &host.resolve(part)?;
            continue;
        };
        let mut pieces = text.split('{');
        argument.extend(pieces.next());
        for piece in pieces {
            let placeholder = piece.split_once('}').and_then(|(name, rest)| Some((name, values.get(name)?, rest)));
            match placeholder {
                Some((name, value, _)) if takes_options && would_be_an_option(&argument, value) => {
                    return Err(format!("the value of `{name}` would be taken as an option"));
                }
                Some((_, value, rest)) => argument.extend([value, rest]),
                None => argument.extend(["{", piece]),
            }
        }
    }
    // An empty value can move the author's own dash to the front, as in `{a}-{b}`.
    if takes_options && template.starts_with('{') && argument.starts_with('-') {
        return Err(format!("the argument `{template}` would be taken as an option"));
    }
    Ok(argument)
}

/// After bare dashes only a count is safe, as in `head -5`.
fn would_be_an_option(before: &str, value: &str) -> bool {
    if before.is_empty() {
        return value.starts_with('-');
    }
    before.bytes().all(|byte| byte == b'-') && (value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_digit()))
}
