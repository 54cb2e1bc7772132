//! Lenses on classification.

use super::CalibrationLens;
use crate::base::{check, limits};
use crate::family::{Bernoulli, Categorical, Classifier};
use crate::numeric::simd;
use crate::numeric::special::log_sum_exp;
use crate::numeric::tails::{FAR, VANISHING};
use crate::{Error, ErrorKind, Generator, Result};

/// How far from 1 the sum of a softmax can be. The rest of a row that was rounded further says nothing of 1 − p.
const UNROUNDED: f64 = 1e-14;

/// The prediction of one class, with the log odds that its probability lacks near 0 and 1.
#[inline]
pub(crate) fn against_the_rest(p: &impl Classifier, class: usize) -> Result<Bernoulli> {
    let own = p.probability(class);
    let event = Bernoulli::new(own)?;
    let all = p.probabilities();
    if (if all.len() == 1 { FAR } else { VANISHING }..1.0 - FAR).contains(&own) {
        return Ok(event);
    }
    let log_rest = if all.len() == 1 {
        p.log_probability(1 - class)
    } else if own < VANISHING {
        0.0
    } else {
        match simd::sum(&all[..class]) + simd::sum(&all[class + 1..]) {
            rest if (own + rest - 1.0).abs() > UNROUNDED => return Ok(event),
            ..VANISHING => log_total(p, (0..all.len()).filter(|&other| other != class)),
            rest => rest.ln(),
        }
    };
    Ok(event.with_log_odds(p.log_probability(class) - log_rest))
}

fn log_total(p: &impl Classifier, classes: impl Iterator<Item = usize>) -> f64 {
    log_sum_exp(&classes.map(|class| p.log_probability(class)).collect::<Vec<_>>())
}

/// Is the outcome the likeliest class? Predicted as Bernoulli(max p); ties go to the first class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Confidence;

impl<D: Classifier> CalibrationLens<D> for Confidence {
    type Induced = Bernoulli;

    fn prediction(&self, p: &D) -> Result<Bernoulli> {
        against_the_rest(p, p.top_class())
    }

    fn target(&self, p: &D, y: &D::Target, _: &mut Generator) -> Result<bool> {
        Ok(D::class(y) == p.top_class())
    }
}

/// Is the outcome this class? Predicted as Bernoulli(p_c).
///
/// [`Classwise`](crate::estimator::Classwise) averages an estimator over all classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OneVsRest(usize);

impl OneVsRest {
    /// For the class at this position, from 0.
    pub fn new(class: usize) -> Self {
        Self(class)
    }
}

impl<D: Classifier> CalibrationLens<D> for OneVsRest {
    type Induced = Bernoulli;

    fn prediction(&self, p: &D) -> Result<Bernoulli> {
        if self.0 >= p.classes() {
            return Err(ErrorKind::LabelOutOfRange { label: self.0, classes: p.classes() }.into());
        }
        against_the_rest(p, self.0)
    }

    fn target(&self, _: &D, y: &D::Target, _: &mut Generator) -> Result<bool> {
        Ok(D::class(y) == self.0)
    }
}

/// The outcome's rank among the classes, from 0 and capped at k. Predicted by the k largest
/// probabilities in falling order, then the rest. Ties go to the first class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TopK(usize);

impl TopK {
    /// For k from 1 to the number of classes.
    pub fn new(k: usize) -> Self {
        Self(k)
    }
}

impl<D: Classifier> CalibrationLens<D> for TopK {
    type Induced = Categorical<'static>;

    fn prediction(&self, p: &D) -> Result<Categorical<'static>> {
        let k = check::count("k", self.0, 1, p.classes())?;
        let ranked = |of_class: fn(&D, usize) -> f64, total: fn(&[f64]) -> f64| {
            let mut all: Vec<f64> = (0..p.classes()).map(|class| of_class(p, class)).collect();
            all.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a));
            all[..k].sort_unstable_by(|a, b| b.total_cmp(a));
            // Summing the rest keeps the digits that 1 − Σ would lose.
            all[..k].iter().copied().chain([total(&all[k..])]).collect()
        };
        let ranks = Categorical::clamped(ranked(D::probability, |rest| rest.iter().sum()));
        Ok(ranks.with_logarithms(|| ranked(D::log_probability, log_sum_exp)))
    }

    fn target(&self, p: &D, y: &D::Target, _: &mut Generator) -> Result<usize> {
        let class = D::class(y);
        let has_underflowed = p.probability(class) < VANISHING;
        let chance =
            |class: usize| if has_underflowed { p.log_probability(class) } else { p.probability(class) };
        let own = chance(class);
        let is_ahead = |&other: &usize| chance(other) > own || (chance(other) == own && other < class);
        Ok((0..p.classes()).filter(is_ahead).count().min(self.0))
    }
}

/// The group of classes that holds the outcome. Predicted by each group's total probability.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Groups {
    group_of: Vec<usize>,
    count: usize,
}

impl Groups {
    /// From at least two groups that hold each of the classes 0, 1, …, m − 1 exactly once.
    pub fn new<G: AsRef<[usize]>>(groups: &[G]) -> Result<Self> {
        let count = check::count("the number of groups", groups.len(), 2, limits::COLUMNS)?;
        let members = groups
            .iter()
            .enumerate()
            .flat_map(|(group, classes)| classes.as_ref().iter().map(move |&class| (class, group)));
        let mut members: Vec<(usize, usize)> = members.collect();
        members.sort_unstable();
        if members.iter().enumerate().any(|(position, member)| member.0 != position) {
            return Err(Error::unsupported("the groups must hold each class exactly once"));
        }
        Ok(Self { group_of: members.into_iter().map(|member| member.1).collect(), count })
    }

    /// Splits `classes` classes into `count` consecutive, nearly equal groups, the larger first.
    pub fn consecutive(classes: usize, count: usize) -> Result<Self> {
        check::count(
            "the number of groups",
            count,
            2,
            check::at_most("the number of classes", classes, limits::COLUMNS)?,
        )?;
        let size = |group: usize| classes / count + usize::from(group < classes % count);
        Ok(Self {
            group_of: (0..count).flat_map(|group| std::iter::repeat_n(group, size(group))).collect(),
            count,
        })
    }
}

impl<D: Classifier> CalibrationLens<D> for Groups {
    type Induced = Categorical<'static>;

    fn prediction(&self, p: &D) -> Result<Categorical<'static>> {
        check::size("the number of classes in the groups", self.group_of.len(), p.classes())?;
        let mut sums = vec![0.0; self.count];
        self.group_of.iter().enumerate().for_each(|(class, &group)| sums[group] += p.probability(class));
        Ok(Categorical::clamped(sums).with_logarithms(|| {
            let mut logs = vec![f64::NEG_INFINITY; self.count];
            for (class, &group) in self.group_of.iter().enumerate() {
                logs[group] = log_sum_exp(&[logs[group], p.log_probability(class)]);
            }
            logs
        }))
    }

    fn target(&self, _: &D, y: &D::Target, _: &mut Generator) -> Result<usize> {
        let (label, classes) = (D::class(y), self.group_of.len());
        self.group_of.get(label).copied().ok_or_else(|| ErrorKind::LabelOutOfRange { label, classes }.into())
    }
}
