//! Comparing one decision log with the lines that the ledger gives.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};

use glassledger_ledger::Event;

use super::decisions::Written;

pub(super) struct Replay {
    name: String,
    lines: Box<dyn BufRead>,
    written: Written,
    /// How far the file should have been written when the index was.
    pub(super) at_cursor: Written,
    /// Lines of later events that it does not have yet.
    pub(super) lacking: u64,
}

impl Replay {
    pub(super) fn new(name: String, file: Option<Take<File>>) -> Self {
        let lines = file.map_or_else(|| Box::new(io::empty()) as _, |file| Box::new(BufReader::new(file)) as _);
        Self { name, lines, written: Written::default(), at_cursor: Written::default(), lacking: 0 }
    }

    /// Takes the next decision, and says how the file differs there.
    pub(super) fn decision(&mut self, event: &Event, is_projected: bool) -> io::Result<Option<String>> {
        let Some(line) = self.written.advance(event) else { return Ok(None) };
        let (mut held, number, name, seq) = (Vec::new(), self.written.lines(), &self.name, event.seq());
        self.lines.by_ref().take(line.len() as u64).read_to_end(&mut held)?;
        match held.as_slice() {
            [] if is_projected => return Ok(Some(format!("{name} ends before line {number}, which event {seq} gave"))),
            [] => self.lacking += 1,
            held if held != line => return Ok(Some(format!("line {number} of {name} is not what event {seq} gives"))),
            _ if is_projected => self.at_cursor = self.written.clone(),
            _ => {}
        }
        Ok(None)
    }

    /// Says so if the file goes on after the last decision.
    pub(super) fn surplus(&mut self) -> io::Result<Option<String>> {
        let (name, lines) = (&self.name, self.written.lines());
        Ok((!self.lines.fill_buf()?.is_empty())
            .then(|| format!("{name} goes on after the {lines} lines that the ledger gives")))
    }
}
