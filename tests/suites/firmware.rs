//! `make firmware`, and what its two boards record.

use crate::items::count;
use crate::perfetto::*;
use crate::support::*;
use crate::targets::archive;
use crate::viewers::*;
use std::process::Command;

fn runs_and_names_its_fault(board: &str, triple: &str) {
    let directory = built("firmware").join(board);
    if archive(triple, &["arm-none-eabi-gcc", "qemu-system-arm"]).is_none() || !has_viewers() {
        return;
    }
    let mut make = Command::new("make");
    run(make.arg(format!("firmware-{board}")).env_remove("MAKEFLAGS").current_dir(repository()))
        .says("hard fault in calibrate\n")
        .ok();

    let dump = |file: &str| {
        run(tracekit("dump", directory.join(file)).arg("--symbols").arg(directory.join("sensor.elf"))).ok()
    };
    let (stream, ram) = (dump("uart.bin"), dump("ram.bin"));
    assert!(stream.contains("bus lock  acquired=120  hold_ns=") && stream.contains("level  value=-13\n"));
    assert!(
        stream.lines().last().unwrap().contains("hard fault  pc=calibrate+0x") && !stream.contains("lost")
    );
    let (overwritten, kept) = ram.split_once(": overwritten\n").unwrap();
    let events = stream.lines().filter(|line| !line.contains("is named")).count();
    assert!(
        stream.ends_with(kept) && overwritten.ends_with(&format!("lost {}", events - kept.lines().count()))
    );

    let (elf, other) = (directory.join("sensor.elf"), scratch());
    std::fs::write(other.path().join("board.map"), "0 100000 everything\n").unwrap();
    let with_other = |prefixes: [&str; 2]| {
        let sources = [format!("{}board.map", prefixes[0]), format!("{}{}", prefixes[1], elf.display())];
        run(tracekit("dump", directory.join("ram.bin"))
            .args(sources.iter().flat_map(|source| ["--symbols", source]))
            .current_dir(&other))
    };
    assert!(with_other(["", ""]).says("disagree").ok().contains("pc=0x"));
    assert_eq!(with_other(["1=", "0="]).ok(), ram);

    // The clock wraps on the way, and the timer still comes every 10 ms.
    let ticks = stream.lines().filter(|line| line.ends_with("enter timer"));
    let times: Vec<f64> = ticks.map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
    assert!(
        times.len() == 120 && times.windows(2).all(|pair| (pair[1] - pair[0] - 0.01).abs() < 0.001),
        "{times:?}"
    );

    let drawn = viewed(&directory.join("uart.paje"));
    assert_eq!(drawn.columns("Link", &[5, 6, 7], 1.0), ["reading|timer|filter"; 120]);
    assert_eq!(
        drawn.columns("State", &[0, 6], 1.0).iter().filter(|row| *row == "filter|filtering").count(),
        120
    );
    let instants = viewed(&directory.join("ram.paje")).columns("Event", &[3], 1.0);
    assert_eq!(instants, ["bus lock", "hard fault", "lost events"]);

    if has_perfetto() {
        let items = agrees_in_perfetto(&directory.join("uart.bin"), &["--symbols".as_ref(), elf.as_ref()]);
        assert_eq!(count(&items, "link"), 120);
    }

    // A listener who comes late, in the middle of a packet, still gets names.
    let bytes = std::fs::read(directory.join("uart.bin")).unwrap();
    let late = run_with_input(&mut tracekit("dump", "-"), &bytes[bytes.len() / 2..]).ok();
    assert!(
        late.contains("sent before the capture began")
            && late.contains("switch to filter")
            && !late.contains("type ")
    );
}

#[test]
fn on_a_cortex_m0() {
    runs_and_names_its_fault("microbit", "thumbv6m-none-eabi");
}

#[test]
fn on_a_cortex_m4() {
    runs_and_names_its_fault("mps2", "thumbv7em-none-eabihf");
}
