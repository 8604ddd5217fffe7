use proptest::prelude::*;
use tracekit_core::io::Source;
use tracekit_core::memory::Heap;
use tracekit_core::rastro::{ByteOrder, ClockSync, Decoder, Encoder, Generation, Merge, Origin};
use tracekit_core::{Cause, Error, Event, Place, Value};

#[derive(Clone, Debug, PartialEq)]
enum Field {
    F64(u64),
    U64(u64),
    F32(u32),
    U32(u32),
    U16(u16),
    U8(u8),
    Text(Vec<u8>),
}

impl Field {
    fn value(&self) -> Value<'_> {
        match *self {
            Self::F64(bits) => Value::F64(f64::from_bits(bits)),
            Self::U64(number) => Value::U64(number),
            Self::F32(bits) => Value::F32(f32::from_bits(bits)),
            Self::U32(number) => Value::U32(number),
            Self::U16(number) => Value::U16(number),
            Self::U8(number) => Value::U8(number),
            Self::Text(ref text) => Value::Text(text),
        }
    }

    fn stored_rank(&self) -> usize {
        let order = [
            Self::F64(0),
            Self::U64(0),
            Self::F32(0),
            Self::U32(0),
            Self::U16(0),
            Self::U8(0),
            Self::Text(vec![]),
        ];
        order.iter().position(|kind| std::mem::discriminant(kind) == std::mem::discriminant(self)).unwrap()
    }
}

type Owned = (u64, u16, Vec<Field>);

fn owned(event: Event<'_>) -> Owned {
    let fields = event.fields.map(|value| match value {
        Value::F64(number) => Field::F64(number.to_bits()),
        Value::U64(number) => Field::U64(number),
        Value::F32(number) => Field::F32(number.to_bits()),
        Value::U32(number) => Field::U32(number),
        Value::U16(number) => Field::U16(number),
        Value::U8(number) => Field::U8(number),
        Value::Text(text) => Field::Text(text.into()),
        Value::I64(_) => unreachable!("rastro has no signed kind"),
    });
    (event.ticks, event.kind, fields.collect())
}

#[derive(Clone, Debug)]
struct File {
    origin: Origin,
    events: Vec<Owned>,
}

impl File {
    /// The bytes without STOP, and where INIT and each event end.
    fn encode(&self) -> (Vec<u8>, Vec<usize>) {
        let mut bytes = Vec::new();
        let mut encoder =
            Encoder::begin(&mut bytes, &self.origin, self.events.first().map_or(0, |event| event.0)).unwrap();
        let mut ends = vec![bytes.len()];
        for (ticks, kind, fields) in &self.events {
            encoder.event(&mut bytes, *ticks, *kind, fields.iter().map(Field::value)).unwrap();
            ends.push(bytes.len());
        }
        (bytes, ends)
    }

    /// Damage can leave a valid file of another layout, if the ids look like text or like a clock rate.
    /// Only the override can settle those.
    fn generation_if_doubtful(&self) -> Option<Generation> {
        let is_doubtful = |id: u64| id >= 32 && !(127..1000).contains(&id);
        (is_doubtful(self.origin.id1) || is_doubtful(self.origin.id2)).then_some(self.origin.generation)
    }

    fn stored_events(&self) -> Vec<Owned> {
        let mut events = self.events.clone();
        events.iter_mut().for_each(|event| event.2.sort_by_key(Field::stored_rank));
        events
    }
}

