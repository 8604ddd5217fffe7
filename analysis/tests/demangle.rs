//! The demangler against a table of known names, against the real c++filt, and against hostile names.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const TABLE: &str = include_str!("../../tests/data/demangle/names.tsv");
const STACK_BYTES: usize = 200 * 1024;
const MAX_OUTPUT: usize = 1 << 20;

fn demangle(name: &str) -> String {
    String::from_utf8(tracekit_analysis::symbolizer::demangle(name.as_bytes()).into_owned()).unwrap()
}

/// Each name and its spelling.
fn table() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(|row| row.split_once('\t').unwrap_or((row, row)))
}

fn run(command: &mut Command, input: &str) -> String {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()).unwrap());
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The C++ names in both symbol tables of a file.
fn cpp_names(file: &Path) -> BTreeSet<String> {
    let listing =
        run(Command::new("nm").arg("-p").arg(file), "") + &run(Command::new("nm").arg("-pD").arg(file), "");
    let names = listing.lines().filter_map(|line| line.rsplit(' ').next()?.split('@').next());
    // Node has Rust code too, whose older names end in a hash.
    let is_rust =
        |name: &str| name.rfind("17h").is_some_and(|at| name.as_bytes().get(at + 19) == Some(&b'E'));
    names.filter(|name| name.starts_with("_Z") && !is_rust(name)).map(String::from).collect()
}

fn assert_agrees_with_cxxfilt(names: BTreeSet<String>, at_least: usize) {
    let names = Vec::from_iter(names);
    let spellings = run(Command::new("c++filt").arg("--no-recurse-limit"), &(names.join("\n") + "\n"));
    assert_eq!(spellings.lines().count(), names.len());
    // Where c++filt gives up, there is nothing to compare with.
    let pairs: Vec<_> = names.iter().zip(spellings.lines()).filter(|(name, theirs)| name != theirs).collect();
    assert!(pairs.len() >= at_least, "only {} names", pairs.len());
    let different: Vec<_> = pairs.iter().filter(|(name, theirs)| demangle(name) != *theirs).collect();
    assert!(
        different.len() * 1000 <= pairs.len(),
        "{} of {} names differ, such as {:#?}",
        different.len(),
        pairs.len(),
        &different[..different.len().min(5)]
    );
}

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

/// The substitution for the candidate with this index.
fn substitution(index: usize) -> String {
    let Some(mut rest) = index.checked_sub(1) else { return "S_".into() };
    let mut digits = String::new();
    while digits.is_empty() || rest > 0 {
        digits.insert(0, char::from_digit(rest as u32 % 36, 36).unwrap().to_ascii_uppercase());
        rest /= 36;
    }
    format!("S{digits}_")
}

#[test]
fn known_names_are_spelled_right() {
    for (name, expected) in table() {
        assert_eq!(demangle(name), expected, "{name}");
    }
}

#[test]
fn libstdcxx_agrees_with_cxxfilt() {
    let library = run(Command::new("c++").arg("-print-file-name=libstdc++.a"), "");
    assert_agrees_with_cxxfilt(cpp_names(Path::new(library.trim())), 5_000);
}

#[test]
fn node_agrees_with_cxxfilt() {
    // Some distributions build the program as a stub around libnode.
    let script = "[process.execPath, ...process.report.getReport().sharedObjects.filter(f => /libnode/.test(f))].join('\\n')";
    let files = run(Command::new("node").args(["-p", script]), "");
    assert_agrees_with_cxxfilt(
        files.lines().map(PathBuf::from).flat_map(|file| cpp_names(&file)).collect(),
        10_000,
    );
}

