//! The handles that a writer gives out for what comes and goes.

use crate::memory::Handle;

/// Names a container until it is destroyed, and nothing after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContainerId(pub(super) Handle);

impl ContainerId {
    /// The container that is always there.
    pub const ROOT: Self = Self::from_bits(0);

    /// From [`bits`](Self::bits). Other numbers give a handle that calls refuse.
    #[doc(hidden)]
    pub const fn from_bits(bits: u64) -> Self {
        Self(Handle::from_bits(bits))
    }

    /// The handle as a number.
    #[doc(hidden)]
    pub const fn bits(self) -> u64 {
        self.0.bits()
    }
}

/// Names a link from its start to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkId(pub(super) Handle);

impl LinkId {
    /// From [`bits`](Self::bits). Other numbers give a handle that calls refuse.
    #[doc(hidden)]
    pub const fn from_bits(bits: u64) -> Self {
        Self(Handle::from_bits(bits))
    }

    /// The handle as a number.
    #[doc(hidden)]
    pub const fn bits(self) -> u64 {
        self.0.bits()
    }
}
