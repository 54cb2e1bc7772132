//! A smooth calibration curve, and its mean distance from the diagonal.

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::bounds::above;
use super::regression::{check_both, log_odds};
use super::{Estimate, Estimator, Span};
use crate::base::random::Purpose;
use crate::binning::quantiles;
use crate::design::{Stance, Term};
use crate::family::Bernoulli;
use crate::numeric::logistic::{Case, Fit, dot, expit};
use crate::numeric::summary::{quantile, sorted};
use crate::{Dataset, Error, Generator, Result};

/// The integrated calibration index of Austin and Steyerberg (2019): the mean of |g(p) − p|.
///
/// g is a logistic fit on a natural cubic spline in logit p, with knots at its quantiles 0.05, 0.35,
/// 0.65 and 0.95. It refuses what [`Coefficient`](super::Coefficient) refuses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ici;

/// The fitted g.
pub(crate) struct Spline<'d> {
    data: &'d Dataset<Bernoulli>,
    odds: Vec<f64>,
    /// Distinct, and so fewer than four where predictions tie.
    knots: Vec<f64>,
    fit: Fit<4>,
}

/// Of a natural cubic spline with up to four distinct knots. The functions that fewer knots lack are 0.
pub(crate) fn basis(knots: &[f64], odds: f64) -> [f64; 4] {
    let last = knots[knots.len() - 1];
    let scale = if knots.len() > 1 { last - knots[0] } else { 1.0 };
    // Beyond the last knot the cubes would cancel, and leave this line.
    let piece = |k: usize| {
        let span = (last - knots[k]) / scale;
        if odds > last {
            span * (3.0 * (odds - last) / scale + span)
        } else {
            ((odds - knots[k]).max(0.0) / scale).powi(3) / span
        }
    };
    let bend = |k: usize| if k + 2 < knots.len() { piece(k) - piece(knots.len() - 2) } else { 0.0 };
    [1.0, (odds - knots[0]) / scale, bend(0), bend(1)]
}

fn case(data: &Dataset<Bernoulli>, x: [f64; 4], row: usize) -> Case<4> {
    Case { x, offset: 0.0, occurred: data.targets()[row], weight: data.design().weight(row) }
}

impl<'d> Spline<'d> {
    pub(crate) fn new(data: &'d Dataset<Bernoulli>, what: &str) -> Result<Self> {
        let odds = log_odds(data, what)?;
        check_both(data, what)?;
        // A masked row needs no curve, and a knot there would leave none for the others.
        let open: Vec<usize> = (0..data.len()).filter(|&row| !odds.is_masked(row)).collect();
        let of_open = |all: &[f64]| open.iter().map(|&row| all[row]).collect::<Vec<_>>();
        let mut knots = match open.is_empty() {
            true => vec![0.0],
            false => quantiles(
                &of_open(&odds.values),
                data.weights().map(of_open).as_deref(),
                &[0.05, 0.35, 0.65, 0.95],
            ),
        };
        knots.dedup_by(|a, b| (*a - *b).abs() < 1e-9);
        let fit = odds.fit(&|row| case(data, basis(&knots, odds.values[row]), row))?;
        if !fit.has_converged {
            let cause = format!(
                "{what} has no finite value, since the outcomes are separated, or all alike, in some range of the predictions"
            );
            return Err(Error::degenerate(cause));
        }
        Ok(Self { data, odds: odds.values, knots, fit })
    }

    fn at(&self, odds: f64) -> f64 {
        dot(&basis(&self.knots, odds), &self.fit.coefficients)
    }

