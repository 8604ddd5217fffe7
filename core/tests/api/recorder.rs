use crate::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use tracekit_core::dictionary::{Decoded, Dictionary, Labels, NoCodeNames};
use tracekit_core::memory::Heap;
use tracekit_core::rastro::Merge;
use tracekit_core::recorder::FieldKind::*;
use tracekit_core::recorder::*;
use tracekit_core::{Cause, Value};

const KINDS: [FieldKind; 13] = [U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Text, Pointer, Code];
const RATE: u64 = 64_000_000;

/// Which type, the ticks since the last event, the core, and a number and a text for every field.
type Call = (Index, u64, u32, Vec<(u64, String)>);

fn types() -> impl Strategy<Value = Vec<Vec<FieldKind>>> {
    let few_texts = |kinds: &Vec<FieldKind>| kinds.iter().filter(|&&kind| kind == Text).count() <= MAX_TEXTS;
    let kinds = prop_oneof![0..3usize, 0..=MAX_FIELDS].prop_flat_map(|count| vec(select(&KINDS[..]), count));
    vec(kinds.prop_filter("too many texts", few_texts), 1..5)
}

fn calls(step_bits: u32, most: usize) -> impl Strategy<Value = Vec<Call>> {
    // A strategy for each value would take minutes, so all of a call's come from one number.
    let value = |seed: u64, position: usize| {
        let bits = (seed ^ position as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        let number = [bits % 300, bits, u64::MAX, bits >> (bits % 64)][(bits >> 8) as usize % 4];
        let short = ["a", "é", "\u{1}"][(bits >> 12) as usize % 3].repeat((bits >> 16) as usize % 10);
        (number, if (bits >> 24).is_multiple_of(5) { "z".repeat(99) } else { short })
    };
    let values =
        any::<u64>().prop_map(move |seed| (0..MAX_FIELDS).map(|position| value(seed, position)).collect());
    let step = (0..=step_bits, any::<u64>()).prop_map(|(bits, step)| step & ((1 << bits) - 1));
    vec(
        (any::<Index>(), step, (0..2 * MAX_CORES).prop_map(|core| core.saturating_sub(MAX_CORES)), values),
        0..most,
    )
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Packets,
    Rastro,
    Dump,
}

#[derive(Clone, Debug, PartialEq)]
enum Seen {
    /// Ticks, core, and the name with the fields.
    Event(u64, u64, String),
    Lost(u64, Loss),
    Restart,
}

fn spell(value: Value<'_>) -> String {
    match value {
        Value::F32(number) => format!("f{}", number.to_bits()),
        Value::F64(number) => format!("d{}", number.to_bits()),
        Value::Text(text) => String::from_utf8(text.to_vec()).unwrap(),
        other => format!("{other:?}"),
    }
}

fn expected(kind: FieldKind, (number, text): &(u64, String)) -> String {
    match kind {
        U8 => spell(Value::U8(*number as u8)),
        U16 => spell(Value::U16(*number as u16)),
        U32 => spell(Value::U32(*number as u32)),
        U64 => spell(Value::U64(*number)),
        I8 => spell(Value::I64((*number as i8).into())),
        I16 => spell(Value::I64((*number as i16).into())),
        I32 => spell(Value::I64((*number as i32).into())),
        I64 => spell(Value::I64(*number as i64)),
        F32 => format!("f{}", *number as u32),
        F64 => format!("d{number}"),
        Text => text.clone(),
        _ => format!("{number:#x}"),
    }
}

struct Board {
    /// The ring, then its events and its catalog.
    memory: &'static [Word],
    ring: &'static Ring,
    drain: Drain,
    transcriber: Transcriber,
    types: Vec<(Format, Vec<FieldKind>)>,
    clock_mask: u64,
    ticks: u64,
    written: Vec<Seen>,
    sent: Vec<u8>,
}

impl Drop for Board {
    fn drop(&mut self) {
        #[allow(unsafe_code)]
        // SAFETY: it was leaked in `new`, and the ring is not used again.
        drop(unsafe {
            Box::from_raw(std::ptr::slice_from_raw_parts_mut(
                self.memory.as_ptr().cast::<u64>().cast_mut(),
                self.memory.len() / 2,
            ))
        });
    }
}

impl Board {
    fn new(types: &[Vec<FieldKind>], buffer_bytes: usize, overwrites: bool, clock_bits: u32) -> Self {
        let clock_mask = u64::MAX >> (64 - clock_bits);
        let options = RingOptions {
            buffer_bytes,
            catalog_bytes: 2048,
            overwrites,
            clock_mask,
            id: 7,
            ..RingOptions::new(RATE)
        };
        let words = size_of::<Ring>() / 4 + options.words().unwrap();
        let block = Box::leak(vec![0xdead_beef_dead_beef_u64; words / 2].into_boxed_slice()).as_mut_ptr();
        #[allow(unsafe_code)]
        // SAFETY: the block has room for the ring and its words, and stays until the board is dropped.
        let (ring, memory) = unsafe {
            let ring = block.cast::<Ring>();
            ring.write(Ring::default());
            (*ring).init(ring.add(1).cast(), &options);
            (&*ring, std::slice::from_raw_parts(block.cast::<Word>(), words))
        };
        let describe = |fill: &dyn Fn(&mut Description)| {
            let mut description = Description::default();
            fill(&mut description);
            ring.describe(&description).unwrap();
        };
        describe(&|it| it.hello(b"", 0));
        let declare = |(position, kinds): (usize, &Vec<FieldKind>)| {
            let (number, name) = (position as u32 + 1, format!("t{position}"));
            describe(&|it| {
                it.declaration(number, EventKind::Instant as u32, [kinds.len(), 0], name.as_bytes())
            });
            for (field, &kind) in kinds.iter().enumerate() {
                describe(&|it| it.field(number, field, kind as u32, format!("f{field}").as_bytes()));
            }
            (Format::of(number as u16, kinds), kinds.clone())
        };
        let types = types.iter().enumerate().map(declare).collect();
        Self {
            memory,
            ring,
            drain: Drain::default(),
            transcriber: Transcriber::new(),
            types,
            clock_mask,
            ticks: 0,
            written: Vec::new(),
            sent: Vec::new(),
        }
    }

    fn record(&mut self, (which, step, core, values): &Call) -> bool {
        let position = which.index(self.types.len());
        let (format, kinds) = &self.types[position];
        self.ticks += step;
        let fields = kinds
            .iter()
            .zip(values)
            .enumerate()
            .map(|(at, (&kind, value))| format!(" f{at}={}", expected(kind, value)));
        self.written.push(Seen::Event(
            self.ticks,
            (*core).into(),
            format!("t{position}{}", fields.collect::<String>()),
        ));
        // A text's number is its position.
        let number = |(at, &kind): (usize, &FieldKind)| if kind == Text { at as u64 } else { values[at].0 };
        let numbers: Vec<u64> = kinds.iter().enumerate().map(number).collect();
        let (now, text_of) = (|| self.ticks & self.clock_mask, |at: u64| values[at as usize].1.as_bytes());
        match format.is_short() {
            true => self.ring.record(&Numbers(format, |at| numbers[at]), *core, now),
            false => self.ring.record(&WithTexts::new(format, &numbers, text_of), *core, now),
        }
    }

    fn send_once(&mut self, way: Way, capacity: usize) -> bool {
        let mut buffer = vec![0xa5; capacity];
        let len = match way {
            Way::Rastro => self.transcriber.drain(&mut self.drain, self.ring, &mut buffer),
            _ => self.drain.packets(self.ring, &mut buffer),
        };
        self.sent.extend(&buffer[..len]);
        len > 0
    }

    fn output(&mut self, way: Way, capacity: usize) -> Vec<u8> {
        if matches!(way, Way::Dump) {
            let words = self.memory.iter().flat_map(|word| word.get().to_ne_bytes());
            return [0x6b; 101].into_iter().chain(words).chain([0; 33]).collect();
        }
        while self.send_once(way, capacity) {}
        self.sent.clone()
    }
}

/// What a reader makes of a file, and what it says is wrong.
fn read(bytes: &[u8]) -> (Vec<Seen>, Option<Cause>) {
    let (mut merge, mut dictionary) =
        (Merge::<&[u8]>::new(None, Heap::GLOBAL), Dictionary::new(Heap::GLOBAL));
    let (mut labels, mut seen, mut cause) = (Labels::new(Heap::GLOBAL).unwrap(), Vec::new(), None);
    if bytes.len().is_multiple_of(2) { merge.add_slice(bytes) } else { merge.add_source(bytes) }.unwrap();
    loop {
        let merged = match merge.next_event() {
            Ok(Some(merged)) => merged,
            Ok(None) => return (seen, cause),
            Err(damage) => {
                cause = Some(damage.error.cause);
                continue;
            }
        };
        assert_eq!((merged.origin.id1, merged.event.ticks_per_second), (7, RATE));
        let (place, reading) = dictionary.read(&merged, &mut NoCodeNames, &mut labels).unwrap();
        let text = |name| String::from_utf8(dictionary.text(name).to_vec()).unwrap();
        seen.push(match reading {
            Decoded::Declared(event) => {
                let fields =
                    event.fields.iter().map(|field| format!(" {}={}", text(field.0), spell(field.2)));
                Seen::Event(merged.event.ticks, place.thread, text(event.name) + &fields.collect::<String>())
            }
            Decoded::Unknown => Seen::Event(merged.event.ticks, place.thread, "undeclared".into()),
            Decoded::Lost(count, loss) => Seen::Lost(count, loss.unwrap()),
            Decoded::Restart => Seen::Restart,
            _ => continue,
        });
    }
}

/// Each event is the one that the counts of those before it, lost or not, say. Returns the total.
#[track_caller]
fn accounted(seen: &[Seen], written: &[Seen]) -> usize {
    seen.iter().fold(0, |position, item| match item {
        Seen::Lost(count, _) => position + *count as usize,
        event => {
            assert_eq!(event, &written[position]);
            position + 1
        }
    })
}

fn events(seen: &[Seen]) -> impl Iterator<Item = &Seen> {
    seen.iter().filter(|item| matches!(item, Seen::Event(..)))
}

#[track_caller]
fn assert_all_were_written(seen: &[Seen], written: &[Seen]) {
    let mut rest = written.iter();
    for event in events(seen) {
        let is_it = |candidate: &Seen| match (event, candidate) {
            (Seen::Event(ticks, core, name), Seen::Event(at, on, _)) if name == "undeclared" => {
                (ticks, core) == (at, on)
            }
            _ => event == candidate,
        };
        assert!(rest.any(is_it), "{event:?} was not written, or not in this order");
    }
}

fn recorded(types: &[Vec<FieldKind>], calls: &[Call], clock_bits: u32) -> Board {
    let mut board = Board::new(types, 1 << 16, false, clock_bits);
    calls.iter().for_each(|call| assert!(board.record(call)));
    board
}

/// The ranges of a stream's packets, each with its two zeros.
fn frames(stream: &[u8]) -> Vec<std::ops::Range<usize>> {
    let zeros: Vec<usize> = (0..stream.len()).filter(|&at| stream[at] == 0).collect();
    zeros.chunks(2).map(|pair| pair[0]..pair[1] + 1).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_events_come_back_equal_every_way(types in types(), calls in calls(57, 40), capacity in 1300..5000usize) {
        for way in [Way::Packets, Way::Rastro, Way::Dump] {
            let mut board = recorded(&types, &calls, 64);
            prop_assert_eq!(read(&board.output(way, capacity)), (board.written.clone(), None), "{:?}", way);
        }
    }

    #[test]
    fn a_wrapping_clock_gives_whole_times(types in types(), calls in calls(24, 40), bits in select(&[24, 32][..])) {
        let calls: Vec<Call> = calls.into_iter().map(|call| (call.0, call.1 << (bits - 24), call.2, call.3)).collect();
        for way in [Way::Packets, Way::Dump] {
            let mut board = recorded(&types, &calls, bits);
            prop_assert_eq!(read(&board.output(way, 1300)), (board.written.clone(), None));
        }
    }

    #[test]
    fn every_loss_is_counted_where_it_happened(
        types in types(),
        calls in calls(20, 60),
        drains in vec(prop_oneof![3 => Just(0), 1 => 256..600usize], 60),
        (buffer_bytes, overwrites) in (64..900usize, any::<bool>()),
        way in select(&[Way::Packets, Way::Rastro][..]),
    ) {
        let mut board = Board::new(&types, buffer_bytes, overwrites, 64);
        for (call, &capacity) in calls.iter().zip(&drains) {
            board.record(call);
            if capacity > 0 {
                board.send_once(way, capacity);
            }
        }
        let lost_of = |seen: &[Seen]| seen.iter().map(|item| if let Seen::Lost(count, _) = item { *count } else { 0 }).sum::<u64>();
        let (dumped, cause) = read(&board.output(Way::Dump, 0));
        prop_assert_eq!((events(&dumped).count() + lost_of(&dumped) as usize, cause), (calls.len(), None));
        assert_all_were_written(&dumped, &board.written);

        let (seen, cause) = read(&board.output(way, 300));
        prop_assert_eq!((events(&seen).count() + lost_of(&seen) as usize, cause), (calls.len(), None));
        prop_assert_eq!(board.drain.lost(board.ring), lost_of(&seen));
        assert_all_were_written(&seen, &board.written);
        // An event too large for the ring is a drop even where others are overwritten, and the two may change places.
        if !overwrites || !seen.iter().any(|item| matches!(item, Seen::Lost(_, Loss::Full))) {
            accounted(&seen, &board.written);
        }
    }

    #[test]
    fn damage_costs_only_the_packets_that_it_touches(
        types in types(),
        calls in calls(20, 60),
        harms in vec((any::<Index>(), 0..3usize, vec(any::<u8>(), 0..4)), 1..4),
    ) {
        let mut board = recorded(&types, &calls, 64);
        let stream = board.output(Way::Packets, 1300);
        let mut packets: Vec<Vec<u8>> = frames(&stream).into_iter().map(|range| stream[range].to_vec()).collect();
        let whole = packets.clone();
        for (place, removed, added) in harms {
            let packet = place.get_mut(&mut packets);
            let at = place.index(1 << 20) % packet.len();
            packet.splice(at..packet.len().min(at + removed), added);
        }
        let untouched: Vec<u8> = whole.iter().zip(&packets).filter(|(a, b)| a == b).flat_map(|pair| pair.0.clone()).collect();
        let (seen, _) = read(&packets.concat());
        assert_all_were_written(&seen, &board.written);
        prop_assert!(events(&seen).count() >= events(&read(&untouched).0).count());
        if !format!("{seen:?}").contains("undeclared") {
            accounted(&seen, &board.written);
        }
    }

    #[test]
    fn a_missing_packet_is_reported_and_costs_only_its_events(calls in calls(20, 60), which in any::<Index>()) {
        let mut board = Board::new(&[vec![U64, Text]], 1 << 16, false, 64);
        let mut parts = vec![board.output(Way::Packets, 300).len()];
        for call in &calls {
            board.record(call);
            parts.push(board.output(Way::Packets, 300).len());
        }
        prop_assume!(calls.len() > 1);
        let gone = which.index(calls.len() - 1);
        board.sent.drain(parts[gone]..parts[gone + 1]);
        board.written[gone] = Seen::Lost(1, Loss::Damaged);
        prop_assert_eq!(read(&board.sent), (board.written.clone(), Some(Cause::DamagedPackets)));
    }

    #[test]
    fn a_listener_can_join_at_any_byte(types in types(), calls in calls(20, 40), start in any::<Index>()) {
        let mut board = recorded(&types, &calls, 64);
        let before = board.output(Way::Packets, 1300);
        board.drain.announce();
        let (stream, start) = (board.output(Way::Packets, 1300), start.index(before.len()));
        let (seen, cause) = read(&stream[start..]);
        prop_assert_eq!((accounted(&seen, &board.written), cause), (calls.len(), None));
        let first_whole = frames(&stream).into_iter().find(|range| range.start + 1 >= start).unwrap();
        prop_assert_eq!(seen, read(&stream[first_whole.start..]).0);
    }

    #[test]
    fn a_cut_or_scribbled_dump_yields_only_what_was_written(
        types in types(),
        calls in calls(20, 60),
        (place, scribble, cut) in (any::<Index>(), vec(any::<u8>(), 1..40), any::<Index>()),
    ) {
        let mut board = Board::new(&types, 1500, true, 64);
        calls.iter().for_each(|call| _ = board.record(call));
        let mut dump = board.output(Way::Dump, 0);
        assert_all_were_written(&read(&dump[..cut.index(dump.len())]).0, &board.written);
        let (whole, at) = (read(&dump).0, place.index(dump.len() - 40));
        dump.splice(at..at + scribble.len(), scribble);
        let (seen, cause) = read(&dump);
        let is_in_header = at < 101 + 96;
        if is_in_header {
            // The ring's start and end may have moved, so only each event and its time are sure.
            seen.chunks(1).for_each(|one| assert_all_were_written(one, &board.written));
        } else {
            assert_all_were_written(&seen, &board.written);
            // 39 bytes can touch five records of 12.
            prop_assert!(events(&seen).count() + 5 >= events(&whole).count());
            prop_assert!(cause.is_some() || events(&seen).eq(events(&whole)) || at + 40 >= 101 + size_of::<Ring>() + 1528);
        }
    }

    #[test]
    fn cut_rastro_yields_the_events_before_the_cut(types in types(), calls in calls(20, 30), cut in any::<Index>()) {
        let mut board = recorded(&types, &calls, 64);
        let file = board.output(Way::Rastro, 1300);
        prop_assert!(board.written.starts_with(&read(&file[..cut.index(file.len())]).0));
    }
}

fn call(step: u64, number: u64) -> Call {
    let index = any::<Index>().new_tree(&mut proptest::test_runner::TestRunner::deterministic()).unwrap();
    (proptest::strategy::ValueTree::current(&index), step, 0, vec![(number, String::new())])
}

#[test]
fn a_run_after_a_restart_follows_the_one_before() {
    let run = |step| recorded(&[vec![U8]], &[call(step, 1), call(step, 2)], 64).output(Way::Packets, 300);
    let event = |ticks, number| Seen::Event(ticks, 0, format!("t0 f0=U8({number})"));
    let stream = [run(500), b"boot: \x1b[1mwatchdog\x1b[0m reset\r\n".to_vec(), run(10)].concat();
    let expected = [event(500, 1), event(1000, 2), Seen::Restart, event(1010, 1), event(1020, 2)];
    assert_eq!(read(&stream), (expected.to_vec(), None));
}

#[test]
fn a_restart_is_seen_without_its_start_and_ends_the_old_declarations() {
    let old = recorded(&[vec![U8]], &[call(500, 1)], 64).output(Way::Packets, 300);
    let mut board = recorded(&[vec![U8]], &vec![call(1, 2); 3], 64);
    let missed = board.output(Way::Packets, 300).len();
    board.record(&call(1, 3));
    let (seen, cause) = read(&[&old, &board.output(Way::Packets, 300)[missed..]].concat());
    assert_eq!(
        seen[1..],
        [Seen::Restart, Seen::Lost(3, Loss::Missed), Seen::Event(500, 0, "undeclared".into())]
    );
    assert_eq!(cause, None);
}

#[test]
fn a_ring_that_holds_one_event_goes_on_after_a_drop() {
    let (mut board, large) =
        (Board::new(&[vec![U64; 3]], 64, false, 64), (call(0, 0).0, 1, 0, vec![(1, String::new()); 3]));
    for _ in 0..3 {
        assert!(board.record(&large) && !board.record(&large));
        board.output(Way::Packets, 256);
    }
    assert_eq!(accounted(&read(&board.sent).0, &board.written), 6);
}

#[test]
fn a_packet_is_as_documented() {
    let mut board = Board::new(&[vec![U16, Text]], 256, false, 64);
    let start = board.output(Way::Packets, 256).len();
    board.record(&(call(0, 0).0, 5, 2, vec![(300, String::new()), (0, "hi".into())]));
    let mut payload =
        vec![1, 7, 0x80, 0xa0, 0xc2, 0x1e, 0, 1, 1 | 5 << 1 | 1 << 4, 2, 10, 0xac, 2, b'h', b'i', 0];
    payload.extend(crc32fast::hash(&payload).to_le_bytes());
    let blocks =
        payload.split(|&byte| byte == 0).flat_map(|block| [&[block.len() as u8 + 1], block].concat());
    assert_eq!(board.output(Way::Packets, 256)[start..], [vec![0], blocks.collect(), vec![0]].concat());
}

#[test]
fn an_event_with_one_small_value_takes_under_eight_bytes() {
    let calls: Vec<Call> = (0..1000).map(|number| call(6400, number % 100)).collect();
    let len = recorded(&[vec![U32]], &calls, 24).output(Way::Packets, 256).len();
    assert!((5000..8000).contains(&len), "{len}");
}

#[test]
fn a_ring_cuts_texts_between_characters_and_marks_the_cut() {
    let mut board = Board::new(&[vec![Text, Text, U8]], 4096, false, 64);
    let long = (0, "é".repeat(700));
    assert!(board.record(&(call(0, 0).0, 1, 0, vec![long.clone(), long, (0, String::new())])));
    for way in [Way::Dump, Way::Packets] {
        let line = format!("t0 f0={}... f1={}... f2=U8(0)", "é".repeat(48), "é".repeat(432));
        assert_eq!(read(&board.output(way, 1300)), (vec![Seen::Event(1, 0, line)], None));
    }
}

#[test]
fn every_ring_of_a_dump_is_read_in_time_order() {
    let ring = |step| recorded(&[vec![U8]], &[call(step, step), call(10, step)], 64).output(Way::Dump, 0);
    let dump = [ring(3), ring(1), vec![0x55; 5 << 20], ring(2)].concat();
    let expected =
        [1, 2, 3, 11, 12, 13].map(|ticks| Seen::Event(ticks, 0, format!("t0 f0=U8({})", ticks % 10)));
    assert_eq!(read(&dump), (expected.to_vec(), None));
}

#[test]
fn a_capture_may_end_inside_any_packet() {
    let mut board = recorded(&[vec![U64]], &vec![call(1, u64::MAX); 40], 64);
    let stream = board.output(Way::Packets, 256);
    for cut in frames(&stream)[0].end..stream.len() {
        let (seen, cause) = read(&stream[..cut]);
        assert!(board.written.starts_with(&seen) && cause.is_none(), "{cut}: {cause:?}");
    }
}

#[test]
fn a_ring_among_packets_adds_what_was_never_streamed() {
    let run = |number, streamed, unsent| {
        let mut board = Board::new(&[vec![U8]], 512, true, 64);
        (0..streamed)
            .for_each(|step| _ = (board.record(&call(step % 2, number)), board.output(Way::Packets, 256)));
        (0..unsent).for_each(|step| _ = board.record(&call(step % 2, number)));
        let memory = board.output(Way::Dump, 0);
        let memory = memory[101..memory.len() - 33].to_vec();
        (std::mem::take(&mut board.sent), memory, board)
    };
    let names = |seen: &[Seen]| -> Vec<String> {
        events(seen)
            .map(|event| if let Seen::Event(.., name) = event { name.clone() } else { unreachable!() })
            .collect()
    };
    for (streamed, unsent) in [(100, 0), (100, 5), (101, 4), (3, 3), (0, 7), (10, 300)] {
        let ((before, memory, mut old), (after, _, new)) = (run(1, streamed, unsent), run(2, 4, 0));
        let (seen, cause) = read(&[&before[..], &memory].concat());
        assert_eq!((accounted(&seen, &old.written), cause), (old.written.len(), None), "{streamed} {unsent}");

        let (both, cause) = read(&[&before[..], &memory, b"reset\r\n", &after].concat());
        assert_eq!((&both[..=seen.len()], cause), (&[&seen[..], &[Seen::Restart]].concat()[..], None));
        assert_eq!(names(&both[seen.len()..]), names(&new.written));

        // The run goes on, so each event comes once.
        if streamed > 0 {
            old.record(&call(1, 1));
            let (seen, cause) = read(&[before, memory, old.output(Way::Packets, 256)].concat());
            assert_eq!((accounted(&seen, &old.written), cause), (old.written.len(), None));
        }
    }
}

#[test]
fn a_ring_is_found_far_into_a_dump() {
    let mut board = recorded(&[vec![U8]], &[call(1, 1)], 64);
    let left_in_buffer = [board.output(Way::Packets, 256), vec![0; 200]].concat();
    for (start, before) in [(vec![], (4 << 20) - 110), (vec![], 9 << 20), (left_in_buffer, 5 << 20)] {
        let dump = [start, vec![0x55; before], board.output(Way::Dump, 0)].concat();
        assert_eq!(read(&dump), (board.written.clone(), None));
    }
}
