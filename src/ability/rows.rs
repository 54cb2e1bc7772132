//! A data set of any family, behind one trait.

use std::borrow::Cow;

use super::{Abilities, Classes, Limits, Line, Projected, Testable, Writer};
use super::{Position, Rounding};
use crate::base::random::{Purpose, digest, representative};
use crate::base::{check, parallel};
use crate::family::{Ensemble, MvNormal, Quantiles};
use crate::lens::Projection;
use crate::{Dataset, Design, Embed, Generator, Result};

/// The scores that need the family's own type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    Logarithmic,
    Energy,
}

/// A method returns `None`, for every row alike, if the family lacks that ability.
pub(crate) trait Rows: Send + Sync {
    fn len(&self) -> usize;
    fn design(&self) -> &Design;
    fn family(&self) -> &'static str;
    fn limits(&self) -> Option<Limits>;
    fn prediction(&self, row: usize) -> Cow<'_, [f64]>;
    fn outcome(&self, row: usize) -> Cow<'_, [f64]>;
    /// Appends the coordinates of a draw.
    fn draw(&self, row: usize, rng: &mut Generator, out: &mut Vec<f64>);
    fn classes(&self) -> Result<Option<Classes<'_>>>;
    fn class(&self, row: usize) -> usize;
    fn line(&self, row: usize) -> Option<Line<'_>>;
    /// The first coordinate of each possible outcome, with its probability.
    fn support(&self, row: usize, tail: f64) -> Option<Vec<(f64, f64)>>;
    /// The coordinates of one member after another.
    fn members(&self, row: usize) -> Option<Vec<f64>>;
    fn normal(&self, row: usize) -> Option<&MvNormal>;
    fn gradient(&self, row: usize, y: &[f64]) -> Option<Result<Vec<f64>>>;
    /// Whether the outcomes can be listed.
    fn is_discrete(&self) -> bool;
    fn projected(&self, lens: &Projection) -> Option<Result<Projected>>;
    /// If the predictions are samples of numbers.
    fn samples(&self) -> Option<&Dataset<Ensemble>>;
    /// If the predictions are a few quantiles.
    fn quantiles(&self) -> Option<&Dataset<Quantiles>>;
    /// Gives each parameter of a prediction to `out`, or none if the family does not give them back.
    fn write(&self, row: usize, out: Writer<'_>);
    fn has(&self, loss: Loss) -> bool;
    /// At the outcome, or with `rng` at a draw.
    fn loss(&self, loss: Loss, row: usize, rng: Option<&mut Generator>) -> Option<f64>;
}

/// A data set with what its family can do.
#[derive(Clone)]
pub(crate) struct Able<D: Testable> {
    pub(crate) data: Dataset<D>,
    pub(crate) abilities: Abilities<D>,
}

impl<D: Testable> Able<D> {
    pub(crate) fn new(data: Dataset<D>) -> Self {
        Self { data, abilities: D::tested_by() }
    }

    /// A data set from the null hypothesis. In an ensemble, another member plays the outcome.
    pub(crate) fn redrawn(&self, rng: &mut Generator) -> Self {
        let data = match self.abilities.members {
            Some((_, exchange, _)) => {
                let (predictions, targets): (Vec<_>, Vec<_>) =
                    self.data.iter().map(|(p, y)| exchange(p, y, rng)).unzip();
                Dataset::unchecked(predictions.into(), targets.into()).under(self.data.design())
            }
            None => self.data.redrawn(rng),
        };
        Self { data, abilities: self.abilities }
    }

    /// For ensembles: each outcome as one more member. It is then a draw from its prediction.
    pub(crate) fn pooled(&self) -> Option<Self> {
        let (.., pool) = self.abilities.members?;
        let pools = self.data.iter().map(|(p, y)| pool(p, y)).collect();
        Some(Self {
            data: Dataset::unchecked(pools, self.data.targets().clone()).under(self.data.design()),
            abilities: Abilities { members: None, ..self.abilities },
        })
    }

    /// If it was rounded: a data set that is calibrated if the unrounded one was.
    pub(crate) fn unrounded(&self, position: Position<'_>) -> Result<Option<(Self, Rounding)>> {
        let found = self.abilities.unround.map(|unround| unround(&self.data, position)).transpose()?;
        Ok(found.flatten().map(|(data, rounding)| (self.holding(data), rounding)))
    }

    pub(crate) fn holding(&self, data: Dataset<D>) -> Self {
        Self { data, abilities: self.abilities }
    }

    fn of_row(&self, loss: Loss) -> Option<super::OfRow<D>> {
        match loss {
            Loss::Logarithmic => self.abilities.log_density,
            Loss::Energy => self.abilities.energy,
        }
    }
}

/// A type's name without its path and its parameters.
fn bare(name: &'static str) -> &'static str {
    let path = name.split('<').next().unwrap_or(name);
    path.rsplit("::").next().unwrap_or(path)
}

impl<D: Testable> Rows for Able<D> {
    fn len(&self) -> usize {
        self.data.len()
    }

    fn design(&self) -> &Design {
        self.data.design()
    }

    fn family(&self) -> &'static str {
        self.abilities.name.unwrap_or_else(|| bare(std::any::type_name::<D>()))
    }

    fn limits(&self) -> Option<Limits> {
        self.abilities.limits
    }

    fn prediction(&self, row: usize) -> Cow<'_, [f64]> {
        self.data.predictions()[row].coordinates()
    }

