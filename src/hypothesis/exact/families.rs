//! Which statistics each family gets, and how its outcomes become levels.

use std::sync::Arc;

use rand::RngExt;

use super::battery::{Battery, LANES, Lanes};
use super::classes;
use super::features::Features;
use super::levels::{Grain, Levels, cell, normal_score, pairs};
use super::shapes::Shapes;
use crate::base::check;
use crate::base::random::Purpose;
use crate::family::{
    Bernoulli, Beta, Binomial, Categorical, Ensemble, Gamma, Laplace, LogNormal, Mixture, MvNormal,
    NegativeBinomial, Normal, Poisson, StudentT, Uniform, Univariate,
};
use crate::lens::{Pushforward, Rank};
use crate::numeric::special::{chi_squared_survival, normal_cdf};
use crate::numeric::summary::sorted;
use crate::{Dataset, Embed, Generator, PredictiveDistribution, Result};

/// A family that the [`ExactTest`](super::ExactTest) takes.
///
/// For a family of your own, implement [`Embed`] for it and for its outcomes, and write
/// `impl Testable for MyFamily {}`. The test then needs nothing but `sample`: each coordinate of
/// an outcome is ranked among up to 128 draws from the prediction.
#[diagnostic::on_unimplemented(
    message = "the exact test does not know the family `{Self}`",
    note = "implement `Embed` for it and for its outcomes, then add `impl Testable for {Self} {{}}`"
)]
pub trait Testable: PredictiveDistribution<Target: Embed> + Embed {
    /// Whether a redraw changes the predictions.
    #[doc(hidden)]
    const EXCHANGES: bool = false;

    #[doc(hidden)]
    fn battery<'a>(data: &Dataset<Self>, seed: u64) -> Result<Battery<'a, Self>>
    where
        Self: 'a,
    {
        sampled(data, seed)
    }

    #[doc(hidden)]
    fn mixture_battery<'a>(data: &Dataset<Mixture<Self>>, seed: u64) -> Result<Battery<'a, Mixture<Self>>>
    where
        Self: 'a,
    {
        sampled(data, seed)
    }

    /// A data set from the null hypothesis.
    #[doc(hidden)]
    fn redraw(data: &Dataset<Self>, rng: &mut Generator) -> Dataset<Self> {
        data.redrawn(rng)
    }
}

type Draw<'a, T> = Box<dyn Fn(usize, &mut Generator) -> T + Send + Sync + 'a>;

/// `cells(row, y, ..)` gives an outcome's levels. Without `draw`, they are independent and uniform
/// under the null hypothesis.
fn on_levels<'a, D: PredictiveDistribution + 'a>(
    shapes: Shapes,
    cells: impl Fn(usize, &D::Target, &mut Generator, &mut [u16]) + Send + Sync + 'a,
    draw: Option<Draw<'a, D::Target>>,
) -> Battery<'a, D> {
    let shapes = Arc::new(shapes);
    Battery {
        lanes: LANES,
        statistics: shapes.statistics(),
        totals: Box::new(move |lanes, rng| {
            let (levels, count) = (&shapes.levels, lanes.count());
            match (lanes, &draw) {
                (Lanes::Given(batch), _) => levels.totals(
                    count,
                    Some(&|row, lane, rng, out| cells(row, &batch[lane].targets()[row], rng, out)),
                    rng,
                ),
                (_, Some(draw)) => {
                    levels.totals(count, Some(&|row, _, rng, out| cells(row, &draw(row, rng), rng, out)), rng)
                }
                (_, None) => levels.totals(count, None, rng),
            }
        }),
    }
}

fn from_predictions<'a, D: PredictiveDistribution + 'a>(data: &Dataset<D>) -> Draw<'a, D::Target> {
    let predictions = data.predictions().clone();
    Box::new(move |row, rng| predictions[row].sample(rng))
}

/// For predictions summarised by d locations and d spreads; spreads count by their logarithm.
fn located(
    summaries: Vec<Vec<f64>>,
    coordinates: usize,
    expected_products: Vec<f32>,
    seed: u64,
) -> Result<Shapes> {
    let (n, dimension) = (summaries.len(), summaries[0].len() / 2);
    let typical: Vec<f64> = (dimension..2 * dimension)
        .map(|k| (summaries.iter().map(|row| row[k]).sum::<f64>() / n as f64).max(1e-300))
        .collect();
    let embed = |row: &Vec<f64>| {
        let logarithms = row[dimension..]
            .iter()
            .zip(&typical)
            .map(|(spread, typical)| 1.0 + (spread / typical + 1e-3).ln());
        row[..dimension].iter().copied().chain(logarithms).collect()
    };
    let features = Features::standardised(&summaries.iter().map(embed).collect::<Vec<_>>(), seed)?;
    Ok(Shapes {
        levels: Levels { n, features, coordinates, pairs: pairs(dimension), expected_products },
        dimension,
        summaries,
        grain: Grain::of_jumps(0.0),
    })
}

