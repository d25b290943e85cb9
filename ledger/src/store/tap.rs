//! Records what a power cut could leave of a folder, just before each sync of a store or of the folder itself.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

/// A disk writes this much at once, or nothing of it.
const SECTOR: usize = 512;

static TAPS: Mutex<BTreeMap<PathBuf, Tap>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Tap {
    /// The stores, by inode, since they are renamed.
    stores: BTreeMap<u64, Image>,
    cuts: Vec<Cut>,
}

/// A folder's files, by name.
pub(super) type Cut = BTreeMap<String, Image>;

#[derive(Clone, Default)]
pub(super) struct Image {
    synced: Arc<Vec<u8>>,
    unsynced: Vec<Change>,
}

#[derive(Clone)]
enum Change {
    Write(usize, Arc<[u8]>),
    Resize(usize),
}

impl Image {
    /// The file with those of its unsynced sectors and changes of length that `survives` picks.
    pub(super) fn bytes(&self, mut survives: impl FnMut() -> bool) -> Vec<u8> {
        let mut bytes = self.synced.to_vec();
        let resize = |bytes: &mut Vec<u8>, length: usize| {
            bytes.truncate(length);
            bytes.extend_from_slice(&vec![0; length - bytes.len()]);
        };
        for change in &self.unsynced {
            match change {
                Change::Resize(length) if survives() => resize(&mut bytes, *length),
                Change::Resize(_) => {}
                Change::Write(offset, data) => {
                    for (at, sector) in (*offset..).step_by(SECTOR).zip(data.chunks(SECTOR)).filter(|_| survives()) {
                        let length = bytes.len().max(at + sector.len());
                        resize(&mut bytes, length);
                        bytes[at..at + sector.len()].copy_from_slice(sector);
                    }
                }
            }
        }
        bytes
    }
}

/// Starts to record a folder, which must hold no store yet.
pub(super) fn watch(folder: &Path) {
    TAPS.lock().unwrap().insert(folder.into(), Tap::default());
}

/// The cuts since the last call, and one of this moment.
pub(super) fn take(folder: &Path) -> Vec<Cut> {
    cut(folder);
    std::mem::take(&mut TAPS.lock().unwrap().get_mut(folder).unwrap().cuts)
}

pub(super) fn cut(folder: &Path) {
    let mut taps = TAPS.lock().unwrap();
    let Some(tap) = taps.get_mut(folder) else { return };
    let image = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        let store = tap.stores.get(&entry.metadata().unwrap().ino()).filter(|_| name.starts_with("ledger.redb"));
        let as_it_is = || Image { synced: fs::read(entry.path()).unwrap().into(), unsynced: Vec::new() };
        (name, store.cloned().unwrap_or_else(as_it_is))
    };
    let cut = fs::read_dir(folder).unwrap().map(Result::unwrap).map(image).collect();
    tap.cuts.push(cut);
}

/// A backend for the store at `path`, if its folder is watched.
pub(super) fn backend(path: &Path) -> Option<impl StorageBackend> {
    let (mut taps, folder) = (TAPS.lock().unwrap(), path.parent()?);
    let tap = taps.get_mut(folder)?;
    let file = OpenOptions::new().read(true).write(true).open(path).unwrap();
    let metadata = file.metadata().unwrap();
    if metadata.len() == 0 {
        tap.stores.insert(metadata.ino(), Image::default());
    }
    Some(Tapped { file: FileBackend::new(file), folder: folder.into(), inode: metadata.ino() })
}

#[derive(Debug)]
struct Tapped {
    file: FileBackend,
    folder: PathBuf,
    inode: u64,
}

impl Tapped {
    fn record(&self, change: impl FnOnce(&mut Image)) {
        change(TAPS.lock().unwrap().get_mut(&self.folder).unwrap().stores.get_mut(&self.inode).unwrap());
    }
}

macro_rules! forward_locks {
    ($($name:ident -> $outcome:ty),*) => {$(
        fn $name(&self, start: Bound<u64>, end: Bound<u64>) -> Result<$outcome, BackendError> {
            self.file.$name(start, end)
        }
    )*};
}

impl StorageBackend for Tapped {
    fn len(&self) -> Result<u64, BackendError> {
        self.file.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.file.read(offset, out)
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.record(|image| image.unsynced.push(Change::Resize(length as usize)));
        self.file.set_len(length)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.record(|image| image.unsynced.push(Change::Write(offset as usize, data.into())));
        self.file.write(offset, data)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        cut(&self.folder);
        self.record(|image| *image = Image { synced: image.bytes(|| true).into(), unsynced: Vec::new() });
        Ok(())
    }

    fn close(&self) -> Result<(), BackendError> {
        self.file.close()
    }

    forward_locks!(
        try_lock_range -> bool, try_lock_shared_range -> bool, query_lock_range -> bool,
        lock_range -> (), lock_shared_range -> (), unlock_range -> ()
    );
}
