//! The residuals of coordinates, summed against the landmarks.

use std::ops::Range;

use super::far::{self, FarTails};
use super::moments::Moments;
use super::null::Null;
use super::null::Scheme;
use super::probes::{LOCATION, SCALE, Shape};
use super::residuals::ALL;
use super::residuals::{BIAS, Residuals, SPREAD};
use crate::base::monitor::checkpoint;
use crate::base::parallel::{self, split};
use crate::engine::landmarks::{self, CONSTANT, Features, WIDTH};
use crate::engine::trends_and_bends;
use crate::engine::{LANES, Lanes, Scale};
use crate::numeric::aligned::Aligned;
use crate::numeric::product::{Dot, Output, panel_product};
use crate::{Generator, Result};

/// Rows whose features stay in the first-level cache while every lane adds them up.
const STRIP: usize = 64;
/// The residual and the axis of each slope that is summed for each coordinate, and 1 if it is a bend.
const SLOPES: [[usize; 3]; 4] =
    [[BIAS, LOCATION, 0], [SPREAD, LOCATION, 0], [SPREAD, SCALE, 0], [BIAS, LOCATION, 1]];
/// Spreads below this share of the usual one count alike, so that a spread of 0 has a logarithm.
const LEAST_SPREAD: f64 = 1e-3;
/// Single-precision sums are moved to double after so many strips, before they grow large.
const STRIPS: usize = 128;

/// The totals of one data set are Σ φ·r for each residual r of each coordinate, then for the
/// centred product of the normal scores of each pair of coordinates. Last come the slopes, and the counts in the far tails or a long vector's products.
pub(super) struct Totals {
    features: Features,
    pub(super) n: usize,
    pub(super) shape: Shape,
    coordinates: usize,
    /// Along each location and then each spread: every row's trend and bend. Empty if the predictions have none.
    axes: Vec<Vec<[f32; 2]>>,
    far: Option<FarTails>,
    /// Where the totals of each residual and pair start, and where all end. Some have only the constant feature.
    starts: Vec<usize>,
}

/// One residual's totals.
pub(super) struct Channel<'t>(&'t [f64]);

impl Channel<'_> {
    pub(super) fn total(&self) -> f64 {
        self.0[if self.0.len() == 1 { 0 } else { CONSTANT }]
    }

    /// Over the landmarks at one scale, or 0 if it has none.
    pub(super) fn norm(&self, scale: Scale) -> f64 {
        if self.0.len() > 1 { landmarks::norm(self.0, scale) } else { 0.0 }
    }
}

