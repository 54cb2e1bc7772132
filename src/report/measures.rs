//! What referees ask for beside the errors, and the same in sentences.

use super::Report;
use crate::analysis::{Context, View, jobs};
use crate::base::number::{Short, counted, percent};
use crate::design::{Stance, Term};
use crate::estimator::{Estimate, ObservedOverExpected, Span};
use crate::family::Univariate;
use crate::{Design, ErrorKind, Result};

/// What these data do not allow is left out, with the reason.
pub(super) fn if_possible<T>(result: Result<T>, reasons: &mut Vec<crate::Error>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
            reasons.push(error);
            Ok(None)
        }
        result => result.map(Some),
    }
}

fn mean(key: &str, values: &[f64], design: &Design) -> Result<Estimate> {
    Ok(Estimate::plain(key, design.mean(values.len(), |row| values[row]), values.len())
        .with_error(&design.about_mean(values)?))
}

fn of_events(view: &View<'_>, context: &Context<'_>) -> Result<Vec<Estimate>> {
    let data = view.binary("", context)?;
    let (n, design) = (data.len(), data.design());
    Ok(vec![
        Estimate::plain(
            "events",
            (0..n).filter(|&row| data.targets()[row]).map(|row| design.copies(row)).sum::<usize>() as f64,
            n,
        ),
        Estimate::plain("observed-rate", design.mean(n, |row| data.targets()[row].into()), n),
        Estimate::plain("predicted-rate", design.mean(n, |row| data.predictions()[row].p()), n),
    ])
}

/// From its relative standard error.
pub(super) fn dispersion(value: f64, error: f64, n: usize) -> Estimate {
    let factor = (1.96 * error).exp();
    let bounds = (n > 1 && factor.is_finite()).then_some(Span { low: value / factor, high: value * factor });
    Estimate { bounds, ..Estimate::plain("dispersion", value, n) }
}

fn of_counts(view: &View<'_>, rows: &[[f64; 3]]) -> Result<Vec<Estimate>> {
    let (n, design) = (rows.len(), view.data.design());
    let zero = |row: usize| view.data.rows().line(row).map_or(0.0, |p| p.cdf(0.0));
    let mut all = vec![
        Estimate::plain("observed-zeros", design.mean(n, |row| (rows[row][0] == 0.0).into()), n),
        Estimate::plain("predicted-zeros", design.mean(n, zero), n),
    ];
    // Pearson's χ² for each row. One that predicts no scatter has none.
    let square = |row: usize| {
        Some((rows[row][0] - rows[row][1]).powi(2) / rows[row][2]).filter(|square| square.is_finite())
    };
    let value =
        design.mean(n, |row| square(row).unwrap_or(0.0)) / design.mean(n, |row| square(row).is_some().into());
    if value.is_normal() {
        let sum =
            design.sum(n, &|row| Term::value(square(row).map_or(0.0, |square| square / value - 1.0)))?;
        all.push(dispersion(value, sum.error(Stance::Observed) / sum.weight(), n));
    }
    Ok(all)
}

fn of_amounts(view: &View<'_>, rows: &[[f64; 3]], reasons: &mut Vec<crate::Error>) -> Result<Vec<Estimate>> {
    let (n, design) = (rows.len(), view.data.design());
    let mut all = vec![
        Estimate::plain("observed-mean", design.mean(n, |row| rows[row][0]), n),
        Estimate::plain("predicted-mean", design.mean(n, |row| rows[row][1]), n),
        mean("mean-difference", &rows.iter().map(|row| row[0] - row[1]).collect::<Vec<_>>(), design)?,
    ];
    if view.has_counts() {
        all.extend(
            if_possible(ObservedOverExpected::of(design, rows), reasons)?
                .map(|ratio| ratio.keyed("oe-ratio")),
        );
        all.extend(of_counts(view, rows)?);
    }
    Ok(all)
}

