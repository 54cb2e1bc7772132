//! The cells in which the error of outcomes with coordinates is learned: their place in the prediction, along its location
//! and its spread.

use super::null::{Null, SHORT, pairs};
use crate::ability::{Pits, Rows};
use crate::base::parallel;
use crate::base::random::Purpose;
use crate::context::Context;
use crate::design::Term;
use crate::estimator::variational::{Entry, Learned, learn_along};
use crate::family::Univariate;
use crate::numeric::summary::Moments;
use crate::view::View;
use crate::{Design, Generator, Result};

/// Equal cells of PIT values. They are twentieths, and quarters where the predictions are cut finely.
const SLOTS: [usize; 2] = [20, 4];
/// With the outcome, so many draws give ranks that fill the cells evenly.
const DRAWS: usize = 2 * SLOTS[0] - 1;
/// Of a long vector, the pairs that half of the rows show to be furthest off are tried on the other half.
const CHOSEN: usize = 4;

fn of_pits(pits: &Pits, axes: &[[f64; 2]], design: &Design, seed: u64) -> Result<Vec<Learned>> {
    let [location, spread] = [0, 1].map(|k| axes.iter().map(|row| row[k]).collect::<Vec<f64>>());
    let events = |row: usize, take: &mut dyn FnMut(Entry, [usize; 2])| {
        let mut terms = [Term::default(); SLOTS[0]];
        pits.terms(row, false, &mut terms);
        for (slot, term) in terms.iter().enumerate() {
            let entry = Entry { gap: term.residual, chance: (SLOTS[0] as f64).recip() };
            take(entry, [slot, slot * SLOTS[1] / SLOTS[0]]);
        }
    };
    learn_along(design, [&location, &spread], SLOTS, &events, seed)
}

/// For predictions on the line that are no ensembles.
fn of_line(rows: &dyn Rows, seed: u64) -> Result<Option<Vec<Learned>>> {
    let Some(data) = rows.on_the_line().filter(|_| !rows.is_ensemble()) else { return Ok(None) };
    let axes = data.map(100.0, |p, _| Ok([p.location(), p.spread()]))?;
    Pits::new(rows)?.map(|pits| of_pits(&pits, &axes, rows.design(), seed)).transpose()
}

/// Each row's members or draws, and then its outcome. Under calibration any of them could be the outcome.
struct Pools<'r> {
    rows: &'r dyn Rows,
    points: Vec<Vec<f64>>,
    dimension: usize,
    seed: u64,
}

impl<'r> Pools<'r> {
    fn new(rows: &'r dyn Rows, seed: u64) -> Result<Self> {
        let key = rows.keyed(seed);
        let points = parallel::rows(rows.len(), 50.0 * DRAWS as f64, |row| {
            let drawn = || rows.draws(row, DRAWS, &mut Generator::keyed(key, Purpose::Reference, row as u64));
            Ok([&rows.members(row).map_or_else(drawn, Ok)?[..], &rows.outcome(row)].concat())
        })?;
        Ok(Self { rows, points, dimension: rows.dimension(), seed })
    }

    fn coordinate(&self, row: usize, k: usize) -> Vec<f64> {
        self.points[row].iter().skip(k).step_by(self.dimension).copied().collect()
    }

    /// Of the sum of some coordinates, each with a sign. Several count in units of their own spread.
    fn projected(&self, signs: &[(usize, f64)]) -> Result<Vec<Learned>> {
        let values = parallel::rows(self.points.len(), 1000.0, |row| {
            let mut sums = vec![0.0; self.points[row].len() / self.dimension];
            for &(k, sign) in signs {
                let own = self.coordinate(row, k);
                let unit =
                    Some(Moments::of(&own).variance().sqrt()).filter(|sd| signs.len() > 1 && sd.is_normal());
                sums.iter_mut().zip(own).for_each(|(sum, value)| *sum += sign * value / unit.unwrap_or(1.0));
            }
            Ok(sums)
        })?;
        let of_row = |row: usize| {
            let outcome = values[row].len() - 1;
            (values[row][..outcome].to_vec(), values[row][outcome])
        };
        let axes: Vec<[f64; 2]> =
            values.iter().map(|pool| Moments::of(pool)).map(|pool| [pool.mean(), pool.variance()]).collect();
        of_pits(&Pits::of_ranks(values.len(), &of_row)?, &axes, self.rows.design(), self.seed)
    }
}

type Pair = (usize, usize);

/// Some pairs, and the rows that did not choose them.
fn chosen<'a>(view: &View<'a>, seed: u64) -> Result<(Vec<Pair>, Option<View<'a>>)> {
    let n = view.data.len();
    let half = view.data.design().half(n, seed, 0);
    let others: Vec<usize> = (0..n).filter(|row| half.binary_search(row).is_err()).collect();
    if others.is_empty() {
        return Ok((Vec::new(), None));
    }
    let choosing = view.select(&half)?;
    let null = Null::new(choosing.data.rows(), seed)?;
    let pairs = null.joint.as_ref().map(|joint| joint.furthest(&null, CHOSEN)).transpose()?;
    Ok((pairs.unwrap_or_default(), Some(view.select(&others)?)))
}

/// Each coordinate, and the sums and differences that show how they go together.
pub(super) fn learned(view: &View<'_>, context: &Context<'_>) -> Result<Vec<Learned>> {
    let rows = view.data.rows();
    let dimension = rows.dimension();
    if let Some(all) = of_line(rows, context.seed)? {
        return Ok(all);
    }
    let pools = Pools::new(rows, context.seed)?;
    if dimension == 1 {
        return pools.projected(&[(0, 1.0)]);
    }
    let mut all = Vec::new();
    let mut add =
        |found: Vec<Learned>, place: String| all.extend(found.into_iter().map(|each| each.at(&place)));
    for k in 0..dimension {
        let exact = rows.normal(0).map(|_| of_line(view.coordinate(k)?.data.rows(), context.seed));
        let found = exact.transpose()?.flatten().map_or_else(|| pools.projected(&[(k, 1.0)]), Ok)?;
        add(found, format!("coordinate {k}"));
    }
    let (tried, others) = match dimension <= SHORT {
        true => (pairs(dimension), None),
        false => chosen(view, context.seed)?,
    };
    let apart = others.as_ref().map(|others| Pools::new(others.data.rows(), context.seed)).transpose()?;
    for (j, k) in tried {
        let pools = apart.as_ref().unwrap_or(&pools);
        for (sign, word) in [(1.0, "sum"), (-1.0, "difference")] {
            add(pools.projected(&[(j, 1.0), (k, sign)])?, format!("the {word} of coordinates {j} and {k}"));
        }
    }
    if dimension > 2 {
        let signs: Vec<(usize, f64)> = (0..dimension).map(|k| (k, 1.0)).collect();
        add(pools.projected(&signs)?, "the sum of all coordinates".into());
    }
    Ok(all)
}
