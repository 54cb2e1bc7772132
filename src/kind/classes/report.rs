//! What a report shows and says of classes.

use std::sync::Arc;

use super::super::errors::{self, Bins, ece};
use super::super::sums::{ByKind, Sums};
use super::super::{Contents, Remedy, Reported, Summary, Surprise, Unseen, Worded, kernel_error, scores};
use super::{ClassSums, Classified};
use crate::ability::Classes;
use crate::base::flag::flag;
use crate::base::number::{counted, percent};
use crate::binning::{EqualEvents, EqualMass, SquaredEuclidean};
use crate::context::Context;
use crate::design::Census;
use crate::diagram::figure::{Diagram, Figure};
use crate::diagram::{Reliability, is_rare};
use crate::estimator::Estimate;
use crate::family::Bernoulli;
use crate::finding::{Finding, FindingKind};
use crate::method::jobs;
use crate::method::tokens;
use crate::options::{BinOptions, Config};
use crate::score::Decomposition;
use crate::view::{AllRows, View};
use crate::{Dataset, Error, Result};

/// Bins that the report chooses: at most so many, each with the usual five expected events, or with a hundred rows.
const MOST_BINS: usize = 10;
const BIN_EVENTS: f64 = 5.0;
const BIN_ROWS: usize = 100;
/// The most probabilities that are redrawn for the range of the calibration term: of all rows, and of a sample, whose
/// report is to be quick.
const REDRAWN: [usize; 2] = [10_000_000, 1_000_000];
/// Under a design the bins of more classes are too sparse to follow.
const DESIGNED: usize = 4;
/// Where none of n rows had an event, its chance can still be this over n (the rule of three).
const UNSEEN_EVENTS: f64 = 3.0;
/// So many classes may be tokens.
const VOCABULARY: usize = 100;
/// Fewer bins could not show a bend.
const FEWEST_BINS: usize = 3;

/// For a rare event, unless the user chose others: bins that expect equally many events.
fn bins_for_rare(view: &View<'_>, context: &Context<'_>) -> Option<(Dataset<Bernoulli>, EqualEvents)> {
    let is_free = !view.is_finite() && !context.options.bins.has_edges();
    let data = view.binary("", &context.silent()).ok().filter(|data| is_free && is_rare(data))?;
    let events: f64 =
        data.predictions().iter().zip(0..).map(|(p, row)| p.p() * data.design().copies(row) as f64).sum();
    Some((data, EqualEvents::new(((events / BIN_EVENTS) as usize).clamp(FEWEST_BINS, MOST_BINS))))
}

fn events(data: &Dataset<Bernoulli>) -> usize {
    (0..data.len()).filter(|&row| data.targets()[row]).map(|row| data.design().copies(row)).sum()
}

fn totals(data: &Dataset<Bernoulli>) -> [Estimate; 3] {
    let n = data.len();
    let design = data.design();
    [
        Estimate::plain("events", events(data) as f64, n),
        Estimate::plain("observed-rate", design.mean(n, |row| data.targets()[row].into()), n),
        Estimate::plain("predicted-rate", design.mean(n, |row| data.predictions()[row].p()), n),
    ]
}

/// Without the risks of exactly 0 or 1, which have no log odds, unless those are all.
fn uncertain<'a>(view: &View<'a>, context: &Context<'_>) -> Result<View<'a>> {
    let data = view.binary("", &context.silent())?;
    let (kept, certain): (Vec<usize>, Vec<usize>) =
        (0..data.len()).partition(|&row| data.predictions()[row].log_odds().is_finite());
    if kept.is_empty() || certain.is_empty() {
        return Ok(view.clone());
    }
    let rows = counted(data.design().count(certain.into_iter()), "row");
    context.assume(format!(
        "the slope, the intercept and the curve leave out {rows} with a risk of exactly 0 or 1"
    ));
    view.holding(data.into()).select(&kept)
}

