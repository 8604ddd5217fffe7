//! What the parsers of text have in common.

use crate::Cause;
use crate::symbols::builder::Builder;
use crate::symbols::symbol::Completeness;

pub trait Format {
    fn line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause>;

    /// The last line, if it has no newline. By default a whole file has no symbol there, so one that
    /// seems to be there is cut.
    fn unended_line(&mut self, line: &[u8], builder: &mut Builder) -> Result<(), Cause> {
        let count = builder.len();
        self.line(line, builder)?;
        builder.truncate(count);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<Completeness, Cause>;
}

/// For the formats that are only a list of rows: whether the file is one, and whether it is whole.
#[derive(Default)]
pub struct RowCount {
    good: u64,
    bad: u64,
    pub completeness: Completeness,
}

impl RowCount {
    pub fn count(&mut self, line: &[u8], is_good: bool) {
        self.good += u64::from(is_good);
        self.bad += u64::from(!is_good && !line.is_empty());
    }

    /// Call after counting the last line, if it has no newline.
    pub fn note_unended(&mut self, is_good: bool) {
        self.completeness = if is_good { Completeness::Abrupt } else { Completeness::Cut };
    }

    /// Prose can begin with a line that looks like a row.
    pub fn finish(&self) -> Result<Completeness, Cause> {
        let excused = u64::from(self.completeness == Completeness::Cut);
        if self.bad.saturating_sub(excused) >= self.good {
            Err(Cause::UnknownMapFormat)
        } else {
            Ok(self.completeness)
        }
    }
}
