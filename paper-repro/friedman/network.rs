//! A small ReLU network, trained on the mean squared error by full-batch Adam.

use calibrant::Generator;
use calibrant::nalgebra::{DMatrix, DMatrixView, Dyn};
use calibrant::rand::RngExt;

/// Single precision halves the time of training.
pub type Matrix = DMatrix<f32>;

type View<'a> = DMatrixView<'a, f32, Dyn, Dyn>;

const WIDTHS: [usize; 4] = [10, 200, 50, 1];
const RATE: f32 = 1e-3;
const DECAYS: (f32, f32) = (0.9, 0.999);
const EPSILON: f32 = 1e-8;

/// A view, since copying would take as long as the product that follows. Only nalgebra's products
/// of large matrices are fast on it, so the last layer, one column wide, goes without.
fn transposed(matrix: &Matrix) -> View<'_> {
    View::from_slice_with_strides(matrix.as_slice(), matrix.ncols(), matrix.nrows(), matrix.nrows(), 1)
}

/// Parameters, with Adam's running means of their gradients and squared gradients.
struct Parameters {
    values: Matrix,
    first: Vec<f32>,
    second: Vec<f32>,
}

impl Parameters {
    fn new(values: Matrix) -> Self {
        Self { first: vec![0.0; values.len()], second: vec![0.0; values.len()], values }
    }

    fn update(&mut self, gradient: &[f32], step: i32) {
        let unbias = (1.0 / (1.0 - DECAYS.0.powi(step)), 1.0 / (1.0 - DECAYS.1.powi(step)));
        let moments = self.first.iter_mut().zip(&mut self.second);
        for ((value, gradient), (first, second)) in
            self.values.as_mut_slice().iter_mut().zip(gradient).zip(moments)
        {
            *first = DECAYS.0 * *first + (1.0 - DECAYS.0) * gradient;
            *second = DECAYS.1 * *second + (1.0 - DECAYS.1) * gradient * gradient;
            // A dead unit's mean would decay into subnormal numbers, which are very slow.
            *first = if first.abs() < 1e-30 { 0.0 } else { *first };
            *value -= RATE * *first * unbias.0 / ((*second * unbias.1).sqrt() + EPSILON);
        }
    }
}

struct Layer {
    /// Inputs × outputs.
    weights: Parameters,
    biases: Parameters,
}

pub struct Network {
    layers: Vec<Layer>,
    steps: i32,
}

impl Network {
    /// With Glorot's uniform weights and zero biases.
    pub fn new(rng: &mut Generator) -> Self {
        let layer = |widths: &[usize]| {
            let limit = (6.0 / (widths[0] + widths[1]) as f32).sqrt();
            let weights = Matrix::from_fn(widths[0], widths[1], |_, _| rng.random_range(-limit..limit));
            Layer { weights: Parameters::new(weights), biases: Parameters::new(Matrix::zeros(1, widths[1])) }
        };
        Self { layers: WIDTHS.windows(2).map(layer).collect(), steps: 0 }
    }

    /// The output of each layer, with one row for each row of `inputs`.
    fn activations(&self, inputs: &Matrix) -> Vec<Matrix> {
        let mut outputs: Vec<Matrix> = Vec::new();
        for (depth, layer) in self.layers.iter().enumerate() {
            let mut output = outputs.last().unwrap_or(inputs) * &layer.weights.values;
            let floor = if depth + 1 < self.layers.len() { 0.0 } else { f32::NEG_INFINITY };
            for (unit, bias) in
                output.as_mut_slice().chunks_mut(inputs.nrows()).zip(layer.biases.values.as_slice())
            {
                unit.iter_mut().for_each(|value| *value = (*value + bias).max(floor));
            }
            outputs.push(output);
        }
        outputs
    }

    pub fn predict(&self, inputs: &Matrix) -> Vec<f64> {
        self.activations(inputs)[self.layers.len() - 1].iter().map(|&value| value.into()).collect()
    }

    /// Takes steps until there have been `steps` in all.
    pub fn train_until(&mut self, steps: usize, inputs: &Matrix, targets: &[f64]) {
        let rows = targets.len();
        while (self.steps as usize) < steps {
            self.steps += 1;
            let outputs = self.activations(inputs);
            let fitted = &outputs[outputs.len() - 1];
            let mut slope =
                Matrix::from_fn(rows, 1, |row, _| 2.0 * (fitted[row] - targets[row] as f32) / rows as f32);
            for (depth, layer) in self.layers.iter_mut().enumerate().rev() {
                let below = if depth == 0 { inputs } else { &outputs[depth - 1] };
                let of_weights =
                    if slope.ncols() == 1 { below.tr_mul(&slope) } else { transposed(below) * &slope };
                let of_biases: Vec<f32> =
                    slope.as_slice().chunks(rows).map(|unit| unit.iter().sum()).collect();
                if depth > 0 {
                    let weights = &layer.weights.values;
                    slope = if slope.ncols() == 1 {
                        slope * weights.transpose()
                    } else {
                        slope * transposed(weights)
                    };
                    let pairs = slope.as_mut_slice().iter_mut().zip(below.as_slice());
                    pairs.for_each(|(slope, &active)| *slope = if active > 0.0 { *slope } else { 0.0 });
                }
                layer.weights.update(of_weights.as_slice(), self.steps);
                layer.biases.update(&of_biases, self.steps);
            }
        }
    }
}