/// Whether an event's predictions missed whose probabilities round to 0 or 1, though their logits are finite. The cells
/// tie those.
fn has_saturated_misses(view: &View<'_>, sums: &Sums) -> bool {
    let events = view.all_rows.as_ref().and_then(|rows| rows.classes.get(&1));
    view.names.len() == 2
        && sums.scores.iter().all(|score| score.infinite() == 0)
        && events.is_some_and(|events| events.iter().any(|(p, &occurred)| p.p() == f64::from(!occurred)))
}

impl<'s, 'a> Classified<'s, 'a> {
    /// Whether a prediction is one number.
    fn is_event(&self) -> bool {
        matches!(self.classes, Classes::Binary(_))
    }

    fn sums(&self) -> Option<(&'s ClassSums, &'s Census)> {
        let all = self.subject.sums?;
        let ByKind::Classes(sums) = &all.own else { return None };
        Some((sums, all.census()))
    }

    /// The view. If it is a sample, it shows all rows wherever one event's narrow cells can stand for them.
    fn of_all_rows(&self, named: &[usize]) -> View<'a> {
        let view = self.subject.view;
        let Some((sums, census)) = self.sums() else { return view.clone() };
        let followed = |class: usize| Some((class, sums.of_class(class)?.compact(census)));
        let classes = if sums.count == 2 { &[1] } else { named };
        let all = AllRows {
            confidence: sums.confidence().map(|risks| risks.compact(census)),
            classes: classes.iter().copied().filter_map(followed).collect(),
        };
        let event = all.classes.get(&1).filter(|_| self.is_event());
        let mut view = event.map_or_else(|| view.clone(), |data| view.holding(data.clone().into()));
        view.all_rows = Some(Arc::new(all));
        view
    }

    fn errors(&self, view: &View<'_>, findings: &[Finding], context: &Context<'_>) -> Result<Vec<Estimate>> {
        let usual = if self.is_event() {
            let rare = bins_for_rare(view, context).map(|(_, bins)| bins);
            let bins: Bins<'_> = &|options| rare.map_or_else(|| options.binning(), |bins| Box::new(bins));
            ece(view, ["ece", "ECE", ""], bins, context)?
        } else {
            ece(
                &view.through("confidence", 0)?,
                ["confidence-ece", "confidence ECE", ""],
                &BinOptions::binning,
                context,
            )?
        };
        let count = (self.subject.rows() / BIN_ROWS).clamp(2, MOST_BINS);
        let bins: Bins<'_> = &|_| Box::new(EqualMass::new(count));
        errors::in_order(vec![usual], findings, |finding| {
            let (view, key, label) = match finding.index {
                _ if self.is_event() => (view.clone(), "equal-mass-ece", "equal-mass ECE".into()),
                Some(class) => {
                    (view.of_class(class)?, "class-ece", format!("ECE of class {}", view.names[class]))
                }
                None => {
                    (view.through("confidence", 0)?, "equal-mass-ece", "equal-mass confidence ECE".into())
                }
            };
            ece(&view, [key, &label, ""], bins, context).map(Some)
        })
    }

    fn add_measures(&self, contents: &mut Contents, view: &View<'_>, context: &Context<'_>) -> Result<()> {
        let quiet = context.silent();
        if view.names.len() == 2 {
            contents.measures.extend(totals(&view.binary("", context)?));
            // A perfect ensemble has no slope of 1.
            let fitted: &[&str] = if view.is_finite() { &[] } else { &["slope", "intercept"] };
            contents.add_measure(jobs::named(view, "oe-ratio", &quiet))?;
            for name in fitted {
                contents.add_measure(jobs::named(&uncertain(view, context)?, name, &quiet))?;
            }
            contents.add_measure(jobs::named(view, "auc", &quiet))?;
        }
        contents.measures.iter_mut().for_each(|measure| measure.n = self.subject.rows());
        let Some(sums) = self.subject.sums else {
            return contents.add_measure(jobs::named(view, "skill", &quiet));
        };
        if has_saturated_misses(view, sums) {
            contents.measures.retain(|measure| measure.key.as_deref() != Some("auc"));
            let cause = "the AUC, the slope and the intercept of so large logits need all rows";
            contents.left_out = Some(Error::degenerate(format!("{cause}, as with {}", flag("redraw-all"))));
        }
        contents.add_measure(sums.scores[0].skill(if self.is_event() { 0.5 } else { 1.0 }, sums.census()))
    }

    /// The Brier score in its parts, as the estimate of that name gives it.
    fn decomposition(&self, view: &View<'_>, context: &Context<'_>) -> Result<Decomposition> {
        let mut parts = jobs::decomposition(view, None, context)?;
        if let Some(sums) = self.subject.sums.filter(|_| self.is_event()) {
            // The cells lack only what the predictions vary within them.
            let value = sums.scores[0].mean();
            parts = Decomposition {
                n: sums.rows(),
                value,
                remainder: parts.remainder + value - parts.value,
                ..parts
            };
        }
        // An ensemble's bins are those of its pools.
        let is_beyond = !view.data.design().is_plain()
            && (view.names.len() > DESIGNED || view.is_finite() || context.options.bins.count.is_given());
        let is_slow = view.data.len() * view.names.len() > REDRAWN[usize::from(self.subject.sums.is_some())];
        if is_beyond || is_slow || context.options.bins.binning().uses_outcomes() {
            return Ok(parts);
        }
        // The calibration term is the ECE by this divergence.
        let term = errors::with_range(view, &BinOptions::binning, |_| Box::new(SquaredEuclidean), context)?;
        Ok(Decomposition { calibrated_range: term.calibrated_range, ..parts })
    }

    fn add_figures(
        &self,
        contents: &mut Contents,
        view: &View<'_>,
        named: &[usize],
        first: Option<&Finding>,
        context: &Context<'_>,
    ) -> Result<()> {
        let quiet = context.silent();
        contents.figures.push(match bins_for_rare(view, context) {
            Some((data, bins)) => {
                view.titled("Reliability", Diagram::Reliability(Reliability::new(&data, bins)?))
            }
            None => view.figure(Some("reliability"), if view.is_finite() { context } else { &quiet })?,
        });
        if view.names.len() == 2 {
            if contents.measures.iter().any(|measure| measure.key.as_deref() == Some("slope")) {
                let curve = uncertain(view, context)?.spline_figure(&contents.measures, &quiet);
                let curve = contents.if_possible(curve)?;
                contents.figures.extend(curve);
            }
            contents.figures.push(view.figure(Some("decision"), &quiet)?);
        } else {
            let simplex = view.figure(Some("simplex"), &Context::new(&Config::default()))?;
            contents.figures.push(self.subject.of_rows(simplex));
            contents.sampled.push("the three-class diagram");
        }
        self.add_classes(contents, view, named, first, context)?;
        if view.data.design().is_series() {
            contents.figures.push(view.figure(Some("timeline"), &quiet)?);
        }
        Ok(())
    }
}

