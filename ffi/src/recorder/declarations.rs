//! Declaring types of event.

use super::handle::{Target, tk_event_type, tk_recorder};
use super::ring_types;
use super::schema::tk_declaration;
use crate::arguments::{self, output, shared};
use crate::status::{TK_FULL, status_of, tk_status};

/// Declares a type of event. TK_FULL says that there is no room for it. Threads and signals: as for recording.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn tk_recorder_declare(
    recorder: *mut tk_recorder,
    declaration: *const tk_declaration,
    r#type: *mut *const tk_event_type,
) -> tk_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let (recorder, handle) = (shared(recorder)?, output(r#type)?);
        let given = &arguments::required_options(declaration)?;
        handle.write(match &recorder.0 {
            Target::Ring(ring) => ring_types::declare(recorder, ring, given)?,
            #[cfg(feature = "hosted")]
            Target::Directory(directory) => super::directory_types::declare(recorder, directory, given)?,
        });
        Ok(())
    })
}

/// What TK_DECLARE calls. Like tk_recorder_declare, but with TK_FULL it also sets `type`, to one whose events are counted
/// as lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_recorder_declare_counted(
    recorder: *mut tk_recorder,
    declaration: *const tk_declaration,
    r#type: *mut *const tk_event_type,
) -> tk_status {
    // SAFETY: the header's contract, and with TK_FULL both pointers have been checked.
    unsafe {
        let status = tk_recorder_declare(recorder, declaration, r#type);
        if status == TK_FULL {
            let undeclared = match &(*recorder).0 {
                Target::Ring(ring) => ring_types::undeclared(&*recorder, ring),
                #[cfg(feature = "hosted")]
                Target::Directory(_) => super::directory_types::undeclared(&*recorder),
            };
            undeclared.inspect(|&undeclared| r#type.write(undeclared));
        }
        status
    }
}
