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
