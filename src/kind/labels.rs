//! The labels of a multi-label model, each on its own. Their errors can cancel in all rows together.

use crate::context::Context;
use crate::design::{Sum, Term};
use crate::engine::Settings;
use crate::finding::{Finding, FindingKind};
use crate::hypothesis::TestResult;
use crate::numeric::special::normal_cdf;
use crate::search::Residuals;
use crate::view::View;
use crate::{Design, Result};

/// The labels' share of the level.
const SHARE: f64 = 0.2;
/// So many are named.
const NAMED: usize = 10;

/// Each label's score. It must be off itself, and more so than a fault that all share would make it.
fn scores(residuals: &Residuals, labels: &[usize], count: usize, design: &Design) -> Result<Vec<f64>> {
    let rows = &residuals.rows;
    let mean = |k: usize| design.mean(rows.len(), |row| rows[row][k]);
    let shared = Some(mean(0) / mean(1)).filter(|shared| shared.is_finite() && !residuals.is_one_sided);
    let sums = design.sums(rows.len(), count, 2, &|row, out| {
        let [residual, variance, _] = rows[row];
        out[0] = Term::new(residual, variance);
        out[1] = Term::new(residual - shared.unwrap_or(0.0) * variance, variance);
        labels[row]
    })?;
    let score = |both: &[Sum]| {
        let [own, beyond] = [both[0].z(), both[1].z()];
        let is_off = own * beyond > 0.0 && (own > 0.0 || !residuals.is_one_sided);
        if is_off { own.abs().min(beyond.abs()).copysign(own) } else { 0.0 }
    };
    Ok(sums.all.chunks(2).map(score).collect())
}

/// Runs `test` on all rows together, and if they have labels, looks at each with a part of the level.
pub(super) fn beside(
    view: &View<'_>,
    settings: Settings,
    context: &Context<'_>,
    test: impl FnOnce(Settings) -> Result<TestResult>,
) -> Result<TestResult> {
    let Some(labels) = view.labels.as_ref().filter(|_| view.has_outcomes()) else { return test(settings) };
    let mut result = test(Settings { level: (1.0 - SHARE) * settings.level, ..settings })?;
    let raised = |p_value: f64| (p_value / (1.0 - SHARE)).min(1.0);
    result.p_value = raised(result.p_value);
    result.findings.iter_mut().for_each(|finding| finding.p_value = raised(finding.p_value));

    let design = view.data.design();
    let count = labels.iter().max().map_or(0, |last| last + 1);
    let all = view.kind().residuals(context)?;
    let mut scored = Vec::new();
    for residuals in &all {
        scored.extend(
            (0..).zip(scores(residuals, labels, count, design)?).map(|(label, z)| (z, label, residuals)),
        );
    }
    scored.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let least = ((settings.draws + 1) as f64).recip();
    let adjusted = |z: f64| (2.0 * scored.len() as f64 * normal_cdf(-z.abs()) / SHARE).clamp(least, 1.0);
    result.p_value = result.p_value.min(adjusted(scored[0].0));

    let mut named: Vec<Finding> = Vec::new();
    for &(z, label, residuals) in scored.iter().take_while(|each| adjusted(each.0) <= settings.level) {
        if named.len() < NAMED && named.iter().all(|finding| finding.element != Some(label)) {
            let rows: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] == label).collect();
            let text = |words: String| format!("Label {label} is off, more than the others: {words}.");
            let finding = residuals.finding(FindingKind::Subgroup, &rows, z, design, text);
            named.extend(finding.map(|found| Finding {
                p_value: adjusted(z),
                element: Some(label),
                rows: Vec::new(),
                ..found
            }));
        }
    }
    // A fault that all labels share is the one to mend first.
    result.findings.retain(|finding| named.is_empty() || finding.kind != FindingKind::Unclear);
    result.findings.extend(named);
    Ok(result)
}
