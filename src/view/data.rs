//! A data set of any family, as one type.

use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use super::kernels::Request;
use super::numbered::{self, AnyKernel};
use crate::ability::{Abilities, Able, Classes, Projected, Rows};
use crate::ability::{Position, Rounding};
use crate::family::{Bernoulli, Categorical, Classifier, Ensemble, Mixture, Pool};
use crate::hypothesis::Testable;
use crate::lens::Pushforward;
use crate::recalibration::{Fit, mapped};
use crate::{Dataset, Design, Embed, Error, Generator, PredictiveDistribution, Reportable, Result};

/// Some rows, and other predictions for them.
pub(crate) type Part<'a> = (Vec<usize>, Data<'a>);

/// `of` gives a part's prediction for one of its rows, if it has this family.
fn replaced<'p, D: Testable>(
    able: &Able<D>,
    parts: &[Part<'p>],
    of: impl Fn(&Data<'p>, usize) -> Option<D>,
) -> Result<Able<D>> {
    let mut predictions = able.data.predictions().to_vec();
    for (rows, data) in parts {
        for (place, &row) in rows.iter().enumerate() {
            predictions[row] =
                of(data, place).ok_or_else(|| Error::input("some of the rows cannot change their family"))?;
        }
    }
    Ok(able.holding(
        Dataset::unchecked(predictions.into(), able.data.targets().clone()).under(able.data.design()),
    ))
}

/// The few things that need a family's own type.
pub(crate) trait AnyFamily: Rows + Any {
    fn select(&self, rows: &[usize]) -> Result<Data<'static>>;
    fn designed(&self, design: Design) -> Result<Data<'static>>;
    fn replaced(&self, parts: &[Part<'_>]) -> Result<Data<'static>>;
    fn redrawn(&self, rng: &mut Generator) -> Data<'static>;
    fn drawn(&self, rng: &mut Generator) -> Data<'static>;
    fn pooled(&self) -> Option<Data<'static>>;
    fn unrounded(&self, position: Position<'_>) -> Result<Option<(Data<'static>, Rounding)>>;
    fn kernel(&self, locations: Option<&Data<'_>>, request: &Request<'_>) -> Result<AnyKernel<'static>>;
    fn has_adaptive_metric(&self) -> bool;
    /// The names of the maps that keep a prediction in this family. The methods below take one by its position.
    fn maps(&self) -> Vec<&'static str>;
    fn fit(&self, map: usize, rows: Option<&[usize]>) -> Result<Fit>;
    fn mapped(&self, map: usize, fit: &Fit) -> Result<Data<'static>>;
    fn held_out(&self, map: usize, seed: u64) -> Result<Data<'static>>;
}

impl<D: Testable + 'static> AnyFamily for Able<D> {
    fn select(&self, rows: &[usize]) -> Result<Data<'static>> {
        Ok(Data::other(self.holding(self.data.select(rows)?)))
    }

    fn designed(&self, design: Design) -> Result<Data<'static>> {
        Ok(Data::other(self.holding(self.data.clone().designed(design)?)))
    }

    fn replaced(&self, parts: &[Part<'_>]) -> Result<Data<'static>> {
        replaced(self, parts, |data, row| Some(data.typed::<D>()?.predictions()[row].clone()))
            .map(Data::other)
    }

    fn redrawn(&self, rng: &mut Generator) -> Data<'static> {
        Data::other(self.redrawn(rng))
    }

    fn drawn(&self, rng: &mut Generator) -> Data<'static> {
        Data::other(self.holding(self.data.redrawn(rng)))
    }

    fn pooled(&self) -> Option<Data<'static>> {
        self.pooled().map(Data::other)
    }

    fn unrounded(&self, position: Position<'_>) -> Result<Option<(Data<'static>, Rounding)>> {
        Ok(self.unrounded(position)?.map(|(able, rounding)| (Data::other(able), rounding)))
    }

    fn kernel(&self, locations: Option<&Data<'_>>, request: &Request<'_>) -> Result<AnyKernel<'static>> {
        numbered::kernel(self, locations.and_then(Data::typed), request)
    }

    fn has_adaptive_metric(&self) -> bool {
        self.abilities.kernels.is_adaptive
    }

    fn maps(&self) -> Vec<&'static str> {
        self.abilities.maps().iter().map(|(name, _)| *name).collect()
    }

    fn fit(&self, map: usize, rows: Option<&[usize]>) -> Result<Fit> {
        let some = rows.map(|rows| self.data.select(rows)).transpose()?;
        self.abilities.maps()[map].1.fit(some.as_ref().unwrap_or(&self.data))
    }

    fn mapped(&self, map: usize, fit: &Fit) -> Result<Data<'static>> {
        Ok(Data::other(self.holding(mapped(&*self.abilities.maps()[map].1, fit, &self.data)?)))
    }

    fn held_out(&self, map: usize, seed: u64) -> Result<Data<'static>> {
        Ok(Data::other(self.holding(self.abilities.maps()[map].1.held_out(&self.data, seed)?.1)))
    }
}

