//! What the gate sees: for each source folder, the newest result of each check against the source as it is now.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use glassledger_engine::archive::Standing;
use glassledger_schemas::pack::Outcome;
use glassledger_schemas::reply::CheckResult;

use super::{Frame, when};
use crate::app::App;

const FOLDERS: usize = 12;
/// Results on other source that are listed for one folder.
const EARLIER: usize = 8;

#[derive(Template)]
#[template(path = "gate.html")]
struct Gate {
    frame: Frame,
    size: u64,
    folders: Vec<Folder>,
}

struct Folder {
    it: Standing,
    /// Its content hash now. Absent for a ledger from a file, and for a folder that cannot be read.
    source: Option<String>,
}

pub(super) async fn page(frame: Frame, State(app): State<App>) -> Response {
    let page = async {
        let (size, standings) = app.read(|archive| Ok((archive.head()?.size, archive.standings(FOLDERS)?))).await?;
        let mut folders = Vec::new();
        for it in standings {
            let source = match app.engine.as_ref().zip(it.folder.as_deref()) {
                Some((engine, folder)) => engine.source_hash(folder).await,
                None => None,
            };
            folders.push(Folder { it, source });
        }
        Ok(Gate { frame: frame.clone(), size, folders })
    };
    frame.show(page.await)
}

impl Folder {
    fn current(&self) -> impl Iterator<Item = &CheckResult> {
        self.it.checks.iter().filter(|check| self.source.is_some() && check.source == self.source)
    }

    fn listed(&self) -> Vec<&CheckResult> {
        let earlier = self.it.checks.iter().filter(|check| self.source.is_none() || check.source != self.source);
        self.current().chain(earlier.take(EARLIER)).collect()
    }

    /// A style and a sentence.
    fn verdict(&self) -> (&'static str, &'static str) {
        match self.source {
            None => ("unchecked", "Not compared with the source"),
            Some(_) if self.current().any(|check| check.outcome != Outcome::Pass) => {
                ("fail", "A check does not pass on the present source")
            }
            Some(_) if self.current().next().is_none() => {
                ("inconclusive", "The source has changed since it was checked")
            }
            Some(_) if self.current().any(|check| !check.finished) => ("inconclusive", "A run has not ended"),
            Some(_) if !self.current().any(|check| check.citable) => {
                ("inconclusive", "Nothing was proven of the present source")
            }
            Some(_) => ("pass", "Every check made on the present source passed"),
        }
    }

    /// A style and a word. A pass is green only if it proves something of the source as it is.
    fn badge(&self, check: &CheckResult) -> (String, String) {
        let (style, word) = match check.outcome {
            _ if self.source.is_some() && check.source != self.source => ("unchecked", "stale"),
            Outcome::Pass if !check.finished => ("unchecked", "unfinished"),
            Outcome::Pass if !check.citable => ("unchecked", "no proof"),
            Outcome::Pass if self.source.is_none() => ("unchecked", "passed then"),
            outcome => return (outcome.to_string(), outcome.to_string()),
        };
        (style.to_owned(), word.to_owned())
    }
}

fn short(hash: &str) -> String {
    hash.chars().take(12).collect()
}
