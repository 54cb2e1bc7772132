//! Measures and fits on very large logits, and on classes that a logit rules out.
//!
//! The expected values are from SciPy's minimisers and scikit-learn's AUC, on the same rows at an ordinary scale.

use calibrant::analysis::{Analysis, Array, Input};
use calibrant::{Report, Result};

use crate::options;

/// Evenly spread between 0 and 1.
fn noise(row: usize) -> f64 {
    (row as f64 * 0.618_033_988_749_894_9).fract()
}

/// 300 logits times `scale`, and then 75 that are `mask` in size and right, unless that is 0.
fn events(scale: f64, mask: f64) -> [Vec<f64>; 2] {
    let open = (0..300).map(|row| {
        let logit = 3.0 * (1.7 * row as f64).sin();
        (scale * logit, f64::from(noise(row) < 1.0 / (1.0 + (0.3 - 0.6 * logit).exp())))
    });
    let masked = (0..75).filter(|_| mask > 0.0).map(|row| if row < 60 { (-mask, 0.0) } else { (mask, 1.0) });
    open.chain(masked).collect::<(Vec<f64>, Vec<f64>)>().into()
}

fn as_event([logits, outcomes]: [Vec<f64>; 2]) -> Result<Input<'static>> {
    Ok(Input::new("bernoulli")?.parameter("logits", Array::column(logits)).targets(Array::column(outcomes)))
}

fn as_two_classes([logits, outcomes]: [Vec<f64>; 2]) -> Result<Input<'static>> {
    let both: Vec<f64> = logits.into_iter().flat_map(|logit| [0.0, logit]).collect();
    Ok(Input::new("categorical")?.parameter("logits", Array::new(both, 2)?).targets(Array::column(outcomes)))
}

fn estimate(input: &Input<'_>, name: &str) -> Result<f64> {
    Ok(Analysis::new(input, &options(""))?.estimate(name, &options(""))?.result.value())
}

/// Summed over the rows, so that masked ones do not count.
fn fitted_loss(input: &Input<'_>, method: &str) -> Result<f64> {
    let options = options(&format!("method={method} fit-only"));
    let repair = Analysis::new(input, &options)?.recalibrate(&options)?.result;
    Ok(repair.fitted_loss.unwrap() * repair.n as f64)
}

fn report(input: &Input<'_>) -> Result<Report> {
    Analysis::new(input, &options(""))?.report(&options("draws=99"))
}

#[track_caller]
fn agrees(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 1e-8, "found {found}, expected {expected}");
}

#[test]
fn measures_and_fits_hold_at_any_scale_and_beside_masks() -> Result<()> {
    let ici = estimate(&as_event(events(1.0, 0.0))?, "ici")?;
    for (scale, mask) in [(20.0, 0.0), (1e4, 0.0), (1e15, 0.0), (1.0, 1e4), (1.0, 3e38), (300.0, 1e9)] {
        for input in [as_event(events(scale, mask))?, as_two_classes(events(scale, mask))?] {
            agrees(
                estimate(&input, "auc")?,
                if mask > 0.0 { 0.883_940_740_740_74 } else { 0.824_152_637_485_97 },
            );
            agrees(estimate(&input, "slope")? * scale, 0.659_291_476_212);
            agrees(fitted_loss(&input, "temperature")?, 300.0 * 0.519_281_997_547_8);
            agrees(fitted_loss(&input, "platt")?, 300.0 * 0.512_022_312_690_8);
            if scale == 1.0 {
                agrees(estimate(&input, "ici")?, ici * 300.0 / 375.0);
            }
        }
    }
    for (scale, mask, loss) in
        [(20.0, 0.0, 0.511_969_853_535), (1e4, 0.0, 0.511_970_490_107), (1.0, 1e9, 0.512_020_206_993)]
    {
        for method in ["beta", "vector"] {
            agrees(fitted_loss(&as_event(events(scale, mask))?, method)?, 300.0 * loss);
        }
    }
    Ok(())
}

#[test]
fn the_intercept_exists_however_far_apart_the_logits_are() -> Result<()> {
    agrees(estimate(&as_event(events(20.0, 0.0))?, "intercept")?, -9.020_223_499_3);
    agrees(estimate(&as_event(events(300.0, 1e9))?, "intercept")?, -127.967_131_117);
    // Two events are expected where the middle logits lie equally far to each side.
    let sparse = [vec![-9000.0, -1000.0, 5000.0, 7000.0], vec![1.0, 0.0, 0.0, 1.0]];
    agrees(estimate(&as_event(sparse)?, "intercept")?, -2000.0);
    Ok(())
}

#[test]
fn masks_count_where_a_fit_would_bring_them_back() -> Result<()> {
    let [mut logits, outcomes] = events(1.0, 1e4);
    logits[..300].iter_mut().for_each(|logit| *logit = -*logit);
    let input = as_event([logits, outcomes])?;
    // The other rows alone would give a slope of −0.66.
    assert!((0.0..1e-3).contains(&estimate(&input, "slope")?));
    assert!(fitted_loss(&input, "platt")? < 300.0 * 2f64.ln());
    Ok(())
}

#[test]
fn a_masked_class_is_fitted_as_one_that_is_ruled_out() -> Result<()> {
    let logit = |row: usize, k: usize| 3.0 * ((1.7 + 0.41 * k as f64) * row as f64 + k as f64).sin();
    let is_masked = |row: usize, k: usize| (row + k).is_multiple_of(7);
    let class = |row: usize| {
        let shifts = [0.0, 0.3, -0.2, 0.0];
        let weight = |k: usize| if is_masked(row, k) { 0.0 } else { (0.6 * logit(row, k) + shifts[k]).exp() };
        let up_to = |last: usize| (0..=last).map(weight).sum::<f64>();
        (0..3).filter(|&k| up_to(k) <= noise(row) * up_to(3)).count() as f64
    };
    for mask in [f64::INFINITY, 1e4, 1e9, f32::MAX.into()] {
        let logits = (0..1200).map(|k| if is_masked(k / 4, k % 4) { -mask } else { logit(k / 4, k % 4) });
        let input = Input::new("categorical")?
            .parameter("logits", Array::new(logits.collect::<Vec<_>>(), 4)?)
            .targets(Array::column((0..300).map(class).collect::<Vec<_>>()));
        agrees(fitted_loss(&input, "temperature")?, 300.0 * 0.862_361_061_282);
        agrees(fitted_loss(&input, "vector")?, 300.0 * 0.852_359_821_943);
        let is_refused =
            fitted_loss(&input, "dirichlet").is_err_and(|error| error.to_string().contains("masked"));
        assert!(mask < 1e9 || is_refused == mask.is_finite());
    }
    Ok(())
}

#[test]
fn a_report_takes_no_large_logit_for_a_certainty() -> Result<()> {
    let found = report(&as_event(events(300.0, 0.0))?)?;
    agrees(found.measure("slope").unwrap().value * 300.0, 0.659_291_476_212);
    assert!(found.zero_probability == 0 && !found.to_string().contains("probability 0"), "{found}");
    assert!(found.to_string().contains("too extreme"), "{found}");
    // Sums keep only probabilities, and so give no AUC rather than a wrong one.
    let many = events(300.0, 0.0).map(|column| column.repeat(700));
    let summed = report(&as_event(many)?)?;
    assert!(summed.measure("auc").is_none() && summed.to_string().contains("so large logits"), "{summed}");
    Ok(())
}
