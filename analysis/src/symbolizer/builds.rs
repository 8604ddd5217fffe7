//! Tells whether a file of symbols is of the build that a board ran.

use super::module::Module;
use tracekit_core::dictionary::BuildMark;

/// A ring on a board records the address of the one of these that made it.
const ANCHORS: [&str; 2] = ["tk_recorder_init_ring", "tk_recorder_init_constant"];

/// Why the file is of another build, if the mark shows that. A file that says nothing about the mark's addresses, such
/// as a boot loader's, may still name its own.
pub fn mismatch(module: &Module, mark: BuildMark) -> Option<String> {
    match mark {
        BuildMark::Anchor(address) => {
            let [ring, constant] = ANCHORS.map(|function| misplaced(module, function, address));
            if module.symbols().find(ANCHORS[1].as_bytes()).is_some() { ring.and(constant) } else { ring }
        }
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
