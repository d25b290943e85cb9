//! Glassledger's driver for web pages, over the Chrome DevTools Protocol.
