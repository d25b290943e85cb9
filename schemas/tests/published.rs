//! Keeps the files in `json/` equal to what the types generate.

use std::path::Path;

use glassledger_schemas::pack::Pack;
use glassledger_schemas::{Command, Error, Event, Reply};
use schemars::schema_for;

#[test]
fn published_schemas_are_current() {
    let schemas = [
        ("commands", schema_for!(Command)),
        ("replies", schema_for!(Reply)),
        ("events", schema_for!(Event)),
        ("pack", schema_for!(Pack)),
        ("errors", schema_for!(Error)),
    ];
    for (name, schema) in schemas {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("json/{name}.json"));
        let generated = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(&path, &generated).unwrap();
        }
        let published = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(published == generated, "json/{name}.json is out of date: run `make schemas`");
    }
}
