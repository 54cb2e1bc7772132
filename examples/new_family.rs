//! A family that the library lacks: wind directions, predicted by a wrapped normal distribution.
//! It supplies a sampler and coordinates, and gets the SKCE and the tests.

use std::borrow::Cow;

use calibrant::Result;
use calibrant::marginal::Integrate;
use calibrant::prelude::*;
use calibrant::rand::RngExt;
use calibrant::rand_distr::StandardNormal;

#[derive(Clone)]
struct Wind {
    angle: f64,
    spread: f64,
}

impl PredictiveDistribution for Wind {
    /// A point on the unit circle, so that 359° lies next to 1°.
    type Target = [f64; 2];

    fn sample(&self, rng: &mut Generator) -> [f64; 2] {
        let angle = self.angle + self.spread * rng.sample::<f64, _>(StandardNormal);
        [angle.cos(), angle.sin()]
    }
}

impl Embed for Wind {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        vec![self.angle.cos(), self.angle.sin(), self.spread].into()
    }
}

impl Integrate for Wind {}
impl Testable for Wind {}

fn main() -> Result<()> {
    let mut rng = Generator::new(1);
    let truth: Vec<Wind> = (0..300)
        .map(|_| Wind { angle: rng.random_range(-3.0..3.0), spread: rng.random_range(0.2..0.8) })
        .collect();
    let outcomes: Vec<[f64; 2]> = truth.iter().map(|wind| wind.sample(&mut rng)).collect();
    let kernel = TensorProduct::new(Exponential::new(1.0)?, Gaussian::new(0.5)?);

    for (name, turn) in [("The true model", 0.0), ("A model turned by 17°", 0.3)] {
        let predictions = truth.iter().map(|wind| Wind { angle: wind.angle + turn, ..*wind });
        let data = Dataset::new(predictions, outcomes.clone())?;
        let (skce, test) = (Skce::new(&kernel).estimate(&data)?, ExactTest::new().run(&data)?);
        println!("{name}: SKCE {skce:.5}\n{test}\n");
        assert_eq!(test.p_value <= 0.05, turn > 0.0);
    }
    Ok(())
}
