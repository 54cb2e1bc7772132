//! A seed fixes every result, on any number of threads.

use calibrant::estimator::{BinTotals, BlockTotals, Classwise, Estimate, ScoreTotals, Ucme};
use calibrant::family::{Beta, Binomial, Gamma, LogNormal, NegativeBinomial, StudentT, Uniform};
use calibrant::hypothesis::{BoundTest, CmeTest, TestResult};
use calibrant::prelude::*;
use calibrant::{Result, diagram, kernel, lens, pair, score};

use crate::support::*;

/// Large enough that each method is split into several tasks.
fn everything() -> Result<String> {
    let (classes, line, binary) = (categoricals(1300, 10, 1), normals(2300, 2), coins(30_000, 3));
    let counts = simulated(2300, 4, |rng| Poisson::new(gauss(rng).exp()));
    let (on_classes, sampled) =
        (TensorProduct::for_data(&classes)?, TensorProduct::for_data(&line)?.integrate(MonteCarlo::new()));
    let estimates = [
        Skce::new(&on_classes).summary(&classes)?,
        Skce::new(&sampled).block_size(50).summary(&line)?,
        Skce::new(TensorProduct::for_data(&counts)?).summary(&counts)?,
        Skce::new(TensorProduct::for_data(&binary)?).summary(&binary)?,
        Classwise::new(Ece::new(EqualMass::new(10))).summary(&classes)?,
        MeanScore::new(LogLoss).summary(&binary)?,
    ];
    let tests = [
        ExactTest::new().draws(199).run(&classes)?,
        ExactTest::new().draws(99).lens("the PIT", Pit).run(&counts)?,
        BootstrapTest::new(&on_classes).draws(199).run(&classes)?,
        ConsistencyTest::new(Skce::new(&on_classes)).draws(40).run(&classes)?,
        ConsistencyTest::new(Ece::new(UniformBins::new(3))).resample_predictions().draws(70).run(&classes)?,
        CmeTest::new(Ucme::sampled(&sampled, &line, 5, 1)?).run(&line)?,
    ];
    Ok(format!("{estimates:?} {tests:?}"))
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() -> Result<()> {
    let on =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(everything);
    assert!(on(1)? == on(5)?);
    Ok(())
}

/// A change here changes users' published numbers, so it must be a decision.
#[test]
fn seeded_draws_are_pinned() -> Result<()> {
    let rng = || Generator::new(2024);
    let found = [
        Normal::new(0.0, 1.0)?.sample(&mut rng()),
        Laplace::new(0.0, 1.0)?.sample(&mut rng()),
        StudentT::new(0.0, 1.0, 3.0)?.sample(&mut rng()),
        LogNormal::new(0.0, 1.0)?.sample(&mut rng()),
        Gamma::new(0.5, 1.0)?.sample(&mut rng()),
        Beta::new(2.0, 3.0)?.sample(&mut rng()),
        Uniform::new(0.0, 1.0)?.sample(&mut Generator::stream(2024, 1)),
        Poisson::new(1e6)?.sample(&mut rng()),
        NegativeBinomial::new(1e4, 0.5)?.sample(&mut rng()),
        Binomial::new(1_000_000, 0.3)?.sample(&mut rng()),
    ];
    let pinned = [
        0.00888712310019145,
        0.008623331158222385,
        0.012316110328112638,
        1.0089267308246506,
        0.19862440548880553,
        0.4027011663978768,
        0.7451305012912658,
        1000008.0,
        3988.0,
        300490.0,
    ];
    close(distance(&found, &pinned), 0.0, 1e-12, found);
    Ok(())
}

#[test]
fn seeded_results_are_pinned_and_follow_their_seed() -> Result<()> {
    let (classes, line) = (categoricals(40, 3, 1), normals(40, 1));
    let kernel = TensorProduct::for_data(&line)?;
    let results = |seed| -> Result<[f64; 7]> {
        Ok([
            ExactTest::new().seed(seed).run(&classes)?.p_value,
            ExactTest::new().seed(seed).run(&line)?.p_value,
            BootstrapTest::new(&kernel).seed(seed).run(&line)?.p_value,
            ConsistencyTest::new(Ece::new(UniformBins::new(3))).seed(seed).run(&classes)?.p_value,
            Skce::new(kernel.clone().integrate(MonteCarlo::new().seed(seed))).estimate(&line)?,
            Ucme::sampled(&kernel, &line, 3, seed)?.estimate(&line)?,
            Dataset::new([Poisson::new(1.0)?], [1.0])?.through_seeded(Pit, seed)?.targets()[0],
        ])
    };
    let pinned =
        [0.431, 0.484, 0.129, 0.968, 0.002635648080083332, 0.0010429772144014116, 0.5781297072899227];
    close(distance(&results(7)?, &pinned), 0.0, 1e-12, results(7)?);
    assert!(results(8)?.iter().zip(results(7)?).all(|(&other, value)| other != value));
    Ok(())
}

/// Threads and language bindings rely on these. A type that loses one stops this from compiling.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    const fn plain<T: Send + Sync + Unpin + std::panic::UnwindSafe + Clone + std::fmt::Debug>() {}
    type Default = TensorProduct<Exponential<Wasserstein>, Gaussian>;
    plain::<(Categorical<'_>, Bernoulli, Normal, Laplace, StudentT, LogNormal, Gamma, Beta, Uniform)>();
    plain::<(Poisson, NegativeBinomial, Binomial, MvNormal, Mixture<Normal>, Ensemble<Vec<f64>>)>();
    plain::<(
        Dataset<Normal>,
        calibrant::Column<f64>,
        calibrant::Error,
        Estimate,
        TestResult,
        score::Decomposition,
    )>();
    plain::<(Default, pair::MatrixValued<White>, kernel::Lift<Gaussian>, kernel::Sum<White, kernel::Matern>)>(
    );
    plain::<(
        Analytic,
        MonteCarlo,
        Quadrature,
        Summation,
        UniformBins,
        EqualMass,
        MedianVariance,
        score::Pinball,
    )>();
    plain::<(Skce<Default>, Ucme<Default, Normal>, Ece<UniformBins>, BinTotals, BlockTotals, ScoreTotals)>();
    plain::<(BootstrapTest<Default>, BlockTest<Default>, BoundTest<Default>, CmeTest<Default, Normal>)>();
    plain::<(lens::Groups, lens::Partition, lens::Projection, ConsistencyTest<MeanScore<Brier>>)>();
    plain::<(diagram::Reliability, diagram::Simplex, diagram::PitDiagram, diagram::NullDistribution)>();
    shared::<(Generator, calibrant::Monitor, calibrant::Gram<'_>, ExactTest<'_, Normal>)>();
    shared::<(lens::FromFn<'_, Normal, f64>, lens::Pushforward<'_, Normal, f64>)>();
    shared::<(Box<dyn Estimator<Normal>>, Box<dyn Kernel<f64>>, Box<dyn pair::PairKernel<Normal>>)>();
};
