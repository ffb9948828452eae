//! The columns that the search sees: not those of few values that would decide alone, and of very wide
//! rows only the most used or the most varied, since the search holds dense samples and bases.

use health::DataProfile;
use ndarray::Axis;
use preprocess::{Stage, Transform};
use training::{Context, Frame, Moments, Random, Result, Rows, Subset, Tensor, VERY_WIDE};

use crate::choice::search::Request;
use crate::flats::flat::Flat;
use crate::flats::problem::Breadth;
use crate::{columns, sample};

/// The columns kept for flats alone, and for a graph, whose views stay sparse and need the rare words.
/// Dense rows always keep the second number.
const KEPT_COLUMNS: (usize, usize) = (5000, 25_000);
/// The rows in which the columns' uses are counted, and those in which their values are.
const COUNTED_ROWS: (usize, usize) = (20_000, 2000);

/// The columns that the search sees.
pub struct Narrowing {
    /// From the data's columns to those; it has no stage if they are all.
    pub transform: Transform,
    /// The data's frame among them.
    pub frame: Frame,
    /// Whether any were left out for their few values.
    pub has_lone_columns: bool,
}

impl Narrowing {
    /// For the search that `request` describes.
    pub fn of(
        x: &dyn Rows,
        frame: &Frame,
        request: Request,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        training::stage!("columns");
        let (columns, mut frame) = (x.column_count(), frame.clone());
        let most = if request.may_curve { KEPT_COLUMNS.1 } else { KEPT_COLUMNS.0 };
        let least = 4 * request.dim.unwrap_or(1);
        let drawn = |count| Random::new(seed).subset(x.row_count(), count);
        let (mut kept, mut has_lone_columns) = (Vec::from_iter(0..columns), false);
        if columns > VERY_WIDE.max(least) {
            let (worths, width) = worths(x, &drawn(COUNTED_ROWS.0), most, seed, context)?;
            let width = width.max(least);
            kept.select_nth_unstable_by(width - 1, |&a, &b| {
                worths[b].total_cmp(&worths[a]).then(a.cmp(&b))
            });
            kept.truncate(width);
            kept.sort_unstable();
        }
        if request.may_curve
            && request.breadth == Breadth::Wide
            && !DataProfile::of(x)?.are_raw_counts()
        {
            let rows = sample::held(x, &drawn(COUNTED_ROWS.1), usize::MAX, seed)?;
            let lone = columns::lone(&rows, context.chosen_backend(), &context.silent())?;
            has_lone_columns = !lone.is_empty();
            kept.retain(|column| lone.binary_search(column).is_err());
        }
        frame.centre = kept.iter().map(|&column| frame.centre[column]).collect();
        let stages =
            Vec::from_iter((kept.len() < columns).then_some(Stage::Select { columns, kept }));
        Ok(Self { transform: Transform::from_stages(columns, stages)?, frame, has_lone_columns })
    }

    /// `flat` among all columns. In those that were left out it lies at the frame's centre.
    pub fn widen(&self, flat: Flat) -> Result<Flat> {
        let anchor = self
            .transform
            .directions_before(flat.anchor.insert_axis(Axis(0)))?
            .remove_axis(Axis(0));
        Ok(Flat { anchor, basis: self.transform.directions_before(flat.basis)?, ..flat })
    }

    /// `view`, which takes the narrow rows, as one of the data's.
    pub fn before(&self, view: &Transform) -> Result<Transform> {
        Transform::from_stages(
            self.transform.columns(),
            [self.transform.stages(), view.stages()].concat(),
        )
    }
}

/// Each column's uses among these `rows` if they are sparse, or else its variance, and how many to keep.
fn worths(
    x: &dyn Rows,
    rows: &[usize],
    most: usize,
    seed: u64,
    context: &Context,
) -> Result<(Vec<f64>, usize)> {
    let Some(sparse) = sample::if_sparse(x, rows, usize::MAX, seed)? else {
        let rows = sample::thinned(rows, sample::dense_rows(x), seed);
        let variances = Moments::of(&Subset::new(x, &rows), &context.silent())?.variance;
        return Ok((variances.to_vec(), x.column_count().min(KEPT_COLUMNS.1)));
    };
    let mut uses = vec![0.0; x.column_count()];
    Tensor::Sparse(sparse)
        .for_each_stored(|_, column, value| uses[column] += f64::from(value != 0.0));
    // A column of one row makes no rows neighbours.
    let shared = uses.iter().filter(|&&uses| uses > 1.0).count();
    Ok((uses, shared.min(most)))
}
