//! Chooses a method by cross-validation, and measures what it does.

use super::contest::Contest;
use super::methods::{self, Jobs, find};
use super::{Candidate, Difference, Map, Proof, Repair, Standing};
use crate::analysis::{Analysis, Command, Options};
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::context::Context;
use crate::context::answer::Answer;
use crate::recalibration::Fit;
use crate::view::View;
use crate::view::data::Data;
use crate::{Error, ErrorKind, Result, report};

/// The score by which a family's repairs are judged.
pub(super) fn usual_score(view: &View<'_>, context: &Context<'_>) -> &'static str {
    let applies = |name: &&str| view.scoring(name, &context.silent()).is_ok_and(|found| found.is_some());
    ["log-loss", "crps", "wis", "pinball"].into_iter().find(applies).unwrap_or("energy")
}

/// The score that states a gain: the usual one, unless a row's loss is not finite in one of these views.
fn finite_score(views: &[&View<'_>], context: &Context<'_>) -> &'static str {
    let is_finite = |score: &&str| {
        let finite = |all: Vec<f64>| all.iter().all(|loss| loss.is_finite());
        views.iter().all(|view| view.losses(score, &context.silent()).is_ok_and(finite))
    };
    let usual = usual_score(views[0], context);
    [usual, "brier", "crps"].into_iter().find(is_finite).unwrap_or(usual)
}

/// The rows that the folds hold out, as they are.
fn held<'a>(view: &View<'a>, seed: u64) -> Result<View<'a>> {
    let mut rows: Vec<usize> =
        view.data.design().folds(view.data.len(), seed)?.into_iter().flat_map(|[_, held]| held).collect();
    rows.sort_unstable();
    view.select(&rows)
}

/// As `repaired` is, which is as quantiles after a map of the PIT.
fn alike<'a>(view: &View<'a>, repaired: &Data<'_>) -> Result<View<'a>> {
    let levels = repaired.rows().levels();
    let data = levels.map(|levels| methods::as_quantiles(&view.data, levels)).transpose()?.flatten();
    Ok(data.map_or_else(|| view.clone(), |data| view.holding(data)))
}

/// Whether the data are such that this cannot be done, and nothing else is amiss.
fn is_beyond(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Degenerate(_))
}

/// Methods that have too many parameters for these rows, or would only repeat another, are not tried.
fn is_worth_trying(name: &str, view: &View<'_>, tried: &[Tried<'_>]) -> bool {
    let (n, count) = (view.data.len(), view.names.len());
    match name {
        "power" => !tried.iter().any(|(name, _)| *name == "temperature"),
        // It can give 0 and 1, and its shrunken form stands for it.
        "isotonic" => false,
        "vector" => count > 2 && n >= 40 * count && n * count <= 20_000_000,
        "dirichlet" => count > 2 && n >= 40 * count * count && n * count * count <= 20_000_000,
        // Without outcomes of 0, a shift and a scale do as much with two parameters.
        "quantile-mapping" => {
            n >= 100 && (0..n).map(|row| view.data.rows().outcome(row)[0]).reduce(f64::min) == Some(0.0)
        }
        // A perfect ensemble's own quantiles are not calibrated, so the map would seem to help.
        "pit" => n >= 100 && !view.is_finite(),
        _ => true,
    }
}

type Tried<'a> = (&'static str, View<'a>);

/// Also notes each one's gain among the `candidates`, unless that has one.
fn contest(
    before: &View<'_>,
    tried: &[Tried<'_>],
    candidates: &mut [Candidate],
    context: &Context<'_>,
) -> Result<Contest> {
    let of = |score: &str| {
        let losses = |view: &View<'_>| view.losses(score, &context.silent());
        let after = tried.iter().map(|(_, view)| losses(view)).collect::<Result<_>>()?;
        // The log loss at a chance that one of all these probabilities would have.
        let gross =
            before.data.classes().map_or(f64::INFINITY, |count| ((before.data.len() * count) as f64).ln());
        Ok::<_, Error>(Contest { before: losses(before)?, after, gross })
    };
    let score = finite_score(&[before], context);
    let stated = of(score)?;
    for ((name, _), after) in tried.iter().zip(&stated.after) {
        let is_open = |each: &&mut Candidate| each.method == *name && each.gain.is_none();
        for candidate in candidates.iter_mut().filter(is_open) {
            candidate.gain = Difference::new(&stated.before, after, before.data.design()).ok();
            candidate.note = score.into();
        }
    }
    // Every map of classes has a finite log loss, which tells more of small chances than the Brier score does.
    if score == "brier" { of("log-loss") } else { Ok(stated) }
}

fn simplest(
    before: &View<'_>,
    tried: &[Tried<'_>],
    candidates: &mut [Candidate],
    context: &Context<'_>,
) -> Result<Option<usize>> {
    Ok(contest(before, tried, candidates, context)?.winner(before.data.design()))
}

pub(super) fn choose<'a>(
    analysis: &Analysis<'_>,
    before: &View<'a>,
    jobs: &Jobs<'_>,
    context: &Context<'_>,
) -> Result<(Option<Tried<'a>>, Vec<Candidate>)> {
    let (mut tried, mut candidates) = (Vec::new(), Vec::new());
    for (name, job) in jobs {
        if !is_worth_trying(name, before, &tried) {
            continue;
        }
        let note = match job.held_out(context.seed) {
            Err(error) if is_beyond(&error) => analysis.locate(error).to_string(),
            repaired => {
                tried.push((*name, before.holding(repaired?)));
                String::new()
            }
        };
        candidates.push(Candidate { method: (*name).into(), gain: None, note });
    }
    // Quantiles have another loss, so the map of the PIT must beat the winner of the others on that.
    let pit = tried.pop_if(|last| last.0 == "pit");
    let chosen = simplest(before, &tried, &mut candidates, context)?.map(|k| tried.swap_remove(k));
    let Some(pit) = pit else { return Ok((chosen, candidates)) };
    let (data, pit) = (pit.1.data.clone(), [pit]);
    let mut is_better = simplest(&alike(before, &data)?, &pit, &mut candidates, context)?.is_some();
    if let (Some((_, winner)), true) = (&chosen, is_better) {
        is_better = simplest(&alike(winner, &data)?, &pit, &mut candidates, context)?.is_some();
    }
    Ok((if is_better { pit.into_iter().next() } else { chosen }, candidates))
}

fn prove<'a>(before: &View<'a>, after: &View<'a>, context: &Context<'_>) -> Result<Proof> {
    let (before, quiet) = (&alike(before, &after.data)?, context.silent());
    let score = finite_score(&[before, after], context);
    let standing = |view: &View<'_>| {
        Ok::<_, Error>(Standing {
            score: view.measure(score, &quiet)?,
            error: report::headline(view, &[], &quiet)?,
            p_value: crate::analysis::methods::exact(
                view,
                crate::analysis::methods::draws(context)?,
                1e-9,
                &quiet,
            )?
            .p_value,
        })
    };
    let gain = Difference::new(
        &before.losses(score, &context.silent())?,
        &after.losses(score, &context.silent())?,
        before.data.design(),
    );
    Ok(Proof { before: standing(before)?, after: standing(after)?, gain: gain.ok() })
}

