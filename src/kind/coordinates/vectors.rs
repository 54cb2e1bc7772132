//! The faults of all coordinates, singly and together.

use super::amounts::Amounts;
use super::faults::{Coordinate, Errors};
use super::joint::FORMS;
use super::null::{Null, Scheme};
use crate::Result;
use crate::base::parallel;
use crate::design::{Design, Stance};
use crate::engine::{Aim, Alarm, Alarms};
use crate::finding::FindingKind::{Dependence, TooNarrow, TooWide};
use crate::finding::evidence::{Evidence, Measure, Sums, Term, Unit};
use crate::finding::fault::REGIONS;
use crate::finding::fault::{Backing, Fault, in_order};
use crate::finding::fault::{UNBIDDEN, strongest};

/// Those of the [`FORMS`].
pub(super) const MEASURES: [Measure; 3] = [Measure::Variogram, Measure::Whitened, Measure::Total];
/// Coordinates, and pairs of them, that are described at most.
const MOST: usize = 6;
/// Coordinates that are searched for regions without an alarm of their own.
const SUSPECTS: usize = 2;
/// A form must be off by this many times as much as the coordinates' own spread.
const BEYOND_SPREAD: f64 = 2.0;
/// Sums of the squares of larger ones could overflow.
const LARGEST_SQUARE: f64 = 1e140;

/// The predicted covariance of two coordinates' errors, in the unit that `Amounts` prefers.
fn covariance(null: &Null<'_>, row: usize, pair: usize, (j, k): (usize, usize)) -> f64 {
    let (d, members) = (null.dimension, null.rows.members(row));
    let points = match (&null.scheme, &members) {
        (Scheme::Sampled(all), _) => &all[row].points,
        (_, Some(members)) => members,
        _ if null.joint.is_some() => {
            let full = null.rows.normal(row).filter(|p| p.diagonal_sd().is_none());
            return full.map_or(0.0, |p| {
                p.covariance()[(j, k)] / (null.summaries[row][d + j] * null.summaries[row][d + k])
            });
        }
        _ => return null.products[row * null.products.len() / null.rows.len() + pair].into(),
    };
    let m = (points.len() / d) as f64;
    let [a, b] = [j, k].map(|k| points.chunks(d).map(|point| point[k]).sum::<f64>() / m);
    points.chunks(d).map(|point| (point[j] - a) * (point[k] - b)).sum::<f64>() / (m - 1.0).max(1.0)
        * (1.0 + 1.0 / m)
}

fn error_of_sum(design: &Design, influences: &[f64]) -> Result<f64> {
    Ok(match design.is_plain() {
        true => influences.iter().map(|each| each * each).sum::<f64>().sqrt(),
        false => design.about_mean(influences)?.error(Stance::Observed),
    })
}

fn correlation(null: &Null<'_>, pair: usize) -> Result<Evidence> {
    let ((j, k), n) = (null.pair(pair), null.rows.len());
    let unit = if matches!(null.scheme, Scheme::Normal { .. }) { Unit::Sds } else { Unit::Outcome };
    let design = null.rows.design();
    let standardised = |k: usize| -> Result<(Vec<f64>, f64)> {
        let amounts = Amounts::new(null, k)?;
        let (errors, variances): (Vec<f64>, Vec<f64>) = (0..n).map(|row| amounts.error(row, unit)).unzip();
        let mean = design.mean(n, |row| errors[row]);
        let sd = design.mean(n, |row| (errors[row] - mean).powi(2)).sqrt();
        Ok((errors.iter().map(|error| (error - mean) / sd).collect(), design.mean(n, |row| variances[row])))
    };
    let ((u, first), (v, second)) = (standardised(j)?, standardised(k)?);
    let found = design.mean(n, |row| u[row] * v[row]);
    let influences: Vec<f64> = u.iter().zip(&v).map(|(u, v)| u * v - found * (u * u + v * v) / 2.0).collect();
    let error = error_of_sum(design, &influences)?;
    let expected = design.mean(n, |row| covariance(null, row, pair, (j, k))) / (first * second).sqrt();
    let evidence = Evidence::normal(Measure::Correlation(j, k), n as f64, found, expected, error / n as f64);
    Ok(evidence.bounded(-1.0, 1.0))
}

/// The root of the mean, over the coordinates, of their squared scatters.
fn joint_scatter(null: &Null<'_>) -> Result<Evidence> {
    let mut terms = vec![Term::new(0.0, 0.0, 0.0); null.rows.len()];
    for k in 0..null.dimension {
        let amounts = Amounts::new(null, k)?;
        let measure = Measure::Scatter(amounts.units()[0]);
        let centre = amounts.centre(measure);
        let own: Vec<Term> = (0..terms.len()).map(|row| amounts.term(row, measure, centre)).collect();
        let total = null.rows.design().mean(own.len(), |row| own[row].expected);
        for (sum, own) in terms.iter_mut().zip(own).filter(|_| total > 0.0) {
            sum.add(Term {
                observed: own.observed / total,
                expected: own.expected / total,
                ..Term::default()
            });
        }
    }
    Ok(Sums::over(null.rows.design(), Measure::JointScatter, terms.into_iter())
        .evidence(Measure::JointScatter))
}

/// A sum of many squares scatters far less than one square, so its redraws say what error it has at least. Each row has its
/// value, and its mean and variance among them.
fn of_many_squares(design: &Design, measure: Measure, rows: &[[f64; 3]]) -> Result<Evidence> {
    let n = rows.len() as f64;
    let [observed, expected, variance] = [0, 1, 2].map(|k| design.mean(rows.len(), |row| rows[row][k]));
    let ratio = observed / expected;
    if !(ratio.is_finite() && ratio > 0.0) {
        return Ok(Evidence::normal(measure, n, 1.0, 1.0, f64::INFINITY));
    }
    let influences: Vec<f64> = rows.iter().map(|row| (row[0] - ratio * row[1]) / observed).collect();
    let error = (error_of_sum(design, &influences)? / n).max((variance / n).sqrt() / expected);
    Ok(Evidence::of_squares(measure, n, ratio, error))
}

