//! What the command says of the FreeRTOS example, as `make firmware` runs it under QEMU.

use super::board::summary_of;
use crate::support::*;
use crate::targets::archive;
use serde_json::Value;
use std::process::Command;

#[test]
fn the_example_gives_its_load_its_inversion_and_its_fault() {
    let directory = built("firmware/freertos");
    if archive("thumbv7em-none-eabihf", &["arm-none-eabi-gcc", "qemu-system-arm"]).is_none() {
        return;
    }
    let mut make = Command::new("make");
    let shown = run(make.arg("firmware-freertos").env_remove("MAKEFLAGS").current_dir(repository())).ok();
    assert!(
        shown.contains("Priority inversion on bus") && shown.contains("radio (priority 2) ran instead"),
        "{shown}"
    );
    let guide = read(repository().join("docs/firmware.md"));
    let typed: Vec<_> = guide.lines().filter_map(|line| line.strip_prefix("$ tracekit ")).collect();
    assert!(typed.len() >= 3);
    for arguments in typed {
        let mut shell = Command::new("sh");
        run(shell.arg("-c").arg(format!("../../bin/tracekit {arguments}")).current_dir(&directory)).exits(0);
    }
    let [uart, ram, elf] = ["uart.bin", "ram.bin", "app.elf"].map(|name| directory.join(name));

    let summary = summary_of(&uart, &["--symbols", elf.to_str().unwrap()]);
    let (counts, tasks) = (read(directory.join("counts.txt")), summary["tasks"].as_array().unwrap());
    assert_eq!((counts.lines().count(), tasks.len()), (6, 6));
    for (name, time) in counts.lines().map(|line| line.split_once(" ran for ").unwrap()) {
        let own_ns = 1000.0 * time.trim_end_matches(" us").parse::<f64>().unwrap();
        let traced_ns = tasks.iter().find(|task| task["name"] == name).unwrap()["cpu_ns"].as_f64().unwrap();
        assert!((traced_ns / own_ns - 1.0).abs() < 0.02, "{name}: {traced_ns} for {own_ns}");
    }
    assert_eq!(summary["functions"][0]["name"], "work");
    // Each of these tasks is a function of its name, so the samples must give about its share of the time.
    for name in ["radio", "filter"] {
        let figure = |table: &str, member: &str| {
            let row = summary[table].as_array().unwrap().iter().find(|row| row["name"] == name);
            row.unwrap()[member].as_f64().unwrap()
        };
        let sampled_ns = figure("functions", "total") * 1e9 / 331.0;
        assert!((sampled_ns / figure("tasks", "cpu_ns") - 1.0).abs() < 0.25, "{summary}");
    }
    run(&mut tracekit("summary", &uart)).exits(0).says("give its ELF file with --symbols");

    // The mutex has the same three tasks around it, but its holder inherits a priority.
    let report = run(tracekit("locks", "--report").arg(&uart).args(["--format=json", "-o-"])).ok();
    let board = &serde_json::from_str::<Value>(&report).unwrap()["processes"][0];
    let [inversion] = &board["priority_inversions"].as_array().unwrap()[..] else { panic!("{report}") };
    let tasks = [&inversion["waiter"], &inversion["holder"], &inversion["ran_instead"][0]];
    assert_eq!(tasks.map(|task| &task["name"]), ["control", "logger", "radio"]);
    assert_eq!((&inversion["lock"], &inversion["count"]), (&"bus".into(), &10.into()));
    assert!((120_000_000..123_000_000).contains(&tasks[2]["cpu_ns"].as_u64().unwrap()), "{inversion}");
    assert_eq!(
        (&board["locks"][1]["name"], &board["locks"][1]["contended"]),
        (&"settings".into(), &10.into())
    );

    let text = run(tracekit("backtrace", &ram).arg("--symbols").arg(&elf)).ok();
    let (frames, events) = text.split_once("\nLast events:\n").unwrap();
    let frames: Vec<_> = frames.lines().collect();
    assert_eq!(frames[0], "HardFault: an undefined instruction, in monitor");
    assert!(
        frames.len() == 3 && frames[1].contains("check_limits") && frames[2].contains("main.c:"),
        "{text}"
    );
    assert!(
        events.lines().count() == 20 && events.ends_with("monitor takes a notification  task=1  index=0\n"),
        "{text}"
    );

    // Another operand for the trap in `check_limits` moves no function.
    let (scratch, mut bytes) = (scratch(), std::fs::read(&elf).unwrap());
    let (other, at) =
        (scratch.path().join("other.elf"), bytes.windows(2).position(|own| own == [0xff, 0xde]).unwrap());
    bytes[at] = 0;
    std::fs::write(&other, bytes).unwrap();
    let ran = run(tracekit("dump", &uart).arg("--symbols").arg(&other)).says("is of another build");
    assert!(ran.stdout.contains("pc=0x") && !ran.stdout.contains("pc=radio"));
    run(tracekit("backtrace", &ram).arg("--symbols").arg(&other)).exits(1).says("is of another build");
}
