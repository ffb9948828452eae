//! ksub's side of `benches/peers/dense_sift.py`: writes the dense SIFT descriptors of some images,
//! and prints the sum over images of the least seconds that they took.

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use imageio::{ImageSet, read_grey};
use vision_features::{DenseSift, Descriptors};

#[derive(Parser)]
struct Job {
    images: PathBuf,
    output: PathBuf,
    bin_size: usize,
    step: usize,
    repeats: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let job = Job::parse();
    let sift = DenseSift::new(&[job.bin_size], job.step)?;
    let (mut seconds, mut parts) = (0.0, Vec::new());
    for path in ImageSet::open(&job.images)?.paths {
        let image = read_grey(&path, usize::MAX)?.pixels;
        let time = |_| {
            let start = Instant::now();
            black_box(sift.describe(image.view()));
            start.elapsed().as_secs_f64()
        };
        seconds += (0..job.repeats).map(time).fold(f64::INFINITY, f64::min);
        parts.push(sift.describe(image.view()));
    }
    let all = Descriptors::join(parts).ok_or("there are no images")?;
    dataio::write_rows(&job.output, ("descriptors", &all.values), None, None)?;
    println!("{seconds}");
    Ok(())
}
