//! Keeps a peer to loopback and to a scratch folder, and sees that it ends.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Mcp, Reply, Rig, connect, process, wait_until};

/// One peer's folder, browser and page.
pub(super) struct Scratch {
    pub(super) browser: PathBuf,
    pub(super) url: String,
    rig: Rig,
}

impl Scratch {
    pub(super) fn new(body: &str) -> Self {
        let rig = Rig::new();
        let browser = rig.dir().join("peer-browser");
        // Chromium does not start as root with its sandbox on. The mock keychain spares macOS a search of `HOME`.
        let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
        let flags = "--disable-background-networking --disable-component-update --use-mock-keychain";
        fs::write(&browser, format!("#!/bin/sh\nexec '{}' {sandbox} {flags} \"$@\"\n", rig.browser.display())).unwrap();
        make_executable(&browser);
        Self { browser, url: rig.site.add(body), rig }
    }

    pub(super) fn dir(&self) -> &Path {
        self.rig.dir()
    }

    /// A command that sees none of the user's settings.
    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir()).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.dir()).env("TMPDIR", self.dir()).env("DO_NOT_TRACK", "1");
        command
    }
}

impl Drop for Scratch {
    /// A browser names its profile, which is in this folder, on its command line.
    fn drop(&mut self) {
        let folder = self.dir().to_str().unwrap();
        wait_until("a peer's browser has ended", || !process::running().iter().any(|(_, line)| line.contains(folder)));
    }
}

/// A peer's MCP server. The client is dropped first, which ends the server and closes its pipe to the browser.
pub(super) struct Server {
    client: Mcp,
    pub(super) scratch: Scratch,
    /// The tool that closes the browser, if there is one.
    farewell: Option<&'static str>,
}

impl Server {
    pub(super) fn start(command: Command, scratch: Scratch, farewell: Option<&'static str>) -> Self {
        Self { client: connect(command), scratch, farewell }
    }

    pub(super) fn call(&mut self, tool: &str, arguments: Value) -> String {
        let response = self.client.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = Reply::of(&response).text;
        assert!(response["result"]["isError"] != true, "{tool} failed: {text:.600}");
        text
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(tool) = self.farewell {
            // A dead server must not abort the clean-up of the others.
            let _ = catch_unwind(AssertUnwindSafe(|| self.client.call(tool, json!({}))));
        }
    }
}

pub(super) fn installed(file: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bench/node_modules").join(file);
    assert!(path.is_file(), "{} is missing; `make bench` installs it", path.display());
    path
}

pub(super) fn make_executable(file: &Path) {
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}
