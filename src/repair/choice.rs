//! Chooses a method by cross-validation, and fits it.

use super::contest::Contest;
use super::methods::{self, Job, Jobs, find};
use super::proof::{After, Held, Refit, alike, finite_score, is_beyond, prove};
use super::scope::Scope;
use super::steps::{self, Known, Plan, Step};
use super::{Candidate, Difference, Map, Repair};
use crate::analysis::{Analysis, Command, Options};
use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::context::Context;
use crate::context::answer::Answer;
use crate::input::grouping;
use crate::recalibration::Fit;
use crate::view::View;
use crate::{Error, Result, limits};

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
    if score == "brier" && before.has_outcomes() { of("log-loss") } else { Ok(stated) }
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
        if !methods::is_worth_trying(
            name,
            before,
            &tried.iter().map(|each: &Tried<'_>| each.0).collect::<Vec<_>>(),
        ) {
            continue;
        }
        let note = match held.after(&**job, context.seed) {
            Err(error) if is_beyond(&error) => analysis.locate(error).to_string(),
            repaired => {
                tried.push((*name, repaired?));
                String::new()
            }
        };
        candidates.push(Candidate { method: (*name).into(), gain: None, note });
    }
    // Quantiles have another loss, so the map of the PIT must beat the winner of the others on that.
    let pit = tried.iter().position(|each| each.0 == "pit").map(|place| tried.remove(place));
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

/// The groups, labels and features along which the map may differ. Labels count only where the method is chosen.
fn plan<'p>(
    analysis: &Analysis<'_>,
    view: &View<'_>,
    is_floored: bool,
    context: &'p Context<'_>,
) -> Result<Plan<'p>> {
    let asked = context.options.recalibrate.method.as_deref();
    let groups = analysis
        .input
        .map(|input| input.group_columns(&analysis.origin, view.data.len()))
        .transpose()?
        .unwrap_or_default();
    let features = view.data.design().covariates();
    let nothing = Step::for_all("none", Fit::default());
    let conditions = grouping::conditions(&groups, context.options.input.by_bins);
    check::at_most("the number of subgroups", conditions.len(), limits::SUBGROUPS)?;
    let mut parts: Vec<Step> = conditions
        .into_iter()
        .map(|conditions| Step { conditions, is_group: true, ..nothing.clone() })
        .collect();
    let known = Known::new(view, [features, &groups].concat());
    parts.extend(
        (0..known.labels.len())
            .filter(|_| asked.is_none())
            .map(|label| Step { element: Some(label), ..nothing.clone() }),
    );
    if asked == Some("none") && !known.columns.is_empty() {
        return Err(Error::input(format!(
            "{} fits nothing, so it takes no groups and no features",
            flag("method").set("none")
        )));
    }
    Ok(Plan { known, parts, is_searched: !features.is_empty(), base: None, asked, is_floored })
}

/// The held-out rows before and after, unless they cannot be had or are not wanted.
type Pair<'a> = Option<Result<(View<'a>, After<'a>)>>;

/// Whether steps are to follow the map for all rows, whose `pair` then becomes theirs. Unless the user named a method, they
/// must clearly beat that map.
fn takes_steps<'a>(
    plan: &Plan<'_>,
    view: &View<'a>,
    pair: &mut Pair<'a>,
    candidates: &mut Vec<Candidate>,
    context: &Context<'_>,
) -> Result<bool> {
    if plan.parts.is_empty() && !plan.is_searched {
        return Ok(false);
    }
    let Some(Ok((before, after))) = pair else { return Ok(plan.asked.is_some()) };
    let refit = |seen: &[usize]| Ok(plan.fit(view, seen, context)?.1.data);
    let held = Held::new(view, context.seed)?;
    let stepped = before.with_data(match &held.halves {
        Some([seen, rows]) => refit(seen)?.select(rows)?,
        None => methods::held_out(view, context.seed, &refit)?,
    });
    if plan.asked.is_some() {
        *after = After::by_one_method(stepped);
        return Ok(true);
    }
    let tried = [(steps::METHOD, stepped)];
    candidates.push(Candidate { method: steps::METHOD.into(), gain: None, note: String::new() });
    contest(&alike(before, &tried[0].1.data)?, &tried, candidates, context)?;
    let contest = contest(&after.view, &tried, &mut [], context)?;
    let chosen = decide(&contest, &tried, &after.view, &held);
    Ok(chosen.map(|(_, stepped)| *after = stepped).is_some())
}

