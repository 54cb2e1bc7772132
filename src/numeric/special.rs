//! Special functions, and the inversion of a distribution function.

use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2, TAU};

use super::tails::Tails;
use crate::base::monitor::interrupt;

/// Φ, accurate in the lower tail; the upper tail is Φ(−z).
pub(crate) fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

pub(crate) fn normal_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

pub(crate) fn normal_quantile(level: f64) -> f64 {
    -SQRT_2 * statrs::function::erf::erfc_inv(2.0 * level)
}

/// The normal score whose tail is about that of Student's t ≥ 0 (Wallace 1959).
pub(crate) fn normal_from_student(t: f64, degrees: f64) -> f64 {
    if degrees <= 0.0 {
        return 0.0;
    }
    (8.0 * degrees + 1.0) / (8.0 * degrees + 3.0) * (degrees * (t * t / degrees).ln_1p()).sqrt()
}

/// The inverse of that.
pub(crate) fn student_from_normal(z: f64, degrees: f64) -> f64 {
    let root = z * (8.0 * degrees + 3.0) / (8.0 * degrees + 1.0);
    if degrees <= 0.0 { f64::INFINITY } else { (degrees * (root * root / degrees).exp_m1()).sqrt() }
}

/// e^(x²)·erfc(x) for x ≥ 0.
pub(crate) fn scaled_erfc(x: f64) -> f64 {
    if x < 10.0 {
        return (x * x).exp() * libm::erfc(x);
    }
    // Laplace's continued fraction.
    1.0 / (PI.sqrt() * (1..=16).rev().fold(x, |tail, k| x + f64::from(k) / 2.0 / tail))
}

/// P(χ² ≥ x).
pub(crate) fn chi_squared_survival(degrees: usize, x: f64) -> f64 {
    match x {
        f64::INFINITY => 0.0,
        x if x > 0.0 => statrs::function::gamma::gamma_ur(degrees as f64 / 2.0, x / 2.0),
        _ => 1.0,
    }
}

pub(crate) fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = (a.min(b), a.max(b));
    libm::lgamma(small) - ln_gamma_ratio(large, small)
}

/// ln Γ(x + step) − ln Γ(x), without the cancellation of the two terms at large x.
pub(crate) fn ln_gamma_ratio(x: f64, step: f64) -> f64 {
    if x < 15.0 {
        return libm::lgamma(x + step) - libm::lgamma(x);
    }
    (x - 0.5) * (step / x).ln_1p() + step * ((x + step).ln() - 1.0) + stirling_error(x + step)
        - stirling_error(x)
}

/// The regularised incomplete beta function I_x(a, b), given both x and 1 − x.
///
/// statrs stops after 140 terms, too few when a and b are in the tens of thousands.
pub(crate) fn incomplete_beta(a: f64, b: f64, x: f64, complement: f64) -> f64 {
    if x <= 0.0 || complement <= 0.0 {
        return f64::from(x > 0.0);
    }
    if is_past_the_bulk(a, b, x, complement) {
        return 1.0 - incomplete_beta(b, a, complement, x);
    }
    (beta_front(a, b, x, complement) / beta_fraction(a, b, x, complement)).clamp(0.0, 1.0)
}

/// [`incomplete_beta`] and its complement, in logarithms.
pub(crate) fn beta_tails(a: f64, b: f64, x: f64, complement: f64) -> Tails {
    if x <= 0.0 || complement <= 0.0 {
        return Tails::outside(x > 0.0);
    }
    let lower = |a: f64, b: f64, x: f64, complement: f64| {
        ln_binomial(a, b, x, complement) + (a * b / (a + b) / beta_fraction(a, b, x, complement)).ln()
    };
    match is_past_the_bulk(a, b, x, complement) {
        true => Tails::of_upper(lower(b, a, complement, x)),
        false => Tails::of_lower(lower(a, b, x, complement)),
    }
}

/// Whether the continued fraction converges faster from the other end.
fn is_past_the_bulk(a: f64, b: f64, x: f64, complement: f64) -> bool {
    x * (b + 1.0) > complement * (a + 1.0)
}

fn beta_fraction(a: f64, b: f64, x: f64, complement: f64) -> f64 {
    interrupt();
    // DLMF 8.17.22, two steps at a time. Singly they subtract x from 1, which loses a share a·10⁻¹⁶.
    let gap = a * complement - b * x + 1.0;
    continued_fraction(a * gap / (a + 1.0), |m| {
        let (before, after) = (a + (2.0 * m - 1.0), a + (2.0 * m + 1.0));
        let even = m * (b - m) * x / before;
        let odd = (a + (m - 1.0)) * (a + b + (m - 1.0)) * x / before;
        (even * odd, m + even + (a + m) * (gap + m * (1.0 + complement)) / after)
    })
}

