//! Stack tables.

use crate::arguments::{BAD_ARGUMENT, output, shared, slice};
use crate::status::{Status, status_of, tk_status};
use core::ffi::c_void;
use tracekit_core::stacks::{CUT, MAX_DEPTH, Stacks, Word};

/// The last entry of a stack whose outer frames are not known.
pub const TK_STACK_CUT: u64 = 0xffff_ffff_ffff_ffff;
/// The most entries that a stack table, a profile or a trace keeps of a stack.
pub const TK_MAX_DEPTH: u32 = 1024;
const _: () = assert!(TK_STACK_CUT == CUT && TK_MAX_DEPTH as usize == MAX_DEPTH);

/// Distinct stacks with their counts and weights, in caller-provided memory. A stack may be any words.
/// Threads: any; no call waits or uses an allocator. Signals: safe. On a target without 64-bit atomics, such as
/// Cortex-M, calls must not overlap: make them in a critical section.
pub struct tk_stacks(());

/// The sums for one stack. Later versions may add members at the end.
#[repr(C)]
pub struct tk_stack {
    /// As tk_stacks_add gave it. It is 0, with no frames, for all the additions that found no room.
    pub id: u64,
    pub count: u64,
    pub weight: u64,
    /// They are in the table, and never change.
    pub frames: *const u64,
    pub depth: usize,
}

pub type tk_stack_fn = Option<unsafe extern "C" fn(user: *mut c_void, stack: *const tk_stack)>;

/// Makes an empty table in `memory`, of at least 256 bytes; there is nothing to free. A stack takes 40 bytes, and 8
/// for each entry. The table's own part is a 64th. Threads: sole user of `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_stacks_init(
    memory: *mut c_void,
    size: usize,
    stacks: *mut *mut tk_stacks,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (words, handle) =
            unsafe { (slice(memory.cast::<Word>(), size / size_of::<Word>())?, output(stacks)?) };
        Stacks::init(words)?;
        handle.write(memory.cast());
        Ok(())
    })
}

unsafe fn table<'a>(stacks: *const tk_stacks) -> Result<Stacks<'a>, Status> {
    // SAFETY: the header's contract: a handle is the start of a table, which has as many words as it says.
    unsafe {
        let len = Stacks::len_of(shared(stacks.cast())?).ok_or(BAD_ARGUMENT)?;
        Stacks::within(slice(stacks.cast(), len)?).ok_or(BAD_ARGUMENT)
    }
}

/// Counts one more of this stack, of up to TK_MAX_DEPTH entries, and `weight` with it. `id` may be NULL; otherwise it
/// gets a number for the stack, which is never 0 and is below an eighth of the memory's size.
/// TK_FULL if a new stack has no room, which is counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_stacks_add(
    stacks: *mut tk_stacks,
    frames: *const u64,
    depth: usize,
    weight: u64,
    id: *mut u64,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, frames, id) = unsafe {
            (table(stacks)?, slice(frames, depth)?, (!id.is_null()).then(|| output(id)).transpose()?)
        };
        if depth > MAX_DEPTH {
            return Err(BAD_ARGUMENT);
        }
        let found = table.add(frames.iter().copied(), weight)?;
        id.into_iter().for_each(|id| _ = id.write(found));
        Ok(())
    })
}

/// Calls `visit` for each stack, in no particular order. Others may be adding meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_stacks_each(
    stacks: *const tk_stacks,
    visit: tk_stack_fn,
    user: *mut c_void,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (table, visit) = (unsafe { table(stacks) }?, visit.ok_or(BAD_ARGUMENT)?);
        let kept = table.iter().map(|stack| tk_stack {
            id: stack.id,
            count: stack.count.read(),
            weight: stack.total.read(),
            frames: stack.key.as_ptr().cast(),
            depth: stack.key.len(),
        });
        let [count, weight] = table.dropped();
        let dropped =
            (count > 0).then_some(tk_stack { id: 0, count, weight, frames: core::ptr::null(), depth: 0 });
        // SAFETY: the header's contract for callbacks.
        kept.chain(dropped).for_each(|stack| unsafe { visit(user, &stack) });
        Ok(())
    })
}