#[test]
fn deep_nesting_fits_a_small_stack() {
    // What precedes the nest, what opens a level, the innermost part, what closes a level, and what follows.
    const NESTS: &[[&str; 5]] = &[
        ["_Z1f", "P", "i", "", ""],
        ["_Z1f", "RK", "i", "", ""],
        ["_Z1f", "A1_", "i", "", ""],
        ["_Z1f", "PFv", "i", "E", ""],
        ["_Z1f", "F", "i", "vE", ""],
        ["_Z1f", "PDw", "i", "EFvvE", ""],
        ["_Z1f", "M", "1A", "i", ""],
        ["_Z1f", "Dp", "i", "", ""],
        ["_Z1f", "U1qI", "i", "Ei", ""],
        ["_Z1f", "1AI", "i", "E", ""],
        ["_Z1f", "N1A1BI", "i", "EE", ""],
        ["_Z1f", "N1AUl", "i", "E_E", ""],
        ["_Z1f", "N1Acv", "i", "E", ""],
        ["_Z1f", "DTst", "i", "E", ""],
        ["_Z1f", "DTsr1AI", "i", "E1xE", ""],
        ["_Z1fI", "J", "i", "E", "Evv"],
        ["_Z1fI", "L_Z1gI", "i", "EvvE", "Evv"],
        ["_Z1fIX", "ng", "Li1E", "", "EEvv"],
        ["_Z1fIX", "cl1g", "Li1E", "E", "EEvv"],
        ["_Z1fIX", "flpl", "Li1E", "", "EEvv"],
        ["_Z1fIX", "nw_ipi", "Li1E", "E", "EEvv"],
        ["_Z1fIX", "dxLi1E", "Li1E", "", "EEvv"],
        ["_Z1fIX", "sPXsp", "Li1E", "EE", "EEvv"],
        ["_ZN1AUl", "Tt", "Ty", "E", "vE_E"],
        ["_ZN", "1a", "1b", "", "E"],
        ["_Z", "Z", "1fv", "E1gv", ""],
        ["_Z", "Th0_", "1fv", "", ""],
        ["_Z1fv", ".a", "", "", ""],
    ];
    on_small_stack(|| {
        for [before, open, inner, close, after] in NESTS {
            let nest = |depth| format!("{before}{}{inner}{}{after}", open.repeat(depth), close.repeat(depth));
            assert_ne!(demangle(&nest(2)), nest(2));
            // Some depths pass the parser and then reach the printer's limit.
            for depth in (10..300).step_by(7) {
                assert!(demangle(&nest(depth)).len() <= MAX_OUTPUT);
            }
            assert_eq!(demangle(&nest(5_000)), nest(5_000));
        }
    });
}

#[test]
fn names_that_explode_stay_mangled() {
    // Each parameter is twice as long as the one before.
    let doubling = |levels| {
        let parameters = (1..levels).map(|level| format!("S_I{0}{0}E", substitution(level)));
        format!("_Z1f1AIiE{}", String::from_iter(parameters))
    };
    assert_eq!(demangle(&doubling(2)), "f(A<int>, A<A<int>, A<int> >)");
    assert_eq!(demangle(&doubling(60)), doubling(60));

    // The same inside the expansion of an empty pack, which takes time and leaves no output.
    let unseen = format!(
        "_Z1fIJEEvDpFvT_1AIiE{}E",
        String::from_iter((3..60).map(|level| format!("S1_I{0}{0}E", substitution(level))))
    );
    assert_eq!(demangle(&unseen), unseen);

    // Each level makes the parser look ahead over all the levels inside it.
    let lookahead = format!("_Z1f{}i{}", "N1AcvT_I".repeat(40), "EE".repeat(40));
    assert_eq!(demangle(&lookahead), lookahead);
}

#[test]
fn mutated_names_never_panic() {
    on_small_stack(|| {
        let names: Vec<&[u8]> = table().map(|(name, _)| name.as_bytes()).collect();
        let mut state = 0x9e37_79b9_7f4a_7c15_u64;
        let mut below = |limit: usize| {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            (state >> 16) as usize % limit
        };
        let mut demangled = 0;
        for _ in 0..30_000 {
            let mut name = names[below(names.len())].to_vec();
            for _ in 0..=below(3) {
                let start = 2 + below(name.len() - 1);
                let end = name.len().min(start + below(4));
                let other = names[below(names.len())];
                let piece = &other[below(other.len())..];
                match below(8) {
                    0 => name.truncate(start),
                    1 => name.insert(start, below(256) as u8),
                    2 => drop(name.splice(start..end, ["é", "4294967295", "\0"][below(3)].bytes())),
                    _ => drop(name.splice(start..end, piece.iter().copied().take(below(12)))),
                }
            }
            let spelling = tracekit_analysis::symbolizer::demangle(&name);
            assert!(spelling.len() <= 1024 * name.len(), "{}", name.escape_ascii());
            demangled += usize::from(*spelling != *name);
        }
        assert!(demangled > 1_000, "only {demangled} mutations reached the printer");
    });
}
