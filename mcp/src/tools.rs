//! Commands as tools, and replies as tool results.

use glassledger_schemas::catalogue::{Entry, Impact};
use glassledger_schemas::{Command, Error, Reply, id};
use rmcp::model::{CallToolResult, ContentBlock, Tool, ToolAnnotations};
use serde_json::{Value, json};

const PREFIX: &str = "gp_";

pub(crate) fn list() -> Vec<Tool> {
    Command::catalogue().iter().map(tool).collect()
}

pub(crate) fn find(tool: &str) -> Option<&'static Entry> {
    Command::entry(tool.strip_prefix(PREFIX)?)
}

fn tool(entry: &Entry) -> Tool {
    let mut schema = entry.schema.clone();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        // The server's instructions explain it once, instead of every tool doing so.
        properties.insert("session".into(), json!({"type": "string"}));
    }
    let hints = match entry.impact {
        Impact::Reads => ToolAnnotations::new().read_only(true),
        impact => ToolAnnotations::new().read_only(false).destructive(impact != Impact::Changes),
    };
    Tool::new(format!("{PREFIX}{}", entry.name), entry.description.clone(), schema).with_annotations(hints)
}

pub(crate) fn result(reply: Result<Reply, Error>, dimension: Option<&str>) -> CallToolResult {
    let mut content = match reply {
        Err(error) => return CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        Ok(Reply::Report(text)) => vec![ContentBlock::text(text)],
        Ok(Reply::Captured(mut captured)) => {
            let image = ContentBlock::image(std::mem::take(&mut captured.png_base64), captured.mime_type.clone());
            vec![image, json_text(&Reply::Captured(captured))]
        }
        Ok(reply) => vec![json_text(&reply)],
    };
    content.extend(dimension.map(|label| ContentBlock::text(id::dimension_echo(label))));
    CallToolResult::success(content)
}

fn json_text(reply: &Reply) -> ContentBlock {
    // Clients take any item with this separator for an error. Page text may hold it, so the bar goes as an escape.
    ContentBlock::text(reply.body_json().replace(" | remedy: ", r" \u007c remedy: "))
}
