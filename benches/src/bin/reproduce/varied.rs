//! Clustering with no setting but k, on data of many kinds; and with no k either.

use dataio::{Labels, ReadOptions};
use evaluate::Contingency;
use krbm::KRbm;
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use training::{Estimator, Random, Rows, Subset};

use crate::data::{Labelled, clustering_error};
use crate::sheet::{Sheet, Spread};
use crate::{Outcome, Run};

const SETS: [&str; 11] = [
    "alphadigits",
    "amazon",
    "basehock",
    "bladder",
    "cnae9",
    "packages",
    "pendigits",
    "satimage",
    "segment",
    "umist",
    "warppie",
];
/// One row in so many is held out.
const HELD_OUT: usize = 10;

pub fn real_sets(run: &Run, sheet: &mut Sheet) -> Outcome {
    sheet.table(
        "Given only k. The last column is the share, in %, of held-out rows to which a model of the others gives the cluster that a run on all rows does.",
        "Data | Accuracy, % | ARI between seeds | Stability | Held-out agreement",
    );
    let mut all = Vec::new();
    for name in SETS {
        let [rows, labels] = ["x", "y"].map(|array| format!("varied/{name}.npz:{array}"));
        let set = run.data.read(&rows, Some(&labels), &ReadOptions::default());
        let Some(Labelled { rows, labels }) = sheet.unless_missing(set)? else { continue };
        let figures = figures(run, &rows, &labels)?;
        sheet.row(line(name, figures));
        all.push(figures);
    }
    if !all.is_empty() {
        let mean =
            |column: usize| Spread(all.iter().map(|figures| figures[column]).collect()).mean();
        sheet.row(line("Mean", std::array::from_fn(mean)));
    }
    Ok(())
}

fn line(name: &str, [accuracy, ari, stability, agreement]: [f64; 4]) -> String {
    format!("{name} | {accuracy:.1} | {ari:.2} | {stability:.2} | {agreement:.1}")
}

fn figures(run: &Run, x: &dyn Rows, truth: &Labels) -> Outcome<[f64; 4]> {
    let settings = KRbm::new(truth.names().len());
    let (mut found, mut accuracies, mut stabilities) = (Vec::new(), Vec::new(), Vec::new());
    for seed in run.seeds.clone() {
        let model = settings.clone().seed(seed).fit(&x)?;
        let labels = model.predict(&x)?;
        accuracies.push(100.0 - clustering_error(truth, &labels)?);
        stabilities.extend(model.stability());
        found.push(labels);
    }
    let pairs = (0..found.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let ari = |(a, b): (usize, usize)| Ok(Contingency::new(&found[a], &found[b])?.ari());
    let aris: Vec<f64> = pairs.map(ari).collect::<Outcome<_>>()?;

    let (held_out, kept): (Vec<usize>, Vec<usize>) =
        (0..x.row_count()).partition(|row| row % HELD_OUT == 0);
    let theirs = settings.fit(&Subset::new(x, &kept))?.predict(&Subset::new(x, &held_out))?;
    let together: Vec<usize> = held_out.iter().map(|&row| found[0][row]).collect();
    let agreement = 100.0 * (1.0 - Contingency::new(&together, &theirs)?.clustering_error());
    Ok([Spread(accuracies).mean(), Spread(aris).mean(), Spread(stabilities).mean(), agreement])
}

/// `k` clusters of 60 rows: round about scattered centres, or near subspaces of `dim` dimensions.
fn generated(k: usize, dim: usize, columns: usize, seed: u64) -> Array2<f32> {
    let mut random = Random::new(seed);
    let mut x = random.normal_matrix(60 * k, columns);
    for mut rows in x.axis_chunks_iter_mut(Axis(0), 60) {
        match dim {
            0 => rows += &(random.normal_matrix(1, columns) * 6.0),
            _ => {
                rows +=
                    &(random.normal_matrix(60, dim).dot(&random.normal_matrix(dim, columns)) * 20.0)
            }
        }
    }
    x
}

pub fn open_k(run: &Run, sheet: &mut Sheet) -> Outcome {
    sheet.table(
        "`-k auto`, for k of 2, 3, 5, 8, 13, 20, 30 and 40.",
        "Data | Runs | Exact | Warned",
    );
    let kinds = [
        ("Blobs", 0, 10),
        ("Blobs", 0, 50),
        ("Planes", 2, 20),
        ("Subspaces of dimension 5", 5, 50),
    ];
    let clear =
        kinds.map(|(name, dim, columns)| (name, dim, columns, &[2, 3, 5, 8, 13, 20, 30, 40][..]));
    let noise = [2, 10, 50].map(|columns| ("One Gaussian cloud", 0, columns, &[1][..]));
    for (name, dim, columns, counts) in clear.into_iter().chain(noise) {
        let cases: Vec<_> =
            counts.iter().flat_map(|&k| run.seeds.clone().map(move |seed| (k, seed))).collect();
        let outcome = |&(k, seed): &(usize, u64)| {
            let x = match k {
                1 => Random::new(seed).normal_matrix(1000, columns),
                _ => generated(k, dim, columns, seed),
            };
            let mut settings = KRbm::auto().seed(seed);
            let model = settings.fit(&x)?;
            Ok((model.k() == k, !settings.settle(&model).is_empty()))
        };
        let outcomes: Vec<(bool, bool)> = cases.par_iter().map(outcome).collect::<Outcome<_>>()?;
        let exact = outcomes.iter().filter(|outcome| outcome.0).count();
        let warned = outcomes.iter().filter(|outcome| outcome.1).count();
        sheet.row(format!("{name}, {columns} columns | {} | {exact} | {warned}", cases.len()));
    }
    Ok(())
}
