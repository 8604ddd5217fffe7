//! Adds up the counters that all threads have for one site.

use crate::locks::sources::counts::contents::{Contents, Site, Word};
use tracekit_core::locks::file::layout::*;
use tracekit_core::locks::{CondvarStats, Kind, LockStats};
use tracekit_core::ticks::{NANOSECONDS_PER_SECOND, rescale};

fn wakings(counters: &Counters) -> u64 {
    counters.signals.saturating_add(counters.broadcasts)
}

pub fn add_site(contents: &mut Contents, site: u64, kind: u32, of_threads: &[&Counters]) {
    let rate = contents.ticks_per_second;
    let ns = |ticks| rescale(ticks, rate, NANOSECONDS_PER_SECOND);
    let each = |member: fn(&Counters) -> u64| of_threads.iter().map(move |&counters| member(counters));
    let sum = |member| each(member).fold(0, u64::saturating_add);
    let (total_ns, longest_ns) = (|member| ns(sum(member)), |member| ns(each(member).max().unwrap_or(0)));
    let threads_that = |test: fn(&Counters) -> bool| of_threads.iter().filter(|it| test(it)).count() as u64;
    let first = of_threads.iter().find(|counters| counters.lifetimes > 0);
    let is_of_waiter = matches!(contents.sites.get(&site), Some(Site::Waiter { .. }));
    let (address, lifetimes) =
        (first.map_or(0, |first| first.address), if is_of_waiter { 0 } else { sum(|it| it.lifetimes) });
    let is_live = u32::from(lifetimes > sum(|it| it.destroyed));
    let marks = each(|it| it.marks).fold(0, |all, marks| all | marks);
    macro_rules! stats {
        ($list:ident, $type:ident { $($member:ident: $value:expr),* $(,)? }) => {{
            let mut stats = $type::default();
            // mutrace's format numbers the kinds that it has.
            let last_id = contents.$list.last().map_or(0, |last| last.id);
            (stats.id, stats.site, stats.kind) = (last_id + u64::from(kind < KIND_SEMAPHORE), site, kind);
            (stats.address, stats.lifetimes, stats.is_live, stats.marks) = (address, lifetimes, is_live, marks);
            $(stats.$member = $value;)*
            contents.$list.push(stats);
        }};
    }
    if kind == Kind::Condvar as u32 {
        stats!(
            idle,
            CondvarStats {
                waits: sum(|it| it.acquired[0]),
                wait_ns: total_ns(|it| it.waited[0]),
                wait_max_ns: longest_ns(|it| it.longest_wait[0]),
                contended_waits: sum(|it| it.acquired[1]),
                contended_ns: total_ns(|it| it.waited[1]),
                contended_max_ns: longest_ns(|it| it.longest_wait[1]),
                signals: sum(|it| it.signals),
                broadcasts: sum(|it| it.broadcasts),
                unheard_signals: sum(|it| it.unheard_signals),
                timeouts: sum(|it| it.timeouts),
                inconsistent: sum(|it| it.inconsistent),
            }
        );
        let is_like_lock = threads_that(|it| it.acquired[0] > 0 && wakings(it) > 0) > 1;
        // In a pool of threads, most signals come from others.
        let is_like_lock =
            is_like_lock && sum(|it| if it.acquired[0] > 0 { wakings(it) } else { 0 }) > sum(wakings) / 2;
        contents.like_locks.extend(is_like_lock.then_some(site));
    } else {
        let has_readers = kind != KIND_SEMAPHORE;
        let of_readers = |amount: u64| if has_readers { amount } else { 0 };
        stats!(
            locks,
            LockStats {
                acquired: sum(if is_of_waiter { |it| it.contended[0] } else { |it| it.acquired[0] }),
                contended: sum(|it| it.contended[0]),
                wait_ns: total_ns(|it| it.waited[0]),
                wait_max_ns: longest_ns(|it| it.longest_wait[0]),
                hold_ns: total_ns(|it| it.held[0]),
                hold_max_ns: longest_ns(|it| it.longest_hold[0]),
                read_acquired: sum(|it| it.acquired[1]),
                read_contended: of_readers(sum(|it| it.contended[1])),
                read_wait_ns: of_readers(total_ns(|it| it.waited[1])),
                read_wait_max_ns: of_readers(longest_ns(|it| it.longest_wait[1])),
                read_hold_ns: total_ns(|it| it.held[1]),
                read_hold_max_ns: longest_ns(|it| it.longest_hold[1]),
                owner_changes: sum(|it| it.owner_changes),
                failed_tries: sum(|it| it.failed_tries),
                timeouts: sum(|it| it.timeouts),
                timeout_ns: total_ns(|it| it.timeout_ticks),
                inconsistent: sum(|it| it.inconsistent),
            }
        );
    }
    if kind == KIND_SEMAPHORE {
        stats!(
            idle,
            CondvarStats {
                waits: sum(|it| it.contended[1]),
                wait_ns: total_ns(|it| it.waited[1]),
                wait_max_ns: longest_ns(|it| it.longest_wait[1]),
                timeouts: sum(|it| it.idle_timeouts),
                signals: sum(|it| it.signals),
            }
        );
    }
    let parked = threads_that(|it| it.contended[0] > 0 && it.marks & MARK_SPANS_EVENT_LOOP == 0);
    let is_parking = marks & MARK_SPANS_EVENT_LOOP != 0 && kind == Kind::Mutex as u32 && parked <= lifetimes;
    contents.parking.extend(is_parking.then_some(site));
    if kind == KIND_FUTEX {
        contents.words.extend(of_threads.iter().map(|it| Word {
            site,
            thread: it.origin,
            address: it.address,
            waits: it.contended[0].saturating_add(it.timeouts),
            lock_like_waits: it.signals,
        }));
    }
    contents.origins.extend(first.filter(|_| !is_of_waiter).map(|first| (site, first.origin)));
}
