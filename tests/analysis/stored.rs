//! What a release stored opens in every later one. Never regenerate these fixtures: add new ones.

use calibrant::analysis::{Accumulator, Array, EstimateTotals, Input, Options};
use calibrant::hypothesis::FindingKind;
use calibrant::repair::ComparisonTotals;
use calibrant::report::ReportTotals;
use calibrant::{Report, Result};
use serde_json::Value;

use crate::accumulator::{QUANTITIES, SETTINGS, batch};
use crate::large::assert_alike;
use crate::{PENGUINS, estimate, options};

const REPORTS: [&str; 2] =
    [include_str!("../fixtures/report-v1.json"), include_str!("../fixtures/report-normal-v1.json")];
const ACCUMULATOR: &str = include_str!("../fixtures/accumulator-v1.json");
/// Of the first 12 [`tied`] rows of each kind.
const TOTALS: &str = include_str!("../fixtures/report-totals-v1.json");
/// Likewise for the last two kinds. Then the Brier scores of the first kind, and their comparison with themselves.
const MORE_TOTALS: &str = include_str!("../fixtures/totals-of-points-v1.json");

/// Whether `new` has everything that `old` has, apart from the version.
fn keeps(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => {
            old.iter().all(|(key, old)| key == "format_version" || keeps(old, &new[key]))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| keeps(old, new))
        }
        _ => old == new,
    }
}

#[test]
fn reports_of_version_1_open_whole() {
    let reports = REPORTS.map(|json| serde_json::from_str::<Report>(json).unwrap());
    assert_eq!(reports[0].findings[0].kind, FindingKind::Underconfident);
    assert_eq!(reports[1].groups.len(), 3);
    for (json, report) in REPORTS.iter().zip(&reports) {
        assert!(keeps(&serde_json::from_str(json).unwrap(), &serde_json::to_value(report).unwrap()));
        assert!(report.html().contains(&report.verdict));
    }
}

#[test]
fn an_accumulator_of_version_1_opens_and_goes_on() -> Result<()> {
    let mut totals: Accumulator = serde_json::from_str(ACCUMULATOR).unwrap();
    totals.update(&batch(0..100))?;
    assert_eq!(totals.rows(), 200);
    for name in QUANTITIES {
        assert!(
            (totals.estimate(name)?.result.value() - estimate(name, PENGUINS, SETTINGS)?).abs() < 1e-12,
            "{name}"
        );
    }
    Ok(())
}

/// Events in clusters, three classes, weighted counts, ensembles in subgroups, or quantiles.
fn tied(kind: usize, rows: std::ops::Range<usize>) -> Result<Input<'static>> {
    let column = |value: fn(usize) -> f64| Array::column(rows.clone().map(value).collect::<Vec<_>>());
    let three: Vec<f64> = rows.clone().flat_map(|row| [[0.5, 0.3, 0.2], [0.1, 0.3, 0.6]][row % 2]).collect();
    Ok(match kind {
        0 => Input::new("bernoulli")?
            .parameter("probs", column(|row| [0.2, 0.7][row % 2]))
            .targets(column(|row| (row % 5 < 2).into()))
            .clusters(rows.clone().map(|row| (row / 3).to_string())),
        1 => Input::new("categorical")?
            .parameter("probs", Array::new(three, 3)?)
            .targets(column(|row| (row % 3) as f64)),
        3 => Input::new("ensemble")?
            .parameter("members", Array::new(three, 3)?)
            .targets(column(|row| [0.4, 0.13, 0.77][row % 3]))
            .by("site", rows.clone().map(|row| (row % 4 / 2).to_string())),
        4 => Input::new("quantiles")?
            .parameter("quantiles", column(|row| [0.2, 0.7][row % 2]))
            .targets(column(|row| [0.4, 0.13, 0.77][row % 3])),
        _ => Input::new("poisson")?
            .parameter("mean", column(|row| [1.5, 3.0][row % 2]))
            .targets(column(|row| (row % 5) as f64))
            .sample_weights(column(|row| 1.0 + (row % 3) as f64)),
    })
}

fn settings(kind: usize) -> Options {
    options(if kind == 4 { "draws=39 levels=0.5" } else { "draws=39 block-size=4" })
}

fn stored_totals() -> Vec<Value> {
    [TOTALS, MORE_TOTALS].iter().flat_map(|json| serde_json::from_str::<Vec<Value>>(json).unwrap()).collect()
}

#[test]
fn totals_of_estimates_and_comparisons_of_version_1_open_and_go_on() -> Result<()> {
    let stored = stored_totals();
    let mut scores: EstimateTotals = serde_json::from_value(stored[5].clone()).unwrap();
    let mut both: ComparisonTotals = serde_json::from_value(stored[6].clone()).unwrap();
    scores.update(&tied(0, 12..90)?, 12)?;
    both.update(&[tied(0, 12..90)?, tied(0, 12..90)?], 12)?;
    // Each chance meets the event in two rows of five.
    let brier = (0.4 * (0.64 + 0.09) + 0.6 * (0.04 + 0.49)) / 2.0;
    let found = serde_json::to_value(scores.estimate()?.result).unwrap();
    assert!((found["value"].as_f64().unwrap() - brier).abs() < 1e-12, "{found}");
    let comparison = both.comparison()?.result;
    assert!(comparison.n == 90 && comparison.scores.iter().all(|score| (score.value - brier).abs() < 1e-12));
    Ok(())
}

#[test]
fn report_totals_of_version_1_open_and_go_on() -> Result<()> {
    for (kind, stored) in stored_totals().into_iter().take(5).enumerate() {
        let mut totals: ReportTotals = serde_json::from_value(stored).unwrap();
        let mut whole = ReportTotals::new(&settings(kind))?;
        whole.update(&tied(kind, 0..90)?, 0)?;
        totals.update(&tied(kind, 12..90)?, 12)?;
        assert_alike(&totals.report()?, &whole.report()?);
    }
    Ok(())
}

/// Where the lists are. Of several in one list, the first stands for all.
fn lists(value: &Value, path: String) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, each)| lists(each, format!("{path}/{key}"))).collect()
        }
        Value::Array(all) => {
            let first = all.iter().position(|each| each.is_array() || each.is_object());
            first
                .into_iter()
                .flat_map(|k| lists(&all[k], format!("{path}/{k}")))
                .chain([path.clone()])
                .collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn report_totals_that_lost_a_part_are_refused_or_work_without_a_panic() -> Result<()> {
    for (kind, whole) in stored_totals().iter().take(5).enumerate() {
        for (path, keep) in lists(whole, String::new()).iter().flat_map(|path| [(path, 0), (path, 1)]) {
            let mut damaged = whole.clone();
            damaged.pointer_mut(path).unwrap().as_array_mut().unwrap().truncate(keep);
            if let Ok(mut totals) = serde_json::from_value::<ReportTotals>(damaged) {
                assert!(!path.ends_with("/shares") || kind != 2, "{path}");
                _ = (totals.report(), totals.update(&tied(kind, 12..20)?, 12), totals.report());
            }
        }
    }
    Ok(())
}

#[test]
fn a_later_format_is_refused() {
    let mut later: Value = serde_json::from_str(REPORTS[0]).unwrap();
    later["format_version"] = (calibrant::FORMAT_VERSION + 1).into();
    assert!(serde_json::from_value::<Report>(later).unwrap_err().to_string().contains("format version"));
}
