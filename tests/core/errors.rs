//! Bad input gets an error that names its cause and its row.

use calibrant::estimator::Ucme;
use calibrant::hypothesis::BoundTest;
use calibrant::kernel::Embedding;
use calibrant::lens::{FromFn, Groups, OneVsRest, Projection, TopK};
use calibrant::nalgebra::DMatrix;
use calibrant::pair::Joint;
use calibrant::prelude::*;
use calibrant::{ErrorKind, Result};

use crate::support::*;

#[track_caller]
fn refused<T>(result: Result<T>, row: Option<usize>, words: &str) -> ErrorKind {
    let Err(error) = result else { panic!("accepted, where {words:?} was expected") };
    assert!(error.row() == row && error.to_string().contains(words), "{error}");
    error.kind().clone()
}

fn classes(rows: &[&[f64]], labels: &[usize]) -> Result<usize> {
    Ok(Dataset::from_results(rows.iter().map(|&row| Categorical::new(row)), labels.to_vec())?.len())
}

#[test]
fn nan_in_a_prediction_or_an_outcome() -> Result<()> {
    let kind =
        refused(classes(&[&[0.5, 0.5], &[f64::NAN, 0.5]], &[0, 1]), Some(1), "row 2: a probability is NaN");
    assert!(matches!(kind, ErrorKind::InvalidValue { value, .. } if value.is_nan()));
    refused(
        Dataset::from_results([1.0, f64::NAN].map(|sd| Normal::new(0.0, sd)), [0.0; 2]),
        Some(1),
        "standard deviation is NaN",
    );
    refused(Dataset::new([Normal::new(0.0, 1.0)?; 3], [0.0, 1.0, f64::NAN]), Some(2), "the outcome is NaN");
    refused(
        Dataset::new([MvNormal::isotropic(&[0.0], 1.0)?], [vec![f64::INFINITY]]),
        Some(0),
        "must be a finite number",
    );
    refused(Categorical::from_logits(&[0.0, f64::NAN]), None, "a logit is NaN");
    Ok(())
}

#[test]
fn an_outcome_outside_the_target_space() -> Result<()> {
    let kind = refused(
        classes(&[&[0.5, 0.5], &[0.2, 0.8]], &[1, 2]),
        Some(1),
        "label 2 is out of range for 2 classes",
    );
    assert!(matches!(kind, ErrorKind::LabelOutOfRange { label: 2, classes: 2, .. }));
    refused(Dataset::new([Poisson::new(1.0)?; 2], [1.0, 2.5]), Some(1), "a whole number");
    refused(Dataset::new([Poisson::new(1.0)?], [-1.0]), Some(0), "0 or more");
    Ok(())
}

#[test]
fn logits_given_as_probabilities() {
    for row in [[2.3, -1.3], [0.9, 0.8], [-0.1, -2.4]] {
        assert!(matches!(
            refused(classes(&[&row], &[0]), Some(0), "from_logits"),
            ErrorKind::NotProbabilities { .. }
        ));
    }
    refused(Bernoulli::new(2.2), None, "between 0 and 1");
}

#[test]
fn mismatched_lengths_and_dimensions() -> Result<()> {
    let kind = refused(classes(&[&[0.5, 0.5]], &[0, 1]), None, "the lengths differ");
    assert!(matches!(kind, ErrorKind::LengthMismatch { predictions: 1, targets: 2, .. }));
    refused(classes(&[&[0.5, 0.5], &[0.2, 0.3, 0.5]], &[0, 1]), Some(1), "is 3, but must be 2");
    refused(
        Dataset::new([MvNormal::isotropic(&[0.0; 2], 1.0)?], [vec![0.0; 3]]),
        Some(0),
        "dimension of the outcome",
    );
    let kernel = TensorProduct::new(
        Exponential::new(1.0)?,
        Gaussian::new(1.0)?.on(Euclidean::per_dimension(&[1.0; 3])?),
    );
    refused(
        Skce::new(kernel).estimate(&simulated(4, 1, |rng| full_normal(2, rng))),
        Some(0),
        "length scales",
    );
    let ucme = Ucme::new(TensorProduct::new(Exponential::new(1.0)?, White), categoricals(2, 4, 1));
    refused(ucme.estimate(&categoricals(9, 3, 1)), None, "the locations' number of classes");
    refused(MvNormal::full(&[0.0; 2], &DMatrix::from_element(2, 2, 1.0)), None, "not positive definite");
    Ok(())
}

#[test]
fn too_few_rows() -> Result<()> {
    let (one, three) = (coins(1, 1), coins(3, 1));
    let kernel = TensorProduct::for_data(&one)?;
    refused(classes(&[], &[]), None, "too few rows");
    let kind = refused(Skce::new(&kernel).estimate(&one), None, "needs at least 2, but got 1");
    assert!(matches!(kind, ErrorKind::TooFewRows { needed: 2, found: 1, .. }));
    refused(Skce::new(&kernel).block_size(5).estimate(&three), None, "needs at least 5, but got 3");
    refused(BootstrapTest::new(&kernel).run(&one), None, "too few rows");
    refused(BlockTest::new(&kernel, 2).run(&three), None, "needs at least 4, but got 3");
    refused(Ece::new(MedianVariance::new(10)).estimate(&three), None, "needs at least 10, but got 3");
    Ok(())
}

#[test]
fn a_lens_that_does_not_fit() -> Result<()> {
    let data = categoricals(3, 3, 1);
    refused(data.through(OneVsRest::new(3)), Some(0), "out of range");
    refused(data.through(TopK::new(4)), Some(0), "k is 4");
    refused(data.through(Groups::consecutive(4, 2)?), Some(0), "classes in the groups");
    refused(Groups::new(&[[0, 1], [1, 2]]), None, "exactly once");
    refused(
        simulated(3, 1, |rng| full_normal(2, rng)).through(Projection::coordinate(2)),
        Some(0),
        "below 2",
    );
    let ensembles = Dataset::new([Ensemble::new([1.0, 2.0])?], [1.5])?;
    refused(ExactTest::new().lens("the PIT", Pit).run(&ensembles), None, "on its own");
    Ok(())
}

#[test]
fn nan_from_the_users_own_code_never_becomes_a_result() -> Result<()> {
    let data = normals(3000, 1);
    let bad = data.predictions()[2500];
    let embedding = Embedding::new(move |p: &Normal| if *p == bad { f64::NAN } else { p.mean() });
    let kernel = TensorProduct::new(Exponential::new(1.0)?.on(embedding), Gaussian::new(1.0)?);
    refused(Skce::new(kernel).block_size(2).estimate(&data), Some(2500), "embedding is NaN");

    let (data, kernel) = (normals(10, 1), Joint::new(|_: &Normal, _: &f64, _: &Normal, _: &f64| f64::NAN));
    refused(Skce::new(kernel).estimate(&data), None, "not a number");
    refused(BootstrapTest::new(kernel).run(&data), None, "not a number");
    refused(BoundTest::new(Skce::new(kernel)).run(&data), None, "no bound");
    refused(ExactTest::new().statistic("Nothing", |_| Ok(f64::NAN)).run(&data), None, "not a number");
    let logarithms = data.through(FromFn::new(|y: &f64, _: &Normal| (y - 100.0).ln()))?;
    refused(ExactTest::new().run(&logarithms), Some(0), "not a number");
    let kernel = TensorProduct::new(Exponential::new(1.0)?, Gaussian::new(1.0)?);
    assert!(Skce::new(kernel).estimate(&logarithms).is_err());
    Ok(())
}
