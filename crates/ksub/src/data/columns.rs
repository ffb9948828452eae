//! The columns of some data, as a model or a coder takes them.

use dataio::{Levels, Schema};
use ndarray::Axis;
use tables::Table;
use training::{Context, Mapped, Rows, TILE_ROWS, Tensor};

use super::offsets::{Doubles, shifted, with_offsets_of};
use super::samples::{Data, Samples};
use crate::error::{Result, refuse};

impl Data<'_> {
    /// The schema of a model that is fitted on it. Offsets that reading took off stay off.
    pub(crate) fn own_schema(&self, removes_offsets: bool) -> Schema {
        match &self.samples {
            Samples::Doubles { values, .. } if removes_offsets => {
                with_offsets_of(values.view(), self.schema.clone())
            }
            _ => self.schema.clone(),
        }
    }

    /// The schema of a model that is fitted on it, and starts from one of the `earlier` schema.
    pub(crate) fn schema_like(&self, earlier: &Schema) -> Schema {
        match earlier.names {
            Some(_) => earlier.clone(),
            None => {
                let mut schema = self.schema.clone();
                schema.offsets.clone_from(&earlier.offsets);
                schema
            }
        }
    }

    /// The rows as a model of this `schema` takes them: its columns, less its offsets.
    pub(crate) fn rows_for(&self, schema: &Schema) -> Result<Box<dyn Rows + '_>> {
        let places = self.places_of(schema)?;
        // The offsets that the model wants off each column of the data.
        let mut wanted = Schema::new(self.schema.width);
        match &places {
            None => wanted = schema.clone(),
            Some(places) if !schema.offsets.is_empty() => {
                wanted.offsets = vec![0.0; wanted.width];
                places
                    .iter()
                    .zip(&schema.offsets)
                    .for_each(|(&at, &offset)| wanted.offsets[at] = offset);
            }
            Some(_) => {}
        }
        let rows: Box<dyn Rows> = match &self.samples {
            Samples::Rows(rows) => shifted(&**rows, &self.schema, &wanted),
            Samples::Doubles { values, .. } => Box::new(Doubles::new(values.view(), &wanted)?),
            #[cfg(feature = "images")]
            Samples::Images(_) => refuse!("these are images, but rows are needed"),
        };
        Ok(match places {
            Some(places) => Box::new(picked(rows, places)),
            None => rows,
        })
    }

    /// As [`rows_for`](Self::rows_for), for many passes.
    pub(crate) fn rows_to_fit(
        &self,
        schema: &Schema,
        context: &Context,
    ) -> Result<Box<dyn Rows + '_>> {
        let rows = self.rows_for(schema)?;
        let bytes = 4 * rows.row_count() as u64 * rows.column_count() as u64;
        if matches!(self.samples, Samples::Doubles { may_copy: true, .. })
            && context.can_hold(bytes)
        {
            return Ok(Box::new(rows.block(0..rows.row_count())?.into_dense().into_owned()));
        }
        Ok(rows)
    }

    /// Its `rows` for this `schema`, with the texts that their codes stand for.
    pub(crate) fn table<'b>(&'b self, rows: &'b dyn Rows, schema: &'b Schema) -> Result<Table<'b>> {
        let (places, names) =
            (self.places_of(schema)?, schema.names.as_deref().unwrap_or_default());
        let mut levels = Vec::new();
        for column in 0..schema.width {
            let place = places.as_ref().map_or(column, |places| places[column]);
            let own = self.levels.as_ref().and_then(|all| all.get(place)?.as_ref());
            if own.is_some() && schema.offset(column) != 0.0 {
                refuse!(
                    "`{}` holds text, where the model has large numbers; give it as numbers",
                    names[column]
                );
            }
            levels.push(own.map(|own| own.iter().collect()));
        }
        Ok(Table { rows, names, levels })
    }

    /// For each row, its texts in these `columns` of `schema`, each on a line.
    pub(crate) fn texts_in(&self, schema: &Schema, columns: &[usize]) -> Result<Levels> {
        let (cells, mut texts) = (self.rows_for(schema)?, Levels::default());
        let levels = self.table(&*cells, schema)?.levels;
        for first in (0..self.count()).step_by(TILE_ROWS) {
            for row in cells.block(first..self.count().min(first + TILE_ROWS))?.into_dense().rows()
            {
                let filled = columns.iter().filter(|&&at| !row[at].is_nan());
                let own =
                    filled.filter_map(|&at| levels[at].as_ref()?.get(row[at] as usize).copied());
                texts.push(&Vec::from_iter(own).join("\n"));
            }
        }
        Ok(texts)
    }

    /// Fails for images, whose features have no names.
    pub(crate) fn check_has_columns(&self) -> Result<()> {
        if self.has_images() {
            refuse!("images have no columns that could be markers; leave out --markers");
        }
        Ok(())
    }

    /// Fails if a column that `schema` needs holds text.
    pub(crate) fn check_is_numeric(&self, schema: &Schema) -> Result<()> {
        let places = self.places_of(schema)?;
        let columns =
            self.levels.iter().flatten().enumerate().filter(|(_, levels)| levels.is_some());
        let mut needed =
            columns.filter(|(at, _)| places.as_ref().is_none_or(|places| places.contains(at)));
        if let Some(((at, _), names)) = needed.next().zip(self.schema.names.as_ref()) {
            refuse!("`{}` holds text, but this model takes only numbers", names[at]);
        }
        Ok(())
    }

    /// The number from 1 that each column of `schema` has in its file.
    pub(crate) fn column_numbers(&self, schema: &Schema) -> Result<Option<Vec<usize>>> {
        let own = self.origin.column_numbers.as_ref();
        let number = |place: usize| own.map_or(place + 1, |numbers| numbers[place]);
        let picked = self.places_of(schema)?.map(|places| places.into_iter().map(number).collect());
        Ok(picked.or_else(|| own.cloned()))
    }

    /// Where it has each column of `schema`, unless that is by position.
    fn places_of(&self, schema: &Schema) -> Result<Option<Vec<usize>>> {
        let names = self.schema.names.as_ref().zip(schema.names.as_ref());
        let Some((own, wanted)) = names.filter(|(own, wanted)| own != wanted) else {
            return Ok(None);
        };
        let mut places = std::collections::HashMap::new();
        for (place, name) in own.iter().enumerate() {
            if places.insert(name, place).is_some() && wanted.contains(name) {
                refuse!("it has two columns called `{name}`; rename one");
            }
        }
        let missing = wanted.iter().filter(|name| !places.contains_key(name));
        let missing = Vec::from_iter(missing.map(|name| format!("`{name}`")));
        if !missing.is_empty() {
            refuse!("it lacks the model's columns {}; add them", missing.join(", "));
        }
        Ok(Some(wanted.iter().map(|name| places[name]).collect()))
    }
}

/// The columns of `rows` at these `places`.
fn picked<'a>(rows: Box<dyn Rows + 'a>, places: Vec<usize>) -> Mapped<'a> {
    Mapped::new(rows, (places.len(), false), move |block, _| {
        let picked = block.into_dense().select(Axis(1), &places);
        Ok(Tensor::Dense(picked.as_standard_layout().into_owned().into()))
    })
}

/// `rows`, which are refused if they have a blank, before a model that would take one.
pub fn complete<'a>(rows: Box<dyn Rows + 'a>) -> Mapped<'a> {
    let form = (rows.column_count(), rows.is_sparse());
    Mapped::new(rows, form, |block, first| training::check::finite(&block, first).map(|()| block))
}
