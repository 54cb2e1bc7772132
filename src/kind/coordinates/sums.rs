//! What is summed of predictions on the real line.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::amounts::has_long_tails;
use super::members::{LeftOut, Members};
use super::moments::Moments;
use super::probes::FAR_TAILS;
use super::residuals::{ALL, MARK, SKEW, SPREAD, TABLE, TAILS};
use crate::ability::Band::{self, Above, Below};
use crate::ability::{Pits, Rows};
use crate::base::check;
use crate::base::monitor::interrupt;
use crate::binning::Gaps;
use crate::design::{Census, Running, Seat, Term};
use crate::engine::NO_CHANCE;
use crate::engine::grid::{Grid, Merge, place};
use crate::family::Univariate;
use crate::kind::batch::Detail;
use crate::kind::events::Events;
use crate::numeric::simd;
use crate::{Error, Result};

/// Every band that a finding or the report speaks of is made of these.
pub(super) const TAILS_OF: [Band; 14] = [
    Below(NO_CHANCE),
    Below(1e-4),
    Below(0.01),
    Below(0.025),
    Below(0.1),
    Below(0.25),
    Below(0.5),
    Above(0.5),
    Above(0.75),
    Above(0.9),
    Above(0.975),
    Above(0.99),
    Above(0.9999),
    Above(1.0 - NO_CHANCE),
];
/// The most slices along an axis. Under a design each takes more room.
const SLICES: usize = 300;
const SLICES_UNDER_A_DESIGN: usize = 150;
const SLICES_OF_A_SUBGROUP: usize = 100;
/// Weighted sums of the fourth powers of larger errors could overflow.
const LARGEST_ERROR: f64 = 1e62;
/// Quantiles can be slow, so only one row in so many is asked for its tails.
const ASKED: usize = 1024;

/// The rows in one cell along the predicted location or spread.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Slice {
    pub(super) residuals: [Running; SKEW],
    /// The gaps in the quarters of the PIT.
    quarters: [Running; QUARTERS],
    /// For the error e in sds and in the outcome's units, with predicted variance v: Σ e, e², e³, e⁴, v, v·e, v·e², v².
    pub(super) powers: [[f64; 8]; 2],
    /// The largest |e|, likewise.
    pub(super) largest: [f64; 2],
    /// For each of the tails: the outcomes in it, and their expectation.
    pub(super) tails: [[f64; 2]; 14],
    /// Rows whose outcome was given no chance.
    pub(super) impossible: usize,
}

/// A [`Slice`]'s powers and largest errors in one row, from two errors with their variances.
#[inline]
fn powers_of(errors: [[f64; 2]; 2]) -> ([[f64; 8]; 2], [f64; 2]) {
    let errors =
        errors.map(|[e, v]| [e.clamp(-LARGEST_ERROR, LARGEST_ERROR), v.min(LARGEST_ERROR * LARGEST_ERROR)]);
    let powers = errors.map(|[e, v]| [e, e * e, e * e * e, (e * e) * (e * e), v, v * e, v * e * e, v * v]);
    (powers, errors.map(|[error, _]| error.abs()))
}

impl Slice {
    fn add_powers(&mut self, powers: &[[f64; 8]; 2], largest: [f64; 2], weight: f64) {
        simd::add_scaled(self.powers.as_flattened_mut(), weight, powers.as_flattened());
        self.largest = [0, 1].map(|unit| self.largest[unit].max(largest[unit]));
    }

    fn add_plain(&mut self, powers: &[[f64; 8]; 2], largest: [f64; 2], tails: &[[f64; 2]; 14], weight: f64) {
        self.add_powers(powers, largest, weight);
        simd::add_scaled(self.tails.as_flattened_mut(), weight, tails.as_flattened());
    }

    /// The weight of the outcomes in a band, and its expectation.
    pub(super) fn in_band(&self, band: Band) -> [f64; 2] {
        let weight = self.residuals[0].weight();
        match band {
            Band::Outside(low, high) => {
                [0, 1].map(|k| self.in_band(Below(low))[k] + self.in_band(Above(high))[k])
            }
            Band::Within(low, high) => {
                self.in_band(Band::Outside(low, high)).map(|outside| (weight - outside).max(0.0))
            }
            tail => TAILS_OF.iter().position(|&known| known == tail).map_or([0.0; 2], |k| self.tails[k]),
        }
    }
}

impl Merge for Slice {
    fn merge(&mut self, other: &Self) {
        let sums = self
            .residuals
            .iter_mut()
            .zip(&other.residuals)
            .chain(self.quarters.iter_mut().zip(&other.quarters));
        sums.for_each(|(ours, theirs)| ours.merge(theirs));
        self.add_plain(&other.powers, other.largest, &other.tails, 1.0);
        self.impossible += other.impossible;
    }
}

