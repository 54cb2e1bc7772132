//! The SKCE and the UCME against their definitions, for every kind of kernel on pairs.

use calibrant::Result;
use calibrant::binning::{Divergence, Isotonic};
use calibrant::estimator::{Classwise, TotalVariationError, Ucme, WassersteinError};
use calibrant::marginal::ClosedForm;
use calibrant::nalgebra::{DMatrix, DVector};
use calibrant::pair::{Joint, MatrixValued, PairKernel};
use calibrant::prelude::*;
use calibrant::rand::RngExt;

use crate::support::*;

/// Every variant of the SKCE against the terms `h`.
fn skce_is<D: PredictiveDistribution>(
    kernel: &dyn PairKernel<D>,
    data: &Dataset<D>,
    h: &dyn Fn(usize, usize) -> f64,
) {
    let (n, skce) = (data.len(), Skce::new(kernel));
    let h = DMatrix::from_fn(n, n, h);
    close(skce.estimate(data).unwrap(), u_statistic(0..n, &|i, j| h[(i, j)]), 1e-13, "unbiased");
    close(skce.biased().estimate(data).unwrap(), h.mean(), 1e-13, "biased");
    assert!(h.amax() <= kernel.bound().unwrap_or(f64::INFINITY));
    for size in [2, 7, n / 2] {
        let starts = || (0..n / size).map(|block| block * size);
        let blocks: Vec<f64> =
            starts().map(|start| u_statistic(start..start + size, &|i, j| h[(i, j)])).collect();
        let found = skce.block_size(size).summary(data).unwrap();
        close(found.value, mean(blocks.iter().copied()), 1e-13, size);
        close(found.standard_error.unwrap(), (variance(&blocks) / blocks.len() as f64).sqrt(), 1e-13, size);
        assert_eq!((found.n, found.note.is_some()), (n - n % size, n % size > 0));
        let biased = mean(starts().map(|start| h.view((start, start), (size, size)).mean()));
        close(skce.biased().block_size(size).estimate(data).unwrap(), biased, 1e-13, size);
    }
}

#[test]
fn skce_of_classes_with_few_and_many_of_them() -> Result<()> {
    for classes in [2, 3, 10, 70] {
        let data = categoricals(141, classes, 1);
        let (p, r) = (data.predictions(), (0..141).map(|row| residual(&data, row)).collect::<Vec<_>>());
        let gap = |i: usize, j: usize| distance(p[i].probabilities(), p[j].probabilities());
        skce_is(&TensorProduct::new(Exponential::new(0.4)?, White), &data, &|i, j| {
            (-gap(i, j) / 0.4).exp() * dot(&r[i], &r[j])
        });
        let kernel = TensorProduct::new(Exponential::new(0.4)?.on(TotalVariation), White);
        skce_is(&kernel, &data, &|i, j| {
            (-TotalVariation.between(p[i].probabilities(), p[j].probabilities()) / 0.4).exp()
                * dot(&r[i], &r[j])
        });
    }
    Ok(())
}

#[test]
fn skce_of_a_confident_classifier_keeps_its_digits() -> Result<()> {
    let data = simulated(141, 2, |rng| {
        let mut logits: Vec<f64> = (0..12).map(|_| gauss(rng)).collect();
        logits[rng.random_range(0..2)] += 18.0;
        Categorical::from_logits(&logits)
    });
    let data = Dataset::new(data.predictions().to_vec(), (0..141).map(|row| row % 3))?;
    let p = data.predictions();
    let h = |i: usize, j: usize| {
        (-distance(p[i].probabilities(), p[j].probabilities()) / 1e-5).exp()
            * dot(&residual(&data, i), &residual(&data, j))
    };
    skce_is(&TensorProduct::new(Exponential::new(1e-5)?, White), &data, &h);
    Ok(())
}

#[test]
fn skce_of_binary_predictions_with_ties_across_several_tasks() -> Result<()> {
    let data = simulated(1101, 3, |rng| Bernoulli::new(f64::from(rng.random_range(0..=50)) / 50.0));
    let (p, y) = (data.predictions(), data.targets());
    let r = |row: usize| f64::from(y[row]) - p[row].p();
    let h = |i: usize, j: usize| 2.0 * (-(p[i].p() - p[j].p()).abs() / 0.2).exp() * r(i) * r(j);
    skce_is(&TensorProduct::new(Exponential::new(0.2)?, White), &data, &h);
    Ok(())
}

