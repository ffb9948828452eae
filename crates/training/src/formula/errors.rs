//! The errors of centres, flats and Gaussian RBMs, which have one form.
//!
//! With `y = W(x − anchor)`, and `t` the coordinates of the reconstruction, the error is
//! `‖x − anchor‖² + tᵀ(WWᵀt − 2y)`. A flat has `t = y`, and an RBM `t = σ(y + c) − ½`.

use ndarray::{Array2, Array3, ArrayView1, s};

use super::{Binary, Formula, Operation, Reduction, Term, Unary};
use crate::Components;

impl Formula {
    /// Each component's error for `x`, which is in their frame. RBMs have `hidden_biases`.
    pub fn errors(
        &mut self,
        x: Term,
        components: &dyn Components,
        hidden_biases: Option<&[ArrayView1<f32>]>,
    ) -> Term {
        let count = components.count();
        let dim =
            (0..count).map(|component| components.flat(component).1.nrows()).max().unwrap_or(0);
        // Smaller components are padded with directions of length 0.
        let (mut anchors, mut weights) =
            (Array2::zeros((count, x.width)), Array2::zeros((count * dim, x.width)));
        let (mut grams, mut norms) = (Array3::zeros((count, dim, dim)), Vec::new());
        let [mut offsets, mut biases] = [(); 2].map(|()| Array2::<f64>::zeros((count, dim)));
        for component in 0..count {
            let (anchor, directions) = components.flat(component);
            let size = directions.nrows();
            anchors.row_mut(component).assign(&(&anchor * -2.0));
            weights.slice_mut(s![component * dim..component * dim + size, ..]).assign(&directions);
            let (anchor, directions) = (anchor.mapv(f64::from), directions.mapv(f64::from));
            norms.push(anchor.dot(&anchor));
            offsets.slice_mut(s![component, ..size]).assign(&directions.dot(&anchor));
            grams.slice_mut(s![component, ..size, ..size]).assign(&directions.dot(&directions.t()));
            if let Some(hidden) = hidden_biases {
                biases.slice_mut(s![component, ..size]).assign(&hidden[component].mapv(f64::from));
            }
        }
        let (square, products) =
            (self.reduce(Reduction::SumSquare, x, x.width), self.linear(x, anchors.view()));
        let distances = self.with(Binary::Add, products, &norms);
        let distances = self.binary(Binary::Add, distances, square);
        if dim == 0 {
            return distances;
        }
        let y = self.linear(x, weights.view());
        let y = self.with(Binary::Sub, y, &offsets);
        let t = hidden_biases.map_or(y, |_| {
            let input = self.with(Binary::Add, y, &biases);
            let hidden = self.unary(Unary::Sigmoid, input);
            self.with(Binary::Sub, hidden, &[0.5])
        });
        let (decoded, twice) =
            (self.push(Operation::Blocks(t, grams), t.width), self.binary(Binary::Add, y, y));
        let factors = self.binary(Binary::Sub, decoded, twice);
        let terms = self.binary(Binary::Mul, t, factors);
        let gains = self.reduce(Reduction::Sum, terms, dim);
        self.binary(Binary::Add, distances, gains)
    }

    /// The least of the values of each group. No group is empty.
    pub fn least_of(&mut self, x: Term, groups: &[Vec<usize>]) -> Term {
        let most = groups.iter().map(Vec::len).max().unwrap_or(1);
        let padded =
            self.pick(x, groups.iter().flat_map(|group| group.iter().copied().cycle().take(most)));
        self.reduce(Reduction::Min, padded, most)
    }
}
