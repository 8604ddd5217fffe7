//! Which process and which run wrote a file of a directory. The file's first event says so, and a reader can
//! therefore sort files into runs before it merges them.

use super::kinds::FieldKind::{Text, U8, U32};
use super::kinds::FileRole;
use super::layout::{Draft, Layout};
use super::vocabulary::{FIRST_RESERVED, HELLO, MAGIC, VERSION, reserved};
use crate::text::{TextBuilder, parse_hex};
use crate::{Event, Value};

/// The writer of one file. Its numbers mean nothing but that they are equal or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Differs between two processes, even with one host name and pid.
    pub process: u64,
    /// Shared by a process and its forks.
    pub family: u64,
    /// Shared by the processes that one launcher started together, such as the ranks of an MPI job.
    pub job: Option<u64>,
    /// Which of its thread's files it is.
    pub role: FileRole,
}

impl Identity {
    /// From a file's first event. `None` for a ring, and for a file of release 1.0.0 or of another tool.
    pub fn of(first: &Event<'_>) -> Option<Self> {
        let byte = |value| if let Value::U8(byte) = value { Some(byte) } else { None };
        let mut texts = first
            .fields
            .clone()
            .filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None });
        texts.next().filter(|&magic| first.kind == HELLO && magic == MAGIC)?;
        let mut numbers = texts.skip(1).map(parse_hex);
        Some(Self {
            process: numbers.next()??,
            family: numbers.next()??,
            job: numbers.next()?,
            role: FileRole::from_number(first.fields.clone().find_map(byte)?.into())?,
        })
    }

    /// Whether both files belong to one run, whenever they were written. If not, they still do where the times
    /// of their families overlap.
    pub fn is_same_run(&self, other: &Self) -> bool {
        self.family == other.family || (self.job.is_some() && self.job == other.job)
    }

    /// Calls `then` with the file's first event.
    pub fn hello<R>(&self, kind: &[u8], kind_version: u32, then: impl FnOnce(&Draft<'_>) -> R) -> R {
        const LAYOUT: Layout = reserved(HELLO, [U32, U32, U32, U32, U8, Text, Text, Text, Text, Text]);
        let (mut buffers, mut texts) = ([[0; 16]; 3], [MAGIC, kind, b"", b"", b""]);
        let numbers = [Some(self.process), Some(self.family), self.job];
        for ((text, buffer), number) in texts.iter_mut().skip(2).zip(&mut buffers).zip(numbers) {
            let len = number.map_or(0, |number| TextBuilder::new(buffer).wide_hex(number).bytes().len());
            *text = buffer.get(..len).unwrap_or_default();
        }
        let numbers =
            [VERSION.into(), FIRST_RESERVED.into(), HELLO.into(), kind_version.into(), self.role as u64];
        then(&LAYOUT.draft_of_names(&numbers, &mut texts))
    }
}
