//! Quantile forecasts and censored times. Neither gives a whole prediction with a whole outcome, so each
//! has methods of its own, and all others refuse.

mod censored;
mod interval_score;
mod quantiles;

pub(crate) use censored::Censoring;
pub(super) use censored::{censor, survival_curves};
pub(super) use quantiles::{coverage, quantiles};

use super::scores::Scoring;
use super::{Context, Figure, View};
use crate::binning::Gaps;
use crate::diagram::{Axis, Chart, Mark, Scale, Series};
use crate::estimator::{Aggregate, Estimate};
use crate::family::Quantiles;
use crate::hypothesis::TestResult;
use crate::hypothesis::exact::{Residuals, Settings};
use crate::kernel::TotalVariation;
use crate::{Error, Result};

pub(crate) trait Partial {
    /// Such as "censored times", with the names of what applies to them.
    fn described(&self) -> [&'static str; 2];
    fn scoring(&self, name: &str, context: &Context<'_>) -> Result<Option<Scoring>>;
    /// Any estimate that is more than the mean of a score.
    fn estimate(&self, name: &str, context: &Context<'_>) -> Result<Option<Estimate>>;
    fn exact(&self, settings: Settings<'_>, context: &Context<'_>) -> Result<TestResult>;
    /// The calibration errors, each with its diagram. The headline comes first.
    fn errors(&self, context: &Context<'_>) -> Result<Vec<(Estimate, Figure)>>;
    /// For the report: its scores, and its other measures.
    fn summary(&self, context: &Context<'_>) -> Result<[Vec<Estimate>; 2]>;

    /// For the search of the covariates.
    fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>>;

    fn test(&self, _name: &str, _context: &Context<'_>) -> Result<Option<TestResult>> {
        Ok(None)
    }
}

impl View<'_> {
    pub(crate) fn partial(&self) -> Option<Box<dyn Partial + '_>> {
        match (&self.censoring, self.data.typed::<Quantiles>()) {
            (Some(censoring), _) => Some(Box::new(censored::Censored { view: self, censoring })),
            (_, data) => Some(Box::new(quantiles::Forecasts { view: self, data: data? })),
        }
    }

    /// Fails unless predictions and outcomes are whole.
    pub(crate) fn check_whole(&self, what: &str) -> Result<()> {
        self.partial().map_or(Ok(()), |partial| Err(refuse(&*partial, what)))
    }
}

pub(super) fn refuse(partial: &dyn Partial, what: &str) -> Error {
    let [kind, known] = partial.described();
    Error::unsupported(format!("{what} does not apply to {kind}"))
        .with_hint(format!("they have the report, {known}"))
}

/// The mean gap, with its bounds and its range.
fn error([key, label, conventions]: [&str; 3], gaps: &Gaps, n: usize, seed: u64) -> Result<Estimate> {
    let estimate = Estimate::new("", Aggregate::Mean.at(gaps, &gaps.observed, &TotalVariation)?, n);
    Ok(Estimate {
        bounds: Aggregate::Mean.bounds(gaps, &TotalVariation)?,
        calibrated_range: Aggregate::Mean.range(gaps, &TotalVariation, seed)?,
        ..estimate.called(key, label, conventions)
    })
}

/// Observed less predicted share, at each level alone.
fn level_chart(gaps: &Gaps, [caption, across]: [&str; 2]) -> Result<Chart> {
    let (levels, bands) = (&gaps.expected, gaps.bands()?);
    let points = |is_inside: bool| {
        let chosen = (0..levels.len())
            .filter(|&k| (bands[k][0]..=bands[k][1]).contains(&gaps.observed[k]) == is_inside);
        chosen.map(|k| (levels[k], gaps.observed[k] - levels[k])).collect::<Vec<_>>()
    };
    let bars = levels.iter().zip(&bands).map(|(level, [low, high])| [*level, low - level, high - level]);
    let series = vec![
        Series { mark: Mark::Ranges, ..Series::band("95% if calibrated", bars) },
        Series::new("", Mark::Ideal, [(0.0, 0.0), ((1.1 * levels[levels.len() - 1]).min(1.0), 0.0)]),
        Series::new("observed", Mark::Points, points(true)),
        Series::new("outside", Mark::Alerts, points(false)),
    ];
    Ok(Chart::new("coverage", caption, Axis::new(across, Scale::Linear))
        .panel(Axis::new("Observed − predicted share", Scale::Linear), series))
}
