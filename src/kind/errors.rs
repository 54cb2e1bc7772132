//! What the kinds' binned errors share. Each has its range under calibration.

use crate::Result;
use crate::binning::{Binning, Divergence, Gaps};
use crate::context::Context;
use crate::diagram::{Axis, Chart, Mark, Scale, Series};
use crate::estimator::{Aggregate, Ece, Estimate, Span};
use crate::finding::Finding;
use crate::method::jobs;
use crate::options::BinOptions;
use crate::view::View;

/// What rounding alone can add to an error.
const ROUNDING: f64 = 1e-12;
/// Redraws for a range: the usual number, and the fewest that give 95% where there are more than `MANY` probabilities.
const DRAWS: [usize; 2] = [199, 39];
const MANY: usize = 400_000;
/// An error shows a fault if this share of it lies above its range. If none does, one is aimed at the fault.
const SHOWS: f64 = 0.1;

pub(super) type Bins<'b> = &'b (dyn Fn(&BinOptions) -> Box<dyn Binning> + Sync);

impl Estimate {
    /// How far it lies above what calibration allows; not positive if it is within.
    pub(crate) fn excess(&self) -> f64 {
        let excess = self.calibrated_range.map(|range| self.value - range.high - ROUNDING);
        excess.filter(|excess| !excess.is_nan()).unwrap_or(0.0)
    }
}

/// Rounding must not put an error that cannot vary outside its range.
pub(super) fn steady(error: f64) -> f64 {
    (error * ROUNDING.recip()).round() / ROUNDING.recip()
}

/// The number of rows that a view's rows stand for.
pub(super) fn rows_behind(view: &View<'_>) -> usize {
    view.data.design().count(0..view.data.len())
}

pub(super) fn with_range(
    view: &View<'_>,
    bins: Bins<'_>,
    divergence: fn(&BinOptions) -> Box<dyn Divergence>,
    context: &Context<'_>,
) -> Result<Estimate> {
    let draws = DRAWS[usize::from(view.data.len() * view.names.len() > MANY)];
    let make: jobs::Make<'_, '_> = &|view, context| {
        jobs::binned(
            view,
            Box::new(Ece::new(bins(&context.options.bins)).divergence(divergence(&context.options.bins))),
        )
    };
    // The bounds must not count an ensemble's finite size as a fault.
    let estimate = jobs::ranged(&view.pooled(context)?, make, draws, context)?;
    let unrounded = |end: f64| if end < ROUNDING { 0.0 } else { end };
    Ok(Estimate {
        n: rows_behind(view),
        calibrated_range: estimate.calibrated_range.map(|range| Span { low: unrounded(range.low), ..range }),
        // The range shows what sparse bins do.
        note: estimate.note.filter(|_| estimate.value.is_infinite()),
        ..estimate
    })
}

pub(super) fn ece(
    view: &View<'_>,
    [key, label, cells]: [&str; 3],
    bins: Bins<'_>,
    context: &Context<'_>,
) -> Result<Estimate> {
    let conventions = format!(
        "{cells}{}, {}",
        bins(&context.options.bins).name(),
        context.options.bins.divergence().name()
    );
    Ok(with_range(view, bins, BinOptions::divergence, context)?.called(key, label, &conventions))
}

/// The mean gap in `n` rows, with its bounds and its range.
pub(super) fn of_gaps(gaps: &Gaps, divergence: &dyn Divergence, n: usize, seed: u64) -> Result<Estimate> {
    Ok(Estimate {
        bounds: Aggregate::Mean.bounds(gaps, divergence)?,
        calibrated_range: Aggregate::Mean.range(gaps, divergence, seed)?,
        ..Estimate::new("", steady(Aggregate::Mean.at(gaps, &gaps.observed, divergence)?), n)
    })
}

/// If anything was found, the error that shows it best comes first. Where none shows it, one that is `aimed` at the
/// first finding may join them.
pub(super) fn in_order(
    mut errors: Vec<Estimate>,
    findings: &[Finding],
    aimed: impl FnOnce(&Finding) -> Result<Option<Estimate>>,
) -> Result<Vec<Estimate>> {
    let Some(finding) = findings.first() else { return Ok(errors) };
    let best = errors.iter().map(Estimate::excess).fold(0.0, f64::max);
    if errors.iter().all(|error| error.excess() <= SHOWS * error.value) {
        errors.extend(aimed(finding)?.filter(|error| error.excess() > best));
    }
    errors.sort_by(|a, b| b.excess().max(0.0).total_cmp(&a.excess().max(0.0)));
    Ok(errors)
}

/// Observed less predicted share, at each level alone.
pub(super) fn level_chart(gaps: &Gaps, [caption, across]: [&str; 2]) -> Result<Chart> {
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
