//! Accumulators give the result of one pass, however the rows reach them.

use calibrant::Result;
use calibrant::binning::SquaredEuclidean;
use calibrant::diagram::Reliability;
use calibrant::estimator::{BinTotals, BlockTotals, ScoreTotals};
use calibrant::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::*;

fn batches<D: PredictiveDistribution>(data: &Dataset<D>, size: usize) -> Vec<Dataset<D>> {
    (0..data.len()).collect::<Vec<_>>().chunks(size).map(|rows| data.select(rows).unwrap()).collect()
}

fn through_json<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &T) -> T {
    let back = serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap();
    assert_eq!(&back, value);
    back
}

#[test]
fn bins_in_batches_and_merged() -> Result<()> {
    let (data, bins) = (categoricals(300, 4, 1), UniformBins::new(3));
    for size in [1, 37, 300] {
        let [mut fed, mut merged, mut binary] = [(); 3].map(|()| BinTotals::new(bins));
        for batch in batches(&data, size) {
            let mut part = BinTotals::new(bins);
            part.update(&batch)?;
            merged.merge(&through_json(&part))?;
            fed.update(&batch)?;
            binary.update(&batch.through(Confidence)?)?;
        }
        for totals in [fed, merged] {
            assert_eq!(totals.rows(), 300);
            close(totals.ece(TotalVariation)?.value, Ece::new(bins).estimate(&data)?, 1e-15, size);
            close(
                totals.mce(SquaredEuclidean)?.value,
                Mce::new(bins).divergence(SquaredEuclidean).estimate(&data)?,
                1e-15,
                size,
            );
        }
        let (found, expected) = (
            Reliability::from_totals(&binary)?.bins,
            Reliability::new(&data.through(Confidence)?, bins)?.bins,
        );
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            assert_eq!(
                (found.count, found.frequency, found.calibrated_range),
                (expected.count, expected.frequency, expected.calibrated_range)
            );
            close(found.mean_prediction, expected.mean_prediction, 1e-15, size);
        }
    }
    Ok(())
}

#[test]
fn scores_in_batches_and_merged() -> Result<()> {
    let data = normals(300, 2);
    let expected = MeanScore::new(Crps).summary(&data)?;
    for size in [1, 37] {
        let mut merged = through_json(&ScoreTotals::new());
        for batch in batches(&data, size) {
            let mut part = ScoreTotals::new();
            part.update(&Crps, &batch)?;
            merged.merge(&through_json(&part))?;
        }
        close(merged.estimate()?.value, expected.value, 1e-15, size);
        close(merged.estimate()?.standard_error.unwrap(), expected.standard_error.unwrap(), 1e-15, size);
    }
    let data = Dataset::from_results([0.5, 0.5, 0.5, 0.0, 0.0].map(Bernoulli::new), [true; 5])?;
    let mut totals = ScoreTotals::new();
    batches(&data, 2).iter().try_for_each(|batch| totals.update(&LogLoss, batch))?;
    assert_eq!(through_json(&totals).estimate()?, MeanScore::new(LogLoss).summary(&data)?);
    Ok(())
}

#[test]
fn blocks_in_batches_and_merged() -> Result<()> {
    let data = normals(303, 3);
    let kernel = TensorProduct::for_data(&data)?;
    let mut merged = BlockTotals::new(5);
    for batch in batches(&data, 40) {
        let mut part = BlockTotals::new(5);
        part.update(&kernel, &batch)?;
        merged.merge(&through_json(&part))?;
    }
    assert_eq!((merged.rows(), merged.left_over()), (300, 3));
    close(merged.estimate()?.value, Skce::new(&kernel).block_size(5).estimate(&data)?, 1e-15, "estimate");
    close(merged.test()?.p_value, BlockTest::new(&kernel, 5).run(&data)?.p_value, 1e-12, "test");

    // Batches of 7 fill one block each, so their last two rows are left out.
    let mut ragged = BlockTotals::new(5);
    batches(&data, 7).iter().try_for_each(|batch| ragged.update(&kernel, batch))?;
    assert_eq!((ragged.rows(), ragged.left_over()), (215, 88));
    let kept = data.select(&(0..301).filter(|row| row % 7 < 5).collect::<Vec<_>>())?;
    close(ragged.estimate()?.value, Skce::new(&kernel).block_size(5).estimate(&kept)?, 1e-15, "left over");
    Ok(())
}

/// With the same draws in every batch, their noise would never average out.
#[test]
fn monte_carlo_draws_are_fresh_in_every_batch() -> Result<()> {
    let data = normals(4000, 4);
    let kernel = TensorProduct::for_data(&data)?.integrate(MonteCarlo::new().samples(1));
    let mut totals = BlockTotals::new(2);
    batches(&data, 2).iter().try_for_each(|batch| totals.update(&kernel, batch))?;
    close(totals.estimate()?.value, Skce::new(&kernel).block_size(2).estimate(&data)?, 1e-14, "one pass");
    Ok(())
}

#[test]
fn a_hundred_million_rows_lose_no_digits() -> Result<()> {
    let (data, bins) = (coins(1000, 5), UniformBins::new(10));
    let kernel = TensorProduct::for_data(&data)?;
    let mut one = (BinTotals::new(bins), ScoreTotals::new(), BlockTotals::new(10));
    let mut all = one.clone();
    one.0.update(&data)?;
    one.1.update(&Brier, &data)?;
    one.2.update(&kernel, &data)?;
    for _ in 0..100_000 {
        all.0.merge(&one.0)?;
        all.1.merge(&one.1)?;
        all.2.merge(&one.2)?;
    }
    assert_eq!([all.0.rows(), all.1.rows(), all.2.rows()], [100_000_000; 3]);
    close(all.0.ece(TotalVariation)?.value, one.0.ece(TotalVariation)?.value, 2e-16, "ECE");
    close(all.1.estimate()?.value, one.1.estimate()?.value, 1e-16, "Brier");
    close(all.2.estimate()?.value, one.2.estimate()?.value, 1e-17, "SKCE");
    let shrunk = one.1.estimate()?.standard_error.unwrap() * (999.0f64 / (1e8 - 1.0)).sqrt();
    close(all.1.estimate()?.standard_error.unwrap(), shrunk, 1e-10 * shrunk, "standard error");
    Ok(())
}

#[test]
fn what_does_not_belong_together_is_refused_and_changes_nothing() -> Result<()> {
    let mut bins = BinTotals::new(UniformBins::new(3));
    assert!(
        bins.ece(TotalVariation).is_err()
            && ScoreTotals::new().estimate().is_err()
            && BlockTotals::new(2).test().is_err()
    );
    bins.update(&categoricals(9, 3, 1))?;
    let before = bins.clone();
    assert!(
        bins.update(&categoricals(9, 4, 1)).is_err()
            && bins.merge(&BinTotals::new(UniformBins::new(4))).is_err()
    );
    assert_eq!(bins, before);
    let mut scores = ScoreTotals::new();
    scores.update(&Brier, &coins(9, 1))?;
    assert!(scores.update(&LogLoss, &coins(9, 1)).is_err());
    assert_eq!(scores.rows(), 9);
    assert!(BlockTotals::new(2).merge(&BlockTotals::new(3)).is_err());
    Ok(())
}
