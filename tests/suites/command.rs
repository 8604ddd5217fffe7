//! The command's manners: output files, exit statuses and pipes.

use crate::support::*;
use crate::viewers::*;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

#[test]
fn a_cut_trace_still_converts_and_exits_with_3() {
    let (directory, original) = (scratch(), data("rastro/jrastro-bakery"));
    for file in entries(&original, 10, |name| name.ends_with(".rst")) {
        let bytes = fs::read(&file).unwrap();
        fs::write(directory.path().join(file.file_name().unwrap()), &bytes[..bytes.len().min(701)]).unwrap();
    }
    let out = directory.path().join("out.paje");
    run(tracekit("convert", directory.path()).arg("-o").arg(&out))
        .exits(3)
        .says("rastro-902078-902082.rst: byte ");
    if has_viewers() {
        assert!(viewed(&out).rows("State").len() > 50);
    }
}

#[test]
fn a_failed_conversion_leaves_the_old_output_and_nothing_else() {
    let (directory, trace) = (scratch(), data("rastro/jrastro-all-objects"));
    let out = directory.path().join("out.paje");
    fs::write(&out, "old").unwrap();
    run(tracekit("convert", data("rastro/g1-tiny")).args(["--view=objects", "-o"]).arg(&out))
        .exits(1)
        .says("try without --view");
    run(tracekit("convert", &trace).args(["missing.rst", "-o"]).arg(&out))
        .exits(1)
        .says("missing.rst: No such file");
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$@\"", "sh"])
        .arg(built("bin/tracekit"))
        .arg("convert")
        .arg(&trace);
    run(limited.arg("-o").arg(&out)).exits(1).says("out.paje: cannot write: File too large");
    run(limited.arg("--format=svg")).exits(1).says("out.paje: cannot write: File too large");
    assert_eq!(read(&entries(directory.path(), 1, |_| true)[0]), "old");
}

#[test]
fn the_output_keeps_its_link_and_mode_and_is_never_an_input() {
    let (directory, trace) = (scratch(), data("rastro/g1-tiny/rastro-1-2.rst"));
    let (target, link) = (directory.path().join("target"), directory.path().join("link"));
    fs::copy(&trace, &target).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    run(tracekit("convert", &target).arg("-o").arg(&link)).exits(1).says("would replace one of the inputs");
    run(tracekit("convert", &trace).arg("-o").arg(&link)).ok();
    assert!(link.is_symlink() && fs::metadata(&target).unwrap().permissions().mode() & 0o777 == 0o640);
    assert_eq!(read(&target), run(tracekit("convert", &trace).args(["-o", "-"])).ok());
}

#[test]
fn wrong_usage_exits_with_2() {
    run(&mut tracekit("convert", "trace")).exits(2).says("--output");
    run(tracekit("dump", "trace").arg("--format=xml")).exits(2).says("possible values");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for (subcommand, arguments) in [("dump", &[][..]), ("convert", &["-o", "-"])] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            tracekit(subcommand, data("rastro/g1-tiny")).args(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }
}

#[test]
fn symbolize_answers_each_line_before_it_reads_the_next() {
    let mut command = tracekit("symbolize", data("maps/gnu-2.40-cortex-m.map"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (address, name) in [("0", "fast_at_zero"), ("80013e0", "main")] {
        writeln!(child.stdin.as_mut().unwrap(), "{address}").unwrap();
        assert!(answers.next().unwrap().unwrap().contains(name));
    }
    assert!(child.wait().unwrap().success());
}
