//! Tells the generations apart. No single word does, so each layout gets a strict trial on INIT and
//! the next few events, and the one that reads furthest wins.
//!
//! An answer given early is the one that the whole file would give, so chunk sizes do not matter.

use super::parser::{Flaw, Layout, Parser};
use super::{ByteOrder, Generation, wire};
use crate::{Cause, Value};

const TRIAL_EVENTS: u8 = 9;

/// How far a layout read. Greater is better, member by member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    has_usual_init: bool,
    events: u8,
    ending: Ending,
    plausibility: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Corrupt,
    OutOfBytes,
    Complete,
}

/// `Ok(None)` asks for more bytes.
pub(super) fn detect(bytes: &[u8], order: ByteOrder, at_end: bool) -> Result<Option<Generation>, Cause> {
    let mut trials =
        [Layout::G1, Layout::G2, Layout::X1, Layout::X2].map(|layout| (trial(layout, bytes, order), layout));
    // A G1 file of writer 0 also begins like X1, with the tail of its host name. The reverse is not so.
    if let [(Score { has_usual_init: true, .. }, _), _, (x1, _), _] = &mut trials {
        (x1.has_usual_init, x1.ending) = (false, Ending::Corrupt);
    }
    let Some(&(best, layout)) = trials.iter().max_by_key(|trial| trial.0) else { return Ok(None) };
    let is_settled = |&(score, other): &(Score, Layout)| {
        let is_beaten = (score.has_usual_init, score.events) < (best.has_usual_init, best.events);
        match best.ending {
            _ if other != layout && score.ending == Ending::OutOfBytes => false,
            Ending::OutOfBytes => best.has_usual_init && best.events > 1 && (other == layout || is_beaten),
            _ => true,
        }
    };
    if !at_end && !trials.iter().all(is_settled) {
        return Ok(None);
    }
    // An odd host name is believed only when events follow it and nothing is wrong with them.
    let is_believable = best.has_usual_init || (best.events > 1 && best.ending != Ending::Corrupt);
    if !is_believable {
        let is_cut = trials.iter().any(|(score, _)| score.events == 0 && score.ending == Ending::OutOfBytes);
        return Err(if is_cut { Cause::CutInInit } else { Cause::UnknownGeneration });
    }
    match layout {
        Layout::G1 => Ok(Some(Generation::G1)),
        Layout::G2 => Ok(Some(Generation::G2)),
        Layout::X1 | Layout::X2 => Err(Cause::InterimLayout),
    }
}

fn trial(layout: Layout, mut bytes: &[u8], order: ByteOrder) -> Score {
    let mut parser = Parser::new(layout, order);
    let (mut has_usual_init, mut events) = (false, 0);
    let ending = loop {
        let frame = match parser.frame(bytes) {
            Ok(frame) if events > 0 && frame.kind() == wire::INIT => break Ending::Corrupt,
            Ok(frame) => frame,
            Err(Flaw::Short) => break Ending::OutOfBytes,
            Err(Flaw::Corrupt(_)) => break Ending::Corrupt,
        };
        if events == 0 {
            let host = parser.event(&frame, bytes).fields.nth(2);
            has_usual_init = matches!(host, Some(Value::Text(host)) if wire::is_usual_host(host));
        }
        if !parser
            .event(&frame, bytes)
            .fields
            .is_sorted_by_key(|value| wire::stored_rank(wire::kind_of(value)))
        {
            break Ending::Corrupt;
        }
        events += 1;
        if events == TRIAL_EVENTS || frame.kind() == wire::STOP {
            break Ending::Complete;
        }
        bytes = bytes.get(frame.end as usize..).unwrap_or_default();
    };
    // An X2 file with a long host name also reads as G2, with its first offset taken for the rate.
    let is_round =
        |rate: u64| rate.checked_ilog10().and_then(|digits| 10u64.checked_pow(digits)) == Some(rate);
    let plausibility = match layout {
        Layout::G1 => 4,
        Layout::G2 if is_round(parser.rate()) => 3,
        Layout::X2 => 2,
        Layout::G2 => 1,
        Layout::X1 => 0,
    };
    Score { has_usual_init, events, ending, plausibility }
}
