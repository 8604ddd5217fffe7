//! Where an output's bytes go.

use crate::diagnostics::write_failure;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use tracekit_core::Cause;
use tracekit_core::io::Sink;

const BUFFER_BYTES: usize = 1 << 16;

/// Outputs do their own buffering.
pub enum Destination {
    Stream(Box<dyn Write>),
    /// An empty regular file, open for reading and writing, that is of use only once its output is finished.
    /// Paje can then have all its definitions at the top.
    File(File),
}

pub(super) type Buffered = BufWriter<Destination>;

impl Destination {
    pub(super) fn buffered(self) -> Buffered {
        BufWriter::with_capacity(BUFFER_BYTES, self)
    }

    /// Moves what a file holds, from the end backwards, to make room for `head`.
    pub(super) fn prepend(&mut self, head: &[u8]) -> io::Result<()> {
        let Self::File(file) = self else { return Err(io::ErrorKind::NotSeekable.into()) };
        let (mut end, mut buffer) = (file.metadata()?.len(), vec![0; 4 * BUFFER_BYTES]);
        while end > 0 {
            let start = end.saturating_sub(buffer.len() as u64);
            let chunk = &mut buffer[..(end - start) as usize];
            file.read_exact_at(chunk, start)?;
            file.write_all_at(chunk, start + head.len() as u64)?;
            end = start;
        }
        file.write_all_at(head, 0)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::File(file) => file,
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

impl Sink for Destination {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.write_all(bytes).and_then(|()| self.flush()).map_err(write_failure)
    }
}
