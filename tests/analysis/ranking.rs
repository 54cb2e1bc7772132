//! Many models, and a forecast hub's folder.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use calibrant::analysis::{Analysis, Answer, Array, Input};
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;
use calibrant::ranking::Ranking;
use calibrant::report::Conclusion;
use calibrant::{Result, prelude::*};

use crate::options;
use crate::worlds::means;

/// A model's number, a task, a mean, a standard deviation and the outcome.
type Row = (usize, usize, [f64; 3]);

/// Each model adds this much noise to the ideal mean, and answers this share of the tasks.
fn contest(rng: &mut Generator, tasks: usize, errors: &[f64], share: f64) -> Vec<Row> {
    let mut rows = Vec::new();
    for task in 0..tasks {
        let scale = 1.0 + (task % 3) as f64;
        let y = scale * rng.sample::<f64, _>(StandardNormal);
        for (model, &error) in errors.iter().enumerate() {
            let mean = scale * error * rng.sample::<f64, _>(StandardNormal);
            rows.extend(rng.random_bool(share).then_some((model, task, [mean, scale * error.hypot(1.0), y])));
        }
    }
    rows
}

fn bare(rows: &[Row]) -> Input<'static> {
    let column = |k: usize| Array::column(rows.iter().map(|row| row.2[k]).collect::<Vec<_>>());
    Input::new("normal").unwrap().parameter("mean", column(0)).parameter("sd", column(1)).targets(column(2))
}

fn long(rows: &[Row]) -> Input<'static> {
    bare(rows)
        .models(rows.iter().map(|row| format!("<{}>", row.0)))
        .keys(rows.iter().map(|row| row.1.to_string()))
}

fn ranked(rows: &[Row], words: &str) -> Result<Ranking> {
    Ok(Ranking::new(&long(rows), "crps", &options(words))?.result)
}

#[test]
fn relative_skill_follows_its_definition() -> Result<()> {
    let rows = contest(&mut Generator::new(1), 60, &[0.1, 0.6, 1.0, 2.0], 0.7);
    let total = |a: usize, b: usize| {
        let is_common = |row: &&Row| row.0 == a && rows.iter().any(|other| (other.0, other.1) == (b, row.1));
        let common: Vec<Row> = rows.iter().filter(is_common).copied().collect();
        bare(&common).estimate("crps", &options("")).unwrap().result.value()
    };
    let skill = |a: usize| (0..4).map(|b| total(a, b) / total(b, a)).product::<f64>().powf(0.25);
    let ranking = ranked(&rows, "baseline=<2>")?;
    assert!(ranking.models.is_sorted_by_key(|model| model.relative_skill));
    for model in &ranking.models {
        let own: usize = model.name[1..2].parse().unwrap();
        assert!(
            (model.relative_skill - skill(own) / skill(2)).abs() < 1e-12
                && (model.score - total(own, own)).abs() < 1e-12
        );
    }
    Ok(())
}

#[test]
fn the_best_set_keeps_the_best_and_intervals_hold_the_truth() -> Result<()> {
    let errors = [0.5, 0.5, 0.5, 1.6];
    // The expected CRPS of a calibrated normal is proportional to its spread.
    let truth = 1.6f64.hypot(1.0) / 0.5f64.hypot(1.0);
    let [kept, dropped, covered] = means(150, |rng| {
        let models = ranked(&contest(rng, 120, &errors, 0.8), "baseline=<0> draws=19")?.models;
        let poor = models.iter().find(|model| model.name == "<3>").unwrap();
        let span = poor.interval.unwrap();
        let is_kept = models.iter().all(|model| model.in_best_set || model.name == "<3>");
        Ok([is_kept, !poor.in_best_set, span.low <= truth && truth <= span.high].map(f64::from))
    })?;
    assert!(kept >= 0.93 && dropped >= 0.9 && (0.89..=0.99).contains(&covered), "{kept} {dropped} {covered}");
    Ok(())
}

#[test]
fn two_models_are_ranked_as_they_are_compared() -> Result<()> {
    for seed in 0..12 {
        let rows = contest(&mut Generator::new(seed), 80, &[0.3, 0.7], 1.0);
        let inputs =
            [0, 1].map(|model| bare(&rows.iter().filter(|row| row.0 == model).copied().collect::<Vec<_>>()));
        let none = options("");
        let paired =
            Analysis::new(&inputs[0], &none)?.compare(&Analysis::new(&inputs[1], &none)?, "crps", &none)?;
        let ranking = Ranking::of(&[("a", &inputs[0], &none), ("b", &inputs[1], &none)], "crps")?.result;
        assert_eq!(ranking.models[1].in_best_set, paired.result.paired.p_value > 0.05);
    }
    Ok(())
}

