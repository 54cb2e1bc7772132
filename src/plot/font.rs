//! Text as widths and as outlines. DejaVu Sans is built in, and the machine's fonts serve the scripts that it lacks.

use std::sync::LazyLock;

use fontdb::{Database, ID, Style, Weight};
use rustybuzz::ttf_parser::{GlyphId, OutlineBuilder};
use rustybuzz::{Direction, Face, UnicodeBuffer};
use tiny_skia::{Path, PathBuilder, Transform};
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_normalization::char::is_combining_mark;

use super::scene::{Anchor, Text};
use crate::{Error, Result};

static BUILT_IN: LazyLock<Option<Face<'static>>> =
    LazyLock::new(|| Face::from_slice(dejavu::sans::regular(), 0));

/// With the plainest faces first. They are looked for only once a text needs one.
static INSTALLED: LazyLock<(Database, Vec<ID>)> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    // That one has a box for every character.
    let mut faces: Vec<_> =
        fonts.faces().filter(|face| !face.post_script_name.contains("LastResort")).collect();
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        (face.style != Style::Normal, face.weight.0.abs_diff(Weight::NORMAL.0), !name.contains("Sans"), name)
    });
    let order = faces.iter().map(|face| face.id).collect();
    (fonts, order)
});

/// Whether a character only joins its neighbours or chooses their form, so that a font need not have it.
fn is_unseen(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// By the built-in font alone, so that a layout is the same on every machine. A letter that it lacks counts as a square.
pub(super) fn width(text: &str, size: f64) -> f64 {
    let advance = |c: char| {
        let face = BUILT_IN.as_ref()?;
        Some(f64::from(face.glyph_hor_advance(face.glyph_index(c)?)?) / f64::from(face.units_per_em()))
    };
    let guess = |c: char| f64::from(!is_combining_mark(c) && !is_unseen(c));
    size * text.chars().map(|c| advance(c).unwrap_or_else(|| guess(c))).sum::<f64>()
}

/// Glyphs along a baseline, in a size of 1.
#[derive(Default)]
struct Pen {
    path: PathBuilder,
    /// Where the next glyph starts.
    advance: f32,
    /// From the font's units to the baseline's, for the glyph that is being drawn.
    origin: [f32; 2],
    unit: f32,
}

impl Pen {
    fn place(&self, x: f32, y: f32) -> [f32; 2] {
        [self.origin[0] + self.unit * x, self.origin[1] - self.unit * y]
    }

    /// Writes nothing unless the face has an outline for each character. A font of colour bitmaps has none.
    fn write_in(&mut self, face: &Face<'_>, word: &str, direction: Direction) -> bool {
        let has = |c: char| face.glyph_index(c).and_then(|glyph| face.glyph_bounding_box(glyph)).is_some();
        if !word.chars().all(|c| is_unseen(c) || has(c)) {
            return false;
        }
        let mut buffer = UnicodeBuffer::new();
        buffer.push_str(word);
        buffer.set_direction(direction);
        let shaped = rustybuzz::shape(face, &[], buffer);
        self.unit = (face.units_per_em() as f32).recip();
        for (glyph, at) in shaped.glyph_infos().iter().zip(shaped.glyph_positions()) {
            self.origin = [self.advance + self.unit * at.x_offset as f32, -self.unit * at.y_offset as f32];
            face.outline_glyph(GlyphId(glyph.glyph_id as u16), self);
            self.advance += self.unit * at.x_advance as f32;
        }
        true
    }

    /// In one font if any has all of the word, since only then do its letters join.
    fn write(&mut self, word: &str, direction: Direction) -> Result<()> {
        let mut write_in =
            |face: Option<&Face<'_>>| face.is_some_and(|face| self.write_in(face, word, direction));
        let is_written = write_in(BUILT_IN.as_ref())
            || INSTALLED.1.iter().any(|&id| {
                let write = |data: &[u8], index| write_in(Face::from_slice(data, index).as_ref());
                INSTALLED.0.with_face_data(id, write) == Some(true)
            });
        if is_written {
            return Ok(());
        }
        let mut letters: Vec<char> = word.chars().collect();
        if let [letter] = letters[..] {
            let cause =
                format!("no font on this machine has the character {letter} (U+{:04X})", u32::from(letter));
            return Err(
                Error::unsupported(cause).with_hint("install one that has, such as Noto Sans, or write SVG")
            );
        }
        if direction == Direction::RightToLeft {
            letters.reverse();
        }
        letters.into_iter().try_for_each(|letter| self.write(&letter.to_string(), direction))
    }
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        let [x, y] = self.place(x, y);
        self.path.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let [x, y] = self.place(x, y);
        self.path.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let [[x1, y1], [x, y]] = [self.place(x1, y1), self.place(x, y)];
        self.path.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let [[x1, y1], [x2, y2], [x, y]] = [self.place(x1, y1), self.place(x2, y2), self.place(x, y)];
        self.path.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}

/// From left to right: stretches of ASCII, and the words of other scripts between them.
fn words(text: &str) -> Vec<(String, Direction)> {
    let bidi = ParagraphBidiInfo::new(text, Some(Level::ltr()));
    let (levels, runs) = bidi.visual_runs(0..text.len());
    let of_run = |run: std::ops::Range<usize>| {
        let direction =
            if levels[run.start].is_rtl() { Direction::RightToLeft } else { Direction::LeftToRight };
        let letters: Vec<char> = text[run].chars().collect();
        let words = letters.chunk_by(|a, b| a.is_ascii() == b.is_ascii());
        let mut words: Vec<_> = words.map(|word| (word.iter().collect(), direction)).collect();
        if direction == Direction::RightToLeft {
            words.reverse();
        }
        words
    };
    runs.into_iter().flat_map(of_run).collect()
}

/// Nothing, if the text is blank.
pub(super) fn outline(text: &Text) -> Result<Option<Path>> {
    let mut pen = Pen::default();
    words(&text.content).iter().try_for_each(|(word, direction)| pen.write(word, *direction))?;
    let before = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => pen.advance / 2.0,
        Anchor::End => pen.advance,
    };
    let placed = Transform::from_translate(-before, 0.0)
        .post_scale(text.size as f32, text.size as f32)
        .post_rotate(text.turn as f32)
        .post_translate(text.at.0 as f32, text.at.1 as f32);
    Ok(pen.path.finish().and_then(|path| path.transform(placed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advance(word: &str) -> f64 {
        let mut pen = Pen::default();
        pen.write(word, Direction::RightToLeft).unwrap();
        pen.advance.into()
    }

    #[test]
    fn words_that_run_from_the_right_come_in_that_order() {
        let shown: Vec<String> = words("class אב גד").into_iter().map(|word| word.0).collect();
        assert_eq!(shown, ["class ", "גד", " ", "אב"]);
    }

    #[test]
    fn arabic_letters_join() {
        assert!(advance("ببب") < 0.7 * 3.0 * advance("ب"));
    }
}
