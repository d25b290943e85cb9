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

/// Whether two URLs name the same place. A bare `#` or `?` at the end names no other.
pub fn same_place(one: &str, other: &str) -> bool {
    one.trim_end_matches(['#', '?']) == other.trim_end_matches(['#', '?'])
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
    fn a_glob_matches_the_whole_text() {
        assert!(glob("/api/*/items*", "/api/v1/items?page=2"));
        assert!(glob("*", ""));
        assert!(!glob("/api", "/api/v1"));
        assert!(!glob("a*a", "a"));
    }
}
