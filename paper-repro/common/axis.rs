//! One axis of a panel: its scale, its ends, and ticks at round values.

use super::sample::extremes;

/// A scale that is not linear gets ticks between the powers of ten until it has this many.
const ENOUGH_TICKS: usize = 3;
/// The width of a character of a tick's label, in pixels.
const CHARACTER: f64 = 7.0;
/// The least distance between the labels of two ticks, in pixels.
const CLEARANCE: f64 = 14.0;
/// The room that a label takes along a vertical axis, in pixels.
const LINE: f64 = 10.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
    /// Linear near 0 and logarithmic beyond, for values of both signs.
    Asinh,
    /// For rates, of which the small ones matter.
    Root,
    /// The talk's scale for confidences, ∛(p − 1).
    Stretched,
}

impl Scale {
    fn position(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log => value.log10(),
            Self::Asinh => value.asinh(),
            Self::Root => value.abs().sqrt().copysign(value),
            Self::Stretched => (value - 1.0).cbrt(),
        }
    }

    /// What the axis's label says about it.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Linear => None,
            Self::Log => Some("log scale"),
            Self::Asinh => Some("asinh scale"),
            Self::Root => Some("square-root scale"),
            Self::Stretched => Some("stretched near 1"),
        }
    }

    /// Round values for a scale that is not linear, with those first that most deserve a tick.
    fn round_values(self, factors: &[u8]) -> Vec<f64> {
        let powers = |lowest: i32| {
            factors
                .iter()
                .flat_map(move |&factor| (lowest..=15).map(move |k| f64::from(factor) * 10f64.powi(k)))
        };
        match self {
            Self::Linear | Self::Log => powers(-15).collect(),
            Self::Asinh => {
                let both_signs = powers(0).flat_map(|value| [value, -value]);
                // The last ones mark a negative side that ends before −10.
                [0.0].into_iter().chain(both_signs).chain([-5.0, -3.0, -2.0]).collect()
            }
            Self::Root => vec![0.0, 0.05, 1.0, 0.2, 0.5],
            Self::Stretched => vec![1.0, 0.5, 0.9, 0.99, 0.999, 0.0, 0.8, 0.95, 0.7],
        }
    }
}

pub struct Tick {
    /// From 0 at the start of the axis to 1 at its end.
    pub share: f64,
    pub label: String,
}

impl Tick {
    /// Of its label, in pixels.
    pub fn width(&self) -> f64 {
        CHARACTER * self.label.chars().count() as f64
    }
}

/// The start of an axis that is cut, to reach one value far below the others.
#[derive(Clone, Copy)]
struct Cut {
    value: f64,
    /// Where the value stands.
    position: f64,
    /// Where the cut is drawn.
    at: f64,
    /// From where positions are values again.
    resumes: f64,
}

#[derive(Clone, Default)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Bars stand on the axis, so it has no margin below 0.
    pub has_bars: bool,
    /// The values to mark, in place of round ones.
    pub marks: Vec<f64>,
    /// The names of the positions 0, 1, …
    pub categories: Vec<String>,
    /// The positions drawn so far.
    seen: Vec<f64>,
    limits: Option<(f64, f64)>,
    cut: Option<Cut>,
}

impl Axis {
    pub fn new(label: &str) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn place(&mut self, value: f64) -> f64 {
        let position = self.scale.position(value);
        self.seen.push(position);
        position
    }

    /// As `place` on a linear axis, but cuts the axis if the value lies so far below everything
    /// drawn that this would shrink to a needle.
    pub fn place_far(&mut self, value: f64) -> f64 {
        /// The least share of the axis that the rest keeps without a cut.
        const NEEDLE: f64 = 0.25;
        let (low, high) = extremes(&self.seen);
        let width = high - low;
        if width >= NEEDLE * (high - value) {
            return self.place(value);
        }
        let cut = Cut { value, position: low - 0.35 * width, at: low - 0.12 * width, resumes: low };
        self.cut = Some(cut);
        self.place(cut.position)
    }

    pub fn limit(&mut self, low: f64, high: f64) {
        self.limits = Some((self.scale.position(low), self.scale.position(high)));
    }

    /// The positions of the two ends.
    pub fn ends(&self) -> (f64, f64) {
        self.limits.unwrap_or_else(|| {
            let (low, high) = extremes(&self.seen);
            let margin = if high > low { 0.05 * (high - low) } else { 0.5 };
            (if low == 0.0 && self.has_bars { 0.0 } else { low - margin }, high + margin)
        })
    }

