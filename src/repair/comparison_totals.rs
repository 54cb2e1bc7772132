//! Two models on the same rows, from batches.

use serde::{Deserialize, Serialize};

use super::comparison::{NAMES, check_comparable, compare, error_difference};
use super::paired::check_finite;
use super::{Comparison, Difference, rare_losses};
use crate::analysis::{Answer, Command, Diagram, EstimateTotals, Figure, Input, Options, Value};
use crate::base::version::FormatVersion;
use crate::batch::Piece;
use crate::context::Context;
use crate::estimator::ScoreTotals;
use crate::kind::Subject;
use crate::report::ReportTotals;
use crate::{Error, Result};

/// The sums that a [`Comparison`] of two models on large data is made from: each one's [`ReportTotals`] and
/// [`EstimateTotals`], and the differences of their losses. They merge and serialise. The difference that is left after
/// recalibrating both is that of a sample of the rows.
///
/// Both models must score the same rows, and have their classes in one order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ComparisonTotals {
    format_version: FormatVersion,
    score: String,
    options: [Options; 2],
    reports: [ReportTotals; 2],
    scores: [EstimateTotals; 2],
    differences: ScoreTotals,
}

fn both<T>(of: impl Fn(usize) -> Result<T>) -> Result<[T; 2]> {
    Ok([of(0)?, of(1)?])
}

impl ComparisonTotals {
    /// For the score of this name, with each model's options.
    pub fn new(score: &str, options: &[Options; 2]) -> Result<Self> {
        options.iter().try_for_each(|options| options.check(Command::Compare))?;
        Ok(Self {
            format_version: FormatVersion,
            score: score.into(),
            options: options.clone(),
            reports: both(|k| ReportTotals::new(&options[k]))?,
            scores: both(|k| EstimateTotals::new(score, &options[k]))?,
            differences: ScoreTotals::new(),
        })
    }

    /// Whether a comparison on `rows` rows, of which the `first` inputs hold some, should be made from these sums.
    pub fn suits(score: &str, first: &[Input<'_>; 2], rows: usize, options: &[Options; 2]) -> bool {
        let suits = |(input, options): (&Input<'_>, &Options)| {
            input.groups.is_empty()
                && ReportTotals::suits(input, rows, options) == Ok(true)
                && EstimateTotals::suits(score, input, rows, options) == Ok(true)
        };
        Self::new(score, options).is_ok() && first.iter().zip(options).all(suits)
    }

    fn add_differences(&mut self, [first, second]: [&Piece<'_, '_>; 2], context: &Context<'_>) -> Result<()> {
        check_comparable(&first.view, &second.view, &self.score)?;
        let losses = both(|k| [first, second][k].view.losses(&self.score, context))?;
        check_finite(&losses[0], &losses[1])?;
        let differences = losses[0].iter().zip(&losses[1]).map(|(first, second)| first - second).collect();
        self.differences.add(differences, first.view.data.design(), self.score.clone(), String::new())
    }

    /// Adds the next batch of both models, as [`ReportTotals::update`] does.
    pub fn update(&mut self, inputs: &[Input<'_>; 2], first_row: usize) -> Result<()> {
        let unlike = || {
            Error::unsupported(
                "in batches, both models must score the same rows, with their classes in one order",
            )
        };
        let mut more = Self::new(&self.score, &self.options)?;
        for (k, input) in inputs.iter().enumerate() {
            more.reports[k].update(input, first_row)?;
            more.scores[k].update(input, first_row)?;
        }
        if more.scores[0].rows() != more.scores[1].rows()
            || inputs.iter().any(|input| !input.groups.is_empty())
        {
            return Err(unlike());
        }
        let options = both(|k| self.options[k].parsed())?;
        inputs[0].as_batch(first_row, &options[0], |first, _| {
            let added = inputs[1].as_batch(first_row, &options[1], |second, context| {
                let names = |piece: &Piece<'_, '_>| piece.input.parameters[0].1.names.clone();
                let are_alike = first.view.names.is_empty() || names(&first) == names(&second);
                if first.positions != second.positions || !are_alike {
                    return Err(unlike());
                }
                more.add_differences([&first, &second], context)
            });
            // The outer batch numbers the row anew.
            added.map(drop).map_err(|error| match error.row() {
                Some(row) => error.at_row(first.positions.partition_point(|&position| position < row)),
                None => error,
            })
        })?;
        self.merge(&more)
    }

    /// Adds the sums of later rows, which were made with the same score and options.
    pub fn merge(&mut self, later: &Self) -> Result<()> {
        let mut all = self.clone();
        for k in 0..2 {
            all.reports[k].merge(&later.reports[k])?;
            all.scores[k].merge(&later.scores[k])?;
        }
        all.differences.merge(&later.differences).map(|()| *self = all)
    }

    /// As [`ReportTotals::is_large`].
    pub fn is_large(&self) -> bool {
        self.reports.iter().all(ReportTotals::is_large)
    }

    fn of_subjects(
        &self,
        ours: Subject<'_, '_>,
        theirs: Subject<'_, '_>,
        context: &Context<'_>,
    ) -> Result<Comparison> {
        let quiet = context.silent();
        let first = ours.view;
        let second = theirs.view;
        let n = ours.rows();
        let sampled = compare(first, second, None, &self.score, &quiet)?;
        context.assume(format!(
            "the rows are summed in one pass; the difference after recalibrating is that of a sample of {}",
            sampled.n
        ));
        ours.design().iter().for_each(|design| context.assume(format!("the rows are {design}")));
        let mean = self.differences.estimate()?;
        let variance = (mean.standard_error.unwrap_or(0.0) * n as f64).powi(2);
        let expected =
            rare_losses::variance(&first.data, &second.data, &first.needed_scoring(&self.score, &quiet)?)?;
        let degrees = (ours.units()?.0 - 1.0).max(1.0);
        let score = |k: usize| match self.scores[k].estimate()?.result {
            Value::Estimate(score) => Ok(score),
            _ => Err(first.refuse(&self.score)),
        };
        let errors = [ours.kind().headline(&[], context)?, theirs.kind().headline(&[], context)?];
        let curves =
            [ours.kind().contents(&[], &quiet)?.figures, theirs.kind().contents(&[], &quiet)?.figures];
        let is_curve =
            |figure: &&Figure| !matches!(&figure.diagram, Diagram::Chart(chart) if chart.key != "coverage");
        let curves = curves.iter().zip(NAMES).map(|(all, name)| Some((name, all.iter().find(is_curve)?)));
        Ok(Comparison {
            n,
            paired: Difference::of_mean(
                mean.value,
                n,
                [variance, degrees],
                expected * n as f64 / sampled.n as f64,
            )?,
            scores: both(score)?,
            error_difference: error_difference(&errors, n),
            errors,
            figure: curves.collect::<Option<Vec<_>>>().and_then(|curves| Figure::overlay(&curves)),
            ..sampled
        })
    }

    /// The comparison on all rows so far.
    pub fn comparison(&self) -> Result<Answer<Comparison>> {
        self.reports[0].with_subject(|first, context| {
            let comparison =
                self.reports[1].with_subject(|second, _| self.of_subjects(first, second, &context))?;
            Ok(context.answer(comparison))
        })
    }
}
