use std::sync::Arc;

use kuva::render::layout::TickFormat;
use kuva::render::plots::Plot as Drawn;

use super::panel::{ALERT, BAND, FILL, IDEAL, Key, OBSERVED, Sheet, axes, line, plain, step};
use crate::base::number::Short;
use crate::diagram::{Chart, DAY, Mark, Panel, Scale, Series};

/// An axis in the even units in which it is drawn.
#[derive(Clone, Copy)]
struct Ruler {
    scale: Scale,
    ends: (f64, f64),
    step: f64,
}

fn even(scale: Scale, value: f64) -> f64 {
    match scale {
        Scale::Linear => value,
        Scale::Logarithmic => value.max(0.0).log10(),
        Scale::Root => value.max(0.0).sqrt(),
        Scale::Dates => value / DAY,
    }
    .clamp(-1e150, 1e150)
}

impl Ruler {
    /// Over these even values, with at most about `most` steps.
    fn new(scale: Scale, values: impl Iterator<Item = f64>, most: f64, is_rounded: bool) -> Self {
        let values = values.filter(|&value| value > -1e150);
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| (v.min(low), v.max(high)));
        let (low, high) = match high - low {
            span if span > 1e-9 * high.abs().max(1e-100) => (low, high),
            span if span >= 0.0 && high != 0.0 => (low - 0.1 * high.abs(), high + 0.1 * high.abs()),
            _ => (0.0, 1.0),
        };
        let step = step(high - low, most).max(if scale == Scale::Logarithmic { 1.0 } else { 0.0 });
        let rounded = ((low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step);
        Self { scale, ends: if is_rounded { rounded } else { (low, high) }, step }
    }

    fn place(&self, value: f64) -> f64 {
        even(self.scale, value).clamp(self.ends.0, self.ends.1)
    }

    fn ticks(self) -> TickFormat {
        TickFormat::Custom(Arc::new(move |place| {
            let place = (place / self.step).round() * self.step;
            match self.scale {
                Scale::Linear => Short::precise(place).to_string(),
                Scale::Logarithmic => Short::new(10f64.powf(place)).to_string(),
                Scale::Root => Short::precise(place * place).to_string(),
                Scale::Dates => self.scale.in_words(place * DAY, self.step < 1.0),
            }
        }))
    }
}

fn named(names: &[String]) -> TickFormat {
    let names: Vec<String> = names.iter().map(|name| plain(name, (66 / names.len()).max(9))).collect();
    TickFormat::Custom(Arc::new(move |place| names.get(place.round() as usize).cloned().unwrap_or_default()))
}

/// Half the width of each bar.
fn reach(series: &Series, scale: Scale) -> f64 {
    let gaps = series.x.windows(2).map(|pair| even(scale, pair[1]) - even(scale, pair[0]));
    if series.mark == Mark::Bars { 0.44 * gaps.reduce(f64::min).unwrap_or(0.0) } else { 0.0 }
}

