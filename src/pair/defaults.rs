//! The kernel that each family gets when the user names none.

use crate::base::random::{Purpose, subsample, weighted_index};
use crate::family::{
    Bernoulli, Binomial, Categorical, Density, Discrete, Ensemble, Laplace, Mixture, MvNormal,
    NegativeBinomial, Normal, Poisson, StudentT, Uniform, Univariate, ZeroModified,
};
use crate::kernel::{
    Embedding, Euclidean, Exponential, Gaussian, Lift, LocationSpread, Metric, Wasserstein, White,
    median_heuristic,
};
use crate::{Embed, Generator, Kernel, PredictiveDistribution, Result};

/// Draws behind a default length scale on outcomes.
const DRAWS: usize = 256;

/// What [`TensorProduct::for_data`](super::TensorProduct::for_data) needs to know of a family.
///
/// | Family | Metric on predictions | Kernel on outcomes |
/// |---|---|---|
/// | Categorical, Bernoulli | Euclidean | white |
/// | Normal, uniform, scalar ensemble | W₂ | Gaussian |
/// | Laplace | W₂ | exponential |
/// | Any other on the line, and counts | [`LocationSpread`] | Gaussian |
/// | Student t | Euclidean on location, scale and scale/ν | Gaussian |
/// | Multivariate normal, vector ensemble | Euclidean, each dimension in its own unit | Gaussian, likewise |
/// | Mixture | [`Lift`] of the components' default | the components' |
///
/// The length scale on outcomes is the median distance between draws from the predictions, taken
/// with a fixed seed; in d dimensions each coordinate's is multiplied by √d.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default kernel",
    note = "name the kernels: `TensorProduct::new(kernel_on_predictions, kernel_on_outcomes)`"
)]
pub trait DefaultKernel: PredictiveDistribution {
    /// A Hilbertian metric on predictions.
    type Metric: Metric<Self>;
    /// A positive definite kernel on outcomes.
    type TargetKernel: Kernel<Self::Target>;

    /// The metric for these predictions, of which there is at least one.
    fn metric(predictions: &[Self]) -> Result<Self::Metric>;

    /// The kernel on their outcomes.
    fn target_kernel(predictions: &[Self]) -> Result<Self::TargetKernel>;
}

/// A length scale for each coordinate of the outcomes.
pub(crate) fn target_scales<D: PredictiveDistribution<Target: Embed>>(predictions: &[D]) -> Result<Vec<f64>> {
    crate::base::check::rows("a default kernel", predictions.len(), 1)?;
    let mut rng = Generator::keyed(0, Purpose::Reference, 0);
    let rows = subsample(predictions.len(), DRAWS, 0).into_iter().cycle().take(DRAWS);
    let draws: Vec<Vec<f64>> =
        rows.map(|row| predictions[row].sample(&mut rng).coordinates().into_owned()).collect();
    let dimension = draws[0].len();
    let along =
        |k: usize| crate::kernel::outcome_scale(&draws.iter().map(|draw| draw[k]).collect::<Vec<_>>());
    crate::base::parallel::map(dimension, 3e4 * dimension as f64, &|k| {
        Ok((along(k)? * (dimension as f64).sqrt()).min(crate::limits::MAGNITUDE))
    })
}

pub(crate) fn gaussian<D: PredictiveDistribution<Target: Embed>>(predictions: &[D]) -> Result<Gaussian> {
    match target_scales(predictions)?[..] {
        [scale] => Gaussian::new(scale),
        ref scales => Ok(Gaussian::new(1.0)?.on(Euclidean::per_dimension(scales)?)),
    }
}

/// Scales for the means, the spreads and, if asked, the rows of a Cholesky factor.
fn in_own_units<D: PredictiveDistribution<Target: Embed> + Embed>(predictions: &[D]) -> Result<Euclidean> {
    let scales = target_scales(predictions)?;
    let mut all = scales.repeat(2);
    if predictions.iter().any(|p| p.coordinates().len() > all.len()) {
        all.extend(scales.iter().enumerate().flat_map(|(row, &scale)| std::iter::repeat_n(scale, row)));
    }
    Ok(Euclidean::per_dimension(&all)?.padded())
}

macro_rules! default_kernel {
    ($($family:ty),+ => $Metric:ty = $metric:expr, $Kernel:ty = $kernel:expr) => {$(
        impl DefaultKernel for $family {
            type Metric = $Metric;
            type TargetKernel = $Kernel;

            fn metric(predictions: &[Self]) -> Result<$Metric> {
                $metric(predictions)
            }

            fn target_kernel(predictions: &[Self]) -> Result<$Kernel> {
                $kernel(predictions)
            }
        }
    )+};
}

type TailEmbedding = fn(&StudentT) -> [f64; 3];
const TAILS: TailEmbedding = |t| [t.loc(), t.scale(), t.scale() / t.df()];

default_kernel!(Categorical<'_>, Bernoulli => Euclidean = |_| Ok(Euclidean::new()), White = |_| Ok(White));
default_kernel!(Normal, Uniform, Ensemble<f64> => Wasserstein = |_| Ok(Wasserstein), Gaussian = gaussian);
default_kernel!(Laplace => Wasserstein = |_| Ok(Wasserstein), Exponential = |p| Exponential::new(target_scales(p)?[0]));
default_kernel!(Poisson, NegativeBinomial, Binomial => LocationSpread = |_| Ok(LocationSpread), Gaussian = gaussian);
default_kernel!(StudentT => Embedding<TailEmbedding> = |_| Ok(Embedding::new(TAILS)), Gaussian = gaussian);
default_kernel!(MvNormal, Ensemble<Vec<f64>> => Euclidean = in_own_units, Gaussian = gaussian);

impl<D: Univariate + Density + Discrete> DefaultKernel for ZeroModified<D> {
    type Metric = LocationSpread;
    type TargetKernel = Gaussian;

    fn metric(_: &[Self]) -> Result<LocationSpread> {
        Ok(LocationSpread)
    }

    fn target_kernel(predictions: &[Self]) -> Result<Gaussian> {
        gaussian(predictions)
    }
}

/// One component of each of a few mixtures, drawn by its weight.
fn typical_components<D: PredictiveDistribution>(mixtures: &[Mixture<D>]) -> Vec<D> {
    let mut rng = Generator::keyed(0, Purpose::Reference, 1);
    let rows = subsample(mixtures.len(), DRAWS, 0).into_iter().cycle().take(DRAWS);
    rows.map(|row| mixtures[row].components()[weighted_index(mixtures[row].weights(), &mut rng)].clone())
        .collect()
}

impl<D: DefaultKernel> DefaultKernel for Mixture<D> {
    type Metric = Lift<Exponential<D::Metric>>;
    type TargetKernel = D::TargetKernel;

    fn metric(predictions: &[Self]) -> Result<Self::Metric> {
        let metric = D::metric(&Mixture::flatten(predictions).0)?;
        Ok(Lift::new(
            Exponential::new(median_heuristic(&metric, &typical_components(predictions))?)?.on(metric),
        ))
    }

    fn target_kernel(predictions: &[Self]) -> Result<D::TargetKernel> {
        D::target_kernel(&typical_components(predictions))
    }
}
