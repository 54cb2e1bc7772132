//! What a report shows and says of quantile forecasts.

use super::super::errors::{level_chart, of_gaps};
use super::super::{
    Contents, Coverage, Named, Remedy, Reported, Subject, Summary, Unseen, Worded, coordinates,
};
use super::Forecasts;
use super::probes::USUAL_TAILS;
use super::scores;
use super::sums::Cells;
use crate::ability::Rounding;
use crate::base::number::Short;
use crate::binning::{Bin, Gaps};
use crate::context::Context;
use crate::design::{Running, Term};
use crate::diagram::figure::{Diagram, Figure};
use crate::estimator::{Estimate, Span};
use crate::family::Quantiles;
use crate::finding::{Finding, FindingKind};
use crate::kernel::TotalVariation;
use crate::{Dataset, Result, limits};

/// Of the outcomes that have one of these cells for their first, or with an `end` of 1 for their last.
fn weight(cells: &[[f64; 2]], end: usize) -> f64 {
    cells.iter().map(|cell| cell[end]).sum()
}

/// From the first and the last cell of each row.
fn tallied(data: &Dataset<Quantiles>, rows: &[[usize; 2]]) -> Cells {
    let mut cells = vec![[0.0; 2]; data.predictions()[0].levels.len() + 1];
    for (row, own) in rows.iter().enumerate() {
        (0..2).for_each(|end| cells[own[end]][end] += data.design().weight(row));
    }
    cells
}

/// The gap at each level in `n` rows. Outcomes on a quantile are shared out so as to come nearest to its level, and for each
/// level this also gives the part of those that count as below it.
fn nearest(cells: &Cells, levels: &[f64], n: usize) -> (Gaps, Vec<f64>) {
    let mut gaps = Gaps::new(1);
    let of_level = |(k, &level): (usize, &f64)| {
        let [up_to, below] = [0, 1].map(|end| weight(&cells[..=k], end) / weight(cells, end));
        let share = level.max(below).min(up_to);
        gaps.push(Bin { count: n, weight: 1.0, prediction: &[level], frequency: &[share] });
        if up_to > below { (share - below) / (up_to - below) } else { 0.0 }
    };
    let shifts = levels.iter().enumerate().map(of_level).collect();
    (gaps, shifts)
}

/// Of the central intervals that the levels give, those nearest to 50%, 80% and 95%.
fn coverage(data: &Dataset<Quantiles>, cells: &Cells) -> Vec<Coverage> {
    let (first, levels) = (&data.predictions()[0], &data.predictions()[0].levels);
    let pairs = (0..levels.len())
        .filter_map(|k| Some((k, first.position(1.0 - levels[k]).filter(|&other| other > k)?)));
    let nearest = |tail: f64| {
        pairs.clone().min_by(|a, b| (levels[a.0] - tail).abs().total_cmp(&(levels[b.0] - tail).abs()))
    };
    let mut chosen: Vec<(usize, usize)> = USUAL_TAILS.into_iter().filter_map(nearest).collect();
    chosen.dedup();
    let of_pair = |(low, high): (usize, usize)| {
        let width = |row: usize| data.predictions()[row].values[high] - data.predictions()[row].values[low];
        let all = weight(cells, 0);
        let [below, above] = [weight(&cells[..=low], 1) / all, weight(&cells[high + 1..], 0) / all];
        let is_bounded =
            data.predictions().iter().all(|p| p.values[high].max(-p.values[low]) <= limits::MAGNITUDE);
        Coverage {
            level: Coverage::rounded(levels[high] - levels[low]),
            frequency: (weight(&cells[..=high], 0) - weight(&cells[..=low], 1)).max(0.0) / all,
            below: Some(below),
            above: Some(above),
            expected_below: Some(levels[low]),
            expected_above: Some(levels[low]),
            width: is_bounded.then(|| data.design().mean(data.len(), width)),
        }
    };
    chosen.into_iter().map(of_pair).collect()
}

impl<'v, 'a> Forecasts<'v, 'a> {
    fn subject(&self) -> Subject<'v, 'a> {
        Subject { view: self.view, sums: self.sums }
    }

    fn rounding(&self) -> Result<Option<Rounding>> {
        Ok(self.view.holding(self.data.clone().into()).unrounded_at(&|row| row)?.1)
    }