/// Only class probabilities are borrowed. A trait object that held the lifetime would make the
/// compiler ask more of the order in which users drop an input and its analysis.
pub(crate) enum Data<'a> {
    Binary(Able<Bernoulli>),
    Listed(Able<Categorical<'a>>),
    Other(AssertUnwindSafe<Arc<dyn AnyFamily>>),
}

impl Clone for Data<'_> {
    fn clone(&self) -> Self {
        match self {
            Self::Binary(able) => Self::Binary(able.clone()),
            Self::Listed(able) => Self::Listed(able.clone()),
            Self::Other(any) => Self::Other(AssertUnwindSafe(Arc::clone(any))),
        }
    }
}

impl fmt::Debug for Data<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data").field("family", &self.family()).field("rows", &self.len()).finish()
    }
}

impl<'a> From<Classes<'a>> for Data<'a> {
    fn from(classes: Classes<'a>) -> Self {
        match classes {
            Classes::Binary(data) => Self::Binary(Able::new(data)),
            Classes::Listed(data) => Self::Listed(Able::new(data)),
        }
    }
}

impl From<Projected> for Data<'_> {
    fn from(projected: Projected) -> Self {
        match projected {
            Projected::Normal(data) => data.into(),
            Projected::Samples(data) => data.into(),
        }
    }
}

impl<D: Reportable> From<Dataset<D>> for Data<'_> {
    fn from(data: Dataset<D>) -> Self {
        match (&data as &dyn Any).downcast_ref::<Dataset<Bernoulli>>() {
            Some(binary) => Self::Binary(Able::new(binary.clone())),
            None => Self::other(Able::new(data)),
        }
    }
}

impl<'a, 'p: 'a> From<Dataset<Categorical<'p>>> for Data<'a> {
    fn from(data: Dataset<Categorical<'p>>) -> Self {
        let shortened = Dataset::unchecked(data.predictions().clone(), data.targets().clone());
        Self::Listed(Able::new(shortened.under(data.design())))
    }
}

impl<D: Reportable> From<Dataset<Mixture<D>>> for Data<'_> {
    fn from(data: Dataset<Mixture<D>>) -> Self {
        Self::other(Able::new(data))
    }
}

impl From<Dataset<Ensemble<f64>>> for Data<'_> {
    fn from(data: Dataset<Ensemble<f64>>) -> Self {
        Self::other(Able { data, abilities: Ensemble::of_numbers() })
    }
}

impl From<Dataset<Ensemble<Vec<f64>>>> for Data<'_> {
    fn from(data: Dataset<Ensemble<Vec<f64>>>) -> Self {
        Self::other(Able { data, abilities: Ensemble::of_vectors() })
    }
}

