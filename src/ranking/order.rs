//! The models in order on some tasks, and the set that could hold the best.

use super::entrant::{Entrant, if_enough};
use super::model::Model;
use super::skill::{Answers, Skills};
use super::tasks::{Tasks, UNANSWERED};
use crate::base::flag::flag;
use crate::base::monitor::checkpoint;
use crate::base::names::listed;
use crate::context::Context;
use crate::hypothesis::LEVEL;
use crate::repair::{Difference, rare_losses};
use crate::{Design, Error, Result};

pub(super) struct Contest<'c, 'a> {
    pub(super) entrants: &'c [Entrant<'a>],
    pub(super) tasks: &'c Tasks<'a>,
    pub(super) score: &'c str,
    pub(super) baseline: Option<usize>,
    /// Whether no loss is negative.
    pub(super) has_ratios: bool,
}

/// A ratio's standard error needs the loss to be spread over so many tasks or clusters. One that holds most of it sets the ratio
/// itself, and leaves no residual.
const FEWEST_CARRIERS: f64 = 10.0;

/// Their effective number, and the number of all.
fn carriers(answers: &[&Answers], design: &Design) -> [f64; 2] {
    let n = answers[0].losses.len();
    let clusters = design.layout().clusters.as_ref();
    let mut totals = vec![0.0; clusters.map_or(n, |all| all.count)];
    for own in answers {
        let whole: f64 = own.losses.iter().map(|loss| loss.abs()).sum();
        for (task, loss) in own.losses.iter().enumerate() {
            totals[clusters.map_or(task, |all| all.of[task] as usize)] +=
                loss.abs() / whole.max(f64::MIN_POSITIVE);
        }
    }
    [
        totals.iter().sum::<f64>().powi(2) / totals.iter().map(|total| total * total).sum::<f64>(),
        totals.len() as f64,
    ]
}

impl Contest<'_, '_> {
    fn answers(&self, model: usize, chosen: &[usize], design: &Design) -> Answers {
        let losses = &self.entrants[model].losses;
        let loss = |k: usize| losses.get(self.tasks.rows[model][chosen[k]] as usize);
        let each = |value: &dyn Fn(f64, f64) -> f64| {
            (0..chosen.len()).map(|k| loss(k).map_or(0.0, |&loss| value(loss, design.weight(k)))).collect()
        };
        Answers {
            weights: each(&|_, weight| weight),
            losses: each(&|loss, weight| loss * weight),
            answered: each(&|_, _| 1.0),
        }
    }

    /// Two-sided, by the test that compares two models, on their common tasks. Nothing if those are too few.
    fn p_value(
        &self,
        pair: [usize; 2],
        chosen: &[usize],
        design: &Design,
        context: &Context<'_>,
    ) -> Result<Option<f64>> {
        checkpoint()?;
        let is_common =
            |&k: &usize| pair.iter().all(|&model| self.tasks.rows[model][chosen[k]] != UNANSWERED);
        let common: Vec<usize> = (0..chosen.len()).filter(is_common).collect();
        let design = if common.len() == chosen.len() { design.clone() } else { design.select(&common) };
        let rows: [Vec<usize>; 2] =
            pair.map(|model| common.iter().map(|&k| self.tasks.rows[model][chosen[k]] as usize).collect());
        let entrants = pair.map(|model| &self.entrants[model]);
        let losses: [Vec<f64>; 2] =
            [0, 1].map(|k| rows[k].iter().map(|&row| entrants[k].losses[row]).collect());
        let mut expected = 0.0;
        if entrants.iter().any(|each| rare_losses::applies(&each.view.data))
            && entrants[0].view.names == entrants[1].view.names
        {
            let [first, second] = [entrants[0].view.select(&rows[0])?, entrants[1].view.select(&rows[1])?];
            let scoring = first.needed_scoring(self.score, &context.silent())?;
            expected = rare_losses::variance(&first.data, &second.data, &scoring)?;
        }
        Ok(if_enough(Difference::expecting(&losses[0], &losses[1], &design, expected))?
            .map(|paired| paired.p_value))
    }

