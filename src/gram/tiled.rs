//! What a matrix of no known structure must supply.

use std::ops::Range;

pub(super) trait Tiled: Send + Sync {
    /// As [`Gram::fill`](super::Gram::fill). No tile is empty.
    fn fill(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]);

    /// The entries (first, first + 1), (first + 2, first + 3), …, as many as `out` holds.
    ///
    /// A tile of one entry pays for all that a large tile shares: the choice of instructions, a
    /// buffer, and a vector with one lane in use. So the built-in matrices override this.
    fn neighbours(&self, first: usize, out: &mut [f64]) {
        for (i, out) in (first..).step_by(2).zip(out.chunks_exact_mut(1)) {
            self.fill(i..i + 1, i + 1..i + 2, out);
        }
    }
}

impl<F: Fn(Range<usize>, Range<usize>, &mut [f64]) + Send + Sync> Tiled for F {
    fn fill(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        self(rows, columns, out);
    }
}
