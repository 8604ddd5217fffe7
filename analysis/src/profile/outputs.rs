//! The formats of a profile. A new one is a file here, and a variant.

pub(crate) mod flame_graph;
mod folded;
pub(crate) mod pprof;

use super::model::Profile;
use crate::diagnostics::write_failure;
use std::io::{BufWriter, Write};
use tracekit_core::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProfileFormat {
    Pprof,
    Folded,
    /// As SVG.
    FlameGraph,
    /// The same as an HTML page.
    FlameGraphPage,
}

impl ProfileFormat {
    /// A profile with no weight is an error, and nothing is written.
    pub fn write(self, profile: &Profile<'_>, out: &mut dyn Write) -> Result<(), Cause> {
        if profile.total() == 0 {
            return Err(Cause::EmptyProfile);
        }
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let written = match self {
            Self::Pprof => pprof::write(profile, &mut out),
            Self::Folded => folded::write(profile, &mut out),
            Self::FlameGraph => flame_graph::write(profile, &mut out),
            Self::FlameGraphPage => flame_graph::write_page(profile, &mut out),
        };
        written.and_then(|()| out.flush()).map_err(write_failure)
    }
}
