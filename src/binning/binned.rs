//! Rows grouped by bin.

use super::{Bin, Binning, Gaps};
use crate::base::check;
use crate::base::monitor::interrupt;
use crate::design::Term;
use crate::family::Classifier;
use crate::numeric::summary::Total;
use crate::{Dataset, Design, Result};

#[derive(Debug)]
pub(crate) struct Binned {
    /// Row indices, bin after bin.
    order: Vec<usize>,
    ends: Vec<usize>,
    /// Each bin's mean prediction.
    means: Vec<f64>,
    weights: Vec<f64>,
    width: usize,
    design: Design,
}

impl<D: Classifier> Dataset<D> {
    pub(crate) fn classes(&self) -> Vec<usize> {
        self.targets().iter().map(D::class).collect()
    }

    pub(crate) fn probabilities(&self) -> Vec<&[f64]> {
        self.predictions().iter().map(D::probabilities).collect()
    }
}

impl Binned {
    pub(crate) fn new(
        binning: &dyn Binning,
        points: &[&[f64]],
        classes: &[usize],
        design: &Design,
    ) -> Result<Self> {
        let width = points[0].len();
        for (row, (point, &label)) in points.iter().zip(classes).enumerate() {
            check::size("the number of probabilities", point.len(), width)
                .and_then(|()| check::at_most("the class", label, width.max(2) - 1))
                .map_err(|error| error.at_row(row))?;
        }
        let bins = match design.all_weights() {
            Some(weights) => binning.assign_weighted(points, classes, weights)?,
            None => binning.assign(points, classes)?,
        };
        check::size("the number of rows that the binning assigned", bins.len(), points.len())?;
        interrupt();
        let order = order_by(&bins);
        let (mut ends, mut means, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for members in order.chunk_by(|&a, &b| bins[a] == bins[b]) {
            interrupt();
            let (mut totals, mut all) = (vec![Total::default(); width], 0.0);
            for &row in members {
                let weight = design.weight(row);
                all += weight;
                totals.iter_mut().zip(points[row]).for_each(|(total, &p)| total.add(weight * p));
            }
            means.extend(totals.iter().map(|total| total.value() / all));
            weights.push(all);
            ends.push(ends.last().unwrap_or(&0) + members.len());
        }
        Ok(Self { order, ends, means, weights, width, design: design.clone() })
    }

    pub(crate) fn of<D: Classifier>(binning: &dyn Binning, data: &Dataset<D>) -> Result<Self> {
        Self::new(binning, &data.probabilities(), &data.classes(), data.design())
    }

    /// The position of each row's bin.
    pub(crate) fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.order.len()];
        self.members().enumerate().for_each(|(bin, rows)| rows.iter().for_each(|&row| positions[row] = bin));
        positions
    }

    /// Writes what a row adds to the gaps of its bin.
    pub(crate) fn terms(point: &[f64], class: usize, out: &mut [Term]) {
        let first = usize::from(point.len() == 1);
        (first..).zip(point).zip(out).for_each(|((k, &p), out)| *out = Term::event(k == class, p));
    }

    /// The bins with their noise, unless they are too many for that.
    pub(crate) fn gaps(&self, points: &[&[f64]], classes: &[usize]) -> Result<Option<Gaps>> {
        if self.means.len() > Gaps::MOST {
            return Ok(None);
        }
        let mut gaps = Gaps::new(self.width);
        self.map(classes, |bin| gaps.push(bin));
        if self.design.is_plain() {
            return Ok(Some(gaps));
        }
        let positions = self.positions();
        let fill = |row: usize, out: &mut [Term]| {
            Self::terms(points[row], classes[row], out);
            positions[row]
        };
        Ok(Some(gaps.under(self.design.sums(points.len(), self.ends.len(), self.width, &fill)?)))
    }

    /// The rows of each bin.
    pub(crate) fn members(&self) -> impl Iterator<Item = &[usize]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.order[std::mem::replace(start, end)..end]))
    }

    fn count(&self, rows: &[usize]) -> usize {
        self.design.count(rows.iter().copied())
    }

    pub(crate) fn sparsity(&self) -> Option<String> {
        Self::if_sparse(&Vec::from_iter(self.members().map(|rows| self.count(rows))))
    }

    /// What to tell the user, if most of the bins that hold so many rows hold one.
    pub(crate) fn if_sparse(counts: &[usize]) -> Option<String> {
        let single = counts.iter().filter(|&&count| count == 1).count();
        let bins = counts.len();
        (2 * single > bins && bins > 1).then(|| {
            format!("{single} of {bins} bins hold one row, so this is mostly noise and cannot rank models")
        })
    }

    /// `f` of each bin, given every row's outcome.
    pub(crate) fn map<T>(&self, classes: &[usize], mut f: impl FnMut(Bin<'_>) -> T) -> Vec<T> {
        let mut frequency = vec![0.0; self.width];
        let summarise = |((members, prediction), &weight): ((&[usize], &[f64]), &f64)| {
            frequency.fill(0.0);
            match (self.width, self.design.all_weights()) {
                (1, None) => frequency[0] = members.iter().map(|&row| classes[row]).sum::<usize>() as f64,
                (1, Some(weights)) => {
                    frequency[0] = members.iter().map(|&row| weights[row] * classes[row] as f64).sum()
                }
                _ => members.iter().for_each(|&row| frequency[classes[row]] += self.design.weight(row)),
            }
            frequency.iter_mut().for_each(|hits| *hits /= weight);
            f(Bin { count: self.count(members), weight, prediction, frequency: &frequency })
        };
        self.members().zip(self.means.chunks(self.width)).zip(&self.weights).map(summarise).collect()
    }
}

/// The indices in the order of their keys; by counting, where the keys are small enough.
fn order_by(keys: &[usize]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    let largest = keys.iter().copied().max().unwrap_or(0);
    if largest > 4 * keys.len() {
        order.sort_by_key(|&index| keys[index]);
        return order;
    }
    let mut next = vec![0; largest + 2];
    keys.iter().for_each(|&key| next[key + 1] += 1);
    (0..=largest).for_each(|key| next[key + 1] += next[key]);
    for (index, &key) in keys.iter().enumerate() {
        order[next[key]] = index;
        next[key] += 1;
    }
    order
}
