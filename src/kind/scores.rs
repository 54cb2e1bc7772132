//! A report's proper scores of whole predictions, from the rows or from their sums.

use super::Subject;
use super::scored::scorings;
use crate::Result;
use crate::base::number::counted;
use crate::context::Context;
use crate::estimator::Estimate;
use crate::method::jobs;

/// The scores, and the number of outcomes that had probability 0.
pub(super) fn scores(
    Subject { view, sums }: Subject<'_, '_>,
    context: &Context<'_>,
) -> Result<(Vec<Estimate>, usize)> {
    let mut scores = Vec::new();
    let mut impossible = 0;
    for (k, (name, scoring)) in scorings(view, context).into_iter().enumerate() {
        let summed = sums.and_then(|sums| Some((sums.scores.get(k)?, sums.census())));
        let score = match summed {
            Some((scored, census)) => scored.estimate(&scoring, census, view),
            None => jobs::score(view, name, context),
        };
        if name == "log-loss" {
            impossible = summed.map_or_else(|| scoring.infinite(&view.data), |(scored, _)| scored.infinite());
        }
        let score = jobs::if_defined(score, name, context)?;
        scores.extend(score.map(|score| score.called(name, &scoring.words().0, "")));
    }
    if !view.is_finite() {
        return Ok((scores, impossible));
    }
    for score in scores.iter_mut().filter(|score| score.value.is_infinite()) {
        let rows = counted(impossible, "row");
        score.note = Some(format!("in {rows} no member foresaw the outcome, as with any finite ensemble"));
    }
    Ok((scores, 0))
}
