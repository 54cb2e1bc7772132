//! Two models on the same rows.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::alike::check_alike;
use super::rare_losses;
use super::{Difference, methods};
use crate::analysis::{Analysis, Command, Figure, Options};
use crate::base::names::listed;
use crate::context::Context;
use crate::context::answer::Answer;
use crate::estimator::{Estimate, Span};
use crate::family::Categorical;
use crate::input::labels::shared_columns;
use crate::view::View;
use crate::view::data::Data;
use crate::view::dependence::warn_of_dependence;
use crate::{Dataset, Error, Result, report};

/// The result of [`Analysis::compare`]. Each difference is the first model's number less the second's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The number of rows.
    pub n: usize,
    /// Of the scores. In JSON its fields stand at the top level.
    #[serde(flatten)]
    pub paired: Difference,
    /// Each model's mean score.
    pub scores: [Estimate; 2],
    /// Each model's calibration error.
    pub errors: [Estimate; 2],
    /// Their difference, if they are of one kind. Its bounds join those of the two, so they are cautious.
    pub error_difference: Option<Estimate>,
    /// The difference in score that is left when both are recalibrated, which is one of resolution. The
    /// rest is one of calibration.
    pub resolution: Option<Difference>,
    /// The method that recalibrated each.
    pub recalibrated_by: Vec<String>,
    /// Both calibration curves.
    pub figure: Option<Figure>,
}

/// The names that the columns of class probabilities were given, if any.
fn class_columns<'a>(model: &Analysis<'a>) -> &'a [String] {
    let input = model.input.filter(|_| matches!(model.view.data, Data::Listed(_)));
    input.and_then(|input| input.parameters.first()).map_or(&[], |(_, array)| &array.names)
}

/// Where each class of the first model is among the second's, if their names put them in different orders. Fails if
/// the outcomes or the score would then pair the classes by position.
fn class_order(first: &Analysis<'_>, second: &Analysis<'_>, score: &str) -> Result<Option<Vec<usize>>> {
    let shared = shared_columns(class_columns(first), class_columns(second));
    let is_in_place =
        shared.iter().enumerate().all(|(ours, theirs)| theirs.is_none_or(|theirs| theirs == ours));
    if is_in_place || first.view.names.len() != second.view.names.len() {
        return Ok(None);
    }
    let refuse = |cause: &str| {
        let [ours, theirs] = [class_columns(first), class_columns(second)].map(listed);
        Error::input(format!(
            "the models have their classes in different orders ({ours}; and {theirs}), and {cause}"
        ))
        .with_hint("give the columns in one order")
    };
    let order: Vec<usize> =
        shared.into_iter().collect::<Option<_>>().ok_or_else(|| refuse("not all are shared"))?;
    let classes = |model: &Analysis<'_>| {
        let rows = model.view.data.rows();
        (0..rows.len()).map(|row| (model.source(row), rows.class(row))).collect::<HashMap<_, _>>()
    };
    let theirs = classes(second);
    if classes(first).iter().any(|(row, &ours)| theirs.get(row).is_some_and(|&theirs| theirs != order[ours]))
    {
        return Err(refuse("the outcomes are positions, not names"));
    }
    if score == "rps" {
        return Err(refuse("the ranked probability score depends on the order"));
    }
    Ok(Some(order))
}

/// The same predictions, with the classes in this order.
fn reordered<'a>(view: &View<'a>, order: &[usize]) -> Result<View<'a>> {
    let classes = view.data.as_classes().ok_or_else(|| view.refuse("an order of classes"))?;
    let rows = 0..view.data.len();
    let prediction =
        |row: usize| Categorical::new(order.iter().map(|&k| classes.row(row)[k]).collect::<Vec<_>>());
    let predictions = rows.clone().map(prediction).collect::<Result<Vec<_>>>()?;
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &class)| places[class] = place);
    let data: Data<'_> =
        Dataset::new(predictions, rows.map(|row| places[view.data.rows().class(row)]))?.into();
    let names = order.iter().map(|&k| view.names[k].clone()).collect();
    Ok(View::new(data.designed(view.data.design().clone())?).named(names))
}

/// The losses after a map of a few parameters, which is fitted to these rows.
pub(crate) fn recalibrated(
    view: &View<'_>,
    score: &str,
    context: &Context<'_>,
) -> Result<Option<(String, Vec<f64>)>> {
    // A fair score needs the members, which a repaired probability no longer has.
    if !view.has_outcomes() || view.is_pit || score == "fair-brier" {
        return Ok(None);
    }
    let (quiet, mut best) = (context.silent(), None::<(f64, String, Vec<f64>)>);
    let wanted: &[&str] = match view.names.len() {
        2 => &["beta"],
        0 if !view.is_whole() => &["pit"],
        0 => &["shift-scale", "relative-shift-scale", "factor"],
        _ => &["temperature"],
    };
    let levels = if wanted == ["pit"] { methods::levels(view, &quiet) } else { methods::ANY_LEVELS.into() };
    for (name, job) in methods::jobs(view, &levels, false, &quiet)
        .unwrap_or_default()
        .iter()
        .filter(|job| wanted.contains(&job.0))
    {
        let data = match job.fit().and_then(|fit| job.apply(&fit)) {
            Err(error) if matches!(error.kind(), crate::ErrorKind::Degenerate(_)) => continue,
            data => data?,
        };
        let all = view.holding(data).losses(score, &quiet)?;
        let mean = view.data.design().mean(all.len(), |row| all[row]);
        if best.as_ref().is_none_or(|best| mean < best.0) {
            best = Some((mean, (*name).into(), all));
        }
    }
    Ok(best.map(|(_, name, all)| (name, all)))
}