/// x^a·(1 − x)^b/B(a, b), for x strictly between 0 and 1.
pub(crate) fn beta_front(a: f64, b: f64, x: f64, complement: f64) -> f64 {
    ln_binomial(a, b, x, complement).exp() * a * b / (a + b)
}

/// The regularised lower incomplete gamma function P(a, x).
///
/// statrs subtracts ln Γ(a) from a·ln x, which loses a share a·10⁻¹⁵, and returns 0 below 10⁻¹⁵,
/// where a small shape still has much of its mass.
pub(crate) fn incomplete_gamma(a: f64, x: f64) -> f64 {
    if x <= 0.0 || x == f64::INFINITY {
        return f64::from(x > 0.0);
    }
    let front = ln_poisson(a, x).exp();
    if x > a + 1.0 { 1.0 - a * front / gamma_fraction(a, x) } else { (front * gamma_series(a, x)).min(1.0) }
}

/// [`incomplete_gamma`] and its complement, in logarithms.
pub(crate) fn gamma_tails(a: f64, x: f64) -> Tails {
    if x <= 0.0 || x == f64::INFINITY {
        return Tails::outside(x > 0.0);
    }
    match x > a + 1.0 {
        true => Tails::of_upper(ln_poisson(a, x) + (a / gamma_fraction(a, x)).ln()),
        false => Tails::of_lower(ln_poisson(a, x) + gamma_series(a, x).ln()),
    }
}

/// Legendre's continued fraction for the upper tail.
fn gamma_fraction(a: f64, x: f64) -> f64 {
    interrupt();
    continued_fraction(x - a + 1.0, |m| (m * (a - m), x - a + 1.0 + 2.0 * m))
}

/// The Poisson probabilities of a, a + 1, a + 2, …, over the first.
fn gamma_series(a: f64, x: f64) -> f64 {
    interrupt();
    let (mut sum, mut term, mut count) = (1.0, 1.0, a);
    while term > 1e-17 * sum {
        count += 1.0;
        term *= x / count;
        sum += term;
    }
    sum
}

/// The root of the deviance of a Poisson count that lies this `share` above its mean: about its normal score.
pub(crate) fn poisson_root(mean: f64, share: f64) -> f64 {
    (2.0 * mean * ((1.0 + share) * share.ln_1p() - share)).max(0.0).sqrt()
}

/// The regularised upper incomplete gamma function Q(a, x) for a ≥ 10⁴, to about 10⁻¹², by Temme's uniform
/// expansion (DLMF 8.12).
pub(crate) fn upper_gamma_of_large(a: f64, x: f64) -> f64 {
    let step = (x - a) / a;
    if step.abs() > 0.5 {
        return f64::from(step < 0.0);
    }
    // η²/2 = step − ln(1 + step), summed as a series, which does not cancel.
    let eta = step * (2.0 * (2..56).rev().fold(0.0, |rest, k| 1.0 / f64::from(k) - step * rest)).sqrt();
    let series = |terms: &[f64]| terms.iter().rev().fold(0.0, |rest, term| term + eta * rest);
    let first =
        series(&[-1.0 / 3.0, 1.0 / 12.0, -2.0 / 135.0, 1.0 / 864.0, 1.0 / 2835.0, -139.0 / 777_600.0]);
    let second = series(&[-1.0 / 540.0, -1.0 / 288.0, 1.0 / 378.0]);
    let z = eta * a.sqrt();
    (normal_cdf(-z) + normal_density(z) / a.sqrt() * (first + second / a)).clamp(0.0, 1.0)
}

/// b₀ + a₁/(b₁ + a₂/(b₂ + …)) by Lentz's method, where `term(m)` is (a_m, b_m).
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let away_from_zero = |value: f64| if value.abs() < 1e-150 { 1e-150 } else { value };
    let mut fraction = away_from_zero(first);
    let (mut c, mut d) = (fraction, 0.0);
    for m in 1..100_000 {
        let (numerator, denominator) = term(f64::from(m));
        d = 1.0 / away_from_zero(denominator + numerator * d);
        c = away_from_zero(denominator + numerator / c);
        fraction *= c * d;
        if (c * d - 1.0).abs() < 1e-15 {
            break;
        }
    }
    fraction
}

/// ln x! − ln(√(2πx)·(x/e)^x).
fn stirling_error(x: f64) -> f64 {
    if x < 15.0 {
        return libm::lgamma(x + 1.0) - (x + 0.5) * x.ln() + x - 0.5 * TAU.ln();
    }
    let s = 1.0 / (x * x);
    (1.0 / 12.0 - s * (1.0 / 360.0 - s * (1.0 / 1260.0 - s * (1.0 / 1680.0 - s / 1188.0)))) / x
}

/// ln of mean^x·e^−mean/x!, in the saddle-point form of Loader (2000), which keeps its digits at
/// large counts. `x` need not be whole.
pub(crate) fn ln_poisson(x: f64, mean: f64) -> f64 {
    if x == 0.0 { -mean } else { saddle_point(x, mean, x - mean, || mean.ln()) }
}

