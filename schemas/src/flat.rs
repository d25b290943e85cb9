//! Reduces a generated JSON Schema to the small subset that every MCP host accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

type Schema = Map<String, Value>;

pub(crate) fn schema_of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    flatten(settings.into_generator().into_root_schema_for::<T>().as_value())
}

fn flatten(schema: &Value) -> Schema {
    let alternatives = ["anyOf", "oneOf"].iter().find_map(|key| schema[key].as_array());
    let mut flat = alternatives.map(|alternatives| merge(alternatives)).unwrap_or_default();
    for (key, value) in schema.as_object().into_iter().flatten() {
        let (key, value) = match (key.as_str(), value) {
            ("description", Value::String(text)) => ("description", text.replace('\n', " ").into()),
            ("type", Value::Array(types)) => ("type", types.iter().find(|kind| *kind != "null").cloned().into()),
            ("enum", Value::Array(names)) => ("enum", names.iter().filter(|name| !name.is_null()).cloned().collect()),
            ("const", name) => ("enum", vec![name.clone()].into()),
            ("items", items) => ("items", flatten(items).into()),
            ("properties", Value::Object(fields)) => {
                ("properties", fields.iter().map(|(name, field)| (name.clone(), flatten(field))).collect())
            }
            // Only a recursive type is left as a reference, and each of those is a struct.
            ("$ref", _) => ("type", "object".into()),
            (key @ ("type" | "required"), _) | (key @ "additionalProperties", Value::Bool(false)) => {
                (key, value.clone())
            }
            _ => continue,
        };
        flat.insert(key.to_owned(), value);
    }
    flat
}

/// One schema for a choice: the only alternative besides null, one list of names, or else a plain `anyOf`.
fn merge(alternatives: &[Value]) -> Schema {
    let mut choices: Vec<Schema> = alternatives.iter().filter(|choice| choice["type"] != "null").map(flatten).collect();
    if choices.len() == 1 {
        return choices.remove(0);
    }
    let names: Option<Vec<_>> = choices.iter().map(|choice| choice.get("enum")?.as_array().cloned()).collect();
    match names {
        Some(names) => Schema::from_iter([("type".into(), "string".into()), ("enum".into(), names.concat().into())]),
        None => Schema::from_iter([("anyOf".into(), choices.into())]),
    }
}
