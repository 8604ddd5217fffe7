//! The way in for the fuzz target of lock files. Clippy sees it too, so that it keeps compiling.

use super::model::LockProfile;
use super::outputs::{Filter, Format, LOCK_WAIT_KEY, Options};
use super::sources::NativeNames;
use super::sources::lock_file::{LockFile, Sighting};
use crate::symbolizer::Symbolizer;
use memmap2::{Mmap, MmapMut};
use std::sync::Arc;

const FILE_WORDS: usize = 1 << 19;

/// A lock file is megabytes of zeros, so `bytes` lists its other words: a position in 4 bytes, then the word.
/// The file ends with the furthest.
fn mapping_of(bytes: &[u8]) -> Option<Mmap> {
    let words = bytes.as_chunks::<12>().0.iter();
    let words =
        words.map(|&[a, b, c, d, word @ ..]| (u32::from_le_bytes([a, b, c, d]) as usize % FILE_WORDS, word));
    let mut mapping =
        MmapMut::map_anon(words.clone().map(|(position, _)| (position + 1) * 8).max()?).unwrap();
    words.for_each(|(position, word)| mapping.as_chunks_mut().0[position] = word);
    Some(mapping.make_read_only().unwrap())
}

/// With a slash, a module could name any file of this machine.
fn names_a_path(file: &LockFile) -> bool {
    file.module_paths().any(|path| path.as_os_str().as_encoded_bytes().contains(&b'/'))
}

/// Whatever can be read gives a report in every format.
pub fn lock_file(bytes: &[u8]) {
    let file = mapping_of(bytes).and_then(|mapping| LockFile::of(mapping).ok());
    let Some(file) = file.filter(|file| !names_a_path(file)) else { return };
    let mut names = NativeNames::new(Symbolizer::new(None, Arc::new(|_| {})), Default::default());
    let Ok(process) = file.read(&mut names, Sighting::default()) else { return };
    // With two, their sums are reached too.
    let profile = LockProfile::new(vec![process; 2]);
    let options = Options {
        locks: Filter::new(LOCK_WAIT_KEY, &[]).unwrap(),
        condvars: Filter::new("n-wait-contended", &[]).unwrap(),
        max: None,
        has_source_lines: false,
        processors: 1,
    };
    for format in Format::ALL {
        format.write(&mut Vec::new(), &profile, &options).unwrap();
    }
}
