//! The papers' protocol for image classes: the mean class accuracy over random splits.
//!
//! ```text
//! cargo run --release --example image_protocol -- scene15 --train 100 --recipe="--preset paper"
//! cargo run --release --example image_protocol -- caltech101 --train 30 --test 50 --recipe=
//! ```
//!
//! Each result is a line of JSON. Images are decoded once for all splits of a recipe.

use std::error::Error;
use std::path::PathBuf;

use bow::{Encoder, Subset};
use clap::Parser;
use classify::LinearSvm;
use evaluate::{Confusion, Split};
use imageio::{ImageSet, Truth, read_grey};
use ndarray::{Array1, Array2, Axis};
use pipeline::images::BowOptions;
use rayon::prelude::*;
use serde_json::json;
use training::Context;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Protocol {
    /// A folder with a subfolder for each class
    images: PathBuf,
    /// Training images of each class
    #[arg(long)]
    train: usize,
    /// The most test images of each class
    #[arg(long, default_value_t = usize::MAX)]
    test: usize,
    /// Random splits
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    splits: u64,
    /// Fit one vocabulary on this many images of each class, which then train in every split, and
    /// encode each image once (default: a vocabulary for each split)
    #[arg(long, value_name = "IMAGES")]
    shared: Option<usize>,
    /// Only cross-validate within the first split's training images, to choose settings
    #[arg(long, conflicts_with = "shared")]
    validate: bool,
    /// Flags of `ksub train bow`, as one argument; may be repeated
    #[arg(long, required = true)]
    recipe: Vec<String>,
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    options: BowOptions,
}

struct Experiment {
    protocol: Protocol,
    labels: Vec<usize>,
    images: Vec<Array2<u8>>,
}

fn main() -> Outcome<()> {
    let protocol = Protocol::parse();
    let set = ImageSet::open(&protocol.images)?;
    let Truth::Classes { ids, .. } = &set.truth else { return Err("there are no classes".into()) };
    let labels = ids.iter().copied().collect::<Option<_>>().ok_or("an image has no class")?;
    let (mut experiment, mut decoded_side) =
        (Experiment { protocol, labels, images: Vec::new() }, 0);
    for flags in experiment.protocol.recipe.clone() {
        let options = Flags::parse_from(flags.split_whitespace()).options;
        if decoded_side != options.working_side() {
            decoded_side = options.working_side();
            experiment.decode(&set, decoded_side)?;
        }
        let figures = match experiment.protocol.shared {
            _ if experiment.protocol.validate => experiment.validate(&options)?,
            Some(count) => experiment.with_one_vocabulary(&options, count)?,
            None => experiment.with_own_vocabularies(&options)?,
        };
        println!("{}", json!({ "recipe": flags, "figures": figures }));
    }
    Ok(())
}

impl Experiment {
    fn split(&self, seed: u64) -> Split {
        Split::per_class(&self.labels, self.protocol.train, self.protocol.test, seed)
    }

    fn labels_of(&self, images: &[usize]) -> Vec<usize> {
        images.iter().map(|&image| self.labels[image]).collect()
    }

    fn accuracy(&self, images: &[usize], predicted: &[usize]) -> Outcome<f64> {
        let accuracy = Confusion::new(&self.labels_of(images), predicted)?.mean_class_accuracy();
        eprintln!("{accuracy:.4}");
        Ok(accuracy)
    }

    fn decode(&mut self, set: &ImageSet, side: usize) -> Outcome<()> {
        let needed = self.protocol.validate.then(|| self.split(0).train);
        let read = |(image, path): (usize, &PathBuf)| match &needed {
            Some(needed) if needed.binary_search(&image).is_err() => Ok(Array2::zeros((0, 0))),
            _ => read_grey(path, side).map(|picture| picture.pixels),
        };
        self.images = set.paths.par_iter().enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn validate(&self, options: &BowOptions) -> Outcome<serde_json::Value> {
        let train = self.split(0).train;
        let (images, labels) = (Subset::new(&self.images, &train)?, self.labels_of(&train));
        Ok(
            json!({ "validation": options.settings(0).validate_with(&images, &labels, &Context::new())? }),
        )
    }

    fn with_own_vocabularies(&self, options: &BowOptions) -> Outcome<serde_json::Value> {
        let run = |seed| {
            let Split { train, test, .. } = self.split(seed);
            let model = options
                .settings(seed)
                .fit(&Subset::new(&self.images, &train)?, &self.labels_of(&train))?;
            self.accuracy(&test, &model.predict(&Subset::new(&self.images, &test)?)?)
        };
        Ok(statistics((0..self.protocol.splits).map(run).collect::<Outcome<_>>()?))
    }

    /// No image that the vocabulary saw is ever tested.
    fn with_one_vocabulary(
        &self,
        options: &BowOptions,
        count: usize,
    ) -> Outcome<serde_json::Value> {
        let (Protocol { train, test, splits, .. }, context) = (&self.protocol, Context::new());
        let Split { train: seen, test: others, .. } =
            Split::per_class(&self.labels, count, usize::MAX, 0);
        let more = train.checked_sub(count).ok_or("--shared exceeds --train")?;
        let encoder =
            Encoder::fit(&options.recipe(), &Subset::new(&self.images, &seen)?, 0, &context)?;
        let vectors = encoder.encode(&self.images, &context)?;
        let run = |seed| {
            let split = Split::per_class(&self.labels_of(&others), more, *test, seed);
            let images =
                |places: &[usize]| places.iter().map(|&place| others[place]).collect::<Vec<_>>();
            let (train, test) = ([&seen[..], &images(&split.train)].concat(), images(&split.test));
            let svm = LinearSvm::new().seed(seed).solver(options.solver.unwrap_or_default());
            let svm = options.c.into_iter().fold(svm, LinearSvm::c);
            let model = svm.fit(&vectors.select(Axis(0), &train), &self.labels_of(&train))?;
            self.accuracy(&test, &model.predict(&training::Subset::new(&vectors, &test))?)
        };
        let mut figures = statistics((0..*splits).map(run).collect::<Outcome<_>>()?);
        if let Some(error) =
            encoder.quantisation_error(&Subset::new(&self.images, &others)?, &context)?
        {
            figures["quantisation_errors"] = json!([error.own_space, error.descriptor_space]);
        }
        Ok(figures)
    }
}

fn statistics(accuracies: Vec<f64>) -> serde_json::Value {
    let all = Array1::from(accuracies.clone());
    json!({ "mean": all.mean(), "deviation": all.std(1.0), "splits": accuracies })
}
