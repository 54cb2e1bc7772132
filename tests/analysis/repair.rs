//! Recalibration, saved maps, and comparisons.

use calibrant::analysis::{Analysis, Array, Input};
use calibrant::family::{Density, NegativeBinomial};
use calibrant::io::Format;
use calibrant::rand::RngExt;
use calibrant::recalibration::{ClassMap, Fit, MeanFactor, PitMap, Rescaling};
use calibrant::repair::Map;
use calibrant::{Design, Result, io, prelude::*};

use crate::worlds::{Kind, Rows, World, means};
use crate::{PENGUINS, options};

/// No small step of any parameter lowers the mean loss, which is the one that the fit states.
fn is_least<D: PredictiveDistribution, R: Recalibrator<D, Map = Fit, Output: Density>>(
    method: R,
    data: &Dataset<D>,
) -> Result<Fit> {
    let fit = method.fit(data)?;
    let loss = |fit: &Fit| -> Result<f64> {
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]) / data.len() as f64;
        data.iter()
            .enumerate()
            .map(|(row, (p, y))| Ok(-weight(row) * method.apply(fit, p)?.log_density(y)))
            .sum()
    };
    assert!((loss(&fit)? - fit.fitted_loss).abs() < 1e-11);
    for (k, step) in (0..fit.parameters.len()).flat_map(|k| [(k, 1e-4), (k, -1e-4)]) {
        let mut moved = fit.clone();
        moved.parameters[k].value += step;
        assert!(loss(&moved)? > fit.fitted_loss - 1e-11, "{}", fit.parameters[k].name);
    }
    Ok(fit)
}

