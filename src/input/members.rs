//! Ensembles from the arrays of their members, and the user's own quantities of those.

use std::sync::Arc;

use super::array::Array;
use super::builder::Builder;
use super::chain;
use super::gathered::Gathered;
use super::objects::NO_MEMBER;
use crate::base::flag::flag;
use crate::base::random::{Purpose, digest};
use crate::base::{check, limits};
use crate::context::Context;
use crate::family::{Ensemble, Pool};
use crate::numeric::summary::sorted;
use crate::view::data::Data;
use crate::view::{Quantities, View};
use crate::{Dataset, Embed, Error, Generator, Result};

/// So many coordinates are asked whether the members are a chain.
const CHAINED: usize = 8;
/// A guess at the nanoseconds of one distance.
const DISTANCE: usize = 500;

struct Draws<'d> {
    members: &'d Array<'d>,
    weights: Option<&'d Array<'d>>,
    dimension: usize,
    lag: usize,
    /// Whether a member may be missing.
    skips: bool,
    seed: u64,
    /// In the long layout these hold the members.
    gathered: Option<&'d Gathered>,
}

impl Draws<'_> {
    /// Each with its place.
    fn present(&self, row: usize) -> impl Iterator<Item = (usize, &[f64])> + Clone {
        let all = self
            .gathered
            .map_or_else(|| self.members.row(row), |all| all.values(row))
            .chunks(self.dimension)
            .enumerate();
        all.filter(|(_, values)| !(self.skips && values.iter().any(|x| x.is_nan())))
    }

    fn ensemble<T: Embed + Clone>(
        &self,
        row: usize,
        member: impl Fn(&[f64]) -> Result<T>,
        presorted: impl Fn(Vec<T>) -> Vec<T>,
    ) -> Result<Ensemble<T>> {
        let mut members: Vec<T> = Vec::with_capacity(self.members.width() / self.dimension);
        for (_, values) in self.present(row) {
            members.push(member(values)?);
        }
        let Some(weights) = self.weights else {
            return Ensemble::of_chain(if self.lag == 1 { presorted(members) } else { members }, self.lag);
        };
        let weights: Vec<f64> = self.present(row).map(|(k, _)| weights.row(row)[k]).collect();
        let mut rng = Generator::keyed(digest(self.seed, &weights), Purpose::Reference, row as u64);
        Ensemble::of_weighted_chain(members, &weights, self.lag, &mut rng)
    }
}

impl<'a, 'b> Builder<'a, 'b> {
    /// Quantiles are no sample: the outcome is not exchangeable with them.
    fn warn_if_sorted(&self, members: &Array<'_>, context: &Context<'_>) {
        let mut varied =
            self.sources().map(|row| members.row(row)).filter(|row| row.iter().any(|&x| x != row[0]));
        let mut count = 0;
        let is_sorted = varied.all(|row| {
            count += 1;
            row.is_sorted() || row.iter().rev().is_sorted()
        });
        if is_sorted && members.width() > 2 && count >= 10 {
            context.warn_of_all(
                "the members of every row are sorted; if they are quantiles and no sample, the verdict does not hold, \
                 and even perfect quantiles can be called too wide or too narrow",
            );
        }
    }

