//! Finds and checks one event at the front of a slice.

use super::wire::{self, read_u32, read_u64};
use super::{ByteOrder, Fields, Generation};
use crate::ticks::NANOSECONDS_PER_SECOND;
use crate::{Cause, Event};

/// The shape of the time words. The interim ones are known only so that they can be refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    G1,
    G2,
    X1,
    X2,
}

impl From<Generation> for Layout {
    fn from(generation: Generation) -> Self {
        match generation {
            Generation::G1 => Self::G1,
            Generation::G2 => Self::G2,
        }
    }
}

/// Why there is no whole event at the front.
#[derive(Clone, Copy)]
pub(crate) enum ParseError {
    Short,
    Corrupt(Cause),
}

/// A checked event, as offsets into the bytes that hold it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    pub ticks: u64,
    pub end: u32,
    header: u32,
    words_at: u32,
    values_at: u32,
}

impl Frame {
    #[inline(always)]
    pub fn kind(&self) -> u16 {
        (self.header >> wire::TYPE_SHIFT) as u16
    }

    #[inline(always)]
    pub fn has_fields(&self) -> bool {
        self.header << 16 != 0
    }

    #[inline(always)]
    fn event<'a>(&self, bytes: &'a [u8], order: ByteOrder, ticks_per_second: u64) -> Event<'a> {
        let fields = Fields {
            bytes,
            kinds: self.header << 16,
            next_word_at: self.words_at,
            words_end: self.values_at,
            value_at: self.values_at,
            order,
        };
        Event { kind: self.kind(), ticks: self.ticks, ticks_per_second, fields }
    }
}

#[derive(Clone)]
pub(crate) struct Parser {
    layout: Layout,
    order: ByteOrder,
    rate: u64,
    base_ticks: u64,
    /// Offsets are below this; 0 while there is no valid time base.
    offset_limit: u64,
}

/// No usual event has more bytes.
const LONGEST_PLAIN: u32 = 60;
/// Stands for a string or a bad kind, and is above any sum of sizes.
const NOT_FIXED: u8 = 64;

pub(crate) const fn fixed_size(kind: u32) -> u8 {
    match kind {
        0 => 0,
        wire::U8 => 1,
        wire::U16 => 2,
        wire::U32 | wire::F32 => 4,
        wire::U64 | wire::F64 => 8,
        _ => NOT_FIXED,
    }
}

/// The bytes that two field kinds take.
#[allow(clippy::indexing_slicing, reason = "evaluated at compile time")]
const PAIR_BYTES: [u8; 256] = {
    let (mut table, mut pair) = ([0; 256], 1);
    while pair < 256 {
        let size = fixed_size(pair >> 4) + fixed_size(pair & 15);
        table[pair as usize] = if pair < 16 || size >= NOT_FIXED { NOT_FIXED } else { size };
        pair += 1;
    }
    table
};

/// The bytes of the values, if the header is that of a usual event.
#[inline(always)]
fn numbers_len(header: u32) -> Option<u32> {
    let pair_bytes = |pair: u32| PAIR_BYTES.get(pair as usize & 0xff).map_or(0, |&size| u32::from(size));
    let size = pair_bytes(header >> 8) + pair_bytes(header);
    let has_gap = (header & 0x0fff).wrapping_sub(1) < 0xff;
    let is_plain = header & (wire::LAST | wire::TIME_SET) == wire::LAST
        && header >> wire::TYPE_SHIFT < u32::from(wire::STOP)
        && size < u32::from(NOT_FIXED)
        && !has_gap;
    is_plain.then_some(size)
}

/// Where the values end, if the event would be a usual one without its last field, and that is a short text.
#[inline(always)]
fn end_of_last_text(header: u32, event: &[u8], values_offset: u32) -> Option<u32> {
    let shift = (header as u16).trailing_zeros() & 12;
    let follows_a_field = shift == 12 || header >> shift & 0xf0 != 0;
    if header >> shift & 15 != wire::TEXT || !follows_a_field {
        return None;
    }
    let text_at = values_offset + numbers_len(header ^ wire::TEXT << shift)?;
    Some(text_at + wire::text_len(event.get(text_at as usize..LONGEST_PLAIN as usize)?)? as u32 + 1)
}

impl Parser {
    pub fn new(layout: Layout, order: ByteOrder) -> Self {
        let mut parser = Self { layout, order, rate: NANOSECONDS_PER_SECOND, base_ticks: 0, offset_limit: 0 };
        if layout == Layout::G1 {
            parser.rate = wire::G1_RATE;
            parser.offset_limit = (wire::BASE_LIFETIME_SECONDS + 1) * wire::G1_RATE;
        }
        parser
    }

    pub fn rate(&self) -> u64 {
        self.rate
    }

