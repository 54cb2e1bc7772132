//! The other diagrams as charts, and several charts side by side.

use super::chart::{CALIBRATED, OBSERVED, PREDICTED};
use super::figure::{Diagram, Figure};
use super::{Axis, Chart, Mark, NullDistribution, Panel, PitDiagram, PitPoint, Reliability, ReliabilityBin};
use super::{Scale, Series};
use crate::base::number::Short;
use crate::estimator::Span;

/// The frequency of fewer rows is mostly 0 or 1 by chance, and a line through it would show that as a trend.
const FEWEST_JOINED: usize = 5;
/// Counts that differ by more than this factor get a logarithmic axis.
const UNEVEN: usize = 30;
/// One point shows a fault on its own if it lies this many times as far from its range's middle as the range reaches.
/// For a normal point that is 2.6 standard errors, which one of ten passes less than one time in ten.
const CLEARLY: f64 = 4.0 / 3.0;
/// A gap of a smaller share of the axis hides behind its own mark, as those of very many rows do.
const VISIBLE: f64 = 0.03;

fn is_within(range: Span, value: f64) -> bool {
    (range.low..=range.high).contains(&value)
}

impl Reliability {
    /// The stretches of neighbouring bins that have rows enough to be joined.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Vec<(f64, f64)>> {
        let runs = self.bins.split(|bin| bin.count < FEWEST_JOINED).filter(|run| run.len() > 1);
        runs.map(|run| run.iter().map(|bin| (bin.mean_prediction, bin.frequency)).collect())
    }

    fn chart(&self) -> Chart {
        let bins = &self.bins;
        let all = bins.iter().flat_map(|bin| [bin.mean_prediction, bin.frequency, bin.calibrated_range.high]);
        let (least, largest) = all
            .filter(|&end| end > 0.0)
            .fold((1.0, 1e-6), |(least, largest), end| (end.min(least), end.max(largest)));
        // Rare events would crowd into a corner of the unit square.
        let (scale, ends) = match self.spans_decades() {
            true => (Scale::Logarithmic, [least, largest]),
            false => (Scale::Linear, [0.0, if largest > 0.5 { 1.0 } else { largest }]),
        };
        let points = |is_inside: bool| {
            let chosen =
                bins.iter().filter(move |bin| is_within(bin.calibrated_range, bin.frequency) == is_inside);
            chosen.map(|bin| (bin.mean_prediction, bin.frequency))
        };
        let bar =
            |bin: &ReliabilityBin| [bin.mean_prediction, bin.calibrated_range.low, bin.calibrated_range.high];
        let mut series = vec![
            Series::ranges(CALIBRATED, bins.iter().map(bar)),
            Series::new("ideal", Mark::Ideal, ends.map(|end| (end, end))),
        ];
        series.extend(self.lines().map(|line| Series::new("", Mark::Line, line).coloured(0)));
        series.push(Series::new("observed", Mark::Points, points(true)));
        series.push(Series::new("outside", Mark::Alerts, points(false)));

        let counts = || bins.iter().map(|bin| bin.count);
        let rows = match counts().max() > counts().min().map(|fewest| fewest.saturating_mul(UNEVEN)) {
            true => Axis::new("Rows (log)", Scale::Logarithmic),
            false => Axis::new("Rows", Scale::Linear),
        };
        let counts = bins.iter().map(|bin| (bin.mean_prediction, bin.count as f64));
        let caption = "Below the diagonal, the event occurs less often than predicted. About one bin in twenty leaves \
                       its bar by chance.";
        let edge =
            if scale == Scale::Logarithmic { " On these logarithmic axes, 0 lies on the edge." } else { "" };
        Chart::new("reliability", format!("{caption}{edge}"), Axis::new(PREDICTED, scale))
            .panel(Axis::new(OBSERVED, scale), series)
            .panel(rows, vec![Series::new("", Mark::Bars, counts)])
    }
}

impl PitDiagram {
    fn chart(&self) -> Chart {
        let count = self.bins.len() as f64;
        let bar = |bin: &PitPoint| (bin.level - 0.5 / count, bin.frequency * count);
        // Point masses give each bin a band of its own.
        let step = |bin: &PitPoint| {
            let Span { low, high } = bin.calibrated_range;
            [-0.499, 0.499].map(|side| [bar(bin).0 + side / count, low * count, high * count])
        };
        let outside = self.bins.iter().filter(|bin| !is_within(bin.calibrated_range, bin.frequency));
        let histogram = vec![
            Series::new("observed", Mark::Bars, self.bins.iter().map(bar)),
            Series::band(CALIBRATED, self.bins.iter().flat_map(step)),
            Series::new("ideal", Mark::Ideal, [(0.0, 1.0), (1.0, 1.0)]),
            Series::new("outside", Mark::Alerts, outside.map(bar)),
        ];
        let band = self
            .curve
            .iter()
            .map(|point| [point.level, point.calibrated_range.low, point.calibrated_range.high]);
        let line = self.curve.iter().map(|point| (point.level, point.frequency));
        let curve = vec![
            Series::band(CALIBRATED, [[0.0; 3]].into_iter().chain(band)),
            Series::new("ideal", Mark::Ideal, [(0.0, 0.0), (1.0, 1.0)]),
            Series::new("observed", Mark::Line, [(0.0, 0.0)].into_iter().chain(line)),
        ];
        let caption = "A U-shaped histogram means predictions that are too narrow, a hump too wide, and a slope biased.";
        Chart::new("pit", caption, Axis::new("PIT value", Scale::Linear))
            .panel(Axis::new("Density", Scale::Linear), histogram)
            .panel(Axis::new("Share up to it", Scale::Linear), curve)
    }
}

