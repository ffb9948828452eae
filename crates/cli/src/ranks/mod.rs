//! The processes that a launcher such as `mpirun` or `srun` started together.

#[cfg(feature = "mpi")]
mod mpi;

use std::env;

#[cfg(feature = "mpi")]
pub use self::mpi::World;

/// Where Open MPI, MPICH and its kin, and Slurm put the number of processes.
const SIZE_VARIABLES: [&str; 4] =
    ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

/// The variable that says that this process is one of several, and their number.
fn launched() -> Option<(&'static str, usize)> {
    let size = |name| Some((name, env::var(name).ok()?.parse().ok()?));
    SIZE_VARIABLES.into_iter().find_map(size).filter(|&(_, size)| size > 1)
}

#[cfg(not(feature = "mpi"))]
pub use self::absent::World;

#[cfg(not(feature = "mpi"))]
mod absent {
    use crate::failure::{Failure, Outcome};

    /// A build without MPI is always alone.
    #[derive(Clone)]
    pub struct World(std::convert::Infallible);

    impl World {
        pub fn join() -> Outcome<Option<Self>> {
            super::launched().map_or(Ok(None), |(variable, size)| {
                Err(Failure::usage(format!(
                    "started as one of {size} ranks, but this build has no MPI, so each would do all the work and write the same files; rebuild with `--features mpi`, or unset {variable} if they are separate jobs"
                )))
            })
        }

        pub fn ranks(&self) -> std::sync::Arc<dyn training::Ranks> {
            match self.0 {}
        }

        pub fn bytes_exchanged(&self) -> u64 {
            match self.0 {}
        }

        pub fn finish(self, _: Outcome, _: impl FnOnce(&Outcome)) -> Outcome {
            match self.0 {}
        }
    }
}