/// `own` is one more method to try.
pub(super) fn repair<'v>(
    analysis: &Analysis<'_>,
    view: &'v View<'_>,
    own: Option<(&'static str, Box<dyn Job + 'v>)>,
    context: &Context<'_>,
) -> Result<Repair> {
    let levels = methods::levels(view, context);
    let asked = context.options.recalibrate.method.as_deref();
    // All rows decide this, or the fold that holds the only miss would prove another map.
    let has_miss = view.data.as_classes().is_some_and(|all| (0..all.len()).any(|row| all.is_impossible(row)));
    let has_miss = has_miss && view.has_outcomes();
    let is_floored = has_miss || asked.is_none();
    let mut jobs = methods::jobs(view, &levels, is_floored, context)?;
    jobs.extend(own);
    if jobs.is_empty() {
        return Err(Error::unsupported(format!(
            "no method repairs these {} predictions",
            view.data.family()
        )));
    }
    let (method, mut pair, mut candidates) = match asked {
        Some("none") => ("none", None, Vec::new()),
        Some(name) if *context.options.recalibrate.fit_only.get() => {
            context.assume("the map was not checked on held-out rows");
            (name, None, Vec::new())
        }
        Some(name) => {
            let job = find(&jobs, name, view)?;
            let pair = Held::new(view, context.seed).and_then(|held| {
                Ok((held.view.clone(), After::by_one_method(held.after(job, context.seed)?)))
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
    let plan = Plan { base: job.map(|job| (method, job)), ..plan(analysis, view, is_floored, context)? };
    let is_stepwise = takes_steps(&plan, view, &mut pair, &mut candidates, context)?;
    let steps = match is_stepwise {
        true => plan.fit(view, &Vec::from_iter(0..view.data.len()), context)?.0,
        false => Vec::new(),
    };
    // Where no part needs a step after all, the map for all rows stands alone.
    let is_stepwise = steps.iter().any(|step| !step.is_for_all() && step.method != "none");
    let fit = job.map_or_else(|| Ok(Fit::default()), Job::fit)?;
    let refit = |seen: &[usize]| match job.filter(|_| !is_stepwise) {
        Some(job) => Ok(view.holding(job.after(seen)?.1)),
        None => Ok(plan.fit(view, seen, context)?.1),
    };
    let refit = (job.is_some() || is_stepwise).then_some(&refit as Refit<'_, '_>);
    let base = method;
    let method = if is_stepwise { steps::METHOD } else { method };
    let proof = match pair
        .map(|pair| pair.and_then(|(before, after)| prove(view, &before, &after, refit, context)))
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
    if proof.is_some() && refit.is_some() && !design.is_series() {
        context.assume(
            "the error and the p-value after the repair are of all rows, under a map from half of them",
        );
    }
    if proof.is_some() {
        context.assume(match (design.is_series(), design.is_dependent()) {
            (true, _) => "each held-out row is repaired from the outcomes known when it was forecast; the first sixth only serves for fitting",
            (_, true) => "whole clusters are held out, in five folds",
            _ if Held::is_halved(view) => "rows are taken as independent; the scores are of some, under maps from as many others",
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
    if base == "isotonic" && values().any(|value| value == 0.0 || value == 1.0) {
        context.warn("the map gives some rows a probability of exactly 0 or 1, so one miss makes the log loss infinite");
    }
    if base == "pit" && view.data.rows().levels().is_none() {
        context.assume(format!(
            "the repaired predictions are quantiles at {} levels; {} chooses others",
            levels.len(),
            flag("levels")
        ));
    }
    let mut scope =
        Scope::new(view, plan.known.columns.iter().map(|column| column.name.to_string()).collect())?;
    if scope.dimension.is_some() || is_stepwise && steps.iter().any(|step| step.element.is_some()) {
        let parameters = analysis.input.iter().flat_map(|input| &input.parameters);
        let named =
            parameters.filter(|(name, _)| name != "members").find(|(_, array)| !array.names.is_empty());
        scope.order = named.map(|(_, array)| array.names.clone()).unwrap_or_default();
    }
    let (fit, steps) = if is_stepwise { (Fit::default(), steps) } else { (fit, Vec::new()) };
    Ok(Repair {
        method: method.into(),
        fitted_loss: Some(fit.fitted_loss).filter(|loss| {
            !["none", "pit", "quantile-mapping", steps::METHOD].contains(&method) && loss.is_finite()
        }),
        parameters: fit.parameters.clone(),
        map: Map::new(method, view, fit, steps, scope),
        n: view.data.len(),
        proof,
        candidates,
    })
}

impl Analysis<'_> {
    /// Fits the map that the option `method` names. Without it, cross-validation chooses the simplest
    /// that is within one standard error of the best, or `none` unless that gains two.
    pub fn recalibrate(&self, options: &Options) -> Result<Answer<Repair>> {
        self.answer(Command::Recalibrate, options, |view, context| repair(self, view, None, context))
    }
}
