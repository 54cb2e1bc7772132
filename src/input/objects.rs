//! Members and outcomes that are no numbers. The input keeps them in a list, and its arrays hold their places in it.

use std::fmt;
use std::sync::Arc;

use rapidfuzz::distance::levenshtein::BatchComparator;

use super::{Array, Input, Row};
use crate::base::random::Purpose;
use crate::base::{check, limits, parallel};
use crate::family::{Shared, Space};
use crate::kernel::Metric;
use crate::{Dataset, Generator, Kernel, PredictiveDistribution, Result};

/// The family of objects under a distance of the user's own.
pub(crate) const FAMILY: &str = "objects";
/// Fills up the members of a row that has fewer than others. NaN would be a missing member.
pub(crate) const NO_MEMBER: f64 = -1.0;
/// With the outcome, so many members fill a histogram of ten bins evenly.
const MEMBERS: usize = 19;

/// So many pairs are measured in both directions, which may differ by this share, as in single precision.
const TRIED_PAIRS: usize = 20;
const ROUNDING: f64 = 1e-4;

type Distance<T> = Arc<dyn Fn(&T, &T) -> Result<f64> + Send + Sync>;
type Quantity<T> = Box<dyn Fn(&T, usize) -> f64 + Send + Sync>;

struct Listed<T>(Vec<T>, Distance<T>);

impl<T: Send + Sync> Space for Listed<T> {
    fn distances(&self, from: usize, to: &[usize]) -> Result<Vec<f64>> {
        to.iter().map(|&item| self.1(&self.0[from], &self.0[item])).collect()
    }
}

/// Under the edit distance.
struct Texts(Vec<String>);

impl Space for Texts {
    fn distances(&self, from: usize, to: &[usize]) -> Result<Vec<f64>> {
        let from = BatchComparator::new(self.0[from].chars());
        Ok(to.iter().map(|&item| from.distance(self.0[item].chars()) as f64).collect())
    }

    fn text(&self, item: usize) -> Option<&str> {
        Some(&self.0[item])
    }
}

/// A number for each member, and one for each outcome.
fn arrays<T>(
    members: &[Vec<T>],
    outcomes: &[T],
    mut of: impl FnMut(&T, usize) -> f64,
) -> Result<[Array<'static>; 2]> {
    check::lengths(members.len(), outcomes.len())?;
    let width = members.iter().map(Vec::len).max().unwrap_or(1);
    let mut all = Vec::new();
    for (row, own) in members.iter().enumerate() {
        check::count("the number of members", own.len(), 1, limits::OBJECTS)
            .map_err(|error| error.at_row(row))?;
        all.extend(own.iter().map(|member| of(member, row)));
        all.resize((row + 1) * width, NO_MEMBER);
    }
    let of_outcomes: Vec<f64> = outcomes.iter().zip(0..).map(|(outcome, row)| of(outcome, row)).collect();
    Ok([Array::new(all, width)?, Array::column(of_outcomes)])
}

impl Input<'_> {
    fn with_objects<T>(
        self,
        members: Vec<Vec<T>>,
        outcomes: Vec<T>,
        is_missing: fn(&T) -> bool,
        space: impl FnOnce(Vec<T>) -> Arc<dyn Space>,
    ) -> Result<Self> {
        let mut place = -1.0;
        let [of_members, of_outcomes] = arrays(&members, &outcomes, |item, _| {
            place += 1.0;
            if is_missing(item) { f64::NAN } else { place }
        })?;
        let space = Some(Shared::new(space(members.into_iter().flatten().chain(outcomes).collect())));
        Ok(Self { space, ..self.parameter("members", of_members).targets(of_outcomes) })
    }

    /// For the family `sequences`: each row's members, and its outcome. They are compared letter by letter, exactly as they
    /// are. An empty text is a missing value.
    pub fn sequences(self, members: Vec<Vec<String>>, outcomes: Vec<String>) -> Result<Self> {
        for (row, (own, outcome)) in members.iter().zip(&outcomes).enumerate() {
            let longest = own.iter().chain([outcome]).map(String::len).max().unwrap_or(0);
            check::at_most("the length of a sequence", longest, limits::LETTERS)
                .map_err(|error| error.at_row(row))?;
        }
        self.with_objects(members, outcomes, String::is_empty, |all| Arc::new(Texts(all)))
    }
}

