//! An app as the engine's driver.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use glassledger_schemas::command::Viewport;
use glassledger_schemas::event::ProbeCheckpoint;
use glassledger_schemas::measure::OpenDialog;
use glassledger_schemas::reply::{Facts, ProbeRow};
use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{
    Activity, Arrival, Checked, Departure, Driver, Fault, Geometry, Input, Inspection, Placed, Resources, Scene,
    Status, Suspect, Trace, Write, WriteGuard,
};
use glassledger_surface::geometry::Rect;
use glassledger_surface::pixels::Image;
use glassledger_surface::tree::{Node, Tree};

use crate::app::App;
use crate::seam::{Id, ROOT};

fn for_pages(what: &str, remedy: &str) -> Fault {
    Error::new(Code::BadParams, format!("{what} is for web pages, and this session has a native app"))
        .with_remedy(remedy)
        .into()
}

impl App {
    /// During an action a fault is the verdict. Otherwise it is a refusal.
    async fn explained<T>(&mut self, done: Result<T, Fault>) -> Result<T, Fault> {
        let fault = match done {
            Ok(value) => return Ok(value),
            Err(fault) if self.action.is_none() => return Err(self.refusal(fault).await),
            Err(fault) => self.diagnose(fault).await,
        };
        self.action.iter_mut().for_each(|action| action.fault = Some(fault.clone()));
        Err(fault)
    }

    async fn boxes_explained(&mut self, ids: &[Id]) -> Result<Vec<Option<(Rect, Option<Rect>)>>, Fault> {
        let boxes = self.boxes(ids).await;
        self.explained(boxes).await
    }

    fn tree_with_windows(&self) -> Tree {
        let mut tree = self.tree();
        if tree.root.children.is_empty() {
            tree.gaps.push("the app shows no window".into());
        }
        tree
    }
}

#[async_trait]
impl Driver for App {
    fn status(&self) -> Status {
        let window = self.last_shot.as_ref().map(|shot| {
            let Rect { left, top, right, bottom } = shot.area;
            let size = Viewport { width: (right - left) as u32, height: (bottom - top) as u32 };
            (shot.windows.first().map_or(0, |window| window.id), size)
        });
        let front = self.mirror.front().map(|id| self.reference(id));
        Status { pid: self.row.pid, url: self.url.clone(), load: self.origin.serial, fault: None, front, window }
    }

    async fn navigate(&mut self, _: &str) -> Result<Arrival, Fault> {
        Err(for_pages("going to a URL", "Attach to the URL, or restart a launched program with gp_session."))
    }

    async fn resize(&mut self, _: Viewport) -> Result<(), Fault> {
        Err(for_pages("resizing", "Start the app at the size that you need."))
    }

    async fn read(&mut self) -> Result<Tree, Fault> {
        let read = self.walk().await;
        self.explained(read).await?;
        let tree = self.tree_with_windows();
        if tree.root.children.is_empty() && self.action.is_none() {
            let error = Error::new(Code::AxUnavailable, format!("{} shows no window", self.row.app_name));
            return Err(error.with_remedy("Open one of its windows, or start it again.").into());
        }
        Ok(tree)
    }

    async fn recall(&mut self) -> Result<Tree, Fault> {
        let read = self.catch_up().await;
        self.explained(read).await.map(|()| self.tree_with_windows())
    }

    async fn query(&mut self, _: &str, _: Option<&str>) -> Result<Vec<Arc<Node>>, Fault> {
        Err(for_pages("`css`", "Select by role, title, identifier or ref."))
    }

    async fn inspect(&mut self, reference: &str) -> Result<Option<Inspection>, Fault> {
        let Some(id) = self.id_of(reference) else { return Ok(None) };
        let Some(facts) = self.outline(&self.mirror).facts(id) else {
            return Ok(self.mirror.parents.contains_key(&id).then(Inspection::default));
        };
        // As on a page, what is merely scrolled away is visible. So is what the platform gives no place for.
        let visible = self.boxes_explained(&[id]).await?[0].is_none_or(|(own, _)| own.area() > 0.0);
        Ok(Some(Inspection { facts, text: self.mirror.text(id), visible }))
    }