/// For a long vector: the first of its forms that is off, unless a wrong spread of all coordinates explains that.
fn of_forms(null: &Null<'_>, backing: Backing<'_>) -> Result<Option<Fault>> {
    let Some(joint) = null.joint.as_ref().filter(|_| backing.own.is_some()) else { return Ok(None) };
    let n = null.rows.len();
    let of_row = |row: usize| Ok(joint.of_row(null, row)?.split_off(joint.expected.len()));
    let rows = parallel::rows(n, 100.0 * joint.pairs.len() as f64, of_row)?;
    let design = null.rows.design();
    let evidence = |k: usize, measure: Measure| {
        let own: Vec<[f64; 3]> = rows.iter().map(|row| row[k]).collect();
        let terms = own.iter().map(|&[observed, expected, _]| Term::new(observed, expected, 0.0));
        match measure {
            Measure::Total => Ok(Sums::over(design, measure, terms).evidence(measure)),
            _ => of_many_squares(design, measure, &own),
        }
    };
    let squares = evidence(FORMS.len(), Measure::JointScatter)?;
    let forms = MEASURES.into_iter().enumerate().map(|(k, measure)| evidence(k, measure));
    let forms: Vec<Evidence> = forms.collect::<Result<_>>()?;
    let fault = |form: Evidence| {
        let is_spread = squares.z.abs() > UNBIDDEN
            && form.size.ln() / squares.size.ln() > 0.0
            && form.size.ln().abs() < BEYOND_SPREAD * squares.size.ln().abs();
        backing.confirm(Dependence, form, 1.0).filter(|_| !is_spread)
    };
    Ok(strongest(forms.into_iter().filter_map(fault)))
}

fn scatter(backing: Backing<'_>, evidence: Evidence) -> Option<Fault> {
    let is_high = backing.own?.is_high;
    backing
        .confirm(if is_high { TooNarrow } else { TooWide }, evidence, 1.0)
        .filter(|_| is_high == (evidence.z > 0.0))
}

pub fn coordinates(null: &Null<'_>, alarms: &Alarms) -> Result<Vec<Fault>> {
    let suspects = alarms.suspects(Aim::is_local, SUSPECTS);
    let alarms = &alarms.all[..];
    let (d, mut faults) = (null.dimension, Vec::new());
    for alarm in alarms.iter().filter(|alarm| alarm.aim == Aim::Dependence).take(MOST) {
        let backing = Backing { own: Some(alarm), loudest: &alarms[0] };
        faults.extend(backing.confirm(Dependence, correlation(null, alarm.part)?, 1.0));
    }
    faults.extend(of_forms(null, Backing::new(alarms, |alarm| alarm.aim == Aim::JointDependence))?);
    let joint = Backing::new(alarms, |alarm| alarm.aim == Aim::JointSpread);
    let joint =
        joint.own.map(|_| joint_scatter(null)).transpose()?.and_then(|evidence| scatter(joint, evidence));
    let elsewhere = faults.iter().chain(&joint).map(|fault| fault.strength).fold(0.0, f64::max);

    let is_single =
        |alarm: &&Alarm| !matches!(alarm.aim, Aim::Dependence | Aim::JointSpread) && !alarm.is_pooled;
    let mut chosen = Vec::new();
    for k in alarms.iter().filter(is_single).map(|alarm| alarm.part).chain(suspects.iter().copied()) {
        if k < d && chosen.len() < MOST && !chosen.contains(&k) {
            chosen.push(k);
        }
    }
    for k in chosen {
        let elsewhere = faults.iter().map(|fault| fault.strength).fold(elsewhere, f64::max);
        let own = Coordinate { amounts: &Amounts::new(null, k)?, k, alarms }.faults(elsewhere);
        faults.extend(own.into_iter().map(|fault| Fault { index: (d > 1).then_some(k), ..fault }));
    }
    // An alarm that has no coordinate speaks only for the strongest fault. Any other must pass for all that was tried.
    let leading = faults.iter().map(|fault| fault.strength).fold(0.0, f64::max);
    let judged = |fault: Fault| match fault.index {
        Some(k)
            if fault.strength < leading && !alarms.iter().filter(is_single).any(|alarm| alarm.part == k) =>
        {
            let tries = if fault.parts.is_empty() { d } else { d * REGIONS };
            fault.among(tries)
        }
        _ => Some(fault),
    };
    let mut faults: Vec<Fault> = faults.into_iter().filter_map(judged).collect();
    if let Some(joint) =
        joint.filter(|joint| faults.iter().all(|own| own.kind != joint.kind || own.strength < joint.strength))
    {
        faults.retain(|own| own.kind != joint.kind);
        faults.push(joint);
    }
    // Any other fault lengthens the distances too.
    let distances = Backing::new(alarms, |alarm| (alarm.aim, alarm.part) == (Aim::Spread, d));
    if distances.own.is_some() && faults.iter().all(|fault| !fault.has_alarm) {
        let term = |row: usize| {
            Term::new(null.squared_distance(row, &null.rows.outcome(row)).min(LARGEST_SQUARE), d as f64, 0.0)
        };
        faults.extend(scatter(
            distances,
            Sums::over(null.rows.design(), Measure::Mahalanobis, (0..null.rows.len()).map(term))
                .evidence(Measure::Mahalanobis),
        ));
    }
    Ok(in_order(faults, alarms))
}
