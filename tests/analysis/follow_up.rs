//! Censored rows of which too few were followed long enough.

use calibrant::analysis::{Array, Input};
use calibrant::rand::RngExt;
use calibrant::rand_distr::{Exp1, StandardNormal};
use calibrant::report::Decision;
use calibrant::{Result, prelude::*};

use crate::options;
use crate::worlds::means;

/// Right risks by time 5. `censoring` gets a row's standard normal risk factor, and a standard exponential number.
fn cohort(rng: &mut Generator, n: usize, censoring: impl Fn(f64, f64) -> f64) -> Result<Input<'static>> {
    let row = |_| {
        let x: f64 = rng.sample(StandardNormal);
        let rate = 0.15 * (0.7 * x).exp();
        let [event, loss] = [rng.sample::<f64, _>(Exp1) / rate, censoring(x, rng.sample(Exp1))];
        [1.0 - (-5.0 * rate).exp(), event.min(loss), f64::from(event <= loss)]
    };
    let rows: Vec<[f64; 3]> = (0..n).map(row).collect();
    let column = |k: usize| Array::column(rows.iter().map(|row| row[k]).collect::<Vec<_>>());
    Ok(Input::new("bernoulli")?.parameter("probs", column(0)).targets(column(1)).events(column(2)))
}

#[test]
fn high_risks_that_leave_early_raise_no_alarm() -> Result<()> {
    let [answered, rejected] = means(100, |rng| {
        let report = cohort(rng, 3000, |x, draw| 4.0 * (-0.8 * x).exp() * draw)?
            .report(&options("horizon=5 draws=199"));
        Ok([report.is_ok(), report.is_ok_and(|report| report.is_rejected())].map(f64::from))
    })?;
    assert!(answered > 0.9 && rejected <= 0.1, "{answered} {rejected}");
    Ok(())
}

#[test]
fn risks_that_nobody_was_followed_for_get_no_all_clear() -> Result<()> {
    let report = |beyond: f64| {
        let input = cohort(&mut Generator::new(1), 40_000, |x, _| if x > beyond { 1.0 } else { 9.0 })?;
        input.report(&options("horizon=5 tolerance=0.04"))
    };
    assert_eq!(report(9.0)?.decision, Some(Decision::Within));
    let some = report(1.2)?;
    assert!(
        some.decision == Some(Decision::Undecided) && some.warnings.concat().contains("not judged"),
        "{some}"
    );
    assert!(report(0.0).unwrap_err().to_string().contains("too few of like risk"));
    Ok(())
}
