//! Data whose truth is known.

use super::super::walk::{World, array};
use crate::family::{Poisson, Univariate};
use crate::finding::FindingKind::{BiasedDown, Trend};
use crate::input::Input;
use crate::numeric::special::normal_cdf;

fn rate(x: f64) -> f64 {
    (1.0 + x / 2.0).exp()
}

pub(super) const ALL: &[World] = &[
    World {
        name: "normal",
        options: &[],
        input: |draws, truth| {
            let input = Input::new("normal")?.targets(array(draws, |draw| [truth.at(draw.x) + draw.noise]));
            Ok(input
                .parameter("mean", array(draws, |draw| [draw.x]))
                .parameter("sd", array(draws, |_| [1.0])))
        },
        named: [&[BiasedDown], &[Trend]],
    },
    World {
        name: "counts",
        options: &[],
        input: |draws, truth| {
            let counts = array(draws, |draw| {
                [Poisson::new(rate(truth.at(draw.x))).unwrap().quantile(normal_cdf(draw.noise))]
            });
            Ok(Input::new("poisson")?.parameter("mean", array(draws, |draw| [rate(draw.x)])).targets(counts))
        },
        named: [&[BiasedDown], &[Trend]],
    },
    World {
        name: "ensemble",
        options: &[],
        input: |draws, truth| {
            let members = array(draws, |draw| draw.others.map(|noise| draw.x + noise));
            let outcomes = array(draws, |draw| [truth.at(draw.x) + draw.noise]);
            Ok(Input::new("ensemble")?.parameter("members", members).targets(outcomes))
        },
        named: [&[BiasedDown], &[Trend]],
    },
    World {
        name: "vectors",
        options: &[],
        input: |draws, truth| {
            let outcomes =
                array(draws, |draw| [draw.others[0] + draw.others[1], truth.at(draw.x) + draw.noise]);
            let input =
                Input::new("mvnormal")?.parameter("mean", array(draws, |draw| [draw.others[0], draw.x]));
            Ok(input.parameter("sd", array(draws, |_| [1.0; 2])).targets(outcomes))
        },
        named: [&[BiasedDown], &[Trend]],
    },
];
