//! From class probabilities and labels to calibration errors and a test.

use calibrant::prelude::*;

fn main() -> calibrant::Result<()> {
    // A classifier that claims 90% and is right in three rows out of four.
    let probabilities = [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.05, 0.05, 0.9]].repeat(80);
    let labels = [0, 1, 2, 0, 1, 2, 0, 1, 2, 1, 2, 0].repeat(20);
    let data = Dataset::from_results(probabilities.iter().map(Categorical::new), labels)?;

    let ece = Ece::new(UniformBins::new(10)).summary(&data.through(Confidence)?)?;
    let skce = Skce::new(TensorProduct::for_data(&data)?).summary(&data)?;
    let test = ExactTest::new().run(&data)?;
    println!("{ece}\n{skce}\n{test}");
    assert!(test.p_value <= 0.05);
    Ok(())
}
