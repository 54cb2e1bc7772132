//! Any number of models, ranked on the tasks that they share, each with its calibration verdict.
//!
//! ```
//! use calibrant::analysis::{Array, Input, Options};
//! use calibrant::ranking::Ranking;
//!
//! let input = Input::new("bernoulli")?
//!     .parameter("probs", Array::column(vec![0.5, 0.5, 0.25, 0.75]))
//!     .targets(Array::column(vec![0.0, 1.0, 0.0, 1.0]))
//!     .models(["coin", "coin", "expert", "expert"])
//!     .keys(["monday", "friday", "monday", "friday"]);
//! let ranking = Ranking::new(&input, "brier", &Options::new().with("baseline", "coin")?)?.result;
//! assert_eq!(ranking.models[0].name, "expert");
//! assert!((ranking.models[0].relative_skill - 0.25).abs() < 1e-12);
//! # Ok::<(), calibrant::Error>(())
//! ```

mod entrant;
mod figures;
mod model;
mod order;
mod skill;
mod tasks;
mod text;

use std::collections::BTreeSet;

use entrant::Entrant;
pub use model::Model;
use order::Contest;
use serde::{Deserialize, Serialize};
use tasks::Tasks;

use crate::analysis::{Answer, Command, ESTIMATES, Figure, Input, Options};
use crate::base::flag::flag;
use crate::base::monitor::interruptible;
use crate::base::names::listed;
use crate::base::{check, limits, parallel};
use crate::context::Context;
use crate::input::grouping::{members, subgroups};
use crate::options::{Config, choose};
use crate::{Error, ErrorKind, Result};

/// The models by a proper score, from the best. It prints as a table, and with the `plot` feature becomes a page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ranking {
    /// The score, as it was asked for.
    pub key: String,
    /// The same in words.
    pub name: String,
    /// The number of tasks that any model answers.
    pub n: usize,
    /// The model whose relative skill is 1, if one was named.
    pub baseline: Option<String>,
    /// In the order of their relative skill.
    pub models: Vec<Model>,
    /// What defines the subgroups.
    pub by: Option<String>,
    /// The ranking within each.
    #[serde(rename = "subgroups")]
    pub groups: Vec<Subranking>,
    /// The best few models' calibration curves, and their error over time if the tasks have times.
    pub figures: Vec<Figure>,
}

/// The ranking on the tasks of one subgroup. Its models have no calibration verdicts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subranking {
    /// The value that its tasks share.
    pub name: String,
    /// Their number.
    pub n: usize,
    /// Those that answer any of them.
    pub models: Vec<Model>,
}

/// Each model's name, its input, and its number there. A filter can leave a model no rows.
fn roster<'n>(entries: &[(&'n str, &'n Input<'n>, &Options)]) -> Result<Vec<(&'n str, usize, u32)>> {
    let mut all = Vec::new();
    for (source, &(name, input, _)) in entries.iter().enumerate() {
        input.check_parts(Command::Compare)?;
        let Some(models) = &input.models else {
            all.push((name, source, 0));
            continue;
        };
        let mut first_rows = vec![None; models.names.len()];
        for (row, &model) in
            models.of.iter().enumerate().filter(|(row, _)| input.left_out.get(*row) != Some(&true))
        {
            first_rows[model as usize].get_or_insert(row);
        }
        for ((name, row), model) in models.names.iter().zip(first_rows).zip(0..) {
            match row {
                Some(row) if name.trim().is_empty() => {
                    return Err(input.lines.locate(Error::input("the model's name is missing").at_row(row)));
                }
                Some(_) => all.push((name.as_str(), source, model)),
                None => {}
            }
        }
    }
    check::count("the number of models", all.len(), 2, limits::MODELS)?;
    // So no result depends on the order in which they come.
    all.sort_unstable();
    match all.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(Error::input(format!("two models are called {:?}", pair[0].0))),
        None => Ok(all),
    }
}

