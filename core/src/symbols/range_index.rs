//! The range index: a radix table per module, whose buckets hold the answers.
//!
//! Modules are found by splitting the ranges at their widest gaps. Each is cut into equal spans with
//! a few ranges in each, so a lookup is a search among the modules, a shift, and one cache line.

use super::boundaries::{Boundary, Sweep, search};
use super::bucket::{Answer, Bucket, MAX_SHIFT};
use super::record::Record;
use super::symbol::MISS;
use crate::Cause;
use crate::memory::{Heap, List};

/// A bucket gets this many ranges on average, or up to twice that. It has room for 15.
const RANGES_PER_BUCKET: usize = 3;
const MAX_MODULES: usize = 1024;
/// How many lookups of a batch wait for memory at once.
const BATCH: usize = 32;

#[derive(Clone, Copy)]
struct Module {
    base: u64,
    first_bucket: u32,
    /// One more bucket follows the counted ones, for every address past them.
    bucket_count: u32,
    shift: u32,
    offset_mask: u32,
}

pub(super) struct RangeIndex {
    /// The bases of all modules but the first.
    later_bases: List<u64>,
    modules: List<Module>,
    buckets: List<Bucket>,
    /// Only those that some bucket has to search.
    boundaries: List<Boundary>,
}

impl RangeIndex {
    /// The most that `new` allocates.
    pub fn bytes_for(range_count: usize) -> Option<usize> {
        let modules = range_count.min(MAX_MODULES) * (size_of::<Module>() + size_of::<u64>());
        let buckets = (range_count / RANGES_PER_BUCKET + 3 * range_count.min(MAX_MODULES) + 1)
            .checked_mul(size_of::<Bucket>())?;
        range_count
            .checked_mul(2 * size_of::<Boundary>() + size_of::<u32>())?
            .checked_add(buckets)?
            .checked_add(modules)
    }

    /// `ranges` have distinct, ascending starts.
    pub fn new(ranges: &[Record], heap: Heap) -> Result<Self, Cause> {
        if ranges.len() > (u32::MAX / 4) as usize {
            return Err(Cause::TooManyItems);
        }
        let groups = split_into_modules(ranges);
        let (mut later_bases, mut modules, mut buckets) = (List::new(heap), List::new(heap), List::new(heap));
        let module_count = groups.clone().count();
        later_bases.reserve_exact(module_count)?;
        modules.reserve_exact(module_count)?;
        let mut bucket_total = 0;
        for group in groups {
            let module = Module::covering(group, bucket_total);
            bucket_total += module.bucket_count + 1;
            if !modules.is_empty() {
                later_bases.push(module.base)?;
            }
            modules.push(module)?;
        }
        buckets.reserve_exact(bucket_total as usize)?;
        let mut filler = Filler::new(ranges, heap)?;
        for (position, module) in modules.iter().enumerate() {
            filler.fill(module, later_bases.get(position).map_or(u64::MAX, |next| next - 1), &mut buckets)?;
        }
        Ok(Self { later_bases, modules, buckets, boundaries: filler.boundaries })
    }

    /// The index of the range that covers `address`, or `MISS`.
    #[inline(always)]
    pub fn lookup(&self, address: u64) -> u32 {
        self.answer(self.locate(address), address)
    }

    pub fn lookup_batch(&self, addresses: &[u64], bias: u64, indexes: &mut [u32]) {
        let mut slots = [None; BATCH];
        for (addresses, indexes) in addresses.chunks(BATCH).zip(indexes.chunks_mut(BATCH)) {
            for (slot, address) in slots.iter_mut().zip(addresses) {
                *slot = self.locate(address.wrapping_sub(bias)).inspect(|(bucket, _)| bucket.prefetch());
            }
            for ((index, &slot), address) in indexes.iter_mut().zip(&slots).zip(addresses) {
                *index = self.answer(slot, address.wrapping_sub(bias));
            }
        }
    }

    /// The bucket for `address`, and its offset there.
    #[inline(always)]
    fn locate(&self, address: u64) -> Option<(&Bucket, i16)> {
        let module = self.modules.get(self.later_bases.partition_point(|&base| base <= address))?;
        let distance = address.wrapping_sub(module.base);
        let number = (distance >> module.shift).min(module.bucket_count.into()) as usize;
        let bucket = self.buckets.get(module.first_bucket as usize + number)?;
        Some((bucket, (distance as u32 & module.offset_mask) as i16))
    }

    #[inline(always)]
    fn answer(&self, slot: Option<(&Bucket, i16)>, address: u64) -> u32 {
        match slot.map(|(bucket, offset)| bucket.answer(offset)) {
            Some(Answer::Index(index)) => index,
            Some(Answer::Search { from, to }) => {
                self.boundaries.get(from..to).map_or(MISS, |own| search(own, address))
            }
            None => MISS,
        }
    }
}

