//! The exact test: level, power, findings, and what users add to it.

use calibrant::Result;
use calibrant::family::{Gamma, NegativeBinomial, StudentT};
use calibrant::hypothesis::{FindingKind, FindingKind::*, TestResult};
use calibrant::lens::{FromFn, Interval, Projection, Rank};
use calibrant::nalgebra::DMatrix;
use calibrant::prelude::*;
use calibrant::rand::RngExt;

use crate::support::*;

/// The test keeps its default seed. With 39 draws the p-value of a calibrated model is uniform on fortieths, unless scores tie.
/// Ties may only make the test conservative, and the lower limit keeps that in bounds.
#[track_caller]
fn has_its_level<D: Testable + 'static>(
    test: impl Fn() -> ExactTest<'static, D>,
    data: impl Fn(u64) -> Dataset<D>,
) {
    const RUNS: u64 = 600;
    let run = |seed| test().draws(39).run(&data(seed)).unwrap();
    let results: Vec<TestResult> = (0..RUNS).map(run).collect();
    for level in [0.05, 0.25] {
        let share = mean(results.iter().map(|result| f64::from(result.p_value <= level)));
        let error = 3.0 * (level * (1.0 - level) / RUNS as f64).sqrt();
        assert!((level - error - 0.1 * level..level + error).contains(&share), "{share} at level {level}");
    }
    assert!(results.iter().all(|result| result.findings.is_empty() == (result.p_value > 0.05)));
}

/// Ragged ensembles, from `draw(centre, is_member, rng)`.
fn ensembles<T: Embed + Clone>(
    n: usize,
    seed: u64,
    draw: impl Fn(f64, bool, &mut Generator) -> T,
) -> Dataset<Ensemble<T>> {
    let mut rng = Generator::new(seed);
    let mut row = |_| {
        let (centre, members) = (gauss(&mut rng), rng.random_range(2..=10));
        let members: Vec<T> = (0..members).map(|_| draw(centre, true, &mut rng)).collect();
        (Ensemble::new(members), draw(centre, false, &mut rng))
    };
    let (predictions, targets): (Vec<_>, Vec<_>) = (0..n).map(&mut row).unzip();
    Dataset::from_results(predictions, targets).unwrap()
}

#[test]
fn level_on_classes() {
    has_its_level(ExactTest::new, |seed| categoricals(15, 4, seed));
    has_its_level(ExactTest::new, |seed| categoricals(10, 70, seed));
    has_its_level(ExactTest::new, |seed| coins(15, seed));
    has_its_level(ExactTest::new, |seed| {
        simulated(10, seed, |rng| ragged(rng, |rng| dirichlet(3, 1.0, rng)))
    });
}

#[test]
fn far_more_classes_or_coordinates_than_rows() -> Result<()> {
    let wide = |rng: &mut Generator| {
        MvNormal::diagonal(&(0..300).map(|_| gauss(rng)).collect::<Vec<_>>(), &[1.0; 300])
    };
    let p_value = |result: Result<TestResult>| result.unwrap().p_value;
    let (of_classes, of_vectors) = (ExactTest::new().draws(19), ExactTest::new().draws(19));
    let classes = (0..150).filter(|&seed| p_value(of_classes.run(&categoricals(6, 2100, seed))) <= 0.25);
    share_is(classes.count(), 150, 0.25, "classes");
    let vectors = (0..150).filter(|&seed| p_value(of_vectors.run(&simulated(3, seed, wide))) <= 0.25);
    share_is(vectors.count(), 150, 0.25, "coordinates");

    let data = categoricals(40, 2100, 0);
    let one_class = Dataset::new(data.predictions().to_vec(), vec![2099; 40])?;
    assert!(ExactTest::new().run(&one_class)?.findings.iter().any(|finding| finding.index == Some(2099)));
    Ok(())
}

#[test]
fn level_on_the_line() {
    has_its_level(ExactTest::new, |seed| normals(3, seed));
    has_its_level(ExactTest::new, |seed| simulated(10, seed, |rng| NegativeBinomial::new(rng.random(), 0.5)));
    has_its_level(ExactTest::new, |seed| simulated(10, seed, |rng| ragged(rng, normal)));
}

