//! The errors, measures and diagrams of summed predictions on the line.

use super::super::measures::if_possible;
use super::super::{Report, contents, errors};
use super::{Sums, from_sample};
use crate::analysis::{Context, Diagram, View, jobs};
use crate::binning::Gaps;
use crate::estimator::{Aggregate, Estimate};
use crate::hypothesis::exact::summed::LineSums;
use crate::{Error, Result};

fn error(gaps: &Gaps, [key, label, cells]: [&str; 3], n: usize, context: &Context<'_>) -> Result<Estimate> {
    let divergence = context.options.bins.divergence();
    let value = (Aggregate::Mean.at(gaps, &gaps.observed, &divergence)? * 1e12).round() / 1e12;
    Ok(Estimate {
        bounds: Aggregate::Mean.bounds(gaps, &divergence)?,
        calibrated_range: Aggregate::Mean.range(gaps, &divergence, context.seed)?,
        ..Estimate::new("", value, n).called(key, label, &format!("{cells}, {}", divergence.name()))
    })
}

/// Returns what came from the sample.
pub(super) fn fill(
    report: &mut Report,
    sums: &LineSums,
    all: &Sums,
    sample: &View<'_>,
    context: &Context<'_>,
    reasons: &mut Vec<Error>,
) -> Result<&'static str> {
    let (census, n) = (&all.test.census, report.n);
    let overall =
        error(&all.shares.in_tenths(census), ["pit-error", "PIT error", "ten equal cells"], n, context)?;
    let local = |axis: usize| {
        let cells =
            format!("four equal cells within fifths of the predicted {}", ["location", "spread"][axis]);
        error(&sums.local_gaps(axis, census), ["local-pit-error", "local PIT error", &cells], n, context)
    };
    let (by_location, by_spread) = (local(0)?, local(1)?);
    let height = |error: &Estimate| error.bounds.map_or(error.value, |bounds| bounds.high);
    report.errors =
        vec![overall, if height(&by_spread) > height(&by_location) { by_spread } else { by_location }];
    if !report.findings.is_empty() {
        report.errors.sort_by(|a, b| b.excess().max(0.0).total_cmp(&a.excess().max(0.0)));
    }
    report.errors.push(errors::of_cells(sample, context)?);
    report.coverage = contents::coverages(&|band| sums.share(band), sample)?;
    report.figures.push(sample.titled("PIT", Diagram::Pit(all.shares.diagram(census)?)));
    if let Some(measures) = if_possible(all.amounts.measures(census), reasons)? {
        report.measures = measures;
        let skill = if_possible(jobs::named(sample, "skill", &context.silent()), reasons)?;
        report.measures.extend(skill.filter(|skill| skill.value.is_finite()));
    }
    if !all.amounts.are_counts() {
        return Ok("the ECE, the SKCE, the skill and the intervals' widths");
    }
    report.figures.push(from_sample(sample.figure(Some("rootogram"), context)?, sample));
    Ok("the ECE, the SKCE, the skill, the intervals' widths and the rootogram")
}
