//! The library on other machines: Linux under qemu-user, and microcontrollers' boards under qemu-system.

use crate::c_programs::SELF_CHECKING;
use crate::instrument::calls_of;
use crate::library::{declared_functions, has_no_panic};
use crate::stacks::tools::{build, plugins};
use crate::support::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

fn make() -> Command {
    let mut command = Command::new("make");
    command.env_remove("MAKEFLAGS").current_dir(repository());
    command
}

/// The target's archive, brought up to date; or none, if the tools for it are missing.
pub fn archive(triple: &str, tools: &[&str]) -> Option<PathBuf> {
    static MAKE: Mutex<()> = Mutex::new(());
    let toolchain = run(Command::new("rustc").args(["--print", "sysroot"])).ok();
    let is_installed = |part| Path::new(toolchain.trim()).join("lib/rustlib").join(part).is_dir();
    if !(has(tools) && (is_installed(triple) || is_installed("src") || has(&["micromamba"]))) {
        return None;
    }
    let made = MAKE.lock().map(|_turn| run(make().args(["lib", &format!("TARGET={triple}")])));
    made.unwrap().ok();
    Some(repository().join("build").join(triple).join("libtracekit.a"))
}

/// The archive defines what the header declares for this compiler, and nothing that could displace a
/// routine of the program's.
fn is_a_good_guest(archive: &Path, prefix: &str, compiler: &mut Command) {
    let symbols = |options: &[&str]| {
        run(Command::new(format!("{prefix}-nm")).args(options).arg("--format=just-symbols").arg(archive)).ok()
    };
    let exports: BTreeSet<_> = symbols(&["-g", "--defined-only"]).lines().map(String::from).collect();
    assert_eq!(exports, declared_functions(compiler));
    has_no_panic(&symbols(&["-C"]));
}

struct Linux {
    prefix: &'static str,
    emulator: &'static str,
    archive: PathBuf,
}

impl Linux {
    fn compiler(&self, source: &str, output: &Path) -> Command {
        let mut command = Command::new(format!("{}-gcc", self.prefix));
        command.args(compiler(source, output).get_args()).current_dir(repository());
        command
    }

    /// Builds a C file, and gives the command that runs it in tests/data.
    fn program(&self, source: &str, directory: &Path) -> Command {
        let program = directory.join("emulated");
        run(self.compiler(source, &program).arg(&self.archive)).ok();
        self.emulated(&program)
    }

    fn emulated(&self, program: &Path) -> Command {
        let mut command = Command::new(self.emulator);
        command.args(["-L", &format!("/usr/{}", self.prefix)]).arg(program).current_dir(data(""));
        command
    }

    fn names_its_own_addresses(&self) {
        let directories = [scratch(), scratch()];
        let libraries = directories.each_ref().map(|directory| directory.path().join("libshapes.so"));
        for (library, build_id) in libraries.iter().zip(["0x11111111", "0x22222222"]) {
            let options = ["-shared", "-fPIC", "-nostdlib", &format!("-Wl,--build-id={build_id}")];
            run(self.compiler("tests/data/programs/shapes.c", library).args(options)).ok();
        }
        run(self.program("tests/c/space.c", directories[0].path()).args(libraries)).ok();
    }

    fn takes_stacks(&self) {
        let (directory, compiler) = (scratch(), format!("{}-gcc", self.prefix));
        let plugins = plugins(&compiler, directory.path(), &["-funwind-tables"]);
        for level in ["-O0", "-O2"] {
            let options = [level, "-funwind-tables", self.archive.to_str().unwrap()];
            let chains = build(&compiler, "chains.c", directory.path().join("chains"), &options);
            run(self.emulated(&chains).args(&plugins)).ok();
        }
        if self.prefix.starts_with("aarch64") {
            run(self.program("tests/c/wild_stacks.c", directory.path()).arg(&plugins[0])).ok();
        }
    }

    fn records_what_the_host_reads(&self) {
        let directory = scratch();
        let packets = Command::new(compile("scenes", directory.path())).output().unwrap().stdout;
        let [sent, ram] = ["rtos", "dump"].map(|scene| {
            self.program("tests/c/scenes.c", directory.path()).arg(scene).output().unwrap().stdout
        });
        let events = |bytes: &[u8]| {
            let text = run_with_input(&mut tracekit("dump", "-"), bytes).ok();
            text.lines().filter(|line| !line.contains("is named")).collect::<Vec<_>>().join("\n")
        };
        assert!(sent == packets && events(&ram) == events(&packets) && events(&ram).contains("depth=-1"));

        let trace = directory.path().join("trace");
        run(self.program("c-examples/record.c", directory.path()).arg(&trace)).ok();
        let text = run(tracekit("dump", &trace).arg("--symbols").arg(directory.path().join("emulated"))).ok();
        assert!(text.contains("begin work  rounds=600000  function=checksum\n"), "{text}");
    }

