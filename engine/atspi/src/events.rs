//! An app's announcements of what has changed.

use std::sync::{Arc, Mutex};

use atspi::proxy::registry::RegistryProxy;
use atspi::zbus::zvariant::{Structure, Value};
use atspi::zbus::{self, Connection, MatchRule, Message, MessageStream};
use futures_util::StreamExt;
use glassledger_native::feed::Feed;
use glassledger_native::seam::{Id, ROOT};
use tokio::task::JoinHandle;

use crate::lock;
use crate::peer::Objects;

/// Qt sends only what somebody has registered for. Moves are left out: an animation sends them without end.
const EVENTS: [&str; 6] = [
    "object:state-changed",
    "object:children-changed",
    "object:property-change",
    "object:text-changed",
    "window:create",
    "window:destroy",
];
/// States that come and go with the pointer and the keyboard.
const FLEETING: [&str; 4] = ["focused", "armed", "active", "defunct"];

pub(crate) async fn listen(
    bus: &Connection,
    owner: &str,
    objects: Arc<Mutex<Objects>>,
    feed: Arc<Feed>,
) -> zbus::Result<JoinHandle<()>> {
    let rule = MatchRule::builder().msg_type(zbus::message::Type::Signal).sender(owner.to_owned())?.build();
    let (mut signals, owner) = (MessageStream::for_match_rule(rule, bus, Some(1024)).await?, owner.to_owned());
    let listening = tokio::spawn(async move {
        while let Some(Ok(signal)) = signals.next().await {
            subject(&signal, &owner, &objects).into_iter().for_each(|id| feed.changed(id));
        }
    });
    let register = async {
        let registry = RegistryProxy::new(bus).await?;
        for event in EVENTS {
            registry.register_event(event).await?;
        }
        Ok(())
    };
    match register.await {
        Ok(()) => Ok(listening),
        Err(error) => {
            listening.abort();
            Err(error)
        }
    }
}

fn subject(signal: &Message, owner: &str, objects: &Mutex<Objects>) -> Option<Id> {
    let (header, body) = (signal.header(), signal.body());
    let detail = || match body.deserialize::<Structure>().ok()?.fields().first()? {
        Value::Str(detail) => Some(detail.to_string()),
        _ => None,
    };
    match (header.interface()?.strip_prefix("org.a11y.atspi.Event.")?, header.member()?.as_str()) {
        ("Window", "Create" | "Destroy") => return Some(ROOT),
        ("Object", "StateChanged") if !FLEETING.contains(&detail()?.as_str()) => {}
        ("Object", "PropertyChange") if matches!(detail()?.as_str(), "accessible-name" | "accessible-value") => {}
        ("Object", "ChildrenChanged" | "TextChanged") => {}
        _ => return None,
    }
    lock(objects).find(owner, header.path()?)
}
