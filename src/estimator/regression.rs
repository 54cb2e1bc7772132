//! Logistic regressions of binary outcomes on the predicted log odds.

use super::{Estimate, Estimator, Span};
use crate::design::{Stance, Term};
use crate::family::Bernoulli;
use crate::numeric::logistic::{Case, Cases, Fit};
use crate::numeric::odds::{Odds, shift};
use crate::{Dataset, Error, Result, limits};

/// A coefficient of logit P(y = 1) = a + b·logit p, by maximum likelihood (Cox 1958). It has a sign, so
/// unlike a calibration error it does not suit the consistency test.
///
/// Predictions of exactly 0 or 1 are refused, and so are outcomes for which no finite value is best.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coefficient {
    /// b: 1 under calibration, and less if the predictions are too extreme.
    Slope,
    /// a with b held at 1, "calibration in the large": 0 under calibration, and more if the predictions
    /// are too low.
    Intercept,
}

/// Fails unless the event both occurred and failed to.
pub(crate) fn check_both(data: &Dataset<Bernoulli>, what: &str) -> Result<()> {
    let first = data.targets()[0];
    if data.targets().iter().any(|&y| y != first) {
        return Ok(());
    }
    let rows = if first { "every" } else { "no" };
    Err(Error::degenerate(format!("{what} needs both classes, but the event occurred in {rows} row")))
}

/// The predictions' log odds.
pub(crate) fn log_odds(data: &Dataset<Bernoulli>, what: &str) -> Result<Odds> {
    let values = data.map(20.0, |p, _| match p.log_odds() {
        odds if odds.is_finite() => Ok(odds.clamp(-limits::MAGNITUDE, limits::MAGNITUDE)),
        _ => Err(Error::degenerate(format!(
            "{what} needs log odds, which a prediction that is, or rounds to, exactly {} lacks",
            p.p()
        ))),
    })?;
    Ok(Odds::new(values, |row| data.targets()[row]))
}

fn separated(what: &str) -> Error {
    Error::degenerate(format!("{what} has no finite value, since the predictions separate the outcomes"))
}

/// The last coefficient.
fn last<const K: usize>(
    name: &str,
    data: &Dataset<Bernoulli>,
    of_row: &(dyn Fn(usize) -> ([f64; K], f64) + Sync),
    fit: impl Fn(Cases<'_, K>) -> Result<Fit<K>>,
) -> Result<Estimate> {
    let (n, design, targets) = (data.len(), data.design(), &data.targets()[..]);
    let cases = |row: usize| {
        let (x, offset) = of_row(row);
        Case { x, offset, occurred: targets[row], weight: design.weight(row) }
    };
    let fit = fit(&cases)?;
    if !fit.has_converged {
        return Err(separated(&format!("the {name}")));
    }
    let estimate = Estimate::new(name, fit.coefficients[K - 1], n);
    if design.is_plain() {
        let estimate = Estimate { standard_error: Some(fit.inverse[(K - 1, K - 1)].sqrt()), ..estimate };
        return Ok(Estimate { bounds: estimate.interval(), ..estimate });
    }
    Ok(estimate.with_error(&design.sum(n, &|row| {
        let case = cases(row);
        Term::event(case.occurred, case.chance(&fit.coefficients))
            .times(n as f64 * fit.leverage(&case)[K - 1])
    })?))
}

/// The shift, on the side of `step` from the `best`, at which the sum of the residuals is 1.96 standard errors from 0.
///
/// Those errors are the larger of the predicted one and the one that the residuals show, so the interval also holds where
/// the predictions are far too sure.
fn end_of_shifts(data: &Dataset<Bernoulli>, odds: &[f64], best: f64, step: f64) -> Result<f64> {
    /// The step is doubled at most so often. The end is then found to a part in a thousand of its distance.
    const DOUBLINGS: usize = 12;
    const HALVINGS: usize = 10;
    let is_outside = |distance: f64| {
        let term = |row: usize| {
            Term::event(data.targets()[row], (1.0 + (-odds[row] - best - distance).exp()).recip())
        };
        let sum = data.design().sum(data.len(), &term)?;
        Ok::<_, Error>(sum.total().abs() > 1.96 * sum.error(Stance::Observed))
    };
    let mut ends = [0.0, step];
    let mut doublings = 0;
    while !is_outside(ends[1])? {
        // With very few clusters, no shift is ruled out.
        if doublings == DOUBLINGS {
            return Ok(f64::INFINITY.copysign(step));
        }
        ends = [ends[1], 2.0 * ends[1]];
        doublings += 1;
    }
    for _ in 0..HALVINGS {
        let middle = (ends[0] + ends[1]) / 2.0;
        ends[usize::from(is_outside(middle)?)] = middle;
    }
    Ok(best + (ends[0] + ends[1]) / 2.0)
}

impl Estimator<Bernoulli> for Coefficient {
    fn estimate(&self, data: &Dataset<Bernoulli>) -> Result<f64> {
        Ok(self.summary(data)?.value)
    }

    fn name(&self) -> String {
        format!("calibration {}", if *self == Self::Slope { "slope" } else { "intercept" })
    }

    fn summary(&self, data: &Dataset<Bernoulli>) -> Result<Estimate> {
        let (name, what) = (self.name(), format!("the {}", self.name()));
        let odds = log_odds(data, &what)?;
        check_both(data, &what)?;
        if *self == Self::Intercept {
            let fitted =
                last(&name, data, &|row| ([1.0], odds.values[row]), |cases| shift(data.len(), cases))?;
            let Some(usual) = fitted.bounds else { return Ok(fitted) };
            let end = |usual: f64| end_of_shifts(data, &odds.values, fitted.value, usual - fitted.value);
            return Ok(Estimate {
                bounds: Some(Span { low: end(usual.low)?, high: end(usual.high)? }),
                ..fitted
            });
        }
        let centre =
            data.design().mean(data.len(), |row| if odds.is_masked(row) { 0.0 } else { odds.values[row] });
        if odds.values.iter().all(|each| (each - odds.values[0]).abs() < 1e-9) {
            return Err(Error::degenerate(format!(
                "{what} needs predictions that differ, but all are equal"
            )));
        }
        last(&name, data, &|row| ([1.0, odds.values[row] - centre], 0.0), |cases| odds.fit(cases))
    }

    fn honours_design(&self) -> bool {
        true
    }
}
