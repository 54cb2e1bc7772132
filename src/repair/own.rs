//! A recalibrator of the user's own, among those that are tried.

use super::Repair;
use super::choice::repair;
use super::methods::Job;
use crate::analysis::{Analysis, Answer, Command, OPTIONS, Options};
use crate::recalibration::{Fit, Recalibrator, mapped};
use crate::view::Data;
use crate::{Dataset, Error, PredictiveDistribution, Result};

struct Own<'o, D: PredictiveDistribution, R>(&'o Dataset<D>, &'o R);

fn erased<D: PredictiveDistribution>(data: &Dataset<D>) -> Result<Data<'static>>
where
    for<'d> Analysis<'static>: From<&'d Dataset<D>>,
{
    let data = Analysis::from(data).view.data;
    Ok(data.converted()?.unwrap_or(data))
}

/// Its maps have a type of their own, so none is kept.
impl<D: PredictiveDistribution, R: Recalibrator<D>> Job for Own<'_, D, R>
where
    for<'d> Analysis<'static>: From<&'d Dataset<R::Output>>,
{
    fn fit(&self) -> Result<Fit> {
        self.1.fit(self.0).map(|_| Fit { fitted_loss: f64::NAN, ..Fit::default() })
    }

    fn after(&self, seen: &[usize]) -> Result<(Fit, Data<'static>)> {
        let map = self.1.fit(&self.0.select(seen)?)?;
        Ok((Fit::default(), erased(&mapped(self.1, &map, self.0)?)?))
    }

    fn apply(&self, _: &Fit) -> Result<Data<'static>> {
        Err(Error::unsupported("a recalibrator of your own applies its own maps"))
    }

    fn held_out(&self, seed: u64) -> Result<Data<'static>> {
        erased(&self.1.held_out(self.0, seed)?.1)
    }
}

/// As [`Analysis::recalibrate`], with your own recalibrator among the candidates. It counts as the least simple.
///
/// If it wins, the result has its `name` as the method, and its proof. Its map is then what its own
/// [`fit`](Recalibrator::fit) gives, and [`Repair::map`] cannot be applied.
pub fn recalibrate_with<'a, D, R>(
    data: &Dataset<D>,
    name: &'static str,
    recalibrator: &R,
    options: &Options,
) -> Result<Answer<Repair>>
where
    D: PredictiveDistribution,
    R: Recalibrator<D>,
    for<'d> Analysis<'a>: From<&'d Dataset<D>>,
    for<'d> Analysis<'static>: From<&'d Dataset<R::Output>>,
{
    if OPTIONS.iter().any(|info| info.name == "method" && info.choices.contains(&name))
        || name == super::steps::METHOD
    {
        return Err(Error::input(format!("a built-in method is called {name}; give yours another name")));
    }
    if !data.design().covariates().is_empty() {
        return Err(Error::unsupported("a recalibrator of your own takes no covariates"));
    }
    let analysis = <Analysis<'a> as From<&Dataset<D>>>::from(data);
    analysis.answer(Command::Recalibrate, options, |view, context| {
        repair(&analysis, view, Some((name, Box::new(Own(data, recalibrator)))), context)
    })
}
