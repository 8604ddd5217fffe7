//! What several targets share.

use tracekit_core::Cause;
use tracekit_core::io::Sink;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::timeline::{Paje, TimelineWriter};
use tracekit_core::views::{self, View};

struct Discard;

impl Sink for Discard {
    fn write(&mut self, _: &[u8]) -> Result<(), Cause> {
        Ok(())
    }
}

/// Whatever the files hold, a view must draw it and report the damage.
pub fn convert(files: &[&[u8]], view: Option<View>) {
    let mut merge = Merge::new(None, Heap::GLOBAL);
    for (position, &file) in files.iter().enumerate() {
        if position % 2 == 0 { merge.add_slice(file) } else { merge.add_source(file) }.unwrap();
    }
    let paje = Paje::new(Discard, 1_000_000, Heap::GLOBAL).unwrap();
    let mut timeline = TimelineWriter::new(paje, 0, Heap::GLOBAL).unwrap();
    views::convert(&mut merge, &mut timeline, view, drop).unwrap();
    timeline.finish().unwrap();
}
