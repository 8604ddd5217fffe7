//! Asks the dynamic loader what it has mapped. Nothing here allocates.

use crate::system::c_string;
use core::ffi::{c_char, c_int, c_void};
use core::slice;
use libc::{AT_PHDR, AT_PHNUM, PT_DYNAMIC, PT_LOAD, PT_NOTE, dl_phdr_info};
#[cfg(target_pointer_width = "32")]
use libc::{Elf32_Ehdr as FileHeader, Elf32_Phdr as Segment};
#[cfg(target_pointer_width = "64")]
use libc::{Elf64_Ehdr as FileHeader, Elf64_Phdr as Segment};
use tracekit_core::symbols::build_id_in;

/// A program or library. It points into the module, so it is valid only while that is loaded.
#[derive(Clone, Copy)]
pub struct Mapped<'a> {
    pub start: usize,
    pub last: usize,
    pub bias: usize,
    /// As it was given to the loader, and followed by a NUL. It is empty for the program.
    pub name: &'a [u8],
    pub(crate) segments: &'a [Segment],
}

/// The public part of glibc's `struct link_map`.
#[repr(C)]
struct LinkMap {
    bias: usize,
    name: *const c_char,
    dynamic: usize,
    next: *const LinkMap,
}

/// glibc's `struct dl_find_object`.
#[derive(PartialEq)]
#[repr(C)]
pub struct FoundObject {
    flags: u64,
    pub start: usize,
    pub end: usize,
    /// The address of a `LinkMap`.
    pub link_map: usize,
    rest: [u64; 12],
}

/// glibc's `struct r_debug_extended`.
#[repr(C)]
struct Namespace {
    version: c_int,
    first: *const LinkMap,
    rest: [usize; 3],
    /// From version 2 on.
    next: *const Namespace,
}

type FindObject = unsafe extern "C" fn(usize, *mut FoundObject) -> c_int;
unsafe extern "C" {
    fn _dl_find_object(address: usize, found: *mut FoundObject) -> c_int;
}
// Weak, since glibc has it only from 2.35 on.
core::arch::global_asm!(".weak _dl_find_object");
static FIND_OBJECT: Option<FindObject> = Some(_dl_find_object);

fn find_object_function() -> Option<FindObject> {
    // SAFETY: it reads a static. It is volatile because the compiler takes a function's address for never null.
    unsafe { (&raw const FIND_OBJECT).read_volatile() }
}

/// `None` also if the C library cannot tell. It takes no lock, and reads nothing of the module.
pub fn find_object(address: usize) -> Option<FoundObject> {
    let mut found = core::mem::MaybeUninit::zeroed();
    // SAFETY: it writes a struct no larger than this one, for which zeros are valid too.
    unsafe { (find_object_function()?(address, found.as_mut_ptr()) == 0).then(|| found.assume_init()) }
}

/// Likewise. It is a call of its own, so that the large answer leaves the stack at once.
#[inline(never)]
pub fn start_of_module(address: usize) -> Option<usize> {
    find_object(address).map(|found| found.start)
}

fn auxiliary(key: libc::c_ulong) -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::getauxval(key) as usize }
}

/// Whether `mapped_at` and `is_in_a_module` take no lock, and so may be called by a signal handler.
pub fn lookups_are_lock_free() -> bool {
    find_object_function().is_some()
}

/// It reads nothing of the module, so that may be unloaded at any time.
pub fn is_in_a_module(address: usize) -> bool {
    if lookups_are_lock_free() {
        find_object(address).is_some()
    } else {
        // SAFETY: without `_dl_find_object`, the module is read only under the loader's lock.
        unsafe { mapped_at(address) }.is_some()
    }
}

