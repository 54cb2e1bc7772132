//! Published values beside reproduced ones, with tolerances from the Monte Carlo error of both.
//!
//! The chance that a correct run fails is split evenly over the random rows and their two sides
//! (Bonferroni), so the tolerances are known only once all rows are in. Where the accepted range is
//! lopsided, the tolerance is its reach on the side of the reproduced value.
//!
//! A row whose range is too wide to show anything is reported as not checked. Such rates are
//! pooled with others of their kind, into a row that is narrower.

use std::collections::BTreeMap;

use calibrant::family::{Normal, StudentT, Univariate};

use super::Result;
use super::run::Run;
use super::sample::{mean, sd, skewness, squared_deviations};
use super::table::{Table, short};

/// Half of one in a thousand; the other half is slack for the normal approximations.
const FALSE_ALARM: f64 = 0.0005;

/// A checked rate accepts nothing further than this from the published one.
const RATE_REACH: f64 = 0.15;
/// Any other checked value accepts nothing further than this share of the published one.
const RELATIVE_REACH: f64 = 0.5;

enum Noise {
    /// Both values are deterministic.
    None,
    /// The spread of one replicate, the standard error of the difference, and the skewness of our mean.
    Mean { spread: f64, error: f64, skewness: f64 },
    /// The standard error of the logarithm of the ratio, and the degrees of freedom of that estimate.
    Ratio { error: f64, freedom: f64 },
    /// The numbers of trials behind the two rates.
    Rate { theirs: usize, ours: usize },
    /// The published value is one draw, and ours the centre of `ours` draws. Their spread was
    /// measured on `measured` draws.
    OneDraw { spread: f64, measured: usize, ours: usize, logarithmic: bool },
}

struct Row {
    quantity: String,
    published: f64,
    reproduced: f64,
    noise: Noise,
    /// What the published value's limited precision adds to the tolerance.
    slack: f64,
    /// The pool that a rate joins if it is not checked by itself.
    pool: Option<String>,
}

impl Row {
    fn tolerance(&self, tail: f64) -> Result<f64> {
        let tied = self.reproduced == self.published;
        self.reach(self.reproduced > self.published || (tied && self.published < 0.5), tail)
    }

    fn is_checked(&self, tail: f64) -> Result<bool> {
        let relative = RELATIVE_REACH * self.published.abs();
        let most = match self.noise {
            Noise::None => return Ok(true),
            Noise::Rate { .. } => RATE_REACH,
            // A mean of 0 has no size of its own to measure by.
            Noise::Mean { spread, .. } => relative.max(spread),
            Noise::Ratio { .. } | Noise::OneDraw { .. } => relative,
        };
        Ok(self.reach(true, tail)? <= most && self.reach(false, tail)? <= most)
    }

