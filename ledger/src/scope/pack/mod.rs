//! Reads small blobs straight from git's packs, since most of a big change's time is git inflating them.
//!
//! Only the plainest case is read here: a whole blob, in a pack with a version 2 index. A delta, a loose object or
//! anything damaged is left to git, which also words the error. The format is in git's `gitformat-pack`.

use std::fs::{self, File};
use std::os::unix::fs::FileExt as _;
use std::path::Path;

use libdeflater::Decompressor;
use scanseal_schemas::ObjectId;

const INDEX_MAGIC: &[u8] = b"\xfftOc\0\0\0\x02";
/// After the magic, the index says for each first byte of an id how many ids start with that byte or a lower one.
const IDS_START: usize = INDEX_MAGIC.len() + 256 * 4;
/// An offset with this bit is a position in the index's table of 64-bit offsets.
const LARGE_OFFSET: u32 = 1 << 31;
const BLOB: u8 = 3;

/// A larger blob is streamed by git, so that memory does not grow with it.
const LARGEST_BLOB: usize = 1 << 20;
/// Each pack holds two files open and costs every search a read. The largest few hold nearly all blobs.
const MOST_PACKS: usize = 4;
/// One read of this size costs hardly more than a read of one byte.
const READ_BYTES: usize = 4096;
/// Files that are neighbours in a tree are often neighbours in a pack, so one read of this size serves several.
const WINDOW_BYTES: usize = 16 << 10;
const LONGEST_HEADER: usize = 4;

/// The largest packs of a repository.
pub(super) struct Packs(Vec<Pack>);

/// One thread's buffers.
pub(super) struct PackReader<'a> {
    packs: &'a Packs,
    decompressor: Decompressor,
    window: Window,
    content: Vec<u8>,
}

/// The part of a pack that was read last.
#[derive(Default)]
struct Window {
    pack: usize,
    start: u64,
    bytes: Vec<u8>,
}

struct Pack {
    index: File,
    data: File,
    data_bytes: u64,
    ids_up_to: Vec<u64>,
}

impl Packs {
    pub(super) fn in_folder(folder: &Path) -> Self {
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "pack")).collect();
        paths.sort_by_cached_key(|path| std::cmp::Reverse(fs::metadata(path).map_or(0, |file| file.len())));
        Self(paths.iter().take(MOST_PACKS).filter_map(|path| Pack::open(path)).collect())
    }

    pub(super) fn reader(&self) -> PackReader<'_> {
        PackReader { packs: self, decompressor: Decompressor::new(), window: Window::default(), content: Vec::new() }
    }
}

impl PackReader<'_> {
    /// A blob's content, or `None` if git must be asked for it.
    pub(super) fn blob(&mut self, id: ObjectId) -> Option<&[u8]> {
        let mut packs = self.packs.0.iter().enumerate();
        let (pack, offset) = packs.find_map(|(number, pack)| Some((number, pack.offset_of(id.as_bytes())?)))?;
        let (size, header_bytes) = blob_header(self.window.read(self.packs, pack, offset, LONGEST_HEADER)?)?;
        // A pack does not say where an object ends, and deflate can make it a little longer than it was.
        let stored = self.window.read(self.packs, pack, offset, header_bytes + size + size / 8 + 64)?;
        self.content.resize(size, 0);
        let inflated = self.decompressor.zlib_decompress(stored.get(header_bytes..)?, &mut self.content).ok()?;
        (inflated == size).then_some(&self.content)
    }
}

impl Window {
    /// Gives fewer bytes only where the pack ends.
    fn read(&mut self, packs: &Packs, pack: usize, offset: u64, wanted: usize) -> Option<&[u8]> {
        let Pack { data, data_bytes, .. } = &packs.0[pack];
        let left = usize::try_from(data_bytes.checked_sub(offset)?).ok()?;
        let length = wanted.min(left);
        if pack != self.pack || offset < self.start || offset + length as u64 > self.start + self.bytes.len() as u64 {
            // Taken out, so that a failed read leaves the window empty.
            let mut bytes = std::mem::take(&mut self.bytes);
            bytes.resize(wanted.max(WINDOW_BYTES).min(left), 0);
            data.read_exact_at(&mut bytes, offset).ok()?;
            *self = Self { pack, start: offset, bytes };
        }
        Some(&self.bytes[(offset - self.start) as usize..][..length])
    }
}

impl Pack {
    fn open(path: &Path) -> Option<Self> {
        let index = File::open(path.with_extension("idx")).ok()?;
        let data = File::open(path).ok()?;
        let header: [u8; IDS_START] = read_array(&index, 0)?;
        let (counts, _) = header.strip_prefix(INDEX_MAGIC)?.as_chunks();
        let ids_up_to = counts.iter().map(|&count| u32::from_be_bytes(count).into()).collect();
        Some(Self { index, data_bytes: data.metadata().ok()?.len(), data, ids_up_to })
    }

    /// The index holds the sorted ids, a checksum of four bytes for each, an offset for each, and the large offsets.
    fn offset_of(&self, id: &[u8]) -> Option<u64> {
        let position = self.position_of(id)?;
        let count = self.ids_up_to[255];
        let offsets_start = IDS_START as u64 + count * (id.len() as u64 + 4);
        let offset = u32::from_be_bytes(read_array(&self.index, offsets_start + position * 4)?);
        if offset & LARGE_OFFSET == 0 {
            return Some(offset.into());
        }
        let large_start = offsets_start + count * 4;
        read_array(&self.index, large_start + u64::from(offset ^ LARGE_OFFSET) * 8).map(u64::from_be_bytes)
    }

    fn position_of(&self, id: &[u8]) -> Option<u64> {
        let first_byte = usize::from(id[0]);
        let mut low = first_byte.checked_sub(1).map_or(0, |lower| self.ids_up_to[lower]);
        let mut high = self.ids_up_to[first_byte];
        let mut buffer = [0; READ_BYTES];
        // A binary search that looks at as many ids around the middle as one read gives.
        while low < high {
            let count = (high - low).min((READ_BYTES / id.len()) as u64);
            let start = low + (high - low - count) / 2;
            let ids = &mut buffer[..count as usize * id.len()];
            self.index.read_exact_at(ids, IDS_START as u64 + start * id.len() as u64).ok()?;
            if id < &ids[..id.len()] {
                high = start;
            } else if id > &ids[ids.len() - id.len()..] {
                low = start + count;
            } else {
                // All have the same first byte, and the second rules out most without a call of memcmp.
                let found = ids.chunks(id.len()).position(|other| other[1] == id[1] && other == id)?;
                return Some(start + found as u64);
            }
        }
        None
    }
}

/// The size of a small, whole blob, and the length of the header that states it.
///
/// The first byte has the object's kind and four bits of its size. While a byte's top bit is set, seven more follow.
fn blob_header(stored: &[u8]) -> Option<(usize, usize)> {
    let length = stored.iter().take(LONGEST_HEADER).position(|byte| byte & 0x80 == 0)? + 1;
    let high_bits = stored[1..length].iter().rfold(0, |size, byte| size << 7 | usize::from(byte & 0x7f));
    let size = high_bits << 4 | usize::from(stored[0] & 0x0f);
    (stored[0] >> 4 & 7 == BLOB && size <= LARGEST_BLOB).then_some((size, length))
}

fn read_array<const N: usize>(file: &File, offset: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
}

#[cfg(test)]
mod tests;
