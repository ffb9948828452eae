//! Real data, and what each step of the K-RBM's training adds.

use dataio::ReadOptions;
use kflats::KFlats;
use krbm::{KRbm, Start, Stop};
use ndarray::{Array2, s};
use rayon::prelude::*;
use training::{Pass, Rows};

use crate::data::{Labelled, clustering_error};
use crate::sheet::{Sheet, Spread};
use crate::{Outcome, Run};

/// Clusters rows into `k` subspaces of a dimension, from a seed.
type Step = fn(&dyn Rows, usize, usize, u64) -> Result<Vec<usize>, training::Error>;

pub const STEPS: [(&str, Step); 4] = [
    ("seeding alone", |x, k, dim, seed| {
        KFlats::new(k).dim(dim).epochs(0).seed(seed).fit(&x)?.predict(&x)
    }),
    ("then flats", |x, k, dim, seed| KFlats::new(k).dim(dim).seed(seed).fit(&x)?.predict(&x)),
    ("then CD-1", |x, k, dim, seed| KRbm::new(k).dim(dim).seed(seed).fit(&x)?.predict(&x)),
    ("random start", |x, k, dim, seed| {
        KRbm::new(k).dim(dim).start(Start::Random).stop(Stop::Error).seed(seed).fit(&x)?.predict(&x)
    }),
];
const STEP_COLUMNS: &str = "Seeding alone | Then flats | Then CD-1 | Paper's random start";
/// One rigid motion's tracks lie on a flat of this dimension.
const MOTION_DIM: usize = 3;

fn cells(errors: &[Spread]) -> String {
    errors.iter().map(Spread::to_string).collect::<Vec<_>>().join(" | ")
}

pub fn real_sets(run: &Run, sheet: &mut Sheet) -> Outcome {
    let (data, plain) = (&run.data, ReadOptions::default());
    let matlab = |file: &str, rows: &str, labels: &str, options| {
        data.read(&format!("{file}:{rows}"), Some(&format!("{file}:{labels}")), &options)
    };
    let sets = [
        (
            "Yale B",
            9,
            matlab(
                "yaleb/ExtendedYaleB.mat",
                "EYALEB_DATA",
                "EYALEB_LABEL",
                plain.clone().transpose(true),
            ),
        ),
        ("ORL", 4, matlab("orl/ORL_32x32.mat", "fea", "gnd", plain.clone())),
        ("COIL-20", 9, matlab("coil20/COIL20.mat", "fea", "gnd", plain)),
        ("USPS train", 12, data.table("usps/zip.train.gz", "first")),
        ("MNIST test", 12, data.mnist("t10k")),
    ];
    sheet.table(
        "Clustering error in %. Neither paper has figures for these sets.",
        &format!("Data | dim | {STEP_COLUMNS} | K-RBM given only k"),
    );
    let mut gains = Vec::new();
    for (name, dim, set) in sets {
        let Some(Labelled { rows, labels }) = sheet.unless_missing(set)? else { continue };
        let only_k: Step = |x, k, _, seed| KRbm::new(k).seed(seed).fit(&x)?.predict(&x);
        let error = |step: Step| {
            Spread::over(run.seeds.clone(), |seed| {
                clustering_error(&labels, &step(&rows, labels.names().len(), dim, seed)?)
            })
        };
        let errors = STEPS
            .map(|(_, step)| step)
            .into_iter()
            .chain([only_k])
            .map(error)
            .collect::<Outcome<Vec<_>>>()?;
        sheet.row(format!("{name} | {dim} | {}", cells(&errors)));
        gains.push([errors[1].mean() - errors[2].mean(), errors[3].mean() - errors[2].mean()]);
    }
    if !gains.is_empty() {
        sheet.claim(
            gains.iter().all(|gain| gain[0] >= 1.0),
            "on each set, RBMs cluster at least a point better than flats.",
        );
        sheet.claim(
            gains.iter().all(|gain| gain[1] <= 2.0),
            "the start matters little (the K-RBM paper), which here means two points.",
        );
    }
    Ok(())
}

/// Each point's track as a row: its x and y in every frame.
fn tracks(run: &Run, name: &str) -> Outcome<(Array2<f32>, dataio::Labels)> {
    let file = run.data.path(&format!("hopkins155/{name}/{name}_truth.mat"))?;
    let source =
        |array: &str| dataio::Source::parse(format!("{}:{array}", file.display()).as_ref());
    let labels = dataio::read_labels(&source("s"), None)?;
    let (points, all) = (
        labels.ids().len(),
        Pass::over(&dataio::read_data(&source("x"), &ReadOptions::default())?.rows).collect()?,
    );
    let frames = all.ncols() / points;
    let coordinates = all.slice(s![..2, ..]);
    Ok((
        Array2::from_shape_fn((points, 2 * frames), |(point, column)| {
            coordinates[(column % 2, point * frames + column / 2)]
        }),
        labels,
    ))
}

pub fn hopkins(run: &Run, sheet: &mut Sheet) -> Outcome {
    let folders = std::fs::read_dir(run.data.path("hopkins155")?)?
        .flatten()
        .filter(|entry| entry.path().is_dir());
    let mut names: Vec<String> =
        folders.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    let mut sequences = names.iter().map(|name| tracks(run, name)).collect::<Outcome<Vec<_>>>()?;
    // The benchmark's 155 have two or three motions.
    sequences.retain(|(_, labels)| labels.names().len() <= 3);
    sheet.table(&format!("Mean error in %, with `--dim {MOTION_DIM}` and the number of motions for every sequence."), &format!("Sequences | {STEP_COLUMNS}"));
    let mut errors = Vec::new();
    for (_, step) in STEPS {
        let each = |seed| {
            sequences
                .par_iter()
                .map(|(x, truth)| {
                    clustering_error(truth, &step(x, truth.names().len(), MOTION_DIM, seed)?)
                })
                .collect()
        };
        errors.push(run.seeds.clone().map(each).collect::<Outcome<Vec<Vec<f64>>>>()?);
    }
    for (name, motions) in [("two motions", 2..=2), ("three motions", 3..=3), ("all", 2..=3)] {
        let counted: Vec<usize> = (0..sequences.len())
            .filter(|&index| motions.contains(&sequences[index].1.names().len()))
            .collect();
        let mean =
            |each: &Vec<f64>| Spread(counted.iter().map(|&index| each[index]).collect()).mean();
        let means: Vec<Spread> =
            errors.iter().map(|by_seed| Spread(by_seed.iter().map(mean).collect())).collect();
        sheet.row(format!("{}, {name} | {}", counted.len(), cells(&means)));
        if name == "all" {
            sheet.claim(
                counted.len() == 155 && means[1].mean().min(means[2].mean()) <= 4.0,
                "flats or K-RBMs err on at most 4%, as the mean of all 155 sequences.",
            );
        }
    }
    Ok(())
}
