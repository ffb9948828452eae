//! A method's levels and strays reach the report, the model file and the table.

use ksub::{AnswerFiles, Data, Fields, Method, Pipeline, Trainer};
use ndarray::Array2;
use training::{Context, Estimator, Examples, Model, Output, Pass, Result, Role, Rows};

training::settings! {
    /// Cuts the numbers below 40 into tens, and those into twenties. Larger ones are strays.
    pub struct Tens: "Tens" {
        /// Unused, since nothing is random.
        seed: u64 = 0,
    }
}

#[derive(Clone, Debug)]
pub struct Cuts {
    k: usize,
}

training::stored_by_field!(Cuts { k });

impl Estimator for Tens {
    type Model = Cuts;
    const ROLE: Role = Role::Clusterer;

    fn fit_examples(&self, _: Examples, _: &Context) -> Result<Cuts> {
        Ok(Cuts { k: 4 })
    }
}

impl Model for Cuts {
    fn columns(&self) -> usize {
        1
    }

    fn label_count(&self) -> usize {
        self.k
    }

    fn level_counts(&self) -> Vec<usize> {
        vec![2, 4]
    }

    fn output(&self, output: Output, x: &dyn Rows, _: &Context) -> Result<Array2<f32>> {
        let (width, cell): (usize, fn(f32, usize) -> f32) = match output {
            Output::Scores => (4, |x, label| -(x - 10.0 * label as f32 - 4.5).abs()),
            Output::Levels => (2, |x, level| (x.min(39.0) / [20.0, 10.0][level]).floor()),
            Output::Strays => (1, |x, _| f32::from(x >= 40.0)),
            _ => return Err(output.missing()),
        };
        let x = Pass::over(x).collect()?;
        Ok(Array2::from_shape_fn((x.nrows(), width), |(row, at)| cell(x[[row, 0]], at)))
    }
}

#[test]
fn levels_are_named_stored_and_written_with_the_strays() {
    let (methods, context) =
        ([Method::of::<Tens>("tens", "cluster tens").with_strays()], Context::new());
    let data = Data::of_rows(Array2::from_shape_fn((42, 1), |(row, _)| row as f32))
        .with_texts(ksub::Levels::from_iter((0..42).map(|row| ["few", "many"][row.min(20) / 20])));
    let trainer = Trainer::among(&methods, "tens", Fields::new()).unwrap().strays(true);
    let (fit, folder) = (trainer.fit(&data, &context).unwrap(), tempfile::tempdir().unwrap());
    assert_eq!(fit.report.strays, Some(2));
    let coarse = fit.report.levels[0].groups.iter().map(|own| (&*own.name, own.size));
    assert!(coarse.eq([("few", 20), ("many", 22)]) && fit.report.levels[1].k == 4);

    let [model, table] = ["m.h5", "t.csv"].map(|name| folder.path().join(name));
    fit.pipeline.save(&model).unwrap();
    let loaded = Pipeline::load_among(&methods, &model).unwrap();
    let files = AnswerFiles { table: Some((&table).into()), strays: true, ..Default::default() };
    // The second table replaces the first.
    (0..2).for_each(|_| _ = loaded.predict(&data, &context).unwrap().write(&files).unwrap());
    let text = std::fs::read_to_string(table).unwrap();
    let lines = Vec::from_iter(text.lines());
    assert_eq!(lines[0], "label,confidence,novelty,name,stray,level_1,level_2");
    assert!(lines[1].ends_with(",few,false,0,0") && lines[42].ends_with(",many (3),true,1,3"));
}
