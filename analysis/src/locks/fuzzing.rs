//! The way in for the fuzz targets of lock files and saved reports. Clippy sees it too, so that it keeps compiling.

use super::model::{LockProfile, Process};
use super::outputs::{Format, Options};
use super::sources::lock_file::{LockFile, Sighting};
use super::sources::{NativeNames, saved};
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
    write_all(vec![process]);
}

/// Likewise for a saved JSON report.
pub fn saved_report(bytes: &[u8]) {
    saved::read(bytes, &Default::default()).into_iter().for_each(write_all);
}

fn write_all(processes: Vec<Process>) {
    // With two of each, their sums are reached too.
    let mut profile = LockProfile::new([&processes[..]; 2].concat());
    profile.compare_with(&LockProfile::new(processes));
    let options = Options::usual().unwrap();
    for format in Format::ALL {
        format.write(&mut Vec::new(), &profile, &options).unwrap();
    }
}
