//! Which windows are the app's, what lies over them, and which has the keyboard.

use glassledger_native::seam::Variables;
use glassledger_surface::geometry::Rect;
use x11rb::connection::Connection;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, InputFocus, MapState,
    StackMode, Window, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::{CURRENT_TIME, NONE};

use super::Outcome;
use super::connect::connect;

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        CLIPBOARD,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_SUPPORTING_WM_CHECK,
        _NET_WM_NAME,
        _NET_WM_STATE,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
    }
}

/// How far below the root a window manager may put an app's window.
const NESTING: usize = 3;
/// The focus follows the pointer.
const POINTER_ROOT: Window = 1;

pub(super) struct Server {
    pub(super) connection: RustConnection,
    pub(super) root: Window,
    pub(super) atoms: Atoms,
    pid: u32,
}

/// One of the app's windows that is showing.
pub(crate) struct Surface {
    pub(crate) id: Window,
    pub(crate) frame: Rect,
    /// Without the shadow that the app draws around it.
    pub(crate) content: Rect,
    pub(crate) title: String,
    /// A menu or a list, which has grabbed the pointer and the keys.
    pub(crate) is_popup: bool,
    pub(crate) is_modal: bool,
}

impl Server {
    pub(super) fn open(variables: &Variables, pid: u32) -> Outcome<Self> {
        let (connection, root) = connect(variables)?;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, root, atoms, pid })
    }

    /// What the ids of each of the app's connections start with.
    fn clients(&self) -> Outcome<Vec<u32>> {
        let all = self
            .connection
            .res_query_client_ids(&[ClientIdSpec { client: NONE, mask: ClientIdMask::LOCAL_CLIENT_PID }])?;
        Ok(all.reply()?.ids.into_iter().filter(|id| id.value == [self.pid]).map(|id| id.spec.client).collect())
    }

    pub(super) fn has_client(&self) -> Outcome<bool> {
        Ok(!self.clients()?.is_empty())
    }

    fn is_of(&self, clients: &[u32], window: Window) -> bool {
        clients.contains(&(window & !self.connection.setup().resource_id_mask))
    }

    pub(super) fn owns(&self, window: Window) -> Outcome<bool> {
        Ok(self.is_of(&self.clients()?, window))
    }

    fn numbers(&self, window: Window, property: Atom) -> Outcome<Vec<u32>> {
        let reply = self.connection.get_property(false, window, property, AtomEnum::ANY, 0, 16)?.reply()?;
        Ok(reply.value32().into_iter().flatten().collect())
    }

    fn title(&self, window: Window) -> Outcome<String> {
        for property in [self.atoms._NET_WM_NAME, AtomEnum::WM_NAME.into()] {
            let value = self.connection.get_property(false, window, property, AtomEnum::ANY, 0, 256)?.reply()?.value;
            if !value.is_empty() {
                return Ok(String::from_utf8_lossy(&value).into_owned());
            }
        }
        Ok(String::new())
    }

    /// From back to front.
    pub(super) fn surfaces(&self) -> Outcome<Vec<Surface>> {
        let mut found = Vec::new();
        self.search(self.root, &self.clients()?, NESTING, &mut found)?;
        Ok(found)
    }

    pub(super) fn holds_surface(&self, outer: Window) -> Outcome<bool> {
        let mut found = Vec::new();
        self.search(outer, &self.clients()?, NESTING, &mut found)?;
        Ok(!found.is_empty())
    }

    /// Any window may go while it is being asked about, and is then left out.
    fn search(&self, parent: Window, clients: &[u32], depth: usize, found: &mut Vec<Surface>) -> Outcome<()> {
        let children = self.connection.query_tree(parent)?.reply()?.children;
        let asked: Vec<_> = children.iter().map(|child| self.connection.get_window_attributes(*child)).collect();
        for (child, attributes) in children.into_iter().zip(asked) {
            let Ok(attributes) = attributes?.reply() else { continue };
            if attributes.map_state != MapState::VIEWABLE || attributes.class == WindowClass::INPUT_ONLY {
                continue;
            }
            if self.is_of(clients, child) {
                found.extend(self.surface(child, attributes.override_redirect).ok().flatten());
            } else if depth > 1 {
                let _ = self.search(child, clients, depth - 1, found);
            }
        }
        Ok(())
    }

    fn surface(&self, id: Window, is_popup: bool) -> Outcome<Option<Surface>> {
        let (size, place) =
            (self.connection.get_geometry(id)?, self.connection.translate_coordinates(id, self.root, 0, 0)?);
        let (size, place) = (size.reply()?, place.reply()?);
        let frame = Rect { left: 0.0, top: 0.0, right: size.width.into(), bottom: size.height.into() };
        let frame = frame.mapped(1.0, place.dst_x.into(), place.dst_y.into());
        let is_tooltip =
            self.numbers(id, self.atoms._NET_WM_WINDOW_TYPE)?.contains(&self.atoms._NET_WM_WINDOW_TYPE_TOOLTIP);
        // Toolkits keep helper windows of a pixel, or off the screen.
        if is_tooltip || frame.area() <= 1.0 || frame.right <= 0.0 || frame.bottom <= 0.0 {
            return Ok(None);
        }
        let content =
            match self.numbers(id, self.atoms._GTK_FRAME_EXTENTS)?.into_iter().map(f64::from).collect::<Vec<_>>()[..] {
                [left, right, top, bottom] => Rect {
                    left: frame.left + left,
                    top: frame.top + top,
                    right: frame.right - right,
                    bottom: frame.bottom - bottom,
                },
                _ => frame,
            };
        let is_modal = self.numbers(id, self.atoms._NET_WM_STATE)?.contains(&self.atoms._NET_WM_STATE_MODAL);
        Ok(Some(Surface { is_modal, id, frame, content, title: self.title(id)?, is_popup }))
    }

    /// The windows under a point, from the outermost in.
    pub(super) fn stack_at(&self, x: i16, y: i16) -> Outcome<Vec<Window>> {
        let mut stack = Vec::new();
        loop {
            let inner = self
                .connection
                .translate_coordinates(self.root, *stack.last().unwrap_or(&self.root), x, y)?
                .reply()?
                .child;
            if inner == NONE {
                return Ok(stack);
            }
            stack.push(inner);
        }
    }

    pub(super) fn cover(&self, x: i16, y: i16) -> Outcome<Option<String>> {
        let (stack, clients) = (self.stack_at(x, y)?, self.clients()?);
        if stack.iter().any(|window| self.is_of(&clients, *window)) {
            return Ok(None);
        }
        let title = stack.iter().rev().filter_map(|window| self.title(*window).ok()).find(|title| !title.is_empty());
        Ok(Some(match (title, stack.first()) {
            (Some(title), _) => format!("the window \"{title:.80}\" of another program"),
            (None, Some(window)) => format!("the window {window:#x} of another program"),
            (None, None) => "the edge of its window or of the screen".into(),
        }))
    }

    pub(super) fn pointer(&self) -> Outcome<(i16, i16)> {
        let pointer = self.connection.query_pointer(self.root)?.reply()?;
        Ok((pointer.root_x, pointer.root_y))
    }

    /// The window that keys go to, unless that is none in particular.
    pub(super) fn focus(&self) -> Outcome<Option<Window>> {
        Ok(Some(self.connection.get_input_focus()?.reply()?.focus)
            .filter(|focus| ![NONE, POINTER_ROOT, self.root].contains(focus)))
    }

    pub(super) fn has_popup(&self) -> Outcome<bool> {
        Ok(self.surfaces()?.iter().any(|surface| surface.is_popup))
    }

    pub(super) fn has_keyboard(&self) -> Outcome<bool> {
        Ok(self.focus()?.map_or(Ok(false), |focus| self.owns(focus))? || self.has_popup()?)
    }

    /// An open menu would be covered or dismissed by this, and has the input already.
    pub(super) fn raise(&self, window: Window) -> Outcome<()> {
        if self.has_popup()? {
            return Ok(());
        }
        let connection = &self.connection;
        if self.numbers(self.root, self.atoms._NET_SUPPORTING_WM_CHECK)?.is_empty() {
            connection
                .configure_window(window, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?
                .ignore_error();
            let focus = self.focus()?;
            let holder = focus.and_then(|focus| Some(connection.query_tree(focus).ok()?.reply().ok()?.parent));
            // A toolkit hands the focus on to a small window inside its own.
            if ![focus, holder].contains(&Some(window)) {
                connection.set_input_focus(InputFocus::PARENT, window, CURRENT_TIME)?.ignore_error();
            }
        } else {
            // From a pager, which a window manager obeys.
            let request =
                ClientMessageEvent::new(32, window, self.atoms._NET_ACTIVE_WINDOW, [2, CURRENT_TIME, 0, 0, 0]);
            connection
                .send_event(
                    false,
                    self.root,
                    EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY,
                    request,
                )?
                .ignore_error();
        }
        self.focus().map(drop)
    }
}
