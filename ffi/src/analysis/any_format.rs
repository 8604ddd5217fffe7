//! The timeline behind a handle of any format. It stops panics, and keeps the first failure that it cannot go on from.

use super::boundary::{Problem, caught};
use super::headroom;
use crate::io::Input;
use crate::status::{
    Failure, Status, TK_BAD_ARGUMENT, TK_CORRUPT, TK_DAMAGED, TK_OK, TK_UNKNOWN_FORMAT, reported, tk_error,
    tk_status,
};
use crate::timeline::calls::{AnyFormat, Call};
use core::ptr::NonNull;
use std::boxed::Box;
use std::ffi::OsStr;
use std::format;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::vec::Vec;
use tracekit_analysis::diagnostics::Warn;
use tracekit_analysis::symbolizer::{GivenSource, SharedCallTree, Symbolizer, TraceSymbolizer};
use tracekit_analysis::timeline::{Converter, Format, paje};
use tracekit_core::rastro::{Damage, Merge};
use tracekit_core::timeline::{Extras, Warnings};
use tracekit_core::views::View;
use tracekit_core::{Cause, Error};

/// How the code addresses of each converted trace are named.
pub struct Naming {
    /// Each with the only ring that it is for.
    pub sources: Vec<(PathBuf, Option<u64>)>,
    pub reads_recorded_modules: bool,
    pub format: Format,
    /// The output reads it.
    pub call_tree: SharedCallTree,
    pub warn: Warn,
}

impl Naming {
    pub fn open(&self) -> Result<TraceSymbolizer, Problem> {
        let given = self.sources.iter().map(|(path, ring)| GivenSource { path, ring: *ring });
        let mut code =
            TraceSymbolizer::new(Symbolizer::new(None, self.warn.clone()), given).map_err(|why| {
                let status =
                    why.downcast_ref::<Error>().map_or(TK_CORRUPT, |error| Status::from(error.cause).0);
                Problem(status, format!("{why:#}"))
            })?;
        code.call_tree = self.call_tree.clone();
        if self.reads_recorded_modules {
            code.activate();
        }
        if self.format.adds_up() {
            code.leave_out_offsets();
        }
        Ok(code)
    }
}

enum Breakdown {
    Output(Cause),
    Panic(Problem),
}

pub struct Guarded {
    converter: Converter,
    naming: Naming,
    /// For the first trace. It is opened ahead, so that a bad source is reported before the output is created.
    code: Option<TraceSymbolizer>,
    /// What errors call the output.
    name: Vec<u8>,
    /// After this, the output and the writer may disagree, so neither is called again.
    breakdown: Option<Breakdown>,
}

impl Guarded {
    pub fn new(mut converter: Converter, naming: Naming, code: TraceSymbolizer, name: &[u8]) -> Self {
        converter.writer.output_mut().check_memory_with(headroom::check);
        Self { converter, naming, code: Some(code), name: name.into(), breakdown: None }
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Converter) -> Result<T, Cause>) -> Result<T, Status> {
        let breakdown = match &mut self.breakdown {
            Some(breakdown) => breakdown,
            none => {
                none.insert(match caught(|| Ok(headroom::check().and_then(|()| work(&mut self.converter)))) {
                    Ok(Err(
                        cause @ (Cause::Write(_) | Cause::NoMemory | Cause::DeepStack | Cause::EmptyProfile),
                    )) => Breakdown::Output(cause),
                    Ok(outcome) => return Ok(outcome?),
                    Err(problem) => Breakdown::Panic(problem),
                })
            }
        };
        Err(match breakdown {
            Breakdown::Output(cause) => Status::from(*cause),
            Breakdown::Panic(problem) => Status(problem.0),
        })
    }

    unsafe fn report(&self, status: Status, error: *mut tk_error) -> tk_status {
        // SAFETY: the header's contract.
        unsafe {
            match &self.breakdown {
                Some(Breakdown::Output(cause)) => reported(error, || Err(Failure::named(*cause, &self.name))),
                Some(Breakdown::Panic(Problem(status, why))) => Problem(*status, why.clone()).report(error),
                None => reported(error, || Err(status.into())),
            }
        }
    }
}

impl AnyFormat for Guarded {
    fn call(&mut self, call: Call<'_>, extras: Extras<'_>) -> Result<u64, Status> {
        self.attempt(|converter| call.apply(&mut converter.writer, extras))
    }

    fn convert(
        &mut self,
        merge: &mut Merge<'static, Input>,
        view: Option<View>,
        mut on_damage: &mut dyn FnMut(Damage),
    ) -> Result<(), Status> {
        let code = self.code.take().map_or_else(|| caught(|| self.naming.open()), Ok);
        let mut code = code.map_err(|problem| Status(problem.0))?;
        self.attempt(move |converter| converter.add_trace(merge, view, &mut code, &mut on_damage).map(drop))
    }

    unsafe fn convert_paje(&mut self, name: &[u8], error: *mut tk_error) -> tk_status {
        let path = Path::new(OsStr::from_bytes(name));
        let outcome = self.attempt(|converter| {
            if !converter.takes_paje() {
                return Ok(Ok(Err((
                    TK_BAD_ARGUMENT,
                    "a Paje file needs the default ticks_per_second and origin",
                ))));
            }
            let read = paje::open(path).map_err(Error::from).and_then(|file| {
                file.map(|mut file| converter.add_paje(&mut file, &path.to_string_lossy())).transpose()
            });
            Ok(Ok(match read {
                Err(Error {
                    cause: cause @ (Cause::Write(_) | Cause::NoMemory | Cause::DeepStack), ..
                }) => {
                    return Err(cause);
                }
                Err(failure) => return Ok(Err(failure)),
                Ok(None) => Err((TK_UNKNOWN_FORMAT, "not a Paje file, which starts with %EventDef")),
                Ok(Some(read)) if read.is_corrupt => Err((TK_DAMAGED, "corrupt lines were left out")),
                Ok(Some(_)) => Ok(()),
            }))
        });
        // SAFETY: the header's contract.
        unsafe {
            match outcome {
                Ok(Ok(Ok(()))) => TK_OK,
                Ok(Ok(Err((status, why)))) => {
                    Problem(status, format!("{}: {why}", path.display())).report(error)
                }
                Ok(Err(failure)) => reported(error, || Err(Failure::named(failure, name))),
                Err(status) => self.report(status, error),
            }
        }
    }

    unsafe fn finish(&mut self, warnings: &mut Warnings, error: *mut tk_error) -> tk_status {
        let finished = self.attempt(|converter| {
            *warnings = converter.finish()?;
            converter.warn_if_missed(["the window", "the window"]);
            Ok(TK_OK)
        });
        // SAFETY: the header's contract.
        finished.unwrap_or_else(|status| unsafe { self.report(status, error) })
    }

    fn destructor(&self) -> unsafe fn(NonNull<()>) {
        |timeline| {
            // SAFETY: a handle has its timeline from `Box::leak`, and frees it once.
            let timeline = unsafe { Box::from_raw(timeline.cast::<Self>().as_ptr()) };
            _ = std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| drop(timeline)));
        }
    }
}
