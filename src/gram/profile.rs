//! Radial kernels as functions of distance.

use std::f64::consts::LOG2_E;

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::numeric::simd::{exp2, level, map, map_roots};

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

    // rustfmt would give each closure's attribute a line of its own.
    #[rustfmt::skip]
    #[inline(always)]
    fn apply_with<S: Simd, const SQUARED: bool>(self, simd: S, values: &mut [f64]) {
        let one = S::f64s::splat(simd, 1.0);
        match self {
            Self::Gaussian(r) => map(simd, values, #[inline(always)] |x| {
                exp2(simd, if SQUARED { x } else { x * x } * (-r * LOG2_E))
            }),
            Self::InverseMultiquadric(r) => map(simd, values, #[inline(always)] |x| {
                one / if SQUARED { x } else { x * x }.mul_add(r, 1.0).sqrt()
            }),
            Self::Exponential(r) => map_roots::<S, SQUARED>(simd, values, #[inline(always)] |d| {
                exp2(simd, d * (-r * LOG2_E))
            }),
            Self::Matern3(r) => map_roots::<S, SQUARED>(simd, values, #[inline(always)] |d| {
                d.mul_add(r, 1.0) * exp2(simd, d * (-r * LOG2_E))
            }),
            Self::Matern5(r) => map_roots::<S, SQUARED>(simd, values, #[inline(always)] |d| {
                (d * r).mul_add(d.mul_add(r / 3.0, 1.0), 1.0) * exp2(simd, d * (-r * LOG2_E))
            }),
            Self::Power(r, exponent) => {
                values.iter_mut().for_each(|x| *x = x.powf(if SQUARED { exponent / 2.0 } else { exponent }));
                map(simd, values, #[inline(always)] |x| exp2(simd, x * (-r * LOG2_E)));
            }
        }
    }
}
