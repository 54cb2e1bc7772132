//! An axis: where values lie on it, and its ticks.

use super::font::width;
use super::sheet::SMALL;
use crate::base::number::Short;
use crate::diagram::{DAY, Scale};

/// Beyond this, differences could overflow.
const FURTHEST: f64 = 1e150;
/// The ticks of a stretched axis, the most needed first.
const STRETCHED: [f64; 8] = [1.0, 0.0, 0.9, 0.5, 0.99, 0.999, 0.8, 0.95];
/// The least gap between two ticks' labels, in pixels.
const APART: f64 = 10.0;

/// An axis in the even units in which it is drawn.
#[derive(Clone, Copy)]
pub(super) struct Ruler {
    scale: Scale,
    ends: [f64; 2],
}

pub(super) fn even(scale: Scale, value: f64) -> f64 {
    match scale {
        Scale::Linear | Scale::Mirrored => value,
        Scale::Logarithmic => value.max(0.0).log10(),
        Scale::Root => value.max(0.0).sqrt(),
        Scale::Stretched => 1.0 - (1.0 - value).cbrt(),
        Scale::Dates => value / DAY,
    }
    .clamp(-FURTHEST, FURTHEST)
}

/// A round step that cuts `span` into at most `most` parts.
fn step(scale: Scale, span: f64, most: f64) -> f64 {
    let unit = 10f64.powf((span / most).log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * unit);
    let step = steps.find(|step| span / step <= most * 1.000_001).unwrap_or(10.0 * unit);
    if scale == Scale::Logarithmic { step.max(1.0) } else { step }
}

impl Ruler {
    /// Over these even values.
    pub(super) fn over(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let values = values.filter(|&value| value > -FURTHEST);
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| (v.min(low), v.max(high)));
        let ends = match high - low {
            _ if scale == Scale::Stretched => [0.0, 1.0],
            span if span > 1e-9 * high.abs().max(1e-100) => [low, high],
            span if span >= 0.0 && high != 0.0 => [low - 0.1 * high.abs(), high + 0.1 * high.abs()],
            _ => [0.0, 1.0],
        };
        Self { scale, ends }
    }

    /// Out to round numbers, of which it then has at most about `most`.
    pub(super) fn rounded(self, most: f64) -> Self {
        let [low, high] = self.ends;
        let step = step(self.scale, high - low, most);
        Self { ends: [(low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step], ..self }
    }

    /// With a little room below its lowest value.
    pub(super) fn lowered(self) -> Self {
        Self { ends: [self.ends[0] - 0.02 * self.span(), self.ends[1]], ..self }
    }

    /// From 0 at its low end to 1 at its high one. A value beyond them lies on the edge.
    pub(super) fn share(self, value: f64) -> f64 {
        self.of_even(even(self.scale, value))
    }

    pub(super) fn of_even(self, place: f64) -> f64 {
        ((place - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0)
    }

    pub(super) fn span(self) -> f64 {
        self.ends[1] - self.ends[0]
    }

    fn label(self, place: f64, step: f64) -> String {
        let value = match self.scale {
            Scale::Dates => return self.scale.in_words(place * DAY, step < 1.0),
            Scale::Logarithmic => 10f64.powf(place),
            Scale::Root => place * place,
            Scale::Mirrored => place.abs(),
            Scale::Linear | Scale::Stretched => place,
        };
        Short::precise(value).to_string()
    }

    /// Each one's share and label, on an axis of so many pixels.
    pub(super) fn ticks(self, length: f64, is_upright: bool) -> Vec<(f64, String)> {
        let extent = |label: &str| if is_upright { SMALL } else { width(label, SMALL) };
        let are_apart = |a: &(f64, String), b: &(f64, String)| {
            (a.0 - b.0).abs() * length >= (extent(&a.1) + extent(&b.1)) / 2.0 + APART
        };
        if self.scale == Scale::Stretched {
            let mut kept = Vec::new();
            for tick in STRETCHED.map(|value| (self.share(value), value.to_string())) {
                kept.extend(kept.iter().all(|other| are_apart(other, &tick)).then_some(tick));
            }
            return kept;
        }
        let at_most = |most: u32| -> Vec<(f64, String)> {
            let step = step(self.scale, self.span(), most.into());
            let first = (self.ends[0] / step - 1e-6).ceil();
            let places = (0..=most).map(|k| (first + f64::from(k)) * step);
            let places = places.filter(|&place| place <= self.ends[1] + 1e-6 * step);
            places.map(|place| (self.of_even(place), self.label(place, step))).collect()
        };
        let fits = |ticks: &Vec<(f64, String)>| ticks.windows(2).all(|pair| are_apart(&pair[0], &pair[1]));
        (1..=7).rev().map(at_most).find(fits).unwrap_or_default()
    }
}
