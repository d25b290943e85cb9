//! An app's folder, and what its `Info.plist` says.

use std::path::{Path, PathBuf};

use plist::{Dictionary, Value};

pub(crate) struct Bundle {
    pub(crate) path: PathBuf,
    info: Dictionary,
}

impl Bundle {
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let info = Value::from_file(path.join("Contents/Info.plist")).ok()?.into_dictionary()?;
        Some(Self { path: path.to_owned(), info })
    }

    /// The app whose executable this is.
    pub(crate) fn around(program: &Path) -> Option<Self> {
        Self::at(folder_of(program)?)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.info.get(key)?.as_string()
    }

    pub(crate) fn identifier(&self) -> Option<String> {
        self.text("CFBundleIdentifier").map(str::to_owned)
    }

    pub(crate) fn executable(&self) -> Option<PathBuf> {
        let name = self.text("CFBundleExecutable").map(Path::new).or_else(|| self.path.file_stem().map(Path::new))?;
        Some(self.path.join("Contents/MacOS").join(name.file_name()?)).filter(|program| program.is_file())
    }

    pub(crate) fn is_electron(&self) -> bool {
        self.path.join("Contents/Frameworks/Electron Framework.framework").exists()
    }
}

/// The `X.app` of `X.app/Contents/MacOS/program`.
pub(crate) fn folder_of(program: &Path) -> Option<&Path> {
    let folder = program.parent().filter(|folder| folder.ends_with("Contents/MacOS"))?.ancestors().nth(2)?;
    folder.extension().is_some_and(|extension| extension == "app").then_some(folder)
}

/// Whether this is an app in a person's sense. The Dock, input methods and the services that draw panels are not.
pub(crate) fn is_ordinary_app(program: &Path) -> bool {
    folder_of(program).is_some_and(|app| {
        let is_listed = app.ends_with("Finder.app") || app.iter().any(|part| part == "Applications");
        is_listed || !(app.starts_with("/System") || app.starts_with("/Library/Input Methods"))
    })
}
