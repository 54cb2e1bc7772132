//! Two common mistakes, which say more than the faults that they cause.

use super::discrimination::auc;
use super::follow_up::FollowUp;
use super::horizon::AtHorizon;
use super::probes::Ledger;
use crate::base::number::Short;
use crate::estimator::Estimate;
use crate::finding::Finding;
use crate::finding::FindingKind::{BiasedUp, Overconfident, Region, Trend};
use crate::{ErrorKind, Result};

/// A measure at the ledger's time, if these rows allow it.
fn measured(
    ledger: &Ledger<'_>,
    seen: FollowUp<'_>,
    measure: fn(&AtHorizon<'_>) -> Result<Estimate>,
) -> Result<Option<Estimate>> {
    match AtHorizon::new(seen, ledger.time, ledger.risks.clone()).and_then(|at| measure(&at)) {
        Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => Ok(None),
        found => found.map(Some),
    }
}

/// If the rows with the event clearly have the lower risks.
fn reversed(ledger: &Ledger<'_>, seen: FollowUp<'_>) -> Result<Option<Finding>> {
    let Some(auc) = measured(ledger, seen, auc)? else { return Ok(None) };
    let [low, high] = auc.bounds.map_or([auc.value; 2], |span| [span.low, span.high]);
    let cause = match ledger.is_of_times {
        true => "A rate was probably given for a scale, or a sign is turned",
        false => "The chance of no event was probably given for the risk",
    };
    let text = format!("Risks point the wrong way: the {} is {}. {cause}.", auc.name, Short::new(auc.value));
    Ok((high < 0.5)
        .then(|| Finding::new(Overconfident, text).sized("auc".into(), auc.value, 0.5, [low, high])))
}

/// If the risks are as high as they would be without the competing events: a sentence that says so.
fn naive(ledger: &Ledger<'_>, seen: FollowUp<'_>) -> Result<Option<String>> {
    let ratio = measured(ledger, FollowUp { rows: &seen.rows.without_causes(), ..seen }, |at| at.ratio())?;
    let fits = |ratio: &Estimate| ratio.bounds.is_some_and(|span| (span.low..=span.high).contains(&1.0));
    Ok(ratio.filter(fits).map(|ratio| {
        format!(
            " The model may have taken competing events for censoring: counted so, observed/expected is {}.",
            Short::new(ratio.value)
        )
    }))
}

/// There must be at least one finding.
pub(super) fn explained(
    mut findings: Vec<Finding>,
    ledger: &Ledger<'_>,
    seen: FollowUp<'_>,
) -> Result<Vec<Finding>> {
    if findings.iter().any(|finding| matches!(finding.kind, Overconfident | Trend | Region))
        && let Some(finding) = reversed(ledger, seen)?
    {
        return Ok(vec![Finding { p_value: findings[0].p_value, ..finding }]);
    }
    if seen.rows.has_causes
        && let Some(finding) = findings.iter_mut().find(|finding| finding.kind == BiasedUp)
    {
        finding.text.extend(naive(ledger, seen)?);
    }
    Ok(findings)
}
