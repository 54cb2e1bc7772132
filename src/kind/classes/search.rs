//! What the search of the covariates adds up for classes.

use crate::ability::Classes;
use crate::search::{Residuals, shares, stepped};

/// Each class that is searched takes its share of the level, so with more only the likeliest one is.
const SEARCHED: usize = 10;

fn of_event(n: usize, index: Option<usize>, lead: String, event: impl Fn(usize) -> (bool, f64)) -> Residuals {
    Residuals {
        label: "Observed − predicted frequency".into(),
        index,
        rows: (0..n).map(|row| stepped(&[&[(1.0, event(row))]])).collect(),
        is_one_sided: false,
        shown: vec![shares("frequency".into(), true, n, event, move |observed, predicted| {
            format!("{lead}predicted {predicted}, observed {observed}")
        })],
    }
}

/// The likeliest class, and each class if they are few.
pub(super) fn residuals(classes: &Classes<'_>, names: &[String]) -> Vec<Residuals> {
    let (n, event) = (classes.len(), |row: usize, class: usize| {
        (classes.outcome(row) == class, classes.probability(row, class))
    });
    if classes.count() == 2 {
        let lead = if classes.row(0).len() == 2 { format!("class {} ", names[1]) } else { String::new() };
        return vec![of_event(n, None, lead, |row| event(row, 1))];
    }
    let each = (0..classes.count())
        .filter(|_| classes.count() <= SEARCHED)
        .map(|k| of_event(n, Some(k), format!("class {} ", names[k]), |row| event(row, k)));
    [of_event(n, None, "the likeliest class ".into(), |row| event(row, classes.top_class(row)))]
        .into_iter()
        .chain(each)
        .collect()
}
