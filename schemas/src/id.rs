//! Ids, labels and timestamps in the forms that GlassPane's contract fixes.

/// A new operation id: `op_` and a ULID.
pub fn new_operation_id() -> String {
    new("op_")
}

/// A new id: the prefix and a ULID.
pub fn new(prefix: &str) -> String {
    format!("{prefix}{}", ulid::Ulid::generate())
}

/// How the name of an MCP connection's private session starts.
pub const PRIVATE_SESSION: &str = "mcp-";

/// A name for one MCP connection's private session.
pub fn new_private_session() -> String {
    format!("{PRIVATE_SESSION}{}", ulid::Ulid::generate()).to_lowercase()
}

/// The line with which a reply repeats the caller's `dimension`.
pub fn dimension_echo(dimension: &str) -> String {
    format!("dimension: {dimension} | the label given with this call")
}

/// Whether `text` is, as a whole, an operation id.
pub fn is_operation_id(text: &str) -> bool {
    is("op_", text)
}

/// Whether `text` is, as a whole, an id with this prefix.
pub fn is(prefix: &str, text: &str) -> bool {
    let crockford = |b: u8| b.is_ascii_digit() || (b.is_ascii_uppercase() && !b"ILOU".contains(&b));
    text.strip_prefix(prefix).is_some_and(|rest| rest.len() == 26 && rest.bytes().all(crockford))
}

/// `YYYY-MM-DDTHH:MM:SS.mmmZ` for milliseconds since the epoch.
pub fn timestamp(time_ms: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(time_ms).unwrap_or_default())
}

/// The present time, as [`timestamp`] writes it.
pub fn now() -> String {
    timestamp(now_ms())
}

/// The present time, in milliseconds since the epoch.
pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
