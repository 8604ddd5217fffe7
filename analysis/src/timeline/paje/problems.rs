//! What can be wrong with a Paje file, and how it is reported.

use crate::diagnostics::Warn;
use crate::text::units::counted;
use std::collections::BTreeMap;
use tracekit_core::Cause;

/// Of each kind of problem, this many are shown and the rest are counted.
const SHOWN: u64 = 5;
const SUBJECT_CHARACTERS: usize = 60;

/// Those up to `BadNumber` are corruption: text that cannot be understood.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    BadDefinition,
    IncompleteDefinition,
    LongDefinition,
    UndefinedEvent,
    MissingValues,
    DistantTime,
    BadNumber,

    UnendedDefinition,
    UnknownKind,
    SecondDefinition,
    MissingExtras,
    SurplusValues,
    BadColor,
    NameForAlias,
    UnknownType,
    WrongEntity,
    MisplacedType,
    UnknownContainer,
    EndedContainer,
    DeepContainer,
    EmptyStack,
    UnsetVariable,
    NotFinite,
    ShiftedTimes,
    EarlyTime,
    BusyKey,
    UnequalHalves,
    BackwardLink,
    HalfLink,
}

/// Why a line was left out.
pub enum LineError {
    /// With the word that it is about.
    Invalid(Problem, Box<[u8]>),
    /// The output failed.
    Fatal(Cause),
}

impl From<Cause> for LineError {
    fn from(cause: Cause) -> Self {
        if cause == Cause::EmptyStack { Problem::EmptyStack.of(b"") } else { Self::Fatal(cause) }
    }
}

impl Problem {
    #[cold]
    pub fn of(self, subject: &[u8]) -> LineError {
        LineError::Invalid(self, subject.into())
    }

    fn is_corruption(self) -> bool {
        self <= Self::BadNumber
    }

    /// What is wrong, and what is done about it.
    fn words(self) -> (&'static str, &'static str) {
        const LEFT_OUT: &str = "left out";
        match self {
            Self::BadDefinition => ("not part of a definition", LEFT_OUT),
            Self::IncompleteDefinition => ("definition lacks a field", "its events are left out"),
            Self::LongDefinition => {
                ("definition has more than the limit of 256 fields", "its events are left out")
            }
            Self::UndefinedEvent => ("no usable definition of this event", LEFT_OUT),
            Self::MissingValues => ("fewer values than fields", LEFT_OUT),
            Self::BadNumber => ("not a number", LEFT_OUT),
            Self::UnendedDefinition => ("%EndEventDef is missing", "the definition ends here"),
            Self::UnknownKind => ("unknown kind of event", "such events are left out"),
            Self::SecondDefinition => ("defined again", "the new one is meant from here on"),
            Self::MissingExtras => ("fewer values than fields", "the missing extra fields are empty"),
            Self::SurplusValues => ("more values than fields", "the last are ignored"),
            Self::BadColor => ("not a color of three numbers", "ignored"),
            Self::NameForAlias => ("name used in place of an alias", "the newest of that name is meant"),
            Self::UnknownType => ("unknown type", LEFT_OUT),
            Self::WrongEntity => ("type is for another kind of event", LEFT_OUT),
            Self::MisplacedType => ("type does not belong to this container's type", "used all the same"),
            Self::UnknownContainer => ("unknown container", LEFT_OUT),
            Self::EndedContainer => ("container was destroyed", LEFT_OUT),
            Self::DeepContainer => ("container is nested deeper than the limit of 256", LEFT_OUT),
            Self::EmptyStack => ("pop of an empty stack", LEFT_OUT),
            Self::UnsetVariable => ("variable changed before it was set", "it starts at 0"),
            Self::NotFinite => ("value is not finite", LEFT_OUT),
            Self::ShiftedTimes => ("first time is negative or huge", "all times count from it"),
            Self::DistantTime => ("time is past the limit of 2^63 ns", LEFT_OUT),
            Self::EarlyTime => ("time goes back", "moved forward"),
            Self::BusyKey => ("key belongs to a link that is still open", "halves are paired in order"),
            Self::UnequalHalves => ("halves of a link have different values", "the start's is used"),
            Self::BackwardLink => ("link ends before it starts", "shown at the time of its start"),
            Self::HalfLink => ("link has only one half", LEFT_OUT),
        }
    }
}

pub struct Problems<'a> {
    file_name: &'a str,
    warn: &'a Warn,
    /// The one being read.
    pub line: u64,
    counts: BTreeMap<Problem, u64>,
}

impl<'a> Problems<'a> {
    pub fn new(file_name: &'a str, warn: &'a Warn) -> Self {
        Self { file_name, warn, line: 0, counts: BTreeMap::new() }
    }

    pub fn count(&self, problem: Problem) -> u64 {
        self.counts.get(&problem).copied().unwrap_or(0)
    }

    pub fn note(&mut self, problem: Problem, subject: &[u8]) {
        self.note_at(self.line, problem, subject);
    }

    #[cold]
    pub fn note_at(&mut self, line: u64, problem: Problem, subject: &[u8]) {
        *self.counts.entry(problem).or_default() += 1;
        if self.count(problem) <= SHOWN {
            let subject: String = String::from_utf8_lossy(subject).chars().take(SUBJECT_CHARACTERS).collect();
            let subject = if subject.is_empty() { subject } else { format!("\"{subject}\": ") };
            self.tell(problem, &format!("line {line}: {subject}"));
        }
    }

    /// Reports a line that was left out. Only a failure of the output is an error.
    pub fn report(&mut self, outcome: Result<(), LineError>) -> Result<(), Cause> {
        match outcome {
            Ok(()) => {}
            Err(LineError::Invalid(problem, subject)) => self.note(problem, &subject),
            Err(LineError::Fatal(cause)) => return Err(cause),
        }
        Ok(())
    }

    /// Returns whether the file was corrupt.
    pub fn finish(self) -> bool {
        for (&problem, count) in self.counts.iter().filter(|entry| *entry.1 > SHOWN) {
            self.tell(problem, &format!("{}: ", counted(count - SHOWN, "more line")));
        }
        self.counts.keys().any(|problem| problem.is_corruption())
    }

    fn tell(&self, problem: Problem, place: &str) {
        let (description, treatment) = problem.words();
        (self.warn)(format_args!("{}: {place}{description}; {treatment}", self.file_name));
    }
}
