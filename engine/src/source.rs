//! The content hash of a source folder: what git tracks there, and what it would offer to add.
//!
//! Git only lists the files. Nothing is written to the repository, and its index is only read.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use glassledger_schemas::id::now_ms;
use glassledger_schemas::limits::SOURCE_FILES;

use crate::home::Home;
use crate::recipe::report;
use crate::stamp::{Stamp, stamp};

/// Folders whose files' hashes are remembered.
const REMEMBERED: usize = 16;
/// A file this new may change again without its times showing it.
const RACY_SECONDS: i64 = 3;
/// Enough of a file to tell whether Glassledger wrote it.
const OPENING_BYTES: u64 = 1024;

#[derive(Default)]
struct Cache {
    files: HashMap<PathBuf, (Stamp, Option<blake3::Hash>)>,
    last_edit: Option<SystemTime>,
}

/// How decisions name a folder, since a path could not be erased from them.
pub(crate) fn root_id(folder: &Path) -> String {
    blake3::hash(folder.as_os_str().as_bytes()).to_hex()[..32].to_owned()
}

/// The top of the git work tree that holds `folder`.
pub(crate) fn work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// Whether `top` is a second checkout, made by `git worktree add`.
pub(crate) fn is_linked(top: &Path) -> bool {
    fs::read_to_string(top.join(".git")).is_ok_and(|link| link.contains("/worktrees/"))
}

#[derive(Clone)]
pub(crate) struct Sources {
    home: Home,
    caches: Arc<Mutex<HashMap<PathBuf, Arc<Mutex<Cache>>>>>,
}

impl Sources {
    pub(crate) fn new(home: &Home) -> Self {
        Self { home: home.clone(), caches: Arc::default() }
    }

    /// When a file of the source was last changed, as of the last hash.
    pub(crate) fn last_edit(&self, folder: &Path) -> Option<SystemTime> {
        let cache = self.caches.lock().unwrap_or_else(PoisonError::into_inner).get(folder)?.clone();
        cache.lock().unwrap_or_else(PoisonError::into_inner).last_edit
    }

    /// The error says why it cannot be hashed.
    pub(crate) async fn hash(&self, folder: &Path) -> Result<String, String> {
        let cache = {
            let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
            if caches.len() >= REMEMBERED && !caches.contains_key(folder) {
                caches.clear();
            }
            caches.entry(folder.to_owned()).or_default().clone()
        };
        let (root, home) = (folder.to_owned(), self.home.path().to_owned());
        let work =
            move || hash(&root, &home.canonicalize()?, &mut cache.lock().unwrap_or_else(PoisonError::into_inner));
        let hashed = tokio::task::spawn_blocking(work).await.map_err(io::Error::other).flatten();
        hashed.map_err(|error| format!("the source in {} cannot be hashed: {error}", folder.display()))
    }
}

