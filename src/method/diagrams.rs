//! Diagrams by name.

use crate::ability::Pits;
use crate::base::flag::flag;
use crate::context::Context;
use crate::diagram::figure::{Diagram, Figure};
use crate::diagram::{Chart, PitDiagram, Reliability, Simplex};
use crate::engine::largest;
use crate::estimator::Estimate;
use crate::family::Bernoulli;
use crate::options::BinningName;
use crate::view::View;
use crate::view::data::Data;
use crate::{Dataset, Generator, Result};

/// The classes that get a panel each.
const PANELS: usize = 4;
/// They are chosen by their gaps in so many equal bins, on at most so many probabilities.
const BINS: usize = 10;
const READ: usize = 5_000_000;
const SPLINE: &str = "Calibration curve";

impl View<'_> {
    /// The `named` classes, and then those whose frequencies are the most standard errors off: a few in all.
    pub(crate) fn worst_classes(&self, named: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut scores = Vec::new();
        if let Some(classes) = self.data.as_classes().filter(|classes| classes.count() > 2) {
            let mut sums = vec![[[0.0; 2]; BINS]; classes.count()];
            for row in (0..classes.len()).step_by((classes.len() * classes.count()).div_ceil(READ).max(1)) {
                let (weight, outcome) = (classes.design().weight(row), classes.outcome(row));
                for (class, (sums, &p)) in sums.iter_mut().zip(classes.row(row)).enumerate() {
                    let [gap, variance] = &mut sums[((p * BINS as f64) as usize).min(BINS - 1)];
                    *gap += weight * (f64::from(class == outcome) - p);
                    *variance += weight * weight * p * (1.0 - p);
                }
            }
            // One row's surprise must not outweigh a fault of many.
            let score = |bins: &[[f64; 2]; BINS]| {
                bins.iter().map(|[gap, variance]| gap * gap / (variance + 1.0)).sum()
            };
            scores = sums.iter().map(score).collect();
        }
        let mut worst = Vec::new();
        // Stored totals may have lost their names.
        for class in named.chain(largest(scores, PANELS)).filter(|&class| class < self.names.len()) {
            worst.extend((worst.len() < PANELS && !worst.contains(&class)).then_some(class));
        }
        worst
    }

    /// The diagrams of these classes, a panel each.
    pub(crate) fn class_panels(&self, figures: &[(usize, Figure)]) -> Option<Figure> {
        let panels: Vec<_> =
            figures.iter().map(|(class, figure)| (self.names[*class].as_str(), figure)).collect();
        let (title, note) = match self.names.len() {
            count if count == panels.len() => {
                ("Each class against the rest".into(), "The worst class comes first.")
            }
            count => (
                format!("The {} worst of {count} classes", panels.len()),
                "Each class is set against the rest. These were chosen for standing out, as some do by chance.",
            ),
        };
        Figure::grid(title, &panels, note)
    }

    fn of_worst_classes(&self, kind: &str, context: &Context<'_>) -> Result<Figure> {
        let classes = if self.names.len() == 2 { vec![1, 0] } else { self.worst_classes(std::iter::empty()) };
        let of_class = |class: usize| Ok((class, self.of_class(class)?.figure(Some(kind), context)?));
        let figures = classes.into_iter().map(of_class).collect::<Result<Vec<_>>>()?;
        self.class_panels(&figures).ok_or_else(|| self.refuse(&format!("the {kind} diagram")))
    }

    /// The calibration figure of one event, whose `measures` are known.
    pub(crate) fn spline_figure(&self, measures: &[Estimate], context: &Context<'_>) -> Result<Figure> {
        let chart = Chart::spline_beside(&self.binary("the spline diagram", context)?, measures)?;
        Ok(self.titled(SPLINE, Diagram::Chart(chart)))
    }

    pub(crate) fn titled(&self, kind: &str, diagram: Diagram) -> Figure {
        // The title says it already.
        let is_plain_pit = self.is_pit && matches!(diagram, Diagram::Pit(_));
        let aspects = &self.aspects[..self.aspects.len() - usize::from(is_plain_pit)];
        Figure {
            title: if aspects.is_empty() { kind.into() } else { format!("{kind}: {}", aspects.join(", ")) },
            diagram,
        }
    }

    /// For a view on the line, or one coordinate `k` of others.
    pub(crate) fn pit_figure(&self, pits: &Pits, k: Option<usize>, context: &Context<'_>) -> Result<Figure> {
        let diagram = Diagram::Pit(PitDiagram::of(
            pits,
            self.data.design(),
            context.options.bins.count(),
            context.seed,
        )?);
        Ok(self.titled_pit(diagram, k))
    }

    /// Of coordinate k, if there are several.
    pub(crate) fn titled_pit(&self, diagram: Diagram, k: Option<usize>) -> Figure {
        let mut view = self.clone();
        view.aspects.extend(k.map(|k| format!("coordinate {k}")));
        view.aspects.extend(self.data.rows().is_ensemble().then(|| "rank among the members".into()));
        view.titled("PIT", diagram)
    }

    /// The diagram of this kind, through whichever lens makes the predictions fit it.
    pub(crate) fn figure(&self, kind: Option<&str>, context: &Context<'_>) -> Result<Figure> {
        self.check_whole(&format!("the {} diagram", kind.unwrap_or_default()))?;
        let reduced_to_three = self.data.classes() == Some(3)
            && !self.classwise
            && !self.aspects.is_empty()
            && !context.options.method.lens.is_empty();
        let kind = kind.unwrap_or(match self.data.classes() {
            _ if reduced_to_three => "simplex",
            Some(_) => "reliability",
            None => "pit",
        });
        let through = |lens: &str| {
            context.assume(format!("the diagram looks through the lens {lens}"));
            self.through(lens, context.seed)?.figure(Some(kind), context)
        };
        let of_event = |title: &str, chart: fn(&Dataset<Bernoulli>) -> Result<Chart>| {
            if self.names.len() > 2 && kind != "decision" {
                return through("confidence");
            }
            let view = if kind == "decision" { self } else { &self.pooled(context)? };
            Ok(self.titled(
                title,
                Diagram::Chart(chart(&view.binary(&format!("the {kind} diagram"), context)?)?),
            ))
        };
        match (kind, &self.data) {
            _ if self.classwise && kind != "simplex" => self.of_worst_classes(kind, context),
            _ if self.classwise => Err(self
                .refuse("this diagram")
                .with_hint(format!("choose one class, as with {}", flag("lens").set("class:NAME")))),
            ("spline", _) => of_event(SPLINE, Chart::spline),
            ("smooth", _) => of_event("Smooth reliability", Chart::smooth),
            ("cumulative", _) => of_event("Cumulative differences", Chart::cumulative),
            ("decision", _) => of_event("Decision curve", Chart::decision),
            ("rootogram", _) if self.has_counts() => {
                let data = self.data.rows().on_the_line().ok_or_else(|| self.refuse("a rootogram"))?;
                Ok(self.titled("Rootogram", Diagram::Chart(Chart::rootogram(&data)?)))
            }
            ("timeline", Data::Listed(_)) if self.names.len() > 2 => through("confidence"),
            ("timeline", Data::Other(_)) if self.data.rows().dimension() == 1 => {
                let chart = Chart::pits_in_time(&self.pits(0, context)?, self.data.design(), self.has_dates);
                Ok(self.titled("PIT over time", Diagram::Chart(chart)))
            }
            ("timeline", Data::Binary(_) | Data::Listed(_)) => {
                let chart = Chart::events_in_time(&self.binary("", context)?, self.has_dates);
                Ok(self.titled("Over time", Diagram::Chart(chart)))
            }
            ("reliability", Data::Binary(_)) if self.is_finite() && !self.data.design().is_plain() => {
                self.pooled(context)?.figure(Some(kind), context)
            }
            ("reliability", Data::Binary(able)) => {
                let exchanged = |rng: &mut Generator| match self.redrawn(rng)?.data {
                    Data::Binary(able) => Ok(able.data),
                    _ => Err(self.refuse("a reliability diagram")),
                };
                let diagram = if self.is_finite() {
                    context.assume(
                        "the bars show a perfect ensemble of this size, which does not follow the diagonal",
                    );
                    Reliability::against(
                        &able.data,
                        &context.options.bins.binning(),
                        &exchanged,
                        context.seed,
                    )?
                } else {
                    Reliability::seeded(&able.data, &context.options.bins.binning(), context.seed)?
                };
                Ok(self.titled("Reliability", Diagram::Reliability(diagram)))
            }
            ("reliability", Data::Listed(_)) => through("confidence"),
            ("simplex", Data::Listed(_)) if self.is_finite() => {
                self.pooled(context)?.figure(Some(kind), context)
            }
            ("simplex", Data::Listed(able)) if self.names.len() == 3 => {
                let mut simplex =
                    if matches!(context.options.bins.binning.get(), None | Some(BinningName::Uniform)) {
                        Simplex::new(&able.data, context.options.bins.count.get().unwrap_or(5))?
                    } else {
                        Simplex::binned(&able.data, context.options.bins.binning())?
                    };
                simplex.classes.clone_from_slice(&self.names);
                Ok(self.titled("Three classes", Diagram::Simplex(simplex)))
            }
            ("simplex", Data::Listed(_)) => through("top-2"),
            ("pit", Data::Other(any)) if self.data.rows().dimension() == 1 && any.normal(0).is_none() => {
                self.pit_figure(&self.pits(0, context)?, None, context)
            }
            ("reliability", data) if data.vector_dimension().is_none() => {
                let [threshold, quantile] =
                    ["threshold:0", "quantile:0.9"].map(|lens| flag("lens").set(lens));
                Err(self
                    .refuse("a reliability diagram")
                    .with_hint(format!("choose an event, as with {threshold} or {quantile}")))
            }
            _ => Err(self.refuse(&format!("the {kind} diagram"))),
        }
    }
}
