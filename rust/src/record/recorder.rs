//! Opening a recorder, and declaring its types of event.

use super::fields::Fields;
use super::handle::Handle;
use super::types::{EventType, FlowType, SpanType, Writer};
use crate::error::{Error, Result, bytes_of};
use std::fmt;
use std::io::ErrorKind;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use tracekit_core::Cause;
use tracekit_core::recorder::{Declaration, EventKind, Field, Layout, TrackKind};
use tracekit_host::memory::MALLOC;
use tracekit_host::recorder::{Directory, DirectoryOptions};

/// Records events into a directory, with a file for each thread.
///
/// Declare each type of event once, and share it between threads. Recording an event usually takes no lock and no
/// system call. It cannot fail: an event that finds no room is counted in [`lost`](Self::lost) and in the trace.
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let directory = scratch.path();
/// let recorder = tracekit::Recorder::open(directory)?;
/// let work = recorder.span::<u32>("work", ["worker"])?;
/// let read = recorder.instant::<(&str, usize)>("read", ["file", "bytes"])?;
/// std::thread::scope(|scope| {
///     for worker in 0..4 {
///         let (work, read) = (&work, &read);
///         scope.spawn(move || {
///             let _span = work.enter(worker);
///             read.record((&format!("part-{worker}.csv"), 4096));
///         });
///     }
/// });
/// recorder.close()?;
/// # assert_eq!(tracekit::Trace::open(directory)?.count(), 12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Dropping the recorder closes it. Its types stay valid after that, and record nothing. It may also stay open until
/// the program ends, as in a `static`.
pub struct Recorder {
    directory: Handle,
    path: PathBuf,
}

/// How to open a [`Recorder`].
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let directory = scratch.path();
/// let recorder = tracekit::Recorder::options().max_bytes(100 << 20).shared(true).open(directory)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RecorderOptions {
    buffer_bytes: usize,
    max_bytes: u64,
    id: Option<u64>,
    is_shared: bool,
}

impl RecorderOptions {
    /// Each thread's buffer, 8 KB to 1 GB. By default 128 KB.
    pub fn buffer_bytes(&mut self, bytes: usize) -> &mut Self {
        self.buffer_bytes = bytes;
        self
    }

    /// Events are lost once the files have reached this size, which is at least 64 KB. By default there is no limit.
    pub fn max_bytes(&mut self, bytes: u64) -> &mut Self {
        self.max_bytes = bytes;
        self
    }

    /// What the trace has in place of the process id, such as a rank.
    pub fn id(&mut self, id: u64) -> &mut Self {
        self.id = Some(id);
        self
    }

    /// Whether the umask alone decides who may read the files. By default only their owner may.
    pub fn shared(&mut self, is_shared: bool) -> &mut Self {
        self.is_shared = is_shared;
        self
    }

    /// Like [`Recorder::open`], with these options.
    ///
    /// # Errors
    /// If the directory cannot be written, or a size is out of range.
    pub fn open(&self, directory: impl AsRef<Path>) -> Result<Recorder> {
        let (&Self { buffer_bytes, max_bytes, id, is_shared }, path) = (self, directory.as_ref());
        let options = DirectoryOptions { buffer_bytes, max_bytes, id, is_shared, ..Default::default() };
        let failure = |cause| Error::of_core(cause).in_file(path);
        // Types, spans and exit handlers may use these few words at any later time.
        let directory =
            Box::leak(Box::new(Directory::new(bytes_of(path)?, &options, MALLOC).map_err(failure)?));
        directory.start().map_err(failure)?;
        Ok(Recorder { directory: Handle(directory), path: path.into() })
    }
}

