use proptest::prelude::*;
use tracekit_core::memory::Heap;
use tracekit_core::symbols::{Completeness, Symbols};
use tracekit_core::{Cause, Error, Place};

/// A file as it is written.
struct Dump {
    bytes: Vec<u8>,
    is_big: bool,
}

impl Dump {
    fn new(is_big: bool) -> Self {
        let mut dump = Self { bytes: Vec::new(), is_big };
        dump.put(4, &[0x4a69_5444, 1, 40, 62, 0, 7]).put(8, &[1, 0]);
        dump
    }

    fn put(&mut self, width: usize, numbers: &[u64]) -> &mut Self {
        for number in numbers {
            match self.is_big {
                true => self.bytes.extend(&number.to_be_bytes()[8 - width..]),
                false => self.bytes.extend(&number.to_le_bytes()[..width]),
            }
        }
        self
    }

    fn load(&mut self, time: u64, id: u64, address: u64, size: u64, name: &str) -> &mut Self {
        self.put(4, &[0, 57 + name.len() as u64 + size]).put(8, &[time]);
        self.put(4, &[7, 7]).put(8, &[address, address, size, id]);
        self.bytes.extend(name.bytes().chain([0]).chain(std::iter::repeat_n(0x90, size as usize)));
        self
    }

    fn relocate(&mut self, time: u64, id: u64, old: u64, new: u64, size: u64) -> &mut Self {
        self.put(4, &[1, 64]).put(8, &[time]).put(4, &[7, 7]).put(8, &[new, old, new, size, id])
    }
}

fn sample(is_big: bool) -> Vec<u8> {
    let mut dump = Dump::new(is_big);
    dump.load(10, 1, 0x1000, 0x40, "blur").load(20, 2, 0x2000, 0x20, "sharpen");
    // Source lines, and a kind of record that is yet to be invented.
    dump.put(4, &[2, 32]).put(8, &[21, 0x2000, 0]).put(4, &[99, 16]).put(8, &[22]);
    dump.relocate(30, 1, 0x1000, 0x3000, 0x40).relocate(40, 1, 0x3000, 0x1ff0, 0x40);
    dump.load(50, 3, 0x1000, 0x10, "crop")
        .relocate(60, 9, 0x9000, 0x1000, 0x10)
        .load(70, 4, 0x5000, 8, "last");
    dump.bytes
}

fn read(mut bytes: &[u8], time: Option<u64>) -> Result<Symbols, Error> {
    match time {
        Some(time) => Symbols::from_jitdump_at(&mut bytes, time, Heap::GLOBAL),
        None => Symbols::from_bytes(bytes, Heap::GLOBAL),
    }
}

fn methods(symbols: &Symbols) -> String {
    let all = (0..).map_while(|index| symbols.get(index));
    let all: Vec<_> = all.map(|it| format!("{}@{:x}", str::from_utf8(it.name).unwrap(), it.start)).collect();
    all.join(" ")
}

#[test]
fn code_is_loaded_moved_and_replaced_in_either_byte_order() {
    for bytes in [sample(false), sample(true)] {
        for (time, expected) in [
            (Some(9), ""),
            (Some(10), "blur@1000"),
            (Some(29), "blur@1000 sharpen@2000"),
            (Some(30), "sharpen@2000 blur@3000"),
            (Some(40), "blur@1ff0"),
            (Some(50), "crop@1000 blur@1ff0"),
            (Some(60), "blur@1ff0"),
            (None, "blur@1ff0 blur@3000 last@5000"),
        ] {
            let symbols = read(&bytes, time).unwrap();
            assert_eq!(
                (&*methods(&symbols), symbols.completeness()),
                (expected, Completeness::Whole),
                "{time:?}"
            );
        }
    }
}

#[test]
fn a_name_finds_where_its_code_is_now() {
    let mut dump = Dump::new(false);
    dump.load(10, 1, 0x1000, 0x40, "blur").relocate(30, 1, 0x1000, 0x3000, 0x40);
    assert_eq!(read(&dump.bytes, None).unwrap().find(b"blur").unwrap().start, 0x3000);
}

#[test]
fn a_cut_last_record_counts_once_its_name_is_whole() {
    let bytes = sample(false);
    for missing in 1..57 + "last".len() + 8 {
        let symbols = read(&bytes[..bytes.len() - missing], None).unwrap();
        assert_eq!(symbols.completeness(), Completeness::Cut);
        assert_eq!(
            methods(&symbols),
            format!("blur@1ff0 blur@3000{}", if missing <= 8 { " last@5000" } else { "" })
        );
    }
    let padded = read(&[&bytes[..], &[0; 100_000]].concat(), None).unwrap();
    assert_eq!((padded.len(), padded.completeness()), (3, Completeness::Whole));
}

#[test]
fn errors_give_the_record_and_the_reason() {
    let with = |at: usize, byte: u8| {
        let mut bytes = sample(false);
        bytes[at] = byte;
        read(&bytes, None).err().map(|error| (error.cause, error.place))
    };
    assert_eq!(with(4, 3), Some((Cause::UnknownJitdumpVersion, Place::Byte(0))));
    assert_eq!(with(44, 8), Some((Cause::CorruptJitdump, Place::Byte(40))));
    assert_eq!(read(&sample(false)[..39], None).err().map(|error| error.cause), Some(Cause::CorruptJitdump));
    assert_eq!(read(b"10 8 f\n", Some(1)).err().map(|error| error.cause), Some(Cause::NotAJitdump));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_mutated_file_gives_an_error_or_disjoint_methods(
        is_big: bool,
        time in prop::option::of(0..80u64),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), Just(0), Just(0xff)]), 1..12),
    ) {
        let mut bytes = sample(is_big);
        edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes[12..]) = *byte);
        match read(&bytes, time) {
            Err(error) => prop_assert!(matches!(error.cause, Cause::CorruptJitdump | Cause::RangeWraps)),
            Ok(symbols) => for symbol in (0..).map_while(|index| symbols.get(index)) {
                prop_assert!(!symbol.name.is_empty());
                prop_assert_eq!(symbols.lookup(symbol.start + (symbol.size - 1)), Some(symbol));
            },
        }
    }
}
