//! Scores and their decomposition against definitions and simulation.

use calibrant::Result;
use calibrant::binning::{Isotonic, KullbackLeibler, SquaredEuclidean};
use calibrant::estimator::Estimate;
use calibrant::prelude::*;
use calibrant::score::{Decomposition, Energy, Pinball, Score, Spherical};

use crate::support::*;

#[test]
fn scores_of_single_rows() -> Result<()> {
    let (p, coin, line) = (
        Categorical::new(vec![0.2, 0.5, 0.3])?,
        Bernoulli::new(0.2)?,
        calibrant::family::Uniform::new(0.0, 10.0)?,
    );
    let cases = [
        (Brier.loss(&p, &2), 0.04 + 0.25 + 0.49),
        (Brier.loss(&coin, &true), 0.64),
        (LogLoss.loss(&p, &2), -0.3f64.ln()),
        (Spherical.loss(&p, &2), -0.3 / 0.38f64.sqrt()),
        (Spherical.loss(&coin, &false), -0.8 / 0.68f64.sqrt()),
        (Pinball::new(&[0.1, 0.7])?.loss(&line, &3.0), (0.1 * 2.0 + 0.3 * 4.0) / 2.0),
        (Energy.loss(&line, &5.0), 2.5 - 10.0 / 6.0),
        (LogLoss.loss(&Categorical::from_logits(&[0.0, -2000.0])?, &1), 2000.0),
        (LogLoss.loss(&Bernoulli::from_logit(900.0)?, &false), 900.0),
    ];
    for (case, (found, expected)) in cases.into_iter().enumerate() {
        close(found, expected, 1e-15, case);
    }
    Ok(())
}

fn energy_by_simulation<D: PredictiveDistribution<Target = Vec<f64>>>(p: &D, y: &Vec<f64>)
where
    Energy: Score<D>,
{
    let mut rng = Generator::new(1);
    let draw = |_| {
        let (a, b) = (p.sample(&mut rng), p.sample(&mut rng));
        (distance(&a, y) + distance(&b, y) - distance(&a, &b)) / 2.0
    };
    mean_is(&(0..100_000).map(draw).collect::<Vec<_>>(), Energy.loss(p, y), std::any::type_name::<D>());
}

#[test]
fn the_energy_score_of_vectors_matches_simulation() -> Result<()> {
    let (mut rng, y) = (Generator::new(2), vec![0.5, -1.0, 2.0]);
    energy_by_simulation(&full_normal(3, &mut rng)?, &y);
    energy_by_simulation(&MvNormal::diagonal(&[0.0, 0.0, 1.0], &[0.01, 1.0, 30.0])?, &y);
    energy_by_simulation(
        &Mixture::new([full_normal(3, &mut rng)?, MvNormal::isotropic(&y, 0.5)?], [0.7, 0.3])?,
        &y,
    );
    energy_by_simulation(
        &Ensemble::new([vec![0.0, 0.0, 1.0], vec![3.0, 1.0, 0.0], vec![-1.0, 2.0, 2.0]])?,
        &y,
    );
    Ok(())
}

#[test]
fn the_energy_score_has_nine_digits_where_it_has_a_closed_form() -> Result<()> {
    for (sd, y) in [(1.0, 0.0), (2.0, 0.7), (1e-3, 5.0), (0.1, 0.5), (1e4, 1.0), (1.0, 30.0)] {
        let expected = Normal::new(0.0, sd)?.crps(y);
        close(Energy.loss(&MvNormal::isotropic(&[0.0], sd)?, &vec![y]), expected, 1e-9 * expected, (sd, y));
    }
    let rayleigh = std::f64::consts::FRAC_PI_2.sqrt();
    let found = Energy.loss(&MvNormal::isotropic(&[1.0, 2.0], 1.0)?, &vec![1.0, 2.0]);
    close(found, rayleigh * (1.0 - 0.5f64.sqrt()), 1e-10, "plane");
    Ok(())
}

