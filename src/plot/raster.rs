//! A scene as PNG.

use png::{ColorType, Compression, Encoder, Filter, PixelDimensions, Unit};
use tiny_skia::{FillRule, IntSize, LineJoin, Pixmap, Stroke, StrokeDash, Transform};

use super::scene::{DASHES, PIXELS_PER_INCH, Paint, Scene, channels};
use super::shapes::shapes;
use crate::{Error, Result};

const INCHES_PER_METRE: f64 = 1000.0 / 25.4;

pub(super) fn write(scene: &Scene, dots_per_inch: f64) -> Result<Vec<u8>> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::unsupported(format!("the picture cannot be drawn: {cause}"));
    let zoom = scene.scale * dots_per_inch / PIXELS_PER_INCH;
    let [width, height] = [scene.width, scene.height].map(|side| (side * zoom).round() as u32);
    let white = vec![u8::MAX; 4 * width as usize * height as usize];
    let canvas = IntSize::from_wh(width, height).and_then(|size| Pixmap::from_vec(white, size));
    let mut canvas = canvas.ok_or_else(|| failed(&"it has no area"))?;
    let zoom = Transform::from_scale(zoom as f32, zoom as f32);
    for (path, paint) in shapes(scene)? {
        let (Paint::Fill(colour) | Paint::Veil(colour) | Paint::Stroke(colour, _) | Paint::Dashed(colour, _)) =
            paint;
        let [red, green, blue] = channels(colour);
        let opacity = if matches!(paint, Paint::Veil(_)) { Paint::OPACITY } else { 1.0 };
        let mut ink = tiny_skia::Paint::default();
        ink.set_color_rgba8(red, green, blue, (255.0 * opacity) as u8);
        match paint {
            Paint::Fill(_) | Paint::Veil(_) => canvas.fill_path(&path, &ink, FillRule::Winding, zoom, None),
            Paint::Stroke(_, width) | Paint::Dashed(_, width) => {
                let dash = StrokeDash::new(DASHES.into(), 0.0).filter(|_| matches!(paint, Paint::Dashed(..)));
                let stroke =
                    Stroke { width: width as f32, dash, line_join: LineJoin::Round, ..Stroke::default() };
                canvas.stroke_path(&path, &ink, &stroke, zoom, None);
            }
        }
    }
    // Some journals refuse a channel of opacity.
    let mut colours = Vec::with_capacity(canvas.data().len());
    canvas.data().as_chunks::<4>().0.iter().for_each(|pixel| colours.extend_from_slice(&pixel[..3]));
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width, height);
    let density = (dots_per_inch * INCHES_PER_METRE).round() as u32;
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(Compression::Fast);
    encoder.set_filter(Filter::Up);
    encoder.set_pixel_dims(Some(PixelDimensions { xppu: density, yppu: density, unit: Unit::Meter }));
    let mut writer = encoder.write_header().map_err(|error| failed(&error))?;
    writer.write_image_data(&colours).and_then(|()| writer.finish()).map_err(|error| failed(&error))?;
    Ok(file)
}
