//! The report's subgroups.

use super::verdict::Blindness;
use super::{Conclusion, LEVEL, Subgroup};
use crate::analysis::methods;
use crate::context::Context;
use crate::input::grouping::members;
use crate::kind::{Subject, Summary};
use crate::view::View;
use crate::{ErrorKind, Result};

impl Subgroup {
    /// The verdict on some rows, which have this `share` of the level.
    pub(crate) fn new(
        name: &str,
        view: &View<'_>,
        draws: usize,
        share: f64,
        context: &Context<'_>,
    ) -> Result<Self> {
        let test = methods::exact(view, draws, share * LEVEL, context)?;
        if test.caution.is_some() && share < 1.0 {
            context.warn("some subgroups rest on few independent units, so their p-values are rough");
        }
        let mut findings = test.findings;
        findings.iter_mut().for_each(|finding| finding.p_value = (finding.p_value / share).min(1.0));
        let kind = view.kind();
        let error = kind.headline(&findings, context)?;
        let Summary { scores, coverage, events } = kind.summary(&context.silent())?;
        let p_value = (test.p_value / share).min(1.0);
        let blindness = Blindness::of(Subject { view, sums: None }, draws)?;
        Ok(Self {
            conclusion: Some(Conclusion::new(p_value, blindness.as_ref())),
            events,
            scores,
            coverage,
            name: name.into(),
            n: view.data.len(),
            p_value,
            draws: Some(draws),
            error,
            findings,
        })
    }
}

/// Tests each subgroup. Together they get half of the level, by Bonferroni's adjustment.
pub(super) fn judge(
    view: &View<'_>,
    groups: &[String],
    draws: usize,
    context: &Context<'_>,
) -> Result<Vec<Subgroup>> {
    let members = members(groups)?;
    let share = 0.5 / members.len() as f64;
    // Enough draws for an adjusted p-value to reach half the level.
    let draws = draws.max((2.0 / (share * LEVEL)).round() as usize - 1);
    let judge = |(name, rows): (&str, Vec<usize>)| {
        let mut group =
            Subgroup::new(name, &view.select(&rows)?, draws, share, context).map_err(|error| match error
                .kind()
            {
                ErrorKind::Degenerate(_) => error.without_row().about(&format!("in the subgroup {name}")),
                _ => error,
            })?;
        group.findings.iter_mut().flat_map(|finding| &mut finding.rows).for_each(|row| *row = rows[*row]);
        Ok(group)
    };
    let mut judged = members.into_iter().map(judge).collect::<Result<Vec<_>>>()?;
    // Many faults share the smallest p-value, so it cannot rank them.
    let size =
        |group: &Subgroup| if group.p_value <= LEVEL { group.error.excess() } else { f64::NEG_INFINITY };
    judged.sort_by(|a, b| size(b).total_cmp(&size(a)).then(a.p_value.total_cmp(&b.p_value)));
    Ok(judged)
}