#[test]
fn level_where_most_outcomes_tie() {
    let rare = |seed| simulated(60, seed, |rng| Poisson::new(rng.random_range(0.0..0.2)));
    let rain = |seed| ensembles(40, seed, |centre, _, rng| (centre + gauss(rng) - 1.2).max(0.0));
    has_its_level(ExactTest::new, rare);
    has_its_level(ExactTest::new, rain);
    has_its_level(ExactTest::new, |seed| rare(seed).through(Pit).unwrap());
    has_its_level(ExactTest::new, |seed| rain(seed).through(Rank).unwrap());
    has_its_level(ExactTest::new, |seed| {
        rain(seed).pooled().through(Interval::at_most(0.0).unwrap()).unwrap()
    });
}

#[test]
fn level_on_vectors() {
    has_its_level(ExactTest::new, |seed| simulated(8, seed, |rng| full_normal(2, rng)));
    has_its_level(ExactTest::new, |seed| {
        simulated(5, seed, |rng| MvNormal::isotropic(&[gauss(rng); 9], 2.0))
    });
    has_its_level(ExactTest::new, |seed| simulated(5, seed, |rng| ragged(rng, |rng| full_normal(2, rng))));
}

#[test]
fn level_on_ensembles_whose_members_are_exchangeable_with_the_outcome() {
    has_its_level(ExactTest::new, |seed| ensembles(10, seed, |centre, _, rng| (centre + gauss(rng)).round()));
    let pair = |centre: f64, _, rng: &mut Generator| {
        let shared = gauss(rng);
        vec![centre + shared, shared + 0.3 * gauss(rng)]
    };
    has_its_level(ExactTest::new, |seed| ensembles(8, seed, pair));
    let spread = || ExactTest::new().statistic("CRPS", |data| MeanScore::new(Crps).estimate(data));
    has_its_level(spread, |seed| ensembles(8, seed, |centre, _, rng| centre + gauss(rng)));
}

#[test]
fn level_with_an_added_statistic_and_a_randomised_lens() {
    let test = || {
        ExactTest::new().statistic("CRPS", |data| MeanScore::new(Crps).estimate(data)).lens("the PIT", Pit)
    };
    has_its_level(test, |seed| simulated(8, seed, |rng| Poisson::new(rng.random_range(0.0..3.0))));
}

/// In at least 18 of 20 data sets the first finding is of this kind, and about this index.
#[track_caller]
fn finds<D: Testable>(
    kind: FindingKind,
    index: Option<usize>,
    words: &str,
    data: impl Fn(u64) -> Dataset<D>,
) {
    let first = |seed| ExactTest::new().draws(199).run(&data(seed)).unwrap().findings.into_iter().next();
    let found: Vec<_> = (0..20).map(first).collect();
    let right = found
        .iter()
        .flatten()
        .filter(|finding| (finding.kind, finding.index) == (kind, index) && finding.text.contains(words));
    assert!(
        right.count() >= 18,
        "{:?}",
        found.iter().map(|finding| finding.as_ref().map(|finding| &finding.text)).collect::<Vec<_>>()
    );
}

