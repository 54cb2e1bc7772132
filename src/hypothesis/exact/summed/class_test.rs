//! The statistics and the faults of summed class probabilities.

use super::super::battery::Aim::{Bias, LocalBias, LocalShape, Spread};
use super::super::battery::Side::{Both, High, Low};
use super::super::describe::{self, Axis, Evidence, Frequencies, Measure, RARE, Ruler, Sums, Term, largest};
use super::super::designed::{Designed, Group, IMPOSSIBLE, wave};
use super::classes::{ClassSums, FEW};
use super::grid::Merge;
use super::risks::{Events, Risks};
use super::scores::{Scores, weighed};
use super::stretch::Scan;
use crate::Result;
use crate::ability::Classes;
use crate::design::{Census, Running};
use crate::numeric::logistic::logit;

#[derive(Clone, Copy)]
pub(super) struct Counted<'s> {
    sums: &'s ClassSums,
    census: &'s Census,
    /// The first cell of a narrow stretch that is off, and the one past it.
    stretch: Option<(Axis, [usize; 2])>,
}

fn gaps(cells: &[([f64; 2], Events)]) -> Vec<&Running> {
    cells.iter().map(|cell| &cell.1.gaps).collect()
}

impl<'s> Counted<'s> {
    pub(super) fn new(sums: &'s ClassSums, census: &'s Census) -> Self {
        Self { sums, census, stretch: None }
    }

    /// Under a design the variance of so few rows is too uncertain.
    fn scan(&mut self, axes: &[Axis], cells: &[Vec<&Running>], scores: &mut Scores<'_>) -> Group {
        let scan = self.census.is_plain().then(|| Scan::new(cells));
        let score = scan.as_ref().map(|scan| scores.add_alone(scan.score));
        self.stretch = scan.and_then(|scan| scan.stretch).map(|(k, run)| (axes[k], [run.start, run.end]));
        Group::each(LocalBias, High, 0.015, score)
    }

    /// This class in the rows of each likeliest class, or in all rows at once.
    fn column(self, class: usize) -> impl Iterator<Item = &'s Events> {
        self.sums.table.iter().skip(class).step_by(self.sums.count)
    }

    fn overall(self, risks: &Risks) -> Events {
        Events::of_all(risks.cells(self.census).iter().map(|cell| &cell.1))
    }

    fn mark_impossible(self, scores: &mut Scores<'_>, log_score: usize) {
        if self.sums.impossible.gaps.rows() > 0 {
            scores.observed[log_score] = scores.observed[log_score].max(IMPOSSIBLE);
        }
    }

    fn of_two(mut self, risks: &Risks) -> Designed<'s> {
        let (all, mut scores) = (risks.cells(self.census), Scores::new(self.census));
        let (cells, level) = (gaps(&all), vec![1.0; all.len()]);
        // The log loss less its expectation is −logit p·(y − p).
        let odds = |(_, events): &([f64; 2], Events)| {
            -logit((events.expected / events.gaps.weight()).clamp(1e-12, 1.0 - 1e-12))
        };
        let plain =
            [level, all.iter().map(odds).collect()].map(|features| (weighed(&cells, &features), features));
        let all: Vec<(Running, Vec<f64>)> = plain.into_iter().chain(scores.waves(&cells, 12, wave)).collect();
        let covariance = |j: usize, k: usize| {
            (0..cells.len()).map(|c| all[j].1[c] * all[k].1[c] * cells[c].variance()).sum()
        };
        let end = scores.add_together(&all.iter().map(|each| &each.0).collect::<Vec<_>>(), covariance).end;
        self.mark_impossible(&mut scores, 1);
        let waves = |count: usize| (2..end).take(count).collect::<Vec<_>>();
        let groups = vec![
            Group::each(Bias, Both, 0.5, [0]),
            Group::each(Spread, High, 0.13, [1]),
            Group::each(Spread, Low, 0.13, [1]),
            Group::each(LocalBias, Both, 0.08, waves(1)),
            Group::squares(LocalBias, 0.12, [waves(4)]),
            Group::squares(LocalBias, 0.08, [waves(12)]),
            self.scan(&[Axis::Probability(1)], &[cells], &mut scores),
        ];
        scores.battery(
            &all[0].0,
            groups,
            Box::new(move |_, alarms| describe::of_frequencies(&self, alarms, &[], &[])),
        )
    }

    fn of_many(mut self, confidence: &Risks) -> Designed<'s> {
        let (Self { sums, census, .. }, mut scores) = (self, Scores::new(self.census));
        let (count, along_confidence) = (sums.count, confidence.cells(census));
        let cells = gaps(&along_confidence);
        let misses = weighed(&cells, &vec![-1.0; cells.len()]);
        scores.add_together(&[&misses, &sums.log_loss.gaps], |_, _| -sums.covariance);
        self.mark_impossible(&mut scores, 1);
        let mut groups: Vec<Group> = [High, Low]
            .into_iter()
            .flat_map(|side| [Group::each(Spread, side, 0.035, [0]), Group::each(Spread, side, 0.2, [1])])
            .collect();
        let waves = scores.waves(&cells, 6, wave);
        groups.push(Group::squares(
            LocalShape,
            0.06,
            [waves.iter().map(|wave| scores.add(&wave.0)).collect()],
        ));

        let merged: Vec<Running> =
            (0..count.min(sums.each.len())).map(|class| Events::of_all(self.column(class)).gaps).collect();
        let classes: Vec<&Running> = if count <= FEW {
            merged.iter().collect()
        } else {
            sums.table.iter().map(|each| &each.gaps).collect()
        };
        let (first, together) = (scores.observed.len(), if count <= 20 { 0.2 } else { 0.08 });
        if count <= FEW {
            scores.add_together(&classes, |j, k| -sums.products[j * count + k]);
            let dense = (0..count).filter(|&class| scores.is_dense(classes[class], 1));
            groups.push(Group::squares(Bias, together, [dense.map(|class| first + class).collect()]));
        } else {
            classes.iter().for_each(|class| _ = scores.add(class));
            let overlapping = classes.iter().enumerate().map(|(class, &sum)| (sum, sums.overlap(class)));
            groups.push(scores.of_classes(Bias, together, overlapping));
        }
        let each = first..first + classes.len();
        groups.push(Group::each(Bias, Both, 0.18, each.clone()));

        let along_classes: Vec<_> = sums.each.iter().map(|risks| risks.cells(census)).collect();
        let mut along: Vec<Vec<&Running>> = along_classes.iter().map(|cells| gaps(cells)).collect();
        let waves =
            |cells: &Vec<&Running>| scores.waves(cells, 3, wave).into_iter().map(|wave| wave.0).collect();
        let waves: Vec<Vec<Running>> = along.iter().map(waves).collect();
        let by_class: Vec<Vec<usize>> =
            waves.iter().map(|waves| waves.iter().map(|wave| scores.add(wave)).collect()).collect();
        let table = || sums.table.iter().filter(|_| count <= FEW).map(|cell| &cell.gaps);
        let confusions: Vec<usize> = table().map(|cell| scores.add(cell)).collect();
        let size = |class: usize| {
            let square = |k: &usize| scores.observed[*k].powi(2);
            let confused = confusions.iter().skip(class).step_by(count).map(square).fold(0.0, f64::max);
            confused.max(by_class[class].iter().map(square).sum())
        };
        let mut regional = largest((0..by_class.len()).map(size).collect(), 3);
        let axes: Vec<Axis> = (0..along.len()).map(Axis::Probability).chain([Axis::Confidence]).collect();
        along.push(cells);
        groups.push(self.scan(&axes, &along, &mut scores));
        if let Some((Axis::Probability(class), _)) = self.stretch {
            regional.push(class);
        }
        groups.extend([
            scores.of_classes(LocalBias, 0.04, waves.iter().flatten().map(|sum| (sum, 1.0))),
            scores.of_classes(LocalBias, 0.04, table().map(|sum| (sum, 1.0))),
            Group::squares(LocalBias, 0.05, by_class),
            Group::each(LocalBias, Both, 0.04, confusions),
        ]);
        let biased = largest(scores.observed[each].iter().map(|z| z.abs()).collect(), 8);
        scores.battery(
            &misses,
            groups,
            Box::new(move |_, alarms| describe::of_frequencies(&self, alarms, &biased, &regional)),
        )
    }

    pub(super) fn battery(self) -> Option<Designed<'s>> {
        match self.sums.count {
            2 => self.sums.of_class(1).map(|risks| self.of_two(risks)),
            _ => self.sums.confidence().map(|confidence| self.of_many(confidence)),
        }
    }
}

