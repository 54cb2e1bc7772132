//! Ranked and fair scores against their definitions.

use calibrant::Result;
use calibrant::prelude::*;
use calibrant::score::{FairCrps, Rps};

use crate::estimate;

const ENSEMBLE: &str = "family=ensemble members=m* target=y skip-missing-members";
const ROWS: [(&[f64], f64); 4] = [
    (&[3.0, -1.0, 0.5, 3.0], 0.5),
    (&[0.0, 2.0], 5.0),
    (&[1.0, 1.0, 4.0], -2.0),
    (&[0.2, 0.9, 7.0, 1.5], 1.2),
];
const FILE: &str = "m1,m2,m3,m4,y\n3,-1,0.5,3,0.5\n0,,2,,5\n1,1,4,,-2\n0.2,0.9,7,1.5,1.2\n";

fn mean(loss: impl Fn(&[f64], f64, f64) -> f64) -> f64 {
    ROWS.iter().map(|&(members, y)| loss(members, members.len() as f64, y)).sum::<f64>() / ROWS.len() as f64
}

#[test]
fn fair_scores_follow_their_definitions() -> Result<()> {
    let distance = |members: &[f64], y: f64| members.iter().map(|x| (x - y).abs()).sum::<f64>();
    let crps = mean(|members, m, y| {
        distance(members, y) / m
            - members.iter().map(|&x| distance(members, x)).sum::<f64>() / (2.0 * m * (m - 1.0))
    });
    assert!((estimate("fair-crps", FILE, ENSEMBLE)? - crps).abs() < 1e-14);
    let brier = mean(|members, m, y| {
        let k = members.iter().filter(|&&x| x <= 1.0).count() as f64;
        (k / m - f64::from(y <= 1.0)).powi(2) - k * (m - k) / (m * m * (m - 1.0))
    });
    assert!((estimate("fair-brier", FILE, &format!("{ENSEMBLE} lens=threshold:1"))? - brier).abs() < 1e-15);
    Ok(())
}

#[test]
fn fair_scores_refuse_what_they_are_not_defined_for() -> Result<()> {
    let short = format!("{FILE},,1,,0\n");
    for (name, file, words, cause) in [
        ("fair-crps", &*short, "", "(row 5): the score fair-crps needs at least two members"),
        (
            "fair-brier",
            &*short,
            "lens=threshold:1",
            "(row 5): the score fair-brier needs at least two members",
        ),
        ("fair-brier", FILE, "", "--lens threshold:"),
        ("fair-brier", FILE, "lens=threshold:1|confidence", "one fixed event"),
        ("fair-brier", FILE, "lens=quantile:0.5", "one fixed event"),
        ("fair-crps", FILE, "lens=pit", "it is for an ensemble"),
        ("fair-crps", FILE, "draws=99", "leave out --draws"),
    ] {
        let message = estimate(name, file, &format!("{ENSEMBLE} {words}")).unwrap_err().to_string();
        assert!(message.contains(cause), "{name} {words}: {message}");
    }
    let single = Dataset::from_results([Ensemble::new([1.0])], [0.0])?;
    assert_eq!(MeanScore::new(FairCrps).estimate(&single)?, f64::INFINITY);
    Ok(())
}

#[test]
fn the_ranked_score_takes_the_classes_in_order() -> Result<()> {
    let file = "low,mid,high,y\n0.5,0.25,0.25,high\n0,1,0,low\n";
    assert_eq!(estimate("rps", file, "target=y")?, (0.25 + 0.5625 + 1.0) / 2.0);
    assert_eq!(estimate("rps", file, "target=y probs=low,high,mid")?, (0.25 + 0.0625 + 2.0) / 2.0);
    let event = Dataset::from_results([Bernoulli::new(0.75)], [true])?;
    assert_eq!(MeanScore::new(Rps).estimate(&event)?, 0.0625);
    Ok(())
}

#[test]
fn votes_need_no_lens() -> calibrant::Result<()> {
    let votes = "a,b,c,d,y\n1,1,1,0,1\n1,1,0,0,0\n0,0,0,0,1";
    let words = "family=ensemble members=a,b,c,d target=y";
    // Of the six pairs of members, none, one and all are both wrong.
    for (name, expected) in [("brier", (0.0625 + 0.25 + 1.0) / 3.0), ("fair-brier", 7.0 / 18.0)] {
        assert!((crate::estimate(name, votes, words)? - expected).abs() < 1e-15);
        assert!(crate::estimate(name, votes.replace("0,0,0,0", "0,0,2,0"), words).is_err());
        let options = crate::options(words);
        let mut totals = calibrant::analysis::Accumulator::new(&[name], &options)?;
        totals.update(&calibrant::io::read_bytes(votes.as_bytes(), &options)?)?;
        assert!((totals.estimate(name)?.result.value() - expected).abs() < 1e-15);
    }
    Ok(())
}

#[test]
fn votes_are_compared_as_events() -> calibrant::Result<()> {
    use calibrant::analysis::Analysis;

    let row = |k: usize| {
        [2, 3, 5, 7, 2].map(|step| u8::from(k.is_multiple_of(step) || k % 11 < 3).to_string()).join(",")
    };
    let file = format!("a,b,c,d,y\n{}", (0..90).map(row).collect::<Vec<_>>().join("\n"));
    let words = ["a,b,c", "b,c,d"].map(|members| format!("family=ensemble members={members} target=y"));
    let options = words.each_ref().map(|words| crate::options(words));
    let [first, second] =
        options.each_ref().map(|options| calibrant::io::read_bytes(file.as_bytes(), options));
    let (first, second) = (first?, second?);
    for score in ["brier", "fair-brier"] {
        let found = Analysis::new(&first, &options[0])?.compare(
            &Analysis::new(&second, &options[1])?,
            score,
            &options[0],
        )?;
        let expected = crate::estimate(score, &file, &words[0])? - crate::estimate(score, &file, &words[1])?;
        assert!(expected < -0.05 && (found.result.paired.difference - expected).abs() < 1e-12, "{score}");
    }
    Ok(())
}

#[test]
fn members_may_follow_an_axis_of_one_component() -> calibrant::Result<()> {
    use calibrant::analysis::{Analysis, Array, Input, Options};

    let crps = |axes: &[usize]| {
        let members = Array::shaped(vec![0.0, 1.0, 2.0, 3.0], axes)?;
        let input = Input::new("ensemble")?.parameter("members", members).targets(Array::column(vec![0.0]));
        Analysis::new(&input, &Options::new())?
            .estimate("crps", &Options::new())
            .map(|answer| answer.result.value())
    };
    assert_eq!([crps(&[1, 4])?, crps(&[1, 4, 1])?], [1.5 - 0.625; 2]);
    assert!(crps(&[2, 2]).is_err());
    Ok(())
}
