//! Whether an object is part of what the app shows. No toolkit's states say so by themselves.

use atspi::{Role, State};
use glassledger_native::seam::{Id, ROOT};
use glassledger_surface::geometry::Rect;

use crate::bus::{Miss, Object};
use crate::peer::{Peer, Toolkit};
use crate::read::Parent;
use crate::roles::Basics;

impl Peer {
    /// What is merely scrolled away counts as shown.
    pub(crate) async fn is_shown(
        &self,
        id: Id,
        object: Object<'_>,
        basics: &Basics,
        parent: Parent,
    ) -> Result<bool, Miss> {
        let is_visible = basics.has(State::Visible);
        Ok(match self.toolkit {
            Toolkit::Gtk4 if parent.id == ROOT => is_visible,
            Toolkit::Gtk4 => is_visible && self.is_mapped(object).await?,
            // Qt 5 says of a combo box's list that it is showing, open or not.
            Toolkit::Qt if parent.is_combo_box && basics.has(State::ManagesDescendants) => {
                let own = self.extents(object).await?.filter(|own| own.area() > 0.0);
                own.is_some() && (self.display.is_none() || (is_visible && self.is_open(id).await?))
            }
            _ if basics.has(State::Showing) => true,
            Toolkit::Qt => is_visible || parent.is_collection,
            Toolkit::Atk if !is_visible || parent.id == ROOT || basics.is(&[Role::ScrollBar]) => false,
            Toolkit::Atk if parent.is_collection && basics.has(State::Transient) => true,
            // GTK 3 gives no place to what is scrolled away, nor to what is behind a tab or folded to nothing.
            Toolkit::Atk => {
                self.extents(object).await?.is_some() || (parent.is_scrolled && self.has_room(parent.id).await?)
            }
        })
    }

    /// Whether a popup is where this list is. A closed list stays where it was last shown.
    async fn is_open(&self, list: Id) -> Result<bool, Miss> {
        let popups = self.popups().await;
        let own = if popups.is_empty() { None } else { self.place(&[self.path(list)]).await?[0] };
        let fills = |own: Rect, popup: Rect| popup.grown(2.0).meet(own) == Some(own) && own.area() * 2.0 > popup.area();
        Ok(own.is_some_and(|own| popups.iter().any(|popup| fills(own, *popup))))
    }

    fn path(&self, id: Id) -> Vec<Id> {
        let above = std::iter::successors(Some(id), |id| Some(self.known(*id).parent.id)).take_while(|id| *id != ROOT);
        let mut path: Vec<_> = above.take(256).collect();
        path.reverse();
        path
    }
}