fn files() -> impl Strategy<Value = File> {
    let field = prop_oneof![
        any::<u64>().prop_map(Field::F64),
        any::<u64>().prop_map(Field::U64),
        any::<u32>().prop_map(Field::F32),
        any::<u32>().prop_map(Field::U32),
        any::<u16>().prop_map(Field::U16),
        any::<u8>().prop_map(Field::U8),
        prop::collection::vec(1..=255u8, 0..20).prop_map(Field::Text),
    ];
    let fields = prop_oneof![4 => prop::collection::vec(field.clone(), 0..5), 1 => prop::collection::vec(field, 0..30)];
    let step_ms = prop_oneof![4 => 0..3i64, 1 => -5_000_000..5_000_000i64];
    let events = prop::collection::vec((step_ms, 0..16382u16, fields), 0..14);
    let rate = prop::sample::select(vec![0, 0, 1000, 1_000_000, 1_000_000_000, 32_768, 2_400_000_000]);
    // An id of eight printable bytes, at an odd rate, is also a valid X2 file.
    let id = || {
        prop_oneof![
            0..32u64,
            0..1000u64,
            Just(1_000_000),
            Just(1_000_000_000),
            any::<u64>().prop_map(|id| id | 0x80)
        ]
    };
    let start_ms = prop_oneof![Just(0), Just(1_700_000_000_000), 0..2_000_000_000_000u64];
    (rate, any::<bool>(), (id(), id(), "[ -~]{1,64}"), start_ms, events).prop_map(
        |(rate, is_big, (id1, id2, host), mut ms, events)| {
            let mut origin = Origin::new(
                if rate == 0 { Generation::G1 } else { Generation::G2 },
                id1,
                id2,
                host.as_bytes(),
            )
            .unwrap();
            origin.ticks_per_second = if rate == 0 { 1_000_000 } else { rate };
            origin.byte_order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
            let events = events.into_iter().map(|(step, kind, fields)| {
                ms = ms.saturating_add_signed(step);
                ((u128::from(ms) * u128::from(origin.ticks_per_second) / 1000) as u64, kind, fields)
            });
            File { events: events.collect(), origin }
        },
    )
}

fn decode(
    bytes: &[u8],
    chunk_len: usize,
    generation: Option<Generation>,
) -> (Vec<Owned>, Option<Origin>, Option<Error>) {
    let (mut decoder, mut events, mut failure) =
        (Decoder::new(generation, Heap::GLOBAL).unwrap(), Vec::new(), None);
    for (mut chunk, is_last) in bytes.chunks(chunk_len).map(|chunk| (chunk, false)).chain([(&[][..], true)]) {
        loop {
            match decoder.next_event(&mut chunk, is_last) {
                Ok(Some(event)) => events.push(owned(event)),
                Ok(None) => break,
                Err(error) => assert_eq!(failure.replace(error), None, "damage is reported once"),
            }
        }
    }
    assert!(decoder.has_ended());
    (events, decoder.origin().copied(), failure)
}

struct Trickle<'a>(&'a [u8], usize);

impl Source for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Cause> {
        let count = buffer.len().min(self.1);
        self.0.read(&mut buffer[..count])
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_events_come_back_in_chunks_of_any_size(file in files(), chunk_len in prop_oneof![1..70usize, Just(1 << 20)]) {
        prop_assert_eq!(decode(&file.encode().0, chunk_len, None), (file.stored_events(), Some(file.origin), None));
    }

    #[test]
    fn a_cut_gives_the_whole_events_and_then_its_offset(file in files(), place: prop::sample::Index, chunk_len in 1..300usize) {
        let (bytes, ends) = file.encode();
        let cut = place.index(bytes.len());
        let (events, _, failure) = decode(&bytes[..cut], chunk_len, file.generation_if_doubtful());
        let whole = ends.iter().filter(|&&end| end <= cut).count();
        prop_assert_eq!(&events[..], &file.stored_events()[..whole.saturating_sub(1)]);
        match whole {
            0 => prop_assert!(failure.is_some()),
            _ if ends.contains(&cut) => prop_assert_eq!(failure, None),
            _ => prop_assert_eq!(failure, Some(Error { cause: Cause::CutInEvent, place: Place::Byte(ends[whole - 1] as u64) })),
        }
    }

