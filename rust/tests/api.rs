//! The crate as its users see it.

#![forbid(unsafe_code)]

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use tempfile::tempdir;
use tracekit::{Event, EventKind, Recorder, Trace, Value};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data").join(name)
}

fn events(path: &Path) -> Vec<Event> {
    Trace::open(path).unwrap().map(Result::unwrap).collect()
}

fn line(event: &Event) -> String {
    let fields = event.fields().map(|(name, value)| format!(" {name}={value}"));
    format!("{:?} {}{}", event.kind(), event.name(), fields.collect::<String>())
}

#[test]
fn every_kind_of_event_and_field_comes_back_by_name() {
    let (directory, before) = (tempdir().unwrap(), UNIX_EPOCH.elapsed().unwrap());
    let recorder = Recorder::options().id(7).open(&directory).unwrap();
    recorder.name_thread("the main thread of this test");
    type All = (u8, i8, &'static str, u16, i16, f32, u32, i32, f64, u64, i64, bool);
    let all =
        recorder.instant::<All>("all", ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"]).unwrap();
    let work = recorder.span::<(i32, u64)>("work", ["small", "large"]).unwrap();
    let (load, job) = (recorder.counter::<f32>("load", ["share"]).unwrap(), recorder.flow("job").unwrap());
    {
        let _span = work.enter((-2, 1 << 40 | 5));
        let text = String::from("naïve\0x");
        all.record((255, -128, &text, 65535, -300, 0.5, u32::MAX, i32::MIN, -1.25, u64::MAX, i64::MIN, true));
        job.send(1 << 33);
    }
    job.receive(1 << 33);
    load.record(0.25);
    recorder.close().unwrap();

    let events = events(directory.path());
    let expected = [
        "Begin work small=-2 large=1099511627781",
        "Instant all a=255 b=-128 c=naïve?x d=65535 e=-300 f=0.5 g=4294967295 h=-2147483648 i=-1.25 \
         j=18446744073709551615 k=-9223372036854775808 l=1",
        "Send job id=8589934592",
        "End work",
        "Receive job id=8589934592",
        "Counter load share=0.25",
    ];
    assert_eq!(events.iter().map(line).collect::<Vec<_>>(), expected);
    assert_eq!((events[0].field("small"), events[0].field("none")), (Some(&Value::Signed(-2)), None));
    for event in &events {
        assert_eq!((event.process(), event.thread_name()), (7, Some("the main thread of this test")));
        assert!(event.time().abs_diff(before) < Duration::from_secs(3600));
    }
}

#[test]
fn long_texts_are_kept_and_a_cut_is_marked() {
    let directory = tempdir().unwrap();
    let recorder = Recorder::open(&directory).unwrap();
    let (long, too_long) = ("é".repeat(1500), "é".repeat(100_000));
    recorder.instant::<(&str, &str)>("texts", ["long", "too long"]).unwrap().record((&long, &too_long));
    let event = events(directory.path()).remove(0);
    assert_eq!(event.field("long").unwrap().as_str(), Some(&*long));
    let cut = event.field("too long").unwrap().as_str().unwrap().strip_suffix("...").unwrap();
    assert!(cut.len() > 4000 && too_long.starts_with(cut));
}

#[test]
fn threads_share_a_recorder_and_are_read_in_order_before_it_is_closed() {
    let directory = tempdir().unwrap();
    let recorder = Recorder::open(&directory).unwrap();
    let step = recorder.span::<u32>("step", ["number"]).unwrap();
    std::thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| (0..5000).for_each(|number| drop(step.enter(number)))));
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
    let unwound = std::panic::catch_unwind(|| {
        let _span = step.enter(1);
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(unwound.is_err());
    let mut names = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
    assert!(names.any(|name| name.extension().unwrap() == "tail"));

    let trace = Trace::open(&directory).unwrap();
    let events = std::thread::spawn(|| trace.map(Result::unwrap).collect::<Vec<_>>()).join().unwrap();
    assert!(events.len() == 30_002 && events.is_sorted_by_key(Event::time));
    assert_eq!(events[30_000..].iter().map(line).collect::<Vec<_>>(), ["Begin step number=1", "End step"]);
    let own = events.iter().filter(|event| event.thread() == events[0].thread());
    assert!(own.filter_map(|event| event.field("number")?.as_u64()).eq(0..5000));
}

#[test]
fn a_type_outlives_its_recorder_and_losses_are_counted() {
    let directory = tempdir().unwrap();
    let recorder = Recorder::options().max_bytes(1 << 17).open(&directory).unwrap();
    let tick = recorder.instant::<u64>("tick", ["number"]).unwrap();
    (0..20_000).for_each(|number| tick.record(number));
    let lost = recorder.lost();
    drop(recorder);
    tick.record(0);
    let events = events(directory.path());
    let kept = events.iter().filter(|event| event.kind() == EventKind::Instant).count() as u64;
    let marked: u64 = events.iter().filter_map(|event| event.field("count")?.as_u64()).sum();
    assert!(lost > 0);
    assert_eq!((kept + lost, marked), (20_000, lost));
}

#[test]
fn mistakes_are_errors_that_name_their_cause() {
    let directory = tempdir().unwrap();
    let file = directory.path().join("file");
    fs::write(&file, "no trace is in here, only words").unwrap();
    assert_eq!(Trace::open(&directory).unwrap_err().kind(), ErrorKind::NotFound);
    let error = Trace::open(&file).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::InvalidData, Some(&*file)));
    assert_eq!(
        std::io::Error::from(Recorder::open(file.join("a")).unwrap_err()).kind(),
        ErrorKind::NotADirectory
    );
    assert_eq!(Recorder::open(directory.path().join("a\0b")).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(
        Recorder::options().max_bytes(1).open(&directory).unwrap_err().kind(),
        ErrorKind::InvalidInput
    );

    let recorder = Recorder::open(&directory).unwrap();
    assert!(recorder.counter::<&str>("queue", ["name"]).unwrap_err().to_string().contains("a number"));
    type Nine<'a> = (&'a str, &'a str, &'a str, &'a str, &'a str, &'a str, &'a str, &'a str, &'a str);
    assert!(recorder.span::<Nine<'_>>("nine", ["a"; 9]).unwrap_err().to_string().contains("8 texts"));
    recorder.close().unwrap();
    assert!(recorder.flow("late").unwrap_err().to_string().contains("closed"));
}

#[test]
fn an_undeclared_trace_is_read_from_a_stream_and_up_to_where_it_is_cut() {
    let files = fs::read_dir(data("rastro/jrastro-bakery")).unwrap().map(|entry| entry.unwrap().path());
    let file = files
        .filter(|path| path.extension().unwrap() == "rst")
        .max_by_key(|path| path.metadata().unwrap().len());
    let (bytes, whole) = (fs::read(file.as_ref().unwrap()).unwrap(), events(&file.unwrap()));
    assert!(whole.iter().all(|event| matches!(event.kind(), EventKind::Undeclared(_))));

    let cut = std::io::Cursor::new(bytes[..bytes.len() / 8 * 4 + 1].to_vec());
    let mut read: Vec<_> = Trace::from_reader(cut).unwrap().collect();
    let error = read.pop().unwrap().unwrap_err();
    assert!(error.kind() == ErrorKind::UnexpectedEof && error.offset().is_some());
    assert!(read.len() > 10 && whole.starts_with(&read.into_iter().map(Result::unwrap).collect::<Vec<_>>()));
}

#[test]
#[cfg(feature = "convert")]
fn a_conversion_writes_the_format_of_the_extension_and_reports_what_is_amiss() {
    let directory = tempdir().unwrap();
    let at = |name: &str| directory.path().join(name);
    let recorder = Recorder::open(at("trace")).unwrap();
    drop(recorder.span::<&str>("parse", ["file"]).unwrap().enter("a.txt"));
    recorder.flow("job").unwrap().send(1);
    drop(recorder);
    fs::write(at("trace/empty.rst"), "").unwrap();

    let report = tracekit::convert(at("trace"), at("run.csv")).unwrap();
    let table = fs::read_to_string(at("run.csv")).unwrap();
    assert!(
        table
            .lines()
            .any(|row| row.starts_with("state,") && row.contains(",\"parse\",") && row.contains("a.txt"))
    );
    assert!(report.errors.len() == 1 && report.errors[0].path() == Some(&*at("trace/empty.rst")));
    assert!(report.warnings.len() == 1 && report.warnings[0].starts_with("1 half link"), "{report:?}");

    fs::hard_link(at("trace/empty.rst"), at("link.csv")).unwrap();
    for refused in ["run.png", "run.rst", "link.csv"] {
        assert_eq!(tracekit::convert(at("trace"), at(refused)).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    assert!(tracekit::convert(at("absent"), at("run.csv")).is_err());
    assert_eq!(fs::read_to_string(at("run.csv")).unwrap(), table);
}
