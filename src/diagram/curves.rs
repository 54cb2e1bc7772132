//! Charts of binary predictions that need no bins.

use super::{Axis, Chart, Mark, Scale, Series};
use crate::base::parallel;
use crate::binning::quantiles;
use crate::design::Stance;
use crate::estimator::{Cumulative, SmoothEce, Spline, of_noise, residual_sum, residuals, running, smoothed};
use crate::family::Bernoulli;
use crate::numeric::logistic::{expit, logit};
use crate::numeric::summary::{quantile, sorted};
use crate::{Dataset, Estimator, Result};

pub(crate) const PREDICTED: &str = "Predicted probability";
pub(crate) const OBSERVED: &str = "Observed frequency";
const INTERVAL: &str = "95% interval";

/// Below this mean risk, nearly all predictions share the first of ten equal bins.
pub(crate) const RARE: f64 = 0.02;

/// Whether the predictions crowd so near 0 that equal bins and even axes would hide them.
pub(crate) fn is_rare(data: &Dataset<Bernoulli>) -> bool {
    let mean = data.design().mean(data.len(), |row| data.predictions()[row].p());
    mean > 0.0 && mean < RARE
}

fn probabilities(data: &Dataset<Bernoulli>) -> Vec<f64> {
    data.predictions().iter().map(Bernoulli::p).collect()
}

/// `count` + 1 places from one end to the other, evenly on this scale.
fn places([low, high]: [f64; 2], scale: Scale, count: u32) -> Vec<f64> {
    let place = |k: u32| match (f64::from(k) / f64::from(count), scale) {
        (share, Scale::Logarithmic) => low * (high / low).powf(share),
        (share, _) => low + (high - low) * share,
    };
    (0..=count).map(|k| place(k).clamp(low, high)).collect()
}

/// The predictions under a chart. Each may stand for several rows.
pub(crate) struct Risks {
    pub(crate) values: Vec<f64>,
    pub(crate) copies: Option<Vec<f64>>,
    pub(crate) mean: f64,
}

/// At each of these predictions: the observed frequency, between the ends of its interval.
type Curve<'c> = &'c dyn Fn(&[f64]) -> Result<Vec<[f64; 3]>>;

impl Risks {
    fn of(data: &Dataset<Bernoulli>) -> Self {
        let values = probabilities(data);
        let mean = data.design().mean(values.len(), |row| values[row]);
        Self { values, copies: data.design().all_copies(), mean }
    }

    fn is_rare(&self) -> bool {
        self.mean > 0.0 && self.mean < RARE
    }

    /// Those that a curve is drawn over. It would be guesswork among the furthest few.
    fn extent(&self) -> ([f64; 2], Scale) {
        let ends = quantiles(&self.values, self.copies.as_deref(), &[0.005, 0.9995, 0.995]);
        if self.is_rare() && ends[0] > 0.0 && ends[1] > 10.0 * ends[0] {
            ([ends[0], ends[1]], Scale::Logarithmic)
        } else {
            ([ends[0], ends[2]], Scale::Linear)
        }
    }

    pub(crate) fn spline(&self, caption: &str, curve: Curve<'_>) -> Result<Chart> {
        let (ends, scale) = self.extent();
        let logit = |p: f64| logit(p.clamp(f64::MIN_POSITIVE, 1f64.next_down()));
        // Even steps in p, and in the log odds for the corners.
        let odds = places(ends.map(logit), Scale::Linear, 30).into_iter();
        let odds = sorted(odds.chain(places(ends, scale, 40).into_iter().map(logit)).collect());
        let places: Vec<f64> = odds.into_iter().map(expit).collect();
        let curve: Vec<_> = places.iter().copied().zip(curve(&places)?).collect();
        Ok(calibration_curve(["spline", caption], self, (ends, scale), &curve))
    }

