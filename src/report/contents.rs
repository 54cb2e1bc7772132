//! The report's errors, scores and diagrams.

use super::errors::{self, Margin};
use super::measures::if_possible;
use super::{Coverage, Report, kernel_error};
use crate::ability::{Band, Pits};
use crate::analysis::data::Data;
use crate::analysis::{Context, Diagram, Scoring, View, estimators, jobs};
use crate::base::number::counted;
use crate::base::parallel;
use crate::diagram::Reliability;
use crate::estimator::Estimate;
use crate::family::Univariate;
use crate::hypothesis::Finding;
use crate::options::Config;
use crate::{Error, ErrorKind, Result};

/// Coordinates of a vector outcome that get an error and a diagram of their own.
const COORDINATES: usize = 3;

/// The scores that a report shows, by name.
pub(super) fn scorings(view: &View<'_>, context: &Context<'_>) -> Vec<(&'static str, Scoring)> {
    let known = |name: &'static str| Some((name, estimators::scoring(view, name, context).ok()??));
    ["brier", "crps", "energy"].into_iter().find_map(known).into_iter().chain(known("log-loss")).collect()
}

/// The scores, and the number of outcomes that had probability 0.
fn scores(view: &View<'_>, context: &Context<'_>) -> Result<(Vec<Estimate>, usize)> {
    let (mut scores, mut zero_probability) = (Vec::new(), 0);
    for (name, scoring) in scorings(view, context) {
        if name == "log-loss" {
            zero_probability = scoring.infinite(&view.data);
        }
        let score = jobs::score_if_defined(view, name, context)?;
        scores.extend(score.map(|score| score.clone().called(name, &score.name, "")));
    }
    if view.is_finite() {
        let count = std::mem::take(&mut zero_probability);
        for score in scores.iter_mut().filter(|score| score.value.is_infinite()) {
            let rows = counted(count, "row");
            score.note =
                Some(format!("in {rows} no member foresaw the outcome, as with any finite ensemble"));
        }
    }
    Ok((scores, zero_probability))
}

pub(super) fn of_subgroup(view: &View<'_>, context: &Context<'_>) -> Result<(Vec<Estimate>, Vec<Coverage>)> {
    if let Some(partial) = view.partial() {
        let [scores, _] = partial.summary(context)?;
        return Ok((scores, super::partial::coverage_of(view)));
    }
    let is_line = view.data.rows().line(0).is_some();
    Ok((
        scores(view, context)?.0,
        if is_line { coverages_of(&view.pits(0, context)?, view)? } else { Vec::new() },
    ))
}

/// `share` gives the share of the outcomes in a band, and its expectation. The widths are those of `view`.
pub(super) fn coverages(share: &dyn Fn(Band) -> [f64; 2], view: &View<'_>) -> Result<Vec<Coverage>> {
    let sample = view.data.rows().representative(20_000)?;
    let coverage = |(level, low, high): (f64, f64, f64)| {
        let ([below, above], rounded) =
            ([Band::Below(low), Band::Above(high)].map(share), |share: f64| (share * 1e10).round() / 1e10);
        Ok(Coverage {
            level,
            width: width(view, &sample, [low, high])?,
            frequency: share(Band::Within(low, high))[0],
            below: Some(below[0]),
            above: Some(above[0]),
            expected_below: Some(rounded(below[1])),
            expected_above: Some(rounded(above[1])),
        })
    };
    [(0.5, 0.25, 0.75), (0.8, 0.1, 0.9), (0.95, 0.025, 0.975)].into_iter().map(coverage).collect()
}

fn coverages_of(pits: &Pits, view: &View<'_>) -> Result<Vec<Coverage>> {
    let (n, design) = (view.data.len(), view.data.design());
    coverages(
        &|band| {
            [
                design.mean(n, |row| pits.event(row, band).0.into()),
                design.mean(n, |row| pits.event(row, band).1),
            ]
        },
        view,
    )
}

