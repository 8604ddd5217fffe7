//! Every address beside llvm-symbolizer.

use super::probe::*;
use crate::support::*;
use std::path::Path;

/// Returns how many addresses had an inlined call.
fn compare(probe: &Probe, file: &str) -> usize {
    let (addresses, mut inlined) = (probe.text_of(file).collect::<Vec<_>>(), 0);
    let symbols = probe.symbols_of(file);
    for addresses in addresses.chunks(1 << 20) {
        let ((ours, complaints), theirs) =
            (probe.frames(file, addresses), probe.llvm_frames(file, addresses));
        assert_eq!((complaints.as_str(), ours.len(), theirs.len()), ("", addresses.len(), addresses.len()));
        for ((address, ours), mut theirs) in addresses.iter().zip(ours).zip(theirs) {
            let (our_function, their_function) = (ours.last().unwrap(), theirs.last_mut().unwrap());
            // Without DWARF, it takes the file from the symbol table.
            if our_function.1 == "??:0" && their_function.1.ends_with(":0") {
                their_function.1 = "??:0".into();
            }
            if our_function.0 != their_function.0
                && is_alias_or_guess(&symbols, [&our_function.0, &their_function.0])
            {
                their_function.0 = our_function.0.clone();
            }
            assert_eq!(ours, theirs, "{file} at {address:#x}");
            inlined += usize::from(ours.len() > 1);
        }
    }
    inlined
}

/// Either both names have one address, or theirs has no size, which it stretches even past the section's end.
fn is_alias_or_guess(symbols: &SymbolTable, [ours, theirs]: [&str; 2]) -> bool {
    let of = |name| symbols.get(name).map_or(&[][..], Vec::as_slice);
    of(theirs).iter().any(|&(start, size)| size == 0 || of(ours).iter().any(|own| own.0 == start))
}

#[test]
fn every_kind_of_dwarf_from_gcc_agrees() {
    let probe = Probe::new();
    if !has(&["llvm-symbolizer", "c++"]) {
        return;
    }
    for (name, flags) in [
        ("plain", "-O2"),
        ("four", "-Os -gdwarf-4 -gz=zlib -no-pie"),
        ("linked", "-O2 -flto"),
        ("split", "-O2 -gdwarf-4 -gsplit-dwarf"),
        ("wide", "-O1 -gdwarf64"),
    ] {
        probe.shell(&format!("c++ -g {flags} $DATA/orders.cpp -o {name}"));
        assert!(compare(&probe, name) > 300, "{flags}");
    }
}

#[test]
fn rust_agrees() {
    let probe = Probe::new();
    if has(&["llvm-symbolizer"]) {
        std::fs::write(
            probe.path("sum.rs"),
            "fn main() { println!(\"{}\", std::env::args().map(|it| it.len()).sum::<usize>()) }",
        )
        .unwrap();
        probe.shell("rustc -O -g -Cprefer-dynamic -Cdwarf-version=5 -Csplit-debuginfo=packed sum.rs");
        assert!(compare(&probe, "sum") > 100);
    }
}

#[test]
#[ignore = "slow; part of make test-full"]
fn large_programs_agree() {
    let Ok(programs) = std::env::var("TRACEKIT_LARGE_PROGRAMS") else {
        return skip("TRACEKIT_LARGE_PROGRAMS is not set");
    };
    for program in programs.split(':').filter(|_| has(&["llvm-symbolizer"])) {
        assert!(Path::new(program).is_absolute() && compare(&Probe::new(), program) > 10_000);
    }
}
