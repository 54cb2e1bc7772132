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

/// Asks for the values to be loaded into the second-level cache, where the processor offers that.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch(values: &[f64]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = level().as_avx2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            fn lines(avx2: Avx2, values: &[f64]) {
                for line in values.chunks(8) {
                    _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast());
                }
            }
        );
        lines(avx2, values);
    }
}

/// 2^x for x ≤ 0, within 2 ulp; 0 below 2^−1010. Callers fold log₂ e into a factor of their own,
/// which spares the multiplications that reducing by ln 2 would take.
#[inline(always)]
pub(crate) fn exp2<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // Adding 1.5·2^52 rounds to an integer and leaves it in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    // The Chebyshev interpolant of (2^r − 1)/r on [−½, ½], in rising powers.
    const SERIES: [f64; 11] = [
        std::f64::consts::LN_2,
        0.240_226_506_959_100_97,
        0.055_504_108_664_821_6,
        0.009_618_129_107_606_888,
        0.001_333_355_814_641_693_6,
        1.540_353_044_173_605e-4,
        1.525_273_382_983_612e-5,
        1.321_544_258_792_169e-6,
        1.017_806_244_584_577_4e-7,
        7.072_585_949_269_223e-9,
        4.454_960_598_186_518_6e-10,
    ];
    let shifted = x + ROUND;
    let r = x - (shifted - ROUND);
    let square = r * r;
    // Odd and even powers form two chains, which halves the latency.
    let mut even = square.mul_add(SERIES[10], SERIES[8]);
    let mut odd = S::f64s::splat(simd, SERIES[9]);
    for power in [6, 4, 2, 0] {
        even = even.mul_add(square, SERIES[power]);
        odd = odd.mul_add(square, SERIES[power + 1]);
    }
    let series = odd.mul_add(r, even).mul_add(r, 1.0);
    let scaled = S::f64s::from_bits(series.to_bits() + (shifted.to_bits() << 52));
    x.simd_lt(-1010.0).select(S::f64s::splat(simd, 0.0), scaled)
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

/// As `map`, of each value's square root if `ROOTS`.
#[inline(always)]
pub(crate) fn map_roots<S: Simd, const ROOTS: bool>(
    simd: S,
    values: &mut [f64],
    f: impl Fn(S::f64s) -> S::f64s,
) {
    // Roots are taken some vectors ahead: the divider then works beside `f`, which never waits.
    let (lanes, mut done) = (S::f64s::LEN, 0);
    let ahead = (4 * lanes).min(values.len());
    if ROOTS {
        map(
            simd,
            &mut values[..ahead],
            #[inline(always)]
            |x| x.sqrt(),
        );
        while let Some(window) = values.get_mut(done..done + ahead + lanes) {
            load(simd, &window[ahead..]).sqrt().store_slice(&mut window[ahead..]);
            f(load(simd, window)).store_slice(&mut window[..lanes]);
            done += lanes;
        }
        map(
            simd,
            &mut values[done + ahead..],
            #[inline(always)]
            |x| x.sqrt(),
        );
    }
    map(simd, &mut values[done..], f);
}

/// Replaces each x ≤ 0 by e^x, within 2 + |x| ulp.
pub(crate) fn exp_in_place(values: &mut [f64]) {
    dispatch!(level(), simd => map(simd, values, #[inline(always)] |x| exp2(simd, x * std::f64::consts::LOG2_E)));
}

/// Replaces each positive normal number by its natural logarithm, within 2 ulp.
pub(crate) fn ln_in_place(values: &mut [f64]) {
    // Adding this to the bits moves the exponent up from a mantissa of √2 on.
    const OFFSET: u64 = 0x3ff0_0000_0000_0000 - 0x3fe6_a09e_667f_3bcd;
    const INTEGERS: f64 = 4_503_599_627_370_496.0;
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                let biased = value.to_bits().wrapping_add(OFFSET) >> 52;
                let mantissa = f64::from_bits(value.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52));
                let exponent = f64::from_bits(INTEGERS.to_bits() | biased) - (INTEGERS + 1023.0);
                // ln m = 2·atanh(s). Even and odd terms form two chains.
                let s = (mantissa - 1.0) / (mantissa + 1.0);
                let (square, fourth) = (s * s, (s * s) * (s * s));
                let odd = (((fourth * (1.0 / 19.0) + 1.0 / 15.0) * fourth + 1.0 / 11.0) * fourth + 1.0 / 7.0)
                    * fourth
                    + 1.0 / 3.0;
                let even = (((fourth * (1.0 / 21.0) + 1.0 / 17.0) * fourth + 1.0 / 13.0) * fourth
                    + 1.0 / 9.0)
                    * fourth
                    + 0.2;
                *value =
                    exponent * std::f64::consts::LN_2 + (2.0 * s + 2.0 * s * (odd * square + even * fourth));
            }
        },
    );
}