    /// Finds the usual events from `at` on, quickly: an application's type, the current time base, and
    /// up to four numbers, of which the last may be a short text instead. It stops at any other, or where `adjust` refuses a time.
    /// Returns how many frames it filled, and where the last one ends.
    #[inline(always)]
    pub fn plain_frames(
        &self,
        bytes: &[u8],
        at: u32,
        frames: &mut [Frame],
        adjust: impl Fn(u64) -> Option<u64>,
    ) -> (usize, u32) {
        let mut count = 0;
        let end = self.offer_plain_frames(
            bytes,
            at,
            #[inline(always)]
            |frame, _| {
                let (Some(place), Some(ticks)) = (frames.get_mut(count), adjust(frame.ticks)) else {
                    return false;
                };
                (*place, count) = (Frame { ticks, ..frame }, count + 1);
                true
            },
        );
        (count, end)
    }

    /// Offers each of the same events as it is found. Returns where the last that was taken ends.
    #[inline(always)]
    pub fn offer_plain_frames(
        &self,
        bytes: &[u8],
        at: u32,
        take: impl FnMut(Frame, Event<'_>) -> bool,
    ) -> u32 {
        // Constant arguments give the two usual cases loops of their own.
        match (self.layout == Layout::G1, self.order == ByteOrder::NATIVE) {
            (true, true) => self.offer_plain_frames_in((false, ByteOrder::NATIVE), bytes, at, take),
            (false, true) => self.offer_plain_frames_in((true, ByteOrder::NATIVE), bytes, at, take),
            (is_narrow, false) => self.offer_plain_frames_in((!is_narrow, self.order), bytes, at, take),
        }
    }

    #[inline(always)]
    fn offer_plain_frames_in(
        &self,
        (is_wide, order): (bool, ByteOrder),
        bytes: &[u8],
        at: u32,
        mut take: impl FnMut(Frame, Event<'_>) -> bool,
    ) -> u32 {
        // Events near the end are left to the general path, so that one check covers all reads of their fields too.
        const ROOM: usize = 12 + 72;
        let (&Self { base_ticks, offset_limit, rate, .. }, values_offset) =
            (self, if is_wide { 12 } else { 8 });
        let Some(mut rest) = bytes.get(at as usize..) else { return at };
        let header_of = |rest: &[u8]| read_u32(rest.first_chunk::<ROOM>()?, 0, order);
        // The mask also shows the compiler that a step of this length is in bounds.
        let padded = |end: u32| (end + 3) & LONGEST_PLAIN;
        let len_of = |header: u32| Some(padded(values_offset + numbers_len(header)?));
        let mut offer = {
            #[inline(always)]
            |rest: &[u8], header: u32, len: u32| {
                let event = rest.first_chunk::<ROOM>()?;
                let offset =
                    if is_wide { read_u64(event, 4, order)? } else { read_u32(event, 4, order)?.into() };
                let ticks = base_ticks + (offset < offset_limit).then_some(offset)?;
                let frame_at = |at: u32| Frame {
                    ticks,
                    end: at + len,
                    header,
                    words_at: at + values_offset,
                    values_at: at + values_offset,
                };
                let frame = frame_at((bytes.len() - rest.len()) as u32);
                take(frame, frame_at(0).event(event, order, rate)).then_some(len as usize)
            }
        };

        // While the header repeats, an event's place does not wait for the bytes of the one before.
        if let Some(header) = header_of(rest)
            && let Some(len) = len_of(header)
        {
            while header_of(rest) == Some(header)
                && let Some(len) = offer(rest, header, len)
            {
                rest = rest.get(len..).unwrap_or_default();
            }
        }
        loop {
            while let Some(header) = header_of(rest)
                && let Some(len) = len_of(header)
                && let Some(len) = offer(rest, header, len)
            {
                rest = rest.get(len..).unwrap_or_default();
            }
            let Some(header) = header_of(rest) else { break };
            let Some(end) = end_of_last_text(header, rest, values_offset) else { break };
            let Some(len) = offer(rest, header, padded(end)) else { break };
            rest = rest.get(len..).unwrap_or_default();
        }
        (bytes.len() - rest.len()) as u32
    }

    /// The event at `at`, if it is whole, sound, of an application's type, and keeps the time base.
    #[inline(never)]
    pub fn frame_in_same_base(&mut self, bytes: &[u8], at: u32) -> Option<Frame> {
        let bytes = bytes.get(at as usize..)?;
        read_u32(bytes, 0, self.order).filter(|header| {
            header & wire::TIME_SET == 0 && header >> wire::TYPE_SHIFT < wire::STOP.into()
        })?;
        let Frame { ticks, end, header, words_at, values_at } = self.frame(bytes).ok()?;
        Some(Frame { ticks, end: at + end, header, words_at: at + words_at, values_at: at + values_at })
    }

    /// Any event. It may be called again on the same bytes once there are more of them.
    pub fn frame(&mut self, bytes: &[u8]) -> Result<Frame, ParseError> {
        match self.frame_within(bytes.get(..wire::EVENT_LIMIT).unwrap_or(bytes)) {
            Err(ParseError::Short) if bytes.len() >= wire::EVENT_LIMIT => {
                Err(ParseError::Corrupt(Cause::EventTooLarge))
            }
            other => other,
        }
    }

    #[inline(always)]
    fn frame_within(&mut self, bytes: &[u8]) -> Result<Frame, ParseError> {
        let header = read_u32(bytes, 0, self.order).ok_or(ParseError::Short)?;
        let mut is_last = header & wire::LAST != 0;
        check_kinds(header << 16, wire::KINDS_IN_HEADER, is_last)?;
        let (ticks, words_at) = self.time(bytes, header & wire::TIME_SET != 0)?;

        let mut values_at = words_at;
        while !is_last {
            let word = read_u32(bytes, values_at, self.order).ok_or(ParseError::Short)?;
            is_last = word & wire::CONTINUATION_LAST != 0;
            if (word & !wire::CONTINUATION_LAST) >> 28 != 0 {
                return Err(ParseError::Corrupt(Cause::BadFieldKinds));
            }
            check_kinds(word << 4, wire::KINDS_IN_CONTINUATION, is_last)?;
            values_at += 4;
        }

        let mut end = skip_values(bytes, values_at, header << 16)?;
        for word_at in (words_at / 4..values_at / 4).map(|word| word * 4) {
            end =
                skip_values(bytes, end, read_u32(bytes, word_at, self.order).ok_or(ParseError::Short)? << 4)?;
        }
        let len = wire::padded(end);
        if len > bytes.len() {
            return Err(ParseError::Short);
        }
        Ok(Frame { ticks, end: len as u32, header, words_at: words_at as u32, values_at: values_at as u32 })
    }

    /// The event's time, and where its time words end.
    #[inline(always)]
    fn time(&mut self, bytes: &[u8], sets_base: bool) -> Result<(u64, usize), ParseError> {
        const BAD_TIME: ParseError = ParseError::Corrupt(Cause::BadTime);
        let (layout, order, mut at) = (self.layout, self.order, 4);
        let mut word = |is_wide: bool| {
            let word =
                if is_wide { read_u64(bytes, at, order) } else { read_u32(bytes, at, order).map(u64::from) };
            at += if is_wide { 8 } else { 4 };
            word.ok_or(ParseError::Short)
        };
        let mut limit = self.offset_limit;
        if sets_base {
            let seconds = word(matches!(layout, Layout::G2 | Layout::X2))?;
            let rate = if layout == Layout::G2 { word(true)? } else { self.rate };
            self.base_ticks = seconds.checked_mul(rate).filter(|_| rate > 0).ok_or(BAD_TIME)?;
            self.rate = rate;
            let room = (u64::MAX - self.base_ticks).saturating_add(1);
            self.offset_limit = rate.saturating_mul(wire::BASE_LIFETIME_SECONDS + 1).min(room);
            limit = rate.min(room);
        }
        let offset = word(layout != Layout::G1)?;
        if offset < limit { Ok((self.base_ticks + offset, at)) } else { Err(BAD_TIME) }
    }

    /// The event that `frame` found in `bytes`.
    #[inline(always)]
    pub fn event<'a>(&self, frame: &Frame, bytes: &'a [u8]) -> Event<'a> {
        frame.event(bytes, self.order, self.rate)
    }
}