    /// What the rounding of the outcomes hides, and the share of the outcomes whose side of a quantile it leaves open.
    pub(super) fn hidden(&self, context: &Context<'_>) -> Result<Option<(String, f64)>> {
        let Some(step) = self.rounding()?.and_then(Rounding::step) else { return Ok(None) };
        let cells = self.unrounded(context)?.map(20.0, |p, &y| Ok(p.cells(y)))?;
        let open = self.data.design().mean(cells.len(), |row| (cells[row][1] - cells[row][0]) as f64);
        let text = format!(
            "an outcome within {} of a quantile may lie on either side of it",
            Short::precise(step / 2.0)
        );
        context.assume(format!("{text}, so only larger faults can show"));
        Ok(Some((text, open / self.data.predictions()[0].levels.len() as f64)))
    }

    fn score(&self, context: &Context<'_>) -> Result<Option<Estimate>> {
        let name = scores::usual(self.given);
        let Some((sums, census)) = self.summed() else { return self.own(self.view, name, context) };
        let Some(scoring) = self.scoring(name, context)? else { return Ok(None) };
        let score = sums.score.estimate(&scoring, census, self.view)?.keyed(name);
        let weight = census.mean_weight() * census.rows() as f64;
        let parts = sums.parts.iter().filter(|_| score.value.is_finite());
        Ok(Some(Estimate { parts: parts.map(|(part, sum)| (part.clone(), sum / weight)).collect(), ..score }))
    }

    /// Also whether any outcome equals a quantile.
    fn gaps(&self, context: &Context<'_>) -> Result<(Gaps, bool)> {
        let (n, design, levels) = (self.data.len(), self.data.design(), &self.data.predictions()[0].levels);
        let cells = self.unrounded(context)?.map(20.0, |p, &y| Ok(p.cells(y)))?;
        if let Some((sums, census)) = self.summed() {
            let (gaps, _) = nearest(&sums.cells[1], levels, census.rows());
            return Ok((gaps.under(Running::sums(&sums.gaps, census.is_clustered())), sums.has_equals));
        }
        let (gaps, shifts) = nearest(&tallied(&self.data, &cells), levels, n);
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
        let mut error = of_gaps(&gaps, &TotalVariation, self.subject().rows(), context.seed)?.called(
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
        let mut caption = caption.to_owned();
        if let Some((hidden, open)) = self.hidden(context)? {
            error.bounds = error.bounds.map(|span| Span { high: span.high + open, ..span });
            caption += &format!(" Each point is as near to 0 as the rounding allows: {hidden}.");
        }
        let chart = level_chart(&gaps, [&caption, "Level of the quantile"])?;
        Ok((error, self.view.titled("Coverage of the quantiles", Diagram::Chart(chart))))
    }
}

impl Reported for Forecasts<'_, '_> {
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents> {
        let (error, figure) = self.error(context)?;
        let Summary { scores, coverage, .. } = self.summary(context)?;
        let own = findings.first().map(|first| self.of_fault(first, &context.silent())).transpose()?;
        let figures =
            own.flatten().map(|own| self.subject().of_rows(own)).into_iter().chain([figure]).collect();
        let sampled = vec!["the intervals' widths"];
        Ok(Contents { errors: vec![error], figures, scores, coverage, sampled, ..Contents::default() })
    }

    fn headline(&self, _: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        Ok(self.error(context)?.0)
    }

    fn diagram(&self, context: &Context<'_>) -> Result<Option<Figure>> {
        Ok(Some(self.error(context)?.1))
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        let cells = match self.summed() {
            Some((sums, _)) => &sums.cells[0],
            None => &tallied(&self.data, &self.data.map(20.0, |p, &y| Ok(p.cells(y)))?),
        };
        Ok(Summary {
            scores: Vec::from_iter(self.score(context)?),
            coverage: coverage(&self.data, cells),
            events: None,
        })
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
        // An outcome may have lain anywhere in its step, and counts for the forecast.
        let slack = self.rounding()?.map_or(0.0, |rounding| rounding.in_spreads() / 2.0);
        coordinates::unseen(self.subject(), [errors + slack * worth.sqrt(), worth], place, false)
    }

    fn unjudged(&self, context: &Context<'_>) -> Result<Option<(String, f64)>> {
        Ok(self.hidden(context)?.map(|(text, open)| (format!("By the rounding, {text}."), open / 2.0)))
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