/// The linear SKCE and its standard error against the terms `h`.
fn linear_skce_is<D: PredictiveDistribution>(
    kernel: &dyn PairKernel<D>,
    data: &Dataset<D>,
    h: &dyn Fn(usize, usize) -> f64,
) {
    let terms: Vec<f64> = (0..data.len() / 2).map(|block| h(2 * block, 2 * block + 1)).collect();
    let tolerance = 1e-12 * mean(terms.iter().map(|term| term.abs()));
    let linear = Skce::new(kernel).block_size(2);
    close(linear.estimate(data).unwrap(), mean(terms.iter().copied()), tolerance, "value");
    let error = linear.summary(data).unwrap().standard_error.unwrap();
    close(error, (variance(&terms) / terms.len() as f64).sqrt(), tolerance, "standard error");
}

/// Two tasks, a last strip that is not full, and a row left over.
const LINEAR_ROWS: usize = 1024 + 64 + 11;

#[test]
fn linear_skce_of_classes_that_fill_vectors_or_do_not() -> Result<()> {
    for classes in [2, 7, 8, 9, 25, 64, 203] {
        let data = categoricals(LINEAR_ROWS, classes, 11);
        let p = |row: usize| data.predictions()[row].probabilities();
        let bracket = |i: usize, j: usize| dot(&residual(&data, i), &residual(&data, j));
        let euclidean = |i: usize, j: usize| (-distance(p(i), p(j)) / 0.4).exp();
        let variation = |i: usize, j: usize| (-TotalVariation.between(p(i), p(j)) / 0.4).exp();
        let kernel = Exponential::new(0.4)?;
        linear_skce_is(&TensorProduct::new(kernel.clone(), White), &data, &|i, j| {
            euclidean(i, j) * bracket(i, j)
        });
        linear_skce_is(&TensorProduct::new(kernel.on(TotalVariation), White), &data, &|i, j| {
            variation(i, j) * bracket(i, j)
        });
    }
    Ok(())
}

#[test]
fn linear_skce_of_rows_that_are_confident_and_right_keeps_its_digits() -> Result<()> {
    for classes in [3, 20] {
        let data = simulated(LINEAR_ROWS, 12, |rng| {
            let mut logits: Vec<f64> = (0..classes).map(|_| gauss(rng)).collect();
            logits[1] += 25.0;
            Categorical::from_logits(&logits)
        });
        let (p, kernel) = (data.predictions(), Exponential::new(1.0)?);
        linear_skce_is(&TensorProduct::new(kernel.clone(), White), &data, &|i, j| {
            kernel.eval(&p[i], &p[j]) * dot(&residual(&data, i), &residual(&data, j))
        });
    }
    Ok(())
}

#[test]
fn linear_skce_of_normal_vectors() -> Result<()> {
    let data = simulated(LINEAR_ROWS, 13, |rng| {
        MvNormal::diagonal(&rng.random::<[f64; 5]>(), &rng.random::<[f64; 5]>().map(|sd| sd + 0.1))
    });
    let (p, y) = (data.predictions(), data.targets());
    let (outer, inner) = (Exponential::new(1.0)?.on(Wasserstein), Gaussian::new(1.5)?);
    linear_skce_is(&TensorProduct::new(outer.clone(), inner.clone()), &data, &|i, j| {
        let bracket = inner.eval(&y[i], &y[j]) - p[i].expect(&inner, &y[j]) - p[j].expect(&inner, &y[i])
            + p[i].expect_pair(&inner, &p[j]);
        outer.eval(&p[i], &p[j]) * bracket
    });
    Ok(())
}

#[test]
fn linear_skce_refuses_a_term_that_is_not_finite() {
    let data = coins(10, 14);
    for term in [f64::NAN, f64::INFINITY] {
        let kernel = Joint::new(move |_: &Bernoulli, _: &bool, _: &Bernoulli, _: &bool| term);
        let error = Skce::new(kernel.integrate(Summation::new())).block_size(2).estimate(&data).unwrap_err();
        assert!(error.to_string().contains("the SKCE is not a number"), "{error}");
    }
}

fn ucme_is<D: PredictiveDistribution>(
    kernel: &dyn PairKernel<D>,
    data: &Dataset<D>,
    zeta: &dyn Fn(&D, &D::Target, usize) -> f64,
) {
    let ucme = Ucme::sampled(kernel, data, 3, 1).unwrap();
    let expected: Vec<f64> =
        ucme.locations().iter().map(|(q, t)| mean((0..data.len()).map(|row| zeta(q, t, row)))).collect();
    close(distance(&ucme.witness(data).unwrap(), &expected), 0.0, 1e-14, "witness");
    close(ucme.estimate(data).unwrap(), dot(&expected, &expected) / 3.0, 1e-15, "UCME");
}

#[test]
fn ucme_across_several_tasks() -> Result<()> {
    let (data, on_predictions) = (categoricals(2500, 4, 4), Gaussian::new(0.5)?);
    let zeta = |q: &Categorical<'_>, &t: &usize, row: usize| {
        on_predictions.eval(q, &data.predictions()[row]) * residual(&data, row)[t]
    };
    ucme_is(&TensorProduct::new(on_predictions.clone(), White), &data, &zeta);
    Ok(())
}

