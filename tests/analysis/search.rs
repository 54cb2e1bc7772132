//! Subgroups: those that are searched for, and those that the user names.

use calibrant::analysis::Analysis;
use calibrant::hypothesis::FindingKind;
use calibrant::rand::RngExt;
use calibrant::{Design, Report, Result, io, prelude::*};

use crate::worlds::{Kind, Rows, World};
use crate::{estimate, options, report};

#[test]
fn planted_subgroups_are_named_and_others_are_not_invented() -> Result<()> {
    for (kind, rows) in [
        (Kind::Binary, Rows::Independent),
        (Kind::Normal, Rows::Clusters(100)),
        (Kind::Deciles, Rows::Independent),
        (Kind::Censored, Rows::Independent),
    ] {
        let world = World::new(kind, rows, 2000);
        let ([calibrated, _], [shared, _]) = (world.searched(30)?, world.shifted(0.4).searched(15)?);
        let [_, named] = World { is_local: true, ..world.shifted(1.8) }.searched(8)?;
        assert!(
            calibrated <= 0.1 && shared <= 0.14 && named >= 0.75,
            "{kind:?}: {calibrated} {shared} {named}"
        );
    }
    Ok(())
}

#[test]
fn a_finding_quotes_its_own_rows_and_missing_is_a_level() -> Result<()> {
    let mut rng = Generator::new(1);
    let ages: Vec<f64> =
        (0..2000).map(|row| if row % 8 == 0 { f64::NAN } else { rng.random_range(20.0..80.0) }).collect();
    let outcomes: Vec<bool> =
        ages.iter().map(|age| rng.random_bool(if age.is_nan() { 0.6 } else { 0.3 })).collect();
    let design = Design::new().covariate("<age>", ages).factor("site", (0..2000).map(|row| row % 3));
    let report =
        Report::new(&Dataset::new([Bernoulli::new(0.3)?; 2000], outcomes.clone())?.with_design(design)?)?;
    let (first, events) = (&report.findings[0], outcomes.iter().step_by(8).filter(|&&y| y).count());
    assert!(
        first.kind == FindingKind::Subgroup
            && first.text.starts_with("Where <age> is missing (250 rows): predicted 30.0%"),
        "{first}"
    );
    assert!(first.size == Some(events as f64 / 250.0) && report.p_value == 0.002);
    // The usual interval of a share, whose variance is here above the predicted one.
    let share = events as f64 / 250.0;
    let interval = first.interval.unwrap();
    let reach = 1.96 * (share * (1.0 - share) / 250.0).sqrt();
    assert!((interval.low - share + reach).abs() < 1e-9 && (interval.high - share - reach).abs() < 1e-9);
    assert!(report.html().contains("Along &lt;age&gt;") && !report.html().contains("<age>"));
    Ok(())
}

#[test]
fn named_subgroups_reach_estimates_diagrams_and_the_table() -> Result<()> {
    let rows: String =
        (0..120).map(|k| format!("{},{}.5,0.{},{}\n", ["a", "b"][k % 2], k, k % 9 + 1, k % 3 / 2)).collect();
    let (file, flags) = (format!("g,x,p,y\n{rows}"), "family=bernoulli probs=p target=y");
    let by = options(&format!("{flags} by=g,x by-bins=2"));
    let input = io::read_bytes(file.as_bytes(), &by)?;
    let (analysis, expected) =
        (Analysis::new(&input, &by)?, estimate("brier", &file, &format!("{flags} where=g=a"))?);
    let groups = analysis.estimate("brier", &by)?.groups;
    assert_eq!(
        groups.iter().map(|group| (group.group.as_str(), group.rows)).collect::<Vec<_>>(),
        [("a, > 60", 30), ("a, ≤ 60", 30), ("b, > 60", 30), ("b, ≤ 60", 30)]
    );
    assert!(((groups[0].result.value() + groups[1].result.value()) / 2.0 - expected).abs() < 1e-14);
    assert!(calibrant::plot::Plot::figure(&analysis.diagram(&by)?.picture()).svg().contains("b, ≤ 60"));
    let table = analysis.report(&by)?.group_table();
    assert!(table.lines().count() == 5 && table.starts_with("g and x  rows  events  Brier score"), "{table}");
    assert!(
        report(&file, &format!("{flags} features=x,y")).unwrap_err().to_string().contains("is the outcome")
    );
    Ok(())
}
