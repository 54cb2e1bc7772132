//! Whether a fit could have given a map. A stored one may have been edited, and would be applied in silence.

use serde::Deserialize;

use super::Map;
use super::scope::Scope;
use super::steps::{self, Step};
use crate::base::check;
use crate::base::version::FormatVersion;
use crate::kind::CensoredMap;
use crate::recalibration::{ClassMap, Parameter, VectorMap};
use crate::{Error, Result, limits};

/// By how much rounding can make a fitted curve fall. Weights count as whole numbers within 10⁻⁷.
const SLACK: f64 = 1e-6;
/// The normal score of the last level below 1.
const FURTHEST_SCORE: f64 = 8.3;

/// A map as it was read, before any check.
#[derive(Deserialize)]
pub(super) struct Unchecked {
    format_version: FormatVersion,
    method: String,
    family: String,
    classes: Vec<String>,
    parameters: Vec<Parameter>,
    floor: Option<f64>,
    #[serde(default)]
    non_negative: bool,
    #[serde(default)]
    steps: Vec<Step>,
    fitted_on: Option<Scope>,
}

impl TryFrom<Unchecked> for Map {
    type Error = Error;

    fn try_from(
        Unchecked {
            format_version,
            method,
            family,
            classes,
            parameters,
            floor,
            non_negative,
            steps,
            fitted_on,
        }: Unchecked,
    ) -> Result<Self> {
        let map = Self {
            format_version,
            method,
            family,
            classes,
            parameters,
            floor,
            non_negative,
            steps,
            fitted_on,
        };
        map.validate().map(|()| map)
    }
}

fn numbered(name: &str, count: usize) -> impl Iterator<Item = String> {
    (1..=count).map(move |k| format!("{name} {k}"))
}

/// Fails unless these lie between the `ends`, and none is below an earlier one by more than `slack`.
fn check_rising(parameters: &[Parameter], [low, high]: [f64; 2], slack: f64) -> Result<()> {
    let mut highest = &parameters[0];
    for each in parameters {
        check::within(&each.name, each.value, low, high)?;
        if each.value < highest.value - slack {
            return Err(Error::invalid(
                &each.name,
                each.value,
                format!("at least {}, {}", highest.name, highest.value),
            ));
        }
        if each.value > highest.value {
            highest = each;
        }
    }
    Ok(())
}

impl Map {
    /// Fails unless a fit could have given it.
    pub(super) fn validate(&self) -> Result<()> {
        let scope = self.fitted_on.clone().unwrap_or_default();
        if !scope.shares.is_empty() {
            check::size("the number of the map's shares", scope.shares.len(), self.classes.len())?;
            scope
                .shares
                .iter()
                .try_for_each(|&share| check::positive("a share of the map", share).map(drop))?;
        }
        scope.dimension.iter().try_for_each(|&size| {
            check::count("the map's dimension", size, 2, limits::DIMENSIONS).map(drop)
        })?;
        let is_stepwise = self.method == steps::METHOD;
        if is_stepwise == self.steps.is_empty() || is_stepwise && !self.parameters.is_empty() {
            return Err(Error::input("only a stepwise map has steps, and it has nothing else"));
        }
        if !is_stepwise {
            return self.check_one();
        }
        let mut one = Self { steps: Vec::new(), parameters: Vec::new(), ..self.clone() };
        self.steps.iter().try_for_each(|Step { method, fit, .. }| {
            one.method.clone_from(method);
            one.parameters.clone_from(&fit.parameters);
            (one.floor, one.non_negative) = (fit.floor, fit.non_negative);
            one.check_one()
        })
    }

    fn check_one(&self) -> Result<()> {
        let checked = match CensoredMap::named(&self.method) {
            Some(_) if self.floor.is_some() => Err(Error::input("it cannot have a floor")),
            Some(map) => map.check(&self.family, &self.parameters),
            None => self.check_classes().and_then(|()| self.check_names()).and_then(|()| self.check_values()),
        };
        checked.map_err(|error| Error::input(format!("no fit gives this {:?} map: {error}", self.method)))
    }

    fn check_classes(&self) -> Result<()> {
        let count = self.classes.len();
        let suits_method = match self.method.as_str() {
            "none" => true,
            "temperature" | "power" | "vector" | "dirichlet" | "class-biases" | "spline"
            | "spline-matrix" => count >= 2,
            "coordinate-scale" | "covariance" => count == 0 && self.dimension().is_some(),
            "platt" | "beta" | "isotonic" | "shrunken-isotonic" => count == 2,
            "scale"
            | "shift-scale"
            | "relative-shift-scale"
            | "quantile-mapping"
            | "factor"
            | "negative-binomial"
            | "pit" => count == 0,
            _ => return Err(Error::input("there is no such method")),
        };
        if suits_method { Ok(()) } else { Err(Error::input(format!("it cannot have {count} classes"))) }
    }

