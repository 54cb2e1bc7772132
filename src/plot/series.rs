//! One series in its panel, and its key.

use super::ruler::{Ruler, even};
use super::scene::{ALERT, BAND, Colour, FILL, IDEAL, INK, OBSERVED, Paint, Point};
use super::sheet::{Key, Sheet};
use crate::diagram::{Mark, Panel, Scale, Series};

/// Okabe and Ito's, for several lines in one panel.
const COLOURS: [Colour; 7] = [OBSERVED, ALERT, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, INK];
/// More points than these are drawn small.
const CROWD: usize = 60;

/// A panel's place on the sheet, with its axes.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The left and the right edge, and the top and the bottom one.
    pub(super) across: [f64; 2],
    pub(super) down: [f64; 2],
    pub(super) x: Ruler,
    pub(super) y: Ruler,
}

impl Frame {
    pub(super) fn width(&self) -> f64 {
        self.across[1] - self.across[0]
    }

    pub(super) fn height(&self) -> f64 {
        self.down[1] - self.down[0]
    }

    pub(super) fn at(&self, x: f64, y: f64) -> Point {
        (self.across[0] + self.width() * self.x.share(x), self.down[1] - self.height() * self.y.share(y))
    }

    pub(super) fn points(&self, series: &Series, heights: &[f64]) -> Vec<Point> {
        series.x.iter().zip(heights).map(|(&x, &y)| self.at(x, y)).collect()
    }
}

/// Half the width of each bar in even units, if the bars are evenly spaced.
pub(super) fn reach(series: &Series, scale: Scale) -> Option<f64> {
    let gaps = series.x.windows(2).map(|pair| even(scale, pair[1]) - even(scale, pair[0]));
    let (least, most) = (gaps.clone().reduce(f64::min)?, gaps.reduce(f64::max)?);
    (series.mark == Mark::Bars && most < 1.001 * least).then_some(0.46 * least)
}

pub(super) fn keys(panel: &Panel) -> impl Iterator<Item = (&Series, Key)> {
    // Vermilion is then the second model's.
    let rival = if panel.series.iter().any(|series| series.colour > Some(0)) { IDEAL } else { ALERT };
    panel.series.iter().scan(0, move |lines, series| {
        let own = series.colour.map(|k| COLOURS[k % COLOURS.len()]);
        let key = match series.mark {
            Mark::Line => Key::Line(Paint::Stroke(own.unwrap_or(COLOURS[*lines % COLOURS.len()]), 1.7)),
            Mark::Rival => Key::Line(Paint::Stroke(rival, 1.5)),
            Mark::Ideal => Key::Line(Paint::Dashed(IDEAL, 1.0)),
            Mark::Band => Key::Block(Paint::Veil(own.unwrap_or(IDEAL))),
            Mark::Ranges => own.map_or(Key::Block(Paint::Fill(BAND)), Key::Whisker),
            Mark::Bars => Key::Block(Paint::Fill(own.unwrap_or(FILL))),
            Mark::Points => Key::Dot(own.unwrap_or(OBSERVED)),
            Mark::Alerts => Key::Diamond(ALERT),
        };
        *lines += usize::from(series.mark == Mark::Line);
        Some((series, key))
    })
}

pub(super) fn draw(sheet: &mut Sheet, frame: &Frame, scale: Scale, (series, key): (&Series, Key)) {
    let [points, lows] = [&series.y, &series.low].map(|heights| frame.points(series, heights));
    let narrow = (0.16 * frame.width() / points.len() as f64).clamp(0.5, 3.0);
    match key {
        Key::Line(Paint::Stroke(colour, _)) if points.len() == 1 => sheet.dot(points[0], 3.5, colour),
        Key::Line(paint) => sheet.path(&points, paint),
        Key::Dot(colour) => {
            let radius = if points.len() > CROWD { 1.5 } else { 3.5 };
            points.iter().for_each(|&point| sheet.dot(point, radius, colour));
        }
        Key::Diamond(colour) => points.into_iter().for_each(|point| sheet.diamond(point, colour)),
        Key::Whisker(colour) => {
            points
                .iter()
                .zip(&lows)
                .for_each(|(top, bottom)| sheet.whisker(top.0, [top.1, bottom.1], colour));
        }
        Key::Block(paint) if series.mark == Mark::Band => {
            sheet.path(&points.into_iter().chain(lows.into_iter().rev()).collect::<Vec<_>>(), paint);
        }
        Key::Block(paint) if series.mark == Mark::Ranges => {
            for ((x, top), (_, bottom)) in points.into_iter().zip(lows) {
                sheet.rectangle([x - narrow, x + narrow], [top, bottom], paint);
            }
        }
        Key::Block(paint) => {
            let half = reach(series, scale).map_or(narrow, |reach| frame.width() * reach / frame.x.span());
            let base = frame.at(0.0, 0.0).1;
            for (x, top) in points.into_iter().filter(|point| point.1 != base) {
                // A bar of few rows must not look empty.
                let top = base + (top - base).abs().max(1.0).copysign(top - base);
                sheet.rectangle([x - half, x + half], [top, base], paint);
            }
        }
    }
}
