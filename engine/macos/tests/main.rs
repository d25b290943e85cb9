//! The platform through its public seam, over a model of macOS. It shows what is decided, and not what a Mac answers.

mod deeds;
mod desktop;
mod fake;
mod install;
mod screen;
mod tree;
mod watch;
