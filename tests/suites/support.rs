use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Once;
use tempfile::TempDir;
use tracekit_core::Value;
use tracekit_core::rastro::{Encoder, Generation, Origin};
pub use tracekit_tests::repository;

/// A file under build/, which is brought up to date first.
pub fn built(name: &str) -> PathBuf {
    static MAKE: Once = Once::new();
    MAKE.call_once(|| {
        heed_ctrl_c();
        _ = run(Command::new("make").arg("test-build").env_remove("MAKEFLAGS").current_dir(repository())).ok()
    });
    repository().join("build").join(name)
}

/// A shell's background jobs ignore SIGINT, and so would the programs that some tests stop with it.
#[allow(unsafe_code)]
fn heed_ctrl_c() {
    use nix::sys::signal::{SIGINT, SigHandler, signal};
    // SAFETY: the action is no handler.
    unsafe { signal(SIGINT, SigHandler::SigDfl) }.unwrap();
}

pub fn data(name: &str) -> PathBuf {
    repository().join("tests/data").join(name)
}

pub fn skip(reason: &str) {
    // Written past the harness, which hides the output of a test that passes.
    _ = writeln!(
        std::io::stderr(),
        "skipped {}: {reason}",
        std::thread::current().name().unwrap_or("a test")
    );
}

/// Public samples and the original tools' output, which are not part of the repository.
pub fn corpus(name: &str) -> Option<PathBuf> {
    let root = std::env::var_os("TRACEKIT_CORPUS").filter(|root| !root.is_empty());
    if root.is_none() {
        skip("TRACEKIT_CORPUS is not set");
    }
    Some(repository().join(root?).join(name))
}

pub fn is_strict() -> bool {
    std::env::var("STRICT").as_deref() == Ok("1")
}

/// Whether the outside tools are installed. With STRICT=1 they must be.
pub fn has(tools: &[&str]) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let missing = tools
        .iter()
        .find(|tool| !std::env::split_paths(&path).any(|directory| directory.join(tool).is_file()));
    missing.inspect(|tool| report_missing(tool)).is_none()
}

pub fn report_missing(tool: &str) {
    assert!(!is_strict(), "{tool} is missing; run `make deps`");
    skip(&format!("{tool} is missing; run `make deps`"));
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{:.2000}\n{}", self.command, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).stdout
    }

    #[track_caller]
    pub fn says(self, message: &str) -> Self {
        assert!(
            self.stderr.contains(message),
            "{}\nexpected: {message}\nfound: {}",
            self.command,
            self.stderr
        );
        self
    }
}

pub fn run(command: &mut Command) -> Ran {
    run_with_input(command, b"")
}

pub fn run_with_input(command: &mut Command, input: &[u8]) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let status = output.status.code().unwrap_or(-1);
    Ran {
        status,
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
        command: format!("{command:?}"),
    }
}

pub fn tracekit(subcommand: &str, path: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(built("bin/tracekit"));
    command.arg(subcommand).arg(path);
    command
}

/// For a standard stream whose reader has gone.
pub fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

pub fn scratch() -> TempDir {
    TempDir::new().unwrap()
}

pub fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(
        &std::fs::read(&path).unwrap_or_else(|error| panic!("{:?}: {error}", path.as_ref())),
    )
    .into()
}

/// The entries of a directory whose names satisfy `wanted`, sorted. There must be `count` of them.
#[track_caller]
pub fn entries(directory: &Path, count: usize, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| wanted(path.file_name().unwrap().to_str().unwrap()));
    paths.sort();
    assert_eq!(paths.len(), count, "{paths:?}");
    paths
}

/// The cells of a table's rows, without its `#` heading.
pub fn table(text: &str) -> Vec<Vec<&str>> {
    text.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect()).collect()
}

pub fn compiler(source: &str, program: &Path) -> Command {
    let mut command = Command::new("cc");
    command
        .args(["-std=c11", "-O1", "-g", "-pthread", "-Iinclude", source, "-o"])
        .arg(program)
        .current_dir(repository());
    command
}

/// Builds a program of tests/c against the static library.
pub fn compile(name: &str, directory: &Path) -> PathBuf {
    let program = directory.join(name);
    run(compiler(&format!("tests/c/{name}.c"), &program).arg(built("lib/libtracekit.a"))).ok();
    program
}

/// Writes a rastro file from a script of `ticks type fields...`, with `;` between events and fields
/// spelled as `dump --format tsv` does.
pub fn write_trace(
    directory: &Path,
    generation: Generation,
    (host, id1, id2): (&str, u64, u64),
    script: &str,
) {
    let mut bytes = Vec::new();
    let mut encoder =
        Encoder::begin(&mut bytes, &Origin::new(generation, id1, id2, host.as_bytes()).unwrap(), 0).unwrap();
    for event in script.split(';') {
        let words: Vec<&str> = event.split_whitespace().collect();
        let fields = words[2..].iter().map(|field| match field.split_at(2) {
            ("i:", number) => Value::U32(number.parse().unwrap()),
            ("l:", number) => Value::U64(number.parse().unwrap()),
            (_, text) => Value::Text(text.as_bytes()),
        });
        encoder.event(&mut bytes, words[0].parse().unwrap(), words[1].parse().unwrap(), fields).unwrap();
    }
    std::fs::write(directory.join(format!("rastro-{id1}-{id2}-{host}.rst")), bytes).unwrap();
}