    /// `shares` gives the share of all rows that one prediction stands for, without the event and with it.
    pub(crate) fn decision(&self, shares: &dyn Fn(usize) -> [f64; 2]) -> Chart {
        let top =
            quantiles(&self.values, self.copies.as_deref(), &[if self.is_rare() { 0.9995 } else { 0.99 }])[0];
        let thresholds = places([0.0, top.clamp(1e-9, 0.95)], Scale::Linear, 100);
        // The shares of the rows, without and with the event, that each threshold is the last to take.
        let mut taken = vec![[0.0; 2]; thresholds.len()];
        for (row, &p) in self.values.iter().enumerate() {
            let last = thresholds.partition_point(|&threshold| threshold <= p) - 1;
            let [without, with] = shares(row);
            taken[last] = [taken[last][0] + without, taken[last][1] + with];
        }
        (1..taken.len()).rev().for_each(|k| taken[k - 1] = [0, 1].map(|y| taken[k - 1][y] + taken[k][y]));
        let benefit = |t: f64, [without, with]: [f64; 2]| (t, with - without * t / (1.0 - t));
        let model: Vec<_> = thresholds.iter().zip(&taken).map(|(&t, &shares)| benefit(t, shares)).collect();
        let floor = model.iter().fold(-0.1 * taken[0][1], |floor, point| point.1.min(floor));
        let everyone = thresholds.iter().map(|&t| benefit(t, taken[0])).filter(|point| point.1 >= floor);
        let series = vec![
            Series::new("act on none", Mark::Ideal, [0, 100].map(|k| (thresholds[k], 0.0))),
            Series::new("act on all", Mark::Rival, everyone),
            Series::new("act on the model", Mark::Line, model),
        ];
        let caption = "Acting on the rows at or above a threshold pays where the model's line is the highest. Choose \
                       the threshold as the risk at which acting is just worth its cost.";
        Chart::new("decision", caption, Axis::new("Threshold", Scale::Linear))
            .panel(Axis::new("Net benefit per row", Scale::Linear), series)
    }
}

/// A curve of frequencies, each between the ends of its interval, above the predictions' histogram.
fn calibration_curve(
    [key, caption]: [&str; 2],
    risks: &Risks,
    (ends, scale): ([f64; 2], Scale),
    curve: &[(f64, [f64; 3])],
) -> Chart {
    let edges = places(ends, scale, 40);
    let mut counts = [0.0; 40];
    for (row, &p) in risks.values.iter().enumerate().filter(|(_, p)| (ends[0]..=ends[1]).contains(p)) {
        counts[edges[1..40].partition_point(|&edge| edge < p)] +=
            risks.copies.as_ref().map_or(1.0, |all| all[row]);
    }
    let middles = places(ends, scale, 80).into_iter().skip(1).step_by(2);
    // Far from the data the band can span many decades, which would flatten the rest.
    let floor = if scale == Scale::Logarithmic { ends[0] / 10.0 } else { 0.0 };
    let series = vec![
        Series::band(INTERVAL, curve.iter().map(|&(p, [low, _, high])| [p, low.max(floor), high.max(floor)])),
        Series::new("ideal", Mark::Ideal, ends.map(|end| (end, end))),
        Series::new(
            "observed",
            Mark::Line,
            curve.iter().map(|&(p, [_, y, _])| (p, y)).filter(|point| point.1 >= floor),
        ),
    ];
    Chart::new(key, caption, Axis::new(PREDICTED, scale))
        .panel(Axis::new(OBSERVED, scale), series)
        .panel(Axis::new("Rows", Scale::Linear), vec![Series::new("", Mark::Bars, middles.zip(counts))])
}

impl Chart {
    /// The curve of the [`Ici`](crate::estimator::Ici), with an interval at each point.
    pub fn spline(data: &Dataset<Bernoulli>) -> Result<Self> {
        let spline = Spline::new(data, "the spline curve")?;
        let odds = |places: &[f64]| places.iter().map(|&p| logit(p)).collect::<Vec<_>>();
        let caption = "A logistic fit on a spline in the log odds. Below the diagonal, the event occurs less often \
                       than predicted. The interval holds at each point alone.";
        Risks::of(data).spline(caption, &|places| spline.curve(&odds(places)))
    }