fn repair(analysis: &Analysis<'_>, view: &View<'_>, context: &Context<'_>) -> Result<Repair> {
    view.check_outcomes("recalibration")?;
    if !view.data.design().covariates().is_empty() {
        let error = Error::unsupported("a map is the same for all rows, so it takes no covariates");
        return Err(error.with_hint("fit one to each subgroup's rows"));
    }
    let levels = methods::levels(view, context);
    let asked = context.options.recalibrate.method.as_deref();
    // All rows decide this, or the fold that holds the only miss would prove another map.
    let has_miss = view.data.as_classes().is_some_and(|all| (0..all.len()).any(|row| all.is_impossible(row)));
    let jobs = methods::jobs(view, &levels, has_miss || asked.is_none())?;
    if jobs.is_empty() {
        return Err(Error::unsupported(format!(
            "no method repairs these {} predictions",
            view.data.family()
        )));
    }
    let (method, pair, candidates) = match asked {
        Some("none") => ("none", None, Vec::new()),
        Some(name) if *context.options.recalibrate.fit_only.get() => {
            context.assume("the map was not checked on held-out rows");
            (name, None, Vec::new())
        }
        Some(name) => {
            let pair = held(view, context.seed).and_then(|before| {
                Ok((before, view.holding(find(&jobs, name, view)?.held_out(context.seed)?)))
            });
            (name, Some(pair), Vec::new())
        }
        None => {
            let before = held(view, context.seed)?;
            let (chosen, candidates) = choose(analysis, &before, &jobs, context)?;
            let (method, after) = chosen.unwrap_or(("none", before.clone()));
            (method, Some(Ok((before, after))), candidates)
        }
    };
    let fit = if method == "none" { Fit::default() } else { find(&jobs, method, view)?.fit()? };
    let proof =
        match pair.map(|pair| pair.and_then(|(before, after)| prove(&before, &after, context))).transpose() {
            Err(error) if is_beyond(&error) => {
                context.warn(format!(
                    "nothing shows that this map helps, since it fails without some of the rows: {}",
                    analysis.locate(error)
                ));
                None
            }
            proof => proof?,
        };
    let design = view.data.design();
    if proof.is_some() {
        context.assume(match (design.is_series(), design.is_dependent()) {
            (true, _) => "each held-out row is repaired from the outcomes known when it was forecast; the first sixth only serves for fitting",
            (_, true) => "whole clusters are held out, in five folds",
            _ => "rows are taken as independent, and held out in five folds",
        });
    }
    if let Some(floor) = fit.floor.filter(|_| has_miss) {
        context.assume(format!(
            "an outcome had probability 0, so the map takes each 0 as {}",
            Short::new(floor)
        ));
    }
    if fit.non_negative {
        context
            .assume("no outcome and no prediction is negative, so the map keeps predictions at 0 or above");
    }
    let values = || fit.parameters[fit.parameters.len() / 2..].iter().map(|each| each.value);
    if method == "isotonic" && values().any(|value| value == 0.0 || value == 1.0) {
        context.warn("the map gives some rows a probability of exactly 0 or 1, so one miss makes the log loss infinite");
    }
    if method == "pit" && view.data.rows().levels().is_none() {
        context.assume(format!(
            "the repaired predictions are quantiles at {} levels; {} chooses others",
            levels.len(),
            flag("levels")
        ));
    }
    Ok(Repair {
        method: method.into(),
        fitted_loss: Some(fit.fitted_loss)
            .filter(|loss| !["none", "pit", "quantile-mapping"].contains(&method) && loss.is_finite()),
        parameters: fit.parameters.clone(),
        map: Map::new(method, view, fit),
        n: view.data.len(),
        proof,
        candidates,
    })
}

impl Analysis<'_> {
    /// Fits the map that the option `method` names. Without it, cross-validation chooses the simplest
    /// that is within one standard error of the best, or `none` unless that gains two.
    pub fn recalibrate(&self, options: &Options) -> Result<Answer<Repair>> {
        self.answer(Command::Recalibrate, options, |view, context| repair(self, view, context))
    }
}
