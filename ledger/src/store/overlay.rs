//! A redb backend that reads a file and keeps its own writes in memory.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::{BackendError, StorageBackend};

const BLOCK: u64 = 4096;

#[derive(Debug)]
pub(super) struct Overlay(Mutex<Layers>);

#[derive(Debug)]
struct Layers {
    file: File,
    /// How much of the file shows through. Beyond it, whatever was not written reads as zeros.
    visible: u64,
    length: u64,
    written: BTreeMap<u64, Vec<u8>>,
}

impl Overlay {
    pub(super) fn new(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self(Mutex::new(Layers { file, visible: length, length, written: BTreeMap::new() })))
    }

    fn layers(&self) -> MutexGuard<'_, Layers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn read_below(file: &File, visible: u64, offset: u64, out: &mut [u8]) -> io::Result<()> {
    let (shown, hidden) = out.split_at_mut(visible.saturating_sub(offset).min(out.len() as u64) as usize);
    hidden.fill(0);
    file.read_exact_at(shown, offset)
}

/// Cuts a span at block borders: each block's number, the part of the block, and the same part of the span.
fn pieces(offset: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>, Range<usize>)> {
    let end = offset + length as u64;
    (offset / BLOCK..end.div_ceil(BLOCK)).map(move |block| {
        let (from, to) = (offset.max(block * BLOCK), end.min((block + 1) * BLOCK));
        let relative_to = |base: u64| (from - base) as usize..(to - base) as usize;
        (block, relative_to(block * BLOCK), relative_to(offset))
    })
}

impl StorageBackend for Overlay {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.layers().length)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let layers = self.layers();
        if offset.saturating_add(out.len() as u64) > layers.length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        read_below(&layers.file, layers.visible, offset, out)?;
        for (block, inside, outside) in pieces(offset, out.len()) {
            if let Some(bytes) = layers.written.get(&block) {
                out[outside].copy_from_slice(&bytes[inside]);
            }
        }
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        let mut layers = self.layers();
        layers.length = length;
        layers.visible = layers.visible.min(length);
        layers.written.retain(|block, _| block * BLOCK < length);
        if let Some(last) = layers.written.get_mut(&(length / BLOCK)) {
            last[(length % BLOCK) as usize..].fill(0);
        }
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let layers = &mut *self.layers();
        for (block, inside, outside) in pieces(offset, data.len()) {
            let bytes = match layers.written.entry(block) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let mut bytes = vec![0; BLOCK as usize];
                    read_below(&layers.file, layers.visible, block * BLOCK, &mut bytes)?;
                    entry.insert(bytes)
                }
            };
            bytes[inside].copy_from_slice(&data[outside]);
        }
        layers.length = layers.length.max(offset + data.len() as u64);
        Ok(())
    }
}
