//! A data set, possibly through lenses, with what is needed to describe it.

pub(crate) mod data;
pub(crate) mod dependence;
mod finite;
pub(crate) mod function;
pub(crate) mod kernels;
mod lens;
mod lenses;
pub(crate) mod numbered;
mod outcomes;

pub(crate) use data::Data;

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::ability::Limits;
use crate::ability::{Position, Rounding};
use crate::base::flag::flag;
use crate::context::Context;
use crate::family::{Bernoulli, Ensemble};
use crate::options::IntegrationName;
use crate::{Dataset, Error, Generator, Result};
use finite::Counts;
use kernels::Request;
use lens::Lens;
use numbered::AnyKernel;

const POOLED: &str = "tests, findings, the simplex and a report's errors count each outcome as one more member, so \
                      that a perfect ensemble passes";
const ALL_POOLED: &str = "tests, findings, diagrams and errors with a range count each outcome as one more member, so \
                          that a perfect ensemble passes";

/// What the lenses `confidence` and `class` show of more rows than a view has.
#[derive(Debug)]
pub(crate) struct AllRows {
    pub(crate) confidence: Option<Dataset<Bernoulli>>,
    pub(crate) classes: BTreeMap<usize, Dataset<Bernoulli>>,
}

/// The user's own quantities of each member and each outcome.
#[derive(Debug, Clone)]
pub(crate) struct Quantities {
    pub(crate) names: Arc<[String]>,
    pub(crate) data: Dataset<Ensemble<Vec<f64>>>,
}

/// What is known of each outcome beside its value, such as whether it was censored. Only its kind reads that.
pub(crate) trait Marks: Any + Debug + Send + Sync + RefUnwindSafe {
    fn select(&self, rows: &[usize]) -> Arc<dyn Marks>;

    fn equals(&self, other: &dyn Marks) -> bool;

    fn limits(&self) -> Limits;
}

impl PartialEq for dyn Marks {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct View<'a> {
    pub(crate) data: Data<'a>,
    pub(crate) locations: Option<Data<'a>>,
    /// Of the classes; empty for other outcomes.
    pub(crate) names: Vec<String>,
    /// The lenses so far, in words.
    pub(crate) aspects: Vec<String>,
    /// Whether estimators are to be averaged over the classes.
    pub(crate) classwise: bool,
    /// Whether the outcomes are PIT values.
    pub(crate) is_pit: bool,
    /// Whether the times of the design are dates, in seconds since 1970.
    pub(crate) has_dates: bool,
    pub(crate) marks: Option<Arc<dyn Marks>>,
    pub(crate) quantities: Option<Quantities>,
    /// For an array of rows × labels: each row's label.
    pub(crate) labels: Option<Arc<[usize]>>,
    /// If the rows are a sample: the events of all rows, in compact form.
    pub(crate) all_rows: Option<Arc<AllRows>>,
    /// For ensembles that a lens made classes of: their counts, and the lenses since.
    pub(super) counts: Option<(Arc<Counts>, Vec<Lens>)>,
}

impl<'a> View<'a> {
    pub(crate) fn new(data: Data<'a>) -> Self {
        let names = (0..data.classes().unwrap_or(0)).map(|class| class.to_string()).collect();
        Self {
            data,
            locations: None,
            names,
            aspects: Vec::new(),
            classwise: false,
            is_pit: false,
            has_dates: false,
            marks: None,
            quantities: None,
            labels: None,
            all_rows: None,
            counts: None,
        }
    }

    pub(crate) fn named(self, names: Vec<String>) -> Self {
        Self { names, ..self }
    }

    /// With other predictions of the same outcomes.
    pub(crate) fn holding(&self, data: Data<'static>) -> Self {
        self.with_data(data.shortened())
    }

    /// As `holding`, for predictions that borrow as long as these do.
    pub(crate) fn with_data(&self, data: Data<'a>) -> Self {
        Self { data, counts: None, ..self.clone() }
    }