fn boosted(p: &Categorical<'_>, class: usize, factor: f64) -> Result<Categorical<'static>> {
    Categorical::from_weights(
        &(0..p.classes())
            .map(|c| p.probability(c) * if c == class { factor } else { 1.0 })
            .collect::<Vec<_>>(),
    )
}

#[test]
fn findings_on_classes() {
    let truth = |seed| categoricals(400, 6, seed);
    finds(Overconfident, None, "Overconfident", |seed| distorted(&truth(seed), |p| sharpened(p, 1.6)));
    finds(Underconfident, None, "Underconfident", |seed| distorted(&truth(seed), |p| sharpened(p, 0.5)));
    finds(BiasedUp, Some(2), "Class 2 is overpredicted", |seed| {
        distorted(&truth(seed), |p| boosted(p, 2, 2.5))
    });
    finds(BiasedDown, Some(1), "underpredicted", |seed| {
        distorted(&coins(400, seed), |p| Bernoulli::new(p.p() / (2.0 - p.p())))
    });
    let mixed = |p: &Categorical<'_>| Mixture::equal([sharpened(p, 1.5)?, sharpened(p, 1.8)?]);
    finds(Overconfident, None, "Overconfident", |seed| distorted(&truth(seed), mixed));
}

#[test]
fn findings_on_the_line() {
    let changed = |change: fn(f64, f64) -> (f64, f64)| {
        move |seed| {
            distorted(&normals(300, seed), |p| {
                Normal::new(change(p.mean(), p.sd()).0, change(p.mean(), p.sd()).1)
            })
        }
    };
    finds(BiasedUp, None, "below", changed(|m, sd| (m + 0.35 * sd, sd)));
    finds(BiasedDown, None, "above", changed(|m, sd| (m - 0.35 * sd, sd)));
    finds(TooNarrow, None, "scatter", changed(|m, sd| (m, 0.75 * sd)));
    finds(TooWide, None, "scatter", changed(|m, sd| (m, 1.4 * sd)));
    finds(Trend, None, "locations vary too much", changed(|m, sd| (1.3 * m, sd)));
    finds(Trend, None, "locations vary too little", changed(|m, sd| (0.7 * m, sd)));
    finds(Trend, None, "spreads vary too much", changed(|m, sd| (m, 1.1 * sd * sd)));
    let fanning = |rng: &mut Generator| {
        let m = gauss(rng);
        Normal::new(m, (0.3 * m).exp())
    };
    let as_even = |seed| distorted(&simulated(300, seed, fanning), |p| Normal::new(p.mean(), 1.09));
    finds(Trend, None, "error in the spread varies", as_even);
    let wavy = |seed| {
        let data = simulated(300, seed, |rng| Normal::new(gauss(rng), 1.0));
        let outcomes = data.iter().map(|(p, y)| y + 0.7 * (3.0 * p.mean()).cos());
        Dataset::from_results(data.iter().map(|(p, _)| Normal::new(p.mean(), 1.11)), outcomes).unwrap()
    };
    finds(Region, None, "where the predicted mean is", wavy);
    let as_normal =
        |seed| distorted(&simulated(300, seed, |_| Gamma::new(4.0, 1.0)), |_| Normal::new(4.0, 2.0));
    finds(Shape, None, "", as_normal);
    let as_poisson =
        |seed| distorted(&simulated(300, seed, |_| NegativeBinomial::new(4.0, 5.0)), |_| Poisson::new(4.0));
    finds(TooNarrow, None, "scatter", as_poisson);
    let spread =
        |centre: f64, is_member, rng: &mut Generator| centre + gauss(rng) * if is_member { 0.5 } else { 1.0 };
    finds(TooNarrow, None, "scatter", |seed| ensembles(300, seed, spread));
}

#[test]
fn findings_on_vectors() {
    let truth = |correlation: f64, seed| {
        let covariance = DMatrix::from_row_slice(2, 2, &[1.0, correlation, correlation, 1.0]);
        simulated(200, seed, |rng| MvNormal::full(&[gauss(rng), gauss(rng)], &covariance))
    };
    finds(Dependence, None, "have correlation 0.", |seed| {
        distorted(&truth(0.5, seed), |p| MvNormal::isotropic(p.mean(), 1.0))
    });
    let moved = |p: &MvNormal| MvNormal::isotropic(&[p.mean()[0], p.mean()[1] + 0.5], 1.0);
    finds(BiasedUp, Some(1), "coordinate 1", |seed| distorted(&truth(0.0, seed), moved));
}

/// Outcomes that scatter more than predicted make every other statistic scatter more too.
#[test]
fn one_gross_fault_does_not_pass_for_others() {
    fn others<D: Testable>(data: impl Fn(u64) -> Dataset<D>) -> f64 {
        let findings = |seed| ExactTest::new().draws(199).run(&data(seed)).unwrap().findings;
        mean((0..60).map(|seed| {
            f64::from(
                findings(seed)
                    .iter()
                    .any(|finding| matches!(finding.kind, BiasedUp | BiasedDown | Trend | Dependence)),
            )
        }))
    }
    let shares = [
        others(|seed| distorted(&normals(200, seed), |p| Normal::new(p.mean(), p.sd() / 2.5))),
        others(|seed| {
            distorted(&simulated(100, seed, |rng| MvNormal::isotropic(&[gauss(rng), 0.0], 2.5)), |p| {
                MvNormal::isotropic(p.mean(), 1.0)
            })
        }),
        others(|seed| distorted(&categoricals(300, 5, seed), |p| sharpened(p, 8.0))),
    ];
    assert!(shares.iter().all(|&share| share <= 0.1), "{shares:?}");
}

#[test]
fn the_unit_of_the_outcome_does_not_matter() -> Result<()> {
    fn same<D: Testable>(data: impl Fn(f64) -> Dataset<D>) {
        let [first, rest @ ..] =
            [1.0, 1e-9, 3e12].map(|unit| ExactTest::new().draws(199).run(&data(unit)).unwrap());
        for other in rest {
            assert_eq!(other.p_value, first.p_value, "{}", std::any::type_name::<D>());
            close(distance(&other.null, &first.null), 0.0, 1e-3, std::any::type_name::<D>());
        }
    }
    same(|unit| {
        simulated(60, 1, |rng| Normal::new(unit * (100.0 + gauss(rng)), unit * rng.random_range(0.5..2.0)))
    });
    same(|unit| simulated(60, 2, |rng| StudentT::new(unit * gauss(rng), unit, 3.0)));
    same(|unit| simulated(60, 3, |rng| MvNormal::diagonal(&[gauss(rng), unit * gauss(rng)], &[1.0, unit])));
    same(|unit| {
        simulated(30, 4, |rng| {
            ragged(rng, |rng| MvNormal::diagonal(&[gauss(rng), unit * gauss(rng)], &[1.0, unit]))
        })
    });
    same(|unit| ensembles(60, 5, |centre, _, rng| unit * (centre + gauss(rng))));
    Ok(())
}

#[test]
fn an_added_statistic_finds_what_only_it_can_see() -> Result<()> {
    let data = normals(100, 1);
    // Rounding to sixty-fourths leaves the PIT values as good as uniform.
    let data =
        Dataset::new(data.predictions().to_vec(), data.targets().iter().map(|y| (y * 64.0).round() / 64.0))?;
    assert!(ExactTest::new().run(&data)?.p_value > 0.05);
    let roundness = |data: &Dataset<Normal>| {
        Ok(mean(data.targets().iter().map(|y| (y * 64.0 * std::f64::consts::TAU).cos())))
    };
    let result = ExactTest::new().statistic("Roundness", roundness).run(&data)?;
    assert_eq!((result.p_value, result.findings[0].kind), (0.001, Custom));
    assert!(result.findings[0].text.starts_with("Roundness"));
    Ok(())
}

#[test]
fn an_added_lens_finds_what_only_it_can_see() -> Result<()> {
    // Three coordinates have a positive product, though any two of them are independent.
    let data = simulated(400, 2, |_| MvNormal::isotropic(&[0.0; 3], 1.0));
    let outcomes = data.targets().iter().map(|y| vec![y[0], y[1], y[2].copysign(y[0] * y[1])]);
    let data = Dataset::new(data.predictions().to_vec(), outcomes)?;
    assert!(ExactTest::new().draws(199).run(&data)?.p_value > 0.05);
    let sum = Projection::new([1.0; 3])?;
    let by_closure = FromFn::new(|y: &Vec<f64>, _: &MvNormal| y[0] + y[1] + y[2]);
    for test in [ExactTest::new().lens("the sum", sum), ExactTest::new().lens("the sum", by_closure)] {
        let result = test.draws(199).run(&data)?;
        assert_eq!(result.p_value, 0.005);
        assert!(result.findings[0].text.starts_with("Through the sum: "), "{result}");
    }
    Ok(())
}

#[test]
fn findings_name_classes_and_state_the_observed_shares() -> Result<()> {
    let data = Dataset::new(
        vec![Categorical::new(vec![0.5, 0.3, 0.2])?; 200],
        (0..200).map(|row| [0, 0, 0, 0, 0, 1, 2, 2, 2, 2][row % 10]),
    )?;
    let result = ExactTest::new().class_names(["cat", "dog", "eel"]).run(&data)?;
    assert!(result.to_string().contains("Class dog is overpredicted: it is given 30"), "{result}");
    assert!(result.to_string().contains("occurs in 40"), "{result}");
    assert!(result.findings.iter().all(|finding| finding.p_value >= result.p_value));
    Ok(())
}

#[test]
fn one_outcome_of_probability_zero_among_certain_predictions_is_rejected() -> Result<()> {
    let with = |last: bool| {
        Dataset::from_results([1.0; 30].map(Bernoulli::new), (0..30).map(|row| row < 29 || last))
    };
    assert_eq!(ExactTest::new().run(&with(true)?)?.p_value, 1.0);
    assert_eq!(ExactTest::new().run(&with(false)?)?.p_value, 0.001);
    Ok(())
}

#[test]
fn sums_stay_right_over_many_thousands_of_rows() -> Result<()> {
    let (classes, line) = (categoricals(9000, 3, 1), normals(9000, 1));
    assert!(
        ExactTest::new().draws(99).run(&classes)?.p_value > 0.05
            && ExactTest::new().draws(99).run(&line)?.p_value > 0.05
    );
    let result = ExactTest::new()
        .draws(99)
        .run(&distorted(&line, |p| Normal::new(p.mean() + 0.3 * p.sd(), p.sd())))?;
    close(result.findings[0].size.unwrap(), -0.3, 0.03, &result);
    Ok(())
}
