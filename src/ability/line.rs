//! Any prediction on the real line as one type.

use std::sync::Arc;

use crate::family::{Mixture, Univariate};
use crate::{Generator, PredictiveDistribution};

/// [`Univariate`] in a form that can stand behind a pointer.
pub(crate) trait Object: Send + Sync {
    fn draw(&self, rng: &mut Generator) -> f64;
    fn up_to(&self, y: f64) -> f64;
    fn below(&self, y: f64) -> f64;
    fn hazard_up_to(&self, y: f64) -> f64;
    fn log_up_to(&self, y: f64) -> f64;
    fn log_within(&self, low: f64, high: f64) -> f64;
    fn at_level(&self, level: f64) -> f64;
    fn level(&self, y: f64, rng: &mut Generator) -> f64;
    fn centre(&self) -> f64;
    fn width(&self) -> f64;
    fn moments(&self) -> Option<(f64, f64)>;
    fn points(&self, count: usize) -> Vec<(f64, f64)>;
    fn ranked_score(&self, y: f64) -> f64;
}

#[derive(Clone)]
pub(crate) enum Line<'a> {
    Borrowed(&'a dyn Object),
    Mixed(Arc<Mixture<Line<'a>>>),
}

impl<'a> Line<'a> {
    pub(super) fn of(prediction: &'a impl Univariate) -> Self {
        Self::Borrowed(prediction)
    }

    pub(super) fn mixed(components: Vec<Self>, weights: &[f64]) -> Self {
        let first = components[0].clone();
        Mixture::new(components, weights).map_or(first, |mixture| Self::Mixed(Arc::new(mixture)))
    }

    fn object(&self) -> &dyn Object {
        match self {
            Self::Borrowed(object) => *object,
            Self::Mixed(mixture) => &**mixture,
        }
    }
}

impl PredictiveDistribution for Line<'_> {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.object().draw(rng)
    }
}

/// Connects each method of [`Univariate`] to its twin, both ways.
macro_rules! twins {
    ($($method:ident = $twin:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        impl<D: Univariate> Object for D {
            fn draw(&self, rng: &mut Generator) -> f64 {
                self.sample(rng)
            }

            $(fn $twin(&self, $($argument: $type),*) -> $result {
                self.$method($($argument),*)
            })+
        }

        impl Univariate for Line<'_> {
            $(fn $method(&self, $($argument: $type),*) -> $result {
                self.object().$twin($($argument),*)
            })+
        }
    };
}

twins! {
    cdf = up_to(y: f64) -> f64;
    cdf_below = below(y: f64) -> f64;
    cumulative_hazard = hazard_up_to(y: f64) -> f64;
    log_cdf = log_up_to(y: f64) -> f64;
    log_between = log_within(low: f64, high: f64) -> f64;
    quantile = at_level(level: f64) -> f64;
    pit = level(y: f64, rng: &mut Generator) -> f64;
    location = centre() -> f64;
    spread = width() -> f64;
    mean_and_sd = moments() -> Option<(f64, f64)>;
    nodes = points(count: usize) -> Vec<(f64, f64)>;
    crps = ranked_score(y: f64) -> f64;
}
