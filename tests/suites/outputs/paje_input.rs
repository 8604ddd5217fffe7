use super::scene::*;
use crate::items::*;
use crate::support::*;
use crate::viewers::*;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The files of Debian's pajeng, from SimGrid, StarPU and poti.
const PAJENG_EXAMPLES: &str = "/usr/share/doc/pajeng/examples/traces";

/// None if pj_dump gives up, with both the current field names and the old ones.
fn accepted(file: &Path) -> Option<Dump> {
    [&[][..], &["-n"]].into_iter().find_map(|options| {
        let ran = run(Command::new("pj_dump").args(["-l", "9"]).args(options).arg(file));
        (ran.status == 0 && !ran.stdout.contains("Field count does not match")).then_some(Dump(ran.stdout))
    })
}

/// Both as CSV, and written again as Paje. Returns whether pj_dump had an opinion.
fn agrees_with_pj_dump(file: &Path) -> bool {
    let (ran, copy) = (as_csv(file, &[]), scratch());
    let rewritten = copy.path().join("out.paje");
    run(tracekit("convert", file).arg("-o").arg(&rewritten)).exits(ran.status);
    let found = items_of_csv(&ran.stdout);
    let rewritten = Dump::of(&rewritten);
    let Some(dump) = accepted(file) else { return false };
    assert_same(items_of_dump(&rewritten), found.clone(), file);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert_same(found, items_of_dump(&dump), file);
    true
}

fn traces_in(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "trace")).collect()
}

#[test]
fn the_original_tools_files_agree_with_pj_dump() {
    let Some(corpus) = corpus("rastro").filter(|_| has(&["pj_dump"])) else { return };
    let files: Vec<_> =
        corpus.read_dir().unwrap().flat_map(|case| traces_in(&case.unwrap().path())).collect();
    assert_eq!((files.len(), files.iter().filter(|file| agrees_with_pj_dump(file)).count()), (25, 13));
}

#[test]
fn simgrid_and_starpu_files_agree_with_pj_dump() {
    // Slim systems leave out /usr/share/doc.
    let files = traces_in(Path::new(PAJENG_EXAMPLES));
    if files.is_empty() {
        return skip("pajeng's examples are not installed");
    }
    let refused: Vec<_> = files.iter().filter(|file| !agrees_with_pj_dump(file)).collect();
    assert!(refused.iter().all(|file| file.ends_with("native_paje.trace")), "{refused:?}");
}

#[test]
fn jrastros_own_output_reads_like_its_repaired_form() {
    let Some(case) = corpus("rastro/jrastro-bakery") else { return };
    let [original, repaired] = ["original", "repaired"]
        .map(|form| items_of_csv(&as_csv(&case.join(format!("threads.{form}.trace")), &[]).ok()));
    assert!(count(&repaired, "link") > 0);
    assert_same(original, repaired, &case);
}

#[test]
fn all_that_pj_dump_allows_is_read_alike() {
    if !has(&["pj_dump"]) {
        return;
    }
    assert!(agrees_with_pj_dump(&data("paje/all-events.paje")));
    for lines in [
        // Times with exponents, many digits, or out of order across containers.
        "12 1e-3 S a run|12 0.1234567894999999 S a x|13 2.5E+1 S a|12 3 S b run|13 4 S b|13 26 S a",
        // A value by its name, an undefined one, and comments.
        "12 1 S a Running # it's \"here|#12 2 S a no|12 2 S a \"x # y\"|12\t3  S a z#w|17 4 E b e",
        // Changes at one instant are one value.
        "8 1 V a 1|8 1 V a 2|9 1 V a 5|10 2 V a 0.5|7 3 T a",
        // The end first, and containers that are gone.
        "16 2 L p m b k|15 1 L p m a k|15 2 L p m a l|7 3 T a|7 4 T b|16 5 L p m b l|15 5 L p m a n|16 6 L p m b n|7 7 P p",
        // A link that leaves its container.
        "6 0 q P 0 other|6 0 c T q tc|15 1 L p m a k|16 3 L p m c k",
        // Variables and links on the root.
        "3 R 0 Load \"1 1 1\"|4 RL 0 0 T Down|8 1 R 0 5|9 2 R 0 6|15 2 RL 0 m 0 k|16 3 RL 0 m a k",
        // A parent that goes first, and a definition that comes late.
        "12 1 S a run|7 2 P p|%EventDef PajeCreateContainer new|% Name string|% Container string|% Type string|\
         % Time date|%EndEventDef|new q 0 P 3|new c q T 3|12 4 S c run|13 5 S c",
    ] {
        assert!(agrees_with_pj_dump(&Scene::new(lines).path), "{lines}");
    }
}

