//! From a table of symbols to a table of names.

use super::layout::{
    ANCHOR, BLOCK_BYTES, HEADER_BYTES, MAGIC, MORE_DIGITS, PIECES_PER_BLOCK, Piece, SEAL, SEAL_BYTES,
    VERSION, sum_of_block,
};
use crate::Cause;
use crate::memory::List;
use crate::symbols::record::Record;
use crate::symbols::symbol::{Kind, flags};
use crate::symbols::table::Symbols;

/// Ends a name where it is a guess.
const GUESS_MARK: u8 = b'?';

impl Symbols {
    /// The bytes of a [`NameTable`](super::NameTable) that answers as this table does, except that data
    /// is a miss and a guess ends in `?`, with this `bias`. `spell` gives each name's text, which ends at any NUL.
    #[doc(hidden)]
    pub fn to_name_table<'a, Text: AsRef<[u8]>>(
        &'a self,
        bias: u64,
        mut spell: impl FnMut(&'a [u8]) -> Text,
    ) -> Result<List<u8>, Cause> {
        let block_count = self.runs_of_code().count().div_ceil(PIECES_PER_BLOCK);
        let seal_at = HEADER_BYTES + block_count * BLOCK_BYTES;
        let pieces_at = seal_at + if block_count > 0 { SEAL_BYTES + 4 * block_count } else { 0 };
        let heap = self.records.heap();
        let (mut blocks, mut pieces, mut starts) = (List::new(heap), List::new(heap), List::new(heap));
        let mut previous_end = 0;
        for (number, (first, last, function)) in self.runs_of_code().enumerate() {
            if number % PIECES_PER_BLOCK == 0 {
                blocks.extend(&first.to_le_bytes())?;
                blocks.extend(&u32_bytes(pieces_at + pieces.len())?)?;
                starts.push(pieces_at + pieces.len())?;
                previous_end = first;
            }
            let name = spell(self.strings.name(function));
            let (gap, span, lead) = (first - previous_end, last - first, first - function.start);
            Piece { gap, span, lead, name: name.as_ref() }
                .append_to(&mut pieces, lead > 0 && function.has(flags::END_GUESSED))?;
            previous_end = last.wrapping_add(1);
        }

        let mut table = List::new(heap);
        for word in
            [MAGIC, VERSION.to_le_bytes(), u32_bytes(pieces_at + pieces.len())?, u32_bytes(block_count)?]
        {
            table.extend(&word)?;
        }
        table.extend(&bias.to_le_bytes())?;
        table.extend(&blocks)?;
        if block_count > 0 {
            // With a bias, the addresses that are looked up need not be those of the program that looks.
            let anchor =
                self.find(ANCHOR).filter(|_| bias == 0).and_then(|anchor| u32::try_from(anchor.start).ok());
            table.push(SEAL)?;
            table.extend(&anchor.unwrap_or(0).to_le_bytes())?;
        }
        table.grow_to(pieces_at, 0)?;
        table.extend(&pieces)?;
        for (block, &start) in starts.iter().enumerate() {
            let end = starts.get(block + 1).copied().unwrap_or(table.len());
            let sum = sum_of_block(&table, seal_at, block, start..end).unwrap_or(0);
            let place = table.get_mut(seal_at + SEAL_BYTES + 4 * block..).and_then(<[u8]>::first_chunk_mut);
            place.into_iter().for_each(|place| *place = sum.to_le_bytes());
        }
        Ok(table)
    }

    /// The first and last address of each run that has one answer, unless that is data. Where the rest of a
    /// function is a guess, its first byte is a run of its own.
    fn runs_of_code(&self) -> impl Iterator<Item = (u64, u64, &Record)> {
        let runs = self
            .runs()
            .filter_map(|(first, last, owner)| Some((first, last, self.records.get(owner as usize)?)));
        runs.filter(|(_, _, owner)| owner.kind() != Kind::Data).flat_map(|(first, last, owner)| {
            let is_split = owner.has(flags::END_GUESSED) && first == owner.start && last > first;
            let first_byte = is_split.then_some((first, first, owner));
            first_byte.into_iter().chain([(first + u64::from(is_split), last, owner)])
        })
    }
}

impl Piece<'_> {
    fn append_to(&self, bytes: &mut List<u8>, is_guess: bool) -> Result<(), Cause> {
        for number in [self.gap, self.span, self.lead] {
            for place in (0..=number.checked_ilog2().unwrap_or(0) / 7).rev() {
                let digit = (number >> (7 * place)) as u8 & !MORE_DIGITS;
                bytes.push(if place > 0 { digit | MORE_DIGITS } else { digit })?;
            }
        }
        bytes.extend(self.name.split(|&byte| byte == 0).next().unwrap_or_default())?;
        if is_guess {
            bytes.push(GUESS_MARK)?;
        }
        bytes.push(0)
    }
}

fn u32_bytes(number: usize) -> Result<[u8; 4], Cause> {
    u32::try_from(number).map(u32::to_le_bytes).map_err(|_| Cause::TooManyItems)
}
