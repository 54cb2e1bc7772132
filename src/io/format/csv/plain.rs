//! Runs of the plainest rows, which nearly all are, found with vector instructions. [`Records`](super::records::Records) has
//! the rules for all others.

use fearless_simd::{Simd, dispatch, prelude::*, u8x64};

use crate::io::format::text::Strings;
use crate::numeric::simd::level;

/// So many bytes are marked at once, which keeps their marks in the first-level cache.
const WINDOW: usize = 1 << 13;

/// Appends the positions of the separators, line breaks and quotes of `bytes`, which start at `offset`.
#[inline(always)]
fn mark<S: Simd>(simd: S, bytes: &[u8], offset: usize, separator: u8, marks: &mut Vec<u32>) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    let mut last = [b'_'; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (k, block) in blocks.iter().chain([&last]).enumerate() {
        let block = u8x64::from_slice(simd, block);
        let found =
            block.simd_eq(separator) | block.simd_eq(b'\n') | block.simd_eq(b'\r') | block.simd_eq(b'"');
        let mut bits = found.to_bitmask();
        let start = (offset + 64 * k) as u32;
        marks.extend((0..bits.count_ones()).map(|_| {
            let position = start + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
            position
        }));
    }
}

pub(super) struct Plain<'t> {
    bytes: &'t [u8],
    separator: u8,
    /// The cells of a row.
    width: usize,
    marks: Vec<u32>,
    /// The first mark that is not yet passed, and the first byte that is not yet marked.
    next: usize,
    marked: usize,
}

impl<'t> Plain<'t> {
    /// Spaces align columns, so no row that they separate is plain.
    pub(super) fn new(bytes: &'t [u8], separator: u8, width: usize) -> Self {
        let bytes = if separator == b' ' { &[] } else { bytes };
        Self { bytes, separator, width, marks: Vec::new(), next: 0, marked: 0 }
    }

    /// Makes sure of the marks of one row from `position` on, unless the text ends first.
    fn mark_from(&mut self, position: usize) {
        self.marked = self.marked.max(position);
        while self.marks.get(self.next).is_some_and(|&mark| (mark as usize) < position) {
            self.next += 1;
        }
        while self.marks.len() - self.next <= self.width && self.marked < self.bytes.len() {
            self.marks.drain(..std::mem::take(&mut self.next));
            let window = &self.bytes[self.marked..self.bytes.len().min(self.marked + WINDOW)];
            dispatch!(level(), simd => mark(simd, window, self.marked, self.separator, &mut self.marks));
            self.marked += window.len();
        }
    }

    /// Takes the plain rows from `position` on, which it moves, and gives their number. Each is one line. Of `wanted` columns,
    /// the cells go to `strings`.
    pub(super) fn take(&mut self, position: &mut usize, wanted: &[usize], strings: &mut [Strings]) -> usize {
        let mut rows = 0;
        loop {
            self.mark_from(*position);
            let taken = self.take_marked(position, wanted, strings);
            if taken == 0 {
                return rows;
            }
            rows += taken;
        }
    }

    fn take_marked(&mut self, position: &mut usize, wanted: &[usize], strings: &mut [Strings]) -> usize {
        let Self { bytes, separator, width, .. } = *self;
        let mut start = *position;
        let mut rows = 0;
        while let Some(marks) = self.marks.get(self.next..self.next + width) {
            let end = marks[width - 1] as usize;
            let line_break = match bytes[end..] {
                [b'\n', ..] => 1,
                [b'\r', b'\n', ..] if self.next + width < self.marks.len() => 2,
                _ => break,
            };
            // Such a start makes it neither blank nor a comment.
            let is_solid = bytes[start].is_ascii_alphanumeric() | (bytes[start] == b'-');
            if !is_solid || marks[..width - 1].iter().any(|&mark| bytes[mark as usize] != separator) {
                break;
            }
            for (strings, &column) in strings.iter_mut().zip(wanted) {
                let from = column.checked_sub(1).map_or(start, |before| marks[before] as usize + 1);
                strings.push_part(bytes, from..marks[column] as usize);
            }
            self.next += width + line_break - 1;
            start = end + line_break;
            rows += 1;
        }
        *position = start;
        rows
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::cast::AsArray;
    use proptest::prelude::*;

    use super::super::records::{Records, Shape};
    use super::*;
    use crate::numeric::simd::testing::seeded;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn plain_rows_are_those_of_the_rules(
            lines in prop::collection::vec("([a1-][a1.é]{0,40},1{0,2},a?(\n|\r\n)){0,150}[,\"\r\n#a ]{0,5}", 1..6),
        ) {
            let text = lines.concat();
            let mut records = Records::new(text.as_bytes(), b',', Some(3..=3));
            let mut plain = Plain::new(text.as_bytes(), b',', 3);
            loop {
                let mut position = records.position;
                let mut strings = [Strings::new(), Strings::new()];
                let rows = plain.take(&mut position, &[0, 2], &mut strings);
                let columns = strings.map(|strings| strings.finish(false));
                for row in 0..rows {
                    prop_assert_eq!(records.next().unwrap().shape, Shape::Row);
                    prop_assert_eq!(records.cells.len(), 3);
                    for (column, k) in columns.iter().zip([0, 2]) {
                        prop_assert_eq!(column.as_string::<i32>().value(row), &text[records.cells[k].clone()]);
                    }
                }
                prop_assert_eq!(position, records.position);
                if records.next().is_none() {
                    break;
                }
            }
        }
    }
}
