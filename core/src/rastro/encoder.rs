//! Writes one file, byte for byte as the original writers would, but with zeros for padding.

use super::wire::{STORED_ORDER, kind_of};
use super::{ByteOrder, Generation, Origin, wire};
use crate::io::Sink;
use crate::{Cause, Value};
use core::num::NonZeroU64;

/// The state between the events of one file. An event that is refused writes nothing.
#[derive(Clone, Copy)]
pub struct Encoder {
    generation: Generation,
    order: ByteOrder,
    rate: NonZeroU64,
    base_seconds: Option<u64>,
}

impl Encoder {
    /// Writes INIT, at time `ticks`.
    pub fn begin(sink: &mut impl Sink, origin: &Origin, ticks: u64) -> Result<Self, Cause> {
        let fits = |rate: &NonZeroU64| origin.generation == Generation::G2 || rate.get() == wire::G1_RATE;
        let rate = NonZeroU64::new(origin.ticks_per_second).filter(fits).ok_or(Cause::BadRate)?;
        let mut encoder =
            Self { generation: origin.generation, order: origin.byte_order, rate, base_seconds: None };
        let fields = [Value::U64(origin.id1), Value::U64(origin.id2), Value::Text(origin.host())];
        encoder.write(sink, ticks, wire::INIT, fields.into_iter())?;
        Ok(encoder)
    }

    /// Writes an event whose `kind` is 0 to 16381.
    pub fn event<'a>(
        &mut self,
        sink: &mut impl Sink,
        ticks: u64,
        kind: u16,
        fields: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Result<(), Cause> {
        if kind >= wire::STOP {
            return Err(Cause::BadEventType);
        }
        self.write(sink, ticks, kind, fields)
    }

    /// Writes STOP.
    pub fn end(&mut self, sink: &mut impl Sink, ticks: u64) -> Result<(), Cause> {
        self.write(sink, ticks, wire::STOP, core::iter::empty())
    }

    fn write<'a>(
        &mut self,
        sink: &mut impl Sink,
        ticks: u64,
        kind: u16,
        fields: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Result<(), Cause> {
        let (count, kinds_present) = survey(fields.clone())?;
        let seconds = ticks / self.rate;
        let time_width = if self.generation == Generation::G1 { 4 } else { 8 };
        if time_width == 4 && seconds > u64::from(u32::MAX) {
            return Err(Cause::TimeOutOfRange);
        }
        let is_current = |&base: &u64| seconds >= base && seconds - base <= wire::BASE_LIFETIME_SECONDS;
        let kept_base = self.base_seconds.filter(is_current);
        let base = *self.base_seconds.insert(kept_base.unwrap_or(seconds));

        let stored = STORED_ORDER
            .into_iter()
            .filter(|kind| kinds_present >> kind & 1 != 0)
            .flat_map(|kind| fields.clone().filter(move |&value| kind_of(value) == kind));
        let mut kinds = stored.clone().map(kind_of);
        let mut pack =
            |capacity: usize| (0..capacity).fold(0, |word, _| word << 4 | kinds.next().unwrap_or(0));
        let mut out = Output { sink, order: self.order, written: 0 };

        let mut kinds_left = count.saturating_sub(wire::KINDS_IN_HEADER);
        let last = if kinds_left == 0 { wire::LAST } else { 0 };
        let time_set = if kept_base.is_none() { wire::TIME_SET } else { 0 };
        out.number(u32::from(kind) << wire::TYPE_SHIFT | last | time_set | pack(wire::KINDS_IN_HEADER), 4)?;
        if kept_base.is_none() {
            out.number(base, time_width)?;
            if self.generation == Generation::G2 {
                out.number(self.rate.get(), 8)?;
            }
        }
        out.number(ticks - base * self.rate.get(), time_width)?;
        while kinds_left > 0 {
            kinds_left = kinds_left.saturating_sub(wire::KINDS_IN_CONTINUATION);
            let last = if kinds_left == 0 { wire::CONTINUATION_LAST } else { 0 };
            out.number(last | pack(wire::KINDS_IN_CONTINUATION), 4)?;
        }
        for value in stored {
            out.value(value)?;
        }
        out.pad()
    }
}

/// Checks that readers will take the fields. Returns their count, and a bit for each kind present.
fn survey<'a>(fields: impl Iterator<Item = Value<'a>>) -> Result<(usize, u32), Cause> {
    const LARGEST_HEAD: usize = 32;
    const LARGEST_FIELD_OVERHEAD: usize = 9;
    let (mut count, mut kinds, mut size_bound) = (0, 0, LARGEST_HEAD);
    for value in fields {
        size_bound += LARGEST_FIELD_OVERHEAD;
        if let Value::Text(text) = value {
            size_bound += checked_len(text)?;
        }
        if size_bound > wire::EVENT_LIMIT {
            return Err(Cause::EventTooLarge);
        }
        count += 1;
        kinds |= 1 << kind_of(value);
    }
    Ok((count, kinds))
}

/// Inlined, it is begun on numbers' unset bytes too, which Valgrind reports in the user's program.
#[inline(never)]
fn checked_len(text: &[u8]) -> Result<usize, Cause> {
    if text.len() <= wire::EVENT_LIMIT && text.contains(&0) { Err(Cause::NulInText) } else { Ok(text.len()) }
}

struct Output<'a, S> {
    sink: &'a mut S,
    order: ByteOrder,
    written: usize,
}

impl<S: Sink> Output<'_, S> {
    fn bytes(&mut self, bytes: Option<&[u8]>) -> Result<(), Cause> {
        let bytes = bytes.unwrap_or_default();
        self.written += bytes.len();
        self.sink.write(bytes)
    }

    fn number(&mut self, number: impl Into<u64>, width: usize) -> Result<(), Cause> {
        match self.order {
            ByteOrder::Little => self.bytes(number.into().to_le_bytes().get(..width)),
            ByteOrder::Big => self.bytes(number.into().to_be_bytes().get(8 - width..)),
        }
    }

    fn pad(&mut self) -> Result<(), Cause> {
        self.bytes([0; 3].get(..wire::padded(self.written) - self.written))
    }

    fn value(&mut self, value: Value<'_>) -> Result<(), Cause> {
        match value {
            Value::U8(number) => self.number(number, 1),
            Value::U16(number) => self.number(number, 2),
            Value::U32(number) => self.number(number, 4),
            Value::U64(number) => self.number(number, 8),
            Value::I64(number) => self.number(number as u64, 8),
            Value::F32(number) => self.number(number.to_bits(), 4),
            Value::F64(number) => self.number(number.to_bits(), 8),
            Value::Text(text) => {
                self.bytes(Some(text))?;
                self.number(0u8, 1)?;
                self.pad()
            }
        }
    }
}