/// The classes that `findings` name get a diagram each.
pub(super) fn for_classes(
    report: &mut Report,
    findings: &[Finding],
    view: &View<'_>,
    context: &Context<'_>,
    reasons: &mut Vec<Error>,
) -> Result<()> {
    report.decomposition = Some(errors::decomposition(view, context)?);
    let quiet = context.silent();
    report.figures.push(match errors::bins_for_rare(view, context) {
        Some((data, bins)) => {
            view.titled("Reliability", Diagram::Reliability(Reliability::new(&data, bins)?))
        }
        None => view.figure(Some("reliability"), if view.is_finite() { context } else { &quiet })?,
    });
    if view.names.len() == 2 {
        if report.measure("slope").is_some() {
            report.figures.extend(if_possible(view.figure(Some("spline"), &quiet), reasons)?);
        }
        report.figures.push(view.figure(Some("decision"), &quiet)?);
    }
    if view.names.len() > 2 {
        report.figures.push(view.figure(Some("simplex"), &Context::new(&Config::default()))?);
    }
    let mut named: Vec<usize> = Vec::new();
    for class in findings.iter().filter_map(|finding| finding.index) {
        if matches!(view.data, Data::Listed(_)) && named.len() < 2 && !named.contains(&class) {
            named.push(class);
            report.figures.push(view.of_class(class)?.figure(Some("reliability"), context)?);
        }
    }
    Ok(())
}

/// The mean width of the central intervals. Quantiles can be slow, so it is taken over a sample of the rows.
fn width(view: &View<'_>, sample: &[usize], [low, high]: [f64; 2]) -> Result<Option<f64>> {
    let (rows, design) = (view.data.rows(), view.data.design());
    let of_row = |row: usize| rows.line(row).map_or(f64::NAN, |p| p.quantile(high) - p.quantile(low));
    let widths = parallel::rows(sample.len(), 2000.0, |k| Ok(design.weight(sample[k]) * of_row(sample[k])))?;
    let mean = widths.iter().sum::<f64>() / sample.iter().map(|&row| design.weight(row)).sum::<f64>();
    Ok(Some(mean).filter(|mean| mean.is_finite() && !view.is_pit))
}

/// Adds the SKCE, unless the rows are too few for it.
pub(super) fn add_skce(report: &mut Report, view: &View<'_>, context: &Context<'_>) -> Result<()> {
    match (view.data.len() > 1).then(|| kernel_error::skce(view, context)) {
        Some(Err(error))
            if !view.data.design().is_plain() && matches!(error.kind(), ErrorKind::Degenerate(_)) =>
        {
            context.assume("the SKCE is left out, since too few pairs of rows are independent");
        }
        error => report.errors.extend(error.transpose()?),
    }
    Ok(())
}

pub(super) fn fill(
    report: &mut Report,
    view: &View<'_>,
    context: &Context<'_>,
    reasons: &mut Vec<Error>,
) -> Result<()> {
    let dimension = view.data.rows().dimension();
    let margins = Margin::all(view, &report.findings, COORDINATES.min(dimension), context)?;
    report.errors = errors::binned(view, &margins, &report.findings, context)?;
    for margin in &margins {
        report.figures.push(view.pit_figure(&margin.pits, margin.k, context)?);
    }
    match &margins[..] {
        [] => for_classes(report, &report.findings.clone(), view, context, reasons)?,
        [only] => {
            report.coverage = coverages_of(&only.pits, view)?;
            if view.has_counts() {
                report.figures.push(view.figure(Some("rootogram"), context)?);
            }
        }
        _ if dimension > COORDINATES => {
            context.assume(format!(
                "the test covers all {dimension} coordinates; errors and diagrams show {COORDINATES}"
            ));
        }
        _ => {}
    }
    if view.data.design().is_series() && (dimension == 1 || margins.is_empty()) {
        report.figures.push(view.figure(Some("timeline"), &context.silent())?);
    }
    add_skce(report, view, context)?;
    (report.scores, report.zero_probability) = scores(view, context)?;
    Ok(())
}
