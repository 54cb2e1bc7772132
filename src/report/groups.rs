//! The report's subgroups.

use super::verdict::Blindness;
use super::{Conclusion, LEVEL, Subgroup, summed};
use crate::analysis::Analysis;
use crate::base::parallel;
use crate::context::Context;
use crate::engine::Settings;
use crate::input::grouping::members;
use crate::kind::large::FEWEST_ROWS;
use crate::kind::{Detail, Subject, Summary};
use crate::view::View;
use crate::{ErrorKind, Result};

impl Subgroup {
    /// The verdict on some rows, which have this `share` of the level.
    pub(crate) fn new(
        name: &str,
        subject: Subject<'_, '_>,
        draws: usize,
        share: f64,
        context: &Context<'_>,
    ) -> Result<Self> {
        let test = subject.test(
            subject.view,
            Settings { draws, seed: context.seed, level: share * LEVEL },
            context,
        )?;
        if test.caution.is_some() && share < 1.0 {
            context.warn("some subgroups rest on few independent units, so their p-values are rough");
        }
        let mut findings = test.findings;
        findings.iter_mut().for_each(|finding| finding.p_value = (finding.p_value / share).min(1.0));
        let kind = subject.kind();
        let error = kind.headline(&findings, context)?;
        let Summary { scores, coverage, events } = kind.summary(&context.silent())?;
        let p_value = (test.p_value / share).min(1.0);
        let blindness = Blindness::of(subject, draws)?;
        Ok(Self {
            conclusion: Some(Conclusion::new(p_value, blindness.as_ref())),
            events,
            scores,
            coverage,
            name: name.into(),
            n: subject.rows(),
            p_value,
            draws: Some(draws),
            error,
            findings,
        })
    }
}

pub(super) type Judge<'j> = &'j dyn Fn(Subject<'_, '_>) -> Result<Subgroup>;
/// Has the rows of the subgroup of this number judged.
type OfGroup<'o> = &'o (dyn Fn(usize, Judge<'_>, &Context<'_>) -> Result<Subgroup> + Sync);

/// For rows that are all at hand. Where all are summed, so is each subgroup that has enough of them.
pub(super) fn judge(
    analysis: &Analysis<'_>,
    view: &View<'_>,
    groups: &[String],
    draws: usize,
    context: &Context<'_>,
) -> Result<Vec<Subgroup>> {
    let (names, members): (Vec<&str>, Vec<Vec<usize>>) = members(groups)?.into_iter().unzip();
    let is_summed = view.is_summed(context);
    let of_group = |k: usize, judge: Judge<'_>, context: &Context<'_>| {
        let rows = &members[k];
        let view = &view.select(rows)?;
        if is_summed && rows.len() > FEWEST_ROWS {
            let (sums, sample) =
                summed::of_view(view, &|row| analysis.source(rows[row]), Detail::Subgroup, context)?;
            return judge(Subject { view: &sample, sums: Some(&sums) });
        }
        let mut group = judge(Subject { view, sums: None })?;
        for finding in &mut group.findings {
            finding.rows = finding.rows.iter().filter(|_| !is_summed).map(|&row| rows[row]).collect();
        }
        Ok(group)
    };
    judge_each(&names, &of_group, draws, context)
}

/// Tests each subgroup. Together they get half of the level, by Bonferroni's adjustment.
pub(super) fn judge_each(
    names: &[&str],
    of_group: OfGroup<'_>,
    draws: usize,
    context: &Context<'_>,
) -> Result<Vec<Subgroup>> {
    let share = 0.5 / names.len() as f64;
    // Enough draws for an adjusted p-value to reach half the level.
    let draws = draws.max((2.0 / (share * LEVEL)).round() as usize - 1);
    let options = context.options;
    let all = parallel::map(names.len(), f64::INFINITY, &|k| {
        let own = Context::new(options);
        let group = of_group(k, &|subject| Subgroup::new(names[k], subject, draws, share, &own), &own);
        let group = group.map_err(|error| match error.kind() {
            ErrorKind::Degenerate(_) => error.without_row().about(&format!("in the subgroup {}", names[k])),
            _ => error,
        })?;
        Ok((group, own.told()))
    })?;
    let mut judged = Vec::new();
    for (group, [assumptions, warnings]) in all {
        assumptions.into_iter().for_each(|text| context.assume(text));
        warnings.into_iter().for_each(|text| context.warn(text));
        judged.push(group);
    }
    // Many faults share the smallest p-value, so it cannot rank them.
    let size =
        |group: &Subgroup| if group.p_value <= LEVEL { group.error.excess() } else { f64::NEG_INFINITY };
    judged.sort_by(|a, b| size(b).total_cmp(&size(a)).then(a.p_value.total_cmp(&b.p_value)));
    Ok(judged)
}
