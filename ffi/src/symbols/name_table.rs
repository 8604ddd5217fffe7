//! Function names that are read where they lie.

use crate::arguments::{output, slice};
use crate::status::{
    Status, TK_CORRUPT, TK_NOT_FOUND, TK_UNKNOWN_FORMAT, TK_UNSUPPORTED, status_of, tk_status,
};
use core::ffi::{c_char, c_void};
use tracekit_core::Cause;
use tracekit_core::symbols::NameTable;

/// Names the function that covers `address`, from a table that `tracekit symbolize --emit-table` wrote.
/// The table may have any alignment, and `len` may run past its end. `name` will point into it, and `offset`
/// is the distance from the function's start. A gap is TK_NOT_FOUND. What is no table is TK_UNKNOWN_FORMAT, and a later
/// version's TK_UNSUPPORTED. Damage that could change the answer is TK_CORRUPT, and so in firmware is the table of a
/// build that had this function elsewhere. Whatever the bytes, none is read past `len`.
/// Threads: any. Signals: safe, and wait-free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_name_table_lookup(
    table: *const c_void,
    len: usize,
    address: u64,
    name: *mut *const c_char,
    offset: *mut u64,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (bytes, name, offset) =
            unsafe { (slice(table.cast::<u8>(), len)?, output(name)?, output(offset)?) };
        let table = NameTable::new(bytes).map_err(status_for)?;
        // A hosted program may look into any other's table.
        if cfg!(target_os = "none")
            && table.is_of_another_build((tk_name_table_lookup as *const ()).addr() as u32 & !1)
        {
            return Err(Status(TK_CORRUPT));
        }
        let location = table.lookup(address).map_err(status_for)?.ok_or(Status(TK_NOT_FOUND))?;
        name.write(location.name.as_ptr().cast());
        offset.write(location.offset);
        Ok(())
    })
}

/// `Status::from` would bring its table of every cause into the firmware.
fn status_for(cause: Cause) -> Status {
    Status(match cause {
        Cause::NotANameTable => TK_UNKNOWN_FORMAT,
        Cause::LaterVersion => TK_UNSUPPORTED,
        _ => TK_CORRUPT,
    })
}