    fn is_in_log_odds(&self) -> bool {
        self.parameters.first().is_some_and(|first| first.name.starts_with("log odds"))
    }

    fn check_names(&self) -> Result<()> {
        let classes = self.classes.len();
        let given = self.parameters.len();
        let plain = |names: &[&str]| -> Vec<String> { names.iter().map(|&name| name.to_owned()).collect() };
        let pairs = |[first, second]: [&str; 2], count| {
            numbered(first, count).chain(numbered(second, count)).collect()
        };
        let check_count = |count| check::size("the number of parameters", given, count);
        let names: Vec<String> = match self.method.as_str() {
            "none" => Vec::new(),
            "platt" => plain(&["a", "b"]),
            "beta" => plain(&["a", "b", "c"]),
            "shift-scale" | "relative-shift-scale" => plain(&["shift", "scale"]),
            "negative-binomial" => plain(&["factor", "size"]),
            "isotonic" | "shrunken-isotonic" => pairs(
                [if self.is_in_log_odds() { "log odds" } else { "prediction" }, "value"],
                (given / 2).max(1),
            ),
            "class-biases" => [plain(&["temperature"]), pairs(["class", "b"], given / 2)].concat(),
            "spline" => ClassMap::Spline.spline_names(classes),
            "spline-matrix" => {
                check::at_most(
                    "the number of parameters",
                    classes.saturating_mul(classes),
                    limits::PARAMETERS,
                )?;
                ClassMap::SplineMatrix.spline_names(classes)
            }
            method if let Some(map) = VectorMap::named(method) => {
                map.names(self.dimension().unwrap_or(0)).take(given + 1).collect()
            }
            "quantile-mapping" => pairs(["member", "value"], (given / 2).max(1)),
            "pit" => pairs(["level", "score"], (given / 2).max(2)),
            "vector" => pairs(["a", "b"], classes),
            "dirichlet" => {
                check_count(classes.saturating_mul(classes + 1))?;
                let rows = numbered("W", classes).flat_map(|row| numbered(&row, classes).collect::<Vec<_>>());
                rows.chain(numbered("b", classes)).collect()
            }
            only => plain(&[only]),
        };
        check_count(names.len())?;
        match self.parameters.iter().zip(names).find(|(each, name)| each.name != *name) {
            Some((each, name)) => {
                Err(Error::input(format!("it has {:?} in the place of {name:?}", each.name)))
            }
            None => Ok(()),
        }
    }

    fn check_values(&self) -> Result<()> {
        if let Some(floor) = self.floor {
            if self.classes.is_empty()
                || ["none", "isotonic", "shrunken-isotonic"].contains(&self.method.as_str())
            {
                return Err(Error::input("it cannot have a floor"));
            }
            check::within(
                "the floor",
                check::positive("the floor", floor)?,
                0.0,
                1.0 / self.classes.len() as f64,
            )?;
        }
        if self.method == "power" && self.floor.is_none() {
            return Err(Error::input("it has no floor"));
        }
        for Parameter { name, value } in &self.parameters {
            match (self.method.as_str(), name.as_str()) {
                (_, "temperature" | "scale" | "factor" | "size") => check::positive(name, *value),
                (_, name) if name.starts_with("scale ") => check::positive(name, *value),
                ("beta", "a" | "b") => check::non_negative(name, *value),
                _ if value.is_finite() => Ok(*value),
                _ => check::finite(name, *value),
            }?;
        }
        let (places, values) = self.parameters.split_at(self.parameters.len() / 2);
        match self.method.as_str() {
            method @ ("isotonic" | "shrunken-isotonic") => {
                // A reader of JSON may miss the last digit.
                let ends = if self.is_in_log_odds() { [f64::MIN, f64::MAX] } else { [0.0, 1.0] };
                let size = places.iter().map(|each| each.value.abs()).fold(1.0, f64::max);
                check_rising(places, ends, size * f64::EPSILON)?;
                let inside = [f64::MIN_POSITIVE, 1f64.next_down()];
                check_rising(values, if method == "isotonic" { [0.0, 1.0] } else { inside }, SLACK)
            }
            "quantile-mapping" => [places, values].into_iter().try_for_each(|all| {
                let size = all.iter().map(|each| each.value.abs()).fold(0.0, f64::max);
                check_rising(all, [if self.non_negative { 0.0 } else { f64::MIN }, f64::MAX], SLACK * size)
            }),
            "pit" => {
                crate::recalibration::PitMap::new(
                    &places.iter().map(|level| level.value).collect::<Vec<_>>(),
                )?;
                check_rising(values, [-FURTHEST_SCORE, FURTHEST_SCORE], SLACK)
            }
            _ => Ok(()),
        }
    }
}
