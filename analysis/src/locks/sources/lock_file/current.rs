//! Decodes the lock files that the agent writes today.

use super::counters::add_site;
use crate::locks::model::{Dropped, StackOf};
use crate::locks::sources::counts::contents::{
    Call, Contents, Hold, OpenHold, Order, Role, Site, Summary, Sums, Thread, Wait, text_of,
};
use crate::symbolizer::ModuleId;
use std::collections::{BTreeMap, HashMap};
use tracekit_core::locks::file::layout::{self, *};
use tracekit_core::locks::file::{Key, ModuleAddress, Part, Reader};
use tracekit_core::locks::{Histogram, Kind, Measure, Word};
use tracekit_core::ticks::{NANOSECONDS_PER_SECOND, rescale};

pub fn summary(header: &Header) -> Summary {
    Summary {
        pid: header.pid,
        program: text_of(&header.program),
        started_ns: header.started_ns,
        exited_ns: Some(header.exited_ns).filter(|&ns| ns != 0),
        features: header.features,
        notices: header.notices,
        sample: header.sample,
        failure: header.failure,
        forks: header.forks,
        unseen_forks: header.unseen_forks,
        unseen_library: text_of(&header.unseen_library),
        dropped: Dropped {
            calls: header.dropped_calls,
            lifetimes: header.dropped_lifetimes,
            stacks_and_durations: header.dropped_details,
            waiters: 0,
            lock_orders: header.notices & DROPPED_ORDERS != 0,
        },
    }
}

/// `look` gives the file as it is at the time.
pub fn decode<'a>(look: impl Fn() -> anyhow::Result<Reader<'a>>) -> anyhow::Result<Contents> {
    let reader = look()?;
    let mut decoder = Decoder::default();
    decoder.contents.summary = summary(reader.header());
    decoder.contents.ticks_per_second = reader.header().ticks_per_second.max(1);
    let (parts, threads) = (reader.parts().collect::<Vec<_>>(), steady_threads(reader));
    // The keys come last, so that they have all that the others refer to.
    decoder.add_keys(look()?);
    decoder.add_sums(&parts);
    threads.iter().for_each(|thread| decoder.add_ended_wait(thread.uncharged));
    decoder.add_threads(&threads);
    Ok(decoder.contents)
}

/// A thread keeps its wait only if that is the same at two looks, so that all such were blocked at one instant.
fn steady_threads(reader: Reader<'_>) -> Vec<ThreadState> {
    let look =
        |part| if let Part::Thread(offset) = part { Some((offset, reader.thread(offset)?)) } else { None };
    let first_look: Vec<_> =
        reader.parts().filter_map(look).map(|(offset, state)| (offset, state.wait)).collect();
    let again = first_look.into_iter().filter_map(|(offset, wait)| {
        let mut state = reader.thread(offset)?;
        if state.wait != wait {
            state.wait.address = 0;
        }
        Some(state)
    });
    again.collect()
}

#[derive(Default)]
struct Decoder {
    contents: Contents,
    /// A site may have several ids, one from each table. This gives the first of them, and the kind of its locks.
    sites: HashMap<u64, (u64, u64)>,
}

impl Decoder {
    fn ns(&self, ticks: u64) -> u64 {
        rescale(ticks, self.contents.ticks_per_second, NANOSECONDS_PER_SECOND)
    }

    fn site(&self, id: impl Into<u64>) -> u64 {
        let id = id.into();
        self.sites.get(&id).map_or(id, |&(first, _)| first)
    }

    fn add_keys(&mut self, reader: Reader<'_>) {
        let mut keys = BTreeMap::<u64, Vec<u64>>::new();
        for part in reader.parts() {
            if let Part::Keys { first_id, table } = part {
                let words = |key: &[Word]| key.iter().map(Word::read).collect();
                keys.extend(table.iter().map(|record| (first_id.wrapping_add(record.id), words(record.key))));
            }
        }
        let (contents, mut sites) = (&mut self.contents, Vec::new());
        for (id, key) in keys.iter().filter_map(|(&id, words)| Some((id, Key::parse(words)?))) {
            match key {
                Key::Module { build_id, path } => {
                    _ = contents.modules.insert(id, ModuleId::new(path, build_id))
                }
                Key::Stack(places) => {
                    let call = |&[place, callee]: &[u64; 2]| Call {
                        return_address: place.into(),
                        callee: (callee != 0).then(|| callee.into()),
                    };
                    contents.stacks.insert(id, places.iter().map(call).collect());
                }
                Key::Variable { kind, place } => sites.push((id, kind, Site::Variable(place))),
                Key::Creator { kind, stack } => sites.push((id, kind, Site::Creator { stack })),
                Key::Waiter { kind, place, stack } => {
                    self.sites.insert(id, (id, kind));
                    contents.sites.insert(id, Site::Waiter { place, stack });
                    contents.origins.insert(id, stack);
                }
                Key::Order { held, wanted, others } => {
                    contents.orders.push(Order { held, wanted, others: others.into() })
                }
            }
        }
        let mut first_ids = HashMap::new();
        for (id, kind, site) in sites {
            let in_file =
                |place: ModuleAddress| (place.module.and_then(|id| contents.modules.get(&id)), place.address);
            let places: Vec<_> = match site {
                Site::Variable(place) => vec![in_file(place)],
                Site::Creator { stack } | Site::Waiter { stack, .. } => contents
                    .stacks
                    .get(&stack)
                    .into_iter()
                    .flatten()
                    .map(|call| in_file(call.return_address))
                    .collect(),
            };
            self.sites.insert(id, (*first_ids.entry((kind, places)).or_insert(id), kind));
            contents.sites.insert(id, site);
        }
    }

