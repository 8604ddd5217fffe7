//! `make install` and `make dist`, as a project outside the checkout meets them.

use crate::support::*;
use crate::targets::archive;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = "#include <tracekit.h>\nint main(void) { return *tk_status_message(TK_OK) != 's'; }\n";
const PROJECT: &str = "cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(tracekit 1.0 REQUIRED)
foreach(kind tracekit static core)
  add_executable(${kind} app.c)
  target_link_libraries(${kind} tracekit::${kind})
endforeach()
foreach(kind analysis analysis_static)
  add_executable(${kind} demangler.c)
  target_link_libraries(${kind} tracekit::${kind})
endforeach()
foreach(kind compat compat_static)
  add_executable(${kind} ported.c)
  target_link_libraries(${kind} tracekit::${kind})
endforeach()";
const PORTED: &str = "#include <poti.h>
#include <rastro.h>
int main(void) { rst_init(0, 0); rst_finalize(); return !poti_init() || remove(\"rastro-0-0.rst\"); }\n";
const DEMANGLER: &str = "#include <tracekit/analysis.h>
int main(void) { return tk_demangle(0, \"_Z1fv\", 0, 0) != 3 || tk_version() != TK_VERSION; }\n";

fn make(words: &[&str]) {
    built("");
    run(Command::new("make").args(words).env_remove("MAKEFLAGS").current_dir(repository())).ok();
}

fn files_under(directory: &Path) -> String {
    run(Command::new("find").arg(directory).args(["-not", "-type", "d", "-printf", "%P\n"])).ok()
}

fn check_prefix(prefix: &Path, libdir: &Path) {
    let project = scratch();
    std::fs::write(project.path().join("app.c"), PROGRAM).unwrap();
    std::fs::write(project.path().join("demangler.c"), DEMANGLER).unwrap();
    std::fs::write(project.path().join("ported.c"), PORTED).unwrap();
    std::fs::write(project.path().join("CMakeLists.txt"), PROJECT).unwrap();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).arg(prefix).arg(libdir).env("PKG_CONFIG_PATH", libdir.join("pkgconfig"));
        run(shell.current_dir(&project)).exits(0)
    };
    if has(&["pkg-config"]) {
        shell(r#"eval "cc app.c $(pkg-config --cflags --libs tracekit)"; LD_LIBRARY_PATH="$1" ./a.out"#);
        shell(r#"eval "cc -static app.c $(pkg-config --static --cflags --libs tracekit)"; ./a.out"#);
        shell(r#"eval "cc app.c $(pkg-config --cflags --libs tracekit-core)"; ./a.out"#);
        shell(
            r#"eval "cc demangler.c $(pkg-config --cflags --libs tracekit-analysis)"; LD_LIBRARY_PATH="$1" ./a.out"#,
        );
        shell(
            r#"eval "cc -static demangler.c $(pkg-config --static --cflags --libs tracekit-analysis)"; ./a.out"#,
        );
        shell(
            r#"eval "cc ported.c $(pkg-config --cflags --libs tracekit-compat)"; LD_LIBRARY_PATH="$1" ./a.out"#,
        );
    }
    if has(&["cmake"]) {
        shell(
            r#"cmake -B b -Dtracekit_DIR="$1/cmake/tracekit"; cmake --build b; b/tracekit; b/static; b/core"#,
        );
        shell("b/analysis; b/analysis_static; b/compat; b/compat_static");
    }
    shell(r#""$0/bin/mutrace" true"#).says("mutrace");
    assert!(read(prefix.join("share/man/man1/tracekit-convert.1")).contains(".TH"));
}

#[test]
fn a_staged_installation_serves_other_projects_and_can_be_removed() {
    let stage = scratch();
    let destination = format!("DESTDIR={}", stage.path().display());
    let places = [&destination, "PREFIX=/opt/tk", "LIBDIR=/opt/tk/lib/x86_64-linux-gnu"];
    make(&[&["install"], &places[..]].concat());
    let prefix = stage.path().join("opt/tk");
    check_prefix(&prefix, &prefix.join("lib/x86_64-linux-gnu"));
    let files = files_under(&prefix);
    let headers = files_under(&repository().join("include"));
    for file in headers.lines().chain(["/libtracekit-locks.so", "/libtracekit.so.1", "completions/tracekit"])
    {
        assert!(files.contains(file), "{file}\n{files}");
    }
    for library in [
        "libtracekit.a",
        "libtracekit-core.a",
        "libtracekit.so.1",
        "libtracekit-analysis.a",
        "libtracekit-analysis.so.1",
    ] {
        let sections =
            run(Command::new("readelf").arg("-SW").arg(prefix.join("lib/x86_64-linux-gnu").join(library)))
                .ok();
        assert!(!sections.contains(".debug_"), "{library}");
    }
    make(&[&["uninstall"], &places[..]].concat());
    assert_eq!(files_under(stage.path()), "");
}

/// The archives that `make test` has anyway, each with a compiler and its flags.
const FIRMWARE: [(&str, &str, &str); 3] = [
    ("thumbv6m-none-eabi", "arm-none-eabi-gcc", "-mcpu=cortex-m0plus"),
    ("thumbv7em-none-eabihf", "arm-none-eabi-gcc", "-mcpu=cortex-m7 -mfloat-abi=hard"),
    ("riscv32imc-unknown-none-elf", "riscv64-unknown-elf-gcc", "-march=rv32imac -mabi=ilp32"),
];
const FIRMWARE_PROJECT: &str = "cmake_minimum_required(VERSION 3.16)
project(app C)
add_compile_options(-ffreestanding ${OPTIONS})
find_package(tracekit 1.0 REQUIRED)
add_executable(app ring.c ${START})
target_link_options(app PRIVATE ${OPTIONS} -nostdlib -T${CMAKE_SOURCE_DIR}/cortex-m/link.ld
  LINKER:--defsym=flash_start=0,--defsym=ram_start=0x20000000,-Map=app.map)
target_link_libraries(app tracekit::tracekit gcc)";

/// CMake picks each processor's archive, from flags in the toolchain file or in the project. No cargo is on the PATH.
fn builds_firmware_without_rust(prefix: &Path) {
    let project = scratch();
    run(Command::new("cp")
        .arg("-r")
        .args(["cortex-m", "riscv"].map(|name| repository().join("tests/c").join(name)))
        .arg(project.path()))
    .ok();
    std::fs::write(
        project.path().join("CMakeLists.txt"),
        FIRMWARE_PROJECT.replace("ring.c", "cortex-m/ring.c"),
    )
    .unwrap();
    let tools = project.path().join("tools");
    std::fs::create_dir(&tools).unwrap();
    for tool in ["sh", "cmake", "make", "arm-none-eabi-gcc", "riscv64-unknown-elf-gcc"] {
        let found = run(Command::new("sh").args(["-c", "command -v $0", tool])).ok();
        std::os::unix::fs::symlink(found.trim(), tools.join(tool)).unwrap();
    }
    let build = |name: &str, compiler: &str, [flags, options]: [&str; 2]| {
        let toolchain = format!(
            "set(CMAKE_SYSTEM_NAME Generic)\nset(CMAKE_C_COMPILER {compiler})\nset(CMAKE_C_FLAGS_INIT \"{flags}\")\n\
             set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)\nset(CMAKE_C_COMPILER_WORKS 1)"
        );
        std::fs::write(project.path().join(format!("{name}.cmake")), toolchain).unwrap();
        let start = if compiler.starts_with("arm") { "cortex-m/start.c" } else { "riscv/start.c" };
        let script = r#"cmake -B "$0" -DCMAKE_TOOLCHAIN_FILE="$0.cmake" -DCMAKE_PREFIX_PATH="$1" \
            -DSTART="$2" -DOPTIONS="$3"; cmake --build "$0""#;
        let mut shell = Command::new(tools.join("sh"));
        shell.args(["-ec", script, name]).arg(prefix).args([start, &options.replace(' ', ";")]);
        run(shell.env("PATH", &tools).current_dir(&project))
    };
    for (position, (triple, compiler, flags)) in FIRMWARE.into_iter().enumerate() {
        build(triple, compiler, if position == 1 { ["", flags] } else { [flags, ""] }).exits(0);
        let map = read(project.path().join(triple).join("app.map"));
        assert!(map.contains(&format!("lib/tracekit/{triple}/libtracekit.a(")), "{triple}");
    }
    build("missing", "arm-none-eabi-gcc", ["-mcpu=cortex-m33", ""]).exits(1).says("thumbv8m.main-none-eabi.");
    build("unknown", "arm-none-eabi-gcc", ["-mcpu=cortex-a7", ""]).exits(1).says("TRACEKIT_TARGET");
}

#[test]
fn the_archive_works_wherever_it_is_unpacked() {
    let directory = scratch();
    let place = directory.path().join("a folder");
    std::fs::create_dir(&place).unwrap();
    let has_firmware =
        FIRMWARE.iter().all(|(triple, compiler, _)| archive(triple, &[compiler, "cmake"]).is_some());
    let triples = FIRMWARE.map(|target| if has_firmware { target.0 } else { "" });
    make(&["dist", &format!("FIRMWARE_TARGETS={}", triples.join(" "))]);
    let unpack = |ending: &str| {
        let is_it = |name: &str| name.contains(env!("CARGO_PKG_VERSION")) && name.ends_with(ending);
        let mut tar = Command::new("tar");
        run(tar
            .args(["--strip-components=1", "-xf"])
            .args(entries(&built("dist"), 1, is_it))
            .current_dir(&place))
        .ok();
    };
    unpack("linux.tar.gz");
    assert!(!files_under(&place).contains(".debug"));
    unpack("debug.tar.gz");
    assert!(place.join("lib/.debug/libtracekit.so.1.debug").exists());
    if has_firmware {
        builds_firmware_without_rust(&place);
    }
    check_prefix(&place, &place.join("lib"));
    assert!(read(place.join("share/doc/tracekit/THIRD-PARTY-NOTICES")).contains("==== hashbrown"));
    let packed = files_under(&place.join("share/doc/tracekit/c-examples"));
    for example in files_under(&repository().join("c-examples")).lines().filter(|name| name.ends_with(".c")) {
        assert!(packed.contains(example), "{example}");
    }
}

/// Cargo, with a build directory of its own and no agent from `make`.
fn cargo(directory: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.env("CARGO_TARGET_DIR", directory.join("target")).current_dir(repository());
    cargo.env_remove("TRACEKIT_LOCKS_AGENT").env_remove("TRACEKIT_JVM_AGENT");
    cargo
}

#[test]
#[ignore = "slow; part of make test-full"]
fn cargo_installs_the_last_commit_with_its_agents() {
    let (directory, url) = (scratch(), format!("file://{}", repository().canonicalize().unwrap().display()));
    let words = ["install", "--debug", "--locked", "--git", &url, "tracekit-cli", "--root"];
    run(cargo(directory.path()).args(words).arg(directory.path())).ok();
    let installed = || Command::new(directory.path().join("bin/tracekit"));
    run(installed().arg("locks").arg(built("examples/shop"))).exits(0).says("audit (shop.c:");
    if has(&["java"]) {
        run(installed().args(["java", "-o", "trace", "--", "java", "-version"]).current_dir(&directory)).ok();
        assert!(run(installed().args(["dump", "trace"]).current_dir(&directory)).ok().contains("\"main\""));
    }
}

#[test]
#[ignore = "slow; part of make test-full"]
fn the_crates_build_from_their_packages() {
    let directory = scratch();
    let words = ["package", "--locked", "--allow-dirty", "--workspace", "--exclude=tracekit-tests"];
    run(cargo(directory.path()).args(words)).exits(0).says("Verifying tracekit-cli");
}
