//! How much `tracekit locks` changes the program that it measures: a small one at its worst, and real servers.

use crate::measure::{Row, built_command};
use crate::peers::{compile, output_of};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Contention comes in bursts, so the best turn would be the one in which the threads never met.
const TURNS: usize = 9;

pub fn run() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    brief_holds(directory.path());
    for (tool, package, work, turn) in [
        ("db_bench", "rocksdb-tools", "RocksDB's db_bench, CPU ms", rocksdb as fn(bool, &Path) -> f64),
        ("memcached", "memcached", "memcached under load, CPU ms", memcached),
    ] {
        if Command::new(tool).arg("--version").output().is_err() {
            println!("(no {tool}: install {package})");
            continue;
        }
        let [ours, bare] = medians(|| [true, false].map(|is_profiled| turn(is_profiled, directory.path())));
        print(work, 1.05, ours, bare);
    }
}

fn print(work: &str, most: f64, ours: f64, bare: f64) {
    Row { work, peer: "the bare program", target: Some(1.0 / most), operations: 1 }.print(ours, bare);
}

fn medians<const N: usize>(mut turn: impl FnMut() -> [f64; N]) -> [f64; N] {
    let mut turns: Vec<_> = (0..TURNS).map(|_| turn()).collect();
    std::array::from_fn(|column| {
        turns.sort_by(|a, b| a[column].total_cmp(&b[column]));
        turns[TURNS / 2][column]
    })
}

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|word| word.parse().expect("a number")).collect()
}

/// It runs the words that are added to it.
fn launcher(is_profiled: bool, directory: &Path) -> Command {
    let mut command = Command::new(if is_profiled { built_command() } else { "env".into() });
    command.args(is_profiled.then_some(["locks", "-o", "report.json"]).into_iter().flatten());
    command.current_dir(directory);
    command
}

fn brief_holds(directory: &Path) {
    let program = compile("programs/brief_holds.c", directory.join("brief_holds"), &["-g", "-pthread"]);
    let [cpu, sleeps, waited, bare_cpu, bare_sleeps, bare_waited] = medians(|| {
        let ours = numbers(&output_of(launcher(true, directory).arg(&program)));
        let report = std::fs::read(directory.join("report.json")).expect("a report");
        let report: serde_json::Value = serde_json::from_slice(&report).expect("JSON");
        let mut locks = report["processes"][0]["locks"].as_array().into_iter().flatten();
        let hot = locks.find(|lock| lock["name"] == "hot");
        let waited_ns = hot.and_then(|lock| lock["wait_ns"].as_f64()).expect("a wait");
        let bare = numbers(&output_of(Command::new(&program).arg("timed")));
        [ours[0] / 1e3, ours[1], waited_ns / 1e6, bare[0] / 1e3, bare[1], bare[2] / 1e3]
    });
    print("two threads on a briefly held mutex, CPU ms", 1.2, cpu, bare_cpu);
    print("  its sleeps", 1.5, sleeps, bare_sleeps);
    print("  its waiting, in ms", 3.0, waited, bare_waited);
}

/// It prints the program's user and system seconds, which leave out the making of the report.
fn timed(is_profiled: bool, directory: &Path, words: &str) -> Command {
    let mut command = launcher(is_profiled, directory);
    command.args(["bash", "-c", &format!("TIMEFORMAT='%3U %3S'; {{ time {words} >/dev/null 2>&1; }} 2>&1")]);
    command
}

fn milliseconds(printed: &str) -> f64 {
    numbers(printed).iter().sum::<f64>() * 1e3
}

fn rocksdb(is_profiled: bool, directory: &Path) -> f64 {
    let words = "db_bench --db=db --benchmarks=fillrandom,readrandom --num=50000 --threads=4 --seed=1";
    milliseconds(&output_of(&mut timed(is_profiled, directory, words)))
}

fn memcached(is_profiled: bool, directory: &Path) -> f64 {
    let port = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a free port").port();
    let words = format!("memcached -A -u nobody -t 4 -l 127.0.0.1 -U 0 -p {port}");
    let server = timed(is_profiled, directory, &words).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let server = server.expect("a server");
    let connect = || {
        let attempt = |_| {
            std::thread::sleep(Duration::from_millis(10));
            TcpStream::connect(("127.0.0.1", port)).ok()
        };
        (0..1000).find_map(attempt).expect("a server that listens")
    };
    std::thread::scope(|scope| (0..8).for_each(|client| _ = scope.spawn(move || load(connect(), client))));
    writeln!(connect(), "shutdown").expect("a connection");
    milliseconds(&String::from_utf8_lossy(&server.wait_with_output().expect("its end").stdout))
}

/// One write in ten, each request sent when the last has been answered.
fn load(connection: TcpStream, client: usize) {
    let (mut answers, mut line) = (BufReader::new(&connection), String::new());
    for turn in 0..20_000 {
        let key = (turn * 7 + client) % 1001;
        let request = match turn % 10 {
            0 => format!("set k{key} 0 0 100\r\n{:100}\r\n", ""),
            _ => format!("get k{key}\r\n"),
        };
        (&connection).write_all(request.as_bytes()).expect("a connection");
        while !["STORED\r\n", "END\r\n"].contains(&&*line) {
            line.clear();
            assert!(answers.read_line(&mut line).expect("an answer") > 0);
        }
        line.clear();
    }
}
