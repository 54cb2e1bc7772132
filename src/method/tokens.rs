//! What users of language models ask of many classes.

use crate::Result;
use crate::base::number::{Short, percent};
use crate::base::{check, parallel};
use crate::context::Context;
use crate::estimator::{Estimate, Span};
use crate::view::View;

/// The probability that nucleus sampling usually keeps.
const USUAL_SET: f64 = 0.9;

/// From the mean log loss.
pub(crate) fn of_log_loss(loss: &Estimate) -> Estimate {
    let bounds = loss.interval().map(|span| Span { low: span.low.exp(), high: span.high.exp() });
    Estimate { bounds, ..Estimate::plain("perplexity", loss.value.exp(), loss.n) }
}

/// How often the fewest classes that have some probability hold the outcome. Equally likely ones enter together.
pub(super) fn set_coverage(view: &View<'_>, context: &Context<'_>) -> Result<Estimate> {
    let classes = view.data.as_classes().ok_or_else(|| view.refuse("the coverage of sets"))?;
    let level =
        check::level("the sets' level", context.options.estimate.interval.get().unwrap_or(USUAL_SET))?;
    let count = classes.count();
    let rows = parallel::rows(classes.len(), 5.0 * count as f64, |row| {
        // Less likely classes cannot add up to what the set leaves out.
        let least = (1.0 - level) / count as f64;
        let mut chances: Vec<f64> =
            (0..count).map(|k| classes.probability(row, k)).filter(|&p| p >= least).collect();
        chances.sort_unstable_by(|a, b| b.total_cmp(a));
        let mut held = 0.0;
        let mut last = 1.0;
        for tie in chances.chunk_by(|a, b| a == b) {
            if held < level {
                held += tie.iter().sum::<f64>();
                last = tie[0];
            }
        }
        Ok([f64::from(classes.probability(row, classes.outcome(row)) >= last), held])
    })?;
    let design = classes.design();
    let hits: Vec<f64> = rows.iter().map(|row| row[0]).collect();
    let [observed, expected] = [0, 1].map(|k| design.mean(rows.len(), |row| rows[row][k]));
    let name = format!("coverage of the smallest sets with {}%", Short::new(100.0 * level));
    let estimate = Estimate::new(name, observed, rows.len()).with_error(&design.about_mean(&hits)?);
    Ok(Estimate {
        bounds: estimate.bounds.map(|span| Span { low: span.low.max(0.0), high: span.high.min(1.0) }),
        note: Some(format!("they have {} of the probability", percent(expected))),
        ..estimate
    })
}
