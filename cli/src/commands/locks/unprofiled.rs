//! Why the agent never appeared in a program.

use object::read::ReadCache;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, elf};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub fn reason(program: &OsStr) -> String {
    which::which(program).ok().and_then(|path| reason_for(&path)).unwrap_or_else(|| {
        "the agent did not start in it. It may have ended while loading, or have file capabilities, or use \
         another C library than glibc"
            .into()
    })
}

fn reason_for(path: &Path) -> Option<String> {
    let Some(line) = start_of(path).and_then(|start| Some(start.strip_prefix(b"#!")?.to_vec())) else {
        return Some(format!("it {}", obstacle(path)?));
    };
    let interpreter =
        Path::new(OsStr::from_bytes(line.trim_ascii_start().split(u8::is_ascii_whitespace).next()?));
    Some(format!("its interpreter {} {}", interpreter.display(), obstacle(interpreter)?))
}

fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(256).read_to_end(&mut start).ok().map(|_| start)
}

fn obstacle(path: &Path) -> Option<&'static str> {
    if path.metadata().ok()?.mode() & 0o6000 != 0 {
        return Some("is set-uid or set-gid, so the loader ignores LD_PRELOAD");
    }
    let (machine, has_loader) = describe(path)?;
    if !has_loader {
        return Some("is statically linked, so nothing can be preloaded into it");
    }
    (machine != describe(&std::env::current_exe().ok()?)?.0)
        .then_some("is for another architecture than the agent")
}

/// The machine, and whether it names a dynamic loader.
fn describe(path: &Path) -> Option<(u16, bool)> {
    fn read<H: FileHeader<Endian = Endianness>>(file: &ReadCache<File>) -> Option<(u16, bool)> {
        let header = H::parse(file).ok()?;
        let endian = header.endian().ok()?;
        let segments = header.program_headers(endian, file).ok()?;
        Some((
            header.e_machine(endian),
            segments.iter().any(|segment| segment.p_type(endian) == elf::PT_INTERP),
        ))
    }
    let file = ReadCache::new(File::open(path).ok()?);
    read::<elf::FileHeader64<_>>(&file).or_else(|| read::<elf::FileHeader32<_>>(&file))
}