/// What holds for all models is told once, and anything else with the names of those that it holds for.
fn tell(entrants: &[Entrant<'_>], context: &Context<'_>) {
    for list in 0..2 {
        let mut seen = BTreeSet::new();
        for text in entrants.iter().flat_map(|each| &each.told[list]).filter(|text| seen.insert(*text)) {
            let concerned = entrants.iter().filter(|each| each.told[list].contains(text));
            let names: Vec<&str> = concerned.map(|each| each.name.as_str()).collect();
            let text = if names.len() == entrants.len() {
                text.clone()
            } else {
                format!("for {}, {text}", listed(&names))
            };
            if list == 0 { context.assume(text) } else { context.warn(text) }
        }
    }
}

fn within_groups(
    contest: &Contest<'_, '_>,
    labels: &[String],
    context: &Context<'_>,
) -> Result<Vec<Subranking>> {
    let mut all = Vec::new();
    for (name, tasks) in members(labels)? {
        match contest.ranked(&tasks, &context.silent()) {
            Err(error) if matches!(error.kind(), ErrorKind::Degenerate(_)) => {
                context.warn(format!("the subgroup {name} is left out: {error}"));
            }
            ranked => {
                let models = ranked?.into_iter().map(|(_, model)| model).collect();
                all.push(Subranking { name: name.into(), n: tasks.len(), models });
            }
        }
    }
    Ok(all)
}

fn rank<'a>(
    entrants: &[Entrant<'a>],
    inputs: &[&'a Input<'a>],
    score: &str,
    context: &Context<'_>,
) -> Result<Ranking> {
    tell(entrants, context);
    let tasks = Tasks::new(entrants, inputs, score)?;
    let n = tasks.rows[0].len();
    let names: Vec<&str> = entrants.iter().map(|each| each.name.as_str()).collect();
    let named = context.options.compare.baseline.get();
    let baseline =
        named.as_ref().map(|name| choose(&flag("baseline").to_string(), name, &names)).transpose()?;
    // One row of a fair or a censored score can be negative, though the score is not.
    let has_ratios = entrants.iter().all(|each| match score {
        "log-loss" => each.losses.iter().all(|&loss| loss >= 0.0),
        _ => each.losses.iter().sum::<f64>() >= 0.0,
    });
    if !has_ratios {
        context.assume(
            "some losses are negative, so relative skill is the exponential of their mean difference",
        );
    }
    tasks.design.check_units()?;
    tasks.design.units(n)?.caution().into_iter().for_each(|caution| context.warn(caution));
    if !tasks.design.is_plain() {
        context.assume(format!("the tasks are {}", tasks.design.in_words()));
    }
    context.assume("each model's calibration is tested on its own tasks, at the level 0.05");
    let contest = Contest { entrants, tasks: &tasks, score, baseline, has_ratios };
    let ranked = contest.ranked(&Vec::from_iter(0..n), context)?;
    let order: Vec<usize> = ranked.iter().map(|(model, _)| *model).collect();
    let (by, labels) = subgroups(tasks.groups.clone(), context.options, context)?.unzip();
    Ok(Ranking {
        key: score.into(),
        name: entrants[0].score_name.clone(),
        n,
        baseline: named.clone(),
        models: ranked.into_iter().map(|(k, model)| entrants[k].described(model)).collect(),
        by,
        groups: within_groups(&contest, &labels.unwrap_or_default(), context)?,
        figures: figures::all(entrants, &order, &tasks),
    })
}

impl Ranking {
    /// Of the [models](Input::models) of one input, whose [keys](Input::keys) tell the tasks apart. `score` is any score among
    /// the [`ESTIMATES`].
    pub fn new(input: &Input<'_>, score: &str, options: &Options) -> Result<Answer<Self>> {
        Self::of(&[("", input, options)], score)
    }

    /// Of several inputs, which may differ in their families. Each has a name, unless it names its own models, and its own
    /// options; those of the ranking are the first's. Without keys, rows are paired by position.
    pub fn of(entries: &[(&str, &Input<'_>, &Options)], score: &str) -> Result<Answer<Self>> {
        choose("the score", score, ESTIMATES)?;
        let roster = roster(entries)?;
        let configs: Vec<Config> =
            entries.iter().map(|entry| entry.2.parsed_for(Command::Compare)).collect::<Result<_>>()?;
        let inputs: Vec<&Input<'_>> = entries.iter().map(|entry| entry.1).collect();
        let entrants = parallel::map(roster.len(), f64::INFINITY, &|k| {
            let (name, source, model) = roster[k];
            Entrant::new(name, (source, inputs[source]), model, score, &configs[source])
                .map_err(|error| error.about(&format!("for the model {name:?}")))
        })?;
        let context = Context::new(&configs[0]);
        let ranking = interruptible(|| rank(&entrants, &inputs, score, &context))?;
        Ok(context.finish(ranking))
    }
}
