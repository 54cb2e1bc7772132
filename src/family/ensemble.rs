use std::borrow::Cow;

use rand::RngExt;

use super::{Discrete, LocationScale, PredictiveDistribution, Univariate};
use crate::base::{check, limits};
use crate::numeric::summary::{Moments, quantile};
use crate::{Dataset, Embed, Generator, Result};

/// A prediction given only as samples, which are numbers (`f64`) or vectors (`Vec<f64>`).
///
/// Scores, estimators and the papers' tests take it as the empirical distribution of its members.
/// In that sense even a perfect ensemble is not calibrated: the outcome is never one of the
/// members. [`ExactTest`](crate::hypothesis::ExactTest) and the [`Rank`](crate::lens::Rank) lens
/// ask the right question instead, whether the outcome is exchangeable with the members. For
/// all else there is [`Dataset::pooled`].
///
/// Its coordinates are the members' mean and standard deviation in each dimension.
#[derive(Debug, Clone, PartialEq)]
pub struct Ensemble<T = f64> {
    /// Sorted, since their order carries no meaning.
    members: Vec<T>,
}

impl<T: Embed + Clone> Ensemble<T> {
    /// From at least one member. Rows may differ in their number of members.
    pub fn new(members: impl Into<Vec<T>>) -> Result<Self> {
        let members = members.into();
        check::count("the number of members", members.len(), 1, limits::COLUMNS)?;
        let dimension = check::count("the dimension", members[0].coordinates().len(), 1, limits::DIMENSIONS)?;
        for member in members.iter().map(Embed::coordinates) {
            check::size("the dimension of a member", member.len(), dimension)?;
            member.iter().try_for_each(|&value| check::finite("a member", value).map(drop))?;
        }
        Ok(Self::sorted(members))
    }

    fn sorted(mut members: Vec<T>) -> Self {
        members.sort_by(|a, b| {
            a.coordinates().partial_cmp(&b.coordinates()).unwrap_or(std::cmp::Ordering::Equal)
        });
        Self { members }
    }

    /// The members, in rising order.
    pub fn members(&self) -> &[T] {
        &self.members
    }

    /// The members and the outcome together, which is all that exchangeability leaves fixed.
    pub(crate) fn pooled(&self, outcome: &T) -> Self {
        Self::sorted(self.members.iter().chain([outcome]).cloned().collect())
    }

    /// Lets a random one of the members and the outcome play the outcome.
    pub(crate) fn exchange(&self, outcome: &T, rng: &mut Generator) -> (Self, T) {
        let mut pool = self.pooled(outcome);
        let outcome = pool.members.remove(rng.random_range(0..=self.members.len()));
        (pool, outcome)
    }
}

impl<T: Embed + Clone> Dataset<Ensemble<T>> {
    /// The same rows, with each outcome as one more member.
    ///
    /// If outcomes are exchangeable with their members, each is a draw from its pooled ensemble.
    /// So a perfect ensemble is calibrated in this form, whatever its size: use it with lenses that
    /// give classes, and with the papers' estimators and tests. It is of no use for scores, and the
    /// exact test and the `Rank` lens need none of it.
    #[must_use]
    pub fn pooled(&self) -> Self {
        Self::unchecked(self.iter().map(|(p, y)| p.pooled(y)).collect(), self.targets().clone())
            .under(self.design())
    }
}

impl<T: Embed + Clone> PredictiveDistribution for Ensemble<T> {
    type Target = T;

    fn sample(&self, rng: &mut Generator) -> T {
        self.members[rng.random_range(0..self.members.len())].clone()
    }

    fn check(&self, target: &T) -> Result<()> {
        check::size("the dimension of the outcome", target.coordinates().len(), self.dimension())?;
        target.coordinates().iter().copied().try_for_each(check::outcome)
    }

    fn dimension(&self) -> usize {
        self.members[0].coordinates().len()
    }
}

impl<T: Embed + Clone> Embed for Ensemble<T> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        let along = |k: usize| {
            Moments::of(&self.members.iter().map(|member| member.coordinates()[k]).collect::<Vec<_>>())
        };
        let moments: Vec<Moments> = (0..self.dimension()).map(along).collect();
        moments
            .iter()
            .map(Moments::mean)
            .chain(moments.iter().map(|moments| moments.variance().sqrt()))
            .collect()
    }
}

impl<T: Embed + Clone> Discrete for Ensemble<T> {
    fn support(&self, _tail: f64) -> Vec<(T, f64)> {
        self.members.iter().map(|member| (member.clone(), 1.0 / self.members.len() as f64)).collect()
    }
}

impl Univariate for Ensemble<f64> {
    fn cdf(&self, y: f64) -> f64 {
        self.members.partition_point(|&member| member <= y) as f64 / self.members.len() as f64
    }

    fn quantile(&self, level: f64) -> f64 {
        quantile(&self.members, level)
    }

    fn cdf_below(&self, y: f64) -> f64 {
        self.members.partition_point(|&member| member < y) as f64 / self.members.len() as f64
    }

    fn location(&self) -> f64 {
        Moments::of(&self.members).mean()
    }

    fn spread(&self) -> f64 {
        Moments::of(&self.members).variance().sqrt()
    }

    fn nodes(&self, _count: usize) -> Vec<(f64, f64)> {
        self.support(0.0)
    }

    fn crps(&self, y: f64) -> f64 {
        let m = self.members.len() as f64;
        let pinball =
            |(k, &member): (usize, &f64)| (member - y) * (f64::from(y < member) - (k as f64 + 0.5) / m);
        2.0 / m * self.members.iter().enumerate().map(pinball).sum::<f64>()
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        let m = self.members.len() as f64;
        Some((self.location(), self.spread() * ((m - 1.0) / m).sqrt()))
    }
}

impl LocationScale for Ensemble<f64> {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        Self::new(self.members.iter().map(|member| offset + factor * member).collect::<Vec<_>>())
    }
}
