//! The search for subgroups, among single conditions on the covariates and all their pairs.
//!
//! Each subgroup's sum of residuals becomes a normal score. The largest is set against the largest that
//! normal noise gives on a sample of the rows, which has the same overlaps between subgroups.

mod cells;
mod residuals;

use cells::Cells;
pub(crate) use cells::{range_names, round_edges};
use rand::RngExt;
use rand_distr::StandardNormal;
pub(crate) use residuals::{Residuals, Shown, shares, stepped};

use crate::base::number::counted;
use crate::base::random::{Purpose, digest, subsample};
use crate::base::{check, limits, parallel};
use crate::design::{Stance, Term};
use crate::engine::Settings;
use crate::engine::normal::IMPOSSIBLE;
use crate::finding::evidence::REACH;
use crate::finding::{Condition, Finding, FindingKind};
use crate::numeric::special::poisson_root;
use crate::{Design, Generator, Result};

/// The ranges that numbers are cut into: for a test, where each more adds to the pairs that chance can pick from, and for
/// a repair.
const RANGES: [usize; 2] = [6, 10];
/// The rows whose overlaps stand for those of all, and the data sets of noise in one pass.
const SAMPLE: usize = 2000;
const LANES: usize = 64;
/// A subgroup has at least so many rows, for its score to be about normal, and one in so many of all.
const FEWEST: usize = 15;
const ONE_IN: usize = 500;
/// The standard errors by which a subgroup may stand out from the rest less than from calibration. None are left where
/// the rest is off the same way by `REST_IS_OFF`.
const SLACK: f64 = 0.6;
const REST_IS_OFF: f64 = 2.0;
/// A subgroup with a larger share of the variance leaves no rest to compare with.
const NEARLY_ALL: f64 = 0.999;
/// Among so many, some second condition always adds a little. It must add this much to the squared score.
const SECOND_CONDITION: f64 = 8.0;
/// The covariates that get a diagram.
const PROFILES: usize = 4;
/// The most subgroups that are reported, and that are looked at closely in each round.
const FOUND: usize = 3;
const CLOSELY: usize = 12;
/// With a smaller relative excess the Poisson tail is the normal one, and its formula would cancel.
const NEARLY_NORMAL: f64 = 1e-4;
/// The signs of so many residuals key the noise, so that data sets do not share it.
const KEYED: usize = 1000;

/// For each of its two sides: a covariate, and one of its conditions.
type Choice = [(usize, usize); 2];
/// With its score, and the residuals that show it.
type Found<'r> = (Choice, f64, &'r Residuals);

/// The mean residual in each cell of a covariate, and how far chance takes it.
pub(crate) struct Profile {
    pub(crate) column: String,
    pub(crate) label: String,
    pub(crate) cells: Vec<(String, [f64; 2])>,
}

pub(crate) struct Searched {
    /// Adjusted for the whole search.
    pub(crate) p_value: f64,
    pub(crate) findings: Vec<Finding>,
    pub(crate) profiles: Vec<Profile>,
    /// The fewest rows of a subgroup that was looked at.
    pub(crate) least: usize,
}

/// The normal score of a sum, by the shifted Poisson law that has its variance and its skew on that side.
fn score(sum: f64, variance: f64, skew: f64) -> f64 {
    let (z, rate) = (sum / variance.sqrt(), variance.powi(3) / (skew * skew));
    let excess = z.abs() / rate.sqrt();
    match z {
        _ if !z.is_finite() => {
            if sum == 0.0 {
                0.0
            } else {
                IMPOSSIBLE.copysign(sum)
            }
        }
        _ if excess < NEARLY_NORMAL || excess.is_nan() => z,
        _ => poisson_root(rate, excess).copysign(z),
    }
}

struct Search<'s> {
    /// The first stands for all rows.
    cells: Vec<Cells>,
    pairs: Vec<[usize; 2]>,
    design: &'s Design,
    least: usize,
    /// The rows that no finding has taken yet.
    is_free: Vec<bool>,
}

impl<'s> Search<'s> {
    fn new(n: usize, design: &'s Design, ranges: usize) -> Result<Self> {
        let count = check::at_most("the number of features", design.covariates().len(), limits::FEATURES)?;
        let mut cells = vec![Cells::whole(n)];
        cells.extend(parallel::map(count, 100.0 * (count * n) as f64, &|k| {
            Ok(Cells::new(&design.covariates()[k], ranges))
        })?);
        let pairs =
            (0..=count).flat_map(|first| (first + 1..=count).map(move |second| [first, second])).collect();
        Ok(Self { cells, pairs, design, least: (n / ONE_IN).max(FEWEST), is_free: vec![true; n] })
    }

    fn conditions(&self, choice: Choice) -> Vec<Condition> {
        let sides = choice.into_iter().filter(|side| side.0 > 0);
        sides.map(|(k, condition)| self.cells[k].conditions[condition].1.clone()).collect()
    }

