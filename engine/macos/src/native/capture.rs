//! One window's pixels, through ScreenCaptureKit.

use std::error::Error;

use core_graphics::display::CGDisplay;
use screencapturekit::prelude::{SCContentFilter, SCShareableContent, SCStreamConfiguration};
use screencapturekit::screenshot_manager::{CGImageExt, SCScreenshotManager};

use crate::system::Captured;

pub(super) fn window(id: u32, width: u32, height: u32) -> Result<Captured, Box<dyn Error>> {
    // This connects to the window server. A filter that is made before that aborts the process.
    CGDisplay::main();
    let content = SCShareableContent::create().with_on_screen_windows_only(true).get()?;
    let window =
        content.windows().into_iter().find(|window| window.window_id() == id).ok_or("the window has closed")?;
    // The desktop-independent filter: a crop of the display would show whatever covers the window.
    let filter = SCContentFilter::create().with_window(&window).build()?;
    let configuration = SCStreamConfiguration::new()
        .with_width(width)
        .with_height(height)
        .with_scales_to_fit(true)
        .with_shows_cursor(false)
        .with_ignores_shadows_single_window(true)?
        .with_ignore_global_clip_single_window(true)?;
    let (image, size) = (SCScreenshotManager::capture_image(&filter, &configuration)?, window.frame().size);
    Ok(Captured {
        owner: window.owning_application().and_then(|app| app.process_id().try_into().ok()),
        points: (size.width, size.height),
        width: image.width(),
        height: image.height(),
        rgba: image.rgba_data()?,
    })
}
