//! What a report shows and says of quantile forecasts.

use super::super::errors::{level_chart, of_gaps};
use super::super::{
    Contents, Coverage, Named, Remedy, Reported, Subject, Summary, Unseen, Worded, coordinates,
};
use super::Forecasts;
use super::probes::USUAL_TAILS;
use crate::binning::{Bin, Gaps};
use crate::context::Context;
use crate::design::Term;
use crate::diagram::figure::{Diagram, Figure};
use crate::estimator::{Estimate, Span};
use crate::family::Quantiles;
use crate::finding::{Finding, FindingKind};
use crate::kernel::TotalVariation;
use crate::{Dataset, Result, limits};

/// Of the central intervals that the levels give, those nearest to 50%, 80% and 95%.
fn coverage(data: &Dataset<Quantiles>) -> Vec<Coverage> {
    let (first, levels) = (&data.predictions()[0], &data.predictions()[0].levels);
    let pairs = (0..levels.len())
        .filter_map(|k| Some((k, first.position(1.0 - levels[k]).filter(|&other| other > k)?)));
    let nearest = |tail: f64| {
        pairs.clone().min_by(|a, b| (levels[a.0] - tail).abs().total_cmp(&(levels[b.0] - tail).abs()))
    };
    let mut chosen: Vec<(usize, usize)> = USUAL_TAILS.into_iter().filter_map(nearest).collect();
    chosen.dedup();
    let of_pair = |(low, high): (usize, usize)| {
        let mean = |of: fn(f64, f64, f64) -> f64| {
            let of_row = |row: usize| {
                of(
                    data.predictions()[row].values[low],
                    data.targets()[row],
                    data.predictions()[row].values[high],
                )
            };
            data.design().mean(data.len(), of_row)
        };
        let is_bounded =
            data.predictions().iter().all(|p| p.values[high].max(-p.values[low]) <= limits::MAGNITUDE);
        Coverage {
            level: Coverage::rounded(levels[high] - levels[low]),
            frequency: mean(|low, y, high| (low <= y && y <= high).into()),
            below: Some(mean(|low, y, _| (y < low).into())),
            above: Some(mean(|_, y, high| (y > high).into())),
            expected_below: Some(levels[low]),
            expected_above: Some(levels[low]),
            width: is_bounded.then(|| mean(|low, _, high| high - low)),
        }
    };
    chosen.into_iter().map(of_pair).collect()
}

impl Forecasts<'_, '_> {
    /// Also whether any outcome equals a quantile.
    fn gaps(&self, context: &Context<'_>) -> Result<(Gaps, bool)> {
        let (n, design, levels) = (self.data.len(), self.data.design(), &self.data.predictions()[0].levels);
        let cells = self.unrounded(context)?.map(20.0, |p, &y| Ok(p.cells(y)))?;
        let (mut gaps, mut shifts) = (Gaps::new(1), Vec::new());
        for (k, &level) in levels.iter().enumerate() {
            let [up_to, below] = [0, 1].map(|end| design.mean(n, |row| (cells[row][end] <= k).into()));
            // Outcomes on the quantile are shared out so as to come nearest to its level.
            let share = level.clamp(below.min(up_to), up_to);
            shifts.push(if up_to > below { (share - below) / (up_to - below) } else { 0.0 });
            gaps.push(Bin { count: n, weight: 1.0, prediction: &[level], frequency: &[share] });
        }
        let sums = design.sums(n, 1, levels.len(), &|row, out| {
            let [first, last] = cells[row];
            for (k, level) in levels.iter().enumerate() {
                let below = if last <= k { 1.0 } else { shifts[k] * f64::from(first <= k) };
                out[k] = Term::new(below - level, level * (1.0 - level));
            }
            0
        })?;
        Ok((gaps.under(sums), cells.iter().any(|[first, last]| first < last)))
    }

    pub(super) fn error(&self, context: &Context<'_>) -> Result<(Estimate, Figure)> {
        let (gaps, has_ties) = self.gaps(context)?;
        let conventions = "mean gap between a level and the share of outcomes below its quantile";
        let mut error = of_gaps(&gaps, &TotalVariation, self.data.len(), context.seed)?.called(
            "quantile-error",
            "quantile error",
            conventions,
        );
        if has_ties {
            context.assume("an outcome that equals a quantile counts for the forecast, so intervals may rightly hold more than their level");
            error.calibrated_range = error.calibrated_range.map(|range| Span { low: 0.0, ..range });
        }
        let caption = "The share of outcomes below each quantile, less its level. Points above 0 mean that the quantile is \
                       too high; points that fall from left to right mean intervals that are too narrow.";
        let chart = level_chart(&gaps, [caption, "Level of the quantile"])?;
        Ok((error, self.view.titled("Coverage of the quantiles", Diagram::Chart(chart))))
    }
}

impl Reported for Forecasts<'_, '_> {
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents> {
        let (error, figure) = self.error(context)?;
        let Summary { scores, coverage, .. } = self.summary(context)?;
        let own = findings.first().map(|first| self.of_fault(first, &context.silent())).transpose()?;
        let figures = own.flatten().into_iter().chain([figure]).collect();
        Ok(Contents { errors: vec![error], figures, scores, coverage, ..Contents::default() })
    }

    fn headline(&self, _: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        Ok(self.error(context)?.0)
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        let score =
            self.own(self.view, if self.unpaired().is_some() { "pinball" } else { "wis" }, context)?;
        Ok(Summary { scores: Vec::from_iter(score), coverage: coverage(&self.data), events: None })
    }
}

impl Worded for Forecasts<'_, '_> {
    fn unseen(&self, errors: f64, worth: f64, _: &Context<'_>) -> Result<Unseen> {
        let edges = [&[0.0], &self.data.predictions()[0].levels[..], &[1.0]].concat();
        let place = |row: usize| {
            let [first, last] = self.data.predictions()[row].cells(self.data.targets()[row]);
            (edges[first] + edges[last + 1]) / 2.0
        };
        let place = self.data.design().is_dependent().then_some(&place as _);
        coordinates::unseen(Subject { view: self.view, sums: None }, [errors, worth], place, false)
    }

    fn gap(&self) -> &'static str {
        "the mean gap between a level and a row's true chance to fall below that quantile"
    }

    fn meaning(&self, _: &str) -> &'static str {
        "It is the mean gap between a quantile's level and the share of outcomes below it."
    }

    fn remedy(&self, fault: FindingKind) -> Option<Remedy> {
        match fault {
            FindingKind::BiasedUp | FindingKind::BiasedDown => Some(Remedy::Map("a change of level")),
            FindingKind::TooNarrow | FindingKind::TooWide => Some(Remedy::Map("a change of width")),
            _ => None,
        }
    }
}
