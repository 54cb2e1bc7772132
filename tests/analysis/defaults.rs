//! Repairs of awkward predictions, judged on new rows.

use calibrant::analysis::{Analysis, Array, Input};
use calibrant::family::Univariate;
use calibrant::rand::RngExt;
use calibrant::recalibration::ClassMap;
use calibrant::repair::{Map, Repair};
use calibrant::{Result, prelude::*};

use crate::options;
use crate::worlds::means;

fn repair(input: &Input<'_>, words: &str) -> Result<Repair> {
    let options = options(&format!("draws=39 {words}"));
    Ok(Analysis::new(input, &options)?.recalibrate(&options)?.result)
}

/// The first parameter after the map, as it was stored and loaded.
fn applied(map: &Map, input: &Input<'_>, words: &str) -> Result<Vec<f64>> {
    let map: Map = serde_json::from_str(&serde_json::to_string(map).unwrap()).unwrap();
    Ok(map.apply(input, &options(words))?.result.parameters[0].1.values().to_vec())
}

fn risks(chances: &[f64]) -> Result<Input<'static>> {
    Ok(Input::new("bernoulli")?.parameter("probs", Array::column(chances.to_vec())))
}

/// Each chance comes in 200 rows, with so many events.
fn counted(cells: &[(f64, usize)]) -> Result<Input<'static>> {
    let chances: Vec<f64> = cells.iter().flat_map(|cell| [cell.0; 200]).collect();
    let events = cells.iter().flat_map(|cell| (0..200).map(|row| f64::from(row < cell.1)));
    Ok(risks(&chances)?.targets(Array::column(events.collect::<Vec<_>>())))
}

#[test]
fn every_map_fits_beside_an_outcome_of_probability_0() -> Result<()> {
    let input = counted(&[(0.0, 1), (0.2, 20), (0.4, 70), (0.6, 130), (0.9, 195)])?;
    for method in ["temperature", "platt", "beta", "vector", "dirichlet"] {
        let repair = repair(&input, &format!("method={method}"))?;
        assert!((repair.map.floor.unwrap() - 1.5 / 201.0).abs() < 1e-15);
        assert!(repair.proof.unwrap().after.score.value.is_finite());
        let found = applied(&repair.map, &risks(&[0.0, 0.2, 1.0])?, "")?;
        assert!(
            0.0 < found[0] && found[0] < 0.02 && found[0] < found[1] && found[2] < 1.0,
            "{method}: {found:?}"
        );
        let mut edited = repair.map;
        edited.floor = Some(0.7);
        assert!(edited.apply(&input, &options("")).unwrap_err().to_string().contains("floor"));
    }
    // The same from Rust's types, where hard votes become their rates.
    let votes = (0..100).map(|row| Bernoulli::new(f64::from(row % 2)));
    let data = Dataset::from_results(votes, (0..100).map(|row| (row % 2 == 1) != (row < 30)))?;
    let fit = ClassMap::Temperature.fit(&data)?;
    assert!((ClassMap::Temperature.apply(&fit, &Bernoulli::new(1.0)?)?.p() - 0.7).abs() < 1e-8);
    // A method that is asked for keeps a 0 that never came.
    let kept = repair(&counted(&[(0.0, 0), (0.2, 20), (0.9, 195)])?, "method=temperature")?;
    assert_eq!(applied(&kept.map, &risks(&[0.0])?, "")?, [0.0]);
    Ok(())
}

#[test]
fn the_shrunken_isotonic_map_adds_half_a_row_against_each_end() -> Result<()> {
    let values = |outcomes: [bool; 6]| {
        let data = Dataset::from_results((1..=6).map(|k| Bernoulli::new(f64::from(k) / 7.0)), outcomes)?;
        let fit = ClassMap::ShrunkenIsotonic.fit(&data)?;
        let value = |p| Ok(ClassMap::ShrunkenIsotonic.apply(&fit, &Bernoulli::new(p)?)?.p());
        [0.0, 0.5, 1.0].into_iter().map(value).collect::<Result<Vec<f64>>>()
    };
    let cases = [
        ([false, false, true, false, true, true], [0.2, 0.5, 0.8]),
        // The first step rises to a third, above the second, and they are pooled.
        ([false, true, false, false, false, true], [1.5 / 5.5, 1.5 / 5.5, 1.0 / 1.5]),
    ];
    for (outcomes, expected) in cases {
        assert!(
            values(outcomes)?.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12)
        );
    }
    Ok(())
}