#[test]
fn each_problem_is_reported_with_its_line_and_the_reading_goes_on() {
    let (first_line, running) = (Scene::start().lines().count(), "ta Running 1..9 0");
    for (lines, line, message, status, expected) in [
        ("13 1 S a", 1, "pop of an empty stack", 0, &[][..]),
        ("12 2 S a run|13 1 S a", 2, "time goes back; moved", 0, &["ta Running 2..2 0"]),
        ("12 2 S a run|7 1 T a", 2, "time goes back; moved", 0, &["ta Running 2..2 0"]),
        ("12 1 S ta run", 1, "\"ta\": name used in place of an alias", 0, &[running]),
        ("12 1 State a run", 1, "\"State\": name used in place of an alias", 0, &[running]),
        ("12 1 S c run", 1, "\"c\": unknown container", 0, &[]),
        ("12 1 X a run", 1, "\"X\": unknown type", 0, &[]),
        ("12 1 E a run", 1, "\"E\": type is for another kind", 0, &[]),
        ("12 1 S p run", 1, "\"S\": type does not belong", 0, &["proc Running 1..9 0"]),
        ("7 1 T a|12 2 S a run", 2, "\"a\": container was destroyed", 0, &[]),
        ("7 1 T a|6 1 a T p new|12 1 S a run", 2, "\"a\": defined again", 0, &["new Running 1..9 0"]),
        (
            "12 1 S a run|5 run S New red|11 2 S a run",
            2,
            "\"run\": defined again",
            0,
            &["ta New 2..9 0", "ta Running 1..2 0"],
        ),
        ("6 1 q P / other|17 2 E a e", 1, "\"/\": name used in place", 0, &["ta e 2..2"]),
        ("9 1 V a 4", 1, "\"V\": variable changed before it was set", 0, &["ta Var 1..9 4"]),
        ("8 1 V a nan", 1, "\"nan\": value is not finite", 0, &[]),
        ("15 1 L p m a k", 1, "\"k\": link has only one half", 0, &[]),
        ("15 1 L p m a k|16 2 L p n b k", 2, "\"k\": halves of a link have different", 0, &["ta m 1..2 tb"]),
        ("16 1 L p m b k|15 2 L p m a k", 2, "\"k\": link ends before it starts", 0, &["ta m 2..2 tb"]),
        (
            "15 1 L p m a k|15 2 L p m b k|16 3 L p m b k|16 4 L p m a k",
            2,
            "\"k\": key belongs",
            0,
            &["ta m 1..3 tb", "tb m 2..4 ta"],
        ),
        ("12 1 S a run more", 1, "more values than fields", 0, &[running]),
        ("17 1 E a e|17 1e30 E a e", 2, "\"1e30\": time is past the limit", 3, &["ta e 1..1"]),
        (
            "%EventDef SetLimits 30|% StartTime date|%EndEventDef|30 0",
            1,
            "\"SetLimits\": unknown kind",
            0,
            &[],
        ),
        (
            "%EventDef PajeNewEvent 30|% Time date|%EndEventDef",
            3,
            "\"Type\": definition lacks a field",
            3,
            &[],
        ),
        ("12 1 S", 1, "fewer values than fields", 3, &[]),
        ("12 1,5 S a run", 1, "\"1,5\": not a number", 3, &[]),
        ("99 1 S a run", 1, "\"99\": no usable definition", 3, &[]),
    ] {
        let ran = as_csv(&Scene::new(&format!("{lines}|17 9 E b last")).path, &[]).exits(status);
        let ran = ran.says(&format!("scene.trace: line {}: {message}", first_line + line));
        let mut found = told(&items_of_csv(&ran.stdout));
        assert_eq!(
            found.remove(found.iter().position(|item| item == "tb last 9..9").unwrap()),
            "tb last 9..9"
        );
        assert_eq!(found, expected, "{lines}");
    }
    let flood =
        as_csv(&Scene::new(&"13 1 S a|".repeat(1000)).path, &[]).says("995 more lines: pop of an empty");
    assert_eq!(flood.stderr.lines().count(), 6);
}