    /// The strongest subgroup's score, and the subgroup: that one, or a single condition that is about as strong.
    fn best<'r>(&self, all: &'r [Residuals]) -> Result<Option<(f64, Found<'r>)>> {
        let mut found = Vec::new();
        for residuals in all {
            found.extend(self.scan(residuals)?.into_iter().map(|(choice, z)| (choice, z, residuals)));
        }
        found.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let Some(&best) = found.first() else { return Ok(None) };
        let is_enough =
            |other: &Found<'_>| other.0[0].0 == 0 && other.1.powi(2) >= best.1.powi(2) - SECOND_CONDITION;
        Ok(Some((best.1, found.into_iter().find(is_enough).unwrap_or(best))))
    }

    fn holds(&self, choice: Choice, row: usize) -> bool {
        choice.iter().all(|&(k, condition)| {
            self.cells[k].conditions[condition].0.contains(&usize::from(self.cells[k].of[row]))
        })
    }

    /// The largest score in each of `draws` data sets of pure noise.
    fn null(&self, draws: usize, seed: u64) -> Result<Vec<f32>> {
        let n = self.is_free.len();
        let rows = subsample(n, SAMPLE.min(n), seed);
        let fewest = if n > SAMPLE { (self.least * SAMPLE / n / 2).max(1) } else { self.least } as f32;
        // The first lane counts the rows.
        let parts = parallel::chunks(draws, LANES - 1, (self.pairs.len() * SAMPLE) as f64, &|draws| {
            let mut rng = Generator::keyed(seed, Purpose::Exact, draws.start as u64);
            let mut noise =
                |_| std::array::from_fn(|lane| if lane == 0 { 1.0 } else { rng.sample(StandardNormal) });
            let (noise, mut highest): (Vec<[f32; LANES]>, _) =
                (rows.iter().map(&mut noise).collect(), [0f32; LANES]);
            for &[first, second] in &self.pairs {
                crate::base::monitor::interrupt();
                self.cells[first].crossed(
                    &self.cells[second],
                    rows.iter().copied().zip(&noise),
                    |_, sums: &[f32; LANES]| {
                        let factor = if sums[0] >= fewest { sums[0].sqrt().recip() } else { 0.0 };
                        for (highest, sum) in highest.iter_mut().zip(sums) {
                            let size = sum.abs() * factor;
                            *highest = if size > *highest { size } else { *highest };
                        }
                    },
                );
            }
            Ok(highest[1..=draws.len()].to_vec())
        })?;
        Ok(parallel::join(parts))
    }

    /// The best few subgroups of the free rows, with their signed scores.
    fn scan(&self, residuals: &Residuals) -> Result<Vec<(Choice, f64)>> {
        let term = |row: usize| {
            let ([residual, variance, skew], w) =
                (residuals.rows[row], self.design.weight(row) * f64::from(self.is_free[row]));
            [
                w * residual,
                w * w * variance,
                w.powi(3) * skew.max(0.0),
                w.powi(3) * skew.min(0.0),
                w * variance,
                self.is_free[row].into(),
            ]
        };
        let terms: Vec<[f64; 6]> = (0..self.is_free.len()).map(term).collect();
        let total = |k: usize| terms.iter().map(|term| term[k]).sum::<f64>();
        // A fault that all rows share must neither pass for a subgroup's, nor add noise unnoticed.
        let (size, shared, noise) = (total(4), total(0) / total(4), total(1));
        let inflation = (terms.iter().map(|term| term[0] * term[0]).sum::<f64>() / total(1)).max(1.0);
        let of_pair = |k: usize| {
            let ([first, second], mut best) = (self.pairs[k], None::<(Choice, f64)>);
            self.cells[first].crossed(
                &self.cells[second],
                terms.iter().enumerate(),
                |[a, b], &[sum, variance, up, down, part, rows]| {
                    let to_beat = best.map_or(0.0, |best| best.1.abs());
                    if rows < self.least as f64
                        || sum * sum <= to_beat * to_beat * variance
                        || residuals.is_one_sided && sum < 0.0
                    {
                        return;
                    }
                    let skew = if sum > 0.0 { up } else { down } * inflation.powf(1.5);
                    let z = score(sum, variance * inflation, skew);
                    let contrast =
                        score(sum - shared * part, variance * inflation * (1.0 - part / size), skew)
                            * z.signum();
                    // It must stand out from the rest about as clearly, and fully so if those are off the same way.
                    let rest = (shared * size - sum) * z.signum() / (inflation * (noise - variance)).sqrt();
                    let slack =
                        if rest < REST_IS_OFF { SLACK * (1.0 - rest.max(0.0) / REST_IS_OFF) } else { 0.0 };
                    let z = z
                        .abs()
                        .min(if part < NEARLY_ALL * size { contrast + slack } else { 0.0 })
                        .max(0.0)
                        .copysign(z);
                    best = (z.abs() > to_beat).then_some(([(first, a), (second, b)], z)).or(best);
                },
            );
            Ok(best)
        };
        let mut all: Vec<(Choice, f64)> =
            parallel::map(self.pairs.len(), 5.0 * (self.pairs.len() * terms.len()) as f64, &of_pair)?
                .into_iter()
                .flatten()
                .collect();
        all.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        // The best single conditions stay in the running, as the simpler descriptions.
        let (mut singles, mut pairs): (Vec<_>, Vec<_>) = all.into_iter().partition(|found| found.0[0].0 == 0);
        singles.truncate(CLOSELY / 2);
        pairs.truncate(CLOSELY);
        singles.extend(pairs);
        if self.design.is_plain() || singles.is_empty() {
            return Ok(singles);
        }
        let sums = self.design.sums(terms.len(), 1, singles.len(), &|row, out| {
            let term = Term::new(residuals.rows[row][0], residuals.rows[row][1]);
            out.iter_mut().zip(&singles).for_each(|(out, found)| {
                *out = term.times((self.is_free[row] && self.holds(found.0, row)).into())
            });
            0
        })?;
        Ok(singles
            .into_iter()
            .zip(&sums.all)
            .map(|((choice, z), sum)| (choice, z.abs().min(sum.z().abs()).copysign(z)))
            .collect())
    }

    fn finding(&self, choice: Choice, z: f64, residuals: &Residuals) -> Option<Finding> {
        let rows: Vec<usize> =
            (0..self.is_free.len()).filter(|&row| self.is_free[row] && self.holds(choice, row)).collect();
        let conditions = self.conditions(choice);
        let place = conditions.iter().map(Condition::to_string).collect::<Vec<_>>().join(" and ");
        let overlaps = (0..self.is_free.len()).any(|row| !self.is_free[row] && self.holds(choice, row));
        let lead = if overlaps { "Outside the subgroups above, where" } else { "Where" };
        let text = |words: String| {
            format!(
                "{lead} {place} ({}): {words}. The search chose this subgroup for its gap, so the true gap is probably smaller.",
                counted(rows.len(), "row"),
            )
        };
        Some(Finding { conditions, ..residuals.finding(FindingKind::Subgroup, &rows, z, self.design, text)? })
    }

    fn profile(&self, k: usize, residuals: &Residuals) -> Result<Profile> {
        let cells = &self.cells[k];
        let sums = self.design.sums(cells.of.len(), cells.names.len(), 1, &|row, out| {
            out[0] = Term::new(residuals.rows[row][0], residuals.rows[row][1]);
            cells.of[row].into()
        })?;
        let filled = cells.names.iter().zip(&sums.all).filter(|(_, sum)| sum.weight() > 0.0);
        Ok(Profile {
            column: cells.conditions[0].1.column.clone(),
            label: residuals.label.clone(),
            cells: filled
                .map(|(name, sum)| {
                    (
                        name.clone(),
                        [sum.total(), REACH * sum.error(Stance::Calibrated)].map(|each| each / sum.weight()),
                    )
                })
                .collect(),
        })
    }
}

