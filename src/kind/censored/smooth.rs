//! The slope, the intercept and the smooth curves at a horizon.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::fit::{self, Fit, LINE, Model, Pool, link, steepness, unlink};
use super::horizon::AtHorizon;
use crate::base::random::Purpose;
use crate::binning::quantiles;
use crate::design::{Stance, Term};
use crate::diagram::{Chart, Risks, Tallied};
use crate::estimator::{Estimate, Span, spline_basis};
use crate::numeric::logistic::dot;
use crate::numeric::summary::{quantile, sorted};
use crate::{Error, Generator, Result};

/// Draws of the noise in the spline. They serve as quadrature does, so they are fixed.
const DRAWS: usize = 1999;
/// The quantiles of the risks at which the size of that noise is taken.
const PLACES: u32 = 200;

pub(super) struct Smooth<'s> {
    at: &'s AtHorizon<'s>,
    pools: Vec<Pool>,
}

/// A natural cubic spline in the link of the risk.
pub(super) struct Spline {
    knots: Vec<f64>,
    coefficients: [f64; 3],
    /// Draws of the noise in those.
    noise: Vec<[f64; 3]>,
}

fn basis(knots: &[f64], x: f64) -> [f64; 3] {
    let [one, line, bend, _] = spline_basis(knots, x);
    [one, line, bend]
}

impl Spline {
    fn at(&self, x: f64) -> f64 {
        dot(&basis(&self.knots, x), &self.coefficients)
    }
}

impl<'s> Smooth<'s> {
    pub(super) fn new(at: &'s AtHorizon<'s>) -> Self {
        Self { at, pools: fit::pools(&at.ranking, &at.tallies, at.seen.design) }
    }

    fn fit<const K: usize>(&self, model: Model<'_, K>, what: &str) -> Result<Fit<K>> {
        self.at.check_both(what)?;
        model.fit(&self.pools).ok_or_else(|| {
            Error::degenerate(format!(
                "{what} has no finite value, since the outcomes are separated, or all alike, in some range of the risks"
            ))
        })
    }

    /// The model's last coefficient, with the sandwich's standard error.
    fn coefficient<const K: usize>(&self, model: Model<'_, K>, name: &str) -> Result<Estimate> {
        let fit = self.fit(model, &format!("the {name}"))?;
        if fit.rank < K {
            return Err(Error::degenerate(format!("the {name} needs risks that differ, but all are equal")));
        }
        let levers: Vec<_> = self.pools.iter().map(|pool| model.leverage(&fit, pool.x)).collect();
        let n = self.at.risks.len();
        let influence = |row: usize| {
            let (fitted, moves) = levers[self.at.ranking.level(row)];
            n as f64 * moves[K - 1] * (self.at.tallies[row].observed - fitted)
        };
        self.at.estimate(name, fit.coefficients[K - 1], &(0..n).map(influence).collect::<Vec<_>>())
    }

    pub(super) fn slope(&self) -> Result<Estimate> {
        self.coefficient(LINE, "slope")
    }

    pub(super) fn intercept(&self) -> Result<Estimate> {
        self.coefficient(fit::shifted(1.0), "intercept")
    }

    fn quantiles(&self, levels: &[f64]) -> Vec<f64> {
        let (places, masses): (Vec<f64>, Vec<f64>) =
            self.pools.iter().map(|pool| (pool.x, pool.mass)).unzip();
        quantiles(&places, Some(&masses), levels)
    }

