//! How to record into a directory.

/// Zeros are the defaults.
#[derive(Default)]
pub struct DirectoryOptions<'a> {
    /// The kind of trace, and that kind's version.
    pub kind: (&'a [u8], u32),
    pub buffer_bytes: usize,
    pub max_bytes: u64,
    /// The files' first id, in place of the process id.
    pub id: Option<u64>,
    /// The umask alone decides who may read the files.
    pub is_shared: bool,
    pub uses_system_clock: bool,
}
