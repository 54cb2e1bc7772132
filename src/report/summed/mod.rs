//! The report on large data, from sums that take one pass and can be merged.
//!
//! | Part | Job |
//! |---|---|
//! | `scores`, `amounts`, `shares` | What the report sums beyond the test's own sums |
//! | `sample` | The rows for what needs them all at once |
//! | `classes`, `line` | From those to errors, measures and diagrams |
//! | `totals`, `stream` | Inputs in batches |

mod amounts;
mod classes;
mod line;
mod sample;
mod scores;
mod shares;
mod stream;
mod totals;

use amounts::Amounts;
use scores::Scored;
use serde::{Deserialize, Serialize};
use shares::Shares;
pub(crate) use stream::Stream;
pub use totals::ReportTotals;

use super::build::tell_reason;
use super::{Report, contents, tolerance};
use crate::Result;
use crate::analysis::{Analysis, Context, Figure, View};
use crate::base::flag::flag;
use crate::estimator::Estimate;
use crate::hypothesis::TestResult;
use crate::hypothesis::exact::Settings;
use crate::hypothesis::exact::summed::{Batch, ByKind, Outcomes, Summed};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Sums {
    test: Summed,
    scores: Vec<Scored>,
    /// These two stay empty for classes.
    amounts: Amounts,
    shares: Shares,
}

fn from_sample(figure: Figure, sample: &View<'_>) -> Figure {
    Figure { title: format!("{} (a sample of {} rows)", figure.title, sample.data.len()), ..figure }
}

impl Sums {
    /// Adds rows that have these positions among all, to sums that may have none yet.
    fn add(
        sums: &mut Option<Self>,
        view: &View<'_>,
        positions: Vec<usize>,
        context: &Context<'_>,
    ) -> Result<()> {
        let (batch, context) = (Batch::new(view.data.rows(), positions)?, context.silent());
        let (scorings, bins) = (contents::scorings(view, &context), context.options.bins.uniform());
        let this = sums.get_or_insert_with(|| {
            let (amounts, shares) = Default::default();
            Self {
                test: Summed::new(&batch, bins),
                scores: vec![Scored::default(); scorings.len()],
                amounts,
                shares,
            }
        });
        this.test.add(&batch)?;
        for (scored, (name, scoring)) in this.scores.iter_mut().zip(&scorings) {
            scored.add(name, scoring, view, &batch)?;
        }
        if let Outcomes::Line(pits) = &batch.outcomes {
            this.amounts.add(view, &batch.seats);
            this.shares.add(pits, &batch, context.options.bins.count());
        }
        Ok(())
    }

    fn is_whole(&self) -> bool {
        self.test.is_whole()
            && match self.test.sums {
                ByKind::Classes(_) => !self.scores.is_empty(),
                ByKind::Line(_) => self.shares.is_whole(),
            }
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        self.test.merge(&other.test)?;
        self.scores.iter_mut().zip(&other.scores).for_each(|(ours, theirs)| ours.merge(theirs));
        self.amounts.merge(&other.amounts);
        self.shares.merge(&other.shares);
        Ok(())
    }

    /// For rows that are all at hand. Also gives their sample.
    pub(super) fn of_view<'a>(
        analysis: &Analysis<'_>,
        view: &View<'a>,
        context: &Context<'_>,
    ) -> Result<(Self, View<'a>)> {
        let (options, positions) =
            (context.options, |rows: Vec<usize>| rows.into_iter().map(|row| analysis.source(row)).collect());
        let add = |view: &View<'_>, rows: Vec<usize>, lane: &mut Option<Self>| {
            Self::add(lane, view, positions(rows), &Context::new(options))
        };
        Ok((
            view.in_pieces(&add, Self::merge)?,
            sample::of_view(view, &|row| analysis.source(row), context.seed)?,
        ))
    }

    pub(super) fn test(
        &self,
        draws: usize,
        level: f64,
        class_names: &[String],
        context: &Context<'_>,
    ) -> Result<TestResult> {
        self.test.test(Settings { draws, seed: context.seed, level, class_names })
    }

    pub(super) fn design(&self) -> Option<String> {
        let census = &self.test.census;
        (!census.is_plain()).then(|| census.in_words())
    }

    /// Adds all that follows the test.
    pub(super) fn complete(
        &self,
        mut report: Report,
        sample: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Report> {
        let (census, mut reasons) = (&self.test.census, Vec::new());
        let (view, sampled) = match &self.test.sums {
            ByKind::Classes(sums) => classes::fill(&mut report, sums, self, sample, context, &mut reasons)?,
            ByKind::Line(sums) => {
                (sample.clone(), line::fill(&mut report, sums, self, sample, context, &mut reasons)?)
            }
        };
        context.assume(format!(
            "so many rows are summed in one pass, for a large-sample test; {} holds and redraws them all",
            flag("redraw-all")
        ));
        context.assume(format!("from a sample of {} rows: {sampled}", sample.data.len()));
        tell_reason(reasons.into_iter().next().map(crate::Error::without_row), context);
        contents::add_skce(&mut report, sample, context)?;
        for error in report.errors.iter_mut().filter(|error| error.n < report.n) {
            error.name.insert_str(0, "sample's ");
            error.label = error.label.take().map(|label| format!("sample's {label}"));
        }
        for (scored, (name, scoring)) in self.scores.iter().zip(contents::scorings(sample, context)) {
            report.scores.extend(scored.estimate(name, &scoring, census, sample, context));
            report.zero_probability += if name == "log-loss" { scored.infinite() } else { 0 };
        }
        // A sample can show that an error is beyond the tolerance. Its upper bound would only stand in the way.
        let limit = tolerance::asked(context)?.unwrap_or(1.0);
        let counts =
            |error: &&Estimate| error.n == report.n || error.bounds.is_some_and(|bounds| bounds.low > limit);
        let errors: Vec<Estimate> = report.errors.iter().filter(counts).cloned().collect();
        let units = (!census.is_plain()).then_some(census.units()?.count);
        report.conclude(&errors, units, &view, context).map(|()| report)
    }
}