    /// The curve of the [`SmoothEce`]: each probability plus the smoothed residual there.
    pub fn smooth(data: &Dataset<Bernoulli>) -> Result<Self> {
        let sigma = SmoothEce::bandwidth(SmoothEce.estimate(data)?);
        let risks = Risks::of(data);
        let (ends, scale) = risks.extent();
        let shares = data
            .iter()
            .enumerate()
            .map(|(row, (p, _))| (p.p(), data.design().weight(row) / data.len() as f64));
        let (mass, gaps) = (smoothed(shares, sigma, 12.0), smoothed(residuals(data), sigma, 12.0));
        let count = mass.len() as f64;
        let cell = |p: f64| ((p * count) as usize).min(mass.len() - 1);
        let mut cells: Vec<usize> = places(ends, scale, 150).into_iter().map(cell).collect();
        cells.dedup();
        // Where less than about one row is near, there is no curve.
        cells.retain(|&cell| mass[cell] * count * sigma * data.len() as f64 > 0.3);
        let noise = of_noise(data, [sigma, 12.0], &|all| {
            cells.iter().map(|&cell| all[cell].abs()).collect::<Vec<_>>()
        })?;
        let point = |(k, &cell): (usize, &usize)| {
            let reach = noise
                .as_ref()
                .map(|draws| quantile(&sorted(draws.iter().map(|draw| draw[k]).collect()), 0.95));
            let p = (cell as f64 + 0.5) / count;
            (
                p,
                [-1.0, 0.0, 1.0].map(|side| {
                    (p + (gaps[cell] + side * reach.unwrap_or(0.0)) / mass[cell]).clamp(0.0, 1.0)
                }),
            )
        };
        let curve: Vec<_> = cells.iter().enumerate().map(point).collect();
        let caption = "Residuals smoothed as the smooth ECE smooths them. Below the diagonal, the event occurs less \
                       often than predicted. The interval holds at each point alone.";
        Ok(calibration_curve(["smooth", caption], &risks, (ends, scale), &curve))
    }

    /// The running sum that the [`Cumulative`] errors measure, against the share of the rows so far.
    pub fn cumulative(data: &Dataset<Bernoulli>) -> Result<Self> {
        let (n, sums) = (data.len(), running(data));
        let mut rows: Vec<(f64, f64)> =
            probabilities(data).into_iter().zip((0..n).map(|row| data.design().weight(row))).collect();
        parallel::sort_pairs(&mut rows);
        let shares = rows.chunk_by(|a, b| a.0 == b.0).scan(0.0, |share, tied| {
            *share += tied.iter().map(|row| row.1).sum::<f64>() / n as f64;
            Some(share.min(1.0))
        });
        let all: Vec<[f64; 3]> = shares.zip(&sums).map(|(share, &(p, sum))| [share, sum, p]).collect();
        // Thinning keeps each stretch's extremes, since those are the errors.
        let mut kept = vec![[0.0, 0.0, sums[0].0]];
        for stretch in all.chunks(all.len().div_ceil(200)) {
            let by_sum = |a: &&[f64; 3], b: &&[f64; 3]| a[1].total_cmp(&b[1]);
            kept.extend(
                [stretch.iter().min_by(by_sum), stretch.iter().max_by(by_sum), stretch.last()]
                    .into_iter()
                    .flatten(),
            );
        }
        kept.sort_by(|a, b| a[0].total_cmp(&b[0]));
        kept.dedup();
        let sum = residual_sum(data, |_| 1.0)?;
        let reach = Cumulative::KolmogorovSmirnov.critical() * sum.error(Stance::Calibrated) / sum.weight();
        let series = vec![
            Series::band("95% if calibrated", [0.0, 1.0].map(|share| [share, -reach, reach])),
            Series::new("ideal", Mark::Ideal, [(0.0, 0.0), (1.0, 0.0)]),
            Series::new("observed", Mark::Line, kept.iter().map(|point| (point[0], point[1]))),
        ];
        let caption = "The slope is observed minus predicted frequency: where the line rises, predictions are too low. \
                       A calibrated model stays in the band throughout, about 95% of the time or more.";
        Ok(Self::new(
            "cumulative",
            caption,
            Axis::new("Share of the rows, by rising prediction", Scale::Linear),
        )
        .panel(Axis::new("Running sum of (y − p)/n", Scale::Linear), series)
        .panel(
            Axis::new("Prediction", Scale::Linear),
            vec![Series::new("", Mark::Line, kept.iter().map(|point| (point[0], point[2])))],
        ))
    }

    /// The decision curve of Vickers and Elkin (2006). Acting on the rows with p ≥ t has the net benefit
    /// (true positives − false positives·t/(1 − t))/n.
    pub fn decision(data: &Dataset<Bernoulli>) -> Result<Self> {
        let share = |row: usize| data.design().weight(row) / data.len() as f64;
        Ok(Risks::of(data)
            .decision(&|row| [false, true].map(|y| share(row) * f64::from(y == data.targets()[row]))))
    }
}
