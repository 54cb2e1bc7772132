use rand::RngExt;

use super::ConsistencyTest;
use super::{DRAWS, TestResult};
use crate::base::random::Purpose;
use crate::base::{check, parallel};
use crate::estimator::Estimate;
use crate::estimator::Skce;
use crate::gram::Sums;
use crate::numeric::simd;
use crate::pair::PairKernel;
use crate::{Dataset, Generator, Gram, PredictiveDistribution, Result};

/// The bootstrap holds its level from about so many rows on, if so many of them carry the statistic.
const FEWEST_ROWS: usize = 50;
const FEWEST_CARRYING: f64 = 20.0;
/// If one error is expected, so many redraws all lack it once in fifty times.
const ASKED: usize = 4;

/// The asymptotic test on the unbiased SKCE, with its null distribution by the bootstrap (Widmann,
/// Lindsten and Zachariah 2019, 2021). Its statistic is n/(n − 1)·U − V.
///
/// It is the most powerful of the papers' tests, though with one median-scale kernel it hardly
/// sees over- or underconfidence. It costs O(n²·draws) time and O(n) memory. Its level holds only
/// as n grows: with few rows it rejects too rarely when there are many classes or dimensions, and
/// too often below ten rows. Where few of many rows carry the statistic, as when a confident classifier makes only a few
/// errors, the p-value comes from redrawn outcomes, and is exact.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BootstrapTest<K> {
    kernel: K,
    draws: usize,
    seed: u64,
}

impl<K> BootstrapTest<K> {
    /// With 999 draws and seed 0.
    pub fn new(kernel: K) -> Self {
        Self { kernel, draws: DRAWS, seed: 0 }
    }

    /// Sets the number of resamples, at least 1.
    #[must_use]
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets the seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs the test.
    pub fn run<D: PredictiveDistribution>(&self, data: &Dataset<D>) -> Result<TestResult>
    where
        K: PairKernel<D>,
    {
        data.design().refuse_test("the bootstrap test")?;
        check::rows("the bootstrap test", data.len(), 2)?;
        let mut result = bootstrap(&self.kernel.terms(data)?, check::draws(self.draws)?, self.seed)?;
        if data.len() >= FEWEST_ROWS && self.has_few_carrying(data)? {
            let test = ConsistencyTest::new(Skce::new(&self.kernel)).draws(self.draws).seed(self.seed);
            result.p_value = test.run(data)?.p_value;
            result.name += " (p-value from redrawn outcomes, since few rows carry the statistic)";
            result.null.clear();
        }
        result.estimate.iter_mut().for_each(|estimate| estimate.note = self.kernel.caveat(data));
        Ok(result)
    }

    /// Whether a few rows hold nearly all the residual, as with rare errors. Those may all have failed to occur, so a few
    /// redraws are asked too.
    fn has_few_carrying<D: PredictiveDistribution>(&self, data: &Dataset<D>) -> Result<bool>
    where
        K: PairKernel<D>,
    {
        let mut rng = Generator::keyed(self.seed, Purpose::Range, 0);
        for asked in 0..=ASKED {
            let rows = if asked == 0 { data.clone() } else { data.redrawn(&mut rng) };
            let terms = self.kernel.terms(&rows)?;
            let mut diagonal = vec![0.0; data.len()];
            diagonal
                .chunks_mut(1)
                .zip(0..)
                .for_each(|(out, row)| terms.fill(row..row + 1, row..row + 1, out));
            if simd::sum(&diagonal).powi(2) < FEWEST_CARRYING * simd::dot(&diagonal, &diagonal) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// With counts c of the resampled rows and w = c − 1, the paper's T is (wᵀHw − Σ cᵢ·h̃ᵢᵢ)/n, where h̃
/// is h double-centred: the weights w sum to 0, which centres the quadratic form.
fn bootstrap(h: &Gram<'_>, draws: usize, seed: u64) -> Result<TestResult> {
    const GROUP: usize = Gram::GROUP;
    let (n, rows) = (h.size(), h.size() as f64);
    let (row_sums, diagonal) = h.margins()?;
    let trace = simd::sum(&diagonal);
    let sums = Sums { upper: (simd::sum(&row_sums) - trace) / 2.0, diagonal: trace, squares: 0.0 };
    let (u, v) = (sums.estimate(n, false)?, sums.estimate(n, true)?);
    let centred: Vec<f64> = diagonal.iter().zip(&row_sums).map(|(h, sum)| h - 2.0 * sum / rows + v).collect();

    let resample = |group: usize| {
        let mut rng = Generator::keyed(seed, Purpose::Bootstrap, group as u64);
        let mut weights = vec![[-1i8; GROUP]; n];
        #[expect(clippy::needless_range_loop, reason = "the lane indexes a row picked at random")]
        for lane in 0..GROUP {
            for _ in 0..n {
                let weight = &mut weights[rng.random_range(0..n)][lane];
                *weight = weight.saturating_add(1);
            }
        }
        let mut on_diagonal = [0.0; GROUP];
        simd::vectorised(
            #[inline(always)]
            || {
                for (weights, (h, centred)) in weights.iter().zip(diagonal.iter().zip(&centred)) {
                    for (total, w) in on_diagonal.iter_mut().zip(weights.map(f64::from)) {
                        *total += w * w * h - (w + 1.0) * centred;
                    }
                }
            },
        );
        Ok((weights, on_diagonal))
    };
    // The weights of one batch take at most 64 MB.
    let per_batch = ((64 << 20) / (GROUP * n)).clamp(1, 32);
    let batches = parallel::chunks(draws.div_ceil(GROUP), per_batch, rows * (rows + 200.0), &|groups| {
        let drawn =
            parallel::map(groups.len(), (100 * n * groups.len()) as f64, &|k| resample(groups.start + k))?;
        let (weights, on_diagonal): (Vec<_>, Vec<_>) = drawn.into_iter().unzip();
        let forms = h.quadratic_forms(&weights)?.into_iter().zip(on_diagonal.into_flattened());
        Ok(forms.map(|(off, on)| (off + on) / (rows * (rows - 1.0)) - v).collect::<Vec<f64>>())
    })?;
    let mut null = parallel::join(batches);
    null.truncate(draws);

    let statistic = rows / (rows - 1.0) * u - v;
    let tolerance = 1e-6 * diagonal.iter().map(|h| h.abs()).sum::<f64>() / (rows * rows);
    let estimate = Some(Estimate { integration_error: h.error(), ..Estimate::new("SKCE (unbiased)", u, n) });
    let result = TestResult::resampled("asymptotic bootstrap test", statistic, null, tolerance, n, seed);
    let cause =
        (n < FEWEST_ROWS).then(|| format!("the bootstrap needs about {FEWEST_ROWS} rows and has {n}"));
    Ok(TestResult { estimate, ..result.doubted(cause) })
}
