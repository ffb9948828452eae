//! The search for a classifier's settings, around its defaults. What the user set stays fixed.

use classify::by_class::{rows_by_class, subspace_shape};
use kmetrics::Chosen;
use serde_json::json;
use training::{Context, Rows};

use crate::fit::{Job, fit_model};
use crate::insight::flag;
use crate::options::{KMetricsOptions, Method, Subspaces, SvmOptions};
use crate::{Fields, Result, fields};

/// Factors on k-metrics' k, dim, gap between the margins, noise and push, rate and passes. The first row is
/// the default, and so wins ties.
const METRIC_STEPS: [[f32; 6]; 14] = [
    [1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [2.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [0.5, 1.0, 1.0, 1.0, 1.0, 1.0],
    [1.0, 2.0, 1.0, 1.0, 1.0, 1.0],
    [1.0, 0.5, 1.0, 1.0, 1.0, 1.0],
    [1.0, 1.0, 1.7, 1.0, 1.0, 1.0],
    [1.0, 1.0, 0.6, 1.0, 1.0, 1.0],
    [1.0, 1.0, 1.0, 1.4, 1.0, 1.0],
    [1.0, 1.0, 1.0, 0.6, 1.0, 1.0],
    [1.0, 1.0, 1.0, 1.0, 2.5, 1.0],
    [1.0, 1.0, 1.0, 1.0, 0.4, 1.0],
    [2.0, 1.0, 0.6, 1.2, 1.0, 2.0],
    [2.0, 1.0, 0.6, 0.3, 2.5, 1.0],
    [0.5, 1.0, 2.5, 2.0, 0.4, 1.0],
];
/// Factors on the number of subspaces and on their dimension.
const SUBSPACE_STEPS: [[f32; 2]; 9] = [
    [1.0, 1.0],
    [1.0, 0.5],
    [1.0, 0.75],
    [1.0, 1.5],
    [1.0, 2.5],
    [0.5, 1.0],
    [0.25, 1.5],
    [2.0, 0.75],
    [4.0, 0.5],
];
const SVM_COSTS: [f32; 9] = [1.0, 0.25, 4.0, 0.0625, 16.0, 0.015_625, 64.0, 256.0, 1024.0];

/// Replaces `method` by the best of its variants, and returns the winner's cross-validated error.
pub fn tune(method: &mut Method, job: &Job, labels: &[usize]) -> Result<Fields> {
    let mut candidates: Vec<Method> = Vec::new();
    for variant in variants(method, job.rows, labels, job.seed, job.context)? {
        if candidates.iter().all(|earlier| fields(earlier) != fields(&variant)) {
            candidates.push(variant);
        }
    }
    let winner = classify::search(
        &candidates,
        job.rows,
        labels,
        job.seed,
        job.context,
        |candidate, (rows, labels), test, context| {
            let mut trial = candidate.clone();
            if let Method::KMetrics(options) = &mut trial {
                (options.restarts, options.validation) = (None, None);
            }
            let job = Job {
                rows,
                labels: Some(labels),
                unlabelled: None,
                init: None,
                seed: job.seed,
                context,
            };
            Ok(fit_model(&mut trial, &job, &mut Vec::new())?.predict(test, context)?.0)
        },
    )?;
    let (given, count) = (fields(&*method), candidates.len());
    *method = candidates.swap_remove(winner.index);
    let found = fields(&*method).into_iter().filter(|(name, _)| !given.contains_key(name));
    let flags: Vec<String> = found.filter_map(|(name, value)| flag(&name, &value)).collect();
    Ok(fields(
        json!({ "candidates": count, "validation_error": winner.error, "tuned_flags": flags.join(" ") }),
    ))
}

fn variants(
    method: &Method,
    x: &dyn Rows,
    labels: &[usize],
    seed: u64,
    context: &Context,
) -> Result<Vec<Method>> {
    let subspaces = |given: &Subspaces, least_dim: usize| -> Result<Vec<Subspaces>> {
        let (k, dim) =
            subspace_shape(given.k, given.dim, &rows_by_class(x, labels)?, x.column_count());
        let vary = |[more, wider]: [f32; 2]| Subspaces {
            k: given.k.or(Some(scaled(k, more))),
            dim: given.dim.or(Some(((dim as f32 * wider) as usize).min(x.column_count() - 1))
                .filter(|&dim| dim >= least_dim)),
            ..given.clone()
        };
        Ok(SUBSPACE_STEPS.map(vary).into())
    };
    Ok(match method {
        Method::KMetrics(given) => {
            let defaults = given.settings(seed).choose(x, labels, context)?;
            METRIC_STEPS
                .map(|steps| {
                    Method::KMetrics(vary_metrics(given, &defaults, steps, x.column_count()))
                })
                .into()
        }
        Method::KFlatsClassifier(given) => {
            let vary = |subspaces| {
                Method::KFlatsClassifier(crate::options::KFlatsClassifierOptions {
                    subspaces,
                    ..given.clone()
                })
            };
            subspaces(&given.subspaces, usize::from(given.through_origin))?
                .into_iter()
                .map(vary)
                .collect()
        }
        Method::KRbmClassifier(given) => {
            let vary = |subspaces| {
                Method::KRbmClassifier(crate::options::KRbmClassifierOptions {
                    subspaces,
                    ..given.clone()
                })
            };
            subspaces(&given.subspaces, 1)?.into_iter().map(vary).collect()
        }
        Method::Svm(given) => SVM_COSTS
            .map(|cost| {
                Method::Svm(SvmOptions { cost: given.cost.or(Some(cost)), ..given.clone() })
            })
            .into(),
        _ => vec![method.clone()],
    })
}

fn vary_metrics(
    given: &KMetricsOptions,
    defaults: &Chosen,
    steps: [f32; 6],
    columns: usize,
) -> KMetricsOptions {
    let [more, wider, gap, noise, rate, longer] = steps;
    let short = |value: f32| format!("{value:.3e}").parse().unwrap_or(value);
    // The gap is a ratio, so that no factor can take the margin below 0.
    let other_margin =
        defaults.own_margin * (defaults.other_margin / defaults.own_margin).powf(gap);
    KMetricsOptions {
        k: given.k.or(Some(scaled(defaults.k, more))),
        dim: given.dim.or(Some(scaled(defaults.dim, wider).min(columns + 1))),
        other_margin: given.other_margin.or(Some(short(other_margin))),
        noise: given.noise.or(Some(short(defaults.noise * noise).min(2.0))),
        push: given.push.or(Some(short(defaults.push * noise).min(1.0))),
        constant: Some(defaults.constant),
        own_weight: Some(defaults.own_weight),
        rate: given.rate.or(Some(short(defaults.rate * rate))),
        epochs: given.epochs.or(Some(scaled(defaults.epochs, longer))),
        ..given.clone()
    }
}

fn scaled(count: usize, factor: f32) -> usize {
    ((count as f32 * factor).round() as usize).max(1)
}
