//! The abilities of the built-in families that have more than a CDF and a density. The plain ones
//! get theirs from their row in the table of families.

use super::rounding;
use super::{Abilities, Classes, Kernels, Limits, Projected, Reportable, Testable};
use crate::family::{
    Bernoulli, Binomial, Categorical, Classifier, Density, Discrete, Ensemble, Laplace, Mixture, MvNormal,
    NegativeBinomial, Normal, Poisson, Pool, Quantiles, StudentT, Uniform, Univariate, ZeroModified,
};
use crate::kernel::{Metric, MixtureWasserstein, TotalVariation, Wasserstein};
use crate::lens::Pushforward;
use crate::marginal::Integrate;
use crate::pair::DefaultKernel;
use crate::recalibration::Warped;
use crate::score::{Energy, Score};
use crate::{Dataset, Embed, PredictiveDistribution};

impl<D: PredictiveDistribution> Abilities<D> {
    pub(crate) fn wasserstein(mut self) -> Self
    where
        Wasserstein: Metric<D>,
    {
        self.kernels.wasserstein = Some(|_, _| Ok(Box::new(Wasserstein)));
        self
    }

    fn total_variation(mut self) -> Self
    where
        D: Classifier,
    {
        self.kernels.total_variation = Some(|_, _| Ok(Box::new(TotalVariation)));
        self
    }

    fn adaptive(self) -> Self {
        Self { kernels: Kernels { is_adaptive: true, ..self.kernels }, ..self }
    }

    fn energy(self) -> Self
    where
        Energy: Score<D>,
    {
        Self { energy: Some(|p, y| Energy.loss(p, y)), ..self }
    }

    /// Summation is then the only rule that can be asked for by name.
    fn without_quadrature(self) -> Self {
        Self { kernels: Kernels { quadrature: None, ..self.kernels }, ..self }
    }
}

impl Testable for Categorical<'_> {
    fn tested_by() -> Abilities<Self> {
        Abilities {
            classes: Some(|data| {
                Ok(Classes::Listed(
                    Dataset::unchecked(data.predictions().clone(), data.targets().clone())
                        .under(data.design()),
                ))
            }),
            class: Self::class,
            unround: Some(rounding::of_list),
            ..Abilities::built_in("categorical", "euclidean")
                .density()
                .discrete()
                .total_variation()
                .written(|p: &Self, out| out("probs", p.probabilities()))
        }
    }
}

impl Reportable for Bernoulli {
    fn abilities() -> Abilities<Self> {
        Abilities {
            classes: Some(|data| Ok(Classes::Binary(data.clone()))),
            class: Self::class,
            unround: Some(rounding::of_event),
            ..Abilities::built_in("bernoulli", "euclidean")
                .density()
                .discrete()
                .total_variation()
                .wasserstein()
                .written(|p: &Self, out| out("probs", &[p.p()]))
        }
    }
}

impl Reportable for Normal {
    fn abilities() -> Abilities<Self> {
        Abilities::built_in("normal", "wasserstein")
            .cdf()
            .density()
            .gradient()
            .wasserstein()
            .location_scale()
            .written(|p: &Self, out| {
                out("mean", &[p.mean()]);
                out("sd", &[p.sd()]);
            })
    }

    fn mixture_abilities() -> Abilities<Mixture<Self>> {
        let mut abilities = Abilities::built_in("normal-mixture", "the kernel distance of the components")
            .cdf()
            .density()
            .gradient()
            .adaptive()
            .location_scale()
            .written(|p: &Mixture<Self>, out| {
                out("mean", &p.components().iter().map(Self::mean).collect::<Vec<_>>());
                out("sd", &p.components().iter().map(Self::sd).collect::<Vec<_>>());
                out("weights", p.weights());
            });
        abilities.kernels.wasserstein = Some(|_, _| Ok(Box::new(MixtureWasserstein::new(Wasserstein))));
        abilities
    }
}

impl Reportable for Laplace {
    fn abilities() -> Abilities<Self> {
        Abilities::built_in("laplace", "wasserstein")
            .cdf()
            .density()
            .gradient()
            .wasserstein()
            .location_scale()
            .written(|p: &Self, out| {
                out("loc", &[p.loc()]);
                out("scale", &[p.scale()]);
            })
    }
}

impl Reportable for Uniform {
    fn abilities() -> Abilities<Self> {
        Abilities::built_in("uniform", "wasserstein").cdf().density().wasserstein()
    }
}

impl Reportable for StudentT {
    fn abilities() -> Abilities<Self> {
        Abilities::built_in("student-t", "location, scale and scale/df")
            .cdf()
            .density()
            .gradient()
            .wasserstein()
            .location_scale()
            .written(|p: &Self, out| {
                out("loc", &[p.loc()]);
                out("scale", &[p.scale()]);
                out("df", &[p.df()]);
            })
    }
}

