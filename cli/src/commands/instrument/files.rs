//! Finding the sources, and replacing one without risk to it.

use anyhow::Context;
use atomic_write_file::AtomicWriteFile;
use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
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

/// Writes the backup as `FILE~` or, if that is taken, as `FILE.~1~` and so on, as GNU's tools do. It replaces no
/// file, and adds none if an earlier backup has the same bytes. Returns whether the backup has a number.
fn back_up(path: &Path, source: &Metadata, bytes: &[u8]) -> io::Result<bool> {
    let is_copy = |backup: &Path| {
        fs::symlink_metadata(backup).is_ok_and(|found| {
            found.is_file()
                && found.len() == source.len()
                && (found.dev(), found.ino()) != (source.dev(), source.ino())
        }) && fs::read(backup).is_ok_and(|found| found == bytes)
    };
    let mut number = 0;
    loop {
        let mut backup = path.as_os_str().to_owned();
        backup.push(if number == 0 { "~".into() } else { format!(".~{number}~") });
        match File::options().write(true).create_new(true).mode(0o600).open(&backup) {
            Ok(mut file) => {
                let written = file.write_all(bytes).and_then(|()| file.set_permissions(source.permissions()));
                written.and_then(|()| file.sync_all()).inspect_err(|_| _ = fs::remove_file(&backup))?;
                break;
            }
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            Err(_) if is_copy(backup.as_ref()) => break,
            Err(_) => number += 1,
        }
    }
    Ok(number > 0)
}

/// The backup is on the disk before the file is touched. Returns whether it has a number.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let found = fs::metadata(path)?;
    let is_numbered = back_up(path, &found, old)
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write its backup: {error}")))?;
    if found.nlink() == 1 {
        let mut file = AtomicWriteFile::open(fs::canonicalize(path)?)?;
        file.set_permissions(found.permissions())?;
        file.write_all(new)?;
        return file.commit().map(|()| is_numbered);
    }
    // Renaming would part it from its other hard links.
    let overwrite = |bytes: &[u8]| {
        let mut file = File::options().write(true).open(path)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    overwrite(new).inspect_err(|_| _ = overwrite(old)).map(|()| is_numbered)
}
