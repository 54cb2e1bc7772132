//! Vector instructions, chosen at run time, behind plain functions on slices.
//!
//! Everything called under `dispatch!` must be `#[inline(always)]`, or it is compiled without the
//! instructions that were chosen.

use std::sync::LazyLock;

use fearless_simd::{Level, Simd, dispatch, prelude::*};

#[inline]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = testing::FORCED.get() {
        return level;
    }
    static DETECTED: LazyLock<Level> = LazyLock::new(Level::new);
    *DETECTED
}

/// e^x for x ≤ 0, within 3 ulp; 0 below e^−700.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // Adding 1.5·2^52 rounds to an integer and leaves it in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    // ln 2 in two parts; the first has few enough bits for k·ln 2 to be exact.
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 13] = {
        let mut terms = [1.0; 13];
        let mut k = 1;
        while k < 13 {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUND);
    let k = shifted - ROUND;
    let r = k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, x));
    let square = r * r;
    // Odd and even powers form two chains, which halves the latency.
    let mut even = S::f64s::splat(simd, TAYLOR[12]);
    let mut odd = S::f64s::splat(simd, TAYLOR[11]);
    for power in [10, 8, 6, 4, 2] {
        even = even.mul_add(square, TAYLOR[power]);
        odd = odd.mul_add(square, TAYLOR[power - 1]);
    }
    let series = even.mul_add(r, odd).mul_add(r, 1.0);
    let scaled = S::f64s::from_bits(series.to_bits() + (shifted.to_bits() << 52));
    x.simd_lt(-700.0).select(S::f64s::splat(simd, 0.0), scaled)
}

/// The first lanes of `values`, with zeros where it is too short.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f64]) -> S::f64s {
    if let Some(whole) = values.get(..S::f64s::LEN) {
        return S::f64s::from_slice(simd, whole);
    }
    let mut vector = S::f64s::splat(simd, 0.0);
    vector.as_mut_slice()[..values.len()].copy_from_slice(values);
    vector
}

/// Writes as many lanes as `out` has room for.
#[inline(always)]
pub(crate) fn store<S: Simd>(vector: S::f64s, out: &mut [f64]) {
    match out.get_mut(..S::f64s::LEN) {
        Some(whole) => vector.store_slice(whole),
        None => out.copy_from_slice(&vector.as_slice()[..out.len()]),
    }
}

/// Replaces each value by `f` of it.
#[inline(always)]
pub(crate) fn map<S: Simd>(simd: S, values: &mut [f64], f: impl Fn(S::f64s) -> S::f64s) {
    let mut chunks = values.chunks_exact_mut(S::f64s::LEN);
    for chunk in &mut chunks {
        f(S::f64s::from_slice(simd, chunk)).store_slice(chunk);
    }
    let rest = chunks.into_remainder();
    if !rest.is_empty() {
        store::<S>(f(load(simd, rest)), rest);
    }
}

