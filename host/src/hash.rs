//! A hash of bytes.

/// FNV-1a's steps, from `start` on. It gives the same on every host, and wherever a text is split.
pub fn hash(start: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(start, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
