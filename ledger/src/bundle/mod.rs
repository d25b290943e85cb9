//! Bundles: a whole log as JSON Lines.

mod read;
mod write;

pub(crate) use self::read::{Line, RawLine, Reader};
pub use self::write::Exported;
pub(crate) use self::write::write;

const FORMAT: &str = "glassledger.bundle/1";
