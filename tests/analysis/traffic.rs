//! The monitor on real traffic: many rows a day, groups, clusters, weights, censoring and late outcomes.

use calibrant::analysis::{Analysis, Answer, Array, Input};
use calibrant::hypothesis::FindingKind::{BiasedDown, BiasedUp};
use calibrant::rand::RngExt;
use calibrant::rand_distr::{Exp1, StandardNormal};
use calibrant::report::Level;
use calibrant::watch::{Status, Watch};
use calibrant::{Result, prelude::*};

use crate::options;
use crate::worlds::means;

#[derive(Clone, Copy)]
struct Row {
    id: usize,
    day: usize,
    p: f64,
    y: bool,
}

/// `shift` gets a row's day and number, and moves its true log odds. The rows of a day have this `correlation`.
fn traffic(
    rng: &mut Generator,
    [days, each]: [usize; 2],
    correlation: f64,
    shift: impl Fn(usize, usize) -> f64,
) -> Vec<Row> {
    let normal = Normal::new(0.0, 1.0).unwrap();
    let expit = |odds: f64| 1.0 / (1.0 + (-odds).exp());
    let shocks: Vec<f64> = (0..days).map(|_| rng.sample(StandardNormal)).collect();
    let row = |id: usize| {
        let [odds, own]: [f64; 2] = [0; 2].map(|_| rng.sample(StandardNormal));
        let noise = correlation.sqrt() * shocks[id / each] + (1.0 - correlation).sqrt() * own;
        Row { id, day: id / each, p: expit(odds), y: normal.cdf(noise) < expit(odds + shift(id / each, id)) }
    };
    (0..days * each).map(row).collect()
}

fn column(rows: &[Row], value: impl Fn(&Row) -> f64) -> Array<'static> {
    Array::column(rows.iter().map(value).collect::<Vec<_>>())
}

fn plain(rows: &[Row]) -> Input<'static> {
    Input::new("bernoulli")
        .unwrap()
        .parameter("probs", column(rows, |row| row.p))
        .targets(column(rows, |row| row.y.into()))
}

fn daily(rows: &[Row]) -> Input<'static> {
    plain(rows).times(column(rows, |row| row.day as f64))
}

fn feed(watch: &mut Watch, input: &Input<'_>, words: &str) -> Result<Answer<Status>> {
    *watch = serde_json::from_str(&serde_json::to_string(watch).unwrap()).unwrap();
    watch.update(&Analysis::new(input, &options(words))?, &options(words))
}

fn once(input: &Input<'_>, words: &str) -> Result<Status> {
    Ok(feed(&mut Watch::new(), input, words)?.result)
}

#[test]
fn volume_brings_an_alarm_in_days_and_shocks_bring_none() -> Result<()> {
    let [quiet, found] = means(60, |rng| {
        let calm = once(&daily(&traffic(rng, [40, 200], 0.05, |_, _| 0.0)), "")?;
        let shifted =
            once(&daily(&traffic(rng, [27, 600], 0.0, |day, _| if day >= 20 { 0.6 } else { 0.0 })), "")?;
        let is_right = shifted.alarm.is_some_and(|alarm| {
            let gap = alarm.observed.unwrap() - alarm.expected.unwrap();
            (alarm.kind, alarm.level, alarm.since_time.as_deref())
                == (BiasedDown, Level::Approximate, Some("20"))
                && (0.08..0.16).contains(&gap)
        });
        Ok([calm.alarm.is_some().into(), is_right.into()])
    })?;
    assert!(quiet <= 0.07 && found >= 0.9, "{quiet} {found}");
    Ok(())
}

