//! Whether the error is small enough. Bins can show that an error is large, but never that it is small. So beside the
//! binned errors, the gate asks what can be learned of the whole prediction.

use super::{Conclusion, Decision, Report, Tolerance};
use crate::base::flag::flag;
use crate::base::number::{Short, counted};
use crate::context::Context;
use crate::estimator::variational::{CUTS, Learned};
use crate::estimator::{Estimate, Span};
use crate::kind::Kind;
use crate::view::View;
use crate::{Error, Result};

/// The factor on the rows that is advised at least, since fewer more would hardly move the bounds, and at most.
const GROWTH: [f64; 2] = [1.5, 1e4];
/// The rows must rule out a learned error of this many tolerances, by two standard errors. Else they could not have shown a
/// gross fault either.
const RESOLVED: f64 = 2.0;
const LEARNED: &str = "variational-ece";

pub(crate) fn asked(context: &Context<'_>) -> Result<Option<f64>> {
    match context.options.method.tolerance {
        Some(value) if !(value > 0.0 && value < 1.0) => Err(Error::invalid(
            flag("tolerance").to_string(),
            value,
            "above 0 and below 1, such as 0.02 for two points",
        )),
        value => Ok(value),
    }
}

/// What was learned of the error in all rows, and in each part of them.
pub(super) struct Lessons {
    rows: usize,
    whole: Vec<Learned>,
    parts: Vec<Learned>,
    /// Such as "each of 10 groups".
    covered: Vec<String>,
}

impl Lessons {
    pub(super) fn new(view: &View<'_>, context: &Context<'_>) -> Result<Self> {
        let whole = view.kind().learned(context)?;
        let dimension = view.data.vector_dimension().filter(|&dimension| dimension > 1);
        let covered = Vec::from_iter(dimension.map(|count| format!("each of {count} coordinates")));
        Ok(Self { rows: view.data.len(), whole, parts: Vec::new(), covered })
    }

    /// Each part has a name and its rows. `noun` says what they are.
    pub(super) fn add(
        &mut self,
        view: &View<'_>,
        noun: &str,
        parts: Vec<(String, Vec<usize>)>,
        context: &Context<'_>,
    ) -> Result<()> {
        self.covered.push(format!("each of {}", counted(parts.len(), noun)));
        for (name, rows) in parts {
            let learned = view.select(&rows)?.kind().learned(&context.silent())?;
            self.parts.extend(learned.into_iter().map(|each| each.at(&format!("{noun} {name}"))));
        }
        Ok(())
    }

    /// The one that proves an error beyond the tolerance, with its lower bound.
    fn proof(&self, tolerance: f64) -> Option<(&Learned, f64)> {
        let allowance = Learned::allowance(self.whole.len() + self.parts.len());
        let best = [&self.whole, &self.parts].into_iter().filter_map(|all| Learned::highest(all, allowance));
        let best = best.max_by(|a, b| a.low(allowance).total_cmp(&b.low(allowance)))?;
        Some((best, best.low(allowance))).filter(|&(_, low)| low > tolerance)
    }

    /// One that seems above the tolerance, or that leaves a gross fault open.
    fn doubt(&self, tolerance: f64) -> Option<&Learned> {
        let above = |all: &[Learned]| {
            // About the largest of as many normal numbers as there are places, and never more than a single bound allows.
            let errors =
                (2.0 * ((all.len() / CUTS) as f64).ln()).sqrt().max(1.0).min(Learned::allowance(CUTS));
            all.iter().position(|each| each.low(errors) > tolerance).map(|_| errors)
        };
        let seems = [&self.whole, &self.parts].into_iter().find_map(|all| Learned::highest(all, above(all)?));
        seems.or(Learned::highest(&self.whole, -2.0).filter(|each| each.low(-2.0) > RESOLVED * tolerance))
    }

    fn in_words(&self) -> String {
        let parts: String = self.covered.iter().map(|part| format!(", or in {part}")).collect();
        format!(
            "That covers the whole prediction, on average: no larger error could be learned in all rows{parts}, though a few \
             rows can be further off."
        )
    }
}

fn meaning(error: &Estimate, kind: &dyn Kind, context: &Context<'_>) -> String {
    match context.options.bins.distance.is_given() {
        true => format!(
            "It is the mean {} between predicted and observed frequencies in the bins.",
            context.options.bins.divergence().name()
        ),
        false => kind.meaning(error.key.as_deref().unwrap_or_default()).into(),
    }
}

/// How many times the rows would part the bounds from the tolerance, if the true error is as it seems.
fn growth(error: &Estimate, bounds: Span, tolerance: f64) -> f64 {
    let noise = error.calibrated_range.map_or(0.0, |range| (range.low + range.high) / 2.0);
    let truth = (error.value.powi(2) - noise * noise).max(0.0).sqrt();
    let reach = if truth < tolerance {
        bounds.high - truth
    } else {
        (truth - bounds.low).max(bounds.high - error.value)
    };
    // Twice the rows that would settle it half of the time.
    (2.0 * (reach / (tolerance - truth)).powi(2)).max(GROWTH[0])
}

/// To two digits, upward.
fn rounded(rows: f64) -> usize {
    let unit = 10f64.powf((rows.log10().floor() - 1.0).max(0.0));
    ((rows / unit).ceil() * unit) as usize
}

/// What a decision rests on.
struct Ground {
    decision: Decision,
    key: String,
    text: String,
    /// The factor on the rows that would settle it.
    growth: Option<f64>,
}

impl Ground {
    fn binned(decision: Decision, (error, bounds): (&Estimate, Span), more: &str) -> Self {
        let [low, high] = [bounds.low, bounds.high].map(Short::new);
        let text = format!("the true {} lies between {low} and {high}. {more}", error.short_name());
        Self { decision, key: error.key.clone().unwrap_or_default(), text, growth: None }
    }

