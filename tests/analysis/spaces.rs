//! Long vectors, draws that are no independent sample, and classes that differ by row.

use calibrant::analysis::{Array, Input};
use calibrant::hypothesis::FindingKind::*;
use calibrant::prelude::*;
use calibrant::{Report, Result};

use crate::verdicts::gauss;
use crate::{estimate, options, report};

/// `members` gives one row's, and `outcome` its outcome, each with `d` coordinates.
fn of_members(
    [n, d]: [usize; 2],
    seed: u64,
    members: impl Fn(&mut Generator) -> [Vec<f64>; 2],
    outcome: impl Fn(&mut Generator) -> Vec<f64>,
) -> Result<Report> {
    let rng = &mut Generator::new(seed);
    let (all, weights): (Vec<_>, Vec<_>) = (0..n).map(|_| members(rng).into()).unzip();
    let outcomes: Vec<f64> = (0..n).flat_map(|_| outcome(rng)).collect();
    let m = all[0].len() / d;
    let mut input = Input::new("ensemble")?
        .parameter("members", Array::shaped(all.concat(), &[m * d])?)
        .targets(Array::shaped(outcomes, &[d])?);
    if !weights[0].is_empty() {
        input = input.parameter("member-weights", Array::shaped(weights.concat(), &[m])?);
    }
    input.report(&options("draws=99"))
}

fn series(length: usize, memory: f64, rng: &mut Generator) -> Vec<f64> {
    let first = gauss(rng);
    let next = |last: &f64| Some(memory * last + (1.0 - memory * memory).sqrt() * gauss(rng));
    std::iter::successors(Some(first), next).take(length).collect()
}

fn rejections(runs: u64, report: impl Fn(u64) -> Result<Report>) -> usize {
    (0..runs).filter(|&seed| !report(seed).unwrap().findings.is_empty()).count()
}

#[test]
fn one_wrong_pair_of_a_long_vector_is_named_and_drawn() -> Result<()> {
    let outcome = |rng: &mut Generator| {
        let mut all = series(12, 0.0, rng);
        all[9] = 0.6 * all[2] + 0.8 * all[9];
        all
    };
    let report = of_members([200, 12], 1, |rng| [series(120, 0.0, rng), vec![]], outcome)?;
    assert_eq!(report.findings[0].measure.as_deref(), Some("correlation-2-9"), "{report}");
    assert!(report.figures[0].title.contains("coordinates 2 and 9"));
    Ok(())
}

#[test]
fn a_field_that_is_too_smooth_is_found_and_a_right_one_passes() -> Result<()> {
    let fields = |memory: f64, seed: u64| {
        let members = |rng: &mut Generator| [(0..10).flat_map(|_| series(40, memory, rng)).collect(), vec![]];
        of_members([30, 40], seed, members, |rng| series(40, 0.6, rng))
    };
    let report = fields(0.8, 1)?;
    assert!(
        report.findings.iter().any(|f| f.kind == Dependence && f.text.contains("too smooth")),
        "{report}"
    );
    assert!(rejections(20, |seed| fields(0.6, seed)) <= 3);
    Ok(())
}

#[test]
fn a_slight_fault_of_many_sites_is_named_from_few_rows() -> Result<()> {
    let members = |rng: &mut Generator| [(0..12).flat_map(|_| series(200, 0.66, rng)).collect(), vec![]];
    let mut named = Vec::new();
    for seed in 0..6 {
        let report = of_members([30, 200], seed, members, |rng| series(200, 0.6, rng))?;
        named.extend(report.findings.first().map(|first| first.kind));
    }
    assert!(named.len() >= 3 && named.iter().all(|&kind| kind == Dependence), "{named:?}");
    Ok(())
}

#[test]
fn a_chain_is_thinned_and_still_shows_a_fault() -> Result<()> {
    let chain = |width: f64, seed: u64| {
        of_members([200, 1], seed, |rng| [series(100, 0.9, rng), vec![]], |rng| vec![gauss(rng) / width])
    };
    assert!(rejections(20, |seed| chain(1.0, seed)) <= 3);
    let report = chain(0.5, 1)?;
    assert_eq!(report.findings[0].kind, TooNarrow);
    assert!(report.to_string().contains("Markov chain"));
    Ok(())
}

