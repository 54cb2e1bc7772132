//! The cost of a pair of rows for each kind of kernel, and of the tests, beside plain loops.
//!
//! `cargo bench` reports pairs, or rows, per second.

use std::time::Duration;

use calibrant::family::{Gamma, NegativeBinomial};
use calibrant::pair::PairKernel;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::{Result, rand_distr};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const ROWS: usize = 2000;

fn simulate<D: PredictiveDistribution>(
    rows: usize,
    make: impl Fn(&mut Generator) -> Result<D>,
) -> Dataset<D> {
    let mut rng = Generator::new(1);
    let predictions: Vec<D> = (0..rows).map(|_| make(&mut rng).unwrap()).collect();
    Dataset::simulate(predictions, &mut rng).unwrap()
}

fn dirichlet(rows: usize, classes: usize) -> Dataset<Categorical<'static>> {
    let gamma = rand_distr::Gamma::new(0.1, 1.0).unwrap();
    simulate(rows, |rng| {
        Categorical::from_weights(&(0..classes).map(|_| rng.sample(gamma)).collect::<Vec<f64>>())
    })
}

/// Nine rows in ten lie within 10⁻⁶ of a corner, as a confident network's do.
fn confident(classes: usize) -> Dataset<Categorical<'static>> {
    simulate(ROWS, |rng| {
        let mut logits: Vec<f64> = (0..classes).map(|_| rng.random()).collect();
        logits[rng.random_range(0..classes)] += if rng.random_bool(0.9) { 20.0 } else { 4.0 };
        Categorical::from_logits(&logits)
    })
}

fn normal(rng: &mut Generator) -> Result<Normal> {
    Normal::new(rng.random_range(-2.0..2.0), rng.random_range(0.1..1.0))
}

/// The definition as one would first write it.
fn plain_loops(data: &Dataset<Categorical<'_>>) -> f64 {
    let term = |(p, &y): (&Categorical<'_>, &usize), (q, &z): (&Categorical<'_>, &usize)| {
        let pairs = || p.probabilities().iter().zip(q.probabilities());
        let distance = pairs().map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        (-distance).exp()
            * (f64::from(y == z) - p.probability(z) - q.probability(y)
                + pairs().map(|(a, b)| a * b).sum::<f64>())
    };
    data.iter()
        .enumerate()
        .map(|(i, row)| data.iter().take(i).map(|other| term(row, other)).sum::<f64>())
        .sum()
}

fn skce<D: PredictiveDistribution>(
    criterion: &mut Criterion,
    name: &str,
    data: &Dataset<D>,
    kernel: impl PairKernel<D>,
) {
    let (mut group, estimator) = (criterion.benchmark_group("skce"), Skce::new(kernel));
    group.throughput(Throughput::Elements((data.len() * (data.len() - 1) / 2) as u64));
    group.bench_function(name, |bencher| bencher.iter(|| estimator.estimate(data).unwrap()));
}

fn with_default<D>(criterion: &mut Criterion, name: &str, data: &Dataset<D>)
where
    D: calibrant::pair::DefaultKernel + calibrant::marginal::Integrate,
{
    skce(criterion, name, data, TensorProduct::for_data(data).unwrap());
}

fn pairs(criterion: &mut Criterion) {
    let ten = dirichlet(ROWS, 10);
    criterion.bench_function("skce/10 classes in plain loops", |bencher| bencher.iter(|| plain_loops(&ten)));
    with_default(criterion, "10 classes", &ten);
    let in_pairs = Skce::new(TensorProduct::for_data(&ten).unwrap()).block_size(2);
    criterion.bench_function("skce/10 classes, blocks of 2", |bencher| {
        bencher.iter(|| in_pairs.estimate(&ten).unwrap())
    });
    with_default(criterion, "10 classes, 20 rows", &dirichlet(20, 10));
    skce(
        criterion,
        "10 classes, total variation",
        &ten,
        TensorProduct::new(Exponential::new(1.0).unwrap().on(TotalVariation), White),
    );
    with_default(criterion, "100 classes", &dirichlet(ROWS, 100));
    with_default(criterion, "100 classes, confident", &confident(100));
    with_default(criterion, "1000 classes", &dirichlet(ROWS, 1000));
    let normals = simulate(ROWS, normal);
    with_default(criterion, "normal", &normals);
    let in_pairs = Skce::new(TensorProduct::for_data(&normals).unwrap()).block_size(2);
    criterion.bench_function("skce/normal, blocks of 2", |bencher| {
        bencher.iter(|| in_pairs.estimate(&normals).unwrap())
    });
    skce(
        criterion,
        "normal, Monte Carlo",
        &normals,
        TensorProduct::for_data(&normals).unwrap().integrate(MonteCarlo::new()),
    );
    let vectors = simulate(ROWS, |rng| {
        MvNormal::diagonal(&rng.random::<[f64; 5]>(), &rng.random::<[f64; 5]>().map(|sd| sd + 0.1))
    });
    with_default(criterion, "diagonal normal in 5 dimensions", &vectors);
    let clouds = TensorProduct::for_data(&vectors).unwrap().integrate(MonteCarlo::new());
    skce(criterion, "diagonal normal in 5 dimensions, Monte Carlo", &vectors, clouds);
    with_default(
        criterion,
        "mixture of 3 normals",
        &simulate(ROWS, |rng| Mixture::equal([normal(rng)?, normal(rng)?, normal(rng)?])),
    );
    with_default(criterion, "Poisson", &simulate(ROWS, |rng| Poisson::new(rng.random_range(0.5..10.0))));
    with_default(
        criterion,
        "negative binomial",
        &simulate(ROWS, |rng| NegativeBinomial::new(rng.random_range(0.5..10.0), 0.8)),
    );
    with_default(
        criterion,
        "gamma, quadrature",
        &simulate(ROWS, |rng| Gamma::new(rng.random_range(1.0..5.0), 1.0)),
    );
}

fn tests(criterion: &mut Criterion) {
    let (ten, normals) = (dirichlet(ROWS, 10), simulate(ROWS, normal));
    let kernel = TensorProduct::for_data(&ten).unwrap();
    let mut group = criterion.benchmark_group("test");
    group.throughput(Throughput::Elements(ROWS as u64));
    group.bench_function("exact, 10 classes", |bencher| bencher.iter(|| ExactTest::new().run(&ten).unwrap()));
    group.bench_function("exact, normal", |bencher| bencher.iter(|| ExactTest::new().run(&normals).unwrap()));
    group.bench_function("bootstrap", |bencher| {
        bencher.iter(|| BootstrapTest::new(&kernel).run(&ten).unwrap())
    });
    let consistency = ConsistencyTest::new(Skce::new(&kernel)).draws(99);
    group.bench_function("consistency of the SKCE, 99 draws", |bencher| {
        bencher.iter(|| consistency.run(&ten).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = pairs, tests
}
criterion_main!(benches);
