//! The files beside the store: the key, the newest head and the locks.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use ed25519_dalek::SigningKey;

use crate::error::{Error, Result};
use crate::event::Digest;
use crate::note::{SignedHead, VerifierKey};

const STORE: &str = "ledger.redb";
const KEY: &str = "ledger.key";
const HEAD: &str = "ledger.head";
const LOCK: &str = "ledger.lock";
const STAGED_STORE: &str = "ledger.redb.new";
const STAGED_KEY: &str = "ledger.key.new";

/// A read can overlap the writer's update of the head, so one that does not parse is tried again.
const HEAD_READS: usize = 5;

/// An advisory lock, which the system also releases when the process dies.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a forked child still shares the descriptor.
        let _ = self.0.unlock();
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        Ok(Self(std::path::absolute(path)?))
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.0.join(STORE)
    }

    pub(crate) fn staged_store(&self) -> PathBuf {
        self.0.join(STAGED_STORE)
    }

    /// Creates the folder if need be, and takes the lock that its one writer holds for life. redb's own lock would
    /// not do: it lapses whenever the store is reopened, and a reader takes it to recover from a crash.
    pub(crate) fn elect(&self) -> Result<Lock> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let file = self.open_private(LOCK)?;
        match file.try_lock() {
            Ok(()) => Ok(Lock(file)),
            Err(TryLockError::WouldBlock) => Err(Error::Locked),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Waits for the lock that is held briefly around creating, inspecting or recovering the store.
    pub(crate) fn gate(&self) -> Result<Lock> {
        let folder = found(File::open(&self.0))?.ok_or(Error::Absent)?;
        folder.lock()?;
        Ok(Lock(folder))
    }

    /// Tells a folder that never had a ledger from one that lost it.
    pub(crate) fn require_store(&self) -> Result<()> {
        let exists = |name| found(fs::symlink_metadata(self.0.join(name))).map(|entry| entry.is_some());
        match found(fs::metadata(self.store()))? {
            Some(store) if store.len() > 0 => Ok(()),
            Some(_) => Err(Error::Damaged(format!("{STORE} is empty"))),
            None if exists(KEY)? || exists(HEAD)? || exists(STORE)? => {
                Err(Error::Damaged(format!("{STORE} is missing")))
            }
            None => Err(Error::Absent),
        }
    }

    /// The device and inode that the store's name leads to, if any.
    pub(crate) fn store_identity(&self) -> Option<(u64, u64)> {
        fs::metadata(self.store()).ok().map(|store| (store.dev(), store.ino()))
    }

    /// The file has one secret a line, so that it can hold both sides of a rotation.
    pub(crate) fn stage_keys(&self, secrets: &[SigningKey]) -> Result<()> {
        let mut file = self.open_private(STAGED_KEY)?;
        file.set_len(0)?;
        secrets.iter().try_for_each(|secret| writeln!(file, "{}", hex::encode(secret.to_bytes())))?;
        file.sync_all()?;
        self.sync()
    }

    pub(crate) fn replace_keys(&self, secrets: &[SigningKey]) -> Result<()> {
        self.stage_keys(secrets)?;
        fs::rename(self.0.join(STAGED_KEY), self.0.join(KEY))?;
        self.sync()
    }

    /// Finishes a rotation that was cut short. A secret that the store does not know stays: a newer copy may need it.
    pub(crate) fn forget_keys(&self, retired: &[VerifierKey]) -> Result<()> {
        let is_retired = |secret: &SigningKey| retired.iter().any(|key| key.public == secret.verifying_key());
        let (old, rest): (Vec<_>, Vec<_>) = self.secrets()?.into_iter().partition(is_retired);
        if old.is_empty() { Ok(()) } else { self.replace_keys(&rest) }
    }

    /// Finds the secret half of `key`.
    pub(crate) fn read_key(&self, key: &VerifierKey) -> Result<SigningKey> {
        self.secrets()?.into_iter().find(|secret| secret.verifying_key() == key.public).ok_or(Error::MissingKey)
    }

    fn secrets(&self) -> Result<Vec<SigningKey>> {
        let bytes = match found(fs::read(self.0.join(KEY)))? {
            Some(bytes) => bytes,
            None => found(fs::read(self.0.join(STAGED_KEY)))?.unwrap_or_default(),
        };
        let text = String::from_utf8_lossy(&bytes);
        let seeds = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.trim().parse::<Digest>().ok());
        Ok(seeds.map(|seed| SigningKey::from_bytes(&seed.0)).collect())
    }

    pub(crate) fn publish_store(&self) -> Result<()> {
        fs::rename(self.staged_store(), self.store())?;
        self.sync()
    }

    pub(crate) fn discard_staged_store(&self) {
        let _ = fs::remove_file(self.staged_store());
    }

    /// Gives the ledger's files, and `companions`, second names in a new subfolder. Returns it, and the names of
    /// those that exist, apart from the key.
    pub(crate) fn keep(&self, companions: &[&str], time_ms: i64) -> Result<(PathBuf, Vec<String>)> {
        let (kept, mut names) = (self.0.join(format!("recovered-{time_ms}")), Vec::new());
        DirBuilder::new().mode(0o700).create(&kept)?;
        for name in [STORE, HEAD, KEY].iter().chain(companions).filter(|name| self.0.join(name).is_file()) {
            let (from, to) = (self.0.join(name).canonicalize()?, kept.join(name));
            if fs::hard_link(&from, &to).is_err() {
                fs::copy(&from, &to)?;
                File::open(&to)?.sync_all()?;
            }
            names.extend((*name != KEY).then(|| (*name).to_owned()));
        }
        File::open(&kept)?.sync_all()?;
        self.sync().map(|()| (kept, names))
    }

    /// Puts the staged store and key in the place of a ledger that has been kept. Until the last step the files
    /// disagree, so a crash cannot leave the old store without the head that refutes it.
    pub(crate) fn supersede(&self, companions: &[&str], head: &SignedHead) -> Result<()> {
        // With no key file in its way, the staged key would open the new store while the old companions are there.
        if !self.0.join(KEY).try_exists()? {
            self.open_private(KEY)?;
            self.sync()?;
        }
        self.publish_store()?;
        for name in companions.iter().chain(&[HEAD, KEY]) {
            found(fs::remove_file(self.0.join(name)))?;
        }
        self.settle(head)
    }

    /// Brings the key's name and the head up to date with a store that has been accepted.
    pub(crate) fn settle(&self, head: &SignedHead) -> Result<()> {
        self.discard_staged_store();
        let is_new = !self.0.join(KEY).try_exists()?;
        if is_new {
            fs::rename(self.0.join(STAGED_KEY), self.0.join(KEY))?;
        }
        let file = self.write_head(head)?;
        file.set_len(head.to_string().len() as u64)?;
        if is_new {
            file.sync_all()?;
            self.sync()?;
        }
        Ok(())
    }

    /// Overwrites the head in place, unsynced. It fits one disk sector and never gets shorter, so after a power
    /// cut it is whole, if perhaps old, and a full disk cannot stop it.
    pub(crate) fn write_head(&self, head: &SignedHead) -> Result<File> {
        let file = self.open_private(HEAD)?;
        file.write_all_at(head.to_string().as_bytes(), 0)?;
        Ok(file)
    }

    pub(crate) fn read_head(&self) -> Result<Option<SignedHead>> {
        let read = || found(fs::read(self.0.join(HEAD))).map(Option::unwrap_or_default);
        for _ in 0..HEAD_READS {
            let bytes = read()?;
            if bytes != read()? {
                continue;
            }
            let text = String::from_utf8_lossy(&bytes);
            // A power cut can leave the file's new length without the bytes that it was extended for.
            let text = text.trim_end_matches('\0');
            if text.is_empty() {
                return Ok(None);
            }
            if let Ok(head) = text.parse() {
                return Ok(Some(head));
            }
            std::thread::yield_now();
        }
        Err(Error::Damaged(format!("{HEAD} is not a signed head")))
    }

    fn open_private(&self, name: &str) -> io::Result<File> {
        OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(self.0.join(name))
    }

    fn sync(&self) -> Result<()> {
        #[cfg(test)]
        super::tap::cut(&self.0);
        Ok(File::open(&self.0)?.sync_all()?)
    }
}

fn found<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}
