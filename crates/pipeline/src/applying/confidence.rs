//! Labels that are withheld where the model is unsure.

use dataio::Labels;
use training::{Context, Pass, Rows};

use crate::Result;

/// `labels`, with an empty one for each row whose largest probability is below `least`; and how many those are.
pub fn withhold(
    labels: &Labels,
    probabilities: &dyn Rows,
    least: f32,
    context: &Context,
) -> Result<(Labels, usize)> {
    let (mut ids, empty) = (labels.ids().to_vec(), labels.names().len());
    // Each block prepares the model anew, so they are as large as 16 MB allows.
    let pass = Pass::over(probabilities)
        .tile_rows(((1 << 22) / probabilities.column_count()).clamp(1, 1 << 13));
    context.install(|| {
        pass.within(context).sum_with(&mut ids, 0, |tile, ids, _| {
            let rows = tile.block.into_dense();
            let unsure = ids
                .iter_mut()
                .zip(rows.outer_iter())
                .filter(|(_, row)| row.iter().all(|&p| p < least));
            unsure.for_each(|(id, _)| *id = empty);
            Ok(())
        })
    })?;
    let count = ids.iter().filter(|&&id| id == empty).count();
    // The empty name is there even if unused, so that an output's type does not hang on the rows.
    Ok((Labels::new([labels.names(), &[String::new()]].concat(), ids)?, count))
}
