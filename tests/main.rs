//! End-to-end tests: the real binary, its daemon and a real browser, against pages served on loopback.

mod cli;
mod daemon;
mod demo;
mod http;
mod log;
mod mcp;
mod support;
