//! Each lens's induced prediction is the law of ψ(Z, p), and ψ is the one documented.

use std::fmt::Debug;

use calibrant::Result;
use calibrant::analysis::{Analysis, Options};
use calibrant::family::NegativeBinomial;
use calibrant::lens::{
    Compose, FromFn, Groups, Interval, OneVsRest, Partition, Projection, Quantile, Rank, TopK,
};
use calibrant::prelude::*;
use calibrant::rand::RngExt;

use crate::support::*;

const DRAWS: usize = 10_000;

fn seen<D: PredictiveDistribution, L: CalibrationLens<D>>(lens: L, p: &D) -> Dataset<L::Induced> {
    simulated(DRAWS, 1, |_| Ok(p.clone())).through(lens).unwrap()
}

fn induces_classes<D: PredictiveDistribution + Debug, L: CalibrationLens<D, Induced: Classifier> + Debug>(
    lens: L,
    p: &D,
) {
    let data = seen(&lens, p);
    let induced = &data.predictions()[0];
    for class in 0..induced.classes() {
        let hits = data.targets().iter().filter(|y| L::Induced::class(y) == class).count();
        share_is(hits, DRAWS, induced.probability(class), (&lens, p, class));
    }
}

fn induces_a_line<D: PredictiveDistribution + Debug, L: CalibrationLens<D, Induced: Univariate> + Debug>(
    lens: L,
    p: &D,
) {
    let mut rng = Generator::new(2);
    uniform(seen(&lens, p).iter().map(|(p, &y)| p.pit(y, &mut rng)).collect(), (&lens, p));
}

#[test]
fn lenses_on_classes_with_and_without_ties() -> Result<()> {
    for row in
        [vec![0.1, 0.4, 0.05, 0.3, 0.15], vec![0.1, 0.35, 0.1, 0.35, 0.1], vec![0.0, 0.0, 1.0, 0.0, 0.0]]
    {
        let p = Categorical::new(row)?;
        induces_classes(Confidence, &p);
        induces_classes(OneVsRest::new(3), &p);
        [1, 2, 3, 5].into_iter().for_each(|k| induces_classes(TopK::new(k), &p));
        induces_classes(Groups::new(&[vec![4, 0], vec![1], vec![2, 3]])?, &p);
        induces_classes(Compose::new(Groups::consecutive(5, 2)?, Confidence), &p);
    }
    for p in [0.2, 0.5, 0.9] {
        induces_classes(Confidence, &Bernoulli::new(p)?);
        induces_classes(OneVsRest::new(0), &Bernoulli::new(p)?);
        induces_classes(TopK::new(1), &Bernoulli::new(p)?);
    }
    Ok(())
}

#[test]
fn lenses_on_the_line_with_and_without_point_masses() -> Result<()> {
    fn check<D: Univariate + Debug>(p: D) -> Result<()> {
        induces_classes(Interval::new(1.0, 3.0)?, &p);
        induces_classes(Interval::new(2.0, f64::INFINITY)?, &p);
        induces_classes(Interval::at_most(0.0)?, &p);
        induces_classes(Quantile::new(0.3)?, &p);
        induces_classes(Partition::new([0.0, 1.0, 2.5])?, &p);
        induces_classes(Compose::new(Pit, Interval::new(0.05, 0.95)?), &p);
        induces_a_line(Pit, &p);
        Ok(())
    }
    check(Normal::new(1.0, 2.0)?)?;
    check(NegativeBinomial::new(2.0, 0.6)?)?;
    check(Ensemble::new([0.0, 1.0, 1.0, 3.0, 4.5])?)?;
    check(Mixture::equal([Normal::new(1.0, 0.0)?, Normal::new(2.0, 1.0)?])?)
}

#[test]
fn projections_of_every_vector_family() -> Result<()> {
    let mut rng = Generator::new(3);
    let (first, second) =
        (full_normal(3, &mut rng)?, MvNormal::diagonal(&[1.0, 2.0, 3.0], &[0.5, 1.0, 2.0])?);
    let ensemble = Ensemble::new((0..7).map(|_| first.sample(&mut rng)).collect::<Vec<_>>())?;
    for lens in [Projection::coordinate(2), Projection::new([1.0, -2.0, 0.5])?] {
        induces_a_line(&lens, &first);
        induces_a_line(&lens, &second);
        induces_a_line(&lens, &ensemble);
        induces_a_line(&lens, &Mixture::new([first.clone(), second.clone()], [0.3, 0.7])?);
    }
    Ok(())
}

#[test]
fn ranks_are_uniform_for_exchangeable_members_even_with_ties() -> Result<()> {
    let (truth, mut rng) = (Poisson::new(1.0)?, Generator::new(4));
    let rows: Vec<Vec<f64>> = (0..DRAWS).map(|_| (0..4).map(|_| truth.sample(&mut rng)).collect()).collect();
    let data = Dataset::from_results(
        rows.iter().map(|row| Ensemble::new(&row[1..])),
        rows.iter().map(|row| row[0]),
    )?;
    uniform(data.through(Rank)?.targets().to_vec(), "ranks");
    Ok(())
}

