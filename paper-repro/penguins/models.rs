//! The Palmer penguins, the talk's split, and two classifiers of their species.

use calibrant::family::Density;
use calibrant::prelude::*;
use serde::de::DeserializeOwned;

use crate::common::Result;
use crate::common::dirichlet::Data;
use crate::common::sample::{mean, sd};

pub const SPECIES: [&str; 3] = ["Adelie", "Chinstrap", "Gentoo"];

#[derive(Clone, Copy)]
pub struct Penguin {
    pub species: usize,
    /// Bill length, bill depth and flipper length in mm, and body mass in g.
    pub features: [f64; 4],
}

fn records<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    Ok(csv::Reader::from_reader(text.as_bytes()).deserialize().collect::<csv::Result<_>>()?)
}

fn class(species: &str) -> Result<usize> {
    Ok(SPECIES
        .iter()
        .position(|&name| name == species)
        .ok_or_else(|| format!("unknown species {species}"))?)
}

/// The training and the validation penguins. The split lists only rows with no missing field.
pub fn split() -> Result<[Vec<Penguin>; 2]> {
    let table: Vec<Vec<String>> = records(include_str!("../../data/penguins/penguins.csv"))?;
    let mut parts = [Vec::new(), Vec::new()];
    for (row, role) in records::<(usize, String)>(include_str!("../../data/penguins/split.csv"))? {
        let fields = &table[row];
        let features = [fields[2].parse()?, fields[3].parse()?, fields[4].parse()?, fields[5].parse()?];
        parts[usize::from(role != "train")].push(Penguin { species: class(&fields[0])?, features });
    }
    Ok(parts)
}

/// The logit of a species for a penguin's features.
type Logit = Box<dyn Fn(usize, &[f64; 4]) -> f64>;

pub struct Model(Logit);

impl Model {
    /// The talk's multinomial logistic model. Its optimiser stopped far from the optimum, so a new
    /// fit would not give its numbers.
    pub fn of_the_talk() -> Result<Self> {
        let mut coefficients = [([0.0; 4], 0.0); 3];
        for (species, weights, intercept) in
            records::<(String, [f64; 4], f64)>(include_str!("../../data/penguins/coefficients.csv"))?
        {
            coefficients[class(&species)?] = (weights, intercept);
        }
        Ok(Self(Box::new(move |species, features| {
            let (weights, intercept) = coefficients[species];
            intercept + weights.iter().zip(features).map(|(weight, x)| weight * x).sum::<f64>()
        })))
    }

    /// Within a species, the features are taken as independent and normal.
    pub fn naive_bayes(training: &[Penguin]) -> Result<Self> {
        let mut fits = Vec::new();
        for species in 0..SPECIES.len() {
            let members: Vec<_> = training.iter().filter(|penguin| penguin.species == species).collect();
            let law = |k: usize| {
                let values: Vec<f64> = members.iter().map(|penguin| penguin.features[k]).collect();
                Normal::new(mean(&values), sd(&values))
            };
            let prior = members.len() as f64 / training.len() as f64;
            fits.push((prior, (0..4).map(law).collect::<calibrant::Result<Vec<_>>>()?));
        }
        Ok(Self(Box::new(move |species, features| {
            let (prior, laws) = &fits[species];
            prior.ln() + laws.iter().zip(features).map(|(law, x)| law.log_density(x)).sum::<f64>()
        })))
    }

    pub fn predict(&self, penguins: &[Penguin]) -> Result<Data<'static>> {
        let predict = |penguin: &Penguin| {
            Categorical::from_logits(&[0, 1, 2].map(|species| self.0(species, &penguin.features)))
        };
        Ok(Dataset::from_results(
            penguins.iter().map(predict),
            penguins.iter().map(|penguin| penguin.species),
        )?)
    }
}
