//! Data whose truth is known.

use super::super::walk::{Draw, Truth, World, array};
use crate::finding::FindingKind::{BiasedDown, BiasedUp, Overconfident, Shape};
use crate::input::Input;
use crate::numeric::special::normal_cdf;

/// Events come at the rate exp(x).
fn event(draw: &Draw, truth: Truth) -> f64 {
    -normal_cdf(draw.noise).ln() / truth.at(draw.x).exp()
}

/// Censoring comes at the rate ½.
fn censoring(draw: &Draw) -> f64 {
    -2.0 * normal_cdf(draw.others[0]).ln()
}

fn followed(input: Input<'static>, draws: &[Draw], truth: Truth) -> Input<'static> {
    let times = array(draws, |draw| [event(draw, truth).min(censoring(draw))]);
    input.targets(times).events(array(draws, |draw| [f64::from(event(draw, truth) <= censoring(draw))]))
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
    World {
        name: "survival curves",
        options: &[("times", "0.3,1")],
        input: |draws, truth| {
            let curves = array(draws, |draw| [0.3, 1.0].map(|time: f64| (-time * draw.x.exp()).exp()));
            Ok(followed(Input::new("survival-curve")?.parameter("survival", curves), draws, truth))
        },
        named: [&[BiasedUp], &[Overconfident]],
    },
    World {
        name: "competing risks",
        options: &[("times", "0.3,1"), ("cause", "1")],
        input: |draws, truth| {
            // Of the events, one in four is of another cause.
            let risks =
                array(draws, |draw| [0.3, 1.0].map(|time: f64| -0.75 * (-time * draw.x.exp()).exp_m1()));
            let cause = |draw: &Draw| if normal_cdf(draw.others[1]) < 0.75 { 1.0 } else { 2.0 };
            let codes =
                array(draws, |draw| [if event(draw, truth) <= censoring(draw) { cause(draw) } else { 0.0 }]);
            Ok(followed(Input::new("incidence-curve")?.parameter("incidence", risks), draws, truth)
                .events(codes))
        },
        // Both causes' hazards change, which moves events between the early and the late follow-up.
        named: [&[BiasedDown, Shape], &[Overconfident, Shape]],
    },
];
