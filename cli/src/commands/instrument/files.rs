//! Finding the sources, and replacing one without risk to it.

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// SQLite's amalgamation has 9 MB.
const MAX_BYTES: u64 = 32 << 20;

/// A directory stands for the `.c` files below it, but for hidden ones. Each file comes once, whatever its names.
pub fn gather(arguments: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let is_visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut paths = Vec::new();
    for argument in arguments {
        if !argument.is_dir() {
            paths.push(argument.clone());
            continue;
        }
        for entry in WalkDir::new(argument).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let path = entry.with_context(|| argument.display().to_string())?.into_path();
            if path.extension().is_some_and(|extension| extension == "c") && path.is_file() {
                paths.push(path.strip_prefix(".").map_or_else(|_| path.clone(), Path::to_path_buf));
            }
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| fs::metadata(path).map_or(true, |file| seen.insert((file.dev(), file.ino()))));
    Ok(paths)
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    if found.len() > MAX_BYTES {
        return Err(io::Error::other(format!("larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    fs::read(path)
}

fn write_atomically(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    let mut file = AtomicWriteFile::open(path)?;
    file.set_permissions(permissions)?;
    file.write_all(bytes)?;
    file.commit()
}

/// The backup is on the disk before the file is touched.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let (found, mut backup) = (fs::metadata(path)?, path.as_os_str().to_owned());
    backup.push("~");
    write_atomically(backup.as_ref(), old, found.permissions())
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write its backup: {error}")))?;
    if found.nlink() == 1 {
        return write_atomically(&fs::canonicalize(path)?, new, found.permissions());
    }
    // Renaming would part it from its other hard links.
    let overwrite = |bytes: &[u8]| {
        let mut file = File::options().write(true).open(path)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    overwrite(new).inspect_err(|_| _ = overwrite(old))
}
