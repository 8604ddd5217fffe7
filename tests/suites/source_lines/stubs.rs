//! PLT stubs. The truth is where each call in the disassembly goes.

use super::probe::*;
use crate::support::*;

const CALLER: &str = "int first(void), second(void), third(void);
    int (*taken(void))(void) { return third; }
    int caller(void) { return first() + second() + third() + 1; }";

#[test]
fn each_linkers_stubs_are_named_after_their_functions() {
    let probe = Probe::new();
    std::fs::write(probe.path("caller.c"), CALLER).unwrap();
    let mut builds = vec![
        ("aarch64-linux-gnu-", "-mbranch-protection=bti"),
        ("aarch64-linux-gnu-", ""),
        ("arm-linux-gnueabihf-", "-marm"),
    ];
    if cfg!(target_arch = "x86_64") && has(&["ld.gold", "ld.lld", "ld.mold"]) {
        let flags = [
            "",
            "-fcf-protection -Wl,-z,ibtplt",
            "-fuse-ld=gold",
            "-fuse-ld=lld",
            "-fuse-ld=mold",
            "-m32",
            "-Wl,-z,now",
        ];
        builds.extend(flags.map(|flags| ("", flags)));
    }
    for (prefix, flags) in builds.into_iter().filter(|build| has(&[&format!("{}gcc", build.0)])) {
        let listing = probe.shell(&format!(
            "{prefix}gcc -O0 -shared -fPIC -nostdlib {flags} caller.c -o lib
             {prefix}objdump --disassemble=caller --no-show-raw-insn lib; {prefix}strip lib"
        ));
        let calls = listing.lines().filter(|line| !line.contains("get_pc_thunk")).filter_map(|line| {
            let mut words = line.split_whitespace().skip(1);
            ["call", "bl", "blx"].contains(&words.next()?).then(|| hex(words.next().unwrap()) + 4)
        });
        let (answers, _) = probe.frames("lib", &calls.collect::<Vec<_>>());
        let names: Vec<_> = answers.iter().map(|frames| frames[0].0.as_str()).collect();
        assert_eq!(names, ["first@plt", "second@plt", "third@plt"], "{prefix} {flags}");
    }
}
