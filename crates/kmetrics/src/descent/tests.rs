use ndarray::{Array2, Axis};
use tensor::SparseRows;

use super::*;

fn energy(metrics: &Array2<f64>, rows: &Array2<f64>, chosen: &Chosen) -> f64 {
    let term = |weight: f32, excess: f64| f64::from(weight) * excess.max(0.0).powi(2);
    let of_row = |(index, row): (usize, ndarray::ArrayView1<f64>)| {
        let scores = metrics.axis_chunks_iter(Axis(0), chosen.dim).map(|metric| metric.dot(&row).mapv(|y| y * y).sum());
        if index % 2 == 0 {
            term(chosen.own_weight, f64::from(chosen.own_margin) - scores.fold(0.0, f64::max))
        } else {
            scores.map(|score| term(chosen.other_weight, score - f64::from(chosen.other_margin))).sum()
        }
    };
    rows.rows().into_iter().enumerate().map(of_row).sum()
}

#[test]
fn a_step_follows_the_energy_s_finite_differences() {
    let (columns, rate) = (7, 1e-3);
    let chosen = Chosen { k: 3, dim: 34, own_margin: 1.2, other_margin: 0.9, own_weight: 2.0, other_weight: 1.0, ..Chosen::default() };
    let mut random = Random::new(0);
    let mut rows = random.normal_matrix(BATCH - 1, columns).mapv(|v| if v.abs() < 0.3 { 0.0 } else { v });
    rows.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(tensor::vector::normalize);
    let sparse = SparseRows::from_dense(rows.view());
    let mut start = Metrics::small(chosen.k, chosen.dim, columns, &mut random);
    start.lanes.iter_mut().for_each(|lane| *lane = *lane * Lane::splat(1.0 / SMALL_LENGTH));
    let (before, exact_rows) = (start.to_matrix().mapv(f64::from), rows.mapv(f64::from));

    for is_sparse in [false, true] {
        let row = |index| if is_sparse { Row::Sparse(sparse.row(index).0, sparse.row(index).1) } else { Row::Dense(rows.row(index).to_slice().unwrap()) };
        let visits: Vec<Visit> = (0..rows.nrows()).map(|index| Visit { row: row(index), is_own: index % 2 == 0 }).collect();
        let mut metrics = start.clone();
        let outcome = Stepper::new(&chosen, &Noise::new(columns, 0)).step(&mut metrics, &visits, rate, &mut random);
        let exact = energy(&before, &exact_rows, &chosen);
        assert!(exact > 0.1 && (f64::from(outcome.energy) - exact).abs() < 1e-4);
        for (place, &after) in metrics.to_matrix().indexed_iter() {
            let moved = |step: f64| {
                let mut moved = before.clone();
                moved[place] += step;
                energy(&moved, &exact_rows, &chosen)
            };
            let (slope, taken) = ((moved(1e-6) - moved(-1e-6)) / 2e-6, (before[place] - f64::from(after)) / f64::from(rate));
            assert!((slope - taken).abs() < 1e-3, "{place:?}: {taken} against {slope}");
        }
    }
}
