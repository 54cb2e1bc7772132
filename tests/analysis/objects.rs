//! Objects under a distance, sequences, the user's own quantities, and lenses from functions.

use calibrant::analysis::{Analysis, Array, Input, Objects};
use calibrant::hypothesis::FindingKind::*;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::watch::Watch;
use calibrant::{Report, Result};
use rayon::prelude::*;

use crate::{options, report};

/// How many of so many worlds get a report with this property.
fn count(
    runs: u64,
    words: &str,
    world: impl Fn(&mut Generator) -> Result<Input<'static>> + Sync,
    has: fn(&Report) -> bool,
) -> usize {
    let options = options(&format!("draws=199 {words}"));
    let one = |run| has(&world(&mut Generator::stream(29, run)).unwrap().report(&options).unwrap());
    (0..runs).into_par_iter().filter(|&run| one(run)).count()
}

fn sets() -> Objects<u32> {
    Objects::from_fn(|a: &u32, b| Ok((a ^ b).count_ones().into()))
}

fn noise(rng: &mut Generator, chance: f64) -> u32 {
    (0..20).map(|bit| u32::from(rng.random_bool(chance)) << bit).sum()
}

/// Noisy copies of each row's own set. An outcome has a fifth of its bits flipped. Rows have five to nine members.
fn copies(rng: &mut Generator, n: usize, chance: impl Fn(usize) -> f64) -> (Vec<Vec<u32>>, Vec<u32>) {
    let row = |row: usize| {
        let centre = noise(rng, 0.5);
        ((0..5 + row % 5).map(|_| centre ^ noise(rng, chance(row))).collect(), centre ^ noise(rng, 0.2))
    };
    (0..n).map(row).unzip()
}

/// Variants of each row's own text. So many of the members, and of the outcomes, start with a motif.
fn texts(rng: &mut Generator, n: usize, motif: [f64; 2]) -> Result<Input<'static>> {
    let letter = |rng: &mut Generator| char::from(rng.random_range(b'A'..=b'P'));
    let row = |_| {
        let parent: Vec<char> = (0..20).map(|_| letter(rng)).collect();
        let mut variant = |share: f64| {
            let mut text: String =
                parent.iter().map(|&own| if rng.random_bool(0.3) { letter(rng) } else { own }).collect();
            text.replace_range(0..if rng.random_bool(share) { 3 } else { 0 }, "");
            format!("{}{text}", &"HAL"[..20 - text.len()])
        };
        ((0..7).map(|_| variant(motif[0])).collect(), variant(motif[1]))
    };
    let (members, outcomes) = (0..n).map(row).unzip();
    Input::new("sequences")?.sequences(members, outcomes)
}

#[test]
fn the_energy_score_follows_its_definition() -> Result<()> {
    let (members, outcomes) = copies(&mut Generator::new(1), 30, |_| 0.3);
    let mean = |own: &[u32], to: u32| {
        own.iter().map(|a| f64::from((a ^ to).count_ones())).sum::<f64>() / own.len() as f64
    };
    let score = |(own, &y): (&Vec<u32>, &u32)| {
        mean(own, y) - own.iter().map(|&a| mean(own, a)).sum::<f64>() / own.len() as f64 / 2.0
    };
    let wanted = members.iter().zip(&outcomes).map(score).sum::<f64>() / 30.0;
    assert!(
        (sets().input(members, outcomes)?.estimate("energy", &options(""))?.result.value() - wanted).abs()
            < 1e-12
    );

    // From kitten it is 3 to sitting and 1 to mitten, and those are 3 apart.
    let file = "y,a,b\nkitten, sitting,mitten\n";
    assert_eq!(report(file, "family=sequences target=y members=*")?.scores[0].value, 2.0 - 3.0 / 4.0);
    let lists = "{\"y\": \"kitten\", \"m\": [\"sitting\", \"mitten\"]}\n{\"y\": \"é\", \"m\": [\"e\"]}\n";
    assert_eq!(report(lists, "family=sequences target=y members=m")?.scores[0].value, (1.25 + 1.0) / 2.0);
    Ok(())
}

#[test]
fn right_objects_pass_and_a_wrong_diversity_is_named() {
    let world = |chance: f64| {
        move |rng: &mut Generator| {
            let (members, outcomes) = copies(rng, 100, |_| chance);
            sets().quantity("size", |set, _| set.count_ones().into()).input(members, outcomes)
        }
    };
    assert!(count(100, "", world(0.2), Report::is_rejected) <= 10);
    assert_eq!(count(10, "", world(0.12), |report| report.findings[0].kind == TooNarrow), 10);
    assert_eq!(count(10, "", world(0.35), |report| report.findings[0].kind == TooWide), 10);
    // Too alike in some rows and too diverse in others, which cancels.
    let mixed = |rng: &mut Generator| {
        let (members, outcomes) = copies(rng, 200, |row| [0.13, 0.3][row % 2]);
        sets().input(members, outcomes)
    };
    assert_eq!(
        count(10, "", mixed, |report| report.findings.iter().any(|finding| finding.kind == Trend)),
        10
    );
}

