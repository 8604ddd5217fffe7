use crate::symbols::{layouts, table};
use proptest::prelude::*;
use proptest::sample::Index;
use tracekit_core::Cause;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{Location, NameTable, Range, Symbols};

fn edges(ranges: &[(u64, u64)]) -> impl Iterator<Item = u64> {
    let edges = ranges.iter().flat_map(|&(start, size)| [start, start.wrapping_add(size)]);
    edges.chain([0]).flat_map(|edge| [edge.wrapping_sub(1), edge, edge.wrapping_add(1)])
}

fn bytes_of(symbols: &Symbols) -> Vec<u8> {
    symbols.to_name_table(symbols.bias(), |name| name).unwrap().to_vec()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_edge_agrees_with_the_ordinary_table(
        ranges in layouts(),
        bias in prop_oneof![Just(0), any::<u64>()],
        [before, after] in prop::array::uniform2(prop::collection::vec(any::<u8>(), 0..9)),
    ) {
        let mut symbols = table(&ranges, Heap::GLOBAL);
        symbols.set_bias(bias);
        let flash = [&before[..], &bytes_of(&symbols), &after].concat();
        let names = NameTable::new(&flash[before.len()..]).unwrap();
        prop_assert_eq!(names.is_empty(), symbols.is_empty());
        for address in edges(&ranges).map(|address| address.wrapping_add(bias)) {
            let expected = symbols
                .lookup(address)
                .map(|symbol| Location { name: symbol.name, offset: address.wrapping_sub(symbol.start) });
            prop_assert_eq!(names.lookup(address), Ok(expected));
        }
    }

    #[test]
    fn a_corrupt_table_gives_only_names_that_end_inside_it(
        ranges in layouts(),
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), Just(0), Just(0xff)]), 1..40),
        end in any::<Index>(),
    ) {
        let mut bytes = bytes_of(&table(&ranges, Heap::GLOBAL));
        // The header is made to agree with the cut, so that lookups run into it.
        bytes.truncate(24 + end.index(2 * bytes.len()));
        let (len, body) = (bytes.len() as u32, &mut bytes[12..]);
        edits.iter().for_each(|(at, byte)| *at.get_mut(body) = *byte);
        bytes[8..12].copy_from_slice(&len.to_le_bytes());
        let Ok(names) = NameTable::new(&bytes) else { return Ok(()) };
        for found in edges(&ranges).filter_map(|address| names.lookup(address).ok()?) {
            let name_end = found.name.as_ptr_range().end.addr() - bytes.as_ptr().addr();
            prop_assert!(bytes.get(name_end) == Some(&0) && !found.name.contains(&0));
        }
    }
}

#[test]
fn a_cut_or_foreign_table_is_refused() {
    let mut bytes = bytes_of(&table(&[(0x100, 8), (0x200, 8)], Heap::GLOBAL));
    for len in 0..bytes.len() {
        let expected = if len < 4 { Cause::NotANameTable } else { Cause::DamagedNameTable };
        assert_eq!(NameTable::new(&bytes[..len]).err(), Some(expected), "{len}");
    }
    assert_eq!(NameTable::new(&[0xff; 64]).err(), Some(Cause::NotANameTable));
    *bytes.last_mut().unwrap() = b'x';
    assert_eq!(NameTable::new(&bytes).unwrap().lookup(0x200), Err(Cause::DamagedNameTable));
    bytes[4] = 2;
    assert_eq!(NameTable::new(&bytes).err(), Some(Cause::LaterVersion));
}

#[test]
fn no_damaged_byte_changes_an_answer_or_goes_unnoticed() {
    let ranges: Vec<_> = (0..40).map(|number| (0x1000 + 24 * number, 16)).collect();
    let whole = bytes_of(&table(&ranges, Heap::GLOBAL));
    let addresses: Vec<_> =
        ranges.iter().flat_map(|range| [range.0 - 1, range.0 + 15]).chain([u64::MAX]).collect();
    for (at, change) in
        (0..whole.len()).flat_map(|at| [1, 2, 0x10, 0x80, 0xff, whole[at].max(1)].map(|change| (at, change)))
    {
        let mut bytes = whole.clone();
        bytes[at] ^= change;
        let Ok(damaged) = NameTable::new(&bytes) else { continue };
        let answers: Vec<_> =
            addresses.iter().filter_map(|&address| Some((address, damaged.lookup(address).ok()?))).collect();
        assert!(answers.len() < addresses.len(), "{at}");
        answers.into_iter().for_each(|(address, found)| {
            assert_eq!(Ok(found), NameTable::new(&whole).unwrap().lookup(address))
        });
    }
}

#[test]
fn a_name_ends_at_its_first_nul() {
    let ranges = [Range::new(0, 4, b"cut\0off"), Range::new(4, 4, b""), Range::new(8, u64::MAX - 7, b"rest")];
    let bytes = bytes_of(&Symbols::from_ranges(ranges.into_iter(), Heap::GLOBAL).unwrap());
    let found =
        [0, 4, u64::MAX].map(|address| NameTable::new(&bytes).unwrap().lookup(address).unwrap().unwrap());
    assert_eq!(found.map(|found| found.name), [&b"cut"[..], b"", b"rest"]);
}
