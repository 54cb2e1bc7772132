use std::borrow::Cow;

use rand::RngExt;

use super::{Discrete, LocationScale, PredictiveDistribution, Univariate};
use crate::Error;
use crate::base::random::weighted_index;
use crate::base::{check, limits};
use crate::numeric::summary::{Moments, quantile};
use crate::{Dataset, Embed, Generator, Result};
use std::cmp::Ordering;

/// A prediction given only as samples, which are numbers (`f64`) or vectors (`Vec<f64>`).
///
/// Scores, estimators and the papers' tests take it as the empirical distribution of its members.
/// In that sense even a perfect ensemble is not calibrated: the outcome is never one of the
/// members. [`ExactTest`](crate::hypothesis::ExactTest) and the [`Rank`](crate::lens::Rank) lens
/// ask the right question instead, whether the outcome is exchangeable with the members. For
/// all else there is [`Dataset::pooled`].
///
/// Draws from a Markov [chain](Self::of_chain) and [weighted](Self::weighted) draws are not exchangeable with the outcome.
/// Scores then take all members, and that question is asked of some that are.
///
/// Its coordinates are the members' mean and standard deviation in each dimension.
#[derive(Debug, Clone, PartialEq)]
pub struct Ensemble<T = f64> {
    /// Sorted, since their order carries no meaning.
    members: Vec<T>,
    extra: Option<Box<Extra<T>>>,
}

/// What members that are no independent sample need.
#[derive(Debug, Clone, PartialEq)]
struct Extra<T> {
    /// They add up to 1. Empty if they are equal.
    weights: Vec<f64>,
    /// Sorted.
    independent: Vec<T>,
}

fn compared<T: Embed>(a: &T, b: &T) -> Ordering {
    a.coordinates().partial_cmp(&b.coordinates()).unwrap_or(Ordering::Equal)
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

    /// From the draws of a Markov chain in their order, of which every `lag`-th is independent (Talts et al. 2018).
    pub fn of_chain(draws: impl Into<Vec<T>>, lag: usize) -> Result<Self> {
        let draws = draws.into();
        let lag = check::count("the lag", lag, 1, limits::COLUMNS)?;
        let independent = draws.iter().step_by(lag).cloned().collect();
        Self::of_parts(draws, Vec::new(), (lag > 1).then_some(independent))
    }

    /// From draws with weights on any scale, as importance sampling gives them. Each passes for an independent draw with
    /// the chance weight / largest weight, which `rng` decides.
    pub fn weighted(members: impl Into<Vec<T>>, weights: &[f64], rng: &mut Generator) -> Result<Self> {
        Self::of_weighted_chain(members.into(), weights, 1, rng)
    }

    pub(crate) fn of_weighted_chain(
        members: Vec<T>,
        weights: &[f64],
        lag: usize,
        rng: &mut Generator,
    ) -> Result<Self> {
        check::size("the number of the members' weights", weights.len(), members.len())?;
        weights.iter().try_for_each(|&weight| check::non_negative("a member's weight", weight).map(drop))?;
        let kept = members.into_iter().zip(weights.iter().copied()).filter(|(_, weight)| *weight > 0.0);
        let (members, weights): (Vec<T>, Vec<f64>) = kept.unzip();
        if members.is_empty() {
            return Err(Error::input("the members' weights are all 0"));
        }
        let largest = weights.iter().step_by(lag).copied().fold(0.0, f64::max);
        let accepted = members
            .iter()
            .zip(&weights)
            .step_by(lag)
            .filter(|&(_, &weight)| rng.random::<f64>() * largest <= weight);
        let independent = accepted.map(|(member, _)| member.clone()).collect();
        let total: f64 = weights.iter().sum();
        Self::of_parts(members, weights.iter().map(|weight| weight / total).collect(), Some(independent))
    }

    fn of_parts(members: Vec<T>, weights: Vec<f64>, independent: Option<Vec<T>>) -> Result<Self> {
        let Some(independent) = independent else { return Self::new(members) };
        let mut order: Vec<usize> = (0..weights.len()).collect();
        order.sort_by(|&a, &b| compared(&members[a], &members[b]));
        let weights = order.into_iter().map(|k| weights[k]).collect();
        let extra = Extra { weights, independent: Self::sorted(independent).members };
        Ok(Self { extra: Some(Box::new(extra)), ..Self::new(members)? })
    }

    fn sorted(mut members: Vec<T>) -> Self {
        members.sort_unstable_by(compared);
        Self { members, extra: None }
    }

    /// With each member changed, and its weight and independence kept.
    pub(crate) fn mapped<U: Embed + Clone>(&self, change: impl Fn(&T) -> Result<U>) -> Result<Ensemble<U>> {
        let all = |members: &[T]| members.iter().map(&change).collect::<Result<Vec<U>>>();
        let independent = self.extra.as_ref().map(|extra| all(&extra.independent)).transpose()?;
        Ensemble::of_parts(all(&self.members)?, self.weights().unwrap_or_default().to_vec(), independent)
    }

    /// Those of the [`members`](Self::members), unless they are equal. They add up to 1.
    pub fn weights(&self) -> Option<&[f64]> {
        Some(&self.extra.as_ref()?.weights[..]).filter(|weights| !weights.is_empty())
    }

    /// The members that are exchangeable with the outcome, if the prediction is right.
    pub(crate) fn independent(&self) -> &[T] {
        self.extra.as_ref().map_or(&self.members, |extra| &extra.independent)
    }

    /// With only those.
    pub(crate) fn thinned(&self) -> Self {
        Self { members: self.independent().to_vec(), extra: None }
    }

    /// Each member with its weight.
    pub(crate) fn shares(&self) -> impl Iterator<Item = (&T, f64)> + Clone {
        let weight =
            |k: usize| self.weights().map_or((self.members.len() as f64).recip(), |weights| weights[k]);
        self.members.iter().enumerate().map(move |(k, member)| (member, weight(k)))
    }

    /// The weight of the first so many members.
    fn share_of(&self, count: usize) -> f64 {
        match self.weights().filter(|_| count < self.members.len()) {
            Some(weights) => weights[..count].iter().sum::<f64>().min(1.0),
            None => count as f64 / self.members.len() as f64,
        }
    }

    /// One over the effective number of members.
    pub(crate) fn concentration(&self) -> f64 {
        let squares = |weights: &[f64]| weights.iter().map(|weight| weight * weight).sum();
        self.weights().map_or((self.members.len() as f64).recip(), squares)
    }

    /// The mean of one coordinate, and its standard deviation as that of a sample.
    fn moments(&self, k: usize) -> [f64; 2] {
        if self.weights().is_none() {
            let moments =
                Moments::of(&self.members.iter().map(|member| member.coordinates()[k]).collect::<Vec<_>>());
            return [moments.mean(), moments.variance().sqrt()];
        }
        let values = self.shares().map(|(member, weight)| (member.coordinates()[k], weight));
        let mean: f64 = values.clone().map(|(value, weight)| weight * value).sum();
        let squares: f64 = values.map(|(value, weight)| weight * (value - mean).powi(2)).sum();
        [mean, (squares / (1.0 - self.concentration()).max(f64::EPSILON)).sqrt()]
    }

    /// The members, in rising order.
    pub fn members(&self) -> &[T] {
        &self.members
    }

    /// The members and the outcome together, which is all that exchangeability leaves fixed.
    pub(crate) fn pooled(&self, outcome: &T) -> Self {
        Self::sorted(self.independent().iter().chain([outcome]).cloned().collect())
    }

    /// Lets a random one of the members and the outcome play the outcome.
    pub(crate) fn exchange(&self, outcome: &T, rng: &mut Generator) -> (Self, T) {
        let mut pool = self.pooled(outcome);
        let outcome = pool.members.remove(rng.random_range(0..=self.independent().len()));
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
        let member = match self.weights() {
            Some(weights) => weighted_index(weights, rng),
            None => rng.random_range(0..self.members.len()),
        };
        self.members[member].clone()
    }

    fn check(&self, target: &T) -> Result<()> {
        check::size("the dimension of the outcome", target.coordinates().len(), self.dimension())?;
        target.coordinates().iter().copied().try_for_each(check::outcome)
    }

    fn dimension(&self) -> usize {
        self.members[0].coordinates().len()
    }

    fn finite_support(&self) -> Option<Vec<(Self::Target, f64)>> {
        Some(self.support(0.0))
    }
}