#[test]
fn a_missing_motif_is_named_and_is_never_within_the_tolerance() {
    let weighted = |rng: &mut Generator| {
        let weights: Vec<f64> = (0..100).map(|row| f64::from(1 + row % 3)).collect();
        Ok(texts(rng, 100, [0.3; 2])?.sample_weights(Array::column(weights)))
    };
    assert!(count(60, "", |rng| texts(rng, 60, [0.3; 2]), Report::is_rejected) <= 7);
    assert!(count(60, "", weighted, Report::is_rejected) <= 7);
    let is_named = |report: &Report| {
        let first = &report.findings[0];
        ["\"HA\"", "\"AL\""]
            .iter()
            .any(|pair| first.text.starts_with(pair) && report.figures[0].title.contains(pair))
            && first.size > first.expected
    };
    assert!(count(10, "", |rng| texts(rng, 150, [0.0, 0.3]), is_named) >= 9);
    let is_within = |report: &Report| report.decision == Some(calibrant::report::Decision::Within);
    assert_eq!(count(2, "tolerance=0.1", |rng| texts(rng, 2500, [0.0, 0.4]), is_within), 0);
    assert_eq!(count(2, "tolerance=0.1", |rng| texts(rng, 2500, [0.4; 2]), is_within), 2);
}

#[test]
fn a_quantity_of_the_data_exposes_a_posterior_that_is_the_prior() {
    let world = |weight: f64| {
        move |rng: &mut Generator| {
            let gauss = Normal::new(0.0, 1.0)?;
            let truth: Vec<f64> = (0..150).map(|_| gauss.sample(rng)).collect();
            let seen: Vec<f64> = truth.iter().map(|theta| theta + gauss.sample(rng)).collect();
            let draws: Vec<f64> = (0..150 * 20)
                .map(|k| weight * seen[k / 20] + (1.0 - weight).sqrt() * gauss.sample(rng))
                .collect();
            let fit = |values: &[f64], width: usize| {
                Array::new(
                    values.iter().zip(0..).map(|(x, k)| -(seen[k / width] - x).powi(2)).collect::<Vec<_>>(),
                    width,
                )
            };
            let input = Input::new("ensemble")?.quantity("log likelihood", fit(&draws, 20)?, fit(&truth, 1)?);
            Ok(input.parameter("members", Array::new(draws, 20)?).targets(Array::column(truth)))
        }
    };
    assert!(count(60, "", world(0.5), Report::is_rejected) <= 7);
    let is_named = |report: &Report| {
        report.findings[0].quantity.as_deref() == Some("log likelihood")
            && report.figures[0].title.contains("log likelihood")
    };
    assert!(count(10, "", world(0.0), is_named) >= 9);
}

#[test]
fn objects_are_watched() -> Result<()> {
    let alarm = |chance: f64| -> Result<_> {
        let (members, outcomes) = copies(&mut Generator::new(2), 300, |_| chance);
        let input = sets().input(members, outcomes)?;
        Ok(Watch::new()
            .update(&Analysis::new(&input, &options(""))?, &options(""))?
            .result
            .alarm
            .map(|alarm| alarm.kind))
    };
    assert_eq!([alarm(0.2)?, alarm(0.1)?], [None, Some(TooNarrow)]);
    Ok(())
}

#[test]
fn bad_objects_name_their_row() -> Result<()> {
    let message = |input: Result<Input<'_>>| {
        input.and_then(|input| input.report(&options(""))).unwrap_err().to_string()
    };
    let members = || vec![vec![1, 2], vec![3, 4]];
    let broken = Objects::from_fn(|a: &u32, b| Ok(if a + b == 7 { f64::NAN } else { 1.0 }));
    let text = message(broken.input(members(), vec![0, 0]));
    assert!(text.contains("row 2") && text.contains("distance"), "{text}");
    let text = message(
        sets().quantity("mass", |&set, _| (3.5 - f64::from(set)).sqrt()).input(members(), vec![0, 0]),
    );
    assert!(text.contains("row 2") && text.contains("mass"), "{text}");
    assert!(message(sets().input(vec![vec![1], vec![]], vec![0, 0])).contains("row 2"));
    let gap = "y,a,b\nab,ab,b\nab,,b\n";
    let text = report(gap, "family=sequences target=y members=a,b").unwrap_err().to_string();
    assert!(text.contains("line 3") && text.contains("skip-missing-members"), "{text}");
    assert_eq!(report(gap, "family=sequences target=y members=a,b skip-missing-members")?.n, 2);
    Ok(())
}

#[test]
fn a_function_is_a_lens() -> Result<()> {
    let rng = &mut Generator::new(3);
    let weights: Vec<f64> = (0..600).map(|_| rng.random::<f64>()).collect();
    let labels: Vec<f64> = (0..200).map(|_| f64::from(rng.random_range(0..3))).collect();
    let input = Input::new("categorical")?
        .parameter("logits", Array::new(weights, 3)?)
        .targets(Array::column(labels));
    let built_in = input.estimate("ece", &options("lens=confidence"))?.result.value();
    let input = input.through(|y, p| Ok(p[0].1.iter().all(|&other| other <= p[0].1[y[0] as usize]).into()));
    assert!((input.estimate("ece", &options(""))?.result.value() - built_in).abs() < 1e-12);

    // Members lie nearer to their own mean than an outcome does, and that must not count.
    let gauss = Normal::new(0.0, 1.0)?;
    let world = |sd: f64| {
        move |rng: &mut Generator| {
            let mut draws =
                |count: usize, sd: f64| (0..count).map(|_| sd * gauss.sample(rng)).collect::<Vec<_>>();
            let input = Input::new("ensemble")?.parameter("members", Array::new(draws(900, sd), 3)?);
            let input = input.targets(Array::column(draws(300, 1.0)));
            Ok(input.through(|y, p| Ok((y[0] - p[0].1.iter().sum::<f64>() / 3.0).abs())))
        }
    };
    assert!(count(30, "", world(1.0), Report::is_rejected) <= 4);
    assert_eq!(count(5, "", world(0.6), Report::is_rejected), 5);
    Ok(())
}