    fn outcome(&self, row: usize) -> Cow<'_, [f64]> {
        self.data.targets()[row].coordinates()
    }

    fn draw(&self, row: usize, rng: &mut Generator, out: &mut Vec<f64>) {
        out.extend_from_slice(&self.data.predictions()[row].sample(rng).coordinates());
    }

    fn classes(&self) -> Result<Option<Classes<'_>>> {
        let classes = self.abilities.classes.filter(|_| (self.abilities.are_classes)(&self.data));
        classes.map(|classes| classes(&self.data)).transpose()
    }

    fn class(&self, row: usize) -> usize {
        (self.abilities.class)(&self.data.targets()[row])
    }

    fn line(&self, row: usize) -> Option<Line<'_>> {
        Some(self.abilities.line?(&self.data.predictions()[row]))
    }

    fn support(&self, row: usize, tail: f64) -> Option<Vec<(f64, f64)>> {
        let support = self.abilities.support?(&self.data.predictions()[row], tail);
        Some(support.iter().map(|(y, p)| (y.coordinates().first().copied().unwrap_or(0.0), *p)).collect())
    }

    fn members(&self, row: usize) -> Option<Vec<f64>> {
        let members = self.abilities.members?.0(&self.data.predictions()[row]);
        let mut all = Vec::with_capacity(members.len() + 1);
        members.iter().for_each(|member| all.extend_from_slice(&member.coordinates()));
        Some(all)
    }

    fn normal(&self, row: usize) -> Option<&MvNormal> {
        Some(self.abilities.normal?(&self.data.predictions()[row]))
    }

    fn gradient(&self, row: usize, y: &[f64]) -> Option<Result<Vec<f64>>> {
        Some(self.abilities.gradient?(&self.data.predictions()[row], y))
    }

    fn projected(&self, lens: &Projection) -> Option<Result<Projected>> {
        Some(self.abilities.project?(&self.data, lens))
    }

    fn samples(&self) -> Option<&Dataset<Ensemble>> {
        Some(self.abilities.samples?(&self.data))
    }

    fn quantiles(&self) -> Option<&Dataset<Quantiles>> {
        Some(self.abilities.quantiles?(&self.data))
    }

    fn write(&self, row: usize, out: Writer<'_>) {
        if let Some(write) = self.abilities.write {
            write(&self.data.predictions()[row], out);
        }
    }

    fn is_discrete(&self) -> bool {
        self.abilities.support.is_some()
    }

    fn has(&self, loss: Loss) -> bool {
        self.of_row(loss).is_some()
    }

    fn loss(&self, loss: Loss, row: usize, rng: Option<&mut Generator>) -> Option<f64> {
        let (of_row, p) = (self.of_row(loss)?, &self.data.predictions()[row]);
        let value = rng.map_or_else(|| of_row(p, &self.data.targets()[row]), |rng| of_row(p, &p.sample(rng)));
        Some(if loss == Loss::Logarithmic { 0.0 - value } else { value })
    }
}

impl dyn Rows + '_ {
    /// The number of coordinates of an outcome.
    pub(crate) fn dimension(&self) -> usize {
        self.outcome(0).len()
    }

    pub(crate) fn is_ensemble(&self) -> bool {
        self.members(0).is_some()
    }

    /// The levels, if the predictions are a few quantiles.
    pub(crate) fn levels(&self) -> Option<&[f64]> {
        Some(&self.quantiles()?.predictions()[0].levels)
    }

    pub(crate) fn on_the_line(&self) -> Option<Dataset<Line<'_>>> {
        let predictions = (0..self.len()).map(|row| self.line(row)).collect::<Option<Vec<_>>>()?;
        Some(
            Dataset::unchecked(predictions.into(), (0..self.len()).map(|row| self.outcome(row)[0]).collect())
                .under(self.design()),
        )
    }

    /// `count` draws from a row, one after another, checked as a user's sampler needs to be.
    pub(crate) fn draws(&self, row: usize, count: usize, rng: &mut Generator) -> Result<Vec<f64>> {
        let (dimension, mut all) = (self.dimension(), Vec::new());
        check::size("the dimension of an outcome", self.outcome(row).len(), dimension)?;
        for drawn in 0..count {
            self.draw(row, rng, &mut all);
            check::size("the dimension of an outcome", all.len() - drawn * dimension, dimension)?;
        }
        all.iter()
            .chain(&*self.outcome(row))
            .try_for_each(|&x| check::computed("an outcome", x).map(drop))?;
        Ok(all)
    }

    /// As many draws from each prediction as fit in 240 MB, to rank its outcome among.
    pub(crate) fn reference_draws(&self, seed: u64) -> Result<Vec<Vec<f64>>> {
        let count = (30_000_000 / (self.len() * self.dimension().max(1))).clamp(16, 128);
        // Keyed by the data, or every user's outcomes would be ranked among the same noise.
        let seed = self.keyed(seed);
        parallel::rows(self.len(), 50.0 * count as f64, |row| {
            self.draws(row, count, &mut Generator::keyed(seed, Purpose::Reference, row as u64))
        })
    }

    /// At most `most` rows that do not depend on the order of all.
    pub(crate) fn representative(&self, most: usize) -> Result<Vec<usize>> {
        representative(self.len(), most, &|row| self.prediction(row))
    }

    /// A seed that also depends on the data, though only on their order, which units do not change.
    pub(crate) fn keyed(&self, seed: u64) -> u64 {
        let rises = |a: Cow<'_, [f64]>, b: Cow<'_, [f64]>| f64::from(a < b);
        let step = |row: usize| {
            [
                rises(self.prediction(row - 1), self.prediction(row)),
                rises(self.outcome(row - 1), self.outcome(row)),
            ]
        };
        (1..self.len()).fold(seed, |seed, row| digest(seed, &step(row)))
    }
}