    /// The distance that a correct run exceeds, on one side, with probability `tail`.
    fn reach(&self, above: bool, tail: f64) -> Result<f64> {
        let z = -Normal::new(0.0, 1.0)?.quantile(tail);
        let t = |freedom: f64| StudentT::new(0.0, 1.0, freedom).map(|law| -law.quantile(tail));
        let by_factor = |log: f64| self.published * (if above { log } else { -log }).exp_m1().abs();
        let monte_carlo = match self.noise {
            Noise::None => 0.0,
            // The Cornish–Fisher term: at z near 5 a little skewness moves the quantile a lot.
            Noise::Mean { error, skewness, .. } => error * (z + skewness.abs() * (z * z - 1.0) / 6.0),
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
            Noise::OneDraw { spread, measured, ours, logarithmic } => {
                let reach = t(measured as f64 - 1.0)? * spread * (1.0 + 1.0 / ours as f64).sqrt();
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

/// Independent rates as one. Trials with different chances vary less than trials with their mean
/// chance (Hoeffding 1956), so the tolerance of a single rate is safe.
fn pooled(pool: &str, rows: &[&Row]) -> Row {
    let (mut published, mut reproduced, mut trials, mut noise) = (0.0, 0.0, 0.0, 0.0);
    for row in rows {
        if let Noise::Rate { theirs, ours } = row.noise {
            let weight = ours as f64;
            published += weight * row.published;
            reproduced += weight * row.reproduced;
            trials += weight;
            noise += weight * weight / theirs as f64;
        }
    }
    Row {
        quantity: format!("{pool} ({} cells pooled)", rows.len()),
        published: published / trials,
        reproduced: reproduced / trials,
        noise: Noise::Rate { theirs: (trials * trials / noise).round() as usize, ours: trials as usize },
        slack: 0.0,
        pool: None,
    }
}

/// The rows of `comparison.csv` and `not-checked.csv`.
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
        self.rows.push(Row {
            quantity: quantity.to_owned(),
            published,
            reproduced,
            noise,
            slack,
            pool: None,
        });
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
        let noise = Noise::Mean { spread, error, skewness: skewness(sample) / ours.sqrt() };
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

    /// Puts the last rate in a pool, whose rates must come from different data sets.
    pub fn pool_last(&mut self, pool: String) {
        if let Some(row) = self.rows.last_mut() {
            row.pool = Some(pool);
        }
    }

    /// A value published for one random data set. It must lie in the prediction interval of
    /// `sample`, which has the value for each of our data sets.
    pub fn one_draw(&mut self, quantity: &str, published: f64, sample: &[f64]) {
        let ours = sample.len();
        let noise = Noise::OneDraw { spread: sd(sample), measured: ours, ours, logarithmic: false };
        self.push(quantity, published, mean(sample), noise, self.rounding(published));
    }

    /// As `one_draw`, on a logarithmic scale: the reproduced value is the geometric mean. The
    /// `spread` of the logarithm was `measured` on many data sets, since a few say little about it.
    pub fn one_positive_draw(
        &mut self,
        quantity: &str,
        published: f64,
        spread: f64,
        measured: usize,
        sample: &[f64],
    ) {
        let logs: Vec<f64> = sample.iter().map(|value| value.ln()).collect();
        let noise = Noise::OneDraw { spread, measured, ours: sample.len(), logarithmic: true };
        self.push(quantity, published, mean(&logs).exp(), noise, self.rounding(published));
    }

    /// Prints `comparison.csv`, writes it and `not-checked.csv`, and fails if a row of either is off.
    pub fn finish(self, run: &Run) -> Result<()> {
        let mut pools: BTreeMap<&str, Vec<&Row>> =
            self.rows.iter().filter_map(|row| Some((row.pool.as_deref()?, Vec::new()))).collect();
        let random = self.rows.iter().filter(|row| !matches!(row.noise, Noise::None)).count() + pools.len();
        let tail = FALSE_ALARM / (2 * random.max(1)) as f64;
        for row in &self.rows {
            if let Some(pool) = &row.pool
                && !row.is_checked(tail)?
            {
                pools.entry(pool).or_default().push(row);
            }
        }
        let pools: Vec<Row> =
            pools.iter().filter(|(_, rows)| rows.len() > 1).map(|(pool, rows)| pooled(pool, rows)).collect();

        let columns = ["quantity", "published", "reproduced", "tolerance"];
        let (mut checked, mut unchecked) = (Table::new(&columns), Table::new(&columns));
        let (total, mut count, mut off) = (self.rows.len() + pools.len(), 0, Vec::new());
        for row in self.rows.iter().chain(&pools) {
            let (tolerance, is_checked) = (row.tolerance(tail)?, row.is_checked(tail)?);
            let digits = self.digits.max(4) as usize + 1;
            let [published, reproduced] = [row.published, row.reproduced].map(|value| short(value, digits));
            let table = if is_checked { &mut checked } else { &mut unchecked };
            table.row(&[&row.quantity, &published, &reproduced, &short(tolerance, 4)]);
            count += usize::from(is_checked);
            // Written so that NaN is off.
            let matches = (row.reproduced - row.published).abs() <= tolerance;
            if !matches {
                off.push(format!("\n  {}: published {published}, reproduced {reproduced}", row.quantity));
            }
        }
        run.table("comparison", &checked)?;
        run.table("not-checked", &unchecked)?;
        print!("{}", checked.csv()?);
        run.say_where();
        if !off.is_empty() {
            return Err(format!("{} of {total} rows are off:{}", off.len(), off.concat()).into());
        }
        match total - count {
            0 => eprintln!("All {total} rows match."),
            rest => {
                eprintln!("Rows that match: {count}. Not checked, since their tolerance is too wide: {rest}.")
            }
        }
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
