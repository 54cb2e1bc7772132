//! Closed forms of Laplace predictions under the exponential kernel.
//!
//! The published formulas (Widmann, Lindsten and Zachariah 2021) are divided differences of
//! e^(−z·r)/r in the squared rates r = ℓ/β, and they cancel when two rates are close. Here they
//! are expanded into divided differences of e^(−z·r) in the rates themselves. All terms are then
//! positive, and one formula serves equal, close and distant scales.

use super::ClosedForm;
use crate::family::Laplace;
use crate::kernel::Exponential;

/// (1 − e^−x)/x.
fn phi(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { -(-x).exp_m1() / x }
}

/// The second divided difference of e^−x at 0 ≤ u ≤ v.
fn second_difference(u: f64, v: f64) -> f64 {
    if v > 0.5 {
        return (phi(u) - (-u).exp() * phi(v - u)) / v;
    }
    // Σ (−1)^k·h_k(u, v)/(k + 2)!, with h_k the complete symmetric polynomial.
    let (mut total, mut symmetric, mut power, mut factor) = (0.5, 1.0, 1.0, 0.5);
    for k in 1..18 {
        power *= u;
        symmetric = symmetric * v + power;
        factor /= -f64::from(k + 2);
        total += factor * symmetric;
    }
    total
}

impl ClosedForm<Exponential> for Laplace {
    fn expect(&self, kernel: &Exponential, y: &f64) -> f64 {
        let scale = kernel.length_scale_along(0);
        let (z, rate) = ((self.loc() - y).abs() / scale, scale / self.scale());
        let (a, b) = (rate.min(1.0), rate.max(1.0));
        rate / (a + b) * (-z * a).exp() * (1.0 + z * a * phi(z * (b - a)))
    }

    fn expect_pair(&self, kernel: &Exponential, other: &Self) -> f64 {
        let scale = kernel.length_scale_along(0);
        let z = (self.loc() - other.loc()).abs() / scale;
        let mut rates = [1.0, scale / self.scale(), scale / other.scale()];
        rates.sort_unstable_by(f64::total_cmp);
        let [a, b, c] = rates;
        let decay = (-z * a).exp();
        if decay == 0.0 {
            return 0.0;
        }
        let (u, v) = (z * (b - a), z * (c - a));
        let slow = (1.0 + a / (b + c)) * (1.0 + z * a * phi(u));
        let fast = z * a * z * b * second_difference(u, v) * (a + b) / (b + c);
        a * (b / (a + b)) * (c / (a + c)) * decay * (slow + fast)
    }
}
