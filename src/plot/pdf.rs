//! A scene as one page of PDF. Its text is outlines, so the file needs no font.

use std::io::Read;

use flate2::Compression;
use flate2::read::ZlibEncoder;
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref};
use tiny_skia::{Path, PathSegment, Point};

use super::scene::{DASHES, PIXELS_PER_INCH, Paint, Scene, channels};
use super::shapes::shapes;
use crate::{Error, Result};

const POINTS_PER_INCH: f64 = 72.0;
const VEIL: Name<'_> = Name(b"Veil");

fn trace(content: &mut Content, path: &Path) {
    // Finer digits would only make the file longer.
    let short = |point: Point| [point.x, point.y].map(|value| (value * 100.0).round() / 100.0);
    let mut last = Point::zero();
    for segment in path.segments() {
        let curve = match segment {
            PathSegment::MoveTo(to) | PathSegment::LineTo(to) => {
                let [x, y] = short(to);
                match segment {
                    PathSegment::MoveTo(_) => content.move_to(x, y),
                    _ => content.line_to(x, y),
                };
                last = to;
                continue;
            }
            PathSegment::Close => {
                content.close_path();
                continue;
            }
            // PDF has only cubic curves.
            PathSegment::QuadTo(by, to) => {
                let handle =
                    |end: Point| Point::from_xy((end.x + 2.0 * by.x) / 3.0, (end.y + 2.0 * by.y) / 3.0);
                [handle(last), handle(to), to]
            }
            PathSegment::CubicTo(first, second, to) => [first, second, to],
        };
        let [[x1, y1], [x2, y2], [x, y]] = curve.map(short);
        content.cubic_to(x1, y1, x2, y2, x, y);
        last = curve[2];
    }
}

pub(super) fn write(scene: &Scene) -> Result<Vec<u8>> {
    let zoom = scene.scale * POINTS_PER_INCH / PIXELS_PER_INCH;
    let [width, height, zoom] = [scene.width * zoom, scene.height * zoom, zoom].map(|value| value as f32);
    let mut content = Content::new();
    content.transform([zoom, 0.0, 0.0, -zoom, 0.0, height]).set_line_join(LineJoinStyle::RoundJoin);
    for (path, paint) in shapes(scene)? {
        let (Paint::Fill(colour) | Paint::Veil(colour) | Paint::Stroke(colour, _) | Paint::Dashed(colour, _)) =
            paint;
        let [red, green, blue] = channels(colour).map(|channel| f32::from(channel) / 255.0);
        content.save_state();
        match paint {
            Paint::Fill(_) => content.set_fill_rgb(red, green, blue),
            Paint::Veil(_) => content.set_fill_rgb(red, green, blue).set_parameters(VEIL),
            Paint::Stroke(_, width) => content.set_stroke_rgb(red, green, blue).set_line_width(width as f32),
            Paint::Dashed(_, width) => content
                .set_stroke_rgb(red, green, blue)
                .set_line_width(width as f32)
                .set_dash_pattern(DASHES, 0.0),
        };
        trace(&mut content, &path);
        match paint {
            Paint::Fill(_) | Paint::Veil(_) => content.fill_nonzero(),
            Paint::Stroke(..) | Paint::Dashed(..) => content.stroke(),
        };
        content.restore_state();
    }
    let mut packed = Vec::new();
    ZlibEncoder::new(content.finish().as_slice(), Compression::fast())
        .read_to_end(&mut packed)
        .map_err(|error| Error::unsupported(format!("the picture cannot be drawn: {error}")))?;

    let [catalogue, tree, sheet, marks, veil] = [1, 2, 3, 4, 5].map(Ref::new);
    let mut pdf = Pdf::new();
    pdf.catalog(catalogue).pages(tree);
    pdf.pages(tree).kids([sheet]).count(1);
    let mut page = pdf.page(sheet);
    page.parent(tree).media_box(Rect::new(0.0, 0.0, width, height)).contents(marks);
    page.resources().ext_g_states().pair(VEIL, veil);
    page.finish();
    pdf.ext_graphics(veil).non_stroking_alpha(Paint::OPACITY);
    pdf.stream(marks, &packed).filter(Filter::FlateDecode);
    Ok(pdf.finish())
}
