//! Quadratic forms wᵀHw for many integer weight vectors at once.

use super::Gram;
use super::points::{PANEL, TILE};
use crate::base::error::Result;
use crate::base::monitor::checkpoint;
use crate::base::parallel::{self, split};
use crate::numeric::aligned::{Aligned, with_scratch};
use crate::numeric::product::{Dot, Output, panel_product};
use crate::numeric::simd;

/// Weight vectors per matrix product.
const LANES: usize = 32;

impl Gram<'_> {
    /// How many weight vectors a group of [`Gram::quadratic_forms`] holds.
    pub(crate) const GROUP: usize = LANES;

    /// The sum of each row, and the diagonal.
    pub(crate) fn margins(&self) -> Result<(Vec<f64>, Vec<f64>)> {
        let n = self.size;
        // A fixed number of interleaved tasks, since each needs a vector of all the rows.
        let tasks = n.div_ceil(TILE).min(16);
        let parts = parallel::map(tasks, self.cost * (n * n / 2) as f64, &|task| {
            let (mut sums, mut diagonal) = (vec![0.0; n], Vec::new());
            for band in split(0..n, TILE).skip(task).step_by(tasks) {
                self.visit_upper(band, n, |rows, columns, tile| {
                    for (i, row) in rows.zip(tile.chunks_exact(columns.len())) {
                        let first = columns.start.max(i + 1);
                        let above = &row[first - columns.start..];
                        if i >= columns.start {
                            diagonal.push((i, row[i - columns.start]));
                        }
                        sums[i] += simd::sum(above);
                        simd::add_scaled(&mut sums[first..], 1.0, above);
                    }
                })?;
            }
            Ok((sums, diagonal))
        })?;
        let (mut sums, mut diagonal) = (vec![0.0; n], vec![0.0; n]);
        for (part, entries) in parts {
            simd::add_scaled(&mut sums, 1.0, &part);
            entries.into_iter().for_each(|(i, value)| diagonal[i] = value);
        }
        simd::add_scaled(&mut sums, 1.0, &diagonal);
        Ok((sums, diagonal))
    }

    /// Σ_{i≠j} wᵢ·hᵢⱼ·wⱼ for each lane of each group, where `group[i][lane]` is wᵢ.
    ///
    /// The products are in single precision: they serve a null distribution, whose Monte Carlo
    /// error is far above 10⁻⁶.
    pub(crate) fn quadratic_forms(&self, groups: &[Vec<[i8; LANES]>]) -> Result<Vec<f64>> {
        let n = self.size;
        let cost = self.cost + 0.4 * groups.len() as f64;
        let bands = Self::bands(0..n, cost, &|rows| {
            let mut forms = vec![[0.0; LANES]; groups.len()];
            let mut panels = Aligned::<f32>::zeros(TILE * TILE);
            let mut left = Aligned::<f32>::zeros(TILE * LANES);
            let left = &mut left.as_chunks_mut::<LANES>().0[..rows.len()];
            for columns in split(rows.start..n, TILE) {
                checkpoint()?;
                let panels = panels.as_chunks_mut::<PANEL>().0;
                let scale = with_scratch(rows.len() * columns.len(), |tile| {
                    self.fill(rows.clone(), columns.clone(), tile);
                    pack(tile, columns.len(), rows == columns, panels)
                });
                for (group, forms) in groups.iter().zip(&mut forms) {
                    let lanes = tile_forms(panels, &group[rows.clone()], &group[columns.clone()], left);
                    forms
                        .iter_mut()
                        .zip(lanes)
                        .for_each(|(form, lane)| *form += 2.0 * scale * f64::from(lane));
                }
            }
            Ok(forms.into_flattened())
        })?;
        let mut totals = vec![0.0; groups.len() * LANES];
        bands.iter().for_each(|band| simd::add_scaled(&mut totals, 1.0, band));
        Ok(totals)
    }
}

/// Packs the tile's entries above the diagonal, divided by the returned scale to fit `f32`.
fn pack(tile: &mut [f64], width: usize, on_diagonal: bool, panels: &mut [[f32; PANEL]]) -> f64 {
    if on_diagonal {
        tile.chunks_exact_mut(width).enumerate().for_each(|(i, row)| row[..=i].fill(0.0));
    }
    simd::vectorised(
        #[inline(always)]
        || {
            let scale = f64::from_bits(tile.iter().map(|h| h.abs().to_bits()).max().unwrap_or(0)).max(1e-300);
            let inverse = 1.0 / scale;
            for (i, row) in tile.chunks_exact(width).enumerate() {
                for (panel, values) in row.chunks(PANEL).enumerate() {
                    for (out, h) in panels[panel * TILE + i].iter_mut().zip(values) {
                        // Subnormal numbers would slow the products down a hundredfold.
                        *out = if (h * inverse).abs() < 1e-20 { 0.0 } else { (h * inverse) as f32 };
                    }
                }
            }
            scale
        },
    )
}

fn tile_forms(
    panels: &[[f32; PANEL]],
    rows: &[[i8; LANES]],
    columns: &[[i8; LANES]],
    left: &mut [[f32; LANES]],
) -> [f32; LANES] {
    simd::vectorised(
        #[inline(always)]
        || {
            left.as_flattened_mut()
                .iter_mut()
                .zip(rows.as_flattened())
                .for_each(|(out, &w)| *out = f32::from(w));
        },
    );
    let mut forms = [0.0; LANES];
    let mut partial = [[0.0; LANES]; PANEL];
    for (panel, weights) in panels.chunks(TILE).zip(columns.chunks(PANEL)) {
        let out = Output { values: partial.as_flattened_mut(), stride: LANES, accumulate: false };
        panel_product::<Dot, _, _, _>(&panel[..rows.len()], left, out);
        forms = simd::vectorised(
            #[inline(always)]
            || {
                let mut forms = forms;
                for (partial, weights) in partial.iter().zip(weights) {
                    (0..LANES).for_each(|lane| forms[lane] += partial[lane] * f32::from(weights[lane]));
                }
                forms
            },
        );
    }
    forms
}
