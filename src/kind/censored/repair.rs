//! The maps that repair predictions of censored times, by name.

use super::Censored;
use super::follow_up::{Censoring, Form};
use super::hazard_map;
use super::time_map;
use crate::base::check;
use crate::base::flag::flag;
use crate::base::names::listed;
use crate::context::Context;
use crate::recalibration::{Fit, Parameter};
use crate::view::{Data, Marks, View};
use crate::{Error, Result};

/// Each keeps the family, and a curve's grid. Only its fit needs outcomes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CensoredMap {
    BaselineHazard,
    Cloglog,
    LogTime,
}

/// From the simplest.
const MAPS: [(&str, CensoredMap); 3] = [
    ("baseline-hazard", CensoredMap::BaselineHazard),
    ("cloglog", CensoredMap::Cloglog),
    ("log-time", CensoredMap::LogTime),
];

/// A map, with the options that its fit follows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CensoredRepair {
    pub(crate) name: &'static str,
    pub(crate) map: CensoredMap,
    horizon: Option<f64>,
    is_marginal: bool,
}

impl Censored<'_, '_> {
    pub(super) fn takes(&self, map: CensoredMap) -> bool {
        match self.censoring.form {
            Form::Distributions => {
                map == CensoredMap::LogTime && self.has_hazards() && time_map::takes(self.view.data.family())
            }
            _ => map != CensoredMap::LogTime,
        }
    }
}

impl CensoredRepair {
    /// None, unless the rows are censored times.
    pub(crate) fn all(view: &View<'_>, context: &Context<'_>) -> Result<Vec<Self>> {
        let Some(kind) = Censored::of(view) else { return Ok(Vec::new()) };
        if !MAPS.iter().any(|&(_, map)| kind.takes(map)) {
            let (family, rows) = (view.data.family(), kind.censoring.limits().name);
            return Err(Error::unsupported(format!("no method repairs {family} predictions of {rows}"))
                .with_hint(format!(
                    "give them as curves on a grid, with {}",
                    flag("family").set("incidence-curve")
                )));
        }
        let horizon = kind.at_horizon(context)?.map(|at| at.horizon);
        let is_marginal = !kind.has_hazards() && kind.seen(context).is_marginal;
        let repair = |(name, map)| Self { name, map, horizon, is_marginal };
        Ok(MAPS.into_iter().filter(|&(_, map)| kind.takes(map)).map(repair).collect())
    }

    /// To some or all of the rows that it was made for.
    pub(crate) fn fit(&self, view: &View<'_>) -> Result<Fit> {
        let kind = Censored::of(view).ok_or_else(|| view.refuse(self.name))?;
        if self.map == CensoredMap::LogTime {
            return time_map::fit(&view.data, kind.censoring);
        }
        let slope = (self.map == CensoredMap::BaselineHazard).then_some(1.0);
        hazard_map::fit(kind.predictions(), kind.follow_up(self.is_marginal), self.horizon, slope)
    }
}

impl CensoredMap {
    pub(crate) fn named(name: &str) -> Option<Self> {
        MAPS.into_iter().find(|row| row.0 == name).map(|row| row.1)
    }

    /// Fails unless a fit to predictions of this family could have given these.
    pub(crate) fn check(self, family: &str, parameters: &[Parameter]) -> Result<()> {
        let is_curve = ["survival-curve", "incidence-curve"].contains(&family);
        let names = match self {
            Self::LogTime if time_map::takes(family) => time_map::NAMES.map(String::from).into(),
            Self::BaselineHazard | Self::Cloglog if is_curve || family == "bernoulli" => {
                hazard_map::names(is_curve.then_some((parameters.len() / 2).max(1)))
            }
            _ => return Err(Error::input(format!("it cannot be for the family {family:?}"))),
        };
        if !parameters.iter().map(|each| &each.name).eq(&names) {
            return Err(Error::input(format!("its parameters must be {}", listed(&names))));
        }
        parameters.iter().try_for_each(|each| check::finite(&each.name, each.value).map(drop))?;
        match self {
            Self::LogTime => check::positive("the scale", parameters[2].value).map(drop),
            _ => hazard_map::check(parameters, is_curve, self == Self::BaselineHazard),
        }
    }

    /// All rows after a fit that was checked.
    pub(crate) fn apply(self, fit: &Fit, view: &View<'_>) -> Result<Data<'static>> {
        let form = view.marks.as_deref().and_then(Censoring::of).map(|marks| &marks.form);
        match (self, form) {
            (Self::LogTime, _) => time_map::apply(fit, &view.data),
            (_, Some(Form::Curves(grid))) if grid.is_incidence => {
                hazard_map::of_curves::<true>(fit, &view.data, grid)
            }
            (_, Some(Form::Curves(grid))) => hazard_map::of_curves::<false>(fit, &view.data, grid),
            _ => hazard_map::of_risks(fit, &view.data),
        }
    }
}
