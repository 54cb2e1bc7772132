//! The sums for classes.

use super::waves::{WAVES, waves};
use super::{Designed, Group, sum_of_squares};
use crate::Result;
use crate::ability::Classes;
use crate::base::parallel;
use crate::design::Term;
use crate::hypothesis::exact::battery::Aim::{Bias, LocalBias, LocalShape, Spread};
use crate::hypothesis::exact::battery::Side::{Both, High, Low};
use crate::hypothesis::exact::describe::{self, largest};
use crate::hypothesis::exact::residuals::NO_CHANCE;

/// The likeliest classes whose frequencies are followed, and the most classes that get waves each.
const WATCHED: usize = 2000;
const FEW: usize = 10;

/// For two classes the event, and for more a miss of the likeliest class. Its waves follow it.
const MAIN: usize = 0;
const LOG_SCORE: usize = 1 + WAVES;
/// Then come the classes' frequencies, and last their waves.
const CLASSES: usize = LOG_SCORE + 1;

/// The log loss less its expectation.
fn surprise(probabilities: impl Iterator<Item = f64>, given: f64) -> Term {
    let loss = |p: f64| -p.max(NO_CHANCE).ln();
    let [mean, square] = probabilities
        .map(|p| (p, loss(p)))
        .fold([0.0; 2], |sum, (p, loss)| [sum[0] + p * loss, sum[1] + p * loss * loss]);
    Term::new(loss(given) - mean, (square - mean * mean).max(0.0))
}

pub(super) fn battery(data: Classes<'_>) -> Result<Designed<'_>> {
    let (n, m, design) = (data.len(), data.count(), data.design());
    // Probabilities count as weights, as in a redraw.
    let rows = parallel::rows(n, 3.0 * m as f64, |row| {
        Ok((data.top_class(row), (0..m).map(|class| data.probability(row, class)).sum::<f64>().recip()))
    })?;
    let chance = |row: usize, class: usize| (data.probability(row, class) * rows[row].1).min(1.0);
    let main = |row: usize| if m == 2 { 1 } else { rows[row].0 };
    let watched = match m {
        2 => Vec::new(),
        ..=WATCHED => (0..m).collect(),
        _ => {
            let mut totals = vec![0.0; m];
            (0..n).for_each(|row| totals.iter_mut().zip(data.row(row)).for_each(|(total, p)| *total += p));
            largest(totals, WATCHED)
        }
    };
    let (count, local) = (watched.len(), if m <= FEW { watched.len() } else { 0 });
    let axes = parallel::map(1 + local, (200 * n * (1 + local)) as f64, &|axis| {
        let of_row = |row: usize| chance(row, if axis == 0 { main(row) } else { axis - 1 });
        Ok(waves(design, n, &|row| [of_row(row), of_row(row) * (1.0 - of_row(row))]))
    })?;
    let along =
        move |class: usize| (0..WAVES - 1).map(move |wave| CLASSES + count + class * (WAVES - 1) + wave);
    let sums = design.sums(n, 1, CLASSES + count + local * (WAVES - 1), &|row, out| {
        let y = data.outcome(row);
        let event = |class: usize| Term::event(y == class, chance(row, class));
        out[MAIN] = event(main(row)).times(if m == 2 { 1.0 } else { -1.0 });
        (0..WAVES).for_each(|wave| out[MAIN + 1 + wave] = out[MAIN].times(axes[0][row][wave].into()));
        out[LOG_SCORE] = surprise((0..m).map(|class| chance(row, class)), chance(row, y));
        out[CLASSES..].iter_mut().zip(&watched).for_each(|(out, &class)| *out = event(class));
        for class in 0..local {
            along(class)
                .zip(axes[1 + class][row])
                .for_each(|(k, wave)| out[k] = out[CLASSES + class].times(wave.into()));
        }
        0
    })?;

    let (main_waves, each) = ((MAIN + 1..=MAIN + WAVES).collect(), CLASSES..CLASSES + count);
    let mut groups = Vec::from(
        [High, Low].map(|side| Group::each(Spread, side, if m == 2 { 0.14 } else { 0.2 }, [LOG_SCORE])),
    );
    if m == 2 {
        groups.extend([
            Group::each(Bias, Both, 0.5, [MAIN]),
            Group::each(LocalBias, Both, 0.08, [MAIN + 1]),
            Group::squares(LocalBias, 0.14, [main_waves]),
        ]);
    } else {
        groups.extend([High, Low].map(|side| Group::each(Spread, side, 0.04, [MAIN])));
        groups.extend([
            Group::each(Bias, Both, 0.18, each.clone()),
            Group::squares(Bias, if m <= 20 { 0.16 } else { 0.08 }, [each.clone().collect()]),
            Group::squares(LocalShape, 0.06, [main_waves]),
            Group::squares(LocalBias, 0.12, (0..local).map(|class| along(class).collect())),
        ]);
    }
    let impossible = (0..n).any(|row| data.probability(row, data.outcome(row)) == 0.0).then_some(LOG_SCORE);
    let describe = move |scores: &[f64], alarms: &[_]| {
        let biases = largest(scores[each.clone()].iter().map(|z| z.abs()).collect(), 8);
        let biased: Vec<usize> = biases.into_iter().map(|k| watched[k]).collect();
        let regional = match local {
            0 => biased.iter().copied().take(3).collect(),
            _ => largest((0..local).map(|class| sum_of_squares(scores, along(class))).collect(), 3),
        };
        describe::classes(&data, alarms, &biased, &regional)
    };
    Ok(Designed::of_sums(sums, impossible, groups, Box::new(describe)))
}
