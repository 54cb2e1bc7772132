//! Probabilities in logarithms, for where they underflow or are lost beside 1.

/// Below this, a probability that is known to about 10⁻¹⁶, as a difference is, keeps under ten digits.
pub(crate) const FAR: f64 = 1e-6;
/// Below this, a probability is near underflow: it is e⁻⁶⁴⁵.
pub(crate) const VANISHING: f64 = 1e-280;

/// ln(1 − eˣ) for x ≤ 0 (Mächler 2012).
pub(crate) fn ln_complement(log: f64) -> f64 {
    if log > -std::f64::consts::LN_2 { (0.0 - log.min(0.0).exp_m1()).ln() } else { (-log.exp()).ln_1p() }
}

/// ln(eᵃ − eᵇ) for a ≥ b.
pub(crate) fn ln_difference(a: f64, b: f64) -> f64 {
    if a == f64::NEG_INFINITY { a } else { a + ln_complement(b - a) }
}

/// ln P(Z ≤ y) and ln P(Z > y).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tails {
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

impl Tails {
    pub(crate) fn of_lower(log: f64) -> Self {
        Self { lower: log.min(0.0), upper: ln_complement(log) }
    }

    pub(crate) fn of_upper(log: f64) -> Self {
        Self::of_lower(log).mirrored()
    }

    /// Beyond an end of the support.
    pub(crate) fn outside(is_above: bool) -> Self {
        if is_above { Self::of_upper(f64::NEG_INFINITY) } else { Self::of_lower(f64::NEG_INFINITY) }
    }

    pub(crate) fn mirrored(self) -> Self {
        Self { lower: self.upper, upper: self.lower }
    }
}