#[test]
fn a_chosen_map_gives_neither_0_nor_1_and_has_one_gain() -> Result<()> {
    let cases: [(&[(f64, usize)], &str); 4] = [
        (&[(0.1, 0), (0.3, 100), (0.5, 100), (0.7, 100), (0.9, 200)], "shrunken-isotonic"),
        (&[(0.2, 4), (0.4, 50), (0.6, 150), (0.8, 196)], "temperature"),
        // Hard votes, with a gross fault and with a single miss.
        (&[(0.0, 60), (1.0, 140)], "temperature"),
        (&[(0.0, 1), (1.0, 200)], "shrunken-isotonic"),
    ];
    for (cells, method) in cases {
        let repair = repair(&counted(cells)?, "")?;
        assert_eq!(repair.method, method);
        let found = applied(&repair.map, &risks(&[0.0, 1e-300, 0.1, 0.9, 1.0 - 1e-15, 1.0])?, "")?;
        assert!(found.iter().all(|&p| 0.0 < p && p < 1.0) && found.is_sorted(), "{found:?}");
        let listed = repair.candidates.iter().find(|each| each.method == method).unwrap();
        assert_eq!(listed.gain.unwrap(), repair.proof.unwrap().gain.unwrap());
    }
    Ok(())
}

#[test]
fn one_huge_loss_hides_no_gain() -> Result<()> {
    let mut chances: Vec<f64> = (0..400).map(|row| [0.02, 0.98][row % 2]).collect();
    chances[0] = 1e-200;
    let events = (0..400).map(|row| f64::from((row % 2 == 1) != (row < 120)));
    let found = repair(&risks(&chances)?.targets(Array::column(events.collect::<Vec<_>>())), "")?;
    assert!((applied(&found.map, &risks(&[0.98])?, "")?[0] - 0.7).abs() < 0.03, "{}", found.method);
    Ok(())
}

#[test]
fn predictions_that_know_nothing_or_point_the_wrong_way_are_repaired() -> Result<()> {
    for (seed, power) in (0..8).zip([0.0, -0.1].into_iter().cycle()) {
        let mut rng = Generator::new(seed);
        let logits: Vec<f64> = (0..150 * 5).map(|_| rng.random_range(-15.0..15.0)).collect();
        let scaled =
            |row: &[f64]| Categorical::from_logits(&row.iter().map(|z| power * z).collect::<Vec<_>>());
        let truth = Dataset::simulate(logits.chunks(5).map(|row| scaled(row).unwrap()), &mut rng)?;
        let classes = truth.targets().iter().map(|&class| class as f64).collect::<Vec<_>>();
        let input = Input::new("categorical")?.parameter("logits", Array::new(logits, 5)?);
        let repair = repair(&input.clone().targets(Array::column(classes)), "")?;
        assert!(power == 0.0 || repair.method == "power", "{}", repair.method);
        let found = applied(&repair.map, &input, "")?;
        let wanted = truth.predictions().iter().flat_map(|p| p.probabilities());
        let gap = found.iter().zip(wanted).map(|(found, wanted)| (found - wanted).abs()).sum::<f64>() / 750.0;
        assert!(gap < 0.04, "{seed}: {gap}");
    }
    // The odds of 4 should be those of 1/2, and of 1.
    for (events, power) in [(200, -0.5), (300, 0.0)] {
        let chances = (0..1200).map(|row| Bernoulli::new(if row < 600 { 0.8 } else { 0.2 }));
        let data = Dataset::from_results(chances, (0..1200).map(|row| (row % 600 < events) == (row < 600)))?;
        assert!((ClassMap::Power.fit(&data)?.parameters[0].value - power).abs() < 1e-9);
    }
    Ok(())
}

/// Amounts that are cut off at 0, with members that are too wet by `drizzle`, and `spread` times as wide.
fn rain(drizzle: f64, spread: f64) -> Result<(Vec<f64>, Vec<f64>)> {
    let mut rng = Generator::new(3);
    let noise = Normal::new(0.0, 1.0)?;
    let (mut members, mut outcomes) = (Vec::new(), Vec::new());
    for _ in 0..1000 {
        let centre = 1.5 * noise.sample(&mut rng);
        members.extend((0..9).map(|_| (centre + drizzle + spread * noise.sample(&mut rng)).max(0.0)));
        outcomes.push((centre + noise.sample(&mut rng)).max(0.0));
    }
    Ok((members, outcomes))
}

#[test]
fn rain_is_never_negative_and_dry_members_stay_dry() -> Result<()> {
    let ensembles = |members: &[f64]| {
        Ok::<_, calibrant::Error>(
            Input::new("ensemble")?.parameter("members", Array::new(members.to_vec(), 9)?),
        )
    };
    let dry = |all: &[f64]| all.iter().filter(|&&amount| amount == 0.0).count() as f64 / all.len() as f64;
    for (drizzle, spread) in [(0.8, 1.0), (-0.8, 1.0), (0.0, 0.4)] {
        let (members, outcomes) = rain(drizzle, spread)?;
        let input: Input<'_> = ensembles(&members)?;
        for words in ["", "method=shift-scale fit-only", "method=quantile-mapping fit-only"] {
            let map = repair(&input.clone().targets(Array::column(outcomes.clone())), words)?.map;
            let found = applied(&map, &input, "")?;
            assert!(found.iter().zip(&members).all(|(&new, &old)| new >= 0.0 && (old > 0.0 || new == 0.0)));
            if drizzle > 0.0 && !words.contains("shift") {
                assert!((dry(&found) - dry(&outcomes)).abs() < 0.01, "{}", map.method);
                let gap = found.iter().zip(&members).map(|(new, old)| (new - (old - drizzle).max(0.0)).abs());
                assert!(gap.sum::<f64>() / 9000.0 < 0.06);
            }
            // These are no amounts.
            assert!(applied(&map, &ensembles(&[-9.0; 9])?, "")?[0] < -7.0);
        }
    }
    Ok(())
}

