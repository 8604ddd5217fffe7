//! Tells the generations apart. No single word does, so each layout gets a strict trial on INIT and
//! the next few events, and the one that reads furthest wins.
//!
//! An answer given early is the one that the whole file would give, so chunk sizes do not matter.

use super::parser::{Layout, ParseError, Parser};
use super::{ByteOrder, Generation, wire};
use crate::{Cause, Value};

const TRIAL_EVENTS: u8 = 9;
const G2_HOST_AT: usize = 44;
/// In the order of where the host name starts.
const LAYOUTS: [Layout; 4] = [Layout::G1, Layout::X1, Layout::X2, Layout::G2];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Corrupt,
    OutOfBytes,
    Complete,
}

/// How far a layout read.
#[derive(Clone, Copy)]
struct Trial {
    layout: Layout,
    /// The length of INIT, if its host name is a usual one.
    usual_init: Option<u32>,
    /// With INIT.
    events: u8,
    ending: Ending,
    /// G2, with a power of ten for its rate.
    is_round_g2: bool,
}

impl Trial {
    fn progress(&self) -> (bool, u8) {
        (self.usual_init.is_some(), self.events)
    }

    /// Greater is better. Among corrupt readings, a round rate is the best evidence left.
    fn merit(&self) -> impl Ord + use<> {
        let is_sound = self.ending != Ending::Corrupt;
        let (is_g1, is_odd_g2) = (self.layout == Layout::G1, self.layout == Layout::G2 && !self.is_round_g2);
        (
            self.progress(),
            is_sound,
            is_g1 || self.is_round_g2,
            self.ending,
            is_g1 && is_sound,
            self.is_round_g2,
            !is_odd_g2,
        )
    }
}

/// `Ok(None)` asks for more bytes.
pub(super) fn detect(bytes: &[u8], order: ByteOrder, at_end: bool) -> Result<Option<Generation>, Cause> {
    let read = LAYOUTS.map(|layout| trial(layout, bytes, order, at_end));
    let mut trials = read;
    // Two INITs that end together share a host name, and the later layout took its front for ids.
    // No real file of an interim layout is known, so those give way to G2 at a round rate.
    for (position, trial) in trials.iter_mut().enumerate() {
        let mut earlier = read.iter().take(if trial.is_round_g2 { 1 } else { position });
        if trial.usual_init.is_some() && earlier.any(|other| other.usual_init == trial.usual_init) {
            (trial.usual_init, trial.ending) = (None, Ending::Corrupt);
        }
    }
    let Some(best) = trials.iter().max_by_key(|trial| trial.merit()) else { return Ok(None) };
    let mut others = trials.iter().filter(|trial| trial.layout != best.layout);
    let is_settled = others.clone().all(|other| other.ending != Ending::OutOfBytes)
        && (best.ending != Ending::OutOfBytes
            || (best.progress() > (true, 1) && others.all(|other| other.progress() < best.progress())));
    if !at_end && !is_settled {
        return Ok(None);
    }

    // An odd host name is believed only when events follow it and nothing is wrong with them.
    let is_believable = best.usual_init.is_some() || (best.events > 1 && best.ending != Ending::Corrupt);
    let mut cut_in_init =
        trials.iter().filter(|trial| (trial.events, trial.ending) == (0, Ending::OutOfBytes));
    // The front of a G2 INIT can pass for a G1 INIT and an event of junk.
    let ends_in_g2_host =
        bytes.get(G2_HOST_AT..).is_some_and(|host| host.len() >= 4 && wire::is_usual_host(host));
    let is_cut_g2 = |trial: &Trial| trial.is_round_g2 || (trial.layout == Layout::G2 && ends_in_g2_host);
    let is_junk = best.events > 1 && best.ending != Ending::Complete && cut_in_init.clone().any(is_cut_g2);
    match best.layout {
        _ if (is_junk || !is_believable) && cut_in_init.next().is_some() => Err(Cause::CutInInit),
        _ if !is_believable => Err(Cause::UnknownGeneration),
        Layout::G1 => Ok(Some(Generation::G1)),
        Layout::G2 => Ok(Some(Generation::G2)),
        Layout::X1 | Layout::X2 => Err(Cause::InterimLayout),
    }
}

fn trial(layout: Layout, mut bytes: &[u8], order: ByteOrder, at_end: bool) -> Trial {
    let mut parser = Parser::new(layout, order);
    let (mut usual_init, mut events) = (None, 0);
    let ending = loop {
        let frame = match parser.frame(bytes) {
            Ok(frame) if events > 0 && frame.kind() == wire::INIT => break Ending::Corrupt,
            Ok(frame) => frame,
            Err(ParseError::Short) if at_end && bytes.is_empty() => break Ending::Complete,
            Err(ParseError::Short) => break Ending::OutOfBytes,
            Err(ParseError::Corrupt(_)) => break Ending::Corrupt,
        };
        if events == 0 {
            let host = parser.event(&frame, bytes).fields.nth(2);
            usual_init =
                matches!(host, Some(Value::Text(host)) if wire::is_usual_host(host)).then_some(frame.end);
        }
        events += 1;
        if events == TRIAL_EVENTS || frame.kind() == wire::STOP {
            break Ending::Complete;
        }
        bytes = bytes.get(frame.end as usize..).unwrap_or_default();
    };
    let power_of_ten = parser.rate().checked_ilog10().and_then(|digits| 10u64.checked_pow(digits));
    Trial {
        layout,
        usual_init,
        events,
        ending,
        is_round_g2: layout == Layout::G2 && power_of_ten == Some(parser.rate()),
    }
}
