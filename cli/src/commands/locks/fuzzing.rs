//! The way in for the fuzz target of lock files.

use super::image::{Image, Key};
use super::{Names, Profile, Reporter};
use crate::Command;
use crate::fuzzing::{Scratch, command};
use std::collections::BTreeMap;
use std::os::unix::fs::FileExt;

const PAGE_WORDS: usize = 512;
const FILE_WORDS: usize = 1 << 19;

/// A lock file is megabytes of zeros, so `bytes` lists its other words: a position in 4 bytes, then the word.
/// The file ends with the furthest.
fn file_of(bytes: &[u8]) -> Scratch {
    let (file, mut pages, mut word_count) = (Scratch::new(), BTreeMap::new(), 0);
    for &[a, b, c, d, word @ ..] in bytes.as_chunks::<12>().0 {
        let position = u32::from_le_bytes([a, b, c, d]) as usize % FILE_WORDS;
        pages.entry(position / PAGE_WORDS).or_insert([[0; 8]; PAGE_WORDS])[position % PAGE_WORDS] = word;
        word_count = word_count.max(position + 1);
    }
    for (number, page) in pages {
        file.0.write_all_at(page.as_flattened(), (number * PAGE_WORDS * 8) as u64).unwrap();
    }
    file.0.set_len(word_count as u64 * 8).unwrap();
    file
}

/// With a slash, a module could name any file of this machine.
fn names_a_path(image: &Image) -> bool {
    let Ok(Some(table)) = image.table() else { return false };
    table
        .tallies()
        .any(|tally| matches!(Key::of(&tally), Some(Key::Module { path, .. }) if path.contains(&b'/')))
}

/// Whatever can be read gives a report in every format.
pub fn lock_file(bytes: &[u8]) {
    thread_local!(static REPORTS: [Command; 5] = ["text", "html", "json", "folded", "mutrace"]
        .map(|format| command(&format!("locks --report=. -o /dev/null --format={format}"))));
    let Some(image) = Image::open(&file_of(bytes).0).ok().filter(|image| !names_a_path(image)) else {
        return;
    };
    let Ok(profile) = Profile::read(&image, &mut Names::default(), false, None) else { return };
    REPORTS.with(|reports| {
        for report in reports {
            let Command::Locks(arguments) = report else { unreachable!() };
            // With two, their sums are reached too.
            Reporter::new(arguments).unwrap().write(vec![profile.clone(); 2]).unwrap();
        }
    });
}
