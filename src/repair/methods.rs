//! Which methods a family's abilities allow, and the parameters that they write.

use std::sync::Arc;

use crate::base::error::Error;
use crate::context::Context;
use crate::family::{Classifier, Quantiles, Univariate};
use crate::recalibration::{ClassMap, Fit, Floored, OfQuantiles, PitMap, Recalibrator, mapped};
use crate::view::View;
use crate::view::data::{AnyFamily, Data};
use crate::{Dataset, PredictiveDistribution, Result};

/// A recalibrator with its data.
pub(super) trait Job {
    fn fit(&self) -> Result<Fit>;
    fn fit_to(&self, rows: &[usize]) -> Result<Fit>;
    fn apply(&self, fit: &Fit) -> Result<Data<'static>>;
    /// The rows that are held out, repaired.
    fn held_out(&self, seed: u64) -> Result<Data<'static>>;
}

struct Typed<D: PredictiveDistribution, R>(Dataset<D>, R);

impl<D: PredictiveDistribution, R: Recalibrator<D, Map = Fit>> Job for Typed<D, R>
where
    Dataset<R::Output>: Into<Data<'static>>,
{
    fn fit(&self) -> Result<Fit> {
        self.1.fit(&self.0)
    }

    fn fit_to(&self, rows: &[usize]) -> Result<Fit> {
        self.1.fit(&self.0.select(rows)?)
    }

    fn apply(&self, fit: &Fit) -> Result<Data<'static>> {
        Ok(mapped(&self.1, fit, &self.0)?.into())
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        Ok(self.1.held_out(&self.0, seed)?.1.into())
    }
}

/// One of a family's own maps, by its position.
struct Own<'v>(&'v dyn AnyFamily, usize);

impl Job for Own<'_> {
    fn fit(&self) -> Result<Fit> {
        self.0.fit(self.1, None)
    }

    fn fit_to(&self, rows: &[usize]) -> Result<Fit> {
        self.0.fit(self.1, Some(rows))
    }

    fn apply(&self, fit: &Fit) -> Result<Data<'static>> {
        self.0.mapped(self.1, fit)
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        self.0.held_out(self.1, seed)
    }
}

/// A file cannot hold a warped distribution, so the map of the PIT gives quantiles.
struct AsQuantiles(PitMap, Arc<[f64]>);

impl<D: Univariate> Recalibrator<D> for AsQuantiles {
    type Map = Fit;
    type Output = Quantiles;

    fn fit(&self, data: &Dataset<D>) -> Result<Fit> {
        self.0.fit(data)
    }

    fn apply(&self, fit: &Fit, prediction: &D) -> Result<Quantiles> {
        let values = PitMap::quantiles(fit, prediction)?;
        crate::base::check::size("the number of the map's levels", values.len(), self.1.len())?;
        Quantiles::new(&self.1, values)
    }

    fn honours_weights(&self) -> bool {
        true
    }
}

pub(super) type Jobs<'v> = Vec<(&'static str, Box<dyn Job + 'v>)>;

fn job<'v, D: PredictiveDistribution + 'v, R: Recalibrator<D, Map = Fit> + 'v>(
    name: &'static str,
    data: &Dataset<D>,
    recalibrator: R,
) -> (&'static str, Box<dyn Job + 'v>)
where
    Dataset<R::Output>: Into<Data<'static>>,
{
    (name, Box::new(Typed(data.clone(), recalibrator)))
}

/// The levels at which `pit` gives its quantiles.
pub(super) fn levels(view: &View<'_>, context: &Context<'_>) -> Vec<f64> {
    match (view.data.rows().levels(), context.options.input.levels.get()) {
        (Some(own), _) => own.to_vec(),
        (_, Some(levels)) => levels.clone(),
        _ => PitMap::default().levels().to_vec(),
    }
}