    fn prints_the_same_calls_as_the_host(&self) {
        let (directory, source) = (scratch(), "tests/data/instrument/runtime.c");
        let native = directory.path().join("native");
        run(compiler(source, &native).arg(built("lib/libtracekit.a"))).ok();
        for scene in ["pointers", "jumps"] {
            let calls = |mut command: Command| calls_of(command.arg(scene).env("TRACEKIT_CALLS", "trace"));
            assert_eq!(calls(self.program(source, directory.path())), calls(Command::new(&native)));
        }
    }

    fn writes_the_same_timelines_as_the_host(&self) {
        let directory = scratch();
        let (native, file) = (compile("timeline", directory.path()), directory.path().join("out.paje"));
        let outcome = |command: &mut Command| {
            let ran = run(command).exits(0);
            let written = std::fs::read(&file).unwrap();
            std::fs::remove_file(&file).unwrap();
            (ran.stdout, ran.stderr, written)
        };
        for scene in ["with-reset", "mistakes", "names"] {
            let emulated =
                outcome(self.program("tests/c/timeline.c", directory.path()).arg(scene).arg(&file));
            assert!(emulated == outcome(Command::new(&native).arg(scene).arg(&file)), "{scene}");
        }
        for trace in ["jrastro-bakery", "mpi-sized", "g1-types"].map(|name| data("rastro").join(name)) {
            let emulated =
                outcome(self.program("c-examples/convert.c", directory.path()).args([&file, &trace]));
            let native = outcome(Command::new(built("examples/convert")).args([&file, &trace]));
            assert!(emulated == native, "{trace:?}");
        }
    }
}

fn c_tests_pass_on(triple: &str, prefix: &'static str, emulator: &'static str) {
    let compiler = format!("{prefix}-gcc");
    let Some(archive) = archive(triple, &[&compiler, emulator]) else { return };
    is_a_good_guest(&archive, prefix, &mut Command::new(compiler));
    let (linux, directory) = (Linux { prefix, emulator, archive }, scratch());
    for name in SELF_CHECKING {
        run(&mut linux.program(&format!("tests/c/{name}.c"), directory.path())).ok();
    }
    linux.names_its_own_addresses();
    linux.takes_stacks();
    linux.writes_the_same_timelines_as_the_host();
    linux.records_what_the_host_reads();
    linux.prints_the_same_calls_as_the_host();
}

#[test]
fn c_tests_pass_on_armv7() {
    c_tests_pass_on("armv7-unknown-linux-gnueabihf", "arm-linux-gnueabihf", "qemu-arm");
}

#[test]
fn c_tests_pass_on_aarch64() {
    c_tests_pass_on("aarch64-unknown-linux-gnu", "aarch64-linux-gnu", "qemu-aarch64");
}

#[test]
fn c_tests_pass_on_big_endian_powerpc() {
    c_tests_pass_on("powerpc-unknown-linux-gnu", "powerpc-linux-gnu", "qemu-ppc");
}

pub struct Board {
    /// QEMU and its options.
    machine: &'static str,
    flash_start: u32,
    ram_start: u32,
}

const MICROBIT: Board = Board {
    machine: "qemu-system-arm -M microbit -global nrf51-soc.flash-size=1048576 -global nrf51-soc.sram-size=131072",
    flash_start: 0,
    ram_start: 0x2000_0000,
};
const AN385: Board = Board { machine: "qemu-system-arm -M mps2-an385", ..MICROBIT };
const AN386: Board = Board { machine: "qemu-system-arm -M mps2-an386", ..MICROBIT };
const AN505: Board =
    Board { machine: "qemu-system-arm -M mps2-an505", flash_start: 0x1000_0000, ram_start: 0x3800_0000 };
const VIRT: Board = Board {
    machine: "qemu-system-riscv32 -M virt -bios none",
    flash_start: 0x8000_0000,
    ram_start: 0x8010_0000,
};

pub struct Microcontroller {
    /// Of its tools' names.
    prefix: &'static str,
    cpu: &'static str,
    board: Board,
    pub archive: PathBuf,
}

impl Microcontroller {
    fn new(triple: &str, cpu: &'static str, board: Board) -> Option<Self> {
        let prefix = if triple.starts_with("riscv") { "riscv64-unknown-elf" } else { "arm-none-eabi" };
        let tools = [&format!("{prefix}-gcc"), board.machine.split(' ').next()?];
        archive(triple, &tools).map(|archive| Self { prefix, cpu, board, archive })
    }

    pub fn m4() -> Option<Self> {
        Self::new("thumbv7em-none-eabihf", "-mcpu=cortex-m4 -mfloat-abi=hard", AN386)
    }

