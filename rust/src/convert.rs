//! A trace to a file, in one call.

use crate::error::{Error, Result};
use crate::read::inputs::{Inputs, error_of};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, mpsc};
use tracekit_analysis::diagnostics::Warn;
use tracekit_analysis::symbolizer::{Symbolizer, TraceSymbolizer};
use tracekit_analysis::text::time::NANOSECONDS_PER_SECOND;
use tracekit_analysis::timeline::{ALL_TIME, Converter, Destination, Format, Options};
use tracekit_core::Cause;

/// What a conversion had to leave out or repair.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// One for each file that is cut or corrupt. Its good events and the other files were converted.
    pub errors: Vec<Error>,
    /// Sentences about lost events, spans without an end, and the like.
    pub warnings: Vec<String>,
}

/// Converts a trace, given as to [`Trace::open`](crate::Trace::open), to the format of `output`'s extension.
/// Code addresses are named from the files that the recorded program had loaded.
///
/// | Extension | Format |
/// | --- | --- |
/// | `.pftrace` | for <https://ui.perfetto.dev> |
/// | `.svg` | a picture |
/// | `.csv` | a row for each span, instant, counter's value and flow |
/// | `.txt`, `.json` | a summary of where the time went |
/// | `.pprof`, `.folded`, `.html` | a profile: for `go tool pprof`, as folded stacks, or as a flame graph |
/// | `.paje`, or one that names no format | for ViTE and `pj_dump` |
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let (directory, output) = (scratch.path().join("trace"), scratch.path().join("run.pftrace"));
/// # tracekit::Recorder::open(&directory)?.instant::<()>("tick", [])?.record(());
/// let report = tracekit::convert(directory, output)?;
/// report.warnings.iter().for_each(|warning| eprintln!("{warning}"));
/// assert!(report.errors.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the trace cannot be opened, or the output cannot be written. Also if the output is one of the trace's files, or has
/// the extension of a recording or of another known format, such as `.png`.
pub fn convert(trace: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Report> {
    convert_paths(trace.as_ref(), output.as_ref())
}

fn convert_paths(trace: &Path, output: &Path) -> Result<Report> {
    let format = Format::for_path(output, Format::ALL)
        .map_err(|why| Error::new(ErrorKind::InvalidInput, why).in_file(output))?;
    Destination::check_name(output).map_err(|why| Error::new(ErrorKind::InvalidInput, why))?;
    let Inputs { mut merge, paths, early_errors } = Inputs::of_path(trace)?;
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    if identity(output).is_some_and(|own| paths.iter().any(|path| identity(path) == Some(own))) {
        return Err(Error::new(ErrorKind::InvalidInput, "the output would replace an input").in_file(output));
    }

    let (sender, warnings) = mpsc::channel();
    let warn: Warn = Arc::new(move |sentence| _ = sender.send(sentence.to_string()));
    let mut code = TraceSymbolizer::new(Symbolizer::new(None, warn.clone()), std::iter::empty())
        .map_err(|why| Error::new(ErrorKind::Other, why))?;
    code.activate();
    if format.adds_up() {
        code.leave_out_offsets();
    }

    let mut errors = Vec::from(early_errors);
    let options = Options {
        ticks_per_second: NANOSECONDS_PER_SECOND,
        max_rows: usize::MAX,
        selection: Default::default(),
        is_part: false,
        call_tree: code.call_tree.clone(),
        load: Default::default(),
        warn,
    };
    let written = Destination::create(output).and_then(|destination| {
        let mut converter = Converter::open(format, destination, &options, 0, ALL_TIME)?;
        converter
            .add_trace(&mut merge, None, &mut code, &mut |damage| errors.push(error_of(damage, &paths)))?;
        converter.finish()
    });
    written.map_err(|cause| {
        Error::of_core(cause).in_file(if matches!(cause, Cause::Write(_)) { output } else { trace })
    })?;
    Ok(Report { errors, warnings: warnings.try_iter().collect() })
}
