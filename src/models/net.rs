//! A feed-forward net of ReLU layers, trained by Adam on squared loss and stopped early on validation rows.

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::models::dense::{add_product, dot, transposed};
use crate::models::features::{Features, ModelError, Result, check_labels, check_width, mean_squared_error};

const MOST_WEIGHTS: usize = 10_000_000;
/// The rows that pass through the net together, few enough to stay in the processor's cache.
const TOGETHER: usize = 32;
/// Adam's usual decay of the gradient's mean and of its square, and its guard against dividing by zero.
const DECAYS: [f64; 2] = [0.9, 0.999];
const GUARD: f64 = 1e-8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The units in each hidden layer.
    pub layers: Vec<usize>,
    pub learning_rate: f64,
    pub batch_size: usize,
    pub max_epochs: usize,
    /// Training stops after this many epochs without a better validation error.
    pub patience: usize,
    pub seed: u64,
}

/// Rows laid out for the net, in single precision to halve their memory.
pub struct Rows {
    width: usize,
    count: usize,
    values: Vec<f32>,
}

impl Rows {
    pub fn new(features: &dyn Features) -> Result<Self> {
        let (width, count) = (features.names().len(), features.rows());
        let mut values = vec![0.0; width * count];
        let (mut start, mut column) = (0, Vec::new());
        for (part, rows) in features.parts().into_iter().enumerate() {
            for feature in 0..width {
                column.clear();
                features.read_finite(part, feature, &mut column)?;
                for (row, &value) in column.iter().enumerate() {
                    values[(start + row) * width + feature] = value as f32;
                }
            }
            start += rows;
        }
        Ok(Self { width, count, values })
    }

