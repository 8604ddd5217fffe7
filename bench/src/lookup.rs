//! Lookups of random addresses, beside `partition_point` and blazesym.

use crate::measure::Row;
use crate::peers::output_of;
use blazesym::symbolize::source::{Elf, Source};
use blazesym::symbolize::{Input, Symbolizer};
use fastrand::Rng;
use std::ffi::{CString, c_char, c_void};
use std::fmt::Write;
use std::process::Command;

const QUERIES: usize = 2_000_000;

#[repr(C)]
struct CRange {
    start: u64,
    size: u64,
    name: *const c_char,
}

unsafe extern "C" {
    fn bench_build(ranges: *const CRange, count: usize) -> *mut c_void;
    fn bench_lookup_each(table: *const c_void, addresses: *const u64, count: usize) -> u64;
    fn bench_index_each(table: *const c_void, addresses: *const u64, count: usize) -> u64;
    fn bench_lookup_batch(table: *const c_void, addresses: *const u64, count: usize) -> u64;
}

struct Function {
    start: u64,
    size: u64,
    name: CString,
}

/// Sizes are log-normal around 110 bytes, as in real programs, and starts are aligned to 16.
pub fn function_size(random: &mut Rng) -> u64 {
    let normal = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    (4.7 + 1.2 * normal).exp() as u64 + 1
}

struct Workload {
    functions: Vec<Function>,
    /// The peer searches a bare array, which is its best case.
    starts: Vec<u64>,
    ends: Vec<u64>,
    addresses: Vec<u64>,
    table: *mut c_void,
}

impl Workload {
    fn new(count: usize, modules: usize) -> Self {
        let (mut random, mut functions, mut next) = (Rng::with_seed(1), Vec::new(), 0x10000);
        for number in 0..count {
            if number > 0 && number % (count / modules) == 0 {
                next += random.u64(1..1 << 24) << 12;
            }
            let (size, name) =
                (function_size(&mut random), CString::new(format!("function_{number}")).expect("no NUL"));
            functions.push(Function { start: next, size, name });
            next += size.next_multiple_of(16);
        }
        // Any function is as likely as any other, and an address may fall in its padding.
        let addresses = std::iter::repeat_with(|| {
            let function = &functions[random.usize(..count)];
            function.start + random.u64(..function.size.next_multiple_of(16))
        });
        let addresses = addresses.take(QUERIES).collect();
        let ranges: Vec<_> = functions
            .iter()
            .map(|f| CRange { start: f.start, size: f.size, name: f.name.as_ptr() })
            .collect();
        // SAFETY: a live array and its length.
        let table = unsafe { bench_build(ranges.as_ptr(), ranges.len()) };
        let (starts, ends) =
            functions.iter().map(|function| (function.start, function.start + function.size)).unzip();
        Self { functions, starts, ends, addresses, table }
    }

    fn preceding(&self, address: u64) -> Option<usize> {
        self.starts.partition_point(|&start| start <= address).checked_sub(1)
    }

    fn our_records(&self) -> u64 {
        // SAFETY: a live table, and a live array with its length.
        unsafe { bench_lookup_each(self.table, self.addresses.as_ptr(), QUERIES) }
    }

    fn compare_with_binary_search(&self, name: &str, batch_target: f64) {
        let (work, peer) = (format!("lookup, {name}, batch"), "partition_point");
        let index = |&address: &u64| {
            self.preceding(address)
                .filter(|&at| address < self.ends[at])
                .map_or(u32::MAX.into(), |at| at as u64)
        };
        Row { work: &work, peer, target: Some(batch_target), operations: QUERIES }.compare(
            // SAFETY: a live table, and a live array with its length.
            || unsafe { bench_lookup_batch(self.table, self.addresses.as_ptr(), QUERIES) },
            || self.addresses.iter().map(index).sum(),
        );
        Row { work: &format!("lookup, {name}, singly"), peer, target: Some(3.0), operations: QUERIES }
            .compare(
                // SAFETY: a live table, and a live array with its length.
                || unsafe { bench_index_each(self.table, self.addresses.as_ptr(), QUERIES) },
                || self.addresses.iter().map(index).sum(),
            );
        let record = |&address: &u64| {
            let function =
                Some(&self.functions[self.preceding(address)?]).filter(|f| address - f.start < f.size)?;
            Some(function.start + function.name.count_bytes() as u64)
        };
        Row { work: "  the same, with the record", peer, target: Some(3.0), operations: QUERIES }
            .compare(|| self.our_records(), || self.addresses.iter().filter_map(record).sum());
    }

    /// blazesym reads the same ranges from an ELF symbol table, in batches, with every extra turned off.
    fn compare_with_blazesym(&self) {
        let directory = tempfile::tempdir().expect("a temporary directory");
        let (assembly, elf) = (directory.path().join("functions.s"), directory.path().join("functions"));
        let mut text = String::from(".text\n");
        for Function { size, name, .. } in &self.functions {
            let name = name.to_string_lossy();
            _ = writeln!(
                text,
                ".balign 16\n.type {name}, %function\n{name}: .skip {size}\n.size {name}, {size}"
            );
        }
        std::fs::write(&assembly, text).expect("room for the assembly");
        output_of(
            Command::new("cc")
                .args(["-nostdlib", "-static", "-Wl,-Ttext=0x10000,-e0,--build-id=none", "-o"])
                .arg(&elf)
                .arg(assembly),
        );

        let symbolizer = Symbolizer::builder()
            .enable_code_info(false)
            .enable_inlined_fns(false)
            .enable_demangling(false)
            .enable_auto_reload(false)
            .build();
        let mut source = Elf::new(elf);
        source.debug_syms = false;
        let source = Source::Elf(source);
        let batch = |addresses: &[u64]| -> u64 {
            let found =
                symbolizer.symbolize(&source, Input::VirtOffset(addresses)).expect("a readable ELF file");
            found
                .iter()
                .filter_map(|found| found.as_sym())
                .map(|symbol| symbol.addr + symbol.name.len() as u64)
                .sum()
        };
        Row {
            work: "  the same, with the record",
            peer: "blazesym",
            target: Some(10.0),
            operations: QUERIES,
        }
        .compare(|| self.our_records(), || self.addresses.chunks(1024).map(batch).sum());
    }
}

pub fn run() {
    Workload::new(1_000_000, 20).compare_with_binary_search("1M ranges in 20 modules", 10.0);
    let small = Workload::new(10_000, 1);
    small.compare_with_binary_search("10k ranges", 3.0);
    small.compare_with_blazesym();
}
