//! By one pre-rank, the rows are ensembles of numbers. Errors, pictures and the search are those of such ensembles.

use super::super::bets::{Bets, GAUGED, MOVED, Reading, by_move, moved, of_line, read_line};
use super::super::{Kind, Subject, coordinates};
use super::pre_ranks::{PreRank, PreRanks};
use crate::ability::Pits;
use crate::context::Context;
use crate::diagram::figure::Figure;
use crate::estimator::Estimate;
use crate::estimator::variational::Learned;
use crate::family::Ensemble;
use crate::finding::{Finding, FindingKind};
use crate::search::{Residuals, Shown};
use crate::view::View;
use crate::{Dataset, Result};

impl PreRanks {
    pub(super) fn pits(&self, k: usize) -> Result<Pits> {
        Pits::of_ranks(self.len(), &|row| (self.split(row, k).0.to_vec(), self.split(row, k).1))
    }

    fn line(&self, k: usize) -> Result<View<'static>> {
        let predictions = (0..self.len()).map(|row| Ensemble::new(self.split(row, k).0));
        let data = Dataset::from_results(predictions, (0..self.len()).map(|row| self.split(row, k).1))?;
        let mut view = View::new(data.under(&self.design).into());
        view.aspects.push(self.all[k].name());
        Ok(view)
    }

    fn on_the_line<T>(&self, k: usize, work: impl FnOnce(&dyn Kind) -> Result<T>) -> Result<T> {
        work(&coordinates::Coordinates(Subject { view: &self.line(k)?, sums: None }))
    }

    pub(super) fn figure(&self, k: usize, context: &Context<'_>) -> Result<Figure> {
        let figure = self.line(k)?.pit_figure(&self.pits(k)?, None, context)?;
        Ok(Figure { title: format!("Ranks by the {}", self.all[k].name()), ..figure })
    }

    /// It may be aimed at those of the findings that name this pre-rank.
    pub(super) fn error(&self, k: usize, findings: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        let name = self.all[k].name();
        let own: Vec<Finding> =
            findings.iter().filter(|finding| finding.quantity.as_ref() == Some(&name)).cloned().collect();
        let mut error = self.on_the_line(k, |line| line.headline(&own, context))?;
        let label = match &self.all[k] {
            PreRank::Energy => "rank error by distance".into(),
            PreRank::Landmark(..) => "rank error by a landmark".into(),
            _ => format!("rank error by {name}"),
        };
        for text in error.label.iter_mut().chain([&mut error.name]) {
            *text = text.replacen("rank histogram error", &label, 1);
        }
        Ok(error)
    }

    pub(super) fn learned(&self, context: &Context<'_>) -> Result<Vec<Learned>> {
        let mut all = Vec::new();
        for (k, pre_rank) in self.all.iter().enumerate() {
            let learned = self.on_the_line(k, |line| line.learned(context))?;
            all.extend(learned.into_iter().map(|each| each.at(&format!("the {}", pre_rank.name()))));
        }
        Ok(all)
    }

    pub(super) fn residuals(&self, context: &Context<'_>) -> Result<Vec<Residuals>> {
        let mut all = Vec::new();
        for (k, pre_rank) in self.all.iter().enumerate() {
            let led = |Shown { measure, rows, range, rises, words }| {
                let name = pre_rank.name();
                let words = Box::new(move |observed, predicted| {
                    format!("by the {name}, {}", words(observed, predicted))
                });
                Shown { measure, rows, range, rises, words }
            };
            for residuals in self.on_the_line(k, |line| line.residuals(context))? {
                all.push(Residuals { shown: residuals.shown.into_iter().map(led).collect(), ..residuals });
            }
        }
        Ok(all)
    }

    pub(super) fn bets(&self) -> Result<Bets<'static>> {
        let mut all = Vec::new();
        let mut gauges = Vec::new();
        for (line, pre_rank) in self.all.iter().enumerate() {
            gauges.extend(of_line(&format!("'s {}", pre_rank.name())));
            for mut bet in by_move(&format!(" of the {}", pre_rank.name()), line) {
                (bet.kind, bet.words) = match (pre_rank, bet.kind) {
                    (PreRank::Energy, FindingKind::BiasedDown) => {
                        (FindingKind::TooNarrow, "the members are too alike, or miss their outcome".into())
                    }
                    (PreRank::Energy, FindingKind::BiasedUp) => {
                        (FindingKind::TooWide, "the members are too diverse".into())
                    }
                    (PreRank::Energy, _) => {
                        (FindingKind::Shape, "outcomes lie at other distances than members do".into())
                    }
                    _ => (bet.kind, bet.words),
                };
                all.push(bet);
            }
        }
        let pits: Vec<Pits> = (0..self.all.len()).map(|k| self.pits(k)).collect::<Result<_>>()?;
        let ratios = move |row: usize, _: u64, out: &mut [f64], readings: &mut [Reading]| {
            for ((out, readings), pits) in out.chunks_mut(MOVED).zip(readings.chunks_mut(GAUGED)).zip(&pits) {
                moved(pits.observed()[row], out);
                read_line(pits.observed()[row], readings);
            }
            Ok(())
        };
        Ok(Bets::new(all, gauges, Box::new(ratios)))
    }
}
