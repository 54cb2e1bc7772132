//! Whether the risks of one event are too extreme or too cautious, apart from a shift of them all.

use crate::Result;
use crate::ability::Classes;
use crate::design::{Stance, Term};
use crate::finding::evidence::{Evidence, Measure};
use crate::numeric::logistic::Case;
use crate::numeric::odds::Odds;

/// Log odds that differ by less do so by rounding, and give no slope.
const SAME_ODDS: f64 = 1e-9;

/// The calibration slope (Cox 1958), with the likelihood ratio against a shift alone as its z-score; and the
/// z-score of a slope without any shift. Risks of 0 and 1 do not count.
pub fn slope(data: &Classes<'_>) -> Result<Option<(Evidence, f64)>> {
    let (n, design) = (data.len(), data.design());
    let all = Odds::new((0..n).map(|row| data.log_odds(row)).collect(), |row| data.outcome(row) == 1);
    let odds = &all.values;
    let uncertain: Vec<f64> = odds.iter().copied().filter(|odds| odds.is_finite()).collect();
    if uncertain.iter().all(|odds| (odds - uncertain[0]).abs() <= SAME_ODDS) {
        return Ok(None);
    }
    let line = |row: usize| {
        let (offset, weight) =
            if odds[row].is_finite() { (odds[row], design.weight(row)) } else { (0.0, 0.0) };
        Case { x: [1.0, offset], offset, occurred: data.outcome(row) == 1, weight }
    };
    let only = |k: usize| {
        all.fit(&|row| {
            let Case { x, offset, occurred, weight } = line(row);
            Case { x: [x[k]], offset, occurred, weight }
        })
    };
    let (shifted, tilted, both) = (only(0)?, only(1)?, all.fit(&line)?);
    let naive = both.inverse[(1, 1)].sqrt();
    let error = if design.is_plain() {
        naive
    } else {
        let term = |row: usize| {
            let case = line(row);
            let leverage = if case.weight > 0.0 { both.leverage(&case)[1] } else { 0.0 };
            Term::event(case.occurred, case.chance(&both.coefficients)).times(leverage)
        };
        design.sum(n, &term)?.error(Stance::Observed)
    };
    // A likelihood ratio overstates its evidence as the information does.
    let shrink = Some(naive / error).filter(|shrink| shrink.is_normal()).unwrap_or(1.0);
    let root = |gain: f64| shrink * (2.0 * gain.max(0.0)).sqrt();
    let error = if both.has_converged { error } else { f64::INFINITY };
    let mut evidence =
        Evidence::normal(Measure::Slope, uncertain.len() as f64, 1.0 + both.coefficients[1], 1.0, error);
    evidence.z = root(shifted.loss - both.loss).copysign(both.coefficients[1]);
    Ok(Some((evidence, root(tilted.first_loss - tilted.loss))))
}
