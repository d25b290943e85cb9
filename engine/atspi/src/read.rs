//! Reading one object, from what was fetched in bulk where the toolkit offers that.

use std::collections::HashMap;

use atspi::zbus::zvariant::OwnedObjectPath;
use atspi::{Role, State};
use futures_util::{StreamExt, TryStreamExt, stream};
use glassledger_native::seam::{Element, Id, ROOT, Reading};
use glassledger_schemas::limits::LISTED_CHILDREN;

use crate::bus::{ACCESSIBLE, Address, Miss, Object};
use crate::lock;
use crate::peer::{PIPELINE, Peer, Toolkit, optional};
use crate::roles::Basics;

/// Stands, after a list's own path, for the children that were left unread.
const REMAINDER: &str = "#remainder";
pub(crate) const COLLECTIONS: [Role; 5] = [Role::Table, Role::Tree, Role::TreeTable, Role::List, Role::ListBox];

/// What the last reading of an object, and of its parent, left behind.
#[derive(Debug, Clone, Default)]
pub(crate) struct Known {
    pub(crate) basics: Basics,
    pub(crate) role: &'static str,
    pub(crate) clips: bool,
    pub(crate) parent: Parent,
    identifier: Option<Option<String>>,
    /// It has hidden its text at some time, so that text stays a secret when it is revealed.
    is_secret: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Parent {
    pub(crate) id: Id,
    /// This child's place, and how many there are.
    pub(crate) place: (usize, usize),
    /// Its first child.
    pub(crate) first: Id,
    pub(crate) is_collection: bool,
    pub(crate) is_combo_box: bool,
    is_scroll_bar: bool,
    /// It lies in a scrolling area, and shows its children.
    pub(crate) is_scrolled: bool,
    is_disabled: bool,
}

/// The app's own list of its objects, as of the start of the last walk. It lacks some. Qt's is empty, and
/// GTK 4's has other parents than the objects themselves name.
pub(crate) struct Bulk {
    is_offered: bool,
    items: HashMap<String, (Basics, Option<Vec<Address>>)>,
}

type Item = (Address, Address, Address, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

impl Bulk {
    pub(crate) fn new(toolkit: Toolkit) -> Self {
        Self { is_offered: toolkit == Toolkit::Atk, items: HashMap::new() }
    }

    /// An object's children are taken from the list only if each of their places is filled once.
    fn of(items: Vec<Item>) -> Self {
        let mut families: HashMap<OwnedObjectPath, Vec<(i32, Address)>> = HashMap::new();
        for (own, _, (_, parent), index, ..) in &items {
            families.entry(parent.clone()).or_default().push((*index, own.clone()));
        }
        let items = items.into_iter().map(|((_, path), _, _, _, count, interfaces, name, role, _, states)| {
            let mut family = families.remove(&path).unwrap_or_default();
            family.sort_unstable_by_key(|(index, _)| *index);
            let is_whole = count >= 0 && family.iter().map(|(index, _)| *index).eq(0..count);
            let children = is_whole.then(|| family.into_iter().map(|(_, child)| child).collect());
            (path.to_string(), (Basics { role, name, states: bits(&states), interfaces: short(interfaces) }, children))
        });
        Self { is_offered: true, items: items.collect() }
    }
}

fn bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word))
}

fn short(interfaces: Vec<String>) -> Vec<String> {
    interfaces.iter().filter_map(|name| name.strip_prefix("org.a11y.atspi.").map(str::to_owned)).collect()
}

async fn states(object: Object<'_>) -> Result<u64, Miss> {
    object.call::<Vec<u32>>(ACCESSIBLE, "GetState", &()).await.map(|words| bits(&words))
}

