//! Data whose truth is known.

use super::super::walk::{Draw, Truth, World, array};
use crate::finding::FindingKind::{BiasedDown, BiasedUp, Overconfident};
use crate::input::Input;
use crate::numeric::special::normal_cdf;

/// Events come at the rate exp(x), and censoring at the rate ½.
fn followed(input: Input<'static>, draws: &[Draw], truth: Truth) -> Input<'static> {
    let event = |draw: &Draw| -normal_cdf(draw.noise).ln() / truth.at(draw.x).exp();
    let censoring = |draw: &Draw| -2.0 * normal_cdf(draw.others[0]).ln();
    let times = array(draws, |draw| [event(draw).min(censoring(draw))]);
    input.targets(times).events(array(draws, |draw| [f64::from(event(draw) <= censoring(draw))]))
}

pub(super) const ALL: &[World] = &[
    World {
        name: "censored times",
        options: &[],
        input: |draws, truth| {
            let input = Input::new("weibull")?.parameter("shape", array(draws, |_| [1.0]));
            Ok(followed(input.parameter("scale", array(draws, |draw| [(-draw.x).exp()])), draws, truth))
        },
        named: [&[BiasedUp], &[Overconfident]],
    },
    World {
        name: "censored risks",
        options: &[("horizon", "0.7")],
        input: |draws, truth| {
            let risks = array(draws, |draw| [-(-0.7 * draw.x.exp()).exp_m1()]);
            Ok(followed(Input::new("bernoulli")?.parameter("probs", risks), draws, truth))
        },
        named: [&[BiasedDown], &[Overconfident]],
    },
];
