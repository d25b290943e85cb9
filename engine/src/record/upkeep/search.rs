//! Finding a text in the spellings under which a page or the ledger may hold it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memchr::memmem::{self, Finder};

use crate::record::filter::json_spelling;

const BLOCK_BYTES: u64 = 1 << 20;
/// What Glassledger puts where it has cut a text short, at either end.
const CUT_MARK: &str = "…";
/// This much of the text beside that mark is a cut copy of it. So is a shorter start, down to [`START_BYTES`].
const FRAGMENT_BYTES: usize = 8;
const START_BYTES: usize = 4;
/// This much of a long text's start is a copy of it, whatever follows.
const OPENING_BYTES: usize = 64;

pub(super) struct Search {
    spellings: Vec<String>,
    openings: Vec<Finder<'static>>,
}

impl Search {
    pub(super) fn new(text: &str) -> Self {
        let form: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
        let component = form.replace('+', "%20");
        // encodeURIComponent leaves these marks alone.
        let marks = [("%21", "!"), ("%27", "'"), ("%28", "("), ("%29", ")"), ("%7E", "~")];
        let scripted = marks.iter().fold(component.clone(), |spelled, (code, mark)| spelled.replace(code, mark));
        let mut url = url::Url::parse("http://host/").ok();
        let typed = url.as_mut().map(|url| {
            url.set_path(text);
            url.set_query(Some(text));
            [url.path().trim_start_matches('/').to_owned(), url.query().unwrap_or_default().to_owned()]
        });
        let quoted = format!("{text:?}");
        let collapsed = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let plain =
            [text.to_owned(), json_spelling(text), quoted[1..quoted.len() - 1].to_owned(), form, component, scripted];
        // A spelling that lost characters on the way could match what was never the text.
        let typed = typed.into_iter().flatten().filter(|spelled| spelled.len() >= text.len());
        let spellings: BTreeSet<_> = (plain.into_iter().chain([collapsed]).chain(typed))
            .flat_map(|spelled| [json_spelling(&spelled), spelled])
            .collect();
        let openings: BTreeSet<_> = spellings.iter().map(|it| &it.as_bytes()[..it.len().min(OPENING_BYTES)]).collect();
        let openings = openings.into_iter().map(|opening| Finder::new(opening).into_owned()).collect();
        Self { openings, spellings: spellings.into_iter().collect() }
    }

    pub(super) fn is_in(&self, bytes: &[u8]) -> bool {
        self.openings.iter().any(|finder| finder.find(bytes).is_some())
            || memmem::find_iter(bytes, CUT_MARK).any(|at| self.is_cut(&bytes[..at], &bytes[at + CUT_MARK.len()..]))
    }

    fn is_cut(&self, before: &[u8], after: &[u8]) -> bool {
        let fragments = [before.last_chunk::<FRAGMENT_BYTES>(), after.first_chunk()];
        self.spellings.iter().map(String::as_bytes).any(|spelled| {
            fragments.iter().flatten().any(|fragment| memmem::find(spelled, *fragment).is_some())
                || (START_BYTES..FRAGMENT_BYTES.min(spelled.len())).any(|length| before.ends_with(&spelled[..length]))
        })
    }

    pub(super) fn is_in_file(&self, path: &Path) -> io::Result<bool> {
        let (mut file, mut window) = (File::open(path)?, Vec::new());
        while file.by_ref().take(BLOCK_BYTES).read_to_end(&mut window)? > 0 {
            if self.is_in(&window) {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(OPENING_BYTES));
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_found_and_no_other_text() {
        let search = Search::new("p\"é (w)&d");
        for spelled in [
            r#"p"é (w)&d"#,
            r#"p\"é (w)&d"#,
            r#"p\\\"é (w)&d"#,
            "p%22%C3%A9+%28w%29%26d",
            "p%22%C3%A9%20(w)%26d",
            "p%22%C3%A9%20(w)&d",
        ] {
            assert!(search.is_in(format!("<{spelled}>").as_bytes()), "{spelled}");
        }
        assert!(!search.is_in(b"p\"e (w)&d"));
        assert!(!Search::new("a/../b").is_in(b"b"));
    }

    #[test]
    fn a_copy_that_was_cut_short_is_found() {
        let long = format!("{}-0123456789abcdef", "k".repeat(70));
        for copy in ["to kkkk…", "-0123456…", "…89abcdef", &long[..64]] {
            assert!(Search::new(&long).is_in(copy.as_bytes()), "{copy}");
        }
        for other in ["Loading… 0123456789", "kkk…", &long[..63]] {
            assert!(!Search::new(&long).is_in(other.as_bytes()), "{other}");
        }
    }

    #[test]
    fn a_text_across_two_blocks_of_a_file_is_found() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, " ".repeat(BLOCK_BYTES as usize - 3) + "hunter2").unwrap();
        assert!(Search::new("hunter2").is_in_file(file.path()).unwrap());
        assert!(!Search::new("hunter3").is_in_file(file.path()).unwrap());
    }
}
