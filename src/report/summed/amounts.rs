//! Observed against predicted totals on the line, over batches.

use serde::{Deserialize, Serialize};

use super::super::measures::dispersion;
use crate::analysis::View;
use crate::design::{Census, Running, Seat, Stance, Term};
use crate::estimator::{Estimate, ObservedOverExpected, moments};
use crate::family::Univariate;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Amounts {
    /// The outcomes and their predicted means; then the zeros and their predicted chances.
    totals: [f64; 4],
    differences: Running,
    /// The differences again, about a fitted ratio.
    ratios: Running,
    /// Pearson's χ² of each row that predicts some scatter.
    squares: Running,
    /// Why there are no means.
    refusal: Option<String>,
    /// Whether some rows are no counts.
    has_others: bool,
}

impl Amounts {
    pub(super) fn add(&mut self, view: &View<'_>, seats: &[Seat]) {
        let rows = view.data.rows();
        self.has_others = self.has_others || !view.has_counts();
        for (row, &seat) in seats.iter().enumerate() {
            let Some(p) = rows.line(row).filter(|_| self.refusal.is_none()) else { return };
            let [y, mean, variance] = match moments(&p, rows.outcome(row)[0]) {
                Ok(moments) => moments,
                Err(error) => return self.refusal = Some(error.to_string()),
            };
            self.differences.add(Term::value(y - mean), seat);
            let zeros = if self.has_others { [0.0; 2] } else { [(y == 0.0).into(), p.cdf(0.0)] };
            let more = [y, mean, zeros[0], zeros[1]];
            self.totals.iter_mut().zip(more).for_each(|(total, more)| *total += seat.weight * more);
            if !self.has_others {
                self.ratios.add(Term { residual: y - mean, size: mean, variance }, seat);
                let square = Some((y - mean).powi(2) / variance).filter(|square| square.is_finite());
                square.into_iter().for_each(|square| self.squares.add(Term::value(square.min(1e125)), seat));
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.totals.iter_mut().zip(other.totals).for_each(|(ours, theirs)| *ours += theirs);
        self.differences.merge(&other.differences);
        self.ratios.merge(&other.ratios);
        self.squares.merge(&other.squares);
        self.refusal = self.refusal.take().or_else(|| other.refusal.clone());
        self.has_others |= other.has_others;
    }

    pub(super) fn are_counts(&self) -> bool {
        !self.has_others
    }

    pub(super) fn measures(&self, census: &Census) -> Result<Vec<Estimate>> {
        self.refusal.iter().try_for_each(|refusal| Err(Error::degenerate(refusal)))?;
        let (n, is_clustered) = (census.rows(), census.is_clustered());
        let [observed, predicted, zeros, predicted_zeros] =
            self.totals.map(|total| total / self.differences.weight());
        let mut all = vec![
            Estimate::plain("observed-mean", observed, n),
            Estimate::plain("predicted-mean", predicted, n),
            Estimate::plain("mean-difference", self.differences.mean(), n)
                .with_error(&self.differences.sum(is_clustered)),
        ];
        if self.are_counts() {
            let error = |sum: &Running| sum.sum(is_clustered).error(Stance::Observed) / sum.weight();
            let ratio = observed / predicted;
            let unit = match observed > 0.0 {
                true => (error(&self.ratios) / predicted).powi(2) / ratio,
                false => {
                    (self.ratios.variance() / self.ratios.weight()).max(predicted)
                        / census.units()?.count
                        / predicted.powi(2)
                }
            };
            all.extend([
                ObservedOverExpected::bounded(ratio, unit, n).keyed("oe-ratio"),
                Estimate::plain("observed-zeros", zeros, n),
                Estimate::plain("predicted-zeros", predicted_zeros, n),
            ]);
            let value = Some(self.squares.mean()).filter(|value| value.is_normal());
            all.extend(value.map(|value| dispersion(value, error(&self.squares) / value, n)));
        }
        all.retain(|measure| measure.value.is_finite());
        Ok(all)
    }
}
