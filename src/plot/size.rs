use std::ops::RangeInclusive;
use std::str::FromStr;

use super::scene::PIXELS_PER_INCH;
use crate::{Error, Result};

const MILLIMETRES_PER_INCH: f64 = 25.4;
/// In millimetres: from a picture whose text can just be read, to one whose PNG takes under 500 MB to draw.
const SIDES: RangeInclusive<f64> = 40.0..=320.0;

/// A picture's width and height on paper. As text it is `90x100mm`, `9x10cm` or `3.5x4in`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    millimetres: [f64; 2],
}

impl Size {
    /// Each side is from 40 to 320 mm.
    pub fn millimetres(width: f64, height: f64) -> Result<Self> {
        match [width, height].into_iter().find(|side| !SIDES.contains(side)) {
            Some(side) => Err(Error::invalid("a side of the picture, in mm,", side, "from 40 to 320")),
            None => Ok(Self { millimetres: [width, height] }),
        }
    }

    pub(super) fn pixels(self) -> [f64; 2] {
        self.millimetres.map(|side| side * PIXELS_PER_INCH / MILLIMETRES_PER_INCH)
    }

    pub(super) fn with_unit(self) -> [String; 2] {
        self.millimetres.map(|side| format!("{}mm", side as f32))
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let in_unit = |(unit, length): (&str, f64)| {
            let (width, height) = text.trim().strip_suffix(unit)?.split_once(['x', '×'])?;
            let [width, height] = [width, height].map(|side| side.trim().parse::<f64>().ok());
            Some((width? * length, height? * length))
        };
        let sides = [("mm", 1.0), ("cm", 10.0), ("in", MILLIMETRES_PER_INCH)].into_iter().find_map(in_unit);
        let (width, height) = sides.ok_or_else(|| {
            Error::input(format!("the size {text:?} is not a width and a height with their unit"))
                .with_hint("write it as 90x100mm, 9x10cm or 3.5x4in")
        })?;
        Self::millimetres(width, height)
    }
}
