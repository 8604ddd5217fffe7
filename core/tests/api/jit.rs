use proptest::prelude::*;
use tracekit_core::Cause;
use tracekit_core::jit::{JitTable, Limits, Method, Miss, Word};

const NOW: u64 = JitTable::NOW;

/// Not zeroed, as caller-provided memory need not be.
fn memory(limits: Limits) -> Vec<Word> {
    (0..limits.words().unwrap()).map(|_| Word::new(0xa5a5_a5a5_a5a5_a5a5)).collect()
}

fn name_at(jit: &JitTable<'_>, address: u64, time: u64) -> Result<String, Miss> {
    let mut name = [0; 4096];
    let method = jit.lookup(address, time, &mut name)?;
    Ok(String::from_utf8(name[..method.name_len].to_vec()).unwrap())
}

/// Keeps every method for ever, with the time at which it ended.
#[derive(Default)]
struct Model {
    methods: Vec<(Method, String, Option<u64>)>,
    change_times: Vec<u64>,
    dropped: u64,
}

impl Model {
    fn live(&self) -> impl Iterator<Item = &Method> {
        self.methods.iter().filter(|(.., ended)| ended.is_none()).map(|(method, ..)| method)
    }

    fn end(&mut self, time: u64, is_hit: impl Fn(&Method) -> bool) -> bool {
        let hit = self.methods.iter_mut().filter(|(method, _, ended)| ended.is_none() && is_hit(method));
        hit.map(|(.., ended)| *ended = Some(time)).count() > 0
    }

    fn lookup(&self, address: u64, time: u64, horizon: u64) -> Result<(Method, String), Miss> {
        let found = self.methods.iter().find(|(method, _, ended)| {
            (method.start..method.start + method.size).contains(&address)
                && method.added <= time
                && ended.is_none_or(|ended| time < ended && time >= horizon)
        });
        let miss = if time < horizon { Miss::Forgotten } else { Miss::NoMethod };
        found.map(|(method, name, _)| (*method, name.clone())).ok_or(miss)
    }
}

/// A start, then a size and the length of a name unless it is a removal, then how late it is dated.
type Step = (u64, Option<(u64, usize)>, u64);

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let size = prop_oneof![12 => 1..5u64, 1 => 1..64u64];
    prop::collection::vec((0..64u64, prop::option::weighted(0.7, (size, 0..60usize)), 0..6u64), 1..100)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn agrees_with_a_list_of_all_methods(
        methods in 1..24usize, name_bytes in 0..800usize, history in 1..30usize, steps in steps(),
    ) {
        let limits = Limits { methods, name_bytes, history };
        let (memory, mut model) = (memory(limits), Model::default());
        let jit = JitTable::init(&memory, limits).unwrap();
        for (step, (start, addition, lateness)) in (2u64..).zip(steps) {
            let now = 3 * step - lateness;
            let time = now.max(model.change_times.last().copied().unwrap_or(0));
            let has_changed = if let Some((size, name_len)) = addition {
                let name: String = format!("{step};").chars().cycle().take(name_len).collect();
                let has_ended = model.end(time, |old| old.start < start + size && start < old.start + old.size);
                let fits = model.live().count() < methods
                    && model.live().map(|method| method.name_len).sum::<usize>() + name_len <= name_bytes;
                let expected = if fits { Ok(()) } else { Err(Cause::JitTableFull) };
                prop_assert_eq!(jit.add(start, size, name.as_bytes(), now), expected);
                model.methods.extend(fits.then_some((Method { start, size, added: time, name_len }, name, None)));
                model.dropped += u64::from(!fits);
                has_ended || fits
            } else {
                let has_ended = model.end(time, |old| old.start == start);
                prop_assert_eq!(jit.remove(start, now), has_ended);
                has_ended
            };
            model.change_times.extend(has_changed.then_some(time));

            let horizon = model.change_times.iter().rev().nth(history).copied().unwrap_or(0);
            let stats = jit.stats();
            prop_assert_eq!(
                (stats.live, stats.dropped, stats.horizon),
                (model.live().count() as u64, model.dropped, horizon)
            );
            for address in (step % 5..70).step_by(5) {
                for time in [NOW, time, horizon, horizon.saturating_sub(1), (address * 7 + step) % (3 * step)] {
                    let mut name = [0; 60];
                    let found = jit.lookup(address, time, &mut name);
                    let found = found.map(|it| (it, String::from_utf8_lossy(&name[..it.name_len]).into_owned()));
                    prop_assert_eq!(found, model.lookup(address, time, horizon));
                }
            }
        }
    }
}

#[test]
fn long_names_shorten_the_history_and_never_fail_a_change() {
    let limits = Limits { methods: 1, name_bytes: 4000, history: 8 };
    let memory = memory(limits);
    let jit = JitTable::init(&memory, limits).unwrap();
    let name = |time: u64| format!("{time:4}").repeat(1000);
    for now in 1..=50 {
        jit.add(0, 1, name(now).as_bytes(), now).unwrap();
        for time in 1..=now {
            let expected = if time < jit.stats().horizon { Err(Miss::Forgotten) } else { Ok(name(time)) };
            assert_eq!(name_at(&jit, 0, time), expected);
        }
    }
    assert!((43..50).contains(&jit.stats().horizon));
}

#[test]
fn holds_100_000_methods_with_all_its_history_and_ends_them_at_once() {
    const COUNT: u64 = 100_000;
    let limits = Limits { methods: COUNT as usize, name_bytes: 5 * COUNT as usize, history: 10_000 };
    let memory = memory(limits);
    let jit = JitTable::init(&memory, limits).unwrap();
    // In rising order, as a code cache fills, and as would make a list of a plain tree.
    for index in 0..COUNT {
        jit.add(index * 64, 48, index.to_string().as_bytes(), index).unwrap();
    }
    assert_eq!(jit.stats().horizon, COUNT - 10_001);
    jit.add(0, COUNT * 64, b"all", COUNT).unwrap();
    assert_eq!((jit.stats().live, name_at(&jit, 50, NOW)), (1, Ok("all".into())));
    for index in (0..COUNT).step_by(97) {
        assert_eq!(name_at(&jit, index * 64 + 47, COUNT - 1), Ok(index.to_string()));
        assert_eq!(name_at(&jit, index * 64 + 48, COUNT - 1), Err(Miss::NoMethod));
    }
}

#[test]
fn a_range_may_reach_the_last_address_but_not_pass_it() {
    let limits = Limits { methods: 2, name_bytes: 16, history: 1 };
    let memory = memory(limits);
    let jit = JitTable::init(&memory, limits).unwrap();
    assert_eq!(jit.add(u64::MAX - 1, 2, b"top", 1), Ok(()));
    assert_eq!(jit.add(u64::MAX - 1, 3, b"over", 2), Err(Cause::RangeWraps));
    assert_eq!(jit.add(u64::MAX, 0, b"empty", 2), Err(Cause::EmptyRange));
    assert_eq!(name_at(&jit, u64::MAX, NOW), Ok("top".into()));
}
