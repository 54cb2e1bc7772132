//! Radial kernels as functions of distance.

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::numeric::simd::{self, exp, level};

/// Each variant holds the rate r in its formula.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Profile {
    /// exp(−r·d²)
    Gaussian(f64),
    /// exp(−r·d)
    Exponential(f64),
    /// exp(−r·d^ν), with ν second
    Power(f64, f64),
    /// (1 + z)·exp(−z), z = r·d
    Matern3(f64),
    /// (1 + z + z²/3)·exp(−z), z = r·d
    Matern5(f64),
    /// 1/√(1 + r·d²)
    InverseMultiquadric(f64),
}

impl Profile {
    pub(crate) fn at(self, d: f64) -> f64 {
        match self {
            Self::Gaussian(r) => (-r * d * d).exp(),
            Self::Exponential(r) => (-r * d).exp(),
            Self::Power(r, exponent) => (-r * d.powf(exponent)).exp(),
            Self::Matern3(r) => (1.0 + r * d) * (-r * d).exp(),
            Self::Matern5(r) => (1.0 + r * d * (1.0 + r * d / 3.0)) * (-r * d).exp(),
            Self::InverseMultiquadric(r) => 1.0 / (1.0 + r * d * d).sqrt(),
        }
    }

    /// Replaces distances, or their squares, by the kernel's values.
    pub(crate) fn apply(self, values: &mut [f64], squared: bool) {
        dispatch!(level(), simd => if squared {
            self.apply_with::<_, true>(simd, values)
        } else {
            self.apply_with::<_, false>(simd, values)
        });
    }

    #[inline(always)]
    fn apply_with<S: Simd, const SQUARED: bool>(self, simd: S, values: &mut [f64]) {
        if SQUARED && !matches!(self, Self::Gaussian(_) | Self::InverseMultiquadric(_)) {
            // A pass of its own: the root's latency would stall the exponential's long chain.
            simd::map(
                simd,
                values,
                #[inline(always)]
                |x| x.sqrt(),
            );
        }
        match self {
            Self::Gaussian(r) => {
                simd::map(
                    simd,
                    values,
                    #[inline(always)]
                    |x| exp(simd, if SQUARED { x } else { x * x } * -r),
                );
            }
            Self::InverseMultiquadric(r) => simd::map(
                simd,
                values,
                #[inline(always)]
                |x| S::f64s::splat(simd, 1.0) / if SQUARED { x } else { x * x }.mul_add(r, 1.0).sqrt(),
            ),
            Self::Exponential(r) => simd::map(
                simd,
                values,
                #[inline(always)]
                |d| exp(simd, d * -r),
            ),
            Self::Matern3(r) => simd::map(
                simd,
                values,
                #[inline(always)]
                |d| d.mul_add(r, 1.0) * exp(simd, d * -r),
            ),
            Self::Matern5(r) => simd::map(
                simd,
                values,
                #[inline(always)]
                |d| (d * r).mul_add(d.mul_add(r / 3.0, 1.0), 1.0) * exp(simd, d * -r),
            ),
            Self::Power(r, exponent) => {
                values.iter_mut().for_each(|d| *d = d.powf(exponent));
                simd::map(
                    simd,
                    values,
                    #[inline(always)]
                    |x| exp(simd, x * -r),
                );
            }
        }
    }
}
