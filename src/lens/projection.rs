use super::CalibrationLens;
use crate::base::{check, limits};
use crate::family::{Ensemble, Mixture, MvNormal, Normal};
use crate::{Error, Generator, PredictiveDistribution, Result};

/// One coordinate of a vector outcome, or any linear combination wᵀy.
///
/// A multivariate normal becomes a normal, an ensemble of vectors an ensemble of numbers, and a
/// mixture the mixture of its projected components.
#[derive(Debug, Clone, PartialEq)]
pub struct Projection(Direction);

#[derive(Debug, Clone, PartialEq)]
enum Direction {
    Coordinate(usize),
    Weights(Vec<f64>),
}

impl Projection {
    /// Onto the coordinate at this position, from 0.
    pub fn coordinate(position: usize) -> Self {
        Self(Direction::Coordinate(position))
    }

    /// Onto wᵀy, with a weight for each coordinate.
    pub fn new(weights: impl Into<Vec<f64>>) -> Result<Self> {
        let weights = weights.into();
        check::count("the number of weights", weights.len(), 1, limits::DIMENSIONS)?;
        weights.iter().try_for_each(|&weight| check::finite("a weight", weight).map(drop))?;
        Ok(Self(Direction::Weights(weights)))
    }

    fn weights(&self, dimension: usize) -> Result<Vec<f64>> {
        match &self.0 {
            &Direction::Coordinate(k) if k < dimension => {
                Ok((0..dimension).map(|other| f64::from(other == k)).collect())
            }
            &Direction::Coordinate(k) => {
                Err(Error::invalid("the coordinate", k as f64, format!("below {dimension}, counting from 0")))
            }
            Direction::Weights(weights) => {
                check::size("the number of weights", weights.len(), dimension).map(|()| weights.clone())
            }
        }
    }

    pub(crate) fn project(&self, y: &[f64]) -> Result<f64> {
        Ok(self.weights(y.len())?.iter().zip(y).map(|(weight, y)| weight * y).sum())
    }
}

impl CalibrationLens<MvNormal> for Projection {
    type Induced = Normal;

    fn prediction(&self, p: &MvNormal) -> Result<Normal> {
        Normal::new(self.project(p.mean())?, p.sd_along(&self.weights(p.dimension())?))
    }

    fn target(&self, _: &MvNormal, y: &Vec<f64>, _: &mut Generator) -> Result<f64> {
        self.project(y)
    }
}

impl CalibrationLens<Ensemble<Vec<f64>>> for Projection {
    type Induced = Ensemble<f64>;

    fn prediction(&self, p: &Ensemble<Vec<f64>>) -> Result<Ensemble<f64>> {
        p.mapped(|member| self.project(member))
    }

    fn target(&self, _: &Ensemble<Vec<f64>>, y: &Vec<f64>, _: &mut Generator) -> Result<f64> {
        self.project(y)
    }
}

impl CalibrationLens<Mixture<MvNormal>> for Projection {
    type Induced = Mixture<Normal>;

    fn prediction(&self, p: &Mixture<MvNormal>) -> Result<Mixture<Normal>> {
        let components = p.components().iter().map(|component| self.prediction(component));
        Mixture::new(components.collect::<Result<Vec<_>>>()?, p.weights())
    }

    fn target(&self, _: &Mixture<MvNormal>, y: &Vec<f64>, _: &mut Generator) -> Result<f64> {
        self.project(y)
    }
}
