//! A row of a listing, less its name.

/// Hex, decimal and octal.
pub const RADIXES: [u32; 3] = [16, 10, 8];

/// A number as each radix reads it.
pub type Readings = [u64; RADIXES.len()];

/// First with `Readings`, then with the one that is right.
#[derive(Clone, Copy)]
pub struct Entry<Number> {
    pub address: Number,
    /// 0 if it has none.
    pub size: Number,
    pub letter: u8,
    /// One of the names that linker scripts put between sections.
    pub is_marker: bool,
    /// The builder's.
    pub index: usize,
}

impl Entry<Readings> {
    /// As the radix at this position of `RADIXES` reads it.
    pub fn read_in(&self, radix: usize) -> Entry<u64> {
        let [address, size] = [self.address, self.size].map(|number| number.get(radix).copied().unwrap_or(0));
        Entry { address, size, letter: self.letter, is_marker: self.is_marker, index: self.index }
    }
}

impl Entry<u64> {
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }
}
