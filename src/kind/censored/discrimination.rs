//! How well risks at a horizon rank the rows.

use super::follow_up::{Exit, Fate};
use super::horizon::AtHorizon;
use crate::base::monitor::interrupt_at;
use crate::estimator::{Auc, Estimate};
use crate::numeric::tree::Tree;
use crate::{Error, Result};

/// The share of pairs of a row with the event and one without it in which the first has the higher risk (Blanche,
/// Dartigues and Jacqmin-Gadda 2013).
pub(super) fn auc(at: &AtHorizon<'_>) -> Result<Estimate> {
    at.check_both("the AUC")?;
    let mut masses = vec![[0.0; 2]; at.ranking.count];
    for (row, y, weight) in at.weighing.known() {
        masses[at.ranking.level(row)][usize::from(y)] += weight;
    }
    let totals = [0, 1].map(|y| masses.iter().map(|mass| mass[y]).sum::<f64>());
    // For a row of each level and outcome, the share of the other outcome that it is rightly ranked against.
    let place = |below: &mut [f64; 2], mass: &[f64; 2]| {
        let middle = [0, 1].map(|y| (below[y] + mass[y] / 2.0) / totals[y]);
        *below = [below[0] + mass[0], below[1] + mass[1]];
        Some([1.0 - middle[1], middle[0]])
    };
    let placed: Vec<[f64; 2]> = masses.iter().scan([0.0; 2], place).collect();
    let value = masses.iter().zip(&placed).map(|(mass, placed)| mass[1] * placed[1]).sum::<f64>() / totals[1];
    let shares = totals.map(|total| total / at.risks.len() as f64);
    let influence = at
        .weighing
        .terms(&|row, y| (placed[at.ranking.level(row)][usize::from(y)] - value) / shares[usize::from(y)])?;
    at.estimate("AUC", value.clamp(0.0, 1.0), &influence).map(Auc::on_log_odds)
}

/// The weight of some pairs: of those that are rightly ranked, with ties as half, and of all.
type Pairs = [f64; 2];

fn add(sum: &mut Pairs, factor: f64, pairs: Pairs) {
    *sum = [sum[0] + factor * pairs[0], sum[1] + factor * pairs[1]];
}

/// One group of like risk, as time passes.
#[derive(Clone, Copy, Default)]
struct Group {
    /// Its levels, from the first up to the second.
    levels: [usize; 2],
    /// The rows under observation, and their mass.
    rows: usize,
    present: f64,
    /// The mass that would be left had none been censored.
    left: f64,
    /// The w of each row under observation.
    weight: f64,
    /// What a unit of its mass has paired with so far, but for the right pairs within the group.
    met: Pairs,
}

/// Walks through time, and pairs each event with the rows that are under observation or had a competing event.
struct Sweep<'s> {
    at: &'s AtHorizon<'s>,
    groups: Vec<Group>,
    /// By level: the mass under observation.
    present: Tree,
    /// By level: the events so far, as the rows of their own group met them.
    met: Tree,
    /// By level: the weighted events so far, and competing events.
    ended: [Tree; 2],
    /// Those that each row is part of.
    pairs: Vec<Pairs>,
}

/// The mass from the first of these levels up to `level`, which counts half; and the mass of them all.
fn lower(tree: &Tree, [first, end]: [usize; 2], level: usize) -> Pairs {
    let before = tree.below(first);
    [(tree.below(level) + tree.below(level + 1)) / 2.0 - before, tree.below(end) - before]
}

impl<'s> Sweep<'s> {
    fn new(at: &'s AtHorizon<'s>) -> Self {
        let of_level = &at.weighing.of_level;
        let group = |(k, left): (usize, f64)| Group {
            levels: [k, k + 1].map(|k| of_level.partition_point(|&own| own < k)),
            left,
            ..Group::default()
        };
        let tree = || Tree::new(at.ranking.count);
        Self {
            at,
            groups: at.weighing.masses().into_iter().enumerate().map(group).collect(),
            present: tree(),
            met: tree(),
            ended: [tree(), tree()],
            pairs: vec![[0.0; 2]; at.risks.len()],
        }
    }

    /// The row's level, group and mass.
    fn seat(&self, row: usize) -> (usize, usize, f64) {
        let level = self.at.ranking.level(row);
        (level, self.at.weighing.of_level[level], self.at.seen.design.weight(row))
    }

    /// What the row would have paired with so far, had it been under observation throughout.
    fn met(&self, row: usize) -> Pairs {
        let (level, group, mass) = self.seat(row);
        let Group { levels, met, .. } = self.groups[group];
        let [below, all] = lower(&self.met, levels, level);
        [mass * (met[0] + all - below), mass * met[1]]
    }

    /// The events so far, as pairs with a row of this level.
    fn events_above(&self, level: usize) -> Pairs {
        let [below, all] = lower(&self.ended[0], [0, self.at.ranking.count], level);
        [all - below, all]
    }

