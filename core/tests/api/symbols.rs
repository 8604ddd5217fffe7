use proptest::prelude::*;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{MISS, Range, Symbols};

pub fn table(ranges: &[(u64, u64)], heap: Heap) -> Symbols {
    let names: Vec<String> = (0..ranges.len()).map(|n| format!("f{n}")).collect();
    let ranges =
        ranges.iter().zip(&names).map(|(&(start, size), name)| Range::new(start, size, name.as_bytes()));
    Symbols::from_ranges(ranges, heap).unwrap()
}

/// The start of the range that should win.
fn by_brute_force(ranges: &[(u64, u64)], address: u64) -> Option<u64> {
    ranges
        .iter()
        .filter(|&&(start, size)| address >= start && address - start < size)
        .map(|range| range.0)
        .max()
}

/// Modules anywhere in the address space, of any density, with gaps, nesting and aliases.
pub fn layouts() -> impl Strategy<Value = Vec<(u64, u64)>> {
    let base =
        prop_oneof![Just(0), any::<u64>(), 0..1u64 << 40, (0..70_000u64).prop_map(|below| u64::MAX - below)];
    let range = (prop_oneof![8 => 0..40u64, 1 => 0..3000u64], prop_oneof![8 => 0..40u64, 1 => 0..3000u64]);
    let module = (base, prop_oneof![0..3u32, 0..30u32], any::<bool>(), prop::collection::vec(range, 0..120));
    let modules = prop::collection::vec(module, 0..5).prop_map(|modules| {
        let mut ranges = Vec::new();
        for (mut start, scale, is_disjoint, steps) in modules {
            for (step, size) in steps {
                let size = if is_disjoint { size.min(step) } else { size };
                ranges.push((start, (size << scale).min((u64::MAX - start).saturating_add(1))));
                start = start.saturating_add(step << scale);
            }
        }
        ranges
    });
    modules.prop_shuffle()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_edge_agrees_with_a_linear_search(ranges in layouts(), bias in prop_oneof![Just(0), any::<u64>()]) {
        let mut symbols = table(&ranges, Heap::GLOBAL);
        symbols.set_bias(bias);
        let edges = ranges.iter().flat_map(|&(start, size)| [start, start.wrapping_add(size), start.wrapping_add(size / 2)]);
        let probes = edges.chain([0, 20, 1 << 63]).flat_map(|edge| [edge.wrapping_sub(1), edge, edge.wrapping_add(1)]);
        let addresses: Vec<u64> = probes.map(|address| address.wrapping_add(bias)).collect();
        let mut indexes = vec![0; addresses.len()];
        symbols.lookup_batch(&addresses, &mut indexes);
        for (&address, &index) in addresses.iter().zip(&indexes) {
            let found = symbols.lookup(address);
            prop_assert_eq!(found.map(|symbol| symbol.start.wrapping_sub(bias)), by_brute_force(&ranges, address.wrapping_sub(bias)));
            prop_assert_eq!(index, found.map_or(MISS, |symbol| symbol.index));
            prop_assert_eq!(symbols.get(index), found);
        }
    }

    #[test]
    fn runs_cover_every_range_with_its_answer(ranges in layouts()) {
        let symbols = table(&ranges, Heap::GLOBAL);
        let runs: Vec<_> = symbols.runs().collect();
        prop_assert!(runs.is_sorted_by(|a, b| a.1 < b.0 && (a.1 + 1 < b.0 || a.2 != b.2)));
        let edges = ranges.iter().flat_map(|&(start, size)| [start, start.wrapping_add(size)]);
        for address in edges.flat_map(|edge| [edge.wrapping_sub(1), edge]) {
            let run = runs.iter().find(|run| (run.0..=run.1).contains(&address));
            prop_assert_eq!(run.map(|run| symbols.get(run.2).unwrap().start), by_brute_force(&ranges, address));
        }
    }

    #[test]
    fn every_name_finds_its_range(ranges in layouts()) {
        let symbols = table(&ranges, Heap::GLOBAL);
        for (position, &(start, _)) in ranges.iter().enumerate() {
            let symbol = symbols.find(format!("f{position}").as_bytes()).unwrap();
            let largest = ranges.iter().filter(|range| range.0 == start).map(|range| range.1).max();
            prop_assert_eq!((symbol.start, Some(symbol.size), symbol.position as usize), (start, largest, position));
        }
        prop_assert_eq!(symbols.find(b"f"), None);
    }

    #[test]
    #[allow(unsafe_code)]
    fn the_promised_block_is_enough(ranges in layouts()) {
        let names: Vec<String> = (0..ranges.len()).map(|n| format!("f{n}")).collect();
        let size = Symbols::bytes_for(names.iter().map(|name| Range::new(0, 0, name.as_bytes()))).unwrap();
        let mut block = vec![0u64; size.div_ceil(8)];
        // SAFETY: the block outlives the tables, and has no other user.
        let heap = unsafe { Heap::in_block(block.as_mut_ptr().cast(), size) }.unwrap();
        for _ in 0..2 {
            prop_assert_eq!(table(&ranges, heap).len(), table(&ranges, Heap::GLOBAL).len());
        }
    }
}

#[test]
fn more_modules_than_the_directory_keeps_apart() {
    let ranges: Vec<(u64, u64)> =
        (0..3000u64).flat_map(|module| (0..4).map(move |n| ((module << 32) + n * 16, 12))).collect();
    let symbols = table(&ranges, Heap::GLOBAL);
    for &(start, size) in &ranges {
        assert_eq!(symbols.lookup(start + size - 1).unwrap().start, start);
        assert_eq!(symbols.lookup(start + size), None);
    }
}

#[test]
#[allow(unsafe_code)]
fn the_promised_block_is_enough_when_every_bucket_searches() {
    let ranges: Vec<(u64, u64)> = (0..5000).map(|number| (number << 20, 100)).collect();
    let names: Vec<String> = (0..ranges.len()).map(|n| format!("f{n}")).collect();
    let size = Symbols::bytes_for(names.iter().map(|name| Range::new(0, 0, name.as_bytes()))).unwrap();
    let mut block = vec![0u64; size.div_ceil(8)];
    // SAFETY: the block outlives the table, and has no other user.
    let symbols = table(&ranges, unsafe { Heap::in_block(block.as_mut_ptr().cast(), size) }.unwrap());
    assert!(ranges.iter().all(|&(start, _)| symbols.lookup(start + 99).unwrap().start == start));
}

#[test]
fn a_range_past_the_end_of_memory_is_refused() {
    let build =
        |size| Symbols::from_ranges([Range::new(u64::MAX - 1, size, b"top")].into_iter(), Heap::GLOBAL);
    assert_eq!(build(2).unwrap().lookup(u64::MAX).unwrap().name, b"top");
    assert_eq!(build(3).err(), Some(tracekit_core::Cause::RangeWraps));
}
