//! Saved logins and stored secrets. They lie beside the ledger, readable by their owner alone, and never in it.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use glassledger_schemas::caller::secret_variable;
use glassledger_schemas::command::Stored;
use glassledger_schemas::{Code, Error};
use serde::{Deserialize, Serialize};

use crate::arguments;
use crate::home::Home;

#[derive(Serialize, Deserialize)]
pub(crate) struct Secret {
    pub(crate) value: String,
    /// The only origin whose fields may get it.
    pub(crate) origin: Option<String>,
}

/// One kind of stored thing.
pub(crate) struct Shelf {
    kind: Stored,
    folder: PathBuf,
}

impl Shelf {
    pub(crate) fn new(home: &Home, kind: Stored) -> Self {
        Self { kind, folder: home.path().join(format!("{kind}s")) }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> =
            files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned())).collect();
        names.sort();
        names
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        std::fs::read(self.path(name)?).map_err(|error| self.failure(name, &error))
    }

    /// Replaces the file whole, or not at all.
    pub(crate) fn write(&self, name: &str, content: &[u8]) -> Result<(), Error> {
        let path = self.path(name)?;
        let write = || {
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(content)?;
            file.as_file().sync_all()?;
            file.persist(&path).map(drop).map_err(|error| error.error)
        };
        write().map_err(|error| self.failure(name, &error))
    }

    pub(crate) fn remove(&self, name: &str) -> Result<(), Error> {
        std::fs::remove_file(self.path(name)?).map_err(|error| self.failure(name, &error))
    }

    /// The error for a file that is there and cannot be understood.
    pub(crate) fn damaged(&self, name: &str) -> Error {
        Error::new(Code::NotFound, format!("the stored {} {name} is damaged", self.kind))
            .with_remedy(self.how_to_store(name))
    }

    fn path(&self, name: &str) -> Result<PathBuf, Error> {
        arguments::name(&self.kind.to_string(), name)?;
        Ok(self.folder.join(format!("{name}.json")))
    }

    fn failure(&self, name: &str, error: &std::io::Error) -> Error {
        if error.kind() != ErrorKind::NotFound {
            return Error::new(Code::StateRootRefused, format!("{} cannot be used: {error}", self.folder.display()));
        }
        let stored = Some(self.names().join(", ")).filter(|names| !names.is_empty()).unwrap_or_else(|| "none".into());
        Error::new(Code::NotFound, format!("no {} is named {name}; stored: {stored}", self.kind))
            .with_remedy(self.how_to_store(name))
    }

    fn how_to_store(&self, name: &str) -> String {
        match self.kind {
            Stored::Login => format!("Ask the user to run `glassledger login URL --name {name}`."),
            Stored::Secret => {
                format!("Ask the user to run `glassledger secret set {name}`, or to set {}.", secret_variable(name))
            }
        }
    }
}
