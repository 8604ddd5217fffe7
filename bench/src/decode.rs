//! Decoding and converting generated traces, from files in the page cache.

use crate::measure::{Row, built_command, c_path, print_peak_memory};
use crate::peers::{driver, output_of};
use fastrand::Rng;
use std::ffi::c_char;
use std::io::Read;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;
use tracekit_core::Value::{self, Text, U32, U64};
use tracekit_core::rastro::{Encoder, Generation, Origin};

const EVENTS: usize = 6_400_000;
const METHODS: u32 = 500;
const JVM: u64 = 70_000;

unsafe extern "C" {
    fn bench_decode(directory: *const c_char) -> u64;
    fn bench_decode_singly(directory: *const c_char) -> u64;
    fn bench_convert(directory: *const c_char) -> u64;
}

#[derive(Clone, Copy, PartialEq)]
enum Mix {
    /// Every event has two u32.
    Uniform,
    /// A random walk of Java calls and returns, one call in 32 on a new object.
    Java,
}

struct Trace {
    directory: TempDir,
    files: Vec<PathBuf>,
}

impl Trace {
    fn generate(generation: Generation, threads: usize, mix: Mix) -> Self {
        let mut trace =
            Self { directory: tempfile::tempdir().expect("a temporary directory"), files: Vec::new() };
        let mut random = Rng::with_seed(3);
        for thread in 0..threads as u32 {
            let mut depth = 0;
            trace.add_file(generation, JVM + u64::from(thread), EVENTS / threads, |number| {
                let (object, method) = (U32(random.u32(1..20_000)), U32(random.u32(..METHODS)));
                let (kind, fields) = match random.u32(..64) {
                    _ if mix == Mix::Uniform => (65, vec![object, method]),
                    _ if number == 0 => (999, vec![U32(thread + 1), U32(5), U32(0), U32(0), Text(b"worker")]),
                    0..33 if depth > 0 => (66, vec![]),
                    63 => (992, vec![U64(24), object, method, Text(b"com/shop/Basket")]),
                    draw if draw % 2 == 0 => (997, vec![method]),
                    _ => (65, vec![object, method]),
                };
                depth += if kind == 66 { -1 } else { i32::from(kind != 999) };
                (random.u64(1..20), kind, fields)
            });
        }
        trace
    }

    /// `event` gives the microseconds since the one before, the type and the fields.
    fn add_file(
        &mut self,
        generation: Generation,
        id2: u64,
        count: usize,
        mut event: impl FnMut(u32) -> (u64, u16, Vec<Value<'static>>),
    ) {
        let origin = Origin::new(generation, JVM, id2, b"bench").expect("a valid host");
        let (mut bytes, mut ticks) = (Vec::new(), 1_700_000_000 * origin.ticks_per_second);
        let mut encoder = Encoder::begin(&mut bytes, &origin, ticks).expect("a valid origin");
        for number in 0..count as u32 {
            let (microseconds, kind, fields) = event(number);
            ticks += microseconds * origin.ticks_per_second / 1_000_000;
            encoder.event(&mut bytes, ticks, kind, fields.into_iter()).expect("a valid event");
        }
        encoder.end(&mut bytes, ticks).expect("memory");
        let path = self.directory.path().join(format!("rastro-{JVM}-{id2}.rst"));
        std::fs::write(&path, bytes).expect("room for the trace");
        self.files.push(path);
    }

    fn decode(&self) -> u64 {
        // SAFETY: a C string.
        unsafe { bench_decode(c_path(self.directory.path()).as_ptr()) }
    }

    fn decode_singly(&self) -> u64 {
        // SAFETY: a C string.
        unsafe { bench_decode_singly(c_path(self.directory.path()).as_ptr()) }
    }

    /// The floor: getting the bytes, and nothing else.
    fn read_only(&self) -> Option<u64> {
        let mut buffer = [0; 1 << 16];
        for mut file in self.files.iter().map(|path| std::fs::File::open(path).expect("a file just written"))
        {
            while file.read(&mut buffer).expect("a readable file") > 0 {}
        }
        None
    }
}

pub fn run() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let peers = ["LIBRASTRO_G1", "LIBRASTRO_G2"]
        .map(|variable| driver("librastro", "rastro", variable, directory.path()));
    for (threads, mix, name, target) in [
        (1, Mix::Uniform, "one file, two u32 each", 10.0),
        (1, Mix::Java, "one file, Java events", 10.0),
        (64, Mix::Uniform, "64 merged, two u32 each", 5.0),
        (64, Mix::Java, "64 merged, Java events", 5.0),
    ] {
        for (generation, librastro) in [Generation::G1, Generation::G2].into_iter().zip(&peers) {
            let (trace, work) =
                (Trace::generate(generation, threads, mix), format!("decode {generation:?}, {name}"));
            let floor = Row { work: &work, peer: "read(2) alone", target: None, operations: EVENTS };
            match librastro {
                Some(peer) => Row { peer: "librastro", target: Some(target), ..floor }.compare(
                    || trace.decode(),
                    || output_of(Command::new(peer).args(&trace.files)).parse().expect("a sum"),
                ),
                None => floor.beside_floor(|| Some(trace.decode()), || trace.read_only()),
            }
            Row { work: "  the same", peer: "tk_reader_next", ..floor }
                .compare(|| trace.decode(), || trace.decode_singly());
        }
    }
}

pub fn run_conversion() {
    let mut trace = Trace::generate(Generation::G1, 8, Mix::Java);
    trace.add_file(Generation::G1, 1234, METHODS as usize + 1, |number| match number.checked_sub(1) {
        None => (0, 554, vec![U32(0), Text(b"com/shop/Basket")]),
        Some(method) => (0, 555, vec![U32(method), U32(0), U32(1), Text(b"addItem")]),
    });
    // SAFETY: a C string.
    let convert = || Some(unsafe { bench_convert(c_path(trace.directory.path()).as_ptr()) });
    let row = Row {
        work: "convert Java, 8 threads, to a null sink",
        peer: "decoding alone",
        target: None,
        operations: EVENTS,
    };
    match std::env::var_os("JRASTRO_READ") {
        Some(converter) => {
            // Its output has a fixed name, and it needs a sync file.
            let directory = tempfile::tempdir().expect("a temporary directory");
            std::os::unix::fs::symlink("/dev/null", directory.path().join("rastros.trace")).expect("a link");
            let mut command = Command::new(converter);
            command.arg("/dev/null").args(&trace.files).current_dir(&directory);
            Row { peer: "JRastro_read", target: Some(10.0), ..row }
                .beside_floor(convert, || Some(output_of(&mut command)).and(None));
            let mut ours = Command::new(built_command());
            ours.args(["convert", "-o/dev/null"]).arg(trace.directory.path());
            Row { work: "  the same by the command", peer: "JRastro_read", target: Some(10.0), ..row }
                .beside_floor(
                    || Some(output_of(&mut ours)).and(None),
                    || Some(output_of(&mut command)).and(None),
                );
        }
        None => {
            println!("(not beside JRastro: set JRASTRO_READ to its converter)");
            row.beside_floor(convert, || Some(trace.decode()).and(None));
        }
    }
    print_peak_memory(
        "  its peak memory",
        &["convert".as_ref(), trace.directory.path(), "-o/dev/null".as_ref()],
        64.0,
    );
}
