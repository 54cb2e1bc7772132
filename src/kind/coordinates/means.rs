//! Observed against predicted totals on the line, from the rows or summed over batches.

use serde::{Deserialize, Serialize};

use crate::design::{Census, Running, Seat, Stance, Sum, Term};
use crate::estimator::{Estimate, ObservedOverExpected, Span, moments};
use crate::family::Univariate;
use crate::finding::evidence::REACH;
use crate::kind::scored::LARGEST_LOSS;
use crate::view::View;
use crate::{Error, Result};

pub(super) struct Totals {
    /// The observed and the predicted one.
    means: [f64; 2],
    /// Of their differences, about the mean of those.
    differences: Sum,
    counts: Option<Counts>,
}

struct Counts {
    ratio: Result<Estimate>,
    /// Their observed and predicted share.
    zeros: [f64; 2],
    /// Pearson's χ² per row, and its standard error.
    dispersion: [f64; 2],
}

/// Of an outcome with its predicted mean and variance. A row that predicts no scatter has none.
fn pearson([y, mean, variance]: [f64; 3]) -> Option<f64> {
    Some((y - mean).powi(2) / variance)
        .filter(|square| square.is_finite())
        .map(|square| square.min(LARGEST_LOSS))
}

fn error(sum: &Sum) -> f64 {
    sum.error(Stance::Observed) / sum.weight()
}

impl Totals {
    /// `rows` hold each outcome with its predicted mean and variance.
    pub(super) fn of_rows(view: &View<'_>, rows: &[[f64; 3]]) -> Result<Self> {
        let design = view.data.design();
        let mean = |value: &dyn Fn(usize) -> f64| design.mean(rows.len(), value);
        let counts = || -> Result<Counts> {
            let zero = |row: usize| view.data.rows().line(row).map_or(0.0, |p| p.cdf(0.0));
            let square = |row: usize| pearson(rows[row]);
            let value = mean(&|row| square(row).unwrap_or(0.0)) / mean(&|row| square(row).is_some().into());
            let sum = design
                .sum(rows.len(), &|row| Term::value(square(row).map_or(0.0, |square| square - value)))?;
            Ok(Counts {
                ratio: ObservedOverExpected::of(design, rows),
                zeros: [mean(&|row| (rows[row][0] == 0.0).into()), mean(&zero)],
                dispersion: [value, error(&sum)],
            })
        };
        Ok(Self {
            means: [0, 1].map(|k| mean(&|row| rows[row][k])),
            differences: design.about_mean(&rows.iter().map(|row| row[0] - row[1]).collect::<Vec<_>>())?,
            counts: view.has_counts().then(counts).transpose()?,
        })
    }

    /// For `n` rows.
    pub(super) fn measures(self, n: usize) -> Vec<Result<Estimate>> {
        let plain = |key: &str, value: f64| Ok(Estimate::plain(key, value, n));
        let [observed, predicted] = self.means;
        let mut all = vec![
            plain("observed-mean", observed),
            plain("predicted-mean", predicted),
            Ok(Estimate::plain("mean-difference", observed - predicted, n).with_error(&self.differences)),
        ];
        let Some(Counts { ratio, zeros, dispersion: [value, error] }) = self.counts else { return all };
        all.push(ratio.map(|ratio| ratio.keyed("oe-ratio")));
        all.extend([plain("observed-zeros", zeros[0]), plain("predicted-zeros", zeros[1])]);
        let factor = (REACH * error / value).exp();
        let bounds = factor.is_finite().then_some(Span { low: value / factor, high: value * factor });
        all.extend(
            value.is_normal().then(|| Ok(Estimate { bounds, ..Estimate::plain("dispersion", value, n) })),
        );
        all
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Means {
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

impl Means {
    pub(crate) fn add(&mut self, view: &View<'_>, seats: &[Seat]) {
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
                pearson([y, mean, variance])
                    .into_iter()
                    .for_each(|square| self.squares.add(Term::value(square), seat));
            }
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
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

    pub(super) fn totals(&self, census: &Census) -> Result<Totals> {
        self.refusal.iter().try_for_each(|refusal| Err(Error::degenerate(refusal)))?;
        let sum = |running: &Running| running.sum(census.is_clustered());
        let [observed, predicted, zeros, predicted_zeros] =
            self.totals.map(|total| total / self.differences.weight());
        let counts = || -> Result<Counts> {
            let ratio = observed / predicted;
            // Its variance per unit of the true ratio.
            let unit = match observed > 0.0 {
                true => (error(&sum(&self.ratios)) / predicted).powi(2) / ratio,
                false => {
                    (self.ratios.variance() / self.ratios.weight()).max(predicted)
                        / census.units()?.count
                        / predicted.powi(2)
                }
            };
            Ok(Counts {
                ratio: Ok(ObservedOverExpected::bounded(ratio, unit, census.rows())),
                zeros: [zeros, predicted_zeros],
                dispersion: [self.squares.mean(), error(&sum(&self.squares))],
            })
        };
        let counts = self.are_counts().then(counts).transpose()?;
        Ok(Totals { means: [observed, predicted], differences: sum(&self.differences), counts })
    }
}
