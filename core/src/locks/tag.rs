//! The word that says what an entry is.

use super::kind::Kind;

/// An entry's stage of life, what it is for, and its `Kind` if that was given.
#[derive(Clone, Copy)]
pub(super) struct Tag(pub u64);

impl Tag {
    pub const FREE: Self = Self(0);
    const STAGE: u64 = 7;
    const LIVE: u64 = 1;
    const CLOSING: u64 = 2;
    /// Ended, and keeps its own counters.
    const ENDED: u64 = 3;
    /// Ended, and counted in its group's entry.
    const ABSORBED: u64 = 4;
    /// Absorbed, and about to be unlinked and freed.
    const SWEPT: u64 = 5;
    /// A destroyed condition variable whose woken waiters have yet to report.
    const DRAINING: u64 = 6;
    const CONDVAR: u64 = 8;
    const GROUP: u64 = 16;
    const KIND_SHIFT: u32 = 8;

    #[inline(always)]
    pub fn live(is_condvar: bool) -> Self {
        Self(Self::LIVE | if is_condvar { Self::CONDVAR } else { 0 })
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0 | (kind as u64) << Self::KIND_SHIFT)
    }

    pub fn group(self) -> Self {
        Self(self.0 | Self::GROUP)
    }

    pub fn closing(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::CLOSING)
    }

    pub fn ended(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::ENDED)
    }

    pub fn absorbed(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::ABSORBED)
    }

    pub fn swept(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::SWEPT)
    }

    pub fn draining(self) -> Self {
        Self(self.0 & !Self::STAGE | Self::DRAINING)
    }

    /// A site has a group for each kind, while a lock is found whatever its kind.
    #[inline(always)]
    pub fn matches(self, wanted: Self) -> bool {
        if wanted.is_group() { self.0 == wanted.0 } else { self.0 as u8 == wanted.0 as u8 }
    }

    pub fn is_live(self) -> bool {
        self.0 & (Self::STAGE | Self::GROUP) == Self::LIVE
    }

    pub fn has_ended(self) -> bool {
        matches!(self.0 & Self::STAGE, Self::ENDED | Self::ABSORBED | Self::SWEPT)
    }

    pub fn is_absorbed(self) -> bool {
        self.0 & Self::STAGE == Self::ABSORBED
    }

    pub fn is_swept(self) -> bool {
        self.0 & Self::STAGE == Self::SWEPT
    }

    pub fn is_draining(self) -> bool {
        self.0 & Self::STAGE == Self::DRAINING
    }

    pub fn is_reported(self) -> bool {
        matches!(self.0 & Self::STAGE, Self::LIVE | Self::DRAINING | Self::ENDED)
    }

    pub fn is_condvar(self) -> bool {
        self.0 & Self::CONDVAR != 0
    }

    #[inline(always)]
    pub fn is_group(self) -> bool {
        self.0 & Self::GROUP != 0
    }

    /// A `Kind` as a number, or 0.
    pub fn kind(self) -> u32 {
        (self.0 >> Self::KIND_SHIFT) as u32
    }
}
