//! The choice among a few settings by cross-validation, where columns are few and trials cheap.

use tensor::vector::dot;
use tensor::{Contiguous, Matrix, order};
use training::{Context, Random, Result, Rows, Subset, copy_rows, parallel};

use crate::sphere::map::SphereMap;
use crate::task::Task;
use crate::{Chosen, KMetrics};

const MOST_EPOCHS: usize = 60;
/// A trial costs rows times classes, and all rows of some classes tell more than a few rows of each.
const MOST_CLASSES: usize = 48;
/// Classes are taken so many at a time, by the means of so many rows.
const NEIGHBOURS: usize = 3;
const MEAN_ROWS: usize = 16;

/// The best of `candidates` on a stratified sample of the rows; the earlier on a tie.
pub fn best(
    settings: &KMetrics,
    candidates: &[Chosen],
    (x, sphere): (&dyn Rows, &SphereMap),
    classes: &[Vec<usize>],
    most_rows: usize,
    context: &Context,
) -> Result<Chosen> {
    if let [only] = candidates[..] {
        return Ok(only);
    }
    let mut random = Random::new(settings.seed);
    let classes = confusable(&sphere.view(x, context)?, classes, &mut random)?;
    let rows: usize = classes.iter().map(|members| members.len()).sum();
    let most_rows = most_rows.min(rows);
    let mut share = |members: &Vec<usize>| {
        let places = random.subset(members.len(), (members.len() * most_rows).div_ceil(rows));
        training::picked(members, &places)
    };
    let numbered = |(class, members)| share(members).into_iter().map(move |row| (row, class));
    let mut picked = Vec::from_iter(classes.into_iter().enumerate().flat_map(numbered));
    picked.sort_unstable();
    let (picked, sampled_labels): (Vec<usize>, Vec<usize>) = picked.into_iter().unzip();
    let trial = |chosen: &Chosen,
                 (x, labels): (&dyn Rows, &[usize]),
                 test: &dyn Rows,
                 context: &Context| {
        let chosen = Chosen { restarts: 1, epochs: chosen.epochs.min(MOST_EPOCHS), ..*chosen };
        let sphere = SphereMap { constant: chosen.constant, ..sphere.clone() };
        let rows = &sphere.view(x, context)?;
        let task = Task::new(rows, labels, chosen, settings.join, settings.seed);
        task.descend(context)?.0.labels(&sphere.view(test, context)?, context)
    };
    let (sample, seed) = (Subset::new(x, &picked), settings.seed);
    let winner = classify::search(candidates, &sample, &sampled_labels, seed, context, trial)?;
    Ok(candidates[winner.index])
}

/// All `classes`, or of many some with their nearest neighbours, since far ones would leave no mistake to count.
fn confusable<'a>(
    unit: &dyn Rows,
    classes: &'a [Vec<usize>],
    random: &mut Random,
) -> Result<Vec<&'a Vec<usize>>> {
    if classes.len() <= MOST_CLASSES {
        return Ok(classes.iter().collect());
    }
    let means = parallel::try_map(classes, |members| {
        Ok(copy_rows(unit, &members[..members.len().min(MEAN_ROWS)])?.into_dense().column_means())
    })?;
    let mut taken = Vec::new();
    for class in random.subset(classes.len(), MOST_CLASSES / NEIGHBOURS) {
        let own = means[class].contiguous();
        let distance = |mean: &[f32]| dot(mean, mean) - 2.0 * dot(mean, own);
        let mut left = Vec::from_iter((0..classes.len()).filter(|other| !taken.contains(other)));
        order::sort_by(&mut left, |&other| f64::from(distance(means[other].contiguous())));
        taken.extend_from_slice(&left[..NEIGHBOURS]);
    }
    Ok(taken.into_iter().map(|class| &classes[class]).collect())
}