    pub fn risc_v() -> Option<Self> {
        Self::new(
            "riscv32imc-unknown-none-elf",
            "-march=rv32imac -misa-spec=2.2 -mabi=ilp32 -msmall-data-limit=0",
            VIRT,
        )
    }

    pub fn is_arm(&self) -> bool {
        self.prefix.starts_with("arm")
    }

    pub fn m0() -> Option<Self> {
        Self::new("thumbv6m-none-eabi", "-mcpu=cortex-m0", MICROBIT)
    }

    fn compiler(&self) -> Command {
        let mut command = Command::new(format!("{}-gcc", self.prefix));
        command.args(["-std=c11", "-Os", "-ffreestanding", "-ffunction-sections", "-Iinclude"]);
        command.args(["-Wall", "-Wextra", "-Wpedantic", "-Werror"]).args(self.cpu.split(' '));
        command.current_dir(repository());
        command
    }

    /// The command that links firmware. It has no library but the archive until more are added.
    pub fn linker(&self, source: &str, program: &Path) -> Command {
        let Board { flash_start, ram_start, .. } = self.board;
        let mut command = self.compiler();
        command.arg(format!("-Wl,--defsym=flash_start={flash_start},--defsym=ram_start={ram_start}"));
        command.args(["-nostdlib", "-Wl,--fatal-warnings", "-Ttests/c/cortex-m/link.ld"]);
        let start = if self.is_arm() { "tests/c/cortex-m/start.c" } else { "tests/c/riscv/start.c" };
        command.args([start, source]).arg(&self.archive).arg("-o").arg(program);
        command
    }

    /// What the firmware prints. It must finish with 0.
    pub fn run(&self, image: &Path) -> String {
        let mut command = Command::new("timeout");
        command.arg("120").args(self.board.machine.split(' '));
        command.args(["-display", "none", "-monitor", "none", "-serial", "none", "-semihosting", "-kernel"]);
        run(command.arg(image)).exits(0).stderr
    }

    /// Without --gc-sections, the link shows that no function needs more than the four routines and libgcc.
    fn runs_without_a_c_library(&self, program: &Path) {
        run(self.linker("tests/c/freestanding.c", program).arg("-lgcc")).ok();
        self.run(program);
    }

    /// Constant types and declared ones give the same events, in packets and in a dump.
    fn records_with_both_kinds_of_type(&self, program: &Path) {
        let mut linker = self.linker("tests/c/cortex-m/ring.c", program);
        run(linker
            .args(["-lgcc", "-Wl,--gc-sections"])
            .args(self.is_arm().then_some("-mno-unaligned-access")))
        .ok();
        let printed = self.run(program);
        let captures: Vec<_> = printed.lines().map(from_hex).collect();
        assert_eq!(captures.len(), 4);
        for capture in &captures {
            let text = run_with_input(tracekit("dump", "-").arg("--symbols").arg(program), capture).ok();
            assert_eq!(events_of(&text), RING_EVENTS);
        }
        let unnamed =
            run_with_input(&mut tracekit("dump", "-"), &captures[1]).exits(0).says("--symbols").stdout;
        assert!(unnamed.contains("later  value=9") && !unnamed.contains("level"), "{unnamed}");

        // A build that only renames a type has everything in the same place.
        let mut renamed = std::fs::read(program).unwrap();
        for at in 0..renamed.len() {
            if renamed[at..].starts_with(b"level\0") {
                renamed[at] = b'b';
            }
        }
        let other = program.with_extension("other");
        std::fs::write(&other, renamed).unwrap();
        let ran = run_with_input(tracekit("dump", "-").arg("--symbols").arg(other), &captures[1]);
        assert_eq!(ran.says("is of another build").stdout, unnamed);
    }

    /// No section is for debuggers, and none is marked as making unaligned accesses.
    fn has_a_lean_archive(&self) {
        let listing = run(Command::new("readelf").args(["-SAW"]).arg(&self.archive)).ok();
        assert!(listing.contains(".text.tk_record_number") && !listing.contains(".debug_"));
        let unaligned = listing.lines().find(|line| line.contains("unaligned_access"));
        assert!(
            unaligned.is_none_or(|line| line.contains("None") || line.contains("No unaligned")),
            "{unaligned:?}"
        );
    }