pub(super) fn all(
    view: &View<'_>,
    context: &Context<'_>,
    reasons: &mut Vec<crate::Error>,
) -> Result<Vec<Estimate>> {
    if view.data.vector_dimension().is_some() || view.is_pit || view.data.len() < 2 {
        return Ok(Vec::new());
    }
    let (mut all, names): (Vec<Estimate>, &[&str]) = match view.moments() {
        Some(rows) => match if_possible(rows, reasons)? {
            Some(rows) => (of_amounts(view, &rows, reasons)?, &["skill"]),
            None => (Vec::new(), &[]),
        },
        // A perfect ensemble has no slope of 1.
        None if view.names.len() == 2 && view.is_finite() => {
            (of_events(view, context)?, &["oe-ratio", "auc", "skill"])
        }
        None if view.names.len() == 2 => {
            (of_events(view, context)?, &["oe-ratio", "slope", "intercept", "auc", "skill"])
        }
        None => (Vec::new(), &["skill"]),
    };
    // The sums of all rows give the skill.
    for name in names.iter().filter(|&&name| name != "skill" || view.all_rows.is_none()) {
        all.extend(if_possible(jobs::named(view, name, &context.silent()), reasons)?);
    }
    all.retain(|measure| measure.value.is_finite());
    Ok(all)
}

impl Report {
    /// The measure with this key, if the report has it.
    pub fn measure(&self, key: &str) -> Option<&Estimate> {
        self.measures.iter().find(|measure| measure.key.as_deref() == Some(key))
    }

    /// Such as "1.05 (0.94 to 1.17)".
    fn with_interval(&self, key: &str) -> Option<String> {
        let measure = self.measure(key)?;
        let interval = measure.bounds.map_or(String::new(), |bounds| format!(" ({bounds})"));
        Some(format!("{}{interval}", measure.shown()))
    }

    fn beside(&self, what: &str) -> Option<[f64; 2]> {
        Some([
            self.measure(&format!("observed-{what}"))?.value,
            self.measure(&format!("predicted-{what}"))?.value,
        ])
    }

    /// Observed against expected.
    pub(super) fn totals_in_words(&self) -> Option<String> {
        let ratio = self.with_interval("oe-ratio").map(|ratio| format!("; observed/expected {ratio}"));
        if let Some(events) = self.measure("events") {
            let mut events = counted(events.value as usize, "event");
            if let Some(censored) = self.measure("censored") {
                let by = self
                    .measure("horizon")
                    .map(|horizon| format!(" by time {}", Short::precise(horizon.value)));
                events += &format!(
                    " and {} censored{}",
                    counted(censored.value as usize, "row"),
                    by.unwrap_or_default()
                );
            }
            let Some([observed, predicted]) = self.beside("rate") else {
                return Some(format!("{events}{}.", ratio.unwrap_or_default()));
            };
            let (observed, predicted) = (percent(observed), percent(predicted));
            return Some(format!(
                "{events}: observed {observed}, predicted {predicted}{}.",
                ratio.unwrap_or_default()
            ));
        }
        let [observed, predicted] = self.beside("mean")?;
        let contrast =
            ratio.or_else(|| Some(format!("; difference {}", self.with_interval("mean-difference")?)))?;
        let [observed, predicted] = Short::apart(observed, predicted);
        Some(format!("Mean outcome {observed}, predicted {predicted}{contrast}."))
    }

    /// A sentence for each group of measures. Rare events have their totals in the summary.
    pub(crate) fn measures_in_words(&self) -> Vec<String> {
        let named = |key: &str, name: &str| Some(format!("{name} {}", self.with_interval(key)?));
        let sentence = |parts: [Option<String>; 2], ideal: &str| {
            let parts: Vec<String> = parts.into_iter().flatten().collect();
            (!parts.is_empty())
                .then(|| format!("{}{}.", parts.join("; "), if parts.len() == 2 { ideal } else { "" }))
        };
        let zeros = self.beside("zeros").filter(|shares| shares[0].max(shares[1]) > 1e-4);
        let zeros = zeros.map(|[observed, predicted]| {
            format!("Zeros {}, predicted {}", percent(observed), percent(predicted))
        });
        let dispersion = named("dispersion", "Pearson's dispersion");
        [
            self.scores
                .iter()
                .find_map(|score| Some(format!("The {} is {}.", score.name, score.parts_in_words()?))),
            self.totals_in_words().filter(|totals| !self.summary.contains(totals)),
            sentence(
                [
                    named("slope", "Slope"),
                    named(
                        "intercept",
                        if self.measure("slope").is_some() { "intercept" } else { "Intercept" },
                    ),
                ],
                "; ideal: 1 and 0",
            ),
            sentence([zeros, None], "")
                .into_iter()
                .chain(dispersion.map(|words| format!("{words}; ideal: 1.")))
                .reduce(|a, b| format!("{a} {b}")),
            sentence(
                [named("auc", "AUC"), self.measure("skill").and_then(|skill| named("skill", &skill.name))],
                "",
            ),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