/// [`ln_poisson`] for x > 0, from an excess x − mean and a logarithm that the rounded mean has lost.
fn saddle_point(x: f64, mean: f64, excess: f64, ln_mean: impl Fn() -> f64) -> f64 {
    let ln_ratio = if excess.abs() < 0.5 * mean { (excess / mean).ln_1p() } else { x.ln() - ln_mean() };
    -stirling_error(x) - (x * ln_ratio - excess) - 0.5 * (TAU * x).ln()
}

/// ln of the binomial probability of `hits` and `misses`, at chances p and q = 1 − p.
pub(crate) fn ln_binomial(hits: f64, misses: f64, p: f64, q: f64) -> f64 {
    // The smaller chance has the more digits.
    let (hits, misses, p, q) = if p <= q { (hits, misses, p, q) } else { (misses, hits, q, p) };
    if hits == 0.0 {
        return misses * (-p).ln_1p();
    }
    if misses == 0.0 {
        return hits * p.ln();
    }
    let (n, excess) = (hits + misses, hits * q - misses * p);
    let side =
        |x: f64, chance: f64, excess: f64| saddle_point(x, n * chance, excess, || n.ln() + chance.ln());
    side(hits, p, excess) + side(misses, q, -excess) - ln_poisson(n, n)
}

/// ln Σ e^x.
pub(crate) fn log_sum_exp(values: &[f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if largest.is_infinite() {
        return largest;
    }
    largest + values.iter().map(|value| (value - largest).exp()).sum::<f64>().ln()
}

/// The smallest x in \[low, high\] with cdf(x) ≥ level, to about 14 digits.
pub(crate) fn invert(cdf: &dyn Fn(f64) -> f64, level: f64, mut low: f64, mut high: f64) -> f64 {
    // Floats in order as integers: halving this range finds the exponent as fast as the digits.
    let flip = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let rank = |x: f64| flip(x.to_bits() as i64);
    let (mut below, mut above) = (cdf(low) - level, cdf(high) - level);
    if below >= 0.0 {
        return low;
    }
    let mut last_was_above = None;
    for step in 0.. {
        let gap = rank(high).abs_diff(rank(low));
        if gap <= 1 || above < 0.0 {
            break;
        }
        // Illinois steps once both ends share a magnitude; every fourth step still halves.
        let secant = low - below * (high - low) / (above - below);
        // Below a gap of 3 the ends can be neighbours, since 0 and −0 have a rank each.
        let x = if (3..1 << 52).contains(&gap) && step % 4 != 3 && secant.is_finite() {
            secant.clamp(low.next_up(), high.next_down())
        } else {
            f64::from_bits(flip(rank(low).midpoint(rank(high))) as u64)
        };
        let excess = cdf(x) - level;
        let is_above = excess >= 0.0;
        let damping = if last_was_above == Some(is_above) { 0.5 } else { 1.0 };
        if is_above {
            (high, above, below) = (x, excess, below * damping);
        } else {
            (low, below, above) = (x, excess, above * damping);
        }
        last_was_above = Some(is_above);
    }
    high
}

/// −ln P(Z > z), also where that probability underflows.
pub(crate) fn normal_hazard(z: f64) -> f64 {
    match z {
        ..0.0 => -(-normal_cdf(z)).ln_1p(),
        35.0.. => z * z / 2.0 + (z * std::f64::consts::TAU.sqrt()).ln() + (1.0 - 2.5 / (z * z)) / (z * z),
        _ => -normal_cdf(-z).ln(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn incomplete_beta_agrees_with_statrs_and_with_the_normal_limit() {
        for (a, b, x) in [(0.1, 0.9, 0.3), (2.0, 5.0, 0.9), (30.0, 0.5, 0.97), (1.0, 1.0, 0.25)] {
            let expected = statrs::function::beta::beta_reg(a, b, x);
            assert!((incomplete_beta(a, b, x, 1.0 - x) - expected).abs() < 1e-13);
        }
        let x = 0.5 + 0.1 * (0.25 / 2e8f64).sqrt();
        assert!((incomplete_beta(1e8, 1e8, x, 1.0 - x) - normal_cdf(0.1)).abs() < 1e-8);
    }

    #[test]
    fn scaled_erfc_is_continuous_where_it_changes_method() {
        assert!((scaled_erfc(10.0) / scaled_erfc(10f64.next_down()) - 1.0).abs() < 1e-13);
    }

    #[test]
    fn inversion_finds_tails_and_steps() {
        for level in [1e-200, 1e-9, 0.3, 0.5, 0.99] {
            assert!((invert(&normal_cdf, level, -1e60, 1e60) - normal_quantile(level)).abs() < 1e-12);
        }
        assert_eq!(invert(&|x: f64| x.floor() / 10.0, 0.25, 0.0, 10.0), 3.0);
    }
}
