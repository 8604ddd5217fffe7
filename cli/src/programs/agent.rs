//! Where a program is to find an agent. It must stay there for every descendant of the program, even one
//! that has changed its user, closed its descriptors or outlived this command.

use anyhow::{Context, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::geteuid;
use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, process};

/// An agent that this command carries.
pub struct Library {
    name: &'static str,
    /// Empty if this command was built without the agent's source, or without a JDK.
    bytes: &'static [u8],
}

pub static LOCKS: Library =
    Library { name: "locks", bytes: include_bytes!(concat!(env!("OUT_DIR"), "/locks.so")) };
pub static JVM: Library = Library { name: "jvm", bytes: include_bytes!(concat!(env!("OUT_DIR"), "/jvm.so")) };

pub struct Agent {
    pub path: PathBuf,
    _in_memory: Option<File>,
}

impl Agent {
    pub fn provide(library: &Library) -> anyhow::Result<Self> {
        let at = |path| Self { path, _in_memory: None };
        let relative_path = format!("lib/libtracekit-{}.so", library.name);
        let installed =
            env::current_exe().ok().and_then(|own| Some(own.parent()?.parent()?.join(&relative_path)));
        if library.bytes.is_empty() {
            let found = installed.filter(|path| path.is_file() && suits_the_loader(path));
            return found.map(at).with_context(|| {
                format!(
                    "this command was built without the agent, and it is not installed as ../{relative_path}"
                )
            });
        }
        let is_ours = |path: &PathBuf| is_public(path) && suits_the_loader(path) && library.is_at(path);
        let copy = || {
            [Path::new("/dev/shm"), &env::temp_dir()]
                .into_iter()
                .find_map(|base| library.copy_under(base).ok())
        };
        installed.filter(is_ours).or_else(copy).map_or_else(|| Self::in_memory(library), |path| Ok(at(path)))
    }

    /// With no disk to write to. It lasts as long as this command, and only for this user.
    fn in_memory(library: &Library) -> anyhow::Result<Self> {
        let mut file =
            File::from(memfd_create(&*format!("tracekit-{}.so", library.name), MFdFlags::MFD_CLOEXEC)?);
        file.write_all(library.bytes).context("cannot write the agent anywhere")?;
        Ok(Self {
            path: format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd()).into(),
            _in_memory: Some(file),
        })
    }

    pub fn preload(&self, command: &mut Command) {
        let mut preloaded = env::var_os("LD_PRELOAD").unwrap_or_default();
        if !preloaded.is_empty() {
            preloaded.push(":");
        }
        preloaded.push(&self.path);
        // AddressSanitizer refuses to start behind a preloaded library. Later settings win.
        let mut asan = std::ffi::OsString::from("verify_asan_link_order=0:");
        asan.extend(env::var_os("ASAN_OPTIONS"));
        command.env("LD_PRELOAD", preloaded).env("ASAN_OPTIONS", asan);
    }
}

fn is_public(path: &Path) -> bool {
    let allows_others = |path: &Path, bit| fs::metadata(path).is_ok_and(|found| found.mode() & bit != 0);
    allows_others(path, 0o004) && path.ancestors().skip(1).all(|directory| allows_others(directory, 0o001))
}

/// LD_PRELOAD and -agentpath have no quoting.
fn suits_the_loader(path: &Path) -> bool {
    let is_plain =
        path.is_absolute() && !path.as_os_str().as_encoded_bytes().iter().any(|byte| b" :$=".contains(byte));
    is_plain && statvfs(path).is_ok_and(|disk| !disk.flags().contains(FsFlags::ST_NOEXEC))
}

impl Library {
    fn is_at(&self, path: &Path) -> bool {
        fs::read(path).is_ok_and(|bytes| bytes == self.bytes)
    }

    /// One copy for each user and build, which later runs share.
    fn copy_under(&self, base: &Path) -> anyhow::Result<PathBuf> {
        ensure!(suits_the_loader(base));
        let directory = base.join(format!("tracekit-{}", geteuid()));
        _ = fs::DirBuilder::new().mode(0o700).create(&directory);
        let found = fs::symlink_metadata(&directory)?;
        if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o022 != 0 {
            bail!("another user could change it");
        }
        fs::set_permissions(&directory, Permissions::from_mode(0o711))?;
        let mut hasher = DefaultHasher::new();
        hasher.write(self.bytes);
        let path = directory.join(format!("{}-{:016x}.so", self.name, hasher.finish()));
        if !self.is_at(&path) {
            let mut file = AtomicWriteFile::open(&path)?;
            file.write_all(self.bytes)?;
            file.set_permissions(Permissions::from_mode(0o644))?;
            file.commit()?;
        }
        Ok(path)
    }
}
