//! A run as JUnit XML, or as one HTML file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use askama::Template;
use glassledger_schemas::Error;
use glassledger_schemas::pack::Outcome;
use glassledger_schemas::reply::Ran;
use tempfile::NamedTempFile;

use crate::arguments::bad;
use crate::home::Home;

/// How each format starts.
const OPENINGS: [&str; 2] = [
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Glassledger run report -->\n",
    "<!doctype html>\n<!-- Glassledger run report -->\n",
];

#[derive(Clone, Copy)]
pub(super) enum Format {
    Junit,
    Html,
}

/// Whether a file that starts like this is a run's report.
pub(crate) fn is_report(opening: &[u8]) -> bool {
    OPENINGS.iter().any(|own| opening.starts_with(own.as_bytes()))
}

#[derive(Template)]
#[template(path = "run.xml")]
struct Junit<'a> {
    ran: &'a Ran,
    skipped: &'a [String],
}

impl Junit<'_> {
    /// Steps with one of these outcomes, and the run itself if it has one that no step accounts for.
    fn count(&self, outcomes: &[Outcome]) -> usize {
        let steps = self.ran.steps.iter().filter(|step| outcomes.contains(&step.outcome)).count();
        steps + usize::from(self.is_unexplained() && outcomes.contains(&self.ran.outcome))
    }

    fn is_unexplained(&self) -> bool {
        self.ran.outcome != Outcome::Pass && self.ran.steps.iter().all(|step| step.outcome == Outcome::Pass)
    }

    fn seconds(&self) -> f64 {
        self.ran.steps.iter().map(|step| step.took_ms).sum::<u64>() as f64 / 1000.0
    }
}

#[derive(Template)]
#[template(path = "run.html")]
struct Page<'a> {
    ran: &'a Ran,
    skipped: &'a [String],
}

/// A file that may be written: a new one, or an earlier report.
pub(super) struct Destination {
    format: Format,
    path: PathBuf,
}

impl Destination {
    /// Removes an earlier report, which would otherwise pass for that of a run that broke off.
    pub(super) fn claim(home: &Home, format: Format, path: PathBuf) -> Result<Self, Error> {
        let destination = Self { format, path };
        let (path, mut opening) = (&destination.path, Vec::new());
        let mut claim = || {
            if home.holds(path) {
                return Err(io::Error::other("it lies in the state folder"));
            }
            match path.symlink_metadata() {
                Ok(facts) if facts.is_file() => drop(File::open(path)?.take(256).read_to_end(&mut opening)?),
                Ok(_) => return Err(io::Error::other("it is not a plain file")),
                Err(error) if error.kind() == ErrorKind::NotFound => fs::create_dir_all(path.with_file_name(""))?,
                Err(error) => return Err(error),
            }
            if !opening.is_empty() && !is_report(&opening) {
                return Err(io::Error::other("it holds something other than a run's report"));
            }
            NamedTempFile::new_in(path.with_file_name(""))?;
            fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
        };
        claim().map_err(|error| destination.failure(&error, "nothing was run"))?;
        Ok(destination)
    }

    /// `skipped` are the titles of the steps that did not run.
    pub(super) fn write(self, ran: &Ran, skipped: &[String]) -> Result<(), Error> {
        let write = || {
            let body = match self.format {
                Format::Junit => Junit { ran, skipped }.render(),
                Format::Html => Page { ran, skipped }.render(),
            };
            let mut file = NamedTempFile::new_in(self.path.with_file_name(""))?;
            writeln!(file, "{}{}", OPENINGS[self.format as usize], printable(&body.map_err(io::Error::other)?))?;
            file.as_file().set_permissions(fs::Permissions::from_mode(0o644))?;
            file.persist(&self.path).map(drop).map_err(|error| error.error)
        };
        write().map_err(|error| self.failure(&error, &format!("the run is recorded as {}", ran.operation_id)))
    }

    fn failure(&self, error: &io::Error, so: &str) -> Error {
        bad(format!("the report {} cannot be written: {error}", self.path.display()))
            .with_remedy(format!("Name a new file in a folder that you can write to; {so}."))
    }
}

/// Spells out what XML cannot hold, and what would reorder the words around it.
fn printable(text: &str) -> String {
    let is_odd = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().map(|c| if is_odd(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
