//! Seeded links with `--gc-sections`. Other symbolizers are wrong here, so the truth is planted.

use super::probe::*;
use crate::support::*;
use fastrand::Rng;
use std::fmt::Write;

const FILES: usize = 4;

struct Planted {
    name: String,
    file: usize,
    /// That of the function. Its inlined helper is on the line before.
    line: usize,
    has_dwarf: bool,
}

/// Writes and compiles the files. Sizes repeat, so that removed functions match live ones in start and length.
fn plant(probe: &Probe, compiler: &str, random: &mut Rng) -> Vec<Planted> {
    let (mut live, version) = (Vec::new(), random.u8(4..=5));
    for file in 0..FILES {
        let (has_dwarf, has_sections, is_used) =
            (random.u8(..5) > 0, random.u8(..3) > 0, file == 0 || random.u8(..3) > 0);
        let mut source = String::from("extern volatile int sink;\n");
        for number in 0..random.usize(1..8) {
            let (name, line) = (format!("f{file}_{number}"), 2 * number + 3);
            let mut stores = || {
                (0..[1, 1, 4, 150][random.usize(..4)])
                    .map(|_| format!("sink = {};", random.u8(1..100)))
                    .collect::<String>()
            };
            writeln!(
                source,
                "static inline __attribute__((always_inline)) void in_{name}(void) {{ {} }}",
                stores()
            )
            .unwrap();
            writeln!(source, "void {name}(void) {{ {} in_{name}(); sink = {line}; }}", stores()).unwrap();
            if is_used && (random.bool() || live.is_empty()) {
                live.push(Planted { name, file, line, has_dwarf });
            }
        }
        std::fs::write(probe.path(&format!("{file}.c")), source).unwrap();
        let debug = if has_dwarf { format!("-gdwarf-{version}") } else { String::new() };
        let (level, sections) =
            (["-O0", "-O1", "-Os"][random.usize(..3)], if has_sections { "" } else { "no-" });
        probe.shell(&format!(
            "{compiler} -c {level} {debug} -f{sections}function-sections -fno-ipa-icf {file}.c"
        ));
    }
    let declarations: String = live.iter().map(|function| format!("void {}(void);", function.name)).collect();
    let table: String = live.iter().map(|function| format!("{},", function.name)).collect();
    std::fs::write(
        probe.path("table.c"),
        format!("volatile int sink; {declarations} void *table[] = {{{table}}};"),
    )
    .unwrap();
    probe.shell(&format!("{compiler} -c table.c"));
    live
}

fn check(probe: &Probe, live: &[Planted], context: &str) {
    let symbols = probe.symbols_of("linked");
    let addresses_of = |function: &Planted| {
        let (start, size) = symbols[&function.name][0];
        let start = if context.contains("thumb") { start & !1 } else { start };
        start..start + size
    };
    let (answers, complaints) =
        probe.frames("linked", &live.iter().flat_map(addresses_of).collect::<Vec<_>>());
    assert_eq!(complaints, "", "{context}");
    let mut answers = answers.into_iter();
    for function @ Planted { name, file, line, has_dwarf } in live {
        let at = |line| if *has_dwarf { format!("{file}.c:{line}") } else { "??:0".into() };
        let (own, helper) = ((name.clone(), at(*line)), (format!("in_{name}"), at(line - 1)));
        let mut is_helper_seen = false;
        for (address, frames) in addresses_of(function).zip(&mut answers) {
            // The compiler may leave a helper's instruction outside the helper's range, or the reverse.
            let is_own_line = |location: &String| [&own.1, &helper.1].contains(&location);
            let is_right = match &frames[..] {
                [only] => only.0 == own.0 && is_own_line(&only.1),
                [inner, outer] => *has_dwarf && inner.0 == helper.0 && is_own_line(&inner.1) && *outer == own,
                _ => false,
            };
            assert!(is_right, "{context}: {address:#x} is in {own:?}, not {frames:?}");
            is_helper_seen |= frames[0] == helper;
        }
        assert_eq!(is_helper_seen, *has_dwarf, "{context}: {name}");
    }
}