    /// Each model that answers one of the `chosen` tasks, with its number, from the best.
    pub(super) fn ranked(&self, chosen: &[usize], context: &Context<'_>) -> Result<Vec<(usize, Model)>> {
        let design = self.tasks.design.select(chosen);
        let answers: Vec<Answers> =
            (0..self.entrants.len()).map(|model| self.answers(model, chosen, &design)).collect();
        let unranked = |(model, own): (usize, &Answers)| {
            let [n, total, weight] =
                [&own.answered, &own.losses, &own.weights].map(|all| all.iter().sum::<f64>());
            (n > 0.0).then(|| (model, Model::new(&self.entrants[model].name, n as usize, total / weight)))
        };
        let all = answers.iter().enumerate().filter_map(unranked);
        let (mut finite, infinite): (Vec<_>, Vec<_>) = all.partition(|(_, model)| model.score.is_finite());
        let bounded = "use a bounded score, such as brier or crps";
        if finite.is_empty() {
            return Err(Error::degenerate("every model has an infinite loss").with_hint(bounded));
        }
        if !infinite.is_empty() {
            let names: Vec<&str> = infinite.iter().map(|(_, model)| model.name.as_str()).collect();
            context.warn(format!(
                "an infinite loss puts {} last, and out of the others' relative skill",
                listed(&names)
            ));
        }
        let baseline = self.baseline.map(|baseline| {
            let lack = || Error::degenerate("the baseline has no finite score on these tasks");
            finite.iter().position(|(model, _)| *model == baseline).ok_or_else(lack)
        });
        let sides: Vec<&Answers> = finite.iter().map(|(model, _)| &answers[*model]).collect();
        let [effective, units] = carriers(&sides, &design);
        if effective < FEWEST_CARRIERS.min(units / 2.0) {
            context.warn(format!(
                "in effect only {effective:.0} of the {units} {} make the score, so models can hardly be told apart; for amounts, {} evens that out",
                if design.layout().clusters.is_some() { "clusters" } else { "tasks" },
                flag("transform").set("log1p")
            ));
        }
        let skills = Skills::new(sides, self.has_ratios)?;
        let name = |a: &usize| finite[*a].1.name.as_str();
        if let apart @ [_, ..] = &skills.unlinked().iter().map(name).collect::<Vec<_>>()[..] {
            let message = format!(
                "no task links {} with {}, so they cannot be ranked together",
                listed(apart),
                name(&0)
            );
            return Err(Error::degenerate(message));
        }
        let is_slight = |model: &&Model| (model.n as f64) < FEWEST_CARRIERS.min(chosen.len() as f64 / 2.0);
        let slight: Vec<&str> = finite
            .iter()
            .map(|(_, model)| model)
            .filter(is_slight)
            .map(|model| model.name.as_str())
            .collect();
        if !slight.is_empty() {
            context.warn(format!(
                "the few tasks of {} count as much in the others' skill as all tasks of any other model do",
                listed(&slight)
            ));
        }
        for (a, (skill, interval)) in skills.all(baseline.transpose()?, &design)?.into_iter().enumerate() {
            finite[a].1.relative_skill = skill;
            finite[a].1.interval =
                interval.filter(|_| effective.min(skills.least_shared(a)) >= FEWEST_CARRIERS);
        }
        // One of the best is beaten in any ordered pair only by chance, so those tests share the level.
        let count = finite.len();
        let level = LEVEL / (count * (count - 1)).max(1) as f64;
        for a in 0..count {
            let mut better: Vec<usize> = skills.rivals(a).filter(|&b| skills.gap(a, b) > 0.0).collect();
            better.sort_by(|&b, &c| skills.gap(a, c).total_cmp(&skills.gap(a, b)));
            for b in better {
                let p_value = self.p_value([finite[a].0, finite[b].0], chosen, &design, context)?;
                if p_value.is_some_and(|p_value| p_value / 2.0 <= level) {
                    finite[a].1.beaten_by = Some(finite[b].1.name.clone());
                    break;
                }
            }
            finite[a].1.in_best_set = finite[a].1.beaten_by.is_none();
        }
        finite
            .sort_by(|a, b| a.1.relative_skill.total_cmp(&b.1.relative_skill).then(a.1.name.cmp(&b.1.name)));
        Ok(finite.into_iter().chain(infinite).collect())
    }
}