/// Replaces each x ≤ 0 by e^x.
pub(crate) fn exp_in_place(values: &mut [f64]) {
    dispatch!(level(), simd => map(simd, values, #[inline(always)] |x| exp(simd, x)));
}

/// Σ f(a, b), where `f` adds its term to a running total and maps (0, 0) to no change.
#[inline(always)]
fn fold<S: Simd>(simd: S, a: &[f64], b: &[f64], f: impl Fn(S::f64s, S::f64s, S::f64s) -> S::f64s) -> f64 {
    let lanes = S::f64s::LEN;
    let mut totals = [S::f64s::splat(simd, 0.0); 4];
    let (mut a, mut b) = (a.chunks_exact(4 * lanes), b[..a.len()].chunks_exact(4 * lanes));
    for (a, b) in (&mut a).zip(&mut b) {
        for (k, total) in totals.iter_mut().enumerate() {
            *total = f(load(simd, &a[k * lanes..]), load(simd, &b[k * lanes..]), *total);
        }
    }
    for (a, b) in a.remainder().chunks(lanes).zip(b.remainder().chunks(lanes)) {
        totals[0] = f(load(simd, a), load(simd, b), totals[0]);
    }
    ((totals[0] + totals[1]) + (totals[2] + totals[3])).reduce_sum()
}

pub(crate) fn sum(values: &[f64]) -> f64 {
    dispatch!(level(), simd => fold(simd, values, values, #[inline(always)] |a, _, total| total + a))
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(level(), simd => fold(simd, a, b, #[inline(always)] |a, b, total| a.mul_add(b, total)))
}

pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(level(), simd => fold(simd, a, b, #[inline(always)] |a, b, total| (a - b).mul_add(a - b, total)))
}

pub(crate) fn absolute_distance(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(level(), simd => fold(simd, a, b, #[inline(always)] |a, b, total| total + (a - b).abs()))
}

/// Runs a plain loop where the compiler may use the chosen instructions for it.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(level(), _simd => work())
}

/// out ← out ∘ factors.
pub(crate) fn multiply(out: &mut [f64], factors: &[f64]) {
    vectorised(
        #[inline(always)]
        || out.iter_mut().zip(factors).for_each(|(out, factor)| *out *= factor),
    );
}

/// out ← out + weight·values.
pub(crate) fn add_scaled(out: &mut [f64], weight: f64, values: &[f64]) {
    vectorised(
        #[inline(always)]
        || out.iter_mut().zip(values).for_each(|(out, value)| *out += weight * value),
    );
}

#[cfg(test)]
pub(crate) mod testing {
    use std::cell::Cell;

    use fearless_simd::Level;
    use proptest::test_runner::{Config, RngSeed};

    thread_local! {
        pub(super) static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
    }

    /// Runs `test` at every instruction level that this machine has, the portable one included.
    pub(crate) fn at_every_level(mut test: impl FnMut()) {
        let best = Level::new();
        let mut levels = vec![Level::fallback(), best];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [
                best.as_sse2().map(Level::Sse2),
                best.as_sse4_2().map(Level::Sse4_2),
                best.as_avx2().map(Level::Avx2),
            ]
            .into_iter()
            .flatten(),
        );
        for level in levels {
            FORCED.set(Some(level));
            test();
        }
        FORCED.set(None);
    }

    pub(crate) fn seeded(cases: u32) -> Config {
        Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::testing::{at_every_level, seeded};
    use super::*;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn exp_is_within_three_ulp(xs in vec(prop_oneof![-699.0..0.0, -2.0..0.0, Just(0.0)], 0..40)) {
            at_every_level(|| {
                let mut values = xs.clone();
                exp_in_place(&mut values);
                for (value, x) in values.iter().zip(&xs) {
                    assert!((value / x.exp() - 1.0).abs() <= 3.0 * f64::EPSILON, "exp({x}) = {value}");
                }
            });
        }

        #[test]
        fn reductions_match_plain_loops(pairs in vec((-1.0..1.0f64, -1.0..1.0f64), 0..80)) {
            let (a, b): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
            let plain = |f: fn(f64, f64) -> f64| pairs.iter().map(|&(a, b)| f(a, b)).sum::<f64>();
            at_every_level(|| {
                assert!((sum(&a) - plain(|a, _| a)).abs() < 1e-13);
                assert!((dot(&a, &b) - plain(|a, b| a * b)).abs() < 1e-13);
                assert!((squared_distance(&a, &b) - plain(|a, b| (a - b).powi(2))).abs() < 1e-13);
                assert!((absolute_distance(&a, &b) - plain(|a, b| (a - b).abs())).abs() < 1e-13);
            });
        }
    }

    #[test]
    fn exp_underflows_to_zero() {
        at_every_level(|| {
            let mut values = [-701.0, -1e10, -1e300, f64::NEG_INFINITY, -0.0];
            exp_in_place(&mut values);
            assert_eq!(values, [0.0, 0.0, 0.0, 0.0, 1.0]);
        });
    }
}