/// Gives the report to outcomes that have no coordinates. It needs a distance between two outcomes, and samples.
///
/// An outcome is ranked among its row's members: by its mean distance to the others, by its distances to landmarks from all
/// rows, and by any [`quantity`](Self::quantity). The test is exact.
///
/// ```
/// use calibrant::analysis::{Objects, Options};
///
/// let rankings = Objects::from_fn(|a: &[u8; 3], b: &[u8; 3]| Ok((0..3).filter(|&k| a[k] != b[k]).count() as f64));
/// let members = vec![vec![[0, 1, 2], [0, 1, 2], [1, 0, 2]]; 30];
/// let report = rankings.input(members, vec![[1, 2, 0]; 30])?.report(&Options::new())?;
/// assert!(report.is_rejected());
/// # Ok::<(), calibrant::Error>(())
/// ```
pub struct Objects<T> {
    distance: Distance<T>,
    quantities: Vec<(String, Quantity<T>)>,
    is_missing: fn(&T) -> bool,
    members: usize,
    seed: u64,
}

impl<T: Send + Sync + 'static> Objects<T> {
    /// Under a metric.
    pub fn new(metric: impl Metric<T> + 'static) -> Self {
        Self::from_fn(move |a, b| Ok(metric.distance(a, b)))
    }

    /// Under the distance of a kernel, √(k(a, a) + k(b, b) − 2·k(a, b)).
    pub fn from_kernel(kernel: impl Kernel<T> + 'static) -> Self {
        Self::from_fn(move |a, b| {
            let square = kernel.eval(a, a) + kernel.eval(b, b) - 2.0 * kernel.eval(a, b);
            Ok(check::computed("the kernel", square)?.max(0.0).sqrt())
        })
    }

    /// Under any distance that is the same in both directions.
    pub fn from_fn(distance: impl Fn(&T, &T) -> Result<f64> + Send + Sync + 'static) -> Self {
        Self {
            distance: Arc::new(distance),
            quantities: Vec::new(),
            is_missing: |_| false,
            members: MEMBERS,
            seed: 0,
        }
    }

    /// Adds something to look at, which findings then name. It gets an object and its row, from 0.
    #[must_use]
    pub fn quantity(
        mut self,
        name: impl Into<String>,
        of: impl Fn(&T, usize) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.quantities.push((name.into(), Box::new(of)));
        self
    }

    /// Says which objects stand for a missing value.
    #[must_use]
    pub fn missing(self, is_missing: fn(&T) -> bool) -> Self {
        Self { is_missing, ..self }
    }

    /// Under a distance that has a direction, the outcome would not be one more member.
    fn check_symmetry(&self, members: &[Vec<T>], outcomes: &[T]) -> Result<()> {
        let pairs = members
            .iter()
            .zip(outcomes)
            .enumerate()
            .filter_map(|(row, (own, b))| Some((row, own.first()?, b)));
        for (row, a, b) in
            pairs.filter(|(_, a, b)| !(self.is_missing)(a) && !(self.is_missing)(b)).take(TRIED_PAIRS)
        {
            let [there, back] = [(self.distance)(a, b)?, (self.distance)(b, a)?];
            if (there - back).abs() > ROUNDING * there.abs().max(back.abs()) {
                let message =
                    format!("the distance must be the same in both directions, but is {there} and {back}");
                return Err(crate::Error::input(message).at_row(row).with_hint("take the mean of the two"));
            }
        }
        Ok(())
    }

    /// Sets how many members [`drawn`](Self::drawn) takes from each prediction; 19 by default.
    #[must_use]
    pub fn members(self, members: usize) -> Self {
        Self { members, ..self }
    }

    /// Sets the seed of those draws.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// From each row's members, which are independent draws from its prediction, and its outcome.
    pub fn input(&self, members: Vec<Vec<T>>, outcomes: Vec<T>) -> Result<Input<'static>> {
        self.check_symmetry(&members, &outcomes)?;
        let mut input = Input::empty(FAMILY, Row::Objects);
        for (name, of) in &self.quantities {
            let [of_members, of_outcomes] = arrays(&members, &outcomes, of)?;
            input = input.quantity(name, of_members, of_outcomes);
        }
        input.with_objects(members, outcomes, self.is_missing, |all| {
            Arc::new(Listed(all, Arc::clone(&self.distance)))
        })
    }

    /// From any family on these objects. Weights, clusters and times go on the result.
    pub fn drawn<D: PredictiveDistribution<Target = T>>(&self, data: &Dataset<D>) -> Result<Input<'static>>
    where
        T: Clone,
    {
        let design = data.design();
        if !design.is_plain() || !design.covariates().is_empty() {
            return Err(crate::Error::unsupported("a data set of objects takes no design")
                .with_hint("give weights, clusters, times and features to the input that comes of it"));
        }
        let count = check::count("the number of members", self.members, 1, limits::OBJECTS)?;
        let members = parallel::rows(data.len(), 1000.0 * count as f64, |row| {
            let mut rng = Generator::keyed(self.seed, Purpose::Reference, row as u64);
            Ok((0..count).map(|_| data.predictions()[row].sample(&mut rng)).collect())
        })?;
        self.input(members, data.targets().to_vec())
    }
}

impl<T> fmt::Debug for Objects<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Objects")
            .field("members", &self.members)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