#[test]
fn times_keep_their_nanoseconds_and_impossible_ones_are_shifted() {
    let spans = |lines| {
        let items = items_of_csv(&as_csv(&Scene::new(lines).path, &[]).ok());
        items.iter().map(|item| [item.start, item.end]).collect::<Vec<_>>()
    };
    let epoch = 1_700_000_000_000_000_000;
    assert_eq!(
        spans("12 1700000000.000000001 S a x|13 1700000000.000000101 S a"),
        [[epoch + 1, epoch + 101]]
    );
    assert_eq!(spans("12 -1.5 S a x|13 0.25 S a"), [[0, 1_750_000_000]]);
    assert_eq!(spans("12 1700000000000000 S a x|13 1700000000000003 S a"), [[0, 3_000_000_000]]);
    // As in a file with one rank after the other. Only Paje needs the ends of links in order.
    let unordered = "15 5 L p m a k|16 6 L p m b k|15 1 L p m b l|16 2 L p m a l";
    assert_eq!(spans(unordered)[1], [1_000_000_000, 2_000_000_000]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_or_comes_in() {
    let text = read(data("paje/all-events.paje"));
    let clean = as_csv(&data("paje/all-events.paje"), &[]).ok();
    let old_names =
        text.replace("StartContainer", "SourceContainer").replace("EndContainer", "DestContainer");
    for bytes in [
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}\n{}{}", "# a long preface\n".repeat(5000), text.trim_end()).into_bytes(),
        text.replace(' ', " \t ").replace('\n', "  \n\n ").into_bytes(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        old_names.replace("% Type", "% EntityType").into_bytes(),
    ] {
        let ran = run_with_input(tracekit("convert", "-").args(["--format=csv", "-o-"]), &bytes);
        assert_eq!((ran.status, &*ran.stderr, &ran.stdout), (0, "", &clean));
    }
}

#[test]
fn extra_fields_come_through_even_past_the_limit() {
    let names: String = (1..=14).map(|number| format!("% F{number} string|")).collect();
    let scene = Scene::new(&format!(
        "%EventDef PajeNewEvent 30|% Real double|% Time date|% Type string|% Container string|% Value string|{names}\
         %EndEventDef|30 2.5 1 E a e 1 -2 007 \"a b\" \"\" 6 7 8 9 10 11 12 13 14"
    ));
    let fields: Value = serde_json::from_str(&csv_rows(&as_csv(&scene.path, &[]).ok())[0]["fields"]).unwrap();
    let found = ["Real", "F1", "F2", "F3", "F4", "F5", "F10", "Rest"].map(|name| &fields[name]);
    assert_eq!(json!(found), json!([2.5, 1, -2, "007", "a b", "", 10, "11 12 13 14"]));
}

#[test]
fn a_file_that_is_cut_in_a_definition_is_damaged() {
    let cut = Scene::of_bytes(b"%EventDef PajePopState 1\n% Time date\n");
    as_csv(&cut.path, &[]).exits(3).says("line 2: %EndEventDef is missing");
}

#[test]
fn what_is_only_for_rastro_is_refused() {
    let file = data("paje/all-events.paje");
    as_csv(&file, &["--view=mpi"]).exits(2).says("all-events.paje: --view and --symbols are not for Paje");
    as_csv(&file, &[data("rastro/g1-tiny").to_str().unwrap()]).exits(2).says("cannot be merged");
}

#[test]
fn damage_anywhere_still_gives_a_valid_timeline() {
    let (text, mut seed) = (read(data("paje/all-events.paje")), 1u64);
    let mut random = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    let records: Vec<Vec<&str>> =
        text.lines().filter(|line| !line.starts_with('%')).map(|line| line.split(' ').collect()).collect();
    let mut lines = String::new();
    for number in 0..30_000 {
        let (mut words, other) = (records[random(records.len())].clone(), &records[random(records.len())]);
        let (time, position) = ((number / 10 + random(3)).to_string(), random(4 * words.len()));
        if words[0].parse::<u32>().unwrap() >= 6 {
            words[1] = &time;
        }
        if position > 1 && position < words.len() {
            words[position] = other[random(other.len())];
        }
        // Types are seldom defined again and containers seldom end, or little would be left to convert.
        if words[1] == time && words[0] != "7" || random(50) == 0 {
            lines += &(words.join(" ") + "|");
        }
    }
    let scene = Scene::new(&lines);
    for (extension, window) in ["paje", "pftrace", "csv", "svg"]
        .into_iter()
        .flat_map(|extension| [(extension, "0"), (extension, "900")])
    {
        let file = scene.directory.path().join("out").with_extension(extension);
        run(tracekit("convert", &scene.path).args(["--from", window, "-o"]).arg(&file))
            .exits(3)
            .says("wrote");
        if extension == "paje" && has(&["pj_dump"]) {
            assert!(Dump::of(&file).rows("State").len() > 100);
        }
    }
}

#[test]
fn memory_does_not_follow_the_length_of_a_file() {
    if !has(&["time"]) {
        return;
    }
    let round = |at| {
        format!(
            "6 {at} c{at} T p t|12 {at} S c{at} run|15 {at} L p m c{at} k{at}|7 {at}.5 T c{at}|16 {at}.6 L p m a k{at}|"
        )
    };
    let scenes = [2000, 40_000].map(|rounds| Scene::new(&(0..rounds).map(round).collect::<String>()));
    for options in [
        "convert --format=paje",
        "convert --format=perfetto --from=7",
        "convert --format=csv",
        "convert --format=svg",
        "summary",
        "summary --format=folded",
    ] {
        let [short, long] = scenes.each_ref().map(|scene| peak_memory(options, &scene.path));
        assert!(long < short + 1000, "{options}: {short} kB, then {long} kB");
    }
}