#[test]
fn a_matrix_valued_kernel_and_the_same_as_a_joint_kernel() -> Result<()> {
    let (data, narrow, wide) = (categoricals(31, 3, 5), Gaussian::new(0.2)?, Gaussian::new(1.0)?);
    let first = DMatrix::from_row_slice(3, 3, &[2.0, 0.5, -0.3, 0.5, 1.0, 0.2, -0.3, 0.2, 0.7]);
    let second = DMatrix::from_fn(3, 3, |a, b| (a * b) as f64);
    let at =
        |p: &Categorical<'_>, q: &Categorical<'_>| &first * narrow.eval(p, q) + &second * wide.eval(p, q);
    let (p, r) = (data.predictions(), |row: usize| DVector::from_vec(residual(&data, row)));
    let matrix_valued = MatrixValued::new(narrow.clone(), &first)?.plus(wide.clone(), &second)?;
    let joint =
        Joint::new(|p: &Categorical<'_>, &y: &usize, q: &Categorical<'_>, &z: &usize| at(p, q)[(y, z)]);
    for kernel in [&matrix_valued as &dyn PairKernel<_>, &joint.integrate(Summation::new())] {
        skce_is(kernel, &data, &|i, j| r(i).dot(&(at(&p[i], &p[j]) * r(j))));
        ucme_is(kernel, &data, &|q, &t, row| (at(q, &p[row]) * r(row))[t]);
    }
    Ok(())
}

#[test]
fn a_joint_kernel_on_standardised_errors_by_quadrature_and_monte_carlo() -> Result<()> {
    let (data, score) = (normals(6, 6), |p: &Normal, y: &f64| (y - p.mean()) / p.sd());
    let joint = Joint::new(|p: &Normal, y: &f64, q: &Normal, z: &f64| {
        (-0.5 * (score(p, y) - score(q, z)).powi(2)).exp()
    });
    let z: Vec<f64> = data.iter().map(|(p, y)| score(p, y)).collect();
    let smoothed = |z: f64| (-z * z / 4.0).exp() / 2f64.sqrt();
    let h = |i: usize, j: usize| {
        (-0.5 * (z[i] - z[j]).powi(2)).exp() - smoothed(z[i]) - smoothed(z[j]) + 1.0 / 3f64.sqrt()
    };
    let expected = DMatrix::from_fn(6, 6, h).mean();
    close(
        Skce::new(joint.integrate(Quadrature::new())).biased().estimate(&data)?,
        expected,
        1e-9,
        "quadrature",
    );
    let run =
        |seed| Skce::new(joint.integrate(MonteCarlo::new().samples(2).seed(seed))).biased().estimate(&data);
    mean_is(&(0..2000).map(run).collect::<Result<Vec<_>>>()?, expected, "Monte Carlo");
    Ok(())
}

fn prepared_agrees<D: PredictiveDistribution>(estimator: &dyn Estimator<D>, data: &Dataset<D>) {
    let redrawn = |seed| Dataset::simulate(data.predictions().to_vec(), &mut Generator::new(seed)).unwrap();
    let batch: Vec<_> = (0..5).map(redrawn).collect();
    let found = estimator.prepare(data).unwrap()(&batch).unwrap();
    assert_eq!(found.len(), 5);
    for (found, data) in found.into_iter().zip(&batch) {
        close(found, estimator.estimate(data).unwrap(), 1e-13, estimator.name());
    }
}

#[test]
fn prepared_estimators_give_what_plain_ones_do() -> Result<()> {
    let (data, bins) = (categoricals(141, 4, 7), UniformBins::new(3));
    let skce = Skce::new(TensorProduct::for_data(&data)?);
    let estimators: [&dyn Estimator<_>; 9] = [
        &skce,
        &skce.clone().biased(),
        &skce.clone().block_size(10),
        &Ece::new(bins),
        &Mce::new(MedianVariance::new(10)),
        &TotalVariationError::new(EqualMass::new(2)),
        &Classwise::new(Ece::new(bins)),
        &Classwise::new(Ece::new(Isotonic)),
        &MeanScore::new(Brier),
    ];
    estimators.into_iter().for_each(|estimator| prepared_agrees(estimator, &data));
    prepared_agrees(&WassersteinError::new(), &categoricals(12, 3, 8));
    for data in [coins(141, 9), coins(2100, 9)] {
        prepared_agrees(&Skce::new(TensorProduct::for_data(&data)?), &data);
    }
    let data = normals(141, 10);
    prepared_agrees(&Skce::new(TensorProduct::for_data(&data)?), &data);
    prepared_agrees(&Skce::new(TensorProduct::for_data(&data)?.integrate(MonteCarlo::new())).biased(), &data);
    Ok(())
}
