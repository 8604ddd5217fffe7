//! One lock's waiting, and how it is shared out among the holders that the agent has seen.
//!
//! A lock of `java.util.concurrent` is charged at each release that has a stack. A monitor has no event for its release, so
//! samples of its holder stand for the time around them. What neither covers stays without a holder.

use crate::locks::model::{Charge, Kind, StackOf};
use crate::locks::sources::sums::LockSums;

/// Samples that are no further apart than this also stand for the holds between them that none has seen.
const SAMPLE_REACH_NS: u64 = 100_000_000;

/// Likewise for releases, of which the agent records one in each millisecond of waiting.
const RELEASE_REACH_NS: u64 = 2_000_000;

/// What the agent found when it looked for a lock's holder.
#[derive(Clone, Copy)]
pub struct Sample {
    /// Java's id of the thread, or 0 if there was none or the JVM would not tell.
    pub holder: u64,
    pub stack: u32,
    /// When the agent began to look.
    pub since_ns: u64,
}

/// A point in time, and all waiting until then.
#[derive(Clone, Copy, Default)]
struct Mark {
    time_ns: u64,
    waited_ns: u64,
    hand_overs: u64,
}

pub struct Contention {
    pub class: Option<String>,
    pub kind: Kind,
    pub sums: LockSums<u32>,
    waiters: u64,
    now: Mark,
    /// Waiting before this has been charged, or will never be.
    settled: Mark,
    /// When a waiter last got the lock.
    handed_over: Mark,
    /// The latest, and how much had been waited when its hold was known to be over.
    sample: Option<(Sample, Option<u64>)>,
    is_sample_counted: bool,
}

impl Contention {
    pub fn new(class: Option<String>, kind: Kind) -> Self {
        let (now, settled, handed_over) = Default::default();
        let sums = LockSums::new(0);
        Self {
            class,
            kind,
            sums,
            waiters: 0,
            now,
            settled,
            handed_over,
            sample: None,
            is_sample_counted: false,
        }
    }

    /// `time_ns` stands still outside the stretch that is counted.
    pub fn advance(&mut self, time_ns: u64) {
        let waited_ns = self.waiters.saturating_mul(time_ns.saturating_sub(self.now.time_ns));
        self.now = Mark { time_ns, waited_ns: self.now.waited_ns.saturating_add(waited_ns), ..self.now };
    }

    pub fn has_waiters(&self) -> bool {
        self.waiters > 0
    }

    pub fn add_waiter(&mut self) {
        if self.waiters == 0 {
            (self.settled, self.handed_over) = (self.now, self.now);
        }
        self.waiters += 1;
    }

    pub fn remove_waiter(&mut self, has_acquired: bool) {
        self.waiters = self.waiters.saturating_sub(1);
        if has_acquired {
            self.now.hand_overs += 1;
            self.handed_over = self.now;
            self.end_sampled_hold();
        }
        if self.waiters == 0 {
            self.end_sampled_hold();
            self.charge_rest_of_sampled_hold();
            self.sample = None;
        }
    }

    /// The latest sample, unless the lock has changed hands since.
    pub fn holder(&self) -> Option<Sample> {
        self.sample.filter(|(sample, end)| sample.holder != 0 && end.is_none()).map(|(sample, _)| sample)
    }

    /// Returns what the releasing thread is to be charged with, once its stack is known.
    pub fn release(&mut self) -> Charge {
        self.sample = None;
        self.settle_earlier_holds(RELEASE_REACH_NS);
        let earlier = std::mem::replace(&mut self.settled, self.now);
        // The first hand-over since then may be this holder's own.
        let is_estimate = self.now.hand_overs - earlier.hand_overs > 1;
        Charge { count: 1, wait_ns: self.now.waited_ns - earlier.waited_ns, is_estimate, ..Charge::default() }
    }

    pub fn charge_release(&mut self, stack: u32, charge: &Charge) {
        if charge.wait_ns > 0 && stack != 0 {
            self.sums.blame((stack, StackOf::Release), charge);
        }
    }

    pub fn add_sample(&mut self, sample: Sample) {
        // It may come just after the last waiter has got the lock.
        if self.waiters == 0 {
            return;
        }
        let is_same_hold =
            self.holder().is_some_and(|last| (last.holder, last.stack) == (sample.holder, sample.stack));
        let is_monitor = self.kind == Kind::Monitor;
        if is_monitor {
            self.charge_rest_of_sampled_hold();
            self.settle_earlier_holds(SAMPLE_REACH_NS);
        }
        (self.sample, self.is_sample_counted) =
            (Some((sample, None)), self.is_sample_counted && is_same_hold);
        if is_monitor {
            self.charge_sample(sample, self.now.waited_ns);
            self.settled = self.now;
        }
    }

    /// Leaves only the latest hold to be charged, if what is unsettled goes back further than `reach_ns`.
    fn settle_earlier_holds(&mut self, reach_ns: u64) {
        if self.now.time_ns - self.settled.time_ns > reach_ns
            && self.handed_over.time_ns > self.settled.time_ns
        {
            self.settled = self.handed_over;
        }
    }

    fn end_sampled_hold(&mut self) {
        if let Some((_, end)) = &mut self.sample {
            end.get_or_insert(self.now.waited_ns);
        }
    }

    fn charge_rest_of_sampled_hold(&mut self) {
        if let Some((sample, Some(waited_ns))) = self.sample {
            self.charge_sample(sample, waited_ns);
            self.settled.waited_ns = self.settled.waited_ns.max(waited_ns);
        }
    }

    fn charge_sample(&mut self, sample: Sample, until_waited_ns: u64) {
        let wait_ns = until_waited_ns.saturating_sub(self.settled.waited_ns);
        if wait_ns > 0 && sample.stack != 0 {
            let count = u64::from(!std::mem::replace(&mut self.is_sample_counted, true));
            let charge = Charge { count, wait_ns, is_estimate: true, ..Charge::default() };
            self.sums.blame((sample.stack, StackOf::Sample), &charge);
        }
    }
}
