//! Glassledger with its default settings: the ledger is durable and pixels are measured.

use serde_json::json;

use crate::pages::BUTTON;
use crate::race::Contender;
use crate::support::{Mcp, Rig};

/// A daemon and a browser of its own.
pub(crate) struct Ours {
    client: Mcp,
    pub(crate) rig: Rig,
    /// Pressed in turn.
    buttons: Vec<&'static str>,
}

impl Ours {
    pub(crate) fn connect(rig: Rig) -> Self {
        Self { client: rig.mcp(), rig, buttons: vec![BUTTON] }
    }

    pub(crate) fn open(body: &str) -> Self {
        let mut ours = Self::connect(Rig::new());
        ours.attach_and_observe(&ours.rig.site.add(body));
        ours
    }

    pub(crate) fn alternating_with(mut self, button: &'static str) -> Self {
        self.buttons.push(button);
        self
    }

    /// Returns how many nodes the page has.
    pub(crate) fn attach_and_observe(&mut self, url: &str) -> u64 {
        self.client.call("gp_attach", json!({"url": url})).json();
        let observed = self.client.call("gp_observe", json!({}));
        assert!(observed.text.contains(BUTTON), "the observation lacks the button: {:.600}", observed.text);
        observed.json()["nodeCount"].as_u64().unwrap()
    }

    pub(crate) fn daemon_pid(&self) -> u64 {
        self.rig.daemon()["pid"].as_u64().unwrap()
    }
}

impl Contender for Ours {
    fn click(&mut self) -> String {
        let selector = json!({"role": "button", "title": self.buttons[0]});
        self.buttons.rotate_left(1);
        let reply = self.client.call("gp_act", json!({"selector": selector, "action": "press"}));
        let verdict = reply.json();
        assert!(verdict["outcome"] == "pass" && verdict["pixelChanged"] == true, "wrong verdict: {}", reply.text);
        reply.text
    }
}