/// Okabe and Ito's, for several lines in one panel.
const COLOURS: [&str; 7] = [OBSERVED, ALERT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

fn keys(panel: &Panel) -> impl Iterator<Item = (&Series, Key)> {
    panel.series.iter().scan(0, |lines, series| {
        let colour = COLOURS[*lines % COLOURS.len()];
        *lines += usize::from(series.mark == Mark::Line);
        Some((series, key(series.mark, colour)))
    })
}

fn key(mark: Mark, line: &'static str) -> Key {
    match mark {
        Mark::Line => Key::Line(line, false),
        Mark::Rival => Key::Line(ALERT, false),
        Mark::Ideal => Key::Line(IDEAL, true),
        Mark::Band | Mark::Ranges => Key::Block(BAND),
        Mark::Bars => Key::Block(FILL),
        Mark::Points => Key::Dot(OBSERVED),
        Mark::Alerts => Key::Diamond(ALERT),
    }
}

fn panel(sheet: &mut Sheet, panel: &Panel, (x, names): (Ruler, &[String]), x_label: &str, height: f64) {
    let heights = panel.series.iter().flat_map(|series| {
        series.y.iter().chain(&series.low).copied().chain((series.mark == Mark::Bars).then_some(0.0))
    });
    let (scale, most) = (panel.y.scale, if height > 200.0 { 7.0 } else { 3.0 });
    let y = Ruler::new(scale, heights.map(|height| even(scale, height)), most, true);
    let layout = axes(x.ends, y.ends, &plain(x_label, 60), &plain(&panel.y.label, 40))
        .with_x_tick_step(x.step)
        .with_y_tick_step(y.step)
        .with_x_tick_format(if names.is_empty() { x.ticks() } else { named(names) })
        .with_y_tick_format(y.ticks());
    // Without a series, kuva draws no axes.
    let anchor = line([(x.ends.0, y.ends.0), (x.ends.1, y.ends.0)], IDEAL, 0.1);
    let to_sheet = sheet.panel(vec![Drawn::Line(anchor)], layout, height);
    for (series, key) in keys(panel) {
        let at = |heights: &[f64]| -> Vec<(f64, f64)> {
            series
                .x
                .iter()
                .zip(heights)
                .map(|(&across, &up)| to_sheet(x.place(across), y.place(up)))
                .collect()
        };
        let points = at(&series.y);
        match key {
            Key::Line(colour, true) => sheet.path(&points, colour, 1.0, true),
            Key::Line(colour, false) if points.len() > 1 => sheet.path(&points, colour, 1.7, false),
            Key::Line(colour, _) => points.into_iter().for_each(|point| sheet.dot(point, 3.5, colour)),
            Key::Dot(colour) => points
                .iter()
                .for_each(|&point| sheet.dot(point, if points.len() > 60 { 1.5 } else { 3.5 }, colour)),
            Key::Diamond(colour) => points.into_iter().for_each(|point| sheet.diamond(point, colour)),
            Key::Block(_) if series.mark == Mark::Band => {
                sheet.veil(&points.into_iter().chain(at(&series.low).into_iter().rev()).collect::<Vec<_>>())
            }
            Key::Block(colour) if series.mark == Mark::Ranges => {
                let half = (60.0 / points.len() as f64).min(3.0);
                for ((x, top), (_, bottom)) in points.into_iter().zip(at(&series.low)) {
                    sheet.polygon(
                        &[(x - half, bottom), (x - half, top), (x + half, top), (x + half, bottom)],
                        colour,
                        colour,
                    );
                }
            }
            Key::Block(colour) => {
                let (left, base) = to_sheet(x.ends.0, y.ends.0);
                let half = (to_sheet(x.ends.0 + reach(series, x.scale), y.ends.0).0 - left).max(1.0);
                for (middle, top) in points.into_iter().filter(|point| point.1 < base) {
                    let (left, right) = (middle - half, middle + half);
                    sheet.polygon(
                        &[(left, base - 1.0), (left, top), (right, top), (right, base - 1.0)],
                        colour,
                        colour,
                    );
                }
            }
        }
    }
}

pub(super) fn draw(sheet: &mut Sheet, chart: &Chart) {
    let (scale, all) = (chart.x.scale, || chart.panels.iter().flat_map(|panel| &panel.series));
    let places = all().flat_map(|series| {
        let reach = reach(series, scale);
        series.x.iter().flat_map(move |&x| [even(scale, x) - reach, even(scale, x) + reach])
    });
    // Rounding would leave an empty stretch before the first date or count.
    let is_bare = scale == Scale::Dates || all().next().is_some_and(|series| series.mark == Mark::Bars);
    let x = Ruler::new(scale, places, if scale == Scale::Dates { 4.0 } else { 7.0 }, !is_bare);
    let x = if chart.x.names.is_empty() {
        x
    } else {
        Ruler { ends: (-0.5, chart.x.names.len() as f64 - 0.5), step: 1.0, ..x }
    };
    let named = chart.panels.iter().flat_map(keys).filter(|(series, _)| !series.name.is_empty());
    let names: Vec<(Key, String)> = named.map(|(series, key)| (key, plain(&series.name, 26))).collect();
    let is_long = names.iter().map(|name| name.1.chars().count()).sum::<usize>() > 18 * names.len();
    for row in names.chunks(if names.len() == 4 || is_long { 2 } else { 3 }) {
        sheet.legend(&row.iter().map(|(key, name)| (*key, name.as_str())).collect::<Vec<_>>());
    }
    for (k, each) in chart.panels.iter().enumerate() {
        let is_last = k + 1 == chart.panels.len();
        let height = if k == 0 { 320.0 } else { 101.0 } + if is_last { 24.0 } else { 0.0 };
        panel(sheet, each, (x, &chart.x.names), if is_last { &chart.x.label } else { "" }, height);
    }
}
