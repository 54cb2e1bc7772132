//! Residuals as weighted atoms: the outcome with weight 1, and points of the prediction with
//! negative weights.

use std::cmp::Ordering;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Residuals;
use crate::base::monitor::{checkpoint, interrupt_at};
use crate::base::{check, limits, parallel};
use crate::gram::Weights;
use crate::{Column, Dataset, Gram, Kernel, PredictiveDistribution, Result};

/// A support this small is worth sharing; its kernel matrix takes 128 MB.
const SHARED_SUPPORT: usize = 4096;

/// One prediction as weighted points.
#[derive(Debug)]
pub struct Points<T> {
    pub(super) points: Vec<(T, f64)>,
    /// ⟨r, r⟩, where using the same points on both sides would bias it.
    pub(super) diagonal: Option<f64>,
    /// How far the points may move ⟨r, r′⟩.
    pub(super) error: Option<f64>,
}

/// A marginaliser that replaces a prediction by weighted points.
pub trait Discretise<D: PredictiveDistribution>: Send + Sync {
    /// The method's name in output.
    const METHOD: &'static str;

    /// Refuses so many rows before any work, if their points are known to pass the limit.
    fn check_rows(&self, _rows: usize) -> Result<()> {
        Ok(())
    }

    /// The points of `prediction`, whose row has the random stream `stream`.
    fn discretise(
        &self,
        stream: u64,
        prediction: &D,
        target: &D::Target,
        kernel: &dyn Fn(&D::Target, &D::Target) -> f64,
    ) -> Result<Points<D::Target>>;
}

/// The residuals of all rows.
pub(crate) struct Atoms<T> {
    points: Column<T>,
    weights: Arc<Weights>,
    diagonal: Option<Vec<f64>>,
    error: Option<f64>,
}

impl<T: Clone + Send + Sync> Atoms<T> {
    /// `kernel(p, a, b)` is the kernel between two outcomes of the prediction p.
    pub(crate) fn new<D: PredictiveDistribution<Target = T>>(
        rule: &impl Discretise<D>,
        data: &Dataset<D>,
        kernel: &(dyn Fn(&D, &T, &T) -> f64 + Sync),
    ) -> Result<Self> {
        rule.check_rows(data.len())?;
        let (predictions, targets) = (data.predictions(), data.targets());
        Self::gather(targets, &|row| {
            let p = &predictions[row];
            rule.discretise(data.stream(row), p, &targets[row], &|a, b| kernel(p, a, b))
        })
    }

    /// Apart from `new`, so that it is compiled once for each type of outcome, not for each family.
    fn gather(targets: &[T], discretise: &(dyn Fn(usize) -> Result<Points<T>> + Sync)) -> Result<Self> {
        let count = AtomicUsize::new(0);
        let rows = parallel::rows(targets.len(), 1000.0, |row| {
            if count.load(Relaxed) > limits::ATOMS {
                return Ok(None);
            }
            let points = discretise(row)?;
            count.fetch_add(points.points.len(), Relaxed);
            Ok(Some(points))
        })?;
        check::at_most("the number of points to integrate over", count.into_inner(), limits::ATOMS)
            .map_err(|error| error.with_hint("use blocks, or Monte Carlo with few draws"))?;
        let error = rows.iter().flatten().filter_map(|row| row.error).reduce(f64::max);
        let diagonal = rows.iter().flatten().map(|row| row.diagonal).collect();
        let (mut points, mut weights) = (Vec::new(), Weights::new());
        for (row, target) in rows.into_iter().flatten().zip(targets) {
            checkpoint()?;
            weights.push(row.points.iter().map(|point| -point.1).chain([1.0]));
            points.extend(row.points.into_iter().map(|point| point.0).chain([target.clone()]));
        }
        Ok(Self { points: points.into(), weights: Arc::new(weights), diagonal, error })
    }

    /// Σ w·f(atom) over a row's atoms.
    pub(crate) fn apply(&self, row: usize, f: impl Fn(&T) -> f64) -> f64 {
        let atoms = self.weights.atoms(row).inspect(|&atom| interrupt_at(atom));
        atoms.map(|atom| self.weights.values()[atom] * f(&self.points[atom])).sum()
    }

    pub(crate) fn per_row(&self) -> f64 {
        self.weights.atoms_per_row()
    }

    /// What the rule knows and the pooled matrix does not.
    pub(crate) fn corrections<'a>(&self) -> impl FnOnce(Gram<'a>) -> Gram<'a> + use<'a, T> {
        let (diagonal, error) = (self.diagonal.clone(), self.error);
        move |gram| {
            match diagonal {
                Some(diagonal) => gram.with_diagonal(diagonal),
                None => gram,
            }
            .with_error(error)
        }
    }

    fn pool<'a>(&self, kernel: &'a dyn Kernel<T>) -> Gram<'a>
    where
        T: 'a,
    {
        kernel.gram(self.points.clone()).pool(Arc::clone(&self.weights))
    }

    /// Pools over the distinct points, if they are few enough for that to pay.
    fn pool_shared<'a>(
        &self,
        kernel: &'a dyn Kernel<T>,
        order: fn(&T, &T) -> Option<Ordering>,
    ) -> Option<Gram<'a>>
    where
        T: 'a,
    {
        if kernel.gram(self.points.slice(0..1)).is_gaussian_on_line() {
            return None;
        }
        // Points that do not repeat are few only while the rows are. A probe of some rows would then misjudge the cost of all.
        let most = SHARED_SUPPORT.min(16 * self.per_row().powi(2) as usize).min(self.points.len() / 2);
        let find = |support: &[T], point: &T| {
            support.binary_search_by(|other| order(other, point).unwrap_or(Ordering::Less))
        };
        let mut support: Vec<T> = Vec::new();
        let points =
            || self.points.iter().enumerate().inspect(|point| interrupt_at(point.0)).map(|point| point.1);
        for point in points() {
            if let Err(place) = find(&support, point) {
                if support.len() == most {
                    return None;
                }
                support.insert(place, point.clone());
            }
        }
        let places = points().map(|point| find(&support, point).ok()).collect::<Option<_>>()?;
        Some(kernel.gram(support.into()).pool_shared(Arc::clone(&self.weights), places))
    }

    /// With `order`, equal points are merged across rows.
    pub(super) fn into_residuals<'a>(
        self,
        method: &'static str,
        kernel: &'a dyn Kernel<T>,
        order: Option<fn(&T, &T) -> Option<Ordering>>,
    ) -> Residuals<'a, T>
    where
        T: 'a,
    {
        let atoms = Arc::new(self);
        let shared = Arc::clone(&atoms);
        let gram = move || {
            let pooled = order.and_then(|order| shared.pool_shared(kernel, order));
            shared.corrections()(pooled.unwrap_or_else(|| shared.pool(kernel)))
        };
        Residuals::new(method, gram, move |row, t| atoms.apply(row, |z| kernel.eval(z, t)))
    }
}
