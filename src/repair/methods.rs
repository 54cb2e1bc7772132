//! Which methods a family's abilities allow, and the parameters that they write.

use std::sync::Arc;

use crate::base::error::Error;
use crate::context::Context;
use crate::family::{Classifier, MvNormal, Quantiles, Univariate};
use crate::kind::{CensoredMap, CensoredRepair};
use crate::recalibration::{
    ClassMap, Fit, Floored, OfQuantiles, Overdispersion, Parameter, PitMap, Recalibrator, mapped,
};
use crate::view::View;
use crate::view::data::{AnyFamily, Data};
use crate::{Dataset, PredictiveDistribution, Result};

/// A recalibrator with its data.
pub(super) trait Job {
    fn fit(&self) -> Result<Fit>;
    /// The fit to the rows `seen`, and all rows after it.
    fn after(&self, seen: &[usize]) -> Result<(Fit, Data<'static>)>;
    fn apply(&self, fit: &Fit) -> Result<Data<'static>>;
    /// The rows that are held out, repaired.
    fn held_out(&self, seed: u64) -> Result<Data<'static>>;

    /// Some `rows` after the fit to those `seen`.
    fn after_for(&self, seen: &[usize], rows: &[usize]) -> Result<Data<'static>> {
        self.after(seen)?.1.select(rows)
    }
}

/// For a job that needs no levels of its own.
pub(super) const ANY_LEVELS: [f64; 2] = [0.25, 0.75];
/// A map with a copy of all logarithms is tried up to so many terms.
const TERMS: usize = 20_000_000;

/// Gives an error of some rows its row among all.
pub(super) fn among(error: Error, rows: &[usize]) -> Error {
    error.row().and_then(|row| rows.get(row)).into_iter().fold(error, |error, &row| error.at_row(row))
}

fn with_rows(job: &dyn Job, fit: Result<Fit>, seen: &[usize]) -> Result<(Fit, Data<'static>)> {
    let fit = fit.map_err(|error| among(error, seen))?;
    job.apply(&fit).map(|data| (fit, data))
}

struct Typed<D: PredictiveDistribution, R>(Dataset<D>, R);

impl<D: PredictiveDistribution, R: Recalibrator<D, Map = Fit>> Job for Typed<D, R>
where
    Dataset<R::Output>: Into<Data<'static>>,
{
    fn fit(&self) -> Result<Fit> {
        self.1.fit(&self.0)
    }

    fn after(&self, seen: &[usize]) -> Result<(Fit, Data<'static>)> {
        with_rows(self, self.1.fit(&self.0.select(seen)?), seen)
    }

    fn apply(&self, fit: &Fit) -> Result<Data<'static>> {
        Ok(mapped(&self.1, fit, &self.0)?.into())
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        Ok(self.1.held_out(&self.0, seed)?.1.into())
    }

    fn after_for(&self, seen: &[usize], rows: &[usize]) -> Result<Data<'static>> {
        let fit = self.1.fit(&self.0.select(seen)?).map_err(|error| among(error, seen))?;
        Ok(mapped(&self.1, &fit, &self.0.select(rows)?).map_err(|error| among(error, rows))?.into())
    }
}

/// One of a family's own maps, by its position.
struct Own<'v>(&'v dyn AnyFamily, usize);

impl Job for Own<'_> {
    fn fit(&self) -> Result<Fit> {
        self.0.fit(self.1, None)
    }

    fn after(&self, seen: &[usize]) -> Result<(Fit, Data<'static>)> {
        with_rows(self, self.0.fit(self.1, Some(seen)), seen)
    }

    fn apply(&self, fit: &Fit) -> Result<Data<'static>> {
        self.0.mapped(self.1, fit)
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        self.0.held_out(self.1, seed)
    }
}

/// The rows that the folds hold out. `after` gives all rows after a fit to some.
pub(super) fn held_out<'d>(
    view: &View<'_>,
    seed: u64,
    after: &dyn Fn(&[usize]) -> Result<Data<'d>>,
) -> Result<Data<'d>> {
    let mut folds = view.data.design().folds(view.data.len(), seed)?;
    let mut rows: Vec<usize> = folds.iter().flat_map(|[_, held]| held).copied().collect();
    rows.sort_unstable();
    let first = after(&folds.swap_remove(0)[0])?;
    let parts = folds.into_iter().map(|[seen, held]| after(&seen)?.select(&held).map(|data| (held, data)));
    first.replaced(&parts.collect::<Result<Vec<_>>>()?)?.select(&rows)
}

/// Its fit reads more of a row than a recalibrator sees.
struct OfCensored<'v, 'a>(&'v View<'a>, CensoredRepair);

impl Job for OfCensored<'_, '_> {
    fn fit(&self) -> Result<Fit> {
        self.1.fit(self.0)
    }

    fn after(&self, seen: &[usize]) -> Result<(Fit, Data<'static>)> {
        with_rows(self, self.1.fit(&self.0.select(seen)?), seen)
    }

    fn apply(&self, fit: &Fit) -> Result<Data<'static>> {
        self.1.map.apply(fit, self.0)
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        let after = |seen: &[usize]| Ok(self.after(seen)?.1);
        held_out(self.0, seed, &after)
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
    let count = data.predictions()[0].classes();
    let made = |(name, map)| if is_floored { job(name, data, Floored(map)) } else { job(name, data, map) };
    ClassMap::ALL.into_iter().filter(|(_, map)| map.takes(count)).map(made).collect()
}

