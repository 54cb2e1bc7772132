//! Each fast form against its definition, at every instruction level.

use std::sync::Arc;

use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::numeric::simd::testing::{at_every_level, seeded};
use crate::{Column, Generator};

const PROFILES: [Profile; 6] = [
    Profile::Gaussian(0.7),
    Profile::Exponential(1.3),
    Profile::Power(0.8, 1.5),
    Profile::Matern3(2.0),
    Profile::Matern5(0.5),
    Profile::InverseMultiquadric(3.0),
];

/// Probability rows, of which a share `close` are near-duplicates of the first.
fn rows(n: usize, dimension: usize, close: f64, rng: &mut Generator) -> Vec<Vec<f64>> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for i in 0..n {
        let fresh: Vec<f64> = (0..dimension).map(|_| rng.random::<f64>() * 2.0 / dimension as f64).collect();
        let near = i > 0 && rng.random_bool(close);
        rows.push(if near { rows[0].iter().zip(fresh).map(|(a, b)| a + 1e-9 * b).collect() } else { fresh });
    }
    rows
}

impl Gram<'_> {
    fn entry(&self, i: usize, j: usize) -> f64 {
        let mut value = [0.0];
        self.fill(i..i + 1, j..j + 1, &mut value);
        value[0]
    }
}

