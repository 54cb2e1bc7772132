//! Points in ℝ^d, packed for the matrix-product loop when a tile first needs them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::base::monitor::interrupt;
use crate::base::parallel::split;
use crate::numeric::aligned::{Aligned, with_scratch};
use crate::numeric::product::{Output, Term, panel_product};
use crate::numeric::simd::{self, level, load};
use crate::{Column, Embed};

/// Points per panel. A panel holds their first coordinates, then their second, and so on.
pub(super) const PANEL: usize = 16;
/// Coordinates per pass, so that a panel's share stays in the first-level cache.
const DEPTH: usize = 104;

trait Rows: Send + Sync {
    fn row(&self, i: usize) -> Cow<'_, [f64]>;
}

impl<X: Embed> Rows for Column<X> {
    fn row(&self, i: usize) -> Cow<'_, [f64]> {
        self[i].coordinates()
    }
}

struct Lent<X, F>(Column<X>, F);

impl<X: Send + Sync, F: Fn(&X) -> &[f64] + Send + Sync> Rows for Lent<X, F> {
    fn row(&self, i: usize) -> Cow<'_, [f64]> {
        self.1(&self.0[i]).into()
    }
}

struct Stored(Vec<f64>, usize);

impl Rows for Stored {
    fn row(&self, i: usize) -> Cow<'_, [f64]> {
        self.0[i * self.1..][..self.1].into()
    }
}

struct Computed<F>(F);

impl<F: Fn(usize) -> Vec<f64> + Send + Sync> Rows for Computed<F> {
    fn row(&self, i: usize) -> Cow<'_, [f64]> {
        self.0(i).into()
    }
}

/// The panels of `TILE` consecutive points, and their squared norms.
struct Packed {
    panels: Aligned<f64>,
    norms: [f64; TILE],
}

pub(crate) struct Points<'a> {
    rows: Arc<dyn Rows + 'a>,
    length: usize,
    dimension: usize,
    packed: Vec<OnceLock<Box<Packed>>>,
}

impl<'a> Points<'a> {
    fn new(rows: Arc<dyn Rows + 'a>, length: usize, dimension: usize) -> Self {
        Self {
            rows,
            length,
            dimension,
            packed: (0..length.div_ceil(TILE)).map(|_| OnceLock::new()).collect(),
        }
    }

