//! Tells the generations apart. No single word does, so each layout gets a strict trial on INIT and
//! the next few events, and the one that reads furthest wins.
//!
//! An answer given early is the one that the whole file would give, so chunk sizes do not matter.

use super::parser::{Flaw, Layout, Parser};
use super::{ByteOrder, Generation, wire};
use crate::{Cause, Value};

const TRIAL_EVENTS: u8 = 9;
/// The plausibility of G2 with a power of ten for its rate.
const ROUND_G2: u8 = 3;

/// How far a layout read. Greater is better, member by member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    has_usual_init: bool,
    events: u8,
    is_sound: bool,
    plausibility: u8,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Corrupt,
    OutOfBytes,
    Complete,
}

/// `Ok(None)` asks for more bytes.
pub(super) fn detect(bytes: &[u8], order: ByteOrder, at_end: bool) -> Result<Option<Generation>, Cause> {
    let mut trials = [Layout::G1, Layout::G2, Layout::X1, Layout::X2]
        .map(|layout| (trial(layout, bytes, order, at_end), layout));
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
    let is_believable = best.has_usual_init || (best.events > 1 && best.is_sound);
    // The front of a G2 INIT can pass for a G1 INIT and some junk.
    let [_, (g2, _), ..] = trials;
    let is_cut_g2 = (g2.events, g2.ending, g2.plausibility) == (0, Ending::OutOfBytes, ROUND_G2)
        && best.ending != Ending::Complete;
    if !is_believable || is_cut_g2 {
        let is_cut = trials.iter().any(|(score, _)| score.events == 0 && score.ending == Ending::OutOfBytes);
        return Err(if is_cut { Cause::CutInInit } else { Cause::UnknownGeneration });
    }
    match layout {
        Layout::G1 => Ok(Some(Generation::G1)),
        Layout::G2 => Ok(Some(Generation::G2)),
        Layout::X1 | Layout::X2 => Err(Cause::InterimLayout),
    }
}

fn trial(layout: Layout, mut bytes: &[u8], order: ByteOrder, at_end: bool) -> Score {
    let mut parser = Parser::new(layout, order);
    let (mut has_usual_init, mut events) = (false, 0);
    let ending = loop {
        let frame = match parser.frame(bytes) {
            Ok(frame) if events > 0 && frame.kind() == wire::INIT => break Ending::Corrupt,
            Ok(frame) => frame,
            Err(Flaw::Short) if at_end && bytes.is_empty() => break Ending::Complete,
            Err(Flaw::Short) => break Ending::OutOfBytes,
            Err(Flaw::Corrupt(_)) => break Ending::Corrupt,
        };
        if events == 0 {
            let host = parser.event(&frame, bytes).fields.nth(2);
            has_usual_init = matches!(host, Some(Value::Text(host)) if wire::is_usual_host(host));
        }
        events += 1;
        if events == TRIAL_EVENTS || frame.kind() == wire::STOP {
            break Ending::Complete;
        }
        bytes = bytes.get(frame.end as usize..).unwrap_or_default();
    };
    // An interim file with a long host name also reads as G2, with some other number taken for the rate.
    let is_round =
        |rate: u64| rate.checked_ilog10().and_then(|digits| 10u64.checked_pow(digits)) == Some(rate);
    let plausibility = match layout {
        Layout::G1 if ending == Ending::Complete => ROUND_G2 + 3,
        Layout::G2 if is_round(parser.rate()) && ending == Ending::Complete => ROUND_G2 + 2,
        Layout::G1 if ending != Ending::Corrupt => ROUND_G2 + 1,
        Layout::G2 if is_round(parser.rate()) => ROUND_G2,
        Layout::G1 => 2,
        Layout::X1 | Layout::X2 => 1,
        Layout::G2 => 0,
    };
    Score { has_usual_init, events, is_sound: ending != Ending::Corrupt, plausibility, ending }
}