fn euclidean(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// Compares the whole matrix, a tile off the panel grid, a tiny tile, the blocks of two and the sums.
fn assert_matches(gram: &Gram<'_>, tolerance: f64, definition: impl Fn(usize, usize) -> f64) {
    let n = gram.size();
    let expected: Vec<f64> = (0..n * n).map(|k| definition(k / n, k % n)).collect();
    at_every_level(|| {
        for (rows, columns) in [(0..n, 0..n), (n / 3..n, n / 5..n - n / 7), (n / 2..n / 2 + 1, 0..n.min(3))] {
            let mut tile = vec![f64::NAN; rows.len() * columns.len()];
            gram.fill(rows.clone(), columns.clone(), &mut tile);
            for ((i, j), value) in rows.flat_map(|i| columns.clone().map(move |j| (i, j))).zip(tile) {
                let wanted = expected[i * n + j];
                assert!((value - wanted).abs() <= tolerance, "({i}, {j}) is {value}, not {wanted}");
            }
        }
        let pairs = gram.pairs().unwrap();
        assert_eq!(pairs.len(), n / 2);
        for (i, value) in (0..).step_by(2).zip(pairs) {
            let wanted = expected[i * n + i + 1];
            assert!((value - wanted).abs() <= tolerance, "the pair from {i} is {value}, not {wanted}");
        }
        let upper = || (0..n).flat_map(|i| &expected[i * n + i + 1..(i + 1) * n]);
        let (sums, slack) = (gram.sums(0..n).unwrap(), tolerance * (n * n) as f64);
        assert!((sums.upper - upper().sum::<f64>()).abs() <= slack);
        assert!((sums.squares - upper().map(|h| h * h).sum::<f64>()).abs() <= 10.0 * slack);
        assert!((sums.diagonal - expected.iter().step_by(n + 1).sum::<f64>()).abs() <= slack);
    });
}

fn weighted_atoms(n: usize, most: usize, rng: &mut Generator) -> (Arc<Weights>, usize) {
    let mut weights = Weights::new();
    for _ in 0..n {
        let count = rng.random_range(1..=most);
        weights.push((0..count).map(|_| rng.random_range(-1.0..1.0) / count as f64));
    }
    let atoms = weights.values().len();
    (Arc::new(weights), atoms)
}

fn pooled(weights: &Weights, i: usize, j: usize, kernel: impl Fn(usize, usize) -> f64) -> f64 {
    let w = weights.values();
    weights.atoms(i).map(|a| weights.atoms(j).map(|b| w[a] * w[b] * kernel(a, b)).sum::<f64>()).sum()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn radial_kernels(seed: u64, n in 1..150usize, dimension in prop_oneof![1..12usize, 20..140usize], close in 0.0..0.9, shape in 0..6usize) {
        let rows = rows(n, dimension, close, &mut Generator::new(seed));
        let gram = |norm| Gram::distances(Points::embedded(Column::from(rows.clone())), norm);
        let profile = PROFILES[shape];
        assert_matches(&gram(Norm::Euclidean), 1e-13, |i, j| euclidean(&rows[i], &rows[j]));
        assert_matches(&gram(Norm::Euclidean).radial(profile), 1e-13, |i, j| profile.at(euclidean(&rows[i], &rows[j])));
        let variation = |i: usize, j: usize| rows[i].iter().zip(&rows[j]).map(|(a, b)| (a - b).abs() / 2.0).sum();
        assert_matches(&gram(Norm::TotalVariation).radial(profile), 1e-13, |i, j| profile.at(variation(i, j)));
    }

    #[test]
    fn class_residuals(seed: u64, n in 1..150usize, classes in 2..60usize, close in 0.0..0.9) {
        let mut rng = Generator::new(seed);
        let rows = Column::from(rows(n, classes, close, &mut rng));
        let labels: Column<usize> = (0..n).map(|_| rng.random_range(0..classes)).collect();
        let kernel = Gram::distances(Points::embedded(rows.clone()), Norm::Euclidean).radial(PROFILES[1]);
        let gram = kernel.times(Gram::classes(Points::embedded(rows.clone()), labels.clone()));
        let residual = |i: usize, class: usize| f64::from(labels[i] == class) - rows[i][class];
        assert_matches(&gram, 1e-13, |i, j| {
            PROFILES[1].at(euclidean(&rows[i], &rows[j])) * (0..classes).map(|c| residual(i, c) * residual(j, c)).sum::<f64>()
        });
    }

    #[test]
    fn sorted_sums(seed: u64, n in 100..300usize, levels in 1..1000u32, rate in 0.01..500.0) {
        let mut rng = Generator::new(seed);
        let xs: Vec<f64> = (0..n).map(|_| f64::from(rng.random_range(0..levels)) / f64::from(levels)).collect();
        let rs: Vec<f64> = (0..n).map(|_| rng.random_range(-1.0..1.0)).collect();
        let kernel = Gram::distances(Points::on_line(xs.clone()), Norm::Euclidean).radial(Profile::Exponential(rate));
        let gram = kernel.times(Gram::features(Points::on_line(rs.clone()), 2.0));
        prop_assert!(gram.is_chain());
        assert_matches(&gram, 1e-14, |i, j| 2.0 * rs[i] * rs[j] * (-rate * (xs[i] - xs[j]).abs()).exp());
    }

    #[test]
    fn pooling_own_atoms(seed: u64, n in 1..30usize, most in 1..45usize, width in 0.1..300.0) {
        let mut rng = Generator::new(seed);
        let (weights, atoms) = weighted_atoms(n, most, &mut rng);
        let xs: Vec<f64> = (0..atoms).map(|_| 1e6 + rng.random_range(0.0..width)).collect();
        let definition = |profile: Profile| {
            let (weights, xs) = (&weights, &xs);
            move |i, j| pooled(weights, i, j, |a, b| profile.at((xs[a] - xs[b]).abs()))
        };
        let kernel = Gram::distances(Points::on_line(xs.clone()), Norm::Euclidean).radial(PROFILES[3]);
        assert_matches(&kernel.pool_pairwise(Arc::clone(&weights)), 1e-13, definition(PROFILES[3]));
        assert_matches(&line::gaussian(0.7, xs.clone(), Arc::clone(&weights)).unwrap(), 1e-13, definition(PROFILES[0]));
        assert_matches(&line::exponential(1.3, &xs, &weights), 1e-13, definition(PROFILES[1]));
    }

    #[test]
    fn pooling_a_shared_support(seed: u64, n in 1..40usize, support in 1..150usize, shape in 0..3usize) {
        let mut rng = Generator::new(seed);
        let (weights, atoms) = weighted_atoms(n, 20, &mut rng);
        let places: Vec<usize> = (0..atoms).map(|_| rng.random_range(0..support)).collect();
        let kernel = Gram::distances(Points::on_line((0..support).map(|x| x as f64).collect()), Norm::Euclidean);
        let gram = kernel.radial(PROFILES[shape]).pool_shared(Arc::clone(&weights), places.clone());
        assert_matches(&gram, 1e-13, |i, j| pooled(&weights, i, j, |a, b| PROFILES[shape].at(places[a].abs_diff(places[b]) as f64)));
    }

    #[test]
    fn normal_residuals(seed: u64, n in 1..70usize, dimension in 1..5usize) {
        let mut rng = Generator::new(seed);
        let values = rows(n * dimension, 3, 0.0, &mut rng);
        let row = |i: usize, k: usize| -> [f64; 3] { std::array::from_fn(|part| 3.0 * values[i * dimension + k][part]) };
        let scales = &[0.5, 1.0, 2.0, 3.0][..dimension];
        // With `drawn` false a row stands for its outcome: a normal law without spread.
        let term = |i: usize, j: usize, drawn: [bool; 2]| -> f64 {
            let law = |[y, mean, sd]: [f64; 3], drawn| if drawn { (mean, sd * sd) } else { (y, 0.0) };
            let factor = |(k, scale): (usize, &f64)| {
                let (a, b) = (law(row(i, k), drawn[0]), law(row(j, k), drawn[1]));
                let spread = scale * scale + a.1 + b.1;
                scale / spread.sqrt() * (-0.5 * (a.0 - b.0).powi(2) / spread).exp()
            };
            scales.iter().enumerate().map(factor).product()
        };
        assert_matches(&smoothing::residuals(n, scales, &row), 1e-14, |i, j| {
            term(i, j, [false, false]) - term(i, j, [true, false]) - term(i, j, [false, true]) + term(i, j, [true, true])
        });
    }

    #[test]
    fn resampling(seed: u64, n in 2..200usize, magnitude in prop_oneof![Just(1.0), Just(1e-80)]) {
        let mut rng = Generator::new(seed);
        let xs: Vec<f64> = (0..n).map(|_| rng.random_range(-1.0..1.0)).collect();
        let entry = |i: usize, j: usize| magnitude * (xs[i] + xs[j]).sin();
        let gram = Gram::from_fn(n, entry).costing(0.1);
        let group: Vec<[i8; 32]> = (0..n).map(|_| std::array::from_fn(|_| rng.random_range(-1..4))).collect();
        let pairs = || (0..n).flat_map(|i| (0..n).map(move |j| (i, j))).filter(|(i, j)| i != j);
        let expected = [0, 17, 31].map(|lane| {
            (lane, pairs().map(|(i, j)| f64::from(group[i][lane] * group[j][lane]) * entry(i, j)).sum::<f64>())
        });
        at_every_level(|| {
            let forms = gram.quadratic_forms(std::slice::from_ref(&group)).unwrap();
            assert!(expected.iter().all(|&(lane, form)| (forms[lane] - form).abs() < 1e-6 * magnitude * (n * n) as f64));
            let (sums, diagonal) = gram.margins().unwrap();
            for i in [0, n / 2, n - 1] {
                assert!((sums[i] - (0..n).map(|j| entry(i, j)).sum::<f64>()).abs() < 1e-12 * magnitude);
                assert_eq!(diagonal[i], entry(i, i));
            }
        });
    }

    #[test]
    fn medians(seed: u64, n in 1..150usize, levels in prop_oneof![1..5u32, Just(1_000_000)]) {
        let mut rng = Generator::new(seed);
        let xs: Vec<f64> = (0..n).map(|_| f64::from(rng.random_range(0..levels)).sqrt()).collect();
        let gram = Gram::from_fn(n, |i, j| (xs[i] - xs[j]).abs());
        let all = crate::numeric::summary::sorted((0..n * n).map(|k| gram.entry(k / n, k % n)).collect());
        prop_assert_eq!(gram.median().unwrap(), all[(n * n - 1) / 2].midpoint(all[n * n / 2]));
        // Holding few values forces the passes that large inputs take.
        let upper = crate::numeric::summary::sorted(gram.upper_entries().unwrap());
        if n > 2 {
            let rank = rng.random_range(0..upper.len() - 1);
            prop_assert_eq!(gram.select(rank, 3).unwrap(), (upper[rank], upper[rank + 1]));
        }
    }
}
