//! Curves, judged only from point to point.
//!
//! With one cause, each cell takes the rows that reach it, and sets their events against the predicted hazard
//! q = 1 − S(b)/S(a). With competing events that hazard is unknown, so each cell takes all rows, and has the step from
//! the risk by its start to that by its end.

use super::follow_up::{FollowUp, Tally};
use super::horizon;
use super::predictions::Predictions;
use super::ranking::Ranking;
use super::weighing::{Weighing, Window};
use crate::base::number::Short;
use crate::binning::{Bin, Gaps};
use crate::design::Term;
use crate::estimator::{Estimate, ObservedOverExpected};
use crate::{Design, Error, Result};

/// Keeps the hazard of a cell that all rows are predicted to leave from dividing by 0.
const LEAST_LEFT: f64 = 1e-6;

/// Calls `visit` with the end, the rows and the predicted hazards of each cell whose rows tell its risk.
fn each_hazard(
    predictions: Predictions<'_>,
    seen: FollowUp<'_>,
    ends: &[f64],
    visit: &mut impl FnMut(f64, &Weighing, &[f64]) -> Result<()>,
) -> Result<()> {
    let ranking = Ranking::new(&predictions.risks(ends[ends.len() - 1])?);
    let mut before = (0.0, vec![0.0; seen.len()]);
    let mut is_judged = false;
    for &end in ends {
        let risks = predictions.risks(end)?;
        if let Some(weighing) = Weighing::new(seen, &ranking, Window::Cell([before.0, end]))? {
            let hazard =
                |(from, to): (&f64, &f64)| if *from < 1.0 { (to - from) / (1.0 - from) } else { 1.0 };
            visit(end, &weighing, &before.1.iter().zip(&risks).map(hazard).collect::<Vec<_>>())?;
            is_judged = true;
        }
        before = (end, risks);
    }
    is_judged.then_some(()).ok_or_else(|| {
        let first = Short::precise(ends[0]);
        Error::degenerate(format!(
            "no row was followed from one point of the curves to the next; the first is {first}"
        ))
    })
}

/// The terms of each row's log loss, summed over its cells. For times on the grid that is the usual likelihood.
pub(super) fn log_losses(predictions: Predictions<'_>, seen: FollowUp<'_>, ends: &[f64]) -> Result<Vec<f64>> {
    let mut losses = vec![0.0; seen.len()];
    each_hazard(predictions, seen, ends, &mut |_, weighing, hazards| {
        let terms =
            weighing.terms(&|row, y| if y { -hazards[row].ln() } else { -(-hazards[row]).ln_1p() })?;
        losses.iter_mut().zip(terms).for_each(|(loss, term)| *loss += term);
        Ok(())
    })?;
    Ok(losses)
}

/// Σwy/Σwq, over all cells.
pub(super) fn ratio(predictions: Predictions<'_>, seen: FollowUp<'_>, ends: &[f64]) -> Result<Estimate> {
    let mut rows = vec![[0.0; 3]; seen.len()];
    each_hazard(predictions, seen, ends, &mut |_, weighing, hazards| {
        let cells =
            weighing.tallies(&|row| hazards[row])?.into_iter().zip(weighing.weighed(&|row| hazards[row])?);
        for (row, (tally, expected)) in rows.iter_mut().zip(cells) {
            *row = [row[0] + tally.observed, row[1] + expected, row[2] + tally.variance];
        }
        Ok(())
    })?;
    ObservedOverExpected::of_any(seen.design, &rows)
}

/// Each row's observed and expected events in each cell.
pub(super) struct Cells<'c> {
    design: &'c Design,
    pub(super) ends: Vec<f64>,
    /// For each cell and row. Only tests and diagrams read them, for which single precision will do.
    tallies: Vec<Vec<[f32; 3]>>,
    layout: Layout,
}

enum Layout {
    /// With the share of the rows that reach each cell.
    Hazards(Vec<f64>),
    /// With what censoring multiplies each row's variance by.
    Steps(Vec<f64>),
}

fn single(tally: Tally) -> [f32; 3] {
    tally.numbers().map(|number| number as f32)
}

