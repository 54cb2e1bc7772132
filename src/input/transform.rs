//! The option `transform`: quantiles, members and outcomes on another scale (Bosse et al. 2023).

use super::Input;
use crate::base::flag::flag;
use crate::context::Context;
use crate::options::{Config, Transform};
use crate::{Error, Result};

impl Config {
    /// One value on the scale that is scored. `what` names it. A missing one stays so.
    #[inline]
    pub(crate) fn transformed(&self, what: &str, value: f64) -> Result<f64> {
        self.input.transform.map_or(Ok(value), |transform| Self::mapped(transform, what, value))
    }

    fn mapped(transform: Transform, what: &str, value: f64) -> Result<f64> {
        let (mapped, range) = match transform {
            Transform::Log1p => (value.ln_1p(), "above -1"),
            Transform::Log => (value.ln(), "above 0"),
            Transform::Sqrt => (value.sqrt(), "0 or more"),
        };
        if mapped > f64::NEG_INFINITY || value.is_nan() || value == f64::NEG_INFINITY {
            return Ok(if value == f64::NEG_INFINITY { value } else { mapped });
        }
        let error = Error::invalid(what, value, format!("{range} for {}", flag("transform").set(transform)));
        Err(match value == 0.0 {
            true => error.with_hint(format!("{} takes zeros", flag("transform").set(Transform::Log1p))),
            false => error,
        })
    }
}

impl Input<'_> {
    /// A rising map of the outcome moves quantiles and members one by one, and no other parameters.
    pub(crate) fn check_transform(&self, context: &Context<'_>) -> Result<()> {
        let Some(transform) = context.options.input.transform else { return Ok(()) };
        if self.get("quantiles").or(self.get("members")).is_none()
            || !self.marks.is_empty()
            || self.space.is_some()
        {
            let message = format!("{} cannot map {} predictions", flag("transform"), self.family);
            return Err(Error::unsupported(message).with_hint("it is for quantiles and ensembles"));
        }
        context.assume(format!(
            "predictions and outcomes are on the scale of {transform}, and so are the results"
        ));
        Ok(())
    }
}