#[test]
fn a_mean_score_has_its_standard_error() -> Result<()> {
    let data = normals(50, 1);
    let losses: Vec<f64> = data.iter().map(|(p, &y)| p.crps(y)).collect();
    let found = MeanScore::new(Crps).summary(&data)?;
    close(found.value, mean(losses.iter().copied()), 1e-15, "mean");
    close(found.standard_error.unwrap(), (variance(&losses) / 50.0).sqrt(), 1e-15, "error");
    assert_eq!(MeanScore::new(Crps).summary(&data.select(&[3])?)?.standard_error, None);
    Ok(())
}

#[test]
fn an_infinite_log_score_names_its_cause_and_survives_json() -> Result<()> {
    let data = Dataset::from_results([0.5, 0.0, 0.7].map(Bernoulli::new), [true; 3])?;
    let found = MeanScore::new(LogLoss).summary(&data)?;
    assert_eq!(found.value, f64::INFINITY);
    assert!(found.to_string().contains("first in row 2, where the outcome had predicted probability 0"));
    assert_eq!(serde_json::from_str::<Estimate>(&serde_json::to_string(&found).unwrap()).unwrap(), found);
    for bins in [1, 10] {
        let parts = Decomposition::new(&data, LogLoss, UniformBins::new(bins))?;
        assert_eq!(parts.calibration - parts.resolution + parts.uncertainty + parts.remainder, f64::INFINITY);
    }
    Ok(())
}

#[test]
fn the_parts_of_a_decomposition_are_the_divergences_of_its_score() -> Result<()> {
    let (data, bins) = (categoricals(300, 3, 2), UniformBins::new(3));
    let overall: Vec<f64> = (0..3).map(|c| mean(data.targets().iter().map(|&y| f64::from(y == c)))).collect();
    let brier = Decomposition::new(&data, Brier, bins)?;
    close(brier.value, MeanScore::new(Brier).estimate(&data)?, 1e-15, "value");
    close(
        brier.calibration,
        Ece::new(bins).divergence(SquaredEuclidean).estimate(&data)?,
        1e-14,
        "calibration",
    );
    close(brier.uncertainty, 1.0 - dot(&overall, &overall), 1e-14, "uncertainty");
    let log = Decomposition::new(&data, LogLoss, bins)?;
    close(log.calibration, Ece::new(bins).divergence(KullbackLeibler).estimate(&data)?, 1e-14, "calibration");
    close(log.uncertainty, overall.iter().map(|q| -q * q.ln()).sum(), 1e-14, "entropy");
    for parts in [brier, log, Decomposition::new(&data, Spherical, bins)?] {
        close(
            parts.calibration - parts.resolution + parts.uncertainty + parts.remainder,
            parts.value,
            1e-14,
            parts,
        );
    }
    Ok(())
}

#[test]
fn binary_decompositions_worked_by_hand() -> Result<()> {
    let data = Dataset::from_results(
        [0.1, 0.3, 0.6, 0.8, 1.0].map(Bernoulli::new),
        [false, true, false, true, true],
    )?;
    let score = (0.01 + 0.49 + 0.36 + 0.04) / 5.0;
    let binned = Decomposition::new(&data, Brier, UniformBins::new(2))?;
    close(binned.calibration, 0.4 * 0.09 + 0.6 * (0.8f64 - 2.0 / 3.0).powi(2), 1e-15, "calibration");
    close(binned.resolution, 0.4 * 0.01 + 0.6 * (0.6f64 - 2.0 / 3.0).powi(2), 1e-15, "resolution");
    // The isotonic fit is 0, ½, ½, 1, 1, which scores 0.1.
    let corp = Decomposition::new(&data, Brier, Isotonic)?;
    let parts = [corp.value, corp.calibration, corp.resolution, corp.uncertainty, corp.remainder];
    close(distance(&parts, &[score, score - 0.1, 0.14, 0.24, 0.0]), 0.0, 1e-15, corp);
    Ok(())
}