/// # Safety
/// The module at `address`, if there is one, stays loaded during the call and while the result is used.
pub unsafe fn mapped_at<'a>(address: usize) -> Option<Mapped<'a>> {
    if !lookups_are_lock_free() {
        let mut holder = None;
        for_each_in_own_namespace(|info| {
            // SAFETY: it is loaded during this call, and kept only under the caller's promise.
            let module = unsafe { Mapped::described_by(info) };
            holder = module.filter(|module| module.has_loaded(address, 1));
            holder.is_none()
        });
        return holder;
    }
    let found = find_object(address)?;
    // SAFETY: the caller's promise. A library's first page is mapped, and the kernel tells of the program's headers.
    unsafe {
        let (&LinkMap { bias, name, .. }, header) =
            ((found.link_map as *const LinkMap).as_ref()?, found.start as *const FileHeader);
        let name = c_string(name)?;
        let segments = if name.is_empty() {
            // What was found may be any one of the program's segments.
            slice::from_raw_parts(auxiliary(AT_PHDR) as *const Segment, auxiliary(AT_PHNUM))
        } else if (*header).e_ident.starts_with(b"\x7fELF")
            && (*header).e_phoff as usize == size_of::<FileHeader>()
        {
            slice::from_raw_parts(header.add(1).cast(), (*header).e_phnum.into())
        } else {
            &[]
        };
        let last = found.end.wrapping_sub(1);
        Mapped::new(bias, name, segments).or(Some(Mapped { start: found.start, last, bias, name, segments }))
    }
}

/// Until `each` returns false. The loader's lock is held meanwhile, so nothing is loaded or unloaded.
fn for_each_in_own_namespace<F: FnMut(&dl_phdr_info) -> bool>(mut each: F) {
    unsafe extern "C" fn forward<F: FnMut(&dl_phdr_info) -> bool>(
        info: *mut dl_phdr_info,
        _: usize,
        each: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and the closure that it was given.
        unsafe { (!(*each.cast::<F>())(&*info)).into() }
    }
    // SAFETY: the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(forward::<F>), (&raw mut each).cast()) };
}

/// Gives the caller's own namespace in the loader's order, and then those of `dlmopen`. A module may come twice.
pub fn for_each_mapped(mut each: impl FnMut(Mapped<'_>)) {
    for_each_in_own_namespace(|info| {
        // SAFETY: it is loaded during this call.
        if let Some(module) = unsafe { Mapped::described_by(info) } {
            each(module);
        }
        true
    });
    if !lookups_are_lock_free() {
        return;
    }
    for_each_in_own_namespace(|_| {
        // SAFETY: the lock that is held keeps every namespace's list as it is, and its modules mapped.
        unsafe {
            let first = mapped_at(auxiliary(AT_PHDR)).and_then(|program| program.first_namespace());
            let next = |space: &&Namespace| if space.version < 2 { None } else { space.next.as_ref() };
            for space in core::iter::successors(first.filter(|first| next(first).is_some()), next) {
                for map in core::iter::successors(space.first.as_ref(), |map| map.next.as_ref()) {
                    mapped_at(map.dynamic).into_iter().for_each(&mut each);
                }
            }
        }
        false
    });
}

/// The modules that are known never to be unloaded: the program, and all up to the loader in its order.
pub fn for_each_permanent(mut each: impl FnMut(Mapped<'_>)) {
    let (mut count, mut seen) = (0, 0);
    for_each_in_own_namespace(|info| {
        // SAFETY: it is loaded during this call.
        let module = unsafe { Mapped::described_by(info) };
        seen += 1;
        if module.is_some_and(|module| if seen == 1 { module.name.is_empty() } else { module.is_loader() }) {
            count = seen;
        }
        count > 0
    });
    for_each_in_own_namespace(|info| {
        // SAFETY: likewise.
        unsafe { Mapped::described_by(info) }.filter(|_| count > 0).into_iter().for_each(&mut each);
        count -= 1;
        count > 0
    });
}

#[derive(Default)]
pub struct LoaderCounts {
    /// How many libraries have ever been loaded.
    pub loads: usize,
    /// It changes whenever one is loaded or unloaded.
    pub generation: usize,
}

impl LoaderCounts {
    pub fn now() -> Self {
        let mut counts = Self::default();
        for_each_in_own_namespace(|info| {
            counts = Self {
                loads: info.dlpi_adds as usize,
                generation: info.dlpi_adds.wrapping_add(info.dlpi_subs) as usize,
            };
            false
        });
        counts
    }
}

/// The kernel's own library. Its whole file, which ends with the section headers, is mapped for good.
pub fn vdso() -> Option<&'static [u8]> {
    let start = auxiliary(libc::AT_SYSINFO_EHDR) as *const FileHeader;
    // SAFETY: the kernel says that it is there.
    unsafe {
        let header = start.as_ref()?;
        let len = header.e_shoff as usize + usize::from(header.e_shnum) * usize::from(header.e_shentsize);
        Some(slice::from_raw_parts(start.cast(), len))
    }
}

/// The vDSO, if this kernel's has that build id.
pub fn own_vdso(build_id: &[u8]) -> Option<&'static [u8]> {
    // SAFETY: it is never unloaded.
    let mapped = unsafe { mapped_at(vdso()?.as_ptr().addr()) }?;
    vdso().filter(|_| mapped.build_id() == Some(build_id))
}

