//! The picture of a fault of one coordinate.

use super::amounts::Amounts;
use super::cells::Sliced;
use super::faults::Errors;
use super::margin::summed;
use super::null::Null;
use crate::Result;
use crate::ability::Band;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::diagram::{Profile, measure_in_words, wilson};
use crate::finding::evidence::{Measure, Unit};
use crate::finding::ranges::Axis;
use crate::finding::{Finding, wording};
use crate::kind::Subject;

/// A histogram of ten bins hides what happens in a smaller share of the outcomes.
const HIDDEN: f64 = 0.05;

/// That of one coordinate which has this key.
fn measure(key: &str) -> Option<Measure> {
    let levels: Vec<f64> = key.split('-').filter_map(|part| part.parse().ok()).collect();
    let bands = match levels[..] {
        [level] => vec![Band::Below(level), Band::Above(level)],
        [low, high] => vec![Band::Outside(low, high), Band::Within(low, high)],
        _ => Vec::new(),
    };
    let amounts =
        [Unit::Sds, Unit::Outcome, Unit::Member].map(|unit| [Measure::Mean(unit), Measure::Scatter(unit)]);
    let mut all = amounts.into_iter().flatten().chain(bands.into_iter().map(Measure::Band));
    all.find(|&measure| wording::key(measure).as_deref() == Some(key))
}

/// Its key in a region, and its label.
fn names(axis: Axis) -> (&'static str, String) {
    let (key, label) = match axis {
        Axis::Mean => ("mean", "Predicted mean"),
        Axis::Sd => ("sd", "Predicted standard deviation"),
        Axis::Spread => ("spread", "Predicted spread"),
        Axis::OthersMean => ("mean-of-other-members", "Mean of the members"),
        Axis::OthersSd => ("sd-of-other-members", "Standard deviation of the members"),
        Axis::Parameter(k) => return ("parameter", format!("Parameter {k} of the prediction")),
        _ => ("location", "Predicted location"),
    };
    (key, label.into())
}

fn profile(errors: &dyn Errors, measure: Measure, finding: &Finding) -> Result<Option<Figure>> {
    let is_named = |axis: Axis| {
        finding.regions.first().is_none_or(|region| {
            region.axis == names(axis).0 && region.index.is_none_or(|k| axis == Axis::Parameter(k))
        })
    };
    let Some(ruler) = errors.rulers().into_iter().find(|ruler| is_named(ruler.axis)) else { return Ok(None) };
    // An ensemble's own noise would show as a trend, unless its errors are taken against its members'.
    let is_sorted = !errors.is_ensemble()
        || matches!(measure, Measure::Mean(Unit::Member) | Measure::Scatter(Unit::Member));
    let between = |ends: [f64; 2]| {
        let evidence = errors.between(&ruler, measure, ends).0.evidence;
        let measured = match measure {
            Measure::Band(_) => {
                wilson(evidence.size, evidence.effective).map(|share| share - evidence.expected)
            }
            _ => [evidence.interval[0], evidence.size, evidence.interval[1]],
        };
        Ok(Some(measured).filter(|_| evidence.rows > 0.0 && evidence.size.is_finite()))
    };
    let up = measure_in_words(finding.measure.as_deref().unwrap_or_default());
    let up = if matches!(measure, Measure::Band(_)) { format!("{up}, less the predicted share") } else { up };
    let ideal = f64::from(matches!(measure, Measure::Scatter(_)));
    let profile =
        Profile { labels: [names(ruler.axis).1, up], ideal, edges: &ruler.edges, between: &between };
    is_sorted.then(|| profile.figure(finding)).transpose()
}

/// The finding's measure along the predictions, unless the `usual` picture shows it.
pub(super) fn of_fault(
    subject: Subject<'_, '_>,
    finding: &Finding,
    usual: &Figure,
    context: &Context<'_>,
) -> Result<Option<Figure>> {
    let Some(measure) = finding.measure.as_deref().and_then(measure) else { return Ok(None) };
    let is_hidden =
        matches!(measure, Measure::Band(_)) && finding.expected.is_none_or(|share| share < HIDDEN);
    if finding.regions.is_empty() && !is_hidden && usual.stands_out() {
        return Ok(None);
    }
    let figure = match summed(subject) {
        // The slices do not hold every tail.
        Some(_) if is_hidden && finding.regions.is_empty() => None,
        Some((sums, census)) => profile(&Sliced::new(&sums.test, census), measure, finding)?,
        None => {
            let null = Null::new(subject.view.data.rows(), context.seed)?;
            profile(&Amounts::new(&null, finding.index.unwrap_or(0))?, measure, finding)?
        }
    };
    Ok(figure.or_else(|| Figure::of_finding(finding)))
}
