//! A lens from a function, for a data set whose family is known only at run time.

use super::View;
use super::data::Data;
use crate::ability::{Classes, Rows};
use crate::base::number::Short;
use crate::base::random::{Purpose, weighted_index};
use crate::base::{check, parallel};
use crate::family::{Bernoulli, Categorical, Ensemble};
use crate::numeric::summary::sorted;
use crate::{Dataset, Generator, Result};

/// With the outcome, so many draws fill a histogram of ten or twenty bins evenly.
const DRAWS: usize = 59;
/// A guess at the nanoseconds of one row.
const COST: f64 = 1e5;

/// A prediction: each parameter's name, and its numbers.
pub(crate) type Parameters<'p> = [(&'p str, &'p [f64])];
/// ψ(y, p).
pub(crate) type Psi = dyn Fn(&[f64], &Parameters<'_>) -> Result<f64> + Send + Sync;
/// The parameters of a row, for a family that has neither classes nor members.
pub(crate) type OfRow<'p> = &'p (dyn Fn(usize) -> Vec<(&'p str, &'p [f64])> + Sync);

/// From each row's draws, with its outcome last.
fn ensembles(rows: Vec<Vec<f64>>) -> Result<View<'static>> {
    let outcomes: Vec<f64> = rows.iter().map(|values| values[values.len() - 1]).collect();
    let predictions = rows.iter().map(|values| Ensemble::new(&values[..values.len() - 1]));
    Ok(View::new(Dataset::from_results(predictions, outcomes)?.into()))
}

/// The induced law is exact, if ψ takes no more values than there are classes.
fn of_classes(classes: &Classes<'_>, psi: &Psi, seed: u64) -> Result<View<'static>> {
    let count = classes.count();
    let values: Vec<Vec<f64>> = parallel::rows(classes.len(), COST, |row| {
        (0..count).map(|class| psi(&[class as f64], &[("probs", classes.row(row))])).collect()
    })?;
    let chances = |row: usize| (0..count).map(move |class| classes.probability(row, class));
    let mut levels = sorted(values.concat());
    levels.dedup();
    if levels.len() > count {
        return ensembles(parallel::rows(classes.len(), COST, |row| {
            let mut rng = Generator::keyed(seed, Purpose::Lens, row as u64);
            let chances: Vec<f64> = chances(row).collect();
            let drawn = (0..DRAWS).map(|_| weighted_index(&chances, &mut rng));
            Ok(drawn.chain([classes.outcome(row)]).map(|class| values[row][class]).collect())
        })?);
    }
    if levels.len() == 1 {
        return Err(crate::Error::degenerate(format!("the lens always gives {}", Short::precise(levels[0]))));
    }
    let level = |value: f64| levels.partition_point(|&other| other < value);
    let induced = |row: usize| {
        let mut all = vec![0.0; levels.len()];
        values[row].iter().zip(chances(row)).for_each(|(&value, chance)| all[level(value)] += chance);
        all
    };
    let rows = 0..classes.len();
    let outcomes = rows.clone().map(|row| level(values[row][classes.outcome(row)]));
    let data: Data<'static> = match levels.len() {
        2 => {
            let predictions = rows.map(|row| Bernoulli::new(induced(row)[1].min(1.0)));
            Dataset::from_results(predictions, outcomes.map(|level| level == 1))?.into()
        }
        _ => Dataset::new(rows.map(|row| Categorical::clamped(induced(row))), outcomes)?.into(),
    };
    Ok(View::new(data).named(levels.iter().map(|&level| Short::precise(level).to_string()).collect()))
}

/// Each item is seen beside the row's other items, as the outcome is, or they would not stay exchangeable.
fn of_members(rows: &dyn Rows, row: usize, psi: &Psi) -> Result<Vec<f64>> {
    let dimension = rows.dimension();
    let items = [&rows.members(row).unwrap_or_default()[..], &rows.outcome(row)].concat();
    let of_item = |place: usize| {
        let mut others: Vec<&[f64]> = items.chunks(dimension).collect();
        let item = others.remove(place);
        others.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        psi(item, &[("members", &others.concat())])
    };
    (0..items.len() / dimension).map(of_item).collect()
}

impl View<'_> {
    /// It shows only the law of ψ, and forgets all else of the predictions.
    pub(crate) fn through_function(&self, psi: &Psi, parameters: OfRow<'_>, seed: u64) -> Result<Self> {
        self.check_whole("a lens")?;
        let rows = self.data.rows();
        let seed = rows.keyed(seed);
        let drawn = |row: usize| -> Result<Vec<f64>> {
            let draws = rows.draws(row, DRAWS, &mut Generator::keyed(seed, Purpose::Lens, row as u64))?;
            let own = parameters(row);
            draws.chunks(rows.dimension()).chain([&*rows.outcome(row)]).map(|y| psi(y, &own)).collect()
        };
        let induced = match self.data.as_classes() {
            Some(classes) => of_classes(&classes, psi, seed)?,
            None if rows.is_ensemble() => {
                ensembles(parallel::rows(rows.len(), COST, |row| of_members(rows, row, psi))?)?
            }
            None => ensembles(parallel::rows(rows.len(), COST, drawn)?)?,
        };
        let aspects = vec!["a function".into()];
        Ok(Self { names: induced.names, aspects, ..self.holding(induced.data) })
    }
}

/// With its values checked.
pub(crate) fn checked(
    psi: impl Fn(&[f64], &Parameters<'_>) -> Result<f64> + Send + Sync,
) -> impl Fn(&[f64], &Parameters<'_>) -> Result<f64> + Send + Sync {
    // Adding 0 makes one value of 0 and −0.
    move |y, p| Ok(check::finite("the value of the lens", psi(y, p)?)? + 0.0)
}
