//! Where one coordinate's outcomes fall in their predictions, from the rows or from sums of them.

use super::super::errors::{of_gaps, steady};
use super::super::sums::ByKind;
use super::super::{Coverage, Subject};
use super::OnTheLine;
use super::probes::{LOCATION, SCALE};
use super::shares::TENTHS;
use super::sums::{FIFTHS, QUARTERS};
use crate::Result;
use crate::ability::{Band, Pits, histogram};
use crate::base::parallel;
use crate::binning::{Bin, Gaps};
use crate::context::Context;
use crate::design::Census;
use crate::diagram::figure::{Diagram, Figure};
use crate::estimator::{Aggregate, Estimate, Span};
use crate::family::Univariate;
use crate::numeric::summary::{Moments, quantile, sorted};
use crate::view::View;

/// Up to so many independent rows an error's range comes from redraws. With more, each cell's count is as good as normal.
const REDRAWN: usize = 3000;
/// The central intervals that a report shows, with the levels of their ends.
const INTERVALS: [(f64, [f64; 2]); 3] = [(0.5, [0.25, 0.75]), (0.8, [0.1, 0.9]), (0.95, [0.025, 0.975])];
/// Quantiles can be slow, so the intervals' widths are those of at most so many rows.
const WIDTHS: usize = 20_000;

enum Source<'s> {
    Rows(Pits),
    Sums(&'s OnTheLine, &'s Census),
}

pub(super) struct Margin<'s, 'a> {
    subject: Subject<'s, 'a>,
    /// Unless it is the only coordinate.
    k: Option<usize>,
    source: Source<'s>,
}

/// The rows in each fifth of one axis of their predictions, which no redraw changes. Ties stay together.
pub(super) fn fifths(view: &View<'_>, axis: usize) -> Result<Vec<Vec<usize>>> {
    let rows = view.data.rows();
    let values = parallel::rows(rows.len(), 100.0, |row| {
        Ok(match (rows.members(row), rows.line(row)) {
            (Some(members), _) => {
                let pool = Moments::of(&sorted([&members[..], &rows.outcome(row)].concat()));
                if axis == LOCATION { pool.mean() } else { pool.variance() }
            }
            (_, Some(p)) if axis == LOCATION => p.location(),
            (_, Some(p)) => p.spread(),
            _ => rows.prediction(row).get(axis).copied().unwrap_or(0.0),
        })
    })?;
    let order = sorted(values.clone());
    // As for summed cells, equal values go where the middle one of them does.
    let fifth = |value: f64| {
        let ranks = order.partition_point(|&x| x < value) + order.partition_point(|&x| x <= value);
        (FIFTHS * (ranks / 2) / order.len()).min(FIFTHS - 1)
    };
    let edges: Vec<(f64, usize)> = (1..FIFTHS)
        .map(|k| quantile(&order, k as f64 / FIFTHS as f64))
        .map(|edge| (edge, fifth(edge)))
        .collect();
    let mut sets = vec![Vec::new(); FIFTHS];
    for (row, &value) in values.iter().enumerate() {
        let tied = edges.iter().find(|edge| edge.0 == value).map(|edge| edge.1);
        sets[tied.unwrap_or_else(|| edges.iter().filter(|edge| edge.0 < value).count())].push(row);
    }
    sets.retain(|rows| !rows.is_empty());
    Ok(sets)
}

/// The error of independent rows in `cells` equal cells within each set, with its range from redraws.
fn redrawn(pits: &Pits, sets: &[Vec<usize>], cells: usize, context: &Context<'_>) -> Result<Estimate> {
    let divergence = context.options.bins.divergence();
    let flat = vec![1.0 / cells as f64; cells];
    let shares = |intervals: &[[f64; 2]], rows: &[usize]| -> Vec<f64> {
        let counts = histogram(rows.iter().map(|&row| &intervals[row]), cells);
        counts.iter().map(|count| count / rows.len() as f64).collect()
    };
    let error = |intervals: &[[f64; 2]]| {
        let of_set =
            |rows: &Vec<usize>| divergence.between(&shares(intervals, rows), &flat) * rows.len() as f64;
        vec![steady(sets.iter().map(of_set).sum::<f64>() / intervals.len() as f64)]
    };
    let mut gaps = Gaps::new(cells);
    for rows in sets {
        let frequency = &shares(pits.observed(), rows);
        gaps.push(Bin { count: rows.len(), weight: rows.len() as f64, prediction: &flat, frequency });
    }
    Ok(Estimate {
        bounds: Aggregate::Mean.bounds(&gaps, &divergence)?,
        calibrated_range: Span::central(&sorted(pits.of_redraws(context.seed, &error)?.concat())),
        ..Estimate::new("", error(pits.observed())[0], pits.observed().len())
    })
}

impl<'s, 'a> Margin<'s, 'a> {
    pub(super) fn new(subject: Subject<'s, 'a>, k: usize, context: &Context<'_>) -> Result<Self> {
        let source = match summed(subject) {
            Some((sums, census)) => Source::Sums(sums, census),
            _ => Source::Rows(subject.view.pits(k, context)?),
        };
        Ok(Self { subject, k: (subject.view.data.rows().dimension() > 1).then_some(k), source })
    }