fn on_the_line<'a, D: Univariate + 'a>(data: &Dataset<D>, seed: u64) -> Result<Battery<'a, D>> {
    let shapes = located(data.map(100.0, |p, _| Ok(vec![p.location(), p.spread()]))?, 1, Vec::new(), seed)?;
    let predictions = data.predictions().clone();
    let jumps = predictions.iter().step_by(data.len().div_ceil(32)).map(|p| {
        let median = p.quantile(0.5);
        p.cdf(median) - p.cdf_below(median)
    });
    let count = jumps.len() as f64;
    let shapes = Shapes { grain: Grain::of_jumps(jumps.sum::<f64>() / count), ..shapes };
    Ok(on_levels(shapes, move |row, &y: &f64, rng, out| out[0] = cell(predictions[row].pit(y, rng)), None))
}

/// Draws from one prediction, sorted in each coordinate, to rank outcomes among.
struct Reference(Vec<Vec<f64>>);

impl Reference {
    fn new<T: Embed>(draws: &[T], dimension: usize) -> Result<Self> {
        let points: Vec<_> = draws.iter().map(Embed::coordinates).collect();
        for point in &points {
            check::size("the dimension of an outcome", point.len(), dimension)?;
            point.iter().try_for_each(|&x| check::computed("an outcome", x).map(drop))?;
        }
        Ok(Self((0..dimension).map(|k| sorted(points.iter().map(|point| point[k]).collect())).collect()))
    }

    /// `added` is 1 for an outcome that is not among the draws.
    fn cells(&self, y: &impl Embed, added: usize, rng: &mut Generator, out: &mut [u16]) {
        for ((out, column), &y) in out.iter_mut().zip(&self.0).zip(y.coordinates().iter()) {
            *out = cell(Rank::among(column, y, added, rng));
        }
    }

    /// The mean products of the draws' own normal scores.
    fn products<T: Embed>(&self, draws: &[T], rng: &mut Generator) -> Vec<f32> {
        let (pairs, mut cells) = (pairs(self.0.len()), vec![0; self.0.len()]);
        let mut means = vec![0.0; pairs.len()];
        for draw in draws.iter().filter(|_| !pairs.is_empty()) {
            self.cells(draw, 0, rng, &mut cells);
            let products = pairs.iter().map(|&(a, b)| normal_score(cells[a]) * normal_score(cells[b]));
            means.iter_mut().zip(products).for_each(|(mean, product)| *mean += product / draws.len() as f32);
        }
        means
    }
}

/// Each row's reference, and all their expected products.
fn references<D: PredictiveDistribution<Target: Embed>>(
    data: &Dataset<D>,
    seed: u64,
    draws: impl Fn(&D, &D::Target, &mut Generator) -> Vec<D::Target> + Sync,
) -> Result<(Vec<Reference>, Vec<f32>)> {
    let dimension = check::count(
        "the dimension of an outcome",
        data.targets()[0].coordinates().len(),
        1,
        crate::limits::DIMENSIONS,
    )?;
    let rows = data.map_random(seed, Purpose::Reference, |p, y, rng| {
        Reference::new(std::slice::from_ref(y), dimension)?;
        let draws = draws(p, y, rng);
        let reference = Reference::new(&draws, dimension)?;
        let products = reference.products(&draws, rng);
        Ok((reference, products))
    })?;
    let (references, products): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    Ok((references, products.concat()))
}

fn sampled<'a, D: PredictiveDistribution<Target: Embed> + Embed + 'a>(
    data: &Dataset<D>,
    seed: u64,
) -> Result<Battery<'a, D>> {
    let (n, dimension) = (data.len(), data.targets()[0].coordinates().len());
    let count = (30_000_000 / (n * dimension.max(1))).clamp(16, 128);
    let (references, expected_products) =
        references(data, seed, |p, _, rng| (0..count).map(|_| p.sample(rng)).collect())?;
    let features = Features::standardised(&data.map(100.0, |p, _| Ok(p.coordinates().into_owned()))?, seed)?;
    let levels = Levels { n, features, coordinates: dimension, pairs: pairs(dimension), expected_products };
    let cells = move |row: usize, y: &D::Target, rng: &mut Generator, out: &mut [u16]| {
        references[row].cells(y, 1, rng, out)
    };
    let shapes = Shapes { levels, dimension, summaries: Vec::new(), grain: Grain::of_ranks(count + 1) };
    Ok(on_levels(shapes, cells, Some(from_predictions(data))))
}