impl<'a> Mapped<'a> {
    unsafe fn described_by(info: &dl_phdr_info) -> Option<Self> {
        // SAFETY: the loader's own array and string.
        let (segments, name) = unsafe {
            (
                slice::from_raw_parts(info.dlpi_phdr.as_ref()?, info.dlpi_phnum.into()),
                c_string(info.dlpi_name),
            )
        };
        Self::new(info.dlpi_addr as usize, name.unwrap_or(c"".to_bytes()), segments)
    }

    fn new(bias: usize, name: &'a [u8], segments: &'a [Segment]) -> Option<Self> {
        let unmeasured = Self { start: 0, last: 0, bias, name, segments };
        let extents = unmeasured.segments_of(PT_LOAD).map(|(at, len, _)| (at, at.saturating_add(len - 1)));
        let (start, last) = extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Self { start, last, ..unmeasured })
    }

    /// The address, length and alignment of each.
    fn segments_of(self, kind: u32) -> impl Iterator<Item = (usize, usize, usize)> {
        let segments =
            self.segments.iter().filter(move |segment| segment.p_type == kind && segment.p_memsz > 0);
        segments.map(move |segment| {
            (
                self.bias.wrapping_add(segment.p_vaddr as usize),
                segment.p_memsz as usize,
                segment.p_align as usize,
            )
        })
    }

    fn has_loaded(self, at: usize, len: usize) -> bool {
        self.segments_of(PT_LOAD)
            .any(|(start, size, _)| at >= start && (at - start).saturating_add(len) <= size)
    }

    pub fn build_id(self) -> Option<&'a [u8]> {
        let mut notes = self.segments_of(PT_NOTE).filter(|&(at, len, _)| self.has_loaded(at, len));
        notes.find_map(|(at, len, alignment)| {
            // SAFETY: just checked to be inside a loaded segment.
            let notes = unsafe { slice::from_raw_parts(at as *const u8, len) };
            build_id_in(notes, if alignment == 8 { 8 } else { 4 }, cfg!(target_endian = "big"))
        })
    }

    /// Whether this is the dynamic loader. What comes before it in the loader's order is never unloaded.
    pub fn is_loader(self) -> bool {
        self.start == auxiliary(libc::AT_BASE)
    }

    /// Whether this is the file that the kernel started, and not one that `ld.so` was asked to run.
    pub fn is_started_program(self) -> bool {
        let is_run_by_loader =
            auxiliary(libc::AT_BASE) == 0 && self.segments_of(libc::PT_INTERP).next().is_some();
        self.name.is_empty() && !is_run_by_loader
    }

    /// The loader leaves it in the program's dynamic section, for debuggers.
    fn first_namespace(self) -> Option<&'a Namespace> {
        const DT_DEBUG: usize = 21;
        let (at, len, _) = self.segments_of(PT_DYNAMIC).next()?;
        // SAFETY: the segment is loaded, and holds pairs of words. That entry is null or the loader's.
        unsafe {
            let entries = slice::from_raw_parts(at as *const [usize; 2], len / size_of::<[usize; 2]>());
            let &[_, address] = entries.iter().find(|&&[tag, _]| tag == DT_DEBUG)?;
            (address as *const Namespace).as_ref()
        }
    }
}