impl NullDistribution {
    fn chart(&self) -> Chart {
        let [first, last] = [self.edges.first(), self.edges.last()].map(|edge| edge.copied().unwrap_or(0.0));
        // A value far outside would squeeze the histogram into a line, so it is drawn at the edge.
        let shown = self.statistic.max(first - 3.0 * (last - first)).min(last + 3.0 * (last - first));
        let beyond = if shown == self.statistic { "" } else { ", off the scale" };
        let observed =
            format!("observed {}{beyond} (p = {})", Short::new(self.statistic), Short::new(self.p_value));
        let bars = self
            .edges
            .windows(2)
            .zip(&self.counts)
            .map(|(ends, &count)| ((ends[0] + ends[1]) / 2.0, count as f64));
        let top = self.counts.iter().max().map_or(1.0, |&most| most as f64);
        let series = vec![
            Series::new("if calibrated", Mark::Bars, bars),
            Series::new(&observed, Mark::Rival, [(shown, 0.0), (shown, top)]),
        ];
        let caption = "The test statistic of calibrated redraws, beside the observed one.";
        Chart::new("null", caption, Axis::new("Test statistic", Scale::Linear))
            .panel(Axis::new("Resamples", Scale::Linear), series)
    }
}

impl Diagram {
    /// Any but the triangle.
    pub(crate) fn charted(&self) -> Option<Chart> {
        match self {
            Self::Reliability(diagram) => Some(diagram.chart()),
            Self::Pit(diagram) => Some(diagram.chart()),
            Self::Null(diagram) => Some(diagram.chart()),
            Self::Chart(chart) => Some(chart.clone()),
            Self::Simplex(_) => None,
        }
    }
}

impl Panel {
    /// Whether two points visibly leave their ranges under calibration, or one does clearly.
    fn stands_out(&self) -> bool {
        let Some(ranges) = self.series.iter().find(|series| series.name == CALIBRATED) else { return false };
        let even = |y: f64| if self.y.scale == Scale::Logarithmic { y.log10() } else { y };
        let heights = self.series.iter().flat_map(|series| series.y.iter().chain(&series.low));
        let base = self.series.iter().any(|series| series.mark == Mark::Bars).then_some(0.0);
        let heights = heights.map(|&y| even(y)).chain(base).filter(|y| y.is_finite());
        let span = heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min);
        // Nothing, for a point that seems to lie on the ideal.
        let is_clear = |(&x, &y): (&f64, &f64)| {
            let distance = |k: &usize| (ranges.x[*k] - x).abs();
            let k = (0..ranges.x.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            let middle = (ranges.low[k] + ranges.y[k]) / 2.0;
            let is_visible = (even(y) - even(middle)).abs() > VISIBLE * span;
            is_visible.then_some((y - middle).abs() > CLEARLY * (ranges.y[k] - middle))
        };
        let alerts = self.series.iter().filter(|series| series.mark == Mark::Alerts);
        let seen: Vec<bool> =
            alerts.flat_map(|alerts| alerts.x.iter().zip(&alerts.y)).filter_map(is_clear).collect();
        seen.len() > 1 || seen.contains(&true)
    }
}

impl Figure {
    /// Whether a reader would see in it that something is off.
    pub(crate) fn stands_out(&self) -> bool {
        self.diagram.charted().is_some_and(|chart| {
            let main = if chart.is_grid() { chart.panels.len() } else { 1 };
            chart.panels.iter().take(main).any(Panel::stands_out)
        })
    }

    /// The main panels of figures of one kind, each under its name, on the same axes.
    pub(crate) fn grid(title: String, figures: &[(&str, &Self)], note: &str) -> Option<Self> {
        let charts: Vec<Chart> =
            figures.iter().map(|each| each.1.diagram.charted()).collect::<Option<_>>()?;
        let first = charts.first().filter(|first| charts.iter().all(|chart| chart.key == first.key))?;
        let is_alike =
            |chart: &Chart| !chart.is_grid() && !chart.panels.is_empty() && chart.x.names == first.x.names;
        if !charts.iter().all(is_alike) {
            return None;
        }
        let common = |axis: fn(&Chart) -> &Axis| match charts
            .iter()
            .all(|chart| axis(chart).scale == axis(first).scale)
        {
            true => axis(first).clone(),
            false => Axis { scale: Scale::Linear, ..axis(first).clone() },
        };
        let y = common(|chart| &chart.panels[0].y);
        let panel = |((name, _), chart): (&(&str, &Self), &Chart)| Panel {
            title: (*name).into(),
            y: y.clone(),
            series: chart.panels[0].series.clone(),
        };
        let chart = Chart {
            panels: figures.iter().zip(&charts).map(panel).collect(),
            ..Chart::new("panels", format!("{note} {}", first.caption), common(|chart| &chart.x))
        };
        Some(Self { title, diagram: Diagram::Chart(chart) })
    }
}
