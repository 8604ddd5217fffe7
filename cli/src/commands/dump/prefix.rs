//! The time and the writer, with which each line begins. Their digits are made only when they change.

use tracekit_core::dictionary::Emitter;
use tracekit_core::digits::{EIGHT_DIGIT_LIMIT, eight_digits};
use tracekit_core::rastro::Merged;
use tracekit_core::ticks::{NANOSECONDS_PER_SECOND, rescale};

#[derive(Default)]
pub struct Prefix {
    second: Remembered<u64>,
    /// By stream.
    writers: Vec<Remembered<(u32, u64)>>,
}

/// A text, and what it was made from.
#[derive(Default)]
struct Remembered<K> {
    key: Option<K>,
    text: String,
}

impl<K: Copy + PartialEq> Remembered<K> {
    #[inline(always)]
    fn get(&mut self, key: K, make: impl FnOnce() -> String) -> &[u8] {
        if self.key != Some(key) {
            *self = Self { key: Some(key), text: make() };
        }
        self.text.as_bytes()
    }
}

impl Prefix {
    #[inline(always)]
    pub fn write(
        &mut self,
        out: &mut Vec<u8>,
        merged: &Merged<'_>,
        Emitter { ordinal, thread, .. }: Emitter,
    ) {
        let (ticks, rate, id) = (merged.event.ticks, merged.event.ticks_per_second, merged.origin.id1);
        let (seconds, nanoseconds, is_coarse) = match rate {
            NANOSECONDS_PER_SECOND => (ticks / NANOSECONDS_PER_SECOND, ticks % NANOSECONDS_PER_SECOND, false),
            _ => (ticks / rate, rescale(ticks % rate, rate, NANOSECONDS_PER_SECOND), 1_000_000 % rate == 0),
        };
        out.extend_from_slice(self.second.get(seconds, move || format!("{seconds}.")));
        out.push(b'0' + (nanoseconds / EIGHT_DIGIT_LIMIT) as u8);
        out.extend_from_slice(&eight_digits((nanoseconds % EIGHT_DIGIT_LIMIT) as u32));
        out.truncate(out.len() - if is_coarse { 3 } else { 0 });
        if self.writers.len() <= merged.stream {
            self.writers.resize_with(merged.stream + 1, Remembered::default);
        }
        out.extend_from_slice(self.writers[merged.stream].get((ordinal, thread), move || match ordinal {
            ..=1 => format!("  {id}-{thread}  "),
            _ => format!("  {id}({ordinal})-{thread}  "),
        }));
    }
}