/// Kinds, highest first, are 1 to 7 with no gap, and fill their word unless it is the last.
#[inline(always)]
fn check_kinds(kinds: u32, capacity: usize, is_last: bool) -> Result<(), ParseError> {
    let present = (kinds | kinds >> 1 | kinds >> 2) & 0x1111_1111;
    let has_gap = (present << 4) & !present != 0;
    let is_full = present >> (32 - 4 * capacity) & 1 != 0;
    if kinds & 0x8888_8888 != 0 || has_gap || !(is_last || is_full) {
        return Err(ParseError::Corrupt(Cause::BadFieldKinds));
    }
    Ok(())
}

#[inline(always)]
fn skip_values(bytes: &[u8], mut at: usize, mut kinds: u32) -> Result<usize, ParseError> {
    while kinds != 0 {
        at = match kinds >> 28 {
            wire::TEXT => {
                wire::padded(at + bytes.get(at..).and_then(wire::text_len).ok_or(ParseError::Short)? + 1)
            }
            kind => at + usize::from(fixed_size(kind)),
        };
        kinds <<= 4;
    }
    Ok(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_agrees_with_the_general_one_on_every_list_of_kinds() {
        let (mut parser, mut with_text) = (Parser::new(Layout::G1, ByteOrder::Little), 0);
        for (kinds, nul_at) in (0..=0xffff).flat_map(|kinds| [8, 19, 35, 59, 60].map(|at| (kinds, at))) {
            let (mut bytes, mut quick) = ([1; 128], [Frame::default()]);
            bytes[..4].copy_from_slice(&(7 << wire::TYPE_SHIFT | wire::LAST | kinds).to_le_bytes());
            bytes[nul_at] = 0;
            if let (1, end) = parser.plain_frames(&bytes, 0, &mut quick, Some) {
                let general =
                    parser.frame(&bytes).ok().map(|frame| (frame.end, frame.values_at, frame.ticks));
                assert_eq!(general, Some((end, quick[0].values_at, quick[0].ticks)), "{kinds:04x}");
                with_text += u32::from(numbers_len(wire::LAST | kinds).is_none());
            }
        }
        assert!(with_text > 259, "each of the 259 lists that end in their only text");
    }
}
