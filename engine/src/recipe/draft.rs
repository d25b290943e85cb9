//! A recipe from what a session did, as the ledger recorded it.

use glassledger_schemas::caller::secret_variable;
use glassledger_schemas::command::{Action, DialogAction, DraftRecipe, Property, Scalar};
use glassledger_schemas::event::{Intent, What};
use glassledger_schemas::limits::{STEPS, TITLE_UNITS};
use glassledger_schemas::pack::{Assertion, Outcome};
use glassledger_schemas::reply::Drafted;
use glassledger_schemas::{Code, Error, Event, Reply, Selector};
use glassledger_surface::lasting::holds_ref;
use glassledger_surface::secrets::MASK;
use glassledger_surface::text::cut;
use serde_json::{Value, json};

use super::file::VERSION;
use crate::arguments::{self, bad};
use crate::operation::Context;
use crate::source::root_id;

/// A session's events that are searched for its last load.
const SEARCHED: usize = 5000;
/// A recorded text that is this long and ends with an ellipsis was cut.
const CUT_UNITS: usize = 2047;

const PATIENCE_MS: u64 = 30_000;

#[derive(Default)]
struct Draft {
    /// Each step's kind and params.
    steps: Vec<(&'static str, Value)>,
    notes: Vec<String>,
    /// The session waited for something since the last step.
    has_waited: bool,
}

pub(crate) async fn draft(context: &Context, asked: &DraftRecipe) -> Result<Reply, Error> {
    let (named, root) = (asked.session.clone(), context.source_folder().as_deref().map(root_id));
    let found = context.journal.look(move |archive| {
        let session = match named {
            Some(name) => Some(name),
            None => archive.busiest(root.as_deref())?.or(archive.busiest(None)?),
        };
        session.map(|session| Ok((archive.since_load(&session, SEARCHED)?, session))).transpose()
    });
    let (events, session) = found.await?.unwrap_or_default();
    let (mut draft, mut start, mut intent) = (Draft::default(), Default::default(), None);
    for Event { what, dimension, .. } in events {
        match what {
            What::Attach { url, title, login, .. } => {
                draft.notes.extend(
                    login.map(|login| format!("The session began signed in. Run the recipe with --login {login}.")),
                );
                start = (url, title);
            }
            What::Goto { url, title } => {
                draft
                    .notes
                    .push("The steps before the session's last goto are left out, with whatever they stored.".into());
                start = (url, title);
            }
            What::Intent(stated) => intent = Some(*stated),
            What::Result(result) => {
                intent
                    .take()
                    .into_iter()
                    .for_each(|intent| draft.act(intent, result.pack.outcome(), dimension.clone()));
            }
            What::Dialog { action, dialog } => draft.answer(action, &dialog.kind),
            What::Assert { selector, lasting, pack, .. } => {
                pack.assertion
                    .into_iter()
                    .for_each(|made| draft.assert(lasting.clone().unwrap_or(selector.clone()), made));
            }
            What::Wait { .. } => draft.has_waited = true,
            What::Resize { .. } => draft.notes.push("A resize is left out. Run the recipe with --viewport.".into()),
            _ => {}
        }
    }
    let (Draft { steps, mut notes, .. }, (url, title)) = (draft, start);
    if steps.is_empty() {
        let whose =
            if session.is_empty() { "no session has".to_owned() } else { format!("the session {session} has not") };
        return Err(Error::new(
            Code::NoOperation,
            format!("{whose} acted or asserted with success since it loaded its page"),
        )
        .with_remedy("Act and assert first, or name another session with -s."));
    }
    if steps.len() > STEPS {
        return Err(bad(format!(
            "the session took {} steps since it loaded its page, and a recipe holds {STEPS}",
            steps.len()
        ))
        .with_remedy("Load the page again, and repeat only the steps that matter."));
    }
    if steps.iter().all(|(kind, _)| *kind != "assert") {
        notes.push(
            "The recipe asserts nothing, so its pass would prove no fix. Assert the result and draft it again.".into(),
        );
    }
    let name = match &asked.name {
        Some(name) => arguments::title("name", name, 0..=TITLE_UNITS)?,
        None => cut(&title, TITLE_UNITS),
    };
    // A step to a line, so that a change to the recipe reads well in a diff.
    let lines: Vec<_> =
        steps.iter().map(|(kind, params)| format!("    {}", json!({"kind": kind, "params": params}))).collect();
    let recipe = format!(
        "{{\n  \"schemaVersion\": \"{VERSION}\",\n  \"name\": {},\n  \"steps\": [\n{}\n  ]\n}}\n",
        json!(name),
        lines.join(",\n")
    );
    Ok(Reply::Drafted(Drafted { recipe, steps: steps.len(), session, url, notes }))
}

fn is_incomplete(text: &str) -> bool {
    text.contains(MASK) || (text.ends_with('…') && text.encode_utf16().count() >= CUT_UNITS)
}

impl Draft {
    /// A recipe has no step that waits, so the step after a wait is given the time.
    fn push(&mut self, kind: &'static str, mut params: Value) {
        if std::mem::take(&mut self.has_waited) {
            params["timeoutMs"] = PATIENCE_MS.into();
        }
        self.steps.push((kind, params));
    }

