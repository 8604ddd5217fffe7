use proptest::prelude::*;
use tracekit_core::Cause;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::Symbols;

const LISTINGS: [&str; 2] = [
    include_str!("../../../../tests/data/maps/gnu-2.40-cortex-m.nm-demangled.txt"),
    include_str!("../../../../tests/data/maps/gnu-2.40-x86_64.nm-demangled.txt"),
];

fn ranges(text: &str) -> Result<Vec<(u64, u64, String)>, Cause> {
    let symbols = Symbols::from_bytes(text.as_bytes(), Heap::GLOBAL).map_err(|error| error.cause)?;
    let all = (0..).map_while(|index| symbols.get(index));
    Ok(all.map(|symbol| (symbol.start, symbol.size, String::from_utf8_lossy(symbol.name).into())).collect())
}

fn names(text: &str) -> String {
    ranges(text).unwrap().into_iter().map(|range| range.2).collect::<Vec<_>>().join(" ")
}

/// As `nm -t d` and `nm -t o` would print these lines.
fn in_other_radixes(lines: &[&str]) -> [String; 2] {
    [10, 8].map(|radix| {
        let word = |word: &str| match (u64::from_str_radix(word, 16), word.len()) {
            (Ok(number), width @ (8 | 16)) if radix == 10 => format!("{number:0width$}"),
            (Ok(number), width @ (8 | 16)) => format!("{number:0width$o}"),
            _ => word.into(),
        };
        lines.iter().map(|line| line.split(' ').map(word).collect::<Vec<_>>().join(" ") + "\n").collect()
    })
}

#[test]
fn a_whole_listing_reads_alike_in_every_radix() {
    for listing in LISTINGS {
        for other in in_other_radixes(&listing.lines().collect::<Vec<_>>()) {
            assert_eq!(ranges(&other), Ok(ranges(listing).unwrap()));
        }
    }
    assert_eq!(
        ranges("-000002130706432 0000000000000016 T start\n"),
        Ok(vec![(0xffff_ffff_8100_0000, 16, "start".into())])
    );
}

#[test]
fn a_few_rows_without_letters_are_hex_if_they_are_round_and_otherwise_refused() {
    for (text, start) in [
        ("00001000 00000010 T main\n", 0x1000),
        ("08000000 T reset\n08000100 T main\n20000000 B ticks\n", 0x800_0000),
        ("0000000000401000 0000000000000006 T f\n0000000000401010 0000000000000012 T g\n", 0x40_1000),
    ] {
        assert_eq!(ranges(text).map(|ranges| ranges[0].0), Ok(start), "{text}");
    }
    assert_eq!(ranges("0000000000004393 0000000000000035 T visible\n"), Err(Cause::AmbiguousRadix));
}

#[test]
fn thread_locals_are_told_from_the_variables_that_they_overlap() {
    let listing = "00000000 00000004 D seeded\n00000004 00000004 W weak_local\n00000010 00004000 B scratch\n\
        00001000 00000020 T main\n00003e10 d _DYNAMIC\n00004010 00000004 B request_id\n00004010 00000004 d baud\n\
        00004014 00000008 b mine\n00004018 00000004 d pointer\n0000401c B __bss_start\n0000401c 00000004 b real\n\
        00004020 00000004 b another\n";
    assert_eq!(names(listing), "main _DYNAMIC baud pointer real another");
}

#[test]
fn firmware_keeps_its_real_variables_at_address_zero() {
    let (code, ram) = ("0800004c 0000001a T main\n", "20000000 00000004 B ticks\n");
    let at_zero = "00000000 00000004 B low\n";
    assert_eq!(names(&format!("{at_zero}{code}{ram}")), "main ticks");
    assert_eq!(names(&format!("{at_zero}00000000 0000001a T reset\n{ram}")), "reset ticks");
    assert_eq!(names(&format!("{at_zero}{code}")), "low main");
    assert_eq!(names(&format!("{at_zero}00000000 B _stcm\n{code}{ram}")), "low main ticks");
    assert_eq!(
        names(&format!("00000000 000000c0 D vectors\n000000c0 00000008 T reset\n{ram}")),
        "vectors reset ticks"
    );
    let both =
        format!("{at_zero}00000000 00000008 B other\n00000008 B _end\n{code}08000070 T __aeabi_read_tp\n");
    assert_eq!(ranges(&both), Err(Cause::AmbiguousThreadLocals));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn part_of_a_listing_is_read_rightly_or_refused(which in 0..2usize, from in 0..50usize, count in 8..30usize) {
        let lines: Vec<_> = LISTINGS[which].lines().filter(|line| !line.starts_with(' ')).skip(from).take(count).collect();
        let expected = ranges(&(lines.join("\n") + "\n")).unwrap();
        for other in in_other_radixes(&lines) {
            let found = ranges(&other);
            prop_assert!(found == Ok(expected.clone()) || found == Err(Cause::AmbiguousRadix), "{}", other);
        }
    }
}
