//! A data set of any built-in family, and what each family can do.

use super::Analysis;
use crate::family::{
    Bernoulli, Beta, Binomial, Categorical, Ensemble, Gamma, Laplace, LogNormal, Mixture, MvNormal,
    NegativeBinomial, Normal, Poisson, StudentT, Uniform,
};
use crate::hypothesis::Testable;
use crate::kernel::{Metric, MixtureWasserstein, TotalVariation, Wasserstein};
use crate::marginal::{Integrate, Marginaliser, Quadrature, Summation};
use crate::pair::DefaultKernel;
use crate::score::{Brier, Crps, Energy, LogLoss, Pinball, Score, Spherical};
use crate::{Dataset, Kernel, PredictiveDistribution};

pub(crate) type TargetKernel<'a, D> = Box<dyn Kernel<<D as PredictiveDistribution>::Target> + 'a>;
pub(crate) type Rule<'a, D> = Box<dyn Marginaliser<D, TargetKernel<'a, D>> + 'a>;

/// The choices that differ from family to family, by name.
pub(crate) trait Family<'a>:
    DefaultKernel<Target: PartialEq + 'a, Metric: 'a, TargetKernel: 'a> + Integrate + Testable + 'a
{
    const DEFAULT_METRIC: &'static str;

    fn within<'d>(data: &'d Data<'a>) -> Option<&'d Dataset<Self>>;
    fn named_metric(name: &str) -> Option<Box<dyn Metric<Self> + 'a>>;
    fn named_rule(name: &str) -> Option<Rule<'a, Self>>;
    fn named_score(name: &str, pinball: Pinball) -> Option<Box<dyn Score<Self> + 'a>>;
}

macro_rules! named {
    ($name:ident; $($key:literal => $value:expr),*) => {{
        $(if $name == $key {
            return Some(Box::new($value));
        })*
        let _ = $name;
        None
    }};
}

macro_rules! metrics {
    (classes, $name:ident) => { named!($name; "total-variation" => TotalVariation) };
    (coin, $name:ident) => { named!($name; "total-variation" => TotalVariation, "wasserstein" => Wasserstein) };
    (mixture, $name:ident) => { named!($name; "wasserstein" => MixtureWasserstein::new(Wasserstein)) };
    (clouds, $name:ident) => { named!($name;) };
    ($other:ident, $name:ident) => { named!($name; "wasserstein" => Wasserstein) };
}

macro_rules! rules {
    (line, $name:ident) => { named!($name; "quadrature" => Quadrature::new()) };
    (mixture, $name:ident) => { rules!(line, $name) };
    (vector, $name:ident) => { named!($name;) };
    ($discrete:ident, $name:ident) => { named!($name; "summation" => Summation::new()) };
}

macro_rules! scores {
    (classes, $name:ident, $pinball:ident) => { named!($name; "brier" => Brier, "log-loss" => LogLoss, "spherical" => Spherical) };
    (coin, $name:ident, $pinball:ident) => { scores!(classes, $name, $pinball) };
    (members, $name:ident, $pinball:ident) => { named!($name; "crps" => Crps, "energy" => Energy, "pinball" => $pinball) };
    (vector, $name:ident, $pinball:ident) => { named!($name; "energy" => Energy, "log-loss" => LogLoss) };
    (clouds, $name:ident, $pinball:ident) => { named!($name; "energy" => Energy) };
    ($line:ident, $name:ident, $pinball:ident) => {
        named!($name; "crps" => Crps, "log-loss" => LogLoss, "energy" => Energy, "pinball" => $pinball)
    };
}

