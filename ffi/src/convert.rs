//! From a reader, through a view, to a timeline.

use crate::arguments::{BAD_ARGUMENT, exclusive};
use crate::reader::tk_reader;
use crate::status::{Status, TK_DAMAGED, status_of, tk_damage_fn, tk_status};
use crate::timeline::calls::Writer;
use crate::timeline::tk_timeline;
use core::ffi::c_void;
use tracekit_core::views::{self, View};

/// The view that fits the first events: named, threads, MPI or plain.
pub const TK_VIEW_AUTO: u32 = 0;
/// JRastro: a track per thread and per contended monitor.
pub const TK_VIEW_THREADS: u32 = 1;
/// JRastro: a track per object.
pub const TK_VIEW_OBJECTS: u32 = 2;
/// JRastro: a track per object, grouped by class.
pub const TK_VIEW_CLASSES: u32 = 3;
/// akypuera: a track per MPI rank, and an arrow per message.
pub const TK_VIEW_MPI: u32 = 4;
/// Any trace: a track per file, and an instant per event.
pub const TK_VIEW_PLAIN: u32 = 5;
/// A recorder's trace: spans, instants, counters and flows, by name.
pub const TK_VIEW_NAMED: u32 = 6;

/// Converts all the reader's events, starting at the timeline's origin. Each damaged input goes to
/// `on_damage`, which may be NULL; the rest is still converted, and the result is then TK_DAMAGED.
/// tk_timeline_close gives the counts of what was repaired. Code addresses are named on a timeline from
/// tk_timeline_open or tk_timeline_open_file (tracekit/analysis.h), and stay in hex on others.
/// Threads: sole user of both handles. Signals: as for both handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tk_convert(
    reader: *mut tk_reader,
    timeline: *mut tk_timeline,
    view: u32,
    on_damage: tk_damage_fn,
    user: *mut c_void,
) -> tk_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let (reader, timeline) = unsafe { (exclusive(reader)?, exclusive(timeline)?) };
        let view = match view {
            TK_VIEW_AUTO => None,
            TK_VIEW_THREADS => Some(View::Threads),
            TK_VIEW_OBJECTS => Some(View::Objects),
            TK_VIEW_CLASSES => Some(View::Classes),
            TK_VIEW_MPI => Some(View::Mpi),
            TK_VIEW_PLAIN => Some(View::Plain),
            TK_VIEW_NAMED => Some(View::Named),
            _ => return Err(BAD_ARGUMENT),
        };
        let (mut outcome, (merge, names)) = (Ok(()), reader.parts()?);
        let mut report = |damage| {
            outcome = Err(Status(TK_DAMAGED));
            // SAFETY: the header's contract for callbacks.
            unsafe { names.failure(damage).tell(on_damage, user) };
        };
        match &mut timeline.0 {
            Writer::Paje(writer) => _ = views::convert(merge, writer, view, &mut report)?,
            // SAFETY: the handle owns it.
            #[cfg(feature = "hosted")]
            Writer::AnyFormat(timeline) => unsafe { timeline.as_mut() }.convert(merge, view, &mut report)?,
        }
        outcome
    })
}