fn link_at_random(compiler: &str, linkers: &[&str]) {
    let programs = linkers.iter().chain([&compiler]).map(|command| command.split(' ').next().unwrap());
    if !has(&programs.collect::<Vec<_>>()) {
        return;
    }
    let probe = Probe::new();
    for seed in 0..std::env::var("TRACEKIT_LINKS").map_or(6, |count| count.parse().unwrap()) {
        let mut random = Rng::with_seed(seed);
        let live = plant(&probe, compiler, &mut random);
        let mut objects: Vec<_> = (0..FILES).map(|file| format!("{file}.o")).collect();
        random.shuffle(&mut objects);
        for linker in linkers {
            probe.shell(&format!(
                "{linker} --gc-sections -e table -u table {} table.o -o linked",
                objects.join(" ")
            ));
            check(&probe, &live, &format!("seed {seed}, {compiler}, {linker}"));
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn live_code_keeps_its_lines_on_the_host() {
    let linkers =
        ["ld -pie", "ld.gold -pie", "ld.lld -pie", "ld.mold -pie", "ld -Ttext=0", "ld.gold -Ttext=0"];
    link_at_random("cc -fPIE", &linkers);
}

#[test]
fn live_code_keeps_its_lines_in_flash_at_address_zero() {
    let linkers = [
        "arm-none-eabi-ld -Ttext=0",
        "arm-none-eabi-ld -Ttext=0xc0",
        "arm-linux-gnueabihf-ld.gold -Ttext=0",
        "ld.lld -Ttext=0",
    ];
    link_at_random("arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb", &linkers);
}

#[test]
fn a_removed_namesake_of_the_function_at_zero_lends_it_no_lines() {
    if !has(&["arm-none-eabi-gcc"]) {
        return;
    }
    let probe = Probe::new();
    for (dead, live, location) in [("static", "static", "live.c:2"), ("__attribute__((weak))", "", "??:0")] {
        let function =
            |kind| format!("{kind} __attribute__((used)) void init(void) {{ *(volatile int *)4 = 1; }}");
        std::fs::write(probe.path("dead.c"), function(dead) + "\nint kept = 1;").unwrap();
        std::fs::write(
            probe.path("live.c"),
            format!("extern int kept;\n{}\nvoid *table[] = {{init, &kept}};", function(live)),
        )
        .unwrap();
        probe.shell(
            "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -O1 -g -ffunction-sections -nostdlib \
             -Wl,--gc-sections,-Ttext=0,-e,table dead.c live.c -o linked",
        );
        assert_eq!(probe.frames("linked", &[0]).0[0], [("init".into(), location.into())]);
    }
}

#[test]
fn folded_functions_keep_a_name_and_a_line_that_belong_together() {
    let probe = Probe::new();
    let source = "volatile int sink;\nvoid zeta(void) { sink = 1; }\nvoid eta(void) { sink = 1; }\nvoid start(void) { zeta(); eta(); }";
    std::fs::write(probe.path("twins.c"), source).unwrap();
    probe.shell("cc -c -O0 -g -ffunction-sections twins.c");
    for linker in ["ld.gold", "ld.lld", "ld.mold"].into_iter().filter(|linker| has(&[linker])) {
        probe.shell(&format!("{linker} --icf=all -e start twins.o -o linked"));
        let symbols = probe.symbols_of("linked");
        let start = symbols.get("zeta").or(symbols.get("eta")).unwrap()[0].0;
        let answer =
            run(tracekit("symbolize", probe.path("linked")).args(["--format=tsv", &format!("{start:x}")]))
                .ok();
        let (name, line) = (table(&answer)[0][1], table(&answer)[0][7].rsplit(':').next().unwrap());
        assert!([("zeta", "2"), ("eta", "3")].contains(&(name, line)), "{linker}: {answer}");
    }
}
