//! End-to-end tests: the real binary, its daemon and a real browser, against pages served on loopback.

mod cli;
mod corpus;
mod daemon;
mod demo;
mod http;
mod log;
mod mcp;
mod page;
mod secrets;
mod support;