#[test]
fn quantiles_of_amounts_are_never_negative_and_dry_days_stay_dry() -> Result<()> {
    const LEVELS: &str = "levels=0.1,0.3,0.5,0.7,0.9";
    let mut rng = Generator::new(5);
    let noise = Normal::new(0.0, 1.0)?;
    let centres: Vec<f64> = (0..2000).map(|_| noise.sample(&mut rng)).collect();
    let outcomes: Vec<f64> =
        centres.iter().map(|centre| (centre + noise.sample(&mut rng)).max(0.0)).collect();
    for spread in [0.5, 1.0] {
        let of = |centre: f64| {
            [0.1, 0.3, 0.5, 0.7, 0.9].map(|level| (centre + spread * noise.quantile(level)).max(0.0))
        };
        let given: Vec<f64> = centres.iter().copied().flat_map(of).collect();
        let input = Input::new("quantiles")?.parameter("quantiles", Array::new(given.clone(), 5)?);
        let words = format!("{LEVELS} method=pit fit-only");
        let map = repair(&input.clone().targets(Array::column(outcomes.clone())), &words)?.map;
        let found = applied(&map, &input, LEVELS)?;
        assert!(found.iter().all(|&amount| amount >= 0.0));
        assert!(found.chunks(5).zip(given.chunks(5)).all(|(new, old)| old[4] > 0.0 || new[4] == 0.0));
        // Right quantiles hardly move.
        let gap = found.iter().zip(&given).map(|(new, old)| (new - old).abs()).sum::<f64>() / 10_000.0;
        assert_eq!(gap < 0.03, spread == 1.0, "{gap}");
    }
    Ok(())
}

/// Risks from 0.1 to 0.9 with outcomes whose true chances are `truth` of them.
fn simulated(n: usize, truth: fn(f64) -> f64, rng: &mut Generator) -> Result<Input<'static>> {
    let chances: Vec<f64> = (0..n).map(|_| rng.random_range(0.1..0.9)).collect();
    let events: Vec<f64> = chances.iter().map(|&p| f64::from(rng.random_bool(truth(p)))).collect();
    Ok(risks(&chances)?.targets(Array::column(events)))
}

#[test]
fn the_proofs_p_value_is_uniform_after_a_right_repair_and_small_after_a_wrong_one() -> Result<()> {
    let p_value = |n, truth, rng: &mut Generator| {
        Ok::<_, calibrant::Error>(
            repair(&simulated(n, truth, rng)?, "method=platt")?.proof.unwrap().after.p_value,
        )
    };
    let [small, large] = means(150, |rng| {
        let p = p_value(400, |p| p / (2.0 - p), rng)?;
        Ok([p <= 0.05, p > 0.8].map(f64::from))
    })?;
    assert!(small < 0.12 && (0.1..0.3).contains(&large), "{small} {large}");
    let wave = |p: f64| p + 0.1 * (std::f64::consts::TAU * (p - 0.1) / 0.4).sin();
    let [found] = means(20, |rng| Ok([f64::from(p_value(2000, wave, rng)? <= 0.05)]))?;
    assert!(found >= 0.8, "{found}");
    Ok(())
}

#[test]
fn the_choice_does_not_flatter_the_gain() -> Result<()> {
    // The fault is so slight that a map is chosen mostly where chance has made it look larger.
    let truth = |p: f64| p / (1.45 - 0.45 * p);
    let grid: Vec<f64> = (0..200).map(|k| 0.102 + 0.004 * f64::from(k)).collect();
    let [chosen, stated, unadjusted, real] = means(150, |rng| {
        let input = simulated(400, truth, rng)?;
        let found = repair(&input, "")?;
        if found.method == "none" {
            return Ok([0.0; 4]);
        }
        let gain = |repair: &Repair| repair.proof.as_ref().unwrap().gain.unwrap().difference;
        let of_row =
            |(&p, q): (&f64, f64)| truth(p) * (q / p).ln() + (1.0 - truth(p)) * ((1.0 - q) / (1.0 - p)).ln();
        let real = grid.iter().zip(applied(&found.map, &risks(&grid)?, "")?).map(of_row).sum::<f64>() / 200.0;
        Ok([1.0, gain(&found), gain(&repair(&input, &format!("method={}", found.method))?), real])
    })?;
    assert!(
        chosen > 0.08 && unadjusted > 1.5 * real && stated < 1.25 * real,
        "{chosen} {stated} {unadjusted} {real}"
    );
    Ok(())
}