    fn learned(decision: Decision, learned: &Learned, size: &str, kind: &dyn Kind) -> Self {
        let place = learned.place.as_ref().map_or(String::new(), |place| format!(" in {place}"));
        let text = format!(
            "the error{place} {size}. It is {}, learned on some rows and measured on the others.",
            kind.gap()
        );
        Self { decision, key: LEARNED.into(), text, growth: None }
    }
}

/// Why these rows could not show that an error is small, whatever it seems to be.
fn blind(report: &Report) -> Option<String> {
    if report.conclusion == Some(Conclusion::CannotTell) {
        return Some("these rows cannot tell.".into());
    }
    let group = report.groups.iter().find(|group| group.conclusion == Some(Conclusion::CannotTell))?;
    Some(format!("the rows of group {} cannot tell.", group.name))
}

fn ground(
    report: &Report,
    lessons: &Lessons,
    value: f64,
    kind: &dyn Kind,
    context: &Context<'_>,
) -> Result<Ground> {
    let binned = report.errors.iter().filter(|error| error.key.as_deref() != Some("skce"));
    let mut bounded: Vec<(&Estimate, Span)> =
        binned.filter_map(|error| Some((error, error.bounds?))).collect();
    // A sample can show that an error is beyond the tolerance. Its upper bound would only stand in the way.
    bounded.retain(|(error, bounds)| error.n == report.n || bounds.low > value);
    let largest =
        |end: fn(&Span) -> f64| bounded.iter().copied().max_by(|a, b| end(&a.1).total_cmp(&end(&b.1)));
    let (Some(lowest), Some(highest)) = (largest(|span| span.low), largest(|span| span.high)) else {
        let error = Error::unsupported(format!(
            "{} needs an error with bounds, which these bins do not give",
            flag("tolerance")
        ));
        return Err(error.with_hint("use uniform or equal-mass bins, and the default distance"));
    };
    if lowest.1.low > value {
        return Ok(Ground::binned(Decision::Beyond, lowest, &meaning(lowest.0, kind, context)));
    }
    if let Some((learned, low)) = lessons.proof(value) {
        return Ok(Ground::learned(
            Decision::Beyond,
            learned,
            &format!("is at least {}", Short::new(low)),
            kind,
        ));
    }
    if highest.1.high > value {
        let ground = Ground::binned(Decision::Undecided, highest, &meaning(highest.0, kind, context));
        return Ok(Ground { growth: Some(growth(highest.0, highest.1, value)), ..ground });
    }
    if let Some(learned) = lessons.doubt(value) {
        let seen = Estimate::new("", learned.value.max(0.0), report.n);
        let size =
            format!("may be {}, give or take {}", Short::new(seen.value), Short::new(2.0 * learned.error));
        let mut ground = Ground::learned(Decision::Undecided, learned, &size, kind);
        if lessons.rows < report.n {
            ground.text += &format!(
                " Only a sample of {} was at hand for that; all at once could settle it.",
                counted(lessons.rows, "row")
            );
        } else {
            ground.growth =
                Some(growth(&seen, Span { low: learned.low(2.0), high: learned.low(-2.0) }, value));
        }
        return Ok(ground);
    }
    let mut within = Ground::binned(Decision::Within, highest, &lessons.in_words());
    if let Some((text, hidden)) = kind.unjudged(&context.silent())? {
        if hidden > value {
            return Ok(Ground {
                decision: Decision::Undecided,
                text: format!("an error could hide. {text}"),
                ..within
            });
        }
        within.text += &format!(" {text}");
    }
    Ok(match blind(report).or(kind.blind().map(|cause| format!("{cause}."))) {
        Some(text) => Ground { decision: Decision::Undecided, text, ..within },
        None => within,
    })
}

/// An absolute tolerance can clear several times a rare event's rate.
fn of_rare_event(report: &Report, tolerance: f64) -> Option<String> {
    let rate = report.measure("predicted-rate").map(|rate| rate.value.min(1.0 - rate.value))?;
    let found = match report.with_interval("oe-ratio").filter(|_| report.is_rejected()) {
        Some(ratio) => format!(": observed/expected is {ratio}"),
        None => ", so even risks that are off by half would pass".into(),
    };
    (rate < tolerance)
        .then(|| format!(" The tolerance is above the mean risk of {}{found}.", Short::new(rate)))
}

pub(super) fn decide(
    report: &Report,
    lessons: &Lessons,
    value: f64,
    kind: &dyn Kind,
    context: &Context<'_>,
) -> Result<(Decision, Tolerance)> {
    let Ground { decision, key, text, growth } = ground(report, lessons, value, kind, context)?;
    let rows_needed =
        growth.filter(|&factor| factor < GROWTH[1]).map(|factor| rounded(factor * report.n as f64));
    let settle = match (growth, rows_needed) {
        (_, Some(rows)) => format!(
            " About {rows} rows like these would settle it, unless the error is nearer to the tolerance than it seems."
        ),
        (Some(_), _) => format!(" Even {} times the rows might not settle it.", GROWTH[1]),
        _ => String::new(),
    };
    let lead = match decision {
        Decision::Within => "Within",
        Decision::Beyond => "Beyond",
        Decision::Undecided => "Undecided at",
    };
    let rare = of_rare_event(report, value).filter(|_| decision == Decision::Within).unwrap_or_default();
    let text = format!("{lead} the tolerance of {}: {text}{settle}{rare}", Short::precise(value));
    Ok((decision, Tolerance { value, key, rows_needed, text }))
}
