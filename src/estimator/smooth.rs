//! The calibration error that needs no bins.

use super::bounds::above;
use super::{Estimate, Estimator, Span, residuals};
use crate::base::monitor::interrupt;
use crate::base::parallel;
use crate::base::random::Purpose;
use crate::binning::{Binned, Binning};
use crate::family::Bernoulli;
use crate::numeric::summary::{quantile, sorted};
use crate::{Dataset, Generator, Result};

/// The narrowest kernel, which bounds the size of the grid.
const NARROWEST: f64 = 1e-5;

/// The smooth ECE of Błasiok and Nakkiran (2024): the σ at which the residuals y − p, smoothed over p by
/// a normal density of sd σ that is reflected at 0 and 1, have a mean absolute value of σ.
///
/// It is computed on a grid, to about four digits. The kernel is never narrower than 10⁻⁵.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SmoothEce;

/// Masses at points of \[0, 1\], spread over equal cells. There are `detail` cells to one σ, or more.
pub(crate) fn smoothed(masses: impl Iterator<Item = (f64, f64)>, sigma: f64, detail: f64) -> Vec<f64> {
    let cells = (detail / sigma.min(0.1)).ceil() as usize;
    let mut gathered = vec![0.0; cells];
    for (p, mass) in masses {
        let place = (p * cells as f64 - 0.5).clamp(0.0, cells as f64 - 1.0);
        gathered[place as usize] += mass * (1.0 - place.fract());
        gathered[(place as usize + 1).min(cells - 1)] += mass * place.fract();
    }
    // Sharing a mass between two cells has already added a variance of 1/6.
    let width = ((sigma * cells as f64).powi(2) - 1.0 / 6.0).sqrt();
    let reach = (6.0 * width).ceil() as usize;
    let bell: Vec<f64> =
        (0..=2 * reach).map(|k| (-0.5 * ((k as f64 - reach as f64) / width).powi(2)).exp()).collect();
    let (total, mut wide) = (bell.iter().sum::<f64>(), vec![0.0; cells + 2 * reach]);
    for (cell, mass) in gathered.iter().enumerate().filter(|cell| *cell.1 != 0.0) {
        wide[cell..].iter_mut().zip(&bell).for_each(|(sum, height)| *sum += mass / total * height);
    }
    gathered.fill(0.0);
    for (k, mass) in wide.into_iter().enumerate().filter(|cell| cell.1 != 0.0) {
        let turn = (k + 2 * cells * reach - reach) % (2 * cells);
        gathered[turn.min(2 * cells - 1 - turn)] += mass;
    }
    gathered
}

fn absolute(cells: &[f64]) -> f64 {
    cells.iter().map(|mass| mass.abs()).sum()
}

/// Bins of this width, however many that makes.
struct Steps(f64);

impl Binning for Steps {
    fn assign(&self, points: &[&[f64]], _: &[usize]) -> Result<Vec<usize>> {
        Ok(points.iter().map(|point| (point[0] / self.0) as usize).collect())
    }
}

/// `of` each of many draws of the noise in the smoothed residuals, unless σ is too narrow to follow it.
/// The draws serve as quadrature does, so they are fixed.
pub(crate) fn of_noise<T: Send>(
    data: &Dataset<Bernoulli>,
    [sigma, detail]: [f64; 2],
    of: &(dyn Fn(Vec<f64>) -> T + Sync),
) -> Result<Option<Vec<T>>> {
    let bins = Binned::of(&Steps(sigma.min(0.1) / 2.0), data)?;
    let Some(gaps) = bins.gaps(&data.probabilities(), &data.classes())? else { return Ok(None) };
    let errors: Vec<f64> = gaps.parts().iter().enumerate().map(|(k, part)| part * gaps.error(k)).collect();
    let draws = if sigma < 1e-3 { 79 } else { 399 };
    let draw = |k: usize| {
        let scores = gaps.draw(&mut Generator::keyed(0, Purpose::Range, k as u64));
        let noise = scores.iter().zip(&errors).map(|(z, error)| z * error);
        Ok(of(smoothed(gaps.expected.iter().copied().zip(noise), sigma, detail)))
    };
    parallel::map(draws, 1e3 * draws as f64 / sigma, &draw).map(Some)
}

impl SmoothEce {
    /// The estimator.
    pub fn new() -> Self {
        Self
    }

    pub(crate) fn bandwidth(value: f64) -> f64 {
        value.max(NARROWEST)
    }
}

impl Estimator<Bernoulli> for SmoothEce {
    fn estimate(&self, data: &Dataset<Bernoulli>) -> Result<f64> {
        if residuals(data).all(|(_, residual)| residual == 0.0) {
            return Ok(0.0);
        }
        // The error falls as σ grows, so each σ and its error enclose the fixed point.
        let (mut low, mut high, mut sigma) = (NARROWEST, 1.0, 0.05);
        loop {
            interrupt();
            let error = absolute(&smoothed(residuals(data), sigma, 24.0));
            (low, high) = (error.min(sigma).max(low), error.max(sigma).min(high));
            if high <= low * (1.0 + 1e-5) {
                return Ok(error.min(1.0));
            }
            sigma = (low * high).sqrt();
        }
    }

    fn name(&self) -> String {
        "smooth ECE".into()
    }

    /// Bounds on the true error at this one σ also hold the true fixed point, since they hold σ.
    fn summary(&self, data: &Dataset<Bernoulli>) -> Result<Estimate> {
        let value = self.estimate(data)?;
        let noise = of_noise(data, [Self::bandwidth(value), 3.0], &|cells| absolute(&cells))?;
        let (error, rows) = super::cumulative::noise(data)?;
        let bounds = noise.map(|noise| Span {
            low: (value - quantile(&sorted(noise), 0.975)).max(0.0),
            high: above(value, error, rows).min(1.0),
        });
        Ok(Estimate { bounds, ..Estimate::new(self.name(), value, data.len()) })
    }

    fn honours_design(&self) -> bool {
        true
    }
}
