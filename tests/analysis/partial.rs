//! Quantile forecasts and censored times.

use calibrant::analysis::{Analysis, ESTIMATES, TESTS, Value};
use calibrant::family::{Gamma, LogNormal, Logistic, Weibull};
use calibrant::hypothesis::FindingKind::{self, *};
use calibrant::{Result, io, prelude::*};

use crate::worlds::{Kind, Rows, World, means};
use crate::{estimate, options, report};

const WIDE: &str = "family=quantiles quantiles=a,b,c levels=0.1,0.5,0.9 target=y";
const LONG: &str = "family=quantiles long=level key=place quantiles=q target=y";
const RISKS: &str = "family=bernoulli probs=r target=t event=e";

#[test]
fn quantile_scores_by_hand_in_both_layouts() -> Result<()> {
    let (wide, long) = (
        "a,b,c,y\n1,2,4,5\n0,0,3,0",
        "place,level,q,y\nB,0.9,3,0\nA,0.5,2,5\nA,0.1,1,5\nB,0.1,0,0\nA,0.9,4,5\nB,0.5,0,0",
    );
    for (file, flags) in [(wide, WIDE), (long, LONG)] {
        assert!((estimate("pinball", file, flags)? - (0.4 + 1.5 + 0.9 + 0.3) / 6.0).abs() < 1e-14);
        assert_eq!(estimate("coverage", file, &format!("{flags} interval=0.8"))?, 0.5);
        let input = io::read_bytes(file.as_bytes(), &options(flags))?;
        let Value::Estimate(wis) =
            Analysis::new(&input, &options(flags))?.estimate("wis", &options(flags))?.result
        else {
            panic!()
        };
        let expected = [("dispersion", 0.2), ("overprediction", 0.0), ("underprediction", 5.0 / 6.0)];
        assert!(
            expected.iter().all(|(name, part)| (wis.parts[*name] - part).abs() < 1e-14)
                && (wis.value - 3.1 / 3.0).abs() < 1e-14
        );
    }
    Ok(())
}

#[test]
fn censored_scores_by_hand() -> Result<()> {
    // G is 1 before time 2, and 2/3 from then on: the event at 2 leaves before the censoring there.
    let file = "r,t,e\n.5,1,1\n.4,2,true\n.3,2,0\n.2,3,1\n.1,5,FALSE";
    let brier = (0.25 + 0.36 + 1.5 * 0.64 + 1.5 * 0.01) / 5.0;
    assert!((estimate("brier", file, &format!("{RISKS} horizon=4"))? - brier).abs() < 1e-14);
    assert!((estimate("oe-ratio", file, &format!("{RISKS} horizon=4"))? - 0.7 / 0.3).abs() < 1e-14);
    // An event in the second cell, a censoring in the first, and an event past the grid. The two rows that are known
    // to outlast the first cell stand for all three.
    let (curves, flags) = (
        "a,b,t,e\n.8,.4,2,1\n.8,.4,.5,0\n.8,.4,9,1",
        "family=survival-curve survival=a,b times=1,3 target=t event=e",
    );
    assert!((estimate("log-loss", curves, flags)? + (0.8f64.powi(3) * 0.25).ln() / 3.0).abs() < 1e-14);
    let input = io::read_bytes(curves.as_bytes(), &options(flags))?;
    let test = Analysis::new(&input, &options(flags))?.test("d-calibration", &options("bins=2"))?.result;
    assert!((test.statistic - 2.0 * (0.25 + 0.5 + 1.0 - 1.5f64).powi(2) / 1.5).abs() < 1e-12);
    Ok(())
}

#[test]
fn cumulative_hazards_hold_far_in_the_tail() -> Result<()> {
    fn check<D: Univariate + calibrant::family::Density>(p: D, near: f64, far: f64) {
        assert!((p.cumulative_hazard(near) + (1.0 - p.cdf(near)).ln()).abs() < 1e-12);
        // The hazard rate is the density over the survival.
        let rate =
            (p.cumulative_hazard(far * 1.000_001) - p.cumulative_hazard(far * 0.999_999)) / (2e-6 * far);
        assert!(
            p.cdf(far) == 1.0 && (rate.ln() - p.log_density(&far) - p.cumulative_hazard(far)).abs() < 1e-4
        );
    }
    check(Weibull::new(2.0, 1.0)?, 0.7, 10.0);
    check(Gamma::new(3.0, 2.0)?, 4.0, 200.0);
    check(LogNormal::new(0.0, 0.1)?, 1.1, 5.0);
    check(Normal::new(0.0, 1.0)?, -0.5, 50.0);
    check(Logistic::new(1.0, 2.0)?, 0.3, 300.0);
    Ok(())
}

