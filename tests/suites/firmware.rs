//! `make firmware`, what its two boards record, and the port for FreeRTOS.

use crate::items::count;
use crate::perfetto::*;
use crate::support::*;
use crate::targets::{Microcontroller, archive, events_of, from_hex};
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
    let (running, kept) = kept.split_once('\n').unwrap();
    assert!(running.contains("still in "), "{running}");
    let events =
        stream.lines().filter(|line| !line.contains("is named") && !line.contains("still in")).count();
    // After an announcement, packets also restate the running task.
    let sent: Vec<_> = stream.lines().filter(|line| !line.contains("still in")).collect();
    assert!(sent.ends_with(&kept.lines().collect::<Vec<_>>()));
    assert!(overwritten.ends_with(&format!("lost {}", events - kept.lines().count())));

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

/// What tests/freertos/calls.c does once its director runs, less the tasks that become ready.
const KERNEL_EVENTS: &str = include_str!("../freertos/calls.txt");

fn the_port_records_each_kernel_call(target: Option<Microcontroller>, port: &[&str]) {
    let (Some(target), directory) = (target, scratch()) else { return };
    let mut make = Command::new("make");
    let kernel =
        run(make.args(["-s", "freertos-kernel"]).env_remove("MAKEFLAGS").current_dir(repository())).ok();
    let (kernel, program) = (std::path::Path::new(kernel.trim()), directory.path().join("calls.elf"));
    let sources =
        ["tasks.c", "queue.c", "list.c", "event_groups.c", "stream_buffer.c", "portable/MemMang/heap_4.c"];
    let mut linker = target.linker("tests/freertos/calls.c", &program);
    for file in sources.iter().chain(port).map(|file| kernel.join(file)) {
        linker
            .arg("-I")
            .arg(file.parent().unwrap())
            .args((file.extension().unwrap() != "h").then_some(&file));
    }
    linker.args(["-Itests/freertos", "-Wno-error", "-Wl,--gc-sections", "-I"]).arg(kernel.join("include"));
    run(linker.arg(&target.archive).arg("-lgcc")).exits(0);

    let text = run_with_input(&mut tracekit("dump", "-"), &from_hex(&target.run(&program))).ok();
    let events = events_of(&text).into_iter().skip_while(|event| !event.starts_with("switch to director"));
    let events: Vec<_> = events.filter(|event| !event.contains(" is ready")).collect();
    // Only RISC-V records its ticks, which may come anywhere, and only the Cortex-M raises interrupts.
    let (events, tick) = (events.join("\n"), "\nenter tick\nreturn from interrupt");
    assert_eq!(events.matches(tick).count() >= 3, !target.is_arm(), "{text}");
    let wanted = KERNEL_EVENTS.lines().take_while(|line| target.is_arm() || *line != "enter marked");
    assert_eq!(events.replace(tick, ""), wanted.collect::<Vec<_>>().join("\n"), "{text}");
}

#[test]
fn freertos_on_a_cortex_m4() {
    the_port_records_each_kernel_call(Microcontroller::m4(), &["portable/GCC/ARM_CM4F/port.c"]);
}

#[test]
fn freertos_on_risc_v() {
    let chip = "portable/GCC/RISC-V/chip_specific_extensions/RISCV_MTIME_CLINT_no_extensions/any.h";
    let port = ["portable/GCC/RISC-V/port.c", "portable/GCC/RISC-V/portASM.S", chip];
    the_port_records_each_kernel_call(Microcontroller::risc_v(), &port);
}

/// Counts of bytes and of instructions are the same in every run.
#[test]
#[ignore = "builds one more archive; part of make test-full"]
fn the_recorder_is_small_and_quick_on_a_cortex_m3() {
    if archive("thumbv7m-none-eabi", &["arm-none-eabi-gcc", "qemu-system-arm"]).is_none() {
        return;
    }
    let mut make = Command::new("make");
    let ran =
        run(make.args(["-s", "bench-firmware-an385"]).env_remove("MAKEFLAGS").current_dir(repository()))
            .exits(0);
    let report = ran.stdout + &ran.stderr;
    for (what, most) in [
        ("constant declarations, bytes: ", 2800.0),
        ("to record an event: ", 100.0),
        ("to switch tasks: ", 100.0),
        ("to drain it: ", 250.0),
        ("with interrupts masked: ", 200.0),
    ] {
        let figure = report.split_once(what).unwrap().1.split([',', '\n']).next().unwrap();
        assert!(figure.parse::<f64>().unwrap() <= most, "{report}");
    }
}
