//! What had to be repaired to make a valid timeline.

use crate::text::TextBuilder;

/// Counts of what had to be repaired to make a valid timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Warnings {
    /// Calls, waits or collections that lacked their start or their end.
    pub unbalanced: u64,
    /// Links that lacked their start or their end.
    pub half_links: u64,
    /// Times that were moved forward because the clock had stepped back.
    pub moved_times: u64,
    /// Methods, classes, threads or events that were used without a definition, and got a stand-in name.
    pub undefined_names: u64,
    /// Events that the view does not know, or that lacked fields.
    pub skipped_events: u64,
    /// Texts that were cut to fit the format.
    pub shortened_texts: u64,
    /// Events that the recorder, or the way from it, lost.
    pub lost_events: u64,
    /// Zero.
    reserved: [u64; 9],
}

impl Warnings {
    /// Calls `each` with a sentence for every count that is not zero.
    pub fn describe(&self, mut each: impl FnMut(&[u8])) {
        let counts = [
            (
                self.unbalanced,
                "unbalanced call",
                "an end without a start is left out; a start without an end is closed",
            ),
            (self.half_links, "half link", "an end alone is left out; a start alone points to \"(unknown)\""),
            (
                self.moved_times,
                "out-of-order time",
                "moved forward, since a clock stepped back or hosts are not in sync",
            ),
            (self.undefined_names, "undefined name", "shown by number; a file of the trace may be missing"),
            (self.skipped_events, "skipped event", "not known to this view, or lacking fields"),
            (self.shortened_texts, "long text", "cut to fit a line"),
            (
                self.lost_events,
                "lost event",
                "an instant named \"lost events\" marks each gap, and gives its cause",
            ),
        ];
        for (count, noun, treatment) in counts.into_iter().filter(|count| count.0 > 0) {
            let suffix = if count == 1 { ": " } else { "s: " };
            each(
                TextBuilder::new(&mut [0; 160])
                    .decimal(count)
                    .text(" ")
                    .text(noun)
                    .text(suffix)
                    .text(treatment)
                    .bytes(),
            );
        }
    }
}
