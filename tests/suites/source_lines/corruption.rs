//! Ruined debug information costs lines, and never the process or the function's name.

use super::probe::*;
use crate::support::*;

#[test]
fn ruined_bytes_give_a_status() {
    const TK_DAMAGED: &str = "15 ";
    let probe = Probe::new();
    let mut random = fastrand::Rng::with_seed(1);
    for flags in ["-gdwarf-5", "-gdwarf-4", "-gz"] {
        let sections = probe
            .shell(&format!("cc -O2 -g {flags} -shared -fPIC $DATA/shapes.c -o whole; readelf -SW whole"));
        let debug_bytes: Vec<_> = (sections.split(" .debug_").skip(1))
            .map(|rest| rest.split_whitespace().collect::<Vec<_>>())
            .flat_map(|words| hex(words[3]) as usize..(hex(words[3]) + hex(words[4])) as usize)
            .collect();
        let (whole, (start, size)) =
            (std::fs::read(probe.path("whole")).unwrap(), probe.symbols_of("whole")["outer"][0]);
        let mut damaged = 0;
        for _ in 0..100 {
            let mut bytes = whole.clone();
            for _ in 0..4 {
                bytes[debug_bytes[random.usize(..debug_bytes.len())]] =
                    [0, 0x80, 0xff, random.u8(..)][random.usize(..4)];
            }
            std::fs::write(probe.path("ruined"), bytes).unwrap();
            let (answers, complaints) = probe.frames("ruined", &(start..start + size).collect::<Vec<_>>());
            assert!(
                complaints.lines().all(|line| line.starts_with(TK_DAMAGED) && line.contains("ruined")),
                "{complaints}"
            );
            assert!(answers.iter().all(|frames| frames.last().unwrap().0 == "outer"));
            damaged += usize::from(!complaints.is_empty());
        }
        assert!(damaged > 20, "{flags}: {damaged}");
    }
}

#[test]
fn the_command_warns_once_and_keeps_the_names() {
    let probe = Probe::new();
    probe.shell("cc -O2 -g -shared -fPIC $DATA/shapes.c -o app; echo junk > junk; objcopy --update-section .debug_info=junk app");
    let ran = run(tracekit("symbolize", probe.path("app")).args(["--name=outer", "--name=hidden"])).exits(0);
    assert!(ran.stdout.contains("  outer  ") && ran.stderr.lines().count() == 1);
    ran.says(".debug_info: byte 0: a unit is cut short");
}

#[test]
fn a_separate_debug_file_that_is_cut_is_reported_and_a_pipe_is_passed_over() {
    let probe = Probe::new();
    probe.shell(
        "cc -O1 -g -shared -fPIC $DATA/shapes.c -o whole; objcopy --only-keep-debug whole app.debug
         objcopy --strip-all --add-gnu-debuglink=app.debug whole app; truncate -s 1000 app.debug",
    );
    let outer = [probe.symbols_of("whole")["outer"][0].0];
    let (answers, complaints) = probe.frames("app", &outer);
    assert!(answers[0][0].0 == "outer" && complaints.contains("its debug file: byte"), "{complaints}");
    probe.shell("rm app.debug; mkfifo app.debug");
    assert_eq!(probe.frames("app", &outer), (answers, String::new()));
}
