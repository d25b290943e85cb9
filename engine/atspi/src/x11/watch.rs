//! Watching every key and button on the server, and the clipboard.

use std::sync::Arc;
use std::time::Duration;

use glassledger_native::feed::Feed;
use glassledger_native::seam::Variables;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xfixes::{ConnectionExt as _, SelectionEventMask};
use x11rb::protocol::xinput::{ConnectionExt as _, Device, EventMask, XIEventMask};
use x11rb::rust_connection::RustConnection;

use super::Outcome;
use super::connect::connect;
use super::input::Sent;
use super::windows::Server;
use crate::lock;

/// How often the watch looks whether it is still wanted.
const PATROL: Timespec = Timespec { tv_sec: 0, tv_nsec: 300_000_000 };
/// A press of ours that has not been seen by then must not excuse somebody else's.
const ECHO: Duration = Duration::from_secs(3);

/// The watch has a connection and a thread of its own, and ends when `server` is dropped.
pub(super) fn start(variables: &Variables, server: &Arc<Server>, sent: Sent, feed: Arc<Feed>) -> Outcome<()> {
    let (connection, root) = connect(variables)?;
    // Before 2.1, raw events stop during a grab.
    connection.xinput_xi_query_version(2, 2)?.reply()?;
    let mask = vec![XIEventMask::RAW_KEY_PRESS | XIEventMask::RAW_BUTTON_PRESS];
    connection.xinput_xi_select_events(root, &[EventMask { deviceid: Device::ALL_MASTER.into(), mask }])?.check()?;
    connection.xfixes_query_version(5, 0)?.reply()?;
    connection
        .xfixes_select_selection_input(root, server.atoms.CLIPBOARD, SelectionEventMask::SET_SELECTION_OWNER)?
        .check()?;
    let server = Arc::downgrade(server);
    std::thread::Builder::new().name("x11-watch".into()).spawn(move || {
        while let Some(done) = server.upgrade().map(|server| drain(&connection, &server, &sent, &feed)) {
            if let Err(error) = done {
                return feed.watching(Err(format!("the watch on the X server ended: {error}")));
            }
            let _ = poll(&mut [PollFd::new(connection.stream(), PollFlags::IN)], Some(&PATROL));
        }
    })?;
    Ok(())
}

fn drain(connection: &RustConnection, server: &Server, sent: &Sent, feed: &Feed) -> Outcome<()> {
    while let Some(event) = connection.poll_for_event()? {
        let (is_key, detail) = match event {
            Event::XinputRawKeyPress(press) => (true, press.detail),
            Event::XinputRawButtonPress(press) => (false, press.detail),
            Event::XfixesSelectionNotify(change) if server.owns(change.owner).unwrap_or_default() => {
                feed.copied();
                continue;
            }
            _ => continue,
        };
        let is_ours = {
            let mut sent = lock(sent);
            sent.retain(|(.., at)| at.elapsed() < ECHO);
            sent.iter().position(|it| (it.0, it.1) == (is_key, detail)).and_then(|at| sent.remove(at)).is_some()
        };
        if !is_ours {
            feed.pressed(went_elsewhere(server, is_key).unwrap_or_default());
        }
    }
    Ok(())
}

/// Whether a press went to a window of another program. A click beside an open menu closes that menu.
fn went_elsewhere(server: &Server, is_key: bool) -> Outcome<bool> {
    let (x, y) = server.pointer()?;
    let receivers = match server.focus()? {
        Some(focus) if is_key => vec![focus],
        _ => server.stack_at(x, y)?,
    };
    let is_ours = receivers.iter().any(|window| server.owns(*window).unwrap_or(true));
    // The frame that a window manager puts around the app is the app's too.
    let is_frame = !is_key && receivers.first().is_some_and(|outer| server.holds_surface(*outer).unwrap_or(true));
    Ok(!receivers.is_empty() && !is_ours && !is_frame && !server.has_popup()?)
}
