//! Saved JSON reports of `tracekit locks`, and the reports made from them.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracekit_analysis::locks::fuzzing::saved_report(bytes));
