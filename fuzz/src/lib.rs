//! What several targets share.

use tracekit_core::Cause;
use tracekit_core::io::Sink;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::symbols::{NameTable, Symbols};
use tracekit_core::timeline::{Paje, TimelineWriter};
use tracekit_core::views::{self, View};

struct Discard;

impl Sink for Discard {
    fn write(&mut self, _: &[u8]) -> Result<(), Cause> {
        Ok(())
    }
}

/// Slices and sources in turn.
pub fn merge_of<'a>(files: &[&'a [u8]]) -> Merge<'a, &'a [u8]> {
    let mut merge = Merge::new(None, Heap::GLOBAL);
    for (position, &file) in files.iter().enumerate() {
        if position % 2 == 0 { merge.add_slice(file) } else { merge.add_source(file) }.unwrap();
    }
    merge
}

/// Whatever the files hold, a view must draw it and report the damage.
pub fn convert(files: &[&[u8]], view: Option<View>) {
    let paje = Paje::new(Discard, 1_000_000, Heap::GLOBAL).unwrap();
    let mut timeline = TimelineWriter::new(paje, 0, Heap::GLOBAL).unwrap();
    views::convert(&mut merge_of(files), &mut timeline, view, drop).unwrap();
    timeline.finish().unwrap();
}

/// Symbols are found by name, and what is found at an address holds it.
pub fn look_up(symbols: &Symbols) {
    let table = symbols.to_name_table(symbols.bias(), |name| name);
    for symbol in (0..symbols.len().min(50) as u32).map(|index| symbols.get(index).unwrap()) {
        assert!(symbols.find(symbol.name).is_some());
        for address in [symbol.start, symbol.start.wrapping_add(symbol.size), symbol.start.wrapping_sub(1)] {
            let found = symbols.lookup(address);
            assert!(found.is_none_or(|found| address.wrapping_sub(found.start) < found.size));
            if let Ok(table) = &table {
                NameTable::new(table).unwrap().lookup(address).unwrap();
            }
        }
    }
}