#[test]
fn a_group_that_came_late_is_named_whatever_the_batches() -> Result<()> {
    let is_new = |day: usize, id: usize| day >= 4 && id.is_multiple_of(12);
    let rows = traffic(&mut Generator::new(1), [32, 1500], 0.0, |day, id| {
        if day >= 22 && is_new(day, id) { -1.5 } else { 0.0 }
    });
    let app = |row: &Row| if is_new(row.day, row.id) { "<tablet>" } else { ["desktop", "phone"][row.id % 2] };
    let input = |rows: &[Row]| daily(rows).by("app", rows.iter().map(app));
    let whole = feed(&mut Watch::new(), &input(&rows), "")?;
    let alarm = whole.result.alarm.clone().unwrap();
    assert_eq!((alarm.group.as_deref(), alarm.kind, alarm.row > 33_000), (Some("<tablet>"), BiasedUp, true));
    assert!(whole.to_string().starts_with("Alarm for app <tablet> at") && !whole.html().contains("<tablet>"));
    let mut watch = Watch::new();
    rows.chunks(4500).try_for_each(|batch| feed(&mut watch, &input(batch), "").map(drop))?;
    assert_eq!(watch.status(), whole.result);
    assert!(serde_json::to_string(&watch).unwrap().len() < 60_000);
    Ok(())
}

#[test]
fn late_rows_join_their_day() -> Result<()> {
    let rows = traffic(&mut Generator::new(2), [15, 300], 0.02, |_, _| 0.0);
    let input = |rows: &[Row]| daily(rows).ids(rows.iter().map(|row| row.id.to_string()));
    let mut watch = Watch::new();
    for today in 0..20 {
        let arrived: Vec<Row> = rows.iter().filter(|row| row.day + row.id % 5 <= today).copied().collect();
        assert_eq!(feed(&mut watch, &input(&arrived), "")?.result.n, arrived.len() as u64);
    }
    assert!((watch.status().evidence / once(&input(&rows), "")?.evidence - 1.0).abs() < 1e-9);
    Ok(())
}

#[test]
fn clusters_count_once_whatever_the_batches() -> Result<()> {
    let input = |rows: &[Row]| plain(rows).clusters(rows.iter().map(|row| row.day.to_string()));
    let [quiet, found] = means(60, |rng| {
        let mut alarmed = |shift: f64| {
            once(&input(&traffic(rng, [300, 8], 0.5, |_, _| shift)), "").map(|own| own.alarm.is_some().into())
        };
        Ok([alarmed(0.0)?, alarmed(1.0)?])
    })?;
    assert!(quiet <= 0.07 && found >= 0.9, "{quiet} {found}");
    let rows = traffic(&mut Generator::new(3), [200, 8], 0.5, |_, _| 0.0);
    let mut watch = Watch::new();
    rows.chunks(301).try_for_each(|batch| feed(&mut watch, &input(batch), "").map(drop))?;
    assert_eq!(watch.status(), once(&input(&rows), "")?);
    let back = traffic(&mut Generator::new(4), [100, 30], 0.5, |_, _| 3.0);
    assert!(
        feed(&mut watch.clone(), &input(&back), "")
            .unwrap_err()
            .to_string()
            .contains("clusters that came before")
    );
    let few = feed(&mut watch, &input(&back[..300]), "")?;
    assert!(
        few.warnings.concat().contains("300 of 1900 rows so far do not count") && few.result.alarm.is_none()
    );
    Ok(())
}

#[test]
fn weights_undo_sampling_by_the_outcome() -> Result<()> {
    let input = |rows: &[Row]| plain(rows).sample_weights(column(rows, |row| if row.y { 0.3 } else { 1.2 }));
    let sampled = |rng: &mut Generator, shift: f64| -> Vec<Row> {
        traffic(rng, [1, 6000], 0.0, |_, _| shift)
            .into_iter()
            .filter(|row| row.y || row.id % 4 == 0)
            .collect()
    };
    let [quiet, found] = means(60, |rng| {
        let mut alarmed =
            |shift: f64| once(&input(&sampled(rng, shift)), "").map(|own| own.alarm.is_some().into());
        Ok([alarmed(0.0)?, alarmed(0.7)?])
    })?;
    assert!(quiet <= 0.07 && found >= 0.9, "{quiet} {found}");
    let rows = sampled(&mut Generator::new(5), 0.0);
    let mut watch = Watch::new();
    rows.chunks(777).try_for_each(|batch| feed(&mut watch, &input(batch), "").map(drop))?;
    assert_eq!(watch.status(), once(&input(&rows), "")?);
    Ok(())
}

