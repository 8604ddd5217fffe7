//! Reads the events of a packet's payload.

use super::KIND_BITS;
use crate::Value;
use crate::rastro::wire;
use crate::recorder::{MAX_CORES, MAX_FIELDS};

#[derive(Clone)]
pub(crate) struct Events<'a> {
    bytes: &'a [u8],
    ticks: u64,
}

pub(crate) struct Event<'a> {
    pub number: u16,
    pub ticks: u64,
    pub core: u8,
    pub values: heapless::Vec<Value<'a>, MAX_FIELDS>,
}

impl<'a> Events<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, ticks: 0 }
    }

    #[cfg(feature = "alloc")]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The event of the [description](super::super::ring::description) at the front of `bytes`, and its bytes.
    #[cfg(feature = "alloc")]
    pub fn description(bytes: &'a [u8]) -> Option<(Event<'a>, &'a [u8])> {
        let whole = bytes.get(..usize::from(*bytes.first()?))?;
        let mut rest = Self::new(whole.get(crate::recorder::ring::description::TYPE_AT..)?);
        let (number, shape) = (rest.narrow().filter(|&number| number < wire::STOP)?, rest.number()?);
        let event = Event { number, ticks: 0, core: 0, values: rest.values(shape >> 1)? };
        rest.is_empty().then_some((event, whole))
    }

    fn values(&mut self, mut kinds: u64) -> Option<heapless::Vec<Value<'a>, MAX_FIELDS>> {
        let mut values = heapless::Vec::new();
        while kinds != 0 {
            values.push(self.value(kinds as u32 & 7)?).ok()?;
            kinds >>= KIND_BITS;
        }
        Some(values)
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..10).map(|position| 7 * position) {
            let byte = *self.bytes.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn narrow<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.number()?.try_into().ok()
    }

    fn value(&mut self, kind: u32) -> Option<Value<'a>> {
        Some(match kind {
            wire::U8 => Value::U8(self.narrow()?),
            wire::U16 => Value::U16(self.narrow()?),
            wire::U32 => Value::U32(self.narrow()?),
            wire::U64 => Value::U64(self.number()?),
            wire::F32 => Value::F32(f32::from_bits(self.narrow()?)),
            wire::F64 => Value::F64(f64::from_bits(self.number()?)),
            wire::TEXT => {
                let text = self.bytes.split_off(..wire::text_len(self.bytes)?)?;
                self.bytes.split_off_first()?;
                Value::Text(text)
            }
            _ => return None,
        })
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        let (number, shape) = (self.narrow().filter(|&number| number < wire::STOP)?, self.number()?);
        let core =
            if shape & 1 == 0 { 0 } else { self.narrow().filter(|&core| u32::from(core) < MAX_CORES)? };
        let step = self.number()?;
        self.ticks = self.ticks.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
        Some(Event { number, ticks: self.ticks, core, values: self.values(shape >> 1)? })
    }
}
