//! Tells whether a file of symbols is of the build that a board ran.

use super::module::Module;
use tracekit_core::dictionary::BuildMark;

/// The function whose address every ring on a board records.
const ANCHOR: &str = "tk_recorder_init_ring";

/// Why the file is of another build, if the mark shows that. A file that says nothing about the mark's addresses, such
/// as a boot loader's, may still name its own.
pub fn mismatch(module: &Module, mark: BuildMark) -> Option<String> {
    match mark {
        BuildMark::Anchor(address) => misplaced(module, ANCHOR, address),
        BuildMark::Checksum { address, size, crc } => {
            let differs = module.image()?.checksum(address, size)? != crc;
            differs.then(|| format!("its {size} bytes at {address:#x} are not the board's"))
        }
    }
}

/// Likewise, given the address that a function has on the board.
pub fn misplaced(module: &Module, function: &str, address: u64) -> Option<String> {
    let (symbols, address) = (module.symbols(), address & !1);
    match symbols.find(function.as_bytes()).map(|symbol| symbol.start) {
        Some(own) if own == address => None,
        Some(own) => Some(format!("it has {function} at {own:#x}, and the board at {address:#x}")),
        None if symbols.is_jit() => None,
        None => symbols
            .lookup(address)
            .map(|_| format!("it lacks {function}, which the board has at {address:#x}")),
    }
}
