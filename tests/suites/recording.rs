//! Programs that record, and what the command makes of their traces.

mod contents;
mod safety;

use crate::support::*;
use crate::viewers::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const STEP: &str = "1";
const LOST: &str = "16376";

/// The times and values of each writer's steps, by its ids.
type Steps = BTreeMap<(u64, u64), Vec<(u64, u64)>>;

/// A scene of tests/c/folder.c that has been played.
struct Played {
    directory: TempDir,
    tried: usize,
    dropped: usize,
    stderr: String,
}

fn play(scene: &str, arguments: &[&str], variable: Option<&str>) -> Played {
    let directory = scratch();
    let mut command = Command::new(compile("folder", directory.path()));
    command
        .arg(scene)
        .arg(directory.path().join("a/trace"))
        .args(arguments)
        .envs(variable.map(|name| (name, "1")));
    let ran = run(&mut command).exits(0);
    let (tried, dropped) = ran.stdout.trim().split_once(' ').unwrap();
    Played { directory, tried: tried.parse().unwrap(), dropped: dropped.parse().unwrap(), stderr: ran.stderr }
}

fn number(cell: &str) -> u64 {
    cell.rsplit(':').next().unwrap().parse().unwrap()
}

impl Played {
    fn trace(&self) -> PathBuf {
        self.directory.path().join("a/trace")
    }

