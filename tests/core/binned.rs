//! Binnings, divergences and the errors built on them, against short slow definitions.

use calibrant::Result;
use calibrant::binning::{
    Binning, Cityblock, Closed, Divergence, EarthMover, FDivergence, Isotonic, KullbackLeibler,
    SquaredEuclidean,
};
use calibrant::estimator::{Classwise, TotalVariationError, WassersteinError};
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use microlp::{ComparisonOp, OptimizationDirection, Problem};

use crate::support::*;

/// The rows that share each key, in the order of their first rows.
fn groups<K: PartialEq>(keys: &[K]) -> Vec<Vec<usize>> {
    let with = |row: usize| (0..keys.len()).filter(|&other| keys[other] == keys[row]).collect::<Vec<_>>();
    (0..keys.len()).map(with).enumerate().filter(|(row, group)| group[0] == *row).map(|pair| pair.1).collect()
}

fn bins_of<D: Classifier>(binning: &dyn Binning, data: &Dataset<D>) -> Vec<Vec<usize>> {
    let points: Vec<&[f64]> = data.predictions().iter().map(D::probabilities).collect();
    groups(&binning.assign(&points, &data.targets().iter().map(D::class).collect::<Vec<_>>()).unwrap())
}

/// Probabilities in twentieths, so that they tie and fall on edges.
fn rounded(n: usize, seed: u64) -> Dataset<Categorical<'static>> {
    simulated(n, seed, |rng| {
        let a = rng.random_range(0..=20);
        let b = rng.random_range(0..=20 - a);
        Categorical::new([a, b, 20 - a - b].map(|count| f64::from(count) / 20.0).to_vec())
    })
}

fn on_grid<D: Classifier>(
    data: &Dataset<D>,
    closed: Closed,
    edges: &dyn Fn(usize) -> Vec<f64>,
) -> Vec<Vec<usize>> {
    let interval = |(k, &x): (usize, &f64)| {
        edges(k).into_iter().filter(|&edge| x > edge || (x == edge && closed == Closed::Left)).count()
    };
    let cell = |p: &D| p.probabilities().iter().enumerate().map(interval).collect::<Vec<_>>();
    groups(&data.predictions().iter().map(cell).collect::<Vec<_>>())
}

#[test]
fn uniform_bins_put_values_on_edges_on_the_closed_side() -> Result<()> {
    let hundredths =
        Dataset::from_results((0..=200).map(|k| Bernoulli::new(f64::from(k) / 200.0)), [true; 201])?;
    for (bins, closed) in
        [1, 3, 5, 10, 100].into_iter().flat_map(|bins| [(bins, Closed::Left), (bins, Closed::Right)])
    {
        let (binning, edges) =
            (UniformBins::new(bins).closed(closed), |_| (1..bins).map(|k| k as f64 / bins as f64).collect());
        assert_eq!(bins_of(&binning, &hundredths), on_grid(&hundredths, closed, &edges));
        for data in [rounded(80, 1), categoricals(40, 200, 2)] {
            assert_eq!(bins_of(&binning, &data), on_grid(&data, closed, &edges));
        }
    }
    Ok(())
}

#[test]
fn equal_mass_edges_are_interpolated_quantiles() {
    for data in [rounded(61, 1), rounded(30, 2), categoricals(47, 2, 3), categoricals(3, 2, 4)] {
        for (bins, closed) in
            [1, 2, 4, 10].into_iter().flat_map(|bins| [(bins, Closed::Left), (bins, Closed::Right)])
        {
            let edges = |k: usize| {
                let mut values: Vec<f64> = data.predictions().iter().map(|p| p.probability(k)).collect();
                values.sort_by(f64::total_cmp);
                let quantile = |j: usize| {
                    let (whole, part) = ((values.len() - 1) * j / bins, (values.len() - 1) * j % bins);
                    values[whole] + (values[whole + 1] - values[whole]) * part as f64 / bins as f64
                };
                (1..bins).map(quantile).collect()
            };
            assert_eq!(bins_of(&EqualMass::new(bins).closed(closed), &data), on_grid(&data, closed, &edges));
        }
    }
}

