//! Charts of what one finding measures.

use super::chart::{INTERVAL, shortened};
use super::figure::{Diagram, Figure};
use super::{Axis, Chart, Mark, Scale, Series};
use crate::Result;
use crate::engine::NO_CHANCE;
use crate::finding::{Finding, FindingKind};
use crate::search::range_names;

const KEY: &str = "finding";
/// An axis is cut into about so many ranges, whose names still fit below it.
const RANGES: usize = 6;
/// Half of what a range takes of the axis.
const HALF: f64 = 0.45;
/// The colours of the ranges, and of what the finding names.
const EACH: usize = 0;
const NAMED: usize = 1;

/// A measure along one number of the predictions.
pub(crate) struct Profile<'p> {
    /// That number and the measure, in words.
    pub(crate) labels: [String; 2],
    /// The measure of calibrated predictions.
    pub(crate) ideal: f64,
    /// Where the number can be cut, at about even shares of the rows.
    pub(crate) edges: &'p [f64],
    /// For the rows above one end and up to the other, if there are any: the measure, between the ends of its interval.
    pub(crate) between: &'p dyn Fn([f64; 2]) -> Result<Option<[f64; 3]>>,
}

/// A finding's measure as the label of an axis.
pub(crate) fn measure_in_words(measure: &str) -> String {
    let words = match measure {
        "mean" => "Outcome − predicted mean",
        "mean-in-sds" => "Outcome − predicted mean, in sds",
        "mean-against-member" => "Outcome − a member left out",
        "scatter" | "scatter-in-sds" | "joint-scatter" => "Scatter, over the predicted one",
        "scatter-against-member" => "Scatter, over that of a member",
        "mahalanobis" => "Mahalanobis distance, over the predicted one",
        "oe-ratio" => "Observed / expected events",
        "oe-ratio-difference" => "Difference in observed / expected",
        _ => {
            let words = match measure.strip_prefix("share-").and_then(|rest| rest.split_once('-')) {
                Some((side @ ("above" | "below"), level)) => format!("share {side} the {level} quantile"),
                Some(("outside", levels)) if levels.starts_with(&format!("{NO_CHANCE}-")) => {
                    "share that was given no chance".into()
                }
                Some((side @ ("outside" | "within"), levels)) => {
                    format!("share {side} the quantiles {}", levels.replacen('-', " to ", 1))
                }
                _ => measure.replace('-', " "),
            };
            let mut letters = words.chars();
            return letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        }
    };
    words.into()
}

fn figure(finding: &Finding, names: Vec<String>, [across, up]: [String; 2], series: Vec<Series>) -> Figure {
    let caption = format!(
        "{} Calibrated predictions would lie on the dashed line. The intervals do not allow for the search that found this.",
        finding.text
    );
    let x = Axis { names, ..Axis::new(across, Scale::Linear) };
    let chart = Chart::new(KEY, caption, x).panel(Axis::new(up, Scale::Linear), series);
    let title = finding.text.split_once(": ").map_or(finding.text.as_str(), |parts| parts.0);
    Figure { title: title.into(), diagram: Diagram::Chart(chart) }
}

fn points(colour: usize, all: &[(f64, [f64; 3])]) -> [Series; 2] {
    [
        Series::ranges(INTERVAL, all.iter().map(|&(x, [low, _, high])| [x, low, high])).coloured(colour),
        Series::new("observed", Mark::Points, all.iter().map(|&(x, [_, y, _])| (x, y))).coloured(colour),
    ]
}

impl Profile<'_> {
    /// The ends of the regions, and a few of the other edges that are not next to those.
    fn cuts(&self, regions: &[[f64; 2]]) -> Vec<f64> {
        let mut cuts: Vec<f64> = regions.iter().flatten().copied().filter(|end| end.is_finite()).collect();
        let named: Vec<usize> =
            cuts.iter().map(|end| self.edges.partition_point(|edge| edge < end)).collect();
        let near = self.edges.len() / (2 * RANGES);
        let places = (1..RANGES).map(|k| k * self.edges.len() / RANGES);
        let free = places.filter(|&place| named.iter().all(|other| other.abs_diff(place) > near));
        cuts.extend(free.filter_map(|place| self.edges.get(place)));
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        cuts
    }

    /// The measure in a few ranges, and behind them in the finding's regions, or else in all rows.
    pub(crate) fn figure(self, finding: &Finding) -> Result<Figure> {
        let [least, most] = [f64::NEG_INFINITY, f64::INFINITY];
        let mut regions: Vec<[f64; 2]> = finding
            .regions
            .iter()
            .map(|region| [region.above.unwrap_or(least), region.up_to.unwrap_or(most)])
            .collect();
        let name = if regions.is_empty() { "all rows" } else { "the rows named" };
        regions.extend(regions.is_empty().then_some([least, most]));
        let cuts = self.cuts(&regions);
        let (mut names, mut ranges, mut each) = (Vec::new(), Vec::new(), Vec::new());
        for (ends, name) in
            [&[least], &cuts[..], &[most]].concat().windows(2).zip(range_names(&shortened(&cuts)))
        {
            let Some(measured) = (self.between)([ends[0], ends[1]])? else { continue };
            each.push((names.len() as f64, measured));
            ranges.push([ends[0], ends[1]]);
            names.push(if cuts.is_empty() { "all rows".into() } else { name });
        }
        let mut series = Vec::new();
        for region in regions {
            let Some([low, size, high]) = (self.between)(region)? else { continue };
            let first = ranges.partition_point(|range| range[0] < region[0]);
            let past = ranges.partition_point(|range| range[1] <= region[1]);
            let sides = [first as f64 - HALF, past as f64 - 1.0 + HALF];
            series.push(Series::band(name, sides.map(|x| [x, low, high])).coloured(NAMED));
            series.push(Series::new("", Mark::Line, sides.map(|x| (x, size))).coloured(NAMED));
        }
        series.push(Series::new(
            "ideal",
            Mark::Ideal,
            [-0.5, names.len() as f64 - 0.5].map(|x| (x, self.ideal)),
        ));
        series.extend(points(EACH, &each));
        Ok(figure(finding, names, self.labels, series))
    }
}

impl Figure {
    /// Whether it was made for a finding.
    pub(crate) fn is_of_finding(&self) -> bool {
        matches!(&self.diagram, Diagram::Chart(chart) if chart.key == KEY)
    }

    /// The finding's own size with its interval, if it has one. That needs no rows.
    pub(crate) fn of_finding(finding: &Finding) -> Option<Self> {
        let (size, expected) = finding.size.zip(finding.expected)?;
        let [low, high] = finding.interval.map_or([size; 2], |span| [span.low, span.high]);
        let rows = match finding.kind {
            FindingKind::Trend => "high against low predictions",
            FindingKind::Region | FindingKind::Subgroup => "the rows named",
            _ => "all rows",
        };
        let ideal = Series::new("ideal", Mark::Ideal, [(-0.5, expected), (0.5, expected)]);
        let series = [ideal].into_iter().chain(points(NAMED, &[(0.0, [low, size, high])])).collect();
        let labels = [String::new(), measure_in_words(finding.measure.as_deref()?)];
        Some(figure(finding, vec![rows.into()], labels, series))
    }
}
