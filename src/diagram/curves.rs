//! Charts of binary predictions that need no bins.

use super::chart::{CALIBRATED, INTERVAL, OBSERVED, PREDICTED};
use super::tallied::{Cell, Tallied, wilson};
use super::{Axis, Chart, Mark, Scale, Series};
use crate::base::number::Short;
use crate::base::parallel;
use crate::binning::quantiles;
use crate::design::Stance;
use crate::estimator::{Auc, Coefficient, Estimate, Ici, ObservedOverExpected};
use crate::estimator::{Cumulative, SmoothEce, Spline, of_noise, residual_sum, residuals, running, smoothed};
use crate::family::Bernoulli;
use crate::numeric::logistic::{expit, logit};
use crate::numeric::summary::{quantile, sorted};
use crate::{Dataset, Estimator, Result};

/// The bars of the risks' histograms.
const BARS: usize = 40;
/// Groups of like risk: deciles, or fewer so that each expects the usual five events.
const GROUPS: [usize; 2] = [3, 10];
const GROUP_EVENTS: f64 = 5.0;
/// Among the colours of a chart.
const VERMILION: usize = 1;
const BLACK: usize = 6;
/// The box of a calibration figure: each measure's key and name.
const BOXED: [(&str, &str); 5] =
    [("slope", "Slope"), ("intercept", "Intercept"), ("oe-ratio", "O/E"), ("ici", "ICI"), ("auc", "AUC")];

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
    /// The share of all rows that each stands for, without the event and with it.
    pub(crate) shares: Vec<[f64; 2]>,
}

/// At each of these predictions: the observed frequency, between the ends of its interval.
type Curve<'c> = &'c dyn Fn(&[f64]) -> Result<Vec<[f64; 3]>>;

impl Risks {
    fn of(data: &Dataset<Bernoulli>) -> Self {
        let values = probabilities(data);
        let mean = data.design().mean(values.len(), |row| values[row]);
        let share = |row: usize| data.design().weight(row) / data.len() as f64;
        let shares = (0..data.len())
            .map(|row| [false, true].map(|y| share(row) * f64::from(y == data.targets()[row])));
        Self { values, copies: data.design().all_copies(), mean, shares: shares.collect() }
    }

    fn is_rare(&self) -> bool {
        self.mean > 0.0 && self.mean < RARE
    }

    /// Those that a curve is drawn over: all, except that a logarithmic axis ends a decade below the lowest few.
    fn extent(&self) -> ([f64; 2], Scale) {
        let [least, low, high, most] =
            quantiles(&self.values, self.copies.as_deref(), &[0.0, 0.005, 0.9995, 1.0])[..]
        else {
            return ([0.0, 1.0], Scale::Linear);
        };
        if self.is_rare() && low > 0.0 && high > 10.0 * low {
            ([least.max(low / 10.0), most], Scale::Logarithmic)
        } else {
            ([least, most], Scale::Linear)
        }
    }

    pub(crate) fn spline(&self, caption: &str, rows: &Tallied<'_>, curve: Curve<'_>) -> Result<Chart> {
        let (ends, scale) = self.extent();
        let logit = |p: f64| logit(p.clamp(f64::MIN_POSITIVE, 1f64.next_down()));
        // Even steps in p, and in the log odds for the corners.
        let odds = places(ends.map(logit), Scale::Linear, 30).into_iter();
        let odds = sorted(odds.chain(places(ends, scale, 40).into_iter().map(logit)).collect());
        let mut places: Vec<f64> = odds.into_iter().map(expit).collect();
        places.dedup_by(|a, b| (*a - *b).abs() <= 1e-9 * *b);
        let curve: Vec<_> = places.iter().copied().zip(curve(&places)?).collect();
        calibration_curve(["spline", caption], self, rows, (ends, scale), &curve)
    }

