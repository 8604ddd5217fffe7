//! The list of formats.

use super::options::Options;
use super::profiles::with_profiles;
use super::{folded, html, json, mutrace, text};
use crate::locks::model::LockProfile;
use crate::profile::pprof;
use std::io::{self, Write};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Html,
    Json,
    Folded,
    Pprof,
    Mutrace,
}

impl Format {
    pub const ALL: [Self; 6] = [Self::Text, Self::Html, Self::Json, Self::Folded, Self::Pprof, Self::Mutrace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Html => "html",
            Self::Json => "json",
            Self::Folded => "folded",
            Self::Pprof => "pprof",
            Self::Mutrace => "mutrace",
        }
    }

    /// The one that a file's name asks for, if any.
    pub fn for_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let endings = [
            (".html", Self::Html),
            (".htm", Self::Html),
            (".json", Self::Json),
            (".folded", Self::Folded),
            (".pprof", Self::Pprof),
            (".pb.gz", Self::Pprof),
        ];
        endings.into_iter().find_map(|(ending, format)| name.ends_with(ending).then_some(format))
    }

    pub fn shows_changes(self) -> bool {
        matches!(self, Self::Text | Self::Html | Self::Json)
    }

    pub fn write(self, out: &mut impl Write, profile: &LockProfile, options: &Options) -> io::Result<()> {
        match self {
            Self::Text => text::write(out, profile, options),
            Self::Html => html::write(out, profile, options),
            Self::Json => json::write(out, profile, options),
            Self::Folded => folded::write(out, profile, options),
            Self::Pprof => with_profiles(&Vec::from_iter(&profile.processes), options, |both| {
                pprof::write_several(both, out)
            }),
            Self::Mutrace => mutrace::write(out, profile, options),
        }
    }
}