    async fn capture(&mut self) -> Result<Arc<Image>, Fault> {
        let shot = self.shoot().await.map_err(|why| {
            Error::new(Code::AxUnavailable, format!("the app cannot be captured: {why}"))
                .with_remedy("Observe its tree instead. `glassledger launch --headless` always gives pixels on Linux.")
        });
        Ok(shot?.image)
    }

    async fn is_hydrated(&mut self) -> Result<bool, Fault> {
        self.read().await.map(|_| true)
    }

    async fn probes(&mut self) -> Result<Vec<ProbeRow>, Fault> {
        Ok(self.origin.hub.link(self.row.pid).map(|link| link.row()).into_iter().collect())
    }

    async fn export_login(&mut self) -> Result<Vec<u8>, Fault> {
        Err(for_pages("a saved login", "Sign in within the app."))
    }

    async fn import_login(&mut self, _: &[u8]) -> Result<(), Fault> {
        self.export_login().await.map(drop)
    }

    /// The state is a hash of the command line, since only the same program can be started again.
    async fn departure(&mut self) -> Result<Option<Departure>, Fault> {
        Ok(self.origin.run.as_ref().map(|(_, command)| Departure { url: self.url.clone(), state: command.clone() }))
    }

    async fn import_state(&mut self, _: &[u8]) -> Result<(), Fault> {
        Err(for_pages("saved storage", "Restore by relaunching."))
    }

    /// What a native app sends cannot be seen, so there is nothing to list or to hold back.
    fn take_writes(&mut self) -> Vec<Write> {
        Vec::new()
    }

    async fn guard_writes(&mut self, guard: Option<WriteGuard>) -> Result<(), Fault> {
        guard.map_or(Ok(()), |_| Err(for_pages("holding back writes", "Restore by relaunching.")))
    }

    async fn served(&mut self) -> Option<String> {
        self.origin.served.clone()
    }

    /// A running program never takes up an edit.
    async fn is_current(&mut self) -> bool {
        false
    }

    fn has_cached_answers(&self) -> bool {
        false
    }

    async fn layout(&mut self, references: &[&str]) -> Result<Vec<Geometry>, Fault> {
        let ids: Vec<_> = references.iter().map(|reference| self.id_of(reference).unwrap_or(ROOT)).collect();
        let mirror = &self.mirror;
        let is_layer =
            |id: &Id| mirror.elements.get(id).is_some_and(|it| it.clips || it.facts.role.starts_with("menu"));
        let layer = |id: &Id| mirror.lineage(*id).skip(1).find(is_layer).or(mirror.lineage(*id).last()).unwrap_or(ROOT);
        let layers: Vec<_> = ids.iter().map(layer).collect();
        let is_window: Vec<_> = layers.iter().map(|layer| !is_layer(layer)).collect();
        let boxes = self.boxes_explained(&[&ids[..], &layers[..]].concat()).await?;
        let placed = (0..ids.len()).map(|at| {
            let Some((frame, _)) = boxes[at] else { return Geometry::Absent };
            // Whatever lies in a scrolling area or a menu can be brought into view.
            let window = if is_window[at] { boxes[ids.len() + at].map(|it| it.0) } else { Some(frame.grown(1.0)) };
            Geometry::Measured(Placed { frame, window, layer: layers[at].to_string() })
        });
        Ok(placed.collect())
    }

    async fn secret_boxes(&mut self) -> Result<Vec<Rect>, Fault> {
        let is_secret = |text: &String| self.origin.secrets.mask(text) != *text;
        let tells = |facts: &Facts| facts.value.iter().chain(&facts.title).any(is_secret);
        // A password field may have been told to reveal its text, which may since have been edited.
        let may_tell =
            |facts: &Facts| facts.protected && facts.value.iter().any(|text| text.contains(char::is_alphanumeric));
        let hidden = self.mirror.below(ROOT).filter(|(_, it)| tells(&it.facts) || may_tell(&it.facts));
        let ids: Vec<_> = hidden.map(|(id, _)| id).collect();
        let boxes = self.boxes_explained(&ids).await?;
        let is_scrolled =
            |id: Id| self.mirror.lineage(id).any(|id| self.mirror.elements.get(&id).is_some_and(|it| it.clips));
        let placed = ids.into_iter().zip(boxes).filter_map(|(id, placed)| match placed.zip(self.last_shot.as_ref()) {
            Some(((own, _), shot)) => Some(Ok(shot.place(own.grown(4.0)))),
            // GTK 3 gives no place to what is scrolled out of the picture.
            None if is_scrolled(id) => None,
            None => Some(Err(Error::new(Code::AxUnavailable, "the app shows a secret, and does not say where").into())),
        });
        placed.collect()
    }

