use super::scene::{ALERT, Anchor, Colour, FILL, IDEAL, Paint};
use super::sheet::{Key, LABEL, MARGIN, SMALL, Sheet, fitted};
use crate::base::number::percent;
use crate::diagram::Simplex;

const START: Colour = 0x222222;
const SEAM: Colour = 0xb5c7d3;

/// From near white to blue. The square root keeps small bins visible beside a dominant one.
fn shade(share: f64) -> Colour {
    let channel = |light: f64, dark: f64| (light + (dark - light) * share.sqrt()) as u8;
    Colour::from_be_bytes([0, channel(240.0, 86.0), channel(246.0, 160.0), channel(251.0, 210.0)])
}

fn arrow(sheet: &mut Sheet, from: (f64, f64), to: (f64, f64), width: f64) {
    let length = (to.0 - from.0).hypot(to.1 - from.1);
    if length > 2.0 {
        let (along, head) =
            (((to.0 - from.0) / length, (to.1 - from.1) / length), (4.0 + 2.5 * width).min(length));
        let base = (to.0 - head * along.0, to.1 - head * along.1);
        let wing = |side: f64| (base.0 + side * head * along.1, base.1 - side * head * along.0);
        sheet.path(&[from, base], Paint::Stroke(ALERT, width));
        sheet.path(&[to, wing(0.42), wing(-0.42)], Paint::Fill(ALERT));
    }
    sheet.dot(from, 1.5 + 0.6 * width, START);
}

pub(super) fn draw(sheet: &mut Sheet, diagram: &Simplex) {
    sheet.legend(&[
        (Key::Dot(START), "mean prediction"),
        (Key::Line(Paint::Stroke(ALERT, 1.6)), "arrow to observed"),
        (Key::Block(Paint::Fill(FILL)), "share of rows"),
    ]);
    let width = sheet.scene.width;
    let slope = 3f64.sqrt() / 2.0;
    let widest = sheet.room() - 4.0 * MARGIN;
    let side = widest * sheet.stretch.min(1.0);
    let height = side * slope;
    // A taller picture has space above and below the triangle.
    let strip = widest * slope * sheet.stretch;
    let left = (width - side) / 2.0;
    let bottom = sheet.reserve(strip + 56.0) + 28.0 + (strip + height) / 2.0;
    let place = |p: [f64; 3]| (left + side * (p[1] + p[2] / 2.0), bottom - height * p[2]);
    let corners = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(place);
    let most = diagram.bins.iter().map(|bin| bin.count).max().unwrap_or(1).max(1) as f64;
    for bin in &diagram.bins {
        let share = bin.count as f64 / most;
        match bin.corners {
            Some(corners) => {
                let edge = [0, 1, 2, 0].map(|k| place(corners[k]));
                sheet.path(&edge, Paint::Fill(shade(share)));
                sheet.path(&edge, Paint::Stroke(SEAM, 0.8));
            }
            None => sheet.dot(place(bin.mean_prediction), 4.0 + 6.0 * share.sqrt(), FILL),
        }
    }
    sheet.path(&[0, 1, 2, 0].map(|k| corners[k]), Paint::Stroke(IDEAL, 1.2));
    for bin in &diagram.bins {
        arrow(
            sheet,
            place(bin.mean_prediction),
            place(bin.frequency),
            0.5 + 2.0 * (bin.count as f64 / most).sqrt(),
        );
    }
    let outer = left - 2.0 * MARGIN;
    let names = diagram.classes.each_ref().map(|name| fitted(name, LABEL, width / 2.0 - outer - 2.0));
    sheet.text((outer, bottom + 20.0), &names[0], LABEL, Anchor::Start);
    sheet.text((width - outer, bottom + 20.0), &names[1], LABEL, Anchor::End);
    sheet.text((width / 2.0, bottom - height - 10.0), &names[2], LABEL, Anchor::Middle);
    let total = diagram.bins.iter().map(|bin| bin.count as f64).sum::<f64>().max(1.0);
    let fullest = percent(most / total);
    let note = format!(
        "{}; the fullest holds {fullest} of the rows. Thin arrows rest on few rows, and are long by chance.",
        diagram.binning
    );
    sheet.paragraph(&note, SMALL);
}