/// What some row was like.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Seen {
    pub(super) mass: bool,
    pub(super) no_moments: bool,
    pub(super) no_variance: bool,
    pub(super) variance: bool,
    /// A location that is not the mean, and a spread that is not the standard deviation.
    pub(super) other_axes: [bool; 2],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LineSums {
    /// Along the location, and along the spread.
    pub(super) axes: [Grid<Slice>; 2],
    /// The residuals that the slices lack.
    pub(super) others: [Running; ALL - SKEW],
    /// Of all residuals with each other, under calibration.
    pub(super) covariances: Vec<f64>,
    pub(super) seen: Seen,
    /// Of a few rows that were probed: those with short tails, and those with long ones.
    pub(super) tails: [usize; 2],
    /// The gaps in the [`FAR_TAILS`]. Sums that were stored without these go on without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) far: Vec<Events>,
    /// Only for ensembles: along the mean and the sd of all members but one. Their two powers are of the errors that are
    /// [`LeftOut`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) left_out: Vec<Grid<Slice>>,
}

/// What follows from the PIT of a row alone.
struct Placed {
    far: [(bool, f64); FAR_TAILS.len()],
    tails: [[f64; 2]; TAILS_OF.len()],
    quarters: [Term; QUARTERS],
}

impl Placed {
    fn new(pits: &Pits, row: usize) -> Self {
        let mut quarters = [Term::default(); QUARTERS];
        pits.terms(row, false, &mut quarters);
        let tails =
            TAILS_OF.map(|tail| pits.event(row, tail)).map(|(occurred, chance)| [occurred.into(), chance]);
        Self { far: FAR_TAILS.map(|band| pits.event(row, band)), tails, quarters }
    }
}

impl LineSums {
    pub(super) fn new(census: &Census, detail: Detail, is_ensemble: bool) -> Self {
        let most = match detail {
            Detail::Subgroup => SLICES_OF_A_SUBGROUP,
            _ if census.is_plain() => SLICES,
            _ => SLICES_UNDER_A_DESIGN,
        };
        let (others, seen, tails) = Default::default();
        Self {
            axes: [Grid::new(most), Grid::new(most)],
            others,
            covariances: vec![0.0; ALL * ALL],
            seen,
            tails,
            far: vec![Events::default(); FAR_TAILS.len()],
            left_out: vec![Grid::new(most); if is_ensemble { 2 } else { 0 }],
        }
    }

    pub(super) fn is_ensemble(&self) -> bool {
        !self.left_out.is_empty()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.covariances.len() == ALL * ALL
            && [0, FAR_TAILS.len()].contains(&self.far.len())
            && [0, 2].contains(&self.left_out.len())
            && self.axes.iter().all(|grid| !grid.cells().is_empty())
    }

    /// Also notes what the prediction lacks.
    fn errors(&mut self, p: &impl Univariate, y: f64, axes: [f64; 2]) -> [[f64; 2]; 2] {
        let Some((mean, sd)) = p.mean_and_sd() else {
            self.seen.no_moments = true;
            return [[0.0; 2]; 2];
        };
        let seen = &mut self.seen;
        seen.other_axes = [seen.other_axes[0] || axes[0] != mean, seen.other_axes[1] || axes[1] != sd];
        (seen.variance, seen.no_variance) = (seen.variance || sd > 0.0, seen.no_variance || sd == 0.0);
        let in_sds = if sd > 0.0 { (y - mean) / sd } else { 0.0 };
        [[in_sds, 1.0], [y - mean, sd * sd]]
    }

    /// As `errors`. The members' own spread is too noisy to divide by.
    fn errors_of_members(&mut self, members: &Members, y: f64) -> [[f64; 2]; 2] {
        let [error, variance] = members.error(y);
        self.seen.no_variance = true;
        self.seen.variance |= members.vary();
        [[0.0, 1.0], [error, variance]]
    }

