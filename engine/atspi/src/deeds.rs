//! Having an object do something, by the name that its toolkit has for it.

use std::time::{Duration, Instant};

use atspi::State;
use atspi::zbus::zvariant::Value;
use futures_util::future::try_join_all;
use glassledger_native::seam::{Deed, Id, ROOT};

use crate::bus::{Miss, Object};
use crate::content::VALUE;
use crate::lock;
use crate::peer::{Peer, Toolkit, connect_directly, optional};
use crate::read::Known;

const ACTION: &str = "org.a11y.atspi.Action";
/// GTK 4 and Qt show a button as pressed for this long before they call its handler.
const GTK4_PRESS: Duration = Duration::from_millis(250);
const QT_PRESS: Duration = Duration::from_millis(100);
/// How long a reply is waited for before the app is asked whether it is still there.
const REPLYING: Duration = Duration::from_millis(100);
/// A handler that has put up no modal window by then has returned.
const RETURNING: Duration = Duration::from_secs(5);
const MOST_ACTIONS: i32 = 64;

#[derive(Debug, Clone)]
pub(crate) enum Means {
    Action(i32, Duration),
    SetValue(f64),
    SetText(String),
    GrabFocus,
    /// Through the parent.
    Select,
}

impl Means {
    pub(crate) fn delay(&self) -> Duration {
        if let Self::Action(_, delay) = self { *delay } else { Duration::ZERO }
    }
}

impl Peer {
    /// While its handler runs a dialog, a connection must be neither used nor closed: with anything waiting on it, ATK
    /// deadlocks the app at the next key.
    pub(crate) fn release_spent(&self, alive: &dyn Fn(Id) -> bool) {
        let is_dialog = |id: Id, known: &Known| alive(id) && known.parent.id == ROOT && known.basics.has(State::Modal);
        if !lock(&self.spent).is_empty()
            && !lock(&self.objects).known.iter().any(|(id, (_, known))| is_dialog(*id, known))
        {
            lock(&self.spent).retain(|(used, _)| used.elapsed() < RETURNING);
        }
    }

    pub(crate) async fn means(&self, id: Id, deed: &Deed) -> Result<Option<Means>, Miss> {
        let (known, name) = (self.known(id), self.name(id)?);
        let (basics, object, has_pointer) = (&known.basics, self.object(&name), self.display.is_some());
        let is_field = matches!(known.role, "textbox" | "spinbutton");
        let is_row = matches!(known.role, "cell" | "option" | "listitem" | "treeitem" | "row");
        let names: &[&str] = match deed {
            Deed::Press if is_field => &[],
            // A row's own actions edit or open it, where a click selects it.
            Deed::Press if is_row && has_pointer => &[],
            // Qt's own action would open a disabled tab, and would leave a menu open after its item has run.
            Deed::Press
                if self.toolkit == Toolkit::Qt
                    && has_pointer
                    && (known.role == "tab" || self.known(known.parent.id).role == "menu") =>
            {
                &[]
            }
            // Qt's toggle changes the box without the signal that a click sends.
            Deed::Press if self.toolkit == Toolkit::Qt && has_pointer => &["press", "showmenu"],
            Deed::Press if is_row => &["toggle"],
            Deed::Press => &["click", "press", "toggle", "jump", "showmenu", "activate"],
            // Qt would step a field by a tenth of its range.
            Deed::Increment | Deed::Decrement if is_field && has_pointer => &[],
            Deed::Increment => &["increase"],
            Deed::Decrement => &["decrease"],
            Deed::ShowMenu => &["showmenu", "showcontextmenu", "menu"],
            Deed::Confirm if is_field || is_row => &["activate"],
            Deed::Focus => &["setfocus"],
            _ => &[],
        };
        if !names.is_empty() && basics.offers("Action") {
            let count = optional(object.get::<i32>(ACTION, "NActions").await)?.unwrap_or_default().min(MOST_ACTIONS);
            let own = (0..count)
                .map(|index| async move { optional(object.call::<String>(ACTION, "GetName", &(index,)).await) });
            let own = try_join_all(own).await?;
            let index =
                |name: &&str| own.iter().position(|own| own.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name)));
            if let Some(index) = names.iter().find_map(index) {
                let delay = match self.toolkit {
                    Toolkit::Gtk4 if *deed == Deed::Press => GTK4_PRESS,
                    Toolkit::Qt if *deed == Deed::Press => QT_PRESS,
                    _ => Duration::ZERO,
                };
                return Ok(Some(Means::Action(index as i32, delay)));
            }
        }
        Ok(match deed {
            Deed::Increment | Deed::Decrement if basics.offers("Value") => {
                let number =
                    async |property| optional(object.get::<f64>(VALUE, property).await).map(Option::unwrap_or_default);
                let (now, least, most, step) = tokio::try_join!(
                    number("CurrentValue"),
                    number("MinimumValue"),
                    number("MaximumValue"),
                    number("MinimumIncrement")
                )?;
                // GTK 4 does not say what a step is. A field's own is had from the arrow keys.
                let step = Some(step).filter(|step| *step > 0.0).or((!is_field).then_some((most - least) / 100.0));
                step.map(|step| {
                    Means::SetValue(
                        (if *deed == Deed::Increment { now + step } else { now - step }).max(least).min(most),
                    )
                })
            }
            Deed::SetText(text) if basics.offers("EditableText") => Some(Means::SetText(text.clone())),
            Deed::Focus if self.toolkit == Toolkit::Atk && basics.has(State::Focusable) => Some(Means::GrabFocus),
            Deed::Press
                if !has_pointer
                    && basics.has(State::Selectable)
                    && self.known(known.parent.id).basics.offers("Selection") =>
            {
                Some(Means::Select)
            }
            _ => None,
        })
    }

    /// A handler may run a dialog before it returns. ATK then answers nothing more on the connection that called it,
    /// so that is one of its own. Qt answers all else, and the call itself only when the dialog has closed.
    pub(crate) async fn employ(&self, id: Id, means: Means) -> Result<bool, Miss> {
        let parent = self.known(id).parent;
        let name = self.name(if let Means::Select = means { parent.id } else { id })?;
        let own = match self.direct_address().filter(|_| name.0 == self.owner) {
            Some(address) => connect_directly(address).await,
            None => None,
        };
        let usual = self.object(&name);
        let object = Object { connection: own.as_ref().unwrap_or(usual.connection), ..usual };
        let call = async {
            match &means {
                Means::Action(index, _) => object.call_patiently(ACTION, "DoAction", &(index,)).await,
                Means::SetText(text) => {
                    object.call_patiently("org.a11y.atspi.EditableText", "SetTextContents", &(text,)).await
                }
                Means::GrabFocus => object.call_patiently("org.a11y.atspi.Component", "GrabFocus", &()).await,
                Means::Select => {
                    object.call_patiently("org.a11y.atspi.Selection", "SelectChild", &(parent.place.0 as i32,)).await
                }
                Means::SetValue(value) => {
                    let body = (VALUE, "CurrentValue", Value::F64(*value));
                    object.call_patiently::<()>("org.freedesktop.DBus.Properties", "Set", &body).await.map(|()| true)
                }
            }
        };
        let is_alive = async {
            tokio::time::sleep(REPLYING).await;
            self.answers().await
        };
        let taken = tokio::select! {
            biased;
            taken = call => optional(taken).map(|taken| taken == Some(true)),
            alive = is_alive => alive.map(|()| true),
        };
        lock(&self.spent).extend(own.map(|connection| (Instant::now(), connection)));
        taken
    }
}
