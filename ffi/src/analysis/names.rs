//! Source lines, inlined calls and demangling.

use super::boundary::{Problem, caught};
use crate::arguments::{self, output, shared, slice_mut};
use crate::space::{failure_of, tk_space};
use crate::status::{
    Status, TK_BAD_ARGUMENT, TK_DAMAGED, TK_FULL, TK_NOT_FOUND, TK_OK, TK_UNSUPPORTED, reported, tk_error,
    tk_status,
};
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;
use core::ptr::null;
use std::format;
use tracekit_analysis::symbolizer::{Frame, Role, Shortfall, SpaceSymbolizer, Spelling, demangle};

/// For tk_space_frames: leave names as the compiler spelled them.
pub const TK_FRAMES_MANGLED: u32 = 1;

/// In `tk_frame.flags`: this call was inlined into the next frame's function.
pub const TK_FRAME_INLINED: u32 = 1;
/// Likewise: the source, such as a linker map, does not say where this function ends, so the address may be in another.
pub const TK_FRAME_GUESSED: u32 = 2;

/// A function at an address. Its strings live as long as the space.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tk_frame {
    /// NULL if it is not known. For an address of data, the variable.
    pub function: *const c_char,
    /// NULL if it is not known.
    pub file: *const c_char,
    /// The address's line in the first frame, and the line of the inlined call in the others. 0 if it is not known.
    pub line: u32,
    /// TK_FRAME_ bits.
    pub flags: u32,
    /// Zero.
    pub reserved: [usize; 4],
}

impl tk_frame {
    fn new(Frame { function, location }: Frame<'_>, role: Role) -> Self {
        Self {
            function: function.map_or(null(), |name| name.as_ptr().cast()),
            file: location.map_or(null(), |location| location.file.as_ptr().cast()),
            line: location.map_or(0, |location| location.line),
            flags: match role {
                Role::InlinedCall => TK_FRAME_INLINED,
                Role::Function => 0,
                Role::GuessedFunction => TK_FRAME_GUESSED,
            },
            reserved: [0; 4],
        }
    }
}

/// The function, file and line of an address. The innermost inlined call comes first, and the function that holds the
/// code last. For a return address, pass the byte before it. `flags` is 0 or TK_FRAMES_MANGLED.
///
/// `*count` is the number of frames written, whatever the status:
///
/// - TK_NOT_FOUND: there are none. The message says why, and names any debug file that would help.
/// - TK_DAMAGED: some debug information is corrupt or missing, so the frames may lack lines or calls.
/// - TK_FULL: `capacity` is too small, so calls before the last frame are left out.
/// - Any other but TK_OK: the module's file cannot be read.
///
/// A space of the process is first brought up to date. The address may have been taken at any time, so one in a library
/// that is gone is still named. Where another library may have been, only an address from tk_space_pin is.
/// Files are read when first needed, with memory from malloc. Threads: any, and they take turns, so a
/// forked child may call it only if no other thread was in it at the fork. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_space_frames(
    space: *mut tk_space,
    address: u64,
    flags: u32,
    frames: *mut tk_frame,
    capacity: usize,
    count: *mut usize,
    error: *mut tk_error,
) -> tk_status {
    let check = || {
        // SAFETY: the header's contract.
        let count = unsafe { output(count) }?.write(0);
        // SAFETY: the header's contract.
        let (space, room) =
            unsafe { (&shared(space)?.0, slice_mut(frames.cast::<MaybeUninit<tk_frame>>(), capacity)?) };
        let spelling = match flags {
            0 => Spelling::Demangled,
            TK_FRAMES_MANGLED => Spelling::Mangled,
            _ => return Err(Status(TK_UNSUPPORTED)),
        };
        space.follow_loader()?;
        Ok((space, room, count, spelling))
    };
    let (space, room, count, spelling) = match check() {
        Ok(_) if !error.is_aligned() => return TK_BAD_ARGUMENT,
        Ok(checked) => checked,
        // SAFETY: the header's contract.
        Err(status) => return unsafe { reported(error, || Err(status.into())) },
    };
    let mut is_cut = false;
    let mut write = |frame: Frame<'_>, role: Role| {
        is_cut |= *count == room.len();
        if role != Role::InlinedCall || *count < room.len() {
            *count = room.len().min(*count + 1);
            room.get_mut(count.wrapping_sub(1)).map(|place| place.write(tk_frame::new(frame, role)));
        }
    };
    // SAFETY: a space is given no other type of attachment.
    let outcome = unsafe {
        space.with_attachment(
            || SpaceSymbolizer::new(space),
            |symbolizer| caught(|| Ok(symbolizer.frames(space, address, spelling, &mut write))),
        )
    };
    // SAFETY: the header's contract.
    unsafe {
        match outcome {
            Ok(Ok(Ok(()))) if !is_cut => TK_OK,
            Ok(Ok(Ok(()))) => {
                Problem(TK_FULL, format!("{address:#x} has more than {capacity} frames")).report(error)
            }
            Ok(Ok(Err(Shortfall::Unnamed(why)))) => Problem(TK_NOT_FOUND, why.into()).report(error),
            Ok(Ok(Err(Shortfall::Incomplete(why)))) => Problem(TK_DAMAGED, format!("{why:#}")).report(error),
            Ok(Ok(Err(Shortfall::Unreadable(module, why)))) => {
                reported(error, || Err(failure_of(module, why)))
            }
            Ok(Err(problem)) => problem.report(error),
            Err(cause) => reported(error, || Err(cause.into())),
        }
    }
}

/// Writes a C++ or Rust name as its author would, and returns that text's length, like snprintf. It returns 0, and
/// writes nothing, for a name that is not mangled or cannot be read with certainty. `user` is ignored; it is there so
/// that this is a tk_demangle_fn. Threads: any, with 100 KB of stack to spare. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_demangle(
    user: *mut c_void,
    name: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    let _ = user;
    // SAFETY: the header's contract.
    let (Ok(name), Ok(room)) = (unsafe { (arguments::text(name), slice_mut(buffer.cast::<u8>(), capacity)) })
    else {
        return 0;
    };
    let Ok(std::borrow::Cow::Owned(readable)) = caught(|| Ok(demangle(name))) else { return 0 };
    let bytes = readable.iter().take(capacity.saturating_sub(1)).chain(&[0]);
    room.iter_mut().zip(bytes).for_each(|(place, &byte)| *place = byte);
    readable.len()
}
