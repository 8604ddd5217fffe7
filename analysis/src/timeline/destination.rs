//! Where an output's bytes go.

use crate::diagnostics::write_failure;
use anyhow::ensure;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use tracekit_core::Cause;
use tracekit_core::io::Sink;
use tracekit_core::timeline::Rewrite;

const BUFFER_BYTES: usize = 1 << 16;

/// Outputs do their own buffering.
pub enum Destination {
    Stream(Box<dyn Write>),
    /// An empty regular file, open for reading and writing. Paje can then have all its definitions at the top.
    File(File),
}

/// What is added to `bytes` reaches the destination after a `write_if_full` or a `flush`.
pub struct Buffered {
    pub bytes: Vec<u8>,
    destination: Destination,
}

impl Destination {
    /// Refuses the name of a recording, which a shell's `*` easily puts in the output's place.
    pub fn check_name(path: &Path) -> anyhow::Result<()> {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let extension = real.extension().unwrap_or_default();
        ensure!(
            !["rst", "tail", "locks"].iter().any(|own| extension.eq_ignore_ascii_case(own)),
            "{}: only recordings end in .rst, .tail or .locks; give the output another name",
            path.display()
        );
        Ok(())
    }

    /// Creates or empties a file, or opens a pipe or a device.
    pub fn create(path: &Path) -> Result<Self, Cause> {
        let file = File::create(path).map_err(write_failure)?;
        let is_regular = file.metadata().is_ok_and(|found| found.is_file());
        let readable = is_regular.then(|| File::options().read(true).write(true).open(path).ok());
        Ok(readable.flatten().map_or_else(|| Self::Stream(Box::new(file)), Self::File))
    }

    /// After a failure, the sink is not called again.
    pub fn of_sink(sink: impl Sink + 'static) -> Self {
        Self::Stream(Box::new(SinkStream(Some(sink))))
    }

    pub fn buffered(self) -> Buffered {
        Buffered { bytes: Vec::with_capacity(2 * BUFFER_BYTES), destination: self }
    }

    fn file(&self) -> io::Result<&File> {
        if let Self::File(file) = self { Ok(file) } else { Err(io::ErrorKind::NotSeekable.into()) }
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

impl Buffered {
    #[inline(always)]
    pub fn write_if_full(&mut self) -> io::Result<()> {
        if self.bytes.len() < BUFFER_BYTES { Ok(()) } else { self.write_out() }
    }

    #[cold]
    fn write_out(&mut self) -> io::Result<()> {
        let written = self.destination.write_all(&self.bytes);
        self.bytes.clear();
        written
    }
}

impl Write for Buffered {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.extend_from_slice(bytes);
        self.write_if_full().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_out()?;
        self.destination.flush()
    }
}

impl Rewrite for Destination {
    fn read_back(&mut self, offset: u64, buffer: &mut [u8]) -> Result<(), Cause> {
        self.file().and_then(|file| file.read_exact_at(buffer, offset)).map_err(write_failure)
    }

    fn overwrite(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Cause> {
        self.file().and_then(|file| file.write_all_at(bytes, offset)).map_err(write_failure)
    }
}

struct SinkStream<S>(Option<S>);

impl<S: Sink> Write for SinkStream<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.take_if(|sink| sink.write(bytes).is_err());
        self.flush().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.0.is_some() { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
    }
}

impl Sink for Destination {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.write_all(bytes).and_then(|()| self.flush()).map_err(write_failure)
    }
}