pub(crate) fn search(all: &[Residuals], design: &Design, settings: Settings) -> Result<Searched> {
    let (n, draws) = (all[0].rows.len(), check::draws(settings.draws)?);
    let mut this = Search::new(n, design, RANGES[0])?;
    let null = this.null(
        draws,
        digest(
            settings.seed,
            &all[0].rows.iter().take(KEYED).map(|row| f64::from(row[0] > 0.0)).collect::<Vec<_>>(),
        ),
    )?;
    let kinds: f64 = all.iter().map(|residuals| if residuals.is_one_sided { 0.5 } else { 1.0 }).sum();
    let adjusted = |z: f64| {
        (kinds.max(1.0) * (1 + null.iter().filter(|&&highest| f64::from(highest) >= z.abs()).count()) as f64
            / (draws + 1) as f64)
            .min(1.0)
    };
    let (mut searched, mut drawn) = (
        Searched { p_value: 1.0, findings: Vec::new(), profiles: Vec::new(), least: this.least },
        Vec::new(),
    );
    for _ in 0..FOUND {
        let Some((highest, (choice, z, residuals))) = this.best(all)? else { break };
        let p_value =
            adjusted(highest).max(searched.findings.last().map_or(0.0, |last: &Finding| last.p_value));
        searched.p_value = searched.p_value.min(p_value);
        if p_value > settings.level {
            break;
        }
        searched
            .findings
            .extend(this.finding(choice, z, residuals).map(|finding| Finding { p_value, ..finding }));
        for (k, _) in choice {
            if k > 0 && drawn.len() < PROFILES && !drawn.contains(&k) {
                drawn.push(k);
                searched.profiles.push(this.profile(k, residuals)?);
            }
        }
        this.is_free = (0..n).map(|row| this.is_free[row] && !this.holds(choice, row)).collect();
    }
    Ok(searched)
}

/// For a repair: the conditions of the subgroup that is furthest off, unless chance would take one of so many as far.
pub(crate) fn furthest(all: &[Residuals], design: &Design) -> Result<Option<Vec<Condition>>> {
    let this = Search::new(all[0].rows.len(), design, RANGES[1])?;
    let of_pair = |pair: &[usize; 2]| pair.map(|k| this.cells[k].names.len()).iter().product::<usize>();
    let tries = all.len() * this.pairs.iter().map(of_pair).sum::<usize>();
    let best = this.best(all)?.filter(|(z, _)| z * z > 2.0 * (tries as f64).ln());
    Ok(best.map(|(_, (choice, ..))| this.conditions(choice)))
}