    fn files(&self) -> Vec<PathBuf> {
        std::fs::read_dir(self.trace()).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// The steps, and the count of what the trace says is lost.
    fn read(&self) -> (Steps, usize) {
        let text = run(tracekit("dump", self.trace()).args(["--format", "tsv"])).ok();
        let (mut steps, mut lost) = (Steps::new(), 0);
        for row in table(&text) {
            assert_eq!(row[1], "1000000000");
            match row[4] {
                STEP => steps
                    .entry((number(row[2]), number(row[3])))
                    .or_default()
                    .push((number(row[0]), number(row[5]))),
                LOST => lost += number(row[5]) as usize,
                _ => {}
            }
        }
        assert!(steps.values().all(|steps| steps.is_sorted_by_key(|step| step.0)));
        (steps, lost)
    }

    /// Every event is in the trace, or counted there as lost. Returns how many writers have some.
    #[track_caller]
    fn is_accounted_for(&self) -> usize {
        let (steps, lost) = self.read();
        assert_eq!(
            (steps.values().map(Vec::len).sum::<usize>(), lost),
            (self.tried - self.dropped, self.dropped)
        );
        steps.len()
    }
}

#[test]
fn every_event_whose_call_returned_outlives_kill_9() {
    for events in ["1", "5000", "7000", "60000", "200000"] {
        let played = play("killed", &[events], None);
        let (steps, lost) = played.read();
        // Each of the two threads may have been killed just before it counted its last.
        let kept: usize = steps.values().map(Vec::len).sum();
        assert!((played.tried..=played.tried + 2).contains(&kept) && lost == 0, "{kept} of {}", played.tried);
        assert!(steps.values().all(|steps| steps.iter().zip(0..).all(|(step, position)| step.1 == position)));

        let by_folder = run(&mut tracekit("dump", played.trace())).ok();
        let by_glob = run(tracekit("dump", "--").args(played.files())).ok();
        assert_eq!(by_glob.lines().count(), by_folder.lines().count());
    }
}

#[test]
fn a_buffer_whose_file_was_never_begun_is_passed_over() {
    let played = play("killed", &["100"], None);
    let (whole, lone) =
        (run(&mut tracekit("dump", played.trace())).ok(), played.trace().join("rastro-1-1.rst.tail"));
    std::fs::write(&lone, "").unwrap();
    let by_glob = run(tracekit("dump", "--").args(played.files())).ok();
    assert!(played.files().contains(&lone) && by_glob.lines().count() == whole.lines().count());
    run(&mut tracekit("dump", lone)).exits(1).says("rastro-1-1.rst: No such file");
}

#[test]
fn a_damaged_buffer_file_is_reported() {
    let played = play("killed", &["20000"], None);
    let is_buffer = |path: &PathBuf| path.extension().unwrap() == "tail";
    played.files().into_iter().filter(is_buffer).for_each(|path| std::fs::write(path, [7; 99]).unwrap());
    let ran = run(&mut tracekit("dump", played.trace())).exits(3).says(".tail file is damaged");
    assert!(ran.stdout.contains("step  value=5000"));
}

#[test]
fn ten_thousand_short_threads_leave_a_file_each_and_no_buffer() {
    let played = play("threads", &["10000"], None);
    played.is_accounted_for();
    assert_eq!((played.tried, played.dropped, played.files().len()), (30_000, 0, 10_001));
    let paje = run(tracekit("convert", played.trace()).args(["-o", "-"])).exits(0);
    assert_eq!((paje.stdout.matches("\"thread ").count(), paje.stderr.as_str()), (10_000, ""));
}

#[test]
fn threads_that_detach_need_only_as_many_files_as_record_at_once() {
    for variable in [None, Some("MANY_KEYS"), Some("LEAVE_OPEN")] {
        let played = play("detached_threads", &[], variable);
        let (writers, files) = (played.is_accounted_for(), played.files());
        assert!(played.tried == 3000 && writers <= 4 && files.len() == writers + 1, "{files:?}");
    }
}

#[test]
fn children_record_in_files_of_their_own() {
    let played = play("forks", &[], None);
    played.is_accounted_for();
    let mut processes: Vec<u64> = played.read().0.keys().map(|ids| ids.0).collect();
    processes.dedup();
    assert_eq!((processes.len(), played.dropped), (41, 0));
    let text = run(&mut tracekit("dump", played.trace())).ok();
    assert_eq!(text.matches("process is named folder").count(), 41);
}

#[test]
fn a_full_disk_costs_events_and_says_how_many() {
    for (scene, variable, message) in [
        ("full_disk", None, "trace: cannot write: No space left on device\n"),
        ("full_disk", Some("LEAVE_OPEN"), ""),
        ("disk_freed", None, "trace: cannot write: No space left on device\n"),
        ("size_limit", None, "trace: cannot write: File too large\n"),
    ] {
        let played = play(scene, &[], variable);
        played.is_accounted_for();
        assert!(played.dropped > 20_000 && played.stderr.ends_with(message), "{scene}: {}", played.stderr);
        let warning = format!("{} lost events", played.dropped);
        let paje = run(tracekit("convert", played.trace()).args(["-o", "-"])).says(&warning).ok();
        assert!(paje.contains("the file could not be written") && paje.contains("(threads with no file)"));
    }
}

#[test]
fn the_cap_bounds_the_files_of_a_process_and_its_forks() {
    let played = play("capped", &[], None);
    played.is_accounted_for();
    let bytes: u64 = played.files().iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(
        (300_000..=400_000).contains(&bytes) && played.dropped > 0 && played.stderr.is_empty(),
        "{bytes}"
    );
}

#[test]
fn handlers_record_in_the_middle_of_other_events() {
    let played = play("signals", &[], None);
    assert_eq!((played.is_accounted_for(), played.dropped), (1, 0));
    assert_eq!(played.read().0.keys().map(|ids| ids.1).collect::<Vec<_>>(), [77]);
}

#[test]
fn threads_may_be_cancelled_or_outlive_the_recorder() {
    let played = play("cancelled", &[], None);
    assert_eq!((played.is_accounted_for(), played.tried, played.files().len()), (1, 20_001, 2));
    let played = play("closed_under_exiting_threads", &[], None);
    assert_eq!((played.is_accounted_for(), played.files().len()), (50, 51));
}

#[test]
fn a_hook_on_the_allocator_may_record() {
    let played = play("allocation_hook", &[], Some("MANY_KEYS"));
    assert_eq!((played.is_accounted_for(), played.dropped), (2, 0));
}

#[test]
fn a_plugin_that_records_may_be_unloaded() {
    let directory = scratch();
    let (plugin, host) = (directory.path().join("plugin.so"), directory.path().join("host"));
    run(compiler("tests/c/plugin.c", &plugin).args(["-shared", "-fPIC"]).arg(built("lib/libtracekit.a")))
        .ok();
    run(compiler("tests/c/plugin.c", &host).arg("-DHOST")).ok();
    run(Command::new(host).arg(plugin).current_dir(&directory)).ok();
    assert!(run(&mut tracekit("dump", directory.path().join("trace"))).ok().ends_with("end of thread\n"));

    let program = directory.path().join("static");
    let linked =
        run(compiler("c-examples/record.c", &program).arg("-static").arg(built("lib/libtracekit.a")))
            .exits(0);
    assert_eq!(linked.stderr, "");
    run(Command::new(program).arg(directory.path().join("other"))).ok();
}

#[test]
fn both_clocks_keep_to_the_wall() {
    const SLACK_NS: u64 = 100_000;
    for variable in [None, Some("SYSTEM_CLOCK")] {
        let steps = play("timed", &[], variable).read().0.into_values().next().unwrap();
        assert!(steps.len() > 50);
        for pair in steps.windows(2) {
            assert!(
                (pair[0].1 - SLACK_NS..pair[1].1 + SLACK_NS).contains(&pair[0].0),
                "{variable:?}: {pair:?}"
            );
        }
    }
}

fn library(directory: &Path, name: &str, function: &str) -> String {
    let path = directory.join(name);
    let mut command = Command::new("cc");
    command.args(["-shared", "-fPIC", "-Wl,--build-id", "-x", "c", "-", "-o"]).arg(&path);
    run_with_input(&mut command, format!("void {function}(void) {{}}").as_bytes()).ok();
    path.to_str().unwrap().into()
}

#[test]
fn code_addresses_get_names_from_the_recorded_modules() {
    let directory = scratch();
    let deep = directory.path().join("é".repeat(60)).join("x".repeat(200));
    std::fs::create_dir_all(&deep).unwrap();
    let (first, second) =
        (library(&deep, "liba.so", "first"), library(directory.path(), "libb.so", "second"));
    let played = play("modules", &[&first, "first", &second, "second"], Some("LEAVE_OPEN"));
    let program = played.directory.path().join("folder");
    let named = |sources: &[&Path]| {
        let ran = run(tracekit("dump", played.trace())
            .args(sources.iter().flat_map(|&path| ["--symbols".as_ref(), path])))
        .exits(0);
        let names = ran.stdout.lines().filter_map(|line| line.split_once("begin  function="));
        (
            names
                .map(|name| if name.1.starts_with("0x") { "hex" } else { name.1 })
                .collect::<Vec<_>>()
                .join(" "),
            ran.stderr,
        )
    };
    assert_eq!(named(&[]), ("hex hex hex hex hex".into(), String::new()));
    assert_eq!(named(&[&program]), ("mark_code+0x4 qsort hex first second".into(), String::new()));

    // The libraries are rebuilt, and only one's old file is kept.
    let kept = directory.path().join("kept.debug");
    std::fs::rename(&second, &kept).unwrap();
    library(&deep, "liba.so", "other");
    let (names, warnings) = named(&[&kept]);
    assert_eq!(names, "mark_code+0x4 qsort hex hex second");
    assert!(warnings.contains("liba.so: not used: its build id is not the recorded one"), "{warnings}");

    let listing = directory.path().join("symbols.txt");
    std::fs::write(&listing, run(Command::new("nm").arg("-S").arg(&program)).ok()).unwrap();
    std::fs::remove_file(&program).unwrap();
    assert!(named(&[&listing]).0.starts_with("mark_code+0x4 qsort"));
    run(tracekit("dump", played.trace()).args(["--symbols", "missing.elf"]))
        .exits(1)
        .says("missing.elf: cannot read");
    run(tracekit("convert", played.trace()).arg("--symbols").arg(&kept).arg("-o").arg(&kept))
        .exits(1)
        .says("would replace");

    // Within the limits of the original readers.
    let text = run(tracekit("dump", played.trace()).args(["--format", "tsv"])).ok();
    let cells = table(&text).into_iter().flatten().filter_map(|cell| cell.strip_prefix("s:"));
    assert_eq!(cells.map(|text| text.len() - 2 * text.matches('%').count()).max(), Some(99));
}

#[test]
fn the_example_gives_a_labelled_timeline() {
    let directory = scratch();
    run(Command::new(built("examples/record")).arg(directory.path())).ok();
    if has_viewers() {
        let (drawn, warnings) = converted(directory.path(), None);
        assert_eq!((drawn.columns("State", &[6], 1.0), warnings.as_str()), (vec!["work".to_string(); 6], ""));
        assert_eq!(drawn.columns("Link", &[5, 6], 1.0), ["job|main"; 6]);
        assert!(drawn.rows("State").iter().all(|row| row[0].ends_with(" worker")));
    }
}

/// The packets of a scene of tests/c/scenes.c.
fn packets(directory: &Path, scene: &str) -> PathBuf {
    let file = directory.join(scene);
    let output = Command::new(compile("scenes", directory)).arg(scene).output().unwrap();
    std::fs::write(&file, output.stdout).unwrap();
    file
}

#[test]
fn tasks_interrupts_and_cores_have_their_tracks() {
    let directory = scratch();
    let file = packets(directory.path(), "rtos");
    let expected = r#"0.000000  0-0  process is named board
0.000000  0-0  task 536871168 is named net
0.000000  0-0  interrupt 15 is named tick
0.000010  0-0  switch to net
0.000011  0-0  begin parse "it"  file="a b.txt"  depth=-1  Event=0.5
0.000012  0-0  enter tick
0.000012  0-0  send message  buffer=0xbeef
0.000013  0-0  return from interrupt
0.000014  0-0  switch to task 7
0.000014  0-0  queue  items=-3  load=0.25
0.000015  0-0  receive message  buffer=0xbeef
0.000015  0-1  note
0.000016  0-1  switch to net
0.000017  0-1  end parse "it"
0.000020  0-0  note
"#;
    assert_eq!(run_with_input(&mut tracekit("dump", "-"), &std::fs::read(&file).unwrap()).ok(), expected);
    if has_viewers() {
        let (drawn, warnings) = converted(&file, None);
        let states = [
            "CPU 0|10|12|net",
            "CPU 0|12|13|tick",
            "CPU 0|13|14|net",
            "CPU 0|14|20|task 7",
            "CPU 1|16|20|net",
            "net|10|12|running",
            "net|11|17|parse 'it'",
            "net|13|14|running",
            "net|16|20|running",
            "task 7|14|20|running",
            "tick|12|13|running",
        ];
        assert_eq!((drawn.states(), warnings.as_str()), (states.map(String::from).to_vec(), ""));
        assert_eq!(drawn.columns("Event", &[0, 2, 3], 1e6), ["task 7|20|note", "thread 1|15|note"]);
        assert_eq!(drawn.columns("Link", &[2, 3, 5, 6, 7], 1e6), ["12|15|message|tick|task 7"]);
        assert_eq!(
            drawn.columns("Variable", &[0, 1, 5], 1.0),
            ["board|queue.items|-3", "board|queue.load|0.25"]
        );
    }
}

#[test]
fn boards_with_the_same_id_keep_their_own_tracks() {
    let directory = scratch();
    std::fs::copy(packets(directory.path(), "rtos"), directory.path().join("copy")).unwrap();
    let paje = run(tracekit("convert", "rtos").args(["copy", "-o", "-"]).current_dir(&directory)).exits(0);
    // Two tracks, and the value that their processors share.
    assert_eq!((paje.stdout.matches("net").count(), paje.stderr.as_str()), (3, ""));
}

#[test]
fn a_gap_shows_in_the_timeline_and_ends_what_was_open() {
    let directory = scratch();
    if has_viewers() {
        let (drawn, warnings) = converted(&packets(directory.path(), "gap"), None);
        assert_eq!(drawn.columns("Event", &[2, 3, 4, 5], 1e6), ["35|lost events|35|the ring was full"]);
        let cut = ["thread 0|0|35|work", "thread 0|35|35|work"].map(String::from);
        assert!(cut.iter().all(|state| drawn.states().contains(state)) && drawn.states().len() == 24);
        assert!(
            warnings.starts_with("tracekit: warning: 35 lost events") && warnings.lines().count() == 1,
            "{warnings}"
        );
    }
}

#[test]
fn damaged_packets_are_reported_by_their_place() {
    let directory = scratch();
    let file = packets(directory.path(), "gap");
    let mut bytes = std::fs::read(&file).unwrap();
    let last = bytes.windows(2).rposition(|pair| pair == [0, 0]).unwrap() + 2;
    bytes[last + 9] ^= 0x40;
    std::fs::write(&file, bytes).unwrap();
    let ran = run(&mut tracekit("dump", &file))
        .exits(3)
        .says(&format!("gap: byte {last}: damaged or missing packets"));
    assert!(ran.stdout.ends_with("lost 35: the ring was full\n"), "{}", ran.stdout);
}

#[test]
fn the_macros_are_clean_in_c_and_cpp_and_compile_out() {
    let (directory, library) = (scratch(), built("lib/libtracekit.a"));
    let expected = std::fs::read(packets(directory.path(), "rtos")).unwrap();
    for (tool, language, standard) in [("cc", "c", "-std=c11"), ("c++", "c++", "-std=c++11")] {
        for is_traced in [true, false].into_iter().filter(|_| has(&[tool])) {
            let (program, mut command) = (directory.path().join("macros"), Command::new(tool));
            command.args([
                "-Wall",
                "-Wextra",
                "-Wpedantic",
                "-Wconversion",
                "-Werror",
                "-O1",
                "-Iinclude",
                standard,
                "-x",
                language,
            ]);
            command.args(["tests/c/scenes.c", "-x", "none", "-o"]).arg(&program).current_dir(repository());
            run(command.arg(if is_traced { library.as_os_str() } else { "-DTK_NO_TRACE".as_ref() })).ok();
            let output = Command::new(program).output().unwrap();
            let wanted: (&[u8], &[u8]) =
                if is_traced { (&expected, b"1 evaluated\n") } else { (b"", b"0 evaluated\n") };
            assert_eq!((&output.stdout[..], &output.stderr[..]), wanted);
        }
    }
}
