//! Data whose truth is known.

use super::super::walk::{World, array};
use crate::finding::FindingKind::{BiasedDown, BiasedUp, Overconfident};
use crate::input::Input;
use crate::numeric::special::normal_cdf;

fn softmax<const N: usize>(logits: [f64; N]) -> [f64; N] {
    let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
    logits.map(|logit| logit.exp() / total)
}

fn class<const N: usize>(logits: [f64; N], noise: f64) -> [f64; 1] {
    let chances = softmax(logits);
    [(1..N).filter(|&k| chances[..k].iter().sum::<f64>() < normal_cdf(noise)).count() as f64]
}

pub(super) const ALL: &[World] = &[
    World {
        name: "one event",
        options: &[],
        input: |draws, truth| {
            let outcomes = array(draws, |draw| class([0.0, truth.at(draw.x)], draw.noise));
            Ok(Input::new("bernoulli")?.parameter("logits", array(draws, |draw| [draw.x])).targets(outcomes))
        },
        named: [&[BiasedDown], &[Overconfident]],
    },
    World {
        name: "three classes",
        options: &[("first-label", "0")],
        input: |draws, truth| {
            let outcomes = array(draws, |draw| class([0.0, 2.0 * truth.at(draw.x), -0.5], draw.noise));
            let logits = array(draws, |draw| [0.0, 2.0 * draw.x, -0.5]);
            Ok(Input::new("categorical")?.parameter("logits", logits).targets(outcomes))
        },
        named: [&[BiasedDown, BiasedUp], &[Overconfident]],
    },
];