/// Exponential times with this factor on the predicted hazard, as a distribution and as the risk by time 1.
fn followed(rng: &mut Generator, factor: f64) -> Result<[Input<'static>; 2]> {
    let row = |_| {
        let scale = rng.random_range(1.0..4.0);
        let [event, loss] = [scale / factor, 4.0].map(|mean: f64| mean * rng.sample::<f64, _>(Exp1));
        [scale, event.min(loss), f64::from(event <= loss), 1.0 - (-1.0 / scale).exp(), 1.0]
    };
    let rows: Vec<[f64; 5]> = (0..1200).map(row).collect();
    let column = |k: usize| Array::column(rows.iter().map(|row| row[k]).collect::<Vec<_>>());
    let whole = Input::new("weibull")?.parameter("shape", column(4)).parameter("scale", column(0));
    let risks = Input::new("bernoulli")?.parameter("probs", column(3));
    Ok([whole, risks].map(|input| input.targets(column(1)).events(column(2))))
}

#[test]
fn censored_times_are_watched_in_both_directions() -> Result<()> {
    // Sooner events are times that were predicted too high, and risks that were predicted too low.
    for (form, sooner, later) in [(0, BiasedUp, BiasedDown), (1, BiasedDown, BiasedUp)] {
        let [quiet, more, fewer] = means(60, |rng| {
            let mut kind = |factor: f64| {
                once(&followed(rng, factor)?[form], "horizon=1").map(|own| own.alarm.map(|alarm| alarm.kind))
            };
            Ok([
                kind(1.0)?.is_some().into(),
                (kind(2.0)? == Some(sooner)).into(),
                (kind(0.4)? == Some(later)).into(),
            ])
        })?;
        assert!(quiet <= 0.1 && more.min(fewer) >= 0.6, "{form}: {quiet} {more} {fewer}");
    }
    Ok(())
}

#[test]
fn a_row_waits_for_its_horizon() -> Result<()> {
    let fed = |watch: &mut Watch, last: &str| {
        let words = "family=bernoulli probs=p target=t event=e horizon=30 time=day id=id";
        let text = format!("id,day,p,t,e\na,1,.2,40,0\nb,1,.3,5,1\nc,20,.2,3,1\nd,20,.1,{last},0");
        feed(watch, &calibrant::io::read_bytes(text.as_bytes(), &options(words))?, words)
            .map(|answer| answer.result.n)
    };
    let mut watch = Watch::new();
    assert_eq!([fed(&mut watch, "21")?, fed(&mut watch, "29")?, fed(&mut watch, "31")?], [2, 2, 4]);
    Ok(())
}

#[test]
fn clusters_that_end_with_their_event_raise_no_alarm() -> Result<()> {
    let [quiet] = means(60, |rng| {
        let mut rows = Vec::new();
        for day in 0..400 {
            let months =
                (0..12).map(|id| Row { id, day, p: 0.15, y: rng.random_bool(0.15) }).collect::<Vec<_>>();
            rows.extend(months.split_inclusive(|row| row.y).next().unwrap());
        }
        Ok([once(&plain(&rows).clusters(rows.iter().map(|row| row.day.to_string())), "")?
            .alarm
            .is_some()
            .into()])
    })?;
    assert!(quiet <= 0.07, "{quiet}");
    Ok(())
}

#[test]
fn predictions_wait_for_their_outcomes() -> Result<()> {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let [predictions, outcomes] = ["waiting.csv", "arrived.csv"].map(|name| folder.join(name));
    std::fs::write(&predictions, "id,p\na,0.2\nb,0.7\nc,0.4").unwrap();
    let given = options("family=bernoulli probs=p target=y join=id id=id")
        .with("targets-file", outcomes.display())?;
    let mut watch = Watch::new();
    for (arrived, count) in [("", 0), ("b,1\nc,", 1), ("b,1\nc,0\na,0", 3)] {
        std::fs::write(&outcomes, format!("id,y\n{arrived}")).unwrap();
        let answer = match calibrant::io::read_arrived(&predictions, &given)? {
            Some(input) => watch.update(&Analysis::new(&input, &given)?, &given)?,
            None => watch.idle(),
        };
        assert_eq!((answer.result.n, answer.warnings), (count, Vec::new()));
    }
    Ok(())
}
