//! How a blob is kept in the store.

use glassledger_migrations::v1::{CODEC_LZ4, CODEC_RAW};

use crate::MAX_BLOB_BYTES;

/// Compresses `raw` unless that gains nothing, as with a PNG. It is at most [`MAX_BLOB_BYTES`] long.
pub(crate) fn pack(raw: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::block::compress(raw);
    let (codec, data) = if compressed.len() < raw.len() { (CODEC_LZ4, &compressed[..]) } else { (CODEC_RAW, raw) };
    [&[codec][..], &(raw.len() as u32).to_be_bytes(), data].concat()
}

pub(crate) fn unpack(row: &[u8]) -> Option<Vec<u8>> {
    let (codec, rest) = row.split_first()?;
    let (length, data) = rest.split_first_chunk()?;
    let length = u32::from_be_bytes(*length) as usize;
    let raw = match *codec {
        _ if length > MAX_BLOB_BYTES => return None,
        CODEC_RAW => data.to_vec(),
        CODEC_LZ4 => lz4_flex::block::decompress(data, length).ok()?,
        _ => return None,
    };
    (raw.len() == length).then_some(raw)
}