    pub(crate) fn decision(&self) -> Chart {
        let top =
            quantiles(&self.values, self.copies.as_deref(), &[if self.is_rare() { 0.9995 } else { 0.99 }])[0];
        let thresholds = places([0.0, top.clamp(1e-9, 0.95)], Scale::Linear, 100);
        // The shares of the rows, without and with the event, that each threshold is the last to take.
        let mut taken = vec![[0.0; 2]; thresholds.len()];
        for (row, &p) in self.values.iter().enumerate() {
            let last = thresholds.partition_point(|&threshold| threshold <= p) - 1;
            let [without, with] = self.shares[row];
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

/// Where the risks of the rows with the event lie, upward, and those of the others, downward.
fn histograms(risks: &Risks, (ends, scale): ([f64; 2], Scale)) -> Vec<Series> {
    let edges = places(ends, scale, BARS as u32);
    let mut sums = [[0.0; BARS]; 2];
    for (&p, shares) in risks.values.iter().zip(&risks.shares) {
        let bar = edges[1..BARS].partition_point(|&edge| edge < p);
        sums.iter_mut().zip(shares).for_each(|(sums, share)| sums[bar] += share);
    }
    let bars = |name: &str, sums: [f64; BARS], sign: f64| {
        // The stand-ins for censored outcomes can add up to less than nothing.
        let sums = sums.map(|sum| sum.max(0.0));
        let total: f64 = sums.iter().sum();
        let middles = places(ends, scale, 2 * BARS as u32).into_iter().skip(1).step_by(2);
        Series::new(name, Mark::Bars, middles.zip(sums.map(|sum| sign * sum / total)))
    };
    vec![bars("with the event", sums[1], 1.0).coloured(VERMILION), bars("without", sums[0], -1.0)]
}

/// A curve of frequencies, each between the ends of its interval, with groups of like risk and above the histograms.
fn calibration_curve(
    [key, caption]: [&str; 2],
    risks: &Risks,
    rows: &Tallied<'_>,
    (ends, scale): ([f64; 2], Scale),
    curve: &[(f64, [f64; 3])],
) -> Result<Chart> {
    let events = risks.mean.min(1.0 - risks.mean) * rows.design.count(0..rows.values.len()) as f64;
    let count = ((events / GROUP_EVENTS) as usize).clamp(GROUPS[0], GROUPS[1]);
    let group = |cell: Cell| (cell.expected, wilson(cell.observed, cell.worth().min(cell.rows)));
    let groups: Vec<_> = rows.cells(&rows.quantiles(count))?.into_iter().flatten().map(group).collect();
    // Far from the data the band can span many decades, which would flatten the rest.
    let floor = if scale == Scale::Logarithmic { 10f64.powf(ends[0].log10().floor()) } else { 0.0 };
    let interval = |&(p, [low, _, high]): &(f64, [f64; 3])| [p, low.max(floor), high.max(floor)];
    let middle = |&(p, [_, y, _]): &(f64, [f64; 3])| (p, y);
    // Both axes reach equally far.
    let top = curve.iter().chain(&groups).fold(ends[1], |top, point| point.1[2].max(top));
    let series = vec![
        Series::band(INTERVAL, curve.iter().map(interval)),
        Series::new("ideal", Mark::Ideal, [floor, top].map(|end| (end, end))),
        Series::new("curve", Mark::Line, curve.iter().map(middle).filter(|point| point.1 >= floor)),
        Series::new("groups", Mark::Points, groups.iter().map(middle)).coloured(BLACK),
        Series::ranges(INTERVAL, groups.iter().map(interval)).coloured(BLACK),
    ];
    let caption =
        format!("{caption} The points are groups of like risk. Below lie the risks of each outcome.");
    Ok(Chart::new(key, caption, Axis::new(PREDICTED, scale))
        .panel(Axis::new(OBSERVED, scale), series)
        .panel(Axis::new("Share", Scale::Mirrored), histograms(risks, (ends, scale))))
}

/// Runs `work` on the rows of one event.
fn tallied<T>(data: &Dataset<Bernoulli>, risks: &Risks, work: impl FnOnce(&Tallied<'_>) -> T) -> T {
    let values = &risks.values[..];
    let tally = |row: usize| [data.targets()[row].into(), values[row], values[row] * (1.0 - values[row])];
    work(&Tallied { values, design: data.design(), tally: &tally })
}

impl Chart {
    /// The calibration figure of a validation study: the curve of the [`Ici`] with an interval at each point, groups of
    /// like risk with Wilson's intervals, the risks of each outcome, and a table of slope, intercept, O/E, ICI and AUC.
    pub fn spline(data: &Dataset<Bernoulli>) -> Result<Self> {
        let estimators: [(&str, &dyn Estimator<Bernoulli>); 4] = [
            ("slope", &Coefficient::Slope),
            ("intercept", &Coefficient::Intercept),
            ("oe-ratio", &ObservedOverExpected),
            ("auc", &Auc),
        ];
        let measures = estimators.map(|(key, estimator)| Some(estimator.summary(data).ok()?.keyed(key)));
        Self::spline_beside(data, &measures.into_iter().flatten().collect::<Vec<_>>())
    }

    /// The same, where all `measures` but the ICI are known.
    pub(crate) fn spline_beside(data: &Dataset<Bernoulli>, measures: &[Estimate]) -> Result<Self> {
        let spline = Spline::new(data, "the spline curve")?;
        let odds = |places: &[f64]| places.iter().map(|&p| logit(p)).collect::<Vec<_>>();
        let caption = "A logistic fit on a spline in the log odds. Below the diagonal, the event occurs less often \
                       than predicted. The interval holds at each point alone.";
        let risks = Risks::of(data);
        let chart =
            tallied(data, &risks, |rows| risks.spline(caption, rows, &|places| spline.curve(&odds(places))))?;
        Ok(chart.boxed(&[measures, &[Ici.summary(data)?.keyed("ici")]].concat()))
    }

    /// With those of the measures that a calibration figure shows.
    pub(crate) fn boxed(self, measures: &[Estimate]) -> Self {
        let row = |(key, name): (&str, &str)| {
            let measure =
                measures.iter().find(|each| each.key.as_deref() == Some(key) && each.value.is_finite())?;
            // Down to two digits of the interval's width.
            let span = measure.interval().filter(|span| (span.high - span.low).is_normal());
            let decimals = span
                .map_or(2.0, |span| 1.0 - (span.high - span.low).log10().floor())
                .clamp(2.0, 6.0) as usize;
            let shown = |value: f64| match value.abs() {
                100.0.. => Short::new(value).to_string(),
                _ => format!("{value:.decimals$}"),
            };
            let interval = span.map(|span| format!("({} to {})", shown(span.low), shown(span.high)));
            Some(vec![name.into(), shown(measure.value), interval.unwrap_or_default()])
        };
        Self { table: BOXED.into_iter().filter_map(row).collect(), ..self }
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
        tallied(data, &risks, |rows| {
            calibration_curve(["smooth", caption], &risks, rows, (ends, scale), &curve)
        })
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
            Series::band(CALIBRATED, [0.0, 1.0].map(|share| [share, -reach, reach])),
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
        Ok(Risks::of(data).decision())
    }
}