    /// The items' coordinates, in place if they lend them.
    pub(crate) fn embedded<X: Embed + 'a>(items: Column<X>) -> Self {
        let dimension = items.first().map_or(0, |item| item.coordinates().len());
        if items.iter().all(|item| matches!(item.coordinates(), Cow::Borrowed(row) if row.len() == dimension))
        {
            let length = items.len();
            return Self::new(Arc::new(items), length, dimension);
        }
        Self::collect(items.iter().map(Embed::coordinates))
    }

    /// As `embedded`, for items that lend their coordinates through `row`.
    pub(crate) fn lent<X: Send + Sync + 'a>(
        items: Column<X>,
        row: impl Fn(&X) -> &[f64] + Send + Sync + 'a,
    ) -> Self {
        let dimension = items.first().map_or(0, |item| row(item).len());
        if items.iter().any(|item| row(item).len() != dimension) {
            return Self::collect(items.iter().map(row));
        }
        let length = items.len();
        Self::new(Arc::new(Lent(items, row)), length, dimension)
    }

    /// Stores the rows, padding short ones with zeros.
    pub(crate) fn collect<R: AsRef<[f64]>>(rows: impl Iterator<Item = R>) -> Self {
        let (mut values, mut ends) = (Vec::new(), vec![0]);
        for row in rows {
            interrupt();
            values.extend_from_slice(row.as_ref());
            ends.push(values.len());
        }
        Self::padded(values, &ends)
    }

    fn padded(mut values: Vec<f64>, ends: &[usize]) -> Self {
        let (length, dimension) =
            (ends.len() - 1, ends.windows(2).map(|end| end[1] - end[0]).max().unwrap_or(0));
        if values.len() < length * dimension {
            let ragged = std::mem::replace(&mut values, vec![0.0; length * dimension]);
            for (row, end) in values.chunks_mut(dimension).zip(ends.windows(2)) {
                row[..end[1] - end[0]].copy_from_slice(&ragged[end[0]..end[1]]);
            }
        }
        Self::new(Arc::new(Stored(values, dimension)), length, dimension)
    }

    pub(crate) fn on_line(values: Vec<f64>) -> Self {
        let length = values.len();
        Self::new(Arc::new(Stored(values, 1)), length, 1)
    }

    /// Rows that are computed when they are packed, and kept only in packed form.
    pub(crate) fn from_fn(
        length: usize,
        dimension: usize,
        row: impl Fn(usize) -> Vec<f64> + Send + Sync + 'a,
    ) -> Self {
        Self::new(Arc::new(Computed(row)), length, dimension)
    }

    /// The same rows, to be packed separately.
    pub(super) fn share(&self) -> Self {
        Self::new(Arc::clone(&self.rows), self.length, self.dimension)
    }

    pub(crate) fn len(&self) -> usize {
        self.length
    }

    pub(crate) fn dimension(&self) -> usize {
        self.dimension
    }

    #[inline]
    pub(crate) fn row(&self, i: usize) -> Cow<'_, [f64]> {
        self.rows.row(i)
    }

    fn packed(&self, tile: usize) -> &Packed {
        self.packed[tile].get_or_init(|| {
            let rows = tile * TILE..self.length.min((tile + 1) * TILE);
            let mut panels = Aligned::zeros(rows.len().next_multiple_of(PANEL) * self.dimension);
            let mut norms = [0.0; TILE];
            for (panel, members) in split(rows, PANEL).enumerate() {
                let members: Vec<_> = members.inspect(|_| interrupt()).map(|i| self.row(i)).collect();
                let lines =
                    &mut panels.as_chunks_mut::<PANEL>().0[panel * self.dimension..][..self.dimension];
                for (lane, row) in members.iter().enumerate() {
                    norms[panel * PANEL + lane] = simd::dot(row, row);
                }
                for depth in split(0..self.dimension, DEPTH) {
                    for (lane, row) in members.iter().enumerate() {
                        let pairs = lines[depth.clone()].iter_mut().zip(&row[depth.clone()]);
                        pairs.for_each(|(line, &value)| line[lane] = value);
                    }
                }
            }
            Box::new(Packed { panels, norms })
        })
    }

    /// The panel that starts at point `first`, a multiple of `PANEL`.
    pub(super) fn panel(&self, first: usize) -> &[[f64; PANEL]] {
        &self.packed(first / TILE).panels.as_chunks().0[first % TILE / PANEL * self.dimension..]
            [..self.dimension]
    }

    /// The squared norms of the points in that panel.
    pub(super) fn norms(&self, first: usize) -> &[f64; PANEL] {
        &self.packed(first / TILE).norms.as_chunks().0[first % TILE / PANEL]
    }

    /// Σ_k T(self\[i\]\[k\], other\[j\]\[k\]) on any tile; `pair` gives the same for two rows.
    pub(super) fn products<T: Term>(
        &self,
        other: &Self,
        rows: Range<usize>,
        columns: Range<usize>,
        out: &mut [f64],
        pair: fn(&[f64], &[f64]) -> f64,
    ) {
        if let [out] = out {
            *out = pair(&self.row(rows.start), &other.row(columns.start));
        } else if is_small(out) {
            let right: Vec<_> = columns.map(|j| other.row(j)).collect();
            for (i, out) in rows.zip(out.chunks_exact_mut(right.len())) {
                let left = self.row(i);
                out.iter_mut().zip(&right).for_each(|(out, right)| *out = pair(&left, right));
            }
        } else {
            in_whole_panels(rows, columns, out, |rows, columns, out| {
                self.panel_products::<T>(other, rows, columns, out)
            });
        }
    }

    /// As `products`, of the points first and first + 1, first + 2 and first + 3, and so on. `term`
    /// is T on plain numbers.
    pub(super) fn neighbours<T: Term>(&self, first: usize, out: &mut [f64], term: impl Fn(f64, f64) -> f64) {
        dispatch!(level(), simd => {
            for (k, out) in out.iter_mut().enumerate() {
                let i = first + 2 * k;
                *out = sum_of_terms::<_, T>(simd, &self.row(i), &self.row(i + 1), &term);
            }
        });
    }

    /// As `products`, on a tile of whole panels.
    pub(super) fn panel_products<T: Term>(
        &self,
        other: &Self,
        rows: Range<usize>,
        columns: Range<usize>,
        out: &mut [f64],
    ) {
        let stride = columns.len();
        for depth in split(0..self.dimension.max(1), DEPTH) {
            interrupt();
            let depth = depth.start..depth.end.min(self.dimension);
            for j in columns.clone().step_by(PANEL) {
                let right = &other.panel(j)[depth.clone()];
                // Long rows come from main memory, so each product asks for a share of the next panel.
                let next = match j + PANEL {
                    _ if self.dimension < DEPTH / 2 => &[],
                    j if j < columns.end => &other.panel(j)[depth.clone()],
                    _ => &other.panel(columns.start)[depth.end..self.dimension.min(depth.end + DEPTH)],
                };
                let mut shares = next.chunks(DEPTH / (TILE / PANEL));
                for i in rows.clone().step_by(PANEL) {
                    shares.next().into_iter().for_each(|share| simd::prefetch(share.as_flattened()));
                    let values = &mut out[(i - rows.start) * stride + j - columns.start..];
                    let out = Output { values, stride, accumulate: depth.start > 0 };
                    panel_product::<T, _, _, _>(&self.panel(i)[depth.clone()], right, out);
                }
            }
        }
    }
}

