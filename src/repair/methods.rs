//! Which methods suit which family, and the parameters that they write.

use std::sync::Arc;

use crate::ability::Classes;
use crate::base::error::Error;
use crate::context::Context;
use crate::family::{
    Bernoulli, Classifier, Ensemble, Laplace, Logistic, Mixture, NegativeBinomial, Normal, Poisson,
    Quantiles, StudentT, Univariate,
};
use crate::recalibration::{
    ClassMap, Fit, Interpolated, LocationScale, MeanFactor, PitMap, Recalibrator, Rescaling,
};
use crate::view::View;
use crate::view::data::Data;
use crate::{Dataset, PredictiveDistribution, Result};

/// A recalibrator with its data.
pub(super) trait Job {
    fn fit(&self) -> Result<Fit>;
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

    fn apply(&self, fit: &Fit) -> Result<Data<'static>> {
        let predictions = self.0.map(200.0, |p, _| self.1.apply(fit, p))?;
        Ok(Dataset::unchecked(predictions.into(), self.0.targets().clone()).under(self.0.design()).into())
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        Ok(self.1.held_out(&self.0, seed)?.1.into())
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

fn rescalings<'v, D: LocationScale + crate::hypothesis::Testable + 'static>(
    data: &Data<'_>,
) -> Option<Jobs<'v>>
where
    Dataset<D>: Into<Data<'static>>,
{
    let all = [
        ("scale", Rescaling::Scale),
        ("shift-scale", Rescaling::ShiftScale),
        ("relative-shift-scale", Rescaling::RelativeShiftScale),
    ];
    data.typed::<D>().map(|data| all.into_iter().map(|(name, method)| job(name, data, method)).collect())
}

/// The levels at which `pit` gives its quantiles.
pub(super) fn levels(view: &View<'_>, context: &Context<'_>) -> Vec<f64> {
    match (view.data.typed::<Quantiles>(), context.options.input.levels.get()) {
        (Some(data), _) => data.predictions()[0].levels.to_vec(),
        (_, Some(levels)) => levels.clone(),
        _ => PitMap::default().levels().to_vec(),
    }
}

/// From the simplest.
pub(super) fn jobs<'v>(view: &'v View<'_>, levels: &[f64]) -> Result<Jobs<'v>> {
    let data = &view.data;
    if let Some(classes) = data.as_classes() {
        let two = [("platt", ClassMap::Platt), ("beta", ClassMap::Beta), ("isotonic", ClassMap::Isotonic)];
        let all = [("temperature", ClassMap::Temperature)]
            .into_iter()
            .chain(two.into_iter().filter(|_| classes.count() == 2));
        let all = all.chain([("vector", ClassMap::Vector), ("dirichlet", ClassMap::Dirichlet)]);
        return Ok(match data {
            Data::Listed(able) => all.map(|(name, method)| job(name, &able.data, method)).collect(),
            Data::Binary(able) => all.map(|(name, method)| job(name, &able.data, method)).collect(),
            Data::Other(_) => Vec::new(),
        });
    }
    let mut all = (rescalings::<Normal>(data).or_else(|| rescalings::<Laplace>(data)))
        .or_else(|| rescalings::<StudentT>(data))
        .or_else(|| rescalings::<Logistic>(data))
        .or_else(|| rescalings::<Mixture<Normal>>(data))
        .or_else(|| rescalings::<Ensemble>(data))
        .unwrap_or_default();
    all.extend(data.typed::<Poisson>().map(|data| job("factor", data, MeanFactor)));
    all.extend(data.typed::<NegativeBinomial>().map(|data| job("factor", data, MeanFactor)));
    let pit = || PitMap::new(levels).map(|map| AsQuantiles(map, levels.into()));
    if let Some(data) = data.typed::<Quantiles>() {
        let joined = Dataset::unchecked(
            data.predictions().iter().map(Interpolated::new).collect(),
            data.targets().clone(),
        );
        all.push(job("pit", &joined.under(data.design()), pit()?));
    } else if let Some(data) = data.rows().on_the_line() {
        all.push(job("pit", &data, pit()?));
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

pub(super) fn parameters(data: &Data<'_>) -> Option<Parameters> {
    macro_rules! written {
        ($($family:ty: |$p:ident| $($name:literal = $numbers:expr),+;)+) => {$(
            if let Some(data) = data.typed::<$family>() {
                return Some(vec![$(($name, data.predictions().iter().map(|$p| $numbers.into_iter().collect()).collect())),+]);
            }
        )+};
    }
    written! {
        Normal: |p| "mean" = [p.mean()], "sd" = [p.sd()];
        Laplace: |p| "loc" = [p.loc()], "scale" = [p.scale()];
        Logistic: |p| "loc" = [p.loc()], "scale" = [p.scale()];
        StudentT: |p| "loc" = [p.loc()], "scale" = [p.scale()], "df" = [p.df()];
        Mixture<Normal>: |p| "mean" = p.components().iter().map(Normal::mean), "sd" = p.components().iter().map(Normal::sd), "weights" = p.weights().to_vec();
        Poisson: |p| "mean" = [p.mean()];
        NegativeBinomial: |p| "mean" = [p.mean()], "size" = [p.size()];
        Quantiles: |p| "quantiles" = p.values.clone();
        Ensemble: |p| "members" = p.members().to_vec();
    }
    let rows = match data.as_classes()? {
        Classes::Binary(data) => data.predictions().iter().map(|p| vec![Bernoulli::p(p)]).collect(),
        Classes::Listed(data) => data.predictions().iter().map(|p| p.probabilities().to_vec()).collect(),
    };
    Some(vec![("probs", rows)])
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
