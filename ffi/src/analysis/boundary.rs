//! Keeps panics from reaching C, and turns the analysis crate's errors into statuses.

use crate::status::{Failure, Status, TK_CORRUPT, reported, tk_error, tk_status};
use core::panic::AssertUnwindSafe;
use std::string::{String, ToString};

/// A status other than success, and a sentence for it.
pub struct Problem(pub tk_status, pub String);

pub fn caught<T>(work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    std::panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Problem(TK_CORRUPT, "an internal check failed, probably on corrupt input".to_string()))
    })
}

impl Problem {
    /// Describes it in `error`, unless that is null.
    pub unsafe fn report(self, error: *mut tk_error) -> tk_status {
        // SAFETY: the header's contract. The struct has been written by the time that it is borrowed.
        unsafe {
            let status = reported(error, || Err(Failure::from(Status(self.0))));
            if let Ok(error) = crate::arguments::exclusive(error) {
                // The cause comes last, so a long message loses its beginning.
                let start = self.1.ceil_char_boundary(self.1.len().saturating_sub(error.message.len() - 1));
                let bytes = self.1.bytes().skip(start).chain([0]);
                error.message.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte as _);
            }
            status
        }
    }
}