impl<T: Embed + Clone> Testable for Ensemble<T> {
    const EXCHANGES: bool = true;

    fn battery<'a>(data: &Dataset<Self>, seed: u64) -> Result<Battery<'a, Self>>
    where
        Self: 'a,
    {
        let pools = data.map(500.0, |p, y| Ok(p.pooled(y)))?;
        let (references, products) = references(data, seed, |p, y, _| p.pooled(y).members().to_vec())?;
        let dimension = pools[0].dimension();
        let shapes = located(
            pools.iter().map(|pool| pool.coordinates().into_owned()).collect(),
            dimension,
            products,
            seed,
        )?;
        let shapes = Shapes { grain: Grain::of_ranks(pools[0].members().len()), ..shapes };
        let draw = (dimension > 1).then(|| -> Draw<'a, T> {
            Box::new(move |row, rng| {
                pools[row].members()[rng.random_range(0..pools[row].members().len())].clone()
            })
        });
        Ok(on_levels(shapes, move |row, y: &T, rng, out| references[row].cells(y, 0, rng, out), draw))
    }

    fn redraw(data: &Dataset<Self>, rng: &mut Generator) -> Dataset<Self> {
        let (predictions, targets): (Vec<_>, Vec<_>) = data.iter().map(|(p, y)| p.exchange(y, rng)).unzip();
        Dataset::unchecked(predictions.into(), targets.into())
    }
}

impl Testable for MvNormal {
    fn battery<'a>(data: &Dataset<Self>, seed: u64) -> Result<Battery<'a, Self>>
    where
        Self: 'a,
    {
        let (predictions, d) = (data.predictions().clone(), data.targets()[0].len());
        let independent = predictions.iter().all(|p| p.diagonal_sd().is_some());
        let rows = data.map(500.0, |p, _| {
            if let Some(sd) = p.diagonal_sd() {
                return Ok(([p.mean(), sd].concat(), vec![0.0; pairs(d).len()]));
            }
            let covariance = p.covariance();
            let sd = covariance.diagonal().map(f64::sqrt);
            let correlations =
                pairs(d).into_iter().map(|(a, b)| (covariance[(a, b)] / (sd[a] * sd[b])) as f32).collect();
            Ok(([p.mean(), sd.as_slice()].concat(), correlations))
        })?;
        let (summaries, correlations): (Vec<_>, Vec<Vec<f32>>) = rows.into_iter().unzip();
        // Strong correlations make a thin ellipsoid, which no single coordinate shows outcomes leaving.
        let shapes = located(summaries.clone(), d + usize::from(!independent), correlations.concat(), seed)?;
        let cells = move |row: usize, y: &Vec<f64>, _: &mut Generator, out: &mut [u16]| {
            let (mean, sd) = summaries[row].split_at(d);
            (0..d).for_each(|k| out[k] = cell(normal_cdf((y[k] - mean[k]) / sd[k])));
            if let Some(out) = out.get_mut(d) {
                *out = cell(
                    1.0 - chi_squared_survival(d, predictions[row].whiten(y).iter().map(|z| z * z).sum()),
                );
            }
        };
        Ok(on_levels(shapes, cells, (!independent).then(|| from_predictions(data))))
    }
}

impl<D: Testable> Testable for Mixture<D> {
    fn battery<'a>(data: &Dataset<Self>, seed: u64) -> Result<Battery<'a, Self>>
    where
        Self: 'a,
    {
        D::mixture_battery(data, seed)
    }
}

impl<D: PredictiveDistribution + Embed, T: Embed + Clone> Testable for Pushforward<'_, D, T> {}

macro_rules! testable {
    ($($family:ty),+ => $battery:path, $mixture_battery:path) => {$(
        impl Testable for $family {
            fn battery<'a>(data: &Dataset<Self>, seed: u64) -> Result<Battery<'a, Self>>
            where
                Self: 'a,
            {
                $battery(data, seed)
            }

            fn mixture_battery<'a>(data: &Dataset<Mixture<Self>>, seed: u64) -> Result<Battery<'a, Mixture<Self>>>
            where
                Self: 'a,
            {
                $mixture_battery(data, seed)
            }
        }
    )+};
}

testable!(Categorical<'_>, Bernoulli => classes::battery, classes::mixture_battery);
testable!(Normal, Laplace, StudentT, LogNormal, Gamma, Beta, Uniform, Poisson, NegativeBinomial, Binomial => on_the_line, on_the_line);
