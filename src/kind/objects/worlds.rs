//! Data whose truth is known.

use super::super::walk::World;
use crate::finding::FindingKind::{BiasedDown, TooNarrow, Trend};
use crate::input::Input;

/// Its length stands for a number.
fn word(value: f64) -> String {
    "a".repeat((20.0 + 3.0 * value).max(1.0) as usize)
}

pub(super) const ALL: &[World] = &[World {
    name: "sequences",
    options: &[],
    input: |draws, truth| {
        let members = draws.iter().map(|draw| draw.others.map(|noise| word(draw.x + noise)).into()).collect();
        Input::new("sequences")?
            .sequences(members, draws.iter().map(|draw| word(truth.at(draw.x) + draw.noise)).collect())
    },
    named: [&[BiasedDown], &[Trend, TooNarrow]],
}];
