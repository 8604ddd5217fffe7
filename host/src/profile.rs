//! Weighted stacks of the running process, each with the libraries that its frames were in when it was added.
//!
//! A key in the table is the depth, the frames, and the ids of records that describe those libraries. So a plugin keeps
//! its names when it is unloaded, and another in its place gets its own.

use crate::isolation::isolated;
use crate::memory::{MALLOC, Mapping};
use crate::modules::{Check, Library, Loaded, loaded_modules, start_of_module};
use core::ops::RangeInclusive;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};
use tracekit_core::Cause;
use tracekit_core::memory::List;
use tracekit_core::recorder::vocabulary::Module;
use tracekit_core::stacks::{CUT, MAX_DEPTH, Record, Stacks, Tag, Word};
use tracekit_core::text::TextBuilder;

const DEFAULT_BYTES: usize = 1 << 26;
/// Ids then fit 32 bits.
const LARGEST_WORDS: usize = u32::MAX as usize;
/// A stack's frames in further libraries have no names.
const LIBRARIES_PER_STACK: usize = 32;
/// Its key is `LIBRARY_WORDS` numbers, then the bytes of the build id and the path.
const LIBRARY: Tag = Tag(5);
/// The first and last address, the bias, the check, and the lengths of the build id and the path.
const LIBRARY_WORDS: usize = 7;
const LIBRARY_BYTES: usize = 64 + 1024;

pub struct Profile {
    stacks: Stacks<'static>,
    _memory: Mapping,
    /// Those that are never unloaded, the program first. `None` if the addresses are not this process's.
    permanent: Option<List<Loaded>>,
    /// By a hash of its first address, the library that was last seen there.
    recent: [AtomicU32; 256],
}

/// One stack, with its sums.
pub struct Sample<'a> {
    pub frames: &'a [Word],
    /// For `Profile::with_library`.
    pub libraries: &'a [Word],
    pub count: u64,
    pub weight: u64,
}

impl Profile {
    /// With 0 bytes, it takes the default.
    pub fn new(bytes: usize, is_of_this_process: bool) -> Result<Self, Cause> {
        let words =
            (if bytes == 0 { DEFAULT_BYTES } else { bytes } / size_of::<Word>()).clamp(1, LARGEST_WORDS);
        let memory = Mapping::private(words * size_of::<Word>())?;
        // SAFETY: the mapping is kept beside the table, and any bits make a word.
        let stacks = Stacks::init_zeroed(unsafe { core::slice::from_raw_parts(memory.start.cast(), words) })?;
        let mut permanent = is_of_this_process.then(|| loaded_modules(MALLOC)).transpose()?;
        permanent
            .iter_mut()
            .for_each(|all| all.truncate(all.iter().take_while(|it| it.fingerprint.is_none()).count()));
        Ok(Self { stacks, _memory: memory, permanent, recent: [const { AtomicU32::new(0) }; 256] })
    }

    /// It takes no lock. A stack that is too deep is cut.
    pub fn add(&self, frames: &[u64], weight: u64) -> Result<(), Cause> {
        let (frames, cut) = match frames.get(..MAX_DEPTH - 1) {
            Some(inner) if frames.len() > MAX_DEPTH => (inner, &[CUT][..]),
            _ => (frames, &[][..]),
        };
        let mut libraries = heapless::Vec::new();
        self.permanent.iter().for_each(|permanent| self.find_libraries(frames, permanent, &mut libraries));
        let depth = core::iter::once((frames.len() + cut.len()) as u64);
        let key = depth.chain(frames.iter().chain(cut).copied()).chain(libraries.iter().map(|&id| id.into()));
        self.stacks.add(key, weight).map(drop)
    }

