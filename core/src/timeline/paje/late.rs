//! Moves late definitions to the top of a finished file, in place.

use crate::Cause;
use crate::io::copy_front;
use crate::memory::{Heap, List};

/// Much longer than any line.
const CHUNK_BYTES: usize = 1 << 17;

/// A sink whose bytes can be read back and replaced.
pub trait Rewrite {
    /// Fills all of `buffer`, or fails.
    fn read_back(&mut self, offset: u64, buffer: &mut [u8]) -> Result<(), Cause>;
    /// Writes all of `bytes`, or fails.
    fn overwrite(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Cause>;
}

/// Goes through the file backwards, taking out lines of definitions until it has `late_bytes` of them, and moving the
/// other lines down over the gaps. Without the memory for that, it leaves the file as it is, which is valid too.
pub(super) fn move_to_top(
    file: &mut impl Rewrite,
    file_bytes: u64,
    late_bytes: usize,
    heap: Heap,
) -> Result<(), Cause> {
    let Ok(mut memory) = List::filled(heap, late_bytes.saturating_add(CHUNK_BYTES), 0) else { return Ok(()) };
    let (late, buffer) = memory.split_at_mut_checked(late_bytes).ok_or(Cause::NoMemory)?;
    let (mut end, mut missing) = (file_bytes, late_bytes);
    while end > 0 {
        let start = end.saturating_sub(CHUNK_BYTES as u64);
        let chunk = buffer.get_mut(..(end - start) as usize).unwrap_or_default();
        file.read_back(start, chunk)?;
        // A line that begins before the chunk belongs to the next one.
        let cut = chunk.iter().position(|&byte| byte == b'\n').filter(|_| start > 0).map_or(0, |at| at + 1);
        let Some(mut lines) = chunk.get(cut..).filter(|lines| !lines.is_empty()) else {
            return Err(Cause::Write(0));
        };
        end = start + cut as u64;
        loop {
            let (before, definition, after) = split_at_last_definition(lines, missing);
            let offset = end + (before.len() + definition.len()) as u64;
            if missing < late_bytes {
                file.overwrite(offset + (late_bytes - missing) as u64, after)?;
            }
            if definition.is_empty() {
                break;
            }
            missing -= definition.len();
            copy_front(late.get_mut(missing..).unwrap_or_default(), definition);
            lines = before;
        }
    }
    file.overwrite(0, late.get(missing..).unwrap_or_default())
}

/// The lines before the last that starts with `%`, that line, and those after it. If there is none, or it is longer
/// than `limit`, all count as after.
fn split_at_last_definition(lines: &[u8], limit: usize) -> (&[u8], &[u8], &[u8]) {
    let find = || {
        let mut rest = lines;
        loop {
            rest = rest.get(..rest.iter().rposition(|&byte| byte == b'%')?)?;
            if rest.last().is_none_or(|&byte| byte == b'\n') {
                let own = lines.get(rest.len()..)?;
                let (line, after) = own.split_at_checked(own.iter().position(|&byte| byte == b'\n')? + 1)?;
                return (line.len() <= limit).then_some((rest, line, after));
            }
        }
    };
    // Most chunks have no `%`, and this test for one is vectorised.
    let may_have_one = limit > 0 && lines.iter().fold(false, |found, &byte| found | (byte == b'%'));
    may_have_one.then(find).flatten().unwrap_or((&[], &[], lines))
}
