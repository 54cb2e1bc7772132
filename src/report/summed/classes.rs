//! The errors, measures and diagrams of summed classes.

use std::sync::Arc;

use super::super::{Report, contents, errors, measures};
use super::{Sums, from_sample};
use crate::analysis::data::Data;
use crate::analysis::{AllRows, Context, Diagram, View};
use crate::hypothesis::Finding;
use crate::hypothesis::exact::summed::ClassSums;
use crate::{Error, Result};

/// Returns the view that stands for all rows, and what came from the sample.
pub(super) fn fill<'a>(
    report: &mut Report,
    sums: &ClassSums,
    all: &Sums,
    sample: &View<'a>,
    context: &Context<'_>,
    reasons: &mut Vec<Error>,
) -> Result<(View<'a>, &'static str)> {
    let (census, count, is_event) =
        (&all.test.census, sample.names.len(), matches!(sample.data, Data::Binary(_)));
    let followed = |class: usize| Some((class, sums.of_class(class)?.compact(census)));
    let named = report.findings.iter().filter_map(|finding| finding.index).filter(|_| count > 2);
    let rows = AllRows {
        confidence: sums.confidence().map(|risks| risks.compact(census)),
        classes: named.chain((count == 2).then_some(1)).filter_map(followed).collect(),
    };
    let known = |finding: &Finding| Finding {
        index: finding.index.filter(|class| rows.classes.contains_key(class)),
        ..finding.clone()
    };
    let findings: Vec<Finding> = report.findings.iter().map(known).collect();
    let mut view = rows
        .classes
        .get(&1)
        .filter(|_| is_event)
        .map_or_else(|| sample.clone(), |data| sample.holding(data.clone().into()));
    view.all_rows = Some(Arc::new(rows));

    report.measures = measures::all(&view, context, reasons)?;
    if count == 2 && has_saturated_misses(&view, all) {
        report.measures.retain(|measure| measure.key.as_deref() != Some("auc"));
        let cause = "the AUC, the slope and the intercept of so large logits need all rows";
        reasons.insert(
            0,
            Error::degenerate(format!("{cause}, as with {}", crate::base::flag::flag("redraw-all"))),
        );
    }
    report.errors = errors::binned(&view, &[], &findings, context)?;
    report.measures.iter_mut().chain(&mut report.errors).for_each(|estimate| estimate.n = report.n);
    report.measures.extend(all.scores[0].skill(if is_event { 0.5 } else { 1.0 }, census));
    contents::for_classes(report, &findings, &view, context, reasons)?;
    for figure in report.figures.iter_mut().filter(|figure| matches!(figure.diagram, Diagram::Simplex(_))) {
        *figure = from_sample(figure.clone(), sample);
    }
    if let Some(parts) = report.decomposition.as_mut().filter(|_| is_event) {
        // The cells lack only what the predictions vary within them.
        let value = all.scores[0].mean();
        (parts.n, parts.value, parts.remainder) = (report.n, value, parts.remainder + value - parts.value);
    }
    if count == 2 {
        context
            .assume("the slope, the intercept, the AUC and the curves take the predictions in narrow cells");
    }
    if !sums.has_frequencies() {
        context.assume("with so many classes under a design, the test leaves out their single frequencies");
    }
    Ok((
        view,
        match count {
            _ if is_event => "the SKCE",
            2 => "the SKCE and the Brier score's parts",
            _ => "the SKCE, the Brier score's parts and the three-class diagram",
        },
    ))
}

/// Whether predictions missed whose probabilities round to 0 or 1, though their logits are finite. The cells tie those.
fn has_saturated_misses(view: &View<'_>, all: &Sums) -> bool {
    let events = view.all_rows.as_ref().and_then(|rows| rows.classes.get(&1));
    all.scores.iter().all(|score| score.infinite() == 0)
        && events.is_some_and(|events| events.iter().any(|(p, &occurred)| p.p() == f64::from(!occurred)))
}
