//! Lenses on classification.

use super::CalibrationLens;
use crate::base::{check, limits};
use crate::family::{Bernoulli, Categorical, Classifier};
use crate::{Error, ErrorKind, Generator, Result};

/// Is the outcome the likeliest class? Predicted as Bernoulli(max p); ties go to the first class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Confidence;

impl<D: Classifier> CalibrationLens<D> for Confidence {
    type Induced = Bernoulli;

    fn prediction(&self, p: &D) -> Result<Bernoulli> {
        Bernoulli::new(p.probability(p.top_class()))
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
        Bernoulli::new(p.probability(self.0))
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
        let mut all: Vec<f64> = (0..p.classes()).map(|class| p.probability(class)).collect();
        all.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a));
        all[..k].sort_unstable_by(|a, b| b.total_cmp(a));
        // Summing the rest keeps the digits that 1 − Σ would lose.
        Ok(Categorical::clamped(all[..k].iter().copied().chain([all[k..].iter().sum()]).collect()))
    }

    fn target(&self, p: &D, y: &D::Target, _: &mut Generator) -> Result<usize> {
        let (class, own) = (D::class(y), p.probability(D::class(y)));
        let is_ahead =
            |&other: &usize| p.probability(other) > own || (p.probability(other) == own && other < class);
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
        Ok(Categorical::clamped(sums))
    }

    fn target(&self, _: &D, y: &D::Target, _: &mut Generator) -> Result<usize> {
        let (label, classes) = (D::class(y), self.group_of.len());
        self.group_of.get(label).copied().ok_or_else(|| ErrorKind::LabelOutOfRange { label, classes }.into())
    }
}
