//! `log export`.

use std::path::PathBuf;

use clap::Args;
use glassledger_engine::{Home, ledger_error};
use glassledger_ledger::Snapshot;
use glassledger_schemas::Error;
use serde_json::json;

use super::{files, filter, progress};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Export {
    /// The file to write, or - for standard output.
    file: PathBuf,
    #[command(flatten)]
    filter: filter::Flags,
}

pub(super) fn run(Export { file, filter }: Export, session: Option<String>, json: bool) -> Result<(), Error> {
    let (home, filter) = (Home::locate()?, filter.into_filter(session));
    let log = Snapshot::open(home.path()).map_err(|error| ledger_error(&home, &error))?;
    let (bar, mut matched) = (progress::bar("Exporting"), 0_u64);
    bar.set_length(log.size());
    let (exported, path) = files::write(&home, &file, |out| {
        log.export_where(out, |event| {
            bar.set_position(event.seq());
            let matches = filter.matches(event);
            matched += u64::from(matches);
            matches
        })
    })?;
    drop(bar);
    if let Some(seq) = exported.first_damaged {
        let damage =
            format!("event {seq} is not what was signed; the bundle was written all the same, for examination");
        return Err(ledger_error(&home, &glassledger_ledger::Error::Damaged(damage)));
    }
    match path {
        None => Ok(()),
        Some(path) if json => terminal::json(
            &json!({ "file": path.to_string_lossy(), "size": exported.size, "withheld": exported.withheld }),
        ),
        Some(_) => {
            let partial = (exported.withheld > 0).then(|| {
                format!(
                    "  {matched} match the filter and {} are withheld; verify it with --allow-partial",
                    exported.withheld
                )
            });
            terminal::lines(
                [format!("Wrote {} events to {}", exported.size, file.display())].into_iter().chain(partial),
            )
        }
    }
}
