//! Numbered store layouts of the Glassledger ledger.
