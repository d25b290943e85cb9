//! What a page says of itself through its probe.

use std::collections::{BTreeMap, BTreeSet};

use glassledger_schemas::id::timestamp;
use glassledger_schemas::pack::{StateDiff, StateEntry};
use glassledger_schemas::reply::ProbeRow;
use glassledger_surface::driver::Probe;
use glassledger_surface::text::cut;
use serde::Deserialize;
use serde_json::json;

use crate::page::Page;
use crate::sources::Place;
use crate::state::{Document, Lost};

#[derive(Deserialize)]
pub(crate) struct Probed {
    name: String,
    version: String,
    /// The stack of each handler that reported.
    pub(crate) hits: Vec<String>,
    late: Vec<String>,
    before: Option<BTreeMap<String, String>>,
    after: Option<BTreeMap<String, String>>,
    total: u64,
    since: f64,
}

impl Page {
    pub(crate) async fn list_probes(&self, pid: u32) -> Result<Vec<ProbeRow>, Lost> {
        let shown = |text: &str| cut(&self.shared.options.secrets.mask(text), 64);
        let row = |document: &Document, probed: Probed| ProbeRow {
            pid,
            app_name: shown(&probed.name),
            probe_version: shown(&probed.version),
            capabilities: probed.after.iter().map(|_| "z2".to_owned()).collect(),
            events_seen: probed.total,
            connected: true,
            connected_at: timestamp(probed.since as i64),
            url: self.frame_url(&document.frame),
            ..ProbeRow::default()
        };
        let answers = self.ask_each::<Option<Probed>>("probe", |_| json!([])).await?;
        Ok(answers.into_iter().filter_map(|(document, probed)| Some(row(&document, probed?))).collect())
    }

    pub(crate) async fn probe(&self, document: &Document, probed: &Probed) -> Probe {
        let secrets = &self.shared.options.secrets;
        let state = probed.before.as_ref().zip(probed.after.as_ref()).map(|(before, after)| {
            let keys: BTreeSet<_> = before
                .keys()
                .chain(after.keys())
                .filter(|key| !key.is_empty() && before.get(*key) != after.get(*key))
                .collect();
            let shown =
                |value: Option<&String>| cut(&secrets.mask_urls(value.map_or("undefined", String::as_str)), 1024);
            let entry = |key: &String| StateEntry {
                key: cut(&secrets.mask(key), 512),
                before: shown(before.get(key)),
                after: shown(after.get(key)),
            };
            StateDiff {
                source: "z2-mirror".into(),
                changed: !keys.is_empty(),
                entries: keys.into_iter().take(64).map(entry).collect(),
            }
        });
        let mut lines = [Vec::new(), Vec::new()];
        for (stacks, lines) in [&probed.hits, &probed.late].into_iter().zip(&mut lines) {
            for stack in stacks {
                lines.push(
                    self.shared.source_line(&Place::from_stack(&document.session, stack).unwrap_or_default()).await,
                );
            }
        }
        let [hits, late] = lines;
        Probe { version: cut(if probed.version.is_empty() { "1" } else { &probed.version }, 64), hits, late, state }
    }
}
