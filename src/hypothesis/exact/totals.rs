//! Residuals of outcomes other than classes, summed against the features.

use std::ops::Range;

use super::battery::{LANES, Lanes};
use super::features::{self, CONSTANT, Features, WIDTH};
use super::null::{Null, pairs};
use super::residuals::{self, Residuals};
use crate::base::monitor::checkpoint;
use crate::base::parallel::{self, split};
use crate::numeric::aligned::Aligned;
use crate::numeric::product::{Dot, Output, panel_product};
use crate::{Generator, Result};

const STRIP: usize = 64;

/// The totals of one data set are Σ φ·r for each residual r of each coordinate, then for the
/// centred product of the normal scores of each pair of coordinates.
pub(super) struct Totals {
    features: Features,
    pub(super) n: usize,
    pub(super) dimension: usize,
    pub(super) coordinates: usize,
    pub(super) pairs: Vec<(usize, usize)>,
    /// Where the totals of each residual and pair start, and where all end. Some have only the constant feature.
    starts: Vec<usize>,
}

/// One residual's totals.
pub(super) struct Channel<'t>(&'t [f64]);

impl Channel<'_> {
    /// Of the constant feature, or of one after it.
    pub(super) fn at(&self, feature: usize) -> f64 {
        self.0[if self.0.len() == 1 { feature - CONSTANT } else { feature }]
    }

    pub(super) fn norm(&self, scale: usize) -> Option<f64> {
        (self.0.len() > 1).then(|| features::norm(self.0, scale))
    }
}

/// Locations, and spreads by their logarithm.
fn located(summaries: &[Vec<f64>], dimension: usize) -> Vec<Vec<f64>> {
    let typical: Vec<f64> = (dimension..2 * dimension)
        .map(|k| (summaries.iter().map(|row| row[k]).sum::<f64>() / summaries.len() as f64).max(1e-300))
        .collect();
    let embed = |row: &Vec<f64>| {
        let spreads = row[dimension..].iter().zip(&typical);
        let logarithms = spreads.map(|(spread, typical)| 1.0 + (spread / typical + 1e-3).ln());
        row[..dimension].iter().copied().chain(logarithms).collect()
    };
    summaries.iter().map(embed).collect()
}

impl Totals {
    pub(super) fn new(null: &Null<'_>) -> Result<Self> {
        let (n, dimension) = (null.rows.len(), null.dimension);
        let points = if null.summaries.is_empty() {
            parallel::rows(n, 100.0, |row| Ok(null.rows.prediction(row).into_owned()))?
        } else {
            located(&null.summaries, dimension)
        };
        let features = Features::standardised(&points)?;
        let mut this = Self {
            features,
            n,
            dimension,
            coordinates: null.coordinates(),
            pairs: pairs(dimension),
            starts: vec![0],
        };
        // Few rows show little of where a fault lies, so then only some of very many coordinates get all features.
        let stride = dimension.div_ceil((20 * n).max(250));
        let is_local = |k: usize| k < WIDTH - CONSTANT || k.is_multiple_of(stride) || k == dimension;
        let singles = (0..this.coordinates)
            .flat_map(|k| (0..this.residuals()).map(move |kind| is_local(k) && kind < residuals::SKEW));
        let widths: Vec<bool> = singles.chain(this.pairs.iter().map(|pair| is_local(pair.1))).collect();
        for is_local in widths {
            this.starts.push(this.starts[this.starts.len() - 1] + if is_local { WIDTH } else { 1 });
        }
        Ok(this)
    }

    /// With many coordinates only bias and spread are followed.
    pub(super) fn residuals(&self) -> usize {
        if self.coordinates <= 5 { residuals::ALL } else { residuals::SPREAD + 1 }
    }

    pub(super) fn channel<'t>(&self, totals: &'t [f64], coordinate: usize, kind: usize) -> Channel<'t> {
        let channel = coordinate * self.residuals() + kind;
        Channel(&totals[self.starts[channel]..self.starts[channel + 1]])
    }

    pub(super) fn product<'t>(&self, totals: &'t [f64], pair: usize) -> Channel<'t> {
        self.channel(totals, self.coordinates, pair)
    }

    pub(super) fn of(
        &self,
        null: &Null<'_>,
        part: Range<usize>,
        lanes: Lanes<'_>,
        rng: &mut Generator,
    ) -> Result<Vec<Vec<f64>>> {
        let (d, kinds, count) = (self.coordinates, self.residuals(), lanes.count());
        let (channels, strip) = (self.starts.len() - 1, STRIP.min(self.n));
        let mut totals = vec![vec![0.0; self.starts[channels]]; count];
        let mut sums = Aligned::<f32>::zeros(self.starts[channels] * LANES);
        let mut panels = Aligned::<f32>::zeros(channels * strip * LANES);
        let (panels, mut drawn) = (panels.as_chunks_mut::<LANES>().0, vec![Residuals::default(); count * d]);
        // Single-precision sums are moved to double before they grow large.
        for stretch in split(part, 128 * STRIP) {
            for rows in split(stretch, strip) {
                checkpoint()?;
                for (i, row) in rows.clone().enumerate() {
                    null.fill(row, lanes, rng, &mut drawn).map_err(|error| error.at_row(row))?;
                    for (k, panels) in panels.chunks_mut(kinds * strip).take(d).enumerate() {
                        for (kind, panel) in panels.chunks_mut(strip).enumerate() {
                            let values = drawn.chunks_exact(d).map(|lane| lane[k][kind]);
                            panel[i].iter_mut().zip(values).for_each(|(out, value)| *out = value);
                        }
                    }
                    for (pair, &(a, b)) in self.pairs.iter().enumerate() {
                        let expected = null.products[row * self.pairs.len() + pair];
                        let (a, b) = (panels[a * kinds * strip + i], panels[b * kinds * strip + i]);
                        panels[(d * kinds + pair) * strip + i] =
                            std::array::from_fn(|lane| a[lane] * b[lane] - expected);
                    }
                }
                for (ends, panel) in self.starts.windows(2).zip(panels.chunks(strip)) {
                    let (values, panel) = (&mut sums[ends[0] * LANES..ends[1] * LANES], &panel[..rows.len()]);
                    if values.len() == LANES {
                        let sums = &mut values.as_chunks_mut::<LANES>().0[0];
                        panel.iter().for_each(|row| (0..LANES).for_each(|lane| sums[lane] += row[lane]));
                    } else {
                        let out = Output { values, stride: LANES, accumulate: true };
                        panel_product::<Dot, _, _, _>(self.features.rows(rows.clone()), panel, out);
                    }
                }
            }
            for (index, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let sums = totals.iter_mut().zip(std::mem::take(sums));
                sums.for_each(|(totals, sum)| totals[index] += f64::from(sum));
            }
        }
        Ok(totals)
    }
}