    /// With three knots, as in Austin, Harrell and van Klaveren (2020).
    pub(super) fn spline(&self) -> Result<Spline> {
        let mut knots = self.quantiles(&[0.1, 0.5, 0.9]);
        knots.dedup_by(|a, b| (*a - *b).abs() < 1e-9);
        let model = Model { offset: 0.0, basis: &|x| basis(&knots, x) };
        let fit = self.fit(model, "the smooth curve")?;
        // The basis is nearly collinear, so the sums are taken along directions that are about uncorrelated.
        let axes = fit.inverse.clone().symmetric_eigen().eigenvectors;
        let along = |pool: &Pool| {
            let (fitted, moves) = model.leverage(&fit, pool.x);
            (fitted, [0, 1, 2].map(|k| (0..3).map(|j| axes[(j, k)] * moves[j]).sum::<f64>()))
        };
        let levers: Vec<(f64, [f64; 3])> = self.pools.iter().map(along).collect();
        let sums = self.at.seen.design.sums(self.at.risks.len(), 1, 3, &|row, out| {
            let (fitted, moves) = levers[self.at.ranking.level(row)];
            let residual = self.at.tallies[row].observed - fitted;
            (0..3).for_each(|k| out[k] = Term::value(residual * moves[k]));
            0
        })?;
        let errors: Vec<f64> = sums.all.iter().map(|sum| sum.error(Stance::Observed)).collect();
        let mut rng = Generator::keyed(0, Purpose::Range, 0);
        let draw = |_| {
            let scores = match sums.are_linked() {
                true => sums.draw(&mut rng),
                false => (0..3).map(|_| rng.sample(StandardNormal)).collect(),
            };
            std::array::from_fn(|j| (0..3).map(|k| axes[(j, k)] * errors[k] * scores[k]).sum())
        };
        let noise = (0..DRAWS).map(draw).collect();
        Ok(Spline { coefficients: fit.coefficients, noise, knots })
    }

    /// The mean distance of the spline from the diagonal. That is a norm, so the spline's noise moves it by no more
    /// than its own mean size.
    pub(super) fn ici(&self, spline: &Spline) -> Estimate {
        let n = self.at.risks.len();
        let gap = |pool: &Pool| pool.mass * (unlink(spline.at(pool.x)) - pool.risk).abs();
        let value = self.pools.iter().map(gap).sum::<f64>() / n as f64;
        let levels: Vec<f64> = (0..PLACES).map(|k| (f64::from(k) + 0.5) / f64::from(PLACES)).collect();
        let slopes = |x: f64| basis(&spline.knots, x).map(|value| value * steepness(spline.at(x)));
        let slopes: Vec<[f64; 3]> = self.quantiles(&levels).into_iter().map(slopes).collect();
        let size =
            |draw: &[f64; 3]| slopes.iter().map(|x| dot(x, draw).abs()).sum::<f64>() / f64::from(PLACES);
        let reach = quantile(&sorted(spline.noise.iter().map(size).collect()), 0.95);
        let bounds = Span { low: (value - reach).max(0.0), high: (value + reach).min(1.0) };
        Estimate {
            bounds: reach.is_finite().then_some(bounds),
            ..Estimate::new(self.at.called("ICI"), value, n)
        }
    }

    fn risks(&self) -> Risks {
        let (values, copies) = self.pools.iter().map(|pool| (pool.risk, pool.copies)).unzip();
        let n = self.at.risks.len() as f64;
        let shares = |pool: &Pool| [1.0 - pool.observed, pool.observed].map(|share| share * pool.mass / n);
        let shares = self.pools.iter().map(shares).collect();
        Risks { values, copies: Some(copies), mean: self.at.predicted(), shares }
    }

    pub(super) fn curve(&self, spline: &Spline) -> Result<Chart> {
        let point = |&risk: &f64| {
            let x = link(risk);
            let basis = basis(&spline.knots, x);
            let variance =
                spline.noise.iter().map(|draw| dot(&basis, draw).powi(2)).sum::<f64>() / DRAWS as f64;
            [-1.96, 0.0, 1.96].map(|z| unlink(spline.at(x) + z * variance.sqrt()))
        };
        let caption = "A spline in the log cumulative hazard, fitted to pseudo-values that allow for censoring. Below the \
                       diagonal, the event occurs less often than predicted. The interval holds at each point alone.";
        let tallies = &self.at.tallies;
        let rows = Tallied {
            values: &self.at.risks,
            design: self.at.seen.design,
            tally: &|row| tallies[row].numbers(),
        };
        self.risks().spline(caption, &rows, &|risks| Ok(risks.iter().map(point).collect()))
    }

    pub(super) fn decision(&self) -> Chart {
        self.risks().decision()
    }
}