impl Peer {
    pub(crate) async fn fetch_bulk(&self) -> Result<(), Miss> {
        if lock(&self.bulk).is_offered {
            let cache = (self.owner.clone(), "/org/a11y/atspi/cache".to_owned());
            let fetched = match self.object(&cache).call("org.a11y.atspi.Cache", "GetItems", &()).await {
                Ok(items) => Bulk::of(items),
                // A large app may be too slow for this and still answer single questions.
                Err(_) => self.answers().await.map(|()| Bulk { is_offered: false, items: HashMap::new() })?,
            };
            *lock(&self.bulk) = fetched;
        }
        Ok(())
    }

    pub(crate) async fn reading(&self, id: Id, is_walk: bool) -> Result<Reading, Miss> {
        let Ok(name) = self.name(id) else { return Ok(Reading::Gone) };
        if name.1.ends_with(REMAINDER) {
            return Ok(Reading::Failed(format!(
                "a list has more than {LISTED_CHILDREN} children, and the rest are unread"
            )));
        }
        let (object, is_own) = (self.object(&name), name.0 == self.owner);
        let listed = if is_walk && is_own && id != ROOT { lock(&self.bulk).items.remove(&name.1) } else { None };
        match self.element(id, object, listed).await {
            Err(Miss::Declined(reason)) => Ok(match optional(states(object).await)? {
                Some(states) if states & State::Defunct as u64 == 0 => {
                    Reading::Failed(format!("an element could not be read: {reason:.120}"))
                }
                _ => Reading::Gone,
            }),
            Err(_) if !is_own => Ok(Reading::Failed("a part that another process draws does not answer".into())),
            other => other,
        }
    }

    async fn element(
        &self,
        id: Id,
        object: Object<'_>,
        listed: Option<(Basics, Option<Vec<Address>>)>,
    ) -> Result<Reading, Miss> {
        let known = self.known(id);
        let (is_listed, (mut basics, children)) = (listed.is_some(), listed.unwrap_or_default());
        if !is_listed {
            basics.states = states(object).await?;
        }
        if basics.has(State::Defunct) {
            return Ok(Reading::Gone);
        }
        if id != ROOT && !self.is_shown(id, object, &basics, known.parent).await? {
            return Ok(Reading::Hidden);
        }
        if !is_listed {
            let interfaces = async {
                match known.basics.interfaces.clone() {
                    unknown if unknown.is_empty() => object.call(ACCESSIBLE, "GetInterfaces", &()).await.map(short),
                    interfaces => Ok(interfaces),
                }
            };
            (basics.role, basics.name, basics.interfaces) =
                tokio::try_join!(object.call(ACCESSIBLE, "GetRole", &()), object.get(ACCESSIBLE, "Name"), interfaces)?;
        }
        let role = match basics.aria(self.toolkit, id != ROOT && known.parent.id == ROOT) {
            "generic" if known.parent.is_scroll_bar && basics.offers("Value") => "scrollbar",
            role => role,
        };
        let identifier = async {
            match known.identifier.clone() {
                Some(identifier) => Ok(identifier),
                None if role == "generic" => Ok(None),
                None => optional(object.get::<String>(ACCESSIBLE, "AccessibleId").await)
                    .map(|it| it.filter(|it| !it.is_empty())),
            }
        };
        let children = async {
            match children {
                Some(children) => Ok((children, false)),
                None => self.children(object, &basics).await,
            }
        };
        let (mut facts, identifier, (children, is_cut)) =
            tokio::try_join!(self.facts(object, &basics, role), identifier, children)?;
        let clips = basics.is(&[Role::ScrollPane])
            || (self.toolkit == Toolkit::Qt && self.scrolls_in_qt(&basics, &children).await?);
        // GTK 4 calls a widget sensitive although what holds it is not.
        let is_disabled =
            self.toolkit == Toolkit::Gtk4 && id != ROOT && (known.parent.is_disabled || !basics.has(State::Sensitive));
        facts.disabled |= is_disabled && !matches!(role, "generic" | "text" | "img");
        facts.identifier.clone_from(&identifier);
        facts.protected |= known.is_secret;
        // Qt tells only the X server that a dialog is modal.
        let modal = match self.toolkit {
            Toolkit::Qt if id != ROOT && known.parent.id == ROOT && known.parent.place.1 > 1 && role != "menu" => {
                self.window_of(id).await?.map_or(role == "alertdialog", |window| window.is_modal)
            }
            _ => basics.is_modal(),
        };

        let (is_collection, is_scroll_bar) = (basics.is(&COLLECTIONS), basics.is(&[Role::ScrollBar]));
        let is_shut = role.starts_with("menu")
            || (role == "tab" && !basics.has(State::Selected))
            || facts.expanded == Some(false);
        let is_scrolled = (clips || known.parent.is_scrolled) && !is_shut;
        let objects = &mut *lock(&self.objects);
        let real = children.iter().filter(|(_, path)| !path.ends_with("/null"));
        // A Qt tree makes new objects each time that it is asked, so its rows go by their places.
        let is_fleeting = self.toolkit == Toolkit::Qt && basics.is(&[Role::Tree]);
        let ids = real.enumerate().map(|(index, (owner, path))| match is_fleeting {
            true => objects.id_in_place(&format!("{}#{index}", object.path), owner, path),
            false => objects.id(owner, path),
        });
        let mut ids: Vec<_> = ids.collect();
        ids.extend(is_cut.then(|| objects.id(object.owner, &format!("{}{REMAINDER}", object.path))));
        for (index, child) in ids.iter().enumerate() {
            let parent = Parent {
                id,
                place: (index, ids.len()),
                first: ids[0],
                is_combo_box: role == "combobox",
                is_collection,
                is_scroll_bar,
                is_scrolled,
                is_disabled,
            };
            objects.known.entry(*child).and_modify(|(_, known)| known.parent = parent);
        }
        let (active, is_secret) = (basics.has(State::Active), facts.protected);
        objects.known.entry(id).and_modify(|(_, own)| {
            *own = Known { basics, role, clips, identifier: Some(identifier), is_secret, parent: own.parent }
        });
        Ok(Reading::Element(Element { facts, children: ids, clips, modal, active }))
    }

