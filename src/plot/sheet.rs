//! A scene that grows downward: titles, legends, tables and notes, in one style.

use super::font::width;
use super::scene::{Anchor, Colour, Item, Paint, Point, Scene, Text};
use crate::base::text::one_line;

/// Sizes of text, in pixels. The smallest is 9 points.
pub(super) const SMALL: f64 = 12.0;
pub(super) const LABEL: f64 = 13.0;
const TITLE: f64 = 15.0;
/// From one baseline to the next, over the size.
pub(super) const LEADING: f64 = 1.25;
/// Kept free at the sheet's edges.
pub(super) const MARGIN: f64 = 8.0;
/// No picture has room for a longer text.
const LONGEST: usize = 1000;
/// A key with the gap after it, and the gap between the entries of a legend or the columns of a table.
const KEY: f64 = 21.0;
const GAP: f64 = 12.0;

pub(super) struct Sheet {
    pub(super) scene: Scene,
    /// A factor on the heights of the panels.
    pub(super) stretch: f64,
}

/// A key in the legend.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    Dot(Colour),
    Diamond(Colour),
    Block(Paint),
    Line(Paint),
    /// An interval about a point.
    Whisker(Colour),
}

/// XML has no control characters, nor these two.
fn plain(text: &str) -> Vec<char> {
    one_line(text)
        .chars()
        .take(LONGEST)
        .map(|c| if matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c })
        .collect()
}

/// A text in at most `most` lines that fit the room. They break between words where they can, and a text that is too
/// long ends in an ellipsis.
pub(super) fn lines(text: &str, size: f64, room: f64, most: usize) -> Vec<String> {
    let letters = plain(text);
    let mut rest = &letters[..];
    let mut all = Vec::new();
    let fitting = |letters: &[char], room: f64| {
        let ends = letters.iter().scan(0.0, |end, c| {
            *end += width(c.encode_utf8(&mut [0; 4]), size);
            Some(*end)
        });
        ends.take_while(|&end| end <= room + 1e-6).count().max(1)
    };
    while !rest.is_empty() && all.len() < most {
        let count = fitting(rest, room);
        if count < rest.len() && all.len() + 1 == most {
            all.push(rest[..fitting(rest, room - size)].iter().chain(&['…']).collect());
            break;
        }
        let space = rest.get(..=count).and_then(|line| line.iter().rposition(|&c| c == ' '));
        let end = space.filter(|&space| space > 0).unwrap_or(count);
        all.push(rest[..end].iter().collect());
        rest = rest[end..].strip_prefix(&[' ']).unwrap_or(&rest[end..]);
    }
    all
}

/// As one such line.
pub(super) fn fitted(text: &str, size: f64, room: f64) -> String {
    lines(text, size, room, 1).concat()
}

/// Rows of text in columns.
pub(super) struct Table {
    rows: Vec<Vec<String>>,
    widths: Vec<f64>,
}

impl Table {
    /// The first column gives way, if the room is too narrow.
    pub(super) fn new(rows: &[Vec<String>], room: f64) -> Self {
        let count = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest = |k: usize| {
            let cells = rows.iter().filter_map(|row| row.get(k));
            cells.map(|cell| width(&fitted(cell, SMALL, room), SMALL)).fold(0.0, f64::max)
        };
        let mut widths: Vec<f64> = (0..count).map(widest).collect();
        let others: f64 = widths.iter().skip(1).map(|width| width + GAP).sum();
        widths.iter_mut().take(1).for_each(|first| *first = first.min((room - others).max(4.0 * SMALL)));
        let cut = |row: &Vec<String>| {
            row.iter().zip(&widths).map(|(cell, &room)| fitted(cell, SMALL, room)).collect()
        };
        Self { rows: rows.iter().map(cut).collect(), widths }
    }

    pub(super) fn size(&self) -> [f64; 2] {
        let width = self.widths.iter().map(|width| width + GAP).sum::<f64>() - GAP;
        [width, self.rows.len() as f64 * LEADING * SMALL]
    }

    /// From its top left corner.
    pub(super) fn draw(&self, sheet: &mut Sheet, (left, top): Point) {
        for (k, row) in self.rows.iter().enumerate() {
            let mut x = left;
            for (cell, width) in row.iter().zip(&self.widths) {
                sheet.text((x, top + (k as f64 * LEADING + 1.0) * SMALL), cell, SMALL, Anchor::Start);
                x += width + GAP;
            }
        }
    }
}