fn median_variance(data: &Dataset<Categorical<'_>>, least: usize, most: usize) -> Vec<Vec<usize>> {
    let column = |rows: &[usize], k: usize| {
        rows.iter().map(|&row| data.predictions()[row].probability(k)).collect::<Vec<_>>()
    };
    let (mut open, mut done): (Vec<Vec<usize>>, Vec<_>) = (vec![(0..data.len()).collect()], Vec::new());
    while !open.is_empty() && open.len() + done.len() < most {
        let spread = |&(cell, k): &(usize, usize)| variance(&column(&open[cell], k));
        let choices = (0..open.len()).flat_map(|cell| (0..3).map(move |k| (cell, k)));
        let (cell, k) = choices.min_by(|a, b| spread(b).total_cmp(&spread(a))).unwrap();
        let rows = open.remove(cell);
        let mut values = column(&rows, k);
        values.sort_by(f64::total_cmp);
        let (low, high): (Vec<_>, Vec<_>) =
            rows.iter().partition(|&&row| data.predictions()[row].probability(k) < values[rows.len() / 2]);
        if low.len().min(high.len()) < least { done.push(rows) } else { open.extend([low, high]) }
    }
    done.extend(open);
    done.sort();
    done
}

#[test]
fn median_variance_bins_with_and_without_a_cap() {
    for data in [categoricals(150, 3, 1), rounded(150, 2)] {
        for (least, most) in [(10, usize::MAX), (7, 5), (7, 1), (75, 9), (76, 9)] {
            assert_eq!(
                bins_of(&MedianVariance::new(least).max_bins(most), &data),
                median_variance(&data, least, most)
            );
        }
    }
}

#[test]
fn isotonic_bins_follow_the_max_min_formula() {
    let data = simulated(60, 1, |rng| Bernoulli::new(f64::from(rng.random_range(0..=20)) / 20.0));
    let between = |low: f64, high: f64| {
        mean(data.iter().filter(|(p, _)| (low..=high).contains(&p.p())).map(|(_, &y)| f64::from(y)))
    };
    let all = || data.predictions().iter().map(Bernoulli::p);
    let fit = |p: f64| {
        let least =
            |low: f64| all().filter(|&high| high >= p).map(|high| between(low, high)).fold(1.0, f64::min);
        all().filter(|&low| low <= p).map(least).fold(0.0, f64::max)
    };
    assert_eq!(bins_of(&Isotonic, &data), groups(&all().map(fit).collect::<Vec<_>>()));
}

#[test]
fn divergences_on_three_classes_and_on_one_number() {
    let kl = 0.5 * 2.5f64.ln() + 0.5 * (0.5f64 / 0.3).ln();
    let binary_kl = 0.5 * 2.5f64.ln() + 0.5 * 0.625f64.ln();
    let cases: [(&dyn Divergence, f64, f64); 7] = [
        (&TotalVariation, 0.5, 0.3),
        (&Cityblock, 1.0, 0.3),
        (&Euclidean::new(), 0.38f64.sqrt(), 0.3),
        (&SquaredEuclidean, 0.38, 0.09),
        (&KullbackLeibler, kl, binary_kl),
        (
            &FDivergence::new(|t: f64| (t - 1.0).powi(2), f64::INFINITY),
            0.45 + 0.5 + 0.04 / 0.3,
            0.45 + 0.1125,
        ),
        (&EarthMover, 0.3 + 0.2, 0.3),
    ];
    for (divergence, three, binary) in cases {
        close(divergence.between(&[0.5, 0.0, 0.5], &[0.2, 0.5, 0.3]), three, 1e-15, divergence.name());
        close(divergence.binary(0.5, 0.2), binary, 1e-15, divergence.name());
        assert_eq!(divergence.between(&[0.4, 0.0, 0.6], &[0.4, 0.0, 0.6]), 0.0);
    }
    assert_eq!(KullbackLeibler.between(&[0.5, 0.5], &[1.0, 0.0]), f64::INFINITY);
    assert_eq!(FDivergence::new(|t: f64| (t - 1.0).abs() / 2.0, 0.5).between(&[0.5, 0.5], &[1.0, 0.0]), 0.5);
}