fn of_counts<D>(name: &'static str) -> Abilities<D>
where
    D: Univariate + Density + Discrete + DefaultKernel + Integrate,
    Wasserstein: Metric<D>,
{
    Abilities::built_in(name, "mean and sd").cdf().density().discrete().wasserstein().without_quadrature()
}

impl Reportable for Poisson {
    fn abilities() -> Abilities<Self> {
        of_counts("poisson").scalable_mean().written(|p: &Self, out| out("mean", &[p.mean()]))
    }
}

impl Reportable for NegativeBinomial {
    fn abilities() -> Abilities<Self> {
        of_counts("negative-binomial").scalable_mean().written(|p: &Self, out| {
            out("mean", &[p.mean()]);
            out("size", &[p.size()]);
        })
    }
}

impl Reportable for Binomial {
    fn abilities() -> Abilities<Self> {
        of_counts("binomial")
    }
}

impl<D: Univariate + Density + Discrete + Embed + 'static> Reportable for ZeroModified<D> {
    fn abilities() -> Abilities<Self> {
        of_counts("zero-modified count")
    }
}

impl Reportable for Quantiles {
    fn abilities() -> Abilities<Self> {
        let limits = Some(Limits {
            name: "quantile forecasts",
            methods: "the exact test, the diagram, and the estimates wis, pinball and coverage",
            has_outcomes: true,
        });
        let abilities = Abilities {
            limits,
            unround: Some(rounding::of_quantiles),
            quantiles: Some(|data| data),
            ..Abilities::new().named("quantiles")
        };
        abilities.written(|p: &Self, out| out("quantiles", &p.values))
    }
}

impl Testable for Pool {}

impl Pool {
    pub(crate) fn abilities(&self) -> Abilities<Self> {
        let name = if self.space.0.text(self.items[0]).is_some() { "sequences" } else { "objects" };
        let limits = Some(Limits {
            name,
            methods: "the exact test, the diagram and the estimate energy",
            has_outcomes: true,
        });
        Abilities { limits, ..Abilities::new().named(name) }
    }
}

impl<D: Univariate + Embed + 'static> Reportable for Warped<D> {
    fn abilities() -> Abilities<Self> {
        Abilities::new().named("recalibrated").cdf()
    }
}

impl Reportable for MvNormal {
    fn abilities() -> Abilities<Self> {
        let abilities = Abilities::built_in("mvnormal", "rescaled means and Cholesky factors");
        Abilities {
            normal: Some(|p| p),
            project: Some(|data, lens| data.through(lens).map(Projected::Normal)),
            ..abilities.density().gradient().energy().wasserstein().adaptive().linear_maps()
        }
    }
}

impl<T: Embed + Clone> Testable for Ensemble<T> {
    fn tested_by() -> Abilities<Self> {
        Abilities {
            members: Some((Self::independent, Self::exchange, Self::pooled)),
            unround: Some(rounding::of_any_members),
            ..Abilities::new().named("ensemble")
        }
    }
}

impl Ensemble<f64> {
    /// More than an ensemble of any outcomes has.
    pub(crate) fn of_numbers() -> Abilities<Self> {
        let abilities = Abilities::built_in("ensemble", "wasserstein").cdf().discrete().wasserstein();
        Abilities {
            members: Self::tested_by().members,
            samples: Some(|data| data),
            unround: Some(rounding::of_members),
            ..abilities
                .without_quadrature()
                .movable_members()
                .written(|p: &Self, out| out("members", p.members()))
        }
    }
}

impl Ensemble<Vec<f64>> {
    /// More than an ensemble of any outcomes has.
    pub(crate) fn of_vectors() -> Abilities<Self> {
        let abilities = Abilities::built_in("ensemble", "rescaled means and sds")
            .discrete()
            .energy()
            .adaptive()
            .linear_maps();
        Abilities {
            members: Self::tested_by().members,
            project: Some(|data, lens| data.through(lens).map(Projected::Samples)),
            ..abilities
        }
    }
}

impl<D: Testable> Testable for Mixture<D> {
    fn tested_by() -> Abilities<Self> {
        D::mixtures_tested_by()
    }
}

impl<D: PredictiveDistribution, T: Embed + Clone> Testable for Pushforward<'_, D, T> {
    fn tested_by() -> Abilities<Self> {
        Abilities {
            classes: Some(|data| match data.class_count() {
                Some(2) => data.events().map(Classes::Binary),
                _ => data.classes().map(Classes::Listed),
            }),
            are_classes: |data| data.class_count().is_some(),
            class: |value| value.coordinates()[0] as usize,
            ..Abilities::new().named("induced")
        }
    }
}