/// Locations, and spreads by their logarithm.
fn located(summaries: &[Vec<f64>], dimension: usize) -> Vec<Vec<f64>> {
    let typical: Vec<f64> = (dimension..2 * dimension)
        .map(|k| {
            (summaries.iter().map(|row| row[k]).sum::<f64>() / summaries.len() as f64).max(f64::MIN_POSITIVE)
        })
        .collect();
    let embed = |row: &Vec<f64>| {
        let spreads = row[dimension..].iter().zip(&typical);
        let logarithms = spreads.map(|(spread, typical)| 1.0 + (spread / typical + LEAST_SPREAD).ln());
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
        let points = landmarks::standardised(&points)?;
        let features = Features::new(n, &|row| points[row].clone())?.centred(n);
        let pits = if let Scheme::Line(pits) = &null.scheme { Some(pits) } else { None };
        let variances = match pits.filter(|pits| pits.has_masses() && !null.rows.is_ensemble()) {
            Some(pits) => parallel::rows(n, 1000.0, |row| Ok(Moments::of(pits, row).variance(BIAS)))?,
            None => vec![1.0; n],
        };
        let count = null.summaries.first().map_or(0, Vec::len);
        let axes = parallel::map(count, (200 * n * count) as f64, &|axis| {
            Ok(trends_and_bends(n, &|row| [null.summaries[row][axis], variances[row]]))
        })?;
        let mut this = Self {
            features,
            n,
            shape: Shape::of(null),
            coordinates: null.coordinates(),
            axes,
            far: pits.map(FarTails::new),
            starts: vec![0],
        };
        let is_local = |k: usize| this.shape.is_local(k);
        let local_kinds = this.shape.local_kinds();
        let singles =
            (0..this.coordinates).flat_map(|k| (0..ALL).map(move |kind| is_local(k) && kind < local_kinds));
        let widths: Vec<bool> = singles.chain(this.shape.pairs.iter().map(|pair| is_local(pair.1))).collect();
        for is_local in widths {
            this.starts.push(this.starts[this.starts.len() - 1] + if is_local { WIDTH } else { 1 });
        }
        Ok(this)
    }

    /// Σ axis·residual of one coordinate.
    pub(super) fn slope(&self, totals: &[f64], k: usize, wanted: [usize; 3]) -> Option<f64> {
        let slope = SLOPES.iter().position(|&known| known == wanted)?;
        Some(totals[self.slopes().nth(k * SLOPES.len() + slope)?])
    }

    fn slopes(&self) -> Range<usize> {
        let start = self.starts[self.starts.len() - 1];
        start..start + self.axes.len() / 2 * SLOPES.len()
    }

    /// Those of [`Joint`](super::joint::Joint).
    pub(super) fn products<'t>(&self, totals: &'t [f64]) -> &'t [f64] {
        &totals[self.slopes().end..]
    }

    pub(super) fn far_tails(&self, totals: &[f64]) -> Vec<f64> {
        self.far.iter().flat_map(|far| far.scores(&totals[self.slopes().end..])).collect()
    }

    pub(super) fn channel<'t>(&self, totals: &'t [f64], coordinate: usize, kind: usize) -> Channel<'t> {
        let channel = coordinate * ALL + kind;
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
        let (d, kinds, count) = (self.coordinates, ALL, lanes.count());
        let (channels, strip) = (self.starts.len() - 1, STRIP.min(self.n));
        let dimension = self.shape.dimension;
        let size = self.slopes().end
            + self.far.as_ref().map_or(0, |_| far::COUNT)
            + null.joint.as_ref().map_or(0, |joint| joint.pairs.len());
        let mut totals = vec![vec![0.0; size]; count];
        let mut sums = Aligned::<f32>::zeros(size * LANES);
        let mut panels = Aligned::<f32>::zeros(channels * strip * LANES);
        let (panels, mut drawn) = (panels.as_chunks_mut::<LANES>().0, vec![Residuals::default(); count * d]);
        for stretch in split(part, STRIPS * STRIP) {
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
                    for (pair, &(a, b)) in self.shape.pairs.iter().enumerate() {
                        let expected = null.products[row * self.shape.pairs.len() + pair];
                        let (a, b) = (panels[a * kinds * strip + i], panels[b * kinds * strip + i]);
                        panels[(d * kinds + pair) * strip + i] =
                            std::array::from_fn(|lane| a[lane] * b[lane] - expected);
                    }
                }
                let (slopes, counts) =
                    sums.as_chunks_mut::<LANES>().0[self.slopes().start..].split_at_mut(self.slopes().len());
                for (k, slopes) in slopes.chunks_mut(SLOPES.len()).enumerate() {
                    for (sums, [kind, axis, wave]) in slopes.iter_mut().zip(SLOPES) {
                        let features = &self.axes[axis * dimension + k][rows.clone()];
                        let panels = features.iter().zip(&panels[(k * kinds + kind) * strip..]);
                        *sums = panels.fold(*sums, |sums, (feature, panel)| {
                            std::array::from_fn(|lane| sums[lane] + feature[wave] * panel[lane])
                        });
                    }
                }
                if let Some(joint) = &null.joint {
                    joint.add(&|k| &panels[(k * kinds + BIAS) * strip..][..rows.len()], counts);
                }
                if let Some(far) = &self.far {
                    rows.clone()
                        .zip(&panels[BIAS * strip..])
                        .for_each(|(row, scores)| far.count(row, scores, counts));
                }
                for (ends, panel) in self.starts.windows(2).zip(panels.chunks(strip)) {
                    let (values, panel) = (&mut sums[ends[0] * LANES..ends[1] * LANES], &panel[..rows.len()]);
                    if values.len() == LANES {
                        let sums = &mut values.as_chunks_mut::<LANES>().0[0];
                        *sums = panel
                            .iter()
                            .fold(*sums, |sums, row| std::array::from_fn(|lane| sums[lane] + row[lane]));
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
