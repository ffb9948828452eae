//! The fuzzy graph, its communities and its layout, against plain formulas and planted parts.

use ndarray::{Array2, Axis};
use spectral::{
    Affinity, Balance, Context, Graph, Hierarchy, LocalMoves, Neighbours, PartWeights, communities,
    renumbered, unit_rows,
};
use training::Random;

/// Four clouds that touch, and each row's cloud.
fn clouds() -> (Graph, Vec<usize>) {
    let mut x = Random::new(0).normal_matrix(600, 4);
    x.rows_mut().into_iter().enumerate().for_each(|(row, mut values)| values[row % 4] += 5.0);
    let nearest =
        Neighbours::find_approximately(x.view(), Affinity::Fuzzy, 15, 0, &Context::new()).unwrap();
    (nearest.graph(15), (0..600).map(|row| row % 4).collect())
}

fn agreement(found: Vec<usize>, truth: &[usize]) -> f64 {
    let found = renumbered(found).0;
    found.iter().zip(truth).filter(|(a, b)| a == b).count() as f64 / truth.len() as f64
}

#[test]
fn the_quick_search_finds_nearly_all_of_the_exact_neighbours_at_any_thread_count() {
    let mut random = Random::new(1);
    let x = unit_rows(random.normal_matrix(9000, 10).dot(&random.normal_matrix(10, 32)).view());
    for (fuzzy, affinity) in
        [(Affinity::Fuzzy, Affinity::Distance), (Affinity::FuzzySignFree, Affinity::Cosine)]
    {
        let exact = Neighbours::find(x.view(), affinity, 15, &Context::new()).unwrap().graph(15);
        let [one, three] = [1, 3].map(|threads| {
            let context = Context::new().threads(threads);
            context
                .install(|| Neighbours::find_approximately(x.view(), fuzzy, 15, 0, &context))
                .unwrap()
                .graph(15)
        });
        assert_eq!(one.links(), three.links());
        let is_found = |row: usize, other: &u32| one.links().row(row).0.contains(other);
        let found = |row: usize| {
            exact.links().row(row).0.iter().filter(|other| is_found(row, other)).count()
        };
        let recall =
            (0..9000).map(found).sum::<usize>() as f64 / exact.links().values().len() as f64;
        assert!(recall > 0.97, "{fuzzy:?}: {recall}");
    }
}

#[test]
fn fuzzy_links_are_symmetric_and_the_nearest_weighs_one_at_any_scale() {
    let x = Random::new(2).normal_matrix(60, 3);
    let [small, large] = [1e-6, 1e6].map(|scale| {
        let nearest = Neighbours::find_approximately(
            (&x * scale).view(),
            Affinity::Fuzzy,
            7,
            0,
            &Context::new(),
        );
        nearest.unwrap().graph(7).links().to_dense()
    });
    assert!((&small - &large).iter().chain(&(&small - &small.t())).all(|gap| gap.abs() < 0.01));
    for weights in small.rows() {
        assert!((weights.fold(0.0_f32, |a, &b| a.max(b)) - 1.0).abs() < 1e-6);
        assert!(weights.sum() > 2.99, "a row's own links sum to log₂ 8");
    }
}

#[test]
fn modularity_is_newman_s_and_survives_contraction() {
    let (graph, truth) = clouds();
    let links = graph.links().to_dense().mapv(f64::from);
    let (degrees, total) = (links.sum_axis(Axis(0)), links.sum());
    let excess = Array2::from_shape_fn(links.dim(), |(a, b)| {
        f64::from(truth[a] == truth[b]) * (links[(a, b)] - 1.5 * degrees[a] * degrees[b] / total)
    });
    let coarse = graph.contracted(&(0..600).map(|row| row % 12).collect::<Vec<_>>(), 12);
    for shares in [PartWeights::of(&graph, &truth, 4), PartWeights::of(&coarse, &truth[..12], 4)] {
        assert!((shares.modularity(1.5) - excess.sum() / total).abs() < 1e-5);
    }
}

