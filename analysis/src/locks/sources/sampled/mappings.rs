//! The files that a process has mapped.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub struct MappedFile {
    pub start: u64,
    pub offset: u64,
    pub inode: u64,
    pub path: PathBuf,
}

impl MappedFile {
    /// Whether it is the file in memory that an agent shares with the command.
    pub fn is_agents(&self) -> bool {
        self.path.as_os_str().as_bytes().starts_with(b"/memfd:tracekit-locks")
    }
}

/// None if they cannot be listed.
pub fn mapped_files(pid: u32) -> Vec<MappedFile> {
    let maps = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    maps.split(|&byte| byte == b'\n').filter_map(parse).filter(|mapped| mapped.inode != 0).collect()
}

/// A line is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
fn parse(line: &[u8]) -> Option<MappedFile> {
    let mut words = line.splitn(6, |&byte| byte == b' ');
    let number =
        |word: &[u8], radix| u64::from_str_radix(str::from_utf8(word).ok()?.split('-').next()?, radix).ok();
    let (start, offset, inode) =
        (number(words.next()?, 16)?, number(words.nth(1)?, 16)?, number(words.nth(1)?, 10)?);
    Some(MappedFile {
        start,
        offset,
        inode,
        path: OsStr::from_bytes(words.next()?.trim_ascii_start()).into(),
    })
}