impl Reported for Classified<'_, '_> {
    fn contents(&self, findings: &[Finding], context: &Context<'_>) -> Result<Contents> {
        let named = self.subject.view.worst_classes(findings.iter().filter_map(|finding| finding.index));
        let view = &self.of_all_rows(&named);
        let mut contents = Contents { sampled: vec!["the SKCE"], ..Contents::default() };
        if self.subject.rows() > 1 {
            self.add_measures(&mut contents, view, context)?;
        }
        contents.errors = self.errors(view, findings, context)?;
        contents.decomposition = Some(self.decomposition(view, context)?);
        contents.sampled.extend((!self.is_event()).then_some("the Brier score's parts"));
        self.add_figures(&mut contents, view, &named, findings.first(), context)?;
        contents.errors.extend(kernel_error::if_enough(self.subject, context)?);
        (contents.scores, contents.zero_probability) = scores::scores(self.subject, context)?;
        if view.names.len() >= VOCABULARY && self.subject.rows() > 1 {
            let loss = contents.scores.iter().find(|score| score.key.as_deref() == Some("log-loss"));
            loss.map(tokens::of_log_loss)
                .into_iter()
                .try_for_each(|measure| contents.add_measure(Ok(measure)))?;
            contents.add_measure(jobs::named(view, "set-coverage", &context.silent()))?;
            contents.sampled.push("the sets' coverage");
        }

        if self.sums().is_some_and(|(sums, _)| sums.count == 2) {
            context.assume(
                "the slope, the intercept, the AUC and the curves take the predictions in narrow cells",
            );
        }
        Ok(contents)
    }

