//! The tools we compare against, each asked in its cheapest way to click and then show the page.

mod server;

use std::env::consts::{ARCH, OS};
use std::fs;

use serde_json::json;

use self::server::{Scratch, Server, installed, make_executable};
use crate::pages::BUTTON;
use crate::race::Contender;

pub(crate) struct Playwright {
    server: Server,
    target: String,
}

impl Playwright {
    pub(crate) fn open(body: &str) -> Self {
        Self::open_with(body, &[])
    }

    pub(crate) fn open_without_settling(body: &str) -> Self {
        Self::open_with(body, &["--timeout-settle", "0"])
    }

    fn open_with(body: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::new(body);
        let mut command = scratch.command("node");
        command.arg(installed("@playwright/mcp/cli.js"));
        command.args(["--headless", "--isolated", "--viewport-size", "1280x720"]).args(flags);
        command.arg("--executable-path").arg(&scratch.browser).arg("--output-dir").arg(scratch.dir().join("out"));
        let mut server = Server::start(command, scratch, Some("browser_close"));
        server.call("browser_navigate", json!({"url": server.scratch.url}));
        let target = button_handle(&server.call("browser_snapshot", json!({})), "ref=");
        Self { server, target }
    }
}

impl Contender for Playwright {
    fn click(&mut self) -> String {
        let reply = self.server.call("browser_click", json!({"target": self.target}));
        let link = reply.split_once("[Snapshot](").and_then(|(_, rest)| rest.split_once(')'));
        let (file, _) = link.unwrap_or_else(|| panic!("Playwright linked no snapshot: {reply:.600}"));
        let snapshot = fs::read_to_string(self.server.scratch.dir().join(file)).unwrap();
        reply + &snapshot
    }
}

pub(crate) struct DevTools {
    server: Server,
    uid: String,
}

impl DevTools {
    pub(crate) fn open(body: &str) -> Self {
        let scratch = Scratch::new(body);
        let mut command = scratch.command("node");
        command.arg(installed("chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js"));
        command.args(["--headless", "--isolated", "--viewport", "1280x720", "--executablePath"]).arg(&scratch.browser);
        command.args(["--no-usage-statistics", "--no-performance-crux"]);
        command.env("CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS", "1").env("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1");
        let mut server = Server::start(command, scratch, None);
        server.call("navigate_page", json!({"pageId": 1, "type": "url", "url": server.scratch.url}));
        let uid = button_handle(&server.call("take_snapshot", json!({"pageId": 1})), "uid=");
        Self { server, uid }
    }
}

impl Contender for DevTools {
    fn click(&mut self) -> String {
        self.server.call("click", json!({"pageId": 1, "uid": self.uid, "includeSnapshot": true}))
    }
}

pub(crate) struct AgentBrowser {
    server: Server,
    selector: String,
}

impl AgentBrowser {
    pub(crate) fn open(body: &str) -> Self {
        let system = if OS == "macos" { "darwin" } else { OS };
        let processor = if ARCH == "aarch64" { "arm64" } else { "x64" };
        let program = installed(&format!("agent-browser/bin/agent-browser-{system}-{processor}"));
        // Its install script would do this, and install scripts are not run.
        make_executable(&program);
        let scratch = Scratch::new(body);
        let mut command = scratch.command(program);
        command.arg("mcp").env("AGENT_BROWSER_EXECUTABLE_PATH", &scratch.browser);
        // The timeout ends its daemon if the run is interrupted.
        command.env("AGENT_BROWSER_SOCKET_DIR", scratch.dir()).env("AGENT_BROWSER_IDLE_TIMEOUT_MS", "120000");
        let mut server = Server::start(command, scratch, Some("agent_browser_close"));
        server.call("agent_browser_open", json!({"url": server.scratch.url}));
        let handle = button_handle(&server.call("agent_browser_snapshot", json!({"interactive": false})), "ref=");
        let mut peer = Self { server, selector: format!("@{handle}") };
        peer.changes();
        peer
    }

    fn changes(&mut self) -> String {
        self.server.call("agent_browser_snapshot", json!({"interactive": false, "delta": true}))
    }
}

impl Contender for AgentBrowser {
    fn click(&mut self) -> String {
        self.server.call("agent_browser_click", json!({"selector": self.selector}));
        self.changes()
    }
}

/// The word after `key` on the line of a snapshot that shows the counter's button.
fn button_handle(snapshot: &str, key: &str) -> String {
    let line = snapshot.lines().find(|line| line.contains(&format!("button \"{BUTTON}\"")));
    let (_, rest) = line.and_then(|line| line.split_once(key)).unwrap_or_else(|| panic!("no button: {snapshot:.600}"));
    rest.chars().take_while(|next| next.is_alphanumeric() || *next == '_').collect()
}
