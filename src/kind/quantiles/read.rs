//! From the columns or rows of quantiles to forecasts.

use std::sync::Arc;

use crate::base::check;
use crate::base::number::Short;
use crate::context::Context;
use crate::family::Quantiles;
use crate::input::builder::Builder;
use crate::view::View;
use crate::{Error, Result, limits};

/// Levels that are nearer to each other differ by rounding alone.
const SAME_LEVEL: f64 = 1e-9;

pub(crate) fn quantiles<'a>(builder: &Builder<'a, '_>, context: &Context<'_>) -> Result<View<'a>> {
    let (given, values) = builder.on_grid("quantiles", "levels", &builder.options.input.levels)?;
    check::at_most("the number of levels", given.len(), limits::LEVELS)?;
    for &level in &given {
        check::level("a level", level)
            .map_err(|error| error.with_hint("levels are shares, such as 0.05 for 5%"))?;
    }
    let mut order: Vec<usize> = (0..given.len()).collect();
    order.sort_by(|&a, &b| given[a].total_cmp(&given[b]));
    let levels: Arc<[f64]> = order.iter().map(|&k| given[k]).collect();
    if let Some(pair) = levels.windows(2).find(|pair| pair[1] - pair[0] < SAME_LEVEL) {
        return Err(Error::input(format!("the level {} is given twice", Short::precise(pair[0]))));
    }
    let [first, last] = [levels[0], levels[levels.len() - 1]].map(Short::precise);
    context.assume(match levels.len() {
        1 => format!("only the quantile of level {first} is judged"),
        count => format!(
            "only the {count} given levels, {first} to {last}, are judged: nothing between or beyond them"
        ),
    });
    builder.by_row(|row| Quantiles::new(&levels, order.iter().map(|&k| values(row, k)).collect()))
}