    pub(crate) fn add(
        &mut self,
        rows: &dyn Rows,
        pits: &Pits,
        seats: &[Seat],
        positions: &[usize],
    ) -> Result<()> {
        let smooth = Moments::smooth();
        let mut of_ranks = BTreeMap::new();
        let mut by_rank = BTreeMap::new();
        for (row, (&seat, &position)) in seats.iter().zip(positions).enumerate() {
            interrupt();
            let p =
                rows.line(row).ok_or_else(|| Error::unsupported("these predictions are not on the line"))?;
            let y = rows.outcome(row)[0];
            let members = self.is_ensemble().then(|| Members::new(rows.members(row).unwrap_or_default()));
            let axes =
                members.as_ref().map_or_else(|| [p.location(), p.spread()], |members| members.pooled(y));
            let has_masses = members.is_some() || pits.masses(row).next().is_some();
            axes.iter()
                .try_for_each(|&value| check::computed("the location or spread", value * 0.0).map(drop))
                .map_err(|error| error.at_row(row))?;
            let moments = match pits.rank(row) {
                Some([_, count]) => of_ranks.entry(count).or_insert_with(|| Moments::of_ranks(count)),
                None if has_masses => &Moments::of(pits, row),
                None => &smooth,
            };
            self.seen.mass |= has_masses;
            if position % ASKED == 0 && !has_masses {
                self.tails[usize::from(has_long_tails(&p))] += 1;
            }
            let mut residuals = TABLE.over(pits.observed()[row]);
            let is_impossible = residuals[TAILS] > MARK;
            residuals[TAILS] = residuals[TAILS].min(TABLE.cells[0][TAILS]);
            let add = |sums: &mut [Running], first: usize| {
                for (kind, sum) in (first..).zip(sums) {
                    sum.add(Term::new(residuals[kind].into(), moments.variance(kind)), seat);
                    sum.add_cubes(moments.cubes(kind));
                }
            };
            add(&mut self.others, SKEW);
            let Placed { far, tails, quarters } = match pits.rank(row) {
                Some(rank) => &*by_rank.entry(rank).or_insert_with(|| Placed::new(pits, row)),
                None => &Placed::new(pits, row),
            };
            for (events, &(occurred, chance)) in self.far.iter_mut().zip(far) {
                events.add(occurred, chance, seat);
            }
            simd::add_scaled(&mut self.covariances, 1.0, moments.products());
            let errors = match &members {
                Some(members) => self.errors_of_members(members, y),
                None => self.errors(&p, y, axes),
            };
            let (powers, largest) = powers_of(errors);
            let linked = if has_masses { seat.pooled(position) } else { seat };
            for (grid, value) in self.axes.iter_mut().zip(axes) {
                grid.add(value, 0, place(value), |slice| {
                    add(&mut slice.residuals, 0);
                    slice.quarters.iter_mut().zip(quarters).for_each(|(sum, &term)| sum.add(term, linked));
                    slice.add_plain(&powers, largest, tails, seat.weight);
                    slice.impossible += usize::from(is_impossible);
                });
            }
            let Some(LeftOut { axes, errors }) = members.and_then(|members| members.left_out(y, position))
            else {
                continue;
            };
            let (powers, largest) = powers_of(errors);
            for (grid, value) in self.left_out.iter_mut().zip(axes) {
                grid.add(value, 0, place(value), |slice| {
                    add(&mut slice.residuals[..=SPREAD], 0);
                    slice.add_powers(&powers, largest, seat.weight);
                });
            }
        }
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.axes.iter_mut().zip(&other.axes).for_each(|(ours, theirs)| ours.merge(theirs));
        self.left_out.iter_mut().zip(&other.left_out).for_each(|(ours, theirs)| ours.merge(theirs));
        self.others.iter_mut().zip(&other.others).for_each(|(ours, theirs)| ours.merge(theirs));
        simd::add_scaled(&mut self.covariances, 1.0, &other.covariances);
        self.far.truncate(other.far.len());
        self.far.iter_mut().zip(&other.far).for_each(|(ours, theirs)| ours.merge(theirs));
        let (ours, theirs) = (self.seen, other.seen);
        self.seen = Seen {
            mass: ours.mass || theirs.mass,
            no_moments: ours.no_moments || theirs.no_moments,
            no_variance: ours.no_variance || theirs.no_variance,
            variance: ours.variance || theirs.variance,
            other_axes: [0, 1].map(|k| ours.other_axes[k] || theirs.other_axes[k]),
        };
        self.tails = [0, 1].map(|k| self.tails[k] + other.tails[k]);
    }

    pub(super) fn overall(&self) -> Slice {
        Slice::of_all(self.axes[0].cells().iter().map(|cell| &cell.sums))
    }

    /// The share of the outcomes in a band of the report, and its expectation.
    pub(crate) fn share(&self, band: Band) -> [f64; 2] {
        let all = self.overall();
        all.in_band(band).map(|weight| weight / all.residuals[0].weight())
    }

    /// The quarters of the PIT within about the fifths of the location, for axis 0, or of the spread.
    pub(crate) fn local_gaps(&self, axis: usize, census: &Census) -> Gaps {
        let (mut fifths, mut below) = (<[[Running; QUARTERS]; FIFTHS]>::default(), 0);
        for cell in self.axes[axis].cells() {
            let (quarters, rows) = (&cell.sums.quarters, cell.sums.quarters[0].rows());
            let fifth = &mut fifths[(FIFTHS * (below + rows / 2) / census.rows().max(1)).min(FIFTHS - 1)];
            fifth.iter_mut().zip(quarters).for_each(|(ours, theirs)| ours.merge(theirs));
            below += rows;
        }
        let filled: Vec<Running> = fifths.into_iter().flatten().filter(|sum| sum.rows() > 0).collect();
        Gaps::of_running(&[1.0 / QUARTERS as f64; QUARTERS], &filled, census.is_clustered())
    }
}

/// The sets of rows along one axis, and the cells of the PIT in each.
pub(super) const FIFTHS: usize = 5;

pub(super) const QUARTERS: usize = 4;
