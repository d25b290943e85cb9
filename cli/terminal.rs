//! Writing to standard output and standard error.

use std::fmt::Write as _;
use std::io::{self, ErrorKind, Write};

use glassledger_schemas::{Code, Error};
use serde::Serialize;

/// Prints each item as one line, whatever it holds.
pub(crate) fn lines(lines: impl IntoIterator<Item = String>) -> Result<(), Error> {
    raw(&lines.into_iter().map(|line| escape(&line) + "\n").collect::<String>())
}

pub(crate) fn json(value: &impl Serialize) -> Result<(), Error> {
    raw(&(serde_json::to_string(value).map_err(|error| Error::new(Code::Internal, error.to_string()))? + "\n"))
}

/// Prints text as it is. A reader that has seen enough and closed the pipe is not an error.
pub(crate) fn raw(text: &str) -> Result<(), Error> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(Code::Internal, format!("the output could not be written: {error}"))
                .with_remedy("Send the output elsewhere. The command itself has run."))
        }
        _ => Ok(()),
    }
}

/// A script gets the error as JSON on standard output, and a person gets it on standard error.
pub(crate) fn error(error: &Error, as_json: bool) {
    if !as_json || json(error).is_err() {
        let _ = writeln!(io::stderr(), "{}", escape(&error.to_string()));
    }
}

/// Spells out the characters with which a page could move the cursor, start a line or reorder the text.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(escaped, "{}", character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}
