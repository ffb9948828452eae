//! Each sample's place on the map.

use atlas::Atlas;
use ndarray::Array2;
use training::{Output, RowGraph, Rows};

use super::prediction::Prediction;
use crate::error::{About, Error, Result};
use crate::pipeline::Pipeline;

impl Pipeline {
    /// Whether it was fitted [with a map](crate::Trainer::map), on which it can place new samples.
    pub fn has_map(&self) -> bool {
        self.atlas.is_some()
    }

    pub(crate) fn atlas(&self) -> Result<&Atlas> {
        let problem =
            || Error::Invalid("this model has no map; fit it with `cluster --map`".into());
        self.atlas.as_deref().ok_or_else(problem).about(self.name())
    }
}

impl Prediction<'_> {
    /// Samples × 2: each one's x and y. Fails unless the model [has a map](Pipeline::has_map).
    ///
    /// A fit's own prediction has the places that the map was drawn with. Any other puts each sample
    /// among its nearest landmarks.
    pub fn places(&self) -> Result<Array2<f32>> {
        let atlas = self.pipeline.atlas()?;
        match &self.found.places {
            Some(own) => Ok(own.clone()),
            None => Ok(self.laid_out(|points| Ok(((), atlas.place(points, &self.context)?)))?.1),
        }
    }

    /// A new map of its samples, from the `graph` that their fit built if there is one.
    pub(crate) fn draw_map(&self, graph: Option<RowGraph>) -> Result<(Atlas, Array2<f32>)> {
        let seed = self.pipeline.settings.get("seed").and_then(|seed| seed.as_u64());
        self.laid_out(|points| Atlas::fit(points, graph, seed.unwrap_or(0), &self.context))
    }

    /// `place` gets the usable samples as the model labels them. The others' places are NaN.
    fn laid_out<T>(
        &self,
        place: impl FnOnce(&dyn Rows) -> training::Result<(T, Array2<f32>)>,
    ) -> Result<(T, Array2<f32>)> {
        let (pipeline, usable) = (&*self.pipeline, self.features.usable());
        let rows = self.features.rows_of(usable.as_deref());
        let points: Box<dyn Rows> = match pipeline.check_gives(Output::View) {
            Ok(()) => Box::new(pipeline.matrix(Output::View, &*rows, &self.context)?),
            Err(_) => Box::new(pipeline.transform.view(&*rows, &self.context)?),
        };
        let (made, places) = place(&*points).about(self.data.name())?;
        let Some(usable) = &usable else { return Ok((made, places)) };
        let mut all = Array2::from_elem((self.data.count(), 2), f32::NAN);
        usable.iter().zip(places.rows()).for_each(|(&at, place)| all.row_mut(at).assign(&place));
        Ok((made, all))
    }
}
