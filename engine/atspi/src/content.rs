//! What an object says: its text, its value, and the label that stands for it.

use std::collections::HashMap;

use atspi::{RelationType, State};
use glassledger_schemas::limits::TEXT_UNITS;
use glassledger_schemas::reply::Facts;

use crate::bus::{ACCESSIBLE, Address, Miss, Object};
use crate::peer::{Peer, Toolkit, optional};
use crate::roles::Basics;

pub(crate) const VALUE: &str = "org.a11y.atspi.Value";
const TEXT: &str = "org.a11y.atspi.Text";
/// For `GetStringAtOffset`.
const LINE: u32 = 3;
const BULLETS: [char; 5] = ['●', '•', '∗', '✱', '*'];

impl Peer {
    pub(crate) async fn facts(&self, object: Object<'_>, basics: &Basics, role: &'static str) -> Result<Facts, Miss> {
        let mut facts = basics.facts(self.toolkit, role);
        let is_prose = matches!(role, "text" | "paragraph" | "heading" | "status" | "timer");
        if (is_prose || matches!(role, "textbox" | "spinbutton")) && basics.offers("Text") {
            let text = self.text(object, is_prose, facts.protected).await?;
            facts.protected |= role == "textbox" && self.shows_bullets(object, basics, &text).await?;
            facts.value = Some(text);
        } else if basics.offers("Value") && role != "generic" {
            let value = optional(object.get::<f64>(VALUE, "CurrentValue").await)?;
            facts.value = value.map(|value| ((value * 1e6).round() / 1e6).to_string());
        } else if role == "combobox" {
            facts.value = self.chosen(object, basics).await?;
        }
        if role == "tab" && self.toolkit == Toolkit::Gtk4 {
            facts.title = facts.title.filter(|title| title != "Tab").map(|title| title.replacen('_', "", 1));
        }
        if role == "text" && facts.value.is_none() {
            facts.value = facts.title.take();
        }
        facts.title.take_if(|title| (is_prose || role == "combobox") && Some(&*title) == facts.value.as_ref());
        if facts.title.is_none() && matches!(role, "textbox" | "spinbutton" | "combobox" | "slider" | "switch") {
            facts.title = self.label(object, role).await?;
        }
        Ok(facts)
    }

    /// GTK 4 gives nothing unless it is told the real length.
    async fn text(&self, object: Object<'_>, is_short: bool, is_protected: bool) -> Result<String, Miss> {
        let end = match is_short && self.toolkit != Toolkit::Gtk4 {
            true => -1,
            false => object.get::<i32>(TEXT, "CharacterCount").await?.min(16 * TEXT_UNITS as i32),
        };
        let text = if end == 0 { String::new() } else { object.call(TEXT, "GetText", &(0, end)).await? };
        // Of a password Qt gives the length alone.
        Ok(if is_protected && text.is_empty() { BULLETS[0].to_string().repeat(end.max(0) as usize) } else { text })
    }

    /// GTK 4 gives out the text of an entry that hides it. Only what it says is drawn gives that away.
    async fn shows_bullets(&self, object: Object<'_>, basics: &Basics, text: &str) -> Result<bool, Miss> {
        if self.toolkit != Toolkit::Gtk4 || text.is_empty() || basics.has(State::MultiLine) {
            return Ok(false);
        }
        let drawn = optional(object.call::<(String, i32, i32)>(TEXT, "GetStringAtOffset", &(0, LINE)).await)?;
        Ok(drawn.is_some_and(|(drawn, ..)| {
            drawn != text && !drawn.is_empty() && drawn.chars().all(|it| BULLETS.contains(&it))
        }))
    }

    async fn chosen(&self, object: Object<'_>, basics: &Basics) -> Result<Option<String>, Miss> {
        match self.toolkit {
            Toolkit::Qt => Ok(basics.title()),
            Toolkit::Gtk4 => Ok(None),
            Toolkit::Atk => {
                match optional(object.call::<(Address,)>("org.a11y.atspi.Selection", "GetSelectedChild", &(0,)).await)?
                {
                    Some((chosen,)) => self.name_of(chosen).await,
                    None => Ok(None),
                }
            }
        }
    }

    /// The text of the label that stands for a control, or else of its placeholder.
    async fn label(&self, object: Object<'_>, role: &str) -> Result<Option<String>, Miss> {
        let relations = optional(object.call::<Vec<(u32, Vec<Address>)>>(ACCESSIBLE, "GetRelationSet", &()).await)?;
        let mut labels = relations.into_iter().flatten().filter(|(kind, _)| *kind == RelationType::LabelledBy as u32);
        match labels.next().and_then(|(_, labels)| labels.into_iter().next()) {
            Some(label) => self.name_of(label).await,
            None if role == "textbox" => {
                let attributes =
                    optional(object.call::<HashMap<String, String>>(ACCESSIBLE, "GetAttributes", &()).await)?;
                Ok(attributes.and_then(|mut all| all.remove("placeholder-text")))
            }
            None => Ok(None),
        }
    }

    async fn name_of(&self, (owner, path): Address) -> Result<Option<String>, Miss> {
        if path.ends_with("/null") {
            return Ok(None);
        }
        let name = optional(self.object(&(owner, path.to_string())).get::<String>(ACCESSIBLE, "Name").await)?;
        Ok(name.filter(|name| !name.is_empty()))
    }
}
