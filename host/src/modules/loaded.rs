//! A copy of what the dynamic loader has mapped, which outlives an unload.

use super::fingerprint::Fingerprint;
use super::mapped::{Mapped, for_each_mapped, vdso};
use crate::files::{InputFile, Path};
use tracekit_core::Cause;
use tracekit_core::io::for_each_line;
use tracekit_core::memory::{Heap, List};
use tracekit_core::recorder::vocabulary::Module;
use tracekit_core::symbols::BuildId;
use tracekit_core::text::parse_hex;

pub struct Loaded {
    pub start: u64,
    pub last: u64,
    pub bias: u64,
    pub path: Path,
    pub build_id: Option<BuildId>,
    pub image: Image,
    /// `None` for a module that is never unloaded.
    pub fingerprint: Option<Fingerprint>,
    /// For a library with no build id, what tells its file from a later one at the same path.
    pub file_stamp: Option<FileStamp>,
}

impl Loaded {
    pub fn module(&self, is_program: bool) -> Module<'_> {
        let (&Self { start, last, bias, .. }, build_id) =
            (self, self.build_id.as_deref().unwrap_or_default());
        Module { start, last, bias, is_program, build_id, path: self.path.bytes() }
    }
}

/// Where a module's symbols are read from.
#[derive(Clone, Copy)]
pub enum Image {
    AtPath,
    /// The running program, which the kernel keeps at hand even if its file was replaced.
    OwnProgram,
    /// The kernel's library, which has no file.
    Vdso,
}

pub(super) const OWN_PROGRAM: &[u8] = b"/proc/self/exe";

/// Of every namespace. The program comes first.
pub fn loaded_modules(heap: Heap) -> Result<List<Loaded>, Cause> {
    let (mut modules, mut outcome) = (List::<Loaded>::new(heap), Ok(()));
    let (mut is_from_startup, mut permanent_count) = (None, 0);
    for_each_mapped(|module| {
        if outcome.is_ok() && !modules.iter().any(|known| known.start == module.start as u64) {
            outcome = describe(module, heap).and_then(|loaded| modules.push(loaded));
            if *is_from_startup.get_or_insert(module.name.is_empty()) && module.is_loader() {
                permanent_count = modules.len();
            }
        }
    });
    modules.iter_mut().take(permanent_count).for_each(|module| module.fingerprint = None);
    outcome.map(|()| modules)
}

fn describe(module: Mapped<'_>, heap: Heap) -> Result<Loaded, Cause> {
    let (start, last, bias) = (module.start as u64, module.last as u64, module.bias as u64);
    let path = Path::new(&[if module.name.is_empty() { OWN_PROGRAM } else { module.name }], heap)?;
    let (path, image) = if vdso().is_some_and(|vdso| vdso.as_ptr().addr() == module.start) {
        (path, Image::Vdso)
    } else if module.name.starts_with(b"/") {
        (path, Image::AtPath)
    } else {
        let image = if module.is_started_program() { Image::OwnProgram } else { Image::AtPath };
        (mapped_file(start, heap)?.map_or_else(|| path.absolute(), Ok)?, image)
    };
    let build_id = module.build_id().and_then(|id| BuildId::from_slice(id).ok());
    let fingerprint = (!module.name.is_empty()).then(|| Fingerprint::of(module));
    let file_stamp = file_stamp(&path).filter(|_| build_id.is_none() && matches!(image, Image::AtPath));
    Ok(Loaded { start, last, bias, path, build_id, image, fingerprint, file_stamp })
}

/// A file's inode, size and time of change.
pub type FileStamp = [u64; 4];

pub fn file_stamp(path: &Path) -> Option<FileStamp> {
    let mut status = core::mem::MaybeUninit::uninit();
    // SAFETY: the path ends in a NUL, and the status is read only after it was written.
    let status =
        unsafe { (libc::stat64(path.as_ptr(), status.as_mut_ptr()) == 0).then(|| status.assume_init()) }?;
    Some([status.st_ino, status.st_size as u64, status.st_mtime as u64, status.st_mtime_nsec as u64])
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
