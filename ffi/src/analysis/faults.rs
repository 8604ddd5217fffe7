//! The backtrace of a fault in firmware.

use super::boundary::{Problem, caught};
use super::headroom;
use super::names::{TK_FRAME_GUESSED, TK_FRAME_INLINED, tk_frame};
use super::output_options::{path_of, warn_through};
use crate::arguments::{BAD_ARGUMENT, text};
use crate::status::{TK_CORRUPT, TK_DAMAGED, TK_IO, TK_NOT_FOUND, TK_OK, reported, tk_error, tk_status};
use core::ffi::{c_char, c_void};
use core::ptr::{null, null_mut};
use std::format;
use std::path::Path;
use std::vec::Vec;
use tracekit_analysis::fault::{Backtrace, CallFrame, NoFault};
use tracekit_analysis::symbolizer::Symbolizer;
use tracekit_host::isolation::with_ample_stack;

/// A function on the stack of firmware that has faulted. It belongs to the library, and may grow at the end.
#[repr(C)]
pub struct tk_fault_frame {
    /// Demangled. TK_FRAME_GUESSED says that the frame was found with no table, and could not be confirmed.
    pub source: tk_frame,
    /// A return address or, with `stopped_by`, that of the instruction which was to come.
    pub address: u64,
    /// NULL, or the exception that stopped this function, in words for people. The first frame has the fault and its cause.
    pub stopped_by: *const c_char,
    /// NULL, or the task whose stack it is on.
    pub task: *const c_char,
}

/// The frame and its strings last until it returns.
pub type tk_fault_frame_fn = Option<unsafe extern "C" fn(user: *mut c_void, frame: *const tk_fault_frame)>;

/// Gives the frames that `tracekit backtrace` prints, the innermost first. `dump` is a file of a Cortex-M's RAM after
/// TK_FAULT_HANDLER has run, and `elf` the firmware. A tk_reader gives the dump's events.
///
/// TK_DAMAGED says that the outer frames are missing, and the message why. TK_NOT_FOUND is a dump with no fault in it.
/// TK_CORRUPT is a file that cannot be understood, or an ELF file of another build. Threads: any. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_fault_backtrace(
    dump: *const c_char,
    elf: *const c_char,
    on_frame: tk_fault_frame_fn,
    user: *mut c_void,
    error: *mut tk_error,
) -> tk_status {
    let mut problem = None;
    // SAFETY: the header's contract.
    unsafe {
        let status = reported(error, || {
            let (dump, elf, on_frame) =
                (path_of(text(dump)?), path_of(text(elf)?), on_frame.ok_or(BAD_ARGUMENT)?);
            headroom::probe()?;
            problem = match with_ample_stack(|| caught(|| read(dump, elf))) {
                Ok(Backtrace { frames, shortfall, .. }) => {
                    frames.iter().for_each(|frame| with_frame(frame, |frame| on_frame(user, frame)));
                    shortfall.map(|why| Problem(TK_DAMAGED, why))
                }
                Err(problem) => Some(problem),
            };
            Ok(TK_OK)
        });
        problem.map_or(status, |problem| problem.report(error))
    }
}

fn read(dump: &Path, elf: &Path) -> Result<Backtrace, Problem> {
    let status = if dump.exists() && elf.exists() { TK_CORRUPT } else { TK_IO };
    let mut symbolizer = Symbolizer::new(None, warn_through(None, null_mut()));
    Backtrace::read(dump, elf, &mut symbolizer)
        .map_err(|why| Problem(if why.is::<NoFault>() { TK_NOT_FOUND } else { status }, format!("{why:#}")))
}

fn with_frame(frame: &CallFrame, then: impl FnOnce(&tk_fault_frame)) {
    let (file, stopped_by) =
        (frame.line.as_ref().map(|line| &*line.0), frame.stopped_by.as_ref().map(|text| text.as_bytes()));
    let texts: [Option<Vec<u8>>; 4] = [frame.function.as_deref(), file, stopped_by, frame.task.as_deref()]
        .map(|text| Some([text?, b"\0"].concat()));
    let [function, file, stopped_by, task] =
        texts.each_ref().map(|text| text.as_ref().map_or(null(), |text| text.as_ptr().cast()));
    let flags =
        (u32::from(frame.is_inlined) * TK_FRAME_INLINED) | (u32::from(frame.is_guess) * TK_FRAME_GUESSED);
    let source = tk_frame {
        function,
        file,
        line: frame.line.as_ref().map_or(0, |line| line.1),
        flags,
        reserved: [0; 4],
    };
    then(&tk_fault_frame { source, address: frame.address.into(), stopped_by, task });
}
