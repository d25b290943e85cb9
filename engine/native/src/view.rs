//! The app's windows as one picture, and watching that picture at rest.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use glassledger_surface::geometry::Rect;
use glassledger_surface::pixels::{Changed, Image, Raster};
use tokio::task::JoinHandle;

use crate::lock;
use crate::motion::Motion;
use crate::seam::{Screen, Window};

/// How long the app is watched at rest before an action. It spans one tick of a clock.
pub(crate) const REST: Duration = Duration::from_millis(1100);
/// The time between two captures.
pub(crate) const STEP: Duration = Duration::from_millis(110);
/// What lies between and around the windows.
const BACKDROP: u8 = 96;
const MOST_PIXELS: f64 = 64e6;

#[derive(Clone)]
pub(crate) struct Shot {
    pub(crate) image: Arc<Image>,
    /// The part of the screen that it shows.
    pub(crate) area: Rect,
    pub(crate) windows: Vec<Window>,
    density: f64,
}

impl Shot {
    /// A box on the screen, in the picture's pixels.
    pub(crate) fn place(&self, rect: Rect) -> Rect {
        rect.mapped(self.density, -self.area.left * self.density, -self.area.top * self.density)
    }

    pub(crate) async fn compare(&self, later: &Self) -> Option<Changed> {
        let (one, other) = (self.image.clone(), later.image.clone());
        tokio::task::spawn_blocking(move || one.compare(&other)).await.ok()?.filter(|_| self.area == later.area)
    }
}

/// Runs a call to the screen where it may block.
pub(crate) async fn ask<T: Send + 'static>(
    screen: &Arc<dyn Screen>,
    call: impl FnOnce(&dyn Screen) -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    let screen = screen.clone();
    tokio::task::spawn_blocking(move || call(&*screen)).await.map_err(|error| error.to_string())?
}

/// `area` defaults to all that the windows cover. Two shots of one area can be compared whatever has opened since.
pub(crate) async fn shoot(screen: &Arc<dyn Screen>, area: Option<Rect>) -> Result<Shot, String> {
    // A window may close between being listed and being captured.
    ask(screen, move |screen| compose(screen, area).or_else(|_| compose(screen, area))).await
}

fn compose(screen: &dyn Screen, area: Option<Rect>) -> Result<Shot, String> {
    let (windows, density) = (screen.windows()?, screen.density());
    let around = windows.iter().map(|window| window.frame).reduce(Rect::join);
    let area = area.or(around).ok_or("the app has no window on the screen")?;
    if area.area() * density * density > MOST_PIXELS {
        return Err("the app's windows lie too far apart for one picture".into());
    }
    let pixels = |length: f64| (length * density).round() as isize;
    let (width, height) = (pixels(area.right - area.left).max(1), pixels(area.bottom - area.top).max(1));
    let mut rgb = vec![BACKDROP; (width * height * 3) as usize];
    for window in windows.iter().filter(|window| window.frame.meet(area).is_some()) {
        let own = screen.capture(window)?;
        let (left, top) = (pixels(window.frame.left - area.left), pixels(window.frame.top - area.top));
        let (from, to) = (left.max(0), (left + own.width as isize).min(width));
        for (y, row) in (top..).zip(own.rgb.chunks_exact(own.width.max(1) * 3)) {
            if (0..height).contains(&y) && from < to {
                rgb[((y * width + from) * 3) as usize..((y * width + to) * 3) as usize]
                    .copy_from_slice(&row[((from - left) * 3) as usize..((to - left) * 3) as usize]);
            }
        }
    }
    let raster = Raster { width: width as usize, height: height as usize, rgb };
    Ok(Shot { image: Arc::new(Image::from_raster(raster)), area, windows, density })
}

/// The time since the last action, the start of which is filmed.
pub(crate) struct Rest {
    began: Instant,
    seen: Arc<Mutex<(Motion, Option<Shot>)>>,
    filming: JoinHandle<()>,
}

impl Rest {
    /// `known` is what was found to move steadily, in a picture of that area.
    pub(crate) fn begin(screen: Arc<dyn Screen>, known: Option<(Motion, Rect)>) -> Self {
        let (began, seen) = (Instant::now(), Arc::<Mutex<(Motion, Option<Shot>)>>::default());
        let shared = seen.clone();
        let filming = tokio::spawn(async move {
            let mut known = known;
            while began.elapsed() < REST {
                if let Ok(shot) = shoot(&screen, None).await {
                    if let Some((motion, _)) = known.take().filter(|(_, area)| *area == shot.area) {
                        lock(&shared).0 = motion;
                    }
                    note(&shared, shot).await;
                }
                tokio::time::sleep(STEP).await;
            }
        });
        Self { began, seen, filming }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.began.elapsed() >= REST
    }

    pub(crate) async fn complete(&self) {
        tokio::time::sleep_until((self.began + REST).into()).await;
    }

    /// What moved, up to `last`.
    pub(crate) async fn end(&self, last: Option<Shot>) -> Motion {
        self.filming.abort();
        if let Some(last) = last {
            note(&self.seen, last).await;
        }
        lock(&self.seen).0.clone()
    }
}

async fn note(seen: &Mutex<(Motion, Option<Shot>)>, shot: Shot) {
    let earlier = lock(seen).1.clone();
    let changed = match &earlier {
        Some(earlier) => earlier.compare(&shot).await,
        None => Some(Changed::default()),
    };
    let mut seen = lock(seen);
    match changed {
        Some(changed) => seen.0.add(&changed),
        None => seen.0 = Motion::default(),
    }
    seen.1 = Some(shot);
}

impl Drop for Rest {
    fn drop(&mut self) {
        self.filming.abort();
    }
}
