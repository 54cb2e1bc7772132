//! Published values beside reproduced ones, with tolerances from the Monte Carlo error of both.
//!
//! The chance that a correct run fails is split evenly over the random rows and their two sides
//! (Bonferroni), so the tolerances are known only once all rows are in. Where the accepted range is
//! lopsided, the tolerance is its reach on the side of the reproduced value.

use calibrant::family::{Normal, StudentT, Univariate};

use super::Result;
use super::run::Run;
use super::sample::{mean, sd, skewness, squared_deviations};
use super::table::Table;

/// Half of one in a thousand; the other half is slack for the normal approximations.
const FALSE_ALARM: f64 = 0.0005;

enum Noise {
    /// Both values are deterministic.
    None,
    /// The standard error of the difference, and the skewness of our mean.
    Mean { error: f64, skewness: f64 },
    /// The standard error of the logarithm of the ratio, and the degrees of freedom of that estimate.
    Ratio { error: f64, freedom: f64 },
    /// The numbers of trials behind the two rates.
    Rate { theirs: usize, ours: usize },
    /// The published value is one draw, and ours the centre of `count` draws with this spread.
    OneDraw { spread: f64, count: usize, logarithmic: bool },
}

struct Row {
    quantity: String,
    published: f64,
    reproduced: f64,
    noise: Noise,
    /// What the published value's limited precision adds to the tolerance.
    slack: f64,
}

impl Row {
    /// The distance that a correct run exceeds, on this row's side, with probability `tail`.
    fn tolerance(&self, tail: f64) -> Result<f64> {
        let z = -Normal::new(0.0, 1.0)?.quantile(tail);
        let t = |freedom: f64| StudentT::new(0.0, 1.0, freedom).map(|law| -law.quantile(tail));
        let above =
            self.reproduced > self.published || (self.reproduced == self.published && self.published < 0.5);
        let by_factor = |log: f64| self.published * (if above { log } else { -log }).exp_m1().abs();
        let monte_carlo = match self.noise {
            Noise::None => 0.0,
            // The Cornish–Fisher term: at z near 5 a little skewness moves the quantile a lot.
            Noise::Mean { error, skewness } => error * (z + skewness.abs() * (z * z - 1.0) / 6.0),
            Noise::Ratio { error, freedom } => by_factor(t(freedom)? * error),
            Noise::Rate { theirs, ours } => {
                let hits = (self.published * theirs as f64).round() as usize;
                let limit = if above {
                    most_hits(hits, theirs, ours, tail)
                } else {
                    ours - most_hits(theirs - hits, theirs, ours, tail)
                };
                (limit as f64 / ours as f64 - self.published).abs()
            }
            Noise::OneDraw { spread, count, logarithmic } => {
                let reach = t(count as f64 - 1.0)? * spread * (1.0 + 1.0 / count as f64).sqrt();
                if logarithmic { by_factor(reach) } else { reach }
            }
        };
        Ok(monte_carlo + self.slack)
    }
}

/// The most hits in `ours` trials that Fisher's exact test accepts beside `hits` in `theirs`. A
/// normal approximation would give rates of 0 and 1 no tolerance at all.
fn most_hits(hits: usize, theirs: usize, ours: usize, tail: f64) -> usize {
    let ln_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    let ln_choose = |n: usize, k: usize| ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k);
    let is_accepted = |&x: &usize| {
        let total = hits + x;
        let all = ln_choose(theirs + ours, total);
        let chance = |k: usize| (ln_choose(ours, k) + ln_choose(theirs, total - k) - all).exp();
        (x..=ours.min(total)).map(chance).take_while(|&term| term > 1e-9 * tail).sum::<f64>() >= tail
    };
    let expected = hits * ours / theirs;
    let candidates: Vec<usize> = (expected + 1..=ours).collect();
    expected + candidates.partition_point(is_accepted)
}

/// The rows of `comparison.csv`.
pub struct Comparison {
    digits: i32,
    rows: Vec<Row>,
}

impl Comparison {
    /// For published values that are rounded to this many significant digits.
    pub fn new(digits: i32) -> Self {
        Self { digits, rows: Vec::new() }
    }

    fn rounding(&self, published: f64) -> f64 {
        0.5 * 10f64.powf(published.abs().log10().floor() + 1.0 - f64::from(self.digits))
    }

    fn push(&mut self, quantity: &str, published: f64, reproduced: f64, noise: Noise, slack: f64) {
        self.rows.push(Row { quantity: quantity.to_owned(), published, reproduced, noise, slack });
    }