pub(super) fn error_difference([first, second]: &[Estimate; 2], n: usize) -> Option<Estimate> {
    let (a, b) = first.bounds.zip(second.bounds).filter(|_| first.key == second.key)?;
    let name = format!("difference in {}", first.short_name());
    Some(Estimate {
        bounds: Some(Span { low: a.low - b.high, high: a.high - b.low }),
        ..Estimate::new(name, first.value - second.value, n)
    })
}

/// For two models of the same rows.
pub(super) fn check_comparable(first: &View<'_>, second: &View<'_>, score: &str) -> Result<()> {
    let pairs: Vec<[usize; 2]> = (0..first.data.len()).map(|row| [row; 2]).collect();
    check_alike(first, second, &pairs, score).map_err(|error| match error.kind() {
        crate::ErrorKind::Input(cause) => {
            let refusal = Error::input(format!("the models cannot be compared: {cause}"));
            error.row().into_iter().fold(refusal, Error::at_row)
        }
        _ => error,
    })
}

pub(super) const NAMES: [&str; 2] = ["first model", "second model"];

pub(super) fn compare(
    first: &View<'_>,
    second: &View<'_>,
    order: Option<&[usize]>,
    score: &str,
    context: &Context<'_>,
) -> Result<Comparison> {
    let first = &first.of_votes(score, context)?.unwrap_or_else(|| first.clone());
    let second = &second.of_votes(score, context)?.unwrap_or_else(|| second.clone());
    check_comparable(first, second, score)?;
    let quiet = context.silent();
    let (n, design) = (first.data.len(), first.data.design());
    let both = [first.losses(score, context)?, second.losses(score, context)?];
    let expected = rare_losses::variance(&first.data, &second.data, &first.needed_scoring(score, &quiet)?)?;
    let paired = Difference::expecting(&both[0], &both[1], design, expected)?;
    design.units(n)?.caution().into_iter().for_each(|caution| context.warn(caution));
    warn_of_dependence(first, context)?;
    if !design.is_plain() {
        context.assume(format!("the rows are {}", design.in_words()));
    }
    let errors = [report::headline(first, &[], context)?, report::headline(second, &[], context)?];
    let repaired = recalibrated(first, score, context)?.zip(recalibrated(second, score, context)?);
    let resolution = repaired.as_ref().and_then(|(a, b)| Difference::new(&a.1, &b.1, design).ok());
    // The curve of two classes is that of the last, which must be the same one.
    let turned = order.filter(|order| order.len() == 2 && second.aspects.is_empty());
    let turned = turned.map(|order| reordered(second, order)).transpose()?;
    let curves = [first.curves(&quiet)?, turned.as_ref().unwrap_or(second).curves(&quiet)?];
    let figure = Figure::shared(&[(NAMES[0], &curves[0]), (NAMES[1], &curves[1])]).into_iter().next();
    Ok(Comparison {
        n,
        paired,
        scores: [first.measure(score, &quiet)?, second.measure(score, &quiet)?],
        error_difference: error_difference(&errors, n),
        errors,
        recalibrated_by: repaired
            .filter(|_| resolution.is_some())
            .map_or(Vec::new(), |(a, b)| vec![a.0, b.0]),
        resolution,
        figure,
    })
}

impl Analysis<'_> {
    /// Compares these predictions with a second model's for the same rows, by any score among the
    /// [`ESTIMATES`](crate::analysis::ESTIMATES). The design is that of the first. Named classes are matched by
    /// their names.
    pub fn compare(
        &self,
        second: &Analysis<'_>,
        score: &str,
        options: &Options,
    ) -> Result<Answer<Comparison>> {
        if self.groups.is_some()
            || self
                .input
                .is_some_and(|input| input.models.is_some() || input.keys.is_some() && input.long.is_none())
        {
            let [by, key, model] = ["by", "key", "model"].map(crate::base::flag::flag);
            return Err(Error::input(format!(
                "{by}, {key} and {model} are for a ranking, not for two models side by side"
            )));
        }
        self.answer(Command::Compare, options, |first, context| {
            second
                .warnings()
                .iter()
                .filter(|text| !self.warnings().contains(text))
                .for_each(|text| context.warn(format!("for the second model, {text}")));
            second
                .assumptions()
                .iter()
                .filter(|text| !self.assumptions().contains(text))
                .for_each(|text| context.assume(format!("for the second model, {text}")));
            let order = class_order(self, second, score)?;
            // A lens may take classes by their positions, which are the first model's.
            let turned = order.as_ref().filter(|_| !context.options.method.lens.is_empty());
            let turned = turned.map(|order| reordered(&second.view, order)).transpose()?;
            let other = match turned {
                Some(turned) => turned.named(self.view.names.clone()),
                None => second.view.clone(),
            };
            let other = other.through_option(&context.silent())?;
            let ours: Vec<usize> = (0..first.data.len()).map(|row| self.source(row)).collect();
            let theirs: Vec<usize> = (0..other.data.len()).map(|row| second.source(row)).collect();
            if ours == theirs {
                return compare(first, &other, order.as_deref(), score, context);
            }
            crate::base::check::size("the second model's number of rows", second.given(), self.given())?;
            let shared = |own: &[usize], other: &[usize]| {
                (0..own.len()).filter(|&k| other.binary_search(&own[k]).is_ok()).collect::<Vec<_>>()
            };
            let (first, other) =
                (first.select(&shared(&ours, &theirs))?, other.select(&shared(&theirs, &ours))?);
            context.warn(format!("only the {} rows that both models have are compared", first.data.len()));
            compare(&first, &other, order.as_deref(), score, context)
        })
    }
}
