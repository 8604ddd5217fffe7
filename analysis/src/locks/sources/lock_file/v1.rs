//! Decodes the lock files of release 1.0.

use crate::diagnostics::explain;
use crate::locks::model::Dropped;
use crate::locks::sources::counts::contents::{
    Call, Contents, Hold, Order, Role, Site, Summary, Sums, Thread, Wait, text_of,
};
use crate::symbolizer::ModuleId;
use std::ops::Range;
use tracekit_core::locks::file::ModuleAddress;
use tracekit_core::locks::file::layout::*;
use tracekit_core::locks::file::v1::layout::{TIMEOUT_AT_DEADLINE, TIMEOUT_IN_CONDVAR, Waiter};
use tracekit_core::locks::file::v1::{Key, Reader, place};
use tracekit_core::locks::{Aggregate, LockTable, Query, Stats};

/// Where a module was in memory.
struct Loaded {
    module: u64,
    range: Range<u64>,
    bias: u64,
}

pub fn summary(reader: &Reader<'_>) -> Summary {
    let (header, table) = (reader.header(), reader.table().ok().flatten());
    Summary {
        pid: header.pid,
        program: text_of(&header.program),
        started_ns: header.started_ns,
        exited_ns: Some(header.exited_ns).filter(|&ns| ns != 0),
        features: header.features,
        notices: if header.lacks_trace != 0 { LACKS_TRACE } else { 0 },
        sample: header.sample.max(1),
        failure: header.failure,
        unseen_forks: header.unseen_forks,
        dropped: Dropped {
            calls: table.map_or(0, |table| table.dropped_events()),
            lifetimes: table.map_or(0, |table| table.dropped_lifetimes()),
            stacks_and_durations: table.map_or(0, |table| table.dropped_records()),
            waiters: header.dropped_waiters,
            lock_orders: header.dropped_orders != 0,
        },
        ..Summary::default()
    }
}

pub fn decode(reader: &Reader<'_>) -> anyhow::Result<Contents> {
    let mut contents = Contents { summary: summary(reader), ..Contents::default() };
    let Some(table) = reader.table().map_err(explain)? else { return Ok(contents) };
    contents.ticks_per_second = table.ticks_per_second();

    // The aggregates come last, so that they have all that the others refer to.
    (contents.locks, contents.idle) = (entries(&table)?, entries(&table)?);
    let first_look: Vec<_> = reader.waiters().collect();
    let waiters: Vec<_> =
        reader.waiters().zip(first_look).filter_map(|(now, first)| now.filter(|_| now == first)).collect();
    let (mut aggregates, mut loaded) = (table.aggregates().collect::<Vec<_>>(), Vec::new());
    aggregates.sort_by_key(|aggregate| aggregate.id);
    aggregates.into_iter().for_each(|aggregate| add(&mut contents, &mut loaded, aggregate));
    table.for_each_bucket(|site, measure, bucket, count| {
        contents.buckets.entry((site, measure)).or_default().push((bucket, count))
    });
    contents.threads = waiters.iter().map(|waiter| thread(waiter, &loaded, &mut contents)).collect();
    Ok(contents)
}

fn entries<S: Stats + Default + Clone>(table: &LockTable<'_>) -> anyhow::Result<Vec<S>> {
    let (mut entries, query) = (Vec::new(), Query { order: Some(b"id"), minimums: &[] });
    // A running program may add some between the two calls.
    loop {
        let matched = table.snapshot(&query, &mut entries).map_err(explain)?;
        if matched <= entries.len() {
            entries.truncate(matched);
            entries.reverse();
            return Ok(entries);
        }
        entries.resize(matched + matched / 8, S::default());
    }
}

fn call(return_address: ModuleAddress) -> Call {
    Call { return_address, callee: None }
}

fn add(contents: &mut Contents, loaded: &mut Vec<Loaded>, aggregate: Aggregate<'_>) {
    let (id, words) = (aggregate.id, aggregate.key().collect::<Vec<_>>());
    let Some(key) = Key::parse(&words) else { return };
    let mut charge = |site, role, stack, released| {
        let sums = Sums::new(role, stack, [aggregate.count, aggregate.total_ns, aggregate.longest_ns]);
        contents.charges.entry(site).or_default().push(Sums { released, ..sums })
    };
    match key {
        Key::Module { build_id, path } => _ = contents.modules.insert(id, ModuleId::new(path, build_id)),
        Key::Stack(words) => {
            _ = contents.stacks.insert(id, words.iter().map(|&word| call(place(word))).collect())
        }
        Key::Variable(address) => _ = contents.sites.insert(id, Site::Variable(address)),
        Key::Creator { stack } => _ = contents.sites.insert(id, Site::Creator { stack }),
        Key::Origin { site, stack } => _ = contents.origins.insert(site, stack),
        Key::Waiter { site, stack } => charge(site, Role::Waiter, stack, None),
        Key::Holder { site, taken, released } => {
            charge(site, Role::Holder, taken, Some(released).filter(|&released| released != taken))
        }
        Key::Misuse { site, stack } => charge(site, Role::Misuse, stack, None),
        Key::Order { held, wanted } => contents.orders.push(Order { held, wanted, others: Vec::new() }),
        Key::Loaded { module, start, end, bias } => loaded.push(Loaded { module, range: start..end, bias }),
    }
}

fn thread(waiter: &Waiter, loaded: &[Loaded], contents: &mut Contents) -> Thread {
    // The holder has only a bare return address, of the module that was there last. No aggregate has such an id.
    let (address, holder_stack) = (waiter.holder_address, u64::MAX - contents.stacks.len() as u64);
    let loaded = loaded.iter().rfind(|loaded| loaded.range.contains(&address));
    let (module, bias) = (loaded.map(|loaded| loaded.module), loaded.map_or(0, |loaded| loaded.bias));
    let taken = (address != 0).then(|| call(ModuleAddress { module, address: address.wrapping_sub(bias) }));
    contents.stacks.insert(holder_stack, Vec::from_iter(taken));

    let lock = waiter.wanted;
    let prefers_writers = contents.locks.iter().any(|stats| {
        stats.address == lock.address
            && stats.is_live != 0
            && stats.marks & MARK_PREFER_WRITER_NONRECURSIVE != 0
    });
    let flags = match waiter.timeout {
        TIMEOUT_AT_DEADLINE => FLAG_TIMED_WAIT,
        TIMEOUT_IN_CONDVAR => FLAG_IN_CONDVAR,
        _ if prefers_writers && lock.is_shared == 0 => FLAG_KEEPS_READERS_OUT,
        _ => 0,
    };
    let holder = Some(waiter.holder).filter(|&holder| holder != u64::MAX);
    Thread {
        id: waiter.thread,
        name: text_of(&waiter.name),
        wait: Some(Wait { lock, since_ns: waiter.since_ns, flags, holder, holder_stack, condvar: None }),
        holds: waiter
            .holds
            .iter()
            .take(waiter.hold_count as usize)
            .map(|&lock| Hold { lock, open: None })
            .collect(),
    }
}
