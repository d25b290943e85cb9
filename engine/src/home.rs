//! The state folder.

use std::fs::{DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use glassledger_schemas::{Code, Error};

/// The folder that holds one ledger, its key, its projections and its daemon's files.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// The name of the file that takes the daemon's standard error.
    pub const DAEMON_LOG: &str = "daemon.log";

    /// `GLASSLEDGER_HOME`, else the platform's data folder. Touches nothing.
    pub fn locate() -> Result<Self, Error> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(path) = variable("GLASSLEDGER_HOME") {
            return Self::at(path);
        }
        let below_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        let data = variable("XDG_DATA_HOME").filter(|path| path.is_absolute() && !cfg!(target_os = "macos"));
        let data = data.or_else(|| Some(std::env::home_dir()?.join(below_home)));
        Self::at(
            data.ok_or_else(|| Error::new(Code::StateRootRefused, "this user has no home folder"))?.join("glassledger"),
        )
    }

    /// The state folder at `path`. Touches nothing.
    pub fn at(path: impl Into<PathBuf>) -> Result<Self, Error> {
        let home = Self(path.into());
        if !home.0.is_absolute() {
            return Err(home.refusal("is a relative path, so each client would have another ledger"));
        }
        if home.0.parent().is_none() || std::env::home_dir().is_some_and(|own| own == home.0) {
            return Err(home.refusal("holds other files; Glassledger needs a folder of its own"));
        }
        if home.0.components().any(|part| part.as_os_str() == ".glasspane") {
            return Err(home.refusal("lies in .glasspane, where iterate-harness refuses to read a decision log"));
        }
        Ok(home)
    }

    /// Creates the folder if it is missing, and closes it to other users.
    pub fn create(&self) -> Result<(), Error> {
        let create = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            let mode = self.0.metadata()?.permissions().mode();
            if mode & 0o077 != 0 {
                std::fs::set_permissions(&self.0, Permissions::from_mode(mode & 0o700))?;
            }
            Ok(rustix::fs::access(&self.0, rustix::fs::Access::WRITE_OK)?)
        };
        create().map_err(|error: std::io::Error| self.refusal(&format!("cannot be written: {error}")))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The folder for the files that sessions leave. Retention and erasure cover it.
    pub fn artifacts(&self) -> PathBuf {
        self.0.join("artifacts")
    }

    /// The decision log of one project.
    pub fn decision_log(&self, project_id: &str) -> PathBuf {
        self.0.join(Self::decision_log_name(project_id))
    }

    pub(crate) fn decision_log_name(project_id: &str) -> String {
        format!("decisions-{project_id}.jsonl")
    }

    /// Whether an absolute path leads into the folder, whether or not it exists yet.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let real = path.ancestors().find_map(|part| part.canonicalize().ok());
        real.zip(self.0.canonicalize().ok()).is_some_and(|(real, own)| real.starts_with(own))
    }

    fn refusal(&self, reason: &str) -> Error {
        Error::new(Code::StateRootRefused, format!("the state folder {} {reason}", self.0.display()))
    }
}
