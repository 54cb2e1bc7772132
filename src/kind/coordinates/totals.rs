//! The residuals of coordinates, summed against the landmarks.

use std::ops::Range;

use super::null::Null;
use super::probes::{LOCATION, SCALE, Shape};
use super::residuals::{self, BIAS, Residuals, SPREAD};
use crate::base::monitor::checkpoint;
use crate::base::parallel::{self, split};
use crate::engine::landmarks::{self, CONSTANT, Features, WIDTH};
use crate::engine::{LANES, Lanes, Scale};
use crate::numeric::aligned::Aligned;
use crate::numeric::product::{Dot, Output, panel_product};
use crate::{Generator, Result};

/// Rows whose features stay in the first-level cache while every lane adds them up.
const STRIP: usize = 64;
/// The residual and the axis of each slope that is summed for each coordinate.
const SLOPES: [[usize; 2]; 3] = [[BIAS, LOCATION], [SPREAD, LOCATION], [SPREAD, SCALE]];
/// Spreads below this share of the usual one count alike, so that a spread of 0 has a logarithm.
const LEAST_SPREAD: f64 = 1e-3;
/// Few rows show little of where a fault lies. So only so many coordinates for each row get all features, or the second
/// number if that is more.
const LOCAL_PER_ROW: usize = 20;
const LOCAL: usize = 250;
/// Single-precision sums are moved to double after so many strips, before they grow large.
const STRIPS: usize = 128;

/// The totals of one data set are Σ φ·r for each residual r of each coordinate, then for the
/// centred product of the normal scores of each pair of coordinates. Last come the slopes.
pub(super) struct Totals {
    features: Features,
    pub(super) n: usize,
    pub(super) shape: Shape,
    coordinates: usize,
    /// Row after row, the standardised locations and then the spreads. Empty if the predictions have none.
    axes: Vec<f32>,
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
        let axes =
            points.iter().filter(|_| !null.summaries.is_empty()).flatten().map(|&x| x as f32).collect();
        let mut this = Self {
            features,
            n,
            shape: Shape::of(null),
            coordinates: null.coordinates(),
            axes,
            starts: vec![0],
        };
        let stride = dimension.div_ceil((LOCAL_PER_ROW * n).max(LOCAL));
        let is_local = |k: usize| k.is_multiple_of(stride) || k == dimension;
        let singles = (0..this.coordinates)
            .flat_map(|k| (0..this.shape.kinds()).map(move |kind| is_local(k) && kind < residuals::SKEW));
        let widths: Vec<bool> = singles.chain(this.shape.pairs.iter().map(|pair| is_local(pair.1))).collect();
        for is_local in widths {
            this.starts.push(this.starts[this.starts.len() - 1] + if is_local { WIDTH } else { 1 });
        }
        Ok(this)
    }

    /// Σ axis·residual of one coordinate.
    pub(super) fn slope(&self, totals: &[f64], k: usize, kind: usize, axis: usize) -> Option<f64> {
        let slope = SLOPES.iter().position(|&known| known == [kind, axis])?;
        totals.get(self.starts[self.starts.len() - 1] + k * SLOPES.len() + slope).copied()
    }

    pub(super) fn channel<'t>(&self, totals: &'t [f64], coordinate: usize, kind: usize) -> Channel<'t> {
        let channel = coordinate * self.shape.kinds() + kind;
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
        let (d, kinds, count) = (self.coordinates, self.shape.kinds(), lanes.count());
        let (channels, strip) = (self.starts.len() - 1, STRIP.min(self.n));
        let dimension = self.shape.dimension;
        let size = self.starts[channels] + if self.axes.is_empty() { 0 } else { dimension * SLOPES.len() };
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
                let slopes =
                    sums.as_chunks_mut::<LANES>().0[self.starts[channels]..].chunks_mut(SLOPES.len());
                for (k, slopes) in slopes.enumerate() {
                    for (sums, [kind, axis]) in slopes.iter_mut().zip(SLOPES) {
                        for (row, panel) in rows.clone().zip(&panels[(k * kinds + kind) * strip..]) {
                            let feature = self.axes[(2 * row + axis) * dimension + k];
                            (0..LANES).for_each(|lane| sums[lane] += feature * panel[lane]);
                        }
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
