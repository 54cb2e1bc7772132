//! A scene as SVG. Its text stays text, which maud escapes.

use maud::{Markup, html};

use super::scene::{Anchor, Colour, DASHES, Item, Paint, Scene, Text};

fn hex(colour: Colour) -> String {
    format!("#{colour:06x}")
}

fn short(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

fn item(item: &Item) -> Markup {
    match item {
        Item::Path(points, paint) => {
            let points: Vec<String> =
                points.iter().map(|&(x, y)| format!("{},{}", short(x), short(y))).collect();
            let points = points.join(" ");
            match *paint {
                Paint::Fill(colour) => html! { polygon points=(points) fill=(hex(colour)) {} },
                Paint::Veil(colour) => {
                    html! { polygon points=(points) fill=(hex(colour)) fill-opacity=(Paint::OPACITY) {} }
                }
                Paint::Stroke(colour, width) | Paint::Dashed(colour, width) => {
                    let dashes =
                        matches!(paint, Paint::Dashed(..)).then(|| format!("{} {}", DASHES[0], DASHES[1]));
                    html! {
                        polyline points=(points) fill="none" stroke=(hex(colour)) stroke-width=(short(width))
                            stroke-dasharray=[dashes] {}
                    }
                }
            }
        }
        &Item::Dot((x, y), radius, colour) => {
            html! { circle cx=(short(x)) cy=(short(y)) r=(short(radius)) fill=(hex(colour)) {} }
        }
        Item::Text(Text { at, content, size, anchor, turn }) => {
            let [x, y] = [at.0, at.1].map(short);
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let turn = (*turn != 0.0).then(|| format!("rotate({turn} {x} {y})"));
            html! { text x=(x) y=(y) font-size=(size) text-anchor=(anchor) transform=[turn] { (content) } }
        }
    }
}

/// `sides` are its width and its height, with their unit.
pub(super) fn write(scene: &Scene, sides: Option<[String; 2]>) -> String {
    let [width, height] = [scene.width, scene.height].map(short);
    let [across, down] = sides.unwrap_or_else(|| [width, height].map(|side| side.to_string()));
    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(across) height=(down) viewBox={ "0 0 " (width) " " (height) }
            font-family="DejaVu Sans, Verdana, Arial, sans-serif" stroke-linejoin="round" {
            rect width="100%" height="100%" fill="#ffffff" {}
            @for each in &scene.items { (item(each)) }
        }
    };
    picture.into_string()
}