    /// The children, and whether there are more.
    async fn children(&self, object: Object<'_>, basics: &Basics) -> Result<(Vec<Address>, bool), Miss> {
        let may_be_long = basics.is(&COLLECTIONS) || basics.has(State::ManagesDescendants);
        if may_be_long && object.get::<i32>(ACCESSIBLE, "ChildCount").await? > LISTED_CHILDREN as i32 {
            let child = |index: i32| async move {
                object.call::<(Address,)>(ACCESSIBLE, "GetChildAtIndex", &(index,)).await.map(|it| it.0)
            };
            return Ok((
                stream::iter(0..LISTED_CHILDREN as i32).map(child).buffered(PIPELINE).try_collect().await?,
                true,
            ));
        }
        Ok((object.call(ACCESSIBLE, "GetChildren", &()).await?, false))
    }

    /// Qt has no role for a scrolling area. Its last child is the box that holds a scroll bar.
    async fn scrolls_in_qt(&self, basics: &Basics, children: &[Address]) -> Result<bool, Miss> {
        let is_candidate = basics.is(&[Role::Filler, Role::Panel]) && (2..=4).contains(&children.len());
        let Some((owner, path)) = children.last().filter(|_| is_candidate) else { return Ok(basics.is(&COLLECTIONS)) };
        let holder = (owner.clone(), path.to_string());
        let held = optional(self.object(&holder).call::<Vec<Address>>(ACCESSIBLE, "GetChildren", &()).await)?;
        let Some([(owner, path)]) = held.as_deref() else { return Ok(false) };
        let role =
            optional(self.object(&(owner.clone(), path.to_string())).call::<u32>(ACCESSIBLE, "GetRole", &()).await)?;
        Ok(role == Some(Role::ScrollBar as u32))
    }
}