#[test]
fn moves_communities_the_hierarchy_and_the_layout_each_find_the_clouds() {
    let ((graph, truth), context) = (clouds(), Context::new());
    let mut spoilt: Vec<usize> =
        (0..600).map(|row| (row + usize::from(row % 7 == 6)) % 4).collect();
    LocalMoves::new(&graph, 1.0).polish(&mut spoilt, 4);
    let places = graph.layout(4, 100, 0, &context).unwrap();
    let by_layout = kmeans::KMeans::new(4).fit(&places).unwrap().predict(&places).unwrap();
    let natural = communities(&graph, 0.5, None, &mut Random::new(0)).0;
    for found in [spoilt, natural, Hierarchy::of(&graph).cut(4), by_layout] {
        assert!(agreement(found, &truth) > 0.98);
    }
}

#[test]
fn communities_keep_within_borders_and_components_are_counted() {
    let (graph, truth) = clouds();
    let halves: Vec<usize> = (0..600).map(|row| row / 300).collect();
    let (labels, count) = communities(&graph, 1.0, Some(&halves), &mut Random::new(0));
    assert_eq!(renumbered(labels.iter().zip(&halves)).1, count);
    let apart = graph.reweighted(|a, b, weight| if truth[a] == truth[b] { weight } else { 0.0 });
    assert_eq!(apart.components(), (truth, 4));
}

#[test]
fn the_exact_search_gives_the_nearest_rows_by_plain_distances() {
    // Sorted rows make the first limits loosest, and 1700 take three chunks.
    let mut x = Random::new(3).normal_matrix(1700, 5);
    x.column_mut(0).iter_mut().zip(0..).for_each(|(value, row)| *value += row as f32 / 200.0);
    let graph = Neighbours::find(x.view(), Affinity::Fuzzy, 9, &Context::new()).unwrap().graph(9);
    let exact = x.mapv(f64::from);
    for row in (0..1700).step_by(17) {
        let distances = (&exact - &exact.row(row)).mapv(|v| v * v).sum_axis(Axis(1));
        let nearest = &tensor::order::rising(distances.iter().copied())[1..=9];
        assert!(nearest.iter().all(|&other| graph.links().row(row).0.contains(&(other as u32))));
    }
}

#[test]
fn copies_and_far_rows_get_all_their_links_from_the_quick_search() {
    let mut x = Random::new(4).normal_matrix(9000, 3);
    x.slice_mut(ndarray::s![..6000, ..]).fill(0.5);
    x.slice_mut(ndarray::s![8700.., ..]).mapv_inplace(|value| 1000.0 * value.powi(5));
    let nearest = Neighbours::find_approximately(x.view(), Affinity::Fuzzy, 40, 0, &Context::new());
    let graph = nearest.unwrap().graph(40);
    for row in 0..9000 {
        let linked = graph.links().row(row).0;
        assert!(linked.len() >= 40 && !linked.contains(&(row as u32)), "{row}");
    }
}

#[test]
fn the_gain_of_a_change_is_the_difference_of_the_objectives() {
    let (graph, truth) = clouds();
    let coarse = graph.contracted(&Vec::from_iter((0..600).map(|row| row % 40)), 40);
    let mut random = Random::new(5);
    for balance in [Balance::Squares(1.3), Balance::Roots(0.2)] {
        let moves = LocalMoves::with_balance(&coarse, balance);
        let (old, mut new) = (&truth[..40], truth[..40].to_vec());
        for _ in 0..20 {
            new[random.below(40)] = random.below(4);
            let difference = moves.objective(&new, 4) - moves.objective(old, 4);
            assert!((moves.gain(old, &new, 4) - difference).abs() < 1e-6);
        }
    }
}

#[test]
fn clumps_keep_within_clouds_at_any_thread_count() {
    let (graph, truth) = clouds();
    let [one, three] = [1, 3].map(|threads| {
        Context::new()
            .threads(threads)
            .install(|| Ok(LocalMoves::new(&graph, 8.0).clumps()))
            .unwrap()
    });
    assert_eq!(one, three);
    assert!((20..200).contains(&one.1), "{}", one.1);
    assert!(renumbered(one.0.iter().zip(&truth)).1 <= one.1 + 6);
}
