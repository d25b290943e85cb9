//! Glassledger's loopback HTTP door.
