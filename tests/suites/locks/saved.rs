//! Saved reports, baselines, pprof, and the same from C.

use super::other_waits::plot;
use super::*;
use crate::browser::Browser;
use crate::stacks::pprof::{go, pprof};
use std::fs;

fn save(directory: &Path, name: &str, options: &str, command: &Command) -> PathBuf {
    let path = directory.join(name);
    run(&mut locks(&format!("-o {} {options}", path.display()), command));
    path
}

fn report_on(path: &Path, options: &[&str]) -> Ran {
    run(tracekit("locks", "--report").arg(path).arg("-o-").args(options))
}

#[test]
fn a_saved_report_reads_back_whole() {
    let directory = scratch();
    let mut flag = plot("plot", &[]);
    flag.arg("flag");
    let others = [
        "holders chain",
        "holders gated_but_once",
        "holders taken_before_fork",
        "blame read_twice",
        "services park",
    ];
    for command in others.map(scenario).into_iter().chain([flag]) {
        let path = save(directory.path(), "saved.json", "--lock-order", &command);
        assert_eq!(report_on(&path, &["--format=json"]).exits(0).stdout, read(&path));
    }
    let path = save(directory.path(), "saved.json", "", &scenario("holders chain"));
    let text = report_on(&path, &[]).ok();
    assert!(
        text.contains("1x  culprit (holders.c:")
            && report_on(&path, &["--format=html"]).ok().contains("by length"),
        "{text}"
    );

    let utf16: Vec<_> = format!("\u{feff}{}", read(&path).replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(directory.path().join("from windows"), utf16).unwrap();
    assert_eq!(report_on(&directory.path().join("from windows"), &[]).ok(), text);
    assert_eq!(run_with_input(tracekit("locks", "--report=-").arg("-o-"), read(&path).as_bytes()).ok(), text);
}

#[test]
fn a_report_of_each_release_reads_back() {
    for report in ["stored/1/shop.json", "stored/2/shop.json"] {
        let text = report_on(&data(report), &[]).ok();
        assert!(text.contains("stock_lock: mutex") && text.contains("10x  audit (shop.c:35)"), "{text}");
    }
}

#[test]
fn what_is_no_report_is_refused_with_its_place() {
    let directory = scratch();
    let path = directory.path().join("bad.json");
    for (text, message) in [
        ("{\"version\": 1, \"processes\": [\n{\"pid\": \"x\"}]}", "line 2 column"),
        ("{\"version\": 1, \"processes\": [", "EOF while parsing"),
        ("{\"version\": 2}", "of version 2"),
        ("{\"name\": \"left-pad\"}", "not a JSON report of `tracekit locks`"),
    ] {
        fs::write(&path, text).unwrap();
        report_on(&path, &[]).exits(1).says("bad.json: ").says(message);
    }
}

#[test]
fn a_baseline_shows_what_grew_and_what_shrank_though_lines_have_moved() {
    let directory = scratch();
    let before = save(directory.path(), "before.json", "", &scenario("services stalls 400 0"));
    fs::write(&before, read(&before).replace("(services.c:", "(services.c:1")).unwrap();
    let options = format!("--baseline {}", before.display());
    let now = save(directory.path(), "now.json", &options, &scenario("services stalls 0 400"));
    let changes = Report::parse(&read(&now)).0["changes"].clone();
    let grew = |change: &Value| {
        (
            change["name"].as_str().unwrap()[..5].to_string(),
            number(&change["now_ns"]) > number(&change["before_ns"]),
        )
    };
    assert_eq!(
        HashSet::from_iter(list(&changes).iter().map(grew)),
        HashSet::from([("store".into(), false), ("stall".into(), true)])
    );

    let with_baseline =
        |format: &str| report_on(&now, &["--baseline", before.to_str().unwrap(), "--format", format]);
    let text = with_baseline("text").ok();
    let rows = text.split_once("against the baseline").unwrap().1;
    assert!(
        rows.lines().any(|row| row.starts_with("store_lock") && row.ends_with('%') && row.contains(" -")),
        "{text}"
    );
    assert!(with_baseline("html").ok().contains("class=\"grew\""));
    with_baseline("folded").exits(2).says("--baseline needs");
    run(&mut locks(&format!("{options} -o {}", before.display()), &scenario("lives once")))
        .exits(1)
        .says("would replace");
}

#[test]
fn pprof_has_holders_and_waiters_with_their_lines() {
    let Some(go) = go() else { return };
    let directory = scratch();
    for name in ["locks.pprof", "locks.pb.gz"] {
        let path = save(directory.path(), name, "", &scenario("holders unusual_wrapper"));
        for (sample_type, function) in [("caused", "grab"), ("waited", "use")] {
            let top = pprof(&go, &["-top", "-lines", "-sample_index", sample_type], &path);
            let first = top.lines().skip_while(|line| !line.contains("flat%")).nth(1).unwrap();
            assert!(
                first.contains("100%")
                    && first.contains(&format!(" {function} "))
                    && first.contains("tests/data/locks/"),
                "{top}"
            );
        }
    }
}

#[test]
fn the_page_has_two_flame_graphs_that_zoom_apart() {
    let Some(mut browser) = Browser::start() else { return };
    let directory = scratch();
    browser.open(&save(directory.path(), "page.html", "", &scenario("services stalls 100 100")));
    let widths = |browser: &mut Browser, graph: usize| {
        let selector = format!("section.flames:nth-of-type({graph}) .frames > svg");
        browser.each(
            &selector,
            "element.lastChild.textContent + ' ' + (parseFloat(element.getAttribute('width')) > 99)",
        )
    };
    assert_eq!(browser.texts(".flames h3"), ["Flame graph of holders", "Flame graph of waiters"]);
    assert!(
        widths(&mut browser, 1).contains(&"stall false".into())
            && widths(&mut browser, 2).contains(&"fetch false".into())
    );
    browser.click("section.flames:nth-of-type(1) .frames > svg", "store_lock");
    assert!(
        widths(&mut browser, 1).contains(&"store_lock true".into())
            && widths(&mut browser, 2).contains(&"store_lock false".into())
    );
    assert_eq!(browser.incidents(), [""; 0]);
}

#[test]
fn c_writes_the_same_reports() {
    let directory = scratch();
    let (program, saved) = (
        directory.path().join("program"),
        save(directory.path(), "saved.json", "", &scenario("holders chain")),
    );
    run(compiler("tests/c/lock_reports.c", &program)
        .arg(built("lib/libtracekit-analysis.a"))
        .args(["-ldl", "-lm"]))
    .ok();
    let mut service = Background::start(&mut scenario("services serve"));
    service.expect_line("ready");
    run(Command::new(program).arg(service.pid().to_string()).current_dir(&directory)).ok();
    assert_eq!(read(directory.path().join("again.txt")), report_on(&saved, &[]).ok());
    let watched = read(directory.path().join("watched.txt"));
    assert!(
        watched.contains("store_lock: mutex, estimated from samples")
            && watched.contains("against the baseline"),
        "{watched}"
    );
}
