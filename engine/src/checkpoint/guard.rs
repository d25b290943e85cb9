//! Which writes a replay may send.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use glassledger_schemas::limits::REPLY_CHANGES;
use glassledger_surface::driver::Write;
use glassledger_surface::text::glob;

use crate::journey::place_of;

pub(super) struct Guard {
    /// The project's patterns.
    safe: Vec<String>,
    /// What the page sends by itself, with or without a replay.
    habits: BTreeSet<String>,
    held: Mutex<Vec<Write>>,
}

impl Guard {
    pub(super) fn new(safe: Vec<String>, habits: BTreeSet<String>) -> Self {
        Self { safe, habits, held: Mutex::default() }
    }

    /// Those of a step's recorded writes that may not be repeated.
    pub(super) fn forbidden(&self, writes: &[Write]) -> Vec<String> {
        let unsafe_ones = writes.iter().filter(|write| !self.safe.iter().any(|pattern| names(pattern, write)));
        unsafe_ones.map(|write| format!("{} {}", write.method, write.url)).collect()
    }

    /// For a write that the page is about to send. One that is refused is remembered.
    pub(super) fn lets_pass(&self, write: &Write) -> bool {
        let passes = self.habits.contains(&place_of(write)) || self.safe.iter().any(|pattern| names(pattern, write));
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if !passes && held.len() < REPLY_CHANGES {
            held.push(write.clone());
        }
        passes
    }

    /// What has been refused so far.
    pub(super) fn held(&self) -> Vec<String> {
        self.forbidden(&self.held.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A pattern is a whole path or URL, which a method may precede and a query follow.
fn names(pattern: &str, Write { method, url, .. }: &Write) -> bool {
    let pattern = pattern.strip_prefix(method.as_str()).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(pattern);
    let path = url::Url::parse(url).map_or_else(|_| url.clone(), |url| url[url::Position::BeforePath..].to_owned());
    [url, &path]
        .into_iter()
        .flat_map(|whole| [whole, whole.split('?').next().unwrap_or(whole)])
        .any(|it| glob(pattern, it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_a_whole_path() {
        let write =
            Write { method: "POST".into(), url: "http://localhost/api/search?q=1".into(), sender: Default::default() };
        for pattern in ["/api/search", "POST /api/search", "/api/*", "*/search?q=*", "http://localhost/api/search"] {
            assert!(names(pattern, &write), "{pattern}");
        }
        for pattern in ["/api", "/search", "PUT /api/search", "/api/search/save", "/api/search?q=2"] {
            assert!(!names(pattern, &write), "{pattern}");
        }
    }
}