impl Module {
    fn covering(ranges: &[Record], first_bucket: u32) -> Self {
        let base = ranges.first().map_or(0, |range| range.start);
        let span = ranges.last().map_or(0, |range| range.start - base);
        let most_buckets = (ranges.len() / RANGES_PER_BUCKET + 2) as u64;
        let shift = (0..63).find(|shift| span >> shift < most_buckets).unwrap_or(63);
        let offset_mask = (1 << shift.min(MAX_SHIFT)) - 1;
        Self { base, first_bucket, bucket_count: (span >> shift) as u32 + 1, shift, offset_mask }
    }
}

/// Makes the buckets in order of address.
struct Filler<'a> {
    sweep: Sweep<'a>,
    /// The first `kept` are those of buckets that search. Any after them is the latest.
    boundaries: List<Boundary>,
    kept: usize,
    most_boundaries: usize,
}

impl<'a> Filler<'a> {
    fn new(ranges: &'a [Record], heap: Heap) -> Result<Self, Cause> {
        let sweep = Sweep::new(ranges, heap)?;
        Ok(Self { sweep, boundaries: List::new(heap), kept: 0, most_boundaries: 2 * ranges.len() })
    }

    /// The addresses after `limit` are those of later modules.
    fn fill(&mut self, module: &Module, limit: u64, buckets: &mut List<Bucket>) -> Result<(), Cause> {
        for number in 0..u64::from(module.bucket_count) {
            let first = module.base + (number << module.shift);
            // A span that runs off the end of the address space also gets the addresses that wrap.
            let last = first.checked_add((1 << module.shift) - 1);
            let from = self.advance(first, last.unwrap_or(u64::MAX).min(limit))?;
            let own = self.boundaries.get(from..).unwrap_or_default().iter();
            let offsets = own.map(|&Boundary { address, owner }| (address.saturating_sub(first), owner));
            let direct =
                (module.shift <= MAX_SHIFT && last.is_some()).then(|| Bucket::direct(offsets)).flatten();
            buckets.push(direct.unwrap_or_else(|| self.keep(from)))?;
        }
        let from = self.advance(0, limit)?;
        buckets.push(self.keep(from))
    }

    /// Takes in the boundaries up to `last`. Returns the position of the one in force at `first`.
    #[inline]
    fn advance(&mut self, first: u64, last: u64) -> Result<usize, Cause> {
        if let Some(&latest) = self.boundaries.last().filter(|_| self.boundaries.len() > self.kept) {
            self.boundaries.truncate(self.kept);
            self.boundaries.push(latest)?;
        }
        let mut from = self.boundaries.len().saturating_sub(1);
        while let Some(boundary) = self.sweep.next_up_to(last) {
            let len = self.boundaries.len();
            from = if { boundary.address } <= first { len } else { from };
            // Doubling, but never past what `bytes_for` has promised.
            if len == 0 || len.is_power_of_two() {
                self.boundaries.reserve_exact(len.max(1).min(self.most_boundaries - len))?;
            }
            self.boundaries.push(boundary)?;
        }
        Ok(from)
    }

    fn keep(&mut self, from: usize) -> Bucket {
        self.kept = self.boundaries.len();
        Bucket::search(from as u32, self.kept as u32)
    }
}

fn bits_in(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

fn split_into_modules(mut ranges: &[Record]) -> impl Iterator<Item = &[Record]> + Clone {
    let gap_bits = module_gap_bits(ranges);
    core::iter::from_fn(move || {
        let len = step_bits(ranges).take_while(|&bits| bits < gap_bits).count() + 1;
        ranges.split_off(..len)
    })
}

/// The bits in each step from one start to the next.
fn step_bits(ranges: &[Record]) -> impl Iterator<Item = u32> {
    ranges.iter().zip(ranges.iter().skip(1)).map(|(range, next)| bits_in(next.start - range.start))
}

/// A step that has this many bits begins a new module. It is far above
/// the median step, and wide enough to waste a noticeable share of the buckets.
fn module_gap_bits(ranges: &[Record]) -> u32 {
    let mut steps_by_bits = [0usize; 65];
    for bits in step_bits(ranges) {
        if let Some(count) = steps_by_bits.get_mut(bits as usize) {
            *count += 1;
        }
    }
    let steps_of_at_least = |bits: u32| steps_by_bits.iter().skip(bits as usize).sum::<usize>();
    let median_bits = (0..65).rfind(|&bits| steps_of_at_least(bits) * 2 >= ranges.len()).unwrap_or(0);
    let least = median_bits + bits_in(ranges.len() as u64).saturating_sub(5).max(8);
    (least..65).find(|&bits| steps_of_at_least(bits) < MAX_MODULES).unwrap_or(65)
}
