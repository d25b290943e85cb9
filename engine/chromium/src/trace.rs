//! What made each changed node change.

use std::collections::HashMap;

use glassledger_surface::driver::{Origin, Suspect, Trace};
use glassledger_surface::geometry::Rect;
use glassledger_surface::text::same_place;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mirror::parse_reference;
use crate::page::Page;
use crate::state::Lost;
use crate::watch::{Cause, Request};

impl Page {
    pub(crate) async fn trace_nodes(&mut self, suspects: &[Suspect<'_>]) -> Result<Vec<Trace>, Lost> {
        #[derive(Deserialize)]
        struct Traced {
            origin: Origin,
            #[serde(rename = "box")]
            visible_box: Option<Rect>,
        }
        let mut traces = vec![Trace { origin: Origin::Other, visible_box: None }; suspects.len()];
        let mut by_document: HashMap<u64, Vec<(usize, Value)>> = HashMap::new();
        for (index, suspect) in suspects.iter().enumerate() {
            let (serial, id) = parse_reference(suspect.reference).ok_or(Lost::Gone)?;
            by_document.entry(serial).or_default().push((index, json!([id, suspect.structural])));
        }
        let (documents, in_window) = (self.shared.documents(), self.documents_in_window());
        for (serial, nodes) in by_document {
            let (indices, nodes): (Vec<_>, Vec<_>) = nodes.into_iter().unzip();
            let live = documents.iter().find(|document| document.serial == serial);
            let earlier = self.start.documents.get(&serial);
            let (Some(document), Some(_)) = (live, earlier) else {
                let frame = live.map(|document| &document.frame).or(earlier.map(|(frame, _)| frame));
                let origin = frame.map_or(Origin::Other, |frame| self.origin_of_document(frame));
                indices.into_iter().for_each(|index| traces[index].origin = origin);
                continue;
            };
            let call = format!("ask(\"trace\", {})", json!([nodes]));
            let traced: Vec<Traced> = match self.shared.ask_at_length(document, &call).await {
                Err(lost) if !self.depends_on(document, &lost, &self.main_document()?) => {
                    indices.into_iter().for_each(|index| traces[index].origin = Origin::Unknown);
                    continue;
                }
                answer => answer?,
            };
            let placement = self.image_placement(document).await.ok().filter(|_| in_window.contains(document));
            for (index, Traced { origin, visible_box }) in indices.into_iter().zip(traced) {
                let visible_box = visible_box
                    .zip(placement)
                    .and_then(|(rect, placement)| placement.rect(rect).meet(self.image_area()));
                traces[index] = Trace { origin, visible_box };
            }
        }
        Ok(traces)
    }

    /// What made a frame's document come or go.
    fn origin_of_document(&self, frame: &str) -> Origin {
        let navigated = self.was_navigated(frame).or_else(|| self.was_navigated(&self.start.window));
        let same_page = navigated.map(|frame| (self.is_same_page(&frame), frame));
        let state = self.shared.state();
        let sent = |request: &Request| {
            request.cause == Cause::Action && (request.kind != "Document" || request.shown.method != "GET")
        };
        let acted = state.watch.as_ref().is_some_and(|watch| watch.wrote || watch.requests.iter().any(sent));
        match same_page {
            // A reload shows a clock's new time, or a new random tip, whatever the action did.
            Some((true, frame)) => {
                let asked = self
                    .start
                    .url_of(&frame)
                    .zip(state.frames.get(&frame))
                    .is_some_and(|(earlier, now)| !same_place(earlier, &now.url));
                if acted || asked { Origin::Contested } else { Origin::Reload }
            }
            Some(_) => Origin::Action,
            None if state.frames.contains_key(frame) => Origin::Other,
            None if frame == self.start.window => Origin::Action,
            None => Origin::Unknown,
        }
    }
}
