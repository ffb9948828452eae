//! How a process learns that it is one of several.

use std::env;

/// Where Open MPI, MPICH and its kin, and Slurm put the number of processes.
const SIZE_VARIABLES: [&str; 4] =
    ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

/// The variable that says that this process is one of several, and their number.
pub fn launched() -> Option<(&'static str, usize)> {
    let size = |name| Some((name, env::var(name).ok()?.parse().ok()?));
    SIZE_VARIABLES.into_iter().find_map(size).filter(|&(_, size)| size > 1)
}
