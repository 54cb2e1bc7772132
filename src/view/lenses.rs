//! Lenses by name.

use std::sync::Arc;

use super::View;
use super::finite::Counts;
use super::lens::Lens;
use crate::base::names::{listed, positions_by_name};
use crate::base::number::Short;
use crate::context::Context;
use crate::lens::{Groups, Interval, Partition, Projection, Quantile};
use crate::options::{LensKind, NamedLens};
use crate::{Error, Result};

/// The lens, the names of its classes, and itself in words.
fn cells(lens: Partition) -> (Lens, Vec<String>, String) {
    let edges: Vec<String> = lens.edges().iter().map(|&edge| Short::new(edge).to_string()).collect();
    let between = edges.windows(2).map(|ends| format!("above {} up to {}", ends[0], ends[1]));
    let (first, last) = (format!("up to {}", edges[0]), format!("above {}", edges[edges.len() - 1]));
    let names = [first].into_iter().chain(between).chain([last]);
    (Lens::Partition(lens), names.collect(), format!("cells with edges at {}", listed(&edges)))
}

impl View<'_> {
    pub(crate) fn through_option(&self, context: &Context<'_>) -> Result<Self> {
        if !self.is_whole() && context.options.method.lens.is_empty() {
            return Ok(self.clone());
        }
        self.check_whole("a lens")?;
        let start = self.data.converted()?.map_or_else(|| self.clone(), Self::new);
        let view = context
            .options
            .method
            .lens
            .iter()
            .try_fold(start, |view, lens| view.through_named(lens, context.seed))?;
        if !view.aspects.is_empty() {
            context.assume(format!("lens: {}", view.aspects.join(", then ")));
        }
        Ok(view)
    }

    fn class(&self, name: &str) -> Result<usize> {
        let position = || name.trim().parse().ok().filter(|&position| position < self.names.len());
        let found = positions_by_name(&[name.trim().into()], &self.names)[0].or_else(position);
        found.ok_or_else(|| {
            Error::input(format!("there is no class {name:?}; the classes are {}", listed(&self.names)))
        })
    }

    /// Applies one lens, written as the option `lens` takes it.
    pub(crate) fn through(&self, text: &str, seed: u64) -> Result<Self> {
        self.through_named(&NamedLens::parse(text)?, seed)
    }

    fn through_named(&self, NamedLens { kind, text, argument }: &NamedLens, seed: u64) -> Result<Self> {
        self.check_whole("a lens")?;
        let refuse = || self.refuse(&format!("the lens {}", text.trim()));
        let needs_classes = matches!(
            kind,
            LensKind::Class | LensKind::Classwise | LensKind::Consecutive(_) | LensKind::Groups(_)
        );
        if self.classwise || needs_classes && self.data.classes().is_none() {
            return Err(refuse());
        }
        let event = |lens: Lens, event: String| (lens, vec![format!("not {event}"), event.clone()], event);
        let groups =
            |lens: Groups, names: Vec<String>| (Lens::Groups(lens), names, "groups of classes".into());
        let projection = |lens: Projection, aspect: String| (Lens::Projection(lens), Vec::new(), aspect);
        let (lens, names, aspect) = match *kind {
            LensKind::Classwise => {
                return Ok(Self {
                    classwise: true,
                    aspects: [&self.aspects[..], &["each class against the rest".into()]].concat(),
                    ..self.clone()
                });
            }
            LensKind::Confidence => {
                (Lens::Confidence, vec!["other".into(), "likeliest".into()], "the likeliest class".into())
            }
            LensKind::Top(k) => {
                let k = crate::base::check::at_most("k", k, self.data.classes().ok_or_else(refuse)?)?;
                (
                    Lens::TopK(k),
                    (1..=k).map(|rank| format!("rank {rank}")).chain(["the rest".into()]).collect(),
                    format!("the {k} likeliest classes"),
                )
            }
            LensKind::Class => return self.of_class(self.class(argument)?),
            LensKind::Consecutive(count) => groups(
                Groups::consecutive(self.names.len(), count)?,
                (1..=count).map(|group| format!("group {group}")).collect(),
            ),
            LensKind::Groups(ref all) => {
                let members = |group: &Vec<String>| {
                    group.iter().map(|name| self.class(name)).collect::<Result<Vec<_>>>()
                };
                let lens = Groups::new(&all.iter().map(members).collect::<Result<Vec<_>>>()?)?;
                groups(lens, all.iter().map(|group| group.join("+")).collect())
            }
            LensKind::Threshold(high) => {
                event(Lens::Interval(Interval::at_most(high)?), format!("outcome ≤ {argument}"))
            }
            LensKind::Interval(low, high) => {
                event(Lens::Interval(Interval::new(low, high)?), format!("{low} < outcome ≤ {high}"))
            }
            LensKind::Quantile(level) => {
                event(Lens::Quantile(Quantile::new(level)?), format!("outcome ≤ its {argument} quantile"))
            }
            LensKind::Pit => (
                Lens::Pit,
                Vec::new(),
                if self.data.rows().is_ensemble() { "rank among the members" } else { "PIT" }.into(),
            ),
            LensKind::Cells(count) => cells(Partition::equally_likely(
                self.data.rows().on_the_line().ok_or_else(refuse)?.predictions(),
                count,
            )?),
            LensKind::Partition(ref edges) => cells(Partition::new(edges.clone())?),
            LensKind::Coordinate(k) => {
                projection(Projection::coordinate(k), format!("coordinate {argument}"))
            }
            LensKind::Projection(ref direction) => {
                projection(Projection::new(direction.clone())?, format!("projection on ({argument})"))
            }
        };
        self.apply(&lens, names, aspect, seed)?.ok_or_else(refuse)
    }

    /// Cells that are about equally likely, whatever the order of the rows.
    pub(crate) fn in_cells(&self, count: usize) -> Result<Self> {
        let (rows, refuse) = (self.data.rows(), || self.refuse("the lens cells"));
        let sample: Option<Vec<_>> =
            rows.representative(256)?.into_iter().map(|row| rows.line(row)).collect();
        let (lens, names, aspect) =
            cells(Partition::equally_likely(&sample.ok_or_else(refuse)?, count)?.without_exact_tails());
        self.apply(&lens, names, aspect, 0)?.ok_or_else(refuse)
    }

    /// One class against the rest.
    pub(crate) fn of_class(&self, class: usize) -> Result<Self> {
        let name = &self.names[class];
        let view = self.apply(
            &Lens::Class(class),
            vec![format!("not {name}"), name.clone()],
            format!("class {name}"),
            0,
        )?;
        view.ok_or_else(|| self.refuse("the class lens"))
    }

    fn apply(&self, lens: &Lens, names: Vec<String>, aspect: String, seed: u64) -> Result<Option<Self>> {
        let locations =
            self.locations.as_ref().map(|locations| lens.apply(locations, seed)).transpose()?.flatten();
        let (aspects, is_pit) = ([&self.aspects[..], &[aspect]].concat(), matches!(lens, Lens::Pit));
        let of_all = self.all_rows.as_ref().and_then(|all| match lens {
            Lens::Confidence => all.confidence.clone(),
            Lens::Class(class) => all.classes.get(class).cloned(),
            _ => None,
        });
        let seen = of_all.map_or_else(|| lens.apply(&self.data, seed), |data| Ok(Some(data.into())))?;
        let Some(data) = seen else { return Ok(None) };
        let counts = match (&self.counts, data.as_classes()) {
            (Some((counts, since)), _) => {
                Some((Arc::clone(counts), [since, std::slice::from_ref(lens)].concat()))
            }
            // A quantile is read off the rank, which allows for the ensemble's size.
            (None, Some(shares)) if self.is_finite() && !matches!(lens, Lens::Quantile(_)) => {
                let thinned = self.data.thinned().map(|thinned| lens.apply(&thinned, seed)).transpose()?;
                let shares = thinned.flatten().and_then(|data| data.as_classes()).unwrap_or(shares);
                Some((Arc::new(Counts::new(self.data.rows(), &shares)), Vec::new()))
            }
            _ => None,
        };
        Ok(Some(Self {
            data,
            locations,
            names,
            aspects,
            classwise: false,
            is_pit,
            has_dates: self.has_dates,
            marks: None,
            quantities: self.quantities.clone(),
            labels: self.labels.clone(),
            all_rows: None,
            counts,
        }))
    }
}
