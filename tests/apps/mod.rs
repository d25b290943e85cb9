//! Small apps on real kits from npm, bundled as for production: minified, with linked source maps.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

/// Paths on the site, with their contents.
type Files = &'static [(String, String)];

/// The script of the app `NAME.jsx` or `NAME.js`. Load it as a module; it mounts itself in the body.
pub(crate) fn bundle(name: &str) -> String {
    files(name).iter().find(|(path, _)| *path == format!("/{name}.js")).unwrap().1.clone()
}

/// `/NAME.js`, its chunks and their source maps. Each app is built once in a test run.
pub(crate) fn files(name: &str) -> Files {
    static BUILT: Mutex<BTreeMap<String, Files>> = Mutex::new(BTreeMap::new());
    BUILT.lock().unwrap_or_else(PoisonError::into_inner).entry(name.to_owned()).or_insert_with(|| build(name))
}

/// The number of the one line in an app's source that has this text.
#[track_caller]
pub(crate) fn line_of(file: &str, text: &str) -> usize {
    let source = fs::read_to_string(folder().join(file)).unwrap();
    let found: Vec<_> = (1..).zip(source.lines()).filter(|(_, line)| line.contains(text)).collect();
    assert_eq!(found.len(), 1, "{text} in {file}: {found:?}");
    found[0].0
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/apps")
}

fn build(name: &str) -> Files {
    let out = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let run = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules/.bin/esbuild"))
        .current_dir(folder())
        .arg(format!("{name}=./{name}"))
        .args(["--bundle", "--minify", "--sourcemap=linked", "--format=esm", "--splitting", "--jsx=automatic"])
        .arg(format!("--outdir={}", out.path().display()))
        .output()
        .expect("these tests need the npm packages, which `make test` installs");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let read = |file: fs::DirEntry| {
        (format!("/{}", file.file_name().to_string_lossy()), fs::read_to_string(file.path()).unwrap())
    };
    fs::read_dir(out.path()).unwrap().map(|file| read(file.unwrap())).collect::<Vec<_>>().leak()
}
