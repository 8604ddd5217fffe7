//! Writing a profile.

use super::boundary::{Problem, caught};
use super::headroom;
use super::output_options::{format_of, naming_of, path_of, tk_output_options};
use crate::arguments::{self, shared, text};
use crate::profile::tk_profile;
use crate::status::{Failure, TK_BAD_ARGUMENT, TK_OK, TK_UNSUPPORTED, reported, tk_error, tk_status};
use core::ffi::c_char;
use std::format;
use std::string::String;
use tracekit_analysis::profile::{Profile, Weight, name_samples, own_perf_map};
use tracekit_analysis::timeline::{Destination, Format};
use tracekit_core::Cause;
use tracekit_host::isolation::with_ample_stack;

/// Names a profile's frames, with source lines and inlined calls, and creates or replaces a file in the format of its
/// extension: .pprof or .pb.gz, .folded, or a flame graph as .svg or .html. One that names no format gives pprof.
/// Of the options, `format`, `symbols` and `on_warning` count. If the process has written /tmp/perf-PID.map, that
/// names its JIT's code. With no weight in the profile it is TK_NOT_FOUND, and no file is made.
/// On a thread with less than 256 KB of stack left, it runs on a stack of its own, with signals blocked.
/// Threads: any, and others may be adding. Signals: no.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_profile_write(
    profile: *const tk_profile,
    path: *const c_char,
    options: *const tk_output_options,
    error: *mut tk_error,
) -> tk_status {
    // SAFETY: the header's contract.
    unsafe {
        reported(error, || {
            let (profile, name, options) = (shared(profile)?, text(path)?, arguments::options(options)?);
            headroom::probe()?;
            match with_ample_stack(|| caught(|| write(profile, name, &options))) {
                Ok(written) => written.map(|()| TK_OK).map_err(|cause| Failure::named(cause, name)),
                Err(problem) => Ok(problem.report(error)),
            }
        })
    }
}

unsafe fn write(
    collected: &tk_profile,
    name: &[u8],
    options: &tk_output_options,
) -> Result<Result<(), Cause>, Problem> {
    let format = format_of(options, name, Format::PROFILES)?;
    let Format::Profile(profile_format) = format else {
        return Err(Problem(TK_UNSUPPORTED, "that is no format of a profile".into()));
    };
    Destination::check_name(path_of(name)).map_err(|why| Problem(TK_BAD_ARGUMENT, format!("{why}")))?;
    // SAFETY: the header's contract.
    let (mut naming, space) = unsafe { (naming_of(options, format)?, shared(collected.space).ok()) };
    // A map that is still empty, or is given as well, must not keep the profile from being written.
    let own_map = own_perf_map().filter(|map| naming.sources.iter().all(|source| source.0 != *map));
    naming.sources.extend(own_map.clone().map(|map| (map, None)));
    let mut code = naming
        .open()
        .or_else(|problem| own_map.and(naming.sources.pop()).map_or(Err(problem), |_| naming.open()))?;
    let space = space.map(|space| &space.0);
    if let Err(cause) = space.map_or(Ok(()), |space| space.follow_loader()) {
        return Ok(Err(cause));
    }
    let samples = name_samples(&collected.samples, space, &mut code);
    let [weight_name, unit] =
        [&collected.weight_name, &collected.weight_unit].map(|text| String::from_utf8_lossy(text));
    let profile =
        Profile { tree: &code.call_tree.borrow(), weight: Weight::new(&weight_name, &unit), samples };
    if profile.total() == 0 {
        return Ok(Err(Cause::EmptyProfile));
    }
    Ok(Destination::create(path_of(name)).and_then(|mut file| profile_format.write(&profile, &mut file)))
}
