//! Leading the user through the grants. Only what the daemon measures counts as granted.

use glassledger_macos::grants::Permission;
use glassledger_macos::install::{NO_LAUNCHD, State};
use glassledger_schemas::reply::{Grant, Permissions};
use glassledger_schemas::{Code, Error};

/// The Mac, its daemon and the person at it.
pub(super) trait Setting {
    fn state(&self) -> State;
    fn install(&mut self) -> Result<(), Error>;
    fn stop_daemon(&mut self) -> Result<(), Error>;
    /// Starts the daemon if need be, and has it ask for `wanted` first.
    fn measure(&mut self, wanted: Option<Permission>) -> Result<Permissions, Error>;
    fn open_settings(&mut self, permission: Permission);
    fn say(&mut self, line: &str);
    /// `None` if nobody can answer.
    fn confirm(&mut self, question: &str) -> Option<bool>;
}

pub(super) fn lead(mac: &mut impl Setting) -> Result<Permissions, Error> {
    let state = mac.state();
    if state == State::Current {
        let measured = mac.measure(None)?;
        if measured.identity.has_bundle_identity && missing(&measured).is_empty() {
            return Ok(measured);
        }
    } else {
        mac.install()?;
    }
    if state == State::Outdated {
        mac.say("macOS ties a grant to one build, so it will ask for each again.");
    }
    mac.say("Restarting the daemon, which closes its sessions.");
    let mut measured = restart(mac)?;
    for permission in Permission::ALL {
        if !missing(&measured).contains(&permission) {
            continue;
        }
        let title = permission.title();
        mac.say(&format!("Glassledger needs {title} {}.", permission.purpose()));
        mac.say(&format!("  Turn it on in System Settings > Privacy & Security > {title}."));
        if let Some(app) = &measured.identity.bundle_path {
            mac.say(&format!("  If it is not listed, add {app} with +. If macOS offers to reopen it, choose Later."));
        }
        mac.measure(Some(permission))?;
        mac.open_settings(permission);
        while missing(&measured).contains(&permission) {
            match mac.confirm("  Is it on? No skips it.") {
                // macOS shows one prompt at a time, so the next grant is left to the next run.
                None => return Ok(measured),
                Some(false) => break,
                Some(true) => measured = restart(mac)?,
            }
            if missing(&measured).contains(&permission) {
                mac.say("  The daemon still lacks it. Remove Glassledger from the list with -, and add it again.");
            }
        }
    }
    Ok(measured)
}

/// A process keeps the answers that it had when it started.
fn restart(mac: &mut impl Setting) -> Result<Permissions, Error> {
    mac.stop_daemon()?;
    let measured = mac.measure(None)?;
    if !measured.identity.has_bundle_identity {
        return Err(Error::new(
            Code::EngineUnreachable,
            "the daemon does not run from the app, so grants would go elsewhere",
        )
        .with_remedy(format!("Unset {NO_LAUNCHD}, close any MCP client that has it set, and run this again.")));
    }
    Ok(measured)
}

fn grant(measured: &Permissions, permission: Permission) -> Grant {
    measured.permissions.get(permission.key()).copied().unwrap_or(Grant::Unverifiable)
}

pub(super) fn missing(measured: &Permissions) -> Vec<Permission> {
    Permission::ALL.into_iter().filter(|permission| grant(measured, *permission) != Grant::Granted).collect()
}

pub(super) fn summary(measured: &Permissions) -> Vec<String> {
    let mut lines = vec![match &measured.identity.bundle_path {
        Some(app) => format!("The daemon runs from {app}"),
        None => "The daemon does not run from the app. It has the grants of the program that started it.".into(),
    }];
    lines.extend(Permission::ALL.map(|it| format!("  {:<18}{}", it.title(), grant(measured, it))));
    if !missing(measured).is_empty() {
        lines.push("Run `glassledger permissions` in a terminal for those that are missing.".into());
    }
    lines
}

#[cfg(test)]
mod tests {
    use glassledger_schemas::reply::Identity;

    use super::*;

    /// A daemon sees the switches as they were when it started.
    #[derive(Default)]
    struct Fake {
        state: Option<State>,
        shuns_launchd: bool,
        switched_on: Vec<Permission>,
        daemon: Option<Permissions>,
        asked: Vec<Permission>,
        /// What the person says, and whether they have turned the switch on.
        answers: Vec<(bool, bool)>,
        stops: usize,
    }

    impl Setting for Fake {
        fn state(&self) -> State {
            self.state.unwrap_or(State::Absent)
        }

        fn install(&mut self) -> Result<(), Error> {
            (self.state, self.switched_on) = (Some(State::Current), Vec::new());
            Ok(())
        }

        fn stop_daemon(&mut self) -> Result<(), Error> {
            (self.daemon, self.stops) = (None, self.stops + 1);
            Ok(())
        }

        fn measure(&mut self, wanted: Option<Permission>) -> Result<Permissions, Error> {
            self.asked.extend(wanted);
            let has_bundle_identity = self.state() == State::Current && !self.shuns_launchd;
            let identity = Identity { has_bundle_identity, ..Identity::default() };
            let permissions = self.switched_on.iter().map(|it| (it.key().to_owned(), Grant::Granted)).collect();
            Ok(self.daemon.get_or_insert(Permissions { identity, permissions }).clone())
        }

        fn open_settings(&mut self, _: Permission) {}

        fn say(&mut self, _: &str) {}

        fn confirm(&mut self, _: &str) -> Option<bool> {
            let (says, does) = (!self.answers.is_empty()).then(|| self.answers.remove(0))?;
            self.switched_on.extend(self.asked.last().filter(|_| does));
            Some(says)
        }
    }

    #[test]
    fn a_terminals_grants_and_an_older_builds_are_asked_for_again() {
        for state in [State::Absent, State::Outdated] {
            let (switched_on, answers) = (Permission::ALL.into(), vec![(true, true); 3]);
            let mut mac = Fake { state: Some(state), switched_on, answers, ..Fake::default() };
            mac.measure(None).unwrap();
            let measured = lead(&mut mac).unwrap();
            assert!(measured.identity.has_bundle_identity && missing(&measured).is_empty());
            assert_eq!(mac.asked, Permission::ALL);

            let stops = mac.stops;
            assert_eq!(lead(&mut mac).unwrap(), measured);
            assert_eq!((mac.stops, mac.asked.len()), (stops, 3), "a daemon that has everything is left alone");
        }
    }

    #[test]
    fn saying_yes_grants_nothing() {
        let answers = vec![(true, false), (true, true), (true, false), (false, false), (true, true)];
        let measured = lead(&mut Fake { answers, ..Fake::default() }).unwrap();
        assert_eq!(missing(&measured), [Permission::ScreenRecording]);
        assert!(summary(&measured).last().unwrap().contains("missing"));
    }

    #[test]
    fn without_a_terminal_each_run_asks_for_the_next_grant() {
        let mut mac = Fake::default();
        for left in [3, 2, 1, 0] {
            assert_eq!(missing(&lead(&mut mac).unwrap()).len(), left);
            mac.switched_on.clone_from(&mac.asked);
        }
        assert_eq!(mac.asked, Permission::ALL);
    }

    #[test]
    fn a_daemon_outside_the_app_asks_for_nothing() {
        let mut mac = Fake { shuns_launchd: true, ..Fake::default() };
        assert!(lead(&mut mac).unwrap_err().remedy.contains(NO_LAUNCHD));
        assert_eq!(mac.asked, []);
    }
}
