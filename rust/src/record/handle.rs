//! The host's recorder, as a handle that threads can share.

use std::ops::Deref;
use tracekit_host::recorder::Directory;

/// It stays valid after the recorder is closed, and then drops events.
#[derive(Clone, Copy)]
pub struct Handle(pub &'static Directory);

#[allow(unsafe_code)]
// SAFETY: any threads may call a directory at once, even while one closes it, and its heap here is malloc.
unsafe impl Send for Handle {}
#[allow(unsafe_code)]
// SAFETY: likewise.
unsafe impl Sync for Handle {}

// A directory runs none of the caller's code, so a panic cannot leave it half changed.
impl std::panic::UnwindSafe for Handle {}
impl std::panic::RefUnwindSafe for Handle {}

impl Deref for Handle {
    type Target = Directory;

    fn deref(&self) -> &Directory {
        self.0
    }
}
