//! A Paje file or pipe, opened by its path.

use super::reader::{HEAD_BYTES, is_paje};
use std::fs::File;
use std::io::{self, Chain, Cursor, Read};
use std::path::Path;
use tracekit_core::Cause;
use tracekit_core::io::Source;

pub struct PajeFile(Chain<Cursor<Vec<u8>>, File>);

/// Nothing if the file is not Paje.
pub fn open(path: &Path) -> Result<Option<PajeFile>, Cause> {
    let (file, mut head) = (File::open(path).map_err(read_failure)?, Vec::new());
    (&file).take(HEAD_BYTES as u64).read_to_end(&mut head).map_err(read_failure)?;
    Ok(is_paje(&head).then(|| PajeFile(Cursor::new(head).chain(file))))
}

fn read_failure(error: io::Error) -> Cause {
    Cause::Read(error.raw_os_error().unwrap_or(0))
}

impl Source for PajeFile {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome.map_err(read_failure),
            }
        }
    }
}
