//! What the dynamic loader has mapped into this process.

use crate::files::{InputFile, Path};
use crate::system::c_string;
use core::ffi::{c_int, c_void};
use tracekit_core::Cause;
use tracekit_core::io::for_each_line;
use tracekit_core::memory::{Heap, List};
use tracekit_core::symbols::{BuildId, build_id_in};
use tracekit_core::text::parse_hex;

pub struct Loaded {
    pub start: u64,
    pub last: u64,
    pub bias: u64,
    pub path: Path,
    pub build_id: Option<BuildId>,
    pub image: Image,
}

/// Where a module's symbols are read from.
#[derive(Clone, Copy)]
pub enum Image {
    AtPath,
    /// The running program, which the kernel keeps at hand even if its file was replaced.
    OwnProgram,
    /// The kernel's vDSO, which has no file.
    InMemory(&'static [u8]),
}

pub(super) const OWN_PROGRAM: &[u8] = b"/proc/self/exe";

pub fn loaded_modules(heap: Heap) -> Result<List<Loaded>, Cause> {
    let mut modules = Ok(List::new(heap));
    // SAFETY: the callback's last argument is this variable, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut modules).cast()) };
    modules
}

unsafe extern "C" fn collect(info: *mut libc::dl_phdr_info, _: usize, modules: *mut c_void) -> c_int {
    // SAFETY: the loader passes a valid description, and what `loaded_modules` gave it.
    let (info, outcome) = unsafe { (&*info, &mut *modules.cast::<Result<List<Loaded>, Cause>>()) };
    let Ok(modules) = outcome else { return 1 };
    // SAFETY: the module stays mapped during the callback.
    let described = unsafe { describe(info, modules.heap()) };
    if let Err(cause) = described.and_then(|module| module.map_or(Ok(()), |module| modules.push(module))) {
        *outcome = Err(cause);
    }
    0
}

#[allow(clippy::useless_conversion, reason = "the loader's numbers have 32 bits on some targets")]
unsafe fn describe(info: &libc::dl_phdr_info, heap: Heap) -> Result<Option<Loaded>, Cause> {
    // SAFETY: the loader's own array and string.
    let (segments, name) = unsafe {
        (core::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()), c_string(info.dlpi_name))
    };
    let (name, bias) = (name.unwrap_or_default(), u64::from(info.dlpi_addr));
    let of_kind = |kind: u32| {
        let segments = segments.iter().filter(move |segment| segment.p_type == kind && segment.p_memsz > 0);
        segments.map(|segment| {
            (
                u64::from(info.dlpi_addr.wrapping_add(segment.p_vaddr)),
                u64::from(segment.p_memsz),
                segment.p_align,
            )
        })
    };
    let extent = of_kind(libc::PT_LOAD).map(|(start, size, _)| (start, start.saturating_add(size - 1)));
    let Some((start, last)) = extent.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else { return Ok(None) };
    let is_mapped = |at: u64, size: u64| {
        of_kind(libc::PT_LOAD).any(|(start, len, _)| at >= start && at - start + size <= len)
    };
    let build_id = of_kind(libc::PT_NOTE).filter(|&(at, size, _)| is_mapped(at, size)).find_map(
        |(at, size, alignment)| {
            // SAFETY: just checked to be inside a loaded segment.
            let notes = unsafe { core::slice::from_raw_parts(at as *const u8, size as usize) };
            build_id_in(notes, if alignment == 8 { 8 } else { 4 }, cfg!(target_endian = "big"))
        },
    );

    let path = Path::new(&[if name.is_empty() { OWN_PROGRAM } else { name }], heap)?;
    // SAFETY: it has no preconditions.
    let (path, image) = if start == u64::from(unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) }) {
        // SAFETY: that is the vDSO's address.
        (path, Image::InMemory(unsafe { vdso_at(start) }))
    } else if name.starts_with(b"/") {
        (path, Image::AtPath)
    } else {
        // SAFETY: it has no preconditions.
        let is_run_by_loader =
            unsafe { libc::getauxval(libc::AT_BASE) } == 0 && of_kind(libc::PT_INTERP).next().is_some();
        let image = if name.is_empty() && !is_run_by_loader { Image::OwnProgram } else { Image::AtPath };
        (mapped_file(start, heap)?.map_or_else(|| path.absolute(), Ok)?, image)
    };
    Ok(Some(Loaded { start, last, bias, path, build_id, image }))
}

/// The kernel's path for the file at `address`, which holds whatever the working directory is now.
fn mapped_file(address: u64, heap: Heap) -> Result<Option<Path>, Cause> {
    let mut found = None;
    let read =
        InputFile::open(&Path::new(&[b"/proc/self/maps"], heap)?).map_err(Into::into).and_then(|mut maps| {
            for_each_line(&mut maps, heap, |line, _| {
                let mut bounds = line.split(|byte| b"- ".contains(byte)).map(parse_hex);
                let is_here = (bounds.next().flatten()..bounds.next().flatten()).contains(&Some(address));
                if let Some(path) = line
                    .iter()
                    .position(|&byte| byte == b'/')
                    .and_then(|at| line.get(at..))
                    .filter(|_| is_here)
                {
                    found = Some(Path::new(&[path], heap)?);
                }
                Ok(())
            })
        });
    if read.is_err_and(|error| error.cause == Cause::NoMemory) { Err(Cause::NoMemory) } else { Ok(found) }
}

/// The kernel maps its whole file, which ends with the section headers, for the life of the process.
unsafe fn vdso_at(start: u64) -> &'static [u8] {
    #[cfg(target_pointer_width = "32")]
    use libc::Elf32_Ehdr as Header;
    #[cfg(target_pointer_width = "64")]
    use libc::Elf64_Ehdr as Header;
    // SAFETY: the caller's promise that the vDSO is there.
    unsafe {
        let header = &*(start as *const Header);
        let len = header.e_shoff as usize + usize::from(header.e_shnum) * usize::from(header.e_shentsize);
        core::slice::from_raw_parts(start as *const u8, len)
    }
}