impl Frequencies for Counted<'_> {
    fn classes(&self) -> usize {
        self.sums.count
    }

    fn sums(&self, measure: Measure) -> Option<Sums> {
        let Self { sums, census, .. } = *self;
        Some(match measure {
            Measure::Class(class) if sums.count == 2 => self.overall(sums.of_class(class)?).sums(census),
            Measure::Class(class) => Events::of_all(self.column(class)).sums(census),
            Measure::Rare(limit) => sums.rare[RARE.iter().position(|&known| known == limit)?].sums(census),
            Measure::LogLoss => (sums.impossible.gaps.rows() == 0).then(|| sums.log_loss.sums(census))?,
            Measure::Impossible => {
                let (all, found) =
                    (self.overall(sums.confidence().or(sums.of_class(1))?).gaps, &sums.impossible.gaps);
                let total = Term { weight: all.weight(), observed: found.weight(), ..Term::default() };
                Sums::of_gaps(total, found.weight(), found.rows() as f64, &all, census.is_clustered())
            }
            _ => self.overall(sums.confidence()?).sums(census),
        })
    }

    fn ruler(&self, measure: Measure, axis: Axis) -> Option<Ruler<'_>> {
        let cells = match (measure, axis) {
            (_, Axis::Probability(class)) => self.sums.of_class(class)?.cells(self.census),
            (Measure::Class(class), Axis::Likeliest(top)) => {
                let others = self
                    .column(class)
                    .enumerate()
                    .filter(|&(other, _)| other != top)
                    .map(|(_, events)| events);
                vec![([0.0; 2], Events::of_all(others)), ([1.0; 2], self.column(class).nth(top)?.clone())]
            }
            _ => self.sums.confidence()?.cells(self.census),
        };
        let cuts = self.stretch.iter().filter(|stretch| stretch.0 == axis).flat_map(|stretch| stretch.1);
        let gaps: Vec<[f64; 2]> = cuts
            .filter_map(|cut| Some([cells.get(cut.checked_sub(1)?)?.0[1], cells.get(cut)?.0[0]]))
            .collect();
        Some(Events::ruler(axis, cells, self.census).with_edges_in(&gaps))
    }

    fn by_likeliest(&self, class: usize) -> Vec<Term> {
        let all = Events::of_all(self.column(class)).gaps;
        self.column(class).map(|events| events.total().times(all.rows() as f64 / all.weight())).collect()
    }

    fn slope(&self) -> Result<Option<(Evidence, f64)>> {
        self.sums
            .of_class(1)
            .map_or(Ok(None), |risks| describe::slope(&Classes::Binary(risks.compact(self.census))))
    }
}
