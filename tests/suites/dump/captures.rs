//! What comes from a board: dumps in any form, and lines that stay open.

use super::board::*;
use super::live::*;
use crate::support::*;
use nix::fcntl::OFlag;
use nix::pty::{PtyMaster, grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::termios::{LocalFlags, tcgetattr};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

fn steps(numbers: std::ops::Range<u32>) -> String {
    numbers.map(|n| format!(" at {} step {n} drain ", 1000 + n)).collect()
}

fn dump(path: impl AsRef<Path>) -> Ran {
    run(&mut tracekit("dump", path.as_ref()))
}

#[test]
fn the_rings_of_a_dump_are_processes_of_one_input() {
    let board = Board::new();
    let ram = board.capture("boot 1 at 5 step 1 at 30 step 3 memory  boot 2 at 20 step 2 memory");
    assert_eq!(
        dump(&ram).ok(),
        "0.000005  1-0  step  n=1\n0.000020  2-0  step  n=2\n0.000030  1-0  step  n=3\n"
    );
    let from_c = run(Command::new(built("examples/decode")).arg(&ram)).ok();
    assert_eq!(from_c.lines().count(), run(tracekit("dump", &ram).arg("--format=tsv")).ok().lines().count());

    // What is wrong with a later ring is the dump's fault, and not the next file's.
    let bytes = std::fs::read(&ram).unwrap();
    let (cut, other) = (board.save("cut", &bytes[..bytes.len() * 3 / 4]), board.save("other", &bytes));
    let ran = run(tracekit("dump", cut).arg(other)).exits(3).says("cut: byte ");
    assert!(!ran.stderr.contains("other"), "{ran:?}");
}

#[test]
fn hex_dumps_read_like_raw_ones() {
    let board = Board::new();
    let raw = board.capture(&format!("boot 0 {} memory", steps(0..10).replace("drain", "")));
    let expected = dump(&raw).ok();
    for form in ["ihex", "srec"] {
        let path = board.directory.path().join(form);
        // The ring lies across a boundary of 64 KB.
        run(Command::new("objcopy")
            .args(["-Ibinary", "-O", form, "--change-addresses=0x2000ff00"])
            .args([&raw, &path]))
        .ok();
        let text = read(&path);
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let mut variants = vec![text.clone().into_bytes(), utf16];
        variants.push(format!("\u{feff}\n{}\x1a", text.replace("\r\n", " \n\n").to_lowercase()).into());
        variants.extend((form == "srec").then(|| text.lines().rev().collect::<Vec<_>>().join("\n").into()));
        for variant in variants {
            assert_eq!(dump(board.save("variant", &variant)).ok(), expected);
            assert_eq!(run_with_input(&mut tracekit("dump", "-"), &variant).ok(), expected);
        }
        let mut lines: Vec<_> = text.lines().collect();
        let at = lines.len() - 4;
        lines[at] = &lines[at][..20];
        let ran =
            dump(board.save("bad", lines.join("\n"))).exits(3).says(&format!("line {}: not a whole", at + 1));
        assert_eq!(ran.stdout.matches("step").count(), 10);
    }
}

#[test]
fn a_ring_in_a_stream_hides_no_packet_and_repeats_no_event() {
    let board = Board::new();
    let numbers = |script: String| -> Vec<u32> {
        let text = dump(board.capture(&script)).ok();
        text.lines().filter_map(|line| line.split_once("n=")?.1.parse().ok()).collect()
    };
    let all: Vec<_> = (0..200).collect();
    assert_eq!(
        numbers(format!("boot 0 {} at 1099 step 99 memory boot 0 {}", steps(0..99), steps(100..200))),
        all
    );
    assert_eq!(numbers(format!("boot 0 {} step 99 memory {}", steps(0..99), steps(100..200))), all);
    assert_eq!(numbers(format!("boot 0 step 0 step 1 memory boot 0 {}", steps(2..200))), all);
}

#[test]
fn a_window_takes_the_times_that_dump_shows() {
    let board = Board::new();
    let ram = board.capture(&format!("boot 0 {} memory", steps(0..500).replace("drain", "")));
    for trace in [ram, data("rastro/g1-tiny")] {
        let text = dump(&trace).ok();
        let times: Vec<_> = text.lines().rev().map(|line| line.split(' ').next().unwrap()).collect();
        let summary = summary_of(&trace, &["--from", times[1], "--to", times[0]]);
        assert_eq!(summary["start_ns"].as_u64(), (times[1].replace('.', "") + "000").parse().ok());
        assert_eq!((summary["events"][0]["count"].as_u64(), &summary["events"][1]), (Some(1), &().into()));
    }
}

/// Starts the command on a new serial line, which is in the mode for people until the command changes that.
fn listen(subcommand: &str, options: &[&str]) -> (PtyMaster, Live) {
    let line = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
    grantpt(&line).and_then(|()| unlockpt(&line)).unwrap();
    let command = Live::start(tracekit(subcommand, ptsname_r(&line).unwrap()).args(options));
    for _ in 0..6000 {
        if !tcgetattr(&line).unwrap().local_flags.contains(LocalFlags::ICANON) {
            return (line, command);
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("the line was not made raw");
}

#[test]
fn a_serial_line_is_printed_as_it_arrives_until_it_hangs_up() {
    let board = Board::new();
    let [first, second, third] = [1, 300, 301].map(|end| board.bytes(&format!("boot 0 {}", steps(0..end))));
    let (mut line, mut dump) = listen("dump", &[]);
    line.write_all(&first).unwrap();
    wait_for(&dump.out, "n=0");
    line.write_all(&third[first.len()..second.len() + 6]).unwrap();
    (1..300).for_each(|n| wait_for(&dump.out, &format!("n={n}")));
    drop(line);
    assert_eq!(dump.succeeds(), ["", ""]);
}

#[test]
fn ctrl_c_ends_a_capture_and_keeps_it() {
    let board = Board::new();
    let bytes = board.bytes(&format!("boot 0 {}", steps(0..50)));
    let mut command = tracekit("summary", "-");
    let (reader, mut writer) = std::io::pipe().unwrap();
    let mut summary = Live::start(command.stdin(Stdio::from(reader)));
    // Once a pipe has taken more than it holds, the command is reading.
    writer.write_all(&[bytes, b"console\n".repeat(1 << 15)].concat()).unwrap();
    summary.interrupt();
    let [text, messages] = summary.succeeds();
    assert!(text.contains("50 events") && messages.is_empty(), "{text}{messages}");
}

#[test]
fn a_followed_summary_keeps_a_table_of_load() {
    let board = Board::new();
    let start = "boot 0 task 1 pump task 2 idle switch 1 at 250 switch 2 at 1000 switch 1 drain";
    let (first, all) = (board.bytes(start), board.bytes(&format!("{start} at 2000 step 1 drain")));
    let (mut line, mut summary) = listen("summary", &["--follow"]);
    line.write_all(&first).unwrap();
    wait_for(&summary.messages, "pump  25.0%    250 us  25.0%");
    line.write_all(&all[first.len()..]).unwrap();
    wait_for(&summary.messages, "pump  100.0%   1.25 ms  62.5%");
    summary.interrupt();
    assert!(summary.succeeds()[0].contains("pump   1.25 ms  62.5%"));
}
