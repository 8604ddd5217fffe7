//! The course of one file, INIT to STOP, over whatever unread bytes its owner has at hand.

use super::detect::detect;
use super::event::EventSink;
use super::parser::{Frame, Layout, ParseError, Parser};
use super::{ByteOrder, Generation, Origin, wire};
use crate::{Cause, Error, Event, Place, Value};

/// What the front of the unread bytes holds. The owner drops the bytes of an event or of INIT.
pub(crate) enum Step {
    Event(Frame),
    Init { len: usize },
    NeedMore,
    End,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    BeforeInit(Option<Generation>),
    Events,
    Ended,
}

pub(crate) struct Framer {
    /// Has no time base outside `Phase::Events`, which keeps the quick path shut.
    parser: Parser,
    /// The file offset of the next step.
    offset: u64,
    phase: Phase,
    origin: Option<Origin>,
}

fn idle_parser() -> Parser {
    Parser::new(Layout::G2, ByteOrder::NATIVE)
}

impl Framer {
    pub fn new(generation: Option<Generation>) -> Self {
        Self { parser: idle_parser(), offset: 0, phase: Phase::BeforeInit(generation), origin: None }
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn rate(&self) -> u64 {
        self.parser.rate()
    }

    pub fn has_ended(&self) -> bool {
        self.phase == Phase::Ended
    }

    /// Makes every later step the end.
    pub fn end(&mut self) {
        (self.phase, self.parser) = (Phase::Ended, idle_parser());
    }

    #[inline(always)]
    pub fn event<'a>(&self, frame: &Frame, bytes: &'a [u8]) -> Event<'a> {
        self.parser.event(frame, bytes)
    }

    /// Steps over the usual events from `at` on, as [`Parser::plain_frames`] does.
    #[inline(always)]
    pub fn quick_steps(
        &mut self,
        bytes: &[u8],
        at: u32,
        frames: &mut [Frame],
        adjust: impl Fn(u64) -> Option<u64>,
    ) -> (usize, u32) {
        let (count, end) = self.parser.plain_frames(bytes, at, frames, adjust);
        self.offset += u64::from(end - at);
        (count, end)
    }

    /// Likewise over events of any shape. It stops before whatever `step` must deal with.
    #[inline(always)]
    pub fn steps(
        &mut self,
        bytes: &[u8],
        start: u32,
        frames: &mut [Frame],
        adjust: impl Fn(u64) -> Option<u64> + Copy,
    ) -> (usize, u32) {
        let (mut count, mut at) = (0, start);
        while let Some(rest) = frames.get_mut(count..) {
            let (plain, end) = self.parser.plain_frames(bytes, at, rest, adjust);
            (count, at) = (count + plain, end);
            let Some(place) = rest.get_mut(plain) else { break };
            let Some(frame) = self.parser.frame_in_same_base(bytes, at) else { break };
            let Some(ticks) = adjust(frame.ticks) else { break };
            (*place, count, at) = (frame, count + 1, frame.end);
            place.ticks = ticks;
        }
        self.offset += u64::from(at - start);
        (count, at)
    }

    /// Offers the same events in one pass, with no frame stored. Returns the bytes of those that were taken.
    #[inline(always)]
    pub fn offer_events(&mut self, bytes: &[u8], sink: &mut impl EventSink) -> u32 {
        let mut at = 0;
        while sink.has_room() {
            at = self.parser.offer_plain_frames(
                bytes,
                at,
                #[inline(always)]
                |_, event| sink.take_integers(&event),
            );
            let other = sink.has_room().then(|| self.parser.frame_in_same_base(bytes, at)).flatten();
            let Some(frame) = other.filter(|frame| sink.take(&self.event(frame, bytes))) else { break };
            at = frame.end;
        }
        self.offset += u64::from(at);
        at
    }

    /// `at_end` says that no bytes follow these. An error ends the file.
    pub fn step(&mut self, bytes: &[u8], at_end: bool) -> Result<Step, Error> {
        let step = match self.phase {
            Phase::Events => self.next_event(bytes, at_end),
            Phase::BeforeInit(generation) => self.init(bytes, generation, at_end),
            Phase::Ended => Ok(Step::End),
        };
        match step {
            Ok(Step::Event(frame)) => self.offset += u64::from(frame.end),
            Ok(Step::Init { len }) => self.offset += len as u64,
            Ok(Step::NeedMore) => {}
            Ok(Step::End) | Err(_) => self.end(),
        }
        step.map_err(|cause| cause.at(Place::Byte(self.offset)))
    }

    #[inline(always)]
    fn next_event(&mut self, bytes: &[u8], at_end: bool) -> Result<Step, Cause> {
        match self.parser.frame(bytes) {
            Ok(frame) if frame.kind() == wire::STOP => Ok(Step::End),
            Ok(frame) if frame.kind() == wire::INIT => Err(Cause::SecondInit),
            Ok(frame) => Ok(Step::Event(frame)),
            Err(ParseError::Short) if !at_end => Ok(Step::NeedMore),
            Err(ParseError::Short) if bytes.is_empty() => Ok(Step::End),
            Err(ParseError::Short) => Err(Cause::CutInEvent),
            Err(ParseError::Corrupt(cause)) => Err(cause),
        }
    }

    #[cold]
    fn init(&mut self, bytes: &[u8], generation: Option<Generation>, at_end: bool) -> Result<Step, Cause> {
        let short = match bytes {
            _ if !at_end => Ok(Step::NeedMore),
            [] => Err(Cause::EmptyTrace),
            _ => Err(Cause::CutInInit),
        };
        let Some(&header) = bytes.first_chunk() else { return short };
        let byte_order = wire::order_of_init(header).ok_or(Cause::NotRastro)?;
        let generation = if generation.is_some() { generation } else { detect(bytes, byte_order, at_end)? };
        let Some(generation) = generation else { return short };

        let mut parser = Parser::new(generation.into(), byte_order);
        let frame = match parser.frame(bytes) {
            Ok(frame) => frame,
            Err(ParseError::Short) => return short,
            Err(ParseError::Corrupt(cause)) => return Err(cause),
        };
        let mut fields = parser.event(&frame, bytes).fields;
        let (Some(Value::U64(id1)), Some(Value::U64(id2)), Some(Value::Text(host))) =
            (fields.next(), fields.next(), fields.next())
        else {
            return Err(Cause::NotRastro);
        };
        let mut origin = Origin::with_any_host(generation, id1, id2, host);
        (origin.byte_order, origin.ticks_per_second) = (byte_order, parser.rate());
        (self.origin, self.parser, self.phase) = (Some(origin), parser, Phase::Events);
        Ok(Step::Init { len: frame.end as usize })
    }
}
