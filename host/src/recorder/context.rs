//! What all writers of one directory share.

use super::disk::Disk;
use super::identity::{identity, job};
use super::module_table::ModuleTable;
use super::names::Name;
use super::options::DirectoryOptions;
use crate::clock::Clock;
use crate::files::Path;
use crate::fork;
use crate::memory::Mapping;
use crate::modules::Loaded;
use crate::system::{host_name, process_id, thread_id, thread_name, up_to_nul};
use tracekit_core::Cause;
use tracekit_core::rastro::{Generation, Origin};
use tracekit_core::recorder::{Catalog, Draft, FileRole};

/// Enough for every type number. Only what is used is ever touched.
const CATALOG_BYTES: usize = 1 << 25;

pub struct Context {
    pub modules: ModuleTable,
    pub clock: Clock,
    pub catalog: Catalog<'static>,
    pub disk: Disk,
    origin: Origin,
    /// The process that opened it, which alone has the caller's id.
    first_epoch: u32,
    kind: (Name, u32),
    job: Option<u64>,
    /// What the kernel calls threads if nobody has named them.
    inherited_name: [u8; 16],
    _catalog_memory: Mapping,
}

impl Context {
    #[inline(always)]
    pub fn new(path: Path, options: &DirectoryOptions<'_>, modules: &[Loaded]) -> Result<Self, Cause> {
        let memory = Mapping::private(CATALOG_BYTES)?;
        let on_host =
            |host: &[u8]| Origin::new(Generation::G2, options.id.unwrap_or_else(process_id), 0, host);
        Ok(Self {
            disk: Disk::new(path, options)?,
            modules: ModuleTable::new(modules),
            clock: Clock::new(options.uses_system_clock),
            // SAFETY: the mapping is kept beside the catalog.
            catalog: Catalog::init(unsafe { memory.words() })?,
            origin: on_host(host_name(&mut [0; 256])).or_else(|_| on_host(b"localhost"))?,
            first_epoch: fork::epoch(),
            kind: (Name::new(options.kind.0), options.kind.1),
            job: job(),
            inherited_name: thread_name(),
            _catalog_memory: memory,
        })
    }

    /// For this process's file with this second id.
    pub fn origin(&self, id: u64) -> Origin {
        let mut origin = self.origin;
        if !fork::is_current(self.first_epoch) {
            origin.id1 = process_id();
        }
        origin.id2 = id;
        origin
    }

    /// Calls `then` with a file's first event.
    pub fn hello(&self, role: FileRole, then: impl FnOnce(&Draft<'_>)) {
        identity(self.job, role).hello(self.kind.0.bytes(), self.kind.1, then);
    }

    /// The kernel's name for the calling thread, if that tells it from the others.
    pub fn default_thread_name(&self) -> Option<Name> {
        match thread_name() {
            own if own != self.inherited_name => Some(Name::new(up_to_nul(&own))),
            _ => (thread_id() == process_id()).then(|| Name::new(b"main")),
        }
    }
}
