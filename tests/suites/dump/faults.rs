//! `tracekit backtrace`, on faults under QEMU.

use crate::support::*;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const SOURCE: &str = "tests/c/cortex-m/backtrace.c";

/// The processor's options, the machine, and where its flash and RAM are.
type Board = (&'static str, &'static str, u32, u32);
const M0: Board = ("-mcpu=cortex-m0", "microbit -global nrf51-soc.sram-size=131072", 0, 0x2000_0000);
const M4: Board = ("-mcpu=cortex-m4 -mfloat-abi=hard", "mps2-an386", 0, 0x2000_0000);
const M33: Board = ("-mcpu=cortex-m33 -mfloat-abi=hard", "mps2-an505", 0x1000_0000, 0x3800_0000);

struct Firmware {
    directory: TempDir,
    elf: PathBuf,
    board: Board,
}

impl Firmware {
    fn build(board: Board, options: &str) -> Option<Self> {
        Self::of(SOURCE, board, options)
    }

    fn of(source: &str, board: Board, options: &str) -> Option<Self> {
        let directory = has(&["arm-none-eabi-gcc", "qemu-system-arm"]).then(scratch)?;
        let (elf, mut compiler) = (directory.path().join("app.elf"), Command::new("arm-none-eabi-gcc"));
        compiler.args(
            "-mthumb -ffunction-sections -Iinclude -Wall -Wextra -Werror -nostartfiles --specs=nano.specs"
                .split(' '),
        );
        compiler.arg(format!(
            "-Wl,--gc-sections,--defsym=flash_start={},--defsym=ram_start={}",
            board.2, board.3
        ));
        compiler.args(board.0.split(' ').chain(options.split(' '))).args([
            "-Ttests/c/cortex-m/link.ld",
            source,
            "-o",
        ]);
        run(compiler.arg(&elf).current_dir(repository())).ok();
        Some(Self { directory, elf, board })
    }

    fn dump(&self, scene: &str) -> PathBuf {
        let mut qemu = Command::new("timeout");
        qemu.args(["60", "qemu-system-arm", "-M"]).args(self.board.1.split(' '));
        qemu.args(
            "-icount shift=6 -display none -monitor none -serial none -kernel app.elf -semihosting-config"
                .split(' '),
        );
        run(qemu.arg(format!("enable=on,target=native,arg={scene}")).current_dir(&self.directory)).ok();
        self.directory.path().join("ram.bin")
    }

    fn backtrace(&self, scene: &str) -> Ran {
        run(tracekit("backtrace", self.dump(scene)).arg("--symbols").arg(&self.elf))
    }
}

/// The functions, with `|` where an exception came.
fn outline(text: &str) -> String {
    let word = |line| match str::split_whitespace(line).collect::<Vec<_>>()[..] {
        [number, _, _, "(inlined)", ..] if number.starts_with('#') => None,
        [number, _, name, "(guess)", ..] if number.starts_with('#') => Some(format!("{name}?")),
        [number, _, name, ..] if number.starts_with('#') => Some(name.to_string()),
        ["Interrupted", "by", exception] => Some(format!("|{exception}|")),
        _ => None,
    };
    text.lines().filter_map(word).collect::<Vec<_>>().join(" ")
}

fn unwinds(board: Board, options: &str) {
    let Some(firmware) = Firmware::build(board, options) else { return };
    for (stack, outermost) in [("main", "reset"), ("task", "task")] {
        for fpu in ["integer", "float"] {
            for (place, between) in [("thread", ""), ("handler", " on_pendsv |PendSV| pend")] {
                let text = firmware.backtrace(&format!("{stack}-{fpu}-{place}")).ok();
                assert_eq!(
                    outline(&text),
                    format!("leaf variable large{between} work {outermost}"),
                    "{options}\n{text}"
                );
            }
        }
    }
    for (scene, innermost) in [("assembly", "in_assembly"), ("null", "vectors")] {
        let text = firmware.backtrace(scene).ok();
        let expected = format!("{innermost} variable large work reset");
        assert_eq!(outline(&text).replace("??", "vectors"), expected, "{options}\n{text}");
    }
}

#[test]
fn debug_frame_leads_through_calls_and_exceptions() {
    [(M0, "-g -Os"), (M4, "-g -O2"), (M33, "-g -gz -O0")]
        .into_iter()
        .for_each(|(board, options)| unwinds(board, options));
}