impl<'c> Cells<'c> {
    pub(super) fn new(predictions: Predictions<'_>, seen: FollowUp<'c>, ends: &[f64]) -> Result<Self> {
        if seen.rows.has_causes {
            return Self::of_steps(predictions, seen, ends);
        }
        let mut judged = Vec::new();
        let mut tallies = Vec::new();
        let mut shares = Vec::new();
        each_hazard(predictions, seen, ends, &mut |end, weighing, hazards| {
            judged.push(end);
            tallies.push(weighing.tallies(&|row| hazards[row])?.into_iter().map(single).collect());
            shares.push(weighing.masses().iter().sum::<f64>() / seen.len() as f64);
            Ok(())
        })?;
        Ok(Self { design: seen.design, ends: judged, tallies, layout: Layout::Hazards(shares) })
    }

    fn of_steps(predictions: Predictions<'_>, seen: FollowUp<'c>, ends: &[f64]) -> Result<Self> {
        let ranking = Ranking::new(&predictions.risks(ends[ends.len() - 1])?);
        let mut before = vec![Tally::default(); seen.len()];
        let mut tallies: Vec<Vec<[f32; 3]>> = Vec::new();
        for &end in ends {
            let weighing = horizon::weighing(seen, &ranking, end)?;
            let now = horizon::tallies(seen, &weighing, &predictions.risks(end)?)?;
            let step = |(from, to): (&Tally, &Tally)| {
                single(Tally {
                    observed: to.observed - from.observed,
                    expected: to.expected - from.expected,
                    variance: 0.0,
                })
            };
            tallies.push(before.iter().zip(&now).map(step).collect());
            before = now;
        }
        let inflation = |all: &Tally| all.variance / (all.expected * (1.0 - all.expected));
        let inflations: Vec<f64> = before.iter().map(|all| inflation(all).max(1.0)).collect();
        for cell in &mut tallies {
            cell.iter_mut()
                .zip(&inflations)
                .for_each(|(tally, &inflation)| tally[2] = inflation as f32 * tally[1]);
        }
        Ok(Self { design: seen.design, ends: ends.to_vec(), tallies, layout: Layout::Steps(inflations) })
    }

    #[inline]
    pub(super) fn tallies(&self, row: usize) -> impl Iterator<Item = Tally> {
        self.tallies.iter().map(move |cell| {
            let [observed, expected, variance] = cell[row].map(f64::from);
            Tally { observed, expected, variance }
        })
    }

    /// A row has its event in only one step. So a sum of its steps times some scores varies less than their
    /// variances say, by this much. `scored` is the sum of those variances times the scores.
    #[inline]
    pub(super) fn overlap(&self, row: usize, scored: f64) -> f64 {
        if let Layout::Steps(inflations) = &self.layout { scored * scored / inflations[row] } else { 0.0 }
    }

    /// At the end of each cell: the observed and the predicted share of the rows that have had their event.
    pub(super) fn gaps(&self) -> Result<Gaps> {
        let (n, count) = (self.tallies[0].len(), self.ends.len());
        let mut gaps = Gaps::new(1);
        let mut risks = [0.0; 2];
        // How a row's residual in a cell moves the gap at the end of that or a later one: by the product of two factors.
        let mut factors = Vec::new();
        for (k, cell) in self.tallies.iter().enumerate() {
            let means = [0, 1].map(|side| self.design.mean(n, |row| cell[row][side].into()));
            if let Layout::Hazards(shares) = &self.layout {
                let hazards = means.map(|mean| (mean / shares[k]).clamp(0.0, 1.0 - LEAST_LEFT));
                risks = [0, 1].map(|side| 1.0 - (1.0 - risks[side]) * (1.0 - hazards[side]));
                factors.push([(shares[k] * (1.0 - hazards[1])).recip(), 1.0 - risks[1]]);
            } else {
                risks = [0, 1].map(|side| risks[side] + means[side]);
                factors.push([1.0; 2]);
            }
            let [frequency, prediction] = risks.map(|risk| [risk.clamp(0.0, 1.0)]);
            gaps.push(Bin { count: n, weight: 1.0, prediction: &prediction, frequency: &frequency });
        }
        Ok(gaps.under(self.design.sums(n, 1, count, &|row, out| {
            let mut sum = [0.0; 2];
            for (k, tally) in self.tallies(row).enumerate() {
                let term = tally.term().times(factors[k][0]);
                sum = [sum[0] + term.residual, sum[1] + term.variance];
                out[k] =
                    Term::new(sum[0], (sum[1] - self.overlap(row, sum[1])).max(0.0)).times(factors[k][1]);
            }
            0
        })?))
    }
}