    /// With other predictions in some rows.
    pub(crate) fn replaced<'p: 'a>(&self, parts: &[data::Part<'p>]) -> Result<Self> {
        let data = if parts.is_empty() { self.data.clone() } else { self.data.replaced(parts)? };
        Ok(Self { data, ..self.clone() })
    }

    fn is_projectable(&self) -> bool {
        let rows = self.data.rows();
        self.data.vector_dimension().is_some() && (rows.normal(0).is_some() || rows.is_ensemble())
    }

    pub(crate) fn refuse(&self, what: &str) -> Error {
        let family = if self.classwise {
            "the classwise lens".into()
        } else {
            format!("{} predictions", self.data.family())
        };
        let error = Error::unsupported(format!("{what} does not apply to {family}"));
        if self.is_projectable() {
            error.with_hint(format!("look at one coordinate, as with {}", flag("lens").set("coordinate:0")))
        } else {
            error
        }
    }

    fn limits(&self) -> Option<Limits> {
        self.marks.as_ref().map(|marks| marks.limits()).or_else(|| self.data.rows().limits())
    }

    /// Whether the shared methods take these rows.
    pub(crate) fn is_whole(&self) -> bool {
        self.limits().is_none()
    }

    pub(crate) fn has_outcomes(&self) -> bool {
        self.limits().is_none_or(|limits| limits.has_outcomes)
    }

    /// Fails unless predictions and outcomes are whole.
    pub(crate) fn check_whole(&self, what: &str) -> Result<()> {
        self.limits().map_or(Ok(()), |limits| Err(limits.refuse(what)))
    }

    /// Fails unless each outcome was seen in full.
    pub(crate) fn check_outcomes(&self, what: &str) -> Result<()> {
        if self.has_outcomes() { Ok(()) } else { self.check_whole(what) }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Result<Self> {
        let counts =
            self.counts.as_ref().map(|(counts, since)| (Arc::new(counts.select(rows)), since.clone()));
        let marks = self.marks.as_ref().map(|all| all.select(rows));
        let labels = self.labels.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
        let quantities = self
            .quantities
            .as_ref()
            .map(|all| Ok::<_, Error>(Quantities { data: all.data.select(rows)?, ..all.clone() }));
        Ok(Self {
            data: self.data.select(rows)?,
            quantities: quantities.transpose()?,
            marks,
            labels,
            counts,
            ..self.clone()
        })
    }

    /// Whether the predictions come from a finite number of members.
    pub(crate) fn is_finite(&self) -> bool {
        self.counts.is_some() || self.data.rows().is_ensemble()
    }

    /// Why the predictions cannot be judged, if they are ensembles of one.
    pub(crate) fn lone_member(&self) -> Option<&'static str> {
        let rows = self.data.rows();
        let is_lone = |row: usize| match &self.counts {
            Some((counts, _)) => counts.members(row) == 1,
            None => rows.members(row).is_some_and(|members| members.len() == rows.dimension()),
        };
        (0..rows.len()).all(is_lone).then_some("an ensemble of one member says nothing of its spread")
    }

    fn since(&self, data: Data<'a>) -> Result<Self> {
        let mut lenses = self.counts.iter().flat_map(|(_, since)| since);
        let data =
            lenses.try_fold(data, |data, lens| Ok::<_, Error>(lens.apply(&data, 0)?.unwrap_or(data)))?;
        Ok(Self { data, counts: None, ..self.clone() })
    }

    /// A view in which a perfect ensemble is calibrated.
    pub(crate) fn pooled(&self, context: &Context<'_>) -> Result<Self> {
        let Some(data) =
            self.counts.as_ref().map(|(counts, _)| counts.pooled()).or_else(|| self.data.pooled())
        else {
            return Ok(self.clone());
        };
        context.assume(if self.data.design().is_plain() { POOLED } else { ALL_POOLED });
        self.since(data)
    }

    /// For an event of ensembles: its chances by the members alone, none of which is 0 or 1.
    pub(crate) fn of_members(&self) -> Option<Dataset<Bernoulli>> {
        self.counts.as_ref().filter(|(_, since)| since.is_empty())?.0.smoothed()
    }

    /// A view in which predictions are calibrated if they were so before any rounding.
    pub(crate) fn unrounded(&self, context: &Context<'_>) -> Result<Self> {
        let (view, rounding) = self.unrounded_at(&|row| row)?;
        rounding.iter().for_each(|rounding| context.assume(rounding.to_string()));
        Ok(view)
    }

    /// The same for rows that have these positions among all.
    pub(crate) fn unrounded_at(&self, position: Position<'_>) -> Result<(Self, Option<Rounding>)> {
        let is_given = self.aspects.is_empty() && self.marks.is_none();
        Ok(match is_given.then(|| self.data.unrounded(position)).transpose()?.flatten() {
            Some((data, rounding)) => (Self { data, ..self.clone() }, Some(rounding)),
            None => (self.clone(), None),
        })
    }

    /// A view from the null hypothesis.
    pub(crate) fn redrawn(&self, rng: &mut Generator) -> Result<Self> {
        self.since(match &self.counts {
            Some((counts, _)) => counts.exchanged(rng),
            None => self.data.redrawn(rng),
        })
    }

    pub(super) fn warn_if_finite(&self, context: &Context<'_>) {
        if self.is_finite() {
            context.warn(format!(
                "this takes an ensemble as the distribution of its members, so even a perfect ensemble has an error; \
                 the report, the exact test and the range from {} allow for that",
                flag("draws")
            ));
        }
    }

    /// The kernel that the options name. `integration` and `basis` are as in [`Request`].
    pub(crate) fn kernel_with(
        &self,
        integration: IntegrationName,
        basis: Option<&[usize]>,
        context: &Context<'_>,
    ) -> Result<AnyKernel<'a>> {
        self.check_whole("a kernel")?;
        self.data.kernel(
            self.locations.as_ref(),
            &Request { context, refuse: &|what| self.refuse(what), integration, basis },
        )
    }

    pub(super) fn kernel(&self, context: &Context<'_>) -> Result<AnyKernel<'a>> {
        self.kernel_with(IntegrationName::Auto, None, context)
    }
}