impl Recorder {
    /// Makes the directory if need be, and starts to add files to it.
    ///
    /// # Errors
    /// If the directory cannot be written.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(directory)
    }

    /// The default options, to change and then [`open`](RecorderOptions::open).
    pub fn options() -> RecorderOptions {
        RecorderOptions::default()
    }

    /// Declares a type of span: a stretch of time on one thread. `F` is the [types](Fields) of its fields.
    ///
    /// A name keeps 99 bytes. If `name` is empty, viewers show each span by its first field.
    ///
    /// # Errors
    /// If it has more than 8 texts, or neither a name nor a field. Also if the recorder is closed, or has no room for
    /// another type.
    pub fn span<F: Fields>(&self, name: &str, fields: F::Names<'_>) -> Result<SpanType<F>> {
        Ok(SpanType(self.declare(EventKind::Span, name, [&fields_of::<F>(fields), &[]])?, PhantomData))
    }

    /// Declares a type of instant: a moment on one thread.
    ///
    /// # Errors
    /// As for [`span`](Self::span).
    pub fn instant<F: Fields>(&self, name: &str, fields: F::Names<'_>) -> Result<EventType<F>> {
        let [writer, _] = self.declare(EventKind::Instant, name, [&fields_of::<F>(fields), &[]])?;
        Ok(EventType(writer, PhantomData))
    }

    /// Declares a counter. Viewers draw each of its numbers as a curve of the process.
    ///
    /// ```
    /// # let scratch = tempfile::tempdir()?;
    /// # let recorder = tracekit::Recorder::open(scratch.path())?;
    /// let queue = recorder.counter::<(usize, f64)>("queue", ["items", "load"])?;
    /// queue.record((3, 0.25));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`span`](Self::span), and if it has no name or no number.
    pub fn counter<F: Fields>(&self, name: &str, fields: F::Names<'_>) -> Result<EventType<F>> {
        let [writer, _] = self.declare(EventKind::Counter, name, [&fields_of::<F>(fields), &[]])?;
        Ok(EventType(writer, PhantomData))
    }

    /// Declares a type of flow: an arrow from one thread to another of the process. Both ends have the field `id`.
    ///
    /// # Errors
    /// As for [`span`](Self::span), and if it has no name.
    pub fn flow(&self, name: &str) -> Result<FlowType> {
        let id = fields_of::<u64>(["id"]);
        self.declare(EventKind::Flow, name, [&id, &id]).map(FlowType)
    }

    /// Names the calling thread, in up to 99 bytes. By default it has the name that the system knows it by.
    pub fn name_thread(&self, name: &str) {
        self.directory.name(TrackKind::Thread, 0, name.as_bytes());
    }

    /// How many events were not recorded so far, such as for a full disk or [`max_bytes`](RecorderOptions::max_bytes).
    pub fn lost(&self) -> u64 {
        self.directory.lost()
    }

    /// Ends the files. Other threads may still be recording; their later events are dropped. A second call does nothing.
    ///
    /// # Errors
    /// The first write that failed since the recorder was opened.
    pub fn close(&self) -> Result<()> {
        let closed = self.directory.close(|outcome, _| outcome).unwrap_or(Ok(()));
        closed.map_err(|cause| Error::of_core(cause).in_file(&self.path))
    }

    /// The writers of the event and of its end, if it has one.
    fn declare(&self, kind: EventKind, name: &str, fields: [&[Field<'_>]; 2]) -> Result<[Writer; 2]> {
        let refusal =
            |why| Error::new(ErrorKind::InvalidInput, format_args!("cannot declare {name:?}: {why}"));
        let declared =
            match self.directory.declare(&Declaration { kind, name: name.as_bytes(), number: 0, fields }) {
                Some(Ok(declared)) => declared,
                Some(Err(Cause::BadDeclaration)) => {
                    return Err(refusal(match kind {
                        EventKind::Counter => "a counter has a name, a number, and at most 8 texts",
                        EventKind::Flow => "a flow has a name",
                        _ => "an event has a name or a field, and at most 8 texts",
                    }));
                }
                Some(Err(cause)) => return Err(refusal(cause.message())),
                None => return Err(refusal("the recorder is closed")),
            };
        Ok([0, 1].map(|end| Writer {
            directory: self.directory,
            declared: declared.clone(),
            layout: Layout::of(declared.number + end, fields[usize::from(end)]),
        }))
    }
}

fn fields_of<F: Fields>(names: F::Names<'_>) -> Vec<Field<'_>> {
    F::KINDS.iter().zip(names.as_ref()).map(|(&kind, name)| Field { kind, name: name.as_bytes() }).collect()
}

impl Drop for Recorder {
    fn drop(&mut self) {
        _ = self.close();
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("directory", &self.path).finish_non_exhaustive()
    }
}
