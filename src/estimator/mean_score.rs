use serde::{Deserialize, Serialize};

use super::{Estimate, Estimator, Span};
use crate::base::check;
use crate::base::number::counted;
use crate::base::version::FormatVersion;
use crate::design::{Kept, Term, unlike};
use crate::numeric::summary::Moments;
use crate::score::{Score, losses};
use crate::{Dataset, Design, Error, PredictiveDistribution, Result};

/// The mean of a [`Score`] over the rows. Its summary has a standard error, or the cause if it is
/// infinite. One row is enough.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MeanScore<S>(S);

impl<S> MeanScore<S> {
    /// For this score.
    pub fn new(score: S) -> Self {
        Self(score)
    }
}

impl<D: PredictiveDistribution, S: Score<D>> Estimator<D> for MeanScore<S> {
    fn estimate(&self, data: &Dataset<D>) -> Result<f64> {
        Ok(self.summary(data)?.value)
    }

    fn name(&self) -> String {
        self.0.name()
    }

    fn summary(&self, data: &Dataset<D>) -> Result<Estimate> {
        ScoreTotals::of_all(losses(&self.0, data)?, data.design(), self.0.name(), self.0.why_infinite())
    }

    fn honours_design(&self) -> bool {
        true
    }

    fn contributions(&self, data: &Dataset<D>) -> Result<Option<Vec<f64>>> {
        losses(&self.0, data).map(Some)
    }
}

/// Accumulates a [`MeanScore`] over batches. The result does not depend on the batching beyond
/// rounding. Under a [`Design`], memory grows with the clusters and periods.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoreTotals {
    format_version: FormatVersion,
    /// Empty until the first batch.
    name: String,
    finite: Moments,
    infinite: Option<Infinite>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    designed: Option<Designed>,
}

/// The losses' distances from an origin near their mean, which keeps the digits of their squares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Designed {
    origin: f64,
    kept: Kept<u8>,
}

impl Designed {
    fn new(losses: &[f64], design: &Design) -> Self {
        // An infinite loss makes all else irrelevant, and is counted apart.
        let loss = |row: usize| if losses[row].is_finite() { losses[row] } else { 0.0 };
        let origin = design.mean(losses.len(), loss);
        let fill = |row: usize, out: &mut [Term]| {
            out[0] = Term::value(loss(row) - origin);
            0
        };
        Self { origin, kept: Kept::new(design, losses.len(), (vec![0], 1), &fill, &|_| Vec::new()) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Infinite {
    count: usize,
    first_row: usize,
    cause: String,
}

impl Estimate {
    /// For a mean score: with its 95% interval, within the values that it can take.
    pub(crate) fn within(self, [least, most]: [f64; 2]) -> Self {
        let bounds = self.interval().map(|span| Span { low: span.low.max(least), high: span.high.min(most) });
        Self { bounds, ..self }
    }

    /// For a mean score that is infinite in `count` rows.
    pub(crate) fn infinite(self, count: usize, first_row: usize, cause: &str) -> Self {
        let (rows, first) = (counted(self.n, "row"), first_row.saturating_add(1));
        let note = format!("infinite in {count} of {rows}, first in row {first}, where {cause}");
        Self { value: f64::INFINITY, note: Some(note), ..self }
    }
}

impl ScoreTotals {
    /// Without any rows yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a batch. Every batch must come with the same score.
    pub fn update<D: PredictiveDistribution>(
        &mut self,
        score: &impl Score<D>,
        data: &Dataset<D>,
    ) -> Result<()> {
        self.add(losses(score, data)?, data.design(), score.name(), score.why_infinite())
    }

    /// The estimate from these losses alone, which needs nothing kept for later batches.
    pub(crate) fn of_all(losses: Vec<f64>, design: &Design, name: String, cause: String) -> Result<Estimate> {
        if design.is_plain() || losses.contains(&f64::INFINITY) {
            let mut totals = Self::new();
            totals.add(losses, &Design::new(), name, cause)?;
            return totals.estimate();
        }
        let mean = check::computed("the mean score", design.mean(losses.len(), |row| losses[row]))?;
        Ok(Estimate::new(name, mean, losses.len()).with_error(&design.about_mean(&losses)?))
    }

    pub(crate) fn add(
        &mut self,
        mut losses: Vec<f64>,
        design: &Design,
        name: String,
        cause: String,
    ) -> Result<()> {
        let designed = (!design.is_plain()).then(|| Designed::new(&losses, design));
        let (n, first) = (losses.len(), losses.iter().position(|loss| loss.is_infinite()));
        losses.retain(|loss| loss.is_finite());
        let infinite = first.map(|first_row| Infinite { count: n - losses.len(), first_row, cause });
        self.merge(&Self {
            format_version: FormatVersion,
            name,
            finite: Moments::of(&losses),
            infinite,
            designed,
        })
    }

    /// Adds the rows of another accumulator of the same score, as coming after its own.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.name.is_empty() {
            self.name.clone_from(&other.name);
        } else if !other.name.is_empty() && self.name != other.name {
            return Err(Error::unsupported(format!(
                "the {} cannot be added to the {}",
                other.name, self.name
            )));
        }
        let is_empty = self.rows() == 0;
        match (&mut self.designed, other.designed.clone()) {
            (Some(ours), Some(mut theirs)) => {
                theirs.kept.shift(theirs.origin - ours.origin);
                ours.kept.merge(theirs.kept)?;
            }
            (None, theirs) if is_empty || theirs.is_none() => self.designed = theirs,
            _ if other.rows() > 0 => return Err(unlike()),
            _ => {}
        }
        if let Some(theirs) = &other.infinite {
            let first_row = self.rows().saturating_add(theirs.first_row);
            let ours = self.infinite.get_or_insert_with(|| Infinite {
                count: 0,
                first_row,
                cause: theirs.cause.clone(),
            });
            ours.count = ours.count.saturating_add(theirs.count);
        }
        self.finite.merge(&other.finite);
        Ok(())
    }

    /// The number of rows so far.
    pub fn rows(&self) -> usize {
        self.finite.count().saturating_add(self.infinite.as_ref().map_or(0, |infinite| infinite.count))
    }

    /// The mean score of all rows so far.
    pub fn estimate(&self) -> Result<Estimate> {
        check::rows("a mean score", self.rows(), 1)?;
        let estimate =
            Estimate::new(&self.name, check::computed("the mean score", self.finite.mean())?, self.rows());
        Ok(match (&self.infinite, &self.designed) {
            (None, None) => Estimate { standard_error: self.finite.standard_error(), ..estimate },
            (None, Some(Designed { origin, kept })) => {
                let sum = kept.read()?.all.remove(0);
                let value = check::computed("the mean score", origin + sum.total() / sum.weight())?;
                Estimate { value, ..estimate }.with_error(&sum)
            }
            (Some(Infinite { count, first_row, cause }), _) => estimate.infinite(*count, *first_row, cause),
        })
    }
}
