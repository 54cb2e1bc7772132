//! What a repair will do for new rows.

use serde::{Deserialize, Serialize};

use super::methods::{self, Job};
use super::paired::Difference;
use crate::context::Context;
use crate::engine::Settings;
use crate::estimator::Estimate;
use crate::view::View;
use crate::view::data::Data;
use crate::{Error, ErrorKind, Result, report};

/// A map can fail on a half, as when its few misses are all in the other. So many halves are tried.
const HALVES: u64 = 10;
/// The test names no faults at this level, which saves its time.
const SILENT_LEVEL: f64 = 1e-9;

/// The same rows before and after a repair, as new rows would show it. Scores are of maps that were fitted and
/// chosen without the row's fold, or for very many rows without their half. The error and the p-value are of a map that was fitted to a random half.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proof {
    /// As they were.
    pub before: Standing,
    /// Repaired.
    pub after: Standing,
    /// The score before, less the score after, unless one is infinite.
    pub gain: Option<Difference>,
}

/// How well some predictions do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// A proper score.
    pub score: Estimate,
    /// The calibration error that a report would usually lead with.
    pub error: Estimate,
    /// Of the report's test. After a repair it is approximate.
    pub p_value: f64,
}

/// The score by which a family's repairs are judged.
fn usual_score(view: &View<'_>, context: &Context<'_>) -> &'static str {
    let applies = |name: &&str| view.scoring(name, &context.silent()).is_ok_and(|found| found.is_some());
    let usual = || ["log-loss", "crps", "wis", "pinball"].into_iter().find(applies);
    view.kind().repair_score(context).or_else(usual).unwrap_or("energy")
}

/// The score that states a gain: the usual one, unless a row's loss is not finite in one of these views.
pub(super) fn finite_score(views: &[&View<'_>], context: &Context<'_>) -> &'static str {
    let is_finite = |score: &&str| {
        let finite = |all: Vec<f64>| all.iter().all(|loss| loss.is_finite());
        views.iter().all(|view| view.losses(score, &context.silent()).is_ok_and(finite))
    };
    let usual = usual_score(views[0], context);
    [usual, "brier", "crps"].into_iter().find(is_finite).unwrap_or(usual)
}

/// With more rows, or with a tenth as many that hold over the second number of values, one split tells as much as five folds
/// of a usual data set do, at an eighth of their cost.
const FOLDED: [usize; 2] = [200_000, 1 << 24];
/// Each half keeps rows with at most so many values, since every method that is tried makes a copy of them.
const HALF: usize = 1 << 25;
/// The rows of that split are taken in so many parts, each of which the others choose for.
const PARTS: usize = 5;

/// The rows that are held out.
pub(super) struct Held<'a> {
    /// As they are.
    pub(super) view: View<'a>,
    /// Of each of them.
    pub(super) folds: Vec<usize>,
    /// In place of folds: the half of all rows that is fitted, and these.
    pub(super) halves: Option<[Vec<usize>; 2]>,
}

impl<'a> Held<'a> {
    pub(super) fn is_halved(view: &View<'_>) -> bool {
        let n = view.data.len();
        let design = view.data.design();
        let is_many = n > FOLDED[0] || 10 * n > FOLDED[0] && n.saturating_mul(view.width()) > FOLDED[1];
        // Many rows in a few clusters say no more than a few rows.
        is_many && !design.is_dependent()
    }

    pub(super) fn new(view: &View<'a>, seed: u64) -> Result<Self> {
        let n = view.data.len();
        if Self::is_halved(view) {
            let seen = view.data.design().half(n, seed, 0);
            let mut rest = seen.iter().peekable();
            let rows: Vec<usize> = (0..n).filter(|row| rest.next_if_eq(&row).is_none()).collect();
            let step = (n / 2).saturating_mul(view.width()).div_ceil(HALF).min(10 * n / FOLDED[0]).max(1);
            let [seen, rows]: [Vec<usize>; 2] =
                [seen, rows].map(|all| all.into_iter().step_by(step).collect());
            let folds = (0..rows.len()).map(|k| k % PARTS).collect();
            return Ok(Self { view: view.select(&rows)?, folds, halves: Some([seen, rows]) });
        }
        let all = view.data.design().folds(n, seed)?.into_iter().enumerate();
        let mut held: Vec<(usize, usize)> =
            all.flat_map(|(fold, [_, rows])| rows.into_iter().map(move |row| (row, fold))).collect();
        held.sort_unstable();
        let (rows, folds): (Vec<usize>, _) = held.into_iter().unzip();
        Ok(Self { view: view.select(&rows)?, folds, halves: None })
    }