    fn enter(&mut self, row: usize, is_late: bool) {
        let (level, group, mass) = self.seat(row);
        if is_late {
            let met = self.met(row);
            add(&mut self.pairs[row], -1.0, met);
        }
        self.present.add(level, mass);
        self.groups[group].rows += 1;
        self.groups[group].present += mass;
        self.reweigh(row);
    }

    /// Its group's weight stays as it is, for the rows that tie with it.
    fn leave(&mut self, exit: &Exit) {
        let (level, group, mass) = self.seat(exit.row);
        let met = self.met(exit.row);
        add(&mut self.pairs[exit.row], 1.0, met);
        self.present.add(level, -mass);
        let group = &mut self.groups[group];
        group.rows -= 1;
        group.present -= mass;
        if exit.fate != Fate::Censored {
            group.left = (group.left - mass * group.weight).max(0.0);
        }
    }

    fn reweigh(&mut self, row: usize) {
        let (_, group, _) = self.seat(row);
        let group = &mut self.groups[group];
        group.weight = if group.rows > 0 { group.left / group.present } else { 0.0 };
    }

    /// Returns its weight. The events so far are no partners of it; all events are added in the end.
    fn compete(&mut self, row: usize) -> f64 {
        let (level, group, mass) = self.seat(row);
        let weight = mass * self.groups[group].weight;
        let earlier = self.events_above(level);
        add(&mut self.pairs[row], -weight, earlier);
        self.ended[1].add(level, weight);
        weight
    }

    fn pair(&mut self, row: usize) {
        let (level, own, mass) = self.seat(row);
        let Group { levels, weight: w, .. } = self.groups[own];
        let weight = mass * w;
        let mut partners = [w * lower(&self.present, levels, level)[0], 0.0];
        for (k, group) in self.groups.iter_mut().enumerate() {
            let is_right = [f64::from(k < own), 1.0];
            add(&mut partners, group.weight * group.present, is_right);
            add(&mut group.met, weight * group.weight, is_right);
        }
        self.met.add(level, weight * w);
        if self.at.seen.rows.has_causes {
            add(&mut partners, 1.0, lower(&self.ended[1], [0, self.at.ranking.count], level));
            self.ended[0].add(level, weight);
        }
        add(&mut self.pairs[row], weight, partners);
    }

    /// The pairs of each row. Each pair is counted for both of its rows.
    fn run(mut self) -> Vec<Pairs> {
        let (rows, horizon) = (self.at.seen.rows, self.at.horizon);
        let (first, mut late): (Vec<usize>, Vec<usize>) =
            (0..self.pairs.len()).partition(|&row| rows.entry(row) == 0.0);
        first.into_iter().for_each(|row| self.enter(row, false));
        // A row that enters at its own time is under observation then.
        let key = |row: usize| (rows.entry(row), rows.entry(row) < rows.times[row]);
        late.sort_by(|&a, &b| key(b).0.total_cmp(&key(a).0).then(key(b).1.cmp(&key(a).1)));
        let mut competing = Vec::new();
        for (step, tied) in rows.exits().chunk_by(|a, b| a.time == b.time).enumerate() {
            interrupt_at(step);
            while let Some(row) = late.pop_if(|row| key(*row) < (tied[0].time, true)) {
                self.enter(row, true);
            }
            let of = |fate: Fate| tied.iter().filter(move |exit| exit.fate == fate);
            of(Fate::Event).chain(of(Fate::Competing)).for_each(|exit| self.leave(exit));
            if tied[0].time <= horizon {
                competing.extend(of(Fate::Competing).map(|exit| (exit.row, self.compete(exit.row))));
                of(Fate::Event).for_each(|exit| self.pair(exit.row));
            }
            of(Fate::Censored).for_each(|exit| self.leave(exit));
            tied.iter().for_each(|exit| self.reweigh(exit.row));
        }
        for (row, weight) in competing {
            let all = self.events_above(self.at.ranking.level(row));
            add(&mut self.pairs[row], weight, all);
        }
        self.pairs
    }
}

/// The same share among the pairs of an event by the horizon and a row that outlasted it (Uno et al. 2011) or had a
/// competing event before (Wolbers et al. 2014). The standard error takes the weights as known.
pub(super) fn concordance(at: &AtHorizon<'_>) -> Result<Estimate> {
    let pairs = Sweep::new(at).run();
    let [right, all] = [0, 1].map(|k| pairs.iter().map(|pairs| pairs[k]).sum::<f64>() / 2.0);
    // Rounding alone leaves less.
    if all < 1e-9 {
        return Err(Error::degenerate(
            "the concordance needs an event by the horizon, and a row that outlasts it",
        ));
    }
    let value = (right / all).clamp(0.0, 1.0);
    let scale = pairs.len() as f64 / all;
    let influence =
        |(row, pairs): (usize, &Pairs)| scale * (pairs[0] - value * pairs[1]) / at.seen.design.weight(row);
    let influence: Vec<f64> = pairs.iter().enumerate().map(influence).collect();
    at.estimate("concordance", value, &influence).map(Auc::on_log_odds)
}
