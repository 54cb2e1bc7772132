//! The matrix-product loop that distances, inner products and resampling all run on.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdFloatElement, dispatch};

use super::simd::level;

/// A float type with a native vector.
pub(crate) trait Lane: SimdFloatElement + Default {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
}

impl Lane for f32 {
    type Vector<S: Simd> = S::f32s;
}

impl Lane for f64 {
    type Vector<S: Simd> = S::f64s;
}

/// What one coordinate adds to an entry.
pub(crate) trait Term {
    fn add<S: Simd, V: SimdFloat<S>>(a: V, b: V, total: V) -> V;
}

pub(crate) struct Dot;
pub(crate) struct SquaredDifference;
pub(crate) struct AbsoluteDifference;

impl Term for Dot {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(a: V, b: V, total: V) -> V {
        a.mul_add(b, total)
    }
}

impl Term for SquaredDifference {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(a: V, b: V, total: V) -> V {
        let difference = b - a;
        difference.mul_add(difference, total)
    }
}

impl Term for AbsoluteDifference {
    #[inline(always)]
    fn add<S: Simd, V: SimdFloat<S>>(a: V, b: V, total: V) -> V {
        total + (b - a).abs()
    }
}

/// Where the entries go: entry (i, j) is `values[i * stride + j]`.
pub(crate) struct Output<'a, E> {
    pub(crate) values: &'a mut [E],
    pub(crate) stride: usize,
    /// Whether to add to what is there.
    pub(crate) accumulate: bool,
}

/// Entry (i, j) = Σ_k T(a\[k\]\[i\], b\[k\]\[j\]). `A` is a multiple of 8, and `B` of 128 bytes.
pub(crate) fn panel_product<T: Term, E: Lane, const A: usize, const B: usize>(
    a: &[[E; A]],
    b: &[[E; B]],
    out: Output<'_, E>,
) {
    dispatch!(level(), simd => panels::<_, T, E, A, B>(simd, a, b, out));
}

#[inline(always)]
fn panels<S: Simd, T: Term, E: Lane, const A: usize, const B: usize>(
    simd: S,
    a: &[[E; A]],
    b: &[[E; B]],
    out: Output<'_, E>,
) {
    // The widest level has 32 registers; the others have 16.
    if S::f64s::LEN >= 8 {
        blocks::<S, T, E, A, B, 8>(simd, a, b, out);
    } else {
        blocks::<S, T, E, A, B, 4>(simd, a, b, out);
    }
}

/// `ROWS` × 2 vectors of the result from (`row`, `column`) on, which stay in registers while it
/// walks the coordinates.
#[inline(always)]
pub(crate) fn block<S: Simd, T: Term, E: Lane, const A: usize, const B: usize, const ROWS: usize>(
    simd: S,
    a: &[[E; A]],
    b: &[[E; B]],
    row: usize,
    column: usize,
) -> [[E::Vector<S>; 2]; ROWS] {
    let lanes = E::Vector::<S>::LEN;
    let mut totals = [[E::Vector::<S>::splat(simd, E::default()); 2]; ROWS];
    for (a, b) in a.iter().zip(b) {
        let low = E::Vector::<S>::from_slice(simd, &b[column..column + lanes]);
        let high = E::Vector::<S>::from_slice(simd, &b[column + lanes..column + 2 * lanes]);
        for i in 0..ROWS {
            let a = E::Vector::<S>::splat(simd, a[row + i]);
            totals[i] = [T::add(a, low, totals[i][0]), T::add(a, high, totals[i][1])];
        }
    }
    totals
}

#[inline(always)]
fn blocks<S: Simd, T: Term, E: Lane, const A: usize, const B: usize, const ROWS: usize>(
    simd: S,
    a: &[[E; A]],
    b: &[[E; B]],
    out: Output<'_, E>,
) {
    let lanes = E::Vector::<S>::LEN;
    for column in (0..B / (2 * lanes)).map(|block| block * 2 * lanes) {
        for row in (0..A / ROWS).map(|block| block * ROWS) {
            let totals = block::<S, T, E, A, B, ROWS>(simd, a, b, row, column);
            for (i, [mut low, mut high]) in totals.into_iter().enumerate() {
                let (left, right) =
                    out.values[(row + i) * out.stride + column..][..2 * lanes].split_at_mut(lanes);
                if out.accumulate {
                    low += E::Vector::<S>::from_slice(simd, left);
                    high += E::Vector::<S>::from_slice(simd, right);
                }
                low.store_slice(left);
                high.store_slice(right);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{array::uniform, collection::vec, prelude::*};

    use super::*;
    use crate::numeric::simd::testing::{at_every_level, seeded};

    proptest! {
        #![proptest_config(seeded(30))]

        #[test]
        fn single_precision_products_match_plain_loops(
            rows in vec((uniform::<_, 16>(-1.0..1.0f32), uniform::<_, 32>(-1.0..1.0f32)), 0..20),
            accumulate: bool,
        ) {
            let (a, b): (Vec<[f32; 16]>, Vec<[f32; 32]>) = rows.iter().copied().unzip();
            at_every_level(|| {
                let mut values = [1.0; 16 * 32];
                panel_product::<Dot, _, _, _>(&a, &b, Output { values: &mut values, stride: 32, accumulate });
                for (index, value) in values.iter().enumerate() {
                    let plain: f32 = rows.iter().map(|(a, b)| a[index / 32] * b[index % 32]).sum();
                    assert!((value - plain - f32::from(accumulate)).abs() < 1e-5);
                }
            });
        }
    }
}
