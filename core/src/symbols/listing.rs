//! A table as a whole, for those who list or convert it.

use super::symbol::Symbol;
use super::table::Symbols;

impl Symbols {
    /// The names that share a range with the one that a lookup gives, in no order. Each has that range's index.
    #[doc(hidden)]
    pub fn aliases(&self) -> impl Iterator<Item = Symbol<'_>> {
        let others = self.records.iter().skip(self.len());
        others.filter(|record| record.size > 0).filter_map(|record| self.symbol_of_any(record))
    }

    /// The first and last address, without the bias, of each run that has one answer, and that answer's
    /// index. A range with others nested in it has several runs, and no byte is in two.
    #[doc(hidden)]
    pub fn runs(&self) -> impl Iterator<Item = (u64, u64, u32)> {
        let ranges = self.records.get(..self.len()).unwrap_or_default();
        ranges.iter().enumerate().flat_map(move |(position, range)| {
            let limit = ranges.get(position + 1).map_or(u64::MAX, |next| next.start - 1);
            let run_from = move |first: u64| {
                let owner = self.index.lookup(first);
                Some((first, ranges.get(owner as usize)?.last().min(limit), owner))
            };
            core::iter::successors(run_from(range.start), move |&(_, last, _)| {
                (last < limit).then(|| run_from(last + 1))?
            })
        })
    }
}