    fn add_sums(&mut self, parts: &[Part<'_>]) {
        let mut counters = BTreeMap::<u64, Vec<&Counters>>::new();
        for part in parts {
            match part {
                Part::Counters(own) => counters.entry(self.site(own.key.site)).or_default().push(own),
                Part::Charge(charge) => self.add_charge(charge),
                Part::Octave(Octave { key, counts, .. }) => {
                    let measure = if key.role == MEASURE_WAIT { Measure::Wait } else { Measure::Hold };
                    let buckets = (usize::from(key.stack as u8) * counts.len()..).zip(*counts);
                    let site = self.site(key.site);
                    self.contents.buckets.entry((site, measure)).or_default().extend(buckets);
                }
                Part::Keys { .. } | Part::Thread(_) => {}
            }
        }
        for (site, of_threads) in counters {
            let kind = self.sites.get(&site).map_or(Kind::Mutex as u32, |&(_, kind)| kind as u32);
            add_site(&mut self.contents, site, kind, &of_threads);
        }
    }

    fn add_charge(&mut self, charge: &Charge) {
        let (key, stack) = (&charge.key, u64::from(charge.key.stack));
        let role = match key.role {
            ROLE_WAITER => Role::Waiter,
            ROLE_HOLDER | ROLE_RELEASER => Role::Holder,
            ROLE_STALLER => Role::Staller,
            ROLE_REFUSER => Role::Refuser,
            ROLE_MISUSE => Role::Misuse,
            ROLE_SLEEPER => Role::Sleeper,
            ROLE_WAKER => Role::Waker,
            _ => return,
        };
        let sums = Sums {
            stack_of: if key.role == ROLE_RELEASER { StackOf::Release } else { StackOf::Call },
            behind: (key.root_site != 0).then(|| (self.site(key.root_site), key.root_stack.into())),
            is_estimate: charge.is_estimate != 0,
            ..Sums::new(role, stack, [charge.count, self.ns(charge.total), self.ns(charge.longest)])
        };
        self.contents.charges.entry(self.site(key.site)).or_default().push(sums);
    }

    fn add_ended_wait(&mut self, EndedWait { site, stack, duration }: EndedWait) {
        if site != 0 {
            let (site, ns, contents) = (self.site(site), self.ns(duration), &mut self.contents);
            contents.charges.entry(site).or_default().push(Sums::new(
                Role::Waiter,
                stack.into(),
                [1, ns, ns],
            ));
            contents
                .buckets
                .entry((site, Measure::Wait))
                .or_default()
                .push((Histogram::bucket_of(duration), 1));
        }
    }

    /// At one instant an address stands for one lock, though one that was freed while held may have left a hold there.
    fn lock_use(&self, address: u64, site: u32, stack: u32, flags: u32) -> Use {
        let is_shared = u64::from(flags & FLAG_SHARED != 0);
        let site = self.site(site);
        Use { lifetime: address ^ site.rotate_right(16), site, address, is_shared, stack: stack.into() }
    }

    fn add_threads(&mut self, states: &[ThreadState]) {
        fn holds_of(state: &ThreadState) -> impl Iterator<Item = &layout::Hold> {
            state.holds.iter().take(state.hold_count as usize).filter(|hold| hold.address != 0)
        }
        let holders: HashMap<_, _> = states
            .iter()
            .flat_map(|state| holds_of(state).map(|hold| ((hold.address, hold.site), (state.id, hold))))
            .collect();
        // A thread that has never waited has not read both clocks.
        let clock = states.iter().max_by_key(|state| state.clocked_at);
        let on_clock = |ticks: u64, clock: &ThreadState| {
            let (ahead, behind) =
                (ticks.saturating_sub(clock.clocked_at), clock.clocked_at.saturating_sub(ticks));
            clock.clocked_ns.saturating_add(self.ns(ahead)).saturating_sub(self.ns(behind))
        };
        let thread = |state: &ThreadState| {
            let (wait, holder) = (&state.wait, holders.get(&(state.wait.address, state.wait.site)));
            let wait = (wait.address != 0).then(|| Wait {
                lock: self.lock_use(wait.address, wait.site, wait.stack, wait.flags as u32),
                since_ns: on_clock(wait.began, state),
                flags: wait.flags as u32,
                holder: holder.filter(|(_, hold)| hold.flags & FLAG_SHARED == 0).map(|&(id, _)| id.into()),
                condvar: (wait.flags as u32 & FLAG_IN_CONDVAR != 0).then(|| self.site(state.condvar_site)),
                holder_stack: holder.map_or(0, |(_, hold)| hold.stack.into()),
            });
            let holds = holds_of(state).map(|hold| Hold {
                lock: self.lock_use(hold.address, hold.site, hold.stack, hold.flags),
                open: Some(OpenHold {
                    since_ns: clock
                        .filter(|_| hold.began != 0)
                        .map_or(0, |clock| on_clock(hold.began, clock)),
                    has_been_charged: hold.prepaid != 0,
                }),
            });
            Thread { id: state.id.into(), name: text_of(&state.name), wait, holds: holds.collect() }
        };
        self.contents.threads = states.iter().map(thread).collect();
    }
}
