//! The streams that threads have detached from. Each keeps its file open for the next thread that needs one.

use super::stream::Stream;
use crate::lock::Lock;
use crate::system::thread_id;

/// Above every thread id that Linux gives.
const THREAD_IDS: u64 = 10_000_000;

/// Signals must be blocked for all of it.
pub struct Spares(Lock<State>);

struct State {
    first: Option<&'static Stream>,
    /// How many files have been made since a thread first detached.
    later_files: Option<u64>,
}

impl Spares {
    pub fn new() -> Self {
        Self(Lock::new(State { first: None, later_files: None }))
    }

    pub fn push(&self, stream: &'static Stream) {
        self.0.with(|state| {
            state.later_files.get_or_insert(0);
            stream.set_next(state.first.replace(stream));
        });
    }

    pub fn pop(&self) -> Option<&'static Stream> {
        let stream = self.0.with(|state| state.first.inspect(|stream| state.first = stream.next()))?;
        stream.set_next(None);
        Some(stream)
    }

    /// For the calling thread's new file. Its own id may be that of a file that another thread has by now.
    pub fn unused_id(&self) -> u64 {
        let count_one = |state: &mut State| {
            state.later_files = state.later_files.map(|count| count.wrapping_add(1));
            state.later_files
        };
        self.0.with(count_one).unwrap_or(0).wrapping_mul(THREAD_IDS).wrapping_add(thread_id())
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        core::iter::from_fn(|| self.pop()).for_each(Stream::free);
    }
}
