//! The lines, ticks and labels around a panel.

use super::font::width;
use super::scene::{Anchor, INK, Paint};
use super::series::Frame;
use super::sheet::{LABEL, LEADING, MARGIN, SMALL, Sheet, fitted, lines};

const RULE: Paint = Paint::Stroke(INK, 1.0);
const TICK: f64 = 4.0;
/// From an axis to its ticks' labels.
pub(super) const BESIDE: f64 = TICK + 3.0;
/// The longest that a slanted name can be, in pixels.
const SLANTED: f64 = 110.0;

/// The names of the places 0, 1, …: each in a few lines, or slanted if its words are too long for that.
pub(super) struct Names {
    all: Vec<Vec<String>>,
    is_slanted: bool,
}

impl Names {
    /// On an axis that starts at `left`.
    pub(super) fn new(names: &[String], [left, right]: [f64; 2]) -> Self {
        let each = (right - left) / names.len() as f64;
        let room = each - 3.0;
        let fits = |name: &String| {
            name.split(' ').all(|word| width(word, SMALL) <= room) && lines(name, SMALL, room, 4).len() < 4
        };
        let is_slanted = !names.iter().all(fits);
        let shown = |(name, k): (&String, u32)| match is_slanted {
            true => {
                let place = left + each * (f64::from(k) + 0.5);
                vec![fitted(name, SMALL, SLANTED.min((place - MARGIN) * std::f64::consts::SQRT_2))]
            }
            false => lines(name, SMALL, room, 3),
        };
        Self { all: names.iter().zip(0..).map(shown).collect(), is_slanted }
    }

    /// What the ticks' labels take below the axis, also if there are no names.
    pub(super) fn height(&self) -> f64 {
        let of = |name: &Vec<String>| match self.is_slanted {
            true => SMALL + width(&name.concat(), SMALL) * std::f64::consts::FRAC_1_SQRT_2,
            false => name.len() as f64 * LEADING * SMALL,
        };
        BESIDE + self.all.iter().map(of).fold(LEADING * SMALL, f64::max)
    }
}

/// Without `names`, the horizontal ticks have no labels.
pub(super) fn draw(sheet: &mut Sheet, frame: &Frame, names: Option<&Names>, has_numbers: bool) {
    let ([left, right], [top, bottom]) = (frame.across, frame.down);
    sheet.path(&[(left, top), (left, bottom), (right, bottom)], RULE);
    for (share, label) in frame.y.ticks(frame.height(), true) {
        let y = bottom - share * frame.height();
        sheet.path(&[(left - TICK, y), (left, y)], RULE);
        sheet.text((left - BESIDE, y + 4.0), if has_numbers { &label } else { "" }, SMALL, Anchor::End);
    }
    let baseline = bottom + TICK + SMALL + 1.0;
    let Some(Names { all, is_slanted }) = names.filter(|names| !names.all.is_empty()) else {
        for (share, label) in frame.x.ticks(frame.width(), false) {
            let x = left + share * frame.width();
            sheet.path(&[(x, bottom), (x, bottom + TICK)], RULE);
            let middle = x.min(sheet.scene.width - 1.0 - width(&label, SMALL) / 2.0);
            sheet.text((middle, baseline), if names.is_some() { &label } else { "" }, SMALL, Anchor::Middle);
        }
        return;
    };
    for (name, place) in all.iter().zip(0..) {
        let x = frame.at(f64::from(place), 0.0).0;
        sheet.path(&[(x, bottom), (x, bottom + TICK)], RULE);
        for (line, k) in name.iter().zip(0..) {
            match is_slanted {
                true => sheet.turned((x + 4.0, baseline - 3.0), line, SMALL, Anchor::End, -45.0),
                false => {
                    sheet.text((x, baseline + f64::from(k) * LEADING * SMALL), line, SMALL, Anchor::Middle)
                }
            }
        }
    }
}

/// A vertical axis's label, for a panel of this height. It can reach a little beyond.
pub(super) fn upright(label: &str, height: f64) -> Vec<String> {
    lines(label, LABEL, height + 2.0 * LABEL, 2)
}

/// Draws that at the sheet's left edge.
pub(super) fn label(sheet: &mut Sheet, label: &str, [top, bottom]: [f64; 2]) {
    for (line, k) in upright(label, bottom - top).iter().zip(0..) {
        let x = MARGIN + (0.8 + f64::from(k) * LEADING) * LABEL;
        sheet.turned((x, (top + bottom) / 2.0), line, LABEL, Anchor::Middle, -90.0);
    }
}
