//! Where another process's modules begin, from the kernel's list of its mappings.

use crate::files::{Descriptor, Path};
use crate::memory::MALLOC;
use crate::sync::Mutex;
use crate::system::system_ns;
use core::ops::Range;
use tracekit_core::Cause;
use tracekit_core::io::for_each_line;
use tracekit_core::memory::List;
use tracekit_core::text::{TextBuilder, parse_hex};

/// For an address with no cached rule, the list is read again if it lacks the address or is older than this.
const LIFETIME_NS: u64 = 10_000_000;

pub struct Mappings {
    path: Path,
    listing: Mutex<Listing>,
    /// For a program that has no table of its functions.
    pub index: Option<List<[usize; 2]>>,
}

struct Listing {
    /// Each executable mapping, and where the first mapping of its file starts.
    code: List<(Range<usize>, usize)>,
    read_ns: u64,
}

impl Mappings {
    pub fn open(pid: libc::pid_t) -> Result<Self, Cause> {
        let path_of = |name| {
            Path::new(
                &[TextBuilder::new(&mut [0; 32]).text("/proc/").decimal(pid as u64).text(name).bytes()],
                MALLOC,
            )
        };
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        let index = super::dwarf::index_entries(super::memory::Process::Other(pid), &path_of("/exe")?);
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let index = None;
        let path = path_of("/maps")?;
        Ok(Self { listing: Mutex::new(read(&path)?), path, index })
    }

    /// Any address of the process's.
    pub fn any_address(&self) -> Option<usize> {
        self.listing.with(|listing| listing.code.first().map(|(_, base)| *base))
    }

    pub fn base_of(&self, address: usize) -> Option<usize> {
        self.listing.with(|listing| {
            let is_old = system_ns(libc::CLOCK_MONOTONIC) - listing.read_ns > LIFETIME_NS;
            if (is_old || listing.base_of(address).is_none())
                && let Ok(fresh) = read(&self.path)
            {
                *listing = fresh;
            }
            listing.base_of(address)
        })
    }
}

impl Listing {
    fn base_of(&self, address: usize) -> Option<usize> {
        self.code.iter().find(|(extent, _)| extent.contains(&address)).map(|(_, base)| *base)
    }
}

/// A line is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
fn read(path: &Path) -> Result<Listing, Cause> {
    let (mut code, mut file) = (List::new(MALLOC), (0, 0));
    let mut maps = Descriptor::open(path, libc::O_RDONLY).map_err(Cause::Read)?;
    let listed = for_each_line(&mut maps, MALLOC, |line, _| {
        let mut words = line.split(|&byte| byte == b' ');
        let mut bounds = words.next().unwrap_or_default().split(|&byte| byte == b'-').map(parse_hex);
        let [start, end] = [(); 2].map(|()| bounds.next().flatten().unwrap_or(0) as usize);
        let is_code = words.next().is_some_and(|permissions| permissions.contains(&b'x'));
        let inode = words.nth(2).and_then(parse_hex).unwrap_or(0);
        if inode != 0 && inode != file.0 {
            file = (inode, start);
        }
        // The vDSO has no file.
        if is_code { code.push((start..end, if inode == 0 { start } else { file.1 })) } else { Ok(()) }
    });
    listed.map_err(|error| error.cause)?;
    Ok(Listing { code, read_ns: system_ns(libc::CLOCK_MONOTONIC) })
}
