//! From an action's arguments to the gesture that a driver performs.

use glassledger_schemas::command::{Act, Action};
use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::Gesture;
use glassledger_surface::tree::Node;

use super::arguments::{self, bad};

/// Refuses arguments that the action lacks, and those that it would ignore.
pub(super) fn from_arguments(asked: &Act) -> Result<Gesture, Error> {
    let action = asked.action;
    for (name, given, owner) in [
        ("text", asked.text.is_some(), Action::Type),
        ("secret", asked.secret == Some(true), Action::Type),
        ("submit", asked.submit == Some(true), Action::Type),
        ("key", asked.key.is_some(), Action::Key),
        ("value", asked.value.is_some(), Action::Select),
    ] {
        if given && action != owner {
            return Err(bad(format!("`{name}` goes with the action {owner}, not {action}")));
        }
    }
    let needed = |name: &str, given: &Option<String>| match given {
        Some(given) => arguments::text(name, given).map(str::to_owned),
        None => Err(bad(format!("the action {action} needs `{name}`"))),
    };
    Ok(match action {
        Action::Press | Action::Pick => Gesture::Press,
        Action::Increment | Action::Decrement => Gesture::Step { up: action == Action::Increment },
        Action::ShowMenu => Gesture::ShowMenu,
        Action::Confirm => Gesture::Key("Enter".into()),
        Action::Cancel => Gesture::Key("Escape".into()),
        Action::Key => Gesture::Key(needed("key", &asked.key)?),
        Action::Select => Gesture::Select(needed("value", &asked.value)?),
        Action::Type => Gesture::Type {
            text: needed("text", &asked.text)?,
            secret: asked.secret.unwrap_or_default(),
            submit: asked.submit.unwrap_or_default(),
        },
        _ => return Err(bad(format!("this version cannot {action}"))),
    })
}

/// Refuses to step what has no steps, where an arrow key would scroll the page and pass for an effect.
pub(super) fn fits(gesture: &Gesture, target: &Node) -> Result<(), Error> {
    let ranged = matches!(target.facts.role.as_str(), "slider" | "spinbutton" | "scrollbar" | "separator");
    match gesture {
        Gesture::Step { .. } if !ranged => {
            Err(Error::new(Code::ActFailed, format!("{} has no value to step", target.describe()))
                .with_remedy("Increment and decrement are for a slider or a spinbutton; press a button instead."))
        }
        Gesture::Step { .. } if target.facts.readonly => {
            Err(Error::new(Code::Disabled, format!("{} is read-only", target.describe())))
        }
        _ => Ok(()),
    }
}