#[test]
fn each_model_has_its_verdict_and_each_group_its_ranking() -> Result<()> {
    let mut rows = contest(&mut Generator::new(2), 300, &[0.2, 0.2], 1.0);
    rows.iter_mut().filter(|row| row.0 == 1 && row.1 % 2 == 1).for_each(|row| row.2[0] += 2.0 * row.2[1]);
    rows.iter_mut().filter(|row| row.0 == 0 && row.1 % 2 == 0).for_each(|row| row.2[1] *= 3.0);
    let input = long(&rows).by("parity", rows.iter().map(|row| (row.1 % 2).to_string()));
    let answer = Ranking::new(&input, "crps", &options(""))?;
    let winners: Vec<&str> = answer.result.groups.iter().map(|group| group.models[0].name.as_str()).collect();
    assert_eq!(winners, ["<1>", "<0>"]);
    assert!(
        answer
            .result
            .models
            .iter()
            .all(|model| model.conclusion == Some(Conclusion::Rejected) && model.finding.is_some())
    );
    assert!(answer.to_string().starts_with("<0> is the best of 2 models.") && !answer.html().contains("<0>"));
    let stored: Answer<Ranking> = serde_json::from_str(&serde_json::to_string(&answer).unwrap()).unwrap();
    assert_eq!(stored, answer);
    Ok(())
}

