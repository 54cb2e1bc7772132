//! The values in David Widmann's talk "Calibration of probabilistic predictive models" (2022).

use calibrant::Result;
use calibrant::prelude::*;

use crate::support::close;

fn penguins() -> Result<Dataset<Categorical<'static>>> {
    let mut lines = include_str!("../../data/penguins/predictions.csv")
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    let (header, rows) = (lines.next().unwrap(), lines.collect::<Vec<_>>());
    let prediction =
        |row: &Vec<&str>| Categorical::new(row[..3].iter().map(|p| p.parse().unwrap()).collect::<Vec<f64>>());
    let species = |row: &Vec<&str>| header.iter().position(|&name| name == row[3]).unwrap();
    Dataset::from_results(rows.iter().map(prediction), rows.iter().map(species))
}

#[test]
fn published_estimates() -> Result<()> {
    let (data, kernel) = (penguins()?, TensorProduct::new(Gaussian::new(1.0)?, White));
    close(Ece::new(UniformBins::new(5)).estimate(&data)?, 0.157_896_519_558_325_15, 1e-14, "ECE");
    close(Skce::new(&kernel).estimate(&data)?, 0.003_263_114_470_577_440_4, 1e-15, "unbiased");
    close(Skce::new(&kernel).biased().estimate(&data)?, 0.004_202_113_116_841_622, 1e-15, "biased");
    close(Skce::new(&kernel).block_size(5).estimate(&data)?, -0.005_037_270_862_051_889, 1e-15, "blocks");
    Ok(())
}

/// The p-values are those of the authors' code with 500,000 draws, here within four standard errors.
#[test]
fn published_tests() -> Result<()> {
    let data = penguins()?;
    let bootstrap =
        BootstrapTest::new(TensorProduct::new(Gaussian::new(1.0)?, White)).draws(100_000).run(&data)?;
    close(bootstrap.statistic, -0.000_906_037_894_036_115_7, 1e-15, "statistic");
    close(bootstrap.p_value, 0.0135, 0.0016, "bootstrap");
    let consistency =
        ConsistencyTest::new(Ece::new(UniformBins::new(5))).resample_predictions().draws(20_000);
    close(consistency.run(&data)?.p_value, 0.0204, 0.004, "consistency");
    Ok(())
}