#[test]
fn bad_input_names_its_cause() {
    let cases = [
        ("a,b,c,y\n1,2,3,2\n1,3,2,2", WIDE, "line 3.*cross"),
        ("a,b,c,y\n1,2,3,2", "family=quantiles quantiles=a,b,c target=y", "--levels"),
        ("a,b,c,y\n1,2,3,2", "family=quantiles quantiles=a,b,c levels=10,50,90 target=y", "0.05 for 5%"),
        ("place,level,q,y\nA,.1,1,5\nA,.9,2,5\nB,.1,1,5", LONG, "\"B\" lacks the level 0.9"),
        ("place,level,q,y\nA,.1,1,5\nA,.1,2,5", LONG, "\"A\" has the level 0.1 twice"),
        ("place,level,q,y\nA,.1,1,5\nA,.9,2,6", LONG, "two different outcomes"),
        ("r,t,e\n.5,1,1\n.5,2,2", RISKS, "line 3.*competing risks"),
        ("r,t,e\n.5,1,dead\n.5,2,alive", RISKS, "line 2.*dead"),
        ("r,t,e\n.5,1,1\n.5,2,", RISKS, "line 3.*missing"),
        ("r,t,e\n.5,1,1\n.5,-2,0", RISKS, "line 3.*time"),
        ("r,t,e\n.5,1,1\n.5,2,0", RISKS, "--horizon"),
        ("r,t,e\n.5,1,1\n.5,2,0", "family=bernoulli probs=r target=t event=e horizon=7", "horizon 7 is past"),
        ("a,b,t\n.5,.6,1", "family=survival-curve survival=a,b times=1,2 target=t", "line 2.*rises"),
        ("a,b,t,e\n1,2,1,1", "family=ensemble members=a,b target=t event=e", "censoring does not apply"),
    ];
    for (file, flags, cause) in cases {
        let message = report(file, flags).unwrap_err().to_string();
        assert!(cause.split(".*").all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn methods_for_whole_predictions_refuse() -> Result<()> {
    for (kind, known) in [
        (Kind::Deciles, &["pinball", "wis", "variational-ece", "coverage", "exact"][..]),
        (
            Kind::Censored,
            &[
                "ici",
                "brier",
                "log-loss",
                "integrated-brier",
                "variational-ece",
                "slope",
                "intercept",
                "oe-ratio",
                "auc",
                "concordance",
                "skill",
                "exact",
                "d-calibration",
            ],
        ),
        (
            Kind::Risks,
            &[
                "ici",
                "brier",
                "variational-ece",
                "slope",
                "intercept",
                "oe-ratio",
                "auc",
                "concordance",
                "skill",
                "exact",
            ],
        ),
    ] {
        let sample = World::new(kind, Rows::Independent, 100).sample(&mut Generator::new(0))?;
        let (analysis, options) = (sample.analysis()?, sample.options.clone().with("horizon", 0.5)?);
        let with_interval = options.clone().with("interval", 0.8)?;
        let estimates = ESTIMATES.iter().filter(|name| analysis.estimate(name, &with_interval).is_ok());
        assert_eq!(
            estimates
                .chain(TESTS.iter().filter(|name| analysis.test(name, &options).is_ok()))
                .copied()
                .collect::<Vec<_>>(),
            known
        );
        assert!(analysis.report(&options.with("lens", "pit")?).is_err());
    }
    Ok(())
}

#[test]
fn the_test_holds_its_level() -> Result<()> {
    for kind in [Kind::Deciles, Kind::TiedDeciles, Kind::Censored, Kind::Risks] {
        let [level, _] = World::new(kind, Rows::Independent, 300).rejected("exact", 400)?;
        assert!(level <= 0.075, "{kind:?}: {level}");
    }
    // Events on point masses, censored after them.
    let [level] = means(300, |rng| {
        let counts = Dataset::simulate([Poisson::new(2.0)?; 200], rng)?;
        let data = Dataset::new(
            [Poisson::new(2.0)?; 200],
            counts.targets().iter().zip(0..).map(|(y, k)| y.min(f64::from(k % 4))),
        )?;
        let events = counts.targets().iter().zip(0..).map(|(y, k)| *y <= f64::from(k % 4));
        Ok([f64::from(
            Analysis::from(&data).censored(events)?.test("exact", &options(""))?.result.p_value <= 0.05,
        )])
    })?;
    assert!((0.015..0.08).contains(&level), "{level}");
    Ok(())
}

#[test]
fn findings_name_the_planted_fault_and_never_its_opposite() -> Result<()> {
    let world = |kind: Kind| World::new(kind, Rows::Independent, 600);
    let cases: [(World, FindingKind, &[FindingKind]); 8] = [
        (world(Kind::Deciles).shifted(0.4), BiasedDown, &[BiasedUp, TooNarrow, TooWide]),
        (world(Kind::Deciles).scattered(1.4), TooNarrow, &[TooWide, BiasedUp, BiasedDown]),
        (world(Kind::Deciles).scattered(0.7), TooWide, &[TooNarrow, BiasedUp, BiasedDown]),
        (world(Kind::TiedDeciles).shifted(-0.7), BiasedUp, &[BiasedDown, TooWide]),
        (world(Kind::Censored).shifted(0.4), BiasedUp, &[BiasedDown, TooWide, TooNarrow]),
        (world(Kind::Censored).scattered(1.5), TooNarrow, &[TooWide]),
        (world(Kind::Censored).shifted(-0.4), BiasedDown, &[BiasedUp]),
        (world(Kind::Risks).shifted(0.5), BiasedDown, &[BiasedUp]),
    ];
    for (world, planted, untrue) in cases {
        let [named, wrong] = means(40, |rng| {
            let sample = world.sample(rng)?;
            let found = sample.analysis()?.test("exact", &sample.options)?.result.findings;
            Ok([
                found.iter().any(|each| each.kind == planted),
                found.iter().any(|each| untrue.contains(&each.kind)),
            ]
            .map(f64::from))
        })?;
        assert!(named >= 0.85 && wrong <= 0.08, "{world:?}: {named} {wrong}");
    }
    Ok(())
}
