//! C++ and Rust names.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in bytes.split(u8::is_ascii_whitespace) {
        assert_eq!(tracekit_analysis::symbolizer::demangle(name).is_empty(), name.is_empty());
    }
});