    #[test]
    fn corruption_spares_what_came_before_whatever_the_chunks(
        file in files(), place: prop::sample::Index, junk in prop::collection::vec(any::<u8>(), 1..9), chunk_len in 1..70usize,
    ) {
        let (mut bytes, ends) = file.encode();
        let at = place.index(bytes.len());
        bytes.iter_mut().skip(at).zip(junk).for_each(|(byte, junk)| *byte = junk);
        let decoded = decode(&bytes, 1 << 20, file.generation_if_doubtful());
        let spared = ends.iter().skip(1).filter(|&&end| end <= at).count();
        prop_assert_eq!(decoded.0.get(..spared), Some(&file.stored_events()[..spared]));
        prop_assert_eq!(decode(&bytes, chunk_len, None), decode(&bytes, 1 << 20, None));
    }

    #[test]
    fn a_merge_always_takes_the_earliest_next_event(files in prop::collection::vec(files(), 0..9), chunk_len in 1..99usize) {
        let encoded: Vec<Vec<u8>> = files.iter().map(|file| file.encode().0).collect();
        let mut merge = Merge::new(None, Heap::GLOBAL);
        for (position, bytes) in encoded.iter().enumerate() {
            if position % 2 == 0 { merge.add_slice(bytes) } else { merge.add_source(Trickle(bytes, chunk_len)) }.unwrap();
        }
        merge.start().unwrap();
        let rate = u128::from(merge.ticks_per_second());
        let mut queues: Vec<_> = files.iter().map(|file| file.stored_events().into_iter().peekable()).collect();
        loop {
            let heads = queues.iter_mut().zip(&files).enumerate().filter_map(|(input, (queue, file))| {
                Some((u128::from(queue.peek()?.0) * rate / u128::from(file.origin.ticks_per_second), input))
            });
            let expected = heads.min().map(|(_, input)| (input, queues[input].next().unwrap()));
            prop_assert_eq!(&merge.next_event().unwrap().map(|merged| (merged.input, owned(merged.event))), &expected);
            if expected.is_none() {
                break;
            }
        }
    }

    #[test]
    fn interim_layouts_are_never_taken_for_a_generation(
        has_wide_seconds: bool, nanoseconds in prop_oneof![Just(0), 1001..999_999_999u64], id1 in prop_oneof![0..3u64, 0..200u64], id2 in 0..200u64, host in "[a-z.]{1,40}", events in 0..12u64,
    ) {
        let seconds = 1_700_000_000u64.to_le_bytes();
        let mut bytes = [&[0x10, 0x44, 0xff, 0xff], &seconds[..if has_wide_seconds { 8 } else { 4 }]].concat();
        bytes.extend([nanoseconds, id1, id2].iter().flat_map(|word| word.to_le_bytes()).chain(host.bytes()).chain([0]));
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        for event in 0..events {
            bytes.extend([0, 0, 0x1e, 0].into_iter().chain((nanoseconds + event).to_le_bytes()));
        }
        let (events, _, failure) = decode(&bytes, 7, None);
        prop_assert_eq!((events, failure.map(|error| error.cause)), (vec![], Some(Cause::InterimLayout)));
    }
}

fn one_event(ticks: u64, fields: Vec<Field>) -> Vec<u8> {
    File { origin: Origin::new(Generation::G2, 1, 2, b"b").unwrap(), events: vec![(ticks, 7, fields)] }
        .encode()
        .0
}

#[test]
fn events_far_past_the_original_limits_are_read() {
    let mut fields = vec![Field::U8(9); 5000];
    fields.push(Field::Text(vec![b'x'; 300_000]));
    assert_eq!(decode(&one_event(5, fields.clone()), 1000, None).0, [(5, 7, fields)]);
}

