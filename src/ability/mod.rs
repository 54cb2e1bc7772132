//! What a family can do, as a value.
//!
//! Rust cannot ask whether a type implements a trait, so a family lists its [`Abilities`]. All that
//! lies above this module sees a data set as [`Rows`], is compiled once, and names no family.

mod builtin;
mod classes;
mod kernels;
mod limits;
mod line;
mod maps;
mod pit_gaps;
mod pits;
mod rounding;
mod rows;

pub(crate) use classes::{Classes, on_classes};
pub(crate) use kernels::{Integration, Kernels, TargetKernel};
pub(crate) use limits::Limits;
pub(crate) use line::Line;
pub(crate) use pits::{Band, Pits, histogram};
pub(crate) use rounding::{Position, Rounding, likely_step};
pub(crate) use rows::{Able, Loss, Rows};

use std::fmt;

use crate::base::error::Error;
use crate::family::{
    Classifier, Density, Discrete, Ensemble, LogDensityGradient, Mixture, MvNormal, Normal, Quantiles,
    Univariate,
};
use crate::lens::Projection;
use crate::marginal::Integrate;
use crate::numeric::special::log_sum_exp;
use crate::pair::DefaultKernel;
use crate::recalibration::{Fit, Recalibrator};
use crate::{Dataset, Embed, Generator, PredictiveDistribution, Result};
use kernels::Target;

/// A family that gets the [`Report`](crate::Report) and the [exact test](crate::hypothesis::ExactTest).
///
/// Implement [`Embed`] for your family and for its outcomes, and write
/// `impl Reportable for MyFamily {}`. Then nothing but `sample` is needed: each coordinate of an
/// outcome is ranked among draws from the prediction. List what else it can do in
/// [`abilities`](Self::abilities).
#[diagnostic::on_unimplemented(
    message = "the report does not know the family `{Self}`",
    note = "implement `Embed` for it and for its outcomes, then add `impl Reportable for {Self} {{}}`"
)]
pub trait Reportable: PredictiveDistribution<Target: Embed> + Embed + 'static {
    /// What the family can do beyond being sampled.
    fn abilities() -> Abilities<Self> {
        Abilities::new()
    }

    /// Lets a family give its mixtures more than follows from its own abilities.
    #[doc(hidden)]
    fn mixture_abilities() -> Abilities<Mixture<Self>> {
        Abilities::of_mixtures()
    }
}

/// A family that the [exact test](crate::hypothesis::ExactTest) takes.
///
/// Every [`Reportable`] family is one, so implement that instead. Only a family that borrows its
/// parameters needs `impl Testable for MyFamily<'_> {}`, and it is then tested by sampling.
#[diagnostic::on_unimplemented(
    message = "the exact test does not know the family `{Self}`",
    note = "implement `Embed` for it and for its outcomes, then add `impl Reportable for {Self} {{}}`"
)]
pub trait Testable: PredictiveDistribution<Target: Embed> + Embed {
    #[doc(hidden)]
    fn tested_by() -> Abilities<Self> {
        Abilities::new()
    }

    #[doc(hidden)]
    fn mixtures_tested_by() -> Abilities<Mixture<Self>> {
        Abilities::of_mixtures()
    }
}

#[diagnostic::do_not_recommend]
impl<D: Reportable> Testable for D {
    fn tested_by() -> Abilities<Self> {
        D::abilities()
    }

    fn mixtures_tested_by() -> Abilities<Mixture<Self>> {
        D::mixture_abilities()
    }
}

type OfRow<D> = fn(&D, &Target<D>) -> f64;
type Support<D> = fn(&D, f64) -> Vec<(Target<D>, f64)>;
type AsClasses<D> = fn(&Dataset<D>) -> Result<Classes<'_>>;
type Exchange<D> = fn(&D, &Target<D>, &mut Generator) -> (D, Target<D>);
type Gradient<D> = fn(&D, &[f64]) -> Result<Vec<f64>>;
type Pool<D> = fn(&D, &Target<D>) -> D;
type Form<D, F> = fn(&Dataset<D>) -> &Dataset<F>;
type Project<D> = fn(&Dataset<D>, &Projection) -> Result<Projected>;
type Members<D> = fn(&D) -> &[Target<D>];