#[test]
fn fits_reach_their_minimum_with_weights() -> Result<()> {
    let mut rng = Generator::new(1);
    let mut numbers = |count: usize| (0..count).map(|_| rng.random_range(-2.0..2.0)).collect::<Vec<f64>>();
    let (x, noise, logits, design) = (
        numbers(400),
        numbers(400),
        numbers(1200),
        Design::new().weights(numbers(400).iter().map(|w| w + 2.1)),
    );
    let binary = Dataset::from_results(
        x.iter().map(|x| Bernoulli::from_logit(3.0 * x)),
        x.iter().zip(&noise).map(|(x, e)| x + 1.5 * e > 0.3),
    )?;
    for method in [ClassMap::Temperature, ClassMap::Platt, ClassMap::Beta, ClassMap::Vector] {
        is_least(method, &binary.clone().with_design(design.clone())?)?;
    }
    let truth = Dataset::simulate(
        logits.chunks(3).map(|row| Categorical::from_logits(row).unwrap()),
        &mut Generator::new(2),
    )?;
    let sharp =
        logits.chunks(3).map(|row| Categorical::from_logits(&[2.0 * row[0] + 1.0, 2.0 * row[1], row[2]]));
    let classes =
        Dataset::from_results(sharp, truth.targets().iter().copied())?.with_design(design.clone())?;
    let losses = [ClassMap::Temperature, ClassMap::Vector, ClassMap::Dirichlet]
        .map(|method| is_least(method, &classes).unwrap().fitted_loss);
    assert!(losses.is_sorted_by(|a, b| a > b));

    let outcomes = || x.iter().zip(&noise).map(|(x, e)| x + 0.7 + 2.0 * e);
    let normal = Dataset::from_results(x.iter().map(|&x| Normal::new(x, 1.0 + x.abs())), outcomes())?
        .with_design(design.clone())?;
    for method in [Rescaling::Scale, Rescaling::ShiftScale, Rescaling::RelativeShiftScale] {
        is_least(method, &normal)?;
        is_least(method, &Dataset::from_results(x.iter().map(|&x| Laplace::new(x, 0.5)), outcomes())?)?;
    }
    let counts = || outcomes().map(|y| y.abs().round());
    is_least(
        MeanFactor::new(),
        &Dataset::from_results(x.iter().map(|x| NegativeBinomial::new(x.exp(), 3.0)), counts())?
            .with_design(design)?,
    )?;
    let factor =
        is_least(MeanFactor::new(), &Dataset::new([Poisson::new(1.0)?; 400], counts())?)?.parameters[0].value;
    assert!((factor - counts().sum::<f64>() / 400.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn isotonic_pools_violators_and_the_pit_map_calibrates() -> Result<()> {
    let data = Dataset::from_results([0.1, 0.3, 0.5, 0.7].map(Bernoulli::new), [false, true, false, true])?;
    let fit = ClassMap::Isotonic.fit(&data)?;
    let values = [0.05, 0.2, 0.4, 0.9].map(|p| {
        (ClassMap::Isotonic.apply(&fit, &Bernoulli::new(p).unwrap()).unwrap().p() * 1e9).round() / 1e9
    });
    assert_eq!((values, fit.fitted_loss), ([0.0, 0.25, 0.5, 1.0], 0.125));

    let skewed = Dataset::simulate([calibrant::family::Gamma::new(4.0, 1.0)?; 3000], &mut Generator::new(1))?;
    let (before, after) = PitMap::default()
        .held_out(&Dataset::new([Normal::new(4.0, 2.0)?; 3000], skewed.targets().iter().copied())?, 0)?;
    let share = |level: f64| after.iter().filter(|(p, y)| **y <= p.quantile(level)).count() as f64 / 3000.0;
    assert!(
        ExactTest::new().run(&before)?.p_value < 0.01
            && [0.03, 0.5, 0.97].iter().all(|&level| (share(level) - level).abs() < 0.01)
    );
    assert!((after.predictions()[0].cdf(after.predictions()[0].quantile(0.33)) - 0.33).abs() < 1e-9);
    Ok(())
}

#[test]
fn fits_without_a_minimum_say_so() -> Result<()> {
    let separated =
        Dataset::from_results([0.1, 0.3, 0.6, 0.8].map(Bernoulli::new), [false, false, true, true])?;
    for method in
        [ClassMap::Temperature, ClassMap::Platt, ClassMap::Beta, ClassMap::Vector, ClassMap::Dirichlet]
    {
        assert!(method.fit(&separated).unwrap_err().to_string().contains("separate"), "{method:?}");
    }
    assert!(Rescaling::Scale.fit(&Dataset::new([Normal::new(1.0, 1.0)?; 3], [1.0; 3])?).is_err());
    Ok(())
}

/// A user's recalibrator, which shows what each fit saw: the mean of its map is the largest outcome, and
/// its spread tells whether it saw the row's own cluster.
struct Spy;

impl Recalibrator<Normal> for Spy {
    type Map = Vec<(Normal, f64)>;
    type Output = Normal;

    fn fit(&self, data: &Dataset<Normal>) -> Result<Self::Map> {
        Ok(data.iter().map(|(p, &y)| (*p, y)).collect())
    }

    fn apply(&self, seen: &Self::Map, p: &Normal) -> Result<Normal> {
        Normal::new(
            seen.iter().map(|row| row.1).fold(0.0, f64::max),
            1.0 + f64::from(seen.iter().any(|row| row.0 == *p)),
        )
    }
}

#[test]
fn folds_keep_clusters_whole_and_the_future_unseen() -> Result<()> {
    let data = Dataset::from_results(
        (0..120).map(|row| Normal::new(f64::from(row % 12), 1.0)),
        (0..120).map(f64::from),
    )?;
    let clusters = Design::new().clusters((0..120).map(|row| row % 12));
    let (_, after) = Spy.held_out(&data.clone().with_design(clusters.clone())?, 0)?;
    assert!(after.len() == 120 && after.predictions().iter().all(|p| p.sd() == 1.0));
    let (_, after) = Spy.held_out(&data.clone().with_design(clusters.steps_ahead(7))?, 0)?;
    assert!(after.len() == 100 && after.iter().all(|(p, y)| p.mean() <= y - 7.0 && p.sd() == 1.0));
    assert!(Spy.held_out(&data.with_design(Design::new().weights((1..=120).map(f64::from)))?, 0).is_err());
    Ok(())
}

#[test]
fn the_choice_is_the_simplest_that_helps() -> Result<()> {
    let world = |kind: Kind| World::new(kind, Rows::Independent, 1500);
    let cases: [(World, &[&str]); 8] = [
        (world(Kind::Binary), &["none"]),
        (World::new(Kind::Normal, Rows::Clusters(30), 900), &["none"]),
        (world(Kind::Classes).scattered(1.5), &["temperature"]),
        (world(Kind::Binary).shifted(0.8), &["platt"]),
        (world(Kind::Normal).scattered(1.5), &["scale"]),
        (world(Kind::Normal).shifted(0.5), &["shift-scale"]),
        (world(Kind::Counts).shifted(0.3), &["factor"]),
        (world(Kind::Deciles).scattered(1.6), &["pit"]),
    ];
    for (world, wanted) in cases {
        let [chosen, repaired] = means(10, |rng| {
            let sample = world.sample(rng)?;
            let repair = sample.analysis()?.recalibrate(&sample.options.clone().with("draws", 99)?)?.result;
            Ok([wanted.contains(&repair.method.as_str()), repair.proof.unwrap().after.p_value > 0.01]
                .map(f64::from))
        })?;
        assert!(chosen >= 0.8 && repaired >= 0.9, "{world:?}: {chosen} {repaired}");
    }
    Ok(())
}

#[test]
fn a_fit_without_its_proof_is_the_same_map() -> Result<()> {
    let sample =
        World::new(Kind::Classes, Rows::Independent, 400).scattered(1.5).sample(&mut Generator::new(1))?;
    let options = sample.options.clone().with("method", "temperature")?.with("draws", 39)?;
    let proved = sample.analysis()?.recalibrate(&options)?.result;
    let bare = sample.analysis()?.recalibrate(&options.with("fit-only", true)?)?;
    assert!(proved.proof.is_some() && bare.result.proof.is_none() && bare.result.map == proved.map);
    assert!(bare.assumptions.iter().any(|text| text.contains("not checked")));
    Ok(())
}

fn stored_map() -> Map {
    serde_json::from_str(include_str!("../fixtures/map-v1.json")).unwrap()
}

#[test]
fn a_stored_map_applies_and_refuses_other_predictions() -> Result<()> {
    let (map, classes) = (stored_map(), ["p_Adelie", "p_Chinstrap", "p_Gentoo"]);
    let apply = |names: &[&str]| {
        let row = &[0.5, 0.25, 0.25, 0.0][..names.len()];
        map.apply(
            &Input::new("categorical")?
                .parameter("probs", Array::new(row, row.len())?.named(names.to_vec())?),
            &options(""),
        )
    };
    let ratio = 2f64.powf(map.parameters[0].value.recip());
    assert!((apply(&classes)?.result.parameters[0].1.values()[0] - ratio / (ratio + 2.0)).abs() < 1e-12);
    for other in [&["Gentoo", "Adelie", "Chinstrap"][..], &["a", "b", "c"], &["a", "b", "c", "d"]] {
        assert!(apply(other).unwrap_err().to_string().contains("the map is for"));
    }
    let binary = Input::new("bernoulli")?.parameter("probs", Array::column(vec![0.5]));
    assert!(map.apply(&binary, &options("")).unwrap_err().to_string().contains("family categorical"));
    let input = io::read_bytes(PENGUINS.as_bytes(), &options("target=species"))?;
    let fresh = Analysis::new(&input, &options(""))?.recalibrate(&options("method=temperature"))?.result.map;
    assert!(
        fresh.classes == map.classes && (fresh.parameters[0].value - map.parameters[0].value).abs() < 1e-8
    );
    assert!(
        serde_json::from_str::<Map>(
            &serde_json::to_string(&map).unwrap().replace("version\":1", "version\":99")
        )
        .is_err()
    );
    Ok(())
}

#[test]
fn written_files_keep_their_other_columns() -> Result<()> {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-penguins.csv");
    std::fs::write(&path, "id;Adelie;Chinstrap;Gentoo;note;mass;y\n007;0,5;0,25;0,25;=1+1;3,5;Adelie\n010;0,2;0,2;0,6;é;-4;Gentoo").unwrap();
    let write = |format| {
        Ok::<_, calibrant::Error>(
            io::apply(&path, &stored_map(), format, &options("probs=Adelie,Chinstrap,Gentoo"))?.result.bytes,
        )
    };
    let text = String::from_utf8(write(Format::Csv)?).unwrap();
    assert!(
        text.starts_with("id;Adelie;Chinstrap;Gentoo;note;mass;y\n007;0,")
            && text.contains(";'=1+1;3,5;Adelie\n010;")
            && text.ends_with(";é;-4;Gentoo\n"),
        "{text}"
    );
    let expected = crate::estimate("brier", &text, "probs=Adelie,Chinstrap,Gentoo target=y where=mass<0")?;
    assert_eq!(
        crate::estimate(
            "brier",
            write(Format::Parquet)?,
            "probs=Adelie,Chinstrap,Gentoo target=y where=note=é"
        )?,
        expected
    );
    let npz = write(Format::Npz)?;
    assert_eq!(
        crate::estimate("log-loss", &npz, "family=normal mean=mass sd=1 target=mass where=note=é")?,
        std::f64::consts::TAU.ln() / 2.0
    );
    Ok(())
}

#[test]
fn comparisons_follow_their_formulas() -> Result<()> {
    let (outcomes, other) =
        ([true, true, false, true, false, false, true, true], [0.9, 0.7, 0.4, 0.8, 0.6, 0.1, 0.5, 0.6]);
    let gains: Vec<f64> =
        outcomes.iter().zip(other).map(|(&y, p)| 0.25 - (p - f64::from(y)).powi(2)).collect();
    let centred = |row: usize| gains[row] - gains.iter().sum::<f64>() / 8.0;
    let pairs = |is_near: fn(usize, usize) -> bool| {
        (0..64).filter(|k| is_near(k / 8, k % 8)).map(|k| centred(k / 8) * centred(k % 8)).sum::<f64>()
    };
    let cases = [
        (Design::new(), 8.0 / 7.0 * pairs(|i, j| i == j)),
        (Design::new().clusters((0..8).map(|row| row / 2)), 4.0 / 3.0 * pairs(|i, j| i / 2 == j / 2)),
        (Design::new().steps_ahead(3), 8.0 / 3.75 * pairs(|i, j| i.abs_diff(j) < 3)),
        // Neighbours cancel so much that the sum is negative, and they count half.
        (
            Design::new().steps_ahead(2),
            8.0 / 5.25 * (pairs(|i, j| i == j) + pairs(|i, j| i.abs_diff(j) == 1) / 2.0),
        ),
    ];
    // What the model that says 0.5 expects counts where the rows show far less.
    let expected: f64 = other.iter().map(|p| (p - 0.5) * (p - 0.5)).sum();
    for (design, variance) in cases {
        let variance = if expected > 3.0 * variance { expected } else { variance };
        let [first, second] = [[0.5; 8], other].map(|all| {
            Dataset::from_results(all.map(Bernoulli::new), outcomes)
                .unwrap()
                .with_design(design.clone())
                .unwrap()
        });
        let paired =
            Analysis::from(&first).compare(&Analysis::from(&second), "brier", &options(""))?.result.paired;
        assert!(
            (paired.difference - (gains[0] - centred(0))).abs() < 1e-14
                && (paired.standard_error - variance.sqrt() / 8.0).abs() < 1e-14
        );
    }
    Ok(())
}

#[test]
fn comparisons_hold_their_level_and_name_the_source_of_a_gain() -> Result<()> {
    for rows in [Rows::Independent, Rows::Clusters(30), Rows::Series(4)] {
        let world = World::new(Kind::Normal, rows, 300);
        let [level] = means(200, |rng| Ok([f64::from(world.compared(rng)? <= 0.05)]))?;
        assert!(
            (0.02..=0.09).contains(&level) && world.shifted(0.8).compared(&mut Generator::new(0))? < 0.01,
            "{rows:?}: {level}"
        );
    }
    let mut rng = Generator::new(4);
    let x: Vec<f64> = (0..3000).map(|_| rng.random_range(-3.0..3.0)).collect();
    let truth = Dataset::simulate(x.iter().map(|&x| Bernoulli::from_logit(x).unwrap()), &mut rng)?;
    for (rival, source) in [
        ((|x| 3.0 * x) as fn(f64) -> f64, "mostly from calibration"),
        (|x| 1.3 * x.signum(), "mostly from resolution"),
    ] {
        let rival = Dataset::from_results(
            x.iter().map(|&x| Bernoulli::from_logit(rival(x))),
            truth.targets().iter().copied(),
        )?;
        let text =
            Analysis::from(&rival).compare(&Analysis::from(&truth), "brier", &options(""))?.to_string();
        assert!(text.starts_with("The second model is better") && text.contains(source), "{text}");
    }
    Ok(())
}
