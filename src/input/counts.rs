//! From arrays to counts, whose zeros may have a model of their own.

use super::builder::Builder;
use crate::base::check;
use crate::context::Context;
use crate::family::{Binomial, Density, Discrete, NegativeBinomial, Poisson, Univariate, ZeroModified};
use crate::view::View;
use crate::{Reportable, Result};

fn counts<'a, D: Univariate + Density + Discrete + Reportable, const N: usize>(
    builder: &Builder<'a, '_>,
    names: [&str; N],
    make: impl Fn([f64; N]) -> Result<D> + Sync,
    context: &Context<'_>,
) -> Result<View<'a>> {
    let Some(name) = ["zero-inflation", "hurdle-zero"].into_iter().find(|name| builder.has(name)) else {
        return builder.scalar(names, make);
    };
    let (modify, kind): (fn(D, f64) -> _, _) = match name {
        "zero-inflation" => (ZeroModified::inflated, "zero-inflated"),
        _ => (ZeroModified::hurdle, "hurdle"),
    };
    context.assume(format!(
        "the counts are {kind} {}, with parameters that hold before the zeros are changed",
        D::abilities().name.unwrap_or("ones"),
    ));
    let (own, [zeros]) = (builder.columns(names)?, builder.columns([name])?);
    builder.by_row(|row| modify(make(own.map(|column| column[row]))?, zeros[row]))
}

pub(crate) fn poisson<'a>(b: &Builder<'a, '_>, c: &Context<'_>) -> Result<View<'a>> {
    counts(b, ["mean"], |[mean]| Poisson::new(mean), c)
}

pub(crate) fn negative_binomial<'a>(b: &Builder<'a, '_>, c: &Context<'_>) -> Result<View<'a>> {
    if b.has("size") {
        return counts(b, ["mean", "size"], |[mean, size]| NegativeBinomial::new(mean, size), c);
    }
    // A dispersion of 0 is the Poisson limit.
    let make = |[mean, alpha]: [f64; 2]| {
        NegativeBinomial::new(mean, 1.0 / check::non_negative("alpha", alpha)?.max(1e-30))
    };
    counts(b, ["mean", "alpha"], make, c)
}

pub(crate) fn binomial<'a>(b: &Builder<'a, '_>, c: &Context<'_>) -> Result<View<'a>> {
    let make = |[trials, p]: [f64; 2]| Binomial::new(check::whole("the number of trials", trials)? as u64, p);
    counts(b, ["trials", "probs"], make, c)
}
