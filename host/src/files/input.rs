//! A file as a source. A regular one is open only during each read, so any number can be read side by side.

use super::descriptor::Descriptor;
use super::path::Path;
use tracekit_core::Cause;
use tracekit_core::io::Source;
use tracekit_core::recorder::{TAIL_EXTENSION, read_with_tail};

pub struct InputFile(Access);

enum Access {
    Regular { path: Path, tail_path: Path, offset: u64 },
    Stream(Descriptor),
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let descriptor = Descriptor::open(path, libc::O_RDONLY).map_err(Cause::Read)?;
        Ok(Self(match path.file_type()? {
            libc::S_IFREG => {
                let path = path.absolute()?;
                Access::Regular {
                    tail_path: Path::new(&[path.bytes(), TAIL_EXTENSION], path.heap())?,
                    path,
                    offset: 0,
                }
            }
            _ => Access::Stream(descriptor),
        }))
    }
}

impl Source for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        match &mut self.0 {
            Access::Stream(file) => file.read(buffer),
            Access::Regular { path, tail_path, offset } => {
                let open = |path| Descriptor::open(path, libc::O_RDONLY).map_err(Cause::Read);
                let count = read_with_tail(open(path)?, || open(tail_path).ok(), *offset, buffer)?;
                *offset += count as u64;
                Ok(count)
            }
        }
    }
}