#[test]
fn so_does_exidx() {
    [(M0, "-funwind-tables -O1"), (M4, "-funwind-tables -O2")]
        .into_iter()
        .for_each(|(board, options)| unwinds(board, options));
}

#[test]
#[ignore = "slow; part of make test-full"]
fn a_stack_is_unwound_from_any_instruction() {
    let is_whole =
        regex_lite::Regex::new(r"^((((((memcpy )?d |(__\w+ )+)?c |(__\w+ )+)?b )?a )?reset)$").unwrap();
    for (board, options) in
        [(M0, "-g -Os"), (M0, "-funwind-tables -O1"), (M4, "-g -O2"), (M4, "-funwind-tables -O2")]
    {
        let Some(firmware) = Firmware::of("tests/c/cortex-m/interrupted.c", board, options) else { return };
        for cycles in 20..300 {
            let text = firmware.backtrace(&cycles.to_string()).ok();
            assert!(is_whole.is_match(&outline(&text).replace('?', "")), "{options}, {cycles}:\n{text}");
        }
    }
}

#[test]
fn the_cause_and_the_lines_are_given_to_people_and_to_c() {
    let Some(firmware) = Firmware::build(M4, "-g -O2") else { return };
    let source = read(repository().join(SOURCE));
    let lines = ["leaf", "choose", "variable"].map(|name| {
        (name, 1 + source.lines().position(|line| line.contains(&format!("line: {name} "))).unwrap())
    });
    let text = firmware.backtrace("main").ok();
    assert!(text.starts_with("HardFault: an undefined instruction\n"), "{text}");
    for (shown, (name, line)) in text.lines().skip(1).zip(lines) {
        assert!(shown.contains(name) && shown.ends_with(&format!("backtrace.c:{line}")), "{text}");
    }

    let [raw, hex, program] =
        ["ram.bin", "ram.hex", "frames"].map(|name| firmware.directory.path().join(name));
    run(Command::new("objcopy").args(["-Ibinary", "-Oihex"]).args([&raw, &hex])).ok();
    assert_eq!(run(tracekit("backtrace", &hex).arg("--symbols").arg(&firmware.elf)).ok(), text);

    run(compiler("tests/c/fault_frames.c", &program)
        .arg(built("lib/libtracekit-analysis.a"))
        .args(["-ldl", "-lm"]))
    .ok();
    let from_c = run(Command::new(&program).args([&raw, &firmware.elf])).ok();
    let expected =
        format!("leaf:{} HardFault: an undefined instruction\nchoose:{}\n", lines[0].1, lines[1].1);
    assert!(from_c.starts_with(&expected) && from_c.lines().count() == text.lines().count() - 1, "{from_c}");
    run(Command::new(&program).arg(firmware.dump("smash")).arg(&firmware.elf)).exits(3).says("overwritten");
    std::fs::write(&raw, [0; 4096]).unwrap();
    run(Command::new(&program).args([&raw, &firmware.elf])).exits(2).says("no fault");
}

#[test]
fn what_cannot_be_known_is_said() {
    let (Some(firmware), Some(other)) = (Firmware::build(M4, "-g -O2"), Firmware::build(M4, "-g -O0")) else {
        return;
    };
    let smashed = firmware.backtrace("smash").exits(3).stdout;
    assert!(outline(&smashed) == "leaf variable" && smashed.contains("has been overwritten"), "{smashed}");
    assert!(firmware.backtrace("smash-zeros").exits(3).stdout.contains("return address is 0"));
    let wild = firmware.backtrace("task-wild").exits(3).stdout;
    assert!(outline(&wild).is_empty() && wild.contains("could not push its registers"), "{wild}");

    let dump = firmware.dump("main");
    let backtrace = |elf: &std::path::Path| run(tracekit("backtrace", &dump).arg("--symbols").arg(elf));
    backtrace(&other.elf).exits(1).says("is of another build");
    backtrace(&data("maps/gnu-2.40-cortex-m.map")).exits(1).says("needs the ELF file");
    let bytes = std::fs::read(&dump).unwrap();
    std::fs::write(&dump, &bytes[..bytes.len() / 2]).unwrap();
    assert!(backtrace(&firmware.elf).exits(3).stdout.contains("is not in the dump"));
    std::fs::write(&dump, &bytes[bytes.len() / 2..]).unwrap();
    backtrace(&firmware.elf).exits(1).says("it records no fault");
}
