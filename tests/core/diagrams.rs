//! The numbers behind each diagram.

use calibrant::Result;
use calibrant::binning::Isotonic;
use calibrant::diagram::{NullDistribution, PitDiagram, Reliability, Simplex};
use calibrant::prelude::*;

use crate::support::*;

#[test]
fn reliability_bins_and_their_binomial_bars() -> Result<()> {
    let predictions = [0.9, 0.1].into_iter().chain([0.5; 20]).map(Bernoulli::new);
    let data = Dataset::from_results(predictions, (0..22).map(|row| row < 7))?;
    let bins = Reliability::new(&data, UniformBins::new(10))?.bins;
    let found: Vec<_> = bins.iter().map(|bin| (bin.mean_prediction, bin.frequency, bin.count)).collect();
    assert_eq!(found, [(0.1, 1.0, 1), (0.5, 0.25, 20), (0.9, 1.0, 1)]);
    // For 20 fair coins, P(X ≤ 5) is 0.021 and P(X ≤ 6) is 0.058.
    assert_eq!((bins[1].calibrated_range.low, bins[1].calibrated_range.high), (0.3, 0.7));
    Ok(())
}

#[test]
fn consistency_bars_hold_most_calibrated_bins() -> Result<()> {
    let (mut uniform, mut isotonic) = (Vec::new(), Vec::new());
    for data in (0..40).map(|seed| coins(400, seed)) {
        uniform.extend(Reliability::new(&data, UniformBins::new(10))?.bins);
        isotonic.extend(Reliability::new(&data, Isotonic)?.bins);
    }
    for bins in [uniform, isotonic] {
        let inside = mean(bins.iter().map(|bin| {
            f64::from((bin.calibrated_range.low..=bin.calibrated_range.high).contains(&bin.frequency))
        }));
        assert!((0.93..0.995).contains(&inside), "{inside}");
    }
    Ok(())
}

#[test]
fn the_pit_diagram_counts_levels() -> Result<()> {
    let data = normals(500, 1).through(Pit)?;
    let diagram = PitDiagram::new(&data, 7)?;
    let within = |low: f64, high: f64| data.targets().iter().filter(|&&u| low < u && u <= high).count();
    assert_eq!((diagram.bins.len(), diagram.curve.len()), (7, 100));
    diagram.bins.iter().for_each(|bin| assert_eq!(bin.count, within(bin.level - 1.0 / 7.0, bin.level)));
    diagram
        .curve
        .iter()
        .for_each(|point| assert_eq!(point.frequency, within(0.0, point.level) as f64 / 500.0));
    close(diagram.curve[49].calibrated_range.high, 0.5 + 1.96 * 0.5 / 500f64.sqrt(), 0.002, "band");
    Ok(())
}

#[test]
fn simplex_bins_hold_their_rows_and_add_up() -> Result<()> {
    let data = categoricals(2000, 3, 1);
    let bins = Simplex::new(&data, 4)?.bins;
    assert_eq!(bins.len(), 16);
    for class in 0..3 {
        for bin in &bins {
            let corners = bin.corners.unwrap().map(|corner| corner[class]);
            assert!(
                corners.iter().any(|&x| x < bin.mean_prediction[class])
                    && corners.iter().any(|&x| x > bin.mean_prediction[class])
            );
        }
        let excess =
            bins.iter().map(|bin| bin.count as f64 * (bin.frequency[class] - bin.mean_prediction[class]));
        close(excess.sum(), (0..2000).map(|row| residual(&data, row)[class]).sum(), 1e-10, class);
    }
    Ok(())
}

#[test]
fn the_null_histogram_holds_every_resample() -> Result<()> {
    let result = ConsistencyTest::new(MeanScore::new(Brier)).draws(199).run(&coins(50, 1))?;
    let diagram = NullDistribution::new(&result)?;
    assert_eq!((diagram.counts.iter().sum::<usize>(), diagram.statistic), (199, result.statistic));
    assert_eq!(diagram.counts[0], result.null.iter().filter(|&&value| value < diagram.edges[1]).count());
    Ok(())
}

#[test]
fn the_table_of_rare_events_shows_their_digits() -> Result<()> {
    for (p, shown) in
        [(0.25, " 0.2500 "), (3.2e-5, " 0.000032 "), (1.0 - 3.2e-5, " 0.999968 "), (0.0, " 0.0000 ")]
    {
        let data = Dataset::from_results([p; 4].map(Bernoulli::new), [false; 4])?;
        let table = Reliability::new(&data, UniformBins::new(10))?.to_string();
        assert!(table.contains(shown), "{table}");
    }
    Ok(())
}
