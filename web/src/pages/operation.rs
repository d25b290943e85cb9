//! One operation: its verdict, and everything that was measured.

use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;
use glassledger_engine::archive::Dossier;
use glassledger_schemas::measure::Effects;
use glassledger_schemas::pack::{Class, Level, Outcome, PixelDiff};

use super::{Frame, Rows, sentence, when};
use crate::app::App;

#[derive(Template)]
#[template(path = "operation.html")]
struct Operation {
    frame: Frame,
    id: String,
    it: Dossier,
}

pub(super) async fn page(frame: Frame, State(app): State<App>, Path(id): Path<String>) -> Response {
    let own = frame.clone();
    frame.show(app.read(move |archive| Ok(Operation { frame: own, it: archive.dossier(&id)?, id })).await)
}

impl Operation {
    /// What the verdict means, for someone who has read no manual.
    fn meaning(&self) -> &'static str {
        let Some(diagnosed) = &self.it.diagnosed else { return "" };
        match (diagnosed.evidence_pack.assertion.is_some(), diagnosed.outcome, diagnosed.class) {
            (_, Outcome::Inconclusive, _) => "The measurements do not tell whether this worked. That is not a pass.",
            (_, Outcome::Blocked, _) => "Measuring broke off, so nothing is known.",
            (_, Outcome::Pass, _) if self.it.run.is_some() => "Every step of the recipe passed.",
            _ if self.it.run.is_some() => "The recipe stopped at a step that failed.",
            (true, Outcome::Pass, _) => "The interface was in the expected state.",
            (true, ..) => "The interface was not in the expected state.",
            (_, Outcome::Pass, _) => "The action had an effect. Whether it was the right one takes an assertion.",
            (.., Class::T1) => "The app crashed or ended.",
            (.., Class::T2) => "The app stopped answering.",
            (.., Class::T3) if diagnosed.evidence_pack.signals.handler_probe.is_none() => "Nothing changed.",
            (.., Class::T3) => "Nothing happened, and no handler ran.",
            (.., Class::T5 | Class::T7) => "The app's state and its view disagree.",
            (.., Class::T6) => "The tree changed, but nothing was drawn.",
            (.., Class::T8) => "The handler ran late.",
            (.., Class::T9) => "Repeating this action uses more and more resources.",
            _ => "The app's code ran, and failed or changed nothing.",
        }
    }

    /// A pass that was followed by an error stands, but must not look clean.
    fn has_late_error(&self) -> bool {
        self.it.diagnosed.as_ref().is_some_and(|it| it.outcome == Outcome::Pass && !it.late_errors.is_empty())
    }

    fn attribution(level: &Level) -> &'static str {
        match level {
            Level::Strong => "the app's own handler ran, and no other input arrived",
            Level::Soft => "no other input arrived",
            Level::Weak => "something else may have caused what was seen",
        }
    }

    /// A native app's requests cannot be seen.
    fn is_native(&self) -> bool {
        self.it.url.as_ref().is_some_and(|url| url.starts_with("app:"))
    }

    fn pixels(&self) -> Option<PixelDiff> {
        self.it.result.as_ref()?.pack.signals.pixel_diff
    }

    /// The effects that have no section of their own.
    fn other_effects(effects: &Effects) -> Vec<(&'static str, String)> {
        let listed = |label, items: &[String]| items.iter().map(move |item| (label, item.clone())).collect::<Vec<_>>();
        (effects.url.iter().map(|url| ("Went to", url.clone())))
            .chain(effects.dialog.iter().map(|dialog| ("Dialog", format!("{}: {}", dialog.kind, dialog.message))))
            .chain(effects.windows.iter().map(|window| ("Opened", window.url.clone())))
            .chain(effects.exit.iter().map(|how| ("The app", how.clone())))
            .chain(effects.file_chooser.then(|| ("Opened", "a file chooser".to_owned())))
            .chain(
                [
                    listed("Downloaded", &effects.downloads),
                    listed("Wrote", &effects.writes),
                    listed("Scrolled", &effects.scrolled),
                ]
                .concat(),
            )
            .collect()
    }
}

/// A share of the view, never rounded to nothing.
fn percentage(ratio: &f64) -> String {
    if *ratio > 0.0 && *ratio < 0.0001 { "under 0.01%".into() } else { format!("{:.2}%", ratio * 100.0) }
}
