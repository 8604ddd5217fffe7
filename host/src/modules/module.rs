//! One module of a space.

use super::fingerprint::Fingerprint;
use super::loaded::{FileStamp, Image, Loaded, OWN_PROGRAM, file_stamp};
use super::mapped::{is_in_a_module, lookups_are_lock_free, vdso};
use crate::files::{Path, SystemFiles};
use crate::sync::Once;
use tracekit_core::symbols::{BuildId, Loader, Placement, Symbols};
use tracekit_core::{Cause, Error};

pub struct Module {
    pub start: u64,
    pub last: u64,
    pub placement: Placement,
    pub path: Path,
    /// Who named it, and on which line.
    pub referrer: Option<(Path, u64)>,
    pub build_id: Option<BuildId>,
    /// `None` for one that the caller added.
    pub(super) image: Option<Image>,
    fingerprint: Option<Fingerprint>,
    file_stamp: Option<FileStamp>,
    /// Counts the process's modules from 1, in the order in which the space met them; otherwise 0.
    pub(super) serial: usize,
    pub(super) table: Once<Result<Symbols, Error>>,
}

impl Module {
    pub fn new(
        (start, last): (u64, u64),
        placement: Placement,
        path: Path,
        referrer: Option<(Path, u64)>,
    ) -> Self {
        let (build_id, image, fingerprint, file_stamp, serial) = Default::default();
        Self {
            start,
            last,
            placement,
            path,
            referrer,
            build_id,
            image,
            fingerprint,
            file_stamp,
            serial,
            table: Once::new(),
        }
    }

    pub(super) fn from_process(loaded: Loaded, serial: usize) -> Self {
        let Loaded { start, last, bias, path, build_id, image, fingerprint, file_stamp } = loaded;
        let by_hand = Self::new((start, last), Placement::Bias(bias), path, None);
        Self { build_id, image: Some(image), fingerprint, file_stamp, serial, ..by_hand }
    }

    pub(super) fn is(&self, loaded: &Loaded) -> bool {
        (self.start, self.last, &self.build_id, self.fingerprint, self.file_stamp, self.path.bytes())
            == (
                loaded.start,
                loaded.last,
                &loaded.build_id,
                loaded.fingerprint,
                loaded.file_stamp,
                loaded.path.bytes(),
            )
    }

    pub(super) fn covers(&self, address: u64) -> bool {
        (self.start..=self.last).contains(&address)
    }

    /// Whether both give the same names for the same addresses.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let is_same_build = self.build_id.is_some()
            || (self.path.bytes(), self.file_stamp) == (other.path.bytes(), other.file_stamp);
        self.start == other.start && self.build_id == other.build_id && is_same_build
    }

    /// Whether it is still in its place, as it was at the last refresh. It takes no lock.
    pub(super) fn is_still_loaded(&self) -> bool {
        self.fingerprint.is_none_or(|fingerprint| fingerprint.is_intact())
    }

    /// Whether another library has come to `address` since the last refresh. It takes no lock.
    pub(super) fn was_replaced_at(&self, address: u64) -> bool {
        !self.is_still_loaded() && (!lookups_are_lock_free() || is_in_a_module(address as usize))
    }

    /// Its path, and a second one that stays right if the first is replaced.
    pub fn files(&self) -> Result<(&[u8], Option<&'static [u8]>), Cause> {
        if self.file_stamp.is_some() && file_stamp(&self.path) != self.file_stamp {
            return Err(Cause::ReplacedFile);
        }
        Ok((self.path.bytes(), matches!(self.image, Some(Image::OwnProgram)).then_some(OWN_PROGRAM)))
    }

    pub(super) fn read_symbols(&self, mut loader: Loader<'_, SystemFiles>) -> Result<Symbols, Error> {
        if let (Some(Image::Vdso), Some(bytes)) = (self.image, vdso()) {
            return Symbols::from_bytes(bytes, loader.heap);
        }
        let ((path, lasting_path), mut read) =
            (self.files()?, |path| loader.load(path, self.build_id.as_ref()));
        read(path).or_else(|error| lasting_path.map_or(Err(error), read))
    }
}
