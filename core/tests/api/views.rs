use proptest::prelude::*;
use std::collections::{HashMap, HashSet};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{Encoder, Generation, Merge, Origin};
use tracekit_core::timeline::*;
use tracekit_core::views::{View, convert};
use tracekit_core::{Cause, Value};

/// An output that holds the writer to everything that `Timeline` promises.
#[derive(Default)]
struct Strict {
    /// By number: the parent, and the latest time in it.
    live: HashMap<u32, (u32, u64)>,
    tracks: HashMap<(u32, TypeId), (u64, u64)>,
    open_links: HashSet<u32>,
}

impl Strict {
    fn depth(&mut self, at: At) -> &mut u64 {
        let latest = &mut self.live.get_mut(&at.container).expect("a live container").1;
        *latest = at.time.max(*latest);
        let (time, depth) = self.tracks.entry((at.container, at.of)).or_default();
        assert!(std::mem::replace(time, at.time) <= at.time);
        depth
    }
}

impl Timeline for Strict {
    fn ticks_per_second(&self) -> u64 {
        1_000_000
    }
    fn define_fields(&mut self, _: FieldsId, _: &[&[u8]]) -> Result<(), Cause> {
        Ok(())
    }
    fn define_type(&mut self, _: TypeId, _: TypeId, _: TypeKind, _: &[u8]) -> Result<(), Cause> {
        Ok(())
    }
    fn define_value(
        &mut self,
        _: ValueId,
        _: (TypeId, TypeKind),
        _: &[u8],
        _: Option<Color>,
        _: Extras,
    ) -> Result<(), Cause> {
        Ok(())
    }
    fn create_container(&mut self, at: At, parent: u32, _: &[u8], _: Extras) -> Result<(), Cause> {
        assert!(parent == 0 || self.live.contains_key(&parent));
        assert_eq!(self.live.insert(at.container, (parent, at.time)), None);
        Ok(())
    }
    fn destroy_container(&mut self, at: At) -> Result<(), Cause> {
        assert!(self.live.remove(&at.container).unwrap().1 <= at.time);
        assert!(self.live.values().all(|child| child.0 != at.container));
        Ok(())
    }
    fn state(&mut self, at: At, change: StateChange, _: Extras) -> Result<(), Cause> {
        let depth = self.depth(at);
        *depth = if matches!(change, StateChange::Pop) { depth.checked_sub(1).unwrap() } else { *depth + 1 };
        Ok(())
    }
    fn event(&mut self, at: At, _: ValueId, _: Extras) -> Result<(), Cause> {
        self.depth(at);
        Ok(())
    }
    fn variable(&mut self, at: At, _: VariableChange, _: f64, _: Extras) -> Result<(), Cause> {
        self.depth(at);
        Ok(())
    }
    fn link(&mut self, at: At, half: LinkHalf, _: Extras) -> Result<(), Cause> {
        assert!(self.live.contains_key(&at.container) && self.live.contains_key(&half.endpoint));
        assert!(if half.is_end {
            self.open_links.remove(&half.key)
        } else {
            self.open_links.insert(half.key)
        });
        Ok(())
    }
    fn flush(&mut self, _: &mut Warnings) -> Result<(), Cause> {
        assert!(
            self.live.is_empty()
                && self.open_links.is_empty()
                && self.tracks.values().all(|track| track.1 == 0)
        );
        Ok(())
    }
}

const JAVA: &[u16] =
    &[65, 65, 66, 66, 81, 82, 83, 84, 554, 555, 990, 991, 992, 993, 994, 995, 996, 997, 998, 999, 7];
const MPI: &[u16] =
    &[1000, 1002, 1003, 155, 156, 161, 162, 5000, 5001, 5002, 5003, 5004, 5005, 5006, 5007, 5008, 5009, 5010];

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn events_in_any_order_give_a_valid_timeline(
        view in prop::sample::select(vec![View::Threads, View::Objects, View::Classes, View::Mpi, View::Plain]),
        files in prop::collection::vec(prop::collection::vec((-1..4i64, any::<prop::sample::Index>(), any::<[u8; 4]>(), 0..40usize), 0..80), 1..5),
    ) {
        let encoded: Vec<Vec<u8>> = files.iter().zip(0..).map(|(events, number)| {
            let (mut bytes, mut ticks) = (Vec::new(), 1000u64);
            let origin = Origin::new(Generation::G1, if view == View::Mpi { number } else { number / 3 }, number, b"host").unwrap();
            let mut encoder = Encoder::begin(&mut bytes, &origin, ticks).unwrap();
            for (step, kind, ints, field_count) in events {
                ticks = ticks.saturating_add_signed(*step);
                let fields = ints.map(|int| Value::U32(u32::from(int % 4))).into_iter().chain([Value::U64(16), Value::Text(b"A")]);
                let kind = *kind.get(if view == View::Mpi { MPI } else { JAVA });
                encoder.event(&mut bytes, ticks, kind, fields.cycle().take(*field_count)).unwrap();
            }
            bytes
        }).collect();
        let mut merge = Merge::<&[u8]>::new(None, Heap::GLOBAL);
        encoded.iter().for_each(|bytes| merge.add_slice(bytes).unwrap());
        let mut timeline = TimelineWriter::new(Strict::default(), 500, Heap::GLOBAL).unwrap();
        let outcome = convert(&mut merge, &mut timeline, Some(view), |damage| panic!("{damage:?}")).unwrap();
        prop_assert_eq!(outcome.events as usize, files.iter().map(Vec::len).sum::<usize>());
        timeline.finish().unwrap();
    }
}
