//! The report's numbers and diagrams, for quantile forecasts and censored times.

use super::{Coverage, Report};
use crate::analysis::partial::Partial;
use crate::analysis::{Context, View};
use crate::family::Quantiles;
use crate::{Dataset, Result};

/// Of the central intervals that the levels give, those nearest to 50%, 80% and 95%.
fn coverage(data: &Dataset<Quantiles>) -> Vec<Coverage> {
    let (first, levels) = (&data.predictions()[0], &data.predictions()[0].levels);
    let pairs = (0..levels.len())
        .filter_map(|k| Some((k, first.position(1.0 - levels[k]).filter(|&other| other > k)?)));
    let nearest = |tail: f64| {
        pairs.clone().min_by(|a, b| (levels[a.0] - tail).abs().total_cmp(&(levels[b.0] - tail).abs()))
    };
    let mut chosen: Vec<(usize, usize)> = [0.25, 0.1, 0.025].into_iter().filter_map(nearest).collect();
    chosen.dedup();
    let of_pair = |(low, high): (usize, usize)| {
        let mean = |of: fn(f64, f64, f64) -> f64| {
            let of_row = |row: usize| {
                of(
                    data.predictions()[row].values[low],
                    data.targets()[row],
                    data.predictions()[row].values[high],
                )
            };
            data.design().mean(data.len(), of_row)
        };
        Coverage {
            level: ((levels[high] - levels[low]) * 1e10).round() / 1e10,
            frequency: mean(|low, y, high| (low <= y && y <= high).into()),
            below: Some(mean(|low, y, _| (y < low).into())),
            above: Some(mean(|_, y, high| (y > high).into())),
            expected_below: Some(levels[low]),
            expected_above: Some(levels[low]),
            width: Some(mean(|low, _, high| high - low)),
        }
    };
    chosen.into_iter().map(of_pair).collect()
}

pub(super) fn coverage_of(view: &View<'_>) -> Vec<Coverage> {
    view.data.typed::<Quantiles>().map(coverage).unwrap_or_default()
}

pub(super) fn fill(
    report: &mut Report,
    partial: &dyn Partial,
    view: &View<'_>,
    context: &Context<'_>,
) -> Result<()> {
    let mut errors = partial.errors(context)?;
    if !report.findings.is_empty() {
        errors.sort_by_key(|(error, _)| error.excess() <= 0.0);
    }
    let (errors, figures): (_, Vec<_>) = errors.into_iter().unzip();
    report.errors = errors;
    report.figures.extend(figures);
    [report.scores, report.measures] = partial.summary(context)?;
    report.scores.iter_mut().for_each(|score| score.label = Some(score.name.clone()));
    report.coverage = coverage_of(view);
    Ok(())
}