    fn share(&self, position: f64) -> f64 {
        let (low, high) = self.ends();
        (position - low) / (high - low)
    }

    /// The share of the axis at which it is cut.
    pub fn cut(&self) -> Option<f64> {
        self.cut.map(|cut| self.share(cut.at))
    }

    /// The ticks of an axis that is `length` pixels long.
    pub fn ticks(&self, length: f64, is_horizontal: bool) -> Vec<Tick> {
        if !self.categories.is_empty() {
            let tick =
                |(k, name): (usize, &String)| Tick { share: self.share(k as f64), label: name.clone() };
            return self.categories.iter().enumerate().map(tick).collect();
        }
        let room = |tick: &Tick| if is_horizontal { tick.width() } else { LINE };
        let clash =
            |a: &Tick, b: &Tick| (a.share - b.share).abs() * length < (room(a) + room(b)) / 2.0 + CLEARANCE;
        let thinned = |ticks: Vec<Tick>| {
            ticks.into_iter().fold(Vec::new(), |mut kept: Vec<Tick>, tick| {
                if !kept.iter().any(|other| clash(other, &tick)) {
                    kept.push(tick);
                }
                kept
            })
        };
        if !self.marks.is_empty() {
            return self.ticks_at(&self.marks);
        }
        if self.scale != Scale::Linear {
            let with = |factors: &[u8]| thinned(self.ticks_at(&self.scale.round_values(factors)));
            let sparse = [with(&[1]), with(&[1, 3])].into_iter().find(|ticks| ticks.len() >= ENOUGH_TICKS);
            return sparse.unwrap_or_else(|| with(&[1, 2, 5]));
        }
        let far =
            || self.cut.map(|cut| Tick { share: self.share(cut.position), label: decimal(cut.value, 3) });
        // The finest step whose labels fit, unless a finer one must give the second tick of a scale.
        let mut chosen = Vec::new();
        for ticks in self.even_ticks() {
            let fits = !ticks.windows(2).any(|pair| clash(&pair[0], &pair[1]));
            let ticks = thinned(far().into_iter().chain(ticks).collect());
            if chosen.is_empty() || ticks.len() >= 2 + usize::from(self.cut.is_some()) {
                chosen = ticks;
            }
            if fits {
                break;
            }
        }
        chosen
    }

    /// The multiples of each round step, from fine to coarse.
    fn even_ticks(&self) -> impl Iterator<Item = Vec<Tick>> {
        /// More steps than this are clutter, however much room there is.
        const MOST_STEPS: f64 = 7.0;
        let (low, high) = self.ends();
        let low = self.cut.map_or(low, |cut| cut.resumes);
        let unit = 10f64.powf(((high - low) / MOST_STEPS).log10().floor());
        let multiples = move |step: f64| {
            let counts = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
            self.ticks_at(&counts.map(|k| k as f64 * step).collect::<Vec<_>>())
        };
        let steps = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|factor| factor * unit);
        steps.into_iter().filter(move |step| (high - low) / step <= MOST_STEPS).map(multiples)
    }

    /// Those of the values that lie on the axis, all written in one way.
    fn ticks_at(&self, values: &[f64]) -> Vec<Tick> {
        let share = |value: f64| self.share(self.scale.position(value));
        let shown: Vec<f64> =
            values.iter().copied().filter(|&value| (-1e-6..=1.0 + 1e-6).contains(&share(value))).collect();
        let is_long = |value: &f64| *value != 0.0 && !(0.000_99..=10_000.0).contains(&value.abs());
        let in_powers = match self.scale {
            Scale::Linear => shown.iter().all(|value| value.abs() < 0.000_1),
            _ => shown.iter().any(is_long),
        };
        let label = |value: f64| if in_powers { power(value) } else { decimal(value, 9) };
        shown.iter().map(|&value| Tick { share: share(value), label: label(value) }).collect()
    }
}

/// Rounded to significant digits, with a proper minus sign.
fn decimal(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    (rounded + 0.0).to_string().replace('-', "−")
}

/// Such as 10⁻⁵ or 2·10⁶.
fn power(value: f64) -> String {
    let text = format!("{value:.8e}");
    let Some((factor, exponent)) = text.split_once('e').filter(|_| value != 0.0) else { return "0".into() };
    let raise =
        |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    let factor = match factor.trim_end_matches('0').trim_end_matches('.') {
        "1" => String::new(),
        "-1" => "−".into(),
        other => other.replace('-', "−") + "·",
    };
    format!("{factor}10{}", exponent.chars().map(raise).collect::<String>())
}