    fn by_row(&self, batch: &[usize]) -> Vec<f64> {
        let mut values = Vec::with_capacity(batch.len() * self.width);
        for row in batch {
            values
                .extend(self.values[row * self.width..][..self.width].iter().map(|&value| f64::from(value)));
        }
        values
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Net {
    /// The units in each layer, from the inputs to the one output.
    pub sizes: Vec<usize>,
    /// Layer after layer: each input's weights on the layer's units, then the units' biases.
    pub weights: Vec<f64>,
}

/// A training run: the net of the best epoch, and the validation error after each epoch.
pub struct Trained {
    pub net: Net,
    /// Counted from 1.
    pub best_epoch: usize,
    pub errors: Vec<f64>,
}

impl Settings {
    pub fn check(&self, inputs: usize) -> Result<()> {
        let counts = [self.batch_size, self.max_epochs, self.patience];
        if self.layers.iter().chain(&counts).any(|&count| count == 0)
            || !(f64::MIN_POSITIVE..=1.0).contains(&self.learning_rate)
        {
            return Err(ModelError::new(
                "a setting of the net is out of range",
                "counts must be at least 1, and the learning rate above 0 and at most 1",
            ));
        }
        let sizes = self.sizes(inputs);
        let weights =
            sizes.array_windows().map(|&[inputs, units]| (inputs as f64 + 1.0) * units as f64).sum::<f64>();
        if weights > MOST_WEIGHTS as f64 {
            return Err(ModelError::new(
                format!("the net would have {weights} weights"),
                format!("use smaller layers: the limit is {MOST_WEIGHTS}"),
            ));
        }
        Ok(())
    }

    fn sizes(&self, inputs: usize) -> Vec<usize> {
        [&[inputs], self.layers.as_slice(), &[1]].concat()
    }
}

/// Trains until the validation error stops falling, or `keep_going` says no.
pub fn train(
    (rows, labels): (&Rows, &[f64]),
    (validation, validation_labels): (&Rows, &[f64]),
    settings: &Settings,
    keep_going: &dyn Fn() -> bool,
) -> Result<Trained> {
    settings.check(rows.width)?;
    check_labels(labels, rows.count)?;
    check_labels(validation_labels, validation.count)?;
    let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
    let mut net =
        Net::new(settings.sizes(rows.width), labels.iter().sum::<f64>() / labels.len() as f64, &mut random);
    let mut adam = Adam { moments: vec![[0.0; 2]; net.weights.len()], decayed: [1.0; 2] };
    let mut order: Vec<usize> = (0..rows.count).collect();
    let mut trained = Trained { net: net.clone(), best_epoch: 0, errors: Vec::new() };
    let mut best_error = f64::INFINITY;
    for epoch in 1..=settings.max_epochs {
        order.shuffle(&mut random);
        for batch in order.chunks(settings.batch_size) {
            let gradient = net.gradient(rows, labels, batch);
            adam.step(&mut net.weights, &gradient, settings.learning_rate);
        }
        let error = mean_squared_error(&net.predict_rows(validation), validation_labels);
        trained.errors.push(error);
        if error < best_error {
            (best_error, trained.best_epoch, trained.net) = (error, epoch, net.clone());
        }
        if epoch - trained.best_epoch >= settings.patience || !keep_going() {
            break;
        }
    }
    if trained.best_epoch == 0 {
        return Err(ModelError::new(
            "the net's training diverged",
            "lower its learning rate or rescale the features",
        ));
    }
    Ok(trained)
}

impl Net {
    /// Hidden layers start from He's uniform weights. The output starts small and at the mean label,
    /// since noise that is in the net at the start takes many epochs to unlearn.
    fn new(sizes: Vec<usize>, mean_label: f64, random: &mut ChaCha8Rng) -> Self {
        let mut weights = Vec::new();
        for (layer, &[inputs, units]) in sizes.array_windows().enumerate() {
            let (spread, bias) = if layer + 2 == sizes.len() { (0.1, mean_label) } else { (1.0, 0.0) };
            let bound = spread * (6.0 / inputs as f64).sqrt();
            weights.extend((0..inputs * units).map(|_| bound * (2.0 * random.random::<f64>() - 1.0)));
            weights.extend(std::iter::repeat_n(bias, units));
        }
        Self { sizes, weights }
    }

    pub fn predict(&self, features: &dyn Features) -> Result<Vec<f64>> {
        check_width(features.names().len(), self.sizes[0])?;
        Ok(self.predict_rows(&Rows::new(features)?))
    }

    /// For each feature, the mean squared change in the predictions when it is held at its mean, on a few
    /// hundred evenly spaced rows.
    pub fn sensitivities(&self, rows: &Rows) -> Vec<f64> {
        let width = rows.width;
        let picked = rows.values.chunks(width.max(1)).step_by(rows.count.div_ceil(256).max(1));
        let sample = Rows { width, count: picked.len(), values: picked.flatten().copied().collect() };
        let usual = self.predict_rows(&sample);
        let sensitivity = |feature: usize| {
            let mut held = Rows { values: sample.values.clone(), ..sample };
            let mean = held.values[feature..].iter().step_by(width).sum::<f32>() / held.count as f32;
            held.values[feature..].iter_mut().step_by(width).for_each(|value| *value = mean);
            mean_squared_error(&self.predict_rows(&held), &usual)
        };
        (0..width).map(sensitivity).collect()
    }

    fn predict_rows(&self, rows: &Rows) -> Vec<f64> {
        let all = Vec::from_iter(0..rows.count);
        all.chunks(TOGETHER).flat_map(|batch| self.forward(rows, batch).pop()).flatten().collect()
    }

    /// The gradient of the mean squared error over the rows in `batch`, in the order of the weights.
    pub fn gradient(&self, rows: &Rows, labels: &[f64], batch: &[usize]) -> Vec<f64> {
        let mut gradient = vec![0.0; self.weights.len()];
        for some in batch.chunks(TOGETHER) {
            let (count, layers) = (some.len(), self.forward(rows, some));
            let errors = layers[layers.len() - 1].iter().zip(some).map(|(output, &row)| output - labels[row]);
            let mut slopes: Vec<f64> = errors.map(|error| 2.0 * error / batch.len() as f64).collect();
            let mut end = self.weights.len();
            for (layer, &[inputs, units]) in self.sizes.array_windows().enumerate().rev() {
                let start = end - (inputs + 1) * units;
                let (on_weights, on_biases) = gradient[start..end].split_at_mut(inputs * units);
                let by_row = if layer == 0 { rows.by_row(some) } else { transposed(&layers[layer], count) };
                add_product(on_weights, &by_row, &transposed(&slopes, count), count);
                for (bias, slopes) in on_biases.iter_mut().zip(slopes.chunks(count)) {
                    *bias += dot(slopes, &[1.0; TOGETHER][..count]);
                }
                if layer > 0 {
                    let mut below = vec![0.0; inputs * count];
                    add_product(
                        &mut below,
                        &transposed(&self.weights[start..end - units], units),
                        &slopes,
                        units,
                    );
                    for (slope, &activation) in below.iter_mut().zip(&layers[layer]) {
                        *slope = if activation > 0.0 { *slope } else { 0.0 };
                    }
                    slopes = below;
                }
                end = start;
            }
        }
        gradient
    }

    /// Each layer's activations, unit after unit with a value for each of `batch`. The last is the output.
    fn forward(&self, rows: &Rows, batch: &[usize]) -> Vec<Vec<f64>> {
        let mut layers = vec![transposed(&rows.by_row(batch), rows.width)];
        let mut weights = self.weights.as_slice();
        for (layer, &[inputs, units]) in self.sizes.array_windows().enumerate() {
            let (own, later) = weights.split_at((inputs + 1) * units);
            let (own, biases) = own.split_at(inputs * units);
            let mut activations = Vec::with_capacity(units * batch.len());
            biases.iter().for_each(|&bias| activations.extend(std::iter::repeat_n(bias, batch.len())));
            add_product(&mut activations, own, &layers[layer], inputs);
            if !later.is_empty() {
                activations.iter_mut().for_each(|unit| *unit = unit.max(0.0));
            }
            layers.push(activations);
            weights = later;
        }
        layers
    }
}

struct Adam {
    /// Running means of each weight's gradient and of its square.
    moments: Vec<[f64; 2]>,
    /// Each decay to the power of the steps taken.
    decayed: [f64; 2],
}

impl Adam {
    fn step(&mut self, weights: &mut [f64], gradient: &[f64], rate: f64) {
        self.decayed = [self.decayed[0] * DECAYS[0], self.decayed[1] * DECAYS[1]];
        let unbias = self.decayed.map(|decayed| 1.0 / (1.0 - decayed));
        for ((weight, slope), [mean, square]) in weights.iter_mut().zip(gradient).zip(&mut self.moments) {
            *mean = DECAYS[0] * *mean + (1.0 - DECAYS[0]) * slope;
            *square = DECAYS[1] * *square + (1.0 - DECAYS[1]) * slope * slope;
            *weight -= rate * *mean * unbias[0] / ((*square * unbias[1]).sqrt() + GUARD);
        }
    }
}
