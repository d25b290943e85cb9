//! The boxes of nodes, for the layout audit.

use std::collections::BTreeMap;

use glassledger_surface::driver::{Geometry, Placed};
use serde_json::json;

use crate::mirror::parse_reference;
use crate::page::Page;

impl Page {
    /// The nodes of a document that does not answer stay unread.
    pub(crate) async fn measure_layout(&self, references: &[&str]) -> Vec<Geometry> {
        let mut asked = BTreeMap::<u64, Vec<(usize, u64)>>::new();
        for (place, (serial, id)) in
            references.iter().enumerate().filter_map(|(at, it)| Some((at, parse_reference(it)?)))
        {
            asked.entry(serial).or_default().push((place, id));
        }
        let mut geometry = vec![Geometry::Unread; references.len()];
        for document in self.shared.documents() {
            let Some(nodes) = asked.get(&document.serial) else { continue };
            let call = format!("ask(\"layout\", [{}])", json!(nodes.iter().map(|(_, id)| id).collect::<Vec<_>>()));
            let answer = self.shared.ask_at_length::<Vec<Option<Placed>>>(&document, &call).await;
            for ((place, _), placed) in nodes.iter().zip(answer.unwrap_or_default()) {
                geometry[*place] = placed.map_or(Geometry::Absent, |placed| {
                    Geometry::Measured(Placed { layer: format!("{}/{}", document.serial, placed.layer), ..placed })
                });
            }
        }
        geometry
    }
}
