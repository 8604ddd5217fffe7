//! For each return address met so far, where its caller's frame is. Any thread or handler reads and writes it.
//!
//! An entry's key is mixed with its other words, so one that is half written matches no address.

use super::image::Check;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// AArch64 may sign a return address in its high bits.
pub const ADDRESS_MASK: usize = if cfg!(target_arch = "aarch64") { usize::MAX >> 16 } else { usize::MAX };

/// Only the 64-bit processors have rules.
const CAPACITY: usize = if usize::BITS == 64 { 1 << 14 } else { 2 };

/// From the lowest: 32 bits for the place of the return address, 2 for the base register, 14 for the frame's end in
/// words, and 16 for the place of the frame pointer. The last two count from the return address.
#[derive(Clone, Copy, PartialEq)]
pub struct Rule(u64);

const FROM_SP: u64 = 1 << 32;
const FROM_FP: u64 = 2 << 32;

#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(dead_code))]
impl Rule {
    /// It leaves the stack pointer where it is, which no other does.
    pub const OUTERMOST: Self = Self(FROM_SP);

    /// `cfa` is an offset from the base register, and the others are offsets from that. `None` if one is out of range.
    pub fn new(is_from_fp: bool, cfa: i32, return_address: i32, fp: Option<i32>) -> Option<Self> {
        let place = u32::try_from(cfa.checked_add(return_address)?).ok()?;
        let end = u16::try_from(return_address.checked_neg()?)
            .ok()
            .filter(|&end| end > 0 && end.is_multiple_of(8))?;
        let fp = match fp {
            Some(fp) => i16::try_from(fp.checked_sub(return_address)?).ok().filter(|&offset| offset != 0)?,
            None => 0,
        };
        let base = if is_from_fp { FROM_FP } else { FROM_SP };
        Some(Self(u64::from(place) | base | u64::from(end / 8) << 34 | (fp as u64) << 48))
    }
}

impl Rule {
    #[inline(always)]
    pub fn is_from_fp(self) -> bool {
        self.0 & FROM_FP != 0
    }

    #[inline(always)]
    pub fn return_address_place(self, sp: usize, fp: usize) -> usize {
        (if self.is_from_fp() { fp } else { sp }).wrapping_add(self.0 as u32 as usize)
    }

    #[inline(always)]
    pub fn callers_sp(self, place: usize) -> usize {
        place.wrapping_add((self.0 >> 34 & 0x3fff) as usize * 8)
    }

    /// `None` if the frame leaves the register as it is.
    #[inline(always)]
    pub fn fp_place(self, place: usize) -> Option<usize> {
        let offset = (self.0 as i64 >> 48) as isize;
        (offset != 0).then_some(place.wrapping_add_signed(offset))
    }
}

#[repr(align(32))]
struct Entry([AtomicUsize; 4]);

/// Zeros are an empty one. An address may be in either entry of a pair.
#[repr(align(64))]
pub struct Cache([Entry; CAPACITY]);

/// A check's share of a key. It is 0 for a module that is never unloaded.
#[derive(Clone, Copy)]
pub struct CheckHash(usize);

impl CheckHash {
    #[inline(always)]
    pub fn of(Check { address, value }: Check) -> Self {
        Self((address.rotate_left(17) ^ value).wrapping_mul(0xbf58_476d_1ce4_e5b9_u64 as usize))
    }
}

#[inline(always)]
fn key_of(pc: usize, rule: usize, check: CheckHash) -> usize {
    !pc ^ rule.wrapping_mul(0x9e37_79b9_7f4a_7c15_u64 as usize) ^ check.0
}

impl Entry {
    #[inline(always)]
    fn words(&self) -> [usize; 4] {
        let [key, rule, address, value] = &self.0;
        [key.load(Relaxed), rule.load(Relaxed), address.load(Relaxed), value.load(Relaxed)]
    }

    #[inline(always)]
    fn get(&self, pc: usize) -> Option<(Rule, Check)> {
        let [key, rule, address, value] = self.words();
        let check = Check { address, value };
        (key == key_of(pc, rule, CheckHash::of(check)) && rule != 0).then_some((Rule(rule as u64), check))
    }

    #[inline(always)]
    fn get_trusted(&self, pc: usize, passed: CheckHash) -> Option<Rule> {
        let (key, rule) = (self.0[0].load(Relaxed), self.0[1].load(Relaxed));
        let check = key ^ key_of(pc, rule, CheckHash(0));
        (check == 0 || check == passed.0).then_some(Rule(rule as u64))
    }

    fn set(&self, words: [usize; 4]) {
        self.0.iter().zip(words).for_each(|(place, word)| place.store(word, Relaxed));
    }
}

impl Cache {
    #[inline(always)]
    fn pair(&self, pc: usize) -> Option<(&Entry, &Entry)> {
        let index = (pc ^ pc >> 12) % CAPACITY;
        self.0.get(index).zip(self.0.get(index ^ 1))
    }

    #[inline(always)]
    pub fn get(&self, pc: usize) -> Option<(Rule, Check)> {
        let (first, second) = self.pair(pc)?;
        first.get(pc).or_else(|| second.get(pc))
    }

    /// Only if it needs no check, or the one that has passed. An empty entry may give a rule like `OUTERMOST`.
    #[inline(always)]
    pub fn get_trusted(&self, pc: usize, passed: CheckHash) -> Option<Rule> {
        let (first, second) = self.pair(pc)?;
        first.get_trusted(pc, passed).or_else(|| second.get_trusted(pc, passed))
    }

    pub fn insert(&self, pc: usize, rule: Rule, check: Check) {
        let Some((first, second)) = self.pair(pc) else { return };
        let (old @ [_, old_rule, ..], rule) = (first.words(), rule.0 as usize);
        if old_rule != 0 && first.get(pc).is_none() {
            second.set(old);
        }
        first.set([key_of(pc, rule, CheckHash::of(check)), rule, check.address, check.value]);
    }
}
