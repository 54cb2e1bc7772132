//! Puts statistics on one scale. Every step is a symmetric function of the data sets, the
//! observed one among them, which is what keeps the test exact.

use crate::Result;
use crate::base::check;
use crate::numeric::summary::sorted;

/// Scores stay finite, so that they can be stored and compared.
const HIGHEST: f64 = 1e9;
/// One value in so many is extrapolated, since ranks say too little there; and one in so many fits that tail.
const EXTRAPOLATED: usize = 100;
const FITTED: usize = 10;

/// One statistic's values over all data sets.
struct Tail {
    sorted: Vec<f64>,
    log_weight: f64,
    /// The rank from the top beyond which the tail is extrapolated, and its scale there.
    extrapolation: Option<(usize, f64)>,
}

impl Tail {
    /// Ranks alone would tie every statistic's largest value, and a light statistic could never
    /// give a small p-value. So the top 1% follows an exponential tail fitted to the top 10%.
    fn new(values: Vec<f64>, weight: f64) -> Self {
        let (count, sorted) = (values.len(), sorted(values));
        let (near, far) = ((count / EXTRAPOLATED).max(2), count / FITTED);
        let extrapolation = (far > near).then(|| {
            let base = sorted[count - far];
            let by_quantiles = (sorted[count - near] - base) / (far as f64 / near as f64).ln();
            // The largest value is left out, or a gross fault would flatten its own scale.
            let by_excess = sorted[count - far..count - 1].iter().map(|value| value - base).sum::<f64>()
                / (far - 1) as f64;
            (near, by_quantiles.max(by_excess))
        });
        Self {
            sorted,
            log_weight: weight.ln(),
            extrapolation: extrapolation.filter(|(_, scale)| scale.is_normal()),
        }
    }

    fn score(&self, value: f64) -> f64 {
        let count = self.sorted.len();
        let surprise = |rank: usize| (count as f64 / rank.max(1) as f64).ln();
        let score = match self.extrapolation {
            Some((rank, scale)) if value > self.sorted[count - rank] => {
                surprise(rank) + (value - self.sorted[count - rank]) / scale
            }
            _ => surprise(count - self.sorted.partition_point(|&other| other < value)),
        };
        score.min(HIGHEST) + self.log_weight
    }
}

pub(crate) struct Scale {
    tails: Vec<Tail>,
    /// Each data set's highest score; the observed one comes first.
    maxima: Vec<f64>,
}

impl Scale {
    /// `table[d][k]` is statistic k of data set d.
    pub(crate) fn new(table: &[Vec<f64>], weights: &[f64]) -> Result<Self> {
        table.iter().flatten().try_for_each(|&value| check::computed("a statistic", value).map(drop))?;
        let tail = |(k, &weight): (usize, &f64)| Tail::new(table.iter().map(|row| row[k]).collect(), weight);
        let tails: Vec<Tail> = weights.iter().enumerate().map(tail).collect();
        let highest = |row: &Vec<f64>| {
            tails.iter().zip(row).map(|(tail, &value)| tail.score(value)).fold(f64::MIN, f64::max)
        };
        let maxima = table.iter().map(highest).collect();
        Ok(Self { tails, maxima })
    }

    pub(crate) fn score(&self, statistic: usize, value: f64) -> f64 {
        self.tails[statistic].score(value)
    }

    /// The single-step adjusted p-value of a value of a statistic (Westfall and Young).
    pub(crate) fn adjusted(&self, statistic: usize, value: f64) -> f64 {
        let score = self.score(statistic, value);
        self.maxima.iter().filter(|&&highest| highest >= score).count() as f64 / self.maxima.len() as f64
    }

    /// The observed highest score, and those of the redraws.
    pub(crate) fn into_maxima(mut self) -> (f64, Vec<f64>) {
        (self.maxima.remove(0), self.maxima)
    }
}
