//! Range checks. Each is written so that NaN fails it.

use super::error::{Error, ErrorKind, Result};
use super::limits::{self, MAGNITUDE};

#[inline]
pub(crate) fn within(name: &str, value: f64, low: f64, high: f64) -> Result<f64> {
    if value >= low && value <= high {
        return Ok(value);
    }
    let [low, high] = [low, high].map(super::number::Short::precise);
    Err(Error::invalid(name, value, format!("between {low} and {high}")))
}

#[inline]
pub(crate) fn finite(name: &str, value: f64) -> Result<f64> {
    if !value.is_finite() {
        return Err(Error::invalid(name, value, "a finite number"));
    }
    within(name, value, -MAGNITUDE, MAGNITUDE)
}

#[inline]
pub(crate) fn non_negative(name: &str, value: f64) -> Result<f64> {
    if finite(name, value)? >= 0.0 { Ok(value) } else { Err(Error::invalid(name, value, "0 or more")) }
}

#[inline]
pub(crate) fn positive(name: &str, value: f64) -> Result<f64> {
    if finite(name, value)? <= 0.0 {
        return Err(Error::invalid(name, value, "positive"));
    }
    // 1/MAGNITUDE rounds up, and would refuse 1e-60 itself.
    within(name, value, (1.0 / MAGNITUDE).next_down(), MAGNITUDE)
}

/// A level such as α or τ, for which 0 and 1 make no sense.
pub(crate) fn level(name: &str, value: f64) -> Result<f64> {
    if value > 0.0 && value < 1.0 {
        Ok(value)
    } else {
        Err(Error::invalid(name, value, "above 0 and below 1"))
    }
}

pub(crate) fn whole(name: &str, value: f64) -> Result<f64> {
    if non_negative(name, value)?.fract() == 0.0 {
        Ok(value)
    } else {
        Err(Error::invalid(name, value, "a whole number"))
    }
}

#[inline]
pub(crate) fn at_most(name: &str, found: usize, limit: usize) -> Result<usize> {
    if found <= limit {
        Ok(found)
    } else {
        Err(ErrorKind::LimitExceeded { name: name.into(), limit, found }.into())
    }
}

pub(crate) fn count(name: &str, found: usize, least: usize, limit: usize) -> Result<usize> {
    if found < least {
        return Err(Error::invalid(name, found as f64, format!("at least {least}")));
    }
    at_most(name, found, limit)
}

pub(crate) fn draws(found: usize) -> Result<usize> {
    count("the number of draws", found, 1, limits::DRAWS)
}

pub(crate) fn rows(method: &str, found: usize, needed: usize) -> Result<()> {
    if found >= needed {
        Ok(())
    } else {
        Err(ErrorKind::TooFewRows { method: method.into(), needed, found }.into())
    }
}

#[inline]
pub(crate) fn size(name: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(ErrorKind::DimensionMismatch { name: name.into(), expected, found }.into())
    }
}

pub(crate) fn lengths(predictions: usize, targets: usize) -> Result<()> {
    if predictions == targets {
        Ok(())
    } else {
        Err(ErrorKind::LengthMismatch { predictions, targets }.into())
    }
}

/// The last line of defence against a user's kernel, family or statistic that yields NaN.
#[inline]
pub(crate) fn computed(name: &str, value: f64) -> Result<f64> {
    if value.is_nan() {
        Err(Error::degenerate(format!(
            "{name} is not a number: a kernel, family or score returned NaN or infinity"
        )))
    } else {
        Ok(value)
    }
}

#[inline]
pub(crate) fn outcome(value: f64) -> Result<()> {
    finite("the outcome", value).map(drop)
}
