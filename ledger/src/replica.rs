//! Someone else's log, made readable at random.

use std::io::BufRead;
use std::path::Path;

use glassledger_migrations::v1::{BLOBS, EVENTS, HEAD, KEYS, NODES};
use redb::{Database, ReadableDatabase, WriteTransaction};

use crate::bundle::{Line, Reader};
use crate::error::{Error, Result, Stored, guarded};
use crate::event::{Digest, Outline, ROTATE};
use crate::snapshot::Snapshot;
use crate::store::{self, Folder};
use crate::tree::Frontier;
use crate::{blob, own};

/// A bundle's contents in a scratch store. It needs no secret key, cannot be appended to, and vouches for nothing:
/// see [`verify_bundle`](crate::verify_bundle).
#[derive(Debug)]
pub struct Replica(Database);

impl Replica {
    /// Copies the bundle into the empty folder `scratch`. Events stop at the first that is out of place or has a
    /// wrong body, and after `most`. Only input that does not start like a bundle is refused.
    pub fn import(bundle: impl BufRead, scratch: impl AsRef<Path>, most: u64) -> Result<Self> {
        let folder = Folder::new(scratch.as_ref())?;
        store::stage(&folder, |transaction| fill(transaction, Reader::new(bundle), most))?;
        folder.publish_store()?;
        store::open_writable(&folder).map(Self)
    }

    /// The log. It lacks a head if the bundle did, and has one that does not fit if events were left out.
    pub fn snapshot(&self) -> Result<Snapshot> {
        guarded(|| Snapshot::of(self.0.begin_read().stored()?))
    }
}

fn fill(transaction: &WriteTransaction, mut reader: Reader<impl BufRead>, mut most: u64) -> Result<()> {
    let Some(Ok(Line::Start(key))) = reader.next_line()?.map(|line| line.decode()) else {
        return Err(Error::Invalid("it does not start as a bundle does".into()));
    };
    let (mut events, mut nodes) = (transaction.open_table(EVENTS).stored()?, transaction.open_table(NODES).stored()?);
    let (mut blobs, mut keys, mut tree) = (transaction.open_table(BLOBS).stored()?, vec![key], Frontier::default());
    while let Some(line) = reader.next_line()? {
        match line.decode() {
            Ok(Line::Event { event, .. })
                if event.seq() == tree.size() && event.seq() < most && event.body_matches() =>
            {
                events.insert(event.seq(), event.to_row().as_slice()).stored()?;
                for (number, hash) in tree.push(event.leaf()) {
                    nodes.insert(number, &hash).stored()?;
                }
                let rotation = event.body().filter(|body| Outline::of(body).is_ok_and(|it| it.kind == ROTATE));
                keys.extend(rotation.and_then(|body| own::successor(keys.last()?, event.seq(), body).ok()));
            }
            Ok(Line::Blob { address, raw }) if Digest::of(&raw) == address => {
                blobs.insert(&address.0, blob::pack(&raw).as_slice()).stored()?;
            }
            Ok(Line::Head(head)) => {
                drop(transaction.open_table(HEAD).stored()?.insert((), head.to_string().as_str()).stored()?)
            }
            _ => most = tree.size(),
        }
    }
    let mut table = transaction.open_table(KEYS).stored()?;
    (0..).zip(keys).try_for_each(|(epoch, key)| table.insert(epoch, key.to_string().as_str()).stored().map(drop))
}