#[test]
fn a_string_without_end_is_refused_at_the_limit() {
    let mut bytes = one_event(5, vec![Field::Text(b"abc".into())]);
    bytes.pop();
    bytes.resize(2 << 20, b'x');
    assert_eq!(
        decode(&bytes, 1 << 16, None).2,
        Some(Error { cause: Cause::EventTooLarge, place: Place::Byte(48) })
    );
}

#[test]
fn an_unusual_host_name_does_not_hide_the_events() {
    let mut bytes = one_event(5, vec![]);
    bytes[44] = 0xe9;
    assert_eq!(decode(&bytes, 9, None).0, [(5, 7, vec![])]);
}

#[test]
fn damage_in_the_first_event_is_placed_there_even_if_id1_is_a_letter() {
    let (mut bytes, ends) =
        File { origin: Origin::new(Generation::G2, 65, 0, b"node-a").unwrap(), events: vec![(5, 7, vec![])] }
            .encode();
    bytes[ends[0]] = 0xff;
    assert_eq!(
        decode(&bytes, 9, None).2,
        Some(Error { cause: Cause::BadFieldKinds, place: Place::Byte(ends[0] as u64) })
    );
}

#[test]
fn a_refused_event_writes_nothing() {
    let mut bytes = Vec::new();
    let mut encoder =
        Encoder::begin(&mut bytes, &Origin::new(Generation::G1, 1, 2, b"a").unwrap(), 0).unwrap();
    let (before, huge) = (bytes.clone(), vec![b'x'; 1 << 20]);
    for (ticks, kind, text, cause) in [
        (0, 16382, &b""[..], Cause::BadEventType),
        (0, 1, b"a\0b", Cause::NulInText),
        (0, 1, &huge, Cause::EventTooLarge),
        (u64::MAX, 1, b"", Cause::TimeOutOfRange),
    ] {
        assert_eq!(encoder.event(&mut bytes, ticks, kind, [Value::Text(text)].into_iter()), Err(cause));
    }
    assert_eq!(bytes, before);
}

fn corrected(sync: &str, ticks: u64) -> Result<u64, Error> {
    let bytes = one_event(ticks, vec![]);
    let mut merge = Merge::<&[u8]>::new(None, Heap::GLOBAL);
    merge.set_sync(ClockSync::read(&mut sync.as_bytes(), Heap::GLOBAL)?);
    merge.add_slice(&bytes).unwrap();
    Ok(merge.next_event().map_err(|damage| damage.error)?.unwrap().event.ticks)
}

#[test]
fn sync_is_exact_and_rounds_down() {
    let drift = "a 1000 b 100\na 5 b 6000\na 1010 b 103\n";
    assert_eq!([99, 100, 101, 103].map(|ticks| corrected(drift, ticks).unwrap()), [996, 1000, 1003, 1010]);
    let wide = "a 0 b 0\na 18000000000000000001 b 18000000000000000000";
    assert_eq!(corrected(wide, 17_999_999_999_999_999_999), Ok(17_999_999_999_999_999_999));
    assert_eq!(corrected(wide, 18_000_000_000_000_000_000), Ok(18_000_000_000_000_000_001));
    assert_eq!(corrected("\u{feff} a\t1000  b 100 \r\n\r\na 1000 b 100", 150), Ok(1050));
    assert_eq!(corrected("b 1000 b 100", 150), Ok(150));
    assert_eq!(corrected("a 1000 c 100", 150), Ok(150));
}

#[test]
fn a_bad_sync_file_names_its_line() {
    for (text, cause, place) in [
        ("a 1 b 2\na 1 b", Cause::BadSyncLine, Place::Line(2)),
        ("\na 1.5 b 2", Cause::BadSyncTime, Place::Line(2)),
        ("a 1 b 2\n\na 9 b 2", Cause::SyncWithoutProgress, Place::Line(3)),
        ("a 1 b 500", Cause::SyncOutOfRange, Place::Byte(48)),
    ] {
        assert_eq!(corrected(text, 10), Err(Error { cause, place }), "{text}");
    }
}
