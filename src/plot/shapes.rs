//! A scene as outlines alone, for the formats that set no text of their own.

use tiny_skia::{Path, PathBuilder};

use super::font;
use super::scene::{INK, Item, Paint, Point, Scene};
use crate::Result;

fn through(points: &[Point]) -> Option<Path> {
    let (first, rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(first.0 as f32, first.1 as f32);
    rest.iter().for_each(|&(x, y)| path.line_to(x as f32, y as f32));
    path.finish()
}

pub(super) fn shapes(scene: &Scene) -> Result<Vec<(Path, Paint)>> {
    let mut all = Vec::new();
    for item in &scene.items {
        let (path, paint) = match item {
            Item::Path(points, paint) => (through(points), *paint),
            &Item::Dot((x, y), radius, colour) => {
                (PathBuilder::from_circle(x as f32, y as f32, radius as f32), Paint::Fill(colour))
            }
            Item::Text(text) => (font::outline(text)?, Paint::Fill(INK)),
        };
        all.extend(path.map(|path| (path, paint)));
    }
    Ok(all)
}