/// The end of the rows is taken number by number: padding it to a vector would cost more than a short row.
#[inline(always)]
fn sum_of_terms<S: Simd, T: Term>(simd: S, a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let lanes = S::f64s::LEN;
    let whole = a.len() / lanes * lanes;
    let mut sum = 0.0;
    if whole > 0 {
        let mut total = S::f64s::splat(simd, 0.0);
        for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
            total = T::add(load(simd, a), load(simd, b), total);
        }
        sum = total.reduce_sum();
    }
    for (&a, &b) in a[whole..].iter().zip(&b[whole..]) {
        sum += term(a, b);
    }
    sum
}

/// Whether a tile is cheaper entry by entry than padded to whole panels.
pub(super) fn is_small(tile: &[f64]) -> bool {
    tile.len() <= 16
}

/// Runs `fill` on the smallest tile of whole panels that covers this one.
pub(super) fn in_whole_panels(
    rows: Range<usize>,
    columns: Range<usize>,
    out: &mut [f64],
    fill: impl FnOnce(Range<usize>, Range<usize>, &mut [f64]),
) {
    let widen = |range: &Range<usize>| range.start / PANEL * PANEL..range.end.next_multiple_of(PANEL);
    let (tall, wide) = (widen(&rows), widen(&columns));
    if tall == rows && wide == columns {
        return fill(rows, columns, out);
    }
    with_scratch(tall.len() * wide.len(), |whole| {
        fill(tall.clone(), wide.clone(), whole);
        let wanted = whole.chunks_exact(wide.len()).skip(rows.start - tall.start);
        for (out, row) in out.chunks_exact_mut(columns.len()).zip(wanted) {
            out.copy_from_slice(&row[columns.start - wide.start..][..columns.len()]);
        }
    });
}

/// The side of a tile.
pub(crate) const TILE: usize = 128;
