//! Another process's memory: its modules, its mutexes, and the stacks of its sleeping threads.

#![allow(unsafe_code, reason = "the unwinder is a handle, as C has it")]

use super::mappings::{MappedFile, mapped_files};
use super::tasks::{Asleep, FutexWait};
use crate::locks::sources::counts::contents::Call;
use crate::symbolizer::{Interned, ModuleId};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{NativeEndian, elf};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::ptr::NonNull;
use tracekit_core::locks::file::ModuleAddress;
use tracekit_core::stacks::CUT;
use tracekit_host::unwind::{Start, Unwinder};

#[cfg(target_pointer_width = "64")]
type Header = elf::FileHeader64<NativeEndian>;
#[cfg(not(target_pointer_width = "64"))]
type Header = elf::FileHeader32<NativeEndian>;

const STACK_BYTES: usize = 16 << 10;
/// Beyond those that the agent takes, for the C library's own.
const FRAMES: usize = 24;

pub struct Memory {
    pid: u32,
    file: File,
    unwinder: NonNull<Unwinder>,
    /// Each module's extent, its bias, and its number.
    loaded: Vec<(Range<u64>, u64, u32)>,
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: it is from `open`, and was this one's alone.
        unsafe { Unwinder::close(self.unwinder) }
    }
}

impl Memory {
    pub fn open(pid: u32) -> Option<Self> {
        let file = File::open(format!("/proc/{pid}/mem")).ok()?;
        Some(Self { pid, file, unwinder: Unwinder::open(Some(pid.cast_signed())).ok()?, loaded: Vec::new() })
    }

    /// As many as are there.
    fn read(&self, address: u64, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        let len = self.file.read_at(&mut bytes, address).unwrap_or(0);
        bytes.truncate(len);
        bytes
    }

    /// The thread in glibc's `__owner`, if the words there could be those of a mutex that is held.
    pub fn owner_of_mutex(&self, address: u64) -> Option<u32> {
        let bytes = self.read(address, 20);
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
        let &[lock, _, owner, fourth, fifth] = &words[..] else { return None };
        let (users, kind) = if cfg!(target_pointer_width = "64") { (fourth, fifth) } else { (fifth, fourth) };
        (lock != 0 && (1..1 << 16).contains(&users) && kind & 0x7_fc0c == 0).then_some(owner)
    }

    pub fn copy_stack(&self, thread: Asleep) -> Vec<u8> {
        self.read(thread.sp, STACK_BYTES)
    }

    /// Whether it waits for a word to stop saying "taken, with waiters", in either of the usual ways.
    pub fn is_like_lock(&self, thread: Asleep, wait: FutexWait) -> bool {
        // musl waits on 2 in joins and condition waits, through a function that returns at once.
        let is_musls = || cfg!(target_arch = "x86_64") && self.read(thread.pc, 1) == [0xc3];
        wait.value
            .is_none_or(|value| (value == 2 && !is_musls()) || (0x8000_0001..0x8040_0000).contains(&value))
    }

    pub fn unwind(&self, thread: Asleep, copy: &[u8]) -> Vec<u64> {
        let with_fp = |fp: u64| {
            let (mut frames, registers) =
                (vec![0; FRAMES], [thread.pc as usize, thread.sp as usize, fp as usize, 0]);
            // SAFETY: it is open until this is dropped.
            let unwinder = unsafe { self.unwinder.as_ref() };
            let depth = unwinder.unwind_saved(Start::Interrupted(&registers), Some(copy), &mut frames);
            frames.truncate(depth);
            frames
        };
        let mut frames = with_fp(0);
        if let [.., last, CUT] = frames[..]
            && frames.len() < FRAMES
            && let Some(offset) = self.find_frame(last, copy)
        {
            frames = with_fp(thread.sp + offset);
        }
        frames.retain(|&frame| frame != CUT);
        frames
    }

    /// Linux does not tell the frame pointer. On x86-64 it points just below a return address whose call enters the
    /// function that has `address`. Other return addresses may lie about, but their calls lead elsewhere.
    fn find_frame(&self, address: u64, copy: &[u8]) -> Option<u64> {
        const SET_FRAME_POINTER: &[u8] = &[0x48, 0x89, 0xe5];
        let is_own_start = |start: u64| {
            let code = self.read(
                start,
                Some(address.wrapping_sub(start)).filter(|&len| len < 1 << 14).unwrap_or(0) as usize,
            );
            code.windows(3).filter(|&bytes| bytes == SET_FRAME_POINTER).count() == 1
        };
        let words = copy.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
        let mut returns = words.skip(1).take(if cfg!(target_arch = "x86_64") { 512 } else { 0 });
        let position = returns.position(|word| {
            self.place_of(word).module.is_some() && self.entered_at(word).is_some_and(is_own_start)
        })?;
        Some(position as u64 * 8)
    }

