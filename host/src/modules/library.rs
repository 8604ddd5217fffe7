//! Describes the library at an address, in a signal handler too, and while other threads may unload it.
//! The loader's lock cannot be taken there, so every read of the library or of the loader's records is the kernel's.

use super::fingerprint::Fingerprint;
use super::mapped::find_object;
use crate::hash::hash;
use crate::probe;
use crate::system::up_to_nul;
#[cfg(target_pointer_width = "32")]
use libc::{Elf32_Ehdr as FileHeader, Elf32_Phdr as Segment};
#[cfg(target_pointer_width = "64")]
use libc::{Elf64_Ehdr as FileHeader, Elf64_Phdr as Segment};
use tracekit_core::recorder::vocabulary::Module;
use tracekit_core::symbols::{BuildId, build_id_in};
use tracekit_core::text::TextBuilder;

/// More than a module event keeps.
const PATH_BYTES: usize = 1024;

/// How to tell that a library is still the one in its place.
#[derive(Clone, Copy)]
pub enum Check {
    /// The address and value of its build id's first word.
    BuildId(usize, u32),
    /// The hash of the loader's name for it.
    Name(u64),
    /// From a listing of the loader's modules.
    Listed(Fingerprint),
}

impl Check {
    /// `None` for one from a listing.
    pub fn words(self) -> Option<[u64; 2]> {
        match self {
            Self::BuildId(address, word) => Some([address as u64, word.into()]),
            Self::Name(hash) => Some([0, hash]),
            Self::Listed(_) => None,
        }
    }

    pub fn from_words([address, value]: [u64; 2]) -> Self {
        if address == 0 { Self::Name(value) } else { Self::BuildId(address as usize, value as u32) }
    }

    /// For the library that began at `start`.
    pub fn holds(&self, start: usize) -> bool {
        match *self {
            Self::BuildId(address, word) => probe::word_equals(address, word) == Some(true),
            Self::Name(known) => name_hash_at(start) == Some(known),
            Self::Listed(fingerprint) => fingerprint.is_intact(),
        }
    }
}

pub struct Library {
    pub start: usize,
    pub last: usize,
    pub check: Check,
    bias: usize,
    build_id: BuildId,
    /// Padded with NULs.
    path: [u8; PATH_BYTES],
}

impl Library {
    /// `None` also if it is unloaded meanwhile, or if the C library has no `_dl_find_object`.
    pub fn at(address: usize) -> Option<Self> {
        let found = find_object(address)?;
        let [bias, name] = read::<[usize; 2]>(found.link_map)?;
        let mut path = [0; PATH_BYTES];
        let (mut text, mut name_hash) = (TextBuilder::new(&mut path), 0);
        read_string(name, |piece| {
            text.text(piece);
            name_hash = hash(name_hash, piece);
        })?;
        let (start, last) = (found.start, found.end.checked_sub(1)?);
        let mut library =
            Self { start, last, check: Check::Name(name_hash), bias, build_id: BuildId::new(), path };
        library
            .segments()
            .filter(|segment| segment.p_type == libc::PT_NOTE)
            .find_map(|notes| library.read_build_id(&notes));
        if !library.path.starts_with(b"/") {
            library.ask_kernel_for_path();
        }
        // Otherwise the parts may be of two libraries.
        (name_hash_at(start) == Some(name_hash)
            && find_object(address)? == found
            && library.check.holds(start))
        .then_some(library)
    }

    pub fn module(&self) -> Module<'_> {
        let [start, last, bias] = [self.start, self.last, self.bias].map(|address| address as u64);
        Module { start, last, bias, is_program: false, build_id: &self.build_id, path: up_to_nul(&self.path) }
    }

    fn segments(&self) -> impl Iterator<Item = Segment> + use<> {
        let header = read::<FileHeader>(self.start).filter(|header| header.e_ident.starts_with(b"\x7fELF"));
        let (offset, count) =
            header.map_or((0, 0), |header| (header.e_phoff as usize, header.e_phnum.into()));
        let first = self.start.wrapping_add(offset);
        (0..count).map_while(move |index: usize| read(first.wrapping_add(index * size_of::<Segment>())))
    }

    fn read_build_id(&mut self, segment: &Segment) -> Option<()> {
        let (address, mut buffer) = (self.bias.wrapping_add(segment.p_vaddr as usize), [0; 2048]);
        let len = buffer.len().min(segment.p_memsz as usize);
        let notes = buffer.get_mut(..len)?;
        probe::copy(address, notes)?;
        let id = build_id_in(notes, if segment.p_align == 8 { 8 } else { 4 }, cfg!(target_endian = "big"))?;
        let id_address = address.wrapping_add(id.as_ptr().addr() - notes.as_ptr().addr());
        self.build_id = BuildId::from_slice(id).ok()?;
        self.check = Check::BuildId(id_address, u32::from_ne_bytes(*id.first_chunk()?));
        Some(())
    }

    /// For a name that is relative to what the working directory was at the `dlopen`.
    fn ask_kernel_for_path(&mut self) -> Option<()> {
        let first = self.segments().find(|segment| segment.p_type == libc::PT_LOAD)?;
        // SAFETY: it has no preconditions.
        let page_bytes = unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize;
        let end = self.bias.wrapping_add(first.p_vaddr as usize).wrapping_add(first.p_filesz as usize);
        let (mut link, mut path) = ([0; 64], [0; PATH_BYTES]);
        let (start, end) = (self.start as u64, end.checked_next_multiple_of(page_bytes)? as u64);
        TextBuilder::new(&mut link).text("/proc/self/map_files/").wide_hex(start).text("-").wide_hex(end);
        // SAFETY: the link's name ends in a NUL, and the call writes within the length given.
        let len = unsafe { libc::readlink(link.as_ptr().cast(), path.as_mut_ptr().cast(), path.len()) };
        (len > 0).then(|| self.path = path)
    }
}

/// `T` is made of plain numbers.
fn read<T>(address: usize) -> Option<T> {
    let mut value = core::mem::MaybeUninit::<T>::zeroed();
    // SAFETY: the bytes are initialised, and any bits make a `T`.
    unsafe {
        probe::copy(address, core::slice::from_raw_parts_mut(value.as_mut_ptr().cast(), size_of::<T>()))?;
        Some(value.assume_init())
    }
}

/// Gives a C string in pieces, none of which crosses a page boundary.
fn read_string(mut address: usize, mut each: impl FnMut(&[u8])) -> Option<()> {
    const PIECE_BYTES: usize = 128;
    let mut buffer = [0; PIECE_BYTES];
    for _ in 0..=libc::PATH_MAX as usize / PIECE_BYTES {
        let piece = buffer.get_mut(address % PIECE_BYTES..)?;
        probe::copy(address, piece)?;
        each(up_to_nul(piece));
        if piece.contains(&0) {
            return Some(());
        }
        address = address.wrapping_add(piece.len());
    }
    None
}

#[inline(never)]
fn link_map_at(start: usize) -> Option<usize> {
    find_object(start).filter(|found| found.start == start).map(|found| found.link_map)
}

#[inline(never)]
fn name_hash_at(start: usize) -> Option<u64> {
    let ([_, name], mut name_hash) = (read::<[usize; 2]>(link_map_at(start)?)?, 0);
    read_string(name, |piece| name_hash = hash(name_hash, piece)).map(|()| name_hash)
}
