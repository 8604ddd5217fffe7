//! Who wrote a file and how: what its INIT event says.

use super::wire::{self, ByteOrder};
use crate::Cause;
use crate::io::copy_front;
use crate::ticks::NANOSECONDS_PER_SECOND;

/// The two layouts of the time words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// libRastro and JRastro: 32-bit words, microseconds.
    G1,
    /// librastro and akypuera: 64-bit words, and the clock rate in the file.
    G2,
}

/// The writer of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The layout of the time words.
    pub generation: Generation,
    /// The order of the bytes in numbers.
    pub byte_order: ByteOrder,
    /// The clock's rate at INIT.
    pub ticks_per_second: u64,
    /// By custom the process or rank.
    pub id1: u64,
    /// By custom the thread.
    pub id2: u64,
    host: [u8; wire::HOST_LIMIT + 1],
    host_len: usize,
}

impl Origin {
    /// A writer in this machine's byte order, counting microseconds (G1) or nanoseconds (G2).
    pub fn new(generation: Generation, id1: u64, id2: u64, host: &[u8]) -> Result<Self, Cause> {
        if !wire::is_usual_host(host) {
            return Err(Cause::BadHostName);
        }
        Ok(Self::with_any_host(generation, id1, id2, host))
    }

    pub(super) fn with_any_host(generation: Generation, id1: u64, id2: u64, name: &[u8]) -> Self {
        let mut host = [0; wire::HOST_LIMIT + 1];
        let host_len = copy_front(&mut host[..wire::HOST_LIMIT], name);
        let ticks_per_second = match generation {
            Generation::G1 => wire::G1_RATE,
            Generation::G2 => NANOSECONDS_PER_SECOND,
        };
        Self { generation, byte_order: ByteOrder::NATIVE, ticks_per_second, id1, id2, host, host_len }
    }

    /// The host name, up to its first 64 bytes. A NUL follows it in memory.
    #[inline]
    pub fn host(&self) -> &[u8] {
        self.host.get(..self.host_len.min(wire::HOST_LIMIT)).unwrap_or_default()
    }
}
