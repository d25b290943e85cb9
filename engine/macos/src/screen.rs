//! An app's windows, and the pointer and the keyboard.

use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use glassledger_native::seam::{Raster, Screen, Stroke, Window};
use glassledger_surface::driver::HANG;
use glassledger_surface::geometry::Rect;
use glassledger_surface::keys::{Chord, Key};

use crate::grants::{self, Permission};
use crate::strokes::{self, Hand};
use crate::system::{Captured, Event, Listed, Node, System, Value};
use crate::{lock, tree, watch};

/// The layers of the menu bar, status items, tooltips, help tags and dragged images.
const NOT_CONTENT: [i32; 5] = [24, 25, 103, 200, 500];
const CAPTURING: Duration = Duration::from_secs(5);
/// A capture cannot be cancelled, so only so many may be under way.
const CAPTURES: usize = 4;
/// The window server drops and reorders events that come without a pause.
const KEY_PAUSE: Duration = Duration::from_millis(3);
const POINTER_PAUSE: Duration = Duration::from_millis(25);

pub(crate) struct AppScreen {
    system: Arc<dyn System>,
    pid: u32,
    app: Node,
    hand: Mutex<Hand>,
    /// Each capture holds a clone.
    captures: Arc<()>,
}

impl AppScreen {
    pub(crate) fn new(system: Arc<dyn System>, pid: u32) -> Self {
        Self { app: system.application(pid), system, pid, hand: Mutex::default(), captures: Arc::default() }
    }

    /// Every program's, from front to back.
    fn showing(&self) -> Result<Vec<Listed>, String> {
        let mut all = self.system.windows(true).ok_or_else(|| grants::no_session().message)?;
        all.retain(|window| window.alpha > 0.0 && window.layer >= 0);
        Ok(all)
    }

    fn shoot(&self, id: u32, width: u32, height: u32) -> Result<Captured, String> {
        if Arc::strong_count(&self.captures) > CAPTURES {
            return Err("ScreenCaptureKit has not finished earlier captures".into());
        }
        let (system, counted, (tell, captured)) = (self.system.clone(), self.captures.clone(), sync_channel(1));
        let capture = move || {
            let done = system.capture(id, width, height);
            drop(counted);
            let _ = tell.send(done);
        };
        std::thread::Builder::new().name("capture".into()).spawn(capture).map_err(|error| error.to_string())?;
        captured.recv_timeout(CAPTURING).map_err(|_| format!("ScreenCaptureKit gave no image in {CAPTURING:?}"))?
    }
}

fn size(frame: Rect) -> (f64, f64) {
    (frame.right - frame.left, frame.bottom - frame.top)
}

impl Screen for AppScreen {
    fn windows(&self) -> Result<Vec<Window>, String> {
        let displays = self.system.displays();
        let is_content = |window: &Listed| {
            let (width, height) = size(window.frame);
            // A window that lies off every display is captured as a blank.
            let is_in_view = displays.iter().any(|display| display.frame.meet(window.frame).is_some());
            window.pid == self.pid && !NOT_CONTENT.contains(&window.layer) && width.min(height) > 1.0 && is_in_view
        };
        let own = self.showing()?.into_iter().rev().filter(is_content);
        Ok(own.map(|window| Window { id: window.id.into(), frame: window.frame }).collect())
    }

    /// The densest display's, so that it stays the same when a window moves to another.
    fn density(&self) -> f64 {
        self.system.displays().iter().map(|display| display.density).fold(1.0, f64::max)
    }

    fn capture(&self, window: &Window) -> Result<Raster, String> {
        Permission::ScreenRecording.require(&*self.system)?;
        let listed = self.showing()?.into_iter().find(|it| u64::from(it.id) == window.id && it.pid == self.pid);
        let listed = listed.ok_or("the window has closed")?;
        if !listed.is_shared {
            return Err("the app keeps this window from being captured".into());
        }
        let (points, density) = (size(window.frame), self.density());
        let (width, height) = ((points.0 * density).round() as usize, (points.1 * density).round() as usize);
        let captured = self.shoot(listed.id, width as u32, height as u32)?;
        // The system gives a closed window's id to other windows.
        if captured.owner != Some(self.pid) {
            return Err("the window has closed".into());
        }
        if (captured.points.0 - points.0).abs() > 1.0 || (captured.points.1 - points.1).abs() > 1.0 {
            return Err("the window changed its size as it was captured".into());
        }
        if (captured.width, captured.height, captured.rgba.len()) != (width, height, width * height * 4) {
            return Err(format!("the capture is {}x{} and not {width}x{height}", captured.width, captured.height));
        }
        let pixels = captured.rgba.as_chunks::<4>().0;
        if pixels.iter().all(|pixel| pixel[3] == 0) {
            return Err("the capture of the window is blank".into());
        }
        Ok(Raster { width, height, rgb: pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect() })
    }

    fn cover(&self, x: f64, y: f64) -> Result<Option<String>, String> {
        let all = self.showing()?;
        let has_point =
            |it: &&Listed| (it.frame.left..it.frame.right).contains(&x) && (it.frame.top..it.frame.bottom).contains(&y);
        let top = all.iter().find(has_point);
        if top.is_some_and(|window| window.pid == self.pid) {
            return Ok(None);
        }
        // The list does not say which windows let clicks through, as one of the Dock's does over the whole screen.
        let hit = self.system.node_at(x, y, HANG).ok();
        if hit.clone().is_some_and(|hit| tree::lineage(hit).any(|node| node.pid() == Some(self.pid))) {
            return Ok(None);
        }
        let owner = hit.and_then(|hit| all.iter().find(|window| Some(window.pid) == hit.pid()));
        Ok(Some(owner.or(top).map_or_else(|| "the desktop".into(), |window| format!("a window of {}", window.owner))))
    }

    fn pointer(&self) -> Option<(f64, f64)> {
        self.system.pointer()
    }

    fn has_keyboard(&self) -> Result<bool, String> {
        // Spotlight takes the keys and leaves the app in front. Only this knows that, and it often gives no answer.
        if let Ok(Value::Node(focused)) = self.system.system_wide().get("AXFocusedApplication", HANG) {
            return Ok(focused.pid() == Some(self.pid));
        }
        let front = self.app.get("AXFrontmost", HANG);
        front
            .map(|front| front == Value::Flag(true))
            .map_err(|error| format!("the app does not say if it is in front: {error}"))
    }

    fn send(&self, strokes: &[Stroke]) -> Result<(), String> {
        // The system drops the events of a process that it does not trust, and does not say so.
        grants::require_desktop(&*self.system).map_err(|error| error.message)?;
        let mut hand = lock(&self.hand);
        hand.at = self.system.pointer().unwrap_or(hand.at);
        for event in strokes::events(&*self.system, &mut hand, strokes)? {
            self.system.post(&event, watch::tag(self.pid))?;
            std::thread::sleep(if matches!(event, Event::Pointer { .. }) { POINTER_PAUSE } else { KEY_PAUSE });
        }
        Ok(())
    }

    fn select_all(&self) -> Chord {
        Chord { key: Key::Character('a'), held: vec!["Meta"] }
    }
}