impl<D: PredictiveDistribution + 'static, T: Embed + Clone + 'static>
    From<Dataset<Pushforward<'static, D, T>>> for Data<'_>
{
    fn from(data: Dataset<Pushforward<'static, D, T>>) -> Self {
        Self::other(Able::new(data))
    }
}

impl Data<'static> {
    pub(super) fn shortened<'a>(self) -> Data<'a> {
        match self {
            Self::Binary(able) => Data::Binary(able),
            Self::Listed(able) => able.data.into(),
            Self::Other(any) => Data::Other(any),
        }
    }
}

impl<'a> Data<'a> {
    fn other<D: Testable + 'static>(able: Able<D>) -> Self {
        Self::Other(AssertUnwindSafe(Arc::new(able)))
    }

    pub(crate) fn of_pools(data: Dataset<Pool>) -> Self {
        Self::other(Able { abilities: data.predictions()[0].abilities(), data })
    }

    pub(crate) fn rows(&self) -> &(dyn Rows + 'a) {
        match self {
            Self::Binary(able) => able,
            Self::Listed(able) => able,
            Self::Other(any) => &*any.0,
        }
    }

    /// The data set, if it has this family. Only for a kind's own family, and for rows that must be of one family.
    pub(crate) fn typed<D: Testable + 'static>(&self) -> Option<&Dataset<D>> {
        let Self::Other(any) = self else { return None };
        (&*any.0 as &dyn Any).downcast_ref::<Able<D>>().map(|able| &able.data)
    }

    pub(crate) fn as_classes(&self) -> Option<Classes<'a>> {
        match self {
            Self::Binary(able) => Some(Classes::Binary(able.data.clone())),
            Self::Listed(able) => Some(Classes::Listed(able.data.clone())),
            Self::Other(_) => None,
        }
    }

    /// A classifier of the user's own as one of the two built-in ones, under its own name.
    pub(crate) fn converted(&self) -> Result<Option<Self>> {
        let Self::Other(any) = self else { return Ok(None) };
        Ok(any.classes()?.map(|classes| match classes {
            Classes::Binary(data) => {
                Self::Binary(Able { data, abilities: Bernoulli::abilities().named(any.family()) })
            }
            Classes::Listed(data) => {
                let owned =
                    |row: usize| Categorical::clamped(data.predictions()[row].probabilities().to_vec());
                let data = Dataset::unchecked((0..data.len()).map(owned).collect(), data.targets().clone())
                    .under(data.design());
                let abilities: Abilities<Categorical<'a>> = Categorical::tested_by();
                Self::Listed(Able { data, abilities: abilities.named(any.family()) })
            }
        }))
    }

    pub(crate) fn len(&self) -> usize {
        self.rows().len()
    }

    /// All rows by their numbers, under the design.
    pub(crate) fn numbered(&self) -> Dataset<numbered::Numbered> {
        numbered::Numbered::rows(0..self.len()).under(self.design())
    }

    pub(crate) fn family(&self) -> &'static str {
        self.rows().family()
    }

    pub(crate) fn classes(&self) -> Option<usize> {
        self.as_classes().map(|classes| classes.count())
    }

    /// The dimension of outcomes that are neither classes nor on the line.
    pub(crate) fn vector_dimension(&self) -> Option<usize> {
        (matches!(self, Self::Other(_)) && self.rows().line(0).is_none()).then(|| self.rows().dimension())
    }

    pub(crate) fn has_map(&self, name: &str) -> bool {
        matches!(self, Self::Other(any) if any.maps().contains(&name))
    }

    /// Whether the default metric takes its scales from the data.
    pub(crate) fn has_adaptive_metric(&self) -> bool {
        matches!(self, Self::Other(any) if any.has_adaptive_metric())
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Result<Self> {
        Ok(match self {
            Self::Binary(able) => Self::Binary(able.holding(able.data.select(rows)?)),
            Self::Listed(able) => Self::Listed(able.holding(able.data.select(rows)?)),
            Self::Other(any) => any.select(rows)?.shortened(),
        })
    }

    /// With other predictions of the same family in some rows.
    pub(crate) fn replaced<'p: 'a>(&self, parts: &[Part<'p>]) -> Result<Self> {
        Ok(match self {
            Self::Binary(able) => Self::Binary(replaced(able, parts, |data, row| match data {
                Data::Binary(own) => Some(own.data.predictions()[row]),
                _ => None,
            })?),
            Self::Listed(able) => Self::Listed(replaced(able, parts, |data, row| match data {
                Data::Listed(own) => Some(own.data.predictions()[row].clone()),
                _ => None,
            })?),
            Self::Other(any) => any.replaced(parts)?.shortened(),
        })
    }

    pub(crate) fn design(&self) -> &Design {
        self.rows().design()
    }

    pub(crate) fn designed(&self, design: Design) -> Result<Self> {
        Ok(match self {
            Self::Binary(able) => Self::Binary(able.holding(able.data.clone().designed(design)?)),
            Self::Listed(able) => Self::Listed(able.holding(able.data.clone().designed(design)?)),
            Self::Other(any) => any.designed(design)?.shortened(),
        })
    }

    /// A data set from the null hypothesis.
    pub(crate) fn redrawn(&self, rng: &mut Generator) -> Self {
        match self {
            Self::Binary(able) => Self::Binary(able.redrawn(rng)),
            Self::Listed(able) => Self::Listed(able.redrawn(rng)),
            Self::Other(any) => any.redrawn(rng).shortened(),
        }
    }

    /// With outcomes drawn from the predictions, even if these are ensembles.
    pub(crate) fn drawn(&self, rng: &mut Generator) -> Self {
        if let Self::Other(any) = self { any.drawn(rng).shortened() } else { self.redrawn(rng) }
    }

    pub(super) fn unrounded(&self, position: Position<'_>) -> Result<Option<(Self, Rounding)>> {
        Ok(match self {
            Self::Binary(able) => able.unrounded(position)?.map(|(able, how)| (Self::Binary(able), how)),
            Self::Listed(able) => able.unrounded(position)?.map(|(able, how)| (Self::Listed(able), how)),
            Self::Other(any) => any.unrounded(position)?.map(|(data, how)| (data.shortened(), how)),
        })
    }

    /// Whether these are ensembles of numbers of which only some members are independent draws.
    pub(crate) fn is_thinned(&self) -> bool {
        let is_thinned = |p: &Ensemble| p.independent() != p.members() || p.weights().is_some();
        self.rows().samples().is_some_and(|data| data.predictions().iter().any(is_thinned))
    }

    /// With those members alone.
    pub(super) fn thinned(&self) -> Option<Self> {
        let data = self.rows().samples()?;
        let predictions =
            self.is_thinned().then(|| data.predictions().iter().map(Ensemble::thinned).collect())?;
        Some(Dataset::unchecked(predictions, data.targets().clone()).under(data.design()).into())
    }

    /// For ensembles: with each outcome as one more member.
    pub(super) fn pooled(&self) -> Option<Self> {
        let Self::Other(any) = self else { return None };
        any.pooled().map(Data::shortened)
    }

    pub(super) fn kernel(&self, locations: Option<&Self>, request: &Request<'_>) -> Result<AnyKernel<'a>> {
        match (self, locations) {
            (Self::Binary(able), Some(Self::Binary(at))) => numbered::kernel(able, Some(&at.data), request),
            (Self::Binary(able), _) => numbered::kernel(able, None, request),
            (Self::Listed(able), Some(Self::Listed(at))) => numbered::kernel(able, Some(&at.data), request),
            (Self::Listed(able), _) => numbered::kernel(able, None, request),
            (Self::Other(any), _) => any.kernel(locations, request),
        }
    }
}
