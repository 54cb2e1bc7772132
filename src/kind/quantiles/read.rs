//! From the columns or rows of quantiles to forecasts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::judged::shared_levels;
use crate::base::check;
use crate::base::flag::flag;
use crate::base::number::Short;
use crate::context::Context;
use crate::family::Quantiles;
use crate::input::builder::Builder;
use crate::input::gathered::Gathered;
use crate::view::View;
use crate::{Dataset, Error, Result, limits};

/// Levels that are nearer to each other differ by rounding alone.
const SAME_LEVEL: f64 = 1e-9;
/// The long layout rounds its levels to seven digits.
const SAME_ROUNDED_LEVEL: f64 = 1e-7;
/// Quantiles that were fitted one by one cross by less than this share of their range. Columns in the wrong order cross
/// by far more.
const SLIGHT_CROSSING: f64 = 0.05;

/// Rising levels, and where a forecast has the value of each.
struct Layout {
    levels: Arc<[f64]>,
    order: Vec<usize>,
}

impl Layout {
    fn new(given: &[f64]) -> Result<Self> {
        check::at_most("the number of levels", given.len(), limits::LEVELS)?;
        let given: Vec<f64> = given.iter().map(|&level| Quantiles::level(level)).collect::<Result<_>>()?;
        let mut order: Vec<usize> = (0..given.len()).collect();
        order.sort_by(|&a, &b| given[a].total_cmp(&given[b]));
        let levels: Arc<[f64]> = order.iter().map(|&k| given[k]).collect();
        match levels.windows(2).find(|pair| pair[1] - pair[0] < SAME_LEVEL) {
            Some(pair) => Err(Error::input(format!("the level {} is given twice", Short::precise(pair[0])))),
            None => Ok(Self { levels, order }),
        }
    }

    /// For one set of levels of the long layout: all of them, or those that are `chosen`.
    fn of_set(gathered: &Gathered, set: &[u32], chosen: Option<&Self>) -> Result<Self> {
        let own: Vec<f64> = set.iter().map(|&place| gathered.ranks[place as usize]).collect();
        let Some(chosen) = chosen else {
            return Ok(Self { order: (0..own.len()).collect(), levels: own.into() });
        };
        let position = |&level: &f64| {
            own.iter().position(|given| (given - level).abs() < SAME_ROUNDED_LEVEL).ok_or_else(|| {
                let level = Short::precise(level);
                Error::input(format!("the forecast lacks the level {level}, which {} names", flag("levels")))
            })
        };
        let order = chosen.levels.iter().map(position).collect::<Result<_>>()?;
        Ok(Self { levels: Arc::clone(&chosen.levels), order })
    }
}

/// Sorts quantiles that cross slightly, which can only bring them nearer to the true ones (Chernozhukov, Fernández-Val
/// and Galichon 2010). Tells whether it did.
fn uncross(values: &mut [f64]) -> bool {
    if values.is_sorted() {
        return false;
    }
    let mut highest = f64::NEG_INFINITY;
    let mut deepest = 0.0;
    for &value in values.iter() {
        highest = highest.max(value);
        deepest = f64::max(deepest, highest - value);
    }
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let range = finite().fold(f64::MIN, f64::max) - finite().fold(f64::MAX, f64::min);
    let is_slight = deepest < SLIGHT_CROSSING * range;
    if is_slight {
        values.sort_by(f64::total_cmp);
    }
    is_slight
}

fn tell_of(data: &Dataset<Quantiles>, context: &Context<'_>) -> Result<()> {
    let all = data.predictions();
    let levels = shared_levels(all);
    let (Some(&first), Some(&last)) = (levels.first(), levels.last()) else {
        return Err(Error::input("there is no level above 0 and below 1 that all forecasts have"));
    };
    let [first, last] = [first, last].map(Short::precise);
    let has_more = all.iter().any(|p| p.levels.len() > levels.len());
    context.assume(match levels.len() {
        count if has_more => format!(
            "scores take each forecast's own levels; calibration is judged at those between 0 and 1 that all have: {count}, from {first} to {last}"
        ),
        1 => format!("only the quantile of level {first} is judged"),
        count => format!(
            "only the {count} given levels, {first} to {last}, are judged: nothing between or beyond them"
        ),
    });
    let unbounded = all.iter().filter(|p| p.is_unbounded()).count();
    if unbounded > 0 {
        context.assume(format!(
            "infinite bounds, in {}, cover their outcomes",
            context.counted(unbounded, "forecast")
        ));
    }
    Ok(())
}

pub(crate) fn quantiles<'a>(builder: &Builder<'a, '_>, context: &Context<'_>) -> Result<View<'a>> {
    let options = builder.options;
    let sorted = AtomicUsize::new(0);
    let make = |layout: &Layout, value: &dyn Fn(usize) -> f64| {
        let mut values: Vec<f64> = layout.order.iter().map(|&k| value(k)).collect();
        if uncross(&mut values) {
            sorted.fetch_add(1, Ordering::Relaxed);
        }
        let mut p = Quantiles::new(&layout.levels, values)?;
        if options.input.transform.is_some() {
            p.values =
                p.values.iter().map(|&q| options.transformed("a quantile", q)).collect::<Result<_>>()?;
        }
        Ok(p)
    };
    let view = match builder.gathered {
        Some(gathered) => {
            let chosen = options.input.levels.get().as_deref().map(Layout::new).transpose()?;
            let of_set = |set: &Vec<u32>| Layout::of_set(gathered, set, chosen.as_ref());
            let layouts: Vec<Result<Layout>> = gathered.sets.iter().map(of_set).collect();
            builder.by_row(|row| {
                let values = gathered.values(row);
                make(layouts[gathered.set(row)].as_ref().map_err(Error::clone)?, &|k| values[k])
            })?
        }
        None => {
            let (given, values) = builder.on_grid("quantiles", "levels", &options.input.levels)?;
            let layout = Layout::new(&given)?;
            builder.by_row(|row| make(&layout, &|k| values(row, k)))?
        }
    };
    view.data.rows().quantiles().into_iter().try_for_each(|data| tell_of(data, context))?;
    if let count @ 1.. = sorted.into_inner() {
        context.assume(format!(
            "the quantiles of {} cross slightly, and were sorted",
            context.counted(count, "forecast")
        ));
    }
    Ok(view)
}