    fn act(&mut self, intent: Intent, outcome: Outcome, dimension: Option<String>) {
        let Intent { action, target, .. } = &intent;
        if matches!(outcome, Outcome::Fail | Outcome::Blocked) {
            return self.notes.push(format!("Left out {action} {target}, whose outcome was {outcome}."));
        }
        let (number, input) = (self.steps.len() + 1, intent.input.clone().unwrap_or_default());
        let mut params = json!({
            "action": action, "selector": intent.lasting.as_ref().unwrap_or(&intent.selector), "to": intent.to,
            "submit": intent.submit.then_some(true), "force": intent.force.then_some(true), "settleMs": intent.settle_ms,
            "expectRequests": Some(&intent.expect_requests).filter(|listed| !listed.is_empty()), "dimension": dimension,
            "allowInconclusive": (outcome == Outcome::Inconclusive).then_some(true),
        });
        match action {
            Action::Type if intent.secret_ref.is_some() || input.contains(MASK) => {
                let name = intent.secret_ref.clone().unwrap_or_else(|| secret_name(target.title.as_deref()));
                self.notes.push(format!(
                    "Step {number} types the secret {name}: set {}, or store it.",
                    secret_variable(&name)
                ));
                params["secretRef"] = name.into();
            }
            Action::Type | Action::Key | Action::Select => {
                if is_incomplete(&input) {
                    self.notes.push(format!("Step {number} holds only part of what was entered. Complete it."));
                }
                params[if *action == Action::Type {
                    "text"
                } else if *action == Action::Key {
                    "key"
                } else {
                    "value"
                }] = input.into();
            }
            Action::Upload => params["files"] = input.lines().collect(),
            Action::Scroll if intent.to.is_none() => {
                let distances = input.strip_prefix("by ").into_iter().flat_map(|both| both.split(", "));
                for (name, distance) in ["across", "by"].into_iter().zip(distances) {
                    params[name] =
                        distance.parse::<f64>().map(|distance| distance.round() as i64).unwrap_or_default().into();
                }
            }
            _ => {}
        }
        if outcome == Outcome::Inconclusive {
            self.notes.push(format!("Step {number} was inconclusive, and may be so again. Assert what it should do."));
        }
        params.as_object_mut().into_iter().for_each(|params| params.retain(|_, value| !value.is_null()));
        self.push("act", params);
    }

    fn answer(&mut self, action: DialogAction, kind: &str) {
        match self.steps.last_mut() {
            Some(("act", params)) if params.get("dialog").is_none() => params["dialog"] = json!(action),
            _ => self.notes.push(format!("Left out the answer to a {kind} that no single action opened.")),
        }
        if kind == "prompt" && action == DialogAction::Accept {
            self.notes.push(format!("Step {} answers a prompt. Give the answer in its dialogText.", self.steps.len()));
        }
    }

    fn assert(&mut self, selector: Selector, Assertion { property, expected, passed, .. }: Assertion) {
        let expected = match expected {
            _ if !passed => Err("it failed"),
            _ if holds_ref(&selector) => Err("only a ref names its element"),
            Scalar::Text(text) if is_incomplete(&text) => Err("the ledger does not hold all that it expects"),
            Scalar::Text(count) if property == Property::Count => Ok(count.parse().unwrap_or_default()),
            expected => Ok(json!(expected)),
        };
        match expected {
            Ok(expected) => {
                self.push("assert", json!({"selector": selector, "property": property, "expected": expected}))
            }
            Err(reason) => {
                self.notes.push(format!("Left out the assertion on the {property} of {selector}: {reason}."))
            }
        }
    }
}

/// From the field's label.
fn secret_name(title: Option<&str>) -> String {
    let words = title.unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.collect::<Vec<_>>().join("-").to_ascii_lowercase().chars().take(40).collect();
    if name.is_empty() { "secret".to_owned() } else { name }
}