    fn leaves_newlib_its_routines(&self, program: &Path) {
        let homes = [
            ("memcpy", "libc.a"),
            ("fmod", "libm.a"),
            ("__aeabi_dmul", "libgcc.a"),
            ("__aeabi_uldivmod", "libgcc.a"),
        ];
        let mut linker = self.linker("tests/c/cortex-m/arithmetic.c", program);
        // The linker counts what it traces as warnings.
        linker.args(["-lm", "-lc", "-lgcc", "-Wl,--gc-sections,--no-fatal-warnings"]).env("LC_ALL", "C");
        let traced =
            run(linker.args(homes.map(|(name, _)| format!("-Wl,--trace-symbol={name}")))).exits(0).stderr;
        for (name, home) in homes {
            let definition = traced.lines().find(|line| line.ends_with(&format!("definition of {name}")));
            assert!(definition.is_some_and(|line| line.contains(home)), "{name}\n{traced}");
        }
        self.run(program);
    }
}

const RING_EVENTS: [&str; 10] = [
    "switch to worker",
    "level  value=-3",
    "begin idle",
    "send job  id=4886718345  load=0.5",
    "receive job  id=4886718345",
    "  text=\"dd text\"  a=255  b=-2.5  c=0x20  d=-4",
    "end idle",
    "lost 1: the values do not fit the declared fields",
    "lost 1: the values do not fit the declared fields",
    "later  value=9",
];

pub fn from_hex(line: &str) -> Vec<u8> {
    (0..line.len() / 2).map(|at| u8::from_str_radix(&line[2 * at..2 * at + 2], 16).unwrap()).collect()
}

/// The lines of a dump that are not names, less their times and places.
pub fn events_of(dump: &str) -> Vec<&str> {
    dump.lines()
        .filter(|line| !line.contains("is named"))
        .map(|line| line.splitn(3, "  ").last().unwrap())
        .collect()
}

fn firmware_works_on(target: Option<Microcontroller>) {
    let (Some(target), directory) = (target, scratch()) else { return };
    is_a_good_guest(&target.archive, target.prefix, &mut target.compiler());
    target.runs_without_a_c_library(&directory.path().join("bare.elf"));
    target.has_a_lean_archive();
    target.records_with_both_kinds_of_type(&directory.path().join("ring.elf"));
    if target.is_arm() {
        target.leaves_newlib_its_routines(&directory.path().join("newlib.elf"));
    }
}

#[test]
fn firmware_works_on_cortex_m0() {
    firmware_works_on(Microcontroller::m0());
}

#[test]
fn firmware_works_on_cortex_m4_with_hard_float() {
    firmware_works_on(Microcontroller::m4());
}

#[test]
fn firmware_works_on_risc_v() {
    firmware_works_on(Microcontroller::risc_v());
}

#[test]
#[ignore = "slow; part of make test-full"]
fn firmware_works_on_the_other_cortex_m_targets() {
    firmware_works_on(Microcontroller::new("thumbv7m-none-eabi", "-mcpu=cortex-m3", AN385));
    firmware_works_on(Microcontroller::new("thumbv7em-none-eabi", "-mcpu=cortex-m4", AN386));
    firmware_works_on(Microcontroller::new("thumbv8m.main-none-eabi", "-mcpu=cortex-m33", AN505));
    firmware_works_on(Microcontroller::new(
        "thumbv8m.main-none-eabihf",
        "-mcpu=cortex-m33 -mfloat-abi=hard",
        AN505,
    ));
}

#[test]
fn an_unknown_target_is_answered_with_the_known_ones() {
    for target in ["TARGET=", "TARGET=thumbv6m"] {
        run(make().args(["lib", target])).exits(2).says("TARGET must be one of: thumbv6m-none-eabi ");
    }
}

/// Runs ffi/sysroot.sh with a compiler whose toolchain is `folder`, and a micromamba that fails.
fn sysroot_for(triple: &str, directory: &Path) -> Ran {
    std::os::unix::fs::symlink("/bin/false", directory.join("micromamba")).unwrap();
    let fake = format!("case $1 in -V) echo rustc 1.2.3;; *) echo {};; esac", directory.display());
    std::fs::write(directory.join("rustc.sh"), fake).unwrap();
    let mut command = Command::new("sh");
    command.arg(repository().join("ffi/sysroot.sh")).args(["cache", triple]).current_dir(directory);
    let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());
    run(command.env("RUSTC", "sh rustc.sh").env("PATH", path))
}

#[test]
fn a_target_that_rustup_added_is_used() {
    let directory = scratch();
    let libraries = directory.path().join("lib/rustlib/thumbv7m-none-eabi/lib");
    std::fs::create_dir_all(&libraries).unwrap();
    std::fs::write(libraries.join("libcore-0123.rlib"), "").unwrap();
    assert_eq!(Path::new(sysroot_for("thumbv7m-none-eabi", directory.path()).ok().trim()), directory.path());
    assert!(!directory.path().join("cache").exists());
}

#[test]
fn a_target_that_cannot_be_had_says_what_to_install() {
    sysroot_for("thumbv7m-none-eabi", scratch().path()).exits(1).says("rustup target add thumbv7m-none-eabi");
}
