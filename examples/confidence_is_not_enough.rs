//! A classifier whose confidence is perfectly calibrated, though its probabilities are not: it
//! swaps those of the second and the third likeliest class.

use calibrant::Result;
use calibrant::lens::TopK;
use calibrant::prelude::*;
use calibrant::rand::RngExt;

fn main() -> Result<()> {
    let mut rng = Generator::new(1);
    let (mut predictions, mut labels) = (Vec::new(), Vec::new());
    for _ in 0..1000 {
        let (top, shift) = (rng.random_range(0.5..0.9), rng.random_range(0..3));
        let (second, third) = (0.75 * (1.0 - top), 0.25 * (1.0 - top));
        let [truth, claimed] = [[top, second, third], [top, third, second]].map(|mut row| {
            row.rotate_right(shift);
            Categorical::new(row.to_vec())
        });
        labels.push(truth?.sample(&mut rng));
        predictions.push(claimed?);
    }
    let data = Dataset::new(predictions, labels)?;

    let confidence = ExactTest::new().run(&data.through(Confidence)?)?;
    let full = ExactTest::new().run(&data)?;
    let ranks =
        ExactTest::new().class_names(["first", "second", "third"]).run(&data.through(TopK::new(2))?)?;
    println!("Confidence alone\n{confidence}\n\nAll probabilities\n{full}\n\nClasses by rank\n{ranks}");
    assert!(confidence.p_value > 0.05 && full.p_value <= 0.01);
    Ok(())
}