    /// Draws of the noise in the coefficients. They serve as quadrature does, so they are fixed.
    fn noise(&self) -> Result<Vec<[f64; 4]>> {
        let (data, mut rng) = (self.data, Generator::keyed(0, Purpose::Range, 0));
        if data.design().is_plain() {
            let eigen = self.fit.inverse.clone().symmetric_eigen();
            let root =
                eigen.eigenvectors * DMatrix::from_diagonal(&eigen.eigenvalues.map(|v| v.max(0.0).sqrt()));
            let draw = |_| {
                let scores: [f64; 4] = std::array::from_fn(|_| rng.sample(StandardNormal));
                std::array::from_fn(|j| (0..4).map(|k| root[(j, k)] * scores[k]).sum())
            };
            return Ok((0..1999).map(draw).collect());
        }
        // The basis is nearly collinear, so the sums are taken along directions that independent rows
        // would leave uncorrelated.
        let axes = self.fit.inverse.clone().symmetric_eigen().eigenvectors;
        let sums = data.design().sums(data.len(), 1, 4, &|row, out| {
            let case = case(data, basis(&self.knots, self.odds[row]), row);
            let (term, moves) =
                (Term::event(case.occurred, case.chance(&self.fit.coefficients)), self.fit.leverage(&case));
            (0..4).for_each(|k| out[k] = term.times((0..4).map(|j| axes[(j, k)] * moves[j]).sum()));
            0
        })?;
        let errors: Vec<f64> = sums.all.iter().map(|sum| sum.error(Stance::Observed)).collect();
        let draw = |_| {
            let scores = sums.draw(&mut rng);
            std::array::from_fn(|j| (0..4).map(|k| axes[(j, k)] * errors[k] * scores[k]).sum())
        };
        Ok((0..1999).map(draw).collect())
    }

    /// At each of these log odds: g, between the ends of its 95% interval.
    pub(crate) fn curve(&self, places: &[f64]) -> Result<Vec<[f64; 3]>> {
        let noise = self.noise()?;
        let point = |&odds: &f64| {
            let x = basis(&self.knots, odds);
            let variance = noise.iter().map(|draw| dot(&x, draw).powi(2)).sum::<f64>() / noise.len() as f64;
            [-1.96, 0.0, 1.96].map(|z| expit(self.at(odds) + z * variance.sqrt()))
        };
        Ok(places.iter().map(point).collect())
    }

    fn gap(&self, row: usize) -> f64 {
        (expit(self.at(self.odds[row])) - self.data.predictions()[row].p()).abs()
    }

    fn value(&self) -> f64 {
        self.data.design().mean(self.data.len(), |row| self.gap(row))
    }

    /// The index is a norm, so the curve's noise moves it by no more than its own mean size.
    fn summary(&self) -> Result<Estimate> {
        let (value, data) = (self.value(), self.data);
        let levels: Vec<f64> = (0..200).map(|k| (f64::from(k) + 0.5) / 200.0).collect();
        let slope =
            |odds: f64| basis(&self.knots, odds).map(|x| x * expit(self.at(odds)) * expit(-self.at(odds)));
        let slopes: Vec<[f64; 4]> =
            quantiles(&self.odds, data.weights(), &levels).into_iter().map(slope).collect();
        let size =
            |draw: &[f64; 4]| slopes.iter().map(|x| dot(x, draw).abs()).sum::<f64>() / slopes.len() as f64;
        let noise = quantile(&sorted(self.noise()?.iter().map(size).collect()), 0.975);
        let of_rows = data.design().sum(data.len(), &|row| Term::value(self.gap(row) - value))?;
        let (of_rows, (error, rows)) =
            (of_rows.standard_error().unwrap_or(0.0), super::cumulative::noise(data)?);
        let bounds = Span {
            low: (value - noise.hypot(1.96 * of_rows)).max(0.0),
            high: above(value, error.hypot(of_rows), rows).min(1.0),
        };
        Ok(Estimate { bounds: Some(bounds), ..Estimate::new(Ici.name(), value, data.len()) })
    }
}

impl Ici {
    /// The estimator.
    pub fn new() -> Self {
        Self
    }
}

impl Estimator<Bernoulli> for Ici {
    fn estimate(&self, data: &Dataset<Bernoulli>) -> Result<f64> {
        Ok(Spline::new(data, "the ICI")?.value())
    }

    fn name(&self) -> String {
        "ICI (spline in the log odds, four knots)".into()
    }

    fn summary(&self, data: &Dataset<Bernoulli>) -> Result<Estimate> {
        Spline::new(data, "the ICI")?.summary()
    }

    fn honours_design(&self) -> bool {
        true
    }
}
