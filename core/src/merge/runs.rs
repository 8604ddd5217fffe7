//! Sorts the files of a recorder's directory into runs.
//!
//! A group is a process with its forks, or all the processes of a job. Groups whose times overlap are one run.

use super::events::Merge;
use super::stream::Writer;
use crate::Cause;
use crate::io::TraceSource;
use crate::memory::{List, Map};
use crate::recorder::FileRole;

/// Processes that ran together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// When its first recorder was opened, in nanoseconds since 1970.
    pub start_ns: u64,
    /// The time of its last event. `u64::MAX` if one of its inputs cannot be read ahead.
    pub end_ns: u64,
    /// The first id of its earliest file, which is usually a pid.
    pub id1: u64,
    /// How many processes recorded.
    pub process_count: usize,
}

/// The runs of a merge.
pub struct Runs {
    runs: List<Run>,
    by_input: List<Option<usize>>,
}

impl Runs {
    /// In order of time.
    pub fn list(&self) -> &[Run] {
        &self.runs
    }

    /// The position of an input's run. A ring, or a file of another tool, is in none.
    pub fn of_input(&self, input: usize) -> Option<usize> {
        *self.by_input.get(input)?
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Job(u64),
    Family(u64),
    /// Files of release 1.0.0 do not say, and are not told apart.
    Unknown,
}

impl Writer {
    fn group(&self) -> Group {
        self.identity.map_or(Group::Unknown, |it| it.job.map_or(Group::Family(it.family), Group::Job))
    }

    fn process(&self) -> (u64, Option<u64>) {
        (self.id1, self.identity.map(|identity| identity.process))
    }

    /// Times that the program gave say nothing of when it ran.
    fn has_own_times(&self) -> bool {
        self.identity.is_none_or(|identity| identity.role != FileRole::Timed)
    }
}

impl<S: TraceSource> Merge<'_, S> {
    /// If not, there is at most one run. This reads only the first event of each input.
    #[doc(hidden)]
    pub fn may_have_several_runs(&mut self) -> bool {
        self.read_first_events();
        let mut groups = self.streams().iter().filter_map(|stream| Some(stream.writer()?.group()));
        groups.next().is_some_and(|first| groups.any(|other| other != first))
    }

    /// Lists the runs, and delivers no event. The files of a process that did not close its recorder are read through.
    #[doc(hidden)]
    pub fn runs(&mut self) -> Result<Runs, Cause> {
        self.read_first_events();
        let (streams, heap) = (self.streams(), self.streams().heap());
        let writers = || streams.iter().filter_map(|stream| Some((stream, stream.writer()?)));
        let (mut positions, mut groups) = (Map::new(heap), List::<(Group, Run)>::new(heap));
        // By process, when it last closed a recorder. That is after the last event of each file begun by then.
        let mut closed = Map::<_, u64>::new(heap);
        let (own_files, thread_files) = (
            writers().filter(|(_, writer)| writer.id2 == 0),
            writers().filter(|(_, writer)| writer.id2 != 0),
        );
        for (stream, writer) in own_files.chain(thread_files).filter(|(_, writer)| writer.has_own_times()) {
            let (start_ns, closed_ns) = (writer.start_ns, closed.get(writer.process()).copied());
            let (end_ns, is_closed) = match closed_ns {
                Some(closed_ns) if writer.id2 != 0 && start_ns <= closed_ns => (start_ns, false),
                _ => stream.read_ahead_to_end(heap)?,
            };
            let closes_at = if is_closed && writer.id2 == 0 { end_ns } else { 0 };
            closed.set(writer.process(), closes_at.max(closed_ns.unwrap_or(0)))?;
            let file = Run { start_ns, end_ns, id1: writer.id1, process_count: closed_ns.is_none().into() };
            let position = positions.get_or_try(writer.group(), || Ok(groups.len()))?;
            match groups.get_mut(position) {
                Some((_, run)) => run.join(&file),
                None => groups.push((writer.group(), file))?,
            }
        }

        groups.sort_by_key(|(_, run)| run.start_ns);
        let (mut runs, mut by_input) = (List::<Run>::new(heap), List::new(heap));
        for &(group, run) in groups.iter() {
            match runs.last_mut().filter(|last| run.start_ns <= last.end_ns) {
                Some(last) => last.join(&run),
                None => runs.push(run)?,
            }
            positions.set(group, runs.len() - 1)?;
        }
        for stream in streams.iter() {
            if stream.position == by_input.len() {
                by_input.push(stream.writer().and_then(|writer| positions.get(writer.group()).copied()))?;
            }
        }
        Ok(Runs { runs, by_input })
    }

    /// Leaves out the rest of every input that is in another run.
    #[doc(hidden)]
    pub fn keep_run(&mut self, runs: &Runs, position: usize) {
        self.leave_out(|input| runs.of_input(input).is_some_and(|own| own != position));
    }
}

impl Run {
    fn join(&mut self, other: &Self) {
        if other.start_ns < self.start_ns {
            (self.start_ns, self.id1) = (other.start_ns, other.id1);
        }
        self.end_ns = self.end_ns.max(other.end_ns);
        self.process_count += other.process_count;
    }
}