impl<T: Embed + Clone> Embed for Ensemble<T> {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        let moments: Vec<[f64; 2]> = (0..self.dimension()).map(|k| self.moments(k)).collect();
        moments.iter().map(|[mean, _]| *mean).chain(moments.iter().map(|[_, sd]| *sd)).collect()
    }
}

impl<T: Embed + Clone> Discrete for Ensemble<T> {
    fn support(&self, _tail: f64) -> Vec<(T, f64)> {
        self.shares().map(|(member, weight)| (member.clone(), weight)).collect()
    }
}

impl Univariate for Ensemble<f64> {
    fn cdf(&self, y: f64) -> f64 {
        self.share_of(self.members.partition_point(|&member| member <= y))
    }

    fn quantile(&self, level: f64) -> f64 {
        let Some(weights) = self.weights() else { return quantile(&self.members, level) };
        let shares =
            weights.iter().scan(0.0, |share, weight| Some(*share + weight).inspect(|&up_to| *share = up_to));
        self.members[shares.take_while(|&share| share < level).count().min(weights.len() - 1)]
    }

    fn cdf_below(&self, y: f64) -> f64 {
        self.share_of(self.members.partition_point(|&member| member < y))
    }

    fn location(&self) -> f64 {
        self.moments(0)[0]
    }

    fn spread(&self) -> f64 {
        self.moments(0)[1]
    }

    fn nodes(&self, _count: usize) -> Vec<(f64, f64)> {
        self.support(0.0)
    }

    fn crps(&self, y: f64) -> f64 {
        if self.weights().is_some() {
            let pinball = |below: &mut f64, (&member, weight): (&f64, f64)| {
                *below += weight;
                Some(2.0 * weight * (member - y) * (f64::from(y < member) - *below + weight / 2.0))
            };
            return self.shares().scan(0.0, pinball).sum();
        }
        let m = self.members.len() as f64;
        let pinball =
            |(k, &member): (usize, &f64)| (member - y) * (f64::from(y < member) - (k as f64 + 0.5) / m);
        2.0 / m * self.members.iter().enumerate().map(pinball).sum::<f64>()
    }

    fn mean_and_sd(&self) -> Option<(f64, f64)> {
        let [mean, sd] = self.moments(0);
        Some((mean, sd * (1.0 - self.concentration()).max(0.0).sqrt()))
    }
}

impl LocationScale for Ensemble<f64> {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        self.mapped(|member| Ok(offset + factor * member))
    }
}