fn of_classes<'v, D: Classifier + 'v>(data: &Dataset<D>, is_floored: bool) -> Jobs<'v>
where
    Floored: Recalibrator<D, Map = Fit, Output = <ClassMap as Recalibrator<D>>::Output>,
    ClassMap: Recalibrator<D, Map = Fit>,
    Dataset<<ClassMap as Recalibrator<D>>::Output>: Into<Data<'static>>,
{
    let all = [
        ("temperature", ClassMap::Temperature),
        ("power", ClassMap::Power),
        ("platt", ClassMap::Platt),
        ("beta", ClassMap::Beta),
        ("isotonic", ClassMap::Isotonic),
        ("shrunken-isotonic", ClassMap::ShrunkenIsotonic),
        ("vector", ClassMap::Vector),
        ("dirichlet", ClassMap::Dirichlet),
    ];
    let count = data.predictions()[0].classes();
    let made = |(name, map)| if is_floored { job(name, data, Floored(map)) } else { job(name, data, map) };
    all.into_iter().filter(|(_, map)| map.takes(count)).map(made).collect()
}

/// From the simplest. With `is_floored`, maps of classes lift each probability of 0.
pub(super) fn jobs<'v>(view: &'v View<'_>, levels: &[f64], is_floored: bool) -> Result<Jobs<'v>> {
    let data = &view.data;
    let family = match data {
        Data::Binary(able) => return Ok(of_classes(&able.data, is_floored)),
        Data::Listed(able) => return Ok(of_classes(&able.data, is_floored)),
        Data::Other(family) => &*family.0,
    };
    let own = |(position, name)| (name, Box::new(Own(family, position)) as _);
    let mut all: Jobs<'v> = family.maps().into_iter().enumerate().map(own).collect();
    if let Some(data) = data.rows().quantiles() {
        all.push(job("pit", data, OfQuantiles(PitMap::new(levels)?)));
    } else if let Some(data) = data.rows().on_the_line() {
        all.push(job("pit", &data, AsQuantiles(PitMap::new(levels)?, levels.into())));
    }
    Ok(all)
}

/// Predictions on the line, as their quantiles.
pub(super) fn as_quantiles(data: &Data<'_>, levels: &[f64]) -> Result<Option<Data<'static>>> {
    let (Some(line), levels) = (data.rows().on_the_line(), Arc::<[f64]>::from(levels)) else {
        return Ok(None);
    };
    let of = |p: &crate::ability::Line<'_>| {
        crate::numeric::summary::sorted(levels.iter().map(|&level| p.quantile(level)).collect())
    };
    let predictions = line.map(5000.0, |p, _| Quantiles::new(&levels, of(p)))?;
    Ok(Some(Dataset::unchecked(predictions.into(), line.targets().clone()).under(line.design()).into()))
}

/// Each parameter of repaired predictions, with its numbers for each row.
pub(super) type Parameters = Vec<(&'static str, Vec<Vec<f64>>)>;

/// Nothing, if the family does not give them back.
pub(super) fn parameters(data: &Data<'_>) -> Option<Parameters> {
    let mut all = Parameters::new();
    for row in 0..data.len() {
        data.rows().write(row, &mut |name, values| match all.iter_mut().find(|(own, _)| *own == name) {
            Some((_, rows)) => rows.push(values.to_vec()),
            None => all.push((name, vec![values.to_vec()])),
        });
    }
    (!all.is_empty()).then_some(all)
}

pub(super) fn find<'j, 'v>(jobs: &'j Jobs<'v>, name: &str, view: &View<'_>) -> Result<&'j (dyn Job + 'v)> {
    jobs.iter().find(|job| job.0 == name).map(|job| &*job.1).ok_or_else(|| {
        let known: Vec<&str> = jobs.iter().map(|job| job.0).collect();
        let error = Error::unsupported(format!(
            "the method {name} does not apply to these {} predictions",
            view.data.family()
        ));
        if known.is_empty() { error } else { error.with_hint(format!("choose from {}", known.join(", "))) }
    })
}
