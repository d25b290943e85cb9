//! Glassledger's bus, sessions, operations and projections.