/// K sums of `terms(a, b)`, which must be 0 where both are.
#[inline(always)]
pub(crate) fn sums<const K: usize>(a: &[f64], b: &[f64], terms: impl Fn(f64, f64) -> [f64; K]) -> [f64; K] {
    vectorised(
        #[inline(always)]
        || {
            let ((a, last_a), (b, last_b)) = (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
            let (mut totals, mut last) = ([[0.0; 4]; K], [[0.0; 4]; 2]);
            last[0][..last_a.len()].copy_from_slice(last_a);
            last[1][..last_b.len()].copy_from_slice(last_b);
            for (a, b) in [(a, b), (&last[..1], &last[1..])] {
                for (a, b) in a.iter().zip(b) {
                    let lanes = [terms(a[0], b[0]), terms(a[1], b[1]), terms(a[2], b[2]), terms(a[3], b[3])];
                    for k in 0..K {
                        for lane in 0..4 {
                            totals[k][lane] += lanes[lane][k];
                        }
                    }
                }
            }
            totals.map(|[a, b, c, d]| (a + b) + (c + d))
        },
    )
}

/// The largest value, or −∞. NaN does not count.
pub(crate) fn largest(values: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let ((chunks, rest), mut most) = (values.as_chunks::<16>(), [f64::NEG_INFINITY; 16]);
            for chunk in chunks {
                for lane in 0..16 {
                    most[lane] = if chunk[lane] > most[lane] { chunk[lane] } else { most[lane] };
                }
            }
            let most = if chunks.is_empty() { &[][..] } else { &most };
            most.iter()
                .chain(rest)
                .fold(f64::NEG_INFINITY, |most, &value| if value > most { value } else { most })
        },
    )
}

/// Transposes a square of as many vectors as a vector has lanes, which stands at the front.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(mut square: [S::f64s; 8]) -> [S::f64s; 8] {
    let half = S::f64s::LEN / 2;
    for _ in 0..S::f64s::LEN.ilog2() {
        let before = square;
        for k in 0..half {
            (square[2 * k], square[2 * k + 1]) = before[k].interleave(before[k + half]);
        }
    }
    square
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

/// Σ x and Σ x², in one pass.
pub(crate) fn sum_and_squares(values: &[f64]) -> (f64, f64) {
    #[inline(always)]
    fn both<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
        let [mut sums, mut squares] = [[S::f64s::splat(simd, 0.0); 4]; 2];
        let mut chunks = values.chunks_exact(4 * S::f64s::LEN);
        for chunk in &mut chunks {
            for k in 0..4 {
                let x = load(simd, &chunk[k * S::f64s::LEN..]);
                (sums[k], squares[k]) = (sums[k] + x, x.mul_add(x, squares[k]));
            }
        }
        for rest in chunks.remainder().chunks(S::f64s::LEN) {
            let x = load(simd, rest);
            (sums[0], squares[0]) = (sums[0] + x, x.mul_add(x, squares[0]));
        }
        let sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        (sum.reduce_sum(), ((squares[0] + squares[1]) + (squares[2] + squares[3])).reduce_sum())
    }
    dispatch!(level(), simd => both(simd, values))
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

    /// Runs `test` at every instruction level that this machine has, the baseline included.
    pub(crate) fn at_every_level(mut test: impl FnMut()) {
        let best = Level::new();
        let mut levels = vec![Level::baseline(), best];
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
        fn exp_is_within_its_bound(xs in vec(prop_oneof![-699.0..0.0, -2.0..0.0, Just(0.0)], 0..40)) {
            at_every_level(|| {
                let mut values = xs.clone();
                exp_in_place(&mut values);
                for (value, x) in values.iter().zip(&xs) {
                    assert!((value / x.exp() - 1.0).abs() <= (2.0 - x) * f64::EPSILON, "exp({x}) = {value}");
                }
            });
        }

        #[test]
        fn reductions_match_plain_loops(pairs in vec((-1.0..1.0f64, -1.0..1.0f64), 0..80)) {
            let (a, b): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
            let plain = |f: fn(f64, f64) -> f64| pairs.iter().map(|&(a, b)| f(a, b)).sum::<f64>();
            at_every_level(|| {
                assert!((sum(&a) - plain(|a, _| a)).abs() < 1e-13);
                assert_eq!(sum_and_squares(&a), (sum(&a), dot(&a, &a)));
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

    #[test]
    fn logarithms_sums_and_maxima_match_plain_loops() {
        let values: Vec<f64> = (0..3001)
            .map(|k| [1.0 + f64::from(k - 1500) * 3e-4, (f64::from(k) * -0.23).exp()][k as usize % 2])
            .collect();
        testing::at_every_level(|| {
            let mut logs = values.clone();
            ln_in_place(&mut logs);
            assert!(logs.iter().zip(&values).all(|(log, x)| (log - x.ln()).abs() <= 5e-16 * x.ln().abs()));
            for count in [0, 3, 17, 3001] {
                let (values, [total, product]) =
                    (&values[..count], sums(&values[..count], &logs, |a, b| [a, a * b]));
                assert!(
                    (total - values.iter().sum::<f64>()).abs() < 1e-10
                        && (product - dot(values, &logs)).abs() < 1e-10
                );
                assert_eq!(largest(values), values.iter().copied().fold(f64::NEG_INFINITY, f64::max));
            }
        });
    }
}
