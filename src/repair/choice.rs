//! Chooses a method by cross-validation, and fits it.

use super::contest::Contest;
use super::methods::{self, Job, Jobs, find};
use super::proof::{After, Held, alike, finite_score, is_beyond, prove};
use super::{Candidate, Difference, Map, Repair, censored};
use crate::analysis::{Analysis, Command, Options};
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::context::Context;
use crate::context::answer::Answer;
use crate::recalibration::Fit;
use crate::view::View;
use crate::{Error, Result};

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
type Chosen<'a> = (&'static str, After<'a>);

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

/// The winner, with what each fold would have had if only the others had chosen.
fn decide<'a>(
    contest: &Contest,
    tried: &[Tried<'a>],
    fallback: &View<'a>,
    held: &Held<'_>,
) -> Option<Chosen<'a>> {
    let design = held.view.data.design();
    let winner = contest.winner(design)?;
    let winners = contest.winners_without(&held.folds, design);
    let rivals = (0..tried.len()).filter(|&k| k != winner).map(Some).chain([None]);
    let others = rivals.filter_map(|rival| {
        let rows: Vec<usize> = (0..winners.len()).filter(|&row| winners[row] == rival).collect();
        (!rows.is_empty()).then(|| (rival.map_or(fallback, |k| &tried[k].1).clone(), rows))
    });
    let (name, view) = tried[winner].clone();
    Some((name, After { view, others: others.collect() }))
}

fn choose<'a>(
    analysis: &Analysis<'_>,
    held: &Held<'a>,
    jobs: &Jobs<'_>,
    context: &Context<'_>,
) -> Result<(Option<Chosen<'a>>, Vec<Candidate>)> {
    let before = &held.view;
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
    let chosen = decide(&contest(before, &tried, &mut candidates, context)?, &tried, before, held);
    let Some(pit) = pit else { return Ok((chosen, candidates)) };
    let pit = [pit];
    let mut against = |rival: &View<'a>| {
        let contest = contest(&alike(rival, &pit[0].1.data)?, &pit, &mut candidates, context)?;
        Ok::<_, Error>(decide(&contest, &pit, rival, held))
    };
    let better = match (against(before)?, &chosen) {
        (Some(_), Some((_, winner))) => against(&winner.view)?,
        (better, _) => better,
    };
    Ok((better.or(chosen), candidates))
}

fn repair(analysis: &Analysis<'_>, view: &View<'_>, context: &Context<'_>) -> Result<Repair> {
    if !view.data.design().covariates().is_empty() {
        let error = Error::unsupported("a map is the same for all rows, so it takes no covariates");
        return Err(error.with_hint("fit one to each subgroup's rows"));
    }
    let levels = methods::levels(view, context);
    let asked = context.options.recalibrate.method.as_deref();
    // All rows decide this, or the fold that holds the only miss would prove another map.
    let has_miss = view.data.as_classes().is_some_and(|all| (0..all.len()).any(|row| all.is_impossible(row)));
    let has_miss = has_miss && view.has_outcomes();
    let jobs = match censored::jobs(view, context)? {
        Some(jobs) => jobs,
        None => methods::jobs(view, &levels, has_miss || asked.is_none())?,
    };
    if jobs.is_empty() {
        return Err(Error::unsupported(format!(
            "no method repairs these {} predictions",
            view.data.family()
        )));
    }
    let (method, pair, mut candidates) = match asked {
        Some("none") => ("none", None, Vec::new()),
        Some(name) if *context.options.recalibrate.fit_only.get() => {
            context.assume("the map was not checked on held-out rows");
            (name, None, Vec::new())
        }
        Some(name) => {
            let job = find(&jobs, name, view)?;
            let pair = Held::new(view, context.seed).and_then(|held| {
                Ok((held.view, After::by_one_method(view.holding(job.held_out(context.seed)?))))
            });
            (name, Some(pair), Vec::new())
        }
        None => {
            let held = Held::new(view, context.seed)?;
            let (chosen, candidates) = choose(analysis, &held, &jobs, context)?;
            let (method, after) = chosen.unwrap_or_else(|| ("none", After::by_one_method(held.view.clone())));
            (method, Some(Ok((held.view, after))), candidates)
        }
    };
    let job = (method != "none").then(|| find(&jobs, method, view)).transpose()?;
    let fit = job.map_or_else(|| Ok(Fit::default()), Job::fit)?;
    let proof = match pair
        .map(|pair| pair.and_then(|(before, after)| prove(&before, &after, job, context)))
        .transpose()
    {
        Err(error) if is_beyond(&error) => {
            context.warn(format!(
                "nothing shows that this map helps, since it fails without some of the rows: {}",
                analysis.locate(error)
            ));
            None
        }
        proof => proof?,
    };
    if let (Some(proof), Some(chosen)) = (&proof, candidates.iter_mut().find(|each| each.method == method)) {
        chosen.gain = proof.gain;
        chosen.note = proof.after.score.key.clone().unwrap_or_default();
    }
    let design = view.data.design();
    if proof.is_some() && job.is_some() && !design.is_series() {
        context.assume(
            "the error and the p-value after the repair are of all rows, under a map from half of them",
        );
    }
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