    /// These rows, each after a fit that did not see it.
    pub(super) fn after(&self, job: &dyn Job, seed: u64) -> Result<View<'a>> {
        let data = match &self.halves {
            Some([seen, rows]) => job.after_for(seen, rows)?,
            None => job.held_out(seed)?,
        };
        Ok(self.view.holding(data))
    }
}

/// Those rows, each after a map that was fitted without its fold.
pub(super) struct After<'a> {
    /// By the method that is saved.
    pub(super) view: View<'a>,
    /// Where the other folds alone would have chosen another method: its view, with those rows.
    pub(super) others: Vec<(View<'a>, Vec<usize>)>,
}

impl<'a> After<'a> {
    pub(super) fn by_one_method(view: View<'a>) -> Self {
        Self { view, others: Vec::new() }
    }

    fn losses(&self, score: &str, context: &Context<'_>) -> Result<Vec<f64>> {
        let mut all = self.view.losses(score, context)?;
        for (view, rows) in &self.others {
            let theirs = alike(view, &self.view.data)?.losses(score, context)?;
            rows.iter().for_each(|&row| all[row] = theirs[row]);
        }
        Ok(all)
    }
}

/// As `repaired` is, which is as quantiles after a map of the PIT.
pub(super) fn alike<'a>(view: &View<'a>, repaired: &Data<'_>) -> Result<View<'a>> {
    let levels = repaired.rows().levels();
    let data = levels.map(|levels| methods::as_quantiles(&view.data, levels)).transpose()?.flatten();
    Ok(data.map_or_else(|| view.clone(), |data| view.holding(data)))
}

/// Whether the data are such that this cannot be done, and nothing else is amiss.
pub(super) fn is_beyond(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Degenerate(_))
}

/// All rows after a map that was fitted to a random half. The fit's error on the other half replaces just the noise
/// that it removes from its own (Stephens 1978), so a test sees what it would see in as many new rows. The errors of
/// folds that were fitted on each other would cancel.
fn half_sample<'a>(view: &View<'a>, after: Refit<'_, 'a>, seed: u64) -> Result<View<'a>> {
    let half = |draw: u64| after(&view.data.design().half(view.data.len(), seed, draw));
    let found = (0..HALVES).map(half).find(|view| !view.as_ref().is_err_and(is_beyond));
    found.unwrap_or_else(|| Err(Error::degenerate("no half of the rows is enough to fit it")))
}

/// All rows after a fit to some.
pub(super) type Refit<'r, 'a> = &'r dyn Fn(&[usize]) -> Result<View<'a>>;

/// Without a `job` the predictions stay as they are. `before` has those of `all` rows that were held out.
pub(super) fn prove<'a>(
    all: &View<'a>,
    before: &View<'a>,
    after: &After<'a>,
    job: Option<Refit<'_, 'a>>,
    context: &Context<'_>,
) -> Result<Proof> {
    let quiet = context.silent();
    // A series is repaired from its past alone, so nothing cancels.
    let is_series = all.data.design().is_series();
    let all = if is_series { before } else { all };
    let tested = match job {
        _ if is_series => after.view.clone(),
        Some(job) => half_sample(all, job, context.seed)?,
        None => all.clone(),
    };
    let given = &alike(all, &after.view.data)?;
    let before =
        &if before.data.len() == all.data.len() { given.clone() } else { alike(before, &after.view.data)? };
    let score = finite_score(&[before, &after.view], context);
    let draws = crate::analysis::methods::draws(context)?;
    let standing = |score, view: &View<'_>| {
        let (test, error) =
            report::tested(view, Settings { draws, seed: context.seed, level: SILENT_LEVEL }, &quiet)?;
        Ok::<_, Error>(Standing { score, error, p_value: test.p_value })
    };
    let losses = after.losses(score, &quiet)?;
    let gain = Difference::new(&before.losses(score, &quiet)?, &losses, before.data.design()).ok();
    let score_after = match after.others.is_empty() {
        true => after.view.measure(score, &quiet)?,
        false => {
            after.view.needed_scoring(score, &quiet)?.estimate_of(losses, &after.view.data)?.keyed(score)
        }
    };
    Ok(Proof {
        before: standing(before.measure(score, &quiet)?, given)?,
        after: standing(score_after, &tested)?,
        gain,
    })
}