    fn headline(&self, findings: &[Finding], context: &Context<'_>) -> Result<Estimate> {
        let named = Vec::from_iter(findings.first().and_then(|finding| finding.index));
        Ok(self.errors(&self.of_all_rows(&named), findings, context)?.remove(0))
    }

    fn diagram(&self, context: &Context<'_>) -> Result<Option<Figure>> {
        self.of_all_rows(&[]).figure(Some("reliability"), context).map(Some)
    }

    fn summary(&self, context: &Context<'_>) -> Result<Summary> {
        let event = self.of_all_rows(&[]).binary("", context).ok();
        Ok(Summary {
            scores: scores::scores(self.subject, context)?.0,
            coverage: Vec::new(),
            events: event.map(|data| events(&data)),
        })
    }

    fn surprises(&self) -> Result<Option<Vec<Surprise>>> {
        let classes = &self.classes;
        let of_row = |row: usize| match classes.probability(row, classes.outcome(row)) {
            // Chances tie where they underflow.
            0.0 => {
                let log = classes.log_probability(row, classes.outcome(row));
                Surprise { chance: log.exp(), distance: -log }
            }
            chance => Surprise { chance, distance: 0.0 },
        };
        Ok(Some((0..classes.len()).map(of_row).collect()))
    }
}

impl Worded for Classified<'_, '_> {
    fn unseen(&self, errors: f64, worth: f64, _: &Context<'_>) -> Result<Unseen> {
        let summed = self
            .sums()
            .and_then(|(sums, census)| Some(sums.confidence().or(sums.of_class(1))?.compact(census)));
        let classes = summed.map_or_else(|| self.classes.clone(), Classes::Binary);
        let confidence = |row: usize| classes.probability(row, classes.top_class(row));
        let variance = classes.design().mean(classes.len(), |row| confidence(row) * (1.0 - confidence(row)));
        let gap = percent((errors * (variance / worth).sqrt()).max(UNSEEN_EVENTS / worth).min(1.0));
        // An ensemble's faults move its shares less.
        let others = match self.subject.view.is_finite() {
            true => "for such predictions so could larger faults",
            false => "larger faults if only some do",
        };
        let text = format!(
            "a gap of about {gap} between predicted and observed frequency could go unseen even if all rows share it, and {others}"
        );
        Ok(Unseen { spread: None, text })
    }

    fn blind(&self) -> Option<&'static str> {
        self.subject.view.lone_member()
    }

    fn meaning(&self, key: &str) -> &'static str {
        match key {
            "class-ece" => "It is the mean gap between that class's probability and its frequency, in bins.",
            _ if self.is_event() => {
                "It is the mean gap between predicted probability and observed frequency, in bins; some rows can be further off."
            }
            _ => {
                "It is the mean gap between the likeliest class's probability and how often it is right, in bins; other \
                  classes can be further off."
            }
        }
    }

    fn remedy(&self, fault: FindingKind) -> Option<Remedy> {
        // A map repairs whole predictions, and not what a lens shows of them.
        let has_map = self.subject.view.aspects.is_empty();
        Some(match fault {
            FindingKind::Overconfident | FindingKind::Underconfident if has_map => {
                Remedy::Map("a temperature")
            }
            FindingKind::BiasedUp | FindingKind::BiasedDown if has_map => Remedy::Map("a shift of the odds"),
            FindingKind::BiasedUp | FindingKind::BiasedDown => Remedy::SHIFT_THE_ODDS,
            _ => return None,
        })
    }
}