    /// Where the call before a return address leads on x86-64, also through the tables of a dynamic link.
    fn entered_at(&self, return_address: u64) -> Option<u64> {
        let slot_before = |end: u64, opcode: u8| match self.read(end.wrapping_sub(6), 6)[..] {
            [0xff, own, a, b, c, d] if own == opcode => {
                let slot = end.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into());
                Some(u64::from_ne_bytes(self.read(slot, 8).try_into().ok()?))
            }
            _ => None,
        };
        let Some(callee) = self.callee_at(return_address) else { return slot_before(return_address, 0x15) };
        // A stub is one jump, which may follow `endbr64` and a prefix.
        [6, 10, 11].into_iter().find_map(|len| slot_before(callee.wrapping_add(len), 0x25)).or(Some(callee))
    }

    /// Must come before `place_of` and `calls`, for libraries that have come and gone.
    pub fn list_modules(&mut self, modules: &mut Interned<ModuleId>) {
        let starts =
            mapped_files(self.pid).into_iter().filter(|mapped| mapped.offset == 0 && !mapped.is_agents());
        let found = starts.filter_map(|mapped| self.module_at(&mapped));
        self.loaded = found.map(|(extent, bias, id)| (extent, bias, modules.intern(id))).collect();
    }

    fn module_at(&self, mapped: &MappedFile) -> Option<(Range<u64>, u64, ModuleId)> {
        // Reading a device's memory may do something.
        let page = self.read(
            mapped.start,
            if mapped.path.starts_with("/dev") && !mapped.path.starts_with("/dev/shm") { 0 } else { 4096 },
        );
        let segments = Header::parse(&*page).ok()?.program_headers(NativeEndian, &*page).ok()?;
        let extent_of = |segment: &<Header as FileHeader>::ProgramHeader| -> [u64; 2] {
            [segment.p_vaddr(NativeEndian), segment.p_memsz(NativeEndian)].map(Into::into)
        };
        let mut loads =
            segments.iter().filter(|segment| segment.p_type(NativeEndian) == elf::PT_LOAD).map(extent_of);
        let bias = mapped.start.wrapping_sub(loads.clone().next()?[0] & !4095);
        let end = loads.next_back().map(|[start, len]| bias.wrapping_add(start).wrapping_add(len))?;
        let notes = segments.iter().filter_map(|segment| segment.notes(NativeEndian, &*page).ok()?);
        let mut notes = notes.flat_map(|mut notes| std::iter::from_fn(move || notes.next().ok()?));
        let build_id =
            notes.find(|note| note.name() == b"GNU" && note.n_type(NativeEndian) == elf::NT_GNU_BUILD_ID);
        let mut path = mapped.path.as_os_str().as_bytes().to_vec();
        // A process in a container has files of its own.
        let own = [format!("/proc/{}/root", self.pid).as_bytes(), &path].concat();
        let inode =
            |path: &[u8]| std::fs::metadata(std::ffi::OsStr::from_bytes(path)).map(|found| found.ino()).ok();
        if inode(&own).is_some_and(|own| Some(own) != inode(&path)) {
            path = own;
        }
        Some((mapped.start..end, bias, ModuleId::new(&path, build_id.map_or(&[], |note| note.desc()))))
    }

    pub fn place_of(&self, address: u64) -> ModuleAddress {
        match self.loaded.iter().find(|(extent, ..)| extent.contains(&address)) {
            Some(&(_, bias, module)) => {
                ModuleAddress { module: Some(module.into()), address: address.wrapping_sub(bias) }
            }
            None => ModuleAddress { module: None, address },
        }
    }

    pub fn calls(&self, frames: &[u64]) -> Vec<Call> {
        let call = |(depth, &address): (usize, &u64)| {
            let return_address = self.place_of(address);
            let callee = self.callee_at(address).filter(|_| depth > 0).map(|callee| self.place_of(callee));
            Call { return_address, callee: callee.filter(|callee| callee.module == return_address.module) }
        };
        frames.iter().enumerate().map(call).collect()
    }

    /// What the instruction before a return address calls, if it names that.
    fn callee_at(&self, address: u64) -> Option<u64> {
        let distance = match self.read(address.wrapping_sub(5), 5)[..] {
            [0xe8, a, b, c, d] if cfg!(target_arch = "x86_64") => i32::from_le_bytes([a, b, c, d]),
            [_, a, b, c, d] if cfg!(target_arch = "aarch64") && d >> 2 == 0x25 => {
                (i32::from_le_bytes([a, b, c, d]) << 6 >> 4) - 4
            }
            _ => return None,
        };
        Some(address.wrapping_add_signed(distance.into()))
    }
}