#[test]
fn tasks_that_do_not_match_are_refused() {
    let rows = contest(&mut Generator::new(3), 30, &[0.2, 0.4], 1.0);
    let refusal = |rows: &[Row]| ranked(rows, "").unwrap_err().to_string();
    assert!(refusal(&[&rows[..], &rows[5..6]].concat()).contains(r#""<1>" answers the task "2" twice"#));
    let mut other = rows.clone();
    other[9].2[2] += 1.0;
    assert!(refusal(&other).contains(r#"outcomes differ in the task "4""#));
    let apart: Vec<Row> = rows.iter().filter(|row| row.0 == row.1 % 2).copied().collect();
    assert!(refusal(&apart).contains("no task links <1> with <0>"));
    let weights = Array::column(rows.iter().map(|row| 1.0 + row.0 as f64).collect::<Vec<_>>());
    let unequal = Ranking::new(&long(&rows).sample_weights(weights), "crps", &options(""));
    assert!(unequal.unwrap_err().to_string().contains("another sample weight"));
}

/// Two models, which differ in their columns' order and their levels' spelling. The third week has no outcome yet.
fn hub(name: &str, outcomes: &str) -> PathBuf {
    let root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let write = |path: &str, text: &str| {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), text).unwrap();
    };
    for (model, centre) in [("near", 10), ("far", 14)] {
        let mut text = String::from("location,target_end_date,output_type,output_type_id,value\n");
        for task in ["01,2024-01-06", "01,2024-01-13", "01,2024-01-20"] {
            let zeros = if model == "far" { "00" } else { "" };
            let rows = [
                format!("quantile,0.75{zeros},{}", centre + 1),
                format!("quantile,0.25{zeros},{}", centre - 1),
                format!("sample,a,{centre}"),
                format!("sample,b,{}", centre + 2),
                "mean,NA,1".into(),
            ];
            let classes = ["pmf,high,0.5", "pmf,low,0.25", "pmf,middle,0.25", "cdf,12,0.75", "cdf,9,0.25"];
            rows.iter()
                .map(String::as_str)
                .chain(classes)
                .for_each(|row| writeln!(text, "{task},{row}").unwrap());
        }
        let reversed = |line: &str| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n";
        let text = if model == "far" { text.lines().map(reversed).collect() } else { text };
        write(&format!("model-output/{model}/2024-01-06-{model}.csv"), &text);
    }
    write("model-output/README.md", "One folder for each model.");
    let ids = r#"{"pmf": {"output_type_id": {"required": ["low", "middle", "high"]}}}"#;
    write(
        "hub-config/tasks.json",
        &format!(r#"{{"rounds": [{{"model_tasks": [{{"output_type": {ids}}}]}}]}}"#),
    );
    write("target-data/oracle-output.csv", outcomes);
    root
}

fn score_of_near(root: &Path, score: &str, words: &str) -> Result<f64> {
    let options = options("hub").with("where", format!("model_id=near\n{words}").trim())?;
    Ok(calibrant::io::read_for(root, score, &options)?.estimate(score, &options)?.result.value())
}

#[test]
fn a_hub_is_scored_on_each_output_type() -> Result<()> {
    let mut oracle = String::from("location,target_end_date,output_type,output_type_id,oracle_value\n");
    for day in ["2024-01-06", "2024-01-13"] {
        let rows = [
            "quantile,NA,10",
            "sample,NA,10",
            "pmf,low,1",
            "pmf,middle,0",
            "pmf,high,0",
            "cdf,9,0",
            "cdf,12,1",
        ];
        rows.iter().for_each(|row| writeln!(oracle, "01,{day},{row}").unwrap());
    }
    let root = hub("oracle", &oracle);
    let cases = [
        ("wis", "", 0.5),
        ("crps", "", 0.5),
        ("rps", "", 0.8125),
        ("log-loss", "output_type=cdf", 2f64.ln()),
    ];
    for (score, words, expected) in cases {
        let value = score_of_near(&root, score, words)?;
        assert!((value - expected).abs() < 1e-12, "{score}: {value}");
    }
    let options = options("hub=true");
    let answer =
        Ranking::new(&calibrant::io::read_for(root.join("model-output"), "wis", &options)?, "wis", &options)?;
    assert_eq!(
        answer.result.models.iter().map(|model| (&model.name[..], model.n)).collect::<Vec<_>>(),
        [("near", 2), ("far", 2)]
    );
    assert!(answer.assumptions.concat().contains("no outcome yet: 1 task, with 2 forecasts"));
    Ok(())
}

#[test]
fn a_hub_takes_the_latest_outcome_and_refuses_two() -> Result<()> {
    let series = "date,location,as_of,observation\n2024-01-06,01,2024-02-01,10\n2024-01-06,01,2024-01-08,3\n2024-01-13,01,2024-02-01,10";
    assert_eq!(score_of_near(&hub("revised", series), "wis", "")?, 0.5);
    let refusal =
        |name: &str, text: &str| score_of_near(&hub(name, text), "wis", "").unwrap_err().to_string();
    assert!(refusal("rivals", &series.replace("as_of", "source")).contains("two different outcomes"));
    assert!(refusal("numbered", &series.replace(",01,", ",1,")).contains("has no location 01"));
    Ok(())
}

#[test]
fn a_model_with_one_task_leaves_no_interval() -> Result<()> {
    let mut rows = contest(&mut Generator::new(4), 100, &[0.2, 0.4, 1.0], 1.0);
    rows.retain(|row| row.0 < 2 || row.1 == 7);
    let answer = Ranking::new(&long(&rows), "crps", &options(""))?;
    assert!(answer.result.models.iter().all(|model| model.interval.is_none()));
    assert!(answer.warnings.concat().contains("the few tasks of <2>"));
    Ok(())
}

#[test]
fn a_hub_s_dates_give_its_steps_ahead() -> Result<()> {
    let root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("far-ahead");
    std::fs::create_dir_all(root.join("model-output/m")).unwrap();
    let mut forecasts =
        String::from("reference_date,target_end_date,horizon,output_type,output_type_id,value\n");
    let mut outcomes = String::from("target_end_date,oracle_value\n");
    for day in 1..=20 {
        writeln!(forecasts, "2024-01-{day:02},2024-01-{:02},5,quantile,0.5,1", day + 5).unwrap();
        writeln!(outcomes, "2024-01-{:02},{}", day + 5, day % 3).unwrap();
    }
    std::fs::write(root.join("model-output/m/all.csv"), forecasts).unwrap();
    std::fs::write(root.join("oracle.csv"), outcomes).unwrap();
    for (words, steps) in [("hub", 6), ("hub steps-ahead=3", 3)] {
        let options = options(words).with("targets-file", root.join("oracle.csv").display())?;
        let told =
            calibrant::io::read_for(&root, "wis", &options)?.estimate("wis", &options)?.assumptions.concat();
        assert!(told.contains(&format!("reference_date is the time, with {steps} steps ahead")), "{told}");
    }
    Ok(())
}