macro_rules! families {
    ($lifetime:lifetime; $($variant:ident($family:ty): $name:literal, $kind:ident, $metric:literal;)+) => {
        #[derive(Debug, Clone)]
        pub(crate) enum Data<$lifetime> {
            $($variant(Dataset<$family>),)+
        }

        impl Data<'_> {
            pub(crate) fn family(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)+
                }
            }
        }

        $(
            impl<$lifetime> From<Dataset<$family>> for Data<$lifetime> {
                fn from(data: Dataset<$family>) -> Self {
                    Self::$variant(data)
                }
            }

            impl<$lifetime> From<&Dataset<$family>> for Analysis<$lifetime> {
                fn from(data: &Dataset<$family>) -> Self {
                    Self::of(data.clone().into())
                }
            }

            impl<$lifetime> Family<$lifetime> for $family {
                const DEFAULT_METRIC: &'static str = $metric;

                fn within<'d>(data: &'d Data<$lifetime>) -> Option<&'d Dataset<Self>> {
                    if let Data::$variant(data) = data { Some(data) } else { None }
                }

                fn named_metric(name: &str) -> Option<Box<dyn Metric<Self> + $lifetime>> {
                    metrics!($kind, name)
                }

                fn named_rule(name: &str) -> Option<Rule<$lifetime, Self>> {
                    rules!($kind, name)
                }

                fn named_score(name: &str, _pinball: Pinball) -> Option<Box<dyn Score<Self> + $lifetime>> {
                    scores!($kind, name, _pinball)
                }
            }
        )+
    };
}

families! { 'a;
    Categorical(Categorical<'a>): "categorical", classes, "euclidean";
    Bernoulli(Bernoulli): "bernoulli", coin, "euclidean";
    Normal(Normal): "normal", line, "wasserstein";
    Laplace(Laplace): "laplace", line, "wasserstein";
    StudentT(StudentT): "student-t", line, "location, scale and scale/df";
    LogNormal(LogNormal): "log-normal", line, "location and spread";
    Gamma(Gamma): "gamma", line, "mean and sd";
    Beta(Beta): "beta", line, "mean and sd";
    Uniform(Uniform): "uniform", line, "wasserstein";
    Poisson(Poisson): "poisson", counts, "mean and sd";
    NegativeBinomial(NegativeBinomial): "negative-binomial", counts, "mean and sd";
    Binomial(Binomial): "binomial", counts, "mean and sd";
    NormalMixture(Mixture<Normal>): "normal-mixture", mixture, "the kernel distance of the components";
    Ensemble(Ensemble<f64>): "ensemble", members, "wasserstein";
    MvNormal(MvNormal): "mvnormal", vector, "rescaled means and Cholesky factors";
    VectorEnsemble(Ensemble<Vec<f64>>): "ensemble", clouds, "rescaled means and sds";
}

/// Evaluates an expression for whichever of the listed families the data are.
macro_rules! dispatch {
    ([$($variant:ident),+], $data:expr, $bound:ident => $body:expr $(, else $other:expr)?) => {
        match $data {
            $($crate::analysis::data::Data::$variant($bound) => $body,)+
            $(_ => $other,)?
        }
    };
}

macro_rules! on_classes {
    ($($rest:tt)+) => { $crate::analysis::data::dispatch!([Categorical, Bernoulli], $($rest)+) };
}

macro_rules! on_line {
    ($($rest:tt)+) => {
        $crate::analysis::data::dispatch!(
            [Normal, Laplace, StudentT, LogNormal, Gamma, Beta, Uniform, Poisson, NegativeBinomial, Binomial, NormalMixture, Ensemble],
            $($rest)+
        )
    };
}

macro_rules! on_any {
    ($($rest:tt)+) => {
        $crate::analysis::data::dispatch!(
            [Categorical, Bernoulli, Normal, Laplace, StudentT, LogNormal, Gamma, Beta, Uniform, Poisson, NegativeBinomial,
             Binomial, NormalMixture, Ensemble, MvNormal, VectorEnsemble],
            $($rest)+
        )
    };
}

pub(crate) use {dispatch, on_any, on_classes, on_line};

impl Data<'_> {
    pub(crate) fn len(&self) -> usize {
        on_any!(self, data => data.len())
    }

    pub(crate) fn select(&self, rows: &[usize]) -> crate::Result<Self> {
        on_any!(self, data => Ok(data.select(rows)?.into()))
    }

    pub(crate) fn classes(&self) -> Option<usize> {
        on_classes!(self, data => Some(crate::family::Classifier::classes(&data.predictions()[0])), else None)
    }

    /// The dimension of vector outcomes.
    pub(crate) fn vector_dimension(&self) -> Option<usize> {
        dispatch!([MvNormal, VectorEnsemble], self, data => Some(data.targets()[0].len()), else None)
    }

    pub(crate) fn is_ensemble(&self) -> bool {
        self.family() == "ensemble"
    }

    pub(crate) fn is_counts(&self) -> bool {
        matches!(self, Self::Poisson(_) | Self::NegativeBinomial(_) | Self::Binomial(_))
    }
}
