//! The K-RBM paper's Table 1, on generated unions of subspaces.

use std::time::Instant;

use baselines::{Projected, Projection, Ransac, Ssc};
use dataio::{Coefficients, Labels, Synth};
use kmeans::KMeans;
use krbm::KRbm;
use ndarray::Array2;

use crate::clustering::STEPS;
use crate::data::clustering_error;
use crate::sheet::{Sheet, Spread};
use crate::{Outcome, Run};

const K: usize = 5;
const DIM: usize = 36;

type Method<'a> = &'a dyn Fn(&Array2<f32>, f32, u64) -> Result<Vec<usize>, training::Error>;

/// Each method with its values of one setting, and the paper's seconds and error on D1 and on D2.
const METHODS: [(&str, Method, &[f32], [&str; 2]); 7] = [
    (
        "k-means",
        &|x, _, seed| KMeans::new(K).restarts(10).seed(seed).fit(x)?.predict(x),
        &[0.0],
        ["0.68 | 27.4", "3.92 | 26.2"],
    ),
    (
        "PCA",
        &|x, count, seed| Projected::new(K, Projection::Pca(count as usize)).seed(seed).cluster(x),
        &[36.0, 4.0, 12.0],
        ["0.37 | 27.4", "1.58 | 25.3"],
    ),
    (
        "t-SNE",
        &|x, perplexity, seed| {
            Projected::new(K, Projection::Tsne(perplexity)).seed(seed).cluster(x)
        },
        &[30.0, 10.0],
        ["11.68 | 11.3", "18.20 | 9.8"],
    ),
    (
        "One RBM",
        &|x, dim, seed| Projected::new(K, Projection::Rbm(dim as usize)).seed(seed).cluster(x),
        &[180.0, 36.0],
        ["3.29 | 26.6", "4.56 | 19.4"],
    ),
    (
        "RANSAC",
        &|x, _, seed| Ransac::new(K, DIM).seed(seed).cluster(x),
        &[0.0],
        ["134.8 | 66.6", "612.4 | 38.4"],
    ),
    (
        "SSC",
        &|x, alpha, seed| Ssc::new(K).alpha(alpha).seed(seed).cluster(x),
        &[20.0, 5.0, 80.0],
        ["365.3 | 0", "760.5 | 0"],
    ),
    (
        "K-RBM",
        &|x, _, seed| KRbm::new(K).dim(DIM).seed(seed).fit(x)?.predict(x),
        &[0.0],
        ["0.46 | 0", "4.58 | 0"],
    ),
];

/// The seconds and the error of `method` over the seeds, each with its own data.
fn measure(
    run: &Run,
    synth: &Synth,
    method: impl Fn(&Array2<f32>, u64) -> Result<Vec<usize>, training::Error>,
) -> Outcome<(Spread, Spread)> {
    let mut seconds = Spread::default();
    let errors = Spread::over(run.seeds.clone(), |seed| {
        let ((x, truth), start) = (synth.clone().seed(seed).generate()?, Instant::now());
        let clusters = method(&x, seed)?;
        seconds.0.push(start.elapsed().as_secs_f64());
        clustering_error(&truth, &clusters)
    })?;
    Ok((seconds, errors))
}

/// The value that does best, by its labels, on a data set that is not scored; ties go to the first.
fn tuned(method: Method, values: &[f32], (x, truth): &(Array2<f32>, Labels)) -> Outcome<f32> {
    let mut best = (f64::INFINITY, values[0]);
    for &value in values.iter().filter(|_| values.len() > 1) {
        let error = clustering_error(truth, &method(x, value, 0)?)?;
        if error < best.0 {
            best = (error, value);
        }
        if error == 0.0 {
            break;
        }
    }
    Ok(best.1)
}

pub fn table_1(run: &Run, sheet: &mut Sheet) -> Outcome {
    sheet.paragraph("The paper does not give its data exactly, so each set has positive coefficients, which give each subspace a mean of its own, and zero-mean ones. Each baseline's setting is tuned, with labels, on one more data set.");
    for (paper_column, (set, synth)) in
        [("D1", Synth::d1()), ("D2", Synth::d2())].into_iter().enumerate()
    {
        for (kind, coefficients) in
            [("positive", Coefficients::Positive), ("zero-mean", Coefficients::ZeroMean)]
        {
            let synth = synth.clone().coefficients(coefficients);
            sheet.table(
                &format!("## {set}, {kind}"),
                "Method | Seconds | Error, % | Paper's seconds | Paper's error",
            );
            let (spare, mut results) = (synth.clone().seed(u64::MAX).generate()?, Vec::new());
            for (name, method, values, paper) in METHODS {
                let value = tuned(method, values, &spare)?;
                let (seconds, errors) = measure(run, &synth, |x, seed| method(x, value, seed))?;
                let setting = if values.len() > 1 { format!(" ({value})") } else { String::new() };
                sheet.row(format!(
                    "{name}{setting} | {seconds:.2} | {errors} | {}",
                    paper[paper_column]
                ));
                results.push((seconds.mean(), errors.mean()));
            }
            let mut random_start = 0.0;
            for (name, step) in STEPS {
                let (seconds, errors) = measure(run, &synth, |x, seed| step(x, K, DIM, seed))?;
                sheet.row(format!("Step: {name} | {seconds:.2} | {errors} | | "));
                random_start = errors.mean();
            }
            let [.., ssc, krbm] = results[..] else { return Ok(()) };
            sheet.claim(
                krbm.1 == 0.0 && ssc.1 == 0.0,
                "K-RBM, with its seeding, and SSC make no error.",
            );
            sheet.claim(random_start == 0.0, "K-RBM from the paper's random start makes no error.");
            sheet.claim(
                results[..4].iter().all(|other| other.1 > krbm.1),
                "K-RBM beats every projection followed by k-means.",
            );
            sheet.claim(
                ssc.0 >= 100.0 * krbm.0,
                format!(
                    "K-RBM is orders of magnitude faster than SSC (here {:.1} times).",
                    ssc.0 / krbm.0
                ),
            );
        }
    }
    Ok(())
}

pub fn speed_against_ssc(run: &Run, sheet: &mut Sheet) -> Outcome {
    let synth = Synth::new(K, DIM, 144, 2000).shared(0.7).coefficients(Coefficients::ZeroMean);
    sheet.table("D2 with zero-mean coefficients, at 10,000 rows.", "Method | Seconds | Error, %");
    let krbm = measure(run, &synth, |x, seed| KRbm::new(K).dim(DIM).seed(seed).fit(x)?.predict(x))?;
    sheet.row(format!("K-RBM | {:.2} | {:.2}", krbm.0, krbm.1));
    let ssc = measure(run, &synth, |x, seed| Ssc::new(K).seed(seed).cluster(x))?;
    sheet.row(format!("SSC | {:.2} | {:.2}", ssc.0, ssc.1));
    let ratio = ssc.0.mean() / krbm.0.mean();
    sheet.claim(
        ratio >= 50.0 && krbm.1.mean() <= ssc.1.mean(),
        format!("K-RBM is at least 50 times faster at no more error (here {ratio:.0} times)."),
    );
    Ok(())
}
