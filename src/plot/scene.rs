//! A picture as plain marks, which each format writes in its own way.

/// From the top left, in pixels.
pub(super) type Point = (f64, f64);
/// As `0xRRGGBB`.
pub(super) type Colour = u32;

/// As in CSS.
pub(super) const PIXELS_PER_INCH: f64 = 96.0;
/// The lengths of a dash and of its gap.
pub(super) const DASHES: [f32; 2] = [5.0, 3.0];

pub(super) const WHITE: Colour = 0xffffff;
pub(super) const INK: Colour = 0x000000;
// Blue and vermilion are from the palette of Okabe and Ito.
pub(super) const OBSERVED: Colour = 0x0072b2;
pub(super) const ALERT: Colour = 0xd55e00;
pub(super) const BAND: Colour = 0xc4c4c4;
pub(super) const IDEAL: Colour = 0x555555;
pub(super) const FILL: Colour = 0x8fbfdf;

pub(super) fn channels(colour: Colour) -> [u8; 3] {
    let [_, red, green, blue] = colour.to_be_bytes();
    [red, green, blue]
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Paint {
    Fill(Colour),
    /// What is behind it shows through.
    Veil(Colour),
    /// With its width.
    Stroke(Colour, f64),
    Dashed(Colour, f64),
}

impl Paint {
    /// That of a veil.
    pub(super) const OPACITY: f32 = 0.24;
}

/// Which part of a text lies at its place.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

pub(super) struct Text {
    /// On the baseline.
    pub(super) at: Point,
    pub(super) content: String,
    pub(super) size: f64,
    pub(super) anchor: Anchor,
    /// In degrees, clockwise.
    pub(super) turn: f64,
}

pub(super) enum Item {
    Path(Vec<Point>, Paint),
    /// With its radius.
    Dot(Point, f64, Colour),
    Text(Text),
}

pub(super) struct Scene {
    pub(super) width: f64,
    pub(super) height: f64,
    /// Below 1 if the picture shrinks to fit a chosen size.
    pub(super) scale: f64,
    /// From the back to the front.
    pub(super) items: Vec<Item>,
}
