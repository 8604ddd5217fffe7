//! Which variables of a listing are thread-local.
//!
//! nm gives them the letters of ordinary variables, and in place of an address their offset in each thread's block.
//! So they are packed from 0 up, those with initial values first, and may lie over code and real variables.

use super::entry::Entry;
use crate::Cause;
use crate::symbols::builder::Builder;

/// The most padding between two variables.
const PADDING: u64 = 64;
/// Symbols this close are taken to be in one stretch of memory.
const NEAR: u64 = 4096;

/// What the names in a listing give away.
#[derive(Default)]
pub struct Clues {
    /// It is a program or library for an operating system, where variables come after the code.
    is_hosted: bool,
    has_thread_local_support: bool,
    /// The builder's indexes of some symbols that the linker defines.
    dynamic: Option<usize>,
    bss_start: Option<usize>,
    bss_end: Option<usize>,
}

impl Clues {
    /// `index` is `None` for a symbol that has no entry.
    pub fn note(&mut self, name: &[u8], index: Option<usize>) {
        match name {
            b"_DYNAMIC" if index.is_some() => (self.is_hosted, self.dynamic) = (true, index),
            b"__bss_start" => self.bss_start = index,
            b"_end" => self.bss_end = index,
            b"__libc_start_main" | b"__gmon_start__" | b"__tls_get_addr" => self.is_hosted = true,
            b"__aeabi_read_tp" | b"__tls_base" | b"__tdata_start" | b"_TLS_MODULE_BASE_" => {
                self.has_thread_local_support = true;
            }
            _ => self.is_hosted |= index.is_none() && name.contains(&b'@'),
        }
    }
}

/// Takes entries in address order.
pub fn discard(entries: &[Entry<u64>], clues: &Clues, builder: &mut Builder) -> Result<(), Cause> {
    let has_sizes = entries.iter().any(|entry| entry.size > 0);
    let mut discard = |entry: &Entry<u64>| builder.discard(entry.index);
    if !clues.is_hosted {
        let Some(last) = last_offset_in_firmware(entries, clues, has_sizes)? else { return Ok(()) };
        entries.iter().filter(|entry| is_variable(entry) && entry.address <= last).for_each(discard);
        return Ok(());
    }
    let address_of = |index| Some(entries.iter().find(|entry| Some(entry.index) == index)?.address);
    let mut code = entries.iter().filter(|entry| is_code(entry)).map(|entry| entry.address);
    let first_code = code.next().unwrap_or(0);
    let floor = code.next_back().unwrap_or(first_code).min(address_of(clues.dynamic).unwrap_or(u64::MAX));
    let bss = address_of(clues.bss_start).unwrap_or(0)..=address_of(clues.bss_end).unwrap_or(u64::MAX);

    // A weak or unique thread-local has the letter of a function or a constant.
    let is_weak = |entry: &Entry<u64>| b"uVW".contains(&entry.letter) && entry.address < first_code;
    let mut candidates = entries.iter().filter(|entry| is_variable(entry) || is_weak(entry)).peekable();
    let (mut last_local, mut last_real) = (None, None);
    while let Some(entry) = candidates.next() {
        let is_local = if is_weak(entry) {
            entry.address == 0 || last_local.is_some_and(|last| follows(last, entry))
        } else if entry.address < floor {
            true
        } else if has_sizes {
            last_local.is_some_and(|last| follows(last, entry))
                && !fits_between(last_real, entry, candidates.peek().copied())
        } else {
            last_local.is_some() && is_zeroed(entry) && !entry.is_marker && !bss.contains(&entry.address)
        };
        if is_local {
            discard(entry);
            last_local = Some(entry).filter(|entry| entry.size > 0).or(last_local).or(Some(entry));
        } else if !is_weak(entry) {
            last_real = Some(entry);
        }
    }
    Ok(())
}

/// Firmware may have real memory at 0, so the variables packed there count as offsets only given a reason.
fn last_offset_in_firmware(
    entries: &[Entry<u64>],
    clues: &Clues,
    has_sizes: bool,
) -> Result<Option<u64>, Cause> {
    let mut variables = entries.iter().filter(|entry| is_variable(entry)).peekable();
    let Some(mut last) = variables.next_if(|entry| entry.address == 0) else { return Ok(None) };
    let (mut end, mut has_marker, mut has_overlap) = (last.end(), last.is_marker, false);
    let reach = if has_sizes { PADDING } else { NEAR };
    while let Some(entry) = variables.next_if(|entry| entry.address.saturating_sub(end) <= reach) {
        has_marker |= entry.is_marker;
        has_overlap |=
            entry.size > 0 && entry.address < end && (entry.address, entry.size) != (last.address, last.size);
        (last, end) = (entry, end.max(entry.end()));
    }
    if has_marker {
        let is_mixed = has_overlap && clues.has_thread_local_support;
        return if is_mixed { Err(Cause::AmbiguousThreadLocals) } else { Ok(None) };
    }
    let are_offsets = clues.has_thread_local_support
        || match entries.iter().find(|entry| !is_variable(entry) && !entry.is_marker) {
            Some(other) if is_code(other) && other.address < end.max(1) && other.size > 0 => true,
            // Such as a vector table, with the code after it.
            Some(other) if other.address.saturating_sub(end) <= NEAR => false,
            // A linker script's label shows real memory. Otherwise RAM is where the other variables are.
            _ => {
                let is_label = |entry: &Entry<u64>| has_sizes && entry.size == 0 && entry.address <= end;
                variables.next().is_some() && !entries.iter().any(is_label)
            }
        };
    Ok(are_offsets.then_some(last.address))
}

/// Whether `next` can be the thread-local after `last`, or an alias of it.
fn follows(last: &Entry<u64>, next: &Entry<u64>) -> bool {
    let is_alias = (next.address, next.size) == (last.address, last.size);
    next.size > 0 && (is_packed(last, next) || is_alias) && !(is_zeroed(last) && b"dD".contains(&next.letter))
}

/// Whether a variable has a place of its own among the real ones.
fn fits_between(before: Option<&Entry<u64>>, entry: &Entry<u64>, after: Option<&Entry<u64>>) -> bool {
    before.is_some_and(|before| is_zeroed(before) == is_zeroed(entry) && is_packed(before, entry))
        && after.is_none_or(|after| after.size == 0 || after.address >= entry.end())
}

/// Whether no more lies between the two than the alignment of `next` can explain.
fn is_packed(last: &Entry<u64>, next: &Entry<u64>) -> bool {
    next.address
        .checked_sub(last.end())
        .is_some_and(|padding| padding < next.size.min(PADDING).next_power_of_two())
}

fn is_code(entry: &Entry<u64>) -> bool {
    b"tT".contains(&entry.letter) && !entry.is_marker
}

fn is_variable(entry: &Entry<u64>) -> bool {
    b"bBdD".contains(&entry.letter)
}

fn is_zeroed(entry: &Entry<u64>) -> bool {
    b"bB".contains(&entry.letter)
}