#[test]
fn weighted_draws_stand_for_their_target() -> Result<()> {
    let weighted = |width: f64, seed: u64| {
        let members = |rng: &mut Generator| {
            let noise = series(60, 0.0, rng);
            let weight = |z: &f64| ((z * z - (2.0 * z / width).powi(2)) / 2.0).exp();
            [noise.iter().map(|z| 2.0 * z).collect(), noise.iter().map(weight).collect()]
        };
        of_members([200, 1], seed, members, |rng| vec![gauss(rng)])
    };
    assert!(rejections(20, |seed| weighted(1.0, seed)) <= 3);
    assert_eq!(weighted(0.6, 1)?.findings[0].kind, TooNarrow);
    // Whole weights are repeated members.
    let file = "a,b,c,u,v,w,y\n0,1,3,1,2,0,0.5\n2,-1,0,2,1,0,4\n";
    let copies = "a,b,c,y\n0,1,1,0.5\n2,2,-1,4\n";
    let words = "family=ensemble members=a,b,c target=y";
    let found = estimate("crps", file, &format!("{words} member-weights=u,v,w"))?;
    assert!((found - estimate("crps", copies, words)?).abs() < 1e-12);
    Ok(())
}

#[test]
fn rows_have_their_own_classes() -> Result<()> {
    let wanted = -(0.25f64.ln() + 0.5f64.ln()) / 2.0;
    let lists = "{\"p\": [0.75, 0.25], \"y\": 1}\n{\"p\": [0.2, 0.3, 0.5], \"y\": 2}\n";
    let cells = "A,B,C,y\n0.75,0.25,,B\n0.2,0.3,0.5,C\n";
    let top = "s,t,p,q,y\nthe,The,0.5,0.25,a\nb,a,0.5,0.1,b\n";
    for (file, words) in
        [(lists, "probs=p first-label=0"), (cells, "skip-missing-classes"), (top, "probs=p,q top-labels=s,t")]
    {
        let words = format!("target=y {words}");
        assert!((estimate("log-loss", file, &words)? - wanted).abs() < 1e-12, "{words}");
        assert!((estimate("perplexity", file, &words)? - wanted.exp()).abs() < 1e-12);
    }
    // The smallest sets with 70% are {A} and {B, C}.
    assert_eq!(estimate("set-coverage", cells, "target=y skip-missing-classes interval=0.7")?, 0.5);
    Ok(())
}

#[test]
fn labels_that_are_off_by_one_position_are_told() -> Result<()> {
    let rng = &mut Generator::new(3);
    let tokens: Vec<usize> = (0..201).map(|_| (gauss(rng).abs() * 1e3) as usize % 3).collect();
    let file = |shift: usize| {
        let row = |k: usize| {
            format!(
                "{},{}\n",
                ["0.98,0.01,0.01", "0.01,0.98,0.01", "0.01,0.01,0.98"][tokens[k + 1]],
                tokens[k + shift]
            )
        };
        "p0,p1,p2,y\n".to_owned() + &(0..200).map(row).collect::<String>()
    };
    let is_told =
        |shift| report(file(shift), "target=y").map(|r| r.warnings.iter().any(|w| w.contains("next row's")));
    assert!(is_told(0)? && !is_told(1)?);
    Ok(())
}

#[test]
fn the_skce_of_many_long_members_keeps_to_its_budget() -> Result<()> {
    let [members, sites] = [50, 120];
    let normals = |rng: &mut Generator, n: usize| (0..n).map(|_| gauss(rng)).collect::<Vec<f64>>();
    let report = of_members(
        [500, sites],
        1,
        |rng| [normals(rng, members * sites), Vec::new()],
        |rng| normals(rng, sites),
    )?;
    assert!(report.errors.iter().any(|error| error.name.contains("SKCE (unbiased, blocks")), "{report}");
    Ok(())
}
