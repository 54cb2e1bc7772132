//! Data whose truth is known.

use super::super::walk::{World, array};
use crate::finding::FindingKind::{BiasedDown, Trend};
use crate::input::Input;
use crate::numeric::special::normal_quantile;

pub(super) const ALL: &[World] = &[World {
    name: "quantiles",
    options: &[("levels", "0.1,0.3,0.5,0.7,0.9")],
    input: |draws, truth| {
        let quantiles =
            array(draws, |draw| [0.1, 0.3, 0.5, 0.7, 0.9].map(|level| draw.x + normal_quantile(level)));
        let outcomes = array(draws, |draw| [truth.at(draw.x) + draw.noise]);
        Ok(Input::new("quantiles")?.parameter("quantiles", quantiles).targets(outcomes))
    },
    named: [&[BiasedDown], &[Trend]],
}];