/// From the simplest. With `is_floored`, maps of classes lift each probability of 0.
pub(super) fn jobs<'v>(
    view: &'v View<'_>,
    levels: &[f64],
    is_floored: bool,
    context: &Context<'_>,
) -> Result<Jobs<'v>> {
    let censored = CensoredRepair::all(view, context)?;
    if censored.is_empty() {
        return of_family(view, levels, is_floored);
    }
    Ok(censored.into_iter().map(|repair| (repair.name, Box::new(OfCensored(view, repair)) as _)).collect())
}

/// All rows after a stored fit.
pub(super) fn apply(view: &View<'_>, method: &str, fit: &Fit) -> Result<Data<'static>> {
    if let Some(map) = CensoredMap::named(method) {
        return map.apply(fit, view);
    }
    let levels = Some(levels_of(method, &fit.parameters)).filter(|levels| !levels.is_empty());
    find(&of_family(view, levels.as_deref().unwrap_or(&ANY_LEVELS), false)?, method, view)?.apply(fit)
}

/// Those of the quantiles that a map gives, if it is one of the PIT.
pub(super) fn levels_of(method: &str, parameters: &[Parameter]) -> Vec<f64> {
    let count = if method == "pit" { parameters.len() / 2 } else { 0 };
    parameters[..count].iter().map(|level| level.value).collect()
}

/// The number of parameters that were fitted. Others only say where those belong.
pub(super) fn freedom(method: &str, fit: &Fit) -> usize {
    match method {
        "class-biases" | "pit" | "cloglog" | "baseline-hazard" => fit.parameters.len().div_ceil(2),
        _ => fit.parameters.len(),
    }
}

/// Methods that have too many parameters for these rows, or would only repeat one that was `tried`, are not.
pub(super) fn is_worth_trying(name: &str, view: &View<'_>, tried: &[&str]) -> bool {
    let n = view.data.len();
    let count = view.names.len();
    let dimension = view.data.rows().dimension();
    match name {
        "power" => !tried.contains(&"temperature"),
        // The first can give 0 and 1, and the second overfits. Their shrunken forms stand for them.
        "isotonic" | "dirichlet" => false,
        // Its steps would merge the labels' ranges, before each label gets a map.
        "shrunken-isotonic" => view.labels.is_none(),
        "class-biases" => count > 2,
        "vector" => count > 2 && n >= 40 * count && n * count <= TERMS,
        "spline" => count > 2 && n >= 200 && n * count <= TERMS,
        "spline-matrix" => count > 2 && n >= 40 * count.max(5) && n * count * count <= TERMS,
        "covariance" => n >= 10 * dimension && n * dimension.pow(3) <= 50 * TERMS,
        // Without outcomes of 0, a shift and a scale do as much with two parameters.
        "quantile-mapping" => {
            n >= 100 && (0..n).map(|row| view.data.rows().outcome(row)[0]).reduce(f64::min) == Some(0.0)
        }
        // A perfect ensemble's own quantiles are not calibrated, so the map would seem to help.
        "pit" => n >= 100 && !view.is_finite(),
        _ => true,
    }
}

fn of_family<'v>(view: &'v View<'_>, levels: &[f64], is_floored: bool) -> Result<Jobs<'v>> {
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
        if all.iter().any(|job| job.0 == "factor")
            && data.targets().iter().all(|y| y.fract() == 0.0)
            && family.is_discrete()
        {
            all.push(job("negative-binomial", &data, Overdispersion));
        }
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

/// One parameter's numbers, row after row.
#[derive(Default)]
pub(super) struct Numbers {
    pub(super) values: Vec<f64>,
    ends: Vec<usize>,
}

impl Numbers {
    fn push(&mut self, row: &[f64]) {
        self.values.extend(row.iter().copied());
        self.ends.push(self.values.len());
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.values[std::mem::replace(start, end)..end]))
    }
}

impl<R: AsRef<[f64]>> FromIterator<R> for Numbers {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let mut all = Self::default();
        rows.into_iter().for_each(|row| all.push(row.as_ref()));
        all
    }
}

/// Each parameter of repaired predictions.
pub(super) type Parameters = Vec<(&'static str, Numbers)>;

/// Nothing, if the family does not give them back. All normals of vectors get one form: with `has_cov` a full matrix.
pub(super) fn parameters(data: &Data<'_>, has_cov: bool) -> Option<Parameters> {
    let rows = data.rows();
    if let Some(normals) = (0..data.len()).map(|row| rows.normal(row)).collect::<Option<Vec<_>>>() {
        let spread = |p: &&MvNormal| match p.diagonal_sd().filter(|_| !has_cov) {
            Some(sd) => sd.to_vec(),
            None => p.covariance().as_slice().to_vec(),
        };
        let means = normals.iter().map(|p| p.mean()).collect();
        return Some(vec![
            ("mean", means),
            (if has_cov { "cov" } else { "sd" }, normals.iter().map(spread).collect()),
        ]);
    }
    let mut all = Parameters::new();
    for row in 0..data.len() {
        rows.write(row, &mut |name, values| match all.iter_mut().find(|(own, _)| *own == name) {
            Some((_, numbers)) => numbers.push(values),
            None => all.push((name, Numbers::from_iter([values]))),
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