#[test]
fn a_closure_induces_the_law_of_its_value() -> Result<()> {
    let data = seen(FromFn::new(|y: &f64, p: &Normal| (y - p.mean()).abs()), &Normal::new(5.0, 2.0)?);
    let (centred, mut rng) = (Normal::new(0.0, 2.0)?, Generator::new(5));
    let level = |y: f64| 2.0 * centred.cdf(y) - 1.0;
    uniform(data.targets().iter().map(|&y| level(y)).collect(), "outcomes");
    uniform(data.predictions().iter().map(|p| level(p.sample(&mut rng))).collect(), "draws");
    Ok(())
}

#[test]
fn outcomes_are_mapped_as_documented() -> Result<()> {
    let data = Dataset::new(vec![Categorical::new(vec![0.125, 0.375, 0.375, 0.0, 0.125])?; 5], 0..5)?;
    assert_eq!(**data.through(Confidence)?.targets(), [false, true, false, false, false]);
    let top = data.through(TopK::new(3))?;
    assert_eq!(**top.targets(), [2, 0, 1, 3, 3]);
    assert_eq!(top.predictions()[0].probabilities(), [0.375, 0.375, 0.125, 0.125]);
    assert_eq!(**data.through(Groups::consecutive(5, 3)?)?.targets(), [0, 0, 1, 1, 2]);

    let data = Dataset::new([Normal::new(0.0, 1.0)?; 4], [-1.0, 0.0, 1.0, 2.0])?;
    assert_eq!(**data.through(Interval::new(0.0, 1.0)?)?.targets(), [false, false, true, false]);
    assert_eq!(**data.through(Quantile::new(0.7)?)?.targets(), [true, true, false, false]);
    let quarters = Partition::equally_likely(data.predictions(), 4)?;
    close(distance(quarters.edges(), &[-0.674_489_750_196, 0.0, 0.674_489_750_196]), 0.0, 1e-11, "quartiles");

    let data = Dataset::new([MvNormal::isotropic(&[0.0, 0.0], 1.0)?], [vec![3.0, 5.0]])?;
    assert_eq!(data.through(Projection::coordinate(1))?.targets()[0], 5.0);
    assert_eq!(data.through(Projection::new([2.0, -1.0])?)?.targets()[0], 1.0);
    Ok(())
}

/// Through `seen`, the default ECE and SKCE.
fn errors<'a>(seen: impl Into<Analysis<'a>>) -> [f64; 2] {
    let analysis = seen.into();
    ["ece", "skce"].map(|name| analysis.estimate(name, &Options::new()).unwrap().result.value())
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn each_lens_on_classes_and_its_closure_give_the_same_errors(seed in 0..1000u64, classes in 4..8usize, k in 2..4usize) {
        type P = Categorical<'static>;
        let mut rng = Generator::new(seed);
        let weights = |rng: &mut Generator| (0..classes).map(|_| rng.random::<f64>().powi(3)).collect::<Vec<_>>();
        let predictions: Vec<_> = (0..60).map(|_| Categorical::from_weights(&weights(&mut rng))).collect();
        let data: Dataset<P> = Dataset::from_results(predictions, (0..60).map(|_| rng.random_range(0..classes)))?;
        let rank = |y: &usize, p: &P| p.probabilities().iter().filter(|&&other| other > p.probability(*y)).count();
        let groups: Vec<Vec<usize>> = (0..3).map(|group| (group..classes).step_by(3).collect()).collect();
        let pairs = [
            (errors(&data.through(Confidence)?), errors(&data.through(FromFn::new(move |y, p| rank(y, p) == 0))?)),
            (errors(&data.through(OneVsRest::new(k))?), errors(&data.through(FromFn::new(move |y, _: &P| *y == k))?)),
            (errors(&data.through(TopK::new(k))?), errors(&data.through(FromFn::new(move |y, p| rank(y, p).min(k)))?)),
            (errors(&data.through(Groups::new(&groups)?)?), errors(&data.through(FromFn::new(|y, _: &P| y % 3))?)),
        ];
        for (built_in, closure) in pairs {
            proptest::prop_assert!((0..2).all(|k| (built_in[k] - closure[k]).abs() < 1e-9), "{built_in:?} {closure:?}");
        }
    }
}

#[test]
fn a_closure_forgets_all_of_the_prediction_but_the_law_of_its_value() -> Result<()> {
    // The means know nothing, but the spread allows for that, so the standardised errors are standard normal.
    let p_value = |seed: u64, sd: f64| {
        let standard = simulated(400, seed, |_| Normal::new(0.0, 1.0));
        let (means, outcomes) = standard.targets().split_at(200);
        let data = Dataset::from_results(means.iter().map(|&mean| Normal::new(mean, sd)), outcomes.to_vec())?;
        let errors = data.through(FromFn::new(|y: &f64, p: &Normal| (y - p.mean()) / p.sd()))?;
        ExactTest::new().draws(99).run(&errors).map(|result| result.p_value)
    };
    let right = (0..12).map(|seed| p_value(seed, 2f64.sqrt())).collect::<Result<Vec<_>>>()?;
    assert!(right.iter().filter(|&&p| p <= 0.05).count() <= 2, "{right:?}");
    assert_eq!(p_value(0, 1.0)?, 0.01);
    Ok(())
}
