//! Calls to one app, and what their errors mean.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use glassledger_native::seam::Id;
use glassledger_schemas::reply::Grant;
use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{Fault, HANG};

use super::registry::Registry;
use crate::grants::{self, Permission};
use crate::lock;
use crate::system::{AxError, Node, System, Value};

const RETRY: Duration = Duration::from_millis(25);

pub(super) struct Link {
    pub(super) system: Arc<dyn System>,
    pub(super) pid: u32,
    started: Duration,
    pub(super) app: Node,
    pub(super) registry: Mutex<Registry>,
}

/// Why a call gave nothing.
pub(super) enum Miss {
    /// The trouble is the whole app's.
    Fault(Fault),
    Gone,
    /// The app lives, and this call failed.
    Failed(String),
}

impl From<Fault> for Miss {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// `otherwise` for an element that has gone. Any other miss is a fault, since its answer is not known.
pub(super) fn unless_gone<T>(done: Result<T, Miss>, otherwise: T) -> Result<T, Fault> {
    match done {
        Ok(done) => Ok(done),
        Err(Miss::Gone) => Ok(otherwise),
        Err(Miss::Fault(fault)) => Err(fault),
        Err(Miss::Failed(reason)) => {
            let error = Error::new(Code::AxUnavailable, reason);
            Err(error.with_remedy("Observe the app, and try again.").into())
        }
    }
}

impl Link {
    pub(super) fn new(system: Arc<dyn System>, pid: u32, started: Duration) -> Self {
        let app = system.application(pid);
        Self { registry: Mutex::new(Registry::new(app.clone())), system, pid, started, app }
    }

    pub(super) fn node(&self, id: Id) -> Result<Node, Miss> {
        lock(&self.registry).node(id).ok_or(Miss::Gone)
    }

    /// A death and a revoked permission give the same errors as a hang, or as an element that has gone.
    pub(super) fn vitals(&self, error: AxError) -> Result<(), Fault> {
        if self.system.process(self.pid).is_none_or(|process| process.started != self.started) {
            return Err(Fault::Died);
        }
        if error == AxError::API_DISABLED || self.system.grant(Permission::Accessibility) != Grant::Granted {
            return Err(grants::untrusted().into());
        }
        Ok(())
    }

    pub(super) fn ping(&self) -> Result<(), Fault> {
        let began = Instant::now();
        loop {
            // A timeout of zero would mean the system's default.
            let Err(error) = self.app.get("AXRole", HANG.saturating_sub(began.elapsed()).max(RETRY)) else {
                return Ok(());
            };
            self.vitals(error)?;
            if !matches!(error, AxError::CANNOT_COMPLETE | AxError::INVALID_ELEMENT) {
                return Ok(());
            }
            if began.elapsed() >= HANG {
                return Err(Fault::Hung);
            }
            // An app on its way out refuses at once, a moment before its process ends.
            std::thread::sleep(RETRY);
        }
    }

    /// Makes a call that changes nothing, or nothing more when it is made twice. `None` if there is no such thing.
    pub(super) fn call<T>(&self, what: &str, call: impl Fn() -> Result<T, AxError>) -> Result<Option<T>, Miss> {
        let mut is_last = false;
        loop {
            let began = Instant::now();
            let error = match call() {
                Ok(answer) => return Ok(Some(answer)),
                Err(error) if error.means_absent() => return Ok(None),
                Err(error) => error,
            };
            self.vitals(error)?;
            if error == AxError::CANNOT_COMPLETE && began.elapsed() >= HANG - RETRY {
                return Err(Fault::Hung.into());
            }
            self.ping()?;
            if error == AxError::INVALID_ELEMENT {
                return Err(Miss::Gone);
            }
            if std::mem::replace(&mut is_last, true) {
                return Err(Miss::Failed(format!("{what} could not be read: {error}")));
            }
        }
    }

    pub(super) fn get(&self, node: &Node, name: &str) -> Result<Option<Value>, Miss> {
        self.call(name, || node.get(name, HANG))
    }

    pub(super) fn role(&self, node: &Node) -> Result<String, Miss> {
        match self.get(node, "AXRole")? {
            Some(Value::Text(role)) => Ok(role),
            _ => Ok(String::new()),
        }
    }

    pub(super) fn is_settable(&self, node: &Node, name: &str) -> Result<bool, Miss> {
        Ok(self.call(&format!("whether {name} can be set"), || node.is_settable(name, HANG))? == Some(true))
    }

    pub(super) fn has_action(&self, node: &Node, action: &str) -> Result<bool, Miss> {
        Ok(self.call("its actions", || node.actions(HANG))?.is_some_and(|all| all.iter().any(|it| it == action)))
    }

    pub(super) fn is_in_front(&self) -> Result<bool, Miss> {
        Ok(self.get(&self.app, "AXFrontmost")? == Some(Value::Flag(true)))
    }
}
