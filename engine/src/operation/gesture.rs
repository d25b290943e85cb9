//! From an action's arguments to the gesture that a driver performs.

use std::path::{Path, PathBuf};

use glassledger_schemas::caller::secret_variable;
use glassledger_schemas::command::{Act, Action, Stored};
use glassledger_schemas::limits::UPLOAD_FILES;
use glassledger_schemas::{Code, Error, Selector};
use glassledger_surface::driver::{Gesture, Scroll};
use glassledger_surface::selector;
use glassledger_surface::tree::{Node, Tree};

use super::{Context, resolve};
use crate::arguments::{self, bad};
use crate::home::Home;
use crate::session::Session;
use crate::vault::{Secret, Shelf};

/// Further than any page is long.
const ALL_THE_WAY: f64 = 30_000_000.0;

/// Refuses arguments that the action would ignore, and returns the selector of its target.
pub(crate) fn validate(asked: &Act) -> Result<Selector, Error> {
    use Action::{Drag, Key, Scroll, Select, Type, Upload};
    let action = asked.action;
    for (name, given, owners) in [
        ("text", asked.text.is_some(), &[Type][..]),
        ("secretRef", asked.secret_ref.is_some(), &[Type]),
        ("secret", asked.secret == Some(true), &[Type]),
        ("submit", asked.submit == Some(true), &[Type]),
        ("key", asked.key.is_some(), &[Key]),
        ("value", asked.value.is_some(), &[Select]),
        ("to", asked.to.is_some(), &[Drag, Scroll]),
        ("by", asked.by.is_some(), &[Scroll]),
        ("across", asked.across.is_some(), &[Scroll]),
        ("files", asked.files.is_some(), &[Upload]),
    ] {
        if given && !owners.contains(&action) {
            return Err(bad(format!("`{name}` goes with the action {}, not {action}", owners[0])));
        }
    }
    arguments::patterns("expectRequests", asked.expect_requests.as_deref().unwrap_or_default())?;
    asked.to.iter().try_for_each(selector::validate)?;
    if asked.selector == Selector::default() && action.defaults_to_page() {
        return Ok(resolve::whole_page());
    }
    selector::validate(&asked.selector).map(|()| asked.selector.clone())
}

/// The secret that the action is to type, if it names one: from the caller's environment, or else from the vault.
pub(super) fn stored_secret(context: &Context, asked: &Act) -> Result<Option<Secret>, Error> {
    let Some(name) = &asked.secret_ref else { return Ok(None) };
    if asked.text.is_some() {
        return Err(bad("give `text` or `secretRef`, not both"));
    }
    let shelf = Shelf::new(&context.home, Stored::Secret);
    if let Some(value) = context.caller.secrets.get(&secret_variable(name)) {
        return Ok(Some(Secret { value: value.clone(), origin: None }));
    }
    serde_json::from_slice(&shelf.read(name)?).map(Some).map_err(|_| shelf.damaged(name))
}

/// The gesture, or `None` if it goes to another element, which [`aim`] then finds.
pub(super) fn from_arguments(home: &Home, asked: &Act, stored: Option<&Secret>) -> Result<Option<Gesture>, Error> {
    let action = asked.action;
    let missing = |name: &str| bad(format!("the action {action} needs `{name}`"));
    let needed = |name: &str, given: Option<&String>| {
        arguments::text(name, given.ok_or_else(|| missing(name))?).map(str::to_owned)
    };
    let end = asked.to.as_ref().and_then(|to| to.reference.as_deref());
    Ok(Some(match action {
        Action::Press | Action::Pick => Gesture::Press,
        Action::DoublePress => Gesture::DoublePress,
        Action::Hover => Gesture::Hover,
        Action::Increment | Action::Decrement => Gesture::Step { up: action == Action::Increment },
        Action::ShowMenu => Gesture::ShowMenu,
        Action::Confirm => Gesture::Key("Enter".into()),
        Action::Cancel => Gesture::Key("Escape".into()),
        Action::Key => Gesture::Key(needed("key", asked.key.as_ref())?),
        Action::Select => Gesture::Select(needed("value", asked.value.as_ref())?),
        Action::Type => Gesture::Type {
            text: needed("text", stored.map(|secret| &secret.value).or(asked.text.as_ref()))?,
            secret: stored.is_some() || asked.secret == Some(true),
            submit: asked.submit == Some(true),
        },
        Action::Upload => Gesture::Upload(uploads(home, asked.files.as_deref().ok_or_else(|| missing("files"))?)?),
        Action::Scroll if asked.to.is_some() && asked.by.or(asked.across).is_some() => {
            return Err(bad("give `to` or a distance, not both"));
        }
        Action::Scroll if end == Some("top") => Gesture::Scroll(Scroll::By { x: 0.0, y: -ALL_THE_WAY }),
        Action::Scroll if end == Some("bottom") => Gesture::Scroll(Scroll::By { x: 0.0, y: ALL_THE_WAY }),
        Action::Drag | Action::Scroll if asked.to.is_some() => return Ok(None),
        Action::Scroll if asked.by.or(asked.across).is_none() => Gesture::Scroll(Scroll::Page),
        Action::Scroll => {
            let distance = |name, given: Option<f64>| {
                arguments::within(name, given.unwrap_or_default(), -ALL_THE_WAY..=ALL_THE_WAY)
            };
            Gesture::Scroll(Scroll::By { x: distance("across", asked.across)?, y: distance("by", asked.by)? })
        }
        Action::Drag => return Err(missing("to")),
        _ => return Err(bad(format!("this version cannot {action}"))),
    }))
}

/// The gesture of a drag or a scroll that goes to another element.
pub(super) async fn aim(session: &mut Session, tree: &Tree, asked: &Act) -> Result<Gesture, Error> {
    let goal = resolve::one(session, tree, asked.to.as_ref().unwrap_or(&asked.selector), Code::ActFailed).await?;
    Ok(if asked.action == Action::Drag { Gesture::Drag(goal) } else { Gesture::Scroll(Scroll::To(goal)) })
}

fn uploads(home: &Home, files: &[String]) -> Result<Vec<PathBuf>, Error> {
    arguments::within("files.length", files.len(), 1..=UPLOAD_FILES)?;
    let private = home.path().canonicalize().unwrap_or_else(|_| home.path().to_owned());
    let usable = |given: &String| {
        let refuse = |reason: &str| {
            bad(format!("the file {given} {reason}")).with_remedy("Give the absolute path of a readable file.")
        };
        if !Path::new(given).is_absolute() {
            return Err(refuse("is not named by an absolute path"));
        }
        let real = Path::new(given).canonicalize().map_err(|error| refuse(&format!("cannot be read: {error}")))?;
        match () {
            () if real.starts_with(&private) => Err(refuse("lies in the state folder, which holds the signing key")),
            () if !real.is_file() || std::fs::File::open(&real).is_err() => Err(refuse("is not a readable file")),
            () => Ok(real),
        }
    };
    files.iter().map(usable).collect()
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