    fn find_libraries(
        &self,
        frames: &[u64],
        permanent: &[Loaded],
        ids: &mut heapless::Vec<u32, LIBRARIES_PER_STACK>,
    ) {
        let mut latest = 0..=0;
        for address in frames.iter().filter(|&&frame| frame != CUT).map(|frame| frame.wrapping_sub(1)) {
            if latest.contains(&address) {
                continue;
            }
            let earlier = ids.iter().filter_map(|&id| self.extent_of(id));
            let known =
                permanent.iter().map(|it| it.start..=it.last).chain(earlier).find(|it| it.contains(&address));
            let mut add = || {
                let id = self.library_at(address.try_into().ok()?)?;
                ids.push(id).ok().and_then(|()| self.extent_of(id))
            };
            latest = known.or_else(&mut add).unwrap_or(latest);
        }
    }

    fn numbers_of(&self, id: u32) -> Option<&[Word; LIBRARY_WORDS]> {
        self.stacks.table.get(id.into())?.key.first_chunk()
    }

    fn extent_of(&self, id: u32) -> Option<RangeInclusive<u64>> {
        self.numbers_of(id).map(|[start, last, ..]| start.read()..=last.read())
    }

    #[inline(never)]
    fn library_at(&self, address: usize) -> Option<u32> {
        let start = start_of_module(address)?;
        let recent = self.recent.get((start >> 12 ^ start >> 20) % self.recent.len())?;
        let is_still_there = |&id: &u32| {
            self.numbers_of(id).is_some_and(|[own_start, _, _, check @ .., _, _]| {
                own_start.read() == start as u64
                    && Check::from_words(check.each_ref().map(Word::read)).holds(start)
            })
        };
        Some(recent.load(Acquire)).filter(is_still_there).or_else(|| {
            isolated(|| self.describe(&Library::at(address)?)).inspect(|&id| recent.store(id, Release))
        })
    }

    fn describe(&self, library: &Library) -> Option<u32> {
        let (Module { start, last, bias, build_id, path, .. }, [place, value]) =
            (library.module(), library.check.words()?);
        let mut bytes = [0; LIBRARY_BYTES];
        let len = TextBuilder::new(&mut bytes).text(build_id).text(path).bytes().len();
        let numbers: [u64; LIBRARY_WORDS] =
            [start, last, bias, place, value, build_id.len() as u64, path.len() as u64];
        let texts = bytes.as_chunks().0.iter().take(len.div_ceil(8)).map(|&eight| u64::from_ne_bytes(eight));
        Some(self.stacks.table.find_or_insert(LIBRARY, numbers.into_iter().chain(texts), 0)?.id as u32)
    }

    pub fn permanent_modules(&self) -> impl Iterator<Item = Module<'_>> {
        let all = self.permanent.iter().flat_map(|all| all.iter());
        all.enumerate().map(|(position, loaded)| loaded.module(position == 0))
    }

    /// Calls `then` with one of a sample's libraries.
    pub fn with_library(&self, id: u64, then: impl FnOnce(&Module<'_>)) -> Option<()> {
        let (numbers, texts) = self.stacks.table.get(id)?.key.split_first_chunk::<LIBRARY_WORDS>()?;
        let ([start, last, bias, _, _, id_len, path_len], mut bytes) =
            (numbers.each_ref().map(Word::read), [0; LIBRARY_BYTES]);
        bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(texts)
            .for_each(|(eight, word)| *eight = word.read().to_ne_bytes());
        let (build_id, rest) = bytes.split_at_checked(id_len as usize)?;
        then(&Module {
            start,
            last,
            bias,
            is_program: false,
            build_id,
            path: rest.get(..path_len as usize)?,
        });
        Some(())
    }

    /// In no particular order. Others may be adding meanwhile.
    pub fn samples(&self) -> impl Iterator<Item = Sample<'_>> {
        self.stacks.iter().filter_map(|Record { key, count, total, .. }| {
            let (depth, rest) = key.split_first()?;
            let (frames, libraries) = rest.split_at_checked(depth.read() as usize)?;
            Some(Sample { frames, libraries, count: count.read(), weight: total.read() })
        })
    }

    /// How many additions found no room, and their weight.
    pub fn dropped(&self) -> [u64; 2] {
        self.stacks.dropped()
    }
}
