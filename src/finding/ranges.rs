//! Where a fault lies. A region is a range of one number of the predictions, so it never splits
//! ties and does not depend on the order of the rows.

use std::ops::Range;

use super::evidence::{Evidence, Measure, Sums};

/// The ranges that a region is made of. More would hardly fit a fault better, and each is one more try.
pub(crate) const BINS: usize = 20;
/// Rows on either side of a region's edge.
const FEWEST: f64 = 8.0;
/// A range with a larger share of the rows is no exception among them, unless it is one tie.
const WIDEST: f64 = 0.6;
/// The shares of the rows at each end that a trend may compare.
const ENDS: [f64; 3] = [0.5, 1.0 / 3.0, 0.2];
/// A region lists so many of its first rows.
pub(crate) const LISTED: usize = 10;
/// A value that lies on a step stays there, whatever the rounding of the division.
const ON_A_STEP: f64 = 1e-9;

/// A number that each prediction has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Mean,
    Sd,
    /// For families whose tails make the mean useless.
    Location,
    Spread,
    /// Of the members but the one that is left out.
    OthersMean,
    OthersSd,
    /// A coordinate of the prediction.
    Parameter(usize),
    Probability(usize),
    Confidence,
    /// 1 where this class is the likeliest, and 0 elsewhere.
    Likeliest(usize),
}

/// The rows whose number is above the first end and at most the second.
#[derive(Debug, Clone)]
pub struct Part {
    pub axis: Axis,
    pub ends: [f64; 2],
    pub evidence: Evidence,
    pub first_rows: Vec<usize>,
}

/// Where a [`Ruler`] gets its sums. A scatter is taken about `centre`.
pub trait Along {
    /// For each bin between the edges, without allowing for dependence.
    fn bins(&self, edges: &[f64], measure: Measure, centre: f64) -> Vec<Sums>;
    /// For the rows between these ends, and for the others.
    fn split(&self, measure: Measure, centre: f64, ends: [f64; 2]) -> [Sums; 2];
    /// The first ten between these ends, if the rows are at hand.
    fn first_rows(&self, _ends: [f64; 2]) -> Vec<usize> {
        Vec::new()
    }
}

/// An axis with edges near its quantiles, in few digits.
pub struct Ruler<'r> {
    pub axis: Axis,
    pub(crate) edges: Vec<f64>,
    pub(crate) rows: f64,
    pub(crate) along: Box<dyn Along + 'r>,
}

/// A short number from `low` up to `high`, which it stays below.
pub(crate) fn short_between(low: f64, high: f64) -> Option<f64> {
    let step = 10f64.powf((high - low).log10().floor());
    let rounded = |step: f64| format!("{:.14e}", (low / step - ON_A_STEP).ceil() * step).parse::<f64>().ok();
    [10.0 * step, step, step / 10.0]
        .into_iter()
        .filter_map(rounded)
        .find(|edge| (low..high).contains(edge))
        .map(|edge| edge + 0.0)
}

impl Ruler<'_> {
    /// `noise` is as [`Sums::noise`] gives it. A scan only proposes ranges, so it leaves dependence to `split`.
    pub fn scan(&self, measure: Measure, centre: f64, noise: f64) -> Scan<'_> {
        Scan { ruler: self, measure, noise, bins: self.along.bins(&self.edges, measure, centre) }
    }

    pub fn split(&self, measure: Measure, centre: f64, ends: [f64; 2]) -> [Sums; 2] {
        self.along.split(measure, centre, ends)
    }

    pub fn part(&self, ends: [f64; 2], evidence: Evidence) -> Part {
        Part { axis: self.axis, ends, evidence, first_rows: self.along.first_rows(ends) }
    }
}

/// A region must be off itself, and more so than the other rows.
pub fn standing_out(inside: &Evidence, outside: &Evidence) -> f64 {
    inside.z.abs().min(inside.against(outside).z * inside.z.signum())
}

pub struct Scan<'r> {
    ruler: &'r Ruler<'r>,
    measure: Measure,
    noise: f64,
    bins: Vec<Sums>,
}

impl Scan<'_> {
    fn over(&self, bins: Range<usize>) -> Evidence {
        Sums::of(&self.bins[bins]).among(self.measure, self.noise)
    }

    fn ends(&self, bins: &Range<usize>) -> [f64; 2] {
        let low = bins.start.checked_sub(1).map_or(f64::NEG_INFINITY, |edge| self.ruler.edges[edge]);
        [low, self.ruler.edges.get(bins.end - 1).copied().unwrap_or(f64::INFINITY)]
    }

    /// The ends of the low and the high rows: halves, thirds or fifths, whichever differ most.
    pub fn trend(&self) -> Option<[[f64; 2]; 2]> {
        let count = self.bins.len();
        let n = self.ruler.rows;
        let nearest = |share: f64| {
            let miss = |edge: &usize| (self.over(0..*edge).rows / n - share).abs();
            (1..count).min_by(|a, b| miss(a).total_cmp(&miss(b)))
        };
        let sides = |share: f64| Some([0..nearest(share)?, nearest(1.0 - share)?..count]);
        let contrast = |[low, high]: &[Range<usize>; 2]| {
            self.over(high.clone()).against(&self.over(low.clone())).z.abs()
        };
        let best = ENDS.into_iter().filter_map(sides).max_by(|a, b| contrast(a).total_cmp(&contrast(b)));
        Some(best?.map(|bins| self.ends(&bins)))
    }

    /// The ends of the lowest rows, or of the highest, whose z-score times `sign` is largest.
    pub fn end(&self, is_high: bool, sign: f64) -> Option<[f64; 2]> {
        let count = self.bins.len();
        let n = self.ruler.rows;
        let all = (1..count).map(|edge| if is_high { edge..count } else { 0..edge });
        let rated = all
            .map(|bins| (self.over(bins.clone()), bins))
            .filter(|(each, bins)| each.rows <= WIDEST * n || bins.len() == 1);
        rated.max_by(|a, b| (sign * a.0.z).total_cmp(&(sign * b.0.z))).map(|(_, bins)| self.ends(&bins))
    }

    /// The ends of the range that stands out most.
    pub fn region(&self) -> Option<[f64; 2]> {
        let count = self.bins.len();
        let n = self.ruler.rows;
        let rate = |bins: Range<usize>| {
            let inside = self.over(bins.clone());
            let outside = Sums::of(self.bins[..bins.start].iter().chain(&self.bins[bins.end..]))
                .among(self.measure, self.noise);
            let is_proper = inside.rows >= FEWEST
                && outside.rows >= FEWEST
                && (inside.rows <= WIDEST * n || bins.len() == 1);
            is_proper.then(|| (standing_out(&inside, &outside), bins))
        };
        let all = (0..count).flat_map(|start| (start + 1..=count).map(move |end| start..end));
        all.filter_map(rate).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, bins)| self.ends(&bins))
    }
}