#[test]
fn binned_errors_weigh_each_bin_by_its_rows() -> Result<()> {
    let (data, binning) = (categoricals(200, 3, 1), UniformBins::new(3));
    let gap = |rows: Vec<usize>| {
        let means: Vec<f64> = (0..3).map(|c| mean(rows.iter().map(|&row| residual(&data, row)[c]))).collect();
        (rows.len() as f64 / 200.0, means.iter().map(|gap| gap.abs() / 2.0).sum::<f64>(), dot(&means, &means))
    };
    let bins: Vec<_> = bins_of(&binning, &data).into_iter().map(gap).collect();
    let ece: f64 = bins.iter().map(|bin| bin.0 * bin.1).sum();
    close(Ece::new(binning).estimate(&data)?, ece, 1e-15, "ECE");
    close(TotalVariationError::new(binning).estimate(&data)?, 2.0 * ece, 1e-15, "total variation");
    close(Mce::new(binning).estimate(&data)?, bins.iter().map(|bin| bin.1).fold(0.0, f64::max), 1e-15, "MCE");
    let squared = bins.iter().map(|bin| bin.0 * bin.2).sum();
    close(Ece::new(binning).divergence(SquaredEuclidean).estimate(&data)?, squared, 1e-15, "squared");

    let of_class = |c: usize| {
        let keys: Vec<_> = data.predictions().iter().map(|p| (3.0 * p.probability(c)) as usize).collect();
        let total = |rows: &Vec<usize>| rows.iter().map(|&row| residual(&data, row)[c]).sum::<f64>().abs();
        groups(&keys).iter().map(total).sum::<f64>() / 200.0
    };
    close(Classwise::new(Ece::new(binning)).estimate(&data)?, mean((0..3).map(of_class)), 1e-15, "classwise");
    Ok(())
}

/// The full transport problem, in which no mass is assumed to stay put.
fn by_linear_programming<D: Classifier>(data: &Dataset<D>) -> f64 {
    let (n, p, m) = (data.len(), data.predictions(), data.predictions()[0].classes());
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let cost = |i: usize, j: usize, class: usize| {
        let apart: f64 = (0..m).map(|c| (p[i].probability(c) - p[j].probability(c)).abs() / 2.0).sum();
        apart + f64::from(D::class(&data.targets()[i]) != class)
    };
    let flows: Vec<Vec<_>> = (0..n)
        .map(|i| (0..n * m).map(|sink| problem.add_var(cost(i, sink / m, sink % m), (0.0, 1.0))).collect())
        .collect();
    for from in &flows {
        problem.add_constraint(
            from.iter().map(|&flow| (flow, 1.0)).collect::<Vec<_>>(),
            ComparisonOp::Le,
            1.0 + 1e-12,
        );
    }
    for sink in 0..n * m {
        let into: Vec<_> = flows.iter().map(|from| (from[sink], 1.0)).collect();
        problem.add_constraint(into, ComparisonOp::Eq, p[sink / m].probability(sink % m));
    }
    problem.solve().unwrap().solution().unwrap().objective() / n as f64
}

#[test]
fn the_wasserstein_error_solves_the_transport_problem() -> Result<()> {
    for seed in 0..5 {
        for data in [categoricals(12, 4, seed), rounded(14, seed), categoricals(1, 3, seed)] {
            close(WassersteinError::new().estimate(&data)?, by_linear_programming(&data), 1e-9, seed);
        }
        let data = coins(15, seed);
        close(WassersteinError::new().estimate(&data)?, by_linear_programming(&data), 1e-9, seed);
    }
    Ok(())
}

#[test]
fn the_binary_wasserstein_error_is_the_general_one_with_an_empty_third_class() -> Result<()> {
    for (seed, ties) in [(1, 1e9), (2, 12.0)] {
        let coins = coins(400, seed);
        let chances = || coins.predictions().iter().map(|coin| (coin.p().powi(2) * ties).round() / ties);
        let two = Dataset::from_results(chances().map(Bernoulli::new), coins.targets().to_vec())?;
        let three = Dataset::from_results(
            chances().map(|p| Categorical::new(vec![1.0 - p, p, 0.0])),
            coins.targets().iter().map(|&y| usize::from(y)),
        )?;
        close(WassersteinError::new().estimate(&two)?, WassersteinError::new().estimate(&three)?, 1e-9, seed);
    }
    Ok(())
}
