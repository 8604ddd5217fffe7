//! A table as a whole, for those who list or convert it.

use super::symbol::{MISS, Symbol};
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
        let boundaries = self.index.boundaries();
        let lasts = boundaries.addresses.iter().skip(1).map(|next| next - 1).chain([u64::MAX]);
        let runs = boundaries.addresses.iter().zip(lasts).zip(boundaries.owners.iter());
        runs.map(|((&first, last), &owner)| (first, last, owner)).filter(|&(_, _, owner)| owner != MISS)
    }
}