    async fn check(&mut self, input: &Input) -> Result<Checked, Fault> {
        self.await_aftermath().await;
        let plan = self.aim(input).await;
        let plan = self.explained(plan).await?;
        let secret = self.mirror.elements.get(&plan.target).is_some_and(|it| it.facts.protected);
        self.plan = Some(plan);
        Ok(Checked { secret, origin: self.url.clone() })
    }

    async fn approach(&mut self, input: &Input) -> Result<Scene, Fault> {
        let scene = self.draw_near(input).await;
        self.explained(scene).await
    }

    async fn perform(&mut self, _: &Input) -> Result<(), Fault> {
        let sent = self.send_input().await;
        self.explained(sent).await
    }

    async fn settle(&mut self, deadline: Instant) -> Result<(Scene, Activity), Fault> {
        let settled = self.watch(deadline).await;
        self.explained(settled).await
    }

    /// Only a probe's late handler is left to wait for.
    async fn linger(&mut self, until: Instant) -> Result<(), Fault> {
        while Instant::now() < until && self.probed().is_some_and(|probe| probe.late.is_empty()) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    async fn known_activity(&mut self) -> Activity {
        self.postmortem().await
    }

    async fn trace(&mut self, suspects: &[Suspect<'_>]) -> Result<Vec<Trace>, Fault> {
        let changed: Vec<_> =
            suspects.iter().map(|it| (self.id_of(it.reference).unwrap_or(ROOT), it.structural)).collect();
        let boxes = self.visible_boxes(&changed).await;
        let (boxes, is_vouched) = (self.explained(boxes).await?, self.is_vouched());
        let traces = changed.into_iter().zip(boxes).map(|((id, is_structural), visible_box)| Trace {
            origin: self.cause(id, is_structural, is_vouched),
            visible_box,
        });
        Ok(traces.collect())
    }

    /// An app would notice, so the paint of the focus is left out by its place instead.
    async fn scene_without_focus_move(&mut self) -> Result<Scene, Fault> {
        self.scene().await
    }

    async fn scene(&mut self) -> Result<Scene, Fault> {
        Ok(Scene { tree: self.read().await?, image: self.shoot().await.ok().map(|shot| shot.image) })
    }

    async fn resources(&mut self, _: bool) -> Result<Resources, Fault> {
        self.origin.process.resources().ok_or_else(|| Fault::Broken("the app's resources cannot be read".into()))
    }

    async fn finish(&mut self) {
        (self.plan, self.aftermath) = (None, self.watch_aftermath());
        let action = self.action.take();
        if let Some((link, window)) = action.as_ref().and_then(|action| action.probe.as_ref())
            && window.closed.is_none()
        {
            link.tell("op_end").await;
        }
        self.begin_rest(action.and_then(|action| Some((action.film.rest.steady(), action.shot.ok()?.area))));
    }

    async fn await_late_reports(&mut self) {
        self.await_aftermath().await;
    }

    async fn answer(&mut self, _: bool, _: Option<&str>) -> Result<OpenDialog, Fault> {
        Err(for_pages("answering a dialog", "A native dialog is in the tree: press one of its buttons."))
    }

    async fn save_probed(&mut self, id: &str) -> Option<Result<ProbeCheckpoint, Error>> {
        let link = self
            .origin
            .hub
            .link(self.row.pid)
            .filter(|it| it.row().capabilities.iter().any(|it| it == "checkpoint"))?;
        Some(link.save(id).await)
    }

    async fn restore_probed(&mut self, id: &str, saved: &ProbeCheckpoint) -> Result<String, Error> {
        let absent = || Error::new(Code::ProbeUnavailable, "the app's probe is not connected, so nothing was restored");
        self.await_aftermath().await;
        let digest = self.origin.hub.link(self.row.pid).ok_or_else(absent)?.restore(id, saved).await?;
        // What the probe has just changed did not change by itself.
        tokio::time::sleep(Duration::from_millis(100)).await;
        self.read().await?;
        self.begin_rest(None);
        Ok(digest)
    }
}
