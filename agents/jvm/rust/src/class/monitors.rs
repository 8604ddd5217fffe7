//! Which instructions are inside a `synchronized` block.

use super::instructions::{self, opcode};

const MONITORENTER: u8 = 194;
const MONITOREXIT: u8 = 195;

/// A block may be left in several places. The last of them is the handler that throws again what it has caught.
pub fn is_in_synchronized_block(code: &[u8], offset: usize) -> bool {
    let Ok(all) = instructions::split(code) else { return false };
    let (before, after) = all.split_at(all.partition_point(|instruction| instruction.offset < offset));
    let entered = before.iter().filter(|instruction| instruction.opcode == MONITORENTER).count();
    let left =
        before.windows(3).filter(|run| (run[0].opcode, run[2].opcode) == (MONITOREXIT, opcode::ATHROW));
    entered > left.count() && after.iter().any(|instruction| instruction.opcode == MONITOREXIT)
}

#[test]
fn the_code_between_two_blocks_is_outside_both() {
    // monitorenter, nop, monitorexit, goto +7, astore_2, monitorexit, aload_2, athrow, nop
    let block = [MONITORENTER, 0, MONITOREXIT, 167, 0, 7, 77, MONITOREXIT, 44, opcode::ATHROW, 0];
    let code = [block, block].concat();
    assert_eq!(
        [0, 1, 10, 11, 12, 21].map(|offset| is_in_synchronized_block(&code, offset)),
        [false, true, false, false, true, false]
    );
}
