//! The pictures of a ranking.

use super::entrant::Entrant;
use super::tasks::Tasks;
use crate::analysis::{Diagram, Figure};
use crate::diagram::{Axis, Chart, Mark, Scale, Series};

/// More lines could not be told apart by their colours.
const SHOWN: usize = 7;
const STRETCHES: usize = 60;

/// Each model's mean loss in stretches that split no period.
fn in_time(entrants: &[Entrant<'_>], shown: &[usize], tasks: &Tasks<'_>) -> Option<Figure> {
    let times = tasks.design.given_times()?;
    let periods = tasks.design.layout().periods.as_ref()?;
    let count = periods.count.min(STRETCHES);
    let line = |&model: &usize| {
        let mut sums = vec![[0.0; 3]; count];
        for (task, &row) in tasks.rows[model].iter().enumerate() {
            let Some(&loss) = entrants[model].losses.get(row as usize) else { continue };
            for (sum, value) in sums[periods.part(task, count)].iter_mut().zip([1.0, times[task], loss]) {
                *sum += tasks.design.weight(task) * value;
            }
        }
        Series::new(
            &entrants[model].name,
            Mark::Line,
            sums.iter().map(|[weight, time, loss]| (time / weight, loss / weight)),
        )
    };
    let caption = "Each model's mean score on the tasks that it answered at that time. Lower is better.";
    let scale = if entrants[0].view.has_dates { Scale::Dates } else { Scale::Linear };
    let chart = Chart::new("scores-in-time", caption, Axis::new("Time of the forecast", scale))
        .panel(Axis::new(&entrants[0].score_name, Scale::Linear), shown.iter().map(line).collect());
    Some(Figure { title: "The error over time".into(), diagram: Diagram::Chart(chart) })
}

/// Of the first few in this `order`: the calibration curves, the decision curves, and the error over time.
pub(super) fn all(entrants: &[Entrant<'_>], order: &[usize], tasks: &Tasks<'_>) -> Vec<Figure> {
    let shown = &order[..order.len().min(SHOWN)];
    let curves: Vec<_> =
        shown.iter().map(|&model| (entrants[model].name.as_str(), &entrants[model].curves)).collect();
    let note = if shown.len() < order.len() { format!(" (the best {SHOWN})") } else { String::new() };
    let figures = Figure::shared(&curves).into_iter().chain(in_time(entrants, shown, tasks));
    figures.map(|figure| Figure { title: figure.title + &note, ..figure }).collect()
}
