//! Small operations on text that came from a page or a caller.

/// `text` within `units` UTF-16 units, ending in an ellipsis if it was cut.
pub fn cut(text: &str, units: usize) -> String {
    if text.len() <= units || text.encode_utf16().count() <= units {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.len_utf16();
        used <= units
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// `text` with each run of white space as one space, and none at the ends.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the whole of `text` matches `pattern`, in which `*` stands for any run of characters.
pub fn glob(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    let Some(mut rest) = text.strip_prefix(head) else { return false };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    for part in middle.split('*') {
        let Some(at) = rest.find(part) else { return false };
        rest = &rest[at + part.len()..];
    }
    rest.ends_with(last)
}

/// Whether a URL matches a pattern: a path from `/` up to a segment's end, a glob over the whole, or any part.
pub fn url_matches(pattern: &str, url: &str) -> bool {
    let path = url::Url::parse(url).map(|url| url[url::Position::BeforePath..].to_owned()).unwrap_or_default();
    match (pattern.starts_with('/'), pattern.contains('*')) {
        (true, true) => glob(pattern, &path),
        (false, true) => glob(pattern, url),
        (true, false) => {
            let ends = |rest: &str| {
                rest.is_empty()
                    || rest.starts_with(['?', '#'])
                    || (pattern != "/" && (rest.starts_with('/') || pattern.ends_with('/')))
            };
            path.strip_prefix(pattern).is_some_and(ends)
        }
        (false, false) => url.contains(pattern),
    }
}

/// Whether going from one URL to another leads nowhere. A bare `?`, and the fragments of placeholder links, name no place.
pub fn same_place(from: &str, to: &str) -> bool {
    fn split(url: &str) -> (&str, &str) {
        let (page, fragment) = url.split_once('#').unwrap_or((url, ""));
        (page.trim_end_matches('?'), fragment)
    }
    let ((page, fragment), (new_page, new_fragment)) = (split(from), split(to));
    page == new_page && (fragment == new_fragment || (to.contains('#') && matches!(new_fragment, "" | "!" | "0")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_utf16_units_and_keeps_characters_whole() {
        assert_eq!(cut("李李李", 3), "李李李");
        assert_eq!(cut("a😀😀", 4), "a😀…");
        assert_eq!(cut("a😀😀", 3), "a…");
    }

    #[test]
    fn a_path_matches_up_to_the_end_of_a_segment() {
        let url = "http://localhost/planner/week?day=2";
        for (pattern, matches) in [
            ("/planner", true),
            ("/plan", false),
            ("/", false),
            ("day=2", true),
            ("*/week?*", true),
            ("/*/month*", false),
        ] {
            assert_eq!(url_matches(pattern, url), matches, "{pattern}");
        }
    }

    #[test]
    fn a_glob_matches_the_whole_text() {
        assert!(glob("/api/*/items*", "/api/v1/items?page=2"));
        assert!(glob("*", ""));
        assert!(!glob("/api", "/api/v1"));
        assert!(!glob("a*a", "a"));
    }
}
