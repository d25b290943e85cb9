//! The three permissions and the login session, as this process has them.

use std::path::Path;

use glassledger_schemas::reply::{Grant, Identity, Permissions};
use glassledger_schemas::{Code, Error};
use serde::{Deserialize, Serialize};

use crate::bundle::Bundle;
use crate::install::JOB_VARIABLE;
use crate::system::{Session, System};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Permission {
    Accessibility,
    ScreenRecording,
    InputMonitoring,
}

impl Permission {
    pub const ALL: [Self; 3] = [Self::Accessibility, Self::ScreenRecording, Self::InputMonitoring];

    /// Its key in [`Permissions`].
    pub fn key(self) -> &'static str {
        match self {
            Self::Accessibility => "accessibility",
            Self::ScreenRecording => "screenRecording",
            Self::InputMonitoring => "inputMonitoring",
        }
    }

    /// As System Settings names it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Accessibility => "Accessibility",
            Self::ScreenRecording => "Screen Recording",
            Self::InputMonitoring => "Input Monitoring",
        }
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Accessibility => "to read other apps' controls and to press them",
            Self::ScreenRecording => "to compare an app's windows before and after an action",
            Self::InputMonitoring => "to tell an action's effect from that of your own keys and clicks",
        }
    }

    /// The address of its list in System Settings.
    pub fn settings(self) -> String {
        let anchor = match self {
            Self::Accessibility => "Accessibility",
            Self::ScreenRecording => "ScreenCapture",
            Self::InputMonitoring => "ListenEvent",
        };
        format!("x-apple.systempreferences:com.apple.preference.security?Privacy_{anchor}")
    }

    pub(crate) fn require(self, system: &dyn System) -> Result<(), String> {
        match system.grant(self) {
            Grant::Granted => Ok(()),
            _ => Err(format!("the daemon lacks the {} permission (run `glassledger permissions`)", self.title())),
        }
    }
}

/// What the system allows the calling process. Another process, even of the same program, may get other answers.
pub fn measure(system: &dyn System) -> Permissions {
    let measured = Permission::ALL.map(|permission| (permission.key(), system.grant(permission)));
    let all = measured.into_iter().chain([("developerTools", Grant::Unverifiable)]);
    Permissions {
        identity: identity(&std::env::current_exe().unwrap_or_default(), std::env::var_os(JOB_VARIABLE).is_some()),
        permissions: all.map(|(key, grant)| (key.to_owned(), grant)).collect(),
    }
}

/// A bundled program that a terminal started has the terminal's grants, and not the bundle's.
fn identity(program: &Path, is_job: bool) -> Identity {
    let bundle = Bundle::around(program).filter(|bundle| is_job && bundle.identifier().is_some());
    Identity {
        binary_path: program.display().to_string(),
        has_bundle_identity: bundle.is_some(),
        bundle_identifier: bundle.as_ref().and_then(Bundle::identifier),
        bundle_path: bundle.map(|bundle| bundle.path.display().to_string()),
    }
}

/// Refuses where the system would answer as if apps had no windows.
pub(crate) fn require_desktop(system: &dyn System) -> Result<(), Error> {
    let (message, remedy) = match system.session() {
        Session::Active if system.grant(Permission::Accessibility) == Grant::Granted => return Ok(()),
        Session::Active => return Err(untrusted()),
        Session::Locked => ("the screen is locked", "Unlock it, and keep the Mac awake, as with `caffeinate -d`."),
        Session::SwitchedOut => ("another user has the screen", "Switch back to this user."),
        Session::Missing => return Err(no_session()),
    };
    Err(Error::new(Code::NoDesktop, message).with_remedy(remedy))
}

pub(crate) fn no_session() -> Error {
    Error::new(Code::NoDesktop, "the daemon runs outside a desktop session")
        .with_remedy("Log in at the Mac's screen, and run `glassledger permissions` there.")
}

pub(crate) fn untrusted() -> Error {
    Error::new(Code::AxUnavailable, "the daemon lacks the Accessibility permission")
        .with_remedy("Ask the user to run `glassledger permissions` in a terminal, then attach again.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_job_has_its_bundles_identity() {
        let folder = tempfile::tempdir().unwrap();
        let (app, program) = (folder.path().join("A.app"), folder.path().join("A.app/Contents/MacOS/a"));
        std::fs::create_dir_all(app.join("Contents")).unwrap();
        let info = plist::Dictionary::from_iter([("CFBundleIdentifier", "org.example.a")]);
        plist::Value::from(info).to_file_binary(app.join("Contents/Info.plist")).unwrap();

        let own = identity(&program, true);
        assert!(own.has_bundle_identity);
        assert_eq!(
            (own.bundle_identifier.as_deref(), own.bundle_path.as_deref()),
            (Some("org.example.a"), app.to_str())
        );
        assert!(!identity(&program, false).has_bundle_identity);
        assert!(!identity(&folder.path().join("a"), true).has_bundle_identity);
    }
}
