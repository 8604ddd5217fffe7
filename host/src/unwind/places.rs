//! Where the return addresses of a stack that has just been taken lie.

use super::cache::{ADDRESS_MASK, Cache, Rule};
use super::stack::Stack;

/// Sets the places from the second pair on, as far as each is sure to be readable whenever the stack pointer is the same
/// and those before it still have their values. The two pointers are the first frame's.
///
/// A frame of variable size may hold old return addresses, so a pair starts with the frame pointer that leads past it.
pub fn find(
    cache: &Cache,
    stack: &Stack<'_>,
    [sp, fp]: [usize; 2],
    frames: &[u64],
    places: &mut [[usize; 2]],
) -> Option<()> {
    let (mut sp, mut fp, mut fp_place) = (sp, Some(fp), sp.wrapping_sub(1));
    let read = |address| stack.direct.read(address).map(usize::from_ne_bytes);
    for ((&pc, &return_address), found) in frames.iter().zip(frames.get(1..)?).zip(places.get_mut(1..)?) {
        let (rule, check) = cache.get(pc as usize).filter(|&(rule, _)| rule != Rule::OUTERMOST)?;
        let place = rule.return_address_place(sp, if rule.is_from_fp() { fp? } else { 0 });
        let is_sure = match read(place) {
            Some(word) => (word & ADDRESS_MASK) as u64 == return_address,
            // The end of a coroutine's stack is not known, but a frame of fixed size lies within it.
            None => {
                !rule.is_from_fp()
                    && cache.get(return_address as usize).is_some()
                    && (check.address == 0 || check.holds(stack.process)?)
            }
        };
        *found = is_sure.then_some([if rule.is_from_fp() { fp_place } else { 0 }, place])?;
        fp_place = rule.fp_place(place).unwrap_or(fp_place);
        (sp, fp) = (rule.callers_sp(place), rule.fp_place(place).map_or(fp, read));
    }
    Some(())
}
