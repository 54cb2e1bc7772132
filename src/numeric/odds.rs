//! Logistic regressions on log odds of any size.
//!
//! A model rules a class out by a logit such as −10⁹. Such a row adds nothing to the least loss, but it would set the
//! scale of the whole fit. So it is set aside, and the fit stands if it gives that row no loss: since no loss is
//! negative, no other fit can then be better.

use nalgebra::DMatrix;

use super::logistic::{Case, Cases, Fit, dot, fit};
use crate::Result;

/// Log odds beyond this make a loss that rounding hides, and a probability of 1.
pub(crate) const SATURATED: f64 = 37.0;

/// The size from which a logit counts as a mask, given the largest that an outcome belied. It is beyond the
/// range of probabilities, and so far beyond the model's own mistakes that no fit should bring it back.
pub(crate) fn mask_beyond(worst_miss: f64) -> f64 {
    (50.0 * worst_miss).max(745.0)
}

/// Each row's predicted log odds.
pub(crate) struct Odds {
    pub(crate) values: Vec<f64>,
    mask: f64,
    has_large: bool,
}

impl Odds {
    /// Infinite ones are allowed in rows that get no weight.
    pub(crate) fn new(values: Vec<f64>, occurred: impl Fn(usize) -> bool) -> Self {
        let finite = || values.iter().enumerate().filter(|(_, odds)| odds.is_finite());
        let has_large = finite().any(|(_, odds)| odds.abs() > SATURATED);
        let misses = finite().map(|(row, &odds)| if occurred(row) { -odds } else { odds });
        let mask = if has_large { mask_beyond(misses.fold(0.0, f64::max)) } else { f64::MAX };
        Self { values, mask, has_large }
    }

    pub(crate) fn is_masked(&self, row: usize) -> bool {
        self.values[row].abs() > self.mask
    }

    /// As [`fit`], for cases that grow with these log odds.
    pub(crate) fn fit<const K: usize>(&self, cases: Cases<'_, K>) -> Result<Fit<K>> {
        let n = self.values.len();
        if !self.has_large {
            return fit(n, cases);
        }
        let aside = Case { x: [0.0; K], offset: 0.0, occurred: false, weight: 0.0 };
        let found = fit_in_units(n, &|row| if self.is_masked(row) { aside } else { cases(row) })?;
        let has_no_loss = |Case { x, offset, occurred, weight }: Case<K>| {
            let odds = offset + dot(&x, &found.coefficients);
            weight == 0.0 || (if occurred { odds } else { -odds }) > SATURATED
        };
        let stands = (0..n).filter(|&row| self.is_masked(row)).map(cases).all(has_no_loss);
        if stands { Ok(found) } else { fit_in_units(n, cases) }
    }
}

/// The fit's tolerances are for columns of about size 1, so larger ones are divided by their mean size.
fn fit_in_units<const K: usize>(n: usize, cases: Cases<'_, K>) -> Result<Fit<K>> {
    let mut units = [0.0; K];
    for case in (0..n).map(cases) {
        (0..K).for_each(|k| units[k] += case.x[k].abs() / n as f64);
    }
    let units = units.map(|unit| unit.max(1.0));
    let in_units = |values: [f64; K]| std::array::from_fn(|k| values[k] / units[k]);
    let found = fit(n, &|row| {
        let case = cases(row);
        Case { x: in_units(case.x), ..case }
    })?;
    Ok(Fit {
        coefficients: in_units(found.coefficients),
        inverse: DMatrix::from_fn(K, K, |j, k| found.inverse[(j, k)] / (units[j] * units[k])),
        ..found
    })
}

/// The fit of a shift alone, to outcomes of both kinds. It always exists, but among large offsets the loss is all
/// but straight between them, and Newton's method is lost. The root of the slope is then found by halving.
pub(crate) fn shift(n: usize, cases: Cases<'_, 1>) -> Result<Fit<1>> {
    /// A variance beyond this means that rounding, and not the rows, stopped the fit.
    const FLAT: f64 = 1e6;
    let found = fit(n, cases)?;
    if found.has_converged && (f64::MIN_POSITIVE..FLAT).contains(&found.inverse[(0, 0)]) {
        return Ok(found);
    }
    let rows: Vec<Case<1>> = (0..n).map(cases).collect();
    let reach = rows.iter().map(|case| case.offset.abs()).fold(0.0, f64::max);
    let reach = 2.0 * reach + mask_beyond(0.0);
    let root = super::special::invert(&|shift| f64::from(is_too_high(&rows, shift)), 0.5, -reach, reach);
    let variance = |case: &Case<1>| {
        let small = (-(case.offset + root).abs()).exp();
        case.weight * small / (1.0 + small).powi(2)
    };
    let information = rows.iter().map(variance).sum::<f64>().max(1e-100);
    let inverse = DMatrix::from_element(1, 1, information.recip());
    Ok(Fit { coefficients: [root], inverse, has_converged: true, ..found })
}

/// Whether more events are expected than occurred. Each chance is 0 or 1 and a small rest, and the two parts are
/// summed apart, the rests relative to the largest.
fn is_too_high(rows: &[Case<1>], shift: f64) -> bool {
    crate::base::monitor::interrupt();
    let nearest = rows.iter().map(|case| (case.offset + shift).abs()).fold(f64::INFINITY, f64::min);
    let mut whole = 0.0;
    let mut rests = 0.0;
    for case in rows {
        let odds = case.offset + shift;
        let rest = case.weight * (nearest - odds.abs()).exp() / (1.0 + (-odds.abs()).exp());
        whole += case.weight * (f64::from(odds > 0.0) - f64::from(case.occurred));
        rests += if odds > 0.0 { -rest } else { rest };
    }
    // Weights that should cancel leave their rounding.
    if whole.abs() < 1e-12 { rests >= 0.0 } else { whole + rests * (-nearest).exp() >= 0.0 }
}
