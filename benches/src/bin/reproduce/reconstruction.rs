//! The K-RBM paper's Figure 3: reconstruction error by epoch, against one RBM.

use imageio::{ImageSet, read_grey};
use krbm::{KRbm, Start, Stop};
use rbm_core::Rbm;
use report::Panel;
use training::{History, Random};
use vision_features::{DenseSift, Descriptors};

use crate::sheet::{Sheet, Spread};
use crate::{Outcome, Run};

const K: usize = 20;
const DIM: usize = 20;
const EPOCHS: usize = 20;
const IMAGES: usize = 200;
const DESCRIPTORS_PER_IMAGE: usize = 200;

type Fit<'a> = &'a dyn Fn(u64) -> Outcome<History>;

pub fn against_one_rbm(run: &Run, sheet: &mut Sheet) -> Outcome {
    let (set, sift, mut random) =
        (ImageSet::open(&run.data.path("scene15")?)?, DenseSift::new(&[3], 6)?, Random::new(0));
    let mut parts = Vec::new();
    for image in random.subset(set.paths.len(), IMAGES) {
        let found = sift.describe(read_grey(&set.paths[image], 500)?.pixels.view());
        parts.push(found.select(&random.subset(found.centres.len(), DESCRIPTORS_PER_IMAGE)));
    }
    let x = Descriptors::join(parts).ok_or("the images have no descriptors")?.values;
    let machines = |start, seed| {
        Ok(KRbm::new(K)
            .dim(DIM)
            .start(start)
            .sample(1000)
            .stop(Stop::Error)
            .tolerance(0.0)
            .epochs(EPOCHS)
            .seed(seed)
            .fit(&x)?
            .history()
            .clone())
    };
    let one = |dim, seed| {
        Ok(Rbm::new(dim).tolerance(0.0).epochs(EPOCHS).seed(seed).fit(&x)?.history().clone())
    };
    let models: [(String, Fit); 4] = [
        (format!("{K} RBMs of {DIM} units"), &|seed| machines(Start::Seeded, seed)),
        ("The same, from random weights".into(), &|seed| machines(Start::Random, seed)),
        (format!("One RBM of {DIM} units"), &|seed| one(DIM, seed)),
        (format!("One RBM of {} units", K * DIM), &|seed| one(K * DIM, seed)),
    ];
    let caption = format!(
        "Mean squared error of {} unit SIFT descriptors of 15 Scenes. The paper used PASCAL VOC, and drew its one RBM at a tenth of its error.",
        x.nrows()
    );
    sheet.table(&caption, &format!("Model | Epoch 1 | Epoch 5 | Epoch {EPOCHS}"));
    let (mut curves, mut finals) = (Vec::new(), Vec::new());
    for (name, fit) in models {
        let histories = run.seeds.clone().map(fit).collect::<Outcome<Vec<_>>>()?;
        let at = |epoch: usize| {
            Spread(
                histories
                    .iter()
                    .map(|history| {
                        history
                            .epochs
                            .get(epoch - 1)
                            .map_or(history.final_error(), |epoch| epoch.error)
                    })
                    .collect(),
            )
        };
        sheet.row(format!("{name} | {:.4} | {:.4} | {:.4}", at(1), at(5), at(EPOCHS)));
        finals.push(at(EPOCHS).mean());
        curves.push((name, (1..=EPOCHS).map(|epoch| at(epoch).mean()).collect()));
    }
    sheet.curves.extend(Panel::by_epoch(
        "K-RBMs against one RBM",
        &caption,
        "reconstruction error",
        curves,
    ));
    sheet.claim(
        finals[0] < finals[2],
        "K-RBMs reconstruct better than one RBM of the same hidden size.",
    );
    sheet.claim(
        finals[0] < finals[3],
        "K-RBMs reconstruct better than one RBM with as many weights.",
    );
    Ok(())
}