    /// A deterministic value, which must agree to the last published digit.
    pub fn exact(&mut self, quantity: &str, published: f64, reproduced: f64) {
        self.push(quantity, published, reproduced, Noise::None, 2.0 * self.rounding(published));
    }

    /// The mean of `sample` beside a published mean of `theirs` replicates. The scale is the
    /// published `spread` of one replicate, so a noisy estimator cannot widen its own tolerance.
    pub fn mean(&mut self, quantity: &str, published: f64, spread: f64, theirs: usize, sample: &[f64]) {
        let ours = sample.len() as f64;
        let error = spread * (1.0 / ours + 1.0 / theirs as f64).sqrt();
        let noise = Noise::Mean { error, skewness: skewness(sample) / ours.sqrt() };
        self.push(quantity, published, mean(sample), noise, self.rounding(published));
    }

    /// The mean of positive terms, such as absolute or squared errors, whose spread is not
    /// published. Their long right tail is tamer on a logarithmic scale.
    pub fn positive_mean(&mut self, quantity: &str, published: f64, theirs: usize, terms: &[f64]) {
        let noise = ratio_noise(terms, theirs, 1.0);
        self.push(quantity, published, mean(terms), noise, self.rounding(published));
    }

    /// A standard deviation beside one that is known only to the share `precision` of its value.
    pub fn sd(&mut self, quantity: &str, published: f64, precision: f64, theirs: usize, sample: &[f64]) {
        let noise = ratio_noise(&squared_deviations(sample), theirs, 0.5);
        self.push(quantity, published, sd(sample), noise, precision * published);
    }

    /// A share of `ours` trials beside a published share of `theirs`.
    pub fn rate(&mut self, quantity: &str, published: f64, theirs: usize, reproduced: f64, ours: usize) {
        self.push(quantity, published, reproduced, Noise::Rate { theirs, ours }, 0.0);
    }

    /// A value published for one random data set. It must lie in the prediction interval of
    /// `sample`, which has the value for each of our data sets.
    pub fn one_draw(&mut self, quantity: &str, published: f64, sample: &[f64]) {
        let noise = Noise::OneDraw { spread: sd(sample), count: sample.len(), logarithmic: false };
        self.push(quantity, published, mean(sample), noise, self.rounding(published));
    }

    /// As `one_draw`, on a logarithmic scale: the reproduced value is the geometric mean.
    pub fn one_positive_draw(&mut self, quantity: &str, published: f64, sample: &[f64]) {
        let logs: Vec<f64> = sample.iter().map(|value| value.ln()).collect();
        let noise = Noise::OneDraw { spread: sd(&logs), count: sample.len(), logarithmic: true };
        self.push(quantity, published, mean(&logs).exp(), noise, self.rounding(published));
    }

    /// Writes and prints `comparison.csv`, and fails if a row is off.
    pub fn finish(self, run: &Run) -> Result<()> {
        let random = self.rows.iter().filter(|row| !matches!(row.noise, Noise::None)).count();
        let tail = FALSE_ALARM / (2 * random.max(1)) as f64;
        let mut table = Table::new(&["quantity", "published", "reproduced", "tolerance"]);
        let mut off = Vec::new();
        for row in &self.rows {
            let tolerance = row.tolerance(tail)?;
            let digits = self.digits.max(4) as usize + 1;
            let [published, reproduced] = [row.published, row.reproduced].map(|value| short(value, digits));
            table.row(&[&row.quantity, &published, &reproduced, &short(tolerance, 4)]);
            // Written so that NaN is off.
            let matches = (row.reproduced - row.published).abs() <= tolerance;
            if !matches {
                off.push(format!("\n  {}: published {published}, reproduced {reproduced}", row.quantity));
            }
        }
        run.table("comparison", &table)?;
        print!("{}", table.csv()?);
        run.say_where();
        if !off.is_empty() {
            return Err(format!("{} of {} rows are off:{}", off.len(), self.rows.len(), off.concat()).into());
        }
        eprintln!("All {} rows match.", self.rows.len());
        Ok(())
    }
}

/// The noise in the ratio of two means of such terms, raised to `power`.
fn ratio_noise(terms: &[f64], theirs: usize, power: f64) -> Noise {
    let ours = terms.len() as f64;
    let error = power * sd(terms) / mean(terms) * (1.0 / ours + 1.0 / theirs as f64).sqrt();
    // Satterthwaite's rule: a few large terms decide the spread, so it is itself uncertain.
    let squares = squared_deviations(terms);
    Noise::Ratio { error, freedom: (2.0 * ours * (mean(&squares) / sd(&squares)).powi(2)).min(ours - 1.0) }
}

/// Rounded to significant digits, without trailing zeros.
fn short(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    format!("{rounded:?}")
}