impl Sheet {
    pub(super) fn new(title: &str, width: f64, stretch: f64) -> Self {
        let scene = Scene { width, height: MARGIN / 2.0, scale: 1.0, items: Vec::new() };
        let mut sheet = Self { scene, stretch };
        sheet.paragraph(title, TITLE);
        sheet
    }

    /// The width between the margins.
    pub(super) fn room(&self) -> f64 {
        self.scene.width - 2.0 * MARGIN
    }

    /// Takes the next strip of the sheet, and gives its top.
    pub(super) fn reserve(&mut self, height: f64) -> f64 {
        self.scene.height += height;
        self.scene.height - height
    }

    /// For a text that has been through [`lines`].
    pub(super) fn turned(&mut self, at: Point, content: &str, size: f64, anchor: Anchor, turn: f64) {
        let text = (!content.is_empty()).then(|| Text { at, content: content.into(), size, anchor, turn });
        self.scene.items.extend(text.map(Item::Text));
    }

    pub(super) fn text(&mut self, at: Point, content: &str, size: f64, anchor: Anchor) {
        self.turned(at, content, size, anchor, 0.0);
    }

    /// Centred, on a strip of its own.
    pub(super) fn paragraph(&mut self, text: &str, size: f64) {
        let all = lines(text, size, self.room(), 3);
        for line in &all {
            let top = self.reserve(LEADING * size);
            self.text((self.scene.width / 2.0, top + size), line, size, Anchor::Middle);
        }
        self.reserve(if all.is_empty() { 0.0 } else { 4.0 });
    }

    pub(super) fn path(&mut self, points: &[Point], paint: Paint) {
        self.scene.items.push(Item::Path(points.into(), paint));
    }

    pub(super) fn rectangle(&mut self, [left, right]: [f64; 2], [top, bottom]: [f64; 2], paint: Paint) {
        self.path(&[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], paint);
    }

    pub(super) fn dot(&mut self, at: Point, radius: f64, colour: Colour) {
        self.scene.items.push(Item::Dot(at, radius, colour));
    }

    pub(super) fn diamond(&mut self, (x, y): Point, colour: Colour) {
        self.path(&[(x - 5.2, y), (x, y - 5.2), (x + 5.2, y), (x, y + 5.2)], Paint::Fill(colour));
    }

    pub(super) fn whisker(&mut self, x: f64, [top, bottom]: [f64; 2], colour: Colour) {
        self.path(&[(x, top), (x, bottom)], Paint::Stroke(colour, 1.2));
    }

    /// In as many centred rows as they need, which are about equally full.
    pub(super) fn legend(&mut self, entries: &[(Key, &str)]) {
        let room = self.room();
        let entries: Vec<_> =
            entries.iter().map(|&(key, text)| (key, fitted(text, SMALL, room - KEY))).collect();
        let in_rows = |room: f64| {
            let mut rows: Vec<(f64, Vec<(Key, String)>)> = Vec::new();
            for entry in &entries {
                let own = KEY + width(&entry.1, SMALL);
                match rows.last_mut().filter(|row| row.0 + GAP + own <= room) {
                    Some(row) => {
                        row.0 += GAP + own;
                        row.1.push(entry.clone());
                    }
                    None => rows.push((own, vec![entry.clone()])),
                }
            }
            rows
        };
        let count = in_rows(room).len();
        let mut narrower = (10..=20).map(|twentieths| in_rows(room * f64::from(twentieths) / 20.0));
        for (length, row) in narrower.find(|rows| rows.len() == count).unwrap_or_else(|| in_rows(room)) {
            let mut x = (self.scene.width - length) / 2.0;
            let y = self.reserve(18.0) + 9.0;
            for (key, text) in row {
                match key {
                    Key::Dot(colour) => self.dot((x + 8.0, y), 3.5, colour),
                    Key::Diamond(colour) => self.diamond((x + 8.0, y), colour),
                    Key::Block(paint) => self.rectangle([x, x + 16.0], [y - 4.5, y + 4.5], paint),
                    Key::Line(paint) => self.path(&[(x, y), (x + 16.0, y)], paint),
                    Key::Whisker(colour) => self.whisker(x + 8.0, [y - 6.0, y + 6.0], colour),
                }
                self.text((x + KEY, y + 4.0), &text, SMALL, Anchor::Start);
                x += KEY + width(&text, SMALL) + GAP;
            }
        }
    }

    pub(super) fn finish(mut self) -> Scene {
        self.reserve(MARGIN / 2.0);
        self.scene
    }
}
