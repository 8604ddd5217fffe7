//! One cache line that answers every lookup in a small span of addresses.
//!
//! It holds the offsets at which up to 15 consecutive ranges start and end. An odd number of edges at
//! or before an offset means that it is inside a range, and half that number says which.

#![allow(unsafe_code)]

use super::symbol::MISS;

/// Offsets in a span of `1 << MAX_SHIFT` bytes stay below `NEVER`.
pub(super) const MAX_SHIFT: u32 = 14;
const NEVER: i16 = i16::MAX;
const EDGES: usize = 30;
const NEEDS_SEARCH: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Bucket {
    edges: [i16; EDGES],
    first_range: u32,
}

pub(super) enum Answer {
    Index(u32),
    /// The span is too wide, crowded or nested. These boundaries decide.
    Search {
        from: usize,
        to: usize,
    },
}

impl Bucket {
    /// From the span's boundaries: an offset, and who owns the addresses from there on.
    pub fn direct(boundaries: impl Iterator<Item = (u64, u32)>) -> Option<Self> {
        let mut bucket = Self { edges: [NEVER; EDGES], first_range: 0 };
        let mut edges = bucket.edges.iter_mut();
        let (mut is_inside, mut next_range) = (false, None);
        for (offset, owner) in boundaries {
            let offset = i16::try_from(offset).ok()?;
            if is_inside {
                *edges.next()? = offset;
            }
            is_inside = owner != MISS;
            if is_inside {
                match next_range.replace(owner + 1) {
                    None => bucket.first_range = owner,
                    Some(expected) if expected == owner => {}
                    Some(_) => return None,
                }
                *edges.next()? = offset;
            }
        }
        Some(bucket)
    }

    pub fn search(from: u32, to: u32) -> Self {
        let mut edges = [NEVER; EDGES];
        [edges[0], edges[1], edges[2], edges[3]] = [from, from >> 16, to, to >> 16].map(|half| half as i16);
        Self { edges, first_range: NEEDS_SEARCH }
    }

    #[inline(always)]
    pub fn answer(&self, offset: i16) -> Answer {
        if self.first_range == NEEDS_SEARCH {
            let join = |low: i16, high: i16| (u32::from(low as u16) | u32::from(high as u16) << 16) as usize;
            return Answer::Search {
                from: join(self.edges[0], self.edges[1]),
                to: join(self.edges[2], self.edges[3]),
            };
        }
        let passed = self.edges_passed(offset);
        let all_ones_in_a_gap = (passed & 1).wrapping_sub(1);
        Answer::Index((self.first_range + passed / 2) | all_ones_in_a_gap)
    }

    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    #[inline(always)]
    fn edges_passed(&self, offset: i16) -> u32 {
        use core::arch::x86_64::{
            __m128i, _mm_cmpgt_epi16, _mm_movemask_epi8, _mm_packs_epi16, _mm_set1_epi16,
        };
        // SAFETY: a bucket is 64 initialised bytes without padding, and the target has SSE2.
        let ahead = unsafe {
            let [a, b, c, d] = core::mem::transmute::<Self, [__m128i; 4]>(*self);
            let offset = _mm_set1_epi16(offset);
            let low =
                _mm_movemask_epi8(_mm_packs_epi16(_mm_cmpgt_epi16(a, offset), _mm_cmpgt_epi16(b, offset)));
            let high =
                _mm_movemask_epi8(_mm_packs_epi16(_mm_cmpgt_epi16(c, offset), _mm_cmpgt_epi16(d, offset)));
            low as u32 | (high as u32) << 16
        };
        (ahead | 1 << EDGES).trailing_zeros()
    }

    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    #[inline(always)]
    fn edges_passed(&self, offset: i16) -> u32 {
        self.edges.iter().map(|&edge| u16::from(edge <= offset)).sum::<u16>().into()
    }

    /// Starts to bring this bucket into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        // SAFETY: a hint with no effect on memory, and the target has SSE.
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(core::ptr::from_ref(self).cast());
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a hint with no effect on memory, flags or the stack.
        unsafe {
            core::arch::asm!("prfm pldl1keep, [{}]", in(reg) self, options(readonly, nostack, preserves_flags));
        }
    }
}