    /// `what` says what rests on the thinned members, if these are a chain.
    fn draws<'d>(
        &self,
        members: &'d Array<'d>,
        dimension: usize,
        skips: bool,
        what: &str,
        context: &Context<'_>,
    ) -> Result<Draws<'d>>
    where
        'b: 'd,
    {
        let weights =
            self.has("member-weights").then(|| self.shaped("member-weights", &[members.width() / dimension]));
        let draws = Draws {
            members,
            weights: weights.transpose()?,
            dimension,
            lag: 1,
            skips,
            seed: context.seed,
            gathered: self.gathered,
        };
        let series = |k: usize| {
            let rows = self.sources().step_by(self.n.div_ceil(chain::SERIES / dimension.min(CHAINED)));
            rows.map(|row| draws.present(row).map(|(_, member)| member[k]).collect()).collect()
        };
        let lag = (0..dimension)
            .step_by(dimension.div_ceil(CHAINED))
            .map(|k| chain::lag(series(k)))
            .max()
            .unwrap_or(1);
        if lag > 1 {
            context.assume(format!(
                "neighbouring members are alike, as in a Markov chain, so {what} rests on one in {lag}; scores use all"
            ));
        }
        Ok(Draws { lag, ..draws })
    }

    pub(crate) fn ensemble(&self, context: &Context<'_>) -> Result<Data<'a>> {
        let members = self.array("members")?;
        let d = self.numbers()?.width();
        check::size(
            &format!("the number of columns of {}", flag("members")),
            members.width(),
            members.width().next_multiple_of(d),
        )?;
        let cost = 30 * members.width();
        let draws =
            self.draws(members, d, self.options.input.skip_missing_members, "the verdict", context)?;
        if draws.weights.is_some() {
            context.assume(
                "the verdict rests on members that are kept at random by their weights; scores use all",
            );
        }
        if d == 1 {
            self.warn_if_sorted(members, context);
            return Ok(self
                .with_values(self.each(cost, |row| {
                    draws.ensemble(row, |member| self.options.transformed("a member", member[0]), sorted)
                })?)?
                .into());
        }
        Ok(self
            .with_vectors(self.each(cost, |row| {
                draws.ensemble(row, |member| self.transformed("a member", member), |all| all)
            })?)?
            .into())
    }

    /// Ensembles of objects or of sequences.
    pub(crate) fn pools(&self) -> Result<View<'a>> {
        let space =
            self.given.space.as_ref().ok_or_else(|| Error::input("sequences must be text, not numbers"))?;
        let members = self.array("members")?;
        let outcomes = self.numbers()?;
        let skips = self.options.input.skip_missing_members;
        let pools = self.each(DISTANCE * members.width().pow(2), |row| {
            let present =
                members.row(row).iter().filter(|&&place| place != NO_MEMBER && !(skips && place.is_nan()));
            let items =
                present.chain(outcomes.row(row)).map(|&place| Ok(check::whole("a member", place)? as usize));
            let items: Vec<usize> = items.collect::<Result<_>>()?;
            check::count("the number of members", items.len() - 1, 1, limits::OBJECTS)?;
            Pool::new(space.clone(), row, items)
        })?;
        let remoteness: Vec<f64> = pools.iter().map(Pool::to_outcome).collect();
        Ok(View::new(Data::of_pools(Dataset::new(pools, remoteness)?)))
    }

    /// Each member and each outcome as the vector of its quantities.
    pub(crate) fn quantities(&self, context: &Context<'_>) -> Result<Option<Quantities>> {
        let all = &self.given.quantities;
        if all.is_empty() {
            return Ok(None);
        }
        let members =
            self.input.get("members").filter(|_| self.input.marks.is_empty() && self.gathered.is_none());
        let members = members
            .ok_or_else(|| Error::input("quantities need an ensemble with a row for each forecast, and outcomes that are not censored"))?;
        let dimension = self.numbers()?.width();
        let count = members.width() / dimension;
        check::at_most("the number of quantities", all.len(), limits::FEATURES)?;
        for (k, (name, [of_members, of_outcomes])) in all.iter().enumerate() {
            if all[..k].iter().any(|(other, _)| other == name) {
                return Err(Error::input(format!("two quantities are called {name:?}")));
            }
            check::size(&format!("the number of members in {name:?}"), of_members.width(), count)?;
            check::size(&format!("the number of outcomes in a row of {name:?}"), of_outcomes.width(), 1)?;
            [of_members, of_outcomes]
                .iter()
                .try_for_each(|array| check::lengths(array.rows(), members.rows()))?;
        }
        // Only their ranks matter, so an infinite one may stand at the limit.
        let vector = |row: usize, part: usize, place: usize| -> Result<Vec<f64>> {
            let value = |(name, arrays): &(String, [Array<'_>; 2])| match arrays[part].row(row)[place] {
                value if value.is_nan() => {
                    Err(Error::input(format!("the quantity {name:?} is not a number")))
                }
                value => Ok(value.clamp(-limits::MAGNITUDE, limits::MAGNITUDE)),
            };
            all.iter().map(value).collect()
        };
        let is_absent = |member: &[f64]| {
            member.iter().any(|&x| x.is_nan() || self.given.space.is_some() && x == NO_MEMBER)
        };
        let mut values = vec![f64::NAN; members.rows() * count * all.len()];
        for (position, row) in self.sources().enumerate() {
            for (place, _) in
                members.row(row).chunks(dimension).enumerate().filter(|(_, member)| !is_absent(member))
            {
                let own = vector(row, 0, place).map_err(|error| error.at_row(position))?;
                values[(row * count + place) * all.len()..][..all.len()].copy_from_slice(&own);
            }
        }
        let values = Array::new(values, count * all.len())?;
        let draws = self.draws(&values, all.len(), true, "the test of the quantities", context)?;
        let rows = self.each(30 * values.width(), |row| {
            Ok((draws.ensemble(row, |member| Ok(member.to_vec()), |all| all)?, vector(row, 1, 0)?))
        })?;
        let (ensembles, outcomes): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let names: Arc<[String]> = all.iter().map(|(name, _)| name.clone()).collect();
        Ok(Some(Quantities { names, data: Dataset::new(ensembles, outcomes)? }))
    }
}