fn hash(root: &Path, home: &Path, cache: &mut Cache) -> io::Result<String> {
    let (mut all, mut kept, settled) = (blake3::Hasher::new(), Cache::default(), now_ms() / 1000 - RACY_SECONDS);
    let (mut folders, mut files, mut linked) = (vec![root.to_owned()], Vec::new(), HashSet::new());
    while let Some(folder) = folders.pop() {
        for path in list(&folder)?.into_iter().filter(|path| !path.starts_with(home)) {
            match path.symlink_metadata() {
                // A submodule, or another repository.
                Ok(facts) if facts.is_dir() => folders.extend(path.join(".git").exists().then_some(path)),
                Ok(facts) => {
                    // What a link brings in from outside is source too, unless that holds the root itself.
                    let target = facts.is_symlink().then(|| path.canonicalize().ok()).flatten();
                    let is_outside =
                        |it: &PathBuf| ![root, home].iter().any(|own| it.starts_with(own) || own.starts_with(it));
                    match target.filter(|target| is_outside(target) && linked.insert(target.clone())) {
                        Some(target) if target.is_dir() => folders.push(target),
                        Some(target) => files.extend(target.metadata().ok().map(|facts| (target, facts))),
                        None => {}
                    }
                    files.push((path, facts));
                }
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => return Err(naming(&path, &error)),
            }
            if files.len() > SOURCE_FILES {
                return Err(io::Error::other(format!(
                    "it has more than {SOURCE_FILES} files that git does not ignore"
                )));
            }
        }
    }
    files.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    files.dedup_by(|one, other| one.0 == other.0);
    for (path, facts) in files {
        let known = cache.files.remove(&path).filter(|(earlier, _)| *earlier == stamp(&facts));
        let content = match known.map_or_else(|| content(&path, &facts), |(_, content)| Ok(content)) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            content => content.map_err(|error| naming(&path, &error))?,
        };
        if let Some(content) = content {
            let kind = if facts.is_symlink() { 2 } else { u8::from(facts.mode() & 0o100 != 0) };
            all.update(path.strip_prefix(root).unwrap_or(&path).as_os_str().as_bytes());
            all.update(&[0, kind]).update(content.as_bytes());
            let changed =
                SystemTime::UNIX_EPOCH + Duration::new(facts.ctime().max(0) as u64, facts.ctime_nsec() as u32);
            kept.last_edit = kept.last_edit.max(Some(changed));
        }
        if facts.ctime() < settled {
            kept.files.insert(path, (stamp(&facts), content));
        }
    }
    *cache = kept;
    Ok(all.finalize().to_string())
}

/// `None` for what is not source: a pipe, or a report or decision log, whose writing would outdate its own result.
fn content(path: &Path, facts: &Metadata) -> io::Result<Option<blake3::Hash>> {
    if facts.is_symlink() {
        return Ok(Some(blake3::hash(fs::read_link(path)?.as_os_str().as_bytes())));
    }
    if !facts.is_file() {
        return Ok(None);
    }
    let (file, mut opening) = (File::open(path)?, Vec::new());
    (&file).take(OPENING_BYTES).read_to_end(&mut opening)?;
    let has = |part: &[u8]| memchr::memmem::find(&opening, part).is_some();
    let is_decision_log =
        opening.starts_with(br#"{"createdAt":""#) && has(br#""entryId":"dl_"#) && has(br#""eventId":""#);
    if is_decision_log || report::is_report(&opening) {
        return Ok(None);
    }
    Ok(Some(blake3::Hasher::new().update(&opening).update_reader(file)?.finalize()))
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    const LIST: [&str; 6] = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--exclude=.iterate/"];
    let mut names = if work_tree(folder).is_some() { git(folder, None, &LIST)? } else { Vec::new() };
    // Outside a repository, or in a folder that the one around it ignores, an empty one stands in.
    if names.is_empty() {
        let scratch = tempfile::TempDir::with_prefix("glassledger-git-")?;
        git(scratch.path(), None, &["init", "--quiet", "--template="])?;
        names = git(folder, Some(&scratch.path().join(".git")), &LIST)?;
    }
    let names =
        names.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(|name| Path::new(OsStr::from_bytes(name)));
    Ok(names.filter(|name| !name.iter().any(|part| part == ".iterate")).map(|name| folder.join(name)).collect())
}

fn git(folder: &Path, repository: Option<&Path>, arguments: &[&str]) -> io::Result<Vec<u8>> {
    let mut command = Command::new("git");
    // A daemon that a hook started has inherited the variables of that one repository.
    for variable in
        ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"]
    {
        command.env_remove(variable);
    }
    if let Some(repository) = repository {
        command.env("GIT_DIR", repository).env("GIT_WORK_TREE", folder);
    }
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C"]).arg(folder).args(arguments);
    let done = command.stdin(Stdio::null()).output().map_err(|error| naming(Path::new("git"), &error))?;
    if done.status.success() {
        return Ok(done.stdout);
    }
    Err(io::Error::other(format!(
        "git says: {}",
        String::from_utf8_lossy(&done.stderr).lines().next().unwrap_or_default()
    )))
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("{}: {error}", path.display()))
}