    /// How far the histogram of PIT values is from flat: in all rows, or on average over the fifths of an axis.
    fn unevenness(&self, axis: Option<usize>, context: &Context<'_>) -> Result<Estimate> {
        let view = self.subject.view;
        let gaps = match (&self.source, axis) {
            (Source::Sums(sums, census), None) => sums.shares.in_tenths(census),
            (Source::Sums(sums, census), Some(axis)) => sums.test.local_gaps(axis, census),
            (Source::Rows(pits), _) => {
                let (sets, cells) = match axis {
                    None => (vec![(0..view.data.len()).collect()], TENTHS),
                    Some(axis) => (fifths(&view.coordinate(self.k.unwrap_or(0))?, axis)?, QUARTERS),
                };
                if view.data.design().is_plain() && view.data.len() <= REDRAWN {
                    return redrawn(pits, &sets, cells, context);
                }
                pits.gaps(view.data.design(), Some(&sets), cells, false)?
            }
        };
        of_gaps(&gaps, &context.options.bins.divergence(), self.subject.rows(), context.seed)
    }

    fn name(&self) -> String {
        match self.k {
            Some(k) => format!("PIT error of coordinate {k}"),
            None if self.subject.view.data.rows().is_ensemble() => "rank histogram error".into(),
            None => "PIT error".into(),
        }
    }

    pub(super) fn error(&self, context: &Context<'_>) -> Result<Estimate> {
        let conventions = format!("ten equal cells, {}", context.options.bins.divergence().name());
        Ok(self.unevenness(None, context)?.called("pit-error", &self.name(), &conventions))
    }

    /// Along the axis on which it can be larger.
    pub(super) fn local_error(&self, context: &Context<'_>) -> Result<Estimate> {
        let along = |axis: usize, name: &str| {
            let divergence = context.options.bins.divergence().name();
            let conventions = format!("four equal cells within fifths of the predicted {name}, {divergence}");
            let label = format!("local {}", self.name());
            self.unevenness(Some(axis), context)
                .map(|error| error.called("local-pit-error", &label, &conventions))
        };
        let height = |error: &Estimate| error.bounds.map_or(error.value, |bounds| bounds.high);
        let by_location = along(LOCATION, "location")?;
        let by_spread = along(SCALE, "spread")?;
        Ok(if height(&by_spread) > height(&by_location) { by_spread } else { by_location })
    }

    pub(super) fn figure(&self, context: &Context<'_>) -> Result<Figure> {
        match &self.source {
            Source::Rows(pits) => self.subject.view.pit_figure(pits, self.k, context),
            Source::Sums(sums, census) => {
                Ok(self.subject.view.titled_pit(Diagram::Pit(sums.shares.diagram(census)?), self.k))
            }
        }
    }

    /// The share of the outcomes in a band, and its expectation.
    fn share(&self, band: Band) -> [f64; 2] {
        let data = &self.subject.view.data;
        match &self.source {
            Source::Sums(sums, _) => sums.test.share(band),
            Source::Rows(pits) => [
                data.design().mean(data.len(), |row| pits.event(row, band).0.into()),
                data.design().mean(data.len(), |row| pits.event(row, band).1),
            ],
        }
    }

    /// The mean width of the central intervals in some rows.
    fn width(&self, sample: &[usize], [low, high]: [f64; 2]) -> Result<Option<f64>> {
        let view = self.subject.view;
        let rows = view.data.rows();
        let weight = |row: usize| rows.design().weight(row);
        let of_row = |row: usize| rows.line(row).map_or(f64::NAN, |p| p.quantile(high) - p.quantile(low));
        let widths = parallel::rows(sample.len(), 2000.0, |k| Ok(weight(sample[k]) * of_row(sample[k])))?;
        let mean = widths.iter().sum::<f64>() / sample.iter().copied().map(weight).sum::<f64>();
        Ok(Some(mean).filter(|mean| mean.is_finite() && !view.is_pit))
    }

    pub(super) fn coverage(&self) -> Result<Vec<Coverage>> {
        let sample = self.subject.view.data.rows().representative(WIDTHS)?;
        let of_interval = |(level, [low, high]): (f64, [f64; 2])| {
            let [below, above] = [Band::Below(low), Band::Above(high)].map(|band| self.share(band));
            Ok(Coverage {
                level,
                width: self.width(&sample, [low, high])?,
                frequency: self.share(Band::Within(low, high))[0],
                below: Some(below[0]),
                above: Some(above[0]),
                expected_below: Some(Coverage::rounded(below[1])),
                expected_above: Some(Coverage::rounded(above[1])),
            })
        };
        INTERVALS.into_iter().map(of_interval).collect()
    }
}

/// The sums of all rows, if the view holds only a sample.
pub(super) fn summed<'s>(subject: Subject<'s, '_>) -> Option<(&'s OnTheLine, &'s Census)> {
    let all = subject.sums?;
    let ByKind::Line(sums) = &all.own else { return None };
    Some((sums, all.census()))
}
