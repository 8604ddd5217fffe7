//! Programs that people would profile: unchanged by it, and with no false inconsistency.

use super::*;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

fn numbers_file(directory: &Path) -> PathBuf {
    let path = directory.join("numbers");
    std::fs::write(&path, (0..600_000u64).map(|n| format!("{}\n", n * 7919 % 1_000_003)).collect::<String>())
        .unwrap();
    path
}

#[test]
fn xz_and_sort_which_close_standard_error() {
    if has(&["xz", "sort"]) {
        let directory = scratch();
        let input = numbers_file(directory.path());
        for words in ["xz -T2 -1 --block-size=500k -c", "sort --parallel=2 -S 200M -n"] {
            let (name, options) = words.split_once(' ').unwrap();
            let (ran, report) = profile_unnoticed(Command::new(name).args(options.split(' ')).arg(&input));
            assert!(
                ran.ok().len() > 100_000 && report.total("acquired") > 10 && report.total("signals") > 0,
                "{words}"
            );
        }
    }
}

#[test]
fn threaded_python_that_also_forks() {
    const SCRIPT: &str = "
import concurrent.futures as futures, os, sys
with futures.ThreadPoolExecutor(4) as pool:
    print(sum(pool.map(lambda n: sum(i * i for i in range(n)), [200000] * 16)), flush=True)
if os.fork() == 0:
    sys.exit(0)
sys.exit(os.wait()[1] + 2)";
    if has(&["python3"]) {
        let (ran, report) = profile_unnoticed(Command::new("python3").args(["-c", SCRIPT]));
        assert!(
            ran.exits(2).stdout == "42666346667200000\n"
                && report.total("waits") > 0
                && report.processes().len() >= 2
        );
    }
}

#[test]
fn a_jvm() {
    if has(&["java", "javac"]) {
        let (ran, report) = profile_unnoticed(Command::new("java").arg(data("locks/Threads.java")));
        assert!(
            ran.exits(3).stdout == "21777800\n"
                && report.total("acquired") > 1000
                && report.total("waits") > 0
        );
    }
}

/// Starts a server on loopback, lets `talk` load it and shut it down, and gives the report.
fn serve(words: &str, talk: impl FnOnce(u16, &Background)) -> Report {
    let directory = scratch();
    let (path, port) = (
        directory.path().join("report"),
        TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port(),
    );
    let mut command = tracekit("locks", "--format=json");
    command.arg("-o").arg(&path).args(words.split(' ')).arg(port.to_string()).current_dir(&directory);
    let mut server = Background::start(&mut command);
    eventually(|| TcpStream::connect(("127.0.0.1", port)).ok());
    talk(port, &server);
    assert_eq!(server.0.wait().unwrap().code(), Some(0));
    let report = Report::parse(&read(path));
    assert_eq!(report.total("inconsistent"), 0, "{}", report.0);
    report
}

#[test]
fn redis_with_jemalloc_under_load_and_saving_in_a_child() {
    if has(&["redis-server", "redis-benchmark", "redis-cli"]) {
        profile_unnoticed(Command::new("redis-server").arg("--version"));
        let report = serve("redis-server --bind 127.0.0.1 --loglevel warning --port", |port, _| {
            let client = |name, words: &str| {
                run(Command::new(name)
                    .args(["-h", "127.0.0.1", "-p", &port.to_string()])
                    .args(words.split(' ')))
                .ok()
            };
            client("redis-benchmark", "-q -n 5000 -c 8 -d 20000 -t incr,lpush");
            assert_eq!(client("redis-cli", "get counter:__rand_int__"), "5000\n");
            client("redis-cli", "bgsave");
            eventually(|| {
                client("redis-cli", "info persistence").contains("rdb_bgsave_in_progress:0").then_some(())
            });
            client("redis-cli", "shutdown nosave");
        });
        assert!(report.total("acquired") > 100 && report.processes().len() == 2, "{}", report.0);
    }
}

#[test]
fn memcached_under_load() {
    if has(&["memcached"]) {
        let report = serve("memcached -u nobody -t 4 -l 127.0.0.1 -U 0 -p", |port, server| {
            let client = |key: u32| {
                let mut line = TcpStream::connect(("127.0.0.1", port)).unwrap();
                let requests =
                    format!("set k{key} 0 0 1\r\n0\r\n{}", format!("incr k{key} 1 noreply\r\n").repeat(5000));
                write!(line, "{requests}get k{key}\r\nquit\r\n").unwrap();
                let mut answers = String::new();
                line.read_to_string(&mut answers).unwrap();
                assert_eq!(answers, format!("STORED\r\nVALUE k{key} 0 4\r\n5000\r\nEND\r\n"));
            };
            std::thread::scope(|scope| (0..4).for_each(|key| _ = scope.spawn(move || client(key))));
            nix::sys::signal::kill(server.pid(), nix::sys::signal::SIGTERM).unwrap();
        });
        assert!(report.total("acquired") > 20_000);
    }
}
