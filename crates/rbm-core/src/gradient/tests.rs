use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::*;

const HIDDEN: usize = 5;
const COLUMNS: usize = 7;

fn setting(visible: Visible) -> (Machine, Array2<f32>, Vec<f32>) {
    let mut random = Random::new(3);
    let mut vector = |length| Array1::from_shape_simple_fn(length, || 0.5 * random.normal());
    let (visible_bias, hidden_bias) = (vector(COLUMNS), vector(HIDDEN));
    let machine = Machine {
        visible,
        weights: random.normal_matrix(HIDDEN, COLUMNS),
        visible_bias,
        hidden_bias,
    };
    let rows = Array2::from_shape_simple_fn((33, COLUMNS), || random.uniform() as f32);
    (machine, rows, (0..33).map(|_| random.uniform() as f32).collect())
}

fn direction(machine: &Machine, rows: &Tensor, shares: &[f32], backend: Backend) -> Direction {
    let (mut sums, frame) = (vec![0.0; Gradient::length(machine)], Frame::identity(COLUMNS));
    let gradient = Gradient::new(machine, &frame, matches!(rows, Tensor::Sparse(_)), backend);
    gradient.add(rows, &Vec::from_iter(0..shares.len()), Some(shares), None, &mut sums);
    gradient.finish(&mut sums);
    Direction::from_sums(machine, &sums, backend)
}

/// The free energy of a centred row, `−mᵀu − Σ ln(2 cosh(z/2))`, without the terms that hold no
/// parameter. `parameters` is `[W c; m 0]`.
fn free_energy(parameters: &Array2<f64>, row: ArrayView1<f64>) -> f64 {
    let inputs = parameters.slice(s![.., ..COLUMNS]).dot(&row) + parameters.column(COLUMNS);
    -inputs[HIDDEN] - inputs.iter().take(HIDDEN).map(|z| (2.0 * (z / 2.0).cosh()).ln()).sum::<f64>()
}

#[test]
fn the_direction_is_the_slope_of_the_free_energy_gap() {
    let sigmoid = |z: f64| 1.0 / (1.0 + (-z).exp());
    for visible in [Visible::Gaussian, Visible::Binary] {
        let (machine, rows, shares) = setting(visible);
        let (weights, m) = (machine.weights.mapv(f64::from), machine.visible_bias.mapv(f64::from));
        let decode = |input: f64| if visible == Visible::Binary { sigmoid(input) } else { input };
        let data = rows.mapv(f64::from) - m.mapv(decode);
        let hidden =
            (data.dot(&weights.t()) + machine.hidden_bias.mapv(f64::from)).mapv(sigmoid) - 0.5;
        let decoded = (hidden.dot(&weights) + &m).mapv(decode) - m.mapv(decode);

        let mut parameters = Array2::zeros((HIDDEN + 1, COLUMNS + 1));
        parameters.slice_mut(s![..HIDDEN, ..COLUMNS]).assign(&weights);
        parameters.slice_mut(s![HIDDEN, ..COLUMNS]).assign(&m);
        parameters.slice_mut(s![..HIDDEN, COLUMNS]).assign(&machine.hidden_bias.mapv(f64::from));
        let gap = |place: (usize, usize), step: f64| -> f64 {
            let mut moved = parameters.clone();
            moved[place] += step;
            let pairs = data.axis_iter(Axis(0)).zip(decoded.axis_iter(Axis(0))).zip(&shares);
            pairs
                .map(|((x, again), &share)| {
                    f64::from(share) * (free_energy(&moved, again) - free_energy(&moved, x))
                })
                .sum()
        };
        let dense = Tensor::Dense(rows.view().into());
        let sparse =
            (visible == Visible::Gaussian).then(|| Tensor::Sparse(dense.clone().into_sparse()));
        let cases = Backend::AVAILABLE.iter().map(|&backend| (&dense, backend));
        for (rows, backend) in cases.chain(sparse.iter().map(|rows| (rows, Backend::Auto))) {
            let found = direction(&machine, rows, &shares, backend);
            let biases =
                found.hidden_bias.indexed_iter().map(|(unit, value)| ((unit, COLUMNS), value));
            for (place, &value) in found.weights.indexed_iter().chain(biases) {
                let slope = (gap(place, 1e-5) - gap(place, -1e-5)) / 2e-5;
                assert!(
                    (slope - f64::from(value)).abs() < 1e-4,
                    "{visible:?} {place:?}: {value} against {slope}"
                );
            }
            assert!((found.mass - shares.iter().sum::<f32>()).abs() < 1e-4);
        }
    }
}

#[test]
fn sampled_states_average_to_the_probabilities() {
    let (machine, rows, _) = setting(Visible::Gaussian);
    let mean_visible_step = |mut sampler: Option<Random>| {
        let mut sums = vec![0.0; Gradient::length(&machine)];
        let (frame, all) = (Frame::identity(COLUMNS), Vec::from_iter(0..rows.nrows()));
        let (gradient, rows) = (
            Gradient::new(&machine, &frame, false, Backend::Auto),
            Tensor::Dense(rows.view().into()),
        );
        (0..600).for_each(|_| gradient.add(&rows, &all, None, sampler.as_mut(), &mut sums));
        let found = Direction::from_sums(&machine, &sums, Backend::Auto);
        &found.weights.row(HIDDEN) / found.mass
    };
    let difference = mean_visible_step(Some(Random::new(1))) - mean_visible_step(None);
    assert!(difference.iter().all(|v| v.abs() < 0.03 && v.abs() > 0.0), "{difference}");
}