/// By the names of the option `method`, from the simplest.
pub(crate) type Maps<D> = Vec<(&'static str, Box<dyn Recalibrator<D, Map = Fit, Output = D>>)>;

/// Takes a parameter's name as an option, and its numbers.
pub(crate) type Writer<'w> = &'w mut dyn FnMut(&'static str, &[f64]);

/// Predictions of vectors along one direction.
pub(crate) enum Projected {
    Normal(Dataset<Normal>),
    Samples(Dataset<Ensemble>),
}

/// The traits of a family that the exact test and the report should use. Each method compiles only
/// if the family has that trait.
///
/// | Method | Trait | Brings |
/// |---|---|---|
/// | [`cdf`](Self::cdf) | [`Univariate`] | The PIT's statistics, trends, coverage, the CRPS, lenses on the line, quadrature |
/// | [`density`](Self::density) | [`Density`] | The log loss |
/// | [`gradient`](Self::gradient) | [`LogDensityGradient`] | The KCCSD test by name |
/// | [`discrete`](Self::discrete) | [`Discrete`] | Exact sums in place of sampling; with a CDF, its point masses |
/// | [`classes`](Self::classes) | [`Classifier`] | All that categorical and binary predictions get |
/// | [`location_scale`](Self::location_scale) | [`LocationScale`](crate::family::LocationScale) | The repairs `scale`, `shift-scale` and `relative-shift-scale` |
/// | [`scalable_mean`](Self::scalable_mean) | [`ScalableMean`](crate::family::ScalableMean) | The repair `factor` |
/// | [`closed_forms`](Self::closed_forms) | [`Integrate`] | Its closed forms in the SKCE |
/// | [`default_kernel`](Self::default_kernel) | [`DefaultKernel`] | Its kernel, in place of one on its coordinates |
pub struct Abilities<D: PredictiveDistribution> {
    pub(crate) name: Option<&'static str>,
    line: Option<fn(&D) -> Line<'_>>,
    log_density: Option<OfRow<D>>,
    gradient: Option<Gradient<D>>,
    support: Option<Support<D>>,
    classes: Option<AsClasses<D>>,
    /// For a family whose values decide whether they are classes.
    are_classes: fn(&Dataset<D>) -> bool,
    class: fn(&Target<D>) -> usize,
    /// For ensembles, whose null hypothesis is exchangeability.
    members: Option<(Members<D>, Exchange<D>, Pool<D>)>,
    normal: Option<fn(&D) -> &MvNormal>,
    energy: Option<OfRow<D>>,
    project: Option<Project<D>>,
    samples: Option<Form<D, Ensemble>>,
    quantiles: Option<Form<D, Quantiles>>,
    unround: Option<rounding::Unround<D>>,
    of_spread: Option<fn() -> Maps<D>>,
    of_mean: Option<fn() -> Maps<D>>,
    write: Option<fn(&D, Writer<'_>)>,
    pub(crate) kernels: Kernels<D>,
    pub(crate) limits: Option<Limits>,
}

impl<D: PredictiveDistribution> Abilities<D> {
    /// Sampling alone.
    pub fn new() -> Self {
        Self {
            name: None,
            line: None,
            log_density: None,
            gradient: None,
            support: None,
            classes: None,
            are_classes: |_| true,
            class: |_| 0,
            members: None,
            normal: None,
            energy: None,
            project: None,
            samples: None,
            quantiles: None,
            unround: None,
            of_spread: None,
            of_mean: None,
            write: None,
            kernels: Kernels::NONE,
            limits: None,
        }
    }

    /// Names the family in reports. The default is the name of its type.
    #[must_use]
    pub fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// It has a distribution function on the real line.
    #[must_use]
    pub fn cdf(self) -> Self
    where
        D: Univariate,
    {
        // Outcomes that can be listed lie on their grid by nature.
        let unround = if self.support.is_some() { None } else { Some(rounding::of_line as _) };
        Self { line: Some(|p| Line::of(p)), unround, kernels: self.kernels.with_quadrature(), ..self }
    }

    /// It has a density or a probability mass function.
    #[must_use]
    pub fn density(self) -> Self
    where
        D: Density,
    {
        Self { log_density: Some(D::log_density), ..self }
    }

    /// It has the gradient of its log density.
    #[must_use]
    pub fn gradient(self) -> Self
    where
        D: LogDensityGradient,
    {
        Self { gradient: Some(D::log_density_gradient), ..self }
    }

    /// Its outcomes can be listed.
    #[must_use]
    pub fn discrete(self) -> Self
    where
        D: Discrete<Target: PartialOrd>,
    {
        Self { support: Some(D::support), unround: None, kernels: self.kernels.with_summation(), ..self }
    }

    /// It gives probabilities to finitely many classes.
    #[must_use]
    pub fn classes(self) -> Self
    where
        D: Classifier,
    {
        Self { classes: Some(Classes::of), class: D::class, ..self }
    }

    /// It has the closed forms that [`Integrate::closed_forms`] lists.
    #[must_use]
    pub fn closed_forms(self) -> Self
    where
        D: Integrate,
    {
        Self { kernels: self.kernels.with_closed_forms(), ..self }
    }

    /// It has a kernel of its own choice.
    #[must_use]
    pub fn default_kernel(self) -> Self
    where
        D: DefaultKernel,
    {
        Self { kernels: self.kernels.with_default("the family's metric"), ..self }
    }

    /// For a built-in family, whose default metric is described in these words.
    pub(crate) fn built_in(name: &'static str, metric: &'static str) -> Self
    where
        D: DefaultKernel + Integrate,
    {
        Self { kernels: Kernels::NONE.with_default(metric).with_automatic(), ..Self::new().named(name) }
    }
}

impl<D: Testable> Abilities<Mixture<D>> {
    fn of_mixtures() -> Self {
        fn log_density<D: Testable>(mixture: &Mixture<D>, y: &D::Target) -> f64 {
            let each = D::tested_by().log_density;
            let parts = mixture.components().iter().zip(mixture.weights());
            log_sum_exp(&parts.filter_map(|(p, weight)| Some(weight.ln() + each?(p, y))).collect::<Vec<_>>())
        }
        fn line<D: Testable>(mixture: &Mixture<D>) -> Line<'_> {
            let each = D::tested_by().line;
            Line::mixed(
                mixture.components().iter().filter_map(|p| Some(each?(p))).collect(),
                mixture.weights(),
            )
        }
        let each = D::tested_by();
        Self {
            line: each.line.and(Some(line)),
            log_density: each.log_density.and(Some(log_density)),
            classes: each.classes.and(Some(Classes::of_mixtures)),
            class: each.class,
            ..Self::new().named("mixture")
        }
    }
}

impl<D: PredictiveDistribution> Default for Abilities<D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<D: PredictiveDistribution> Clone for Abilities<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: PredictiveDistribution> Copy for Abilities<D> {}

impl<D: PredictiveDistribution> fmt::Debug for Abilities<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Abilities")
            .field("cdf", &self.line.is_some())
            .field("density", &self.log_density.is_some())
            .field("discrete", &self.support.is_some())
            .field("classes", &self.classes.is_some())
            .finish_non_exhaustive()
    }
}

impl Classes<'_> {
    /// A mixture of classifiers is the classifier with their mean probabilities.
    fn of_mixtures<D: Testable>(data: &Dataset<Mixture<D>>) -> Result<Classes<'_>> {
        let each = D::tested_by();
        let as_classes =
            each.classes.ok_or_else(|| Error::unsupported("the components predict no classes"))?;
        let means = data.map(500.0, |mixture, y| {
            let outcomes = mixture.weights().iter().map(|_| y.clone()).collect();
            let components = Dataset::unchecked(mixture.components().to_vec().into(), outcomes);
            let classes = as_classes(&components)?;
            let mut mean = vec![0.0; classes.row(0).len()];
            for (component, weight) in mixture.weights().iter().enumerate() {
                mean.iter_mut().zip(classes.row(component)).for_each(|(mean, p)| *mean += weight * p);
            }
            Ok(mean)
        })?;
        Self::new(means.into_iter().map(Into::into), data.targets().iter().map(each.class), data.design())
    }
}
